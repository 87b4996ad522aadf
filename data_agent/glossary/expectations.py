"""What tables with headers like these usually are. A small network guesses it from the wording alone.

Proofs from the values outrank it. `python -m benchmarks.meaning headers` fits it on the project's sketches.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Literal

import numpy as np

from data_agent.glossary.concepts import lineage
from data_agent.glossary.headers import Header, read_header, topic_of
from data_agent.glossary.likeness import vector
from data_agent.glossary.phrases import header_words

Shape = Literal["number", "flag", "date", "text"]
Headers = tuple[tuple[str, Shape], ...]
NATURES = ("sum", "level", "either", "code")
PANEL = "panel"  # stands among the nouns for a row of one thing's figures in one period
_MOST_FEATURES = 24
_MOST_NOUNS = 12


@dataclass(frozen=True)
class ColumnExpectation:
    """The chances of a column of numbers."""

    adds_up: float
    is_level: float
    is_code: float


@dataclass(frozen=True)
class Expectation:
    columns: Mapping[str, ColumnExpectation]
    nouns: Mapping[str, float]  # the likeliest names of a row, each with its chance


def features_of(name: str, shape: Shape, header: Header, place: int, count: int) -> Iterator[str]:
    yield from (shape, f"place {min(place, 3)}", f"from the end {min(count - place, 3)}")
    yield from (f"mark {mark}" for mark in sorted(header.marks))
    yield from (f"ends {''.join(header.words[-size:])}" for size in (1, 2))
    for part, match in (("measure", header.measure), ("label", header.label), ("event", header.event)):
        if match:
            concept, is_last = match.concept, match.end == len(header.words)
            yield f"{part} {concept.kind} {concept.unit} {concept.aggregate} {is_last}"
            yield f"{part} leads {concept.lead} {match.support > 0.9}"
            yield from (f"{part} {key}" for key in lineage(concept.key)[:2])
    yield from (f"has {word}" for word in (*header_words(name[:80]), *(set(name) & set("%/$?#"))))


def described(headers: Headers, titles: Sequence[str]) -> tuple[list[list[str]], np.ndarray, np.ndarray]:
    """Each header's features and vectors, and the vectors of the table as a whole."""
    topic = topic_of(tuple(name for name, _ in headers))
    read = [read_header(name, topic) for name, _ in headers]
    features = [
        [*features_of(name, shape, header, place, len(headers))][:_MOST_FEATURES]
        for place, ((name, shape), header) in enumerate(zip(headers, read, strict=True))
    ]
    size = [1 if name.isascii() else 2 for name, _ in headers]
    own = np.array(
        [
            [vector(h.words), vector(h.words[-n:]), vector(h.words[:n])]
            for h, n in zip(read, size, strict=True)
        ]
    )
    title = read_header(" ".join(titles)).words
    ending = title[-1:] if "".join(title).isascii() else title[-3:]
    return features, own, np.array([vector(title), vector(ending), own[:, 0].mean(0), own[0, 0]])


def noun_signs(nouns: np.ndarray, headers: Headers, own: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """How nearly the title, and the headers of each shape, say each noun."""
    is_number = np.array([shape == "number" for _, shape in headers])
    is_date = np.array([shape == "date" for _, shape in headers])
    said = np.maximum(nouns @ own[:, 0].T, nouns @ own[:, 2].T).clip(0) ** 4
    by_shape = [(said * kept).max(1) for kept in (is_number, is_date, ~is_number & ~is_date)]
    return np.column_stack([(nouns @ whole.T).clip(0) ** 3, said[:, 0], np.log1p(said.sum(1)), *by_shape])


def network(weights: Mapping[str, Any], inputs: Mapping[str, Any]) -> tuple[Any, Any]:
    """The log-odds of each header's natures and of each noun. It runs on arrays and on tensors."""
    own = (inputs["own"] @ weights["own"] + inputs["bags"]).clip(0)
    pooled = (own * inputs["shares"][..., None]).sum(-2)
    table = (pooled @ weights["pooled"] + inputs["whole"] @ weights["whole"] + weights["table"]).clip(0)
    mixed = (own @ weights["mixed"] + (table @ weights["context"])[..., None, :]).clip(0)
    nouns = (
        table @ weights["query"] @ inputs["nouns"].T + weights["nouns"] + inputs["signs"] @ weights["signs"]
    )
    return mixed @ weights["columns"] + own @ weights["direct"], nouns


def feature_rows(features: list[list[str]], rows: Mapping[str, int]) -> np.ndarray:
    """Row 0 is for a feature that was never seen, and pads the rest."""
    return np.array(
        [[*(rows.get(f, 0) for f in own), *[0] * (_MOST_FEATURES - len(own))] for own in features]
    )


@cache
def _model() -> dict[str, Any]:
    with (files("data_agent.glossary") / "learned" / "headers.npz").open("rb") as file:
        saved = dict(np.load(file))
    lists = {name: saved.pop(name).tobytes().decode().split("\n") for name in ("names", "english", "chinese")}
    return {
        "weights": {name: values.astype(np.float32) for name, values in saved.items()},
        "rows": {name: at for at, name in enumerate(lists["names"])},
        "nouns": dict(zip(lists["english"], lists["chinese"], strict=True)),
    }


def noun_in_chinese(noun: str) -> str:
    return _model()["nouns"][noun]


@lru_cache(maxsize=64)
def expect(headers: Headers, titles: tuple[str, ...]) -> Expectation:
    if not headers:
        return Expectation({}, {})
    model, (features, own, whole) = _model(), described(headers, titles)
    nouns = model["weights"]["noun_vectors"]
    inputs = {
        "bags": model["weights"]["features"][feature_rows(features, model["rows"])].sum(1),
        "own": own.reshape(len(own), -1),
        "shares": np.full(len(own), 1 / len(own)),
        "whole": whole.reshape(-1),
        "nouns": nouns,
        "signs": noun_signs(nouns, headers, own, whole),
    }
    natures, chances = map(_shares, network(model["weights"], inputs))
    columns = {
        name: ColumnExpectation(adds, level, code)
        for (name, _), (adds, level, _, code) in zip(headers, natures.tolist(), strict=True)
    }
    names = list(model["nouns"])
    return Expectation(columns, {names[at]: float(chances[at]) for at in np.argsort(-chances)[:_MOST_NOUNS]})


def _shares(odds: np.ndarray) -> np.ndarray:
    raised = np.exp(odds - odds.max(-1, keepdims=True))
    return raised / raised.sum(-1, keepdims=True)
