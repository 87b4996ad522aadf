"""The learned part of the planner: what evidence weighs, and when the best reading is sure enough.

`python -m benchmarks.accuracy fit` writes `ranker.json` from the project's own examples.
"""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

from data_agent.planning.grammar.readings import NOTHING, Reading
from data_agent.planning.grammar.selection import FACETS

# The notes that bear on confidence one by one. The rest are too rare, and count only by kind.
_TELLING = (
    "skip:ask",
    "default:",
    "unused:",
    "shape:",
    "missed",
    "support",
    "clash",
    "link:",
)
_LEAST_LEAD = 0.35  # over a reading of other figures or rows; any less is a toss of a coin


@dataclass(frozen=True)
class Ranker:
    weights: Mapping[str, float] = field(default_factory=dict)  # of the notes on a reading
    trust: Mapping[str, float] = field(default_factory=dict)  # of the signs that the best reading is right
    threshold: float = 0.5

    def confidence(self, readings: Sequence[Reading]) -> float:
        """The chance that the first is right. A word that was passed over or guessed at leaves none."""
        if not readings or readings[0].evidence.doubts:
            return 0.0
        signs = signs_of_trust(readings)
        if min(signs[f"lead:{facet}"] for facet in ("columns", "amounts", "rows")) < _LEAST_LEAD:
            return 0.0
        odds = sum(self.trust.get(name, 0.0) * value for name, value in signs.items())
        return 1 / (1 + math.exp(-odds))


def signs_of_trust(readings: Sequence[Reading]) -> dict[str, float]:
    """How far the best reading leads those that differ from it in each way, and its own evidence."""
    best = readings[0]
    rivals: dict[str, float] = dict.fromkeys(("all", "doubted", *FACETS), 1e-4)
    # A lone figure is as right as a row that holds it.
    is_lone = len((best.answer or "").split()) == 2  # one column, and the kind of chart

    def agrees(other: Reading) -> bool:
        return other.agrees_with(best) or (is_lone and best.agrees_with(other))

    agreeing = sum(math.exp(other.score - best.score) for other in readings[1:] if agrees(other))
    for reading in (other for other in readings[1:] if not agrees(other)):
        differing = (
            name for name, own, other in zip(FACETS, best.facets, reading.facets, strict=True) if own != other
        )
        # One that passes over a word could never be answered, and only shows that the word fits loosely.
        for name in ("doubted",) if reading.evidence.doubts else ("all", next(differing, "listing")):
            rivals[name] += math.exp(reading.score - best.score) / (1 + agreeing)
    measured = {"always": 1.0, "prior": min(best.evidence.prior, 5) / 4, "score": best.score / 10}
    measured["finds nothing"] = float(best.answer == NOTHING)
    strains = Counter(note.partition(":")[0] for note in best.evidence.notes if not set(note) & set("&<>=@"))
    measured |= {f"any {name}": 0.7 * min(count, 3) for name, count in strains.items()}
    for name, odds in rivals.items():
        measured |= {f"lead:{name}": min(-math.log(odds), 7), f"doubt:{name}": 4 * odds / (1 + odds)}
    return measured | {
        note: 0.5 for note in best.evidence.notes if note.startswith(_TELLING) and "&" not in note
    }


@cache
def ranker() -> Ranker:
    return Ranker(**json.loads((files("data_agent.planning") / "ranker.json").read_text("utf-8")))


def unlike(readings: Sequence[Reading]) -> list[int]:
    """The places of those that show more than any before them."""
    return [at for at, own in enumerate(readings) if not any(map(own.agrees_with, readings[:at]))]
