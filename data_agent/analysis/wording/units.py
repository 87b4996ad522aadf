"""A column's stated unit, and figures worded in it: 15,848 of "000 Hours" is "15.8M hours"."""

import re
from collections.abc import Callable
from functools import lru_cache, partial

from data_agent.language import Language, say, vocabulary
from data_agent.language.formats import NO_VALUE, format_number, format_rounded, format_share
from data_agent.language.text import HAN
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.profile import sample

PER_CENT = "%"  # of values that are themselves in per cent, such as 8.3
_LEAST_RATE = 1e-7
_SIGNS = tuple("$€£¥￥₹₩")
_BRACKETED = re.compile(r"[(（\[]([^)）\]]+)[)）\]]")


def stated_unit(dataset: Dataset, column: Column) -> str:
    """The unit that the file gave, or a scale or per cent in the header. Fractions have none."""
    words = vocabulary("findings")
    if column.unit == "%" or str(column.unit).casefold() in words["bare_units"]:
        return ""
    if column.unit and _scaled(column.unit)[0] == 1:
        return PER_CENT if re.fullmatch(words["per_cent"], column.unit) else column.unit
    if column.nature == "level" and re.search(words["per_cent"], column.name):
        # Values that never pass 1 may be fractions, whatever the header says.
        largest = dataset.memo(("largest seen", column.name), lambda: _largest_seen(dataset, column.name))
        return PER_CENT if largest > 1 else ""
    stated = [column.unit] if column.unit else _BRACKETED.findall(column.name)
    scale = next((unit for unit in stated if _scaled(unit)[0] > 1), "")
    return "" if scale and _was_multiplied(dataset, column.name) else scale


def _was_multiplied(dataset: Dataset, name: str) -> bool:
    """Cells such as "1.2万" are read in full, and must not be scaled again by their header."""
    read = dataset.source.decisions.get("columns", [])
    return any(entry["name"] == name and (entry.get("number") or {}).get("multiplied") for entry in read)


def _largest_seen(dataset: Dataset, name: str) -> float:
    return float(sample(dataset)[name].astype(float).abs().max())


@lru_cache(maxsize=256)
def _scaled(unit: str) -> tuple[float, str]:
    """What one stands for, and of what: "$ million" is 1e6 of "$"."""
    for scale, size in vocabulary("findings")["scales"].items():
        shape = rf"(?:[Ii]n )?([{''.join(_SIGNS)}]|[A-Z]{{3}})? ?(?i:{scale})(?: of\b)? ?(\D*)"
        if found := re.fullmatch(shape, unit.strip()):
            currency, rest = found[1] or "", found[2]
            return size, " ".join(filter(None, [currency, rest.lower() if rest.istitle() else rest]))
    return 1, unit


def in_unit(value: float | None, unit: str, worded: Callable[[float], str]) -> str:
    size, name = _scaled(unit)
    text = NO_VALUE if value is None else worded(value * size)
    if not name or text == NO_VALUE:
        return text
    if name in _SIGNS:
        return f"-{name}{text[1:]}" if text.startswith("-") else name + text
    return text + name if name == PER_CENT or HAN.match(name) else f"{text} {name}"


def format_figure(value: float | None, unit: str, language: Language) -> str:
    """Rounded for a sentence."""
    return in_unit(value, unit, partial(format_rounded, language=language))


def format_points(points: float, language: Language) -> str:
    """The size of a difference between two percentages, with no sign."""
    return say("common.points", language, size=format_rounded(abs(points), language))


def with_unit(label: str, unit: str) -> str:
    """A heading for bare numbers, which are as the file has them."""
    is_told = unit in _SIGNS or unit in _BRACKETED.findall(label) or (unit == PER_CENT and unit in label)
    return label if not unit or is_told else f"{label} ({unit})"


def format_rate(fraction: float | None) -> str:
    """As a share, but to two digits under 1%, where rates of clicks or claims would all look alike."""
    if fraction is None or not _LEAST_RATE <= fraction < 0.00995:
        return format_share(fraction)
    return format_number(float(f"{fraction * 100:.2g}")) + PER_CENT
