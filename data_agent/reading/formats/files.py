"""Bytes from a path or an upload, unpacked and sent to the reader for their format."""

import gzip
import hashlib
import io
import re
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from data_agent.core.errors import DataAgentError
from data_agent.reading import limits
from data_agent.reading.formats.delimited import read_delimited
from data_agent.reading.formats.frames import read_parquet
from data_agent.reading.formats.grid import Grid
from data_agent.reading.formats.json_records import looks_like_json, read_json
from data_agent.reading.formats.markup import read_markup
from data_agent.reading.formats.text import to_utf8
from data_agent.reading.formats.workbook import read_workbook
from data_agent.reading.options import ReadOptions

SUFFIXES = ("csv", "tsv", "txt", "xlsx", "xlsm", "xlsb", "xls", "ods", "json", "jsonl", "ndjson", "parquet")
UPLOAD_SUFFIXES = (*SUFFIXES, "gz", "zip")

_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_PAGE = re.compile(
    rb"\s*<(!doctype html|!--|\?xml|(html|head|meta|body|style|div|table)[\s>])", re.IGNORECASE
)
_MOST_DEFLATE_RATIO = 1032
_UNMEASURED_BYTES = 200_000_000
_BROKEN_ARCHIVE = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError)


@dataclass(frozen=True)
class Upload:
    """A file's name and bytes."""

    name: str
    content: bytes = field(repr=False)


def table_name(file_name: str) -> str:
    known = "|".join(UPLOAD_SUFFIXES)
    return re.sub(rf"(?i)(?<=.)(\.({known}))+$", "", PurePosixPath(file_name).name) or "data"


def read_file(source: Path | Upload, options: ReadOptions) -> tuple[list[Grid], str]:
    """The file's tables, and its SHA-256."""
    file = source if isinstance(source, Upload) else _open(source)
    limits.check_size(file.name, len(file.content))
    with ThreadPoolExecutor(1) as pool:
        digest = pool.submit(hashlib.sha256, file.content)
        return _unpack(file, options), digest.result().hexdigest()


def _open(path: Path) -> Upload:
    try:
        path = path.expanduser()
        limits.check_size(path.name, path.stat().st_size)
        with path.open("rb") as stream:
            # A pipe has no size to check beforehand.
            return Upload(
                path.name, stream.read() if path.is_file() else _read_within_limit(stream, path.name)
            )
    except FileNotFoundError as error:
        raise DataAgentError("reading.not_found", name=str(path)) from error
    except (OSError, ValueError, RuntimeError) as error:
        raise DataAgentError("reading.cannot_open", name=str(path), cause=str(error)) from error


def _read_within_limit(stream: io.BufferedIOBase, name: str) -> bytes:
    content = io.BytesIO()
    while block := stream.read(1 << 24):
        limits.check_size(name, content.tell() + len(block), unpacked=True)
        content.write(block)
    return content.getvalue()


def _unpack(file: Upload, options: ReadOptions) -> list[Grid]:
    members = [file]
    choices: list[str] = []
    try:
        if file.content.startswith(b"\x1f\x8b"):
            members = [Upload(file.name, _gunzip(file))]
        elif file.content.startswith(b"PK\x03\x04") and not _is_workbook(file):
            members, choices = _unzip(file, options.sheet)
    except _BROKEN_ARCHIVE as error:
        raise DataAgentError("reading.damaged", name=file.name, cause=str(error)) from error
    if options.sheet in choices:
        options = options.model_copy(update={"sheet": None})
    grids = []
    for member in members:
        for grid in _read(member, options):
            if len(choices) > 1 and not grid.sheets:
                grid.sheet, grid.sheets = member.name, choices
            grids.append(grid)
    return grids


def stated_gzip_size(ending: bytes, packed: int) -> int:
    """From a gzip's last bytes: the least that it unpacks to, or 0 if they cannot be a size."""
    size = int.from_bytes(ending[-4:], "little")
    return size if size <= _MOST_DEFLATE_RATIO * packed else 0


def _gunzip(file: Upload) -> bytes:
    """The stated size wraps round at 4 GB, so a large file is measured before any of it is kept."""
    with gzip.GzipFile(fileobj=io.BytesIO(file.content)) as stream:
        start = stream.read(min(_UNMEASURED_BYTES, limits.FILE_BYTES))
        if not stream.peek(1):
            return start
        del start
        limits.check_size(file.name, stated_gzip_size(file.content, len(file.content)), unpacked=True)
        while stream.read(1 << 24):
            limits.check_size(file.name, stream.tell(), unpacked=True)
        size = stream.tell()
        stream.seek(0)
        return stream.read(size)


def _unzip(file: Upload, wanted: str | None) -> tuple[list[Upload], list[str]]:
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        entries = [
            entry
            for entry in archive.infolist()
            if (path := PurePosixPath(entry.filename)).suffix[1:].lower() in SUFFIXES
            and not path.name.startswith((".", "~$"))
        ]
        # Beside other tables, a .txt file is a read-me.
        entries = [entry for entry in entries if not entry.filename.lower().endswith(".txt")] or entries
        if not entries:
            raise DataAgentError("reading.no_tables_in_archive", name=file.name)
        if len(entries) > limits.ARCHIVE_MEMBERS:
            raise DataAgentError(
                "reading.too_many_members", name=file.name, limit=f"{limits.ARCHIVE_MEMBERS:,}"
            )
        names = [entry.filename for entry in entries]
        entries = [entry for entry in entries if entry.filename == wanted] or entries
        limits.check_size(file.name, sum(entry.file_size for entry in entries), unpacked=True)
        return [Upload(entry.filename, archive.read(entry)) for entry in entries], names


def _is_workbook(file: Upload) -> bool:
    if not file.content.startswith(b"PK\x03\x04"):
        return file.content.startswith(b"\xd0\xcf\x11\xe0")
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            entries = archive.infolist()
    except _BROKEN_ARCHIVE as error:
        raise DataAgentError("reading.damaged", name=file.name, cause=str(error)) from error
    if not any(entry.filename in _WORKBOOK_PARTS for entry in entries):
        return False
    size = sum(entry.file_size for entry in entries)
    limits.check_size(file.name, size, limits.WORKBOOK_BYTES, unpacked=True)
    return True


def _read(file: Upload, options: ReadOptions) -> list[Grid]:
    """By content, since a file's name is often wrong about its format."""
    if _is_workbook(file):
        return read_workbook(file.name, file.content, options.sheet, options.stack)
    if file.content.startswith(b"PAR1") and file.content.endswith(b"PAR1"):
        return [read_parquet(file.name, file.content)]
    if file.content[:100].lstrip()[:5] == b"%PDF-":
        raise DataAgentError("reading.is_document", name=file.name)
    content, encoding = to_utf8(file.name, file.content, options.encoding)
    if not content or content.isspace():
        raise DataAgentError("reading.empty", name=file.name)
    if _PAGE.match(content):
        return [read_markup(file.name, content, options.sheet)]
    if options.separator is None and looks_like_json(file.name, content):
        return read_json(file.name, content, options.sheet)
    return [read_delimited(file.name, content, encoding, options.separator)]


def joint_digest(digests: list[str]) -> str:
    """One file's SHA-256, or that of several files' digests."""
    joined = "".join(digests)
    return hashlib.sha256(joined.encode()).hexdigest() if len(digests) > 1 else joined
