"""Why a measure differs between two groups: where the gap sits, and what it is made of."""

import math
from dataclasses import replace
from functools import partial

from data_agent.analysis.periods.breakdown import evidence, parts_sentence, stands_out, where_sentence
from data_agent.analysis.periods.contributions import TwoSides, cube_columns, price_volume_mix
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.measures import measured
from data_agent.analysis.study.metric import StudiedMetric, direction, growth
from data_agent.analysis.study.requested import study_metric
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome
from data_agent.language import Language, join_sentences, say
from data_agent.language.formats import format_share
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import label_of, plain
from data_agent.tables.query.spec import Condition, Group
from data_agent.tables.query.subset import subset

_SLIGHT = 0.01  # any segment can make up most of so small a gap


class GroupComparison(TwoSides[Condition]):
    """`now` is the group that was asked about, and `then` the one that it is held against."""

    area = "gap"

    def test(self, side: Condition) -> Condition:
        return side

    def value(self, side: Condition) -> float:
        measure = self.metric.measure.model_copy(update={"name": "__value"})
        return float(measured(self.metric.dataset, [], [measure], [side])["__value"].astype(float).iloc[0])

    @property
    def words(self) -> dict[str, str]:
        return {
            "then": self._name(self.then),
            "now": self._name(self.now),
            **self.metric.pair(self.before, self.after),
        }

    def _name(self, side: Condition) -> str:
        return self.say("rest") if side.negate else self.metric.segment_name({side.column: side.value})


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    if not (request.arm and request.sides):
        raise DataAgentError("gap.no_sides")
    study = partial(_study, request=request, column=request.arm)
    return study_metric(dataset, request, language, study, dated=False)


def _study(metric: StudiedMetric, request: AnalysisRequest, column: str) -> Outcome:
    language = metric.language
    asked, *named = (Condition(column=column, value=label) for label in request.sides)
    against = named[0] if named else _yardstick(metric, asked)
    explaining = [name for name in request.by or cube_columns(metric.dataset) if name != column]
    comparison = GroupComparison(metric, against, asked, tuple(explaining))
    for side in (asked, against):
        if not subset(metric.dataset, [side]).rows or math.isnan(comparison.value(side)):
            raise DataAgentError("gap.no_values", name=metric.name, group=label_of(side.value, language))
    comparison = replace(
        comparison, columns=tuple(filter(partial(_is_shared, comparison), comparison.columns))
    )

    way, words = direction(comparison.change), comparison.words
    rate = growth(comparison.before, comparison.after) if metric.additive and comparison.after >= 0 else None
    size = format_share(abs(rate)) if rate else metric.show_gap(comparison.change)
    headline = comparison.say(way, size=size, **words)
    if request.expected and request.expected != way:
        headline = join_sentences([comparison.say(f"not_{request.expected}", **words), headline], language)
    is_slight = abs(comparison.change) <= _SLIGHT * abs(comparison.before)
    driver = None if is_slight else comparison.outlier(math.copysign(1, comparison.change))
    where, parts = where_sentence(comparison, driver), price_volume_mix(comparison)
    segment = dict(driver.segment) if driver and stands_out(comparison, driver) else {}
    lead = tuple(segment) if segment and not request.by else comparison.columns[:1]
    tables, charts = evidence(comparison, lead, parts, headline, parts_first=False)

    facts = {"before": comparison.before, "after": comparison.after, "change": comparison.change}
    methods = [comparison.say("method_mean" if comparison.is_mean else "method")]
    methods += [comparison.say("method_middle")] * (not named and not against.negate)
    what = comparison.say("what", **words)
    finding = Finding(
        kind="gap",
        title=what,
        text=join_sentences([headline, where], language),
        facts=facts | {"segment": segment, "columns": [column, *metric.columns]},
        chart=charts[0],
        evidence=tables[0],
        method=methods[0],
        rows=rows_query([asked]),
    )
    return Outcome(
        summary=what,
        understood_as=what,
        answer=join_sentences([headline, parts_sentence(comparison, parts), where], language),
        table=tables[0],
        details=tables[1:],
        charts=charts,
        findings=[finding],
        methods=[*methods, *([say("change.method_parts", language)] if parts else [])],
        limits=[comparison.say("not_cause")],
        facts=finding.facts | {"parts": parts, "premise_holds": request.expected in (None, way)},
    )


def _yardstick(metric: StudiedMetric, asked: Condition) -> Condition:
    """An average is held against the rest. A total would always trail theirs, so against the middle one."""
    rest = asked.model_copy(update={"negate": True})
    if not (metric.additive or metric.measure.is_count):
        return rest
    measure = metric.measure.model_copy(update={"name": "__value"})
    others = measured(metric.dataset, [Group(column=asked.column)], [measure], [rest]).dropna()
    if others.empty:
        raise DataAgentError("gap.alone", group=label_of(asked.value, metric.language))
    ranked = others.sort_values(["__value", asked.column])[asked.column]
    return Condition(column=asked.column, value=plain(ranked.iloc[(len(ranked) - 1) // 2]))


def _is_shared(comparison: GroupComparison, column: str) -> bool:
    """Two regions have no city in common, so their cities explain nothing."""
    sides = comparison.by([column])[["before", "after"]]
    is_held = sides.notna() & ((sides != 0) | comparison.is_mean)
    return int(is_held.all(axis="columns").sum()) > 1
