"""What the grammar asks about a table, answered from its card and its profile."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal

import narwhals as nw

from data_agent.glossary import concepts, lineage, tokens
from data_agent.glossary.concepts import Direction
from data_agent.glossary.families import listed
from data_agent.meaning.card import Metric
from data_agent.planning.grammar.selection import Where
from data_agent.planning.link.lexicon import operations, spelling_of, unit_sizes
from data_agent.planning.link.numerals import multiplier_in
from data_agent.planning.link.periods import month_named, months_of, quarter_named
from data_agent.planning.link.text import key_of, phrase_key, tokenize
from data_agent.tables.dataset import Dataset, count_rows
from data_agent.tables.formulas.expression import expression_columns
from data_agent.tables.profile import labels, profile, sample
from data_agent.tables.query.spec import Filter, Group, Value
from data_agent.tables.time.periods import Period
from data_agent.tables.time.timeline import timeline

# A grade is a number with few values, such as floors or stars. A name is a label that few rows share.
Sort = Literal["flow", "level", "grade", "flag", "label", "entity", "name", "date", "year", "derived"]
_BRACKETED = re.compile(r"[(（\[]([^()（）\[\]]+)")
_MEASURED = {"mass": "weight", "length": "distance", "area": "floor_area"}
_ROWS_COMPARED = 500
MANY = 50  # labels or rows: too many to read at a glance


class TableFacts:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.card, self.facts = dataset, dataset.card, profile(dataset)
        self.sorts: dict[str, Sort] = {name: self._sort(name) for name in dataset.names}

    def _sort(self, name: str) -> Sort:
        column, facts = self.dataset.column(name), self.facts[name]
        if column.type == "datetime":
            return "date"
        if column.is_numeric and column.meaning == "year":
            return "year"
        if column.meaning == "flag" or column.type == "boolean":
            return "flag"
        if column.role == "measure":
            is_graded = column.type == "integer" and facts.distinct <= min(12, self.dataset.rows / 5)
            return "flow" if column.nature == "flow" else "grade" if is_graded else "level"
        entity = self.card.entity_of(name)
        recurs = entity and not entity.is_row and facts.distinct < facts.present and name == entity.key
        if facts.distinct > 0.9 * facts.present and not recurs:
            return "name"
        return "entity" if facts.distinct > MANY or column.role == "id" else "label"

    def sort_of(self, name: str | None) -> Sort:
        return self.sorts.get(name or "", "derived")

    def is_number(self, name: str) -> bool:
        return name not in self.sorts or self.dataset.column(name).is_numeric

    def is_measure(self, name: str) -> bool:
        return name not in self.sorts or self.dataset.column(name).role == "measure"

    def is_date(self, name: str) -> bool:
        return self.sort_of(name) == "date" and self.facts[name].present > 0

    def is_flow(self, name: str) -> bool:
        return self.sort_of(name) in ("flow", "derived")

    def is_rate(self, name: str | None) -> bool:
        """A percentage or a fraction, which does not add up."""
        if name is None or self.sort_of(name) != "level" or not self.facts[name].present:
            return False
        return "%" in (self.dataset.column(name).unit, *name) or self.facts[name].holds_fractions

    def is_unique(self, name: str) -> bool:
        return name in self.sorts and self.facts[name].distinct == self.dataset.rows

    def is_one_group(self, date: str, period: Period, groups: Iterable[Group]) -> bool:
        """Whether the first grouping by time leaves the period whole, as "by year" leaves 2024."""
        grain = next((group.grain for group in groups if group.grain), None)
        if not (grain and self.is_date(date)):
            return False
        return timeline(self.dataset, date).resolve(period).is_one(grain)

    def is_continuous(self, name: str) -> bool:
        """Too many values to give each a bar."""
        if name not in self.sorts:
            return True
        return self.is_measure(name) and self.facts[name].distinct > (
            12 if self.dataset.column(name).type == "integer" else 7
        )

    def spans(self, name: str, number: Value | None) -> bool | None:
        """Whether the number lies within the column's values; None where those are not known."""
        facts = self.facts.get(name)
        is_known = facts is not None and facts.min is not None and number is not None
        return bool(facts.min <= number <= facts.max) if facts and is_known else None

    def holds(self, name: str, number: float) -> bool:
        def look() -> bool:
            return count_rows(self.dataset.frame.select(name).filter(nw.col(name) == number)) > 0

        return bool(self.spans(name, number)) and self.dataset.memo(("holds", name, number), look)

    def concept_of(self, name: str | None) -> list[str]:
        """From its own concept to the broadest."""
        return lineage(self.card.columns[name].concept) if name in self.card.columns else []

    def unit_of(self, name: str | None) -> tuple[str, float] | None:
        """What its unit measures, and its size."""
        stated = [self.card.columns[name].unit] if name in self.card.columns else []
        stated += [duration.unit for duration in self.card.durations if duration.formula.name == name]
        words = [
            *filter(None, stated),
            *_BRACKETED.findall(name or ""),
            *reversed(tokens(name or "")),
            *[(name or "")[-2:]] * (not (name or "").isascii()),
        ]
        words += ["year"] * ("age" in self.concept_of(name))
        words += ["second"] * ("duration" in self.concept_of(name) and tokens(name or "")[-1:] == ("s",))
        return next((unit_sizes()[key] for key in map(phrase_key, words) if key in unit_sizes()), None)

    def scale_of(self, name: str | None) -> int:
        """What its header says that its figures are multiples of. An "m" there may be metres."""
        said = [*_BRACKETED.findall(name or ""), *[(name or "")[-2:]] * (not (name or "").isascii())]
        return max(map(multiplier_in, said), default=1) if not self.unit_of(name) else 1

    def measured_in(self, unit: tuple[str, float]) -> list[str]:
        """The columns in this unit, or else those of its kind that state none."""
        numbers = [name for name in self.sorts if self.is_measure(name)]
        unstated = [
            n for n in self.columns_of(_MEASURED.get(unit[0], "")) if n in numbers and not self.unit_of(n)
        ]
        return [name for name in numbers if self.unit_of(name) == unit] or unstated

    def good_of(self, rows: Sequence[Filter]) -> Direction | None:
        """Of the event that these rows are."""
        return next((event.good for event in self.card.events if rows and event.when == [*rows]), None)

    def counts_pieces(self, name: str | None) -> bool:
        return any(concepts()[key].unit == "count" for key in self.concept_of(name)[:1])

    def currency_of(self, name: str) -> str | None:
        said = (
            word.text for word in tokenize(f"{self.card.columns[name].unit or ''} {name.replace('_', ' ')}")
        )
        meant = (word for text in said for word in operations().get(text, ()) if word.kind == "money")
        return next((word.value for word in meant if word.value), None)

    def is_money(self, name: str | None) -> bool:
        return self.card.columns[name].money if name in self.card.columns else False

    @cached_property
    def column_metrics(self) -> dict[str, Metric]:
        """The card's way to aggregate each column that it has one for."""
        found: dict[str, Metric] = {}
        for metric in self.card.metrics:
            first = metric.measures[0]
            if first.column and not (metric.formula or first.where or first.function == "distinct"):
                usual = self.card.columns.get(first.column)
                if usual is None or usual.aggregate != "mean" or first.function == "mean":
                    found.setdefault(first.column, metric)
        for name, column in self.card.columns.items():
            ratios = (
                m for m in self.card.metrics if m.formula and (m.name == column.short or m.name.en == name)
            )
            if column.aggregate == "ratio" and (ratio := next(ratios, None)):
                found[name] = ratio
        return found

    @cached_property
    def date(self) -> str | None:
        return (
            self.card.date
            if self.card.date and self.is_date(self.card.date)
            else next(iter(self.dates), None)
        )

    @cached_property
    def dates(self) -> list[str]:
        return [name for name in self.sorts if self.is_date(name)]

    @cached_property
    def years(self) -> list[str]:
        named = [name for name in self.sorts if self.is_number(name) and "year" in self.concept_of(name)]
        years = dict.fromkeys([*(name for name, sort in self.sorts.items() if sort == "year"), *named])
        return sorted(years, key=lambda name: name != self.card.period)

    @property
    def year(self) -> str | None:
        return next(iter(self.years), None)

    @cached_property
    def _months(self) -> dict[str, dict[range, Value]]:
        """The columns that name or number months or quarters, each with the label of each run of months."""
        found = {}
        for concept, size, number_of in (("month", 1, month_named), ("quarter", 3, quarter_named)):
            for name in (n for n in self.columns_of(concept) if 0 < self.facts[n].distinct <= 12 // size):
                numbered = {number_of(label) or 0: label for label in labels(self.dataset, name)}
                if 0 not in numbered:
                    found[name] = {range(size * (n - 1) + 1, size * n + 1): v for n, v in numbered.items()}
        return found

    def in_month_labels(self, period: Period) -> Iterator[Where]:
        """A part of a year, in a table that keeps its months or quarters in a column of their own."""
        year, months = months_of(period)
        for name, label_of in self._months.items() if months and (self.years or not year) else ():
            met = [run for run in label_of if set(run) & set(months)]
            if met and all(set(run) <= set(months) for run in met):
                # The year of "start month" is "start year".
                years = sorted(self.years, key=lambda other: tokens(other)[:1] != tokens(name)[:1])
                of_year = Where.of(years[0], value=year).filters if year else ()
                held = (label_of[run] for run in sorted(met, key=min))
                yield Where((*of_year, *Where.one_of(name, held).filters))

    @cached_property
    def key(self) -> str | None:
        return next((entity.key for entity in self.card.entities if entity.is_row), None)

    @cached_property
    def labels(self) -> list[str]:
        """The columns that say which thing a row is: a name, a first and a last name, or else its id."""
        texts = [name for name in self.sorts if self.dataset.column(name).type == "text"]
        own = [entity.label for entity in self.card.entities if entity.is_row and entity.label]
        parts = [name for name in texts if {"first_name", "last_name"} & set(self.concept_of(name))]
        varied = [name for name in texts if self.facts[name].distinct > 0.75 * self.dataset.rows]
        wordy = [
            n
            for n in varied
            if self.dataset.column(n).role != "id" and not {"code", "identifier"} & set(self.concept_of(n))
        ]
        named = sorted(
            wordy, key=lambda name: (not {"name", "title"} & set(tokens(name)), not self.is_unique(name))
        )
        return parts or own[:1] or named[:1] or ([self.key] if self.key else varied[:1])

    @cached_property
    def is_register(self) -> bool:
        """Rows are things with names, such as countries, and not events to add up, such as orders."""
        named = any(self.dataset.column(name).role != "id" for name in self.labels)
        return (
            named
            and not listed(self.card.row_concept, "movements")
            and (self.date is None or self.dataset.rows < 100)
        )

    @cached_property
    def splits(self) -> list[str]:
        """What a breakdown is likeliest to be by."""
        kept = [
            name
            for name, sort in self.sorts.items()
            if sort in ("label", "entity") and self.facts[name].distinct > 1
        ]
        return sorted(
            kept, key=lambda name: (self.facts[name].missing_share > 0.5, self.facts[name].distinct == 2)
        )

    @cached_property
    def rows_are_people(self) -> bool:
        return any(concepts()[key].person for key in lineage(self.card.row_concept))

    @cached_property
    def lone_tally(self) -> str | None:
        """A summary's one figure, where that is how many each row stands for."""
        figures = [column for column in self.dataset.columns if column.nature]
        is_lone = self.card.is_summary and len(figures) == 1 and figures[0].meaning == "count"
        return figures[0].name if is_lone else None

    @cached_property
    def people_tallies(self) -> list[str]:
        """The columns that count people, where rows are not people."""
        return [
            name
            for name in self.sorts
            if self.is_flow(name) and not self.rows_are_people
            if name.endswith(("人数", "人次")) or {"people_count", "headcount"} & set(self.concept_of(name))
        ]

    @cached_property
    def tallies(self) -> dict[str, str]:
        """The columns whose headers say that they count things, each with the key of those things."""
        found = {}
        for name in (n for n, sort in self.sorts.items() if sort == "flow" and not self.is_money(n)):
            words = tokens(name) if name.isascii() else (name[:-2], name[-2:])
            for counting, things in ((words[-1:], words[:-1]), (words[:2], words[2:])):
                if things and any(
                    word.is_a("function.count")
                    for word in operations().get(spelling_of(" ".join(counting)), ())
                ):
                    found[name] = key_of(things)
        return found

    def has_zeros(self, name: str) -> bool:
        """Enough of them for zero to mean "none"."""
        return self.facts[name].min == 0 and (sample(self.dataset)[name] == 0).mean() > 0.02

    def wholes_of(self, part: str) -> list[str]:
        """The amounts of its kind that it hardly ever exceeds, those that hold most other amounts first."""
        kind = (self.is_money(part), self.unit_of(part), "duration" in self.concept_of(part))
        alike = [
            name
            for name, sort in self.sorts.items()
            if sort == "flow"
            and (self.is_money(name), self.unit_of(name), "duration" in self.concept_of(name)) == kind
        ]
        rows = sample(self.dataset)[list(dict.fromkeys([part, *alike]))].head(_ROWS_COMPARED).astype(float)
        holders = [name for name in alike if name != part and (rows[part] > rows[name]).mean() < 0.02]
        return sorted(holders, key=lambda name: -round(rows.le(rows[name], axis=0).mean().gt(0.98).mean(), 1))

    def columns_of(self, concept: str) -> list[str]:
        own = [name for name in self.sorts if concept in self.concept_of(name)]
        return sorted(own, key=lambda name: self.concept_of(name).index(concept))

    @cached_property
    def quantities(self) -> list[str]:
        """The columns that may hold how many were sold, the likeliest first."""
        priced = [expression_columns(formula.expression)[0] for formula in self.card.derived.values()]
        names = dict.fromkeys([*priced, *self.columns_of("units_sold"), *self.columns_of("quantity")[::-1]])
        return list(filter(self.is_flow, names))

    @cached_property
    def flags(self) -> set[str]:
        """The columns of yes and no that stand for no known event."""
        return {
            e.columns[0]
            for e in self.card.events
            if e.concept is None and self.facts[e.columns[0]].distinct <= 2
        }

    @cached_property
    def people(self) -> list[str]:
        return [
            n
            for n in self.sorts
            if not self.is_measure(n)
            and n not in self.flags
            and any(concepts()[k].person for k in self.concept_of(n))
        ]


def facts_of(dataset: Dataset) -> TableFacts:
    return dataset.memo("table facts", lambda: TableFacts(dataset))
