"""What goes with an outcome: who leaves, defaults or converts, and what sets a price."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from data_agent.analysis.layouts.names import has_word
from data_agent.analysis.layouts.timings import closes_a_case
from data_agent.analysis.parts.reasons import reason_findings
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.stats.significance import ALPHA
from data_agent.analysis.study.cases import UNASKED_ALPHA, cases_of, floats, in_memory, local_rows, passing
from data_agent.analysis.study.groups import for_each_group, splits
from data_agent.analysis.study.influences import FEWEST_ROWS, Explanation, Influence, explain
from data_agent.analysis.study.members import members_in
from data_agent.analysis.study.outcomes import (
    Target,
    asked_target,
    card_target,
    column_target,
    flag_columns,
    setback_of,
)
from data_agent.analysis.study.subjects import chosen_method
from data_agent.analysis.wording.narrator import Narrator
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome, Table
from data_agent.language import Language, join_sentences, join_words
from data_agent.language.date_names import may_be_years
from data_agent.language.formats import format_share
from data_agent.language.text import capitalised, list_choices
from data_agent.tables.backends.sampling import SAMPLE_ROWS
from data_agent.tables.dataset import ROW, Dataset
from data_agent.tables.profile import profile
from data_agent.tables.query.conditions import tested_columns
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.spec import Filter, Formula, Measure
from data_agent.tables.query.subset import with_formulas

_ASKED_ROWS = 100_000
_MOST_COLUMNS = 120
_MOST_LABELS = 100
_TOLD = 3
_BEYOND_EITHER = 1.15
_NOTICEABLE = 0.12  # a driver's effect, as a share of the outcome


@dataclass(frozen=True)
class DriverStudy:
    narrator: Narrator
    target: Target
    dataset: Dataset  # one row for each case, with its durations
    local: Dataset
    rows: pd.DataFrame
    explanation: Explanation
    waits: list[Formula]

    @cached_property
    def influences(self) -> list[Influence]:
        return self.explanation.influences()

    @cached_property
    def each_observed(self) -> pd.DataFrame:
        return self.observed([[one.condition] for one in self.influences])

    def observed(self, groups: Sequence[Sequence[Filter]]) -> pd.DataFrame:
        """From every row: each group's size and level, and the level of the others."""
        target = self.target
        measures = []
        for at, group in enumerate([[], *groups]):
            where = [*target.among, *group]
            total = Measure(function="sum", column=target.column) if target.column else Measure()
            measures += [
                Measure(column=target.column, where=where, name=f"size {at}"),
                total.model_copy(update={"where": [*where, *target.when], "name": f"total {at}"}),
            ]
        cells = aggregate(self.dataset, [], measures).astype(float).fillna(0).to_numpy().reshape(-1, 2)
        sizes, totals = pd.Series(cells[1:, 0]), pd.Series(cells[1:, 1])
        rest = (cells[0, 1] - totals) / (cells[0, 0] - sizes)
        found = pd.DataFrame({"size": sizes.astype(int), "level": totals / sizes, "rest": rest})
        return found.assign(overall=cells[0, 1] / cells[0, 0], share=sizes / cells[0, 0])

    def listing(self, filters: Sequence[Filter]) -> tuple[list[Filter], list[Formula]]:
        used = tested_columns(filters)
        return [*self.target.among, *filters], [wait for wait in self.waits if wait.name in used]


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    narrator = Narrator(dataset, language, "drivers")
    target, named = asked_target(narrator, request), list(request.columns)
    if target is None and len(named) == 1 and not _usual_target(narrator):
        target = column_target(narrator, named.pop())
    target = target or _usual_target(narrator) or _any_target(narrator)
    named = [name for name in named if name not in target.columns]
    answer = partial(_answer, target=target, named=named, request=request, language=language)
    return for_each_group(dataset, splits(dataset, request.by, [target.column]), language, answer)


def unasked(dataset: Dataset, language: Language) -> list[Finding]:
    narrator = Narrator(dataset, language, "drivers")
    target = _usual_target(narrator, among_first=3)
    if target is None or splits(dataset, [], [target.column]):
        return []
    study = _study(narrator, target, [], SAMPLE_ROWS, UNASKED_ALPHA)
    reasons = reason_findings(narrator, target)
    if not (study and any(one.is_plain for one in study.influences)):
        return reasons
    ranking, *others = _findings(study)
    # Two traits together are news only where they go well beyond either alone.
    highest = study.each_observed[["level", "rest"]].max(axis=None)
    others = [pair for pair in others if target.is_rate and pair.facts["level"] > _BEYOND_EITHER * highest]
    return reasons + ([_as_observed(study, ranking), *others] if ranking.weight >= _NOTICEABLE else [])


def _as_observed(study: DriverStudy, ranking: Finding) -> Finding:
    """A report gives each group's own figure. What the model makes of it stays in the table."""
    narrator, target = study.narrator, study.target
    tests = [[one.condition] for one in study.influences if one.is_plain][:_TOLD]
    seen = study.each_observed[[one.is_plain for one in study.influences]].head(_TOLD)
    first, *more = _group_figures(study, tests, seen)
    is_headline = target.columns == narrator.dataset.card.metrics[0].columns
    words = {"name": target.name, "group": first, "overall": target.show(narrator, seen["overall"].iloc[0])}
    texts = [narrator.sentence("observed" if is_headline else "observed_overall", **words)]
    texts += [narrator.say("observed_more", groups=narrator.say("common.semicolon").join(more))] * bool(more)
    levels = pd.Series(
        [*seen["level"], seen["overall"].iloc[0]],
        [*map(narrator.brief, tests), narrator.say("specialists.all")],
    )
    bars = [narrator.series(levels), narrator.series(levels[:1], role="highlight")]
    columns = [*(test.column for (test,) in tests), *target.columns]
    title = narrator.sentence("observed_chart", name=target.name)
    chart = narrator.chart("bar", title, bars, columns, y_style=target.style)
    return ranking.model_copy(update={"text": join_sentences(texts, narrator.language), "chart": chart})


def _group_figures(study: DriverStudy, groups: Sequence[Sequence[Filter]], seen: pd.DataFrame) -> list[str]:
    narrator, show = study.narrator, partial(study.target.show, study.narrator)
    return [
        narrator.say("group", group=narrator.condition(group), level=show(level), rest=show(rest))
        for group, level, rest in zip(groups, seen["level"], seen["rest"], strict=False)
    ]


def _usual_target(narrator: Narrator, among_first: int | None = None) -> Target | None:
    """A price or a salary that leads the card, or else its outcome."""
    card = narrator.dataset.card
    lead = card.metrics[0] if card.metrics else None
    if lead and not lead.formula and not lead.derive and lead.measures[0].function in ("mean", "median"):
        column = lead.measures[0].column
        if column and narrator.dataset.column(column).role == "measure" and card.columns[column].money:
            return column_target(narrator, column)
    target = card_target(narrator, among_first)
    if target and among_first and not target.good:
        return card_target(narrator, 1)
    # Where nearly all goes well, what matters is who it goes badly for.
    is_usual = (
        target and target.good == "high" and np.nanmean(target.values(in_memory(narrator.dataset))) > 0.6
    )
    return (target and is_usual and setback_of(narrator, target)) or target


def _any_target(narrator: Narrator) -> Target:
    dataset = narrator.dataset
    flags = flag_columns(dataset)
    leads = [name for metric in dataset.card.metrics[:1] for name in metric.columns]
    names = flags if len(flags) == 1 else leads if len(leads) == 1 else []
    if not names:
        raise DataAgentError("specialists.no_outcome", choices=list_choices(dataset.names))
    return column_target(narrator, names[0])


def _study(
    narrator: Narrator, target: Target, named: list[str], limit: int, alpha: float
) -> DriverStudy | None:
    card, dataset = narrator.dataset.card, cases_of(narrator.dataset)
    names = named or _candidates(narrator.dataset, target)
    # A wait that came before, such as from booking to appointment, can matter as much as any column.
    waits = [
        one.formula.model_copy(update={"name": one.name.say(narrator.language)})
        for one in card.durations * (not named)
        if card.date in (one.start, one.end)
        and _is_known_before(narrator.dataset, one.end)
        and not {one.start, one.end} & set(target.columns)
        and one.name.say(narrator.language) not in dataset.names
    ]
    local = with_formulas(in_memory(dataset, limit), waits)
    source = local_rows(local)
    names = list(dict.fromkeys([*names, *(wait.name for wait in waits)]))
    rows = pd.DataFrame(
        {n: floats(source[n]) if _is_scale(local, n) else source[n] for n in names}, source.index
    )
    members = members_in(local, source)
    found = explain(rows, target.values(local), alpha, members, is_rate=target.is_rate, trusted=bool(named))
    return (
        DriverStudy(narrator, target, with_formulas(dataset, waits), local, rows, found, waits)
        if found
        else None
    )


def _is_known_before(dataset: Dataset, date: str) -> bool:
    """A date that was set in advance, as an appointment's is, and not one that records how things went."""
    return not (
        profile(dataset)[date].missing or closes_a_case(dataset, date) or has_word(date, "afterwards")
    )


def _candidates(dataset: Dataset, target: Target) -> list[str]:
    counts, cards = profile(dataset), dataset.card.columns
    # The top of a salary range says no more about the bottom of it than its name does.
    own = cards[target.column].concept if target.column in cards and target.column else None
    usable = [
        column.name
        for column in dataset.with_role("measure", "date", "category")
        if column.name not in target.columns
        and (column.role != "category" or counts[column.name].distinct <= _MOST_LABELS)
        and cards[column.name].concept != "rank"
        and not (own and cards[column.name].concept == own)
        and not (target.is_rate and cards[column.name].money and has_word(column.name, "received"))
    ]
    return usable[:_MOST_COLUMNS]


def _is_scale(dataset: Dataset, name: str) -> bool:
    """Whether its values are amounts, and not codes or a yes or no."""
    column = dataset.column(name)
    if not column.is_numeric or column.role == "id":
        return False
    values = floats(local_rows(dataset)[name])
    kinds = len(np.unique(values[~np.isnan(values)]))
    low, high = np.nanmin(values, initial=np.inf), np.nanmax(values, initial=-np.inf)
    return kinds > 2 and (column.role != "category" or 0 <= low < high <= 20 or may_be_years(low, high))


def _answer(
    dataset: Dataset, target: Target, named: list[str], request: AnalysisRequest, language: Language
) -> Outcome:
    narrator = Narrator(dataset, language, "drivers")
    study = _study(narrator, target, named, _ASKED_ROWS, ALPHA)
    if study is None:
        raise DataAgentError("drivers.too_few", least=FEWEST_ROWS)
    what, findings = narrator.sentence("what", name=target.name), _findings(study)
    restating = study.explanation.restating
    notes = narrator.sampled(study.local, study.dataset)
    notes += [narrator.say("restating", columns=join_words(restating, language))] if restating else []
    reasons = [] if named else reason_findings(narrator, target)
    texts = [finding.text for finding in (*reasons, *findings)]
    texts += [
        narrator.say(
            "unsettled", name=target.name, column=column, level=format_share(level), rest=format_share(rest)
        )
        for column, (level, rest) in study.explanation.unsettled.items()
    ]
    if not findings:
        if study.explanation.codes or not study.explanation.unsettled:
            texts.append(narrator.say("none", name=target.name, count=len(study.explanation.codes)))
        return narrator.outcome(what, reasons, answer="\n".join(texts), notes=notes, facts={"drivers": []})

    facts = dict(findings[0].facts)
    if tested := study.explanation.held_back_accuracy(ALPHA):
        facts["auc" if target.is_rate else "r_squared"] = tested[0]
        words = {"score": format_share(max(tested[0], 0)), "size": f"{tested[1]:,}"}
        texts.append(narrator.say("auc" if target.is_rate else "r_squared", **words))
    outcome = narrator.outcome(
        what,
        [*findings, *reasons],
        answer="\n".join(texts),
        notes=notes,
        facts=facts,
        limits=[narrator.say("specialists.not_cause")],
    )
    at_risk = _open_cases(study, request.key) if target.is_rate else None
    if at_risk and chosen_method(request, ["risk"]):
        answer = "\n".join([narrator.say("listed", count=f"{len(at_risk.rows):,}"), *texts])
        details = [*filter(None, [outcome.table]), *outcome.details]
        return outcome.model_copy(update={"answer": answer, "table": at_risk, "details": details})
    return outcome.model_copy(update={"details": [*outcome.details, *filter(None, [at_risk])]})


def _findings(study: DriverStudy) -> list[Finding]:
    return list(filter(None, [_ranking(study), _riskiest(study)])) if study.influences else []


def _ranking(study: DriverStudy) -> Finding:
    narrator, target, influences = study.narrator, study.target, study.influences
    seen = study.each_observed
    groups = [narrator.condition([one.condition]) for one in influences]
    names = [one.condition.column for one in influences]
    effects = pd.Series([one.effect for one in influences], [capitalised(group) for group in groups])
    foremost = min(_TOLD, sum(one.is_plain for one in influences) or 1)
    told = _group_figures(study, [[one.condition] for one in influences[:foremost]], seen)
    first, leaders = influences[0], join_words(map(narrator.name, names[:foremost]), narrator.language)
    words = {"name": target.name, "overall": target.show(narrator, seen["overall"][0]), "columns": leaders}
    words |= {"groups": narrator.say("common.semicolon").join(told), "column": narrator.name(names[0])}
    words["effect"] = target.show_gap(narrator, first.effect)
    title = narrator.sentence("title", **words)
    heading = narrator.sentence("effect_points" if target.is_rate else "effect")
    scale = 100 if target.is_rate else 1
    columns = {
        narrator.heading("driver"): names,
        narrator.heading("where"): effects.index,
        narrator.heading("specialists.rows"): seen["size"],
        (capitalised(target.name), target.style): seen["level"],
        narrator.heading("rest", target.style): seen["rest"],
        (heading, None): effects * scale,
        narrator.heading("per_unit"): [one.per_unit and one.per_unit * scale for one in influences],
    }
    bars = [
        narrator.series((effects * scale).set_axis([narrator.brief([one.condition]) for one in influences]))
    ]
    chart = narrator.chart(
        "bar",
        narrator.sentence("chart", name=target.name),
        bars,
        [*names, *target.columns],
        y_label=heading,
        note=join_sentences(
            [narrator.say("order"), *narrator.sampled(study.local, study.dataset)], narrator.language
        ),
    )
    return narrator.finding(
        title,
        narrator.sentence("ranking_up" if first.effect > 0 else "ranking_down", **words),
        target.columns,
        {"drivers": names, "effects": effects.tolist(), "level": seen["overall"][0]}
        | {"left_out": [*study.explanation.restating, *study.explanation.unsettled]},
        *study.listing([first.condition]),
        weight=min(
            2
            * (effects.abs().to_numpy() * seen["share"] * (1 - seen["share"])).max()
            / (abs(seen["overall"][0]) or 1),
            1,
        ),
        chart=chart,
        evidence=narrator.table(chart.title, columns),
    )


def _riskiest(study: DriverStudy) -> Finding | None:
    narrator, target = study.narrator, study.target
    pairs = study.explanation.riskiest(study.influences)[:5]
    if not pairs:
        return None
    seen = study.observed(pairs)
    names = [capitalised(narrator.condition(pair)) for pair in pairs]
    top = seen.iloc[0]
    words = {"name": target.name, "group": narrator.condition(pairs[0]), "size": f"{int(top['size']):,}"}
    words |= {key: target.show(narrator, top[key]) for key in ("level", "rest")}
    excess = (top["level"] - top["rest"]) * top["size"]
    advice = narrator.say("advice", count=f"{excess / 2:,.0f}", **words) if target.good == "low" else ""
    title = narrator.sentence("segments", name=target.name)
    columns = {
        narrator.heading("where"): names,
        narrator.heading("specialists.rows"): seen["size"],
        (capitalised(target.name), target.style): seen["level"],
    }
    levels = pd.Series(
        [*seen["level"], top["overall"]], [*map(narrator.brief, pairs), narrator.say("specialists.all")]
    )
    bars = [narrator.series(levels), narrator.series(levels[:1], role="highlight")]
    used = [test.column for pair in pairs for test in pair]
    return narrator.finding(
        narrator.sentence("riskiest_title", **words),
        narrator.sentence("riskiest", **words),
        target.columns,
        {"level": top["level"], "size": int(top["size"]), "drivers": [test.column for test in pairs[0]]},
        *study.listing(pairs[0]),
        weight=min(abs(top["level"] - top["rest"]) * top["share"] / (abs(top["overall"]) or 1), 1) / 2,
        chart=narrator.chart("bar", title, bars, [*used, *target.columns], y_style=target.style),
        evidence=narrator.table(title, columns),
        recommendation=advice if target.is_rate and excess >= 4 else "",
    )


def _open_cases(study: DriverStudy, key: str | None) -> Table | None:
    """Rows that are still undecided or, where all count as decided, that it has not happened to."""
    narrator, target, model = study.narrator, study.target, study.explanation.model
    undecided = ~passing(study.local, target.among)
    waiting = undecided if undecided.any() else ~passing(study.local, target.when)
    if model is None or not waiting.any():
        return None
    dataset, source = narrator.dataset, local_rows(study.local)
    entity = next(
        (one for one in dataset.card.entities if one.is_row or one.key == dataset.card.counts), None
    )
    keys = (
        [key]
        if key
        else [entity.key, entity.label]
        if entity
        else [c.name for c in dataset.with_role("id")[:1]]
    )
    shown = list(dict.fromkeys([*filter(None, keys), *(feature.name for feature in model.features)]))
    chances = model.predict(study.rows[waiting])
    order = np.argsort(-chances, kind="stable")
    listed = source[waiting].iloc[order]
    columns = {(name, "label" if name in keys else None): listed[name].tolist() for name in shown}
    columns |= {
        narrator.heading("chance", "share"): chances[order],
        narrator.heading("line", "label"): listed[ROW].tolist(),
    }
    return narrator.table(narrator.sentence("open_cases"), columns, shown, row_level=True)
