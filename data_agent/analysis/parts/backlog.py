"""Cases opened against cases closed, and how old the open ones are. `durations` runs these."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from data_agent.analysis.layouts.timings import Timing
from data_agent.analysis.parts.queues import Queue, grain_to_draw
from data_agent.analysis.study.waits import Waits
from data_agent.analysis.timeseries.series import periods_between
from data_agent.analysis.wording.narrator import Narrator
from data_agent.core.results import Finding
from data_agent.language import join_sentences
from data_agent.language.formats import format_period, format_share
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.spec import AnyOf, Condition, Filter, Group, Measure, Operator, has_value
from data_agent.tables.time.dates import SECONDS, floor, shift
from data_agent.tables.time.periods import Grain
from data_agent.tables.time.spans import TimeSpan

_AGE_DAYS = (1, 7, 30, 60, 90, 365)
_FEWEST_MORE = 20  # open cases, for a queue to have grown


def open_rows(timing: Timing) -> list[Filter]:
    tests: list[Filter] = [Condition(column=timing.end, op="missing")]
    tests += [has_value(timing.start)] if timing.start else []
    return tests + ([timing.dropped.model_copy(update={"negate": True})] if timing.dropped else [])


def _written(time: pd.Timestamp) -> str:
    return str(time).removesuffix(" 00:00:00")


def backlog_finding(
    narrator: Narrator,
    cases: Dataset,
    timing: Timing,
    waits: Waits,
    grain: Grain | None,
    span: TimeSpan | None,
) -> Finding | None:
    """From every row. `facts["grew"]` says whether it grew by more than chance would give."""
    if timing.start is None or not waits.finished.any():
        return None
    first, now = (pd.Timestamp(time, unit="s") for time in (np.nanmin(waits.starts), waits.now))
    shown = (
        TimeSpan(max(span.start, first), min(span.end - pd.Timedelta(seconds=1), now))
        if span
        else TimeSpan(first, now)
    )
    length = (shown.end - shown.start).total_seconds()
    grain = grain or grain_to_draw(length, ("year", "quarter", "month", "week", "day", "hour"))
    started: list[Filter] = [has_value(timing.start)]
    ended = [has_value(timing.end)]
    still = [test for test in open_rows(timing) if isinstance(test, Condition)]
    counted = [*started, AnyOf(any_of=[ended, still] if waits.waiting.any() else [ended])]

    def counts(date: str) -> pd.Series:
        cells = aggregate(
            cases, [Group(column=date, grain=grain, name="__time__")], [Measure(name="__n__")], counted
        )
        return cells.dropna().set_index("__time__")["__n__"]

    flows = pd.DataFrame({"opened": counts(timing.start), "closed": counts(timing.end)})
    flows = flows.reindex(periods_between(flows.index.min(), floor(now, grain), grain)).fillna(0)
    flows["open"] = (flows["opened"] - flows["closed"]).cumsum()
    flows = flows[floor(shown.start, grain) : shown.end]
    if flows.empty:
        return None
    # A file begins with an empty queue, which takes as long to fill as a slow case takes.
    filled = first + pd.Timedelta(seconds=np.quantile((waits.ends - waits.starts)[waits.finished], 0.9))
    settled = flows[[shift(start, grain, 1) >= filled for start in flows.index]]
    before, after = (settled if len(settled) else flows)["open"].iloc[[0, -1]]
    grew = after > 1.3 * before and after - before > max(3.5 * (after + before) ** 0.5, _FEWEST_MORE)
    words = {"before": f"{before:,.0f}", "after": f"{after:,.0f}", "unit": narrator.say(f"trend.{grain}")}
    words |= {name: f"{flows[name].sum():,.0f}" for name in ("opened", "closed")}
    words |= {"then": format_period((settled if len(settled) else flows).index[0], grain, narrator.language)}
    words |= {"now": format_period(min(shown.end, now).normalize(), "day", narrator.language)}
    way = "grew" if after > before else "shrank" if after < before else "held"
    title = narrator.sentence("backlog_chart", **words)
    unended = [still] if waits.waiting.any() else []
    open_at_each_end: Iterator[list[Filter]] = (
        [
            Condition(column=timing.start, op="<", value=end),
            AnyOf(any_of=[[Condition(column=timing.end, op=">=", value=end)], *unended]),
        ]
        for end in (_written(shift(start, grain, 1)) for start in flows.index)
    )
    line = narrator.series(flows["open"], rows=open_at_each_end)
    columns = {narrator.heading("trend.period", grain): flows.index}
    columns |= {narrator.heading(f"{name}_heading"): flows[name] for name in flows}
    extra = (after - before) / max(len(settled) - 1, 1)
    return narrator.finding(
        narrator.sentence(f"backlog_{way}_title", **words),
        join_sentences(
            [narrator.sentence(f"backlog_{way}", **words), narrator.say("flows", **words)], narrator.language
        ),
        timing.columns,
        {"backlog": after, "backlog_before": before, "grew": bool(grew)},
        open_rows(timing),
        weight=0.5,
        chart=narrator.chart("line", title, [line], timing.columns, x_style=grain),
        evidence=narrator.table(title, columns),
        recommendation=narrator.say("backlog_advice", extra=f"{extra:,.0f}", **words)
        if grew and extra >= 1
        else "",
    )


def _aged(start: str, now: float, over: int | None, up_to: int | None) -> list[Filter]:
    """Cases whose age in days is between these."""
    limits: dict[Operator, int | None] = {"<": over, ">=": up_to}
    return [
        Condition(column=start, op=op, value=_written(pd.Timestamp(now - days * SECONDS["day"], unit="s")))
        for op, days in limits.items()
        if days
    ]


def ageing_finding(queue: Queue) -> Finding | None:
    narrator, timing, waits = queue.narrator, queue.timing, queue.waits
    ages = (waits.now - waits.starts)[waits.waiting & queue.among] / SECONDS["day"]
    if timing.start is None or not len(ages):
        return None
    edges = [days for days in _AGE_DAYS if days < ages.max()] or [_AGE_DAYS[0]]
    names = [narrator.say("up_to", count=edges[0])]
    names += [narrator.say("between", low=low, high=high) for low, high in pairwise(edges)]
    names += [narrator.say("beyond", count=edges[-1])]
    bands = pd.Series(np.bincount(np.searchsorted(edges, ages), minlength=len(names)), names)
    limit = max((days for days in edges if days <= 30), default=edges[0])
    old = int((ages > limit).sum())
    words = {
        "size": f"{len(ages):,}",
        "old": f"{old:,}",
        "share": format_share(old / len(ages)),
        "count": limit,
    }
    words["oldest"] = f"{ages.max():,.0f}"
    title, still_open = narrator.sentence("ageing_chart"), [*queue.during, *open_rows(timing)]
    aged = ([*still_open, *_aged(timing.start, waits.now, *band)] for band in pairwise([None, *edges, None]))
    columns = {narrator.heading("age"): names, narrator.heading("open_heading"): bands}
    return narrator.finding(
        narrator.sentence("ageing_title", **words),
        narrator.sentence("ageing", **words),
        timing.columns,
        {"open": len(ages), "oldest_days": ages.max(), "ages": bands.tolist()},
        still_open,
        weight=0.1,
        chart=narrator.chart(
            "bar", title, [narrator.series(bands, rows=aged)], timing.columns, x_style="ordered"
        ),
        evidence=narrator.table(title, columns),
    )
