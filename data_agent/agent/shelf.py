"""A conversation's tables and files: in memory while in use, and in the store for later."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import IO, Any, TypeVar

import narwhals as nw
import pandas as pd

from data_agent.agent.store import Store
from data_agent.agent.turn import Turn, new_id
from data_agent.core.errors import DataAgentError
from data_agent.core.spec import Spec
from data_agent.reading.files import Upload
from data_agent.reading.load import load_tables
from data_agent.tables.dataset import Column, Dataset, Source
from data_agent.tables.workspace import Workspace
from data_agent.tools.registry import get_tool

T = TypeVar("T")


class OriginalFile(Spec):
    name: str
    path: str | None = None  # where it was read from, unless it was uploaded
    copy_id: str | None = None  # under originals/; a file on another engine is too large to copy


class Origin(Spec):
    """The files that a table was read from, and how, so that it can be read another way."""

    files: list[OriginalFile] = []
    overrides: dict[str, Any] = {}
    position: int = 0  # among the tables that reading them gives


class SavedTable(Spec):
    name: str
    columns: list[Column]
    rows: int
    source: Source
    origin: Origin


class _Lazy(dict[str, T]):
    def __init__(self, fetch: Callable[[str], T]) -> None:
        self._fetch = fetch

    def __missing__(self, key: str) -> T:
        return self.setdefault(key, self._fetch(key))


class Shelf:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.datasets: dict[str, Dataset] = _Lazy(self._open_table)
        self.files: dict[str, bytes] = _Lazy(self._open_file)
        self._origins: dict[str, Origin] = {}
        self._uploads: dict[str, Upload] = {}  # those that the store does not keep

    def workspace(self, sources: dict[str, str]) -> Workspace:
        try:
            tables = {name: self.datasets[table_id] for name, table_id in sources.items()}
        except KeyError as error:
            raise DataAgentError("storage.table_lost") from error
        return Workspace(tables, self.datasets, self.files)

    def read(self, source: Any, overrides: dict[str, Any], known: dict[str, str]) -> list[Dataset]:
        """Read and keep the tables of one source or several. A file that is `known` is not saved twice."""
        sources = list(source) if isinstance(source, list | tuple) else [source]
        tables = load_tables(sources, **overrides)
        if all(self._is_saved(table, overrides, known.get(table.name, "")) for table in tables):
            tables = [replace(table, id=known[table.name]) for table in tables]
            self.datasets.update((table.id, table) for table in tables)
            return tables
        small = all(table.engine == "pandas" for table in tables)
        files = [file for item in sources if (file := self._keep_original(item, copy=small))]
        for position, table in enumerate(tables):
            own = [file for file in files if file.name == table.source.name]
            if len(own) == 1 and len(tables) >= len(sources):
                position = [other for other in tables if other.source.name == own[0].name].index(table)
            else:  # stacked from several files
                own = files if len(files) == len(sources) else []
            self.keep(table, Origin(files=own, overrides=overrides, position=position))
        return tables

    def reread(self, table: Dataset, overrides: dict[str, Any]) -> Dataset:
        """Read a table's files again, with these overrides on top of those used before."""
        origin = self.origin(table.id)
        merged = origin.overrides | {
            name: {**origin.overrides.get(name, {}), **value} if isinstance(value, dict) else value
            for name, value in overrides.items()
        }
        tables = load_tables(
            self.originals(origin.files) or [table], **(merged if origin.files else overrides)
        )
        position = next((at for at, other in enumerate(tables) if other.name == table.name), 0)
        self.keep(tables[position], Origin(files=origin.files, overrides=merged, position=position))
        return tables[position]

    def origin(self, table_id: str) -> Origin:
        if table_id in self._origins:
            return self._origins[table_id]
        saved = self.store.get(f"tables/{table_id}.json", SavedTable)
        return saved.origin if saved else Origin()

    def keep(self, table: Dataset, origin: Origin | None = None) -> None:
        self.datasets[table.id] = table
        if origin:
            self._origins[table.id] = origin
        if self.store.path(f"tables/{table.id}.json"):
            return
        if table.engine == "pandas":
            self.store.write(
                f"tables/{table.id}.parquet", lambda file: table.frame.to_native().to_parquet(file)
            )
        columns = list(table.columns)
        saved = SavedTable(
            name=table.name, columns=columns, rows=table.rows, source=table.source, origin=origin or Origin()
        )
        self.store.put(f"tables/{table.id}.json", saved)

    def save_turn(self, turn: Turn, workspace: Workspace) -> None:
        """Save what the turn refers to first, so that a saved turn never points at nothing."""
        for table in list(workspace.sources.values()):
            self.keep(table)
        for result in turn.steps:
            if result.outcome and result.outcome.dataset and get_tool(result.tool).outward:
                self.keep(self.datasets[result.outcome.dataset])
            for file in result.outcome.files if result.outcome else ():
                if not self.store.path(f"files/{file.id}"):
                    self._write_bytes(f"files/{file.id}", self.files[file.id])
        self.store.put(f"turns/{turn.id}.json", turn)

    def _is_saved(self, table: Dataset, overrides: dict[str, Any], table_id: str) -> bool:
        saved = self.store.get(f"tables/{table_id}.json", SavedTable)
        if saved is None or not table.source.sha256:
            return False
        before = (saved.source.sha256, saved.origin.overrides, tuple(saved.columns))
        return before == (table.source.sha256, overrides, table.columns)

    def _write_bytes(self, name: str, content: bytes) -> None:
        self.store.write(name, lambda file: file.write(content))

    def _keep_original(self, source: Any, copy: bool) -> OriginalFile | None:
        copy_id = new_id()
        if isinstance(source, Upload):
            self._write_bytes(f"originals/{copy_id}", source.content)
            if not self.store.path(f"originals/{copy_id}"):
                self._uploads[copy_id] = source
            return OriginalFile(name=source.name, copy_id=copy_id)
        if not isinstance(source, str | PathLike) or not (path := Path(source).expanduser()).exists():
            return None

        def fill(file: IO[bytes]) -> None:
            with path.open("rb") as original:
                shutil.copyfileobj(original, file)

        if copied := copy and path.is_file():
            self.store.write(f"originals/{copy_id}", fill)
        return OriginalFile(name=path.name, path=str(path.resolve()), copy_id=copy_id if copied else None)

    def originals(self, files: Sequence[OriginalFile]) -> list[Any]:
        """Each file as a source to read: our copy of it, or else its path."""
        sources: list[Any] = []
        for file in files:
            if copy := self.store.path(f"originals/{file.copy_id}"):
                sources.append(Upload(file.name, copy.read_bytes()))
            elif source := self._uploads.get(file.copy_id or "") or file.path:
                sources.append(source)
            else:
                raise DataAgentError("storage.table_lost")
        return sources

    def _open_table(self, table_id: str) -> Dataset:
        if (saved := self.store.get(f"tables/{table_id}.json", SavedTable)) is None:
            raise KeyError(table_id)
        if path := self.store.path(f"tables/{table_id}.parquet"):
            try:
                frame: Any = nw.from_native(pd.read_parquet(path), eager_only=True)
            except (OSError, ValueError) as error:
                raise DataAgentError("storage.damaged", name=saved.name) from error
            return Dataset(saved.name, frame, tuple(saved.columns), saved.rows, saved.source, id=table_id)
        if not saved.origin.files:
            raise DataAgentError("storage.table_lost")
        tables = load_tables(self.originals(saved.origin.files), **saved.origin.overrides)
        return replace(tables[saved.origin.position], id=table_id)

    def _open_file(self, file_id: str) -> bytes:
        if (path := self.store.path(f"files/{file_id}")) is None:
            raise DataAgentError("storage.damaged", name=f"files/{file_id}")
        return path.read_bytes()
