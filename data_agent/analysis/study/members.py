"""The customers, patients or stores that a table's rows repeat for, so that tests can allow for them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from data_agent.analysis.stats.additive_model import share_explained
from data_agent.analysis.stats.dependence import FEWEST_MEMBERS, INDEPENDENT, DesignEffect, Members
from data_agent.analysis.study.aftermath import tells_outcome
from data_agent.analysis.study.cases import local_rows
from data_agent.analysis.study.subjects import read_rows
from data_agent.glossary import is_a
from data_agent.language import Language, say, vocabulary
from data_agent.language.formats import format_p_value
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import labels, sample

MEMBER_ROWS = 100_000  # that a design effect is taken from
_MANY_MEMBERS = 20  # fewer regions or teams than this are all that there are, and no sample of them
_MOST_KEYS = 4
_MOST_NAME_WORDS = 3  # longer texts are remarks or questions, and name nobody
_RESTATES = 0.8  # of the variance


def member_keys(dataset: Dataset) -> dict[str, int]:
    """Columns that may say whose a row is, each with the fewest members that would make it so."""

    def find() -> dict[str, int]:
        unique = {entity.key for entity in dataset.card.entities if entity.is_row}
        names = (name for name in dataset.names if name in dataset.card.columns and name not in unique)
        fewest = {name: least for name in names if (least := _fewest_members(dataset, name))}
        likely = [name for name, least in fewest.items() if sample(dataset)[name].nunique() >= least]
        return {name: fewest[name] for name in sorted(likely, key=fewest.__getitem__)}

    return dataset.memo("member keys", find)


def _fewest_members(dataset: Dataset, name: str) -> int | None:
    card, words = dataset.card, vocabulary("statistics")
    column, concept = dataset.column(name), card.columns[name].concept
    if column.type not in ("text", "integer") or is_a(concept, *words["never_sampled"]):
        return None
    if card.columns[name].order:  # "Room service" holds marks from Poor to Good, and no rooms
        return None
    if column.role == "id" or name.strip().lower() in words["studied"]:
        return FEWEST_MEMBERS
    if len(name.split()) > _MOST_NAME_WORDS:  # a question about a shop is no list of shops
        return None
    if column.role != "measure" and is_a(concept, *words["sampled"]):
        return FEWEST_MEMBERS
    if column.role == "category" and column.type == "text" and concept is None:
        words_long = np.mean([len(label.split()) for label in labels(dataset, name)] or [0])
        return _MANY_MEMBERS if words_long <= _MOST_NAME_WORDS else None
    is_entity = any(entity.key == name for entity in card.entities)
    return _MANY_MEMBERS if is_entity or (card.is_summary and is_a(concept, "location")) else None


def members_in(dataset: Dataset, rows: pd.DataFrame, tested: int | None = None) -> Members:
    """Of these rows. `tested` is the number that the test rests on, if they are only a sample of those."""
    codes = {}
    for key in member_keys(dataset):
        code, found = pd.factorize(rows[key])
        if len(found) < len(code) - (gaps := code < 0).sum():
            codes[key] = np.where(gaps, len(found) + np.cumsum(gaps) - 1, code)  # a gap is nobody else's
    coverage = min(len(rows) / tested, 1) if tested else 1
    return Members(dict(list(codes.items())[:_MOST_KEYS]), coverage)


def with_members(
    dataset: Dataset, columns: Sequence[str], limit: int = MEMBER_ROWS
) -> tuple[pd.DataFrame, Members]:
    """These columns, as `read_rows` gives them, and whose the rows are."""
    rows = read_rows(dataset, [*columns, *member_keys(dataset)], limit)
    return rows[list(dict.fromkeys(columns))], members_in(dataset, rows, dataset.rows)


@dataclass(frozen=True)
class GroupedValues:
    """A column beside the groups that are compared in it."""

    members: Members
    values: pd.Series
    groups: pd.Series

    def effect(self, compared: Sequence[object]) -> DesignEffect:
        """On a comparison of these groups, or on the mean of a single one."""
        inside = (self.groups.isin(compared) & self.values.notna()).to_numpy()
        members, values = self.members.among(inside), self.values[inside]
        if len(compared) == 1:
            return members.of_mean(values)
        return members.of_groups(values, pd.factorize(self.groups[inside])[0])


def grouped_values(dataset: Dataset, column: str, by: str, *, ranked: bool = False) -> GroupedValues | None:
    """None where rows repeat for nobody."""
    if not member_keys(dataset):
        return None
    rows, members = with_members(dataset, [column, by])
    return (
        GroupedValues(members, rows[column].rank() if ranked else rows[column], rows[by]) if members else None
    )


def sampled_members(dataset: Dataset, *, for_all_rows: bool = False) -> Members:
    """Of the table's sample: for a test on that sample, or else `for_all_rows`."""
    members = dataset.memo("members", lambda: members_in(dataset, sample(dataset), dataset.rows))
    return members if for_all_rows else replace(members, coverage=1)


def respondents(dataset: Dataset) -> Members:
    """For a level over all rows. A few sites are the ones that it describes, and no sample of others."""
    members, columns = sampled_members(dataset, for_all_rows=True), dataset.card.columns

    def is_sampled(key: str) -> bool:
        concept = columns[key].concept
        is_person = concept is None or is_a(concept, "person", "customer", "name", "email", "phone")
        return is_person or sample(dataset)[key].nunique() >= _MANY_MEMBERS

    return replace(members, codes={key: code for key, code in members.codes.items() if is_sampled(key)})


def against_rest(dataset: Dataset, values: pd.Series, by: str, label: object) -> DesignEffect:
    """On one group's gap from all the table's other rows. `values` are those of its sample."""
    members = sampled_members(dataset, for_all_rows=True)
    codes, groups = pd.factorize(sample(dataset)[by])
    if not members or label not in list(groups):
        return INDEPENDENT
    return members.of_groups(values, codes, marked=list(groups).index(label))


def telling_split(local: Dataset, values: np.ndarray, columns: Sequence[str], alpha: float) -> str | None:
    """The column whose groups differ most in `values`, if that is beyond chance, not slight, and no
    restatement of them.
    """
    rows, known = local_rows(local), ~np.isnan(values)
    real: dict[str, float] = {}
    needed = alpha / max(len(columns), 1)
    for name in (name for name in columns if not tells_outcome(local.card, name)):
        codes, groups = pd.factorize(rows[name], use_na_sentinel=False)
        share, p_value = share_explained(codes[known], values[known])
        if p_value < needed and 0.005 < share < _RESTATES:
            effect = members_in(local, rows).of_groups(pd.Series(values, dtype=float), codes)
            real |= {name: share} if effect.p_value(p_value, len(groups) - 1) < needed else {}
    return max(real, key=real.__getitem__, default=None)


def member_notes(effect: DesignEffect, plain_p_value: float, language: Language) -> list[str]:
    words = {"key": effect.key, "times": f"{effect.inflation:,.1f}", "p": format_p_value(plain_p_value)}
    return [say("statistics.repeated_rows", language, **words)] if effect else []
