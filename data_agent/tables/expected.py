"""What the wording of a table's headers leads one to expect, and the natures that it settles."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from data_agent.glossary.expectations import PANEL, ColumnExpectation, Expectation, Shape, expect
from data_agent.glossary.headers import Header
from data_agent.tables.dataset import Column, Nature
from data_agent.tables.natures import counts_from_zero, is_lopsided

_SURE, _CERTAIN = 0.85, 0.95
_MOST_CODES = 50  # more are ids


def expectation_of(columns: Sequence[Column], titles: Sequence[str]) -> Expectation:
    return expect(tuple((column.name, _shape(column)) for column in columns), tuple(titles[:1]))


def _shape(column: Column) -> Shape:
    if column.meaning == "flag":
        return "flag"
    return "number" if column.is_numeric else "date" if column.type == "datetime" else "text"


def as_expected(
    columns: Sequence[Column], headers: Mapping[str, Header], sample: pd.DataFrame, titles: Sequence[str]
) -> list[Column]:
    """Numbers that the glossary leaves open become codes or amounts, where the headers make that sure."""
    expected = expectation_of(columns, titles)
    is_panel = expected.nouns.get(PANEL, 0) > _SURE
    return [
        _settled(column, headers[column.name], sample[column.name], expected.columns[column.name], is_panel)
        if column.nature and column.meaning != "flag" and not column.unit
        else column
        for column in columns
    ]


def unlikely_amounts(columns: Sequence[Column], titles: Sequence[str]) -> set[str]:
    """Those surely levels or codes. Of a word that it has never met, the network is sure of neither."""
    expected = expectation_of(columns, titles).columns
    return {name for name, own in expected.items() if max(own.is_level, own.is_code) > _SURE}


def _settled(
    column: Column, header: Header, values: pd.Series, expected: ColumnExpectation, is_panel: bool
) -> Column:
    numbers = values.dropna().to_numpy(dtype=float)
    if len(numbers) < 30 or header.marks & {"averaged", "question"}:
        return column
    if _holds_codes(column, header, numbers, expected):
        role = "id" if len(np.unique(numbers)) > _MOST_CODES else "category"
        return Column(name=column.name, type=column.type, role=role)
    if column.nature == "level" and _adds_up(column, header, numbers, expected):
        meaning = header.measure and header.measure.meaning
        return column.model_copy(update={"nature": "flow", "meaning": meaning})
    if column.nature == "flow":
        return column.model_copy(update={"nature": _of_a_total(column, header, numbers, expected, is_panel)})
    return column


def _holds_codes(column: Column, header: Header, numbers: np.ndarray, expected: ColumnExpectation) -> bool:
    is_qualified = header.label is not None and header.is_qualified(header.label)  # "reason for absence"
    is_open = is_qualified or not (header.measure or column.meaning)
    is_open = is_open and not counts_from_zero(numbers)
    return bool(expected.is_code > _SURE and is_open and not (numbers % 1).any() and numbers.min() >= 0)


def _adds_up(column: Column, header: Header, numbers: np.ndarray, expected: ColumnExpectation) -> bool:
    concept = header.measure.concept if header.measure else None
    if concept is None or concept.key == "value":
        is_open = is_lopsided(numbers, 0.4)
    else:  # the capacities of plants add up, and the areas of flats do not
        is_open = concept.aggregate == "sum" or (concept.unit == "physical" and is_lopsided(numbers, 0.7))
    is_sure = expected.adds_up > (_SURE if concept else _CERTAIN)
    return bool(is_sure and is_open and column.meaning != "duration" and np.abs(numbers).max() > 5)


def _of_a_total(
    column: Column, header: Header, numbers: np.ndarray, expected: ColumnExpectation, is_panel: bool
) -> Nature:
    """The glossary knows "invoice amount" whole, and of "claims outstanding at the end" only a word."""
    measure = header.measure
    if measure is None or len(header.others(measure)) > 1 + (not column.name.isascii()):
        is_vague = measure is not None and measure.concept.key in ("count", "amount")
        if is_panel and expected.is_level > (_SURE if is_vague else _CERTAIN):
            return "balance"
        if expected.is_level + expected.is_code > _CERTAIN:
            return "level"
    # A small count that no row is without describes the row: the rooms of a flat.
    is_a_trait = column.meaning == "count" and numbers.max() < 100 and np.median(numbers) >= 1
    is_a_trait = is_a_trait and not header.marks & {"counted", "total"}
    return "level" if is_a_trait and expected.is_level > 0.5 else "flow"
