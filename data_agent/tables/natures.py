"""What a measure is an amount of, and how it adds up: from its header, checked against its values."""

import numpy as np

from data_agent.glossary import Concept, is_a
from data_agent.glossary.families import known_values
from data_agent.glossary.headers import Header
from data_agent.glossary.words import has_plural_ending
from data_agent.tables.dataset import Nature

# Words that end in "s" without being the plural of something counted.
_NOT_PLURAL = ("os", "as", "ics")
# Figures that were worked on, where "shipped" and "returned" count things.
_NOT_TALLIED = ("eed", "ized", "ised", "scaled", "adjusted", "weighted", "predicted", "expected", "observed")
_Verdict = tuple[str | None, Nature]  # a measure's meaning and nature
NATURES: dict[str | None, Nature] = {"sum": "flow", "mean": "level", "last": "balance", "increase": "counter"}


def meaning_and_nature(header: Header, numbers: np.ndarray, unit: str | None) -> _Verdict:
    concept = header.measure.concept if header.measure and not _is_belied(header, numbers) else None
    meaning = header.measure.meaning if header.measure and concept else None
    nature = nature_of(concept) if concept else None
    if header.words[:2] == ("value", "per"):
        return "price", "level"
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


def nature_of(concept: Concept) -> Nature:
    return NATURES.get(concept.aggregate, "level")


def is_currency(unit: str | None) -> bool:
    return bool(unit) and (str(unit).lower() in known_values("currencies") or str(unit).endswith(("$", "元")))


def counts_from_zero(numbers: np.ndarray) -> bool:
    """Whether many are 0 and the rest run from small to large, as no codes or ids do."""
    rest = np.unique(numbers[numbers != 0])
    return bool(len(rest) > 10 and (numbers == 0).mean() > 0.3 and 0 < 10 * rest[0] < np.median(rest))


def is_lopsided(numbers: np.ndarray, least: float = 1.2) -> bool:
    """Amounts that add up vary more than their mean. Ages, scores and readings stay close to theirs."""
    if len(numbers) < 30 or numbers.min() < 0 or numbers.max() <= 1:
        return False
    scaled = numbers / numbers.max()
    return bool(scaled.std() > least * scaled.mean())


def counts_things(header: Header) -> bool:
    """Whether "deaths no" is their number, where "invoice no" is a name."""
    return len(header.words) > 1 and (
        _is_plural(header.words[-2]) or bool(header.measure and header.measure.plural)
    )


def _is_plural(word: str) -> bool:
    return has_plural_ending(word) and not word.endswith(_NOT_PLURAL)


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
    is_counted = "counted" in header.marks or ("id_ending" in header.marks and counts_things(header))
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
    is_amount = header.is_amount or is_currency(unit)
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
    in_currency = is_currency(unit) or "converted" in header.marks or "in_bulk" in header.marks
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
    is_a_ratio = concept.unit == "money" and header.measure.support < 1.5 and _are_quotients(numbers)
    is_a_ratio = is_a_ratio and header.measure.end - header.measure.start < 3  # a long name is no accident
    # With nothing else of its field in the table, short words mislead, and so do values of the wrong kind.
    is_short = last.isascii() and len(last) <= 3 and bool(header.others(header.measure))
    is_alone = header.measure.support < 0.5
    return is_a_grade or is_a_ratio or (is_alone and (is_short or _misfit(concept, header, numbers)))


def _are_quotients(numbers: np.ndarray) -> bool:
    """Small, and with more decimals than money has."""
    return abs(np.median(numbers)) < 10 and not np.allclose(numbers, numbers.round(4), rtol=0, atol=1e-9)


def _misfit(concept: Concept, header: Header, numbers: np.ndarray) -> bool:
    """Counts that are not whole, or money that is a few small codes."""
    if concept.unit == "count":
        return bool((numbers % 1 != 0).mean() > 0.5 and numbers.max() < 100)
    are_codes = (
        not (numbers % 1).any() and numbers.max() < 200 and len(np.unique(numbers)) < len(numbers) / 10
    )
    return concept.unit == "money" and len(header.words) == 1 and bool(are_codes)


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
