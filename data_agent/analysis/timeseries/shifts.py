"""Findings about a measure that moved to a new level, for good or for a spell."""

import math

import numpy as np
import pandas as pd

from data_agent.analysis.study.metric import StudiedMetric, direction
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.analysis.timeseries.patterns import LevelStep
from data_agent.analysis.timeseries.series import SEASON, TimeSeries
from data_agent.analysis.wording.phrases import span_name
from data_agent.analysis.wording.plotting import plotted
from data_agent.analysis.wording.tables import table_of
from data_agent.core.results import Finding
from data_agent.language import say
from data_agent.language.formats import format_period
from data_agent.tables.output import plain
from data_agent.tables.time.dates import shift
from data_agent.tables.time.spans import TimeSpan


def relative_size(series: TimeSeries, before: float, after: float) -> float:
    """A move as a share of the measure. Where zero is not its floor, as a share of its range."""
    values = series.complete
    scale = (
        max(abs(before), abs(after)) if values.min() >= 0 else max(values.max() - values.min(), abs(before))
    )
    return abs(after - before) / scale if scale else 0


def span_of(starts: pd.Index, series: TimeSeries) -> TimeSpan:
    return TimeSpan(starts[0], shift(starts[-1], series.grain, 1))


def _sides(
    series: TimeSeries, step: LevelStep, *, seasonal: bool, nearby: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Which periods stand for the old level and the new. A trend or season must not pass for the step."""
    times, season = np.arange(len(series.complete)), SEASON.get(series.grain, 1)
    new = step.covers(times)
    if seasonal and step.at >= season and (step.until or step.at) <= step.at + season:
        new &= times < step.at + season
        return np.roll(new, -season), new
    if not nearby:
        return ~new, new
    reach = min(int(new.sum()), step.at, max(season, 6))
    if step.until:
        return ~new & (times >= step.at - reach) & (times < step.until + reach), new
    return ~new & (times >= step.at - reach), new & (times < step.at + reach)


def shift_finding(
    metric: StudiedMetric, series: TimeSeries, step: LevelStep, *, seasonal: bool, nearby: bool
) -> Finding | None:
    values, language = series.complete, metric.language
    old, new = _sides(series, step, seasonal=seasonal, nearby=nearby)
    old, new = (side & values.notna().to_numpy() for side in (old, new))
    before, after = float(values[old].mean()), float(values[new].mean())
    # The figures quoted must be mostly the step, and not a trend that runs through it.
    if not (after != before and step.size / (after - before) > 0.5):
        return None
    lasted = values.index[step.covers(np.arange(len(values)))]
    way, size = direction(step.size), relative_size(series, before, after)
    unit, shape = say(f"trend.{series.grain}", language), "spell" if step.until else "step"
    around = values.index[old][-1] > lasted[0]
    words = {
        "when": format_period(lasted[0], series.grain, language),
        "now": span_name(span_of(values.index[new], series), language),
        "then": say("trend.around", language)
        if around
        else span_name(span_of(values.index[old], series), language),
        "unit": unit,
        "per": say("trend.per", language, unit=unit) if series.additive else "",
        "moved": metric.moved(before, after),
        "gap": metric.show_gap(after - before),
        **metric.pair(before, after),
    }
    title = metric.say(f"trend.title_{shape}_{way}", **words)
    levels = pd.Series(np.select([old, new], [before, after], math.nan), values.index)
    headings = [
        (say("trend.period", language), None),
        (say("trend.typical", language, unit=unit), metric.style),
    ]
    dates = {"start": plain(lasted[0]), "end": plain(lasted[-1]), "ongoing": step.until is None}
    figures = {"before": before, "after": after, "p_value": step.p_value, "size": size}
    return Finding(
        kind="change",
        title=title,
        text=metric.say(f"trend.{shape}_{way}", **words),
        facts={"direction": way, "columns": metric.columns, **dates, **figures},
        weight=size * (len(lasted) / len(values) if step.until else 1),
        chart=metric.time_chart(
            title, series, plotted(levels, say("trend.level", language), role="estimate")
        ),
        evidence=table_of(headings, [(words["then"], before), (words["now"], after)]),
        method=say("trend.step_method", language),
        recommendation=metric.say("trend.step_advice", **words) if metric.is_worse(after - before) else "",
        rows=rows_query([metric.during(span_of(lasted, series))]),
    )
