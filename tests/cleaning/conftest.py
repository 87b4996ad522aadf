import duckdb
import narwhals as nw
import pandas as pd
import pytest

from data_agent.tables.roles import make_dataset
from data_agent.tables.workspace import Workspace
from data_agent.tools.context import ToolContext
from data_agent.tools.registry import get_tool


@pytest.fixture(scope="session", params=["pandas", "duckdb"])
def table(request):
    """Make a Dataset from columns of values, on each engine in turn."""
    connection = duckdb.connect(config={"threads": 1})

    def make(**columns):
        dataset = make_dataset(pd.DataFrame(columns), "orders")
        if request.param == "pandas":
            return dataset
        rows = dataset.frame.to_native()
        # In reverse, so that nothing can lean on an order that lazy engines do not promise.
        rows = rows.astype(dict.fromkeys(rows.select_dtypes("category"), "str"))[::-1]
        return make_dataset(
            nw.from_native(connection.from_arrow(nw.from_native(rows.reset_index(drop=True)).to_arrow())),
            "orders",
        )

    return make


@pytest.fixture(scope="session")
def call():
    """Run a tool on a Dataset. Gives its Outcome and the workspace."""

    def run(tool, dataset, language="en", **arguments):
        found, workspace = get_tool(tool), Workspace()
        return found.run(
            found.arguments(**arguments), ToolContext(workspace, language, (dataset,))
        ), workspace

    return run
