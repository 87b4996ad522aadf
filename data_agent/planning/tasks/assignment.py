"""Give each named column its part in an analysis: what is studied, what explains it, or what splits it."""

from typing import Any

from data_agent.planning.grammar.table import facts_of
from data_agent.planning.tasks.calls import Fields
from data_agent.planning.tasks.kinds import KindRule
from data_agent.planning.tasks.words import Words
from data_agent.tables.roles import ranked_measures


def with_columns_assigned(analysis: KindRule, fields: Fields, words: Words) -> Fields:
    dataset, columns, kind = words.dataset, fields["columns"], analysis.kind
    roles = {name: dataset.column(name).role for name in columns if name in dataset.names}
    labels = [name for name, role in roles.items() if role != "measure"]
    if fields.get("aggregate") == "distinct":
        labels = [name for name in labels if name != columns[0]]
    if kind == "difference":
        return _with_groups_to_compare(fields, bool(labels), words)
    if kind == "gap":
        return _with_sides(_grouped_by(fields, labels), words)
    if kind in ("regression", "drivers") and not fields.get("rate_of"):
        # Where no order is implied, the more important measure is the one explained.
        ranked = (column.name for column in ranked_measures(dataset) if column.name in columns)
        target = fields.get("target") or next(ranked, None) or next(iter(columns), None)
        return {**fields, "target": target, "columns": [name for name in columns if name != target]}
    if kind == "correlation" and len(columns) == 1 and fields["by"]:
        return {**fields, "columns": columns + fields["by"][:1], "by": fields["by"][1:]}
    if kind == "correlation":
        return {**fields, "by": [name for name in fields["by"] if name not in columns]}
    if analysis.splits_by_labels:
        return _grouped_by(fields, labels)
    if analysis.is_timed and not analysis.is_whole:
        return _grouped_by(
            fields, [name for name in labels if roles[name] == "category" and not is_flag(name, words)]
        )
    return fields


def is_flag(name: str, words: Words) -> bool:
    return facts_of(words.dataset).sort_of(name) == "flag"


def _grouped_by(fields: Fields, names: list[str]) -> Fields:
    columns = [name for name in fields["columns"] if name not in names]
    return {**fields, "columns": columns, "by": list(dict.fromkeys([*fields["by"], *names]))}


def _with_sides(fields: Fields, words: Words) -> Fields:
    """Two labels of one column are the sides, or else the first label named. Others narrow the rows."""
    labels = {span.column: None for span in words.linked if span.kind == "value"}
    tests = [t for t in fields["filters"] if t.get("op", "in") == "in" and not t.get("negate")]
    named = {
        name: t.get("values") or [t["value"]] for name in labels for t in tests if t.get("column") == name
    }
    column = fields.get("arm") or max(named, key=lambda name: len(named[name]), default="")
    said = named.get(column, [])
    sides = [*said, *fields.get("sides", [])[len(said) :]]
    if not 0 < len(set(sides)) == len(sides) <= 2:
        raise words.unclear("which_groups")
    filters = [test for test in fields["filters"] if test.get("column") != column]
    by = [name for name in fields["by"] if name != column]
    return {**fields, "arm": column, "sides": sides, "filters": filters, "by": by}


def _with_groups_to_compare(fields: Fields, names_a_category: bool, words: Words) -> Fields:
    filters: list[Any] = fields["filters"]
    # "Smokers and non-smokers" names both values of one column, not a condition.
    if not fields["by"]:
        halves = [test for test in filters if test.get("column") in fields["columns"] and "op" not in test]
        fields = {**fields, "filters": [test for test in filters if test not in halves]}
        fields = _grouped_by(fields, [test["column"] for test in halves])
    # In "Online and Store, by region", the two channels are compared within each region.
    listed = [
        test["column"]
        for test in filters
        if test.get("op") == "in" and len(test.get("values", [])) > 1 and not test.get("negate")
    ]
    by = fields["by"] if fields.get("part") else list(dict.fromkeys([*listed[:1], *fields["by"]]))
    if not by and len(fields["columns"]) < 2 and not names_a_category:
        raise words.unclear("which_groups")
    return {**fields, "by": by}
