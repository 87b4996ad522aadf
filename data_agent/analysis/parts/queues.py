"""Which groups of cases take longest, and which became slower. `durations` runs these."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from data_agent.analysis.layouts.names import names_concept
from data_agent.analysis.layouts.timings import Timing
from data_agent.analysis.stats.survival import find_slowdown
from data_agent.analysis.study.cases import (
    UNASKED_ALPHA,
    local_rows,
    split_columns,
)
from data_agent.analysis.study.groups import MOST_GROUPS
from data_agent.analysis.study.members import telling_split
from data_agent.analysis.study.waits import Waits
from data_agent.analysis.wording.narrator import Narrator
from data_agent.core.results import Finding
from data_agent.language.formats import format_period, format_rounded, format_share
from data_agent.tables.output import plain
from data_agent.tables.query.conditions import negated, segment_filters
from data_agent.tables.query.spec import Condition, Filter
from data_agent.tables.time.dates import SECONDS
from data_agent.tables.time.periods import Grain
from data_agent.tables.time.spans import period_from

_NOTICEABLE = 1.4  # times as slow


@dataclass(frozen=True)
class Queue:
    narrator: Narrator
    timing: Timing
    waits: Waits
    among: np.ndarray  # the cases that began in the period asked for
    during: list[Filter]
    threshold: float | None  # a target that the request gave

    @property
    def target(self) -> str:
        column = self.timing.due or self.timing.allowance
        return self.narrator.name(column) if column else self.show(self.threshold or 0)

    @property
    def name(self) -> str:
        narrator, timing = self.narrator, self.timing
        names = list(map(narrator.event, timing.columns))
        names = names if len(set(names)) > 1 else list(map(narrator.name, timing.columns))
        return narrator.say("name", start=names[0], end=names[-1])

    def show(self, length: float) -> str:
        return self.narrator.say(self.waits.unit, count=format_rounded(length, self.narrator.language))

    def rows_by_period(self, date: str, starts: pd.Index, grain: Grain, *only: Filter) -> list[list[Filter]]:
        periods = (period_from(start, grain) for start in starts)
        return [[*self.during, *only, Condition(column=date, op="during", period=one)] for one in periods]

    def heading(self, key: str) -> tuple[str, None]:
        return self.narrator.sentence(key, unit=self.narrator.say(f"in_{self.waits.unit}")), None


def grain_to_draw(seconds: float, grains: Sequence[Grain]) -> Grain:
    """The first that cuts this length of time into enough points for a line, or else the last."""
    return next((g for g in grains if seconds / SECONDS[g] >= (4.5 if g == "month" else 8)), grains[-1])


def telling_finding(queue: Queue) -> Finding | None:
    waits = queue.waits
    logs = np.where(waits.judged, waits.overdue, np.nan) if queue.timing.due else _logs(queue)
    column = telling_split(waits.local, logs, _segments(queue), UNASKED_ALPHA)
    found = group_finding(queue, column, "target" if queue.timing.due else None) if column else None
    return found if found and found.facts["highest"] > _NOTICEABLE * found.facts["lowest"] else None


def _segments(queue: Queue) -> list[str]:
    dataset, timing = queue.narrator.dataset, queue.timing
    states = [column.name for column in dataset.columns if names_concept(column.name, "status")]
    return split_columns(dataset, [*states, *filter(None, [timing.allowance])])[:10]


def _logs(queue: Queue) -> np.ndarray:
    """An open case counts once it is older than the usual one, and not before."""
    waits = queue.waits
    usual = np.median(waits.lengths[waits.finished])
    known = waits.finished | (waits.waiting & (waits.lengths > usual))
    return np.log(np.where(known, waits.lengths + (usual / 10 or 1), np.nan))


def group_finding(queue: Queue, column: str, method: str | None) -> Finding | None:
    narrator, waits = queue.narrator, queue.waits
    codes, names = pd.factorize(local_rows(waits.local)[column], use_na_sentinel=False)
    sizes = np.bincount(codes[queue.among & (waits.finished | waits.waiting)], minlength=len(names))
    rows = []
    for code in np.argsort(-sizes, kind="stable")[: min(2 * MOST_GROUPS, np.count_nonzero(sizes))]:
        own = queue.among & (codes == code)
        judged = own & waits.judged
        missed = waits.overdue[judged].mean() if judged.any() else np.nan
        rows.append(
            [names[code], sizes[code], (own & waits.waiting).sum(), *waits.quantiles(own, 0.5, 0.9), missed]
        )
    cells = pd.DataFrame(rows, columns=["label", "size", "open", "median", "p90", "missed"]).set_index(
        "label"
    )
    key = (
        "missed"
        if (method == "target" or not queue.timing.start) and cells["missed"].notna().any()
        else "median"
    )
    cells = cells.sort_values(key, ascending=False, kind="stable")
    known = cells.loc[cells["size"] >= min(max(10, sizes.sum() / 100), cells["size"].max()), key].dropna()
    if known.empty:
        return None
    show = format_share if key == "missed" else queue.show
    words = {
        "slowest": narrator.label(known.index[0]),
        "quickest": narrator.label(known.index[-1]),
        "name": queue.name,
    }
    words |= {"high": show(known.iloc[0]), "low": show(known.iloc[-1]), "column": narrator.name(column)}
    columns = {(column, "label"): cells.index, narrator.heading("specialists.rows"): cells["size"]}
    columns |= {narrator.heading("open_heading"): cells["open"]} if cells["open"].any() else {}
    columns |= {queue.heading(name): cells[name] for name in ("median", "p90") if queue.timing.start}
    columns |= (
        {narrator.heading("missed_heading", "share"): cells["missed"]}
        if cells["missed"].notna().any()
        else {}
    )
    title = narrator.sentence(f"{key}_by", unit=narrator.say(f"in_{waits.unit}"), **words)
    note = narrator.largest(len(cells), int(np.count_nonzero(sizes)))
    return narrator.finding(
        narrator.sentence(f"{key}_group_title", **words),
        narrator.sentence(f"{key}_group", **words),
        queue.timing.columns,
        {"by": column, "slowest": known.index[0], "highest": known.iloc[0], "lowest": known.iloc[-1]},
        [*queue.during, *segment_filters({column: plain(known.index[0])})],
        weight=0.15,
        chart=narrator.chart(
            "bar",
            title,
            [narrator.series(cells[key].dropna())],
            [column, *queue.timing.columns],
            y_style="share" if key == "missed" else None,
            note=note,
        ),
        evidence=narrator.table(title, columns, [column]),
    )


def slowdown_finding(queue: Queue) -> Finding | None:
    """One group that became slower from some month on, while the others did not."""
    narrator, waits, start = queue.narrator, queue.waits, queue.timing.start
    if start is None or not waits.finished.any():
        return None
    logs, rows, columns = _logs(queue), local_rows(waits.local), _segments(queue)
    known = ~np.isnan(logs)
    months = np.nan_to_num(waits.starts).astype("datetime64[s]").astype("datetime64[M]")
    starts, periods = np.unique(months[known], return_inverse=True)
    coded = {name: pd.factorize(rows[name], use_na_sentinel=False) for name in columns}
    found = {
        name: one
        for name, (codes, _) in coded.items()
        if (one := find_slowdown(logs[known], codes[known], periods))
    }
    column = min(found, key=lambda name: found[name].p_value, default=None)
    if column is None or found[column].p_value * len(columns) > UNASKED_ALPHA:
        return None
    inside, since = coded[column][0] == found[column].group, starts[found[column].period]
    label, later = coded[column][1][found[column].group], months >= since
    before, after, others = (
        waits.quantiles(part, 0.5)[0] for part in (inside & ~later, inside & later, ~inside & later)
    )
    if not after >= _NOTICEABLE * before > 0:
        return None
    words = {
        "group": narrator.label(label),
        "column": narrator.name(column),
        "name": queue.name,
        "times": f"{after / before:.1f}",
    }
    words |= {"since": format_period(pd.Timestamp(since), "month", narrator.language)}
    words |= {"before": queue.show(before), "after": queue.show(after), "others": queue.show(others)}
    drawn = starts[-36:]
    lines = {
        name: pd.Series(
            [waits.quantiles(part & (months == month), 0.5)[0] for month in drawn], pd.DatetimeIndex(drawn)
        )
        for name, part in ((words["group"], inside), (narrator.say("drivers.rest"), ~inside))
    }
    [own] = segment_filters({column: plain(label)})
    series = [
        narrator.series(line, name, queue.rows_by_period(start, line.index, "month", *only))
        for (name, line), only in zip(lines.items(), ([own], negated([own])), strict=False)
    ]
    title = narrator.sentence("slowdown_chart", unit=narrator.say(f"in_{waits.unit}"), **words)
    table = {narrator.heading("trend.period", "month"): pd.DatetimeIndex(drawn)} | {
        (name, None): line for name, line in lines.items()
    }
    return narrator.finding(
        narrator.sentence("slowdown_title", **words),
        narrator.sentence("slowdown", **words),
        queue.timing.columns,
        {"segment": {column: label}, "since": pd.Timestamp(since), "before": before, "after": after},
        [own, Condition(column=start, op=">=", value=str(since))],
        weight=0.4,
        chart=narrator.chart(
            "line",
            title,
            series,
            [column, *queue.timing.columns],
            x_style="month",
        ),
        evidence=narrator.table(title, table),
        recommendation=narrator.say("slowdown_advice", saved=queue.show(after - before), **words),
    )
