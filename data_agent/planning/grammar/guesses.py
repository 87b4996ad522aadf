"""What a word with no meaning here might stand for, by how alike they are and by what is left unnamed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from data_agent.glossary import Concept, concepts, header_words, lineage, mentions, tokens
from data_agent.glossary.families import family_of
from data_agent.glossary.likeness import vector
from data_agent.planning.grammar.chart import Evidence, Made, ParseChart
from data_agent.planning.grammar.passing import is_a_stray_noun, part_of_speech
from data_agent.planning.grammar.selection import Where
from data_agent.planning.grammar.table import TableFacts
from data_agent.planning.link import Span
from data_agent.planning.link.labels import label_index

_MOST_WORDS = 3
_MOST_GUESSES = 3  # of each sort
_GUESS = 5.2
_UNLIKE, _ALIKE = 0.2, 0.4  # the likeness of any two words, and the least that suggests a label
_LIKENESS_WEIGHT = 6


@dataclass(frozen=True)
class _Word:
    concepts: list[Concept]
    vector: np.ndarray

    def likeness(self, name: str) -> float:
        """To a name as a whole, or a little less to one of its words."""
        words = header_words(name[:80])
        parts = [(word,) for word in words if len(word) > 2] + [words[-2:], words[:2]] * (not name.isascii())
        return max(
            [float(self.vector @ vector(words)), *(0.85 * float(self.vector @ vector(p)) for p in parts)]
        )


@dataclass(frozen=True)
class _Guess:
    made: Made
    meaning: str  # the words that would have said it
    likeness: float
    fit: float = 0  # by all else that is known of it

    @property
    def score(self) -> float:
        return self.fit + _LIKENESS_WEIGHT * max(self.likeness - _UNLIKE, 0)


def add_guesses(chart: ParseChart) -> None:
    for word in _unknown_runs(chart)[:_MOST_WORDS]:
        words, speech = tokens(word.text), part_of_speech(chart, word)
        meant = _Word(
            [sense.concept for mention in mentions(words) for sense in mention.senses], vector(words)
        )
        is_a_record = any(e.start == word.start and e.head.score > 0.6 for e in chart.of("table"))
        for guess in (_splits, _amounts, _events, _labels, _rows):
            likeliest, sort = sorted(guess(chart, meant), key=lambda each: -each.score), guess.__name__[1:]
            for at, each in enumerate(likeliest[:_MOST_GUESSES]):
                likeness = f"alike {max(each.likeness, _UNLIKE) // 0.2:.0f}"
                notes = (f"guess:{sort}:{trait}" for trait in (at, speech, likeness))
                prior = each.score - _GUESS - 0.3 * at - 2 * is_a_record
                evidence = Evidence((*notes, f"guess:{likeness}"), prior, ((word, each.meaning),))
                chart.add(word.start, word.end, replace(each.made, evidence=evidence), word)


def _unknown_runs(chart: ParseChart) -> list[Span]:
    """Neighbouring words with no meaning may together name one thing: "part of town"."""
    runs: list[Span] = []
    text = chart.context.text
    for word in chart.context.asking:
        if (word.kind == "unknown" and word.tag not in ("date", "long")) or is_a_stray_noun(chart, word):
            if runs and text[runs[-1].end : word.start].strip() in ("", "of", "-"):
                runs[-1] = replace(runs[-1], end=word.end, text=text[runs[-1].start : word.end])
            else:
                runs.append(replace(word, kind="unknown"))
    return runs


def _kinship(table: TableFacts, name: str | None, meant: list[Concept]) -> float:
    """A word that the table lacks is likeliest a column of its kind, then one that nothing explains."""
    own = [concepts()[key] for key in table.concept_of(name)]
    if not own or own[0].key in ("name", "type", "category", "description", "amount", "value", "count"):
        return 0.7
    if "period" in table.concept_of(name):
        return -1.5
    alike = [c for c in meant if (c.kind == "measure") == (own[0].kind == "measure") and c.kind != "value"]
    is_kin = any(
        own[-1].key in lineage(c.key) or family_of(c) == family_of(own[0]) is not None for c in alike
    )
    is_like = any(c.unit == own[0].unit and c.kind == own[0].kind for c in alike)
    return 1.2 if is_kin else 0.4 if is_like else -0.8 * bool(alike)


def _named(chart: ParseChart) -> set[str | None]:
    return {edge.value.column for edge in chart.of("column") if edge.head.score > 0.85}


def _splits(chart: ParseChart, word: _Word) -> Iterator[_Guess]:
    table, named, meant = chart.table, _named(chart), word.concepts
    is_a_party = any(concept.kind == "entity" for concept in meant)
    for name in (name for name in dict.fromkeys([*table.splits, *table.labels]) if name not in named):
        fit = _kinship(table, name, meant) - 0.4 * (is_a_party and table.facts[name].distinct < 4)
        fit -= 1.5 * bool(meant and all(concept.kind == "measure" for concept in meant))
        yield _Guess(
            Made("column", chart.amounts.of_column(name), tag="things"), name, word.likeness(name), fit
        )


def _amounts(chart: ParseChart, word: _Word) -> Iterator[_Guess]:
    table, amounts, named = chart.table, chart.amounts, _named(chart)
    leading = {amount.key: 0.8 / (1 + at) for at, amount in enumerate(amounts.leading)}
    columns = (amounts.of_column(name) for name in table.sorts if table.is_measure(name))
    for key, amount in {a.key: a for a in (*amounts.leading, *columns)}.items():
        fit = _kinship(table, amount.column, word.concepts) if amount.column in table.sorts else 0
        name, made = amount.column or amount.label, Made("column" if amount.column else "figure", amount)
        likeness = word.likeness(name)
        # A column that is named already may be named twice: "lead time from order to delivery".
        if amount.column not in named - {None} or likeness > _ALIKE:
            yield _Guess(made, name, likeness, fit + leading.get(key, 0) - 0.5)


def _events(chart: ParseChart, word: _Word) -> Iterator[_Guess]:
    for event in (event for event in chart.table.card.events if event.when):
        where = Where.of_event(event)
        is_alike = any(concept.kind == "event" and concept.good == event.good for concept in word.concepts)
        fit = 0.3 * event.is_outcome + 0.5 * is_alike - 0.3 - 0.5 * event.name.en.startswith(("no ", "not "))
        meaning = chart.amounts.describe(where.filters)
        yield _Guess(Made("cond", where, tag="event"), meaning, word.likeness(event.name.en), fit)


def _labels(chart: ParseChart, word: _Word) -> Iterator[_Guess]:
    pairs, vectors = label_index(chart.table.dataset).vectors
    alike = vectors @ word.vector
    for at in (at for at in np.argsort(-alike)[:_MOST_GUESSES] if alike[at] > _ALIKE):
        where = Where.of(pairs[at][0], value=pairs[at][1])
        yield _Guess(
            Made("cond", where, tag="value"), chart.amounts.describe(where.filters), float(alike[at])
        )


def _rows(chart: ParseChart, word: _Word) -> Iterator[_Guess]:
    card = chart.table.card
    names = [card.row.en, *chart.table.dataset.source.titles(chart.table.dataset.name)[:1]]
    if not card.is_summary:
        yield _Guess(Made("table", None), card.rows.en, max(map(word.likeness, names)))
