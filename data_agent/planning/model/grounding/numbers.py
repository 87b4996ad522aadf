"""A number that a model typed must be the user's, a cell's or a tool's, or else no fact about the data."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import permutations

from data_agent.language import vocabulary
from data_agent.planning.link.numerals import find_numbers
from data_agent.planning.link.text import tokenize
from data_agent.planning.model.grounding.sentence import Cited, ReplySentence, occurrences
from data_agent.planning.model.grounding.sheets import SEARCHED_ROWS, Cell, Sheet
from data_agent.planning.model.grounding.words import Ungrounded, blanked, ends_with, whole_word, words

_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_AMOUNT = re.compile(
    rf"({_NUMBER})(?:\s?([%％万亿倍×]|(?:[kmbx]|per ?cent|times|thousand|million|billion)(?![a-z])))?", re.I
)
_UNITS = {"％": "%", "percent": "%", "per cent": "%", "×": "x", "倍": "x", "times": "x"}
_SCALES = {
    "%": 0.01,
    "k": 1e3,
    "thousand": 1e3,
    "万": 1e4,
    "m": 1e6,
    "million": 1e6,
    "亿": 1e8,
    "b": 1e9,
    "billion": 1e9,
}
_NUMERAL = "[一二两三四五六七八九]"
_SPELT_SHARE = re.compile(
    rf"百分之(?P<hundredths>(?:{_NUMERAL}?十)?{_NUMERAL}?)(?<!之)(?![百点])"
    rf"|(?P<tenths>{_NUMERAL}成[半一二三四五六七八九]?|(?:{_NUMERAL}{{1,2}}|\d(?:\.?\d)?)(?=折))"
)
_DIGITS = str.maketrans("一二两三四五六七八九半", "12234567895", "成.")
_SCALE_TOPS = (5, 7, 10, 100, 1000, 100_000)
_FEW = 12
_MOST_SUBJECTS = 4  # among more, some pair would give any number by chance


@dataclass(frozen=True)
class ScaledNumber:
    """A number with its scale, so that "top 5" does not vouch for "5%"."""

    number: float
    unit: str = ""
    decimals: int = field(default=0, compare=False)

    def is_rounded(self, value: float) -> bool:
        return abs(value - self.number) <= 0.5001 / 10**self.decimals


@dataclass(frozen=True)
class Given:
    asked: frozenset[ScaledNumber]  # by the user, or as a step's filter or limit
    told: frozenset[ScaledNumber]  # in a tool's sentence or on a cited page
    words: str  # of the request and of cited pages


def numbers_in(text: str) -> set[float]:
    return {amount.number for amount in amounts_in(text)}


def amounts_in(text: str) -> frozenset[ScaledNumber]:
    found = {_amount(match) for match in _AMOUNT.finditer(text)}
    found |= {ScaledNumber(_counts()[word.lower()]) for word in _count_words().findall(text)}
    found |= {
        ScaledNumber(share, "%") for match in _SPELT_SHARE.finditer(text) for share in _spelt_shares(match)
    }
    return frozenset(found | {ScaledNumber(amount.number) for amount in found})


def _spelt_shares(found: re.Match[str]) -> list[float]:
    """In per cent: 两成 is 20 and 百分之十五 is 15. 八折 is a price of 80, and so 20 off."""
    if found["tenths"]:
        share = int(found["tenths"].translate(_DIGITS).ljust(2, "0"))
        return [share] if "成" in found[0] else [share, 100 - share]
    spelt = tokenize(found["hundredths"])
    return [span.value for start, end, span in find_numbers(spelt) if (start, end) == (0, len(spelt))]


def multiples_in(text: str) -> set[float]:
    """Such as 0.5 for "half"."""
    return {multiple for pattern, multiple in _multiples() if pattern.search(text)}


def scaled_forms(value: float, column: str = "") -> set[ScaledNumber]:
    """5,000,000 is also 500万 and 5 million, and 500 is 500万 under a header that says 万."""
    size = abs(value)
    forms = {
        ScaledNumber(float(f"{size / scale:.12g}"), unit)
        for unit, scale in _SCALES.items()
        if scale > 1 or size < 1
    }
    return forms | {ScaledNumber(size, unit) for unit in _SCALES if occurrences(unit, column)}


def check_numbers(sentence: ReplySentence, given: Given) -> None:
    """A typed number that is a cell's becomes a citation of that cell, and is then checked like one."""
    prose = words("periods").sub(lambda found: "\0" * len(found[0]), sentence.prose)
    proposes = words("advice").search(prose) and not words("up", "down").search(prose)
    stray = []
    for pattern, multiple in _multiples():
        for found in pattern.finditer(prose):
            prose = blanked(prose, *found.span())
            if not (
                proposes or found[0].lower() in given.words.lower() or _is_ratio(sentence, found, multiple)
            ):
                stray.append(found[0])
    for found in _AMOUNT.finditer(prose):
        prose, amount = blanked(prose, *found.span()), _amount(found)
        if amount in given.asked or _is_no_figure(sentence, found, amount):
            continue
        if proposes and _is_target(sentence, found, amount):
            continue
        if cell := _cell_for(sentence, found, amount):
            sentence.cited.append(Cited(*found.span(), cell))
        elif amount not in given.told and not _is_worked_out(sentence, amount):
            stray.append(found[0])
    stray += [
        found[0]
        for found in words("amounts").finditer(prose)
        if not (proposes or _may_spell(sentence, found, given))
    ]
    if stray:
        raise Ungrounded(
            f"These numbers are in no result: {', '.join(stray[:8])}. Cite a cell, or leave them out."
        )


def _amount(found: re.Match[str]) -> ScaledNumber:
    unit = (found[2] or "").lower()
    return ScaledNumber(
        float(found[1].replace(",", "")), _UNITS.get(unit, unit), len(found[1].partition(".")[2])
    )


def _may_spell(sentence: ReplySentence, found: re.Match[str], given: Given) -> bool:
    word, after = found[0].lower(), sentence.text[found.end() :].lstrip()
    if word in given.words.lower():
        return True
    if share := _SPELT_SHARE.match(sentence.text, found.start()):
        percent = _spelt_shares(share)[0]
        return ScaledNumber(percent, "%") in given.asked or _is_ratio(sentence, found, percent / 100)
    if (number := _counts().get(word.removesuffix("倍"))) is None:
        return False
    if word.endswith("倍") or after.startswith("times"):
        return _is_ratio(sentence, found, number)
    amount = ScaledNumber(number, "%" if re.match("per ?cent", after) else "")
    return (
        amount in given.asked
        or _is_no_figure(sentence, found, amount)
        or bool(_cell_for(sentence, found, amount))
    )


def _is_no_figure(sentence: ReplySentence, found: re.Match[str], amount: ScaledNumber) -> bool:
    """The top of a scale, or a count of the reply's own points or of a table's rows."""
    before, after = sentence.text[: found.start()], sentence.text[found.end() :].lstrip()
    if amount.unit:
        return False
    if amount.number in _SCALE_TOPS and ends_with("scale", before):
        return True
    sizes = [sheet.table.total_rows or len(sheet.table.rows) for sheet in sentence.sheets]
    some = re.search(r"(?i)(top|bottom|first|last|these|other|next|[前后这])\s?$", before)
    counts_rows = amount.number in sizes or (some and amount.number <= max(sizes, default=0))
    of_a_label = any(one.sure and one.end <= found.start() for one in sentence.mentions)
    own_points = amount.number <= _FEW and words("enumerated").match(after)
    lowest_mark = amount.number <= 1 and re.match(r"(to|-|–) ?(5|10)\b", after)
    return bool(
        own_points
        or lowest_mark
        or (counts_rows and (not of_a_label or re.search(r"(?i)(the|all|top) $", before)))
    )


def _is_target(sentence: ReplySentence, found: re.Match[str], amount: ScaledNumber) -> bool:
    """In advice, a round number that no verb of fact introduces: "cap discounts at 20%"."""
    stated = re.search(r"(?i)\b(is|was|are|were|has|had|have)\W+(\w+ )?$", sentence.text[: found.start()])
    return not stated and float(f"{amount.number:.2g}") == amount.number


def _cell_for(sentence: ReplySentence, found: re.Match[str], amount: ScaledNumber) -> Cell | None:
    """The cell that rounds to the number; of several, one whose label the sentence names nearby."""
    scale = _SCALES.get(amount.unit, 1)
    matching = [
        Cell(sheet, row, column)
        for sheet in sentence.sheets
        for column in sheet.figure_columns
        for row in range(min(len(sheet.table.rows), SEARCHED_ROWS))
        if (figure := sheet.figure(row, column)) is not None
        and amount.is_rounded(abs(figure) / (1 if sheet.unit(column) == "%" else scale))
        and (
            figure >= 0
            or sheet.is_change(column)
            or sentence.text[: found.start()].rstrip("$€£¥").endswith(("-", "−"))
        )
    ]

    def distance(cell: Cell) -> int:
        own = (one for one in sentence.mentions if one.sheet is cell.sheet and cell.row in one.rows)
        return min((abs(one.start - found.start()) for one in own), default=len(sentence.text))

    return min(matching, key=distance, default=None)


def _is_worked_out(sentence: ReplySentence, amount: ScaledNumber) -> bool:
    """Whether it is a ratio or a gap between the figures that the sentence is about."""
    if amount.unit == "x":
        return any(amount.is_rounded(ratio) for ratio in _ratios(sentence))
    if amount.unit == "%":
        bases = (0, 1) if words("above", "below", "up", "down").search(sentence.prose) else (0,)
        return any(
            amount.is_rounded(100 * abs(ratio - base)) for ratio in _ratios(sentence) for base in bases
        )
    scale = _SCALES.get(amount.unit, 1)
    return any(
        amount.is_rounded(abs(first - second) * (100 if sheet.style(column) == "share" else 1) / scale)
        for sheet, column, figures in _subjects(sentence)
        for first, second in permutations(figures, 2)
    )


def _is_ratio(sentence: ReplySentence, found: re.Match[str], multiple: float) -> bool:
    low, high = 0.87, 1.13
    clause = next(sentence.said(one) for one in sentence.clauses if one.start <= found.start() < one.end)
    if words("at_least").search(clause):
        low, high = 1, 1.5
    elif words("at_most").search(clause):
        low, high = 0.66, 1
    return any(low <= ratio / multiple <= high for ratio in _ratios(sentence))


def _ratios(sentence: ReplySentence) -> Iterator[float]:
    """Between the figures that a sentence is about, and of each to its column's total."""
    cited = [cell.figure or 0 for _, cell in sentence.figures]
    yield from (a / b for a, b in permutations(cited, 2) if b)
    for sheet, column, figures in _subjects(sentence):
        yield from (a / b for a, b in permutations(figures, 2) if b)
        total = sum(sheet.figure(row, column) or 0 for row in range(len(sheet.table.rows)))
        if sheet.style(column) in ("share", "growth"):
            yield from (figure + (sheet.style(column) == "growth") for figure in figures)
        elif total and len(sheet.table.rows) > 1 and not sheet.table.total_rows:
            yield from (figure / total for figure in (*figures, sum(figures)))


def _subjects(sentence: ReplySentence) -> Iterator[tuple[Sheet, int, list[float]]]:
    """For each column, the figures of the few rows that a sentence names or cites."""
    for sheet in sentence.sheets:
        rows = {row for one in sentence.mentions if one.sheet is sheet for row in one.rows}
        rows |= {cell.row for _, cell in sentence.figures if cell.sheet is sheet}
        rows = {0} if len(sheet.table.rows) == 1 else rows
        for column in sheet.figure_columns if 0 < len(rows) <= _MOST_SUBJECTS else []:
            yield sheet, column, [sheet.figure(row, column) or 0 for row in rows]
        if len(rows) == 1:  # one measure in two periods stands side by side
            sources = [sheet.table.sources.get(name) for name in sheet.table.columns]
            for column in sheet.figure_columns:
                alike = [at for at in sheet.figure_columns if sources[at] and sources[at] == sources[column]]
                if len(alike) == 2 and column == alike[0]:
                    yield sheet, column, [sheet.figure(min(rows), at) or 0 for at in alike]


def _counts() -> dict[str, int]:
    return vocabulary("replies")["counts"]


@cache
def _count_words() -> re.Pattern[str]:
    return re.compile(whole_word("|".join(sorted(_counts(), key=len, reverse=True))), re.I)


@cache
def _multiples() -> list[tuple[re.Pattern[str], float]]:
    return [
        (re.compile(whole_word(text), re.I), size)
        for text, size in vocabulary("replies")["multiples"].items()
    ]
