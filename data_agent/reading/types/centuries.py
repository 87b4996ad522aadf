"""Which years a column's short ones stand for: 45 may be 1945, 2045 or, in Taiwan, 1956."""

import re
from datetime import date

import numpy as np

from data_agent.glossary.headers import read_header
from data_agent.language import Message
from data_agent.reading.decisions import Doubt, TimeFormat
from data_agent.reading.options import DateOrder
from data_agent.reading.types import times
from data_agent.reading.types.cells import Cells, matches
from data_agent.reading.types.days import ROC_ERA, ROC_FIGURES, ROC_ZERO

ROC = TimeFormat(order="ymd", year_zero=ROC_ZERO)
_NEAR = 10  # years ahead that a record may reach, unless its header says that it looks ahead
_FAR = 40  # years back that a date which looks ahead may reach


def is_roc(name: str, cells: Cells) -> bool:
    """Beside 100/01/05, or under a header that names the era, 99/12/31 is the end of 2010."""
    if times.iso_times(cells) is not None:
        return False
    written = rf"^({ROC_ERA}|1[0-3]\d ?年|{ROC_FIGURES}$)"
    days = times.distinct_days(cells)
    # One slip of the keys among Western dates moves none of them.
    is_era = matches(days, written)
    if is_era.any() and not matches(days, r"\d{4}|^[0-3]?\d[-/.]").any():
        return True
    return bool(re.search(ROC_ERA, name)) or is_era.mean() > 0.5


def choose_century(name: str, cells: Cells, order: DateOrder | None) -> tuple[TimeFormat, Doubt | None]:
    """The century that keeps the column's dates together, and then the one that suits its header."""
    usual, past = TimeFormat(order=order), TimeFormat(order=order, past=True)
    family = read_header(name).date
    if family == "birth":
        return past, None
    if times.iso_times(cells) is not None or not times.has_short_year(times.distinct_days(cells)).any():
        return usual, None
    read = times.parse_times(cells, usual)
    is_short = times.has_short_year(times.take_apart(cells).days) & ~np.isnat(read)

    def years(style: TimeFormat) -> np.ndarray:
        return times.parse_times(cells, style)[is_short].astype("datetime64[Y]").astype(int) + 1970

    now, as_usual, looks_ahead = date.today().year, years(usual), family == "follow_up"
    is_odd = as_usual < now - _FAR if looks_ahead else as_usual > now + _NEAR
    if not is_odd.any():
        return usual, None
    other = TimeFormat(order=order, year_zero=2000) if looks_ahead else past
    chosen = other if is_odd.all() or np.ptp(years(other)) < np.ptp(as_usual) else usual
    at = int(is_odd.argmax())
    example = cells.values.filter(is_short)[at].as_py()
    message = Message.of("reading.doubt_century", column=name, example=example, year=str(years(chosen)[at]))
    return chosen, Doubt(message=message)
