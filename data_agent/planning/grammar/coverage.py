"""Whether a reading uses what its request speaks of, and nothing else, by the likeness of words to columns.

It looks at no grammar, and so catches a reading that fits the grammar by passing over what matters.
"""

import numpy as np

from data_agent.glossary import header_words, tokens
from data_agent.glossary.likeness import vector
from data_agent.planning.grammar.chart import Evidence, ParseChart, noted
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.table import TableFacts
from data_agent.planning.link import Span
from data_agent.planning.link.labels import label_index

_CONTENT = ("column", "value", "metric", "event", "table", "unknown", "filler.neutral", "adjective")
_ROWS = ""  # stands among the columns for the rows themselves
_UNLIKE = 0.35  # the likeness of words that have nothing to do with each other
_PART = 0.9  # of the likeness to one word of a header


def coverage_of(draft: Draft) -> Evidence:
    if draft.is_nested:
        return Evidence()
    places, likeness = draft.chart.memo(_likeness)
    # A rate that is computed from its parts stands for the column that states it.
    named = {
        part.head.column for part in draft.said("amount") if part.head.kind == "column" and part.value.formula
    }
    used = [places[name] for name in {*draft.selection.columns, *named} if name in places]
    explained = likeness[:, [*used, places[_ROWS]]].max(axis=1, initial=_UNLIKE)
    missed = likeness.max(axis=1, initial=_UNLIKE) - explained
    earlier = draft.follows.columns if draft.follows else ()
    figures = {m.column for amount in draft.selection.amounts for m in amount.measures} - {*earlier}
    support = [likeness[:, places[name]].max(initial=0) for name in named or figures if name in places]
    notes = [f"missed:{min(int(gap / 0.15), 3)}" for gap in missed if gap > 0.05]
    notes += ["unexplained"] * int((explained <= _UNLIKE).sum())
    notes += [f"support:{int(min(support) / 0.2)}"] if support and min(support) < 0.8 else []
    return noted(*notes, prior=-2 * float(missed.sum()))


def _likeness(chart: ParseChart) -> tuple[dict[str, int], np.ndarray]:
    """A row for each content word, and a column for each of the table's."""
    context, table = chart.context, chart.table
    places, owners, vectors = table.dataset.memo("vectors of columns", lambda: _vectors(table))
    words = [word for word in context.asking if word.is_a(*_CONTENT)]
    found = np.zeros((len(words), len(places)))
    for row, word in zip(found, words, strict=True):
        np.maximum.at(row, owners, vectors @ vector(tokens(word.text)))
        for name, score in _linked(word):
            row[places[name]] = max(row[places[name]], min(score, 1))
    return places, found


def _linked(word: Span) -> list[tuple[str, float]]:
    if word.is_a("metric", "event"):
        return [(name, word.score) for name in word.value.columns]
    return [(_ROWS, word.score)] if word.kind == "table" else [(o.column, o.score) for o in word.options]


def _vectors(table: TableFacts) -> tuple[dict[str, int], np.ndarray, np.ndarray]:
    """Of each header, its words and its labels, with the place of the column that each belongs to."""
    places = {name: at for at, name in enumerate([*table.sorts, _ROWS])}
    named = []
    for name in places:
        words = header_words(name[:80] or table.card.row.en)
        parts = [(word,) for word in words] if name.isascii() else [words[:2], words[-2:]]
        named += [(places[name], vector(words)), *((places[name], _PART * vector(part)) for part in parts)]
    pairs, labels = label_index(table.dataset).vectors
    named += [(places[name], _PART * each) for (name, _), each in zip(pairs, labels, strict=True)]
    owners, vectors = zip(*named, strict=True)
    return places, np.array(owners), np.array(vectors)
