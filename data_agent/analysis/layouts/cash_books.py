"""Where a bank or wallet export keeps its money in and its money out."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from data_agent.analysis.layouts.ledgers import LedgerAmount, flow_columns, label_columns, main_amounts
from data_agent.analysis.layouts.names import names_concept
from data_agent.analysis.study.cases import floats, in_memory, local_rows
from data_agent.glossary import is_a
from data_agent.language.text import distinct
from data_agent.meaning.ledgers import by_sign, has_two_sides
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import profile

_JOURNAL = ("account_type", "ledger_account", "journal_entry")


@dataclass(frozen=True)
class CashBook:
    money_in: LedgerAmount
    money_out: LedgerAmount
    items: str | None

    @property
    def columns(self) -> list[str]:
        return distinct([*self.money_out.columns, *self.money_in.columns])


def find_cash_book(dataset: Dataset, *, asked: bool = False) -> CashBook | None:
    sides = (
        _from_card(dataset, "money_in", "money_out")
        or _two_columns(dataset, asked)
        or _by_sign(dataset, asked)
    )
    if asked or not _is_journal(dataset):
        sides = sides or _from_card(dataset, "credit", "debit")
    if sides is None:
        return None
    groups = label_columns(dataset, [*sides[0].columns, *sides[1].columns])
    # Two labels only say which side a row is on.
    recurring = [name for name in groups if 2 < profile(dataset)[name].distinct <= dataset.rows / 2]
    items = max(
        recurring,
        key=lambda name: (names_concept(name, "category"), names_concept(name, "payee", "description")),
        default=None,
    )
    return CashBook(*sides, items)


def _two_columns(dataset: Dataset, asked: bool) -> tuple[LedgerAmount, LedgerAmount] | None:
    """Each row fills one of them. In a journal they balance, and then neither is money in."""
    rows = local_rows(in_memory(dataset))
    amounts = {name: np.nan_to_num(floats(rows[name])) for name in flow_columns(dataset)[:6]}
    for pair in combinations(amounts, 2):
        a, b = (amounts[name] for name in pair)
        totals = [abs(profile(dataset)[name].total or 0) for name in pair]
        if np.mean((a != 0) != (b != 0)) < 0.95 or not all(totals) or np.isclose(totals[0], totals[1]):
            continue
        for inward, outward, sign in ((*pair, 1), (*pair[::-1], -1)):
            named = names_concept(inward, "money_in", "credit") and names_concept(
                outward, "money_out", "debit", "spend"
            )
            if named or _has_running_balance(dataset, sign * (np.abs(a) - np.abs(b))):
                return (
                    (LedgerAmount(inward), LedgerAmount(outward))
                    if asked or not _is_journal(dataset)
                    else None
                )
    return None


def _is_journal(dataset: Dataset) -> bool:
    return any(is_a(column.concept, *_JOURNAL) for column in dataset.card.columns.values())


def _has_running_balance(dataset: Dataset, moves: np.ndarray) -> bool:
    """Whether a column changes by these amounts from row to row, oldest first or newest first."""
    local = in_memory(dataset)
    if not 5 < local.rows == dataset.rows:
        return False
    steps = (
        np.diff(floats(local_rows(local)[name]))
        for name in flow_columns(dataset)
        if not names_concept(name, "price")
    )
    return any(
        np.mean(np.abs(gap) < 0.011) > 0.9 for step in steps for gap in (step - moves[1:], step + moves[:-1])
    )


def _from_card(dataset: Dataset, *keys: str) -> tuple[LedgerAmount, LedgerAmount] | None:
    """Two of the card's totals, each over the rows that a label or a sign picks out."""
    totals = {
        metric.key: metric.measures[0]
        for metric in reversed(dataset.card.metrics)
        if len(metric.measures) == 1
    }
    found = [
        LedgerAmount(total.column, total.where)
        for key in keys
        if (total := totals.get(key)) and total.column and total.where
    ]
    return (found[0], found[1]) if len(found) == 2 else None


def _by_sign(dataset: Dataset, asked: bool) -> tuple[LedgerAmount, LedgerAmount] | None:
    for name in main_amounts(dataset)[:2]:
        values = floats(local_rows(in_memory(dataset))[name])
        is_taken_as_one = asked and names_concept(name, "amount") and has_two_sides(values, is_ledger=True)
        has_both = (values < 0).any() and (values > 0).any()
        if is_taken_as_one or (has_both and _has_running_balance(dataset, values)):
            gained, spent = by_sign(name)
            return LedgerAmount(name, [gained]), LedgerAmount(name, [spent])
    return None
