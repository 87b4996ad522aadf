"""The clean_data tool."""

from typing import Literal

from pydantic import Field

from data_agent.cleaning.options import CleaningOptions
from data_agent.core.results import Outcome
from data_agent.tools.context import ToolContext


class Arguments(CleaningOptions):
    """Clean the table and report on its quality. With no arguments, it changes only what cannot be right:
    labels that differ in case or spacing, repeats that an id proves, and codes for a missing value."""

    show: Literal["changes", "quality", "total", "gaps", "log"] = Field(
        "changes",
        description="What to answer: what changed, whether the data can be trusted, how far the total moved, "
        "the gaps in each column, or each changed cell.",
    )


def run(args: Arguments, context: ToolContext) -> Outcome:
    return Outcome(summary="", dataset=context.workspace.keep(context.dataset))
