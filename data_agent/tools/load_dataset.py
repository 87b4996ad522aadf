"""Pick the table to work on."""

from pydantic import Field

from data_agent.core.results import Outcome
from data_agent.core.spec import Spec
from data_agent.reading.samples import Sample, load_sample
from data_agent.tables.dataset import ColumnType, Role
from data_agent.tools.context import ToolContext


class Arguments(Spec):
    """Open a loaded table, a bundled sample or pasted rows, and describe its columns."""

    table: str | None = Field(None, description="The name of a loaded table; the first by default.")
    sample: Sample | None = Field(None, description="A bundled sample to open instead.")
    rows: str | None = Field(None, description="Pasted CSV, tab-separated or JSON rows to open instead.")
    unpivot: bool = Field(False, description="Turn periods laid out as columns into rows.")
    types: dict[str, ColumnType] = Field({}, description="Column types to use, by column name.")
    roles: dict[str, Role] = Field({}, description="Column roles to use, by column name.")


def run(args: Arguments, context: ToolContext) -> Outcome:
    dataset = load_sample(args.sample) if args.sample else context.workspace.source(args.table)
    return Outcome(summary=dataset.name, dataset=context.workspace.keep(dataset))
