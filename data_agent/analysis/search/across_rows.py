"""The part of the open search that compares groups of rows, and describes the table."""

from itertools import islice
from typing import Any

from data_agent.analysis.concentration import concentration_findings
from data_agent.analysis.periods.scorecard import counted, is_log_of_readings
from data_agent.analysis.retention import repeat_findings
from data_agent.analysis.search.answers import answer_findings
from data_agent.analysis.search.composition import (
    EXPECTED,
    FIRST_SPLIT,
    cases_finding,
    composition_findings,
    evenness_finding,
    is_yes_or_no,
    names_groups,
    parties,
    parts_finding,
    peak_finding,
    share_finding,
)
from data_agent.analysis.search.contrasts import DRAWN, contrast_findings
from data_agent.analysis.search.descriptions import answers_finding, spread_finding
from data_agent.analysis.search.divergence import defines
from data_agent.analysis.search.leagues import league_findings
from data_agent.analysis.search.links import link_findings
from data_agent.analysis.search.margins import loss_makers_finding, margin_findings
from data_agent.analysis.search.ranking import splits_of
from data_agent.analysis.search.scope import SearchScope, scaled
from data_agent.analysis.search.single_rows import best_rated_finding, row_names
from data_agent.analysis.stats.significance import ChanceBar
from data_agent.analysis.study.aftermath import tells_outcome
from data_agent.analysis.study.cases import cases_of
from data_agent.analysis.study.codes import by_name
from data_agent.analysis.study.measures import quotient_of
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.study.rows_behind import within
from data_agent.core.results import Finding
from data_agent.glossary import is_a
from data_agent.language.text import distinct
from data_agent.tables.profile import profile
from data_agent.tables.query.spec import Measure

_BESIDE_A_RATE = 0.5  # what the mix counts for where a total does not lead
_MOST_SPLITS = 8
_MOST_STATUSES = 8
_EVERYONE = 0.99  # that all customers come back says only how long the table is


def group_findings(scope: SearchScope, bar: ChanceBar) -> list[Finding]:
    main = scope.main
    means = [metric for metric in scope.averaged if metric.measure.function == "mean"]
    traits = [name for name in scope.segments if not (main.is_rate and defines(name, main))]
    found = scope.weighted(means, contrast_findings(means, traits, bar))
    # That a lesser rate is all or nothing in a group is how the group is defined.
    found = [f for f in found if f.facts["columns"] == main.columns or f.facts["mean"] not in (0, 1)]
    # Beside the takings, `margin_findings` tells of the margin.
    ratios = [
        m for m in scope.averaged if m not in means and not (main.is_takings and m.is_a("profit_margin"))
    ]
    found += scope.weighted(
        ratios, [league_findings(m, scope.segments, bar, 3 if m is main else 1) for m in ratios[:2]]
    )
    if not main.additive:  # where it differs comes before what the rows are made of
        found = [_before_the_mix(f) if f.facts["columns"] == main.columns else f for f in found]
    told = [name for name in scope.segments if any(defines(name, metric) for metric in means)]
    outcomes = [name for name in scope.questions or scope.statuses if name not in told]
    if scope.dataset.card.counts or scope.dataset.card.is_summary:
        outcomes = []  # the rows of a log or a summary are not its cases
    answers = (
        answer_findings(
            main, outcomes, [name for name in distinct([*outcomes, *scope.segments]) if name not in told], bar
        )
        if outcomes
        else []
    )
    found += [
        *scaled(answers, 1 if main.counts_rows else scope.playbook.aside / 2),
        *link_findings(main, bar, explains=not main.additive or scope.per_row is not None),
        *margin_findings(main, scope.segments, bar),
        *concentration_findings(main, bar),
        *(found for found in repeat_findings(main) if found.facts["repeat_rate"] < _EVERYONE),
    ]
    return [within(finding, scope.filters) for finding in found]


def _before_the_mix(finding: Finding) -> Finding:
    least = EXPECTED * FIRST_SPLIT * _BESIDE_A_RATE
    return finding.model_copy(update={"weight": max(finding.weight, least + finding.weight / 10)})


def descriptions(
    scope: SearchScope, figures: list[dict[str, Any]], claims: list[Finding], special: list[Finding]
) -> list[Finding]:
    """What a reader expects to be told, whether or not it stands out."""
    main = scope.main
    # A series that keeps climbing has no usual value.
    is_series = bool(main.date) and is_log_of_readings(main) and any(f.kind == "trend" for f in claims)
    # Nor does the typical cell of a summary mean anything: it depends on how finely that is cut.
    is_cut = main.additive and (scope.dataset.card.is_summary or main.counts_once)
    figures = [] if is_series or is_cut else figures
    others = [
        _peak(scope, claims),
        parts_finding(main),
        _evenness(scope, [*claims, *special]),
        answers_finding(main, scope.questions),
        best_rated_finding(main),
        *(spread_finding(main, row) for row in figures if row["column"] == main.measure.column),
    ]
    mixes = _outcome_mixes(scope)
    return [*mixes, *_sources(scope, [*claims, *mixes]), *filter(None, others)]


def _outcome_mixes(scope: SearchScope) -> list[Finding]:
    """A rate is one part of a status that has several, and a pipeline is read by its stages."""
    main, cards, facts = scope.main, scope.dataset.card.columns, profile(scope.dataset)
    several = [name for name in scope.segments if facts[name].distinct > 2 and not scope.dataset.card.counts]
    stages = [name for name in several if is_a(cards[name].concept, *scope.playbook.splits)]
    stages.sort(key=lambda name: facts[name].missing)
    found = []
    for name in [name for name in several if name in main.columns and main.is_rate] or stages[:1]:
        amounts = (m for m in scope.metrics if m.is_takings and m.own_column and name in stages)
        found.append(share_finding(next(amounts, counted(main)), name))
    is_central = bool(found)
    statuses = [name for name in scope.statuses if name in several and facts[name].distinct <= _MOST_STATUSES]
    # Where each row holds a count of things, it is those that have the status.
    things = main if main.additive and not main.is_takings else counted(main)
    found = found or [share_finding(things, name) for name in statuses[:1] if not defines(name, main)]
    return scaled((mix for mix in found if mix and mix.facts["share"] < 0.9), 6 if is_central else 1.5)


def _evenness(scope: SearchScope, claims: list[Finding]) -> Finding | None:
    """Where no group stands apart in the leading average or rate, that is itself the news."""
    main, facts = scope.main, profile(scope.dataset)
    is_split = any(f.facts.get("columns") == main.columns and splits_of(f) for f in claims)
    if is_split or not quotient_of(main.measure) or not main.good:
        return None
    names = distinct([*parties(main), *scope.segments])
    usable = (n for n in names if facts[n].distinct <= DRAWN and not is_yes_or_no(scope.dataset, n))
    by = next((name for name in usable if not defines(name, main)), None)
    return evenness_finding(main, by) if by else None


def _sources(scope: SearchScope, claims: list[Finding]) -> list[Finding]:
    """Where the total comes from, or where a rate's cases are."""
    main, total = scope.main, scope.total
    card = scope.dataset.card
    told = {f.facts["columns"][0] for f in claims if f.kind == "concentration"}
    told |= {name for f in claims if f.kind == "distribution" for name in f.facts.get("segment", ())}
    columns = distinct([*scope.segments[:_MOST_SPLITS], *([] if scope.asked_segments else parties(total))])
    columns = [name for name in columns if card.counts or not defines(name, main)]
    columns = [name for name in columns if not is_a(card.columns[name].concept, "unit", "currency")]
    columns = distinct(
        [name if name in scope.asked_segments else by_name(scope.dataset, name) for name in columns]
    )
    if card.counts and total.measure.function == "distinct":
        # In a log a case has many labels, so it counts as it last stood. Its steps are told as events.
        steps = [name for name in columns if is_a(card.columns[name].concept, "log_event")][:1]
        total, columns = (total.of(Measure()), steps) if steps else (total.on(cases_of(total.table)), columns)
        return composition_findings(total, columns, told)
    if main.additive or scope.total.measure == main.measure:
        listed = row_names(total) if scope.per_row and not scope.asked_segments else None
        losses = _losses(total, distinct([listed, *columns]))
        told |= {name for finding in losses for name in finding.facts["segment"]}
        largest = share_finding(total, listed) if listed and listed not in told else None
        shares = composition_findings(total, columns, told)
        return [*losses, *scaled(filter(None, [largest]), FIRST_SPLIT), *shares]
    cases: list[Finding] = []
    if main.is_flag and (main.good == "low" or main.value() < 0.5):
        traits = [name for name in columns if name not in told and not tells_outcome(card, name)]
        cases = list(islice(filter(None, (cases_finding(main, name) for name in traits[:3])), 2))
    # Where rows are readings or figures for a period, their number says nothing.
    if total.counts_rows and main.date and (is_log_of_readings(main) or card.is_summary):
        return cases
    return [*cases, *scaled(composition_findings(total, columns, told, 1 if cases else 2), _BESIDE_A_RATE)]


def _losses(total: StudiedMetric, columns: list[str]) -> list[Finding]:
    """Under a profit, who makes it and who loses it comes before any other split."""
    if not (total.additive and total.is_a("profit")):
        return []
    found = filter(
        None, (loss_makers_finding(total, name) for name in columns if names_groups(total.table, name))
    )
    return [
        finding.model_copy(update={"weight": EXPECTED * FIRST_SPLIT * (2 + finding.weight) / (at + 1) ** 2})
        for at, finding in enumerate(islice(found, 2))
    ]


def _peak(scope: SearchScope, claims: list[Finding]) -> Finding | None:
    """Unless a trend or an event already tells of it."""
    if not scope.followed or (peak := peak_finding(first := scope.followed[0])) is None:
        return None
    about = [finding for finding in claims if finding.facts.get("columns") == first.columns]
    if any(f.kind == "trend" or f.facts.get("start") == peak.facts["peak"] for f in about):
        return None
    return scaled([peak], 1 if first.measure == scope.main.measure else 0.5)[0]
