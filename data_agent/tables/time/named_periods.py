"""Time in a table with no date: a column of years, one of periods such as Jan or Q3, or both."""

import re
from collections.abc import Sequence
from itertools import pairwise

import narwhals as nw
import pandas as pd

from data_agent.language.date_names import month_number, quarter_number
from data_agent.tables.dataset import Column

_MOST_NAMES = 60
_PERIODS_IN_A_YEAR = 10**9  # more than any period's number, even 20240131


def named_periods(columns: Sequence[Column], sample: pd.DataFrame) -> list[Column]:
    """The year and then the period within it, where their order is known."""

    def is_ordered(column: Column) -> bool:
        labels = sample[column.name].dropna().unique() if column.name in sample else []
        return len(labels) > 0 and (column.is_numeric or _numbers(labels) is not None)

    found = [
        [c for c in columns if c.role == "category" and c.meaning == meaning and is_ordered(c)]
        for meaning in ("year", "period")
    ]
    # Quarters beside months say nothing more.
    return [max(own, key=lambda column: sample[column.name].nunique()) for own in found if own]


def period_order(periods: Sequence[Column], sample: pd.DataFrame) -> nw.Expr:
    """A number that rises with time."""
    *years, finest = [_place(column, sample, may_wrap=len(periods) == 1) for column in periods]
    return years[0] * _PERIODS_IN_A_YEAR + finest if years else finest


def _place(column: Column, sample: pd.DataFrame, may_wrap: bool) -> nw.Expr:
    if column.is_numeric:
        return nw.col(column.name).cast(nw.Float64)
    labels = sample[column.name].dropna().unique()
    numbers = _numbers(labels) or []
    falls = [(earlier, later) for earlier, later in pairwise(numbers) if later < earlier]
    # April to March: with no year beside them, the file's order tells which January is meant.
    if may_wrap and falls in ([(12, 1)], [(4, 1)]):
        numbers = list(range(len(labels)))
    text = nw.col(column.name).cast(nw.String)
    return nw.coalesce(
        nw.when(text == str(label)).then(float(number)) for label, number in zip(labels, numbers, strict=True)
    )


def _numbers(labels: Sequence[object]) -> list[int] | None:
    """Each label's number, if all have one: 3 for Mar, Q3, 3月 or Week 3, and 2023 for 2023/24."""
    if len(labels) > _MOST_NAMES:
        return None
    numbers = []
    for label in (str(label).strip().lower() for label in labels):
        digits = re.fullmatch(r"\D*(\d{1,8})(?:(?<=\d{4})[-/]\d+)?\D*", label)
        number = int(digits[1]) if digits else month_number(label) or quarter_number(label)
        if number is None:
            return None
        numbers.append(number)
    return numbers if len(set(numbers)) == len(numbers) else None
