import narwhals as nw
import pandas as pd
import pytest

from data_agent.tables.backends.frames import with_added


@pytest.mark.parametrize("index", [[], [0, 1, 2], [7, 2, 7]])
@pytest.mark.parametrize(
    "values",
    [
        [(nw.col("a") * 2).alias("c"), (nw.col("b") == "x").alias("d")],
        [nw.lit(1).alias("c")],
        [nw.col("a").max().alias("c")],
        [(nw.col("a") + 1).alias("a")],
    ],
)
def test_added_columns_are_those_of_with_columns(index, values):
    rows = pd.DataFrame({"a": [1.0, None, 3.0], "b": pd.Categorical(["x", "y", None])})
    frame = nw.from_native(rows.head(len(index)).set_axis(index))
    pd.testing.assert_frame_equal(
        with_added(frame, values).to_native(),
        frame.with_columns(values).to_native(),
        check_column_type=False,
    )
