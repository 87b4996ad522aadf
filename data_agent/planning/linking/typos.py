"""Mend misspelt words, toward the words of this table and of the vocabulary only."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from rapidfuzz import process
from rapidfuzz.distance import OSA, Hamming

from data_agent.language.text import HAN
from data_agent.planning.linking import dictionary
from data_agent.planning.linking.headers import header_index
from data_agent.planning.linking.lexicon import operations, phrases, section, synonyms
from data_agent.planning.linking.text import Token, stem
from data_agent.planning.linking.values import value_index
from data_agent.tables.dataset import Dataset


@cache
def _known_words() -> set[str]:
    spelt = {word for phrase in operations() for word in phrase.split()}
    spelt |= {
        word
        for name, listed in section("prose")
        if name in ("neutral", "drawing")
        for word in phrases(listed)
        if len(word) > 5
    }
    return {word for word in spelt | {w for group in synonyms().values() for w in group} if len(word) > 4}


@cache
def _known_chinese() -> list[str]:
    named = (
        phrase for phrase, span in operations().items() if span.is_a("function", "chart", "share", "prior")
    )
    spelt = [phrase.replace(" ", "") for phrase in named] + list(synonyms())
    return [phrase for phrase in spelt if HAN.match(phrase) and 2 <= len(phrase) <= 4]


def _nearest(word: str, known: Iterable[str], slips: int) -> str | None:
    # "returns" is another word than "return", not a slip.
    alike = sorted(other for other in known if other[0] == word[0] and stem(other) != stem(word))

    found = process.extract(word, alike, scorer=OSA.distance, score_cutoff=slips, limit=2)
    clear = len(found) == 1 or (
        found and (found[0][1] < found[1][1] or stem(found[0][0]) == stem(found[1][0]))
    )
    return found[0][0] if clear else None


def _mend_english(word: str, dataset: Dataset | None, keywords: Iterable[str]) -> str:
    if len(word) < 4 or stem(word) in synonyms():
        return word
    headers = header_index(dataset).words if dataset else set()
    own = {part for phrase in keywords if word[0] in phrase for part in phrase.split() if len(part) > 4}
    in_table = _nearest(word, headers | {header + "s" for header in headers}, 1 + (len(word) > 7))
    meant = in_table or _nearest(word, value_index(dataset).words if dataset else (), 1 + (len(word) > 9))
    if not meant and len(word) > 4:
        meant = _nearest(word, _known_words() | own, 1 + (len(word) > 9))
    # "Summer" is not a slip for "summed".
    return meant if meant and not dictionary.is_english(word) else word


def _mend_chinese(texts: list[str], at: int, dataset: Dataset) -> None:
    """A slip in Chinese is another character of the same sound."""
    known = _known_chinese() + dataset.names[:200]
    for size in (4, 3, 2):
        for start in range(max(at - size + 1, 0), min(at, len(texts) - size) + 1):
            typed = "".join(texts[start : start + size])
            if len(typed) != size or dictionary.is_word(typed):
                continue
            for meant, _, _ in process.extract(
                typed, known, scorer=Hamming.distance, score_cutoff=1, limit=50
            ):
                character = meant[at - start] if len(meant) == size else texts[at]
                if character != texts[at] and dictionary.sounds(character) & dictionary.sounds(texts[at]):
                    texts[at] = character
                    return


def mend(
    tokens: Sequence[Token], doubtful: frozenset[int], dataset: Dataset | None, keywords: Iterable[str]
) -> list[Token]:
    texts = [token.text for token in tokens]
    for at in sorted(doubtful)[:40]:
        if tokens[at].kind == "word":
            texts[at] = _mend_english(texts[at], dataset, keywords)
        elif tokens[at].kind == "han" and dataset:
            for near in range(at, min(at + 2, len(texts))):  # the slip may have been cut off as a word
                _mend_chinese(texts, near, dataset)
    return [replace(token, text=text) for token, text in zip(tokens, texts, strict=True)]
