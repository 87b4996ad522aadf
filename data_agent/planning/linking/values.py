"""Find mentions of the labels in a table's text columns."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import narwhals as nw
import pyarrow as pa
import pyarrow.compute as pc

from data_agent.language.text import HAN
from data_agent.planning.linking import dictionary
from data_agent.planning.linking.lexicon import synonyms
from data_agent.planning.linking.spans import Option, Span
from data_agent.planning.linking.text import Token, fold, key_of
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import profile

# Columns with more labels are scanned only for words that nothing else explains.
_FEW = 5000
# Synonyms, translations and typos are tried only on columns with this few.
_VERY_FEW = 300
# A column with more is searched only through an explicit condition.
_TOO_MANY = 3_000_000
_LONGEST = 24  # tokens in a label
_LONGEST_LIST = 500  # characters
_SEPARATOR = re.compile(r"[/|;,、，；]")
_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("", "s"), ("y", "ies"), ("n", ""), ("ian", ""), ("an", ""))

Found = tuple[int, int, Span, float]


def _squeeze(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text))


class ValueIndex:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        facts = profile(dataset)
        self._sizes = {c.name: facts[c.name].distinct for c in dataset.columns if c.type == "text"}
        self._large = [name for name, size in self._sizes.items() if _FEW < size <= _TOO_MANY]
        self._small = [name for name, size in self._sizes.items() if size <= _FEW]
        self._by_key: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for name in self._small:
            for label in self.labels(name).to_pylist():
                self._by_key[_squeeze(label[:200])].append((name, label))

    def labels(self, column: str) -> pa.Array:
        def read() -> pa.Array:
            frame = self._dataset.frame
            if isinstance(frame, nw.DataFrame):
                values = frame.to_native()[column]
                distinct = pa.array(values.unique() if values.dtype == "category" else values)
            else:
                distinct = frame.select(column).unique().collect(backend="pyarrow").to_native()[0]
            labels = pc.unique(pc.cast(distinct, pa.large_string())).drop_null()
            return labels.take(pc.sort_indices(labels)) if len(labels) <= _FEW else labels

        return self._dataset.memo(("distinct labels", column), read)

    def _keys(self, column: str) -> pa.Array:
        def squeeze() -> pa.Array:
            keys = pc.utf8_lower(self.labels(column))
            # A regular expression takes five times as long, and these marks cover most labels.
            for mark in " -_":
                keys = pc.replace_substring(keys, mark, "")
            marked = pc.invert(pc.utf8_is_alnum(keys))
            rest = pc.replace_substring_regex(keys.filter(marked), r"[^\pL\pN]+", "")
            return pc.replace_with_mask(keys, marked, rest)

        return self._dataset.memo(("label keys", column), squeeze)

    @cached_property
    def _few_labels(self) -> list[tuple[str, str]]:
        names = [name for name in self._small if self._sizes[name] <= _VERY_FEW][:200]
        return [(name, label) for name in names for label in self.labels(name).to_pylist() if len(label) < 60]

    @cached_property
    def words(self) -> set[str]:
        """What a typo may have been meant as."""
        return {word for _, label in self._few_labels for word in re.findall(r"[a-z]{5,}", fold(label))}

    @cached_property
    def _translated(self) -> dict[str, list[tuple[str, str]]]:
        found = defaultdict(list)
        for name, label in self._few_labels:
            if HAN.match(label):
                for english in dictionary.translations(label):
                    found[_squeeze(english)].append((name, label))
        return found

    def items(self, column: str) -> dict[str, list[str]]:
        """Where labels are lists, such as "Comedy / Drama", each item with the labels that list it."""

        def split() -> dict[str, list[str]]:
            labels = self.labels(column).to_pylist() if column in self._small else []
            lists = {label: _SEPARATOR.split(label) for label in labels if len(label) <= _LONGEST_LIST}
            found = defaultdict(list)
            for label, items in lists.items():
                for item in filter(None, dict.fromkeys(map(str.strip, items))):
                    found[item].append(label)
            mostly_lists = 2 * sum(len(items) > 1 for items in lists.values()) >= len(labels)
            recurring = sum(map(len, found.values())) >= 1.5 * len(found)
            return dict(found) if mostly_lists and recurring else {}

        return self._dataset.memo(("listed items", column), split)

    @cached_property
    def _by_item(self) -> dict[str, list[tuple[str, str]]]:
        found = defaultdict(list)
        for name in self._small[:200]:
            for item in self.items(name):
                if len(item) > 1 and any(map(str.isalpha, item)):
                    found[_squeeze(item)].append((name, item))
        return found

    def holds(self, column: str, text: str) -> bool:
        """Whether any label of the column has this text in it."""
        if not 0 < self._sizes.get(column, 0) <= _TOO_MANY:
            return column in self._sizes
        return bool(pc.any(pc.match_substring(self.labels(column), text, ignore_case=True)).as_py())

    def written(self, request: str, tokens: Sequence[Token]) -> Iterator[Found]:
        """Labels as they are spelt, or by a plural or a synonym."""
        for start, end, words in _runs(tokens):
            key = _squeeze("".join(words))
            if key in self._by_key:
                yield self._found(request, tokens, start, end, self._by_key[key], 0.96)
            elif len(words) < 5:
                forms = [key.removesuffix(old) + new for old, new in _ENDINGS if key.endswith(old)]
                inflected = self._listed(form for form in forms if min(len(form), len(key)) > 2)
                similar = self._listed(_squeeze(phrase) for phrase in synonyms().get(key_of(words), []))
                similar = [
                    pair for pair in similar if self._sizes[pair[0]] <= _VERY_FEW and not pair[1].isdigit()
                ]
                if inflected or similar:
                    yield start, end, self._span(inflected or similar, "loose"), 0.9 if inflected else 0.8

    def guessed(self, request: str, tokens: Sequence[Token], doubtful: frozenset[int]) -> Iterator[Found]:
        """For words with no meaning yet: labels of large columns, translations, and parts of labels."""
        runs = [run for run in _runs(tokens) if not doubtful.isdisjoint(range(run[0], run[1]))]
        keys = [_squeeze("".join(words)) for _, _, words in runs]
        in_large: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for name in self._large if runs else []:
            kept = pc.is_in(self._keys(name), pa.array(set(keys), pa.large_string()))
            for label in self.labels(name).filter(kept)[:100].to_pylist():
                in_large[_squeeze(label)].append((name, label))
        for (start, end, words), key in zip(runs, keys, strict=True):
            if key in in_large:
                yield self._found(request, tokens, start, end, in_large[key], 0.96)
            elif key in self._by_item:
                yield start, end, self._span(self._by_item[key], "loose"), 0.8
            elif len(words) <= 8 and len(key) >= (2 if HAN.search(key) else 3):
                chinese = HAN.match(key)
                english = [_squeeze(word) for word in dictionary.translations(key)] if chinese else []
                english += [word + "s" for word in english]
                if pairs := self._listed(english) if chinese else self._translated.get(key):
                    yield start, end, self._span(pairs, "loose"), 0.75
                elif span := self._partly(request[tokens[start].start : tokens[end - 1].end]):
                    yield start, end, span, 0.62

    def _listed(self, keys: Iterator[str] | list[str]) -> list[tuple[str, str]]:
        return list(dict.fromkeys(pair for key in keys for pair in self._by_key.get(key, [])))

    def _partly(self, text: str) -> Span | None:
        folded = fold(text)
        if HAN.search(text):
            pairs = [pair for pair in self._few_labels if folded in fold(pair[1])]
            if not pairs and len(text) <= 4:  # a contraction: 北大 for 北京大学
                spread = re.compile(".{0,2}".join(map(re.escape, folded)))
                pairs = [pair for pair in self._few_labels if spread.match(pair[1])]
                return self._span(pairs, "loose") if len(pairs) == 1 else None
        else:
            word = re.compile(rf"\b{re.escape(folded)}\b")
            pairs = [pair for pair in self._few_labels if word.search(pair[1].lower())]
            # Any common word turns up among enough labels, so it counts only if written as a name.
            pairs = [pair for pair in pairs if text[0].isupper() or self._sizes[pair[0]] <= 20]
        if not pairs:
            return None
        span = self._span(pairs, "part")
        return Span("value", "part", span.value, options=span.options, weak=True)

    def _found(
        self,
        request: str,
        tokens: Sequence[Token],
        start: int,
        end: int,
        pairs: list[tuple[str, str]],
        score: float,
    ) -> Found:
        """Marks tell apart labels that are otherwise alike, such as A, A+ and A-."""
        folded, first, last = fold(request), tokens[start].start, tokens[end - 1].end
        places = {}
        for pair in pairs:
            at = folded.find(fold(pair[1]), max(last - len(pair[1]), 0), first + len(pair[1]))
            if at >= 0:
                places[pair] = (at, at + len(pair[1]))
        if places:
            first, last = max(places.values(), key=lambda place: place[1] - place[0])
            pairs = [pair for pair in places if places[pair] == (first, last)]
            inside = [at for at, token in enumerate(tokens) if first <= token.start < last]
            start, end = min(inside, default=start), max(inside, default=end - 1) + 1
        return start, end, self._span(pairs, "" if places else "loose"), score

    def _span(self, pairs: list[tuple[str, str]], tag: str) -> Span:
        by_column = defaultdict(list)
        for name, label in pairs:
            by_column[name].append(label)
        options = tuple(Option(name, 1.0, tuple(labels)) for name, labels in by_column.items())
        return Span("value", tag, pairs[0][1], options=options)


def _runs(tokens: Sequence[Token]) -> Iterator[tuple[int, int, list[str]]]:
    for start, first in enumerate(tokens):
        words: list[str] = []
        for end, token in enumerate(tokens[start : start + _LONGEST], start + 1):
            if first.kind == "mark":
                break
            if token.kind != "mark":
                words = [*words, token.text]
                yield start, end, words


def value_index(dataset: Dataset) -> ValueIndex:
    return dataset.memo("value index", lambda: ValueIndex(dataset))
