"""Match words to the glossary. Spaces and punctuation never matter: "no-show", "No_show", "noshow"."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from data_agent.glossary.concepts import Concept, Kind, concepts
from data_agent.glossary.likeness import rank_of
from data_agent.glossary.words import Form, spellings, tokens
from data_agent.language import vocabulary
from data_agent.language.similar import most_alike

Part = Literal["noun", "header", "verb", "state", "high", "low"]

_LONGEST_PHRASE = 8
_LONGEST_WORD = 40
_COMMON, _RAREST = 6000, 11  # the rank of a common word, and the logarithm of more than any rank
_PUNCTUATION = re.compile(r"[^\w\n]|_")
_PARTS_OF_FORM: dict[Form, tuple[Part, ...]] = {
    "base": ("noun", "header", "verb", "state", "high", "low"),
    "plural": ("noun", "header", "verb"),
    "past": ("verb",),
    "ing": ("verb",),
    "comparative": ("high", "low"),
    "superlative": ("high", "low"),
}
# The only short words that a run-together header is split at.
_SHORT_WORDS = frozenset({"id", "no", "of", "to", "is", "at", "by", "per", "has", "num", "key"})


@dataclass(frozen=True)
class Sense:
    """One thing that a phrase can mean: "earned" is the past form of a verb of `salary`."""

    concept: Concept
    part: Part
    form: Form = "base"


@dataclass(frozen=True)
class Mention:
    """The words from `start` up to `end`, and all that they can mean."""

    start: int
    end: int
    senses: tuple[Sense, ...]

    def of_kind(self, *kinds: Kind) -> list[Sense]:
        return [sense for sense in self.senses if sense.concept.kind in kinds]


def concepts_named(phrase: str) -> list[Concept]:
    """The concepts that a whole phrase names or implies, exact spellings first."""
    found = senses(tokens(phrase)) or senses(header_words(phrase))
    return list({sense.concept.key: sense.concept for sense in found}.values())


@lru_cache(maxsize=65536)
def senses(words: tuple[str, ...]) -> tuple[Sense, ...]:
    index, known = _index(), concepts()
    found = (
        Sense(known[key], part, form)
        for spelling, form in spellings(words)
        for key, part in index.get(spelling, ())
        if part in _PARTS_OF_FORM[form]
    )
    return tuple(found)


def mentions(words: Sequence[str]) -> list[Mention]:
    """Every stretch of the words that the glossary knows, overlapping ones included."""
    words = tuple(words)
    return [
        Mention(start, end, found)
        for start in range(len(words))
        for end in range(start + 1, min(start + _LONGEST_PHRASE, len(words)) + 1)
        if (found := senses(words[start:end]))
    ]


def longest(found: Sequence[Mention]) -> list[Mention]:
    """Mentions that do not overlap, in order. The longer wins, then the later: a name ends in its head."""
    kept: list[Mention] = []
    for mention in sorted(found, key=lambda mention: (mention.start - mention.end, -mention.end)):
        if all(mention.end <= other.start or other.end <= mention.start for other in kept):
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.start)


@lru_cache(maxsize=16384)
def header_words(text: str) -> tuple[str, ...]:
    """Its tokens, with run-together words split and short forms written out: "custid" is customer id."""
    short, words = vocabulary("words")["abbreviations"], tokens(text)
    # Alone, a short form that the glossary knows means what it says there: "ARR" is no arrival.
    if len(words) == 1 and words[0] in short and senses(words):
        return words
    return tuple(short.get(part, part) for word in words for part in _split(word))


@lru_cache(maxsize=16384)
def _split(word: str) -> tuple[str, ...]:
    if not (5 <= len(word) <= _LONGEST_WORD and word.isascii() and word.isalpha()) or senses((word,)):
        return (word,)
    return _known_parts(word) or _respelt(word) or _likeliest_parts(word)


def _respelt(word: str) -> tuple[str, ...]:
    """A long word that is one slip from a measure's name: "commision". The start must agree."""
    alike = _long_measures().get(word[:3], []) if len(word) > 7 else []
    return tuple(most_alike(word, alike, 0.88, 1)) if alike else ()


@cache
def _long_measures() -> dict[str, list[str]]:
    found = defaultdict(list)
    for concept in (concept for concept in concepts().values() if concept.kind == "measure"):
        for noun in (noun for noun in concept.en[:2] if len(noun) > 7 and noun.isalpha()):
            found[noun[:3]].append(noun)
    return found


def _likeliest_parts(word: str) -> tuple[str, ...]:
    """The commonest words that spell what is no word itself: "fraudblocked". One part may be unknown."""
    if rank_of(word) is not None:
        return (word,)
    best: list[tuple[float, tuple[str, ...]]] = [(0, ())]
    for end in range(1, len(word) + 1):
        ways = (
            (cost + _rarity(word[start:end]), (*parts, word[start:end]))
            for start, (cost, parts) in enumerate(best)
        )
        best.append(min(ways))
    parts = best[-1][1]
    unknown = [part for part in parts if _rarity(part) > _RAREST]
    is_telling = any(_is_word(part) and len(part) > 2 + 2 * len(unknown) for part in parts)
    return parts if (is_telling and len(unknown) < 2) or (not unknown and len(word) > 7) else (word,)


def _rarity(part: str) -> float:
    """By Zipf's law, the logarithm of a word's rank. Short words spell too many others by chance."""
    if part in _SHORT_WORDS or part in vocabulary("words")["abbreviations"]:
        return _RAREST - 3 + (len(part) < 3)
    rank = rank_of(part) if len(part) > 2 else None
    if rank is None or (len(part) == 3 and rank > _COMMON and not senses((part,))):
        return _RAREST - 1 if len(part) > 3 and _is_word(part) else _RAREST + 2 * len(part)
    return math.log(rank + 1000)


@lru_cache(maxsize=16384)
def _known_parts(word: str) -> tuple[str, ...]:
    """The fewest known words that spell it, or none."""
    if _is_word(word):
        return (word,)
    splits = (
        (word[:cut], *rest)
        for cut in range(len(word) - 2, 1, -1)
        if _is_word(word[:cut]) and (rest := _known_parts(word[cut:]))
    )
    # Short words spell too many ordinary ones: "to" and "day", "man" and "age".
    return min((parts for parts in splits if max(map(len, parts)) > 3), key=len, default=())


def _is_word(word: str) -> bool:
    if word in _SHORT_WORDS:
        return True
    if word in vocabulary("words")["abbreviations"]:
        return len(word) > 2
    named = [sense.concept for sense in senses((word,)) if sense.concept.kind != "value"]
    return any(len(word) > 3 or (len(word) == 3 and concept.field == "general") for concept in named)


@cache
def _index() -> dict[str, list[tuple[str, Part]]]:
    entries: list[tuple[str, Part]] = []
    phrases: list[str] = []
    for key, concept in concepts().items():
        parts: dict[Part, tuple[str, ...]] = {
            "noun": concept.nouns,
            "header": concept.headers,
            "state": concept.states,
            "verb": concept.verbs,
            "high": concept.high,
            "low": concept.low,
        }
        for part, listed in parts.items():
            phrases += listed
            entries += [(key, part)] * len(listed)
    index: dict[str, list[tuple[str, Part]]] = {}
    spelt = _PUNCTUATION.sub("", "\n".join(phrases).lower()).split("\n")
    for spelling, entry in zip(spelt, entries, strict=False):
        index.setdefault(spelling, []).append(entry)
    return index
