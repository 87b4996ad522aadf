"""What a table's title, or its one unit, says of figures whose headers say nothing."""

from collections.abc import Sequence

import pandas as pd

from data_agent.glossary.headers import Header, names_a_period, read_header
from data_agent.tables.dataset import Column
from data_agent.tables.natures import nature_of

_FEWEST_ALIKE = 5


def named_by_title(columns: list[Column], sample: pd.DataFrame, titles: Sequence[str]) -> list[Column]:
    """Under "value", "2023" or "08:30" is whatever the table's one unit, or else its title, says."""
    bare = {c.name for c in columns if c.nature and c.unit != "%" and is_bare(c)}
    # Many columns that name no measure are its places or its products: "sales by warehouse".
    unnamed = {c.name for c in columns if c.nature and not (c.meaning or c.unit)}
    is_spread = len(unnamed) >= max(_FEWEST_ALIKE, 0.7 * sum(bool(c.nature) for c in columns))
    bare |= unnamed if is_spread else set()
    if not bare:
        return columns
    found = stated_measure(columns, sample, titles)
    if not found or not found.measure:
        return columns
    nature = "level" if "averaged" in found.marks else nature_of(found.measure.concept)
    return [
        c.model_copy(update={"nature": nature, "meaning": found.measure.meaning}) if c.name in bare else c
        for c in columns
    ]


def stated_measure(columns: Sequence[Column], sample: pd.DataFrame, titles: Sequence[str]) -> Header | None:
    holders = [c.name for c in columns if c.meaning in ("unit", "metric") and c.role == "category"]
    labels = [sample[name].dropna().unique() for name in holders]
    if any(len(held) > 1 for held in labels):
        return None
    return measure_in([str(label) for held in labels for label in held]) or measure_in(titles)


def is_bare(column: Column) -> bool:
    """Whether a measure's header leaves out what it measures."""
    header = read_header(column.name)
    is_value = header.measure is not None and header.measure.concept.key == "value"
    return names_a_period(column.name) or (
        is_value and not header.others(header.measure) and len(header.named) < 2
    )


def measure_in(texts: Sequence[str]) -> Header | None:
    """The last that plainly names a measure, since a title says more than a file's name."""
    for header in map(read_header, reversed(texts)):
        concept = header.measure.concept if header.measure else None
        if (
            concept
            and concept.key not in ("duration", "value")
            and (concept.lead > 1 or concept.field == "general")
        ):
            return header
    return None
