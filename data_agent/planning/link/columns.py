"""Find mentions of columns.

Words of the request hit a header's atoms, as written or through the glossary, an abbreviation or a
translation. Neighbouring hits chain into a mention, scored by how much of the header it covers.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from data_agent import glossary
from data_agent.glossary import header_words, lineage, senses
from data_agent.glossary.families import listed
from data_agent.glossary.likeness import vector
from data_agent.language.text import HAN
from data_agent.planning.link import dictionary
from data_agent.planning.link.clipping import is_clipped_from, is_cryptic, is_related, is_short_for
from data_agent.planning.link.headers import (
    LONGEST,
    SpeltHeader,
    asks,
    names_of_codes,
    runs,
    spellings_of,
    without_prefixes,
)
from data_agent.planning.link.labels import label_index
from data_agent.planning.link.lexicon import (
    are_small,
    is_small,
    operations,
    recurrence_in,
    unit_sizes,
    word_class,
)
from data_agent.planning.link.sentence import Sentence
from data_agent.planning.link.spans import Found, Option, Span
from data_agent.planning.link.text import Token, fold, key_of, phrase_key, stem, word_runs
from data_agent.tables.dataset import Dataset

_JOINTS = ("of", "the", "'s", "的", "-", "(", ".", "/", "in", "to", "for", "on", "day")
_ATTRIBUTES = ("date", "time", "status", "type", "term", "期", "间", "态")
_UNCHAINED = ("broader", "near", "narrower")
_LONGEST_NAME = 3  # words; a longer header is a sentence, and need not end in its subject
_MOST_HITS = 60  # for one word: any more and it tells no column from another
_MOST_OPTIONS = 5
_QUALIFIED = 0.8
_UNLIKE = 0.25  # the likeness of words that have nothing to do with each other
_QUALITY = {
    "written": 1.0, "synonym": 0.88, "abbreviation": 0.82, "translation": 0.78, "verb": 0.74, "broader": 0.72,
    "near": 0.72, "reordered": 0.7, "narrower": 0.66,
}  # fmt: skip


@dataclass(frozen=True)
class Hit:
    header: SpeltHeader
    places: frozenset[int]
    how: str = "written"


class ColumnIndex:
    def __init__(self, dataset: Dataset) -> None:
        card = dataset.card
        self._position = {name: at for at, name in enumerate(dataset.names)}
        row_key = phrase_key(card.row.zh if HAN.search("".join(dataset.names)) else card.row.en)
        self.headers = without_prefixes([h for name in dataset.names for h in spellings_of(name, row_key)])
        self._atoms = {header.column: set(header.atoms) for header in reversed(self.headers)}
        self._names = names_of_codes(self.headers)
        self._exact = {fold(name).strip(): name for name in dataset.names if not name.isalpha()}
        self._written: dict[str, list[Hit]] = defaultdict(list)
        self._by_concept: dict[str, list[Hit]] = defaultdict(list)
        self._general: dict[str, list[Hit]] = defaultdict(list)
        self._held = {key for column in card.columns.values() for key in lineage(column.concept)}
        self._sells = "revenue" in self._held or card.row_concept == "order_line"
        self._money = {name for name, column in card.columns.items() if column.money}
        self._levels: dict[SpeltHeader, frozenset[int]] = {}  # the words that make it one: "[unit] price"
        self._other_measures = {
            c.name for c in card.columns.values() if c.aggregate and c.concept
        } - self._money
        kinds = label_index(dataset).kinds
        self._lead = {
            m.columns[0]: at for at, m in reversed([*enumerate(card.metrics)]) if len(m.columns) == 1
        }
        self._heads: dict[SpeltHeader, frozenset[int]] = {}  # of labels and dates
        for header in self.headers:
            own = lineage(card.columns[header.column].concept) if header.column in card.columns else []
            taken = [at for words, at in runs(header.atoms) if own[:1] and own[0] in _concepts_of(words)]
            for words, places in runs(header.atoms):
                glued = stem("".join(words)) if len(words) < 4 and words[-1].isalpha() else key_of(words)
                for key in {key_of(words), glued}:
                    self._written[key].append(Hit(header, places))
                for key in _concepts_of(words) if not are_small(words) else ():
                    # Where the card took some words in one sense, their other senses are long shots.
                    is_taken = any(places <= at for at in taken)
                    is_rejected = is_taken and key not in own and own[0] not in lineage(key)
                    self._by_concept[key].append(Hit(header, places, "near" if is_rejected else "synonym"))
            solid = [at for at, weight in enumerate(header.weights) if weight == 1]
            if (
                dataset.column(header.column).role != "measure"
                and len(solid) <= _LONGEST_NAME * (2 - header.column.isascii())
                and "?" not in header.column
            ):
                self._heads[header] = frozenset(solid[-1:])
            if header.column in card.columns and card.columns[header.column].concept:
                self._add_subject(header, lineage(card.columns[header.column].concept))
            # An "Origin" that holds France and Peru is the country.
            if (held := kinds.get(header.column)) and held not in self._held:
                self._by_concept[held].append(Hit(header, frozenset(range(len(header.atoms))), "synonym"))

    def _add_subject(self, header: SpeltHeader, concepts: list[str]) -> None:
        """The card's concept stands for the column, even where no word of the header names it."""
        named = [hit.places for hit in self._by_concept[concepts[0]] if hit.header is header]
        subject = max(named, key=len, default=frozenset(range(len(header.atoms))) - header.labelling)
        if header in self._heads:
            self._heads[header] |= subject
        elif named and glossary.concepts()[concepts[0]].aggregate == "mean":
            self._levels[header] = subject
        if not named:
            self._by_concept[concepts[0]].append(Hit(header, subject, "synonym"))
        for broader in concepts[1:]:
            self._by_concept[broader].append(Hit(header, subject, "broader"))
        self._general[concepts[0]].append(Hit(header, subject, "narrower"))

    @cached_property
    def words(self) -> set[str]:
        return {atom for header in self.headers for atom in header.atoms if atom.isascii()}

    @cached_property
    def _clipped(self) -> list[str]:
        """The words of headers that the glossary does not know."""
        return [word for word in self.words if len(word) > 3 and word.isalpha() and not senses((word,))]

    @cached_property
    def _cryptic(self) -> list[str]:
        return [*filter(is_cryptic, self.words)]

    @property
    def concepts(self) -> list[str]:
        return [key for key, hits in self._by_concept.items() if hits]

    @cached_property
    def _translated(self) -> dict[str, list[Hit]]:
        found = defaultdict(list)
        for header in self.headers:
            for words, places in runs(header.atoms):
                if len(words) > 1 and HAN.match(words[0]):
                    for english in dictionary.translations("".join(words)):
                        found[phrase_key(english)].append(Hit(header, places, "translation"))
        return found

    def _hits(self, words: tuple[str, ...], doubtful: bool) -> list[Hit]:
        key, joined = key_of(words), "".join(words)
        if len(words) > 1 and joined.isascii() and are_small(words):  # "the me" is not "theme"
            return []
        glued = stem(joined) if len(stem(joined)) > len(joined) - len(words[-1]) else key
        hits = [*(self._written.get(key) or self._written.get(glued, []))]
        is_aggregated = any(w.is_a("function.sum", "function.mean") for w in operations().get(words[0], ()))
        if not (is_aggregated and (len(words) == 1 or self._written.get(key_of(words[1:])))):
            # Hours are not what a column of minutes holds, though both are times.
            hits += (hit for hit in self._through_glossary(words) if not _is_another_unit(words, hit))
        if len(words) > 2 and joined.isascii() and not (is_small(words[0]) or is_small(words[-2])):
            hits += self._as(["".join(word[0] for word in words)], "abbreviation")
        if len(words) == 1 and not is_small(joined) and not self._written.get(key):
            hits += self._as([word for word in self._cryptic if is_short_for(word, joined)], "abbreviation")
        return hits + (self._loose(words) if doubtful else [])

    def _through_glossary(self, words: tuple[str, ...]) -> Iterator[Hit]:
        for sense in senses(words):
            if sense.part in ("high", "low", "state") or sense.concept.kind == "value":
                continue
            if sense.part == "header" and sense.concept.key == "amount":  # "net" is no other word for "gross"
                continue
            for hit in self._by_concept.get(sense.concept.key, []):
                if hit.how != "broader" or sense.part != "header":
                    yield Hit(hit.header, hit.places, "verb") if sense.part == "verb" else hit
            for broader in lineage(sense.concept.key)[1:2] if sense.part != "header" else ():
                if broader != "amount" or listed(sense.concept.key, "whole_amounts"):
                    is_same = sense.concept.key == "units_sold" and self._sells
                    yield from (
                        Hit(h.header, h.places, "synonym") if is_same else h
                        for h in self._general.get(broader, [])
                    )
            if sense.part == "noun" and sense.concept.key not in self._held:
                is_whole = listed(sense.concept.key, "whole_amounts")
                near = (key for key in sense.concept.near if key != "amount" or is_whole)
                held = (hits for key in near if (hits := self._general.get(key)))
                yield from (Hit(hit.header, hit.places, "near") for hit in next(held, []))

    def _loose(self, words: tuple[str, ...]) -> list[Hit]:
        joined = "".join(words)
        if HAN.match(joined):
            english = dictionary.translations(joined) if len(words) > 1 else ()
            by_meaning = [hit for phrase in english for hit in self._translated.get(phrase_key(phrase), [])]
            return [*self._as(english, "translation"), *by_meaning]
        related = [word for word in self.words if len(words) == 1 and is_related(joined, word)]
        related += header_words(joined) if len(words) == 1 else ()
        related += [word for word in self._clipped if is_clipped_from(word, words)]
        return [*self._as(related, "abbreviation"), *self._translated.get(key_of(words), [])]

    def _as(self, spellings: Sequence[str], how: str) -> list[Hit]:
        hits = (hit for spelt in spellings for hit in self._written.get(phrase_key(spelt), []))
        return [Hit(hit.header, hit.places, how) for hit in hits]

    def mentions(self, sentence: Sentence, doubtful: frozenset[int]) -> Iterator[Found]:
        """`doubtful` tokens have no meaning yet, and may be abbreviations or need translating."""
        # For each end and header: the chains that stop there, by start and atoms, with their weakest link.
        chains: dict[tuple[int, SpeltHeader], dict[tuple[int, frozenset[int]], str]] = defaultdict(dict)
        for start, end, words in word_runs(sentence.tokens, LONGEST):
            hits = self._hits(words, not doubtful.isdisjoint(range(start, end)))
            if len(hits) > _MOST_HITS:
                hits = sorted(hits, key=lambda hit: (-_QUALITY[hit.how], len(hit.header.atoms)))[:_MOST_HITS]
            for hit in hits:
                grown = [((start, hit.places), hit.how)]
                for joint in _joints(sentence.tokens, start):
                    for (first, places), how in list(chains.get((joint, hit.header), {}).items())[:20]:
                        if places.isdisjoint(hit.places) and {how, hit.how}.isdisjoint(_UNCHAINED):
                            # 区域的销售 is the region's sales, and not the 销售区域.
                            is_turned = max(hit.places, default=0) < min(places, default=0)
                            is_turned = is_turned and not hit.header.column.isascii()
                            links = (how, hit.how, *["reordered"] * (is_turned and not words[0].isascii()))
                            grown.append(((first, places | hit.places), min(links, key=_QUALITY.__getitem__)))
                known = chains[end, hit.header]
                for chain, how in grown:
                    known[chain] = max(how, known.get(chain, how), key=_QUALITY.__getitem__)
        by_place: dict[tuple[int, int], list[tuple[Option, bool]]] = defaultdict(list)
        for (end, header), ending in chains.items():
            for (start, places), how in ending.items():
                if places and (option := self._option(sentence, start, end, Hit(header, places, how))):
                    things = bool(header.labelling) and header.labelling.isdisjoint(places)
                    by_place[start, end].append((option, things))
        for (start, end), found in by_place.items():
            yield start, end, self._span(found)
        yield from self._exactly(sentence)

    def _option(self, sentence: Sentence, start: int, end: int, hit: Hit) -> Option | None:
        header, score, words = hit.header, _score(sentence, start, end, hit), sentence.words(start, end)
        # "Spend" is not the expense area, though it is another word for its first half.
        is_aside = hit.places.isdisjoint(self._heads.get(header) or hit.places)
        is_a_count = header in self._heads and words[:2] == ["number", "of"]
        is_a_count = is_a_count or (header.column in self._money and _follows_a_count(sentence, start))
        # A bare "rate" may be the interest rate, and a "refund rate" is not.
        is_another_kind = hit.how == "narrower" and header.coverage(hit.places) < 0.7
        is_another_kind = is_another_kind or (
            hit.how == "synonym"
            and hit.places.isdisjoint(self._levels.get(header, hit.places))
            and _is_a_sum(words)
        )
        # "Billable" is not the "non-billable" column.
        is_denied = any(
            at + 1 in hit.places and at not in hit.places and _denies(header, at)
            for at in range(len(header.atoms))
        )
        if (
            not score
            or is_denied
            or is_a_count
            or is_another_kind
            or (is_aside and hit.how in ("synonym", "verb"))
        ):
            return None
        is_unpaid = (
            self._money and header.column in self._other_measures and header.coverage(hit.places) < 0.95
        )
        if is_unpaid and _is_money(words):
            score *= _QUALIFIED  # "rent" is not the rent area, nor "sales" the sales count
        if hit.how not in ("written", "abbreviation", "reordered"):
            score *= _borne_out(words, header)
        partly = "aside" if is_aside else "part"
        return Option(header.column, score, how=hit.how if hit.how != "written" or score > 0.96 else partly)

    def _span(self, found: list[tuple[Option, bool]]) -> Span:
        found = [(self._beside_plainer(option, [o for o, _ in found]), things) for option, things in found]
        found.sort(
            key=lambda pair: (
                -round(pair[0].score, 2),
                self._lead.get(pair[0].column, 99),
                self._position[pair[0].column],
            )
        )
        # A category is better known by its name than by its code.
        named = {option.column for option, things in found if things}
        found = [(o, things) for o, things in found if not (things and self._names.get(o.column) in named)]
        best, things = found[0]
        options: dict[str, Option] = {}
        for option, _ in found:
            options.setdefault(option.column, option)
        kept = tuple(options.values())[:_MOST_OPTIONS]
        return Span("column", "things" * things, options=kept, score=best.score, how=best.how)

    def _beside_plainer(self, option: Option, rivals: list[Option]) -> Option:
        """Words that fit "downtime cost" do not mean "scheduled downtime cost", or they would say so."""
        own = self._atoms[option.column]
        is_qualified = any(self._atoms[o.column] < own and o.score >= option.score for o in rivals)
        return replace(option, score=option.score * _QUALIFIED) if is_qualified else option

    def _exactly(self, sentence: Sentence) -> Iterator[Found]:
        """A header with marks in it, written out: "<b>tier</b>", "price ($)", "a, b"."""
        folded = fold(sentence.request)
        starts = {token.start: at for at, token in enumerate(sentence.tokens)}
        ends = {token.end: at + 1 for at, token in enumerate(sentence.tokens)}
        for spelt, name in self._exact.items():
            for match in re.finditer(re.escape(spelt), folded) if spelt and spelt in folded else ():
                if match.start() in starts and match.end() in ends and not spelt.isdigit():
                    yield (
                        starts[match.start()],
                        ends[match.end()],
                        Span("column", options=(Option(name),), score=1.01),
                    )


def _denies(header: SpeltHeader, at: int) -> bool:
    return header.atoms[at] in word_class("negating")


def _concepts_of(words: tuple[str, ...]) -> set[str]:
    return {sense.concept.key for sense in senses(words) if sense.part in ("noun", "header")}


def _follows_a_count(sentence: Sentence, start: int) -> bool:
    """The number of orders is not their total."""
    return start > 1 and sentence.words(start - 2, start) == ["number", "of"]


def _borne_out(words: list[str], header: SpeltHeader) -> float:
    """A little above 1 where the word vectors agree with a link, and well below where they see nothing."""
    said, named = vector(tuple(words)), vector(header.atoms)
    if not (said.any() and named.any()):
        return 1
    likeness = float(said @ named)
    return 1 + 0.04 * (likeness - 0.7) - 0.8 * max(_UNLIKE - likeness, 0)


def _is_money(words: list[str]) -> bool:
    units = [s.concept.unit for s in senses(tuple(words)) if s.part == "noun" and s.concept.kind == "measure"]
    return bool(units) and set(units) == {"money"}


def _is_a_sum(words: list[str]) -> bool:
    return any(s.part == "noun" and s.concept.aggregate == "sum" for s in senses(tuple(words)))


def _is_another_unit(words: tuple[str, ...], hit: Hit) -> bool:
    key, said, stated = key_of(words), recurrence_in(words), recurrence_in(hit.header.atoms)
    if said and stated and said != stated:  # a monthly salary is no annual one
        return True
    units = {unit_sizes().get(key_of([atom])) for atom in hit.header.atoms} - {None}
    return key in unit_sizes() and bool(units) and unit_sizes()[key] not in units


def _score(sentence: Sentence, start: int, end: int, hit: Hit) -> float:
    """Nothing, for an accident: a stray number, part of another word, or a name that ends on "of"."""
    words, coverage = sentence.words(start, end), hit.header.coverage(hit.places)
    whole, first = coverage > 0.95 and hit.how == "written", sentence.tokens[start]
    score = _QUALITY[hit.how] * (0.6 + 0.4 * coverage)
    if asks(words[0]) and not whole:
        return 0
    if are_small(words):  # a column called "A" or "On" is likely only where it is written so
        is_split_by = start > 0 and sentence.tokens[start - 1].text in word_class("splitting")
        is_meant = sentence.text(start, end) == hit.header.column or (is_split_by and len(words[0]) > 3)
        return 0 if not whole else score if is_meant else 0.5
    if whole:
        return 0 if is_small(words[0]) and words[0] != hit.header.atoms[0] and first.kind == "word" else score
    ragged = first.kind == "word" and (is_small(words[0]) or is_small(words[-1])) and not senses(tuple(words))
    lone = end - start == 1 and first.kind != "word"
    if ragged or (lone and first.kind == "number") or sentence.cuts(start, end) == 2:
        return 0
    if lone and sentence.cuts(start, end) and hit.how != "written":
        return 0
    if (
        key_of(words) in word_class("light") and len(hit.header.atoms) > 6 and not words[-1].endswith("s")
    ):  # a question's "use" or "make"
        return 0
    if key_of(words) in unit_sizes() and max(hit.places) < len(hit.header.atoms) - 2:
        return min(score, 0.6)  # "month" is not the months_since_last_order
    is_slight = max(hit.header.weights[at] for at in hit.places) < 1 and coverage < 0.95
    # "Invoices" are what InvoiceNo names, and only part of the name of InvoiceDate.
    is_attribute = hit.header.atoms[-1] in _ATTRIBUTES and len(hit.header.atoms) - 1 not in hit.places
    return (
        (0.88 if is_attribute else 1)
        * score
        * (0.8 if lone and coverage < 0.8 else 1)
        * (0.85 if is_slight else 1)
    )


def _joints(sentence: Sequence[Token], start: int) -> Iterator[int]:
    """Where a chain may have stopped and still go on here: "name of the student", "价格(元)"."""
    yield start
    for at in range(start - 1, max(start - 3, 0), -1):
        if sentence[at].text not in _JOINTS:
            break
        yield at


def column_index(dataset: Dataset) -> ColumnIndex:
    return dataset.memo("column index", lambda: ColumnIndex(dataset))
