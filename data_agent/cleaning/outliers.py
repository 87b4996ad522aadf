"""Finding values far from the rest, and flagging, capping or dropping them on request."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw

from data_agent.cleaning.gaps import within_unit
from data_agent.cleaning.ledger import Ledger
from data_agent.cleaning.options import Outliers
from data_agent.core.errors import DataAgentError
from data_agent.tables.backends.statistics import count_outside, outside
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.fences import THRESHOLDS, fences_from
from data_agent.tables.profile import EXACT_ROWS, column_statistics, profile, quartiles, sample

# With no more values than this a measure is a scale (ratings, discounts), whose ends are not outliers.
_LONGEST_SCALE = 10


def continuous_measures(dataset: Dataset) -> list[Column]:
    facts = profile(dataset)

    def is_scale(column: Column) -> bool:
        found = facts[column.name]
        return found.distinct <= _LONGEST_SCALE and found.distinct <= found.present / 2

    measures = dataset.with_role("measure")
    return [c for c in measures if c.nature != "counter" and facts[c.name].present >= 4 and not is_scale(c)]


def _statistics(name: str, method: str) -> tuple[nw.Expr, nw.Expr]:
    values = nw.col(name)
    if method == "zscore":
        return values.mean(), values.std()
    return values.quantile(0.25, "linear"), values.quantile(0.75, "linear")


def fences(
    dataset: Dataset, names: Sequence[str], method: str = "iqr", threshold: float = THRESHOLDS["iqr"]
) -> dict[str, tuple[float, float]]:
    """The lowest and highest ordinary value of each column that has enough values to tell."""
    if method == "iqr" and dataset.rows <= EXACT_ROWS:
        ends = {name: (q1, q3) for name, (q1, _, q3) in quartiles(dataset, names).items()}
    else:
        frame = dataset.frame if method == "zscore" else nw.from_native(sample(dataset))
        pair = ("mean", "std") if method == "zscore" else ("q1", "q3")
        found = column_statistics(frame, dict.fromkeys(pair, names))
        ends = {name: (found[name, pair[0]], found[name, pair[1]]) for name in names}
    return {name: fences_from(*two, method, threshold) for name, two in ends.items() if None not in two}


def count_outliers(dataset: Dataset, columns: Sequence[Column]) -> dict[str, int]:
    """By the IQR rule. Columns in mixed units, or with most values alike, are left out."""
    found = fences(dataset, [column.name for column in columns if not column.unit_column])
    counts = count_outside(dataset.frame, {name: ends for name, ends in found.items() if ends[0] < ends[1]})
    return {name: count for name, count in counts.items() if count}


def treat_outliers(ledger: Ledger, request: Outliers) -> None:
    dataset = ledger.dataset
    columns = [dataset.column(name) for name in request.columns] or continuous_measures(dataset)
    for column in columns:
        if column.role != "measure":
            raise DataAgentError("cleaning.no_outliers", name=column.name)
    method, threshold = request.method, request.threshold or THRESHOLDS[request.method]
    plain = fences(dataset, [column.name for column in columns if not column.unit_column], method, threshold)
    limits: dict[str, tuple[Any, Any]] = {
        name: ends for name, ends in plain.items() if request.columns or ends[0] < ends[1]
    }
    limits |= {c.name: _fences_in_each_unit(c, method, threshold) for c in columns if c.unit_column}
    if not limits:
        return
    tests = {name: outside(name, *ends) for name, ends in limits.items()}
    rule = {"method": method, "threshold": threshold}
    details = {name: {**rule, "limits": plain.get(name)} for name in limits}

    if request.action == "drop":
        only = next(iter(tests)) if len(tests) == 1 else None
        any_outlier = nw.any_horizontal(*tests.values(), ignore_nulls=True)
        ledger.drop_where(
            "drop_outlier", any_outlier, only, {**details.get(only or "", rule), "columns": [*tests]}
        )
    elif request.action == "cap":
        capped = [
            nw.when(tests[name])
            .then(nw.col(name).cast(nw.Float64).clip(*ends))
            .otherwise(nw.col(name).cast(nw.Float64))
            .alias(name)
            for name, ends in limits.items()
        ]
        ledger.edit("cap_outlier", tests, dataset.frame.with_columns(capped), details)
    else:
        _flag(ledger, tests, details)


def _fences_in_each_unit(column: Column, method: str, threshold: float) -> tuple[Any, Any]:
    first, second = (within_unit(part, column) for part in _statistics(column.name, method))
    return fences_from(first, second, method, threshold)


def _flag(ledger: Ledger, tests: dict[str, nw.Expr], details: dict[str, dict[str, Any]]) -> None:
    flags = {f"{name}_outlier": test for name, test in tests.items()}
    if taken := [name for name in flags if name in ledger.original.names]:
        raise DataAgentError("cleaning.name_taken", name=taken[0])
    ledger.edit("flag_outlier", tests, ledger.dataset.frame.with_columns(**flags), details)
    added = [Column(name=name, type="boolean", role="category", meaning="flag") for name in flags]
    ledger.move_to(ledger.dataset.frame, dict.fromkeys([*ledger.dataset.columns, *added]))
