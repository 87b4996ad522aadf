"""What a card is worked out from: a table's headers, its title and the facts of its values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from data_agent.glossary import Concept, concepts, is_a
from data_agent.glossary.expectations import Expectation
from data_agent.glossary.headers import Header, Topic, read_header, topic_of
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.expected import expectation_of
from data_agent.tables.profile import ColumnProfile, profile, sample
from data_agent.tables.titles import stated_measure

_UNIQUE = 0.97  # a few rows exported twice do not make a key repeat


@dataclass(frozen=True)
class TableEvidence:
    dataset: Dataset

    @cached_property
    def rows(self) -> pd.DataFrame:
        return sample(self.dataset)

    @cached_property
    def facts(self) -> dict[str, ColumnProfile]:
        return profile(self.dataset)

    @cached_property
    def title_texts(self) -> list[str]:
        return self.dataset.source.titles(self.dataset.name)

    @cached_property
    def titles(self) -> list[Header]:
        return [read_header(text, self.topic) for text in self.title_texts]

    @cached_property
    def topic(self) -> Topic:
        return topic_of((*self.dataset.names, *self.title_texts))

    @cached_property
    def headers(self) -> dict[str, Header]:
        """As the columns' roles were read: by the other headers alone."""
        topic = topic_of(tuple(self.dataset.names))
        return {name: read_header(name, topic) for name in self.dataset.names}

    @cached_property
    def expected(self) -> Expectation:
        return expectation_of(self.dataset.columns, self.title_texts)

    @cached_property
    def stated(self) -> Concept | None:
        """What the title, or the table's one unit, says that its figures are."""
        header = stated_measure(self.dataset.columns, self.rows, self.title_texts)
        return header.measure.concept if header and header.measure else None

    @cached_property
    def bare_tally(self) -> bool:
        """Whether its one figure is headed only "Count" or "Total", and so says how many a row stands for."""
        figures = [column for column in self.dataset.columns if column.nature]
        is_bare = len(figures) == 1 and self.headers[figures[0].name].words in (("total",), ("count",))
        return is_bare and figures[0].meaning == "count" and (self.facts[figures[0].name].max or 0) > 1

    def titled(self, concept: Concept | None) -> bool:
        """Whether the title or the file's name speaks of it."""
        found = (m for title in self.titles for m in (*title.named, title.measure, title.event) if m)
        return concept is not None and any(is_a(concept.key, match.concept.key) for match in found)

    def is_in_title(self, name: str) -> bool:
        """Whether they repeat a column's own words, known to the glossary or not."""
        spelling = "".join(word for word in self.headers[name].others(None) if not word.isdigit())
        is_telling = len(spelling) >= (4 if spelling.isascii() else 2)
        last = self.headers[name].words[-1:]
        ends_it = any(len(word) > 6 and f"{word}s" in t.words[-1:] for word in last for t in self.titles)
        is_flag = self.facts[name].distinct == 2  # "received callback", in a table of callbacks
        is_said = is_telling and any(spelling.removesuffix("s") in "".join(t.words) for t in self.titles)
        return is_said or (ends_it and is_flag)

    def is_unique(self, name: str) -> bool:
        return self.dataset.rows > 1 and self.facts[name].distinct >= _UNIQUE * self.dataset.rows

    def numbers(self, name: str) -> np.ndarray:
        return self.dataset.memo(
            ("sampled numbers", name), lambda: self.rows[name].to_numpy(dtype=float, na_value=np.nan)
        )

    def labels(self, name: str) -> list[str]:
        """In the order in which the sample shows them."""
        found = self.dataset.memo(
            ("sampled labels", name), lambda: self.rows[name].unique().dropna().tolist()
        )
        return [*map(str, found)]

    def has_clock(self, name: str) -> bool:
        """Whether a date column holds times of day."""
        times = self.times[name]
        known = times[~np.isnat(times)]
        return bool((known != known.astype("datetime64[D]")).any())

    @cached_property
    def times(self) -> dict[str, np.ndarray]:
        dates = (column.name for column in self.dataset.with_role("date") if column.type == "datetime")
        return {name: self.rows[name].dt.tz_localize(None).to_numpy("datetime64[s]") for name in dates}

    def is_idle(self, column: Column) -> bool:
        """Empty, or the same in every one of enough rows."""
        facts = self.facts[column.name]
        return not facts.present or (facts.distinct < 2 and facts.present >= 10 and not facts.missing)


def known(key: str | None) -> Concept | None:
    return concepts().get(key or "")
