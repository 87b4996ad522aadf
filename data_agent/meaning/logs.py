"""In an event log, a figure is taken of each ticket or order as it last stood, and not of every row."""

from data_agent.glossary import is_a
from data_agent.meaning.card import Metric
from data_agent.meaning.context import CardContext
from data_agent.tables.formulas.expression import renamed
from data_agent.tables.query.conditions import tested_columns
from data_agent.tables.query.spec import Condition, Formula

_LATEST = "is latest row"


def per_case(context: CardContext, metric: Metric) -> Metric:
    """A status is left alone: a ticket was reopened if any of its rows says so."""
    key = context.row.counts
    tested = tested_columns([test for measure in metric.measures for test in measure.where])
    by_status = any(
        is_a(context.columns[n].concept, "status", "log_event") for n in tested if n in context.columns
    )
    is_count = not tested and all(measure.function == "distinct" for measure in metric.measures)
    # Time spent on each step is the row's own, and adds up.
    by_row = any(context.columns[name].aggregate == "sum" for name in metric.columns)
    if key is None or "`" in key or by_status or is_count or by_row:
        return metric
    latest = Condition(column=_LATEST, value=True)
    measures = [
        measure.model_copy(update={"where": [*measure.where, latest], "name": f"{measure.label} (latest)"})
        for measure in metric.measures
    ]
    labels = {old.label: new.label for old, new in zip(metric.measures, measures, strict=True)}
    formula = metric.formula and renamed(metric.formula, labels)
    end = Formula(
        name=_LATEST, expression=f"{'is_first' if _is_newest_first(context, key) else 'is_last'}(`{key}`)"
    )
    return metric.model_copy(
        update={"measures": measures, "formula": formula, "derive": [*metric.derive, end]}
    )


def _is_newest_first(context: CardContext, key: str) -> bool:
    def judge() -> bool:
        rows = context.evidence.rows.head(2000)
        steps = (
            rows.groupby(key, observed=True)[list(context.evidence.times)].diff().stack().dt.total_seconds()
        )
        return bool((steps < 0).sum() > (steps > 0).sum())

    return context.evidence.dataset.memo(("is newest first", key), judge)
