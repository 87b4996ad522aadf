"""The outcome that an analysis explains or compares: something that happens to a row, or a number."""

from dataclasses import dataclass, field

import numpy as np

from data_agent.analysis.layouts.names import says_yes
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.cases import floats, local_rows, passing, unfiltered
from data_agent.analysis.wording.narrator import Narrator
from data_agent.core.errors import DataAgentError
from data_agent.glossary import concepts
from data_agent.glossary.concepts import Direction
from data_agent.language.formats import format_share
from data_agent.language.text import distinct, list_choices
from data_agent.meaning.card import Event, Metric
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import plain
from data_agent.tables.profile import labels, profile
from data_agent.tables.query.conditions import tested_columns
from data_agent.tables.query.spec import Condition, Filter, has_value
from data_agent.tables.wording.describe import average_of


@dataclass(frozen=True)
class Target:
    """A rate, of the rows in `among` that pass `when`, or else the average of `column`."""

    name: str
    column: str | None = None
    when: list[Filter] = field(default_factory=list)
    among: list[Filter] = field(default_factory=list)
    good: Direction | None = None

    @property
    def is_rate(self) -> bool:
        return self.column is None

    @property
    def columns(self) -> list[str]:
        return distinct([self.column, *tested_columns([*self.when, *self.among])])

    @property
    def style(self) -> str | None:
        return "share" if self.is_rate else None

    def values(self, local: Dataset) -> np.ndarray:
        """For each row in memory, with NaN where it is not known."""
        if self.column:
            return floats(local_rows(local)[self.column])
        return np.where(passing(local, self.among), passing(local, self.when), np.nan)

    def show(self, narrator: Narrator, value: float) -> str:
        return format_share(value) if self.is_rate else narrator.show(value, self.column)

    def show_gap(self, narrator: Narrator, gap: float) -> str:
        return narrator.points(gap) if self.is_rate else narrator.show(abs(gap), self.column)


def asked_target(narrator: Narrator, request: AnalysisRequest) -> Target | None:
    events = narrator.dataset.card.events
    if request.rate_of:
        event = next((event for event in events if event.when == request.rate_of), None)
        return _of_event(narrator, event) if event else _of_rows(narrator, request.rate_of)
    return column_target(narrator, request.target) if request.target else None


def card_target(narrator: Narrator, among_first: int | None = None) -> Target | None:
    """What the table's owner wants more or less of, if its rate is `among_first` of the card's metrics."""
    card = narrator.dataset.card
    for metric in card.metrics[:among_first]:
        if event := next((e for e in card.events if e.is_outcome and is_rate_of(metric, e)), None):
            return _of_event(narrator, event)
    event = next((event for event in card.events if event.is_outcome and event.when), None)
    return _of_event(narrator, event) if event and not among_first else None


def is_rate_of(metric: Metric, event: Event) -> bool:
    top = metric.measures[0]
    counts = metric.style == "share" and top.is_count and bool(event.when)
    return counts and all(test in top.where for test in event.when)


def flag_columns(dataset: Dataset) -> list[str]:
    """Those that hold a yes or a no."""
    pairs = (column.name for column in dataset.columns if profile(dataset)[column.name].distinct == 2)
    return [name for name in pairs if any(map(says_yes, labels(dataset, name)))]


def setback_of(narrator: Narrator, target: Target) -> Target | None:
    """Lateness, for being on time."""
    events = narrator.dataset.card.events
    opposites = [
        concepts()[e.concept].opposite for e in events if e.when == target.when and e.concept in concepts()
    ]
    event = next(
        (e for e in events if e.good == "low" and e.concept and e.concept in opposites and e.when), None
    )
    return _of_event(narrator, event) if event else None


def column_target(narrator: Narrator, name: str) -> Target:
    dataset = narrator.dataset
    column, whole = dataset.column(name), unfiltered(dataset)
    own = [event for event in dataset.card.events if set(tested_columns(event.when)) == {name}]
    if own and column.role != "measure":
        return _of_event(narrator, max(own, key=lambda event: event.is_outcome))
    if column.type == "datetime":
        return _of_rows(narrator, [has_value(name)])
    counts = profile(whole)[name]
    if column.is_numeric and (counts.distinct != 2 or (counts.min, counts.max) != (0, 1)):
        known = dataset.card.columns.get(name)
        average = average_of(narrator.name(name), narrator.language)
        return Target(average, name, good=known.good if known else None)
    values = list(labels(whole, name))
    if len(values) != 2:
        raise DataAgentError("specialists.which_label", column=name, choices=list_choices(map(str, values)))
    # Of two labels the rarer is the event, unless one is a yes.
    hit = next(filter(says_yes, values), values[-1])
    among: list[Filter] = [has_value(name)] if counts.missing else []
    return _of_rows(narrator, [Condition(column=name, value=plain(hit))], among)


def _of_rows(narrator: Narrator, when: list[Filter], among: list[Filter] | None = None) -> Target:
    name = narrator.say("specialists.rate_of", scope=narrator.condition(when))
    return Target(name, when=when, among=among or [])


def _of_event(narrator: Narrator, event: Event) -> Target:
    metric = next((metric for metric in narrator.dataset.card.metrics if is_rate_of(metric, event)), None)
    language = narrator.language
    name = (
        metric.name.say(language)
        if metric
        else narrator.say("specialists.rate", event=event.name.say(language))
    )
    return Target(name, when=event.when, among=event.among, good=event.good)
