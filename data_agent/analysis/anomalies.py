"""Unusual times, allowing for trend and season."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.groups import for_each_group, splits
from data_agent.analysis.study.metric import Metric, growth, plotted, rows_query
from data_agent.analysis.study.subjects import date_column, error_rows, named_columns, studied_measures
from data_agent.analysis.timeseries.events import MIN_PERIODS, UNASKED, Detection, Event, detect
from data_agent.analysis.timeseries.series import TimeSeries, as_rate
from data_agent.analysis.timeseries.watching import metric_of, watched_series
from data_agent.analysis.wording.tables import heading
from data_agent.core.chart import Chart
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome, Table
from data_agent.language import Language, join_sentences, join_words, say
from data_agent.language.formats import (
    format_period,
    format_share,
)
from data_agent.tables.dataset import Dataset
from data_agent.tables.dates import SECONDS, shift
from data_agent.tables.output import plain
from data_agent.tables.periods import Period
from data_agent.tables.query import Condition, Measure
from data_agent.tables.timeline import timeline

_TOLD = 3
_LISTED = 50
_STRETCHES_DRAWN = 600


@dataclass(frozen=True)
class _Watch:
    series: TimeSeries
    found: Detection
    metric: Metric


@dataclass(frozen=True)
class _Incident:
    """An event, and those that other series had at the same time."""

    watch: _Watch
    event: Event
    one_row: bool  # a single large row makes most of it
    others: list[tuple[_Watch, Event]] = field(default_factory=list)


def anomaly_findings(
    dataset: Dataset, date: str, measure: Measure | None, language: Language
) -> list[Finding]:
    """Unprompted: events in the measure, the number of rows and a log's error rate. Strongest first."""
    watches = _watch(dataset, date, _usual(dataset, [measure] if measure else []), language)
    incidents = [incident for incident in _incidents(dataset, watches) if not incident.one_row]
    return [_finding(incident, language, _chart(incident.watch, language)) for incident in incidents[:_TOLD]]


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    date, measures = date_column(dataset, request), studied_measures(dataset, request)
    if not (set(named_columns(request)) - {date} or request.aggregate or request.rate_of):
        measures = _usual(dataset, measures)
    by = splits(dataset, request.by, [measure.column for measure in measures])
    return for_each_group(
        dataset,
        by,
        language,
        partial(_search, date=date, measures=measures, request=request, language=language),
    )


def _usual(dataset: Dataset, measures: list[Measure]) -> list[Measure]:
    errors = error_rows(dataset)
    return (
        [Measure(where=errors)] * bool(errors)
        + [measure for measure in measures if measure.column]
        + [Measure()]
    )


def _watch(
    dataset: Dataset,
    date: str,
    measures: list[Measure],
    language: Language,
    request: AnalysisRequest | None = None,
) -> list[_Watch]:
    watches: list[_Watch] = []
    for measure in measures:
        series = as_rate(watched_series(dataset, date, measure, request.grain if request else None))
        # With a row for each period, their number says nothing that the values do not.
        if measure == Measure() and watches and series.rows.median() <= 1:
            continue
        found = (
            detect(series, shifts=True, sigmas=request.threshold)
            if request
            else detect(series, alarms=UNASKED)
        )
        watches.append(_Watch(series, found, metric_of(dataset, series, language)))
    return watches


def _incidents(dataset: Dataset, watches: list[_Watch]) -> list[_Incident]:
    incidents: list[_Incident] = []
    for watch in watches:
        earlier = list(incidents)
        for event in watch.found.events:
            same = next(
                (i for i in earlier if i.event.start <= event.end and event.start <= i.event.end), None
            )
            if same:
                same.others.append((watch, event))
            else:
                incidents.append(_Incident(watch, event, _is_one_row(dataset, watch.series, event)))
    return sorted(incidents, key=lambda i: -max([i.event.score, *(event.score for _, event in i.others)]))


def _is_one_row(dataset: Dataset, series: TimeSeries, event: Event) -> bool:
    function = series.measure.function
    if (
        function not in ("sum", "mean")
        or event.direction == "down"
        or event.is_shift
        or series.rows.median() < 2
    ):
        return False
    peaks = watched_series(
        dataset, series.date, Measure(function="max", column=series.measure.column), series.grain
    )
    rows = 1 if function == "sum" else series.rows[event.start : event.end].max()
    return bool(peaks.values[event.start : event.end].max() / rows > (event.actual - event.expected) / 2)


def _search(
    dataset: Dataset, date: str, measures: list[Measure], request: AnalysisRequest, language: Language
) -> Outcome:
    watches = _watch(dataset, date, measures, language, request)
    series = watches[0].series
    if (known := int(series.complete.count())) < MIN_PERIODS:
        raise DataAgentError("anomalies.too_short", count=known, least=MIN_PERIODS)
    incidents = _incidents(dataset, watches)
    subjects = join_words((watch.metric.name for watch in watches), language)
    step = _step(series, language)
    what = say("anomalies.what", language, what=subjects, step=step)
    span = (
        timeline(dataset, date).resolve(request.period) if request.period else timeline(dataset, date).covered
    )
    if request.period:
        incidents = [i for i in incidents if i.event.start < span.end and i.event.end >= span.start]
        what += say("statistics.separator", language) + span.dates(language)

    findings = [_finding(incident, language) for incident in incidents[:_LISTED]]
    lead = say(
        "anomalies.found" if incidents else "anomalies.none",
        language,
        count=len(incidents),
        what=subjects,
        dates=span.dates(language),
    )
    charted = [watch for watch in watches if any(i.watch is watch for i in incidents)] or watches[:1]
    return Outcome(
        summary=what,
        understood_as=what,
        answer="\n".join([lead, *(finding.text for finding in findings[:_TOLD])]),
        table=_table(incidents, watches, language),
        charts=[_chart(watch, language) for watch in charted],
        findings=findings[: 3 * _TOLD],
        notes=list(dict.fromkeys(note for watch in watches for note in _notes(watch, language))),
        methods=[say("anomalies.method", language)],
        limits=[say("anomalies.limit", language)] if incidents else [],
        facts={"events": len(incidents)},
    )


def _step(series: TimeSeries, language: Language) -> str:
    seconds = (series.values.index[1] - series.values.index[0]).total_seconds()
    return say(
        f"anomalies.every_{series.grain}", language, count=max(round(seconds / SECONDS[series.grain]), 1)
    )


def _notes(watch: _Watch, language: Language) -> list[str]:
    found, grain = watch.found, watch.series.grain
    notes = [
        say("anomalies.partial", language, period=format_period(start, grain, language))
        for start in watch.series.partial
    ]
    if found.routine > 1:
        notes.append(say("anomalies.routine", language, what=watch.metric.name))
    if found.yearly:
        times = join_words(
            (format_period(event.start, grain, language) for event in found.yearly[:6]), language
        )
        notes.append(say("anomalies.yearly", language, times=times))
    return notes


def _end(series: TimeSeries, event: Event) -> pd.Timestamp:
    """The last day of an event that spans days, or else the start of its last period."""
    longer = SECONDS[series.grain] > SECONDS["day"] and not event.is_shift
    return shift(event.end, series.grain, 1) - pd.Timedelta(days=1) if longer else event.end


def _times(series: TimeSeries, event: Event) -> dict[str, str]:
    within_day = SECONDS[series.grain] < SECONDS["day"]
    ends = {"start": event.start, "end": _end(series, event)}
    return {key: time.isoformat() if within_day else time.date().isoformat() for key, time in ends.items()}


def _table(incidents: list[_Incident], watches: list[_Watch], language: Language) -> Table:
    keys = ["subject"] * (len(watches) > 1) + ["actual", "expected", "change"]
    rows = []
    for incident in sorted(incidents[:_LISTED], key=lambda incident: incident.event.start):
        event = incident.event
        cells = {
            "subject": incident.watch.metric.name,
            "actual": event.actual,
            "expected": event.expected,
            "change": growth(event.expected, event.actual),
        }
        rows.append([*_times(incident.watch.series, event).values(), *(plain(cells[key]) for key in keys)])
    styles = {"start": "time", "end": "time", heading("change", language): "growth"}
    if incidents and all(incident.watch.metric.style == "share" for incident in incidents):
        styles |= {heading(key, language): "share" for key in ("actual", "expected")}
    return Table(
        columns=["start", "end", *(heading(key, language) for key in keys)],
        rows=rows,
        styles=styles,
        total_rows=len(incidents) if len(incidents) > _LISTED else None,
    )


def _figures(watch: _Watch, event: Event, language: Language) -> dict[str, str]:
    def shown(value: float) -> str:
        return watch.metric.show(round(value) if watch.metric.measure.function == "count" else value)

    change = growth(event.expected, event.actual)
    if change is not None and change >= 1:
        size = say("anomalies.times", language, times=f"{change + 1:,.{int(change < 19)}f}")
    elif change is not None and event.actual >= 0:
        size = say(f"anomalies.share_{event.direction}", language, share=format_share(abs(change)))
    else:
        size = say(f"anomalies.far_{event.direction}", language)
    return {
        "what": watch.metric.name,
        "actual": shown(event.actual),
        "expected": shown(event.expected),
        "size": size,
    }


def _finding(incident: _Incident, language: Language, chart: Chart | None = None) -> Finding:
    watch, event = incident.watch, incident.event
    series, times = watch.series, _times(watch.series, event)
    start, end = (format_period(time, series.grain, language) for time in (event.start, event.end))
    when = say(
        "anomalies.on"
        if series.grain == "day"
        else "anomalies.at"
        if SECONDS[series.grain] < SECONDS["day"]
        else "anomalies.in",
        language,
        start=start,
    )
    if event.periods > 1:
        when = say("anomalies.from", language, start=start, end=end)
    key = "shift" if event.is_shift else "event" if series.additive or event.periods == 1 else "worst"
    parts = [say(f"anomalies.{key}", language, when=when, start=start, **_figures(watch, event, language))]
    parts += [say("anomalies.also", language, **_figures(*other, language)) for other in incident.others[:2]]
    parts += [say("anomalies.one_row", language)] * incident.one_row

    step = series.values.index[1] - series.values.index[0]
    until = event.end + step if SECONDS[series.grain] <= SECONDS["day"] else shift(event.end, series.grain, 1)
    during = Condition(
        column=series.date, op="during", period=Period(start=event.start.isoformat(), end=until.isoformat())
    )
    facts: dict[str, Any] = {
        **times,
        "direction": event.direction,
        "actual": event.actual,
        "expected": event.expected,
    }
    return Finding(
        kind="anomaly",
        text=join_sentences(parts, language),
        title=say(
            f"anomalies.title_{'shift' if event.is_shift else event.direction}",
            language,
            what=watch.metric.name,
            start=start,
        ),
        facts=facts | {"column": series.measure.column, "score": event.score},
        weight=_weight(series, event),
        chart=chart,
        method=say("anomalies.method", language),
        recommendation=say(
            "anomalies.check_errors" if series.is_rate else "anomalies.check",
            language,
            start=start,
            **_figures(watch, event, language),
        ),
        rows=rows_query([during, *series.measure.where]),
    )


def _weight(series: TimeSeries, event: Event) -> float:
    """The excess, as a share of the whole series."""
    if series.additive:
        return abs(event.actual - event.expected) / (float(series.values.abs().sum()) or 1)
    excess = ((series.values - event.expected) * series.rows)[event.start : event.end].sum()
    return abs(float(excess)) / (float((series.values.abs() * series.rows).sum()) or 1)


def _chart(watch: _Watch, language: Language) -> Chart:
    values, expected = watch.series.complete, watch.found.expected
    peaks = [
        (values - expected)[event.start : event.end].abs().fillna(0).idxmax() for event in watch.found.events
    ]
    # A long line keeps each stretch's extremes, so that no spike is lost.
    known = values.dropna()
    stretches = known.groupby(pd.RangeIndex(len(known)) * _STRETCHES_DRAWN // len(known))
    drawn = known.index[known.index.isin([*stretches.idxmin(), *stretches.idxmax(), *peaks])]
    lines = [
        plotted(values[drawn], heading("actual", language)),
        plotted(expected[drawn], heading("expected", language), role="estimate"),
    ]
    if peaks:
        lines.append(plotted(values[sorted(peaks)], heading("unusual", language), role="highlight"))
    title = watch.metric.say("anomalies.chart", step=_step(watch.series, language))
    return watch.metric.chart("line", title, lines, [watch.series.date], x_style=watch.series.grain)
