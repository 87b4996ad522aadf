"""Dropping and filling gaps, on request."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import pandas as pd

from data_agent.cleaning.ledger import Ledger
from data_agent.cleaning.options import Gaps
from data_agent.core.errors import DataAgentError
from data_agent.language import detect_language, say
from data_agent.tables.backends.traits import traits
from data_agent.tables.dataset import NUMERIC_TYPES, ROW, Column, Dataset
from data_agent.tables.profile import column_statistics, labels, scan
from data_agent.tables.query.conditions import TRUTH_WORDS
from data_agent.tables.query.spec import Value
from data_agent.tables.time.dates import moment


def value_for(dataset: Dataset, name: str, value: Value) -> Any:
    """`value` as the column would hold it."""
    kind = dataset.column(name).type
    try:
        if kind in NUMERIC_TYPES:
            number = value if isinstance(value, int) else float(value)
            if abs(number) < 1e300:
                return int(number) if abs(number) < 2**63 and number == int(number) else float(number)
        elif kind == "datetime":
            zone = getattr(dataset.frame.collect_schema()[name], "time_zone", None)
            return pd.Timestamp(pd.Timestamp.fromisoformat(str(value)), tz=zone).to_pydatetime()
        elif kind == "boolean":
            return TRUTH_WORDS[str(value).lower()]
        else:
            return str(value)
    except (ValueError, KeyError):
        pass
    raise DataAgentError(
        f"cleaning.value_not_{'number' if kind in NUMERIC_TYPES else kind}", value=value, name=name
    )


def is_among(dataset: Dataset, name: str, values: Sequence[Value]) -> nw.Expr:
    typed = [value_for(dataset, name, value) for value in values]
    if dataset.column(name).type == "datetime" and traits(dataset).shifts_bare_times:
        return nw.any_horizontal((nw.col(name) == moment(time) for time in typed), ignore_nulls=False)
    return nw.col(name).is_in(typed)


def within_unit(statistic: nw.Expr, column: Column) -> nw.Expr:
    """A statistic of a measure in mixed currencies is taken for each currency."""
    return statistic.over(column.unit_column) if column.unit_column else statistic


def treat_gaps(ledger: Ledger, request: Gaps) -> None:
    dataset = ledger.dataset
    if request.action == "value" and request.value is None:
        raise DataAgentError("cleaning.no_fill_value")
    named = [dataset.column(name) for name in request.columns]
    columns = named or [column for column in dataset.columns if _suits(column, request)]
    present = column_statistics(dataset.frame, {"count": [column.name for column in columns]})
    # An empty column has nothing to fill from, and dropping by it would leave no rows.
    fewest = 0 if request.action == "value" or (named and request.action == "drop") else 1
    columns = [column for column in columns if fewest <= present[column.name, "count"] < dataset.rows]
    if not columns:
        return
    names = [column.name for column in columns]
    if request.action == "drop":
        any_gap = nw.any_horizontal(nw.col(*names).is_null(), ignore_nulls=True)
        ledger.drop_where("drop_gap", any_gap, names[0] if len(names) == 1 else None, {"columns": names})
    else:
        _fill(ledger, columns, request)


def _fill(ledger: Ledger, columns: list[Column], request: Gaps) -> None:
    dataset = ledger.dataset
    touched, filled, details = {}, [], {}
    for column in columns:
        method, value = _filling(dataset, column, request)
        old = nw.col(column.name)
        if isinstance(value, nw.Expr):
            new = value
        elif column.type == "datetime":
            new = nw.lit(value, dataset.schema[column.name]) if value.tzinfo else moment(value)
        else:
            new = nw.lit(value)
        if method != "previous":
            fractional = column.is_numeric and not isinstance(value, int)
            old = (
                old.cast(nw.String) if column.type == "text" else old.cast(nw.Float64) if fractional else old
            )
        touched[column.name] = old.is_null() & ~new.is_null() if new is value else old.is_null()
        filled.append((new if method == "previous" else old.fill_null(new)).alias(column.name))
        details[column.name] = {"method": method, "value": None if new is value else value}
    ledger.edit("fill", touched, dataset.frame.with_columns(filled), details)


def _suits(column: Column, request: Gaps) -> bool:
    """Whether a request that names no columns covers this one. Ids and dates are never invented."""
    measure, label = column.role == "measure", column.is_text_category
    if request.action == "drop":
        return True
    if request.action == "value":
        return label or column.role == "text" if isinstance(request.value, str) else measure
    if request.action in ("mode", "previous"):
        return measure or column.role == "category"
    return measure or (label and request.action == "typical")


def _filling(dataset: Dataset, column: Column, request: Gaps) -> tuple[str, Any]:
    """The method, and the value to fill with: an expression where it differs from row to row."""
    name, method = column.name, request.action
    if method == "typical":
        if column.type == "text":
            chinese = detect_language(" ".join([name, *list(labels(dataset, name))[:5]])) == "zh"
            return "value", say("cleaning.unknown_label", "zh" if chinese else "en")
        method = "median" if column.role == "measure" else "mode"
    if method == "value":
        assert request.value is not None
        return method, value_for(dataset, name, request.value)
    if method == "mode":
        return method, next(iter(labels(dataset, name)))
    if method == "previous":
        return method, nw.col(name).fill_null(strategy="forward").over(order_by=ROW)
    if column.role != "measure":
        raise DataAgentError("cleaning.no_average", name=name)
    values = nw.col(name).cast(nw.Float64)
    statistic = values.mean() if method == "mean" else values.quantile(0.5, "linear")
    return method, within_unit(statistic, column) if column.unit_column else scan(
        dataset.frame, {0: statistic}
    )[0]
