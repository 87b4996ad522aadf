"""Put a table's metrics in order of importance, each of them once."""

from collections.abc import Iterable

import numpy as np

from data_agent.glossary import tokens
from data_agent.meaning.card import Metric, Name
from data_agent.meaning.context import Candidate
from data_agent.meaning.evidence import TableEvidence
from data_agent.meaning.names import worded
from data_agent.meaning.standard import standards
from data_agent.tables.backends.sampling import SAMPLE_ROWS
from data_agent.tables.dataset import Dataset
from data_agent.tables.formulas.expression import spelt_out
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.snapshots import account_key, is_side_by_side
from data_agent.tables.roles import main_date

_FEWEST_CASES = 10
_RARE = 0.01
_FEWEST_STEPS = 30
_MIRROR = 1.2  # what a rate loses for coming from the same columns as one before it


def ranked(evidence: TableEvidence, candidates: Iterable[Candidate]) -> list[Metric]:
    """Where two come to the same figure, the earlier keeps its name and takes the other's words."""
    merged: dict[str, Candidate] = {}
    for candidate in candidates:
        identity = _identity(candidate.metric)
        first = merged.setdefault(identity, candidate)
        if first is not candidate:
            merged[identity] = Candidate(
                _joined(first.metric, candidate.metric), max(first.score, candidate.score)
            )
    seen: set[frozenset[str]] = set()
    scored = []
    for candidate in sorted(merged.values(), key=lambda candidate: -candidate.score):
        source = frozenset(candidate.metric.columns if candidate.metric.style == "share" else ())
        scored.append((candidate.score - _MIRROR * (bool(source) and source in seen), candidate.metric))
        seen.add(source)
    metrics = [metric for _, metric in sorted(scored, key=lambda pair: -pair[0])]
    metrics.sort(key=lambda metric: _has_no_last(evidence, metric))
    lead = next((metric for metric in metrics if not _hardly_varies(evidence.dataset, metric)), None)
    return _named_apart(sorted(metrics, key=lambda metric: metric is not lead))


def _has_no_last(evidence: TableEvidence, metric: Metric) -> bool:
    """Where rows share a date, are no panel and do not run on, a balance's last value is any one of them."""
    dataset, measure = evidence.dataset, metric.measures[0]
    date = main_date(dataset) if measure.function == "last" else None
    if date is None or measure.column not in dataset.names or evidence.is_unique(date.name):
        return False
    values = evidence.numbers(measure.column)
    values = values[np.isfinite(values)]
    if len(values) < _FEWEST_STEPS:
        return False
    jumps = np.abs(np.diff(values)).mean() > np.abs(values - values.mean()).mean() / 2
    return bool(jumps) and not (is_side_by_side(dataset) or account_key(dataset, measure.column))


def _hardly_varies(dataset: Dataset, metric: Metric) -> bool:
    """A rate that all but a handful of many rows share is no table's point, such as 9 leavers in 2,000."""
    is_rate = metric.style == "share" and len(metric.measures) == 2 and not metric.derive
    if not is_rate or not all(m.is_count for m in metric.measures) or dataset.rows > SAMPLE_ROWS:
        return False
    cases, whole = aggregate(dataset, [], metric.measures).astype(float).iloc[0]
    return bool(min(cases, whole - cases) < min(_FEWEST_CASES, _RARE * whole))


def _identity(metric: Metric) -> str:
    """What it computes, whatever its parts are called."""
    derived = {formula.name: formula.expression for formula in metric.derive}
    parts = {
        m.label: repr((m.function, derived.get(m.column or "", m.column), sorted(map(repr, m.where))))
        for m in metric.measures
    }
    return spelt_out(metric.expression, parts)


def _joined(first: Metric, second: Metric) -> Metric:
    words = [*first.words, second.name.en, second.name.zh, *second.words]
    changes = {
        "words": list(dict.fromkeys(words)),
        "key": first.key or second.key,
        "good": first.good or second.good,
    }
    return first.model_copy(update=changes)


def with_standard_words(metric: Metric) -> Metric:
    """A figure made without its standard definition still answers to the standard's names."""
    own = {tokens(word) for word in (*metric.words[:1], metric.name.en)}
    for standard in standards():
        if standard.key == metric.key or (metric.formula and own & set(map(tokens, standard.words[:4]))):
            words = list(dict.fromkeys([*metric.words, *standard.words]))
            return metric.model_copy(
                update={"key": standard.key, "words": words, "good": metric.good or standard.good}
            )
    return metric


def _named_apart(metrics: list[Metric]) -> list[Metric]:
    """A result's columns are named after its metrics, so no two may share a name."""
    taken: set[tuple[str, str]] = set()
    named = []
    for metric in metrics:
        sources = ", ".join(metric.columns[:2]) or "*"
        longer = worded("part_of", name=metric.name, part=Name(en=sources, zh=sources))
        en = longer.en if ("en", metric.name.en) in taken else metric.name.en
        zh = longer.zh if ("zh", metric.name.zh) in taken else metric.name.zh
        if not {("en", en), ("zh", zh)} & taken:
            named.append(metric.model_copy(update={"name": Name(en=en, zh=zh)}))
            taken |= {("en", en), ("zh", zh)}
    return named
