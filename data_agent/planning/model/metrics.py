"""Spell out the card's metrics that a model's query names."""

from typing import Any

from data_agent.core.errors import DataAgentError
from data_agent.language.text import list_choices
from data_agent.meaning.card import Card, Metric
from data_agent.meaning.corrections import find_metric
from data_agent.tables.formulas.expression import renamed


def with_metrics(query: dict[str, Any], card: Card) -> dict[str, Any]:
    """Each `{"metric": name}` among the measures becomes that metric's measures and formulas."""
    written = query.get("measures")
    if not isinstance(written, list) or not any(isinstance(one, dict) and "metric" in one for one in written):
        return query
    parts: dict[str, list[Any]] = {"derive": [], "measures": [], "formulas": []}
    for measure in written:
        is_metric = isinstance(measure, dict) and "metric" in measure
        for key, items in (_spelt_out(measure, card) if is_metric else {"measures": [measure]}).items():
            parts[key] += [item for item in items if item not in parts[key]]
    for key in ("derive", "formulas"):
        parts[key] += query[key] if isinstance(query.get(key), list) else []
    return query | {key: items for key, items in parts.items() if items}


def _spelt_out(asked: dict[str, Any], card: Card) -> dict[str, list[Any]]:
    metric = _named(str(asked["metric"]), card)
    if unknown := asked.keys() - {"metric", "name", "where"}:
        raise DataAgentError("model.metric_field", name=min(unknown))
    name, where, formula = str(asked.get("name") or asked["metric"]), asked.get("where") or [], metric.formula
    measures = []
    for measure in metric.measures:
        label = name if formula is None else f"{measure.label} ({name})" if where else measure.label
        formula = formula and renamed(formula, {measure.label: label})
        dumped = measure.written()
        filters = {"where": [*dumped.get("where", []), *where]} if where else {}
        measures.append(dumped | filters | ({"name": label} if label != measure.label else {}))
    return {
        "derive": [one.model_dump() for one in metric.derive],
        "measures": measures,
        "formulas": [metric.as_formula(name).model_dump() | {"expression": formula}] if formula else [],
    }


def _named(name: str, card: Card) -> Metric:
    if metric := find_metric(card, name):
        return metric
    raise DataAgentError(
        "card.no_metric", name=name[:60], choices=list_choices(m.name.en for m in card.metrics)
    )
