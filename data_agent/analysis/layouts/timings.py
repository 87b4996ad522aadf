"""When a case starts and ends, and when it should have ended: which of the card's durations is meant."""

from dataclasses import dataclass

import numpy as np

from data_agent.analysis.layouts.names import has_word, is_named
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.cases import in_memory, seconds
from data_agent.analysis.study.subjects import numeric_columns
from data_agent.core.errors import DataAgentError
from data_agent.glossary import is_a
from data_agent.glossary.families import listed
from data_agent.meaning.card import TimeUnit
from data_agent.meaning.columns import time_unit
from data_agent.meaning.durations import hours_apart
from data_agent.meaning.evidence import TableEvidence
from data_agent.meaning.usage import concept_of, labels_of_events
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import labels, profile
from data_agent.tables.query.spec import Condition, Value
from data_agent.tables.time.dates import SECONDS

UNIT_SECONDS: dict[TimeUnit, int] = {
    "seconds": 1, "minutes": 60, "hours": SECONDS["hour"], "days": SECONDS["day"], "weeks": SECONDS["week"],
    "months": SECONDS["month"], "years": SECONDS["year"],
}  # fmt: skip
PUNCTUALITY = ("on_time_rate", "sla_compliance")
# A case in one of these states is not waiting, even with no end time.
_OVER = (
    "cancelled", "rejected", "withdrew", "dropped_out", "abandoned", "duplicate_ticket", "closed", "lost",
    "won",
)  # fmt: skip


@dataclass(frozen=True)
class Timing:
    start: str | None  # a table may give only when each was due and when it came
    end: str
    due: str | None = None  # a column of dates
    allowance: str | None = None  # a column of lengths
    dropped: Condition | None = None  # rows that are over, with or without an end

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.start, self.end) if name]


def find_timing(dataset: Dataset, request: AnalysisRequest) -> Timing | None:
    named = _named_dates(dataset, request)
    if len(dataset.date_names) < 2:
        return None
    dates = _Dates(dataset)
    events = [name for name in dates.events() if name != request.target]
    ends = [*named, *(name for name in events if closes_a_case(dataset, name))]
    start, end = dates.best_pair(events, named) or (None, next(iter(ends), None))
    if end is None:
        return None
    # A target belongs to the time that a case takes in all, not to its first reply.
    is_whole = len(named) < 2 or closes_a_case(dataset, end) or len(events) <= 2
    due = (
        request.target if request.target in dataset.date_names else dates.deadline(end) if is_whole else None
    )
    if start is None and due is None:
        return None
    if request.threshold:
        return Timing(start, end, dropped=_dropped(dataset))
    allowance = None if due else request.target or (_allowance(dataset) if is_whole else None)
    return Timing(start, end, due, allowance, _dropped(dataset))


def closes_a_case(dataset: Dataset, date: str) -> bool:
    return is_a(concept_of(dataset, date), "closed", "completed", "delivered", "ended")


def unit_of(dataset: Dataset, column: str) -> TimeUnit | None:
    known = dataset.card.columns.get(column)
    return next((unit for unit in UNIT_SECONDS if known and known.unit == unit), None) or time_unit(column)


def _named_dates(dataset: Dataset, request: AnalysisRequest) -> list[str]:
    named = [name for name in request.columns if name != request.target]
    for name in named:
        if dataset.column(name).type != "datetime":
            raise DataAgentError("query.not_a_date", column=name)
    if request.target and request.target not in dataset.date_names:
        numeric_columns(dataset, [request.target])
    return named


def _allowance(dataset: Dataset) -> str | None:
    lengths = (c.name for c in dataset.columns if c.is_numeric and has_word(c.name, "allowance"))
    return next((name for name in lengths if unit_of(dataset, name)), None)


def _dropped(dataset: Dataset) -> Condition | None:
    def ended(name: str) -> list[Value]:
        # A status that never varies is no event on the card, but still says that every case is over.
        is_constant = is_a(concept_of(dataset, name), "status") and profile(dataset)[name].distinct == 1
        stated = [label for label in labels(dataset, name) if is_named(label, *_OVER)] if is_constant else []
        return stated or labels_of_events(dataset.card, name, *_OVER)

    found = ((column.name, ended(column.name)) for column in dataset.with_role("category"))
    return next((Condition(column=name, op="in", values=over) for name, over in found if over), None)


class _Dates:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._card, self._evidence = dataset, dataset.card, TableEvidence(dataset)
        concepts = {name: concept_of(dataset, name) for name in self._evidence.times}
        aside = ("birth", "updated", "expected_close")  # the last is a hope, and no promise
        self._names = [name for name, concept in concepts.items() if not is_a(concept, *aside)]
        self._plans = [name for name in self._names if listed(concepts[name], "plans")]

    def events(self) -> list[str]:
        """Those that say when something happened to a case."""
        return [name for name in self._names if not any(self._is_due(name, end) for end in self._names)]

    def deadline(self, end: str) -> str | None:
        return next((name for name in self._plans if self._is_due(name, end)), None)

    def best_pair(self, events: list[str], named: list[str]) -> tuple[str, str] | None:
        """Of pairs that are otherwise alike, the card's first."""
        if len(named) > 1:
            both_ways = ((named[0], named[1]), (named[1], named[0]))
            return next((pair for pair in both_ways if self._mostly_follows(*pair)), None)
        pairs = [
            (one.start, one.end)
            for one in self._card.durations
            if set(named) <= {one.start, one.end} <= {*named, *events}
            and (one.start in named or not closes_a_case(self._dataset, one.start))
        ]
        return max(pairs, key=self._rank, default=None)

    def _mostly_follows(self, start: str, end: str) -> bool:
        """A pair that was asked for need not be in order on as many rows as the card demands."""
        first, last = (seconds(in_memory(self._dataset), name) / SECONDS["day"] for name in (start, end))
        both = ~np.isnan(last - first)
        return bool(
            both.any()
            and np.mean(last[both] // 1 >= first[both] // 1) >= 0.5
            and np.nanmean(last - first) > 0
        )

    def _is_due(self, name: str, end: str) -> bool:
        """A deadline is sometimes beaten. The day on which a visit was scheduled never is."""
        is_plan = name != end and name in self._plans and end in self._evidence.times
        return is_plan and hours_apart(self._evidence, name, end) is None

    def _rank(self, pair: tuple[str, str]) -> tuple[bool, bool, bool]:
        start, end = pair
        opens = start == self._card.date or is_a(concept_of(self._dataset, start), "created", "started")
        return self.deadline(end) is not None, closes_a_case(self._dataset, end), opens
