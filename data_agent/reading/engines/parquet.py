"""Parquet files as one table, on any engine. Folders named like year=2024 give columns."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import narwhals as nw
import pyarrow as pa

from data_agent.core.errors import DataAgentError
from data_agent.reading import limits
from data_agent.reading.engines import blocks, duck
from data_agent.reading.engines.in_place import as_read, glance, named_as_read, needs_parsing
from data_agent.reading.engines.stream import read_blocks
from data_agent.reading.formats.frames import read_arrow, unpacked_size
from data_agent.reading.options import ReadOptions
from data_agent.reading.table import dataset_of, read_table
from data_agent.tables.dataset import ROW, Dataset, Source


class ParquetFiles:
    def __init__(self, name: str, files: Sequence[Path], root: Path | None = None) -> None:
        """`root` is the folder or pattern's base, below which folders may name partitions."""
        from pyarrow import dataset, parquet

        self.name, self.files, self.root = name, files, root
        with self._reading():
            details = [parquet.read_metadata(file) for file in files]
            schemas = [found.schema.to_arrow_schema() for found in details]
            self._stored = pa.unify_schemas(schemas, promote_options="permissive")
            where = {"partitioning": "hive", "partition_base_dir": str(root)} if root else {}
            paths = [str(file) for file in files]
            partitions = [
                f for f in dataset.dataset(paths, **where).schema if f.name not in self._stored.names
            ]
            self._rows = dataset.dataset(paths, pa.schema([*self._stored, *partitions]), **where)
            self.size = sum(unpacked_size(name, file) for file in files)
        self._is_partitioned = bool(partitions)

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(self._stored.names)

    @property
    def zones(self) -> dict[str, str]:
        return {field.name: field.type.tz for field in self._stored if getattr(field.type, "tz", None)}

    def on_pandas(self, table_name: str, options: ReadOptions) -> Dataset:
        limits.check_size(self.name, self.size, unpacked=True)
        with self._reading():
            grid = read_arrow(self.name, self._rows.to_table())
        return read_table(grid, table_name, Source(name=self.name, sha256=blocks.digest(self.files)), options)

    def on_duckdb(self, table_name: str, options: ReadOptions) -> Dataset:
        """In place, unless there are values to parse or totals to prove."""
        return self._in_place(table_name, options) or read_blocks(
            [blocks.ArrowBlocks(self.name, self._tables, self.files)], table_name, options
        )

    def _in_place(self, table_name: str, options: ReadOptions) -> Dataset | None:
        names = [name.casefold() for name in self._stored.names]
        is_plain = (
            all(map(_is_plain, self._stored))
            and len({*names, ROW, "file_index", "file_row_number"}) == len(names) + 3
        )
        if not is_plain or set(self.zones.values()) - {"UTC"} or (self.zones and options.time_zone):
            return None
        frame = duck.scan_parquet(self.files, partitioned=self._is_partitioned)
        if self.zones:
            frame = frame.with_columns(nw.col(name).dt.replace_time_zone(None) for name in self.zones)
        if set(frame.columns) != {*self._rows.schema.names, ROW}:  # a folder above the root has an = too
            return None
        frame = frame.select(*self._rows.schema.names, ROW)
        seen = glance(frame, self.name, options, self.zones)
        frame, reading = named_as_read(frame, seen.reading), seen.reading
        schema = frame.collect_schema()
        if (
            seen.texts
            or seen.shows_nesting
            or any(c.clock_column or needs_parsing(c, schema[c.name]) for c in reading.columns)
        ):
            return None
        with ThreadPoolExecutor(1) as hasher:
            sha256 = hasher.submit(blocks.digest, self.files)
            frame, reading = as_read(frame, reading)
        return dataset_of(frame, reading, table_name, Source(name=self.name, sha256=sha256.result()), options)

    def _tables(self) -> Iterator[pa.Table]:
        height = max(1, blocks.BLOCK_CELLS // len(self._rows.schema))
        held: list[pa.RecordBatch] = []
        with self._reading():
            for batch in self._rows.to_batches(batch_size=height, batch_readahead=1, fragment_readahead=1):
                held.append(batch)
                if sum(map(len, held)) >= height:
                    yield pa.Table.from_batches(held)
                    held = []
        if held:
            yield pa.Table.from_batches(held)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, ValueError) as error:
            raise DataAgentError("reading.damaged", name=self.name, cause=str(error)) from error


def _is_plain(field: pa.Field) -> bool:
    """Whether DuckDB and the reader take the stored values for the same thing."""
    types = pa.types
    kind = field.type.value_type if types.is_dictionary(field.type) else field.type
    tests = (
        types.is_string, types.is_large_string, types.is_signed_integer, types.is_float32, types.is_float64,
        types.is_boolean, types.is_date, types.is_timestamp, types.is_decimal128,
    )  # fmt: skip
    return any(test(kind) for test in tests) and not field.name.startswith("__index_level_")
