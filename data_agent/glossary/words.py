"""Split text into words, and work out their base forms."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import groupby
from typing import Literal

from data_agent.language import vocabulary
from data_agent.language.text import HAN

Form = Literal["base", "plural", "past", "ing", "comparative", "superlative"]

_JOINED_OF = re.compile(r"(?<=[a-z]{2})(?<!pro)(of)(?=[A-Z])")  # "DateofHire"
_WORD = re.compile(
    r"[A-Z]{2,}s(?![a-z])|[A-ZÀ-Þ]+(?![a-zß-ÿ])|[A-ZÀ-Þ]?[a-zß-ÿ]+|\d+|[\u3400-\u9fff]|[^\W\d_A-Za-z\u3400-\u9fff]+"
)
_ENDINGS: tuple[tuple[Form, str, tuple[str, ...]], ...] = (
    ("plural", "s", ("",)),
    ("plural", "es", ("",)),
    ("plural", "ies", ("y",)),
    ("past", "ed", ("e", "")),
    ("past", "ied", ("y",)),
    ("ing", "ing", ("e", "")),
    ("comparative", "er", ("e", "")),
    ("comparative", "ier", ("y",)),
    ("superlative", "est", ("e", "")),
    ("superlative", "iest", ("y",)),
)


@lru_cache(maxsize=16384)
def tokens(text: str) -> tuple[str, ...]:
    """Lower-case words, split at case changes and digits too. Each Chinese character is one."""
    return tuple(word.lower() for word in _WORD.findall(_JOINED_OF.sub(r" \1", normalised(text))))


def normalised(text: str) -> str:
    """In ordinary widths and simplified characters."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_simplified())


def joined(words: tuple[str, ...] | list[str]) -> str:
    """Words as text again, with no spaces beside Chinese."""
    return re.sub(rf" ?({HAN.pattern}) ?", r"\1", " ".join(words))


def whole_words(text: str) -> list[str]:
    """Its tokens, with each run of Chinese characters as one."""
    return [
        word for is_han, run in groupby(tokens(text), _is_han) for word in (["".join(run)] if is_han else run)
    ]


def _is_han(token: str) -> bool:
    return bool(HAN.match(token))


@lru_cache(maxsize=16384)
def base_forms(word: str) -> tuple[tuple[str, Form], ...]:
    """The word itself, then each word that it could be a form of. Not all of those exist."""
    found: list[tuple[str, Form]] = [(word, "base")]
    if base := _irregular().get(word):
        found.append(base)
    for form, ending, replacements in _ENDINGS:
        stem = word.removesuffix(ending)
        if stem != word and len(stem) >= 2 and not word.endswith("ss"):
            if ending == "es" and not stem.endswith(("s", "x", "z", "h", "o")):
                continue
            found += [(stem + end, form) for end in replacements if len(stem + end) > 2 or ending == "s"]
            if form != "plural" and stem[-1] == stem[-2]:
                found.append((stem[:-1], form))
    return tuple(found)


def spellings(words: tuple[str, ...]) -> list[tuple[str, Form]]:
    """A phrase without spaces. Its first or last word may be inflected: "signed up", "unit prices"."""
    found = [("".join((*words[:-1], base)), form) for last in words[-1:] for base, form in base_forms(last)]
    if len(words) > 1:
        found += [("".join((base, *words[1:])), form) for base, form in base_forms(words[0])[1:]]
    return found


def has_plural_ending(text: str) -> bool:
    """As "visits" has, and "class", "status", "basis", "gas" and "KPIs" have not."""
    return bool(re.search(r"[^\W\d][^\W\dA-Z][^siu\W]s$", text))


def plural(noun: str) -> str:
    head, of, rest = noun.partition(" of ")
    start, space, last = head.rpartition(" ")
    if last in vocabulary("words")["plurals"]:
        last = vocabulary("words")["plurals"][last]
    elif re.search("(ss|us|x|ch|sh)$", last):
        last += "es"
    elif re.search("[a-zA-Z]$", last) and not last.endswith("s"):
        last = re.sub("(?<![aeou])y$", "ie", last) + "s"
    return start + space + last + of + rest


@cache
def _irregular() -> dict[str, tuple[str, Form]]:
    spelling = vocabulary("words")
    degrees: dict[str, Form] = {"er": "comparative", "se": "comparative", "st": "superlative"}
    forms: dict[str, tuple[str, Form]] = {
        word: (base, degrees[word[-2:]] if base in ("good", "bad") else "past")
        for word, base in spelling["irregular"].items()
    }
    return forms | {many: (one, "plural") for one, many in spelling["plurals"].items() if many != one}


@cache
def _simplified() -> dict[int, int]:
    pairs = vocabulary("words")["traditional"]
    return str.maketrans(pairs[::2], pairs[1::2])
