"""The labels in a table's text columns, held so that they can be searched."""

import re
from collections import Counter, defaultdict
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_agent.glossary import concepts, mentions, tokens
from data_agent.glossary.likeness import vector
from data_agent.language.text import HAN
from data_agent.planning.link import dictionary
from data_agent.planning.link.text import fold
from data_agent.tables.backends.frames import distinct_texts
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import profile
from data_agent.tables.query.lists import listed_items

# Columns with more labels are scanned only for words that nothing else explains.
_FEW = 5000
# The glossary, translations and typos are tried only on columns with this few.
_VERY_FEW = 300
# A column with more is searched only through an explicit condition.
_TOO_MANY = 3_000_000
FEW_LABELS = 60  # so few that a word found in one is not there by chance
_MOST_COMPARED = 600
_MOST_SPLIT = 20_000  # labels whose words are indexed

_UNNAMED = re.compile(r"column_\d+")
Label = tuple[str, str]  # a column, and one of its labels


def squeeze(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text))


class LabelIndex:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        facts = profile(dataset)
        texts = (column.name for column in dataset.columns if column.type == "text")
        # A few cells under no header are someone's notes beside the table.
        kept = (name for name in texts if not (_UNNAMED.fullmatch(name) and facts[name].missing_share > 0.95))
        self.sizes = {name: facts[name].distinct for name in kept}
        self._large = [name for name, size in self.sizes.items() if _FEW < size <= _TOO_MANY]
        self._small = sorted(
            (name for name, size in self.sizes.items() if size <= _FEW), key=self.sizes.__getitem__
        )
        self._listed = [(name, label) for name in self._small for label in self.labels(name).to_pylist()]
        self.by_key: dict[str, list[Label]] = defaultdict(list)
        for name, label in self._listed:
            self.by_key[squeeze(label[:200])].append((name, label))

    def labels(self, column: str) -> pa.Array:
        def read() -> pa.Array:
            labels = distinct_texts(self._dataset.frame, column)
            return labels.take(pc.sort_indices(labels)) if len(labels) <= _FEW else labels

        return self._dataset.memo(("distinct labels", column), read)

    def _keys(self, column: str) -> pa.Array:
        def squeezed() -> pa.Array:
            keys = pc.utf8_lower(self.labels(column))
            # A regular expression takes five times as long, and these marks cover most labels.
            for mark in " -_":
                keys = pc.replace_substring(keys, mark, "")
            marked = pc.invert(pc.utf8_is_alnum(keys))
            rest = pc.replace_substring_regex(keys.filter(marked), r"[^\pL\pN]+", "")
            return pc.replace_with_mask(keys, marked, rest)

        return self._dataset.memo(("label keys", column), squeezed)

    def in_large(self, keys: set[str]) -> dict[str, list[Label]]:
        found = defaultdict(list)
        for name in self._large if keys else []:
            kept = pc.is_in(self._keys(name), pa.array(keys, pa.large_string()))
            for label in self.labels(name).filter(kept)[:100].to_pylist():
                found[squeeze(label)].append((name, label))
        return found

    @cached_property
    def few(self) -> list[Label]:
        short = (pair for pair in self._listed if len(pair[1]) < 80 and self.sizes[pair[0]] <= _VERY_FEW)
        return list(short)[:3000]

    @cached_property
    def by_word(self) -> dict[str, set[Label]]:
        """By each English word and each Chinese character."""
        found = defaultdict(set)
        for pair in self._listed[:_MOST_SPLIT]:
            for word in tokens(pair[1]) if len(pair[1]) < 120 else ():
                found[word].add(pair)
        return found

    @cached_property
    def by_concept(self) -> dict[tuple[str, bool], list[Label]]:
        """By each concept that a label names, and whether that is all of the label."""
        found = defaultdict(list)
        for name, label in self.few:
            words = tokens(label)
            for mention in mentions(words) if len(words) < 9 and not label.isdigit() else ():
                whole = mention.end - mention.start == len(words)
                if whole or (
                    self.sizes[name] <= FEW_LABELS and len("".join(words[mention.start : mention.end])) > 1
                ):
                    for key in {
                        s.concept.key for s in mention.senses if s.part in ("noun", "state", "header")
                    }:
                        found[key, whole].append((name, label))
        return found

    @cached_property
    def kinds(self) -> dict[str, str]:
        """The concept of each column whose labels are mostly known values of one."""
        held = Counter(
            (name, kind)
            for (key, is_whole), pairs in self.by_concept.items()
            if is_whole and (kind := concepts()[key].of)
            for name, label in pairs
            if len(label.encode()) > 2
        )
        return {
            name: kind
            for (name, kind), count in held.most_common()[::-1]
            if count > max(self.sizes[name] / 2, 1)
        }

    @cached_property
    def by_initials(self) -> dict[str, list[Label]]:
        found = defaultdict(list)
        for name, label in self.few:
            if label.isascii() and 1 < len(words := tokens(label)) < 6:
                found["".join(word[0] for word in words)].append((name, label))
        return found

    @cached_property
    def by_translation(self) -> dict[str, list[Label]]:
        found = defaultdict(list)
        for name, label in self.few:
            for english in dictionary.translations(label) if HAN.match(label) else ():
                found[squeeze(english)].append((name, label))
        return found

    @cached_property
    def by_item(self) -> dict[str, list[Label]]:
        """Where labels are lists, such as "Comedy; Drama", by each item."""
        found = defaultdict(list)
        for name in self._small[:200]:
            for item in {item for items in listed_items(self._dataset, name).values() for item in items}:
                found[squeeze(item)].append((name, item))
        return found

    @cached_property
    def vectors(self) -> tuple[list[Label], np.ndarray]:
        """The labels of the columns that have few, and their word vectors."""
        pairs = [pair for pair in self.few if self.sizes[pair[0]] <= FEW_LABELS][:_MOST_COMPARED]
        return pairs, np.array([vector(tokens(label)) for _, label in pairs]).reshape(-1, len(vector(())))

    def count_holding(self, column: str, text: str) -> int:
        """How many labels of the column have this text in them."""
        if not 0 < self.sizes.get(column, 0) <= _TOO_MANY:
            return self.sizes.get(column, 0)
        return pc.sum(pc.match_substring(self.labels(column), text, ignore_case=True)).as_py() or 0


def label_index(dataset: Dataset) -> LabelIndex:
    return dataset.memo("label index", lambda: LabelIndex(dataset))
