"""Patterns that repeat by month, quarter, weekday or hour."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np
import pandas as pd

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.stats.significance import ChanceBar
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.study.recording import has_logging_times, measures_demand
from data_agent.analysis.study.requested import study_metric
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.analysis.study.subjects import chosen_method, undated_groups
from data_agent.analysis.timeseries.cycles import Cycle, fit_cycle
from data_agent.analysis.timeseries.series import MAX_PERIODS, SEASON, TimeSeries, count_periods
from data_agent.analysis.wording.plotting import plotted
from data_agent.analysis.wording.tables import table_of
from data_agent.core.chart import Chart
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome, Table
from data_agent.language import Language, join_sentences, join_words, say
from data_agent.language.formats import format_share
from data_agent.language.text import capitalised
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.spec import Condition, DatePart
from data_agent.tables.time.dates import SECONDS
from data_agent.tables.time.periods import Grain
from data_agent.tables.time.timeline import timeline
from data_agent.tables.wording.describe import describe_part

_GRAINS: dict[DatePart, Grain] = {"month": "month", "quarter": "quarter", "weekday": "day", "hour": "hour"}
_YEARLY = ("month", "quarter")
_SLIGHTEST = 0.01
_WEEKEND = [6, 7]
_QUIET = 0.5  # of the usual working day


@dataclass(frozen=True)
class Rhythm:
    """A metric by one part of the calendar."""

    metric: StudiedMetric
    part: DatePart
    values: pd.Series  # of each complete period
    positions: np.ndarray  # each one's month, weekday or hour
    cycle: Cycle

    @property
    def averages(self) -> pd.Series:
        return self.values.groupby(self.positions).mean().reindex(self.cycle.effects.index)

    @property
    def peaks(self) -> bool:
        """A trough is the news only where it is much the deeper, as with quiet weekends."""
        effects, typical = self.cycle.effects, self.cycle.effects.median()
        return bool(effects.max() - typical >= 0.6 * (typical - effects.min()))

    def label(self, position: int) -> str:
        language = self.metric.language
        if self.part in ("month", "weekday"):
            return str(describe_part(self.part, position, language))
        return say(f"seasonality.{self.part}_label", language, at=position)

    def listed(self, positions: list[int]) -> str:
        """Neighbours are joined into ranges, also across the end of the cycle."""
        first, length = (0 if self.part == "hour" else 1), SEASON[_GRAINS[self.part]]
        gap = next(at for at in range(first, first + length) if at not in positions)
        steps = sorted((at - gap) % length for at in positions)
        runs = []
        for _, run in groupby(enumerate(steps), key=lambda pair: pair[1] - pair[0]):
            runs.append([(step + gap - first) % length + first for _, step in run])
        names = []
        for places in sorted(runs):
            if self.part == "hour":
                names.append(f"{self.label(places[0])}–{self.label(places[-1] + 1)}")
            elif len(places) > 2:
                names.append(f"{self.label(places[0])}–{self.label(places[-1])}")
            else:
                names += map(self.label, places)
        return join_words(names, self.metric.language)


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    by = undated_groups(dataset, request)
    named = chosen_method(request, _GRAINS) or {"weekend": "weekday"}.get(request.part or "", request.part)
    step = "day" if request.grain == "week" else request.grain
    asked = next(
        (part for part, grain in _GRAINS.items() if part == named or (grain == step and not named)), None
    )
    return study_metric(dataset, request, language, partial(_study, asked=asked), by=by)


def _study(metric: StudiedMetric, asked: DatePart | None) -> Outcome:
    language = metric.language
    parts = [asked] if asked else testable_parts(metric)
    rhythms = [rhythm for part in parts if (rhythm := _rhythm(metric, part))]
    if not rhythms:
        raise DataAgentError(f"seasonality.too_short_{asked or 'any'}", column=metric.date)
    bar = ChanceBar().tried(len(rhythms))
    real = {r.part: _finding(r) for r in rhythms if r.cycle.p_value < bar}
    real = {part: finding for part, finding in real.items() if finding.facts["size"] >= _SLIGHTEST}
    texts = [finding.text for finding in sorted(real.values(), key=lambda finding: -finding.weight)]
    if flat := [say(f"seasonality.by_{r.part}", language) for r in rhythms if r.part not in real]:
        texts.append(metric.say("seasonality.none", parts=join_words(flat, language)))
    if asked == "weekday":
        sides = rhythms[0].values.groupby(rhythms[0].positions > 5).mean().dropna()
        if len(sides) == 2:
            shown = metric.pair(*sides)
            texts.append(metric.say("seasonality.weekend", weekday=shown["before"], weekend=shown["after"]))
    rhythms.sort(key=lambda rhythm: -real[rhythm.part].weight if rhythm.part in real else 0)
    studied = join_words([say(f"seasonality.by_{rhythm.part}", language) for rhythm in rhythms], language)
    what = metric.say("seasonality.what", parts=studied)
    untested = not asked and not {"month", "quarter"} & {rhythm.part for rhythm in rhythms}
    return Outcome(
        summary=what,
        understood_as=what,
        answer=join_sentences([*texts], language),
        table=_table(rhythms[0]),
        details=[_table(rhythm) for rhythm in rhythms[1:]],
        charts=[real[r.part].chart or _chart(r) if r.part in real else _chart(r) for r in rhythms],
        findings=list(real.values()),
        notes=[say("seasonality.no_years", language)] if untested else [],
        methods=[say("seasonality.method", language)],
        facts={"significant": bool(real)},
    )


def testable_parts(metric: StudiedMetric) -> list[DatePart]:
    """The cycles that the data is fine enough for, and runs through at least twice."""
    own = timeline(metric.dataset, metric.date).grain
    return [
        part
        for part, grain in _GRAINS.items()
        if (own == "quarter" if part == "quarter" else SECONDS[own] <= SECONDS[grain])
        and 2 * SEASON[grain] - 1 <= count_periods(metric.dataset, metric.date, grain) < MAX_PERIODS
    ]


def season_findings(metric: StudiedMetric, bar: ChanceBar, least: float = 0.1) -> list[Finding]:
    """Cycles beyond chance whose peak or trough is at least the share `least` away from the rest."""
    rhythms = [rhythm for part in testable_parts(metric) if (rhythm := _rhythm(metric, part))]
    needed = bar.tried(len(rhythms))
    found = [_finding(r) for r in rhythms if r.cycle.p_value < needed and not _is_recording(r, least)]
    return [finding for finding in found if finding.facts["size"] >= least]


def _is_recording(rhythm: Rhythm, least: float) -> bool:
    """Whether it only shows when rows are logged: shifts or fixtures, each much like the others."""
    metric = rhythm.metric
    if rhythm.part == "hour" and has_logging_times(metric):
        return True
    if metric.measure.function != "sum" or measures_demand(metric):
        return False
    rows = metric.series(_GRAINS[rhythm.part]).rows[rhythm.values.index]
    inside = np.isin(rhythm.positions, rhythm.cycle.high if rhythm.peaks else rhythm.cycle.low)
    own, rest = (rhythm.values[side].sum() / max(rows[side].sum(), 1) for side in (inside, ~inside))
    return bool(abs(own - rest) < least * abs(rest))


def _rhythm(metric: StudiedMetric, part: DatePart) -> Rhythm | None:
    grain = _GRAINS[part]
    if SECONDS[timeline(metric.dataset, metric.date).grain] > SECONDS[grain]:
        return None
    series: TimeSeries = metric.series(grain)
    values = metric.evened(series)
    positions = np.asarray(values.index.day_of_week + 1 if part == "weekday" else getattr(values.index, part))
    cycle = fit_cycle(values.to_numpy(float), positions, SEASON[grain], relative=True)
    return (
        Rhythm(metric, part, series.complete, positions, cycle)
        if cycle and len(values) >= 2 * SEASON[grain]
        else None
    )


def _has_quiet_weekend(rhythm: Rhythm) -> bool:
    effects = rhythm.cycle.effects
    is_weekly_total = rhythm.part == "weekday" and rhythm.metric.additive and rhythm.cycle.relative
    return is_weekly_total and bool((effects.reindex(_WEEKEND) < _QUIET * effects.median()).all())


def _working_days_differ(rhythm: Rhythm) -> bool:
    working = ~np.isin(rhythm.positions, _WEEKEND)
    cycle = fit_cycle(rhythm.values.to_numpy(float)[working], rhythm.positions[working], 5, relative=True)
    return cycle is not None and cycle.is_real


def _finding(rhythm: Rhythm) -> Finding:
    metric, cycle, part = rhythm.metric, rhythm.cycle, rhythm.part
    effects, peaks = cycle.effects, rhythm.peaks
    # A quiet weekend would make a peak of any working day, so those are set against each other.
    aside = _WEEKEND if peaks and _has_quiet_weekend(rhythm) else []
    if aside and not _working_days_differ(rhythm):
        peaks, aside = False, []
    chosen, side = (cycle.high, "peak") if peaks else (cycle.low, "low")
    inside, rest = np.isin(rhythm.positions, chosen), ~np.isin(rhythm.positions, chosen + aside)
    level, others = float(rhythm.values[inside].mean()), float(rhythm.values[rest].mean())
    effect, usual = effects[chosen].mean(), effects.drop(chosen + aside).mean()
    if cycle.relative:
        size = abs(effect / usual - 1) if usual else 1.0
    else:
        size = abs(effect - usual) / (rhythm.values.max() - rhythm.values.min())
    words = {
        "when": rhythm.listed(chosen),
        "prep": say(f"seasonality.prep_{part}", metric.language),
        "unit": say(f"trend.{_GRAINS[part]}", metric.language),
        "level": metric.show(level),
        "others": metric.show(others),
        "of_total": format_share(rhythm.values[inside].sum() / (rhythm.values.sum() or math.nan)),
        "of_time": format_share(float(inside.mean())),
    }
    text = metric.say(
        f"seasonality.{side}_{'total' if metric.additive and cycle.relative else 'level'}", **words
    )
    if cycle.relative and metric.additive and 0 < size < 1 + 2 * peaks and usual and max(level, others) >= 5:
        # Over a day or a week there is no trend to allow for, and the two averages speak for themselves.
        shape = "share" if part in _YEARLY else "average"
        text = metric.say(f"seasonality.{side}_{shape}", share=format_share(size), **words)
    text = metric.say("seasonality.peak_working_day", **words) if aside else text
    title = metric.say(f"seasonality.title_{side}", **words)
    # Staff are planned by the day and the hour for work that arrives, and budgets by the month for sales.
    is_work = peaks and metric.counts_rows and level >= 5 and metric.dataset.card.row_concept is not None
    advice = ""
    if is_work or (part in _YEARLY and metric.additive and metric.good == "high"):
        advice = metric.say(f"seasonality.plan_{side}", gap=metric.show_gap(level - others), **words)
    excess = size * len(chosen) / len(effects) * (usual / effects.mean() if cycle.relative else 1)
    return Finding(
        kind="seasonality",
        title=title,
        text=text,
        facts={f"{side}_{part}s": chosen, "size": float(size), "p_value": cycle.p_value}
        | {"average": level, "average_otherwise": others, "columns": metric.columns},
        # A pattern that comes every time is less news than a change, and a daily or weekly one is known.
        weight=float(min(excess, 1))
        / (2 if part in _YEARLY else 15 if metric.is_takings or part == "hour" else 5),
        chart=_chart(rhythm, title, chosen),
        evidence=_table(rhythm, chosen if len(effects) > 8 else None),
        method=say("seasonality.method", metric.language),
        recommendation=advice,
        rows=rows_query([Condition(column=metric.date, part=part, op="in", values=[*chosen])]),
    )


def _table(rhythm: Rhythm, only: list[int] | None = None) -> Table:
    """Every position, or `only` these and one row for the rest."""
    metric, cycle, language = rhythm.metric, rhythm.cycle, rhythm.metric.language
    effects = cycle.effects / cycle.effects.mean() - 1 if cycle.relative else cycle.effects
    averages = rhythm.averages
    rows = [(rhythm.label(at), averages[at], effects[at]) for at in only or effects.index]
    if only:
        rest = rhythm.values[~np.isin(rhythm.positions, only)].mean()
        rows.append((say("common.other", language), rest, effects.drop(only).mean()))
    by = say(f"seasonality.by_{rhythm.part}", language)
    headings = [
        (capitalised(by), None),
        (say("trend.typical", language, unit=say(f"trend.{_GRAINS[rhythm.part]}", language)), metric.style),
        (say("seasonality.effect", language), "growth" if cycle.relative else None),
    ]
    return table_of(headings, rows, metric.say("seasonality.table", part=by))


def _chart(rhythm: Rhythm, title: str = "", marked: list[int] | None = None) -> Chart:
    metric, averages = rhythm.metric, rhythm.averages
    bars = [plotted(averages.rename(rhythm.label), metric.heading)]
    if marked:
        bars.append(plotted(averages[marked].rename(rhythm.label), role="highlight"))
    part = say(f"seasonality.by_{rhythm.part}", metric.language)
    title = title or metric.say("seasonality.table", part=part)
    note = say(
        "seasonality.note", metric.language, unit=say(f"trend.{_GRAINS[rhythm.part]}", metric.language)
    )
    return metric.chart(
        "bar", title, bars, [metric.date], x_label=capitalised(part), x_style="ordered", note=note
    )
