"""The data card: one description of what a table means, which everything else reads."""

from typing import Any, Literal

from data_agent.core.spec import Spec
from data_agent.glossary.concepts import Direction
from data_agent.language import Language
from data_agent.tables.dataset import Role
from data_agent.tables.formulas.expression import quoted
from data_agent.tables.query.spec import Filter, Formula, Measure

Aggregate = Literal["sum", "mean", "last", "increase", "ratio", "sum_once", "sum_within"]
Style = Literal["number", "count", "money", "share"]
TimeUnit = Literal["seconds", "minutes", "hours", "days", "weeks", "months", "years"]
ROW_COUNT = "row_count"  # the key of the metric that counts rows


class Name(Spec):
    """As it stands inside a sentence: "no-show rate", "NPS"."""

    en: str
    zh: str

    def say(self, language: Language) -> str:
        return self.zh if language == "zh" else self.en


class ColumnCard(Spec):
    name: str  # the header
    role: Role
    short: Name
    concept: str | None = None  # its subject, as a key of the glossary
    qualifiers: list[str] = []  # the other concepts that its header names: `refund` in "Refund amount"
    unit: str | None = None  # "$", "%", "kg" or a TimeUnit
    money: bool = False
    aggregate: Aggregate | None = None  # `sum` only where the plain total of all rows means something
    good: Direction | None = None
    entity: str | None = None  # the key column of the entity that it describes
    order: list[str] = []  # its labels from low to high, where they have an order
    total_labels: list[str] = []  # labels whose rows are the sum of the others: "World", "All areas"


class Entity(Spec):
    """Something that can be counted: the distinct values of `key`."""

    key: str
    one: Name
    many: Name
    concept: str | None = None
    label: str | None = None  # the column that names it, where the key is a code
    is_row: bool = False  # each row is a different one


class Event(Spec):
    """Something that happens to a row: it is created, won, late or refunded."""

    name: Name
    concept: str | None = None
    when: list[Filter] = []  # the rows that it happened to; empty if it happened to all
    among: list[Filter] = []  # the rows that its rate is taken of: closed deals, for a win
    date: str | None = None  # the column that says when
    good: Direction | None = None
    is_outcome: bool = False  # what the table's owner wants more or less of
    columns: list[str] = []  # the headers that show it


class Duration(Spec):
    """The time from one date column to another that never comes before it."""

    name: Name
    start: str
    end: str
    unit: TimeUnit
    formula: Formula


class Metric(Spec):
    """A figure for any set of rows: one measure, or `formula` over the labels of several."""

    name: Name
    measures: list[Measure]
    formula: str | None = None
    derive: list[Formula] = []  # the row formulas that its measures use
    key: str | None = None  # of its standard definition, or of the glossary concept that it measures
    words: list[str] = []  # everything else that people call it, in either language
    columns: list[str] = []  # the headers that it is computed from; none for the count of rows
    style: Style = "number"
    unit: str | None = None
    good: Direction | None = None
    date: str | None = None  # what places it in time, if not the main date
    additive: bool = False  # its groups add up to its total

    @property
    def definition(self) -> str:
        return self.formula or self.measures[0].label

    @property
    def expression(self) -> str:
        """Over its measures' labels, even where it is just one of them."""
        return self.formula or quoted(self.measures[0].label)

    def as_formula(self, name: str) -> Formula:
        return Formula(
            name=name, expression=self.expression, style="share" if self.style == "share" else "number"
        )

    @property
    def counts_rows(self) -> bool:
        return self.key == ROW_COUNT


class Card(Spec):
    row: Name
    rows: Name
    row_concept: str | None = None
    is_summary: bool = False  # its rows hold the figures of periods or groups, and nobody counts them
    counts: str | None = None  # in an event log, the key whose distinct values stand for the row count
    date: str | None = None
    period: str | None = None  # with no date, the label that puts rows in time order: a year, "Week 3"
    fiscal_start: int = 1  # the first month of the fiscal year
    columns: dict[str, ColumnCard]
    entities: list[Entity] = []
    events: list[Event] = []
    durations: list[Duration] = []
    derived: dict[str, Formula] = {}  # by concept, row amounts that the file leaves out: quantity * price
    metrics: list[Metric] = []  # most important first

    def entity_of(self, column: str) -> Entity | None:
        return next((entity for entity in self.entities if column in (entity.key, entity.label)), None)

    def to_dict(self, language: Language = "en") -> dict[str, Any]:
        whole = self.model_dump(mode="json")
        metrics = [
            {**dumped, "name": metric.name.say(language), "formula": metric.definition}
            for metric, dumped in zip(self.metrics, whole["metrics"], strict=True)
        ]
        names = {"row": self.row.say(language), "rows": self.rows.say(language)}
        return {**whole, **names, "date": self.date or self.period, "metrics": metrics}
