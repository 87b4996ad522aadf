"""Decide whether a column is an id, a date, a measure, a category or text, from its header and values."""

import re
from http import HTTPStatus

import numpy as np
import pandas as pd

from data_agent.glossary import Concept, plural, senses
from data_agent.glossary.families import family, is_record
from data_agent.glossary.headers import Header, read_header
from data_agent.language import vocabulary
from data_agent.tables.dataset import Column, ColumnType, Role
from data_agent.tables.natures import (
    counts_from_zero,
    counts_things,
    is_currency,
    is_lopsided,
    meaning_and_nature,
)

_CODE = re.compile(r"(?=.*\d)[A-Za-z0-9_#:/.-]+")
_FEW_LABELS = 50
_LONGEST_LABEL = 60
_HTTP_STATUSES = [status.value for status in HTTPStatus]


def infer_column(
    name: str,
    header: Header,
    kind: ColumnType,
    values: pd.Series,
    rows: int,
    unit: str | None,
    role: Role | None,
) -> Column:
    """`values` is a sample of a table of `rows` rows. A given `role` is kept."""
    label = header.label.meaning if header.label else None
    if kind == "datetime":
        return Column(name=name, type=kind, role=role or "date", meaning=header.date)
    if kind == "boolean":
        return Column(name=name, type=kind, role=role or "category", meaning="flag")
    if kind == "text":
        return Column(name=name, type=kind, role=role or _text_role(header, values, rows), meaning=label)
    numbers = values.to_numpy(dtype=float, na_value=np.nan)
    numbers = numbers[np.isfinite(numbers)]
    if role in (None, "measure") and not unit and _is_answer_on_a_scale(header, numbers):
        return Column(name=name, type=kind, role="measure", nature="level", meaning="rating")
    if role is None and _is_a_small_count(header, numbers):
        return Column(name=name, type=kind, role="measure", nature="level", meaning="count")
    is_code = "id_ending" in header.marks and not counts_things(header)  # "part no" is no sum in any unit
    role = role or ("measure" if unit and not is_code else _number_role(header, numbers))
    if role != "measure":
        meaning = "year" if role == "category" and _are_years(header, numbers) else label
        return Column(name=name, type=kind, role=role, meaning=meaning)
    meaning, nature = meaning_and_nature(header, numbers, unit)
    return Column(name=name, type=kind, role=role, nature=nature, meaning=meaning, unit=unit)


def is_money(column: Column) -> bool:
    if column.role != "measure" or column.unit == "%":
        return False
    is_amount = column.meaning != "count" and read_header(column.name).is_amount
    named = family("numbers", column.meaning).get("money") or is_amount
    return bool(named) or is_currency(column.unit)


def _text_role(header: Header, values: pd.Series, rows: int) -> Role:
    label = header.label.meaning if header.label else None
    if header.marks & {"id", "id_ending"} or label == "phone":
        return "id"
    codes, distinct = pd.factorize(values)
    counts = np.bincount(codes[codes >= 0])
    if not len(counts):
        return "category"
    examples = [str(value) for value in distinct[:100]]
    coded = all(_CODE.fullmatch(example) for example in examples)
    if coded and label in ("order", "customer", "employee"):
        return "id"
    # Chao's estimate of the distinct values in the whole table, from those seen once and twice.
    once, twice = int((counts == 1).sum()), int((counts == 2).sum())
    unseen = once * (once - 1) / (2 * (twice + 1)) if rows > len(values) else 0
    variety = (len(counts) + unseen) / (counts.sum() * rows / len(values))
    if variety > 0.5 and label in ("comment", "email", "url", "address"):
        return "text"
    if variety > 0.9 and coded and len(counts) >= 20 and label not in ("period", "year"):
        return "id"
    if variety > 0.5 and len(counts) > _FEW_LABELS:
        return "id" if label == "code" else "text"
    wordy = sum(map(len, examples)) / len(examples) > _LONGEST_LABEL
    return "text" if wordy and (len(counts) > _FEW_LABELS or variety > 0.5) else "category"


def _is_answer_on_a_scale(header: Header, numbers: np.ndarray) -> bool:
    """The words of a question do not name its answer: "How do you rate our sales team?"."""
    is_asked = "question" in header.marks and not {"many", "much", "几", "少"} & set(header.words)
    is_scale = len(numbers) and not (numbers % 1).any() and np.median(numbers) <= 10 and numbers.max() > 1
    is_stated = (
        "scaled" in header.marks
        and len(numbers)
        and numbers.max() <= 10
        and not header.names("age", "age_group")
    )
    return bool((is_asked or is_stated) and is_scale)


def _is_a_span_of_time(header: Header, numbers: np.ndarray) -> bool:
    """In "visits last year", the period says when they were counted, and is not what the column holds."""
    label = header.label
    if not label or label.meaning not in ("year", "period") or label.start < 2:
        return False
    is_relative = header.words[label.start - 1] in vocabulary("columns")["values"]["relative_periods"]
    return is_relative and not ((numbers >= 1900) & (numbers <= 2200)).all()


def _are_years(header: Header, numbers: np.ndarray) -> bool:
    if not len(numbers) or (numbers % 1).any():
        return False
    if header.label and header.label.meaning == "year" and header.names_a_label:
        return not _is_a_span_of_time(header, numbers)
    dated = header.date in ("birth", "signup") or "yearly" in header.marks
    timed = not header.measure or header.measure.meaning == "duration"
    if dated and timed:
        return bool(numbers.max() >= 1000 and (numbers[numbers != 0] >= 1000).all() and numbers.max() <= 2200)
    if header.event and len(header.words) == 1 and numbers.min() >= 1800 and numbers.max() <= 2050:
        return True  # "opened"
    is_a_pair = np.ptp(numbers) == 1 and len(numbers) >= 30  # this year and the last
    spread = (is_a_pair or len(np.unique(numbers)) >= 3) and header.words[-1:] != ("s",)
    is_early = bool({"earliest", "latest", "first", "last"} & set(header.words[:1]))
    return (timed or is_early) and spread and bool(numbers.min() >= 1900 and numbers.max() <= 2050)


def _number_role(header: Header, numbers: np.ndarray) -> Role:
    if header.words[-1:] == ("date",) and "to_date" not in header.marks:
        return "category"  # dates in a code of their own
    if (numbers % 1).any() or header.marks & {"counted", "averaged"}:
        return "id" if header.words[-1:] == ("id",) else "measure"
    distinct = len(np.unique(numbers))
    is_binary = len(numbers) > 2 and distinct <= 2 and numbers.min() == 0 and numbers.max() <= 1
    if is_binary and ("flag" in header.marks or _names_an_entity(header)):
        return "measure"  # "is member"
    if header.words[-1:] in (("num",), ("number",)) and _span_magnitudes(numbers):
        return "measure"  # "borrower num" is how many
    if role := _role_as_id(header, distinct):
        return role
    if _are_years(header, numbers):
        return "category"
    if role := _role_as_label(header, numbers, distinct):
        return role
    is_measured = header.measure or "measured" in header.marks or len(numbers) < 10
    return "measure" if is_measured else _unnamed_role(header, numbers, distinct)


def _span_magnitudes(numbers: np.ndarray) -> bool:
    """Counts run smoothly from small to large, where ids have one or two lengths."""
    if not is_lopsided(numbers):
        return False
    low, middle, high = np.quantile(numbers, [0.1, 0.5, 0.9])
    return bool(4 * low < middle and 4 * middle < high)


def _role_as_id(header: Header, distinct: int) -> Role | None:
    label, measure = header.label.meaning if header.label else None, header.measure
    if label in ("period", "year") and header.marks & {"id", "id_ending"} and distinct <= 366:
        return "category"
    if "id" in header.marks and not (measure and measure.end == len(header.words) > 1):
        return "id"
    if "id_ending" in header.marks and not counts_things(header):
        return "category" if label in ("period", "year", "code") else "id"
    return None


def _role_as_label(header: Header, numbers: np.ndarray, distinct: int) -> Role | None:
    if not header.label:
        return None
    label = header.label.meaning
    if header.words[-1:] == ("code",) and distinct <= _FEW_LABELS and not header.measure:
        return "category"  # "country code" is one phrase of the glossary, so it bears no mark of an id
    is_labelled = header.names_a_label and not _are_amounts(header, numbers)
    if is_labelled and _fits_label(header, numbers, distinct):
        keyed = label in ("order", "customer", "employee", "phone")
        is_thing = label in ("product", "supplier", "device") or is_record(header.label.concept)
        many = distinct > _FEW_LABELS and (distinct == len(numbers) or is_thing)
        return "id" if keyed or (many and label != "period") else "category"
    return None


def _are_amounts(header: Header, numbers: np.ndarray) -> bool:
    """Whether numbers under a thing's name are how many of it, or how much."""
    if not header.label or header.label.concept.kind != "entity":
        return False
    if not header.others(header.label):
        return counts_from_zero(numbers)
    has_money = header.measure is not None and header.measure.concept.unit == "money"
    return is_lopsided(numbers) and numbers.min() == 0 if not has_money else len(np.unique(numbers)) > 20


def _names_an_entity(header: Header) -> bool:
    return header.label is not None and header.label.concept.kind == "entity" and "id" not in header.marks


def _is_a_small_count(header: Header, numbers: np.ndarray) -> bool:
    """ "Bedroom num" is how many, where "room num" is which."""
    if "id_ending" not in header.marks or len(header.words) != 2 or not 0 < numbers.max(initial=0) <= 20:
        return False
    named = (sense.concept for sense in senses((plural(header.words[0]),)) if sense.part == "noun")
    return (
        any(concept.kind == "measure" and concept.aggregate == "mean" for concept in named)
        and not header.label
    )


def _unnamed_role(header: Header, numbers: np.ndarray, distinct: int) -> Role:
    is_http = (numbers == 200).any() and np.isin(numbers, _HTTP_STATUSES).all() and (numbers % 100).any()
    if distinct > 1 and is_http:
        return "category"
    is_dense = distinct == len(numbers) >= 30 and np.ptp(numbers) < 1.05 * distinct
    is_index = (
        header.words[:1] in (("column",), ("unnamed",))
        and numbers[0] in (0, 1)
        and (np.diff(numbers) > 0).mean() > 0.9
    )
    row_numbers = is_dense or is_index or (numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all()))
    # Card and account numbers: long, and all of one length.
    long_codes = numbers.min() >= 1e10 and len(str(int(numbers.min()))) == len(str(int(numbers.max())))
    return "id" if row_numbers or (long_codes and header.words[-1:] != ("total",)) else "measure"


def _fits_label(header: Header, numbers: np.ndarray, distinct: int) -> bool:
    """Whether the values bear out a header that could also head a figure: "level", "online store"."""
    assert header.label
    label, concept = header.label.meaning, header.label.concept
    is_head = header.label.end == len(header.words) or label == "code"
    if _is_a_span_of_time(header, numbers) or not (is_head or header.is_qualified(header.label)):
        return False
    if not is_head:
        return concept.kind == "label" and (distinct <= _FEW_LABELS or label == "period")
    if concept.kind == "entity" and (header.others(header.label) or "total" in header.marks) and len(numbers):
        # "Ship to customer" recurs, and "casual rider" is a different count each day.
        return "total" not in header.marks and (distinct <= len(numbers) / 2 or distinct == len(numbers))
    if label in ("code", "phone", "order", "customer", "employee", "product", "status") or not len(numbers):
        return True
    if label == "period":
        return numbers.max() <= 366 or numbers.min() >= 190001
    if family("labels", label).get("entity"):
        return distinct <= len(numbers) / 2 or numbers.max() <= 2 * len(numbers)
    if concept.kind == "entity":
        return _number_things(header, concept, numbers, distinct)
    is_binary = numbers.min() == 0 and numbers.max() == 1 and label is None
    return distinct <= 20 and not is_binary and (numbers.max() < 100 or distinct <= len(numbers) / 2)


def _number_things(header: Header, thing: Concept, numbers: np.ndarray, distinct: int) -> bool:
    """ "Match" numbers its rows, where "accident" counts from zero."""
    is_dense = numbers.max() - numbers.min() < 1.2 * distinct and distinct >= min(10, len(numbers))
    is_numbered = is_record(thing) and len(header.words) == 1 and distinct > _FEW_LABELS  # "flight"
    return bool(numbers.min() >= 1 and (is_dense or is_numbered or distinct == len(numbers) > _FEW_LABELS))
