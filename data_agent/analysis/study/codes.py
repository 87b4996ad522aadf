"""The column of names that stands next to a column of codes."""

from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import profile, sample

_NEARLY_ALL = 0.9  # a firm may have two codes
_CODED = 0.5  # of a label's characters are digits


def names_beside(dataset: Dataset, codes: str) -> str | None:
    """The next column, if it is in words and each code has its own entry there."""
    following = dataset.names[dataset.names.index(codes) + 1 :][:1]
    if not following or dataset.column(following[0]).type != "text":
        return None
    pairs = sample(dataset)[[codes, *following]].dropna(subset=codes).drop_duplicates()
    own, names = (pairs[name] for name in pairs)
    if (
        len(pairs) < 3
        or not own.is_unique
        or names.isna().any()
        or names.nunique() < _NEARLY_ALL * len(pairs)
    ):
        return None
    own_digits, digits = (
        text.str.count(r"\d") / text.str.len() for text in (own.astype(str), names.astype(str))
    )
    return following[0] if own_digits.median() >= _CODED > digits.median() else None


def by_name(dataset: Dataset, column: str) -> str:
    """The names in place of the codes, where both make the same groups."""
    names, facts = names_beside(dataset, column), profile(dataset)
    return names if names and facts[names].distinct == facts[column].distinct else column
