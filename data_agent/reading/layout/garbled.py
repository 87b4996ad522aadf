"""Names that an earlier program decoded wrongly and saved so, such as RÃ©gion for Région."""

import re
from contextlib import suppress

from data_agent.reading.decisions import Layout

# Windows reads the five bytes that its code page lacks as control characters.
_WESTERN = {ord(bytes([byte]).decode("cp1252", "ignore") or chr(byte)): byte for byte in range(0x80, 0xA0)}
_CHINESE = re.compile(r"[\x00-\x7f\u3000-\u303f\u4e00-\u9fff\ufeff-\uffef]*")
_COMMON_GBK = re.compile(rb"(?:[\x00-\x7f]|[\xa1\xa3\xb0-\xd7][\xa1-\xfe])*")
_TWO_CHARACTERS = re.compile(rb"[\x80-\xff]{4}")  # ö and ß in Größe would pass for one


def with_names_restored(layout: Layout) -> Layout:
    names = list(map(_restored, layout.names))
    changed = [name for name, written in zip(names, layout.names, strict=True) if name != written]
    return layout.model_copy(update={"names": names, "restored": changed})


def _restored(name: str) -> str:
    """The name as first written, where its letters are the exact bytes of another text."""
    earlier = None if name.isascii() else _from_western(name) or _from_chinese(name)
    # A garbled byte-order mark also hid the quotes around the first name.
    return _restored(re.sub(r'^\ufeff(?:"(.*)"$)?', r"\1", earlier)) if earlier else name


def _from_western(name: str) -> str | None:
    with suppress(UnicodeError):
        written = name.translate(_WESTERN).encode("latin-1")
        with suppress(UnicodeError):
            return written.decode()
        if _COMMON_GBK.fullmatch(written) and _TWO_CHARACTERS.search(written):
            return written.decode("gbk")
    return None


def _from_chinese(name: str) -> str | None:
    with suppress(UnicodeError):
        # Windows' GBK has the euro at 0x80, and Python's does not.
        text = b"\x80".join(part.encode("gb18030") for part in name.split("€")).decode()
        return text if _CHINESE.fullmatch(text) else None
    return None
