"""Find mentions of labels: as they are spelt, through the glossary, or by a part of them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import takewhile

from data_agent.glossary import base_forms, concepts, is_a, lineage, plural, senses, tokens
from data_agent.language import vocabulary
from data_agent.language.date_names import english_months
from data_agent.language.text import HAN
from data_agent.meaning.happenings import is_denial
from data_agent.planning.link import dictionary
from data_agent.planning.link.labels import FEW_LABELS, Label, LabelIndex, label_index, squeeze
from data_agent.planning.link.lexicon import are_small, is_small, word_class
from data_agent.planning.link.sentence import Sentence
from data_agent.planning.link.spans import Found, Option, Span
from data_agent.planning.link.text import fold, key_of, stem, word_runs
from data_agent.tables.dataset import Dataset

_LONGEST = 24  # tokens in a label
_LONGEST_PART = 8
_LONGEST_NAME = 7  # words of a label, or twice as many Chinese characters
_MOST_COLUMNS = 40
_MOST_WITH_COMMON_PARTS = 20  # labels: among more, any everyday word turns up in one
_SCORES = {
    "written": 0.97, "inflected": 0.9, "item": 0.9, "synonym": 0.86, "translation": 0.76, "initials": 0.72,
    "part": 0.7, "implied": 0.62, "contraction": 0.62,
}  # fmt: skip
_DIGITS = str.maketrans("一二两三四五六七八九", "1223456789")  # 两室一厅 is 2室1厅
_PIECE_OF_A_DATE = re.compile(r"\d+[年月日号]")
_LISTED_NUMBERS = re.compile(r"\d(, |、)\d")
_EVERYDAY = 0.62  # of a label that is also a common word, written with no sign that the label is meant


def value_mentions(dataset: Dataset, sentence: Sentence, doubtful: frozenset[int]) -> Iterator[Found]:
    """`doubtful` tokens have no meaning yet, and are sought more widely."""
    finder = _Finder(dataset, label_index(dataset), sentence)
    runs = list(word_runs(sentence.tokens, _LONGEST))
    unsure = {(start, end) for start, end, _ in runs if not doubtful.isdisjoint(range(start, end))}
    large = finder.index.in_large({squeeze("".join(run[2])) for run in runs if run[:2] in unsure})
    for start, end, words in runs:
        key = squeeze(sentence.text(start, end) if words[-1] == "s" else "".join(words))
        spelt = (key, squeeze(sentence.text(start, end)), *[key.translate(_DIGITS)] * (len(key) > 2))
        key = next((each for each in spelt if each in finder.index.by_key), spelt[1])
        written = [*finder.index.by_key.get(key, []), *large.get(key, [])]
        if _LISTED_NUMBERS.search(sentence.text(start, end)):  # "Product 1, 2" is not Product 12
            written = [pair for pair in written if "," in pair[1]]
        options = finder.options(finder.index.by_item.get(key, []), "item")
        if written:
            start, end, written = finder.with_marks(start, end, written)
            options += finder.options(written, "written")
        is_initials = end - start == 1 and sentence.is_initials(start)
        if len(words) <= _LONGEST_PART and (is_initials or not are_small(words)):
            options += finder.similar(words)
            # "Industry" names a column that the table may lack, and no label with that word in it.
            if not _names_a_kind(words):
                if (start, end) in unsure:
                    options += finder.loose(start, end, words)
                options += finder.partly(start, end, words)
        is_grammar = (
            is_small(words[0])
            and end - start == 1
            and not is_initials
            and not any(sentence.text(start, end) in o.labels for o in options)
        )
        if options and not is_grammar and (span := finder.span(start, end, options)):  # "in" is not Indiana
            yield start, end, span


@cache
def _members() -> dict[str, list[str]]:
    """The values within each broader one: beer among the drinks."""
    found = defaultdict(list)
    for key in (key for key, concept in concepts().items() if concept.kind == "value"):
        for broader in lineage(key)[1:]:
            found[broader].append(key)
    return found


def _names_a_kind(words: tuple[str, ...]) -> bool:
    found = senses(words)
    return bool(found) and all(s.concept.kind == "label" and s.concept.field == "general" for s in found)


class _Finder:
    def __init__(self, dataset: Dataset, index: LabelIndex, sentence: Sentence) -> None:
        self.card, self.index, self.sentence = dataset.card, index, sentence

    def options(self, pairs: Iterable[Label], how: str) -> list[Option]:
        by_column = defaultdict(list)
        for name, label in sorted(set(pairs)):
            by_column[name].append(label)
        return [Option(name, _SCORES[how], tuple(labels), how) for name, labels in by_column.items()]

    def span(self, start: int, end: int, options: list[Option]) -> Span | None:
        best: dict[str, Option] = {}
        meant = (option for option in options if not self._is_there_by_chance(start, end, option))
        for option in sorted(meant, key=lambda option: (-option.score, self.index.sizes[option.column])):
            best.setdefault(option.column, option)
        # Of a group such as the Nordics, only the column that holds the most members.
        fullest = max((len(o.labels) for o in best.values() if o.how == "synonym"), default=0)
        kept = tuple(o for o in best.values() if o.how != "synonym" or len(o.labels) == fullest)
        kept = kept[:_MOST_COLUMNS]
        if not kept:
            return None
        label = kept[0].labels[0]
        if self._is_everyday(start, end, label):
            kept = tuple(replace(o, score=min(o.score, _EVERYDAY) - 0.1 * (o.how != "written")) for o in kept)
        return Span("value", "", label, options=kept, score=kept[0].score, how=kept[0].how)

    def _is_there_by_chance(self, start: int, end: int, option: Option) -> bool:
        """Among surnames there is a Butcher and a Branch, and every ad group has "ad" in its name."""
        text, column = self.sentence.text(start, end), self.card.columns[option.column]
        words = self.sentence.words(start, end)
        is_in_header = (
            key_of(words) in map(stem, tokens(option.column)) if text.isascii() else text in option.column
        )
        if option.how == "part" and len(text) == 1 and key_of(words) in word_class("light"):
            return True
        if option.how in ("part", "implied") and is_in_header:
            return len(option.labels) > 1
        if option.how == "implied" and is_a(column.concept, *vocabulary("card")["proper_names"]):
            return True
        is_of_people = is_a(column.concept, "first_name", "last_name")
        is_common = text.islower() and (bool(senses(tuple(words))) or option.how != "written")
        return is_of_people and is_common

    def _is_everyday(self, start: int, end: int, label: str) -> bool:
        words, text = self.sentence.words(start, end), self.sentence.text(start, end)
        if text == label and start and any(map(str.isupper, text)) and text != "I":
            return False
        if text[-1] in "+-" and len(text) > 1:
            return False
        if len(text) > 1 and text.isascii() and text.isupper() and not self.sentence.request.isupper():
            return False
        numeric = bool(_PIECE_OF_A_DATE.fullmatch(text)) or all(
            token.kind in ("number", "mark", "date") for token in self.sentence.tokens[start:end]
        )
        common = are_small(words) or self.sentence.is_operation(start, end)
        return (
            common
            or (numeric and len(text) < 5)
            or len(text.encode()) < 3
            or self.sentence.cuts(start, end) == 2
        )

    def with_marks(self, start: int, end: int, pairs: list[Label]) -> tuple[int, int, list[Label]]:
        """Marks tell apart labels that are otherwise alike, such as A, A+ and A-."""
        sentence = self.sentence
        folded, first, last = (
            fold(sentence.request),
            sentence.tokens[start].start,
            sentence.tokens[end - 1].end,
        )
        places = {}
        for pair in pairs:
            at = folded.find(fold(pair[1]), max(last - len(pair[1]), 0), first + len(pair[1]))
            if at >= 0:
                places[pair] = (at, at + len(pair[1]))
        if not places:
            return start, end, pairs
        first, last = max(places.values(), key=lambda place: place[1] - place[0])
        inside = [at for at, token in enumerate(sentence.tokens) if first <= token.start < last]
        kept = [pair for pair in places if places[pair] == (first, last)]
        return min(inside, default=start), max(inside, default=end - 1) + 1, kept

    def similar(self, words: tuple[str, ...]) -> list[Option]:
        """Another form of the same word, or another word for the same concept."""
        forms = (
            {plural(words[-1]), *(base for base, _ in base_forms(words[-1]))}
            if words[-1].isalpha()
            else set()
        )
        keys = ["".join((*words[:-1], form)) for form in forms if len(form) > 2]
        lists = (self.index.by_key, self.index.by_item)
        found = self.options(
            (pair for key in keys for held in lists for pair in held.get(key, [])), "inflected"
        )
        for sense in senses(words):
            if sense.part in ("high", "low", "header"):
                continue
            key = sense.concept.key
            narrower = _members().get(key, [])
            # A label for the group itself, such as Electronics, is surer than those of some of its members.
            whole = self.index.by_concept.get((key, True)) or [
                pair for each in narrower for pair in self.index.by_concept.get((each, True), [])
            ]
            found += self.options(
                filter(lambda pair: self._may_hold(pair, sense.concept.of), whole),
                "synonym" if sense.part != "verb" else "implied",
            )
            if sense.concept.kind != "label" and len("".join(words)) > 1:
                holders = self.index.by_concept.get((key, False), [])
                found += self.options((pair for pair in holders if not _denies(pair[1], words[0])), "implied")
        return found

    def _may_hold(self, pair: Label, owner: str | None) -> bool:
        """The grade F is no woman. A short code counts where most of its column's labels are of its kind."""
        name, label = pair
        if len(label) > 3 or not label.isascii() or owner is None or self.card.columns[name].concept == owner:
            return True
        labels = self.index.labels(name).to_pylist()
        alike = sum(any(sense.concept.of == owner for sense in senses(tokens(other))) for other in labels)
        return alike >= 0.6 * len(labels)

    def loose(self, start: int, end: int, words: tuple[str, ...]) -> list[Option]:
        key, index = "".join(words), self.index
        if not HAN.match(key):
            short = len(words) == 1 and (self.sentence.text(start, end).isupper() or len(key) > 2)
            initials = index.by_initials.get(key, []) if short else []
            spelt_out = index.by_key.get("".join(word[0] for word in words), []) if len(words) > 1 else []
            is_name = not any(
                is_small(word)
                or any(self.sentence.is_operation(first, at + 1) for first in {max(at - 1, 0), at})
                for at, word in enumerate(words, start)
            )
            is_name = is_name and (len(words) > 2 or self.sentence.text(start, end).istitle())
            spelt_out = [pair for pair in spelt_out if pair[1].isupper() and is_name]
            related = [pair for pair in index.few if len(key) > 4 and _same_root(key, pair[1].lower())]
            return [
                *self.options(related, "synonym"),
                *self.options([*initials, *spelt_out], "initials"),
                *self.options(index.by_translation.get(key, []), "translation"),
            ]
        english = [squeeze(word) + end for word in dictionary.translations(key) for end in ("", "s")]
        found = self.options((pair for word in english for pair in index.by_key.get(word, [])), "translation")
        spread = re.compile(".{0,3}".join(map(re.escape, key)))  # 北大 for 北京大学, and 电商 for 电子商务
        spelt = [pair for pair in index.few if 1 < len(key) <= 4 and spread.match(pair[1])]
        return found + self.options(spelt if not self.sentence.cuts(start, end) else [], "contraction")

    def partly(self, start: int, end: int, words: tuple[str, ...]) -> list[Option]:
        text = self.sentence.text(start, end)
        ends_badly = any(is_small(word) or word in ("only", "just") for word in (words[0], words[-1]))
        ragged = (
            (ends_badly or len(text) < 3)
            if text.isascii()
            else len(text) == self.sentence.cuts(start, end) == 1 or "的" in (text[0], text[-1])
        )
        is_a_name = (
            start > 0 and text.isalpha() and text.istitle() and text.lower() not in english_months()
        )  # "Delta" may be an airline
        is_operation = self.sentence.is_operation(start, end) and not is_a_name
        lone = len(words) == 1 and (not text.isalpha() or is_operation)
        lone = lone or bool(_PIECE_OF_A_DATE.fullmatch(text))
        is_a_time = all(
            token.kind != "word" or self.sentence.is_operation(at, at + 1)
            for at, token in enumerate(self.sentence.tokens[start:end], start)
        )
        if (
            ragged
            or lone
            or (text.isascii() and is_a_time and not is_a_name)
            or self.sentence.cuts(start, end) == 2
        ):
            return []
        holders: set[Label] | None = None
        for word in tokens(" ".join(words)):
            forms = {word, plural(word), *(base for base, form in base_forms(word) if form == "plural")}
            having = set().union(*(self.index.by_word.get(form, ()) for form in forms))
            holders = having if holders is None else holders & having
            if not holders:
                return []
        pairs = [pair for pair in holders or () if text.isascii() or fold(text) in fold(pair[1])]
        pairs = [pair for pair in pairs if not _denies(pair[1], words[0])]
        is_cut = self.sentence.cuts(start, end) and len(text) < 3
        if is_cut or (ends_badly and len(text) < 4):
            pairs = [pair for pair in pairs if self.index.sizes[pair[0]] <= FEW_LABELS]
        if senses(words) or (
            len(words) == 1 and text.islower()
        ):  # in a sentence or a long name, an everyday word is there by chance
            pairs = [
                pair for pair in pairs if len(tokens(pair[1])) <= _LONGEST_NAME * (2 - pair[1].isascii())
            ]
        # Any common word turns up among enough labels, so it counts for more if written as a name.
        common = key_of(words) in word_class("light") or bool(senses(words)) or len(text) == 1
        is_everyday = key_of(words) in word_class("light") | word_class("rows") or is_operation
        bonus = 0.1 * (len(words) > 1 and not common) + 0.08 * (start > 0 and text[0].isupper())
        bonus -= 0.2 * self.sentence.cuts(start, end)
        return [
            replace(
                option,
                score=option.score + bonus - 0.08 * common * (1 + (self.index.sizes[option.column] > 30)),
            )
            for option in self.options(pairs, "part")
            if len(option.labels) < self.index.sizes[option.column]
            and not (is_everyday and self.index.sizes[option.column] > _MOST_WITH_COMMON_PARTS)
        ]


def _denies(label: str, word: str) -> bool:
    """ "No failure" is none of the failures."""
    before = takewhile(lambda other: stem(other) != stem(word), tokens(label))
    return not is_denial(word) and any(map(is_denial, [*before][-2:]))


def _same_root(word: str, label: str) -> bool:
    """ "Renters" and RENT, "Canadian" and Canada."""
    shared = min(len(word), len(label)) - (len(label) > 5)
    alike = (
        label.isalpha() and shared > 3 and word[:shared] == label[:shared] and abs(len(word) - len(label)) < 4
    )
    return alike or (word[:4] == label[:4] and stem(word) == stem(label))
