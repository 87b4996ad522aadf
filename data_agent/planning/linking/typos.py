"""Mend misspelt words, toward the words of this table and of the vocabulary only."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from rapidfuzz import process
from rapidfuzz.distance import OSA, Hamming

from data_agent.language.text import HAN
from data_agent.planning.linking import dictionary
from data_agent.planning.linking.headers import header_index
from data_agent.planning.linking.lexicon import operations, phrases, prose, section, synonyms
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


def _unswapped(word: str, headers: set[str]) -> str | None:
    """Two letters typed in the wrong order are a sure slip, even in a short or an inflected word."""
    swaps = (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(1, min(len(word), 20) - 1))
    known = (s for s in swaps if s in headers or (len(s) > 5 and stem(s) in prose("neutral")))
    return next(known, None)


def _kind_of_chart(word: str, following: str) -> str | None:
    """In "bart chart", the next word leaves few things that can be meant."""
    pairs = (phrase.split() for phrase, span in operations().items() if span.kind == "chart")
    kinds = [pair[0] for pair in pairs if pair[1:] == [following]]
    return _nearest(word, kinds, 1) if len(word) > 2 else None


def _mend_english(word: str, dataset: Dataset | None, keywords: Iterable[str]) -> str:
    if stem(word) in synonyms():
        return word
    headers = header_index(dataset).words if dataset else set()
    if (swapped := _unswapped(word, headers)) and not dictionary.is_english(word):
        return swapped
    if len(word) < 4:
        return word
    own = {part for phrase in keywords if word[0] in phrase for part in phrase.split() if len(part) > 4}
    in_table = _nearest(word, headers | {header + "s" for header in headers}, 1 + (len(word) > 7))
    meant = in_table or _nearest(word, value_index(dataset).words if dataset else (), 1 + (len(word) > 8))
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
            following = "".join(texts[at + 1 : at + 2])
            # At the end of a request, such letters are more likely a code.
            small = dict(section("slips")).get(texts[at]) if following.isalpha() else None
            texts[at] = (
                small or _kind_of_chart(texts[at], following) or _mend_english(texts[at], dataset, keywords)
            )
        elif tokens[at].kind == "han" and dataset:
            for near in range(at, min(at + 2, len(texts))):  # the slip may have been cut off as a word
                _mend_chinese(texts, near, dataset)
    return [replace(token, text=text) for token, text in zip(tokens, texts, strict=True)]
