"""Ask about a table in English or Chinese; get computed answers, charts and a report."""

from importlib import import_module

# Importing `typing` alone would double the time that `data-agent --help` takes.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from data_agent.agent.analysis import Analysis
    from data_agent.agent.conversation import Conversation, analyze
    from data_agent.core.errors import DataAgentError
    from data_agent.reading.load import load
    from data_agent.tables.dataset import Dataset

__all__ = ["Analysis", "Conversation", "DataAgentError", "Dataset", "analyze", "load"]

_MODULES = {
    "Analysis": "agent.analysis",
    "Conversation": "agent.conversation",
    "DataAgentError": "core.errors",
    "Dataset": "tables.dataset",
    "analyze": "agent.conversation",
    "load": "reading.load",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
