"""Rows from one place to another: from memory to an engine, and from an engine to a saved file."""

import shutil
import uuid
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import narwhals as nw
import pandas as pd
import pyarrow as pa

from data_agent.core.scratch import scratch_folder
from data_agent.reading.engines import duck, spark
from data_agent.reading.words import unique_names
from data_agent.tables.dataset import Dataset, Engine, Frame, collect


def moved(dataset: Dataset, engine: Engine) -> Dataset:
    """A table in memory, on `engine`. Any other table stays where it is."""
    if not dataset.in_memory or engine == "pandas":
        return dataset
    table = pa.Table.from_pandas(collect(dataset.frame), preserve_index=False)
    is_text = (pa.types.is_dictionary, pa.types.is_large_string, pa.types.is_null)
    fields = [f.with_type(pa.string()) if any(test(f.type) for test in is_text) else f for f in table.schema]
    table = table.cast(pa.schema(fields))
    if engine == "duckdb":
        return replace(dataset, frame=duck.from_arrow(table), id=uuid.uuid4().hex)
    names = dict(zip(dataset.names, unique_names(list(map(spark.plain_name, dataset.names))), strict=True))
    columns = tuple(
        column.model_copy(
            update={"name": names[column.name], "unit_column": names.get(column.unit_column or "")}
        )
        for column in dataset.columns
    )
    frame = spark.from_arrow(table.rename_columns(names))
    return replace(dataset, frame=frame, columns=columns, id=uuid.uuid4().hex)


def save_rows(dataset: Dataset, file: IO[bytes]) -> None:
    """As Parquet, for `open_rows`."""
    if dataset.engine != "duckdb":
        rows = collect(dataset.frame)
        # Looking for repeats among numbers would double the time.
        rows.to_parquet(file, use_dictionary=list(rows.select_dtypes("category")), write_statistics=False)
        return
    path = scratch_folder() / "rows.parquet"
    frame: Any = dataset.frame
    frame.sink_parquet(str(path))
    with path.open("rb") as rows:
        shutil.copyfileobj(rows, file)
    path.unlink()


def open_rows(path: Path, engine: Engine) -> Frame:
    if engine == "duckdb":
        return duck.scan_parquet([path])
    return nw.from_native(pd.read_parquet(path), eager_only=True)
