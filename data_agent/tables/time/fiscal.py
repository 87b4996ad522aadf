"""Fiscal years: when a table's own begin, and what they are called."""

import re
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import pandas as pd

from data_agent.glossary import tokens
from data_agent.language import Language, say, vocabulary
from data_agent.language.date_names import full_year
from data_agent.tables.dataset import Column, Dataset, collect
from data_agent.tables.time.dates import floor, local_time, months_between
from data_agent.tables.time.periods import Grain, Period

_LABEL = re.compile(r"\D*(\d{4}|\d\d)(?:\.0)?(?:\s*[-/–]\s*(\d{4}|\d\d))?\D*")
_MOST_YEARS = 300


@dataclass(frozen=True)
class YearName:
    """ "FY24" is (2024, False). "2023/24" is (2024, True): it says itself that the year ends in 2024."""

    year: int
    is_end: bool = False

    @classmethod
    def of(cls, label: Any) -> "YearName | None":
        found = _LABEL.fullmatch(str(label))
        if not found:
            return None
        year = full_year(found[1])
        if found[2]:
            return cls(year + 1, True) if int(found[2]) % 100 == (year + 1) % 100 else None
        return cls(year)


@dataclass(frozen=True)
class FiscalYear:
    first_month: int
    named_by_start: bool = False  # as in Japan and in much of retail. Elsewhere FY2024 ends in 2024.

    def named(self, name: YearName) -> Period:
        starts_then = self.first_month == 1 or (self.named_by_start and not name.is_end)
        return Period.of_months(name.year - (not starts_then), self.first_month, 12, self.first_month)


def name_fiscal(start: pd.Timestamp, grain: Grain, year_start: int, language: Language) -> str:
    """The year or quarter that begins at `start`: "FY2023/24", "Q2 FY2023/24"."""
    first = floor(start, "year", year_start)
    years = f"{first.year}/{(first.year + 1) % 100:02}"
    quarter = months_between(first, start) // 3 + 1
    return say(f"calendar.period_{grain}", language, years=years, quarter=quarter)


def end_months(year_start: int, language: Language) -> dict[str, str]:
    names = say("query.names_month", language).split("|")
    return {"first": names[year_start - 1], "last": names[year_start - 2]}


def fiscal_column(dataset: Dataset) -> str | None:
    """The column of each row's fiscal year: its header says so, or it is a "Year" of labels such as FY24."""
    pattern = vocabulary("calendars")["fiscal_name"]

    def is_one(column: Column) -> bool:
        if column.type != "datetime" and re.fullmatch(pattern, "".join(tokens(column.name))):
            return True
        labels = _labels(dataset, column.name) if column.type == "text" and column.meaning == "year" else []
        return bool(labels) and all(re.search(pattern, label.lower()) for label in labels)

    def find() -> str | None:
        years = [column for column in dataset.columns if column.meaning == "year"]
        # "Approval FY" will do where it is the only one.
        named = [c.name for c in years if re.search(pattern, "".join(tokens(c.name)))]
        return next((c.name for c in dataset.columns if is_one(c)), named[0] if len(named) == 1 else None)

    return dataset.memo("fiscal column", find)


def _labels(dataset: Dataset, name: str) -> list[Any]:
    return collect(dataset.frame.select(nw.col(name)).drop_nulls().unique().head(_MOST_YEARS))[name].tolist()


def fiscal_labels(dataset: Dataset) -> dict[Any, YearName]:
    """That column's values, and the year that each names."""

    def read() -> dict[Any, YearName]:
        name = fiscal_column(dataset)
        labels = _labels(dataset, name) if name else []
        return {label: year for label in labels if (year := YearName.of(label))}

    return dataset.memo("fiscal labels", read)


def known_fiscal_year(dataset: Dataset) -> FiscalYear | None:
    """The one that the user set, or else the one that the table shows. January is never assumed."""
    shown, month = shown_fiscal_year(dataset), dataset.card.fiscal_start
    is_set = month != 1 or dataset.source.corrections.get("fiscal_start")
    return FiscalYear(month, bool(shown and shown.named_by_start)) if is_set else shown


def shown_fiscal_year(dataset: Dataset) -> FiscalYear | None:
    """The only one that gives every row the fiscal year it has. Years of 52 or 53 weeks have none."""

    def infer() -> FiscalYear | None:
        name, date, labels = fiscal_column(dataset), dataset.card.date, fiscal_labels(dataset)
        if not (name and date and labels) or dataset.column(date).type != "datetime":
            return None
        month = local_time(dataset, date).dt.truncate("1mo")
        pairs = collect(dataset.frame.select(label=nw.col(name), month=month).unique())
        pairs = pairs[pairs["label"].isin(list(labels))]
        if pairs.empty or pairs["month"].isna().any():
            return None
        years, months = pairs["label"].map(lambda label: labels[label].year).astype(int), pairs["month"].dt
        fitting = [
            FiscalYear(first, by_start)
            for first in range(1, 13)
            for by_start in ((False, True) if first > 1 else (False,))
            if (months.year - (months.month < first) + (first > 1 and not by_start) == years).all()
        ]
        return fitting[0] if len(fitting) == 1 else None

    return dataset.memo("fiscal year", infer)
