"""Digits that would lose something as numbers: 00123, the lot 1E5, section 1.10 beside 1.1."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_agent.glossary.headers import read_header
from data_agent.language import Message
from data_agent.reading.decisions import Doubt
from data_agent.reading.types import times
from data_agent.reading.types.cells import Cells, matches
from data_agent.reading.words import is_id_name, is_named

_EXACT = r"^(0\d+|0\d[\d ]+|\d{16,}|\+\d[\d ]{9,})$"  # leading zeros, more digits than a float holds, phones
_FEW_COUNTS = 20


def is_code(name: str, cells: Cells) -> bool:
    values = cells.values
    suspects = values.filter(pc.or_(pc.greater(pc.binary_length(values), 10), pc.starts_with(values, "0")))
    if matches(suspects, _EXACT).any():
        # Zeros that pad amounts to one width, as in 00012.50, carry nothing.
        has_decimals = matches(cells.sample().values, r"\.\d*[1-9]").mean() > 0.3
        as_numbers = cells.plain.to_numpy(zero_copy_only=False) if cells.plain is not None else np.zeros(0)
        if _are_huge_amounts(name, suspects) or _only_pads_nothing(values, suspects):
            return False
        return not has_decimals and times.find_serial(name, as_numbers) is None
    if _are_lettered_codes(name, cells):
        return True
    if is_id_name(name) and matches(cells.sample().values, r"^\d+\.\d*[1-9]0$").any():
        return True
    if _is_all_digits(cells) or (read_header(name).measure and not is_id_name(name)):
        return False
    if _is_outline(cells):
        return is_named(name, "outline_names") or bool(_merging(cells))
    # A program writes 1E+05 or 1.0E5, and has decimals among such numbers.
    is_whole = not matches(cells.sample().values, r"[-+.,]").any()
    return is_whole and bool(matches(values, r"^\d+[Ee]\d+$").any())


def _are_huge_amounts(name: str, values: pa.Array) -> bool:
    """Bytes and the smallest units of a currency run past 15 digits, and are still to be added up."""
    header = read_header(name)
    is_amount = header.measure is not None and header.measure.end == len(header.words)
    return is_amount and not is_id_name(name) and not matches(values, r"^(0\d|\+)").any()


def _only_pads_nothing(values: pa.Array, suspects: pa.Array) -> bool:
    """Quotes give a day with no trades a volume of "000". Codes that are padded are all of one width."""
    widths = pc.count_distinct(pc.binary_length(values)).as_py()
    return widths > 2 and bool((matches(suspects, r"^0+$") | ~matches(suspects, _EXACT)).all())


def _are_lettered_codes(name: str, cells: Cells) -> bool:
    """RM1001 under "Room" is no sum in ringgit, though RM1001 under "Price" is."""
    values = cells.sample().values.drop_null()
    lettered = matches(values, r"^[A-Z]{2,3}-?\d+$")
    if not len(values) or lettered.mean() < 0.9:
        return False
    if is_id_name(name):
        return True
    header = read_header(name)
    if header.measure or header.marks & {"converted"}:
        return header.names_a_label
    widths = pc.binary_length(values.filter(lettered)).unique().to_pylist()
    return header.names_a_label or (len(widths) == 1 and widths[0] > 4)


def code_doubt(name: str, cells: Cells) -> Doubt | None:
    """Where only the values speak for a code, they may be measurements that were typed unevenly."""
    if is_id_name(name) or is_named(name, "outline_names") or not _is_outline(cells):
        return None
    if not (longer := _merging(cells)):
        return None
    message = Message.of("reading.doubt_code", column=name, short=longer[:-1], long=longer)
    return Doubt(message=message, override={"types": {name: "number"}})


def _is_all_digits(cells: Cells) -> bool:
    """Far quicker than a pattern, and true of the longest columns: row numbers and ids."""
    return cells.memo("all digits", lambda: pc.ascii_is_decimal(cells.values).false_count == 0)


def _is_outline(cells: Cells) -> bool:
    """Two counts around a point, the second running past 9. No count starts with a zero, as in 1.05."""
    form = r"^(\d+(\.(0|[1-9]\d?))?)?$"
    if _is_all_digits(cells):
        return False
    if not all(matches(part.values.fill_null(""), form).all() for part in (cells.sample(), cells)):
        return False
    return bool(matches(cells.values, r"\.[1-9]0$").any() and matches(cells.values, r"\.\d$").any())


def _merging(cells: Cells) -> str | None:
    """A value such as 1.10, where the column has 1.1 too."""
    longer = cells.values.filter(matches(cells.values, r"\.[1-9]0$"))
    counts = set(
        pc.replace_substring_regex(cells.values, r"^\d+\.?", "0").drop_null().cast("int64").to_pylist()
    )
    if max(counts) > max(_FEW_COUNTS, 2 * len(counts)):  # 9.50 among tenths: nothing counts up to 50
        return None
    both = longer.filter(pc.is_in(pc.utf8_slice_codeunits(longer, 0, -1), cells.values))
    return both[0].as_py() if len(both) else None
