"""Which way a measure is heading, and whether it stepped to a new level."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.stats.significance import ALPHA, ChanceBar
from data_agent.analysis.study.measures import quotient_of
from data_agent.analysis.study.metric import StudiedMetric, direction, growth
from data_agent.analysis.study.requested import study_metric
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.analysis.study.subjects import undated_groups
from data_agent.analysis.timeseries.patterns import FEWEST_PERIODS, Course, TrendLine
from data_agent.analysis.timeseries.series import SEASON, TimeSeries
from data_agent.analysis.timeseries.shifts import relative_size, shift_finding, span_of
from data_agent.analysis.wording.phrases import span_name
from data_agent.analysis.wording.plotting import plotted
from data_agent.analysis.wording.tables import table_of
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome, Table
from data_agent.language import Language, join_sentences, say
from data_agent.language.formats import format_period, format_share
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.evaluate import MAX_ROWS
from data_agent.tables.query.spec import Condition
from data_agent.tables.query.subset import subset
from data_agent.tables.time.dates import months_between
from data_agent.tables.time.periods import Grain
from data_agent.tables.time.spans import TimeSpan

_PER_YEAR: dict[Grain, int] = {"year": 1, "quarter": 4, "month": 12}
_MOST_BLOCKS = 8
_FEWEST_CASES = 10


@dataclass(frozen=True)
class Stretch:
    span: TimeSpan
    value: float


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    by = undated_groups(dataset, request)
    return study_metric(dataset, request, language, partial(_study, request=request), by=by)


def _study(metric: StudiedMetric, request: AnalysisRequest) -> Outcome:
    if request.period:
        during = Condition(column=metric.date, op="during", period=request.period)
        metric = metric.on(subset(metric.table, [during]))
    series, language = metric.series(request.grain or metric.grain), metric.language
    # Three years are too few to test, and a thousand days too noisy, so the test has its own step.
    tested = metric.series(metric.grain)
    count, unit = int(tested.complete.count()), say(f"trend.{tested.grain}", language)
    if count < 2:
        raise DataAgentError("trend.too_short", name=metric.name, column=metric.date)
    found = trend_findings(metric, tested, ChanceBar(), least=0)
    texts = [finding.text for finding in found]
    if not found:
        verdict = "trend.none" if count >= FEWEST_PERIODS else "trend.few"
        texts = [metric.say(verdict, count=count, unit=unit, **_from_to(metric, *_ends(metric, tested)))]
    if quotient_of(metric.measure):
        texts.insert(0, metric.say("trend.overall", value=metric.show(metric.value())))
    answer = join_sentences(texts, language)
    what = metric.say("trend.what", unit=say(f"trend.{series.grain}", language), span=metric.extent)
    chart = metric.time_chart(found[0].title if found else metric.say("trend.chart_flat"), series)
    if found and series.grain == tested.grain:
        chart = found[0].chart or chart
    headings = [(metric.date, series.grain), (metric.heading, metric.style)]
    table = table_of(headings, list(series.values.iloc[:MAX_ROWS].items()))
    notes = [
        say("trend.partial", language, period=format_period(start, series.grain, language))
        for start in series.partial
    ]
    if (total := len(series.values)) > MAX_ROWS:
        table = table.model_copy(update={"total_rows": total})
        notes.append(say("trend.cut", language, shown=f"{MAX_ROWS:,}", total=f"{total:,}"))
    return Outcome(
        summary=what,
        understood_as=what,
        answer=answer,
        table=table,
        details=[finding.evidence for finding in found if finding.evidence],
        charts=[chart],
        findings=found,
        notes=notes,
        methods=[say("trend.method", language, unit=unit)],
        facts={"direction": found[0].facts["direction"] if found else "flat", "significant": bool(found)},
    )


def trend_findings(
    metric: StudiedMetric, series: TimeSeries, bar: ChanceBar, least: float = 0.05
) -> list[Finding]:
    """A step and a trend, each if it is beyond chance and moves the measure by at least the share `least`."""
    values = metric.evened(series)
    if values.count() < FEWEST_PERIODS or values.min() == values.max():
        return []
    # A rate from a handful of cases a period jumps about too much for a step to mean anything.
    cases = (np.minimum(values, 1 - values) * series.rows).mean() if metric.is_flag else math.inf
    thin = cases < _FEWEST_CASES
    if cases * len(values) < 2 * _FEWEST_CASES:
        return []
    course = Course(values.to_numpy(float), SEASON.get(series.grain), logs=not thin)
    step = None if thin else course.step()
    if step and step.p_value >= bar.tried(2 * step.places):
        step = None
    line = course.line(step)
    found = []
    if step:
        found.append(
            shift_finding(metric, series, step, seasonal=course.seasonal, nearby=line.p_value < ALPHA)
        )
    if line.p_value < bar.tried(2):
        found.append(_trend_finding(metric, series, line, charted=step is None))
    if not any(found) and (leap := course.leap()) and leap.p_value < bar.tried(2 * leap.places):
        found.append(shift_finding(metric, series, leap, seasonal=False, nearby=False))
    return [finding for finding in found if finding and finding.facts["size"] >= least]


def _stretch(metric: StudiedMetric, series: TimeSeries, start: int, stop: int) -> Stretch:
    part = series.complete.iloc[start:stop]
    span = span_of(part.index, series)
    if series.additive:  # a period with no reading is unknown, so it counts as a typical one
        return Stretch(span, float(part.mean() * len(part)))
    if (series.rows[part.index] <= 1).all() and metric.measure.function == "mean":
        return Stretch(span, float(part.mean()))
    return Stretch(span, metric.value(span))


def _block_size(series: TimeSeries) -> int:
    """A whole cycle if there are two, so that like meets like. Otherwise a quarter of the data."""
    count, season = len(series.complete), SEASON.get(series.grain, math.inf)
    if count >= season + 3:
        return int(min(season, count - season))
    solid = series.additive or series.rows.median() >= 30
    return 1 if series.grain == "year" and solid else max(count // 4, 1)


def _ends(metric: StudiedMetric, series: TimeSeries, longest: int | None = None) -> tuple[Stretch, Stretch]:
    """The latest stretch, and the earliest one at the same point of the cycle."""
    known = np.flatnonzero(series.complete.notna())
    start, stop = int(known[0]), int(known[-1]) + 1
    size = (
        1 if metric.measure.function in ("first", "last") else min(_block_size(series), (stop - start) // 2)
    )
    size, season = min(size, longest or size), SEASON.get(series.grain, 1)
    if size > 1 and stop - start >= season + size:
        aligned = start + (stop - size - start) % season
        start = aligned if series.complete.iloc[aligned : aligned + size].count() else start
    return _stretch(metric, series, start, start + size), _stretch(metric, series, stop - size, stop)


def _from_to(metric: StudiedMetric, first: Stretch, last: Stretch) -> dict[str, str]:
    return metric.between(first.span, first.value, last.span, last.value)


def _trend_finding(
    metric: StudiedMetric, series: TimeSeries, line: TrendLine, *, charted: bool
) -> Finding | None:
    first, last = _ends(metric, series)
    if not (last.value - first.value) * line.slope > 0:  # one wild period can outweigh a whole stretch
        first, last = _ends(metric, series, longest=2)
    change, language = last.value - first.value, metric.language
    if not change * line.slope > 0:
        return None
    way, words = direction(change), _from_to(metric, first, last)
    size = weight = relative_size(series, first.value, last.value)
    facts = {
        "direction": way,
        "before": first.value,
        "after": last.value,
        "p_value": line.p_value,
        "size": size,
    }
    text, title = metric.say(f"trend.moved_{way}", **words), metric.say(f"trend.title_{way}")
    advice = ""
    months = months_between(first.span.start, last.span.start)
    yearly = 0.0
    if series.grain in _PER_YEAR and months > 12 and series.complete.min() > 0 and not metric.is_rate:
        yearly = (last.value / first.value) ** (12 / months) - 1
    if abs(yearly) >= 0.01:
        facts["yearly_growth"], weight = yearly, min(abs(yearly), 1)
        pace = {"rate": format_share(abs(yearly)), "gap": metric.show_gap(last.value * yearly)}
        text = metric.say(f"trend.yearly_{way}", **words, **pace)
        title = metric.say(f"trend.title_yearly_{way}", **pace)
        if series.additive and metric.good == "high" and last.span.moved("year", 1).start == last.span.end:
            advice = metric.say(f"trend.plan_{way}", **pace)
        if turn := _turn(metric, series, last, yearly):
            text, title = (
                join_sentences([text, turn], language),
                metric.say(f"trend.title_long_{way}", **words),
            )
            advice = advice and metric.say("trend.turned", **pace)
    fitted = pd.Series(line.fitted, series.complete.index)
    guide = [plotted(fitted, say("trend.line", language), role="estimate")] if charted else []
    return Finding(
        kind="trend",
        title=title,
        text=text,
        facts={**facts, "columns": metric.columns},
        weight=weight,
        chart=metric.time_chart(title, series, *guide),
        evidence=_blocks(metric, series, first, last),
        method=say("trend.method", language, unit=say(f"trend.{series.grain}", language)),
        recommendation=advice,
        rows=rows_query([metric.during(last.span)]),
    )


def _turn(metric: StudiedMetric, series: TimeSeries, last: Stretch, yearly: float) -> str:
    """Says so where the latest year breaks with the long run."""
    stop, year = len(series.complete), _PER_YEAR[series.grain]
    size = int((series.complete.index >= last.span.start).sum())
    before = _stretch(metric, series, stop - size - year, stop - year)
    latest = growth(before.value, last.value)
    if latest is None or abs(latest - yearly) < max(abs(yearly) * 0.4, 0.05):
        return ""
    return metric.say("trend.latest", **_from_to(metric, before, last))


def _blocks(metric: StudiedMetric, series: TimeSeries, first: Stretch, last: Stretch) -> Table:
    """The two stretches that the sentence compares, and the like ones between where no scan is needed."""
    stretches, index = [first, last], series.complete.index
    size = int(last.span.holds(index).sum())
    if series.additive and size == SEASON.get(series.grain, 1):
        starts = range(index.get_loc(first.span.start), index.get_loc(last.span.start) + 1, size)
        shown = starts if len(starts) <= _MOST_BLOCKS else [starts[0], *starts[1 - _MOST_BLOCKS :]]
        stretches = [_stretch(metric, series, start, start + size) for start in shown]
    language = metric.language
    headings = [(say("trend.period", language), None), (metric.heading, metric.style)]
    rows = [(span_name(stretch.span, language), stretch.value) for stretch in stretches]
    if metric.is_rate:
        return table_of(headings, rows, metric.say("trend.by_period"))
    # In a list of years, growth across skipped ones would read as one year's.
    rates = [
        growth(old.value, new.value) if len(stretches) == 2 or old.span.end == new.span.start else None
        for old, new in pairwise(stretches)
    ]
    return table_of(
        [*headings, (say("trend.growth", language), "growth")],
        [(*row, rate) for row, rate in zip(rows, [None, *rates], strict=True)],
        metric.say("trend.by_period"),
    )
