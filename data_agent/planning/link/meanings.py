"""Find mentions of what the card knows beyond its columns: rows, events, metrics and adjectives."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from data_agent.glossary import Concept, Sense, concepts, is_a, lineage, mentions, senses, tokens
from data_agent.glossary.families import is_record, listed
from data_agent.glossary.words import Form
from data_agent.meaning.card import Entity, Event, Metric
from data_agent.planning.link.lexicon import are_small, is_small, operations, word_class
from data_agent.planning.link.sentence import Sentence
from data_agent.planning.link.spans import Found, Option, Span
from data_agent.planning.link.text import key_of, phrase_key, word_runs
from data_agent.tables.dataset import Dataset

_LONGEST = 8
_MOST_METRICS = 3
_FILE_WORDS = re.compile(
    r"(?i)([\W\d_]|(?<![a-z])(?:data|dataset|table|list|info|csv|xlsx)|信息|数据|明细|表)+$"
)
_GRADED = ("most", "degree", "adjective")
_GRADING: dict[str, Form] = {"最": "superlative", "更": "comparative"}
_NEGATING = ("un", "non", "in", "dis")
_KIN = {"synonym": 0.9, "broader": 0.76, "near": 0.74, "narrower": 0.66}


def _kin(concept: str | None) -> Iterator[tuple[str, str]]:
    """The concepts whose words may stand for this one, and how well."""
    line = lineage(concept)
    yield from ((key, "broader" if at else "synonym") for at, key in enumerate(line))


def _form_within(words: tuple[str, ...]) -> Form | None:
    """ "Best selling" and 卖得最差 are superlatives, and 卖得多 may compare."""
    if any(meant.is_a("most") for word in words for meant in operations().get(word, ())):
        return "superlative"
    return "comparative" if any(meant.is_a("degree") for meant in operations().get(words[-1], ())) else None


class MeaningIndex:
    def __init__(self, dataset: Dataset) -> None:
        self._card = card = dataset.card
        self._named: dict[str, list[Span]] = defaultdict(list)
        self._by_concept: dict[str, list[Span]] = defaultdict(list)
        self.phrases: set[str] = set()
        self._add_rows(_FILE_WORDS.sub("", dataset.name[-80:]))
        for entity in (entity for entity in card.entities if entity.concept and not entity.is_row):
            self._add_entity(entity)
        for event in card.events:
            self._add_event(event)
        for metric in card.metrics:
            self._add_metric(metric)
        if worth := next((m for m in card.metrics if m.additive and not m.formula and m.columns), None):
            self._named[phrase_key("size")].append(
                Span("metric", value=worth, score=0.7, how="near")
            )  # of a deal

    def _name(self, phrase: str, span: Span) -> None:
        self.phrases.add(phrase.lower())
        if span not in self._named[phrase_key(phrase)]:
            self._named[phrase_key(phrase)].append(span)

    def _mean(self, concept: str | None, span: Span) -> None:
        for key, how in _kin(concept):
            self._by_concept[key].append(replace(span, score=_KIN[how], how=how))

    def _add_rows(self, title: str) -> None:
        card, words = self._card, tokens(title)
        for name in (card.row.en, card.rows.en, card.row.zh, card.rows.zh):
            self._name(name, Span("table", score=0.96))
            self._name(
                name.rpartition(" ")[2] if name.isascii() else name[-2:],
                Span("table", score=0.85, how="part"),
            )
        self._mean(card.row_concept, Span("table"))
        # A table with a "complaint type" holds complaints, whatever else they are called.
        counted = {e.concept for e in card.entities if not e.is_row and card.columns[e.key].role == "id"}
        for key in (
            key for c in card.columns.values() if not c.aggregate for key in self._records_in(c.name)
        ):
            if key not in counted and not card.is_summary:
                self._by_concept[key].append(Span("table", score=0.86, how="synonym"))
        for start in range(len(words) * (not card.is_summary or card.row_concept is not None)):
            for end in range(start + 1, min(start + _LONGEST, len(words)) + 1):
                part = words[start:end]
                if phrase_key(" ".join(part)) == phrase_key(card.row.en.rpartition(" ")[0]):
                    continue  # the rows of orders.csv may be order lines, which are not orders
                if len("".join(part)) > 1 and not any(
                    word.isdigit() or (word.isascii() and is_small(word)) for word in part
                ):
                    score = 0.84 if end == len(words) else 0.62
                    held = self._held_under(part)
                    rows = Span("table", score=score, how="title")
                    self._name(
                        " ".join(part), Span("metric", value=held, score=0.84, how="title") if held else rows
                    )

    def _held_under(self, words: tuple[str, ...]) -> Metric | None:
        """In stock.csv, the stock is the quantity, and not the number of rows."""
        meant = [sense.concept for sense in senses(words) if sense.part == "noun"]
        if not meant or any(concept.kind != "measure" for concept in meant):
            return None
        kinds = {"quantity": "count", "count": "count", "amount": "money"}
        units = {concept.unit for concept in meant}
        bare = (m for m in self._card.metrics if m.additive and kinds.get(m.key or "", "") in units)
        return next(bare, None)

    @staticmethod
    def _records_in(name: str) -> list[str]:
        words = tokens(name)
        is_attribute = len(words) == 1 or (
            len(words) == 2 and words[1] in ("type", "status", "date", "category")
        )
        return [
            s.concept.key
            for s in senses(words[:1])
            if is_attribute and s.part == "noun" and is_record(s.concept)
        ]

    def _add_entity(self, entity: Entity) -> None:
        """The card may know that "Name" numbers the orders, though its header does not say so."""
        said = {sense.concept.key for mention in mentions(tokens(entity.key)) for sense in mention.senses}
        if entity.concept not in said:
            option = Option(entity.key, _KIN["synonym"], how="synonym")
            for name in (entity.one.en, entity.many.en, entity.one.zh):
                self._name(
                    name, Span("column", "things", options=(option,), score=option.score, how="synonym")
                )

    def _add_event(self, event: Event) -> None:
        span = Span("event", value=event, score=0.93)
        for name in (event.name.en, event.name.zh):
            self._name(name, span)
        self._mean(event.concept, span)
        opposite = concepts()[event.concept].opposite if event.concept in concepts() else None
        # What has not ended is active.
        opposites = [opposite, *["active"] * listed(event.concept, "endings")]
        for key in filter(None, opposites if event.when else []):
            if all(other.concept != key for other in self._card.events):
                self._by_concept[key].append(Span("event", "not", event, score=0.8, how="opposite"))

    def _add_metric(self, metric: Metric) -> None:
        span = Span("metric", value=metric, score=0.97)
        first = metric.measures[0]
        described = self._card.columns.get(first.column or "")
        is_own = not (described and described.aggregate == "mean" and first.function == "sum")
        is_plain = is_own and not (metric.formula or metric.derive or first.where)
        for phrase in (*metric.words, *(() if is_plain else (metric.name.en, metric.name.zh))):
            self._name(phrase, replace(span, score=0.86, how="synonym") if is_plain else span)
        sells = "revenue" in (*lineage(metric.key), *lineage(self._concept_of(first.column)))
        if sells and first.function == "sum" and not metric.formula and self._has_customers:
            for key in word_class("spending"):
                self._named[key].append(replace(span, score=0.72, how="verb"))
        if metric.key in concepts() and concepts()[metric.key].kind == "measure" and not is_plain:
            self._mean(metric.key, span)

    def _concept_of(self, column: str | None) -> str | None:
        return self._card.columns[column].concept if column in self._card.columns else None

    @property
    def _has_customers(self) -> bool:
        return any("customer" in lineage(entity.concept) for entity in self._card.entities)

    @property
    def concepts(self) -> list[str]:
        return list(self._by_concept)

    def mentions(self, sentence: Sentence) -> Iterator[Found]:
        for start, end, words in word_runs(sentence.tokens, _LONGEST):
            if are_small(words):
                continue
            found = [*self._named.get(key_of(words), []), *self._negated(words)]
            found += [span for sense in senses(words) for span in self._of_sense(sense, words)]
            found += self._graded(words, "比" in sentence.words(0, start))
            if key_of(words) in word_class("rows"):
                found.append(Span("table", score=0.56, how="any"))
            if sentence.is_operation(start, end):  # "months" is a unit first, even where each row is a month
                found = [
                    replace(s, score=min(s.score, _KIN["synonym"])) if s.kind == "table" else s for s in found
                ]
            best: dict[tuple[str, str, object], Span] = {}
            for span in sorted(found, key=lambda span: -span.score):
                best.setdefault(
                    (span.kind, span.tag, span.value if span.kind in _GRADED else id(span.value)), span
                )
            metrics = [span for span in best.values() if span.kind == "metric"][:_MOST_METRICS]
            yield from ((start, end, s) for s in best.values() if s.kind != "metric" or s in metrics)

    def _graded(self, words: tuple[str, ...], is_compared: bool) -> Iterator[Span]:
        """Chinese has no endings to make one of its adjectives a superlative or a comparative."""
        form = _GRADING.get(words[0])
        if form or (is_compared and not words[0].isascii()):
            for sense in (s for s in senses(words[bool(form) :]) if s.part in ("high", "low")):
                yield from self._adjective(replace(sense, form=form or "comparative"))

    def _negated(self, words: tuple[str, ...]) -> Iterator[Span]:
        """ "Undisputed", where the table knows only "disputed"."""
        rests = [words[0].removeprefix(prefix) for prefix in _NEGATING if words[0].startswith(prefix)]
        for rest in rests if len(words) == 1 and len(words[0]) > 5 else ():
            meant = [*self._named.get(key_of([rest]), [])]
            meant += [
                span for sense in senses((rest,)) for span in self._by_concept.get(sense.concept.key, [])
            ]
            for span in meant:
                if span.is_a("event.") and span.value.when:
                    yield replace(span, tag="not", score=span.score - 0.05, how="opposite")

    def _of_sense(self, sense: Sense, words: tuple[str, ...]) -> Iterator[Span]:
        concept = sense.concept
        if sense.part in ("high", "low"):
            yield from self._adjective(sense)
            if len(words) > 1 and (form := _form_within(words)):
                yield from self._adjective(replace(sense, form=form))
            return
        for span in self._by_concept.get(concept.key, []):
            if span.how == "broader" and (sense.part == "header" or span.kind == "metric"):
                continue
            if sense.part == "verb" and span.how != "opposite":
                span = replace(span, score=span.score - (0.03 if span.kind == "event" else 0.14), how="verb")
            yield span
        for broader in lineage(concept.key)[1:2] if sense.part != "header" else ():
            exact = (span for span in self._by_concept.get(broader, []) if span.how == "synonym")
            exact = (span for span in exact if broader != "amount" or listed(concept.key, "whole_amounts"))
            yield from (replace(span, score=_KIN["narrower"], how="narrower") for span in exact)
        is_a_mishap = sense.part == "verb" and concept.kind == "event" and concept.good == "low"
        if (sense.part in ("noun", "state") or is_a_mishap) and not self._by_concept.get(concept.key):
            near = (span for key in concept.near for span in self._by_concept.get(key, []))
            alike = (span for span in near if span.how in ("synonym", "opposite"))
            yield from (replace(span, score=_KIN["near"], how="near") for span in alike)
        row = concepts().get(self._card.row_concept or "")
        # A list of schools is no list of pupils.
        is_their_place = row and concept.person and not (row.person or is_record(row))
        is_a_kind = row and any(other.concept.kind == "value" for other in senses(words))
        if concept.kind == "entity" and sense.part == "noun" and not (is_their_place or is_a_kind):
            # What the rows are called may be more than the table says.
            is_unnamed = self._card.row_concept is None
            is_likely = is_unnamed and is_record(concept) and not self._card.is_summary
            if concept.person and self._is_one_for_each(concept):
                yield Span("table", value=concept.key, score=_KIN["near"], how="party")
            yield Span(
                "table",
                value=concept.key,
                score=0.7 if is_likely else -0.01,
                how="unnamed" if is_unnamed else "other",
            )

    def _is_one_for_each(self, who: Concept) -> bool:
        """Where no column tells borrowers apart, they are counted by their loans."""
        row = concepts().get(self._card.row_concept or "")
        columns = (c for c in self._card.columns.values() if c.concept and not c.aggregate)
        is_party = listed(who.key, "parties") and who.key != "person"
        is_told_apart = any(
            listed(column.concept, "parties") and not is_a(column.concept, "employee") for column in columns
        )
        return (
            row is not None and is_record(row) and is_party and not (is_told_apart or self._card.is_summary)
        )

    def _adjective(self, sense: Sense) -> Iterator[Span]:
        """Its `value` is the concept that it speaks of."""
        high = sense.part == "high"
        if sense.form == "superlative":
            yield Span("most", "high" if high else "low", sense.concept.key, score=0.94, how="glossary")
        elif sense.form == "comparative":
            yield Span("degree", ">" if high else "<", sense.concept.key, score=0.94, how="glossary")
        else:
            yield Span("adjective", "high" if high else "low", sense.concept.key, score=0.66, how="glossary")


def meaning_index(dataset: Dataset) -> MeaningIndex:
    return dataset.memo("meaning index", lambda: MeaningIndex(dataset))
