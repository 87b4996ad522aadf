"""The parts of a card that its metrics are made from, and which column stands for each concept."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from data_agent.glossary import Concept, concepts_named, is_a
from data_agent.glossary.families import listed
from data_agent.meaning.card import ColumnCard, Entity, Metric
from data_agent.meaning.evidence import TableEvidence, known
from data_agent.meaning.happenings import SURE, Happening
from data_agent.meaning.names import worded
from data_agent.meaning.row_shapes import Row
from data_agent.tables.profile import labels
from data_agent.tables.query.spec import Filter, Formula, Measure
from data_agent.tables.sides import sides_of

SUMS = ("sum", "sum_once", "sum_within")
_ALTERING = frozenset({"planned", "earlier", "averaged", "cumulative", "to_date", "negated"})


@dataclass(frozen=True)
class Candidate:
    """A metric, and its claim to lead: about 3 where a table that has it is surely about it."""

    metric: Metric
    score: float


@dataclass(frozen=True)
class CardContext:
    evidence: TableEvidence
    columns: dict[str, ColumnCard]
    row: Row
    entities: list[Entity]
    happenings: list[Happening]

    def count(self, where: list[Filter], name: str | None = None) -> Measure:
        """Of rows, or in an event log of the things that it is about."""
        function = "distinct" if self.row.counts else "count"
        return Measure(function=function, column=self.row.counts, where=where, name=name)

    def happening(self, key: str, beside: Collection[str] = ()) -> Happening | None:
        """`beside` is the columns that a formula already uses: both sides of a rate should come from them."""
        sure = (h for h in self.happenings if h.event.when and h.strength >= SURE)
        # Not being "employed" is attrition only among employees.
        found = (
            h for h in sure if is_a(h.event.concept, key) and (not h.is_absence or self._is_at_home(key))
        )
        return max(found, key=lambda h: (h.event.columns[0] in beside, h.event.concept == key), default=None)

    def _is_at_home(self, key: str | None) -> bool:
        concept = known(key)
        return concept is not None and self.evidence.topic.support(concept) >= 1

    def date(self, key: str) -> str | None:
        dates = [c for c in self.columns.values() if c.name in self.evidence.times and is_a(c.concept, key)]
        headers = self.evidence.headers
        dates = [date for date in dates if "earlier" not in headers[date.name].marks and "`" not in date.name]
        return min(dates, key=lambda c: (c.concept != key, len(c.qualifiers))).name if dates else None

    def column(self, key: str) -> ColumnCard | None:
        """The one measure that plainly is this. Shipping cost is a cost, but not the cost."""
        ranked = sorted(self._fillers.get(key, []), key=lambda filler: filler[0])
        is_tied = len(ranked) > 1 and ranked[0][0] == ranked[1][0] and ranked[0][0][0] > 0
        return ranked[0][1] if ranked and not is_tied else None

    def meaning(self, column: ColumnCard) -> str | None:
        """Its concept, where a bare "amount" is the row's own: revenue among sales, a deal's value."""
        return self._row_amount[1] if self._row_amount and column is self._row_amount[0] else column.concept

    def is_altered(self, column: ColumnCard) -> bool:
        """Whether its header makes it something other than its concept: "expected revenue", "refund cost"."""
        header, concept = self.evidence.headers[column.name], known(column.concept)
        if (
            not concept
            or not header.measure
            or "question" in header.marks
            or not header.others(header.measure)
        ):
            is_derived = bool(header.marks & {"averaged", "cumulative", "to_date"})
            return is_derived and concept is not None and concept.aggregate == "sum"
        outside = [
            m.concept for m in header.named if m.end <= header.measure.start or m.start >= header.measure.end
        ]
        rivals = [
            c for c in outside if c.kind in ("measure", "event") and c.key not in ("amount", "actual", "date")
        ]
        return bool(header.marks & _ALTERING or any(not listed(c.key, "harmless") for c in rivals))

    @cached_property
    def measures(self) -> list[ColumnCard]:
        return [c for c in self.columns.values() if c.aggregate and self.evidence.facts[c.name].present]

    @cached_property
    def is_of_weather(self) -> bool:
        return bool(self.measures) and listed(self.measures[0].concept, "weather")

    @cached_property
    def earlier_years(self) -> list[str]:
        """All but the latest of the years that headers name."""
        words = {word for column in self.measures for word in self.evidence.headers[column.name].words}
        return sorted(word for word in words if re.fullmatch(r"(19|20)\d\d", word))[:-1]

    @cached_property
    def wholes(self) -> set[str]:
        """Columns that are the sum of two or more beside them."""
        names = [column.name for column in self.measures if column.aggregate in SUMS][:60]
        if len(names) < 3:
            return set()
        values = np.nan_to_num(
            np.column_stack([self.evidence.numbers(name)[:40] for name in names]), posinf=0, neginf=0
        )

        def is_sum(whole: np.ndarray, parts: np.ndarray) -> bool:
            sums = parts.cumsum(axis=1)[:, 1:]
            agrees = (
                np.isclose(sums, whole[:, None], rtol=1e-4, atol=0.021)
                & (sums != parts[:, :1])
                & (whole != 0)[:, None]
            )
            return bool((agrees.mean(axis=0) > 0.7).any())

        return {
            name
            for at, name in enumerate(names)
            if is_sum(values[:, at], values[:, :at][:, ::-1]) or is_sum(values[:, at], values[:, at + 1 :])
        }

    @cached_property
    def sided(self) -> dict[str, str]:
        """Amounts that a label sets against each other, with that label's column."""
        dataset = self.evidence.dataset
        holders = {column.name: column.side_column or column.unit_column for column in dataset.columns}
        return {
            name: holder for name, holder in holders.items() if holder and sides_of(labels(dataset, holder))
        }

    @cached_property
    def _fillers(self) -> dict[str, list[tuple[tuple[int, bool, int], ColumnCard]]]:
        fillers: dict[str, list[tuple[tuple[int, bool, int], ColumnCard]]] = {}
        for column in (column for column in self.measures if "`" not in column.name):
            header, facts = self.evidence.headers[column.name], self.evidence.facts[column.name]
            own = known(self.meaning(column))
            others = "" if "question" in header.marks else header.others(header.measure)
            unknown = len(others) if "".join(others).isascii() else (len(others) + 1) // 2
            if is_each := self._is_per_unit(column):
                own, unknown = known("unit_price"), 0
            if (
                not own
                or unknown > 1
                or (self.is_altered(column) and not is_each)
                or facts.min == facts.max == 0
            ):
                continue
            concept: Concept | None = own
            while concept:
                if own.lead >= concept.lead and (
                    concept is own or concept.key not in ("count", "measurement")
                ):
                    fillers.setdefault(concept.key, []).append(
                        ((unknown, concept is not own, -own.lead), column)
                    )
                concept = known(concept.is_a)
        return fillers

    def _is_per_unit(self, column: ColumnCard) -> bool:
        words = self.evidence.headers[column.name].words
        is_each = words[-2:] == ("per", "unit") or (
            words[-2:-1] == ("per",) and column.concept == "unit_price"
        )
        return is_a(column.concept, "price") and is_each

    @cached_property
    def _row_amount(self) -> tuple[ColumnCard, str] | None:
        headers = self.evidence.headers
        bare = [
            column
            for column in self.measures
            if column.concept in ("amount", "value", "subtotal")
            and column.aggregate in SUMS
            and not self.is_altered(column)
            if len(headers[column.name].others(headers[column.name].measure)) <= 1
        ]
        if not bare:
            return None
        column = max(
            bare,
            key=lambda c: (
                c.concept != "subtotal",
                c.aggregate == "sum",
                self.evidence.facts[c.name].total or 0,
            ),
        )
        own = (c for noun in ("amount", "value") for c in concepts_named(f"{self.row.name.en} {noun}"))
        key = next((concept.key for concept in own if concept.kind == "measure"), "amount")
        has_a_margin = any(is_a(other.concept, "cogs", "gross_profit") for other in self.columns.values())
        if (key == "amount" and self.sells) or (key == "invoice_amount" and has_a_margin):
            key = "revenue"
        family = "revenue" if is_a(key, "revenue") else key
        is_taken = any(is_a(other.concept, family) for other in self.columns.values() if other not in bare)
        return None if is_taken or key == "amount" else (column, key)

    @cached_property
    def sells(self) -> bool:
        """Whether its rows are sales, and not purchases, stock or a ledger."""
        named = [column.concept for column in self.columns.values()]
        titled = [m.concept.key for title in self.evidence.titles for m in (*title.named, title.measure) if m]
        is_for = 2 * any(is_a(key, "revenue") for key in titled) + is_a(
            self.row.concept, "order", "order_line"
        )
        is_for += sum(
            any(is_a(key, sign) for key in named) for sign in ("customer", "product", "store", "salesperson")
        )
        is_for += any(is_a(key, "product", "price") for key in named)
        against = sum(listed(key, "not_sales") for key in {*named, *titled, self.row.concept})
        return is_for > 1 + 2 * against

    @cached_property
    def lone_price(self) -> ColumnCard | None:
        """Of sales that are of one thing each, so that their prices add up to the revenue."""
        price = self.column("sale_price") or self.column("price")
        is_of_sales = self.row.name == worded("sale") or is_a(self.row.concept, "order", "order_line")
        is_of_sales = is_of_sales or bool(self.date("purchased") and listed(self.row.concept, "records"))
        has_amounts = any(
            c.aggregate in SUMS and (c.money or is_a(c.concept, "quantity", "count")) for c in self.measures
        )
        return (
            price if is_of_sales and self.evidence.times and not (has_amounts or self.row.is_series) else None
        )

    @property
    def lone_count(self) -> ColumnCard | None:
        """On the line of an order, a bare "count" is its quantity."""
        is_wanted = is_a(self.row.concept, "order_line") and not self.column("quantity")
        return self.column("count") if is_wanted else None

    @cached_property
    def derived(self) -> dict[str, Formula]:
        """Quantity times price, less a discount given as a fraction, unless a column already holds it."""
        quantity = self.column("units_sold") or self.column("quantity")
        price = self.column("unit_price") or self.column("price")
        if not quantity or not price or quantity.aggregate not in SUMS or price.aggregate != "mean":
            return {}
        amounts = [c for c in self.measures if c.money and c.aggregate in SUMS]
        product = self.evidence.numbers(quantity.name) * self.evidence.numbers(price.name)
        is_held = any(
            np.isclose(self.evidence.numbers(c.name), product, rtol=0.01).mean() > 0.5 for c in amounts
        )
        totals = [c for c in amounts if is_a(self.meaning(c), "revenue") or c.concept in ("amount", "value")]
        by_line = [
            c for c in totals if c.aggregate != "sum_once" and self.evidence.facts[c.name].missing_share < 0.2
        ]
        if is_held or by_line:
            return {}
        expression, discount = f"`{quantity.name}` * `{price.name}`", self.column("discount")
        facts = self.evidence.facts[discount.name] if discount else None
        if discount and facts and facts.holds_fractions and facts.min < 0.5:
            expression += f" * (1 - coalesce(`{discount.name}`, 0))"
        key = "revenue" if self.sells else "amount"
        name = key if key not in self.columns else f"line {key}"
        return {key: Formula(name=name, expression=expression)}
