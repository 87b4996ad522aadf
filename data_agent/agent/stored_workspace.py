"""A conversation's tables and files: in memory while in use, and in the store for later."""

import hashlib
import io
import re
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from data_agent.agent.store import Store
from data_agent.agent.turn import Turn
from data_agent.core.errors import DataAgentError
from data_agent.core.spec import Spec
from data_agent.meaning.corrections import Corrections, corrected
from data_agent.reading.engines.cluster import ClusterTable
from data_agent.reading.engines.route import remote_source
from data_agent.reading.engines.transfer import open_rows, save_rows
from data_agent.reading.formats.files import Upload
from data_agent.reading.load import Origin, load, load_tables, origin_of, overrides_of
from data_agent.tables.backends.frames import bytes_held
from data_agent.tables.dataset import Column, Dataset, Engine, Source
from data_agent.tables.workspace import Workspace
from data_agent.tools.registry import get_tool

T = TypeVar("T")


class SavedTable(Spec):
    name: str
    columns: list[Column]
    rows: int
    source: Source
    engine: Engine = "pandas"
    # What it was read from, so that it can be read another way: our copies, or for a table that is too
    # large for memory the files themselves.
    files: list[str] = []
    overrides: dict[str, Any] = {}
    position: int = 0  # among the tables that those files give
    corrects: str = ""  # the table whose rows it shares, if only its corrections are its own


class _Lazy(dict[str, T]):
    def __init__(self, fetch: Callable[[str], T]) -> None:
        self._fetch = fetch

    def __missing__(self, key: str) -> T:
        return self.setdefault(key, self._fetch(key))


def original(source: Path | Upload) -> Upload:
    """A source's bytes, under a name that is safe as a file's."""
    try:
        content = source.content if isinstance(source, Upload) else source.expanduser().read_bytes()
    except OSError as error:
        raise DataAgentError("storage.no_file", name=source.name, cause=error.strerror) from error
    return Upload(re.sub(r'^\.|[\x00-\x1f\\/:*?"<>|]', "_", source.name[-80:]) or "data", content)


class StoredWorkspace:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.datasets: dict[str, Dataset] = _Lazy(self._open_table)
        self.files: dict[str, bytes] = _Lazy(self._open_file)

    @property
    def nbytes(self) -> int:
        """Roughly the memory held. Columns that tables share are counted for each."""
        return sum(map(_size, set(self.datasets.copy().values()))) + sum(map(len, self.files.copy().values()))

    def workspace(self, sources: dict[str, str]) -> Workspace:
        try:
            tables = {name: self.datasets[table_id] for name, table_id in sources.items()}
        except KeyError as error:
            raise DataAgentError("storage.table_lost") from error
        return Workspace(tables, self.datasets, self.files)

    def keep(self, table: Dataset, replaces: str = "") -> Dataset:
        """Save a table. If it is the one that it `replaces`, read again, it takes that one's id instead."""
        origin = origin_of(table) or Origin([], {}, 0)
        facts = {"name": table.name, "columns": list(table.columns), "overrides": origin.overrides}
        old = self.store.get(f"tables/{replaces}.json", SavedTable)
        if old and old.source.sha256 == table.source.sha256 != "" and old == old.model_copy(update=facts):
            table = replace(table, id=replaces)
            origin_of(table, origin)
        elif self.store.saves and not self.store.path(f"tables/{table.id}.json"):
            if table.in_memory or not origin.sources:
                self.store.write(f"tables/{table.id}.parquet", lambda file: save_rows(table, file))
            files = [self._keep_source(source, table.in_memory) for source in origin.sources]
            saved = SavedTable(
                rows=table.rows,
                source=table.source,
                engine=table.engine,
                files=files,
                position=origin.index,
                **facts,
            )
            self.store.put(f"tables/{table.id}.json", saved)
        return self.datasets.setdefault(table.id, table)

    def keep_corrected(self, table: Dataset, corrections: Corrections) -> Dataset:
        """A kept table with these corrections instead. Its rows are not written again."""
        fixed = load(table, corrections=corrections)
        if fixed is not table and (saved := self.store.get(f"tables/{table.id}.json", SavedTable)):
            own = {
                "columns": list(fixed.columns),
                "source": fixed.source,
                "overrides": overrides_of(fixed),
                "corrects": saved.corrects or table.id,
            }
            self.store.put(f"tables/{fixed.id}.json", saved.model_copy(update=own))
        return self.datasets.setdefault(fixed.id, fixed)

    def save_turn(self, turn: Turn, workspace: Workspace) -> None:
        """Save what the turn refers to first, so that a saved turn never points at nothing."""
        if not self.store.saves:
            return
        for table in list(workspace.sources.values()):
            self.keep(table)
        for result in turn.steps:
            if result.outcome and result.outcome.dataset and get_tool(result.tool).outward:
                self.keep(self.datasets[result.outcome.dataset])
            for file in result.outcome.files if result.outcome else ():
                if not self.store.path(f"files/{file.id}"):
                    self._write(f"files/{file.id}.sha256", _digest(self.files[file.id]))
                    self._write(f"files/{file.id}", self.files[file.id])
        self.store.put(f"turns/{turn.id}.json", turn)

    def _write(self, name: str, content: bytes) -> None:
        self.store.write(name, lambda file: file.write(content))

    def _keep_source(self, source: Path | Upload | ClusterTable, in_memory: bool) -> str:
        if isinstance(source, ClusterTable):
            return source.address
        if isinstance(source, Path) and not in_memory:
            return str(source.expanduser().resolve())
        file = original(source)
        name = f"originals/{hashlib.sha256(file.content).hexdigest()[:32]}/{file.name}"
        if not self.store.path(name):
            self._write(name, file.content)
        return name

    def _open_table(self, table_id: str) -> Dataset:
        if (saved := self.store.get(f"tables/{table_id}.json", SavedTable)) is None:
            raise KeyError(table_id)
        files: list[Any] = [
            self.store.path(name) if name.startswith("originals/") else remote_source(name) or Path(name)
            for name in saved.files
        ]
        if saved.corrects:
            table = corrected(self.datasets[saved.corrects], Corrections(**saved.source.corrections))
            table = replace(table, id=table_id)
        elif path := self.store.path(f"tables/{table_id}.parquet"):
            try:
                frame = open_rows(path, saved.engine)
            except (OSError, ValueError) as error:
                raise DataAgentError("storage.damaged", name=saved.name) from error
            table = Dataset(saved.name, frame, tuple(saved.columns), saved.rows, saved.source, id=table_id)
        elif files and all(files):
            table = load_tables(files, **saved.overrides)[saved.position]
            table = replace(table, name=saved.name, id=table_id)
            if (table.source.sha256, table.rows) != (saved.source.sha256, saved.rows):
                raise DataAgentError("reading.file_changed", name=saved.source.name)
        else:
            raise DataAgentError("storage.table_lost")
        if files and all(files):
            origin_of(table, Origin(files, saved.overrides, saved.position))
        return table

    def _open_file(self, file_id: str) -> bytes:
        path, digest = (self.store.path(f"files/{file_id}{suffix}") for suffix in ("", ".sha256"))
        content = path.read_bytes() if path else b""
        if not (_digest(content) == digest.read_bytes() if digest else _looks_whole(content)):
            raise DataAgentError("storage.file_lost")
        return content


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def _looks_whole(content: bytes) -> bool:
    """For a file saved with no digest: whether it ends as its format does."""
    if content.startswith(b"PK"):
        return zipfile.is_zipfile(io.BytesIO(content))
    endings = {b"%PDF": b"%%EOF", b"<!DO": b"</html>"}
    return bool(content) and content.rstrip().endswith(endings.get(content[:4].upper(), b""))


def _size(table: Dataset) -> int:
    def measure() -> int:
        origin = origin_of(table)
        uploaded = (
            sum(len(file.content) for file in origin.sources if isinstance(file, Upload)) if origin else 0
        )
        return uploaded + bytes_held(table.frame)

    return table.memo("nbytes", measure)
