"""Mend misspelt words, toward the words of this table and of the vocabulary first."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from data_agent.glossary import base_forms, concepts, plural, senses
from data_agent.glossary.likeness import rank_of, word_ranks
from data_agent.language.similar import within_slips
from data_agent.language.text import HAN
from data_agent.planning.link import dictionary
from data_agent.planning.link.columns import column_index
from data_agent.planning.link.labels import label_index
from data_agent.planning.link.lexicon import operations, phrases, section
from data_agent.planning.link.meanings import meaning_index
from data_agent.planning.link.text import Token, fold, stem
from data_agent.tables.dataset import Dataset


@dataclass(frozen=True)
class _Words:
    english: frozenset[str]
    chinese: tuple[str, ...]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "_Words":
        joined = fold("\n".join(texts))
        english = set(re.findall("[a-z]{3,}", joined))
        chinese = sorted(run for run in set(re.findall(f"{HAN.pattern}+", joined)) if 1 < len(run) < 7)
        return cls(frozenset(english | set(map(plural, english))), tuple(chinese))


@cache
def _of_questions() -> _Words:
    light = [word for name, listed in section("classes") if name == "light" for word in phrases(listed)]
    # 多少万 is no slip for 多少碗.
    spelt = [
        phrase if phrase.isascii() else phrase.replace(" ", "")
        for phrase, meanings in operations().items()
        if phrase.isascii() or not meanings[0].is_a("function.count", "altogether", "ask")
    ]
    return _Words.of([*spelt, *(word for word in light if len(word) > 5)])


def _of_table(dataset: Dataset) -> _Words:
    def gather() -> _Words:
        columns, meanings = column_index(dataset), meaning_index(dataset)
        named = [concepts()[key] for key in {*columns.concepts, *meanings.concepts}]
        known = [word for concept in named for word in (*concept.nouns, *concept.verbs, *concept.states)]
        labels = [label for _, label in label_index(dataset).few]
        return _Words.of([*dataset.names, *columns.words, *meanings.phrases, *known, *labels])

    return dataset.memo("words of the table", gather)


def _nearest(word: str, known: Iterable[str], slips: int) -> str | None:
    # "returns" is another word than "return", not a slip.
    alike = [other for other in known if other[0] == word[0]]
    near = within_slips(word, alike, slips, limit=8)
    found = sorted((slip, sorted(other) != sorted(word), -len(other), other) for other, slip in near.items())
    return next(
        (other for *_, other in found if stem(other) != stem(word) or not dictionary.is_english(word)), None
    )


def _is_real(word: str) -> bool:
    return bool(senses((word,))) or any(dictionary.is_english(base) for base, _ in base_forms(word))


def _mend_english(word: str, known: Sequence[_Words], keywords: Iterable[str]) -> str:
    own = {part for phrase in keywords if word[0] in phrase for part in phrase.split() if len(part) > 4}
    # A long word that no one has met is a slip for some other, whether or not this table has that one.
    any_word = word_ranks() if len(word) > 7 and rank_of(word) is None and not _is_real(word) else ()
    for words in (*(each.english for each in known), own, any_word) if len(word) > 2 else ():
        meant = _nearest(word, words, 1 + (len(word) > 7 and words is not any_word))
        if meant and (len(word) > 3 or sorted(meant) == sorted(word)):
            if len(word) > 5 and not _is_real(meant) and within_slips(word, [meant], 1, limit=1):
                return meant  # the slip is the table's
            # "Summer" is not a slip for "summed".
            is_real = any(
                dictionary.is_english(base) for base, _ in base_forms(word) if len(base) > len(word) - 3
            )
            is_real = is_real and (word in word_ranks() or not word.endswith("ing"))
            return (
                word if (is_real and sorted(meant) != sorted(word)) or dictionary.is_english(word) else meant
            )
    return word


def _mend_chinese(texts: list[str], at: int, known: list[str]) -> None:
    """A slip in Chinese is another character of the same sound."""
    for size in (6, 5, 4, 3, 2):
        for start in range(max(at - size + 1, 0), min(at, len(texts) - size) + 1):
            typed = "".join(texts[start : start + size])
            if len(typed) != size or typed in known or (size < 3 and dictionary.is_word(typed)):
                continue
            for meant in within_slips(typed, [word for word in known if len(word) == size], 1, limit=50):
                character = meant[at - start]
                is_changed = character != texts[at] and sorted(meant) != sorted(typed)  # and not swapped
                if is_changed and dictionary.sounds(character) & dictionary.sounds(texts[at]):
                    texts[at] = character
                    return


def mend(
    tokens: Sequence[Token], doubtful: frozenset[int], dataset: Dataset | None, keywords: Iterable[str]
) -> list[Token]:
    texts = [token.text for token in tokens]
    known = [*([_of_table(dataset)] if dataset and doubtful else []), _of_questions()]
    for at in sorted(doubtful)[:40]:
        if tokens[at].kind == "word":
            # At the end of a request, such letters are more likely a code.
            small = (
                dict(section("slips")).get(texts[at]) if "".join(texts[at + 1 : at + 2]).isalpha() else None
            )
            texts[at] = small or _mend_english(texts[at], known, keywords)
        elif tokens[at].kind == "han" and dataset:
            _mend_chinese(texts, at, [word for words in known for word in words.chinese])
    return [replace(token, text=text) for token, text in zip(tokens, texts, strict=True)]
