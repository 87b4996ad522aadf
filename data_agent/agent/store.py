"""Where conversations are kept: a private folder each, in format version 1 (docs/storage.md)."""

import hashlib
import json
import os
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, TypeVar

from pydantic import ValidationError

from data_agent.agent.index import INDEX, Index
from data_agent.agent.turn import new_id
from data_agent.core.errors import DataAgentError
from data_agent.core.settings import Settings, load_settings
from data_agent.core.spec import Spec

FORMAT_VERSION = 1
# An id is a folder's name.
_ID = re.compile(r"\w[\w.-]{0,63}(?<!\.)")
_LOCK_SECONDS = 30
_DELETING = ".deleting-"

S = TypeVar("S", bound=Spec)


class Summary(Spec):
    id: str
    title: str
    tables: list[str]
    updated: datetime


def check_version(document: object, name: str) -> None:
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise DataAgentError("storage.newer", name=name, version=version, known=FORMAT_VERSION)


class Store:
    """Keeps nothing, for a conversation that lives in memory."""

    saves = False

    def __init__(self) -> None:
        self._claims: set[str] = set()

    def path(self, name: str) -> Path | None:
        """Where that entry is, if it has been saved."""
        return None

    def names(self, folder: str) -> list[str]:
        return []

    def write(self, name: str, fill: Callable[[IO[bytes]], object]) -> None:
        pass

    def delete(self) -> None:
        pass

    def claim(self, key: str) -> bool:
        """True the first time only. What must never happen twice is claimed first."""
        first = key not in self._claims
        self._claims.add(key)
        return first

    @contextmanager
    def checkpoints(self) -> Iterator[sqlite3.Connection | None]:
        yield None

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keeps other processes out while an entry is read, changed and written back."""
        yield

    def put(self, name: str, record: Spec) -> None:
        self.write(name, lambda file: file.write(record.model_dump_json().encode()))

    def get(self, name: str, kind: type[S]) -> S | None:
        if (path := self.path(name)) is None:
            return None
        try:
            document = json.loads(path.read_bytes())
            check_version(document, path.parent.name)
            return kind.model_validate(document)
        except (OSError, ValueError, ValidationError) as error:
            raise DataAgentError("storage.damaged", name=name) from error


class FolderStore(Store):
    """Each entry is written beside its place and then renamed into it, so it is whole or absent."""

    saves = True

    def __init__(self, conversation_id: str, owner: str, settings: Settings) -> None:
        if not _ID.fullmatch(conversation_id):
            raise DataAgentError("storage.bad_id", id=conversation_id[:80])
        self.folder = _owner_folder(owner, settings) / conversation_id
        self._deleted = False

    def path(self, name: str) -> Path | None:
        path = self.folder / name
        return path if ".." not in Path(name).parts and path.exists() else None

    def names(self, folder: str) -> list[str]:
        return [f"{folder}/{path.name}" for path in (self.folder / folder).glob("*.json")]

    def write(self, name: str, fill: Callable[[IO[bytes]], object]) -> None:
        if self._deleted:  # a run that is winding down must not bring it back
            return
        try:
            replace_file(self.folder / name, fill, _create)
        except OSError as error:
            raise self._cannot_write(error) from error

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """By SQLite's lock, which works on every system and ends with the process that held it."""
        path = self._database("lock")
        with ExitStack() as stack:
            with suppress(sqlite3.OperationalError):  # the write that follows reports what is wrong
                stack.enter_context(closing(sqlite3.connect(path, _LOCK_SECONDS))).execute("BEGIN EXCLUSIVE")
            yield

    def claim(self, key: str) -> bool:
        try:
            with _create(self.folder / "sent" / _digest(key)) as file:
                os.fsync(file.fileno())
        except FileExistsError:
            return False
        except OSError as error:
            raise self._cannot_write(error) from error
        return True

    @contextmanager
    def checkpoints(self) -> Iterator[sqlite3.Connection | None]:
        path = self._database("checkpoints.sqlite")
        with closing(sqlite3.connect(path, check_same_thread=False)) as connection:
            # Losing the last checkpoint to a power cut is harmless: the turn itself is synced.
            connection.execute("PRAGMA synchronous = NORMAL")
            yield connection

    def _database(self, name: str) -> Path:
        """Made here for its permissions. SQLite reports any real fault."""
        if not self._deleted:
            with suppress(OSError):
                _create(self.folder / name).close()
        return self.folder / name

    def delete(self) -> None:
        self._deleted = True
        try:
            with suppress(FileNotFoundError):
                self.folder.rename(self.folder.with_name(_DELETING + new_id()))
            for folder in self.folder.parent.glob(f"{_DELETING}*"):  # also any that a crash left
                shutil.rmtree(folder)
        except OSError as error:
            raise self._cannot_write(error) from error

    def _cannot_write(self, error: OSError) -> DataAgentError:
        return DataAgentError("storage.cannot_write", cause=error.strerror or str(error))


class OwnerStore(FolderStore):
    """What one owner keeps beside their conversations, in a folder that no id can name."""

    def __init__(self, owner: str, settings: Settings) -> None:
        self.folder = _owner_folder(owner, settings) / ".owner"
        self._deleted = False


def list_conversations(owner: str = "", settings: Settings | None = None) -> list[Summary]:
    """One owner's saved conversations, the last used first."""
    settings = settings or load_settings()
    summaries = []
    for path in _owner_folder(owner, settings).glob(f"[!.]*/{INDEX}"):
        folder = path.parent
        try:
            index = FolderStore(folder.name, owner, settings).get(INDEX, Index) or Index()
        except DataAgentError:  # still listed, so that it can be deleted; opening it says what is wrong
            index = Index()
        with suppress(FileNotFoundError):
            changed = max(entry.stat().st_mtime for entry in (path, folder / "turns") if entry.exists())
            updated = datetime.fromtimestamp(changed, UTC)
            title = index.title or next(iter(index.sources), folder.name)
            summaries.append(
                Summary(id=folder.name, title=title, tables=list(index.sources), updated=updated)
            )
    return sorted(summaries, key=lambda summary: summary.updated, reverse=True)


def delete_conversation(conversation_id: str, owner: str = "", settings: Settings | None = None) -> None:
    """Remove a conversation with its tables and files, even one that no longer opens."""
    FolderStore(conversation_id, owner, settings or load_settings()).delete()


def _owner_folder(owner: str, settings: Settings) -> Path:
    return settings.home / "conversations" / (_digest(owner) if owner else "local")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def replace_file(
    target: Path, fill: Callable[[IO[bytes]], object], create: Callable[[Path], IO[bytes]]
) -> None:
    """Write beside the target and then rename, so that a failure leaves what was there."""
    draft = target.with_name(f".{new_id()}.part")
    try:
        with create(draft) as file:
            fill(file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def _create(path: Path) -> IO[bytes]:
    """A new file that only this user can read, in folders that only this user can enter."""
    for folder in reversed([parent for parent in path.parents if not parent.exists()]):
        folder.mkdir(mode=0o700, exist_ok=True)
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))
