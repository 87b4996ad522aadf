"""Unusual times as findings, a table and charts."""

from typing import Any

import pandas as pd

from data_agent.analysis.study.metric import growth
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.analysis.timeseries.events import Anomaly
from data_agent.analysis.timeseries.incidents import Incident, Watch
from data_agent.analysis.timeseries.series import TimeSeries
from data_agent.analysis.wording.agreement import agreeing
from data_agent.analysis.wording.plotting import outline, plotted
from data_agent.analysis.wording.tables import heading
from data_agent.core.chart import Chart
from data_agent.core.results import Finding, Table
from data_agent.language import Language, join_sentences, join_words, say
from data_agent.language.formats import format_period, format_share
from data_agent.tables.output import plain
from data_agent.tables.query.spec import Condition
from data_agent.tables.time.dates import SECONDS, shift
from data_agent.tables.time.periods import Period

LISTED = 50


def step_name(series: TimeSeries, language: Language) -> str:
    seconds = (series.values.index[1] - series.values.index[0]).total_seconds()
    return say(
        f"anomalies.every_{series.grain}", language, count=max(round(seconds / SECONDS[series.grain]), 1)
    )


def watch_notes(watch: Watch, language: Language) -> list[str]:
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


def _end(series: TimeSeries, event: Anomaly) -> pd.Timestamp:
    """The last day of an event that spans days, or else the start of its last period."""
    longer = SECONDS[series.grain] > SECONDS["day"] and not event.is_shift
    return shift(event.end, series.grain, 1) - pd.Timedelta(days=1) if longer else event.end


def _times(series: TimeSeries, event: Anomaly) -> dict[str, str]:
    within_day = SECONDS[series.grain] < SECONDS["day"]
    ends = {"start": event.start, "end": _end(series, event)}
    return {key: time.isoformat() if within_day else time.date().isoformat() for key, time in ends.items()}


def incident_table(incidents: list[Incident], watches: list[Watch], language: Language) -> Table:
    keys = ["subject"] * (len(watches) > 1) + ["actual", "expected", "change"]
    keys += ["kind"] * any(incident.event.kind != "departure" for incident in incidents)
    rows = []
    for incident in sorted(incidents[:LISTED], key=lambda incident: incident.event.start):
        event = incident.event
        cells = {
            "subject": incident.watch.metric.name,
            "actual": event.actual,
            "expected": event.expected,
            "change": growth(event.expected, event.actual),
        }
        if event.kind in ("spread", "stuck"):
            cells = {"subject": cells["subject"], "actual": event.actual if event.kind == "stuck" else None}
        cells["kind"] = say(f"anomalies.is_{_shape(event)}", language)
        rows.append(
            [*_times(incident.watch.series, event).values(), *(plain(cells.get(key)) for key in keys)]
        )
    styles = {"start": "time", "end": "time", heading("change", language): "growth"}
    if incidents and all(incident.watch.metric.style == "share" for incident in incidents):
        styles |= {heading(key, language): "share" for key in ("actual", "expected")}
    return Table(
        columns=["start", "end", *(heading(key, language) for key in keys)],
        rows=rows,
        styles=styles,
        total_rows=len(incidents) if len(incidents) > LISTED else None,
    )


def _shape(event: Anomaly) -> str:
    """Its name among the messages."""
    if event.kind == "spread":
        return "erratic" if event.direction == "up" else "calm"
    return event.direction if event.kind == "departure" else event.kind


def _figures(watch: Watch, event: Anomaly, language: Language) -> dict[str, str]:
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
        "ratio": f"{max(change + 1, 1 / (change + 1)):.1f}" if change is not None and change > -1 else "",
    }


def incident_finding(incident: Incident, language: Language, chart: Chart | None = None) -> Finding:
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
    key = "event" if series.additive or event.periods == 1 else "worst"
    key = key if event.kind == "departure" else _shape(event)
    parts = [say(f"anomalies.{key}", language, when=when, start=start, **_figures(watch, event, language))]
    others = [other for other in incident.others if other[1].kind in ("departure", "shift")]
    parts += [say("anomalies.also", language, **_figures(*other, language)) for other in others[:2]]
    parts += [say("anomalies.one_row", language)] * incident.one_row

    step = series.values.index[1] - series.values.index[0]
    until = event.end + step if SECONDS[series.grain] <= SECONDS["day"] else shift(event.end, series.grain, 1)
    during = Condition(
        column=series.date, op="during", period=Period(start=event.start.isoformat(), end=until.isoformat())
    )
    advice = (
        "check_source" if event.kind in ("spread", "stuck") else "check_errors" if series.is_rate else "check"
    )
    facts: dict[str, Any] = {
        "shape": _shape(event),
        **times,
        "direction": event.direction,
        "actual": event.actual,
        "expected": event.expected,
    }
    return Finding(
        kind="anomaly",
        text=agreeing(join_sentences(parts, language), watch.metric.name),
        title=say(
            f"anomalies.title_{_shape(event)}",
            language,
            what=watch.metric.name,
            start=start,
        ),
        facts=facts
        | {
            "column": next(iter(watch.metric.columns), None),
            "columns": watch.metric.columns,
            "score": event.score,
        },
        weight=_weight(series, event),
        chart=chart,
        method=say("anomalies.method", language),
        recommendation=say(
            f"anomalies.{advice}",
            language,
            start=start,
            **_figures(watch, event, language),
        ),
        rows=rows_query([during, *series.measure.where]),
    )


def _weight(series: TimeSeries, event: Anomaly) -> float:
    """The excess, as a share of the whole series."""
    if event.kind in ("spread", "stuck"):
        return event.periods / len(series.values) / 10
    if series.additive:
        return abs(event.actual - event.expected) / (float(series.values.abs().sum()) or 1)
    excess = ((series.values - event.expected) * series.rows)[event.start : event.end].sum()
    return abs(float(excess)) / (float((series.values.abs() * series.rows).sum()) or 1)


def watch_chart(watch: Watch, language: Language) -> Chart:
    values, expected = watch.series.complete, watch.found.expected
    peaks = [
        (values - expected)[event.start : event.end].abs().fillna(0).idxmax() for event in watch.found.events
    ]
    drawn = outline(values, peaks)
    lines = [
        plotted(values[drawn], heading("actual", language)),
        plotted(expected[drawn], heading("expected", language), role="estimate"),
    ]
    if peaks:
        lines.append(plotted(values[sorted(peaks)], heading("unusual", language), role="highlight"))
    title = watch.metric.say("anomalies.chart", step=step_name(watch.series, language))
    return watch.metric.chart("line", title, lines, [watch.series.date], x_style=watch.series.grain)
