"""The bundled fonts, and which of them draws each character. No system font is used."""

import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from itertools import groupby, repeat
from pathlib import Path

import uharfbuzz as hb

from data_agent.language.text import printable

# Tried in this order, so a large face is opened only for text that needs it.
_FACES = {
    "latin": ("source-sans/ttf/SourceSans3-Regular", "source-sans/ttf/SourceSans3-Semibold"),
    **{
        face: (f"kurinto/ttf/KurintoSans{suffix}-Rg", f"kurinto/ttf/KurintoSans{suffix}-Bd")
        for face, suffix in {
            "chinese": "SC",
            "world": "",
            "korean": "KR",
            "japanese": "JP",
            "hant": "TC",
        }.items()
    },
}


def font_path(face: str, bold: bool) -> Path:
    return Path(str(files("weblate_fonts") / "static" / "weblate_fonts" / f"{_FACES[face][bold]}.ttf"))


def font_for(characters: Iterable[str], face: str, bold: bool) -> bytes:
    """A font file with only these characters, and none of the rules that join or move them."""
    wanted = hb.SubsetInput()
    wanted.unicode_set.update(set(map(ord, characters)))
    wanted.drop_table_tag_set.update({int.from_bytes(tag) for tag in (b"BASE", b"GDEF", b"GPOS", b"GSUB")})
    wanted.flags = hb.SubsetFlags.NOTDEF_OUTLINE
    return hb.subset(_opened(face, bold), wanted).blob.data


def measuring_font(face: hb.Face) -> hb.Font:
    """Its lengths are whole thousandths of an em, as a PDF states them."""
    font = hb.Font(face)
    font.scale = (1000, 1000)
    return font


@cache
def _opened(face: str, bold: bool) -> hb.Face:
    return hb.Face(font_path(face, bold).read_bytes())


@cache
def _characters(face: str) -> frozenset[int]:
    return frozenset(_opened(face, False).unicodes)


@cache
def _face_of(character: str) -> str | None:
    if character.isascii():
        return "latin"
    return next((face for face in _FACES if ord(character) in _characters(face)), None)


@lru_cache(maxsize=4096)
def drawable(text: str) -> str:
    """`text` with what no font has, such as an emoji, written as its name: "[rocket]"."""
    text = printable(text)
    return text if text.isascii() else "".join(map(_stand_in, text))


def _stand_in(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf" or "\ufe00" <= character <= "\ufe0f":
        return ""
    if category == "Zs":
        return "\xa0" if character == "\xa0" else " "
    if _face_of(character):
        return character
    if category in ("Mn", "Sk"):
        return ""
    return f"[{unicodedata.name(character, f'U+{ord(character):X}').lower()}]"


def runs(text: str) -> list[tuple[str, str]]:
    """Drawable text as (face, stretch) pairs."""
    if text.isascii():
        return [("latin", text)]
    return [(face or "latin", "".join(stretch)) for face, stretch in groupby(text, _face_of)]


@cache
def _advance(character: str, bold: bool) -> float:
    font = measuring_font(_opened(_face_of(character) or "latin", bold))
    return font.get_glyph_h_advance(font.get_nominal_glyph(ord(character)) or 0) / 1000


def width_of(text: str, size: float, bold: bool = False) -> float:
    return size * _ems(text, bold)


@lru_cache(maxsize=4096)
def _ems(text: str, bold: bool) -> float:
    return sum(map(_advance, text, repeat(bold)))
