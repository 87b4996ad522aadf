"""A sketch is one model-written, model-labelled line about an invented table:

    file name | nouns for one row | the Chinese noun | headers, each after its marks

`+` adds up, `~` does not, `=` may, `#` is a code, `?` a flag or a status, and `@` a time.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from data_agent.glossary.expectations import PANEL

_MARKED = re.compile(r"([+~=#?@]?)(.+)")
_PANEL = re.compile(r".+[ -](hour|day|week|month|quarter|year|season|period)")


@dataclass(frozen=True)
class Sketch:
    title: str
    nouns: list[str]
    chinese: str
    marks: dict[str, str]  # by header


def read_sketches() -> list[Sketch]:
    paths = sorted(Path(__file__).with_name("tables").glob("*.txt"))
    return [_sketch(line) for path in paths for line in path.read_text("utf-8").splitlines()]


def _sketch(line: str) -> Sketch:
    title, nouns, chinese, listed = line.split(" | ")
    headers = [found.groups() for text in listed.split("; ") if (found := _MARKED.match(text))]
    return Sketch(
        title,
        list(dict.fromkeys(PANEL if _PANEL.fullmatch(noun) else noun for noun in nouns.lower().split(", "))),
        chinese,
        {name: mark for mark, name in headers},
    )
