"""What a clause asks for, before it is given its place among a plan's steps."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

if TYPE_CHECKING:
    from data_agent.planning.tasks.preparation import Preparation

# In a reference to an earlier result, this stands for the id of the call's `source`.
SOURCE = "source"
Fields = dict[str, Any]  # a tool's arguments


@dataclass(frozen=True)
class Guard:
    """A test of the cleaned table's facts or, with a `query`, of that query's."""

    fact: str
    op: Any
    value: float | str | bool
    query: dict[str, Any] | None = None


@dataclass(frozen=True)
class Call:
    tool: str
    args: dict[str, Any] = field(default_factory=dict)
    for_each: str | None = None
    guard: Guard | None = None
    source: "Call | None" = None  # runs first, for its result
    once: dict[str, Any] | None = None  # cleaning for this call alone
    other_tables: "tuple[Preparation, ...]" = ()  # that SQL reads as well
    says: str = ""  # how the clause was read, where that needs saying
    assumes: str = ""  # what its answer takes for granted
    uncleaned: bool = False  # of the table as it was before this request's cleaning
    language: str | None = None  # of the reply, where another than the request's is asked for


def studied_columns(asked: Call) -> list[str]:
    measured = [measure.get("column") for measure in asked.args.get("query", {}).get("measures", [])]
    return list(dict.fromkeys(filter(None, [*asked.args.get("columns", []), *measured])))


def as_json(value: Any) -> Any:
    """Arguments as a plan holds them: plain data, with nothing that is at its default."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_defaults=True)
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items() if item not in (None, [], {})}
    return [as_json(item) for item in value] if isinstance(value, list) else value


def call(tool: str, **args: Any) -> Call:
    return Call(tool, as_json(args))
