"""Parse every example, and note which of its readings are right."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from benchmarks.accuracy.frames import framed
from benchmarks.accuracy.judging import Judge
from benchmarks.accuracy.layouts import Example, read_layout
from data_agent.planning.grammar.readings import Reading
from data_agent.planning.grammar.selection import Selection
from data_agent.planning.parse import Question, parse, question_of
from data_agent.planning.rank import Ranker

_FRAMED = 24  # examples for each table, besides those written for it
_MOST_KEPT = 40  # readings of one example; those that are not judged count as wrong
_MOST_JUDGED = 16
_ENOUGH_JUDGED = 8  # once a right one is among them


@dataclass(frozen=True)
class Trial:
    layout: str
    example: Example
    readings: list[Reading]  # without their selections
    right: list[bool]
    sentences: list[str]
    sizes: list[int]  # how many figures and groups each has

    @property
    def exact(self) -> list[bool]:
        """The right readings that compute nothing beyond the answer."""
        least = min((size for size, right in zip(self.sizes, self.right, strict=True) if right), default=0)
        return [right and size == least for size, right in zip(self.sizes, self.right, strict=True)]

    def ranked(self, weights: Mapping[str, float]) -> "Trial":
        scored = [
            replace(r, score=r.evidence.prior + sum(weights.get(note, 0.0) for note in r.evidence.notes))
            for r in self.readings
        ]
        order = sorted(range(len(scored)), key=lambda at: -scored[at].score)
        return replace(
            self,
            readings=[scored[at] for at in order],
            right=[self.right[at] for at in order],
            sentences=[self.sentences[at] for at in order],
            sizes=[self.sizes[at] for at in order],
        )


def run_trials(names: Sequence[str], model: Ranker, workers: int = 2, worded: bool = True) -> list[Trial]:
    if workers == 1:
        return [trial for name in names for trial in _of_layout(model, worded, name)]
    with ProcessPoolExecutor(workers) as pool:
        return [trial for trials in pool.map(partial(_of_layout, model, worded), names) for trial in trials]


def _of_layout(model: Ranker, worded: bool, name: str) -> list[Trial]:
    layout = read_layout(name)
    judge, trials = Judge(layout), []
    # An earlier turn is taken as it was meant, where it is an example too.
    meant: dict[tuple[str, ...], Question] = {}
    examples = [*layout.examples, *framed(judge.dataset, _FRAMED)]
    for example in sorted(examples, key=lambda example: len(example.turns)):
        previous, is_fair = None, True
        for length, turn in enumerate(example.turns[:-1], 1):
            if (known := meant.get(example.turns[:length])) is None:
                earlier = parse(turn, judge.dataset, previous, model=model, answers=judge.digest).readings
                known = question_of(earlier[0]) if earlier else None
                is_fair = is_fair and bool(earlier) and not earlier[0].evidence.doubts
            previous = known
        if not is_fair:  # it would have been asked about, and so the follow-up has nothing to stand on
            trials.append(Trial(name, example, [], [], [], []))
            continue
        parsed = parse(example.turns[-1], judge.dataset, previous, model=model, answers=judge.digest)
        readings = parsed.readings[:_MOST_KEPT]
        right: list[bool] = []
        for at, reading in enumerate(readings):
            is_judged = at < (_ENOUGH_JUDGED if any(right) else _MOST_JUDGED)
            right.append(is_judged and judge.is_right(question_of(reading), example))
        if any(right):
            meant[example.turns] = question_of(readings[right.index(True)])
        sentences = [
            parsed.sentence(question_of(reading)) if worded and (at < 3 or right[at]) else ""
            for at, reading in enumerate(readings)
        ]
        sizes = [len(reading.selection.amounts) + len(reading.selection.groups) for reading in readings]
        trials.append(Trial(name, example, [*map(_lightened, readings)], right, sentences, sizes))
    judge.save()
    return trials


def _lightened(reading: Reading) -> Reading:
    """With only what fitting needs, so that it is quick to pass between processes."""
    evidence = reading.evidence
    doubts = tuple(
        (replace(word, value=None, options=(), other=None), guess) for word, guess in evidence.doubts
    )
    return replace(reading, selection=Selection(), evidence=replace(evidence, doubts=doubts))
