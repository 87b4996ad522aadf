"""A step's result as a reply refers to it: its labels, its figures, and the cell that a citation names."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, get_args

from data_agent.analysis.wording.units import in_unit, stated_unit
from data_agent.core.results import Outcome, StepResult, Table
from data_agent.glossary.words import normalised, whole_words
from data_agent.language import Language, say, vocabulary
from data_agent.language.date_names import english_months, full_month_name
from data_agent.language.formats import format_cell, format_number
from data_agent.meaning.card import Direction
from data_agent.meaning.describe import card_of
from data_agent.planning.model.arguments import entries
from data_agent.planning.model.grounding.words import Ungrounded
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import labels, profile
from data_agent.tables.time.periods import Grain

SEARCHED_ROWS = 500  # whose labels are looked for in a reply
_TIME_STYLES = (*get_args(Grain), "time")
_CHANGE = re.compile(
    r"(?i)change|growth|delta|(?<![a-z])(?:gain|jump|rise|increase|uplift)(?![a-z])|变化|增[长量幅速]|涨幅"
)
_PLAIN_WORDS = {"total", "average", "mean", "number", "count", "rate", "share", "change", "growth", "with"}


@dataclass(frozen=True, eq=False)
class Sheet:
    result: StepResult
    outcome: Outcome
    dataset: Dataset | None  # that the step worked on
    language: Language

    @cached_property
    def table(self) -> Table:
        return self.outcome.table or Table(columns=[], rows=[])

    @cached_property
    def names(self) -> list[str]:
        """The columns as the query calls them, which a reply written before the table is seen must use."""
        first = list(self.outcome.facts.get("first", {}))
        pivots = any(entry.get("pivot") for entry in entries(self.result.args))
        return first if len(first) == len(self.table.columns) and not pivots else self.table.columns

    @cached_property
    def label_columns(self) -> list[int]:
        table = self.table
        grouped = {
            group.get("name") or group.get("column")
            for entry in entries(self.result.args)
            for group in entry.get("groups", [])
        }
        grouped |= self._sql_groups()
        return [
            at
            for at, name in enumerate(table.columns)
            if self.names[at] in grouped
            or table.styles.get(name) in ("label", *_TIME_STYLES)
            or any(isinstance(row[at], str | bool) for row in table.rows[:SEARCHED_ROWS])
        ]

    def _sql_groups(self) -> set[str]:
        """Numbers that lead a grouped SQL result and tell its rows apart, such as ratings."""
        table, sql = self.table, str(self.result.args.get("sql", ""))
        if len(table.columns) < 2 or not re.search(r"(?i)group\s+by", sql) or len(table.rows) < 2:
            return set()
        return {table.columns[0]}

    @cached_property
    def figure_columns(self) -> list[int]:
        return [at for at in range(len(self.table.columns)) if at not in self.label_columns]

    @cached_property
    def time_column(self) -> int | None:
        return next((at for at in self.label_columns if self._is_time(at)), None)

    def _is_time(self, column: int) -> bool:
        first = str(self.table.rows[0][column]) if self.table.rows else ""
        return self.style(column) in _TIME_STYLES or bool(re.fullmatch(r"(19|20)\d\d(-\d\d)?", first))

    @cached_property
    def is_wide(self) -> bool:
        """Its headings are labels too, so a ranking may run along a row."""
        numbered = [at for at in self.figure_columns if re.search(r"\d", self.table.columns[at])]
        return len(numbered) > 2 or any(entry.get("pivot") for entry in entries(self.result.args))

    def style(self, column: int) -> str | None:
        return self.table.styles.get(self.table.columns[column])

    def is_change(self, column: int) -> bool:
        return self.style(column) == "growth" or bool(_CHANGE.search(self.table.columns[column]))

    def figure(self, row: int, column: int) -> float | None:
        value = self.table.rows[row][column]
        return value if type(value) in (int, float) else None

    def good(self, column: int) -> Direction | None:
        source = self.table.sources.get(self.table.columns[column], "")
        described = card_of(self.dataset).columns.get(source) if self.dataset else None
        return described.good if described else None

    def is_named_in(self, column: int, text: str) -> bool:
        words = filter(str.isalpha, whole_words(self.table.columns[column]))
        parts = [word for word in words if len(word) >= (3 if word.isascii() else 2)]
        stems = {part.removeprefix("总").removeprefix("平均") for part in set(parts) - _PLAIN_WORDS}
        return any(stem.removesuffix("s") in normalised(text).lower() for stem in stems if stem)

    def unit(self, column: int) -> str:
        name, dataset = self.table.columns[column], self.dataset
        source = self.table.sources.get(name)
        if (
            dataset is None
            or source not in dataset.names
            or self.style(column)
            or column in self.label_columns
        ):
            return ""
        return stated_unit(dataset, dataset.column(source))

    def shown(self, row: int, column: int) -> str:
        if (value := self.figure(row, column)) is not None and (unit := self.unit(column)):
            return in_unit(value, unit, format_number)
        return format_cell(self.table.rows[row][column], self.style(column), self.language)

    @cached_property
    def spellings(self) -> dict[tuple[str, int], frozenset[int]]:
        """By the way it is written and its column, the rows that a label names."""
        found = defaultdict(set)
        for row in range(min(len(self.table.rows), SEARCHED_ROWS)):
            for column in self.label_columns:
                for spelling in self._spellings(row, column):
                    found[spelling, column].add(row)
        return {key: frozenset(rows) for key, rows in found.items() if key[0].strip()}

    def _spellings(self, row: int, column: int) -> Iterator[str]:
        value, style = self.table.rows[row][column], self.style(column)
        yield self.shown(row, column)
        if re.search("(?i)gender|sex|性别", self.names[column] + self.table.columns[column]):
            yield from vocabulary("replies")["spelt_out"].get(str(value).lower(), [])
        if isinstance(value, float) and 0 <= value <= 1:
            yield from (f"{value * 100:g}%", f"{value:g}")
        if month := english_months().get(str(value).lower()):
            yield full_month_name(month)
        if style in _TIME_STYLES and re.match(r"\d{4}-\d\d-\d\d", str(value)):
            yield from _dates(datetime.fromisoformat(value), style)
        elif re.fullmatch(r"[12]\d{3}-(0[1-9]|1[0-2])", str(value)):
            yield from _dates(datetime.fromisoformat(f"{value}-01"), "month")

    def left_out(self, column: int) -> dict[str, bool]:
        """For each category that the step was narrowed to, its labels, and whether each one was left out."""
        if self.dataset is None:
            return {}
        args, heading = self.result.args, self.table.columns[column]
        measures = [
            m for entry in entries(args) for m in entry.get("measures", []) if m.get("name") == heading
        ]
        tests = [
            test
            for entry in (*entries(args), *measures)
            for test in entry.get("where" if entry in measures else "filters", [])
            if test.get("op", "==") in ("==", "in") and not test.get("negate")
        ]
        kept = {
            str(value).casefold() for test in tests for value in (test.get("value"), *test.get("values", []))
        }
        kept |= {text.casefold() for text in re.findall(r"(?<![!<>])=\s*'([^']+)'", args.get("sql", ""))}
        narrowed: dict[str, bool] = {}
        for category in self.dataset.with_role("category") if kept else []:
            if category.type == "text" and profile(self.dataset)[category.name].distinct <= SEARCHED_ROWS:
                known = {label: label.casefold() not in kept for label in labels(self.dataset, category.name)}
                narrowed |= {} if all(known.values()) else known
        return narrowed

    def thresholds(self) -> Iterator[tuple[float, str]]:
        """Each number that a column was tested against, with the header and unit that it is to be read in."""
        sources = dict(zip(self.names, map(self.table.sources.get, self.table.columns), strict=True))
        for test in entries(self.result.args):
            name = str(test.get("column"))
            name, dataset = sources.get(name) or name, self.dataset
            unit = stated_unit(dataset, dataset.column(name)) if dataset and name in dataset.names else ""
            for value in (test.get("value"), *test.get("values", []), *test.get("edges", [])):
                if isinstance(value, int | float):
                    yield value, f"{name} {unit}"

    def cell(self, path: str) -> "Cell":
        """`path` is a column, after a row's number, its label or "last" unless there is only one row."""
        columns = {
            name.casefold(): at for names in (self.names, self.table.columns) for at, name in enumerate(names)
        }
        for cut in [-1, *(at for at, character in enumerate(path) if character == ".")]:
            column = columns.get(path[cut + 1 :].strip().casefold())
            if column is not None and (row := self._row(path[: max(cut, 0)].strip())) is not None:
                return Cell(self, row, column)
        raise Ungrounded(
            f"{{{{{self.result.id}.{path}}}}} names no cell. Write the step, the row and one of the columns "
            + json.dumps(self.table.columns[:12], ensure_ascii=False)
        )

    def _row(self, name: str) -> int | None:
        count = len(self.table.rows)
        if not name or name == "last":
            return count - 1 if count == 1 or (name and count and not self.table.total_rows) else None
        if name.isdecimal() and 1 <= int(name) <= count:
            return int(name) - 1
        named = (rows for (text, _), rows in self.spellings.items() if text.casefold() == name.casefold())
        return next((min(rows) for rows in named if len(rows) == 1), None)


@dataclass(frozen=True)
class Cell:
    sheet: Sheet
    row: int
    column: int

    @property
    def figure(self) -> float | None:
        return None if self.column in self.sheet.label_columns else self.sheet.figure(self.row, self.column)


def _dates(time: datetime, style: str | None) -> Sequence[str]:
    month, year, day = full_month_name(time.month), time.year, time.day
    if style == "year":
        return []
    if style == "quarter":
        quarter = (time.month + 2) // 3
        return [f"Q{quarter} {year}", f"{year} Q{quarter}", f"Q{quarter}", str(year)]
    months = [f"{month} {year}", f"{month[:3]} {year}", f"{time:%Y-%m}", month, month[:3], f"{time.month}月"]
    days = [
        f"{day} {month}",
        f"{day} {month[:3]}",
        f"{month} {day}",
        f"{time:%Y-%m-%d}",
        f"{time.month}月{day}日",
    ]
    return [*months, f"{year}年{time.month}月", str(year), *([] if style == "month" else days)]


def is_missing_label(value: Any, language: Language) -> bool:
    return value is None or value == say("common.missing", language)
