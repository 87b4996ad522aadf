"""The tools as a model sees them, derived from their Arguments.

Types that tools share, such as Query, are written once in the prompt, in a TypeScript-like form. That takes
far fewer tokens than repeating them in each schema, and needs no `$ref`, which Ollama drops.
"""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from data_agent.core.plan import When
from data_agent.core.settings import Settings
from data_agent.core.spec import Spec
from data_agent.tools import registry
from data_agent.tools.registry import get_tool

Schema = dict[str, Any]
RUN_DRAFT, ASK_USER = "run_draft", "ask_user"
STEP_FIELDS = ("needs", "when", "for_each")
_STEP_SCHEMA: Schema = {
    "needs": {"type": "array", "items": {"type": "string"}, "description": "Step ids. Usually left out."},
    "when": {"type": "object", "description": "When"},
    "for_each": {"type": "string", "description": "A column: run once for each of its values."},
}


def available_tools(settings: Settings) -> tuple[str, ...]:
    return tuple(name for name in registry.TOOL_NAMES if get_tool(name).enabled(settings))


def tool_definitions(names: Sequence[str], with_draft: bool) -> list[Schema]:
    def function(name: str, description: str, properties: Schema, required: list[str]) -> Schema:
        parameters = {"type": "object", "properties": properties, "required": required}
        return {
            "type": "function",
            "function": {"name": name, "description": description, "parameters": parameters},
        }

    definitions = []
    for tool in map(get_tool, names):
        schema = _schema(tool.arguments)
        properties = {name: _shallow(part) for name, part in schema.get("properties", {}).items()}
        definitions.append(
            function(tool.name, tool.description, properties | _STEP_SCHEMA, schema.get("required", []))
        )
    question = {"question": {"type": "string"}, "choices": {"type": "array", "items": {"type": "string"}}}
    about = "Ask what the user means. Each choice is a whole request, as the user would type it."
    definitions.append(function(ASK_USER, about, question, ["question"]))
    if with_draft:
        definitions.append(function(RUN_DRAFT, "Run the draft plan as it stands.", {}, []))
    return definitions


@cache
def type_reference(names: tuple[str, ...], with_tools: bool) -> str:
    """The named types that these tools use, and the tools' own arguments if they have no schemas."""
    types: Schema = {"When": _schema(When)}
    lines = []
    for tool in map(get_tool, names):
        schema = _schema(tool.arguments)
        types |= schema.get("$defs", {})
        if with_tools:
            lines.append(_declaration(f"tool {tool.name}", schema))
    return "\n".join([*lines, *(_declaration(name, schema) for name, schema in types.items())])


def plan_schema() -> Schema:
    """The shape of a reply in JSON mode, for servers that can hold a model to one."""
    step = {
        "type": "object",
        "properties": {
            "tool": {"enum": [*registry.TOOL_NAMES, RUN_DRAFT, ASK_USER]},
            "args": {"type": "object"},
        },
        "required": ["tool", "args"],
        "additionalProperties": True,
    }
    steps = {"type": "array", "items": step, "minItems": 1, "maxItems": 8}
    return {"type": "object", "properties": {"steps": steps}, "required": ["steps"]}


@cache
def _schema(spec: type[Spec]) -> Schema:
    return spec.model_json_schema()


def _options(schema: Schema) -> list[Schema]:
    return [option for option in schema.get("anyOf", [schema]) if option.get("type") != "null"]


def _shallow(schema: Schema) -> Schema:
    """The schema, with each named type in it reduced to its name."""
    options = _options(schema)
    if "$ref" in options[0] and all("$ref" in option for option in options):
        plain: Schema = {"type": "object", "description": _type_text(schema)}
    elif len(options) > 1:
        plain = {"anyOf": [_shallow(option) for option in options]}
    else:
        plain = {key: options[0][key] for key in ("type", "enum", "minimum", "maximum") if key in options[0]}
        plain |= {
            key: _shallow(part)
            for key, part in options[0].items()
            if key in ("items", "additionalProperties") and isinstance(part, dict)
        }
    if about := ". ".join(filter(None, [plain.get("description"), schema.get("description")])):
        plain["description"] = about
    return plain


def _type_text(schema: Schema) -> str:
    if "anyOf" in schema:
        return "|".join(dict.fromkeys(map(_type_text, _options(schema))))
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if "enum" in schema or "const" in schema:
        return "|".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    if schema.get("type") == "array":
        item = _type_text(schema.get("items", {}))
        return f"({item})[]" if "|" in item else f"{item}[]"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"{{[name]: {_type_text(values)}}}"
    return schema.get("type", "any")


def _declaration(name: str, schema: Schema) -> str:
    def comment(part: Schema) -> str:
        return f" // {' '.join(part['description'].split())}" if "description" in part else ""

    fields = [
        f" {field}{'' if field in schema.get('required', []) else '?'}: {_type_text(part)}{comment(part)}"
        for field, part in schema.get("properties", {}).items()
    ]
    return "\n".join([f"{name} {{{comment(schema)}", *fields, "}"])
