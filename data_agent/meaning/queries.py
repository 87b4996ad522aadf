"""A card's metrics as a Query."""

from collections.abc import Sequence

from data_agent.language import Language
from data_agent.meaning.card import Metric
from data_agent.tables.query.spec import Formula, Group, Measure, Query


def metric_query(
    metrics: Metric | Sequence[Metric],
    language: Language = "en",
    *,
    groups: Sequence[Group] = (),
) -> Query:
    """The result has the groups, then a column named after each metric."""
    listed = [metrics] if isinstance(metrics, Metric) else metrics
    measures: dict[str, Measure] = {}
    formulas = []
    for metric in listed:
        name = metric.name.say(language)
        if metric.formula:
            measures |= {measure.label: measure for measure in metric.measures}
            formulas.append(Formula(name=name, expression=metric.formula))
        else:
            measures[name] = metric.measures[0].model_copy(update={"name": name})
    shown = [*(group.label for group in groups), *(metric.name.say(language) for metric in listed)]
    return Query(
        derive=list({formula.name: formula for metric in listed for formula in metric.derive}.values()),
        groups=list(groups),
        measures=list(measures.values()),
        formulas=formulas,
        select=shown if formulas else [],
    )
