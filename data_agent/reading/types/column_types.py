"""Decide each column's type and format, on all of its cells at once."""

import re
from collections import Counter
from concurrent.futures import Executor
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_agent.core.errors import DataAgentError
from data_agent.glossary.families import is_record
from data_agent.glossary.headers import read_header
from data_agent.language import vocabulary
from data_agent.language.text import list_choices
from data_agent.reading.decisions import ColumnReading, Doubt, NumberFormat, TimeFormat
from data_agent.reading.layout.cell_kinds import cell_kind
from data_agent.reading.options import ReadOptions
from data_agent.reading.types import codes, durations, numbers, times
from data_agent.reading.types.cells import Cells, mask, matches, spread
from data_agent.reading.types.centuries import ROC, choose_century, is_roc
from data_agent.reading.types.conventions import (
    Conventions,
    choose_decimal,
    choose_order,
    find_conventions,
    open_decimal,
    open_order,
)
from data_agent.reading.types.date_orders import holds_weekdays
from data_agent.reading.types.days import ROC_ERA, ROC_FIGURES, may_lack_years
from data_agent.reading.types.values import is_one_of, truth_values
from data_agent.reading.words import is_id_name, is_named, listed

Family = Literal["number", "datetime", "boolean", "text", "code", "duration"]

_BOUND = r"^([<>≤≥]=? ?[\d.]+|[\d.]+ ?\+|\d+ ?(-|to) ?\d+)$"
_RECURRING = 3  # rows; a word in fewer may be a slip
_LIKE_A_VERSION = r"^(\d\.\d\d?|\d\d\.\d)\.\d\d$"  # 1.2.24, unless its header calls it a date


def decide_columns(
    names: list[str], columns: list[Cells], separator: str | None, options: ReadOptions, pool: Executor
) -> tuple[list[ColumnReading], list[Doubt]]:
    if unknown := options.types.keys() - set(names):
        raise DataAgentError("reading.no_column", name=min(unknown), choices=list_choices(names))
    families = list(pool.map(lambda name, cells: _family(name, cells, options), names, columns))

    def of_family(family: Family) -> list[Cells]:
        return [
            cells for cells, own in zip(columns, families, strict=True) if own == family and cells.is_text
        ]

    weekdays = list(filter(holds_weekdays, of_family("text")))
    conventions = find_conventions(names, separator, of_family("number"), of_family("datetime"), weekdays)
    decided = list(
        pool.map(
            lambda at: _decide(names[at], at, columns[at], families[at], conventions, options),
            range(len(names)),
        )
    )
    for at, both in _left_open([reading for reading, _ in decided], columns, conventions, options).items():
        decided[at] = ColumnReading(name=names[at], position=at, type="text"), [*both]
    readings = [reading for reading, _ in decided]
    gaps = {text for reading in readings if reading.type != "text" for text in reading.missing}
    gaps = {text for text in gaps if text.lower() not in listed("answers")}
    readings = [
        _with_text_gaps(reading, cells, gaps, options) if reading.type == "text" else reading
        for reading, cells in zip(readings, columns, strict=True)
    ]
    return readings, [doubt for _, doubts in decided for doubt in doubts if doubt]


def _left_open(
    readings: list[ColumnReading], columns: list[Cells], conventions: Conventions, options: ReadOptions
) -> dict[int, list[Doubt]]:
    """The columns that stay as written until one of two equally likely readings is chosen, by position."""
    found = {}
    for at, (reading, cells) in enumerate(zip(readings, columns, strict=True)):
        if not cells.is_text or reading.name in options.types:
            continue
        if reading.number and not options.decimal:
            found[at] = open_decimal(reading.name, cells, conventions)
        elif reading.time and reading.time.order in ("dmy", "mdy") and not options.date_order:
            found[at] = open_order(reading.name, cells, conventions)
    # Without these dates, another would stand in for them, or each day's balance would be added up.
    dates = [at for at, reading in enumerate(readings) if reading.time]
    is_needed = not all(map(found.get, dates)) or any(
        _is_a_standing(r.name) for r in readings if r.type != "text"
    )
    return {at: both for at, both in found.items() if both and not (is_needed and at in dates)}


def _is_a_standing(name: str) -> bool:
    header = read_header(name)
    is_kept_up = header.measure is not None and header.measure.concept.aggregate in ("last", "increase")
    return (
        is_kept_up or header.date == "snapshot" or bool(header.marks & {"standing", "cumulative", "to_date"})
    )


def _placeholders(cells: Cells, options: ReadOptions) -> np.ndarray:
    """The values that mean "no value" in a column of numbers, dates or yes/no."""
    if not cells.is_text:
        return np.zeros(len(cells.values), bool)
    if options.missing is not None:
        return is_one_of(cells.values, options.missing)
    if cells.plain is not None:
        return mask(pc.is_nan(cells.plain))
    return cells.memo("placeholders", lambda: _is_listed(cells.values, "missing"))


def _is_listed(values: pa.Array, entry: str) -> np.ndarray:
    found = mask(pc.less(pc.binary_length(values), 16))
    if len(values) > 1000:
        found &= ~matches(values, "[1-9]")
    found[found] = is_one_of(
        pc.replace_substring(pc.utf8_lower(values.filter(found)), " -", "-"), listed(entry)
    )
    return found


def _family(name: str, cells: Cells, options: ReadOptions) -> Family:
    forced = options.types.get(name)
    if forced and (cells.is_text or forced == "text" or cells.plain is not None):
        return "number" if forced == "integer" else forced
    if not cells.is_text:
        is_boolean = cells.written.type == pa.bool_()
        return "number" if cells.plain is not None else "boolean" if is_boolean else "datetime"
    if not cells.filled.any():
        return "text"
    if cells.plain is not None:
        return "code" if codes.is_code(name, cells) else "number"
    present = cells.filled & ~_placeholders(cells, options)
    if not present.any():
        return "text"
    if present.sum() <= 8 and truth_values(cells.values.filter(present)):
        return "text" if _is_listed(cells.values, "answers").any() and options.missing is None else "boolean"
    if (
        re.search(vocabulary("reading")["how_many"], name)
        and matches(cells.values, "(?i)^(none|nil|无)$").any()
        and options.missing is None
    ):
        return "text"  # None is one of the answers
    if durations.holds_durations(name, cells, present):
        return "duration"
    return _family_of_most(name, cells, present)


def _family_of_most(name: str, cells: Cells, present: np.ndarray) -> Family:
    """A few cells say which families are worth a look at them all."""
    places = np.flatnonzero(present)
    kinds = Counter(map(cell_kind, cells.values.take(places[spread(len(places), 24)]).to_pylist()))
    if (
        kinds["date"]
        and kinds["number"]
        and times.are_spreadsheet_days(cells)
        and _holds_times(name, cells, present)
    ):
        return "datetime"
    if kinds["number"] >= 0.2 * kinds.total() and _holds_numbers(name, cells, present):
        return "code" if codes.is_code(name, cells) else "number"
    # Alone, 99/12/31 is no date.
    may_be_roc = (kinds["date"] or re.search(ROC_ERA, name)) and is_roc(name, cells)
    if (kinds["date"] >= 0.2 * kinds.total() or may_be_roc) and _holds_times(name, cells, present):
        return "datetime"
    return "text"


def _holds_numbers(name: str, cells: Cells, present: np.ndarray) -> bool:
    written = numbers.take_apart(cells)
    style = numbers.number_format(cells, ".")
    is_number = ~np.isnan(numbers.parse_numbers(cells, style))
    other = present & ~is_number
    other[other] = ~_is_listed(cells.values.filter(other), "errors")
    count, strays = cells.count(is_number), cells.count(other)
    if not count or not strays:
        return count > 0
    texts = cells.values.filter(other)
    share = strays / (count + strays)
    if share > 0.05 and cells.count(other & written.is_number) > strays / 2:
        return False  # pounds among kilograms
    # 5+ and <10 are values, and leaving many of them out would bend every statistic.
    if cells.counts[other][matches(texts, _BOUND)].sum() > 0.05 * (count + strays):
        return False
    is_digits = matches(cells.values.filter(is_number), r"^\d+$").all()
    coded = matches(texts, r"^[\w/.-]*(\d[\w/.-]*[A-Za-z]|[A-Za-z][\w/. -]*\d|\d[-/]\d)[\w/.-]*$").sum()
    if is_digits and (is_id_name(name) or coded >= 3 or (coded and share > 0.1)):
        return False  # C536379 among invoice numbers
    if is_id_name(name) and coded >= 3:
        return False  # the stock code 85123L is no amount in litres
    recurs = (cells.counts[other] >= _RECURRING) & ~matches(texts, _BOUND)
    if recurs.any() and _names_labels(name, bool(is_digits)):
        return False  # the size OF among 48 and 50
    return share <= 0.1 or (
        share <= 0.5 and len(texts) <= 5 and is_number.sum() > len(texts) + (share > 0.25)
    )


def _names_labels(name: str, is_digits: bool) -> bool:
    """A name or a code, or whole numbers under "floor". "Grade" may head marks, and "Store A" its sales."""
    header = read_header(name)
    if any(last.concept.key in ("name", "code") and last.end == len(header.words) for last in header.named):
        return True
    if not (is_digits and header.names_a_label and (label := header.label)) or header.measure:
        return False
    is_timed = label.meaning in ("year", "period")
    return label.end == len(header.words) and not is_timed and not is_record(label.concept)


def _holds_times(name: str, cells: Cells, present: np.ndarray) -> bool:
    if times.iso_times(cells) is None:
        if matches(cells.values[:50], _LIKE_A_VERSION).any() and not is_named(name, "date_names"):
            return False
        if may_lack_years(cells.values[:400].drop_null().to_pylist()):
            return False
        # 101-12-25 is as good a code as a date.
        if matches(cells.values[:50], f"^{ROC_FIGURES}$").mean() > 0.5 and not _names_a_time(name):
            return False
        style = ROC if is_roc(name, cells) else TimeFormat()
        is_time = ~np.isnat(times.wall_times(cells, style.order, style.year_zero))
        strays = present & ~is_time
        share = cells.count(is_time) / max(cells.count(present), 1)
        if share < 0.8 and not (share > 0.5 and strays.sum() <= 2 < is_time.sum()):
            return False
    # 2010-11 and 2011-12 are financial years.
    spans = (
        pc.extract_regex(cells.values[:50], r"^\d\d(?P<first>\d\d)[-/](?P<second>\d\d)$")
        .drop_null()
        .to_pylist()
    )
    return len(spans) < 2 or any(int(span["second"]) != (int(span["first"]) + 1) % 100 for span in spans)


def _names_a_time(name: str) -> bool:
    is_dated = is_named(name, "date_names") or name.endswith(tuple(listed("date_endings")))
    return is_dated or bool(read_header(name).date)


def _time_format(
    name: str, cells: Cells, conventions: Conventions, options: ReadOptions
) -> tuple[TimeFormat, list[Doubt | None]]:
    doubt = on_years = None
    if is_roc(name, cells):
        style = ROC
    else:
        order, doubt = (
            (options.date_order, None) if options.date_order else choose_order(name, cells, conventions)
        )
        style, on_years = choose_century(name, cells, order)
    zone, is_one_zone = times.find_zone(cells, style.order)
    zoned = {"zone": zone and (options.time_zone or zone), "mixed_zones": not is_one_zone}
    return style.model_copy(update=zoned), [doubt, on_years]


def _decide(
    name: str, position: int, cells: Cells, family: Family, conventions: Conventions, options: ReadOptions
) -> tuple[ColumnReading, list[Doubt | None]]:
    reading = ColumnReading(name=name, position=position, type="text", exact=family == "code")
    if family in ("text", "code"):
        return reading, [codes.code_doubt(name, cells)] if family == "code" else []
    missing = cells.values.filter(_placeholders(cells, options)).unique().to_pylist() if cells.is_text else []
    reading = reading.model_copy(update={"missing": sorted(missing)})
    if family == "boolean":
        return reading.model_copy(update={"type": "boolean"}), []
    if family == "duration":
        length, doubt = durations.duration_format(name, cells)
        return reading.model_copy(update={"type": "number", "number": length}), [doubt]
    if family == "datetime" and cells.plain is None:
        style, doubts = _time_format(name, cells, conventions, options)
        return reading.model_copy(update={"type": "datetime", "time": style}), doubts
    decimal, doubt = (options.decimal, None) if options.decimal else choose_decimal(name, cells, conventions)
    number = numbers.number_format(cells, decimal)
    values = numbers.parse_numbers(cells, number)
    if not number.units and (family == "datetime" or name not in options.types):
        if serial := times.find_serial(name, values, forced=family == "datetime"):
            zone = None if serial in ("digits", "spreadsheet", "roc") else options.time_zone
            update = {
                "type": "datetime",
                "number": NumberFormat(),
                "time": TimeFormat(serial=serial, zone=zone),
            }
            return reading.model_copy(update=update), []
        if family == "datetime":
            raise DataAgentError("reading.cannot_be", column=name, type="datetime")
    is_whole = numbers.is_whole(values) and not (np.abs(values[np.isfinite(values)]) >= 2**53).any()
    forced = options.types.get(name)
    if forced == "integer" and not is_whole:
        raise DataAgentError("reading.not_whole", column=name)
    is_float = forced == "number" or (pa.types.is_floating(cells.written.type) and not forced)
    update = {"type": "integer" if is_whole and not is_float else "number", "number": number}
    return reading.model_copy(update=update), [doubt]


def _with_text_gaps(
    reading: ColumnReading, cells: Cells, gaps: set[str], options: ReadOptions
) -> ColumnReading:
    """In text, "NA" or "-" is a gap only if the file's other columns write their gaps so. "None" never is."""
    if not cells.is_text or cells.plain is not None or reading.name in options.types:
        return reading
    is_placeholder = _placeholders(cells, options)
    found = set(cells.values.filter(is_placeholder).to_pylist())
    if options.missing is None and found and not reading.exact:
        labels = cells.values.filter(cells.filled & ~is_placeholder)
        is_place = is_named(reading.name, "place_names") or (
            len(labels) and matches(labels, "^[A-Z]{2,5}$").mean() > 0.5
        )
        usual = listed("missing_in_text") | gaps | ({"NA"} if not len(labels) else set())
        found &= usual - {"NA"} if is_place else usual
    is_padded = pc.not_equal(pc.binary_length(cells.written), pc.binary_length(cells.values))
    trim = reading.exact or cells.count(mask(is_padded)) > 0.5 * cells.count(cells.filled)
    return reading.model_copy(update={"missing": sorted(found), "trim": trim})
