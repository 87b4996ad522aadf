"""Put the search's findings and the specialist analyses' in one order, with nothing told twice."""

import re
from collections.abc import Sequence
from dataclasses import replace

from data_agent.analysis import drivers
from data_agent.analysis.layouts.questions import find_survey
from data_agent.analysis.periods.scorecard import counted, scorecard
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.search.composition import EXPECTED
from data_agent.analysis.search.overview import extent
from data_agent.analysis.search.scope import SearchScope, scaled
from data_agent.analysis.specialists import specialist_findings
from data_agent.analysis.study.outcomes import is_rate_of
from data_agent.analysis.study.rows_behind import within
from data_agent.analysis.wording.units import format_rate
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Kpi
from data_agent.language import join_sentences
from data_agent.meaning.usage import QUOTES
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.spec import Condition, Query
from data_agent.tables.time.timeline import timeline

_AGAIN = 0.4  # what a finding keeps of its weight for each of its sort that is already told
_SPECIALIST = 0.12  # the least weight of a specialist's first finding: its owner expects to be told
_NAMED_DRIVERS = 3
_ENOUGH = 3  # findings, after which slight ones are only padding
_BEFORE_MIX = 2
_SLIGHT = 0.003
_FIGURE = re.compile(r"\d+(?:[.,]\d+)+[%KMB万亿]?|\d+[%KMB万亿]|(?<!\d)\d{3}(?!\d)")  # not days or years


def specialists(
    dataset: Dataset, scope: SearchScope, request: AnalysisRequest
) -> tuple[Finding | None, list[Finding]]:
    """The one that heads the report, if any, and the others. A request for something else puts them aside."""
    # They allow for currencies and total rows themselves, so only a period narrows their table.
    rows, filters = (scope.dataset, scope.filters) if request.period else (dataset, [])
    found = [within(finding, filters) for finding in specialist_findings(rows, scope.main.language)]
    is_steered = scope.main.known != next(iter(scope.dataset.card.metrics), None)
    opening = next((f for f in found if f.facts.get("leads") and not is_steered), None)
    if is_steered and not any(f.facts.get("columns") == scope.main.columns for f in found):
        found = [*(within(finding, scope.filters) for finding in _drivers(scope, request)), *found]
    kinds = [finding.kind for finding in found]
    weighed = []
    for at, finding in enumerate(found):
        is_on_lead = bool(set(finding.facts.get("columns", [])) & set(scope.main.columns))
        least = _SPECIALIST * 0.7 ** kinds[:at].count(finding.kind)
        if finding.kind == "distribution":  # it describes, and so ranks with the search's descriptions
            weighed.append(finding.model_copy(update={"weight": EXPECTED}))
        elif finding is not opening:
            raised = finding.model_copy(update={"weight": max(finding.weight, least)})
            is_central = is_on_lead or (opening is not None and opening.kind == finding.kind)
            weighed += scaled(
                [raised], 1.5 if is_central else 0.1 if is_steered else max(scope.playbook.aside, 0.3)
            )
    return opening, [f.model_copy(update={"weight": f.weight * scope.playbook.specialists}) for f in weighed]


def beside_specialists(scope: SearchScope, found: Sequence[Finding]) -> SearchScope:
    """Less the splits by a survey's answers and by free text, where their own analyses have told of them."""
    told = [name for finding in found if finding.kind == "themes" for name in finding.facts["columns"]]
    if any(finding.kind == "survey" for finding in found):
        told += find_survey(scope.dataset, []).columns
    return replace(
        scope,
        segments=[name for name in scope.segments if name not in told or name in scope.asked_segments],
        questions=[name for name in scope.questions if name not in told],
    )


def _drivers(scope: SearchScope, request: AnalysisRequest) -> list[Finding]:
    """What goes with the rate or the average that the request is after."""
    main = scope.main
    if main.measure.function != "mean":
        return []
    events = (e for e in scope.dataset.card.events if main.known and is_rate_of(main.known, e))
    rate_of = request.rate_of or next((event.when for event in events), [])
    target = main.own_column.name if main.own_column and not rate_of else None
    if not (rate_of or target):
        return []
    asked = AnalysisRequest(analysis="drivers", target=target, rate_of=rate_of)
    try:
        found = drivers.run(scope.dataset, asked, main.language).findings
    except DataAgentError:
        return []  # too few rows: the search's own comparisons remain
    return found


def opened_by(opening: Finding, scope: SearchScope) -> tuple[Finding, list[Kpi]]:
    """A specialist's finding as the summary, with key figures for the period that it speaks of."""
    main = scope.main
    tests = Query.model_validate(opening.rows or {}).filters
    periods = [t.period for t in tests if isinstance(t, Condition) and t.column == main.date and t.period]
    span = timeline(scope.dataset, main.date).resolve(periods[-1]) if periods else None
    kpis = [] if main.is_a(*QUOTES) else scorecard(scope.metrics, span)
    is_sized = span is not None or not kpis or f"{counted(main).value():,.0f}" in opening.text
    text = join_sentences([opening.text, "" if is_sized else extent(scope)], main.language)
    return opening.model_copy(update={"kind": "summary", "text": text, "weight": 1}), kpis


def ranked(findings: Sequence[Finding], headline: Finding, kpis: Sequence[Kpi]) -> list[Finding]:
    """Heaviest first, less any that tells what the headline or another does."""
    kept: list[Finding] = []
    rates = [format_rate(kpi.value) for kpi in kpis if kpi.style == "share"]
    for finding in sorted(findings, key=_precedence):
        told = [headline, *kept]
        texts = [*(earlier.text for earlier in told), *([] if splits_of(finding) else rates)]
        if _has_news(finding, texts) and not any(_repeats(finding, earlier) for earlier in told):
            alike = sum(_sort_of(earlier) == _sort_of(finding) for earlier in kept)
            kept.append(finding.model_copy(update={"weight": finding.weight * _AGAIN ** max(alike - 1, 0)}))
    kept = _with_mix_early(sorted(kept, key=lambda finding: -finding.weight))
    return [finding for at, finding in enumerate(kept) if at < _ENOUGH or finding.weight >= _SLIGHT]


def _with_mix_early(findings: list[Finding]) -> list[Finding]:
    """However much has moved, a reader learns what the whole is made of before the third such thing."""
    at = next((at for at, f in enumerate(findings) if _is_mix(f) and f.weight >= EXPECTED), 0)
    if at <= _BEFORE_MIX:
        return findings
    raised = findings[at].model_copy(update={"weight": findings[_BEFORE_MIX].weight})
    return [*findings[:_BEFORE_MIX], raised, *findings[_BEFORE_MIX:at], *findings[at + 1 :]]


def _is_mix(finding: Finding) -> bool:
    return finding.kind == "distribution" and {"segment", "share"} <= set(finding.facts)


def _precedence(finding: Finding) -> tuple[bool, bool, float]:
    """A count of cases gives way to a tested comparison, and that to a fuller account that includes it."""
    return "cases" in finding.facts, finding.kind == "difference", -finding.weight


def _sort_of(finding: Finding) -> tuple[str, object]:
    return finding.kind, (finding.facts.get("columns"), "median" in finding.facts)


def _has_news(finding: Finding, told: Sequence[str]) -> bool:
    """False where a reader has seen at least half of its figures, as in a rate that mirrors another."""
    figures = set(_FIGURE.findall(finding.text))
    shown = {figure for text in told for figure in _FIGURE.findall(text)}
    rests = {f"{100 - float(figure[:-1]):.1f}%" for figure in shown if re.fullmatch(r"\d+\.\d%", figure)}
    seen = figures & (shown | rests if finding.kind == "difference" else shown)
    only_counts = all(figure.replace(",", "").isdigit() for figure in seen)
    is_new = len(seen) < max(2, len(figures) / 2) or only_counts
    is_new |= _is_mix(finding) and format_rate(finding.facts["share"]) not in shown | rests
    return is_new or bool({"yearly_growth", "largest"} & set(finding.facts))


def _repeats(finding: Finding, earlier: Finding) -> bool:
    """Whether both tell of one rise or fall, or compare the same groups on the same columns."""
    own, other = finding.facts, earlier.facts
    if (finding.kind, earlier.kind) == ("trend", "summary") and "yearly_growth" not in own:
        return all(own[name] == other.get(name) for name in ("columns", "direction"))
    if (finding.kind, earlier.kind) == ("distribution", "summary") and "p_value" in other:
        return bool(splits_of(finding) & splits_of(earlier))  # an experiment's arms
    if not set(own.get("columns", [])) & set(other.get("columns", [])):
        return False
    if finding.kind == "difference" and _is_mix(earlier) and own.get("segment") == other["segment"]:
        return bool(own.get("mean", 0) > own.get("mean_otherwise", 0))  # the largest has the larger rows
    if finding.kind == "correlation":
        return bool(set(own["columns"]) & splits_of(earlier))
    compares = finding.kind == "difference" or "cases" in own
    is_alike = earlier.kind not in ("distribution", "change") or ("cases" in other and "cases" in own)
    return ((compares and is_alike) or (finding.kind == "change" and earlier.kind == "durations")) and bool(
        splits_of(finding) & splits_of(earlier)
    )


def splits_of(finding: Finding) -> set[str]:
    """The columns whose groups it compares."""
    facts, charted = finding.facts, finding.chart.columns if finding.chart else []
    named = facts.get("segment") or facts.get("drivers", [])[:_NAMED_DRIVERS]
    return set(named or set(charted) - set(facts.get("columns", [])))
