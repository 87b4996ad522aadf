"""The list of tools. Schemas, plan-editor forms and the reference all derive from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from data_agent.core.errors import DataAgentError
from data_agent.core.results import Outcome
from data_agent.core.settings import Settings
from data_agent.core.spec import Spec
from data_agent.tools.context import ToolContext

# Each is the module of that name, imported when first used.
TOOL_NAMES = (
    "load_dataset",
    "join_tables",
    "clean_data",
    "validate_data",
    "query",
    "statistical_analysis",
    "generate_visualization",
    "export_report",
    "export_data",
    "calculator",
    "clock",
    "sql",
    "web_search",
    "read_page",
    "load_url",
    "send_email",
)


@dataclass(frozen=True)
class Tool:
    name: str
    arguments: type[Spec]
    run: Callable[[Any, ToolContext], Outcome]
    outward: bool  # reaches beyond this machine; the module sets `OUTWARD = True`
    sends: bool  # cannot be taken back, so is always approved first and never retried; `SENDS = True`
    enabled: Callable[[Settings], bool]  # the module's `enabled`, for a tool that is off until configured

    @property
    def description(self) -> str:
        return " ".join((self.arguments.__doc__ or "").split())


@cache
def get_tool(name: str) -> Tool:
    if name not in TOOL_NAMES:
        raise DataAgentError("common.no_tool", name=name, choices=", ".join(TOOL_NAMES))
    module = import_module(f"data_agent.tools.{name}")
    sends = getattr(module, "SENDS", False)
    outward = sends or getattr(module, "OUTWARD", False)
    return Tool(
        name, module.Arguments, module.run, outward, sends, getattr(module, "enabled", lambda _: True)
    )
