"""Decide what one column is, from its header and a sample of its values."""

import re
from http import HTTPStatus

import numpy as np
import pandas as pd

from data_agent.tables.dataset import Column, ColumnType, Nature, Role
from data_agent.tables.headers import Header, concept, known_values, read_header

_CODE = re.compile(r"(?=.*\d)[A-Za-z0-9_#:/.-]+")
_FEW_LABELS = 50
_LONGEST_LABEL = 60
# Words that end in "s" without being the plural of something counted.
_NOT_PLURAL = ("ss", "us", "is", "os", "as", "ics")
# Figures that were worked on, where "shipped" and "returned" count things.
_NOT_TALLIED = ("eed", "ized", "ised", "scaled", "adjusted", "weighted", "predicted", "expected", "observed")
_HTTP_STATUSES = [status.value for status in HTTPStatus]


def infer_column(
    name: str, kind: ColumnType, values: pd.Series, rows: int, unit: str | None, role: Role | None
) -> Column:
    """`values` is a sample of a table of `rows` rows. A given `role` is kept."""
    header = read_header(name)
    label = header.label.concept if header.label else None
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
    role = role or ("measure" if unit else _number_role(header, numbers))
    if role != "measure":
        meaning = "year" if role == "category" and _are_years(header, numbers) else label
        return Column(name=name, type=kind, role=role, meaning=meaning)
    meaning, nature = _measure(header, numbers, unit)
    return Column(name=name, type=kind, role=role, nature=nature, meaning=meaning, unit=unit)


def is_money(column: Column) -> bool:
    if column.role != "measure" or column.unit == "%":
        return False
    named = concept("numbers", column.meaning).get("money") or read_header(column.name).amount
    return bool(named) or _is_currency(column.unit)


def _is_currency(unit: str | None) -> bool:
    return bool(unit) and (str(unit).lower() in known_values("currencies") or str(unit).endswith(("$", "元")))


def _text_role(header: Header, values: pd.Series, rows: int) -> Role:
    label = header.label.concept if header.label else None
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
    return bool(is_asked and is_scale)


def _are_years(header: Header, numbers: np.ndarray) -> bool:
    if not len(numbers) or (numbers % 1).any():
        return False
    if header.label and header.label.concept == "year" and header.names_a_label:
        return True
    dated = header.date in ("birth", "signup") or "yearly" in header.marks
    timed = not header.number or header.number.concept == "duration"
    if dated and timed:
        return bool(numbers.min() >= 1000 and numbers.max() <= 2200)
    spread = len(np.unique(numbers)) >= 3 and header.words[-1:] != ("s",)
    return timed and spread and bool(numbers.min() >= 1900 and numbers.max() <= 2050)


def _number_role(header: Header, numbers: np.ndarray) -> Role:
    if (numbers % 1).any() or header.marks & {"counted", "averaged"}:
        return "id" if header.words[-1:] == ("id",) else "measure"
    distinct = len(np.unique(numbers))
    unique = distinct == len(numbers)
    label = header.label.concept if header.label else None
    if "id" in header.marks and not (header.number and header.number.end == len(header.words) > 1):
        return "id"
    if "id_ending" in header.marks and not (header.number and header.number.plural):
        return "category" if label in ("period", "year", "code") else "id"
    if _are_years(header, numbers):
        return "category"
    if header.names_a_label and _fits_label(header, numbers, distinct):
        keyed = label in ("order", "customer", "employee", "phone")
        many = distinct > _FEW_LABELS and (unique or label in ("product", "supplier", "device"))
        return "id" if keyed or (many and label != "period") else "category"
    if header.number or len(numbers) < 10:
        return "measure"
    if (
        distinct > 1
        and (numbers == 200).any()
        and np.isin(numbers, _HTTP_STATUSES).all()
        and (numbers % 100).any()
    ):
        return "category"
    row_numbers = numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
    # Card and account numbers: long, and all of one length.
    long_codes = numbers.min() >= 1e10 and len(str(int(numbers.min()))) == len(str(int(numbers.max())))
    return "id" if row_numbers or (long_codes and header.words[-1:] != ("total",)) else "measure"


def _fits_label(header: Header, numbers: np.ndarray, distinct: int) -> bool:
    """Whether the values bear out a header that could also head a figure: "level", "online store"."""
    assert header.label
    label = header.label.concept
    if header.label.end < len(header.words) and label != "code":
        return False
    if label in ("code", "phone", "order", "customer", "employee", "product", "status"):
        return True
    if label == "period":
        return not len(numbers) or numbers.max() <= 366 or numbers.min() >= 190001
    if concept("labels", label).get("entity"):
        return distinct <= len(numbers) / 2 or not len(numbers) or numbers.max() <= 2 * len(numbers)
    return distinct <= 20 and (not len(numbers) or numbers.max() < 100 or distinct <= len(numbers) / 2)


def _measure(header: Header, numbers: np.ndarray, unit: str | None) -> tuple[str | None, Nature]:
    meaning = header.number.concept if header.number else None
    nature: Nature | None = concept("numbers", meaning).get("nature")
    whole = not (numbers % 1).any()
    if unit == "%" or "averaged" in header.marks:
        return ("rate" if unit == "%" and meaning != "discount" else meaning), "level"
    binary = whole and len(numbers) > 0 and numbers.min() == 0 and numbers.max() == 1
    if binary and ("flag" in header.marks or (nature != "flow" and len(numbers) > 2) or meaning == "amount"):
        return "flag", "level"
    if "counted" in header.marks and meaning not in ("duration", "stock"):
        return "count", "flow"
    if (
        meaning in ("discount", "rate")
        and (header.amount or _is_currency(unit))
        and "rate" not in header.words
    ):
        return meaning, "flow"
    if (
        nature == "flow"
        and {"unit", "单"} & set(header.words[:1])
        and meaning in ("cost", "amount", "profit")
    ):
        return "price", "level"
    if "question" in header.marks:
        return meaning, "level"
    if nature and not (meaning == "value" and _is_currency(unit)):
        return meaning, nature
    if _is_currency(unit):
        return "amount", "flow"
    last = header.words[-1] if header.words else ""
    plural = len(last) > 3 and last.endswith("s") and not last.endswith(_NOT_PLURAL)
    done = len(header.words) < 3 and len(last) > 5 and last.endswith("ed") and not last.endswith(_NOT_TALLIED)
    scale = bool(((numbers >= 1) & (numbers <= 10)).all())
    counts = (
        whole
        and not scale
        and not (numbers < 0).any()
        and (plural or (done and numbers.max(initial=0) > 10) or last == "量")
    )
    return ("count", "flow") if counts or "total" in header.marks else (None, "level")
