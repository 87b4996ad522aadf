"""Small changes to plain text, in any language."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

HAN = re.compile(r"[\u3400-\u9fff]")
_MOST_CHOICES = 40
# Control characters, lone surrogates, non-characters, and the marks that reorder or hide text.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\ud800-\udfff\ufffe\uffff\ufeff\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]"
)
_LINE_BREAKS = re.compile(r"[\t-\r\u2028\u2029]+")
_BREAK_TAGS = re.compile(r" ?(?:<br ?/?> ?)+", re.IGNORECASE)


def capitalised(text: str) -> str:
    """A capital first letter, unless the text begins with a name such as "iPhone" or "unit_price"."""
    word = text.partition(" ")[0]
    return text[0].upper() + text[1:] if word.islower() and "_" not in word and not HAN.search(word) else text


def shorten(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1].rstrip() + "…"


def display_width(text: str) -> int:
    """In the widths of a Latin letter: a Chinese character counts as two."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def slug(text: str) -> str:
    """Its words, as part of a file's name."""
    return re.sub(r"\W+", "-", text).strip("-")[:60]


def distinct(texts: Iterable[str | None]) -> list[str]:
    """Each text once, in order, leaving out the empty ones."""
    return list(dict.fromkeys(filter(None, texts)))


def list_choices(names: Iterable[str]) -> str:
    """The valid choices, for an error. A very wide table gives only its first ones."""
    return ", ".join(list(names)[:_MOST_CHOICES])


def without_break_tags(text: str) -> str:
    """Survey tools leave "<br>" in the questions that they export as headers."""
    return _BREAK_TAGS.sub(" ", text)


def printable(text: str) -> str:
    """Anyone's text as one line that every file format accepts."""
    return unicodedata.normalize("NFC", _LINE_BREAKS.sub(" ", _UNPRINTABLE.sub("", without_break_tags(text))))


def with_parts(pattern: str, parts: Mapping[str, str]) -> str:
    """A vocabulary's regular expression, with each <name> in it replaced by that part."""
    return re.sub(r"(?<!\?P)<(\w+)>", lambda part: with_parts(parts[part[1]], parts), pattern)
