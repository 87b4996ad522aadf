"""What a row is, and the votes of a table's shape: one row for each period, or each pair of labels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from data_agent.glossary import is_a
from data_agent.glossary.families import listed
from data_agent.meaning.card import ColumnCard, Entity, Name
from data_agent.meaning.entities import Columns
from data_agent.meaning.evidence import TableEvidence
from data_agent.meaning.names import as_written, worded

PERIOD_DAYS = {"day": (1, 4), "week": (7, 7), "month": (28, 31), "quarter": (89, 92), "year": (365, 366)}


@dataclass(frozen=True)
class Row:
    name: Name
    concept: str | None = None
    logged: Entity | None = None  # what an event log is about
    is_series: bool = False  # figures for a period or a group, where other rows are things to be counted
    is_named: bool = True

    @property
    def counts(self) -> str | None:
        return self.logged.key if self.logged else None

    @property
    def identity(self) -> str:
        return self.concept or self.name.en


Vote = tuple[Row, float]


def by_shape(evidence: TableEvidence, columns: Columns, time: str | None) -> Iterator[Vote]:
    """One row for each period, or for each period and label, with figures beside it."""
    if time is None or not any(column.aggregate for column in columns.values()):
        return
    period, rows, facts = _period_of(evidence, columns[time]), evidence.rows, evidence.facts
    moments, count = facts[time].distinct, evidence.dataset.rows
    if not period or moments < 2:
        return
    if evidence.is_unique(time):
        # One sale a day is still a sale, if each has its own number or customer.
        yield (
            Row(worded(period), is_series=True),
            3.2 - 2.5 * any(_names_a_case(c) for c in columns.values()),
        )
        return
    labels = [c for c in columns.values() if c.role in ("category", "id", "text") and c.name != time]
    labels = [c for c in labels if 1 < facts[c.name].distinct <= 0.7 * count][:6]
    for label in labels:
        cells = moments * facts[label.name].distinct
        if 0.5 * cells <= count <= cells and not rows.duplicated([time, label.name]).any():
            thing = _thing(evidence, label)
            name = worded("reading_of", thing=thing, period=worded(period)) if thing else worded("row")
            yield Row(name, is_series=True), 3.2 if thing else 2.2
            return


def _names_a_case(column: ColumnCard) -> bool:
    return column.role == "id" and (listed(column.concept, "parties") or listed(column.concept, "records"))


def by_grid(evidence: TableEvidence, columns: Columns, time: str | None) -> Iterator[Vote]:
    """One row for each combination of some labels, where chance would have repeated many."""
    rows, facts = evidence.rows, evidence.facts
    labels = [c for c in columns.values() if c.role in ("category", "id") or c.name == time]
    if any(evidence.is_unique(label.name) for label in labels) or not any(
        c.aggregate for c in columns.values()
    ):
        return
    keys: list[ColumnCard] = []
    repeats = len(rows)
    for label in sorted(labels, key=lambda label: label.name != time)[:8]:
        fewer = int(rows.duplicated([key.name for key in (*keys, label)]).sum())
        if fewer < repeats and facts[label.name].distinct > 1:
            keys, repeats = [*keys, label], fewer
    cells = math.prod(facts[key.name].distinct for key in keys)
    is_of_records = any(listed(c.concept, "records") or is_a(c.concept, "status") for c in labels)
    is_of_records = is_of_records and len(rows) < cells  # no list of records fills every cell
    has_totals = any(column.aggregate not in (None, "mean") for column in columns.values())
    has_flags = any(column.meaning == "flag" for column in evidence.dataset.columns)
    if repeats > len(rows) / 100 or not 2 <= len(keys) <= 8 or len(rows) ** 2 < 20 * cells or is_of_records:
        return
    if time is None and len(keys) == 2:
        first, second = (_thing(evidence, key) or key.short for key in keys)
        yield Row(worded("pair_of", first=first, second=second), is_series=True), 2
    elif time is not None:
        name = _panel_name(evidence, columns[time], [key for key in keys if key.name != time])
        yield Row(name, is_series=has_totals or not has_flags), 2.8 if has_totals else 1.8


def _panel_name(evidence: TableEvidence, time: ColumnCard, keys: list[ColumnCard]) -> Name:
    """After the period, and the thing that has the most rows in each."""
    periods = [_period_of(evidence, each) for each in (time, *keys)]
    period = next((each for each in PERIOD_DAYS if each in periods), None)
    keys = sorted(keys, key=lambda key: -evidence.facts[key.name].distinct)
    things = (_thing(evidence, key) for key in keys if not is_a(key.concept, "period"))
    thing = next(things, None)
    return worded("reading_of", thing=thing, period=worded(period)) if thing and period else worded("row")


def _thing(evidence: TableEvidence, label: ColumnCard) -> Name | None:
    header = evidence.headers[label.name]
    is_a_thing = header.label and not is_a(header.label.concept.key, "code", "name", "identifier")
    return as_written(header, header.label) if header.label and is_a_thing and header.others(None) else None


def _period_of(evidence: TableEvidence, time: ColumnCard) -> str | None:
    """The regular step between its times, if there is one."""
    if time.name not in evidence.times:
        return time.concept if time.concept in PERIOD_DAYS else None
    times = np.unique(evidence.times[time.name])
    steps = np.diff(times[~np.isnat(times)]).astype(float) / 86_400
    if not len(steps):
        return None
    for period, (shortest, longest) in PERIOD_DAYS.items():
        if ((steps >= shortest) & (steps <= longest)).mean() > 0.8 and not evidence.has_clock(time.name):
            return period
    is_even = (
        np.isclose(steps, np.quantile(steps, 0.1), rtol=0.05).mean()
        > 0.7 * len(evidence.rows) / evidence.dataset.rows
    )
    return "reading" if steps.min() < 1 and len(steps) > 5 and is_even else None
