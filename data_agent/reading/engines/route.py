"""Which engine reads which source."""

import glob
import os
import re
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress, takewhile
from pathlib import Path
from typing import Any

from data_agent.core.errors import DataAgentError
from data_agent.core.settings import load_settings
from data_agent.reading.decide import decide
from data_agent.reading.engines import spark
from data_agent.reading.engines.blocks import TextBlocks, open_bytes
from data_agent.reading.engines.cluster import CATALOGUE, ClusterTable, read_on_spark
from data_agent.reading.engines.column_evidence import column_keys
from data_agent.reading.engines.connection import is_database
from data_agent.reading.engines.database import DatabaseTable, read_database
from data_agent.reading.engines.parquet import ParquetFiles
from data_agent.reading.engines.stream import read_blocks
from data_agent.reading.explain import listing
from data_agent.reading.formats import files as formats
from data_agent.reading.formats.json_records import looks_like_json
from data_agent.reading.options import ReadOptions
from data_agent.reading.reshape.stack import shared_name
from data_agent.tables.dataset import Dataset

Remote = DatabaseTable | ClusterTable
Found = tuple[Dataset, Sequence[Path | ClusterTable]]  # a table, and where it can be read again

_URL = re.compile(r"\s*[A-Za-z][\w+.-]+://")
_PATTERN = re.compile(r"[*?\[]")
_GZIP_RATIO = 5
_HEADER_BYTES = 256_000
_NOT_DELIMITED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-", b"<")


def remote_source(text: str) -> Remote | None:
    """What an address stands for; nothing if it is a path."""
    if _URL.match(text):
        return DatabaseTable.parse(text.strip()) if is_database(text.strip()) else ClusterTable(text.strip())
    return ClusterTable(text) if text.startswith(CATALOGUE) else None


def refuse_for_visitors(source: Any, overrides: dict[str, Any]) -> None:
    """On a shared server, visitors bring their own data and leave the choice of engine to it."""
    sources = source if isinstance(source, list | tuple) else [source]
    if any(isinstance(one, str | os.PathLike | Remote) for one in sources):
        raise DataAgentError("engines.uploads_only")
    if overrides.get("engine") not in (None, "pandas"):
        raise DataAgentError("engines.no_choice")


def read_apart(sources: Sequence[Any], options: ReadOptions) -> tuple[list[Found], list[Any]]:
    """The tables that take more than the in-memory reader, and the sources that are left for it."""
    tables: list[Found] = []
    left: list[Any] = []
    for source in sources:
        if isinstance(source, DatabaseTable):
            tables.append((read_database(source, options), []))
        elif isinstance(source, ClusterTable):
            tables.append((_read_from_cluster(source.address, options), [source]))
        elif isinstance(source, Path) and (expanded := _expand(source)):
            root, paths = expanded
            if any(_format(path) != "parquet" for path in paths):
                left += paths
                continue
            table = _read_parquet(ParquetFiles(root.name or "data", paths, root), options)
            tables.append((table, [] if table.in_memory else [source.expanduser()]))
        else:
            left.append(source)
    for kind, read in (("text", _read_large_texts), ("parquet", _read_large_parquet)):
        is_chosen = [isinstance(source, Path) and _format(source) == kind for source in left]
        if any(is_chosen) and (
            found := read([path.expanduser() for path in compress(left, is_chosen)], options)
        ):
            tables += found
            left = [source for source, chosen in zip(left, is_chosen, strict=True) if not chosen]
    return tables, left


def _outgrows_memory(size: int, options: ReadOptions) -> bool:
    if options.engine in ("duckdb", "pandas"):
        return options.engine == "duckdb"
    return size > load_settings().large_mb * 1e6


def _expand(source: Path) -> tuple[Path, list[Path]] | None:
    """A folder or a pattern's base, and its tables' files in order. Nothing for any other path."""
    source = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's own raises for an unknown user)
    if os.path.isdir(source):  # noqa: PTH112 (Path's own raises for a name that is too long)
        root = source.resolve()
        paths = [path for path in root.glob("*") if path.suffix[1:].lower() in formats.UPLOAD_SUFFIXES]
        paths += root.glob("*=*/**/*.parquet")  # other subfolders are not part of the table
        # Beside other tables, a .txt file is a read-me.
        paths = [path for path in paths if path.suffix.lower() != ".txt"] or paths
    elif _PATTERN.search(str(source)) and not os.path.lexists(source):
        source = Path(os.path.normpath(source.absolute()))
        root = Path(*takewhile(lambda part: not _PATTERN.search(part), source.parts))
        paths = list(map(Path, glob.glob(str(source), recursive=True)))  # noqa: PTH207
    else:
        return None
    # Spark and Hive keep their bookkeeping under such names, and a spreadsheet its lock.
    hidden = (".", "_", "~$")
    paths = [
        p for p in paths if p.is_file() and not any(n.startswith(hidden) for n in p.relative_to(root).parts)
    ]
    if not paths:
        raise DataAgentError("engines.no_files", name=str(source))
    return root, sorted(paths)


def _format(path: Path) -> str | None:
    """ "parquet" or delimited "text". Anything else, errors included, is for the in-memory reader."""
    try:
        path = path.expanduser()
        if not path.is_file():
            return None
        with open_bytes(path) as file:
            start, is_packed = file.read(4096), not hasattr(file, "raw")
    except (OSError, EOFError, zlib.error, ValueError, RuntimeError):
        return None
    if start.startswith(b"PAR1"):
        return None if is_packed else "parquet"
    start = start.removeprefix(b"\xef\xbb\xbf")
    is_other = start.lstrip().startswith(_NOT_DELIMITED) or looks_like_json(path.name, start)
    return None if is_other or not start.strip() else "text"


def _text_size(path: Path) -> int:
    size = path.stat().st_size
    with path.open("rb") as file:
        if file.read(2) != b"\x1f\x8b":
            return size
        file.seek(max(0, size - 4))
        return max(size * _GZIP_RATIO, formats.stated_gzip_size(file.read(), size))


def _read_large_texts(paths: list[Path], options: ReadOptions) -> list[Found]:
    if not _outgrows_memory(sum(map(_text_size, paths)), options):
        return []
    if options.engine == "spark":
        raise DataAgentError("engines.spark_needs_parquet", name=paths[0].name)
    groups: dict[object, list[Path]] = {}
    for path in paths:
        groups.setdefault(_columns(path, options) if len(paths) > 1 and options.stack else path, []).append(
            path
        )
    if len(groups) > 1:
        groups.pop(None, None)  # one month with no sales should not stop the others
    tables: list[Found] = []
    for columns, group in groups.items():
        own = options
        if isinstance(columns, frozenset) and len(groups) > 1:
            by_column = {by: getattr(options, by).items() for by in ("types", "roles")}
            own = options.model_copy(
                update={
                    by: {k: v for k, v in given if k.casefold() in columns} for by, given in by_column.items()
                }
            )
        tables.append((read_blocks([TextBlocks(path, own) for path in group], _name_of(group), own), group))
    return tables


def _columns(path: Path, options: ReadOptions) -> frozenset[str] | None:
    """The keys of a file's columns; nothing if it has no records."""
    grid = next(iter(TextBlocks(path, options, _HEADER_BYTES)))()
    try:
        with ThreadPoolExecutor(1) as pool:
            return frozenset(column_keys(decide(grid, options.model_copy(update={"types": {}}), pool)[0]))
    except DataAgentError as error:
        if error.message.key != "reading.header_only":
            raise
        return None


def _name_of(paths: Sequence[Path]) -> str:
    names = [formats.table_name(path.name) for path in paths]
    return names[0] if len(names) == 1 else shared_name(names) or names[0]


def _read_large_parquet(paths: list[Path], options: ReadOptions) -> list[Found]:
    files = [ParquetFiles(path.name, [path]) for path in paths]
    if options.engine != "spark" and not _outgrows_memory(sum(file.size for file in files), options):
        return []
    groups: dict[object, list[Path]] = {}
    for path, file in zip(paths, files, strict=True):
        groups.setdefault(file.columns if options.stack else path, []).append(path)
    settled = options.model_copy(update={"engine": options.engine or "duckdb"})
    return [
        (_read_parquet(ParquetFiles(listing(path.name for path in group), group), settled), group)
        for group in groups.values()
    ]


def _read_parquet(parquet: ParquetFiles, options: ReadOptions) -> Dataset:
    name = formats.table_name(parquet.name) if parquet.root else _name_of(parquet.files)
    if options.engine == "spark":
        paths = [spark.local_path(path) for path in parquet.files]
        return read_on_spark(parquet.name, name, paths, options, parquet.zones, parquet.root)
    if _outgrows_memory(parquet.size, options):
        return parquet.on_duckdb(name, options)
    return parquet.on_pandas(name, options)


def _read_from_cluster(address: str, options: ReadOptions) -> Dataset:
    if not _URL.match(address):
        if options.engine not in (None, "spark"):
            raise DataAgentError("engines.catalogue_needs_spark", name=address)
        name = address.removeprefix(CATALOGUE)
        return read_on_spark(name, name.rpartition(".")[2], [], options, {})
    # Azure's container@account is no secret, but user:password@host is.
    if options.engine != "spark" or re.search(r"://[^/]*:.*@|\?.*=", address):
        raise DataAgentError("engines.unknown_address", scheme=address.partition("://")[0])
    name = next(part for part in reversed(address.split("/")) if part and not _PATTERN.search(part))
    return read_on_spark(address, formats.table_name(name), [address], options, {})
