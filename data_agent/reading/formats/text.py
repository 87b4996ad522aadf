"""Bytes to UTF-8."""

import codecs
import re

from data_agent.core.errors import DataAgentError
from data_agent.language.text import HAN

_WINDOW = 100_000


def to_utf8(name: str, content: bytes, encoding: str | None = None) -> tuple[bytes, str]:
    """The text as UTF-8 with no byte-order mark, and the encoding that it had."""
    if encoding is None and content.isascii() and b"\0" not in content[:_WINDOW]:
        return content, "utf-8"
    if encoding is None and (mended := _with_other_header(name, content)):
        return mended
    encoding = encoding or _detect(name, content)
    try:
        encoding = codecs.lookup(encoding).name.removesuffix("-sig")
        text = content.decode(encoding)
        return (content if encoding == "utf-8" else text.encode()).removeprefix(codecs.BOM_UTF8), encoding
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise DataAgentError("reading.bad_encoding", name=name, encoding=encoding, line=line) from error
    except (LookupError, ValueError) as error:
        raise DataAgentError("reading.unknown_encoding", encoding=encoding) from error


def _with_other_header(name: str, content: bytes) -> tuple[bytes, str] | None:
    """A header that one program wrote, above records from another, where only one of them is UTF-8."""
    end = content.find(b"\n", 0, _WINDOW) + 1
    header, start = content[:end], content[end : content.find(b"\n", _WINDOW) + 1 or None]
    if (
        header.isascii()
        or b"\0" in content[:_WINDOW]
        or start.isascii()
        or _is_utf8(header) == _is_utf8(start)
    ):
        return None
    (names, _), (records, encoding) = (
        to_utf8(name, part, _detect(name, part)) for part in (header, content[end:])
    )
    # A few Chinese characters in GBK are valid UTF-8 by chance, but then no Chinese.
    if bool(HAN.search(names.decode())) != bool(HAN.search(records[:_WINDOW].decode(errors="ignore"))):
        return None
    return names + records, encoding


def _is_utf8(content: bytes) -> bool:
    return content.decode(errors="ignore").encode() == content


def _detect(name: str, content: bytes) -> str:
    import chardet

    # chardet judges by the start of what it is given, so a long ASCII stretch is skipped.
    half = _WINDOW // 2
    start = next((at for at in range(0, len(content), half) if not content[at : at + half].isascii()), 0)
    start += next((at for at, byte in enumerate(content[start : start + half]) if byte > 127), 0)
    start = max(0, start - 200) // 4 * 4  # on a character's edge in UTF-16 and UTF-32 too
    window = content[start : start + _WINDOW]
    if b"\0" not in window:
        # Among figures and English, a few accented names would count for nothing.
        window = b" ".join(cell for cell in re.split(rb"[\r\n,;\t]", window) if not cell.isascii())
    found = chardet.detect(
        window,
        prefer_superset=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        # No spreadsheet saves KOI8. chardet knows letters and not signs, so it takes £5 for a Polish Ł5.
        exclude_encodings=["koi8-r", "koi8-u", *["cp1250"] * bool(re.search(rb"\xa3[\d)]", window))],
    )
    if found["encoding"] is None:
        is_picture = (found["mime_type"] or "").startswith("image/")
        raise DataAgentError("reading.is_picture" if is_picture else "reading.not_text", name=name)
    return found["encoding"]
