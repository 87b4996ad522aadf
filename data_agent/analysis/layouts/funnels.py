"""The steps of a funnel, from nested counts, stage dates or flags, a stage column, or a log of events."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import Any, Literal, TypeVar

import narwhals as nw
import numpy as np
import pandas as pd

from data_agent.analysis.layouts.names import has_word, names_concept, names_kind, says_yes
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.cases import (
    cases_of,
    finest_date,
    floats,
    in_memory,
    local_rows,
    one_row_each,
    passing,
    seconds,
    unfiltered,
    with_numbers,
)
from data_agent.core.errors import DataAgentError
from data_agent.glossary.families import listed
from data_agent.glossary.words import tokens, whole_words
from data_agent.language.text import list_choices
from data_agent.meaning.usage import concept_of
from data_agent.tables.backends.rows import rows_among
from data_agent.tables.dataset import ROW, Dataset, collect
from data_agent.tables.output import plain
from data_agent.tables.profile import labels, profile
from data_agent.tables.query.conditions import passes, tested_columns
from data_agent.tables.query.spec import Condition, Filter, has_value
from data_agent.tables.time.dates import SECONDS

Item = TypeVar("Item")

_MOST_STEPS = 12
_MOST_STAGES = 200
_FOLLOWED_KEYS = 1000
_MOST_EVENTS_A_CASE = 50
_FAILED = ("lost", "disqualified", "rejected", "cancelled", "churned", "dropped_out", "failed")
_NAMED = 0.6  # of the steps
_NEARLY_ALL = 0.95
_LEAKY = 0.8  # a process that nearly everything gets through is a queue, not a funnel


@dataclass(frozen=True)
class Funnel:
    layout: Literal["counts", "marks", "stages", "events"]
    steps: tuple[Any, ...]  # columns, or the labels of `column`
    column: str | None = None
    key: str | None = None  # of the cases that events belong to
    is_sure: bool = False  # the values bear it out

    @property
    def columns(self) -> list[str]:
        return list(filter(None, [self.column, self.key])) if self.column else list(self.steps)

    @property
    def tallies(self) -> list[str]:
        return [f"__step {at}__" for at in range(len(self.steps))]

    def reached(self, dataset: Dataset, at: int) -> list[Filter]:
        """The rows that got to a step. For events, the rows of that event."""
        if self.column:
            later = self.steps[at : at + 1 if self.layout == "events" else None]
            everyone = self.layout == "stages" and at == 0
            return [] if everyone else [Condition(column=self.column, op="in", values=list(later))]
        return [] if self.layout == "counts" else [_mark(dataset, name) for name in self.steps[: at + 1]]

    def tallied(self, dataset: Dataset) -> Dataset:
        """With a column for each step, whose sum is the number that got there."""
        if self.layout == "counts":
            return with_numbers(dataset, dict(zip(self.tallies, map(nw.col, self.steps), strict=True)))
        dataset = dataset if self.key else cases_of(dataset)
        everyone = ~nw.col(ROW).is_null()
        tests = (self.reached(dataset, at) for at in range(len(self.steps)))
        flags = {n: passes(dataset, t) if t else everyone for n, t in zip(self.tallies, tests, strict=True)}
        dataset = with_numbers(dataset, flags)
        if self.key is None:
            return dataset
        dataset = with_numbers(dataset, {name: nw.col(name).max().over(self.key) for name in self.tallies})
        so_far = {
            name: nw.min_horizontal(*self.tallies[: at + 1]) for at, name in enumerate(self.tallies) if at
        }
        return with_numbers(one_row_each(dataset, self.key, None), so_far)


def find_funnel(dataset: Dataset) -> Funnel | None:
    """One that the values prove. A column of stages proves nothing, so it is used only on request."""

    def best() -> Funnel | None:
        found = [event_funnel(dataset), count_funnel(dataset), _mark_funnel(dataset)]
        return max(filter(None, found), key=lambda one: (one.is_sure, len(one.steps)), default=None)

    return dataset.memo("funnel", best)


def unasked_funnel(dataset: Dataset) -> Funnel | None:
    """Nested thresholds and unequal categories have a funnel's shape too, so its names must also say so."""
    funnel = find_funnel(dataset)
    if funnel is None or not funnel.is_sure:
        return None
    steps = funnel.steps
    if funnel.layout == "counts":
        # What nearly all of the step before also count as is no gate on the way to the next.
        totals = {name: profile(dataset)[name].total or 0 for name in steps}
        gates = (step for before, step in pairwise(steps[:-1]) if totals[step] < _NEARLY_ALL * totals[before])
        steps = (steps[0], *gates, steps[-1])
    has_stages = funnel.column is not None and names_concept(
        funnel.column, "stage", "funnel_step", "log_event"
    )
    is_named = has_stages or sum(map(_names_a_step, steps)) >= _NAMED * len(steps)
    return replace(funnel, steps=steps) if is_named and len(steps) > 2 else None


def _names_a_step(name: object) -> bool:
    return has_word(name, "step") or names_kind(name, "event")


def asked_funnel(dataset: Dataset, request: AnalysisRequest) -> Funnel | None:
    names, whole = list(dict.fromkeys(request.columns)), unfiltered(dataset)
    if len(names) > 1:
        counts = all(dataset.column(n).is_numeric and profile(dataset)[n].distinct > 2 for n in names)
        return Funnel("counts" if counts else "marks", tuple(names))
    if not (names or request.steps):
        found = event_funnel(whole, key=request.key) if request.key else find_funnel(whole)
        others = None if found and found.is_sure else _stage_funnel(whole)
        return max(filter(None, [found, others]), key=lambda one: len(one.steps), default=None)
    holding = (c.name for c in dataset.with_role("category") if request.steps[0] in labels(whole, c.name))
    column = names[0] if names else next(holding, None)
    if column is None:
        return None
    if dataset.column(column).type == "datetime" or profile(whole)[column].distinct > _MOST_STAGES:
        return None
    known = list(labels(whole, column))
    if unknown := [step for step in request.steps if step not in known]:
        choices = list_choices(map(str, known))
        raise DataAgentError("specialists.no_label", column=column, label=unknown[0], choices=choices)
    events = event_funnel(whole, column, request.key)
    key = request.key or (events.key if events else dataset.card.counts)
    if len(set(request.steps)) > 1:
        return Funnel("events" if key else "stages", tuple(dict.fromkeys(request.steps)), column, key)
    return events or _stage_funnel(whole, column)


def count_funnel(dataset: Dataset) -> Funnel | None:
    """Whole numbers, each no larger than the one before on nearly every row."""
    card, rows = dataset.card, local_rows(in_memory(dataset))
    counts = {}
    for column in dataset.with_role("measure"):
        known = card.columns[column.name]
        if known.money or known.unit or known.good == "low" or (known.concept and known.aggregate != "sum"):
            continue
        values = floats(rows[column.name])
        filled = values[~np.isnan(values)]
        is_count = (
            filled.any() and filled.min() >= 0 and (filled == filled.round()).all() and filled.max() > 1
        )
        if is_count:
            counts[column.name] = values
    names, totals = (
        list(counts)[: 3 * _MOST_STEPS],
        {name: np.nansum(values) for name, values in counts.items()},
    )

    def nested(first: str, second: str) -> float:
        if totals[second] >= totals[first]:
            return 0
        gaps = counts[first] - counts[second]
        return int((gaps >= 0).sum()) / max(int((~np.isnan(gaps)).sum()), 1)

    named = [name for name in names if has_word(name, "step") and card.columns[name].aggregate == "sum"]
    steps = _longest_chain(names if len(names) <= _MOST_STEPS else [], lambda a, b: nested(a, b) >= 0.8)
    if len(steps) < len(names) and len(named) > 1:
        once = [name for name in named if not _counts_repeats(name, named)]
        steps = _longest_chain(once, lambda a, b: nested(a, b) >= 0.9)
    if len(steps) < 2:
        return None
    is_named = len(steps) > 2 and len(set(steps) & set(named)) >= _NAMED * len(steps)
    is_likely = (len(steps) >= 0.7 * len(names) and len(steps) > 2) or set(steps) <= set(named)
    # Two counts of one thing are no steps, and nor are the parts of a count: first and returning visits.
    kinds = [concept for name in steps if (concept := card.columns[name].concept)]
    has_parts = any(np.array_equal(counts[a], counts[b] + counts[c]) for a, b, c in combinations(steps, 3))
    is_sure = is_named and len(set(kinds)) == len(kinds) and not has_parts
    return Funnel("counts", tuple(steps), is_sure=is_sure) if is_named or is_likely else None


def _counts_repeats(name: str, names: Sequence[str]) -> bool:
    """ "Total opens" beside "Unique opens" counts one person many times."""
    head = "".join(whole_words(name)[-1:]) or name
    twins = [other for other in names if other != name and "".join(tokens(other)).endswith(head)]
    return not has_word(name, "unique") and any(has_word(other, "unique") for other in twins)


def _mark(dataset: Dataset, name: str) -> Condition:
    """A step is reached where its date is filled or its flag is set."""
    column, whole = dataset.column(name), unfiltered(dataset)
    values = [] if column.type == "datetime" else labels(whole, name)
    yes = list(filter(says_yes, values)) if len(values) < 3 else []
    return Condition(column=name, value=plain(yes[0])) if yes else has_value(name)


def _mark_funnel(dataset: Dataset) -> Funnel | None:
    """Dates or flags, each set only where the one before is."""
    local, counts = in_memory(dataset), profile(dataset)
    names = [
        column.name
        for column in dataset.columns
        if (column.type == "datetime" and not listed(concept_of(dataset, column.name), "plans"))
        or (counts[column.name].distinct == 2 and _mark(dataset, column.name).op == "==")
    ][: 3 * _MOST_STEPS]
    if len(names) < 2:
        return None
    reached = {name: passing(local, [_mark(dataset, name)]) for name in names}
    days = {
        name: seconds(local, name) // SECONDS["day"]
        for name in names
        if dataset.column(name).type == "datetime"
    }

    def follows(first: str, second: str) -> bool:
        before, after = reached[first], reached[second]
        if not 5 <= after.sum() < before.sum() or before[after].mean() < 0.99:
            return False
        if first in days and second in days:
            return bool(np.mean(days[second][after] >= days[first][after]) >= 0.97)
        # What nearly every row has is followed by anything, so that proves nothing.
        return second not in days and before.mean() ** after.sum() < 1e-4 and after.sum() < 0.9 * before.sum()

    steps = _longest_chain(sorted(names, key=lambda name: -reached[name].sum()), follows)
    if len(steps) < 2:
        return None
    bad = any(
        event.good == "low" and steps[-1] in (event.date, *tested_columns(event.when))
        for event in dataset.card.events
    )
    leaks = reached[steps[-1]].sum() < _LEAKY * reached[steps[0]].sum()
    # A code that is filled in is no step, and nobody drops out by leaving a solved ticket unclosed.
    kinds = [dataset.card.columns[name] for name in steps]
    bad = bad or any(kind.role == "id" for kind in kinds) or kinds[-2].concept == "resolved"
    return Funnel("marks", tuple(steps), is_sure=len(steps) > 2 and bool(leaks) and not bad)


def _stage_funnel(dataset: Dataset, column: str | None = None) -> Funnel | None:
    """The furthest stage of each case, in the card's order or by a number that goes with the label."""
    card, rows = dataset.card, local_rows(in_memory(dataset))
    staged = [
        c.name
        for c in dataset.with_role("category")
        if names_concept(c.name, "status", "funnel_step") and not names_concept(c.name, "marital_status")
    ]
    for name in [column] if column else sorted(staged, key=lambda name: not names_concept(name, "stage")):
        known = [label for label in labels(dataset, name) if not names_concept(label, *_FAILED)]
        order = card.columns[name].order or _numbered_order(dataset, rows, name, known)
        won = [label for label in known if names_concept(label, "won", "converted") and label not in order]
        if len(steps := [label for label in [*order, *won] if label in known]) > 1:
            return Funnel("stages", tuple(steps), name)
    return None


def _numbered_order(dataset: Dataset, rows: pd.DataFrame, name: str, known: list[Any]) -> list[Any]:
    prefixes = {label: int(found[0]) for label in known if (found := re.match(r"\d+", str(label)))}
    if len(prefixes) == len(known):
        return sorted(known, key=prefixes.__getitem__)
    for other in (column.name for column in dataset.columns if column.is_numeric and column.name != name):
        numbers = rows.groupby(name, observed=True)[other].agg(["min", "max"]).dropna()
        if len(numbers) > 2 and numbers["min"].equals(numbers["max"]) and numbers["min"].is_unique:
            return numbers.sort_values("min").index.tolist()
    return []


def event_funnel(dataset: Dataset, column: str | None = None, key: str | None = None) -> Funnel | None:
    """Labels that a case has only after it has had the one before."""
    counts = profile(dataset)
    keys = (
        [key]
        if key
        else [
            c.name
            for c in dataset.with_role("id")
            if 1.02 < counts[c.name].present / max(counts[c.name].distinct, 1) < _MOST_EVENTS_A_CASE
        ]
    )
    few = [c.name for c in dataset.with_role("category") if 2 <= counts[c.name].distinct <= _MOST_STEPS]
    names, clock, found = [column] if column else few[:8], finest_date(dataset), []
    for case in keys[:2] if names else []:
        followed = plain(local_rows(in_memory(dataset))[case].dropna().unique()[:_FOLLOWED_KEYS].tolist())
        frame = dataset.frame.select(map(nw.col, dict.fromkeys([case, ROW, clock or ROW, *names])))
        rows = collect(rows_among(frame, case, followed)).sort_values([clock or ROW, ROW])
        cases, places = pd.factorize(rows[case])[0], np.arange(len(rows))
        if clock:  # events at the same instant are in no order
            places = pd.factorize(rows[clock])[0]
        found += [_event_steps(name, case, cases, places, rows[name]) for name in names if name != case]
    return max(filter(None, found), key=lambda one: (one.is_sure, len(one.steps)), default=None)


def _event_steps(
    name: str, key: str, cases: np.ndarray, places: np.ndarray, values: pd.Series
) -> Funnel | None:
    codes, known = pd.factorize(values)
    firsts = np.full((len(known) + 1, cases.max(initial=0) + 1), np.inf)
    np.minimum.at(firsts, (codes, cases), places)
    sizes = np.isfinite(firsts[:-1]).sum(axis=1)

    def follows(first: int, second: int) -> bool:
        had = np.isfinite(firsts[second])
        return bool(had.sum() >= 5 and np.mean(firsts[first][had] <= firsts[second][had]) >= 0.95)

    chain = _longest_chain(np.argsort(-sizes, kind="stable").tolist(), follows)
    if len(chain) < 2:
        return None
    leaks = sizes[chain[-1]] < _LEAKY * sizes[chain[0]]
    steps = tuple(plain(known[at]) for at in chain)
    is_process = not names_concept(name, "status", "level") or any(has_word(step, "step") for step in steps)
    # Any common label comes before a rare one by chance, so two must also be nearly every label there is.
    if (
        not leaks
        or sizes[chain[0]] < 0.9 * firsts.shape[1]
        or (len(chain) == 2 and (len(known) > 3 or len(cases) > 3 * firsts.shape[1]))
    ):
        return None
    return Funnel("events", steps, name, key, is_sure=len(chain) > 2 and is_process)


def _longest_chain(items: Sequence[Item], follows: Callable[[Item, Item], bool]) -> list[Item]:
    """In the order given. Of equally long ones, the earliest."""
    chains: list[list[Item]] = []
    for item in items:
        before = (chain for chain in sorted(chains, key=len, reverse=True) if follows(chain[-1], item))
        chains.append([*next(before, []), item])
    return max(chains, key=len, default=[])[:_MOST_STEPS]


@dataclass(frozen=True)
class Shortfall:
    """An amount asked for, the part of it that came in, and the part that was given back."""

    asked: str
    received: str
    returned: str | None


def find_shortfall(dataset: Dataset) -> Shortfall | None:
    """Many rows are paid in full, some not at all, and none in excess."""
    rows, card = local_rows(in_memory(dataset)), dataset.card
    names = [c.name for c in dataset.with_role("measure") if card.columns[c.name].aggregate == "sum"]
    paid = [name for name in names if has_word(name, "received") and card.columns[name].money]
    amounts = {name: np.nan_to_num(floats(rows[name])) for name in names[: 3 * _MOST_STEPS]} if paid else {}
    for received in (name for name in paid if name in amounts and amounts[name].min() >= 0):
        for asked, values in amounts.items():
            gap = values - amounts[received]
            unpaid = np.mean((amounts[received] == 0) & (values > 0))
            if (
                np.mean(gap > -0.01) >= 0.99
                and np.mean((np.abs(gap) < 0.01) & (values > 0)) >= 0.3
                and unpaid >= 0.03
            ):
                back = (
                    name
                    for name, part in amounts.items()
                    if name != asked
                    and part.max() > 0
                    and np.mean(np.abs(gap - part)[part > 0] < 0.011) > 0.95
                )
                return Shortfall(asked, received, next(back, None))
    return None
