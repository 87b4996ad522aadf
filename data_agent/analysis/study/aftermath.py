"""Columns that are filled in once an outcome has happened, and so cannot have led to it."""

import re

import numpy as np
import pandas as pd

from data_agent.glossary import is_a
from data_agent.language import vocabulary
from data_agent.meaning.card import Card

_FEWEST_ROWS = 10
_NEARLY_ALL = 0.97
_BLANKS_GAP = 0.5  # between the outcome's rates with and without a value
_NEARLY_DECIDES = 0.8  # the same, for a column that most rows have


def tells_outcome(card: Card, column: str) -> bool:
    """Whether a column says what became of a row, where others say what it is."""
    is_status = is_a(card.columns[column].concept, "status", "outcome", "stage", "reason")
    return is_status or any(column in event.columns and event.concept for event in card.events)


def follows_outcome(values: pd.Series, outcome: np.ndarray) -> bool:
    """`outcome` is 1, 0 or NaN for each row. A refund's size, a leaver's reason or an offer to come back
    is blank, zero or "no" until the outcome; a group that is merely at high risk has a label like any other.
    """
    is_known = ~np.isnan(outcome)
    if not is_known.all():
        values, outcome = values[is_known], outcome[is_known]
    is_given = values.notna().to_numpy()
    if _has_both_sides(is_given):
        given, blank = outcome[is_given].mean(), outcome[~is_given].mean()
        if abs(given - blank) >= (_BLANKS_GAP if is_given.mean() < 0.5 else _NEARLY_DECIDES):
            return True
    is_set = _is_set(values)
    return _has_both_sides(is_set) and bool(outcome[is_set].mean() >= _NEARLY_ALL > outcome.mean() + 0.2)


def may_follow(values: pd.Series, outcome: np.ndarray) -> tuple[float, float] | None:
    """The outcome's rates with and without a value, if they are far apart.

    An offer that goes mostly to leavers looks so, and so does a strong cause. No figure tells them apart.
    """
    is_set = _is_set(values)
    if not _has_both_sides(is_set):
        return None
    with_it, without = float(outcome[is_set].mean()), float(outcome[~is_set].mean())
    return (with_it, without) if with_it - without >= _BLANKS_GAP else None


def _is_set(values: pd.Series) -> np.ndarray:
    """The rows that hold something other than a blank, a zero or a "no"."""
    codes, labels = pd.factorize(values)
    nothing = vocabulary("reading")["nothing"]
    if values.dtype.kind in "fiubM":  # no time equals zero
        is_nothing = labels == 0
    else:
        is_nothing = [bool(re.fullmatch(nothing, str(label))) for label in labels.tolist()]
    return ~np.append(np.asarray(is_nothing, bool), True)[codes]


def _has_both_sides(flags: np.ndarray) -> bool:
    return _FEWEST_ROWS <= flags.sum() <= len(flags) - _FEWEST_ROWS
