"""A font inside a PDF. It holds only the characters in use, and they can be searched and copied."""

import hashlib

import uharfbuzz as hb
from pydyf import PDF, Array, Dictionary, Stream, String

from data_agent.charts.drawing.fonts import font_for, font_path, measuring_font
from data_agent.report.pdf.objects import added

_MOST_IN_A_BLOCK = 100  # of a character map
_CHARACTER_MAP = """\
/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <ffff> endcodespacerange
{blocks}
endcmap CMapName currentdict /CMap defineresource pop end end"""


class EmbeddedFont:
    """Characters are numbered as they come, not by glyph, since two of them may share a glyph."""

    def __init__(self, face: str, bold: bool) -> None:
        self._face, self._bold = face, bold
        self._codes: dict[int, str] = {}

    def encode(self, text: str) -> str:
        """In hexadecimal: `pydyf.String` leaves byte 13 bare, which a viewer reads as byte 10."""
        for character in text:
            if ord(character) not in self._codes:
                self._codes[ord(character)] = f"{len(self._codes) + 1:04x}"
        return f"<{text.translate(self._codes)}>"

    def add_to(self, pdf: PDF) -> bytes:
        program = font_for(map(chr, self._codes), self._face, self._bold)
        font = measuring_font(hb.Face(program))
        glyphs = [0, *(font.get_nominal_glyph(point) or 0 for point in self._codes)]
        widths = Array([font.get_glyph_h_advance(glyph) for glyph in glyphs])
        # The name of a subset starts with six capitals that tell it from other subsets.
        tag = "".join(chr(ord("A") + byte % 26) for byte in hashlib.sha256(program).digest()[:6])
        name = f"/{tag}+{font_path(self._face, self._bold).stem}"
        line = font.get_font_extents("ltr")
        descriptor = {
            "Type": "/FontDescriptor",
            "FontName": name,
            "Flags": 4,
            "ItalicAngle": 0,
            "StemV": 80,
            "Ascent": line.ascender,
            "Descent": line.descender,
            "CapHeight": line.ascender,
            "FontBBox": Array([-1000, line.descender, 2000, line.ascender]),
            "FontFile2": added(pdf, Stream([program], {"Length1": len(program)}, compress=True)),
        }
        outlines = {
            "Type": "/Font",
            "Subtype": "/CIDFontType2",
            "BaseFont": name,
            "FontDescriptor": added(pdf, Dictionary(descriptor)),
            "CIDSystemInfo": Dictionary(
                {"Registry": String("Adobe"), "Ordering": String("Identity"), "Supplement": 0}
            ),
            "W": Array([0, widths]),
            "CIDToGIDMap": added(pdf, Stream([b"".join(glyph.to_bytes(2) for glyph in glyphs)])),
        }
        whole = {
            "Type": "/Font",
            "Subtype": "/Type0",
            "BaseFont": name,
            "Encoding": "/Identity-H",
            "DescendantFonts": Array([added(pdf, Dictionary(outlines))]),
            "ToUnicode": added(pdf, Stream([self._character_map()], compress=True)),
        }
        return added(pdf, Dictionary(whole))

    def _character_map(self) -> bytes:
        pairs = [f"<{code}> <{chr(point).encode('utf-16-be').hex()}>" for point, code in self._codes.items()]
        blocks = [pairs[at : at + _MOST_IN_A_BLOCK] for at in range(0, len(pairs), _MOST_IN_A_BLOCK)]
        lines = (line for block in blocks for line in (f"{len(block)} beginbfchar", *block, "endbfchar"))
        return _CHARACTER_MAP.format(blocks="\n".join(lines)).encode()
