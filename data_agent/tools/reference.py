"""The tool reference, from the tools' own schemas: `python -m data_agent.tools.reference`."""

import json
from typing import Any, get_args

from data_agent.tables.dataset import ColumnType
from data_agent.tables.query.spec import DatePart, Function
from data_agent.tables.time.periods import Grain
from data_agent.tools.registry import TOOL_NAMES, get_tool

Schema = dict[str, Any]

_INTRODUCTION = """# Tool reference

These are the tools that a [plan](api.md#how-a-plan-runs) can call. `make docs` generates this page from their
schemas. A field takes text unless it says otherwise, and one in **bold** is required. `[x]` is a list of x,
and a value is text, a number or a boolean.
"""

# Choices that several fields share. A schema spells them out each time, and the page only once.
_CHOICES = {
    "ColumnType": get_args(ColumnType),
    "DatePart": get_args(DatePart),
    "Function": get_args(Function),
    "Grain": get_args(Grain),
}
_SCALARS = {"boolean", "integer", "number", "string"}


def reference() -> str:
    sections = [_INTRODUCTION]
    types: dict[str, Schema] = {name: {"description": _options(values)} for name, values in _CHOICES.items()}
    for tool in map(get_tool, TOOL_NAMES):
        schema = tool.arguments.model_json_schema()
        types |= schema.get("$defs", {})
        sections.append(_section(f"## {tool.name}", schema))
    sections.append("## Types\n")
    sections += [_section(f"### {name}", _extension(types[name], types)) for name in sorted(types)]
    return "\n".join(sections)


def _extension(schema: Schema, types: dict[str, Schema]) -> Schema:
    """The schema, with the fields that it has from another type replaced by a link to that type."""
    fields = schema.get("properties", {})
    for name, other in types.items():
        shared = other.get("properties")
        if shared and shared.items() < fields.items():
            return schema | {
                "description": f"{schema.get('description', '')} It has the fields of {_link(name)}, and:",
                "properties": {key: field for key, field in fields.items() if key not in shared},
            }
    return schema


def _section(heading: str, schema: Schema) -> str:
    """A line for each field that has a description, and one for all the others."""
    described, others = [], []
    for name, field in schema.get("properties", {}).items():
        label = _label(name, field, required=name in schema.get("required", []))
        if meaning := field.get("description"):
            described.append(f"- {label}: {meaning}")
        else:
            others.append(label)
    lines = ([f"- {', '.join(others)}"] if others else []) + described
    about = " ".join(schema.get("description", "").split())
    return "\n\n".join(filter(None, [heading, about, "\n".join(lines)])) + "\n"


def _label(name: str, field: Schema, *, required: bool) -> str:
    details = [] if (kind := _kind(field)) == "text" else [kind]
    if (default := field.get("default")) and not isinstance(default, dict):
        details.append(f"default `{default if isinstance(default, str) else json.dumps(default)}`")
    shown = f"**`{name}`**" if required else f"`{name}`"
    return f"{shown} ({'; '.join(details)})" if details else shown


def _kind(field: Schema) -> str:
    if "$ref" in field:
        return _link(field["$ref"].rpartition("/")[2])
    if "anyOf" in field:
        options = [option for option in field["anyOf"] if option.get("type") != "null"]
        if {option.get("type") for option in options} == _SCALARS:
            return "value"
        return " or ".join(map(_kind, options))
    if "enum" in field or "const" in field:
        values = tuple(field.get("enum") or [field["const"]])
        return next((_link(name) for name, known in _CHOICES.items() if known == values), _options(values))
    if field.get("type") == "array":
        return rf"\[{_kind(field['items'])}\]"
    if isinstance(inner := field.get("additionalProperties"), dict):
        return f"by name: {_kind(inner)}"
    return "text" if field.get("type") == "string" else field.get("type", "any")


def _options(values: tuple[str, ...]) -> str:
    return ", ".join(f"`{value}`" for value in values)


def _link(name: str) -> str:
    return f"[{name}](#{name.lower()})"


if __name__ == "__main__":
    print(reference(), end="")
