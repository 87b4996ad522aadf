"""The task vocabulary, as keywords for the linker."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product

from data_agent.language import vocabulary
from data_agent.planning.link.lexicon import phrases

_CHOICE = re.compile(r"\(([^()]*)\)")


def _spell_out(pattern: str) -> list[str]:
    """Spell "(a|the) spike(|s)" out as its four phrases."""
    choices = [part.split("|") if at % 2 else [part] for at, part in enumerate(_CHOICE.split(pattern))]
    return [" ".join("".join(parts).split()) for parts in product(*choices)]


def _entries(language: str, name: str) -> Iterator[tuple[str, str]]:
    own = dict(vocabulary(f"tasks_{language}").get(name, {}))
    if "includes" in own:
        yield from _entries(language, own.pop("includes"))
    if "from_questions" in own:
        yield from _question_words(language, own.pop("from_questions"))
    yield from own.items()


def _question_words(language: str, kind: str) -> Iterator[tuple[str, str]]:
    """By their tags. Symbols are left to the linker, which tells a sign from a dash or a date's slash."""
    for name, listed in vocabulary(f"questions_{language}")["words"].items():
        if name.startswith(f"{kind}."):
            yield from ((name.split(".")[1], word) for word in phrases(listed) if word[0].isalpha())


@cache
def section(name: str) -> dict[str, tuple[str, ...]]:
    """One table of the vocabulary: the phrases of both languages, by tag."""
    found: dict[str, list[str]] = defaultdict(list)
    for language in ("en", "zh"):
        for tag, listed in _entries(language, name):
            found[tag] += [phrase for pattern in phrases(listed) for phrase in _spell_out(pattern) if phrase]
    return {tag: tuple(listed) for tag, listed in found.items()}


@cache
def keywords(cues: tuple[str, ...], sections: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """Where phrases are the same, a section's tag wins over a cue, and a cue over a plain word."""
    tables = [section(name) for name in sections]
    found = {"plain": tuple(phrase for table in tables for phrase in table.get("plain", ()))}
    for table in ({cue: section("cues")[cue] for cue in cues}, *tables):
        for tag, listed in table.items():
            if tag != "plain":
                found[tag] = found.pop(tag, ()) + listed
    return found


def is_word(text: str, sign: str) -> bool:
    """Whether a span is written as one of the [signs], which the linker reads only more broadly."""
    return text.lower() in section("signs")[sign]


def holds(text: str, sign: str) -> bool:
    return any(phrase in text.lower() for phrase in section("signs")[sign])
