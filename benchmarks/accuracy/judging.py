"""Whether a reading gives an example's answer. Each query is run once, and its verdict kept on disk."""

import datetime
import decimal
import hashlib
import itertools
import json
import math
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

import data_agent
from benchmarks.accuracy.layouts import Example, Layout
from data_agent.charts.choose import chart_for
from data_agent.cleaning.clean import clean
from data_agent.core.errors import DataAgentError
from data_agent.planning.grammar.table import facts_of
from data_agent.planning.parse import Question
from data_agent.planning.trying import answer_on
from data_agent.tables.dataset import Dataset
from data_agent.tables.formulas.expression import expression_columns
from data_agent.tables.query.conditions import tested_columns, tests_in
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.result import QueryResult
from data_agent.tables.query.spec import Condition, Query
from data_agent.tables.wording.render import figures_of

WORK = Path(__file__).parents[1] / ".work" / "accuracy"
_SPARE_COLUMNS = 5  # an answer may carry this many beyond those asked for
_AGGREGATE = re.compile(r"(?i)\b(sum|avg|count|median)\(")
_SUBQUERY = re.compile(r"\(select [^()]*(\([^()]*\)[^()]*)*\)")
Rows = list[tuple[Any, ...]]


class Judge:
    def __init__(self, layout: Layout) -> None:
        self._database = layout.database()
        self.dataset = _as_uploaded(self._database.table("t"), layout.file)
        self._as_read = duckdb.connect(config={"threads": 1})
        self._as_read.register("t", self.dataset.frame.to_native())
        table = hashlib.sha256(repr((layout.columns, layout.rows, self.dataset.columns)).encode()).hexdigest()
        self._path = WORK / f"{layout.name}-{table[:12]}.json"
        self._answers: dict[str, Rows] = {}
        self._known: dict[str, Any] = json.loads(self._path.read_text()) if self._path.exists() else {}

    def save(self) -> None:
        WORK.mkdir(parents=True, exist_ok=True)
        self._path.write_text(json.dumps(self._known))

    def digest(self, query: Query) -> str | None:
        key = hashlib.sha256(query.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:20]
        if key not in self._known:
            self._known[key] = answer_on(self.dataset, query)
        return self._known[key]

    def _work_out(self, example: Example) -> None:
        database = self._as_read if example.is_framed else self._database
        for label in example.labels:
            if label not in self._answers and not label.startswith("chart "):
                self._answers[label] = [tuple(map(_plain, row)) for row in database.execute(label).fetchall()]

    def _has_the_shape(self, query: Query, label: str) -> bool:
        """Most wrong readings can be told without running them."""
        is_verdict, is_one_row = (
            bool(query.verdict or query.exists),
            bool(query.measures) and not query.groups,
        )
        if label.startswith("chart "):
            return not (is_verdict or is_one_row)
        if not (wanted := self._answers[label]):
            return False
        if is_verdict or wanted[0] in (("true",), ("false",)):
            return is_verdict and wanted[0] in (("true",), ("false",))
        if is_one_row or (query.summarize and not query.per):
            return len(wanted) == 1 and not (
                isinstance(wanted[0][0], str) and query.measures[0].function in ("count", "sum")
            )
        is_a_figure = len(wanted) == len(wanted[0]) == 1 and isinstance(wanted[0][0], float)
        return not (is_a_figure and query.groups and not (query.limit or query.having or query.filters))

    def _has_the_reasons(self, query: Query, label: str) -> bool:
        """A yes or a winner is often right by luck, so it must also come from the same columns."""
        if label.startswith("chart ") or any(
            isinstance(cell, float) and cell % 1 for cell in self._answers[label][0]
        ):
            return True
        if not re.search("limit|qualify", label) and self._answers[label][0] not in (("true",), ("false",)):
            return True
        naming = {name for name, sort in facts_of(self.dataset).sorts.items() if sort in ("name", "entity")}
        meant = {
            name
            for name in self.dataset.names
            if re.search(rf"(?i)(?<!['\w]){re.escape(name)}(?![\w('])", label)
        }
        opposed = {"sum": "avg", "mean": "sum"}
        for measure in (m for m in query.measures if m.function in opposed and m.column):
            calls = set(re.findall(rf'(?i)(sum|avg)\("?{re.escape(str(measure.column))}"?\)', label))
            if calls == {opposed[measure.function]} and query.groups + query.filters and "/" not in label:
                return False
        used = _columns_of(query) & set(self.dataset.names)
        return used - naming <= meant and meant - naming <= used | set(
            query.select or self.dataset.names * (not query.measures)
        )

    def _has_the_method(self, query: Query, label: str) -> bool:
        """The store of the largest sale is often the one that sells most, but that is luck."""
        adds_up = _AGGREGATE.search(_SUBQUERY.sub("", label))
        if label.startswith("chart ") or not adds_up or query.measures:
            return True
        if query.exists:
            return bool(re.search(r"(?i)count\(\*\) *> *0", label))
        table = facts_of(self.dataset)
        return not query.limit or any(table.is_unique(name) and name in label for name in query.select)

    def is_right(self, question: Question, example: Example) -> bool:
        query = question.query
        self._work_out(example)
        if not any(
            self._has_the_shape(query, label)
            and self._has_the_reasons(query, label)
            and self._has_the_method(query, label)
            for label in example.labels
        ):
            return False
        asked = (
            question.query.model_dump_json(exclude_defaults=True),
            question.chart.model_dump_json(),
            example.labels,
        )
        key = hashlib.sha256(repr(asked).encode()).hexdigest()[:20]
        if key not in self._known:
            try:
                result = run_query(self.dataset, question.query) if example.labels else None
                self._known[key] = any(
                    self._matches(result, question, label) for label in example.labels if result
                )
            except DataAgentError:
                self._known[key] = False
        return self._known[key]

    def _matches(self, result: QueryResult, question: Question, label: str) -> bool:
        if label.startswith("chart "):
            return _is_the_chart(result, question, label)
        wanted = self._answers[label]
        verdict = bool(result.frame.iloc[0, 0]) if question.query.exists else result.verdict
        if verdict is not None or wanted[0] in (("true",), ("false",)):
            return wanted == [(_plain(verdict),)]
        # The totals that a rate is made of stand beside it as evidence, and are not its answer.
        inputs = {m.label for m in question.query.measures} - set(figures_of(question.query))
        for frame in (result.frame, result.labelled("en")):
            got = [
                tuple(map(_plain, row))
                for row in frame.drop(columns=inputs, errors="ignore").itertuples(index=False)
            ]
            if any(window.kind in ("growth", "moving_average") for window in question.query.windows):
                # Conventions differ for the first periods and for a partial last one, so a late one decides.
                late = sorted(wanted, key=lambda row: str(row[0]))[-2:-1]
                if len(got) == len(wanted) and late and _same_rows(got[-2:-1], late):
                    return True
            is_a_winner = (
                len(wanted) == len(wanted[0]) == 1
                and 1 < len(got) <= 3
                and question.query.sort
                and not question.query.limit
            )
            if got and _same_rows(got[:1] if is_a_winner else got, wanted):
                return True
        return False


def _columns_of(query: Query) -> set[str]:
    """Those that decide its answer."""
    sides = [*query.contrast.first, *query.contrast.second] if query.contrast else []
    filters = [*query.filters, *sides, *(item for measure in query.measures for item in measure.where)]
    names = {
        *tested_columns(filters),
        *(group.column for group in query.groups),
        *(measure.column or "" for measure in query.measures),
        *(key.column for key in query.sort),
    }
    names |= {name for formula in query.derive for name in expression_columns(formula.expression)}
    names |= {query.compare.column} if query.compare else set()
    inner = (test.among for test in tests_in(filters) if isinstance(test, Condition) and test.among)
    return names.union(*map(_columns_of, inner))


def _as_uploaded(relation: Any, name: str) -> Dataset:
    with tempfile.TemporaryDirectory() as folder:
        relation.write_csv(str(Path(folder, name)))
        return clean(data_agent.load(Path(folder, name))).dataset


def _is_the_chart(result: QueryResult, question: Question, label: str) -> bool:
    """A label such as "chart bar mean: origin, weight"."""
    (_, kind, aggregate), columns = label.partition(":")[0].split(), label.partition(": ")[2].split(", ")
    chart = chart_for(result, question.chart, "en")
    return (
        chart is not None
        and (chart.kind, set(chart.columns)) == (kind, set(columns))
        and aggregate in ("none", chart.aggregate)
    )


def _plain(cell: Any) -> Any:
    if cell is None or pd.isna(cell):
        return None
    if isinstance(cell, datetime.date):
        return pd.Timestamp(cell).isoformat()
    text = str(float(cell) if isinstance(cell, decimal.Decimal) else cell).casefold()
    try:
        return float(text)
    except ValueError:
        return {"yes": "true", "no": "false", "是": "true", "否": "false", "y": "true", "n": "false"}.get(
            text, text
        )


def _same(got: Any, wanted: Any) -> bool:
    if isinstance(got, float) and isinstance(wanted, float):
        return math.isclose(got, wanted, rel_tol=1e-7, abs_tol=1e-9)
    return bool(got == wanted) or (
        isinstance(got, str) and isinstance(wanted, float) and got == f"{wanted:.0f}-01-01T00:00:00"
    )


def _same_bag(got: Sequence[Sequence[Any]], wanted: Sequence[Sequence[Any]]) -> bool:
    left = list(got)
    for row in wanted:
        at = next((at for at, other in enumerate(left) if all(map(_same, other, row))), None)
        if at is None:
            return False
        del left[at]
    return True


def _same_rows(got: Rows, wanted: Rows) -> bool:
    """Some choice of the result's columns gives the wanted rows, in any order."""
    if len(got) == len(wanted) + 1:  # the rows with no label are shown as a group
        got = [row for row in got if row[0] not in (None, "(missing)")] or got
    if len(got) != len(wanted):
        got, wanted = list(dict.fromkeys(got)), list(dict.fromkeys(wanted))
    if len(got) != len(wanted) or len(got[0]) > len(wanted[0]) + _SPARE_COLUMNS:
        return False

    def pick(rows: Rows, columns: Sequence[int]) -> list[list[Any]]:
        return [[row[at] for at in columns] for row in rows]

    fits = [
        [at for at in range(len(got[0])) if _same_bag(pick(got, [at]), pick(wanted, [column]))]
        for column in range(len(wanted[0]))
    ]
    return any(
        len(set(columns)) == len(columns) and _same_bag(pick(got, columns), wanted)
        for columns in itertools.product(*fits)
    )
