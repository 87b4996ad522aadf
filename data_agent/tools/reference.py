"""The tool reference, from the tools' own schemas: `python -m data_agent.tools.reference`."""

import json
from typing import Any

from data_agent.tools.registry import TOOL_NAMES, get_tool

_INTRODUCTION = """# Tool reference

What a plan can call. This page is generated from the tools' schemas by `make docs`.
"""


def reference() -> str:
    sections = [_INTRODUCTION]
    types: dict[str, Any] = {}
    for tool in map(get_tool, TOOL_NAMES):
        schema = tool.arguments.model_json_schema()
        types |= schema.get("$defs", {})
        sections.append(_section(f"## {tool.name}", schema))
    sections.append("## Types\n")
    sections += [_section(f"### {name}", schema) for name, schema in sorted(types.items())]
    return "\n".join(sections)


def _section(heading: str, schema: dict[str, Any]) -> str:
    lines = [heading, ""]
    if about := schema.get("description"):
        lines += [" ".join(about.split()), ""]
    if fields := schema.get("properties"):
        lines += ["| Field | Takes | Default | Meaning |", "|---|---|---|---|"]
        for name, field in fields.items():
            default = field.get("default")
            shown = f"`{json.dumps(default)}`" if default and not isinstance(default, dict) else ""
            shown = "required" if name in schema.get("required", []) else shown
            meaning = field.get("description", "").replace("|", "\\|")
            lines.append(f"| `{name}` | {_kind(field)} | {shown} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


def _kind(field: dict[str, Any]) -> str:
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if "anyOf" in field:
        return " or ".join(_kind(option) for option in field["anyOf"] if option.get("type") != "null")
    if "enum" in field or "const" in field:
        return ", ".join(f"`{value}`" for value in field.get("enum") or [field["const"]])
    if field.get("type") == "array":
        return f"list of {_kind(field['items'])}"
    if isinstance(inner := field.get("additionalProperties"), dict):
        return f"by name: {_kind(inner)}"
    return field.get("type", "any")


if __name__ == "__main__":
    print(reference(), end="")
