"""Decide what one column is, from its header and a sample of its values."""

import re
from http import HTTPStatus

import numpy as np
import pandas as pd

from data_agent.glossary import Concept, is_a, plural, senses
from data_agent.glossary.families import family, is_record, known_values
from data_agent.glossary.headers import Header, read_header
from data_agent.language import vocabulary
from data_agent.tables.dataset import Column, ColumnType, Nature, Role

_CODE = re.compile(r"(?=.*\d)[A-Za-z0-9_#:/.-]+")
_FEW_LABELS = 50
_LONGEST_LABEL = 60
# Words that end in "s" without being the plural of something counted.
_NOT_PLURAL = ("ss", "us", "is", "os", "as", "ics")
# Figures that were worked on, where "shipped" and "returned" count things.
_NOT_TALLIED = ("eed", "ized", "ised", "scaled", "adjusted", "weighted", "predicted", "expected", "observed")
_HTTP_STATUSES = [status.value for status in HTTPStatus]
_Verdict = tuple[str | None, Nature]  # a measure's meaning and nature
NATURES: dict[str | None, Nature] = {"sum": "flow", "mean": "level", "last": "balance", "increase": "counter"}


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
    is_code = "id_ending" in header.marks and not _counts_things(header)  # "part no" is no sum in any unit
    role = role or ("measure" if unit and not is_code else _number_role(header, numbers))
    if role != "measure":
        meaning = "year" if role == "category" and _are_years(header, numbers) else label
        return Column(name=name, type=kind, role=role, meaning=meaning)
    meaning, nature = _measure(header, numbers, unit)
    return Column(name=name, type=kind, role=role, nature=nature, meaning=meaning, unit=unit)


def is_money(column: Column) -> bool:
    if column.role != "measure" or column.unit == "%":
        return False
    named = family("numbers", column.meaning).get("money") or read_header(column.name).is_amount
    return bool(named) or _is_currency(column.unit)


def nature_of(concept: Concept) -> Nature:
    return NATURES.get(concept.aggregate, "level")


def _is_currency(unit: str | None) -> bool:
    return bool(unit) and (str(unit).lower() in known_values("currencies") or str(unit).endswith(("$", "元")))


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
    spread = len(np.unique(numbers)) >= 3 and header.words[-1:] != ("s",)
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
    if role := _role_as_id(header, distinct):
        return role
    if _are_years(header, numbers):
        return "category"
    if role := _role_as_label(header, numbers, distinct):
        return role
    is_measured = header.measure or "measured" in header.marks or len(numbers) < 10
    return "measure" if is_measured else _unnamed_role(header, numbers, distinct)


def _role_as_id(header: Header, distinct: int) -> Role | None:
    label, measure = header.label.meaning if header.label else None, header.measure
    if label in ("period", "year") and header.marks & {"id", "id_ending"} and distinct <= 366:
        return "category"
    if "id" in header.marks and not (measure and measure.end == len(header.words) > 1):
        return "id"
    if "id_ending" in header.marks and not _counts_things(header):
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
    if not header.label or header.label.concept.kind != "entity" or not header.others(header.label):
        return False
    has_money = header.measure is not None and header.measure.concept.unit == "money"
    return is_lopsided(numbers) and numbers.min() == 0 if not has_money else len(np.unique(numbers)) > 20


def is_lopsided(numbers: np.ndarray, least: float = 1.2) -> bool:
    """Amounts that add up vary more than their mean. Ages, scores and readings stay close to theirs."""
    if len(numbers) < 30 or numbers.min() < 0 or numbers.max() <= 1:
        return False
    scaled = numbers / numbers.max()
    return bool(scaled.std() > least * scaled.mean())


def _names_an_entity(header: Header) -> bool:
    return header.label is not None and header.label.concept.kind == "entity" and "id" not in header.marks


def _counts_things(header: Header) -> bool:
    """Whether "deaths no" is their number, where "invoice no" is a name."""
    return len(header.words) > 1 and (
        _is_plural(header.words[-2]) or bool(header.measure and header.measure.plural)
    )


def _is_a_small_count(header: Header, numbers: np.ndarray) -> bool:
    """ "Bedroom num" is how many, where "room num" is which."""
    if "id_ending" not in header.marks or len(header.words) != 2 or not 0 < numbers.max(initial=0) <= 20:
        return False
    named = (sense.concept for sense in senses((plural(header.words[0]),)) if sense.part == "noun")
    return (
        any(concept.kind == "measure" and concept.aggregate == "mean" for concept in named)
        and not header.label
    )


def _is_plural(word: str) -> bool:
    return len(word) > 3 and word.endswith("s") and not word.endswith(_NOT_PLURAL)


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
    if concept.kind == "entity":  # "match" numbers its rows, and "accident" counts from zero
        is_dense = numbers.max() - numbers.min() < 1.2 * distinct and distinct >= min(10, len(numbers))
        is_numbered = is_record(concept) and len(header.words) == 1 and distinct > _FEW_LABELS  # "flight"
        return bool(
            numbers.min() >= 1 and (is_dense or is_numbered or distinct == len(numbers) > _FEW_LABELS)
        )
    is_binary = numbers.min() == 0 and numbers.max() == 1 and label is None
    return distinct <= 20 and not is_binary and (numbers.max() < 100 or distinct <= len(numbers) / 2)


def _measure(header: Header, numbers: np.ndarray, unit: str | None) -> _Verdict:
    concept = header.measure.concept if header.measure and not _is_belied(header, numbers) else None
    meaning = header.measure.meaning if header.measure and concept else None
    nature = nature_of(concept) if concept else None
    if unit == "%" or "averaged" in header.marks:
        return ("rate" if unit == "%" and meaning != "discount" else meaning), "level"
    if _is_flag(header, numbers, meaning, nature):
        return "flag", "level"
    return (
        _as_counted_or_belied(header, numbers, concept, meaning)
        or _as_qualified(header, unit, meaning, nature)
        or (_for_its_concept(header, numbers, concept, meaning) if concept else None)
        or _as_named(header, numbers, unit, meaning, nature)
    )


def _is_flag(header: Header, numbers: np.ndarray, meaning: str | None, nature: Nature | None) -> bool:
    if not (len(numbers) > 0 and not (numbers % 1).any() and numbers.min() == 0 and numbers.max() == 1):
        return False
    is_tally = nature == "flow" and (
        meaning == "quantity"
        or header.words[-1] in ("count", "数")
        or "counted" in header.marks
        or _is_plural(header.words[-1])
    )
    return "flag" in header.marks or meaning == "amount" or (len(numbers) > 2 and not is_tally)


def _as_counted_or_belied(
    header: Header, numbers: np.ndarray, concept: Concept | None, meaning: str | None
) -> _Verdict | None:
    """A header may say that it counts, and the values may show that an amount's name heads no amount."""
    is_counted = "counted" in header.marks or ("id_ending" in header.marks and _counts_things(header))
    if is_counted and header.names("duration") and not header.names("hours_worked", "leave_days"):
        return "duration", "level"
    if concept and nature_of(concept) == "flow":
        if _are_fractions(concept, numbers):
            return "rate", "level"
        if _are_marks(numbers):
            return None, "level"
    if is_counted and meaning not in ("duration", "stock") and not (concept and concept.unit == "count"):
        return "count", "flow"
    return None


def _as_qualified(
    header: Header, unit: str | None, meaning: str | None, nature: Nature | None
) -> _Verdict | None:
    """A "discount amount" adds up though a discount does not, and a "unit cost" is a price."""
    is_amount = header.is_amount or _is_currency(unit)
    if meaning in ("discount", "rate") and is_amount and "rate" not in header.words:
        return meaning, "flow"
    is_per_unit = bool({"unit", "单"} & set(header.words[:1]))
    if nature == "flow" and is_per_unit and meaning in ("cost", "amount", "profit"):
        return "price", "level"
    return None


def _for_its_concept(
    header: Header, numbers: np.ndarray, concept: Concept, meaning: str | None
) -> _Verdict | None:
    """Changes, physical sizes and durations, each of which may be of either nature."""
    if concept.key == "change" and (numbers % 1).any() and np.quantile(np.abs(numbers), 0.99) < 10:
        return "rate", "level"  # so small a change is a ratio
    if concept.key == "discount" and len(numbers) and np.abs(numbers).max() > 100:
        return meaning, "flow"  # no percentage is so large
    is_total = "total" in header.marks
    if concept.aggregate == "mean" and concept.unit == "physical" and is_total and is_lopsided(numbers):
        return "quantity", "flow"  # "total weight"
    if concept.key == "duration" and (is_total or {"worked", "logged", "booked"} & set(header.words)):
        return meaning, "level" if {"years", "months"} & set(header.words) else "flow"
    return None


def _as_named(
    header: Header, numbers: np.ndarray, unit: str | None, meaning: str | None, nature: Nature | None
) -> _Verdict:
    if "question" in header.marks:
        return meaning, "level"
    in_currency = _is_currency(unit) or "converted" in header.marks or "in_bulk" in header.marks
    if nature and not (meaning == "value" and (in_currency or _is_worth(header))):
        return meaning, nature
    if in_currency or meaning:
        return "amount", "flow"
    return ("count", "flow") if _are_tallies(header, numbers) or "total" in header.marks else (None, "level")


def _are_marks(numbers: np.ndarray) -> bool:
    """Many different figures, all close to their mean, are scores or codes whatever heads them."""
    is_varied = (
        len(numbers) >= 200 and len(np.unique(numbers)) > 20 and numbers.min() >= 0 and numbers.max() < 1e5
    )
    return bool(is_varied and numbers.std() < 0.06 * numbers.mean())


def _are_fractions(concept: Concept, numbers: np.ndarray) -> bool:
    """Under "purchase frequency" or "unemployed", figures such as 0.25 and 3.9 are rates of them."""
    if len(numbers) < 30 or numbers.min() < 0 or (numbers % 1 != 0).mean() < 0.2:
        return False
    return bool(numbers.max() <= (1.5 if concept.unit == "money" else 20)) and concept.unit in (
        "money",
        "count",
    )


def _is_belied(header: Header, numbers: np.ndarray) -> bool:
    """Whether the values belie the header's word: a "view" from 0 to 4 is no count of views."""
    assert header.measure
    concept = header.measure.concept
    if concept.key == "amount" and header.words[0] == "total" and _is_plural(header.words[-1]):
        return True  # "total bags" are no money
    if is_a(concept.key, "coordinate"):  # the "long" of "long gun"
        return len(numbers) >= 30 and not (numbers % 1).any()
    if concept.aggregate == "mean" and header.measure.support < 0.5 and header.measure.plural:
        return len(numbers) >= 30 and not (numbers % 1).any() and numbers.max() > 100  # "page loads"
    if concept.aggregate != "sum" or concept.field == "general" or len(numbers) < 30:
        return False
    last = header.words[header.measure.end - 1]
    is_singular = last.isascii() and not last.endswith("s") and f"{last}s" in concept.en
    is_a_grade = is_singular and len(header.words) == 1 and 1 < numbers.max() <= 5
    # With nothing else of its field in the table, short words mislead, and so do counts that are not whole.
    is_short = last.isascii() and len(last) <= 3 and bool(header.others(header.measure))
    is_fraction = concept.unit == "count" and (numbers % 1 != 0).mean() > 0.5 and numbers.max() < 100
    is_code = (
        concept.unit == "money" and len(header.words) == 1 and not (numbers % 1).any() and numbers.max() < 200
    )
    is_code = is_code and len(np.unique(numbers)) < len(numbers) / 10
    is_a_ratio = concept.unit == "money" and abs(np.median(numbers)) < 10 and header.measure.support < 1.5
    is_a_ratio = is_a_ratio and not np.allclose(numbers, numbers.round(4), rtol=0, atol=1e-9)
    return is_a_grade or is_a_ratio or (header.measure.support < 0.5 and (is_short or is_fraction or is_code))


def _is_worth(header: Header) -> bool:
    """Whether "value" is what something is worth: a line item's, where a sensor's is a reading."""
    things = [match.concept for match in header.named if match.concept.kind == "entity"]
    return any(
        is_a(thing.key, "order", "order_line", "shipment", "contract", "product", "project")
        for thing in things
    )


def _are_tallies(header: Header, numbers: np.ndarray) -> bool:
    last = header.words[-1] if header.words else ""
    done = len(header.words) < 3 and len(last) > 5 and last.endswith("ed") and not last.endswith(_NOT_TALLIED)
    scale = bool(((numbers >= 1) & (numbers <= 10)).all())
    is_named = (
        (_is_plural(last) and (len(numbers) < 30 or np.median(numbers) < numbers.max()))
        or (done and numbers.max(initial=0) > 10)
        or last == "量"
    )
    return is_named and not scale and not (numbers % 1).any() and not (numbers < 0).any()
