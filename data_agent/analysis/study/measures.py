"""A card's metrics as measures that any analysis can follow.

Where it can be, a metric becomes the sum or the mean of one hidden column: a win rate is the mean of a
column that is 1 for won deals, 0 for lost ones and empty for the rest. Every test of an average then
applies to it. Any other metric stays a formula over several aggregates, which `measured` works out.
"""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Literal

import narwhals as nw
import pandas as pd
from pydantic import Field

from data_agent.analysis.study.linear_form import ONE, Terms, linear_form
from data_agent.meaning.card import Metric
from data_agent.tables.backends.frames import evaluated, with_added
from data_agent.tables.dataset import ROW, Column, Dataset, count_rows
from data_agent.tables.formulas.expression import compile_expression
from data_agent.tables.profile import labels, profile
from data_agent.tables.query.conditions import tested_columns
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.execution.arrays import shared_test
from data_agent.tables.query.spec import Filter, Function, Group, Measure
from data_agent.tables.query.subset import with_formulas

Hidden = dict[str, tuple[Column, nw.Expr]]


class MetricMeasure(Measure):
    """Stands for a metric that is more than one plain aggregate of the table's own columns."""

    function: Function | Literal["formula"] = "formula"  # type: ignore[assignment]
    metric: Metric = Field(exclude=True)
    parts: list[Measure] = []
    formula: str | None = None  # over the labels of `parts`
    is_quotient: bool = False  # the first part over the second, each the sum of a column


def bind(dataset: Dataset, metrics: Sequence[Metric]) -> tuple[Dataset, list[Measure]]:
    """A measure for each metric, and the table with the columns that they need."""

    def make() -> tuple[Dataset | None, list[Measure]]:
        formulas = {formula.name: formula for metric in metrics for formula in metric.derive}
        derived, hidden = with_formulas(dataset, list(formulas.values())), Hidden()
        measures = [_lowered(dataset, derived, metric, hidden) for metric in metrics]
        return with_hidden(dataset, hidden, derived) if hidden or formulas else None, measures

    # A table that remembered itself would not be freed at once.
    view, measures = dataset.memo(("bound", *(metric.model_dump_json() for metric in metrics)), make)
    return view or dataset, measures


def with_hidden(dataset: Dataset, hidden: Hidden, derived: Dataset | None = None) -> Dataset:
    source = derived or dataset
    values = [value.alias(name) for name, (_, value) in hidden.items()]
    frame = with_added(source.frame, values) if values else source.frame
    columns = (*source.columns, *(column for column, _ in hidden.values()))
    view = dataset.child(frame=frame, columns=columns, calendar=dataset)
    view.extends(source)
    view.memo("card", lambda: dataset.card)
    view.memo("unbound", lambda: unbound(dataset))
    return view


def unbound(dataset: Dataset) -> Dataset:
    """The same rows without the columns that `bind` added. Its profile and sample are already known."""
    return dataset.memo("unbound", lambda: None) or dataset


def measured(
    dataset: Dataset, groups: Sequence[Group], measures: Sequence[Measure], filters: Sequence[Filter] = ()
) -> pd.DataFrame:
    """`aggregate`, for measures that may be formulas."""
    formulas = [m for m in measures if isinstance(m, MetricMeasure) and m.formula]
    plain = [measure for measure in measures if not is_formula(measure)]
    named = [
        {part.label: part.model_copy(update={"name": f"__{at} {part.label}"}) for part in measure.parts}
        for at, measure in enumerate(formulas)
    ]
    cells = aggregate(dataset, groups, [*plain, *(p for parts in named for p in parts.values())], filters)
    for measure, parts in zip(formulas, named, strict=True):
        values = pd.DataFrame({label: cells.pop(part.label).astype(float) for label, part in parts.items()})
        cells[measure.label] = _worked_out(measure, values)
    return cells


def _worked_out(measure: MetricMeasure, parts: pd.DataFrame) -> pd.Series:
    if measure.is_quotient:
        return parts.iloc[:, 0] / parts.iloc[:, 1].where(parts.iloc[:, 1] != 0)
    frame = nw.from_native(parts, eager_only=True)
    return evaluated(frame, compile_expression(measure.formula or "", frame.schema))


def is_formula(measure: Measure) -> bool:
    return isinstance(measure, MetricMeasure) and measure.formula is not None


def metric_behind(dataset: Dataset, measure: Measure) -> Metric | None:
    if isinstance(measure, MetricMeasure):
        return measure.metric
    plain = (metric for metric in dataset.card.metrics if not (metric.formula or metric.derive))
    bare = {"name": None}
    return next(
        (m for m in plain if m.measures[0].model_copy(update=bare) == measure.model_copy(update=bare)), None
    )


def quotient_of(measure: Measure) -> tuple[Measure, Measure] | None:
    """For an average or a ratio of sums: the two totals that it is the ratio of."""
    if isinstance(measure, MetricMeasure) and measure.is_quotient:
        return measure.parts[0], measure.parts[1]
    if measure.function == "mean":
        return Measure(function="sum", column=measure.column), Measure(column=measure.column)
    return None


def mixed_units(dataset: Dataset, metric: Metric) -> list[str]:
    """The columns of currencies or units across which the metric must not be pooled."""
    amounts = [m for m in metric.measures if m.column and not m.is_count]
    found = []
    for measure in amounts:
        sources = [measure.column or ""] if measure.column in dataset.names else metric.columns
        holders = [dataset.column(name).unit_column for name in sources if name in dataset.names]
        found += [name for name in holders if name and name not in tested_columns(measure.where)]
    return [name for name in dict.fromkeys(found) if len(labels(dataset, name)) > 1]


def _lowered(dataset: Dataset, derived: Dataset, metric: Metric, hidden: Hidden) -> Measure:
    if is_per_case(metric):
        counting = _lowered_form(dataset, derived, _by_latest_rows(metric, dataset.card.counts), hidden)
        return counting.model_copy(update={"metric": metric})
    return _lowered_form(dataset, derived, metric, hidden)


def _lowered_form(dataset: Dataset, derived: Dataset, metric: Metric, hidden: Hidden) -> Measure:
    first, name = metric.measures[0], f"__{metric.name.en}"
    if not (metric.formula or first.where):
        plain = first.model_copy(update={"name": None})
        return MetricMeasure(metric=metric, **plain.model_dump()) if metric.derive else plain
    formula = metric.expression
    if not metric.formula and first.column and first.function in ("mean", "median", "min", "max"):
        column = derived.column(first.column).model_copy(update={"name": name, "unit_column": None})
        hidden[name] = column, nw.when(shared_test(derived, first.where)).then(nw.col(first.column))
        return MetricMeasure(metric=metric, function=first.function, column=name)
    form = linear_form(formula, [measure.label for measure in metric.measures])
    if form is None or not _adds_row_by_row(dataset, derived, metric, is_ratio=form[1] != ONE):
        return MetricMeasure(metric=metric, parts=metric.measures, formula=formula)

    above = _row_values(derived, metric.measures, form[0])
    if form[1] == ONE:
        hidden[name] = _number(name, "flow"), above
        return MetricMeasure(metric=metric, function="sum", column=name)
    below = _row_values(derived, metric.measures, form[1])
    if _is_average(derived, _used(metric, form[1]), [*form[1].values()], above, below):
        is_flag = list(form[0].values()) == [1] and _used(metric, form[0])[0].function == "count"
        hidden[name] = _number(name, "level", "flag" * is_flag), nw.when(below == 1).then(above.fill_null(0))
        return MetricMeasure(metric=metric, function="mean", column=name)
    parts = []
    for side, terms, values in (("above", form[0], above), ("below", form[1], below)):
        only, own = _used(metric, terms)[0], f"{name} {side}"
        if list(terms.values()) == [1] and only.function == "sum" and not only.where:
            own = only.column or own
        else:
            hidden[own] = _number(own, "flow"), values
        parts.append(Measure(function="sum", column=own, name=side))
    return MetricMeasure(metric=metric, parts=parts, formula="`above` / `below`", is_quotient=True)


def is_per_case(metric: Metric) -> bool:
    """Whether it takes only the latest row of each case in an event log."""
    latest = {formula.name for formula in metric.derive if formula.expression.startswith("is_last(")}
    return all(latest & set(tested_columns(measure.where)) for measure in metric.measures)


def _by_latest_rows(metric: Metric, key: str | None) -> Metric:
    """With one row to a case, counting the rows counts the cases."""
    counts = [
        m.model_copy(update={"function": "count", "name": m.label})
        if (m.function, m.column) == ("distinct", key)
        else m
        for m in metric.measures
    ]
    return metric.model_copy(update={"measures": counts})


def _used(metric: Metric, terms: Terms) -> list[Measure]:
    return [metric.measures[place] for place in terms if place is not None]


def _adds_row_by_row(dataset: Dataset, derived: Dataset, metric: Metric, *, is_ratio: bool) -> bool:
    """Not distinct counts or amounts repeated on each line, nor a difference with a side that has gaps."""
    columns = [derived.column(m.column) for m in metric.measures if m.column]
    if any(m.function not in ("sum", "count") for m in metric.measures) or any(c.once_per for c in columns):
        return False
    if is_ratio or len(metric.measures) == 1 or "coalesce" in metric.definition:
        return True
    return not any(profile(dataset)[name].missing for name in metric.columns if name in dataset.names)


def _row_values(dataset: Dataset, measures: Sequence[Measure], terms: Terms) -> nw.Expr:
    values = []
    for place, weight in terms.items():
        measure = measures[place or 0]
        kept = [shared_test(dataset, measure.where)] if measure.where else []
        if measure.column and measure.function == "sum":
            value = nw.col(measure.column).cast(nw.Float64)
            value = nw.when(kept[0]).then(value).otherwise(0.0) if kept else value
        else:
            counted = ~nw.col(measure.column or ROW).is_null()
            value = reduce(operator.and_, kept, counted).cast(nw.Float64)
        values.append(value if weight == 1 else value * weight)
    return values[0] if len(values) == 1 else reduce(operator.add, (value.fill_null(0) for value in values))


def _is_average(
    dataset: Dataset, counted: Sequence[Measure], weights: list[float], above: nw.Expr, below: nw.Expr
) -> bool:
    """Whether each row counts once or not at all, and only those that count add anything."""
    if any(measure.function != "count" for measure in counted):
        return False
    if [(measure.column, measure.where) for measure in counted] == [(None, [])]:
        return weights == [1]
    sides, times = dataset.frame.select(above=above.fill_null(0), below=below), nw.col("below")
    return not count_rows(sides.filter((times != 1) & ((times != 0) | (nw.col("above") != 0))))


def _number(name: str, nature: Literal["flow", "level"], meaning: str = "") -> Column:
    return Column(name=name, type="number", role="measure", nature=nature, meaning=meaning or None)
