"""Placeholders for the values that a model may not see, and the way back from them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import takewhile
from typing import Any

from data_agent.core.settings import Privacy
from data_agent.glossary.words import normalised, tokens
from data_agent.language.formats import without_point
from data_agent.language.text import HAN
from data_agent.planning.model.arguments import entries
from data_agent.planning.model.grounding.words import whole_word
from data_agent.planning.model.privacy.columns import SMALLEST_GROUP, private_columns
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.profile import labels, profile
from data_agent.tables.query.spec import Value

PLACEHOLDER = re.compile(r"<<[^<>]*#\d+>>")
MAX_VALUES = 2_000_000  # in one column, to search text for
_STEM = 16  # a long value is known by its start, since sentences cut long values short
_ID_DIGITS = 5  # a shorter number is taken for an id only beside its column's name
_LONGEST_SENTENCE = 1500
_NUMBER = re.compile(r"(<<[^<>]*>>)|(?<![A-Za-z_\d])\d(?:[\d,.]*\d)?")
_WORD = re.compile(r"[A-Za-z0-9]")


@dataclass(frozen=True)
class _Values:
    """One column's values, by their start in lower case."""

    by_stem: dict[str, list[Value]]
    lengths: list[int]  # of the stems, longest first


def _index(dataset: Dataset, column: str) -> _Values:
    by_stem = defaultdict(list)
    for value in labels(dataset, column):
        value = without_point(value)
        if text := _lower(str(value).strip()):
            by_stem[text[:_STEM]].append(value.strip() if isinstance(value, str) else value)
    return _Values(dict(by_stem), sorted(set(map(len, by_stem)), reverse=True))


def _lower(text: str) -> str:
    return text.replace("İ", "I").lower()  # the one letter whose lower case is longer


def _stands_out(value: str) -> bool:
    """Whether a value is long enough not to turn up in a sentence by chance."""
    return len(value) >= (_ID_DIGITS if value.isdigit() else 3 if value.isascii() else 2)


def _inside_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and bool(_WORD.match(text[at - 1]) and _WORD.match(text[at]))


class Mask:
    """`said` is what the user has typed. It goes to the model as typed, so nothing in it is hidden."""

    def __init__(
        self, tables: Sequence[Dataset], level: Privacy, placeholders: dict[str, Value], said: str = ""
    ) -> None:
        self.level = level
        self.placeholders = dict(placeholders)
        self._said = _lower(said)
        self._columns = [(table, column) for table in tables for column in table.columns]
        self._names = {column.name for _, column in self._columns}
        self.private = {name for table in tables for name in private_columns(table, level)}
        self.public = self._names - self.private
        secret = [(table, column) for table, column in self._columns if column.name in self.private]
        self._searchable = [
            (table, column)
            for table, column in secret
            if table.rows <= MAX_VALUES or profile(table)[column.name].distinct <= MAX_VALUES
        ]
        # If any column is too large to search for, sentences made from the data cannot be made safe.
        self.can_search = len(self._searchable) == len(secret)

    @cached_property
    def _searched(self) -> list[tuple[Column, _Values]]:
        return [
            (column, table.memo(("private values", column.name), partial(_index, table, column.name)))
            for table, column in self._searchable
        ]

    def _is_typed(self, value: Value) -> bool:
        text = _lower(str(value).strip())
        starts = (found.start() for found in re.finditer(re.escape(text), self._said)) if text else ()
        return any(
            not (_inside_word(self._said, at) or _inside_word(self._said, at + len(text))) for at in starts
        )

    @cached_property
    def _rare(self) -> list[str]:
        """The labels that at most two rows have."""
        return [
            label
            for table, column in self._columns
            if self.level != "rows" and column.is_text_category and column.name in self.public
            for label, count in labels(table, column.name).items()
            if count < SMALLEST_GROUP
        ]

    def names_rare(self, text: str) -> bool:
        return any(label in text and re.search(whole_word(re.escape(label)), text) for label in self._rare)

    def is_label(self, text: str) -> bool:
        """Whether this is a value of a column that the model may see."""
        categories = (
            pair for pair in self._columns if pair[1].role == "category" and pair[1].name in self.public
        )
        return any(text in labels(table, column.name) for table, column in categories)

    @cached_property
    def open_names(self) -> set[str]:
        """Of the columns, and the labels that the model may see."""
        return self._names | {
            label
            for table, column in self._columns
            if column.is_text_category and column.name in self.public
            for label in labels(table, column.name)
            if label.strip()
        }

    def hide(self, value: Value, column: str) -> str:
        if self._is_typed(value):
            return str(value)
        start = f"<<{re.sub('[<>#]', '', column)}#"
        same_column = {token: old for token, old in self.placeholders.items() if token.startswith(start)}
        token = next(
            (token for token, old in same_column.items() if old == value), f"{start}{len(same_column) + 1}>>"
        )
        self.placeholders[token] = value
        return token

    def names_private(self, text: str) -> bool:
        return any(_mentions(text, name) for name in self.private)

    def text(self, text: str) -> str:
        """The text, with a placeholder for each private value in it."""
        if self.level == "rows" or not text:
            return text
        lowered, parts, at = _lower(text), [], 0
        searched = [(column, values, _mentions(text, column.name)) for column, values in self._searched]
        # A fragment that a plan filters on is hidden wherever it appears.
        known = [
            (_lower(str(value)), token)
            for token, value in self.placeholders.items()
            if _stands_out(str(value))
        ]
        while at < len(text):
            if kept := PLACEHOLDER.match(text, at):
                length, shown = len(kept[0]), kept[0]
            elif _inside_word(lowered, at) or text[at].isspace():
                length, shown = 1, text[at]
            else:
                length, shown = self._hidden_at(text, lowered, at, searched, known) or (1, text[at])
            parts.append(shown)
            at += length
        return "".join(parts)

    def sentence(self, text: str, with_numbers: bool = True) -> str:
        """What a tool said. At `schema` it loses its numbers too: an error may give a count or a range."""
        if not self.can_search:
            return "(private)" if text else ""
        masked = self.text(text[:_LONGEST_SENTENCE])
        if self.level == "rows" or (with_numbers and self.level != "schema"):
            return masked
        return _NUMBER.sub(lambda found: found[0] if found[1] or self._is_typed(found[0]) else "#", masked)

    def reading(self, text: str, args: dict[str, Any]) -> str:
        """How a step was understood. "Above Ann's salary" is worded with that salary."""
        self.arguments(args)
        return self.sentence(text, with_numbers=not any(entry.get("against") for entry in entries(args)))

    def _hidden_at(
        self,
        text: str,
        lowered: str,
        at: int,
        searched: list[tuple[Column, _Values, bool]],
        known: list[tuple[str, str]],
    ) -> tuple[int, str] | None:
        found = [
            (length, column.name, value)
            for column, values, named in searched
            for length, value in _matches(lowered, at, values)
            if named or _stands_out(str(value)) or _introduces(text[:at], column.name)
        ]
        if found:
            length, name, value = max(found, key=lambda match: match[0])
            word = text[at : at + length]
            return (
                (length, word)
                if word in self._names or self.is_label(word) or self._is_typed(word)
                else (length, self.hide(value, name))
            )
        for fragment, token in known:
            if lowered.startswith(fragment, at) and not _inside_word(lowered, at + len(fragment)):
                return len(fragment), token
        return None

    def arguments(self, value: Any) -> Any:
        """A plan's arguments, with pasted rows and whatever a private column is tested against hidden."""
        if isinstance(value, list):
            return [self.arguments(item) for item in value]
        if not isinstance(value, dict) or self.level == "rows":
            return self.text(value) if isinstance(value, str) else value
        hidden = {}
        if isinstance(column := value.get("column"), str) and column in self.private:
            if value.get("value") is not None:
                hidden["value"] = self.hide(value["value"], column)
            if value.get("values"):
                hidden["values"] = [self.hide(item, column) for item in value["values"]]  # type: ignore[assignment]
        if isinstance(value.get("rows"), str):
            hidden["rows"] = self.hide(value["rows"], "pasted rows")
        # Only these can hold a value. The rest are names and keywords, which a value may happen to equal.
        worded = ("value", "values", "expression", "sql", "about", "title", "name", "query", "url")
        return {
            key: hidden.get(key)
            or (self.arguments(item) if key in worded or not isinstance(item, str) else item)
            for key, item in value.items()
        }


def _matches(lowered: str, at: int, values: _Values) -> Iterator[tuple[int, Value]]:
    for size in values.lengths:
        for value in values.by_stem.get(lowered[at : at + size], ()):
            whole = _lower(str(value))
            same = map(str.__eq__, whole, lowered[at : at + len(whole)])
            length = sum(takewhile(bool, same))
            if length < len(whole):  # cut short, so we cannot tell which value it was
                yield length, lowered[at : at + length]
            elif not _inside_word(lowered, at + length):
                yield length, value


def _mentions(text: str, column: str) -> bool:
    name = _spelling(tokens(column) or [column])
    return bool(re.search(rf"(?i)(?<![a-z]){name}s?(?![a-z])", normalised(text)))


def _introduces(before: str, column: str) -> bool:
    """Whether a number after this text would be the column's: "customer 12", "customers 12 and 15"."""
    words = tokens(column) or [column]
    fewest = 2 if HAN.match(words[0]) and len(words) > 1 else 1
    nouns = "|".join(_spelling(words[:end]) for end in range(fewest, len(words) + 1))
    between = r"[\s#:号为是]|no\.|number|\d+(?:[,、和]| and| or)"
    return bool(re.search(rf"(?i)(?:{nouns})s?(?:{between})*$", normalised(before[-60:])))


def _spelling(words: Sequence[str]) -> str:
    return r"[\W_]*".join(map(re.escape, words))


def fill_in(value: Any, placeholders: dict[str, Value]) -> Any:
    """What the model wrote, with each placeholder's real value put back."""
    if isinstance(value, list):
        return [fill_in(item, placeholders) for item in value]
    if isinstance(value, dict):
        return {key: fill_in(item, placeholders) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    if value in placeholders:
        return placeholders[value]
    return PLACEHOLDER.sub(lambda token: str(placeholders.get(token[0], token[0])), value)
