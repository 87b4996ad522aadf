"""A StudiedMetric: one measure of one table, with the words and charts that describe it."""

import math
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, get_args

import narwhals as nw
import pandas as pd

from data_agent.analysis.study.measures import (
    MetricMeasure,
    bind,
    is_formula,
    is_per_case,
    measured,
    metric_behind,
    unbound,
    with_hidden,
)
from data_agent.analysis.timeseries.series import TimeSeries, choose_grain, is_additive, time_series
from data_agent.analysis.wording.agreement import agreeing
from data_agent.analysis.wording.phrases import as_answer, label_name, short_name, span_name, spoken
from data_agent.analysis.wording.plotting import outline, plotted
from data_agent.analysis.wording.units import (
    PER_CENT,
    format_figure,
    format_points,
    format_rate,
    in_unit,
    stated_unit,
    with_unit,
)
from data_agent.charts.fold import MOST_LINE_POINTS
from data_agent.core.chart import Chart, ChartKind, Series
from data_agent.glossary import concepts, is_a
from data_agent.glossary.concepts import Direction
from data_agent.language import Language, join_sentences, join_words, say
from data_agent.language.formats import format_number, format_period, format_share
from data_agent.language.text import capitalised
from data_agent.meaning.card import ROW_COUNT, Metric, TimeUnit
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.output import label_of, plain
from data_agent.tables.profile import labels, sample
from data_agent.tables.query.conditions import Segment, passes
from data_agent.tables.query.spec import Condition, Filter, Measure
from data_agent.tables.time.dates import SECONDS, floor, shift
from data_agent.tables.time.periods import Grain
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import timeline
from data_agent.tables.wording.describe import names_function

_LONGEST_NAME = 60  # that needs no quotation marks
_FLAG_PREFIX = re.compile(r"^(?:is |has |是否)(?=.)", re.IGNORECASE)
_WATCHED = ("sport", "markets", "public_statistics", "places")  # fields of the glossary


@dataclass(frozen=True)
class StudiedMetric:
    dataset: Dataset
    measure: Measure
    language: Language
    date: str = ""
    title: str = ""  # in place of a name made from the column's
    sources: tuple[str, ...] = ()  # the file's columns, where the measure's own is derived

    @property
    def table(self) -> Dataset:
        """Its rows with only the file's own columns."""
        return unbound(self.dataset)

    @cached_property
    def known(self) -> Metric | None:
        """What the card says of it."""
        return metric_behind(self.dataset, self.measure)

    @property
    def column(self) -> Column | None:
        """None for a count of rows, and for a formula."""
        return self.dataset.column(self.measure.column) if self.measure.column else None

    @property
    def own_column(self) -> Column | None:
        """Its column, where it is a plain aggregate of one that the file has."""
        return None if isinstance(self.measure, MetricMeasure) or self.sources else self.column

    @property
    def columns(self) -> list[str]:
        """The headers that it is computed from."""
        if isinstance(self.measure, MetricMeasure):
            return self.measure.metric.columns
        return list(self.sources or filter(None, [self.measure.column]))

    @property
    def counts_rows(self) -> bool:
        return self.measure.function == "count" and not self.measure.column

    @property
    def additive(self) -> bool:
        return is_additive(self.measure)

    @property
    def counts_once(self) -> bool:
        """Whether it counts each order or customer once, so that groups which share one overlap."""
        return self.measure.function == "distinct" or (self.column is not None and bool(self.column.once_per))

    @property
    def is_flag(self) -> bool:
        """The share of rows for which something holds."""
        return self.measure.function == "mean" and self.column is not None and self.column.meaning == "flag"

    @property
    def is_duration(self) -> bool:
        return self.known is not None and self.known.unit in get_args(TimeUnit)

    @property
    def is_takings(self) -> bool:
        """A total of money."""
        card = self.dataset.card.columns.get(self.measure.column or "")
        is_money = self.known.style == "money" if self.known else card is not None and card.money
        return self.measure.function == "sum" and is_money

    def is_a(self, *concepts: str) -> bool:
        """Whether it measures one of these concepts of the glossary."""
        card = self.dataset.card.columns.get(self.measure.column or "")
        keys = self.known.key if self.known else None, card.concept if card else None
        return any(key in concepts or is_a(key, *concepts) for key in keys)

    @property
    def good(self) -> Direction | None:
        return self.known.good if self.known else None

    def is_worse(self, change: float) -> bool:
        """False where it is not known which way is better."""
        return self.good == ("low" if change > 0 else "high")

    @property
    def is_watched(self) -> bool:
        """Whether a table's owner only looks on, as with scores and share prices."""
        concept = concepts().get(self.known.key or "") if self.known else None
        return concept is not None and concept.field in _WATCHED

    @property
    def is_managed(self) -> bool:
        """Whether there is a better side to move it to, and someone to do it."""
        return self.good is not None and not self.is_watched

    @property
    def is_understood(self) -> bool:
        """Whether the glossary knows what it measures, which it does not of the rows' count."""
        return self.known is not None and self.known.key not in (None, ROW_COUNT)

    @property
    def style(self) -> str | None:
        if isinstance(self.measure, MetricMeasure):
            return "share" if self.measure.metric.style == "share" else None
        in_percent = self.column and self.column.unit == "%" and not self.measure.is_count
        return "share" if self.is_flag or in_percent else None

    @property
    def unit(self) -> str:
        if self.style or self.measure.function in ("count", "distinct", "var"):
            return ""
        if not isinstance(self.measure, MetricMeasure):
            return stated_unit(self.dataset, self.column) if self.column else ""
        metric = self.measure.metric
        if metric.unit in get_args(TimeUnit):
            return say(f"metric.unit_{metric.unit}", self.language)
        amounts = (name for name in metric.columns if self.dataset.card.columns[name].money)
        source = next(amounts, None) if metric.style == "money" and metric.additive else None
        return stated_unit(self.table, self.table.column(source)) if source else metric.unit or ""

    @property
    def is_rate(self) -> bool:
        """Whether it is itself a percentage, so that it moves by points."""
        return self.style == "share" or self.unit == PER_CENT

    @cached_property
    def name(self) -> str:
        if self.title:
            return self.title
        words = self.known.name.say(self.language) if self.known else self._described
        if self.known and self.own_column:  # it may be a raw header
            words = (
                spoken(words)
                if words[-1:] in "?？" or len(words) > _LONGEST_NAME
                else spoken(words).strip("“”")
            )
        holder = self.own_column and self.own_column.unit_column
        if holder and holder in self.table.names and len(units := labels(self.table, holder)) == 1:
            return say("metric.in_unit", self.language, column=words, unit=next(iter(units)))
        return words

    @property
    def _described(self) -> str:
        """For an aggregate that is none of the card's metrics."""
        card = self.dataset.card
        if self.column is None:
            return say("metric.number_of", self.language, rows=card.rows.say(self.language))
        function: str = "flag" if self.is_flag else self.measure.function
        if function == "mean" and self.column.nature == "flow" and card.row_concept:
            function = "mean_per"
        if function == "last" and self.column.nature == "balance":
            function = "sum"
        words = self.called(self.column.name)
        if names_function(words, self.measure.function):
            return words
        if self.is_flag:
            # "share churned" and "share active", but "fraud rate".
            function = "state" if re.search(r"^is |ed$", words, re.IGNORECASE) else function
            words = _FLAG_PREFIX.sub("", words)
        return say(f"metric.{function}", self.language, column=words, one=card.row.say(self.language))

    def called(self, column: str) -> str:
        return short_name(self.dataset, column, self.language)

    def segment_name(self, segment: Segment) -> str:
        """ "East × Furniture"."""

        def part(column: str, value: Any) -> str:
            if not isinstance(answer := as_answer(self.dataset, column, value), bool):
                return label_name(self.called(column), value, self.language)
            flag = _FLAG_PREFIX.sub("", self.called(column)).strip("“”")
            return self.say("metric.marked" if answer else "metric.unmarked", flag=flag)

        return " × ".join(part(column, value) for column, value in segment.items())

    def condition(self, column: str, value: Any) -> str:
        """ "plan is Free"."""
        label = label_of(as_answer(self.dataset, column, value), self.language)
        name = self.called(column)
        name = f"“{name}”" if re.match(r"(?:is|was|has) ", name) else name  # or "where is paid is No"
        return say("metric.condition", self.language, column=name, value=label)

    @property
    def label(self) -> str:
        return capitalised(self.name) if self.language == "en" else self.name

    @property
    def heading(self) -> str:
        """For an axis or a column of bare numbers."""
        return with_unit(self.label, self.unit)

    def say(self, key: str, /, **values: Any) -> str:
        """A message that may use {name}, {Name}, and this table's words {one}, {rows} and {records}."""
        card = self.dataset.card
        cases = (e for e in card.entities if e.key == card.counts and self.known and is_per_case(self.known))
        one, many = next(((entity.one, entity.many) for entity in cases), (card.row, card.rows))
        nouns = {"one": one.say(self.language), "rows": many.say(self.language)}
        # Chinese counts each kind of thing with its own word, but any records with the same one.
        is_bare = nouns["rows"].endswith(say("metric.row_many", self.language))
        nouns["records"] = nouns["rows"] if is_bare else say("metric.records", self.language, **nouns)
        text = say(key, self.language, **{"name": self.name, "Name": self.label, **nouns, **values})
        return agreeing(text, self.label)

    def show(self, value: float | None) -> str:
        if self.style == "share":
            return format_rate(value)
        return format_figure(value, self.unit, self.language)

    def show_gap(self, gap: float) -> str:
        """The size of a difference, with no sign."""
        if self.is_rate:
            return format_points(gap * (100 if self.style else 1), self.language)
        return self.show(abs(gap))

    def signed(self, gap: float) -> str:
        return ("-" if gap < 0 else "+") + self.show_gap(gap)

    def moved(self, before: float, after: float) -> str:
        """ "rose 12.3%", or by how much where a percentage would mislead."""
        if math.isclose(before, after):
            return say("metric.held", self.language)
        rate = growth(before, after)
        if rate is not None and abs(rate) < 0.0005:
            return say("metric.flat", self.language)
        if rate is None or self.is_rate or after < 0 or self._straddles_zero:
            return say(
                f"metric.{direction(after - before)}_by", self.language, size=self.show_gap(after - before)
            )
        if rate >= 4:
            times, extra = (f"{size:,.1f}".removesuffix(".0") for size in (rate + 1, rate))
            return say("metric.multiplied", self.language, times=times, extra=extra)
        return say(f"metric.{direction(rate)}", self.language, size=format_share(abs(rate)))

    @property
    def _straddles_zero(self) -> bool:
        if self.column is None or self.column.nature != "level" or self.column.role != "measure":
            return bool(self.known and self.known.key and "variance" in self.known.key)
        return bool((sample(self.dataset)[self.column.name] < 0).any())

    def pair(self, before: float, after: float) -> dict[str, str]:
        """Both values, with more digits if they differ but would look the same."""
        shown = [self.show(value) for value in (before, after)]
        if shown[0] == shown[1] and not math.isclose(before, after) and not self.style:
            shown = [in_unit(value, self.unit, _in_full) for value in (before, after)]
        return {"before": shown[0], "after": shown[1]}

    def between(self, then: TimeSpan, before: float, now: TimeSpan, after: float) -> dict[str, str]:
        """The words for a comparison of two periods."""
        periods = {"then": span_name(then, self.language), "now": span_name(now, self.language)}
        return {**periods, **self.pair(before, after), "moved": self.moved(before, after)}

    @property
    def is_by_year(self) -> bool:
        """Whether its date is a column of years."""
        return self.dataset.column(self.date).type == "integer"

    @property
    def extent(self) -> str:
        """The dates that the data covers, strays aside."""
        line = timeline(self.dataset, self.date)
        return self.dates_name(line.first, line.last)

    def dates_name(self, first: pd.Timestamp, last: pd.Timestamp) -> str:
        """From one of its dates to another, as finely as they are recorded."""
        line = timeline(self.dataset, self.date)
        brief = last - first < pd.Timedelta(days=1) and line.grain != "day"
        unit: Grain = line.grain if SECONDS[line.grain] > SECONDS["week"] else "minute" if brief else "day"
        unit = "year" if self.is_by_year else unit
        return span_name(TimeSpan(floor(first, unit), shift(floor(last, unit), unit, 1)), self.language)

    @property
    def grain(self) -> Grain:
        """The step in which its history is told."""
        return choose_grain(self.dataset, self.date)

    def series(self, grain: Grain) -> TimeSeries:
        return time_series(self.dataset, self.date, self.measure, grain)

    def evened(self, series: TimeSeries) -> pd.Series:
        """Its complete periods, with monthly totals scaled as if every month were the same length."""
        values = series.complete
        daily = SECONDS[timeline(self.dataset, self.date).grain] <= SECONDS["day"]
        if series.additive and series.grain == "month" and daily:
            return values / values.index.days_in_month * SECONDS["month"] / SECONDS["day"]
        return values

    def on(self, dataset: Dataset) -> "StudiedMetric":
        """The same metric of other rows."""
        if isinstance(self.measure, MetricMeasure):
            view, (measure,) = bind(dataset, [self.measure.metric])
            return replace(self, dataset=view, measure=measure)
        return replace(self, dataset=dataset)

    def of(self, measure: Measure, title: str = "", sources: Iterable[str] = ()) -> "StudiedMetric":
        """Another measure of the same rows."""
        return replace(self, measure=measure, title=title, sources=tuple(sources))

    def during(self, span: TimeSpan) -> Condition:
        return Condition(column=self.date, op="during", period=span.as_period())

    def value(self, span: TimeSpan | None = None) -> float:
        return self.dataset.memo(_value_key(self, span), lambda: values_of([self], span)[0])

    def chart(
        self, kind: ChartKind, title: str, series: list[Series], by: Sequence[str], **fields: Any
    ) -> Chart:
        fields = {"y_label": self.heading, "y_style": self.style, **fields}
        columns = [*by, *self.columns]
        function = "mean" if is_formula(self.measure) else self.measure.function
        return Chart(kind=kind, title=title, series=series, columns=columns, aggregate=function, **fields)

    def time_chart(self, title: str, series: TimeSeries, *extra: Series) -> Chart:
        drawn = (
            series.values[outline(series.values)] if len(series.values) > MOST_LINE_POINTS else series.values
        )
        lines = [plotted(drawn, self.heading), *extra]
        unfinished = [plain(start) for start in series.partial]
        names = join_words(
            (format_period(start, series.grain, self.language) for start in series.partial), self.language
        )
        note = say("common.partial", self.language, periods=names) if unfinished else ""
        if len(drawn) < series.values.count():
            thinned = say("charts.thinned", self.language, count=f"{len(series.values):,}")
            note = join_sentences([note, thinned], self.language)
        return self.chart(
            "line", title, lines, [self.date], x_style=series.grain, partial=unfinished, note=note
        )


def _in_full(value: float) -> str:
    if abs(value) < 100:
        return f"{value:.3f}"
    return format_number(round(value, 0 if abs(value) >= 1000 else 2))


def values_of(metrics: Sequence[StudiedMetric], span: TimeSpan | None = None) -> list[float]:
    """Several metrics of one table, from one scan. NaN where there is no value."""
    measures = [metric.measure.model_copy(update={"name": f"m{at}"}) for at, metric in enumerate(metrics)]
    cells = measured(metrics[0].dataset, [], measures, [metrics[0].during(span)] if span else [])
    found = [math.nan if pd.isna(value := cells[m.label].iloc[0]) else float(value) for m in measures]
    # Kept one by one, so that asking for any of them again costs no scan.
    return [
        m.dataset.memo(_value_key(m, span), partial(float, v)) for m, v in zip(metrics, found, strict=True)
    ]


def _value_key(metric: StudiedMetric, span: TimeSpan | None) -> Hashable:
    return "value", metric.measure.model_dump_json(), span and (metric.date, span.start, span.end)


def with_flag(dataset: Dataset, name: str, filters: Sequence[Filter]) -> Dataset:
    """Add a column that is 1 on the rows that pass, so that their share is its mean."""
    flag = Column(name=name, type="number", role="measure", nature="level", meaning="flag")
    return with_hidden(dataset, {name: (flag, passes(dataset, filters).cast(nw.Float64))})


def growth(before: float, after: float) -> float | None:
    return after / before - 1 if before > 0 and math.isfinite(after) else None


def direction(change: float) -> str:
    return "up" if change > 0 else "down" if change < 0 else "flat"
