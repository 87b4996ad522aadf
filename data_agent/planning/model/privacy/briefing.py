"""A table's card, as a model is told it."""

import math
from dataclasses import dataclass
from typing import Any

from data_agent.glossary.concepts import concepts
from data_agent.language.date_names import may_be_a_year
from data_agent.meaning.card import Card, ColumnCard, Metric
from data_agent.meaning.describe import card_of
from data_agent.planning.model.privacy.columns import SMALLEST_GROUP
from data_agent.planning.model.privacy.masking import Mask
from data_agent.planning.model.privacy.results import as_json
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.formulas.expression import spelt_out
from data_agent.tables.output import plain
from data_agent.tables.profile import labels, profile
from data_agent.tables.time.fiscal import known_fiscal_year
from data_agent.tables.wording.describe import describe_filters

_MOST_METRICS = 10
_MOST_LABELS = 10_000
_LONGEST_LABEL = 60
_AGGREGATES = {
    "sum": "adds up",
    "mean": "usually averaged",  # also of flags, counts and lengths of time, which may well be added up
    "last": "a balance: take last",
    "increase": "a counter: take increase",
    "ratio": "a ratio: use its metric",
    "sum_once": "repeated on the rows of one {entity}",
    "sum_within": "adds up only within one unit or kind",
}


@dataclass(frozen=True)
class TableWriter:
    mask: Mask
    labels: int  # of each category
    columns: int

    def table(self, name: str, table: Dataset, request: str) -> str:
        card = card_of(table)
        ranked = sorted(table.columns, key=lambda column: column.name.casefold() not in request.casefold())
        kept = {column.name for column in ranked[: self.columns]}
        size = "" if self.mask.level == "schema" else f"{table.rows} rows, "
        lines = [f"Table {as_json(name)}: {size}one per {card.row.en}."]
        lines += [self._column(table, card, column) for column in table.columns if column.name in kept]
        if left_out := len(table.columns) - len(kept):
            lines.append(f"and {left_out} more columns")
        if self.mask.level != "schema" and (fiscal := known_fiscal_year(table)):
            named = "starts" if fiscal.named_by_start else "ends"
            lines.append(f"Fiscal years: year_start {fiscal.first_month}; FY2024 {named} in 2024.")
        metrics = [metric for metric in card.metrics if not _is_obvious(metric)][
            : min(_MOST_METRICS, self.labels)
        ]
        if metrics:
            lines += [
                "Metrics:",
                *(f"- {as_json(self.mask.text(m.name.en))}: {self._definition(table, m)}" for m in metrics),
            ]
        return "\n".join(lines)

    def _column(self, table: Dataset, card: Card, column: Column) -> str:
        described = card.columns[column.name]
        about = [
            column.type,
            "main date" if column.name == card.date else "id" if column.role == "id" else "",
            "private" if column.name in self.mask.private else "",
            _how_it_aggregates(described, column),
            f"unit in {as_json(column.unit_column)}" if column.unit_column else "",
        ]
        if self.mask.level != "schema" and self.labels:
            facts = profile(table)[column.name]
            about.append("fractions" if column.unit == "%" else described.unit or column.unit or "")
            about.append(f"{facts.missing} blank" if facts.missing else "")
            about.append(self._values(table, card, column))
            if described.total_labels and column.name in self.mask.public:
                about.append(f"{as_json(described.total_labels)} total the others")
        return f"- {as_json(column.name)}: {', '.join(filter(None, about))}"

    def _values(self, table: Dataset, card: Card, column: Column) -> str:
        facts = profile(table)[column.name]
        if column.name in self.mask.private or (
            column.role not in ("measure", "date") and facts.distinct > _MOST_LABELS
        ):
            return f"{facts.distinct} values"
        if column.role in ("measure", "date"):
            return self._range(plain(facts.min), plain(facts.max), facts.present, column.name == card.date)
        known = card.columns[column.name].order or [plain(value) for value in labels(table, column.name)]
        shown = [
            value[:_LONGEST_LABEL] if isinstance(value, str) else value for value in known[: self.labels]
        ]
        return as_json(shown) + (f" of {len(known)}" if len(known) > len(shown) else "")

    def _range(self, low: Any, high: Any, present: int, is_main_date: bool) -> str:
        """The ends of a column are the values of two rows, so they are given roughly."""
        if self.mask.level == "rows" or is_main_date:
            return f"{low} to {high}"
        if present < SMALLEST_GROUP or low is None:
            return ""
        if isinstance(low, str):
            return f"{low[:7]} to {high[:7]}"
        return f"within {-_rounded_up(-low):.15g} to {_rounded_up(high):.15g}"

    def _definition(self, table: Dataset, metric: Metric) -> str:
        parts = {}
        for measure in metric.measures:
            where = f" where {describe_filters(table, measure.where, 'en')}" if measure.where else ""
            parts[measure.label] = f"{measure.function}({measure.column or '*'}{where})"
        text = spelt_out(metric.formula, parts) if metric.formula else parts[metric.measures[0].label]
        derived = [
            f"{formula.name} = {formula.expression}" for formula in metric.derive if "(" not in formula.name
        ]
        return self.mask.text("; ".join([text, *derived]))


def _how_it_aggregates(described: ColumnCard, column: Column) -> str:
    concept = concepts().get(described.concept or "")
    is_on_a_scale = column.unit == "%" or (concept and concept.unit in ("share", "score"))
    if described.aggregate == "mean" and is_on_a_scale:
        return "never sum"
    return _AGGREGATES.get(described.aggregate or "", "").format(entity=described.entity or column.once_per)


def _is_obvious(metric: Metric) -> bool:
    """One aggregate of one column, which the column's own line already gives."""
    return not (metric.formula or metric.derive or metric.measures[0].where)


def _rounded_up(value: float) -> float:
    """To one significant digit, unless it is as small as a year or a rating."""
    if value == 0 or may_be_a_year(abs(value)):
        return value or 0
    step = 10 ** math.floor(math.log10(abs(value)))
    return round(math.ceil(value / step) * step, 12)
