"""Link the words of a request to a table's columns and values, to numbers, periods and operations."""

from data_agent.planning.linking.linker import link
from data_agent.planning.linking.spans import Option, Span

__all__ = ["Option", "Span", "link"]
