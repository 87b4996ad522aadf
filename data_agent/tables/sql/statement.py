"""Accept exactly one SELECT that only reads tables. DuckDB's own parser is the judge."""

import json
from collections.abc import Iterator
from typing import Any

from data_agent.core.errors import DataAgentError

MOST_CHARACTERS = 20_000
_READING_NODES = ("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE")
# The others read files, change settings or run SQL that is given as a string.
_TABLE_FUNCTIONS = ("range", "generate_series", "unnest", "json_each", "json_tree")


def tables_read(sql: str) -> list[str]:
    """The names that the statement reads from, its own WITH clauses among them. Refuses all else."""
    names = []
    for node in _nodes(_parse(sql)):
        kind = node.get("type")
        # `WITH gone AS (DELETE ...) SELECT ...` passes for a SELECT as a whole.
        if isinstance(kind, str) and kind.endswith("_NODE") and kind not in _READING_NODES:
            raise DataAgentError("sql.one_select")
        if kind == "TABLE_FUNCTION":
            function = node["function"].get("function_name", "")
            if function.lower() not in _TABLE_FUNCTIONS:
                raise DataAgentError("sql.table_function", name=function, choices=", ".join(_TABLE_FUNCTIONS))
        if kind == "BASE_TABLE":
            names.append(node["table_name"])
    return list(dict.fromkeys(names))


def _parse(sql: str) -> Any:
    import duckdb

    if len(sql) > MOST_CHARACTERS:
        raise DataAgentError("sql.too_long", limit=f"{MOST_CHARACTERS:,}")
    with duckdb.connect(config={"enable_external_access": False, "threads": 1}) as connection:
        try:
            parsed = json.loads(connection.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()[0][0])
        except (duckdb.Error, RecursionError) as error:
            raise DataAgentError("sql.invalid", cause=str(error).partition("\n")[0]) from error
    if parsed.get("error_type") == "parser":
        raise DataAgentError("sql.invalid", cause=parsed["error_message"].partition("\n")[0])
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise DataAgentError("sql.one_select")
    return parsed["statements"][0]


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            yield item
            waiting += reversed(item.values())
        elif isinstance(item, list):
            waiting += reversed(item)
