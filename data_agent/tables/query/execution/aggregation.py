"""Group and aggregate in one scan."""

from collections import Counter
from collections.abc import Sequence

import narwhals as nw

from data_agent.core.errors import DataAgentError
from data_agent.tables.backends.codes import reduced_by
from data_agent.tables.dataset import ROW, Dataset, Frame
from data_agent.tables.query.conditions import passes
from data_agent.tables.query.execution.arrays import shared_key
from data_agent.tables.query.execution.reductions import (
    needs_ranks,
    operand,
    quantile_parts,
    reduction,
    with_ranks,
)
from data_agent.tables.query.snapshots import (
    account_key,
    file_order,
    is_side_by_side,
    keep_ends,
    time_order,
    with_increase,
)
from data_agent.tables.query.spec import Filter, Group, Measure

ROWS = "__rows__"  # in each group


def gaps_column(measure: Measure) -> str:
    """Holds how many of a group's rows had no value for this measure."""
    return f"__gaps__{measure.label}"


def result_columns(groups: Sequence[Group], measures: Sequence[Measure]) -> list[str]:
    return [group.label for group in groups] + [measure.label for measure in measures]


def grouped(
    dataset: Dataset, groups: Sequence[Group], measures: Sequence[Measure], filters: Sequence[Filter] = ()
) -> Frame:
    """A row per group: its keys, its measures, `ROWS` and each `gaps_column`."""
    labels = result_columns(groups, measures)
    if repeated := [label for label, times in Counter(labels).items() if times > 1]:
        raise DataAgentError("query.repeated_name", name=repeated[0])
    keys = [f"key{at}" for at in range(len(groups))]
    frame = _inputs(dataset, dict(zip(keys, groups, strict=True)), measures, filters)

    reductions, outputs = (
        {ROWS: nw.len()},
        {group.label: nw.col(k) for k, group in zip(keys, groups, strict=True)},
    )
    gaps = {}
    ranked: dict[str, str] = {}  # several quantiles of one column share its sort
    for at, measure in enumerate(measures):
        value, filled = f"value{at}", nw.col(f"filled{at}")
        rows = nw.col(f"where{at}" if measure.where else ROWS)
        if measure.where:
            reductions[f"where{at}"] = rows.sum()
        if measure.column is None:
            outputs[measure.label] = rows.cast(nw.Int64)
            continue
        reductions[f"filled{at}"] = nw.col(value).count()
        function: str = measure.function
        if function in ("first", "last"):
            frame, function = _at_the_end(dataset, frame, keys, measure, at)
            value = f"end{at}"
        elif function == "increase":
            function = "sum"
        elif needs_ranks(dataset, function):
            same = ranked.setdefault(measure.model_dump_json(include={"column", "where"}), value)
            frame = with_ranks(frame, value, keys) if same == value else frame
            parts, outputs[measure.label] = quantile_parts(same, function, measure.percentile, value)
            reductions |= parts
            if not counted_once_per(dataset, measure):
                gaps[gaps_column(measure)] = rows - filled
            continue
        if function != "count":
            reductions[value] = reduction(nw.col(value), function, measure.percentile)
        outputs[measure.label] = _finished(function, nw.col(value), filled, rows, bool(measure.where))
        if measure.function not in ("count", "increase") and not counted_once_per(dataset, measure):
            gaps[gaps_column(measure)] = rows - filled

    reduced = reduced_by(frame, keys, reductions) if keys else frame.select(**reductions)
    return reduced.select(**outputs, **gaps, **{ROWS: nw.col(ROWS)})


def _finished(function: str, value: nw.Expr, filled: nw.Expr, rows: nw.Expr, conditional: bool) -> nw.Expr:
    if function == "count":
        return filled.cast(nw.Int64)
    if function == "distinct":
        return value.fill_null(0).cast(nw.Int64) - (nw.col(ROWS) > filled).cast(nw.Int64)
    if function == "sum":
        # No rows add up to 0, but rows that are all gaps have no total.
        return nw.when((filled > 0) | ((rows if conditional else nw.col(ROWS)) == 0)).then(value)
    return value


def _inputs(
    dataset: Dataset, groups: dict[str, Group], measures: Sequence[Measure], filters: Sequence[Filter]
) -> Frame:
    """Only the columns that the aggregation reads, for the rows that pass."""
    frame = dataset.frame
    columns: dict[str, nw.Expr | nw.Series] = {name: shared_key(dataset, g) for name, g in groups.items()}
    for at, measure in enumerate(measures):
        columns |= _read_by(dataset, measure, at)
        if measure.column and measure.function == "increase":  # before filters, which would hide readings
            frame = with_increase(dataset, frame, measure.column, f"__rise{at}__")
            columns[f"value{at}"] = nw.col(f"__rise{at}__")
    if "time" in columns or not columns:
        columns[ROW] = file_order(dataset) if columns else nw.col(ROW)
    if filters:
        frame = frame.select(**columns, keep=passes(dataset, filters)).filter(nw.col("keep"))
    else:
        frame = frame.select(**columns)
    for at, measure in enumerate(measures):
        if measure.where:
            where = nw.col(f"where{at}")
            value = {f"value{at}": nw.when(where).then(nw.col(f"value{at}"))} if measure.column else {}
            frame = frame.with_columns(where.cast(nw.Int64), **value)
        if counted_once_per(dataset, measure):  # on its order's first line in each group
            keys, has_no_order = [*groups, f"order{at}"], nw.col(f"order{at}").is_null()
            frame = keep_ends(frame, f"value{at}", keys, [f"line{at}"], last=False, spared=has_no_order)
    return frame


def _read_by(dataset: Dataset, measure: Measure, at: int) -> dict[str, nw.Expr]:
    if measure.column is None and measure.function != "count":
        raise DataAgentError("query.needs_column", function=measure.function)
    columns = {f"value{at}": operand(dataset, measure.column, measure.function)} if measure.column else {}
    if measure.function in ("first", "last"):
        columns["time"] = time_order(dataset)
        if account := _account(dataset, measure):
            columns[f"account{at}"] = nw.col(account)
    if measure.where:
        columns[f"where{at}"] = passes(dataset, measure.where)
    if order := counted_once_per(dataset, measure):
        columns[f"order{at}"], columns[f"line{at}"] = nw.col(order), nw.col(ROW)
    return columns


def counted_once_per(dataset: Dataset, measure: Measure) -> str | None:
    """The id of the order whose lines each repeat this amount, where that would bend the result."""
    is_bent = measure.column in dataset.names and measure.function in ("sum", "mean", "median")
    order = dataset.column(measure.column or "").once_per if is_bent else None
    return order if order in dataset.names else None


def _account(dataset: Dataset, measure: Measure) -> str | None:
    is_running = dataset.column(measure.column or "").nature == "balance" and not is_side_by_side(dataset)
    return account_key(dataset, measure.column or "") if is_running else None


def _at_the_end(
    dataset: Dataset, frame: Frame, keys: list[str], measure: Measure, at: int
) -> tuple[Frame, str]:
    """Balances kept side by side add up on the closing date. Anything else has one last row."""
    nature = dataset.column(measure.column or "").nature
    adds_up = nature in ("balance", "counter") and is_side_by_side(dataset)
    frame = frame.with_columns(nw.col(f"value{at}").alias(f"end{at}"))
    orders = ["time"] if adds_up else ["time", ROW]
    if _account(dataset, measure):
        keys, adds_up = [*keys, f"account{at}"], True
    return keep_ends(
        frame, f"end{at}", keys, orders, last=measure.function == "last"
    ), "sum" if adds_up else "max"
