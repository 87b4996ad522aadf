"""Filters as expressions. Every one is true or false, never null, so all engines keep the same rows."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import narwhals as nw
import pandas as pd

from data_agent.core.errors import DataAgentError
from data_agent.language.formats import without_point
from data_agent.tables.dataset import Dataset, collect
from data_agent.tables.formulas.functions import OPERATIONS
from data_agent.tables.output import plain
from data_agent.tables.profile import sample
from data_agent.tables.query.execution.reductions import (
    needs_ranks,
    operand,
    quantile_parts,
    reduction,
    with_ranks,
)
from data_agent.tables.query.lists import labels_with, listed_items
from data_agent.tables.query.spec import AnyOf, Benchmark, Condition, Filter, Operator, Query, Test, Value
from data_agent.tables.time.dates import date_part, local_time, moment
from data_agent.tables.time.periods import Period
from data_agent.tables.time.spans import TimeSpan, period_from, written_span
from data_agent.tables.time.timeline import timeline

TRUTH_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
Segment = Mapping[str, Any]  # {column: value}, with None for a gap


def passes(dataset: Dataset, filters: Sequence[Filter | Test]) -> nw.Expr:
    """True for the rows that pass all of `filters`."""
    tests = [
        _joined(operator.or_, [passes(dataset, branch) for branch in item.any_of])
        if isinstance(item, AnyOf)
        else _test(dataset, item)
        for item in filters
    ]
    return _joined(operator.and_, tests) if tests else nw.lit(True)


def _joined(join: Callable[[nw.Expr, nw.Expr], nw.Expr], tests: list[nw.Expr]) -> nw.Expr:
    """As a balanced tree, since engines recurse through a chain and a long one overflows the stack."""
    half = len(tests) // 2
    return join(_joined(join, tests[:half]), _joined(join, tests[half:])) if half else tests[0]


def with_tests_changed(filters: Sequence[Filter], change: Callable[[Any], Any]) -> list[Filter]:
    return [
        AnyOf(any_of=[[*map(change, branch)] for branch in item.any_of])
        if isinstance(item, AnyOf)
        else change(item)
        for item in filters
    ]


def tests_in(filters: Sequence[Filter | Test]) -> Iterator[Test]:
    for item in filters:
        if isinstance(item, AnyOf):
            for branch in item.any_of:
                yield from branch
        else:
            yield item


def tested_columns(filters: Sequence[Filter | Test]) -> list[str]:
    return [name for test in tests_in(filters) for name in (test.column, test.other_column) if name]


def benchmark_value(dataset: Dataset, column: str, benchmark: Benchmark) -> Any:
    def compute() -> Any:
        if benchmark.function in ("first", "last", "increase"):
            raise DataAgentError("query.bad_benchmark", function=benchmark.function)
        name = benchmark.column or column
        frame = dataset.frame.filter(passes(dataset, benchmark.where)) if benchmark.where else dataset.frame
        values = frame.select(value=operand(dataset, name, benchmark.function)).drop_nulls()
        function, percentile = benchmark.function, benchmark.percentile
        if needs_ranks(dataset, function):
            parts, quantile = quantile_parts("value", function, percentile, "value")
            value = collect(with_ranks(values, "value", []).select(**parts).select(quantile))
        else:
            value = collect(values.select(reduction(nw.col("value"), function, percentile)))
        if pd.isna(value.iloc[0, 0]):
            raise DataAgentError("query.empty_benchmark", column=name)
        return value.iloc[:, 0].tolist()[0]

    return dataset.memo(("benchmark", column, benchmark.model_dump_json()), compute)


def either(tests: Sequence[Condition]) -> Filter:
    """Passes if any one of them does."""
    return tests[0] if len(tests) == 1 else AnyOf(any_of=[[test] for test in tests])


def negated(filters: Sequence[Filter]) -> list[Filter]:
    """Filters that keep exactly the rows which these do not."""
    if len(filters) == 1 and isinstance(filters[0], AnyOf):
        return [item for branch in filters[0].any_of for item in negated(branch)]
    branches: list[list[Condition]] = []
    for item in filters:
        ways = [[item]] if isinstance(item, Condition) else item.any_of
        branches += [[test.opposite() for test in tests] for tests in product(*ways)]
    return list(branches[0]) if len(branches) == 1 else [AnyOf(any_of=branches)]


def _all_of(dataset: Dataset, query: Query) -> pd.DataFrame:
    from data_agent.tables.query.evaluate import run_query  # which itself runs conditions

    return run_query(dataset, query, max_rows=None).frame


def keys_kept(dataset: Dataset, among: Query) -> pd.Series:
    """The keys of the groups that this query keeps."""
    group = among.groups[0]
    keys = _all_of(dataset, among)[group.label].dropna()
    if keys.empty:
        raise DataAgentError("query.no_such_group", column=group.column)
    return keys


def groups_kept(dataset: Dataset, test: Condition) -> Filter:
    """A condition on the groups that its `among` keeps, as one on their labels or periods."""

    def resolve() -> Filter:
        assert test.among
        if not test.among.groups:
            return _rows_kept(_all_of(dataset, test.among)[test.column], test.among)
        group, keys = test.among.groups[0], keys_kept(dataset, test.among).tolist()
        if group.grain and isinstance(keys[0], pd.Timestamp):
            periods = (period_from(start, group.grain, group.first_month) for start in keys)
            return either([Condition(column=group.column, op="during", period=period) for period in periods])
        return Condition(column=group.column, op="in", values=[*map(plain, keys)], part=group.part)

    return dataset.memo(("groups kept", test.model_dump_json()), resolve)


def _rows_kept(values: pd.Series, listing: Query) -> Filter:
    """The top rows of a listing that keeps its ties are those that reach the last of them."""
    if values.isna().all():
        raise DataAgentError("query.no_such_group", column=values.name)
    op: Operator = ">=" if listing.sort[0].descending else "<="
    reached = Condition(column=str(values.name), op=op, value=plain(values.dropna().iloc[-1]))
    tests = [item for item in listing.filters if isinstance(item, Condition)]
    return AnyOf(any_of=[[*tests, reached]]) if tests else reached


def _test(dataset: Dataset, test: Test) -> nw.Expr:
    if isinstance(test, Condition) and test.among:
        kept = passes(dataset, [groups_kept(dataset, test)])
        return ~kept if test.negate else kept
    held = _holds(dataset, test, "==" if test.op == "!=" else test.op).fill_null(False).cast(nw.Boolean)
    return ~held if test.excludes else held


def _holds(dataset: Dataset, test: Test, op: str) -> nw.Expr:
    kind = "number" if test.part else dataset.column(test.column).type.replace("integer", "number")
    column = local_time(dataset, test.column) if test.part or kind == "datetime" else nw.col(test.column)
    if test.part:
        column = date_part(column, test.part)
    if op == "missing":
        return column.is_null()
    if op == "during":
        if test.period is None:
            raise DataAgentError("query.needs_value", column=test.column, op=op)
        return _during(dataset, test.column, test.period)
    if test.other_column and op in OPERATIONS:
        left = column if test.part else operand(dataset, test.column, "min")
        return _against_column(dataset, test, left, kind, op)
    return _against_values(dataset, test, column, kind, op)


def _against_column(dataset: Dataset, test: Test, left: nw.Expr, kind: str, op: str) -> nw.Expr:
    other = test.other_column or ""
    if dataset.column(other).type.replace("integer", "number") != kind:
        raise DataAgentError("query.unlike_columns", column=test.column, other=other)
    if kind == "datetime" and _holds_days(dataset, other):
        left = left.dt.truncate("1d")  # the afternoon of the due date is not after it
    return OPERATIONS[op](left, operand(dataset, other, "min"))


def _against_values(dataset: Dataset, test: Test, column: nw.Expr, kind: str, op: str) -> nw.Expr:
    benchmark = getattr(test, "against", None)
    value = benchmark_value(dataset, test.column, benchmark) if benchmark else test.value
    values = test.values if op in ("in", "between") else [] if value is None else [value]
    if not values or (op == "between" and len(values) != 2):
        raise DataAgentError("query.needs_value", column=test.column, op=op)
    if op in ("contains", "starts_with", "ends_with"):
        text, sought = column.cast(nw.String).str.to_lowercase().str, str(value).lower()
        return text.contains(sought, literal=True) if op == "contains" else getattr(text, op)(sought)

    typed = [_typed(item, kind, test.column) for item in values]
    if kind == "text" and op in ("==", "in") and listed_items(dataset, test.column):
        return column.is_in(labels_with(dataset, test.column, typed))
    if op == "between":
        return _compare(column, ">=", typed[0]) & _compare(column, "<=", typed[1])
    if op == "in" and kind == "datetime":
        return _joined(operator.or_, [_compare(column, "==", item) for item in typed])
    return column.is_in(typed) if op == "in" else _compare(column, op, typed[0])


def _holds_days(dataset: Dataset, name: str) -> bool:
    times = sample(dataset.original if name in dataset.original.names else dataset)[name].dropna()
    return pd.api.types.is_datetime64_any_dtype(times) and bool((times == times.dt.normalize()).all())


def _typed(value: Value | pd.Timestamp, kind: str, column: str) -> Any:
    if kind == "datetime":
        return TimeSpan(value, value) if isinstance(value, pd.Timestamp) else written_span(str(value))
    if kind == "text":
        return str(without_point(value))
    try:
        if kind == "boolean":
            return TRUTH_WORDS[str(value).lower()]
        return int(value) if isinstance(value, int) and abs(value) < 2**63 else float(value)
    except (KeyError, ValueError, TypeError, OverflowError) as error:
        raise DataAgentError(f"query.bad_{kind}", column=column, value=str(value)[:80]) from error


def _compare(column: nw.Expr, op: str, value: Any) -> nw.Expr:
    if isinstance(value, str) and op != "==":  # categories have no order of their own
        column = column.cast(nw.String)
    if not isinstance(value, TimeSpan):
        return OPERATIONS[op](column, value)
    start, end = moment(value.start), moment(value.end)
    if value.start == value.end:
        return OPERATIONS[op](column, start)
    # A written date stands for its whole day, month or year.
    if op == "==":
        return (column >= start) & (column < end)
    edge = end if op in (">", "<=") else start
    return column >= edge if op in (">", ">=") else column < edge


def _during(dataset: Dataset, name: str, period: Period) -> nw.Expr:
    fixed = period.start and period.end and not (period.unit or period.years_back)
    if fixed and dataset.column(name).type == "datetime":  # needs no scan of the dates
        span = TimeSpan(written_span(period.start or "").start, written_span(period.end or "").end)
        if span.end <= span.start:
            raise DataAgentError("query.bad_period")
    else:
        span = timeline(dataset, name).resolve(period)
    if dataset.column(name).type == "datetime":
        return _compare(local_time(dataset, name), "==", span)
    if any(edge.day_of_year != 1 for edge in (span.start, span.end)):
        raise DataAgentError("query.only_years", column=name)
    return (nw.col(name) >= span.start.year) & (nw.col(name) < span.end.year)


def segment_filters(segment: Segment) -> list[Filter]:
    return [
        Condition(column=column, op="missing" if value is None else "==", value=value)
        for column, value in segment.items()
    ]
