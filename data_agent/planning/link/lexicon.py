"""The vocabulary of questions, arranged for look-up. What words mean in a field is in the glossary."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

from data_agent.glossary import senses
from data_agent.language import vocabulary
from data_agent.language.date_names import english_months, weekdays
from data_agent.planning.link.spans import SOFT, Span
from data_agent.planning.link.text import phrase_key, tokenize
from data_agent.tables.time.periods import Period

_ADJECTIVE_FORMS = (("degree", ">"), ("most", "high"), ("degree", "<"), ("most", "low"))
_MARKS = {"of": ["'s"], "comma": ",，、", "open": "(", "close": ")", "dash": "-—", "stop": ".?!;。"}


def phrases(listed: str) -> list[str]:
    return [phrase.strip() for phrase in re.split(r"[,、\n]", listed) if phrase.strip()]


@cache
def section(name: str) -> tuple[tuple[str, Any], ...]:
    """A table's entries from both languages' files."""
    files = (vocabulary("questions_en"), vocabulary("questions_zh"))
    return tuple(entry for file in files for entry in file.get(name, {}).items())


@cache
def word_class(name: str) -> frozenset[str]:
    """One of the lists under [classes], as keys."""
    lists = (listed for key, listed in section("classes") if key == name)
    return frozenset(phrase_key(phrase) for listed in lists for phrase in phrases(listed))


def is_in_class(word: Span, name: str) -> bool:
    return phrase_key(word.text) in word_class(name)


def spelling(words: Iterable[str]) -> str:
    return " ".join(word for word in words if word != "-")


@lru_cache(maxsize=20_000)
def spelling_of(phrase: str) -> str:
    return spelling(token.text for token in tokenize(phrase))


@cache
def operations() -> dict[str, tuple[Span, ...]]:
    """The meanings of each phrase, by its `spelling`, the likeliest first."""
    entries = []
    for name, listed in section("words"):
        kind, tag, shade = [*name.split("."), "", ""][:3]
        entries += [(phrase, Span(kind, tag, shade or None)) for phrase in phrases(listed)]
    for scale, forms in section("adjectives"):
        for (kind, tag), listed in zip(_ADJECTIVE_FORMS, forms, strict=True):
            entries += [(phrase, Span(kind, tag, scale)) for phrase in phrases(listed)]
    for listed, fields in section("periods"):
        entries += [(phrase, Span("period", value=Period(**fields))) for phrase in phrases(listed)]
    entries += [(name, Span("period", value=Period(month=month))) for name, month in english_months().items()]
    for name, day in weekdays().items():
        entries += [(name + end, Span("days", str(day))) for end in ("", "s")[: 1 + name.isascii()]]
    for phrase, (number, tag) in section("counted"):
        entries.append((phrase, Span("number", tag, number)))
    meanings: dict[str, tuple[Span, ...]] = defaultdict(tuple)
    for phrase, span in entries:
        meanings[spelling_of(phrase)] += (span,)
    run_together = {
        phrase.replace(" ", ""): spans
        for phrase, spans in meanings.items()
        if phrase.isascii() and len(phrase) > 7 and spans[0].kind not in SOFT
    }
    marks = {mark: (Span(kind),) for kind, listed in _MARKS.items() for mark in listed}
    return run_together | marks | meanings


def recurrence_in(words: Iterable[str]) -> str | None:
    """The year of "annual salary"."""
    return next((op.tag for word in words for op in operations().get(word, ()) if op.kind == "every"), None)


def is_small(word: str) -> bool:
    """Whether this is a word of grammar, such as "the" or "of"."""
    grammar = (*SOFT, "and", "or", "to", "by", "not.", "not.ever")  # "leave" and "drop" are verbs as well
    return any(span.is_a(*grammar) for span in operations().get(word, ())[:1])


def are_small(words: Sequence[str]) -> bool:
    """部 and 门 each count things, and together are a department."""
    is_a_noun = (
        len(words) > 1 and not words[0].isascii() and any(s.part == "noun" for s in senses(tuple(words)))
    )
    return all(map(is_small, words)) and not is_a_noun


@cache
def unit_sizes() -> dict[str, tuple[str, float]]:
    """What each unit measures, and its size, by its key."""
    return {
        phrase_key(unit): (name.partition(".")[0], size)
        for name, (listed, size) in section("units")
        for unit in phrases(listed)
    }
