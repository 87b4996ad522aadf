"""How good a table is: its gaps, repeats, faulty cells and outliers, and a score made from them."""

import math
from dataclasses import dataclass

from data_agent.cleaning.clean import Cleaned
from data_agent.cleaning.outliers import continuous_measures, count_outliers
from data_agent.cleaning.spellings import near_identical, text_categories
from data_agent.tables.profile import labels, profile
from data_agent.tables.roles import ranked_measures

# The checks that only prompt a suggestion look at the leading columns, so that wide tables stay quick.
_MEASURES_CHECKED = 12
_CATEGORIES_CHECKED = 30
_MOST_LABELS_CHECKED = 300
NEVER_NEGATIVE = ("age", "price", "latency")


@dataclass(frozen=True)
class Quality:
    """The three shares describe the table as it arrived. The rest describes what is left after cleaning."""

    complete: float  # cells that hold a value
    unique: float  # rows that are not a copy of an earlier one, unless by chance
    consistent: float  # values that are not a variant spelling
    missing: dict[str, int]  # by column, where there are gaps, most first
    missing_share: float
    outliers: dict[str, int]
    lookalikes: dict[str, dict[str, str]]  # by column, from a label to the one that it may be a slip for
    negative: dict[str, float]  # the lowest value of each column that should have none below zero

    @property
    def score(self) -> float:
        """Out of 100, rounded down so that only a faultless table has full marks."""
        return math.floor(1000 * self.complete * self.unique * self.consistent + 1e-9) / 10


def assess(cleaned: Cleaned) -> Quality:
    return cleaned.dataset.memo(("quality", id(cleaned)), lambda: _assess(cleaned))


def _assess(cleaned: Cleaned) -> Quality:
    original, dataset = cleaned.original, cleaned.dataset
    facts = profile(dataset)
    present = sum(found.present for found in profile(original).values()) - cleaned.count("missing_code")
    missing = {name: found.missing for name, found in facts.items() if found.missing}
    continuous = {column.name for column in continuous_measures(dataset)}
    measures = [column for column in ranked_measures(dataset) if column.name in continuous]
    categories = [c.name for c in text_categories(dataset) if facts[c.name].distinct <= _MOST_LABELS_CHECKED]
    lookalikes = {name: near_identical(labels(dataset, name)) for name in categories[:_CATEGORIES_CHECKED]}
    cells = original.rows * len(original.columns)
    return Quality(
        complete=present / cells if cells else 1,
        unique=1 - cleaned.repeats.suspect / max(original.rows, 1),
        consistent=1 - cleaned.count("merge_spellings") / max(present, 1),
        missing=dict(sorted(missing.items(), key=lambda gaps: -gaps[1])),
        missing_share=sum(missing.values()) / max(dataset.rows * len(dataset.columns), 1),
        outliers=count_outliers(dataset, measures[:_MEASURES_CHECKED]),
        lookalikes={name: found for name, found in lookalikes.items() if found},
        negative={
            column.name: facts[column.name].min
            for column in dataset.with_role("measure")
            if column.meaning in NEVER_NEGATIVE and (facts[column.name].min or 0) < 0 < facts[column.name].max
        },
    )
