"""Fit the network of `data_agent.glossary.expectations` on the sketches."""

import random
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import cross_entropy, dropout, embedding_bag
from torch.nn.utils.rnn import pad_sequence

from benchmarks.meaning import LEARNED
from benchmarks.meaning.sketches import Sketch, read_sketches
from data_agent.glossary import tokens
from data_agent.glossary.expectations import (
    NATURES,
    Headers,
    Shape,
    described,
    feature_rows,
    network,
    noun_signs,
)
from data_agent.glossary.likeness import vector

Tensors = dict[str, torch.Tensor]
_NATURE_OF = {"+": 0, "~": 1, "=": 2, "#": 3}
_SHAPES_OF: dict[str, tuple[Shape, ...]] = {
    "": (*("text",) * 9, "number"),  # labels are often saved as codes
    "#": ("number", "number", "text"),
    "?": ("flag", "flag", "text"),
    "@": ("date", "date", "date", "date", "number", "text"),
}
_WIDTH, _EPOCHS, _BATCH, _VIEWS = 96, 3, 48, 3
_LEFT_OUT = 10  # one sketch in so many, for the figures that are printed


def fit_headers() -> None:
    random.seed(0)
    torch.manual_seed(0)
    sketches = read_sketches()
    nouns = {
        noun: sketch.chinese for at in (2, 1, 0) for sketch in sketches for noun in sketch.nouns[at : at + 1]
    }
    uses = Counter(noun for sketch in sketches for noun in sketch.nouns)
    nouns = {noun: chinese for noun, chinese in nouns.items() if uses[noun] > 1}
    noun_vectors = np.array([vector(tokens(noun)) for noun in nouns])
    views = [(sketch, _headers(sketch)) for sketch in sketches for _ in range(_VIEWS)]
    # A file's name often says nothing.
    seen = [described(headers, [s.title] * (at % _VIEWS > 0)) for at, (s, headers) in enumerate(views)]
    counts = Counter(feature for features, _, _ in seen[::_VIEWS] for own in features for feature in own)
    rows = {name: at for at, name in enumerate(["", *sorted(f for f, count in counts.items() if count > 2)])}
    examples = [
        {
            "features": torch.tensor(feature_rows(features, rows)),
            "own": torch.tensor(own).flatten(1),
            "shares": torch.full((len(own),), 1 / len(own)),
            "whole": torch.tensor(whole).flatten(),
            "signs": torch.tensor(noun_signs(noun_vectors, headers, own, whole)).float(),
            **_answers(sketch, headers, list(nouns)),
        }
        for (sketch, headers), (features, own, whole) in zip(views, seen, strict=True)
    ]
    fixed = {"nouns": torch.tensor(noun_vectors)}
    kept = [example for at, example in enumerate(examples) if at // _VIEWS % _LEFT_OUT]
    unseen = _batch(examples[1 :: _VIEWS * _LEFT_OUT]) | fixed
    _report(_fitted(kept, fixed, len(rows)), unseen)
    weights = _fitted(examples, fixed, len(rows)) | {"noun_vectors": fixed["nouns"]}
    lists = {"names": [*rows], "english": [*nouns], "chinese": [*nouns.values()]}
    saved = {name: values.detach().half().numpy() for name, values in weights.items()}
    saved |= {name: np.frombuffer("\n".join(listed).encode(), np.uint8) for name, listed in lists.items()}
    np.savez(LEARNED / "headers.npz", allow_pickle=False, **saved)


def _headers(sketch: Sketch) -> Headers:
    """A sketch does not say how its columns are stored, so each view of it draws that anew."""
    return tuple(
        (name, random.choice(_SHAPES_OF.get(mark, ("number",)))) for name, mark in sketch.marks.items()
    )


def _answers(sketch: Sketch, headers: Headers, nouns: Sequence[str]) -> Tensors:
    natures = (
        _NATURE_OF.get(sketch.marks[name], _NATURE_OF["#"]) + 1 if shape == "number" else 0
        for name, shape in headers
    )
    return {
        "natures": torch.tensor([*natures]),  # 0 where it holds no numbers
        "named": torch.tensor([1 / (1 + sketch.nouns.index(n)) if n in sketch.nouns else 0 for n in nouns]),
    }


def _batch(examples: Sequence[Tensors]) -> Tensors:
    return {name: pad_sequence([example[name] for example in examples], True) for name in examples[0]}


def _fitted(examples: list[Tensors], fixed: Tensors, features: int) -> Tensors:
    (nouns, size), outputs, width = fixed["nouns"].shape, len(NATURES), _WIDTH
    shapes = {
        "features": (features, width), "own": (3 * size, width), "whole": (4 * size, width),
        "table": (width,), "pooled": (width, width), "mixed": (width, width), "context": (width, width),
        "query": (width, size), "columns": (width, outputs), "direct": (width, outputs),
        "nouns": (nouns,), "signs": (examples[0]["signs"].shape[1],),
    }  # fmt: skip
    weights = {name: (0.05 * torch.randn(shape)).requires_grad_() for name, shape in shapes.items()}
    quick = [weights["signs"]]
    groups = [
        {"params": [w for w in weights.values() if w is not quick[0]]},
        {"params": quick, "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.3)
    steps = _EPOCHS * len(examples) // _BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, [8e-3, 5e-2], total_steps=steps)
    for _ in range(steps):
        batch = _batch(random.sample(examples, _BATCH)) | fixed
        # Unseen tables have words that the glossary and the sketches lack.
        batch["features"] *= torch.rand(batch["features"].shape) > 0.35
        batch |= {name: dropout(batch[name], 0.3) for name in ("own", "whole")}
        optimiser.zero_grad()
        _loss(weights, batch).backward()
        optimiser.step()
        schedule.step()
        weights["features"].data[0] = 0
    return weights


def _run(weights: Tensors, batch: Tensors) -> tuple[torch.Tensor, ...]:
    bags = embedding_bag(batch["features"].flatten(0, 1), weights["features"], mode="sum")
    return network(weights, batch | {"bags": bags.unflatten(0, batch["features"].shape[:2])})


def _loss(weights: Tensors, batch: Tensors) -> torch.Tensor:
    columns, nouns = _run(weights, batch)
    is_number = batch["natures"] > 0
    of_natures = cross_entropy(columns[is_number], batch["natures"][is_number] - 1, label_smoothing=0.05)
    return 4 * of_natures + cross_entropy(
        nouns, batch["named"] / batch["named"].sum(1, keepdim=True).clip(0.1)
    )


def _report(weights: Tensors, batch: Tensors) -> None:
    columns, nouns = _run(weights, batch)
    is_plain = (batch["natures"] > 0) & (batch["natures"] != _NATURE_OF["="] + 1)
    adds_up = columns.argmax(-1) == _NATURE_OF["+"]
    natures = (adds_up == (batch["natures"] == _NATURE_OF["+"] + 1))[is_plain].float().mean()
    named = (batch["named"].gather(1, nouns.argmax(1, keepdim=True)) > 0).float().mean()
    print(f"Right on sketches left out: what adds up {natures:.1%}, the row's noun {named:.1%}")
