"""What a header or a label says, for the roles that values alone cannot settle."""

from collections.abc import Iterable
from functools import lru_cache

from data_agent.glossary import concepts, concepts_named, header_words, lineage, mentions
from data_agent.glossary.concepts import Kind
from data_agent.glossary.phrases import longest
from data_agent.language import vocabulary


@lru_cache(maxsize=4096)
def _concepts_in(text: str) -> frozenset[str]:
    found = longest(mentions(header_words(text)))
    keys = (sense.concept.key for mention in found for sense in mention.senses)
    return frozenset(broader for key in keys for broader in lineage(key))


def names_concept(text: object, *keys: str) -> bool:
    """Whether it mentions one of these glossary concepts, or a narrower one."""
    return not _concepts_in(str(text)).isdisjoint(keys)


def names_kind(text: object, kind: Kind) -> bool:
    """Whether it mentions any concept of that kind, such as an event."""
    return any(concepts()[key].kind == kind for key in _concepts_in(str(text)) - {"date"})


def has_word(text: object, kind: str) -> bool:
    """Whether it holds a phrase from that list in vocabulary/analyses.toml."""
    spaced = _spaced(str(text))
    return any(_spaced(phrase) in spaced for phrase in vocabulary("analyses")[kind])


def ends_with_word(text: object, kind: str) -> bool:
    """A name ends in its head: "fixed assets" are assets, and "asset upkeep" is not."""
    return _spaced(str(text)).endswith(tuple(map(_spaced, vocabulary("analyses")[kind])))


def with_word(names: Iterable[str], kind: str) -> str | None:
    return next((name for name in names if has_word(name, kind)), None)


@lru_cache(maxsize=8192)
def _spaced(text: str) -> str:
    return f" {' '.join(word.removesuffix('s') for word in header_words(text))} "


def is_named(text: object, *keys: str) -> bool:
    """Whether the whole of it is a name of one of these concepts."""
    return any(concept.key in keys for concept in concepts_named(str(text)))


def says_yes(label: object) -> bool:
    return label == 1 or is_named(label, "yes")
