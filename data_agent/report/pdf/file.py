"""The container of a PDF: numbered objects, compressed streams and the table that finds them (ISO 32000)."""

import zlib
from itertools import accumulate

_HEADER = b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n"  # the high bytes tell mail programs that the file is binary


class PdfFile:
    """Each method that adds an object gives a reference to it, to write into other objects."""

    def __init__(self) -> None:
        self._objects: dict[str, bytes] = {}

    def reserve(self) -> str:
        """For an object that others point to before it can be written."""
        reference = f"{len(self._objects) + 1} 0 R"
        self._objects[reference] = b"null"
        return reference

    def add(self, entries: str, reserved: str | None = None) -> str:
        reference = reserved or self.reserve()
        self._objects[reference] = f"<<{entries}>>".encode("ascii")
        return reference

    def add_stream(self, content: bytes, entries: str = "") -> str:
        packed = zlib.compress(content, 2)
        reference = self.add(f"/Length {len(packed)} /Filter /FlateDecode {entries}")
        self._objects[reference] += b"\nstream\n%b\nendstream" % packed
        return reference

    def to_bytes(self, catalog: str, info: str) -> bytes:
        parts = [b"%d 0 obj\n%b\nendobj\n" % pair for pair in enumerate(self._objects.values(), 1)]
        *starts, end = accumulate(map(len, parts), initial=len(_HEADER))
        size = len(parts) + 1
        table = "".join(f"{start:010} 00000 n \n" for start in starts)
        trailer = f"trailer\n<</Size {size} /Root {catalog} /Info {info}>>\nstartxref\n{end}\n%%EOF\n"
        return b"".join([_HEADER, *parts, f"xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}".encode()])


def text_string(text: str) -> str:
    """In hexadecimal, so that no character needs escaping."""
    return f"<feff{text.encode('utf-16-be').hex()}>"
