"""Find columns that a request names in full where the header is short: "median income" for MedInc."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from data_agent.planning.linking import Span
from data_agent.planning.linking.lexicon import is_small
from data_agent.planning.tasks.phrases import is_word, section
from data_agent.planning.tasks.words import is_one_of
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import profile

_WORD = re.compile(r"[a-z]+|\d+", re.IGNORECASE)
_BRACKETED = re.compile(r"\(([^()]*)\)")
_MOST_WORDS = 10
_MOST_LETTERS = 40
_CLEAR_PIECE = 3  # letters that show which word a piece of a header is short for
_BREAKS = ("stop", "comma", "open", "close", "quoted", "value", "and", "or")


@dataclass(frozen=True)
class LooseName:
    start: int
    end: int
    column: str | None  # none where the words name the rows
    value: int | None = None

    @property
    def wording(self) -> str:
        if self.column is None:
            return "rows"
        return f'"{self.column}"' if self.value is None else f'"{self.column}" = {self.value}'


def spelled_out(spans: list[Span], dataset: Dataset) -> Iterator[LooseName]:
    """Each longest run of words that one header, and no other, is short for."""
    headers = [(letters, name) for name in dataset.names for letters in _spellings(name)]
    first = 0
    while first < len(spans):
        for last in range(min(first + _MOST_WORDS, len(spans)), first, -1):
            run = spans[first:last]
            said = [span for span in run if not is_one_of(span, "padding") or span in (run[0], run[-1])]
            words = _WORD.findall(" ".join(span.text for span in said).lower())
            if not words or not _needs_a_column(run, words):
                continue
            columns = {name for letters, name in headers if _is_short_for(letters, words)}
            if len(columns) == 1 and (name := _in_context(spans[:first], run, columns.pop(), dataset)):
                yield name
                first = last - 1
                break
        first += 1


def _in_context(before: list[Span], run: list[Span], column: str, dataset: Dataset) -> LooseName | None:
    """ "Second class" is the value 2, in a column of small whole numbers."""
    before = before[:-1] if before and before[-1].kind == "dash" else before
    word, signs = before[-1].text.lower() if before else "", section("signs")
    for ordinals in (signs["ordinal"], signs["ordinal_figure"]):
        if word in ordinals:
            facts, value = profile(dataset)[column], ordinals.index(word) + 1
            is_rank = (
                dataset.column(column).type == "integer" and facts.min == 1 and facts.max == facts.distinct
            )
            return LooseName(before[-1].start, run[-1].end, column, value) if is_rank else None
    return None if picks_one(before) else LooseName(run[0].start, run[-1].end, column)


def picks_one(before: Sequence[Span]) -> bool:
    """After "first" or "top", the words name one value of a column and not the column."""
    return bool(before) and before[-1].is_a("number", "place", "top", "most", "edge", "degree", "unknown")


def _spellings(header: str) -> set[str]:
    """The letters of the header, and of its bracketed part where that is more than a unit."""
    inner = [part for part in _BRACKETED.findall(header) if len(part.split()) > 1]
    parts = [header, _BRACKETED.sub("", header), *inner] if header.isascii() else []
    letters = {"".join(_WORD.findall(part)).lower() for part in parts}
    return {part for part in letters if _CLEAR_PIECE <= len(part) <= _MOST_LETTERS}


def _needs_a_column(run: list[Span], words: list[str]) -> bool:
    if is_small(words[0]) or is_small(words[-1]) or any(span.is_a(*_BREAKS) for span in run):
        return False
    return len(words) <= _MOST_WORDS and (len(run) > 1 or run[0].is_a("unknown", "filler.neutral"))


def _is_short_for(letters: str, words: list[str]) -> bool:
    if len(words) == 1:  # "class" for Tclass
        return len(letters) > _CLEAR_PIECE + 1 and words[0] in (
            letters[1:],
            f"{letters[1:]}s",
            f"{letters[1:]}es",
        )
    if letters[0] != words[0][0]:
        return False
    for pieces in _cuts(letters, words):
        used = [(piece, word) for piece, word in zip(pieces, words, strict=True) if piece]
        initials = [word for piece, word in used[:-1] if len(piece) < min(_CLEAR_PIECE, len(word))]
        # The T of Tclass could stand for "third", which is a condition, but "ticket" picks no rows.
        is_clear = len(initials) >= _CLEAR_PIECE or all(
            word in section("prose")["entity"] for word in initials
        )
        if pieces[0] and pieces[-1] and is_clear and (len(used) > 2 or max(map(len, pieces)) >= _CLEAR_PIECE):
            return True
    return False


def _cuts(letters: str, words: list[str]) -> Iterator[list[str]]:
    """The ways to give each word its piece of the letters. Only a small word may go without."""
    if not words:
        yield from [[]] * (not letters)
        return
    word = words[0]
    skippable = is_small(word) or is_word(word, "unwritten")
    for size in range(not skippable, min(len(word), len(letters)) + 1):
        if not size or _shortens(letters[:size], word):
            yield from ([letters[:size], *rest] for rest in _cuts(letters[size:], words[1:]))


def _shortens(piece: str, word: str) -> bool:
    """By keeping its start, or by leaving out its vowels."""
    if word.isdigit():
        return piece == word
    return word.startswith(piece) or piece == word[0] + re.sub("[aeiou]", "", word[1:])
