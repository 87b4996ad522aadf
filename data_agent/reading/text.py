"""Bytes to UTF-8."""

import codecs

import numpy as np

from data_agent.core.errors import DataAgentError

_WINDOW = 100_000


def to_utf8(name: str, content: bytes, encoding: str | None = None) -> tuple[bytes, str]:
    """The text as UTF-8 with no byte-order mark, and the encoding that it had."""
    if encoding is None and content.isascii() and b"\0" not in content[:_WINDOW]:
        return content, "utf-8"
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


def _detect(name: str, content: bytes) -> str:
    import chardet

    # chardet judges by the start of what it is given, so a long ASCII stretch is skipped.
    first = int(np.argmax(np.frombuffer(content, np.uint8) > 127))
    start = max(0, first - 1000) // 4 * 4
    found = chardet.detect(
        content[start : start + _WINDOW], prefer_superset=True, encoding_era=chardet.EncodingEra.MODERN_WEB
    )
    if found["encoding"] is None:
        is_picture = (found["mime_type"] or "").startswith("image/")
        raise DataAgentError("reading.is_picture" if is_picture else "reading.not_text", name=name)
    return found["encoding"]
