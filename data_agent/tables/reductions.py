"""Each aggregate function as an expression."""

import narwhals as nw

from data_agent.core.errors import DataAgentError
from data_agent.tables.dataset import Dataset
from data_agent.tables.dates import local_time
from data_agent.tables.query import Function

_FOR_ANY_TYPE = ("count", "distinct", "min", "max", "first", "last")


def operand(dataset: Dataset, name: str, function: Function) -> nw.Expr:
    """The column, in a type that `function` works on."""
    kind = dataset.column(name).type
    if function in ("count", "distinct"):
        return nw.col(name)
    if kind == "boolean":
        return nw.col(name).cast(nw.Float64)
    if kind in ("integer", "number"):
        return nw.col(name)
    if function not in _FOR_ANY_TYPE:
        raise DataAgentError("query.not_a_number", column=name)
    return local_time(dataset, name) if kind == "datetime" else nw.col(name).cast(nw.String)


def reduction(values: nw.Expr, function: str, percentile: float | None = None) -> nw.Expr:
    """One plain call, which pandas runs natively in a group. `distinct` counts a gap as a value."""
    if function == "percentile":
        if percentile is None:
            raise DataAgentError("query.needs_percentile")
        return values.quantile(percentile / 100, interpolation="linear")
    return getattr(values, "n_unique" if function == "distinct" else function)()
