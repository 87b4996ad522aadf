"""Sources to Datasets."""

import io
import os
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import narwhals as nw
import pandas as pd
import pyarrow as pa
from pydantic import ValidationError

from data_agent.core.errors import DataAgentError
from data_agent.meaning.corrections import Corrections, corrected, corrections_of
from data_agent.reading.download import downloaded
from data_agent.reading.engines.cluster import ClusterTable
from data_agent.reading.engines.route import Remote, read_apart, remote_source
from data_agent.reading.engines.transfer import moved
from data_agent.reading.explain import listing
from data_agent.reading.formats.files import Upload, read_file, table_name
from data_agent.reading.formats.frames import read_arrow, read_frame
from data_agent.reading.formats.pasted import tidy_pasted
from data_agent.reading.memory import collector
from data_agent.reading.options import ReadOptions
from data_agent.reading.reshape.order_lines import fill_order_lines
from data_agent.reading.reshape.repeated_columns import join_repeated_columns
from data_agent.reading.reshape.stack import Part, stack_alike
from data_agent.reading.reshape.unpivot import unpivot
from data_agent.reading.table import read_table
from data_agent.reading.words import unique_names
from data_agent.tables.backends.sampling import keep_sample
from data_agent.tables.dataset import ROW, Dataset, Source
from data_agent.tables.profile import sample
from data_agent.tables.roles import make_dataset

OneSource: TypeAlias = str | os.PathLike[str] | Upload | pd.DataFrame | Dataset | Remote
Sources: TypeAlias = OneSource | Sequence[OneSource]


@dataclass(frozen=True)
class Origin:
    """What a Dataset was read from, so that it can be read again another way."""

    sources: Sequence[Path | Upload | ClusterTable]
    overrides: dict[str, Any]
    index: int


def load(sources: Sources, **overrides: Any) -> Dataset:
    """One table. `overrides` are the fields of `ReadOptions`; given a Dataset, they read its file again."""
    tables = load_tables(sources, **overrides)
    if len(tables) > 1:
        raise DataAgentError("reading.several_tables", names=listing((table.name for table in tables), 10))
    return tables[0]


def load_tables(sources: Sources, **overrides: Any) -> list[Dataset]:
    """Every table in the sources, each under its own name. Files with the same columns are stacked."""
    options = _options(overrides)
    listed: list[Any] = list(sources) if isinstance(sources, list | tuple) else [sources]
    if not listed:
        raise DataAgentError("common.no_data")
    overrides = {name: value for name, value in overrides.items() if name != "corrections"}
    given = [_revise(source, overrides, options) for source in listed if isinstance(source, Dataset)]
    others = [_resolve(downloaded(source)) for source in listed if not isinstance(source, Dataset)]
    collector.before_reading()
    read = _read_all(others, options, overrides)
    read = _with_corrections(read, options.corrections) if options.corrections else read
    collector.cells += sum(table.rows * len(table.columns) for table in read)
    tables = given + read if isinstance(listed[0], Dataset) else read + given
    names = unique_names([table.name for table in tables])
    return [
        table if table.name == name else relabel(table, name)
        for table, name in zip(tables, names, strict=True)
    ]


def origin_of(dataset: Dataset, default: Origin | None = None) -> Origin | None:
    """A table's origin. The first call, made as the table is read, sets it to `default`."""
    return dataset.memo("origin", lambda: default)


def overrides_of(dataset: Dataset) -> dict[str, Any]:
    """The options that it was read with, where they were given."""
    return origin.overrides if (origin := origin_of(dataset)) else {}


def relabel(dataset: Dataset, name: str, **source: Any) -> Dataset:
    """The same rows under another name, or with other facts about their source."""
    copy = replace(dataset, name=name, source=dataset.source.model_copy(update=source), id=uuid.uuid4().hex)
    origin_of(copy, origin_of(dataset))
    return copy


def load_pasted(text: str) -> Dataset:
    """Rows typed or pasted into a message: CSV, cells from a spreadsheet, a Markdown table or JSON."""
    return load(Upload("pasted", tidy_pasted(text).encode(errors="replace")))


def _options(overrides: dict[str, Any]) -> ReadOptions:
    try:
        return ReadOptions(**overrides)
    except ValidationError as error:
        problem = error.errors()[0]
        name = problem["loc"][0]
        if problem["type"] == "extra_forbidden":
            raise DataAgentError(
                "reading.no_option", name=name, choices=", ".join(ReadOptions.model_fields)
            ) from error
        raise DataAgentError("reading.bad_option", name=name, cause=problem["msg"]) from error


def _resolve(source: Any) -> Path | Upload | pd.DataFrame | pa.Table | Remote:
    if isinstance(source, Upload | pd.DataFrame | pa.Table | Remote):
        return source
    if isinstance(source, str) and (remote := remote_source(source)):
        return remote
    if isinstance(source, str | os.PathLike):
        return Path(source)
    if isinstance(source, pd.Series):
        return source.to_frame()
    if isinstance(source, io.IOBase):
        content = source.getvalue() if isinstance(source, io.BytesIO | io.StringIO) else source.read()
        name = Path(str(getattr(source, "name", "data"))).name
        return Upload(name, content.encode() if isinstance(content, str) else content)
    if isinstance(frame := nw.from_native(source, pass_through=True), nw.DataFrame):
        return frame.to_arrow()
    raise DataAgentError("reading.bad_source", kind=type(source).__name__)


def _read_all(sources: list[Any], options: ReadOptions, overrides: dict[str, Any]) -> list[Dataset]:
    started = time.perf_counter()
    apart, left = read_apart(sources, options)
    files = left if all(isinstance(source, Path | Upload) for source in left) else []
    large = [(table, Origin(own, overrides, 0)) for table, own in apart]
    small = [(table, Origin(files, overrides, index)) for index, table in enumerate(_read(left, options))]
    tables = []
    for table, origin in small + large if left and left[0] is sources[0] else large + small:
        table = join_repeated_columns(fill_order_lines(table, options), options)
        table = moved(unpivot(table) if options.unpivot else table, options.engine or table.engine)
        source = table.source.model_copy(update={"seconds": time.perf_counter() - started})
        tables.append(replace(table, source=source))
        keep_sample(tables[-1], partial(sample, table))
        origin_of(tables[-1], origin if origin.sources else None)
    return tables


def _read(sources: list[Path | Upload | pd.DataFrame | pa.Table], options: ReadOptions) -> list[Dataset]:
    parts = []
    for source in sources:
        if isinstance(source, Path | Upload):
            grids, digest = read_file(source, options)
            for grid in grids:
                is_sheet = len(grids) > 1 and grid.sheet and grid.sheet != grid.name
                name = (
                    str(grid.sheet) if is_sheet else table_name(grid.name if len(grids) > 1 else source.name)
                )
                parts.append(Part(grid, name, Source(name=source.name, sha256=digest)))
        else:
            grid = (
                read_frame("data", source) if isinstance(source, pd.DataFrame) else read_arrow("data", source)
            )
            parts.append(Part(grid, "data", Source(name="data")))
    return stack_alike(parts, options) if len(parts) > 1 else [read_table(*part, options) for part in parts]


def _with_corrections(tables: list[Dataset], corrections: Corrections) -> list[Dataset]:
    """Of several tables, those that they fit."""
    fixed, errors = [], []
    for table in tables:
        try:
            fixed.append(corrected(table, corrections))
        except DataAgentError as error:
            fixed.append(table)
            errors.append(error)
        if origin := origin_of(table):
            kept = {name: value for name, value in origin.overrides.items() if name != "corrections"}
            held = fixed[-1].source.corrections
            origin_of(fixed[-1], replace(origin, overrides={**kept, "corrections": held} if held else kept))
    if errors and len(errors) == len(tables):
        raise errors[0]
    return fixed


def _revise(dataset: Dataset, overrides: dict[str, Any], options: ReadOptions) -> Dataset:
    """Corrections hold until others replace them, or another sheet is read."""
    earlier = Corrections() if "sheet" in overrides else corrections_of(dataset)
    table = _read_again(dataset, overrides) if overrides else dataset
    return _with_corrections([table], options.corrections or earlier)[0]


def _read_again(dataset: Dataset, overrides: dict[str, Any]) -> Dataset:
    origin = origin_of(dataset)
    paths = [source for source in origin.sources if isinstance(source, Path)] if origin else []
    if origin and (not dataset.in_memory or all(path.is_file() for path in paths)):
        merged = origin.overrides | overrides
        merged.pop("corrections", None)
        same_columns = merged.get("sheet") in ("*", origin.overrides.get("sheet"))
        for by_column in ("types", "roles"):
            earlier = origin.overrides.get(by_column, {}) if same_columns else {}
            merged[by_column] = earlier | overrides.get(by_column, {})
        tables = load_tables(origin.sources, **merged)
        table = tables[min(origin.index, len(tables) - 1)]
        if table.source.sha256 != dataset.source.sha256:
            raise DataAgentError("reading.file_changed", name=dataset.source.name)
        return relabel(table, dataset.name, sample=dataset.source.sample)
    return _retype(dataset, _options(overrides))


def _retype(dataset: Dataset, options: ReadOptions) -> Dataset:
    """With no file to go back to, only the columns' types and roles can change."""
    if options.model_dump(exclude_defaults=True).keys() - {"types", "roles", "unpivot", "engine"}:
        raise DataAgentError("reading.needs_file", name=dataset.name)
    units = {column.name: column.unit for column in dataset.columns if column.unit}
    frame = dataset.frame
    if options.types:
        for name in options.types:
            dataset.column(name)
        if not dataset.in_memory:
            raise DataAgentError("reading.types_need_memory", name=dataset.name)
        native = frame.to_native()
        grid = read_frame(dataset.name, native[list(options.types)])
        typed = read_table(grid, dataset.name, Source(), ReadOptions(types=options.types))
        frame = native.assign(
            **dict(typed.frame.to_native().drop(columns=ROW).set_axis(native.index).items())
        )
        dataset = replace(
            dataset,
            source=dataset.source.model_copy(
                update={"assumptions": [*dataset.source.assumptions, *typed.source.assumptions]}
            ),
        )
    source = dataset.source.model_copy(update={"corrections": {}})
    revised = make_dataset(frame, dataset.name, source, units, options.roles)
    return moved(unpivot(revised) if options.unpivot else revised, options.engine or dataset.engine)
