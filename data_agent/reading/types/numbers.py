"""Numbers as people write them: 1.234,5 €, ($300), 12%, 1.2万."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_agent.language import vocabulary
from data_agent.reading.decisions import NumberFormat
from data_agent.reading.options import DecimalMark
from data_agent.reading.types import durations
from data_agent.reading.types.cells import Cells, mask, matches
from data_agent.reading.words import listed

_PARTS = r"^(?P<before>[^0-9.,]*)(?P<digits>[0-9.,][0-9., ']*)(?P<after>[^0-9., '].*|)$"
_DIGITS = {
    ".": r"^(\d+|[1-9]\d{0,2}((,\d{3})+|( \d{3})+|('\d{3})+)|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?$|^\.\d+$",
    ",": r"^(\d+|[1-9]\d{0,2}((\.\d{3})+|( \d{3})+|('\d{3})+))(,\d+)?$",
}
_INFINITE = r"(?i)^[-+]?(inf|infinity|∞)$"
_EXPONENT = re.compile(r"[eE]([-+]?\d{1,3})(?!\d)")
_SIDE = re.compile(r"(?i)\b([cd])r\.?$")
_MINUS = str.maketrans("−–—", "---")
_TRIANGLES = "▲△▼▽"
# Normalising would make plain digits of these: 10² is not 102.
_RAISED = "([0-9])([²³¹⁰⁴-⁹₀-₉①-⑳])"
_MOST_AFFIXES = 2000  # past this many, the column is prose or codes


class Affix(NamedTuple):
    """What the text around the digits says."""

    negative: bool = False
    power: int = 0
    unit: str = ""
    abbreviation: int = 0
    sided: bool = False  # marked as a debit or a credit
    up_triangle: bool = False  # a minus sign in Japanese accounts, and a rise beside ▼


@lru_cache(maxsize=4096)
def read_affix(before: str, after: str) -> Affix | None:
    words = vocabulary("reading")
    power = 0
    if exponent := _EXPONENT.match(after):
        power, after = int(exponent[1]), after[exponent.end() :]
    before, after = before.translate(_MINUS).strip().lstrip("'"), after.translate(_MINUS).strip()
    triangle = next((mark for mark in _TRIANGLES if mark in before), "")
    before = (
        before.replace(triangle, "-" * (triangle in "▼▽" and "-" not in before), 1) if triangle else before
    )
    if side := _SIDE.search(after):
        after = after[: side.start()] + "-" * (side[1].lower() == "d")
    bracketed = before.count("(") == 1 == after.count(")")
    if bracketed:
        before, after = before.replace("(", ""), after.replace(")", "")
    minuses = before.count("-") + after.endswith("-")
    before, after = before.replace("-", "").strip("+ "), after.removesuffix("-").strip()
    if minuses + bracketed > 1 or (before and before not in words["currencies"]):
        return None
    unit, abbreviation = words["currencies"].get(before, ""), 0
    scale = max((word for word in words["scales"] if after.lower().startswith(word)), key=len, default="")
    power, after = power + words["scales"].get(scale, 0), after[len(scale) :].strip()
    short, _, rest = after.partition(" ")
    if short in words["abbreviations"] and (unit or rest or short not in listed("units")):
        abbreviation, after = words["abbreviations"][short], rest
    if after == "%" and not unit:
        unit, power = "%", power - 2
    elif after in words["currencies"]:
        unit = words["currencies"][after]
    elif after in listed("units") and not unit:
        unit = after
    elif after:
        return None
    return Affix(bool(minuses or bracketed), power, unit, abbreviation, bool(side), triangle in ("▲", "△"))


def looks_like_number(cell: str) -> bool:
    parts = (
        re.match(_PARTS, unicodedata.normalize("NFKC", re.sub(_RAISED, r"\1^\2", cell)))
        if len(cell) < 60
        else None
    )
    return bool(
        parts
        and any(re.search(pattern, parts["digits"].rstrip()) for pattern in _DIGITS.values())
        and read_affix(parts["before"], parts["after"])
    )


@dataclass(frozen=True)
class WrittenNumbers:
    """A column's values taken apart, before the column decides what the parts mean."""

    digits: pa.Array
    affixes: list[Affix | None]
    affix_of: np.ndarray  # for each value, its place in `affixes`
    fits: dict[str, np.ndarray]  # by decimal mark: the values that are well formed with it
    infinite: np.ndarray

    @property
    def is_number(self) -> np.ndarray:
        return self.fits["."] | self.fits[","]

    def with_unit(self, unit: str) -> np.ndarray:
        return (
            np.array([bool(affix and affix.unit == unit) for affix in self.affixes])[self.affix_of]
            & self.is_number
        )

    def units(self) -> np.ndarray:
        return np.array([affix.unit or None if affix else None for affix in self.affixes], object)[
            self.affix_of
        ]


def take_apart(cells: Cells) -> WrittenNumbers:
    return cells.memo("numbers", lambda: _take_apart(cells.values.fill_null("")))


def _take_apart(texts: pa.Array) -> WrittenNumbers:
    if pc.string_is_ascii(texts).false_count:
        texts = pc.replace_substring_regex(texts, _RAISED, r"\1^\2")
        texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "’", "'")
    # Whole numbers, and decimals that no thousands mark could explain, need no taking apart.
    is_simple = matches(texts, r"^\d+(\.(\d{1,2}|\d{4,}))?$")
    others = texts.filter(~is_simple)
    parts = pc.extract_regex(pc.replace_substring(others, "Rs.", "Rs"), _PARTS)
    before, digits, after = (pc.struct_field(parts, index).fill_null("") for index in range(3))
    digits = pc.ascii_rtrim(digits, " ")
    around = pc.binary_join_element_wise(before, after, "0").dictionary_encode()
    texts_around = around.dictionary[:_MOST_AFFIXES].to_pylist()
    affixes = [*(read_affix(*text.split("0", 1)) for text in texts_around), None, Affix()]
    affix_of = np.full(len(texts), len(affixes) - 1)
    affix_of[~is_simple] = np.minimum(around.indices.to_numpy(), len(affixes) - 2)
    is_known = np.array([affix is not None for affix in affixes])[affix_of]
    fits = {".": is_simple.copy(), ",": is_simple & ~mask(pc.match_substring(texts, "."))}
    for mark, pattern in _DIGITS.items():
        fits[mark][~is_simple] = matches(digits, pattern)
        fits[mark] &= is_known
    infinite = np.zeros(len(texts), bool)
    infinite[~is_simple] = matches(others, _INFINITE)
    return WrittenNumbers(
        pc.replace_with_mask(texts, pa.array(~is_simple), digits), affixes, affix_of, fits, infinite
    )


def parse_numbers(cells: Cells, style: NumberFormat) -> np.ndarray:
    """For each value its number, or NaN. Infinities are kept."""
    if style.clock:
        return durations.lengths(cells, style)
    if cells.plain is not None and (not cells.is_text or (style.decimal == "." and not style.bare_percent)):
        return cells.plain.to_numpy(zero_copy_only=False)
    return cells.memo(style.model_dump_json(), lambda: _parse(take_apart(cells), style))


def _parse(written: WrittenNumbers, style: NumberFormat) -> np.ndarray:
    def is_allowed(affix: Affix | None) -> bool:
        return (
            affix is not None
            and affix.unit in ("", *style.units, *style.scaled)
            and (style.debit_credit or not affix.sided)
            and (style.abbreviated or not affix.abbreviation)
        )

    affixes = [affix or Affix() for affix in written.affixes]
    allowed = np.array([is_allowed(affix) for affix in written.affixes])[written.affix_of]
    powers = [
        affix.power
        + affix.abbreviation
        + style.scaled.get(affix.unit, 0)
        - 2 * (style.bare_percent and not affix.unit)
        for affix in affixes
    ]
    numbers = np.where(written.infinite, np.inf, np.nan)
    # A value that only the other mark explains, such as 12.5 among 13,5 and 14,25, is not in doubt.
    other: DecimalMark = "," if style.decimal == "." else "."
    own = written.fits[style.decimal]
    for mark, chosen in ((style.decimal, allowed & own), (other, allowed & written.fits[other] & ~own)):
        digits = written.digits.filter(chosen)
        characters = bytes(digits.buffers()[2] or b"")
        for old, new in [*((grouping, "") for grouping in " '.,".replace(mark, "")), (",", ".")]:
            if old.encode() in characters:
                digits = pc.replace_substring(digits, old, new)
        if any(powers):  # scaled as text, so that 1.05亿 and 7% come out exact
            exponents = pa.array([f"e{power}" for power in powers]).take(written.affix_of[chosen])
            digits = pc.binary_join_element_wise(digits, exponents, "")
        numbers[chosen] = digits.cast(pa.float64()).to_numpy()
    negative = [affix.negative or (affix.up_triangle and style.triangles) for affix in affixes]
    return np.where(np.array(negative)[written.affix_of], -numbers, numbers) + 0.0


def decimal_evidence(cells: Cells) -> DecimalMark | None:
    """The decimal mark that this column's own values prove, if any."""
    if cells.plain is not None:
        # Only 1.234 could be anything but a decimal point.
        for part in (cells.sample().values, cells.values):
            dotted = part.filter(pc.match_substring(part, "."))
            if not matches(dotted, r"^[-+]?[1-9]\d{0,2}\.\d{3}$").all():
                return "."
            if (
                cells.codes is None
                and not len(dotted)
                and is_whole(cells.plain.to_numpy(zero_copy_only=False))
            ):
                break
        return None
    written = take_apart(cells)
    points = cells.count(written.fits["."] & ~written.fits[","])
    commas = cells.count(written.fits[","] & ~written.fits["."])
    return None if points == commas == 0 else "." if points >= commas else ","


def ambiguous_numbers(cells: Cells) -> np.ndarray:
    """The values like 1,234 or 1.234, whose size depends on the decimal mark."""
    if (
        cells.plain is not None
        and is_whole(cells.plain.to_numpy(zero_copy_only=False))
        and cells.codes is None
    ):
        return np.zeros(len(cells.values), bool)
    written = take_apart(cells)
    return written.fits["."] & written.fits[","] & matches(written.digits, "[.,]")


def is_whole(numbers: np.ndarray) -> bool:
    return not any((np.rint(part) != part)[np.isfinite(part)].any() for part in (numbers[:100], numbers))


def number_format(cells: Cells, decimal: DecimalMark) -> NumberFormat:
    """Which units and abbreviations this column's numbers carry."""
    if cells.plain is not None:
        return NumberFormat(decimal=decimal)
    written = take_apart(cells)
    found = sorted({affix.unit for affix in written.affixes if affix and affix.unit})
    counts = {unit: count for unit in found if (count := cells.count(written.with_unit(unit)))}
    currencies = [unit for unit in counts if unit in vocabulary("reading")["currencies"].values()]
    commonest = max(counts, key=counts.__getitem__, default="")
    # Currencies are split, grams join kilograms, and pounds among them are stray.
    units = currencies if commonest in currencies else [commonest] if commonest else []
    abbreviated = _is_abbreviated(written, in_currency=bool(currencies))
    affixes = [affix for affix in written.affixes if affix]
    family: dict[str, int] = next(
        (powers for powers in vocabulary("reading")["metric"] if commonest in powers), {}
    )
    style = NumberFormat(
        decimal=decimal,
        units=units,
        abbreviated=abbreviated,
        multiplied=abbreviated or any(affix.power > 0 for affix in affixes),
        scaled={unit: family[unit] - family[commonest] for unit in counts if unit in family.keys() - units},
        # With no DR, and no other sign of a debit, Cr may as well be crores.
        debit_credit=any(affix.sided and affix.negative for affix in affixes),
        triangles=any(affix.up_triangle for affix in affixes) and not matches(cells.values, "[▼▽]").any(),
    )
    return _with_bare_percents(cells, style, counts["%"]) if units == ["%"] else style


def _is_abbreviated(written: WrittenNumbers, in_currency: bool) -> bool:
    """$5K and 1.2M are amounts, where a bare 5K may be a name."""
    is_short = np.array([bool(affix and affix.abbreviation) for affix in written.affixes])[written.affix_of]
    return bool(
        is_short.any() and (in_currency or matches(written.digits.filter(is_short), r"[.,]|\d{3}").any())
    )


def _with_bare_percents(cells: Cells, style: NumberFormat, with_sign: int) -> NumberFormat:
    """Where figures above 1 have no sign, the commoner way of writing says what the column holds."""
    bare = take_apart(cells).with_unit("")
    if not (np.abs(parse_numbers(cells, style)[bare]) > 1).any():
        return style
    is_usual = cells.count(bare) < with_sign
    return style.model_copy(update={"bare_percent": is_usual, "few_percent": not is_usual})
