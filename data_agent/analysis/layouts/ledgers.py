"""A ledger's amounts, and which of them are its budget and its actuals."""

from dataclasses import dataclass, field
from itertools import permutations
from typing import Any, Literal

import narwhals as nw
import numpy as np
import pandas as pd

from data_agent.analysis.layouts.names import ends_with_word, has_word, is_named, names_concept
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.cases import floats, in_memory, local_rows
from data_agent.glossary import concepts_named, is_a
from data_agent.glossary.concepts import Concept
from data_agent.glossary.words import tokens
from data_agent.language.text import distinct
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import labels, profile
from data_agent.tables.query.conditions import passes, tested_columns
from data_agent.tables.query.spec import Condition, Filter
from data_agent.tables.sides import side_of, sides_of

Section = Literal["income", "costs", "outside", "unknown"]
_SCORES = ("goals", "goals_against", "home_score", "away_score")
_MOST_TYPES = 15
_MOST_ITEMS = 2000


@dataclass(frozen=True)
class LedgerAmount:
    """A column, on the rows that pass `where`."""

    column: str
    where: list[Filter] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return [self.column, *tested_columns(self.where)]

    def values(self, dataset: Dataset) -> nw.Expr:
        values = nw.col(self.column).cast(nw.Float64)
        return nw.when(passes(dataset, self.where)).then(values) if self.where else values


@dataclass(frozen=True)
class Budget:
    planned: LedgerAmount
    actual: LedgerAmount
    types: str | None  # the column whose labels say revenue or cost
    items: str | None
    usual_side: Section  # of rows that say neither
    is_output: bool = False  # units made or sold, and not money
    placed: dict[Any, Section] = field(default_factory=dict)  # labels whose place in the list says which

    def section(self, label: Any) -> Section:
        return section_of(label) or self.placed.get(label, self.usual_side)

    @property
    def columns(self) -> list[str]:
        return distinct([*self.actual.columns, *self.planned.columns])


def section_of(label: Any) -> Section | None:
    # "Fixed assets" and "Gross profit" are outside the result. "Asset upkeep" is a cost.
    if has_word(label, "totals") or ends_with_word(label, "outside_result"):
        return "outside"
    side = side_of(str(label))
    if side == "out" or has_word(label, "outgoing"):
        return "costs"
    return "income" if side == "in" or has_word(label, "income") else None


def find_budget(dataset: Dataset, request: AnalysisRequest | None = None) -> Budget | None:
    """With a `request`, two columns that nothing names will do if they look like a plan and its outturn."""
    named = [name for name in (request.columns if request else []) if dataset.column(name).is_numeric]
    pair = _named_pair(dataset, named, is_asked=request is not None)
    pair = pair or _scenarios(dataset, named or main_amounts(dataset))
    pair = pair or (_alike_pair(dataset) if request else None)
    if pair is None:
        return None
    used = [*pair[0].columns, *pair[1].columns]
    groups, headers = label_columns(dataset, used), " ".join(used)
    items = max(groups, key=lambda name: _item_rank(dataset, name), default=None)
    # A department called Sales is not revenue.
    accounts = [name for name in groups if not names_concept(name, "department", "cost_center", "team")]
    typed = [name for name in accounts if _holds_types(dataset, name)]
    types = min(typed, key=lambda name: profile(dataset)[name].distinct, default=None)
    if has_word(headers, "outgoing") or (types and _rest_are_costs(dataset, types)):
        return Budget(*pair, types, items, "costs")
    if not types:
        has_unit = any(dataset.card.columns[amount.column].unit for amount in pair)
        is_output = not has_unit and any(names_concept(name, "quantity", "count", "output") for name in used)
        if is_output or has_word(headers, "income"):
            return Budget(*pair, None, items, "income", is_output)
        types = items if items in accounts else None
    if any(has_word(name, "outgoing") for name in groups) and not has_word(types or "", "income"):
        return Budget(*pair, types, items, "costs")
    return Budget(*pair, types, items, "unknown", placed=_placed(dataset, types) if types else {})


def _rest_are_costs(dataset: Dataset, name: str) -> bool:
    """Of a column that holds types: revenue is one label, so the others are none, or no label is revenue."""
    income = [label for label in labels(dataset, name) if section_of(label) == "income"]
    return all(is_named(label, "income_side") for label in income)


def _placed(dataset: Dataset, name: str) -> dict[Any, Section]:
    """A statement lists its revenue and then its costs, so a line's neighbours say which it is."""
    lines = list(local_rows(in_memory(dataset))[name].dropna().unique())
    income = [at for at, line in enumerate(lines) if section_of(line) == "income"]
    # Rent and consulting are usually paid for, but some firms sell them.
    usual = [at for at, line in enumerate(lines) if any(map(_is_paid_for, concepts_named(str(line))))]
    costs = sorted({*usual, *(at for at, line in enumerate(lines) if section_of(line) == "costs")})
    if not income:
        return dict.fromkeys(lines, "costs") if 2 * len(costs) >= len(lines) else {}
    if not costs or income[-1] > costs[0] or lines == sorted(lines):
        return {lines[at]: "costs" for at in costs if at > income[-1]}
    return {**dict.fromkeys(lines[: income[-1]], "income"), **dict.fromkeys(lines[costs[0] :], "costs")}


def _is_paid_for(concept: Concept) -> bool:
    return concept.of == "expense_category"


def _holds_types(dataset: Dataset, name: str) -> bool:
    """Whether its labels say revenue or cost."""
    if profile(dataset)[name].distinct > _MOST_TYPES:
        return False
    sides = [section_of(label) for label in labels(dataset, name)]
    has_revenue = any(is_named(label, "income_side") for label in labels(dataset, name))
    return has_revenue or sum(map(bool, sides)) > 0.6 * len(sides)


def flow_columns(dataset: Dataset) -> list[str]:
    return [c.name for c in dataset.with_role("measure") if c.is_numeric and c.unit != "%"]


def _named_pair(
    dataset: Dataset, named: list[str], *, is_asked: bool
) -> tuple[LedgerAmount, LedgerAmount] | None:
    if len(named) > 1:
        planned, actual = sorted(
            named[:2], key=lambda name: has_word(name, "actual") - has_word(name, "plan")
        )
        return LedgerAmount(planned), LedgerAmount(actual)
    names = [name for name in flow_columns(dataset) if not has_word(name, "derived")]
    plans = [name for name in names if _is_a_plan(dataset, name) and not has_word(name, "actual")]
    others = sorted(
        (n for n in names if not has_word(n, "plan")),
        key=lambda n: (n not in named, not has_word(n, "actual")),
    )
    for planned in plans:
        for actual in others:
            if dataset.column(planned).nature == "level" and not has_word(actual, "actual"):
                continue  # a budgeted salary or price is a term, and the figure beside it no outturn
            if not (is_asked or _is_an_outturn(dataset, actual, planned)):
                continue
            # A film's budget is no plan for its takings, and a plan for hours is none for pay.
            if _is_near(dataset, planned, actual, 3 if has_word(actual, "actual") else 1.25):
                return LedgerAmount(planned), LedgerAmount(actual)
    return None


def _is_an_outturn(dataset: Dataset, name: str, planned: str) -> bool:
    """Being near a target is not enough: it is called actual, or is money or the same thing and differs."""
    is_same_thing = set(tokens(name)) & set(tokens(planned))
    is_amount = dataset.card.columns[name].money or names_concept(name, "quantity", "output")
    rows = local_rows(in_memory(dataset))
    is_met_exactly = not (np.abs(floats(rows[name]) - floats(rows[planned])) > 0).any()
    return bool(has_word(name, "actual") or ((is_amount or is_same_thing) and not is_met_exactly))


def _is_a_plan(dataset: Dataset, name: str) -> bool:
    """Goals that were scored are no target."""
    card = dataset.card.columns.get(name)
    is_scored = card is not None and any(is_a(key, *_SCORES) for key in (card.concept, *card.qualifiers))
    return has_word(name, "plan") and not is_scored


def _is_near(dataset: Dataset, first: str, second: str, times: float) -> bool:
    rows = local_rows(in_memory(dataset))
    a, b = np.abs(floats(rows[first])), np.abs(floats(rows[second]))
    both = (a > 0) & (b > 0)
    return bool(both.any() and np.median(np.abs(np.log(a[both] / b[both]))) < np.log(times))


def _alike_pair(dataset: Dataset) -> tuple[LedgerAmount, LedgerAmount] | None:
    """Two amounts that move together, of which only the plan is in round numbers."""
    rows = local_rows(in_memory(dataset))
    amounts = {name: pd.Series(floats(rows[name])) for name in flow_columns(dataset)[:8]}
    is_round = {name: (values[values.abs() > 0] % 10 == 0).mean() > 0.8 for name, values in amounts.items()}
    for planned, actual in permutations(amounts, 2):
        alike = is_round[planned] and not is_round[actual] and _is_near(dataset, planned, actual, 1.25)
        if alike and amounts[planned].nunique() > 1 and amounts[planned].corr(amounts[actual]) > 0.8:
            return LedgerAmount(planned), LedgerAmount(actual)
    return None


def _scenarios(dataset: Dataset, amounts: list[str]) -> tuple[LedgerAmount, LedgerAmount] | None:
    """One column of amounts, and a label on each row that says which it is."""
    few = (
        c.name for c in dataset.with_role("category") if amounts and profile(dataset)[c.name].distinct <= 5
    )
    for name in few:
        label_of = {side: label for label, side in sides_of(labels(dataset, name)).items()}
        if "plan" in label_of:
            planned, actual = ([Condition(column=name, value=label_of[side])] for side in ("plan", "actual"))
            return LedgerAmount(amounts[0], [*planned]), LedgerAmount(amounts[0], [*actual])
    return None


def main_amounts(dataset: Dataset) -> list[str]:
    flows = [name for name in flow_columns(dataset) if not names_concept(name, "balance")]
    return sorted(flows, key=lambda name: not names_concept(name, "amount"))


def label_columns(dataset: Dataset, used: list[str]) -> list[str]:
    counts = profile(dataset)
    return [
        column.name
        for column in dataset.columns
        if column.type == "text"
        and column.name not in used
        and 1 < counts[column.name].distinct <= _MOST_ITEMS
        and not names_concept(
            column.name, "period", "year", "month", "quarter", "currency", "comment", "status"
        )
    ]


def _item_rank(dataset: Dataset, name: str) -> tuple[bool, bool, int]:
    is_code = all(
        any(map(str.isdigit, str(label))) and " " not in str(label) for label in labels(dataset, name)
    )
    return (
        not is_code,
        names_concept(name, "ledger_account") and not names_concept(name, "type"),
        profile(dataset)[name].distinct,
    )
