"""Shrink the encoders' view of each word to a short vector in which the glossary's synonyms lie together."""

import random
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import wordfreq
from torch import nn

from benchmarks.meaning import LEARNED
from benchmarks.meaning.encoders import encoded
from data_agent.glossary import base_forms, concepts, tokens
from data_agent.glossary.likeness import listed_words
from data_agent.planning.link.dictionary import is_word, translations

# Each line is `terms as tables write them = everyday words for them`.
_THESAURUS = sorted(Path(__file__).with_name("thesaurus").glob("*.txt"))
_COMMONEST = 26_000  # words of each language
_SIZE = 80
_STEPS, _BATCH, _SHARPNESS = 2500, 512, 12
_LONGEST_PHRASE = 4


def fit_vectors() -> None:
    random.seed(0)
    torch.manual_seed(0)
    synonyms = [
        re.split(", | = ", line) for path in _THESAURUS for line in path.read_text("utf-8").splitlines()
    ]
    synonyms += [[*c.nouns, *c.verbs, *c.states] for c in concepts().values()]
    words = _words([phrase for phrases in synonyms for phrase in phrases])
    ranks = {word: at for at, word in enumerate(words)}
    translated = [[word, *translations(word)[:3]] for word in words if not word.isascii()]
    vectors = _fitted(encoded(words), _as_rows(synonyms, ranks), _as_rows(translated, ranks))
    (LEARNED / "words.txt").write_text("\n".join(words) + "\n", "utf-8")
    # A vector's length is its word's weight in a phrase.
    scaled = vectors * 127 / np.quantile(np.abs(vectors), 0.9999)
    np.save(LEARNED / "vectors.npy", scaled.round().clip(-127, 127).astype(np.int8))


def _words(phrases: Sequence[str]) -> list[str]:
    """Common words and those of the phrases, less the plurals of others."""
    common = [*wordfreq.top_n_list("en", _COMMONEST), *wordfreq.top_n_list("zh", _COMMONEST)]
    own = sorted({word for phrase in phrases for word in (tokens(phrase) if phrase.isascii() else [phrase])})
    own = [word for word in own if (len(word) > 3 if word.isascii() else len(word) == 2 or is_word(word))]
    found = dict.fromkeys(filter(re.compile("[a-z]{2,}|[\u4e00-\u9fff]{1,4}").fullmatch, (*common, *own)))

    def is_plural(word: str) -> bool:
        return any(form == "plural" and len(base) > 3 and base in found for base, form in base_forms(word))

    return sorted((word for word in found if not is_plural(word)), key=lambda word: not word.isascii())


def _as_rows(sets: Sequence[Sequence[str]], ranks: dict[str, int]) -> list[list[list[int]]]:
    """Each phrase as the rows of its words, padded with the row after the last."""

    def rows(phrase: str) -> list[int]:
        found = [ranks[word] for word in listed_words(tokens(phrase), ranks)]
        return [*found, *[len(ranks)] * _LONGEST_PHRASE][:_LONGEST_PHRASE] if found else []

    return [own for phrases in sets if len(own := [*filter(None, map(rows, phrases))]) > 1]


def _fitted(
    seen: torch.Tensor, synonyms: list[list[list[int]]], translated: list[list[list[int]]]
) -> np.ndarray:
    """One network for all words, so that those in no set of synonyms move with those that are."""
    seen = torch.cat([(seen - seen.mean(0)) * 20, torch.zeros(1, seen.shape[1])])
    network = nn.Sequential(nn.Dropout(0.1), nn.Linear(seen.shape[1], 384), nn.GELU(), nn.Linear(384, _SIZE))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=_STEPS)
    for _ in range(_STEPS):
        sets = [*random.sample(synonyms, _BATCH * 3 // 4), *random.sample(translated, _BATCH // 4)]
        rows, places = torch.tensor([random.sample(each, 2) for each in sets]).unique(return_inverse=True)
        made = network(seen[rows]) * (rows < len(seen) - 1)[:, None]
        first, second = nn.functional.normalize(made[places].sum(2), dim=-1).unbind(1)
        likeness, own = _SHARPNESS * first @ second.T, torch.arange(len(sets))
        loss = nn.functional.cross_entropy(likeness, own) + nn.functional.cross_entropy(likeness.T, own)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return network.eval()(seen[:-1]).detach().numpy()
