"""A large source as a run of Grids, each small enough for the ordinary reader."""

import codecs
import gzip
import hashlib
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any, Protocol

import pyarrow as pa

from data_agent.core.errors import DataAgentError
from data_agent.reading import limits
from data_agent.reading.formats.delimited import read_delimited
from data_agent.reading.formats.files import joint_digest
from data_agent.reading.formats.frames import read_arrow
from data_agent.reading.formats.grid import Grid
from data_agent.reading.formats.text import to_utf8
from data_agent.reading.options import ReadOptions

BLOCK_BYTES = 32_000_000
BLOCK_CELLS = 5_000_000
_GZIP = b"\x1f\x8b"
_WIDE_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}

Block = Callable[[], Grid]  # parsed only when called, so that passing over one is cheap


class Blocks(Protocol):
    """Can be gone through again and again, giving the same blocks."""

    name: str
    files: Sequence[Path]

    def __iter__(self) -> Iterator[Block]: ...


def open_bytes(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        is_packed = file.read(2) == _GZIP
    return gzip.open(path) if is_packed else path.open("rb")  # type: ignore[return-value]


class TextBlocks:
    """A delimited file, cut between records."""

    def __init__(self, path: Path, options: ReadOptions, size: int | None = None) -> None:
        self._size = size or BLOCK_BYTES
        self.name = path.name
        self.files: Sequence[Path] = [path]
        self._options, self._encoding = options, options.encoding
        self._separator, self._width = options.separator, 0

    def __iter__(self) -> Iterator[Block]:
        try:
            with open_bytes(self.files[0]) as file:
                yield from self._cut(file)
        except (OSError, EOFError, zlib.error, UnicodeError) as error:
            raise DataAgentError("reading.damaged", name=self.name, cause=str(error)) from error

    def _cut(self, file: Any) -> Iterator[Block]:
        start = file.peek(4)
        wide = next((name for mark, name in _WIDE_MARKS.items() if start.startswith(mark)), None)
        if (self._encoding or "").lower().replace("_", "-").startswith(("utf-16", "utf-32")):
            wide = self._encoding
        if wide:  # its line ends cannot be found among the bytes
            file = pa.transcoding_input_stream(pa.PythonFile(file, "r"), wide, "utf-8")
        content, is_first = file.read(self._size), True
        if not content.strip():
            raise DataAgentError("reading.empty", name=self.name)
        while content:
            following = file.read(self._size)
            if 0 < len(following) < self._size // 4:  # footnotes are told by the records above them
                content, following = content + following, b""
            end = self._last_record_end(content) if following else len(content)
            yield partial(self._grid, content[:end], wide, is_first)
            content, is_first = content[end:] + following, False

    def _last_record_end(self, content: bytes) -> int:
        line_end = b"\n" if b"\n" in content else b"\r"
        last = end = content.rfind(line_end) + 1
        if not last:
            raise limits.cell_too_long(self.name)
        quotes = content.count(b'"', 0, end)
        while quotes % 2 and end > max(0, last - limits.CELL_BYTES):
            earlier = content.rfind(line_end, 0, content.rfind(b'"', 0, end)) + 1
            quotes, end = quotes - content.count(b'"', earlier, end), earlier
        # No cell is that long, so the odd quote is only text, as in 5" nails.
        return end if end > max(0, last - limits.CELL_BYTES) else last

    def _grid(self, content: bytes, wide: str | None, is_first: bool) -> Grid:
        text, encoding = to_utf8(self.name, content, "utf-8" if wide else self._encoding)
        if not wide and not content.isascii():
            self._encoding = encoding
        separator = self._options.separator if is_first else self._separator
        grid = read_delimited(self.name, text, wide or encoding, separator)
        if is_first and grid.dialect:
            self._separator, self._width = grid.dialect.separator, len(grid.columns)
        elif len(grid.columns) == 1 < self._width and text.startswith(b'"'):  # each line is quoted whole
            return read_delimited(self.name, text, wide or encoding, None)
        return grid


class ArrowBlocks:
    """Typed rows: `tables` gives them afresh each time that it is called."""

    def __init__(
        self, name: str, tables: Callable[[], Iterable[pa.Table]], files: Sequence[Path] = ()
    ) -> None:
        self.name, self.files, self._tables = name, files, tables

    def __iter__(self) -> Iterator[Block]:
        held = None
        for table in self._tables():
            if held is not None and len(table) < len(held) // 4:  # a last total is told by the records above
                held = pa.concat_tables([held, table], promote_options="permissive")
                continue
            if held is not None:
                yield partial(read_arrow, self.name, held)
            held = table
        if held is not None:
            yield partial(read_arrow, self.name, held)


def digest(files: Sequence[Path]) -> str:
    digests = []
    for path in files:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return joint_digest(digests)
