"""A quick look at what single cells hold, for finding a table's shape before its columns are decided."""

import re
from collections import Counter
from functools import lru_cache
from typing import Literal

from data_agent.reading.types.numbers import looks_like_number
from data_agent.reading.types.times import looks_like_time
from data_agent.reading.words import is_placeholder

Kind = Literal["empty", "placeholder", "number", "date", "text"]

# Nearly every cell with a digit in it has one of these forms, which need none of the general rules.
_PLAIN = re.compile(
    r"(?P<number>-?[0-9]+(\.[0-9]+)?)"
    r"|(?P<date>[12][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])( ([01][0-9]|2[0-3])(:[0-5][0-9]){1,2})?)"
)


def cell_kind(cell: str) -> Kind:
    return "text" if len(cell) > 60 else _short_kind(cell)


@lru_cache(maxsize=1 << 14)
def _short_kind(cell: str) -> Kind:
    if not cell:
        return "empty"
    if is_placeholder(cell):
        return "placeholder"
    if len(cell) < 60 and (plain := _PLAIN.fullmatch(cell)):
        return "number" if plain["number"] else "date"
    if not re.search(r"\d", cell):
        return "text"
    return "number" if looks_like_number(cell) else "date" if looks_like_time(cell) else "text"


def column_kind(cells: list[str]) -> Kind:
    kinds = Counter(kind for kind in map(cell_kind, cells) if kind not in ("empty", "placeholder"))
    if not kinds:
        return "empty"
    kind, count = kinds.most_common(1)[0]
    return kind if count >= 0.6 * kinds.total() else "text"
