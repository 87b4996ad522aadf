"""Cut text into tokens: English words, numbers, dates, marks and single Chinese characters."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import snowballstemmer

from data_agent.glossary import tokens
from data_agent.glossary.words import normalised
from data_agent.language.text import HAN

_LETTER = r"[^\W\d_\u3400-\u9fff]"
_TOKEN = re.compile(
    r"(?P<date>[12][0-9]{3}([-/.])[01]?[0-9]\2[0-3]?[0-9](?![0-9])|[12][0-9]{3}[-/][01][0-9](?![0-9]))"
    r"|(?P<number>(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)"
    rf"|(?P<han>{HAN.pattern}|〇)"
    rf"|(?P<word>(?<={_LETTER})'s\b|{_LETTER}+(?:'(?!s\b)(?:t|re|ve|d|m|ll)\b)?)"
    r"|(?P<mark>[<>!=]=|<>|[^\s_])"
)
# A full-width comma parts a list, and is never a thousands separator.
_KEPT = {"，": "，", "’": "'", "‘": "'", "“": '"', "”": '"', "−": "-"}
_BRITISH = re.compile(r"(?<=\w\w[bilmnv])(o)u(?=r(s|ed|hoods?|ites?)?$)")  # colour, neighbourhood
_IRREGULAR = {"children": "child", "criteria": "criterion", "feet": "foot", "ids": "id", "skus": "sku"}


@dataclass(frozen=True)
class Token:
    kind: str
    text: str  # in lower case
    start: int
    end: int


def fold(text: str) -> str:
    """In lower case, ordinary widths and simplified characters, with every character still at its offset."""
    if text.isascii():
        return text.lower()
    folded = ((char, _KEPT.get(char) or normalised(char).lower()) for char in text)
    return "".join(new if len(new) == 1 else old for old, new in folded)


def tokenize(text: str) -> list[Token]:
    return [Token(m.lastgroup or "mark", m.group(), m.start(), m.end()) for m in _TOKEN.finditer(fold(text))]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if not word.isascii() or not 2 < len(word) < 30:
        return word
    word = _BRITISH.sub(r"\1", word)
    # A stemmer keeps state, so threads cannot share one.
    return snowballstemmer.stemmer("english").stemWord(_IRREGULAR.get(word, word))


def key_of(words: Iterable[str]) -> str:
    """One spelling for "sub-categories", "Subcategory" and "sub_category"."""
    return "".join(map(stem, words)).replace(".", "")


def phrase_key(phrase: str) -> str:
    return key_of(tokens(phrase))


def chinese_words(text: str) -> list[tuple[int, int, str]]:
    """The start, end and part of speech of each Chinese word."""
    if not HAN.search(text):
        return []
    import rjieba

    found = []
    for run in re.finditer(f"{HAN.pattern}+", text):
        at = run.start()
        for word, tag in rjieba.tag(run.group()):
            found.append((at, at + len(word), tag))
            at += len(word)
    return found


def word_runs(sentence: Sequence[Token], longest: int) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    """Each stretch of words, with its start and end. Marks inside a name are passed over: "no-show"."""
    for start, first in enumerate(sentence):
        words: tuple[str, ...] = ()
        for end, token in enumerate(sentence[start : start + longest], start + 1):
            if token.kind != "mark":
                words += (token.text,) * (token.text != "'s" or not words)
                yield start, end, words
            elif token is first or token.text in "?!;。，":
                break
