"""Word vectors: how alike two phrases are, in either language, whether or not the glossary knows them.

Siblings such as bus and train are alike too, so likeness weighs and orders meanings, and proves none.
`python -m benchmarks.meaning vectors` writes the vectors.
"""

from collections.abc import Container, Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import groupby

import numpy as np

from data_agent.glossary.words import base_forms

_LONGEST_CHINESE_WORD = 4


@cache
def word_ranks() -> dict[str, int]:
    """Each word's row in the vectors. Within a language, the commoner comes first."""
    words = (files("data_agent.glossary") / "learned" / "words.txt").read_text("utf-8").split()
    return {word: at for at, word in enumerate(words)}


def rank_of(word: str) -> int | None:
    """Of an English word in its commonest form; None for what is no word."""
    return min((word_ranks()[base] for base, _ in base_forms(word) if base in word_ranks()), default=None)


@cache
def _vectors() -> np.ndarray:
    with (files("data_agent.glossary") / "learned" / "vectors.npy").open("rb") as file:
        return np.load(file)


def listed_words(tokens: Sequence[str], known: Container[str]) -> Iterator[str]:
    """English words in a form that is `known`, and Chinese characters joined into the longest words."""
    for is_english, run in groupby(tokens, str.isascii):
        if is_english:
            forms = (next((base for base, _ in base_forms(word) if base in known), "") for word in run)
            yield from filter(None, forms)
            continue
        text, found = "".join(run), []
        while text:  # from the end, where a Chinese phrase has its head
            endings = (text[-size:] for size in range(_LONGEST_CHINESE_WORD, 1, -1))
            found.append(next((word for word in endings if word in known), text[-1]))
            text = text.removesuffix(found[-1])
        yield from (word for word in reversed(found) if word in known)


@lru_cache(maxsize=20_000)
def vector(tokens: tuple[str, ...]) -> np.ndarray:
    """Of length 1, so that a product of two is their likeness; all zeros where no word is known."""
    ranks = word_ranks()
    total = _vectors()[[ranks[word] for word in listed_words(tokens, ranks)]].sum(axis=0, dtype=np.float32)
    return total / (np.linalg.norm(total) or 1)
