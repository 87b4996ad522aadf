import duckdb
import narwhals as nw
import pandas as pd
import pyarrow as pa
import pytest

from data_agent.tables.dataset import ROW
from data_agent.tables.roles import make_dataset


@pytest.fixture(params=["pandas", "duckdb"], scope="session")
def table(request):
    """Make a Dataset from columns, on each engine in turn."""

    def make(roles=None, **columns):
        frame = pd.DataFrame(columns)
        if "day" in frame:
            frame["day"] = pd.to_datetime(frame["day"], format="ISO8601")
        if request.param == "pandas":
            text = [name for name in frame if pd.api.types.infer_dtype(frame[name]) == "string"]
            return make_dataset(frame.astype(dict.fromkeys(text, "category")), "t", roles=roles or {})
        arrow = pa.Table.from_pandas(frame.assign(**{ROW: range(1, len(frame) + 1)}), preserve_index=False)
        return make_dataset(nw.from_native(duckdb.from_arrow(arrow)), "t", roles=roles or {})

    return make
