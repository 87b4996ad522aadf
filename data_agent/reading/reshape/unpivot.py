"""Turn periods laid out as columns (2022, 2023; Jan, Feb; "Q1 2024 Sales") into rows."""

import re
from collections import defaultdict
from datetime import datetime
from typing import Any, NamedTuple

import narwhals as nw

from data_agent.core.errors import DataAgentError
from data_agent.language import Message, detect_language, say
from data_agent.language.date_names import QUARTER, month_number, quarter_number
from data_agent.reading.explain import listing
from data_agent.reading.layout.numbered_periods import are_counted
from data_agent.reading.options import DateOrder
from data_agent.reading.types.days import may_lack_years, read_day
from data_agent.reading.words import is_named, unique_names
from data_agent.tables.backends.lazy import concat
from data_agent.tables.dataset import ROW, Column, Dataset
from data_agent.tables.profile import sample
from data_agent.tables.roles import make_dataset

_YEAR = re.compile(r"(?:fy|y|x)? ?((?:1[89]|20)\d\d)(?:年度?|[-/]\d\d)?")
_COMPACT = re.compile(r"((?:19|20)\d\d)\.?(0[1-9]|1[0-2])")
_GAP = re.compile(r"[\s_()（）]+")
_LONGEST_NAME = 12  # in words


class PeriodHeading(NamedTuple):
    """A column's name, as a period and the measure that is left."""

    year: int | None
    month: int
    day: int
    measure: str
    label: str


def period_columns(dataset: Dataset) -> list[str]:
    """The columns that are periods; none if the table is not laid out so."""
    return list(_headings(dataset))


def are_periods(names: list[str]) -> bool:
    """Whether each names another period of one series, as Jan and Feb do, but not Feb and Q1."""
    headings = [heading for name in names if (heading := _heading(name, "mdy", False))]
    series = {(one.measure, one.year is None, _months_long(one)) for one in headings}
    return len(series) == 1 and len({heading[:3] for heading in headings}) == len(names)


def unpivot(dataset: Dataset) -> Dataset:
    if not _headings(dataset):
        raise DataAgentError("reading.no_periods", name=dataset.name)
    return dataset.memo("unpivoted", lambda: _unpivot(dataset))


def _headings(dataset: Dataset) -> dict[str, PeriodHeading]:
    def find() -> dict[str, PeriodHeading]:
        names = [column.name for column in dataset.columns if column.is_numeric]
        orders: tuple[DateOrder, ...] = ("mdy", "dmy")
        spans_years = any(re.search(r"\d{4}[-/](1[3-9]|[2-9]\d)\b", name) for name in names)
        readings = [
            {name: own for name in names if (own := _heading(name, order, spans_years))} for order in orders
        ]
        # 01/02/2024 and 01/03/2024 head months, and not two days in January.
        found = max(readings, key=lambda own: (len(own), all(heading.day == 1 for heading in own.values())))
        found = {} if may_lack_years(names) else found or _numbered_months(dataset, names)
        if any(heading.year for heading in found.values()):
            found = {name: heading for name, heading in found.items() if heading.year}
        elif all(heading.label.lower().startswith("q") for heading in found.values()) and (
            any(re.fullmatch(r"(?i)q([5-9]|\d\d)", name) for name in dataset.names)
            or (bool(found) and _are_answers(dataset, list(found)))
        ):
            return {}  # a survey's questions
        series: dict[tuple[str, int], dict[tuple[Any, ...], str]] = defaultdict(dict)
        for name, heading in found.items():
            series[heading.measure, _months_long(heading)][heading[:3]] = name
        has_dates = bool(dataset.with_role("date"))
        # Quarters and years among months are their totals, so the finest series of each measure wins.
        finest = {key[0]: series[key] for key in sorted(series)[::-1] if len(series[key]) > 1 + has_dates}
        kept = {name for names in finest.values() for name in names.values()}
        return {name: heading for name, heading in found.items() if name in kept}

    return dataset.memo("period columns", find)


def _numbered_months(dataset: Dataset, names: list[str]) -> dict[str, PeriodHeading]:
    """1 to 12, or fewer that are padded, wrap round or stand beside a year. 1 2 3 could be anything."""
    numbered = [name for name in names if name.isdecimal()]
    months = list(map(int, numbered))
    if (
        not are_counted(numbered)
        or not 1 <= min(months) <= max(months) <= 12
        or _are_answers(dataset, numbered)
    ):
        return {}
    wraps, year = abs(months[-1] - months[0]) != len(months) - 1, _year_column(dataset)
    is_sure = len(months) == 12 or wraps or year or any(name.startswith("0") for name in numbered)
    if not is_sure or (wraps and year):  # the months after December are not of that row's year
        return {}
    return {name: PeriodHeading(None, int(name), 1, "", name) for name in numbered}


def _months_long(heading: PeriodHeading) -> int:
    label = heading.label.lower()
    # 2023-04 is a month, and 2023-24 a year.
    is_year = _YEAR.fullmatch(label) and (heading.month == 1 and not re.search("(?<!2000)[-/]01$", label))
    return 12 if is_year else 3 if QUARTER.search(label) else 1


def _are_answers(dataset: Dataset, names: list[str]) -> bool:
    """A few values over and over, as on a scale."""
    rows = sample(dataset)[names]
    return bool((rows.nunique() <= min(12, len(rows) / 2)).all())


def _heading(name: str, order: DateOrder, spans_years: bool) -> PeriodHeading | None:
    words = _GAP.split(
        re.sub(r"(?<=[\d年月度])(?=[^\x00-\x7f年月日季度第份一二三四])", " ", name).strip(" _()（）")
    )
    if len(words) > _LONGEST_NAME:
        return None
    for size in range(min(3, len(words)), 0, -1):
        for start in dict.fromkeys((0, len(words) - size)):
            label = " ".join(words[start : start + size])
            if period := _period(label.lower(), order, spans_years):
                return PeriodHeading(*period, " ".join(words[:start] + words[start + size :]), label)
    return None


def _period(text: str, order: DateOrder, spans_years: bool) -> tuple[int | None, int, int] | None:
    if compact := _COMPACT.fullmatch(text):
        return int(compact[1]), int(compact[2]), 1
    year = _YEAR.fullmatch(text)
    if not (year and spans_years) and (day := read_day(text, order)):
        return day.year, day.month, day.day
    if year:
        return int(year[1]), 1, 1
    quarter = quarter_number(text)
    month = 3 * quarter - 2 if quarter else month_number(text)
    return (None, month, 1) if month else None


def _year_column(dataset: Dataset) -> Column | None:
    named = (
        column
        for column in dataset.columns
        if column.type == "integer" and is_named(column.name, "year_names")
    )
    return next((column for column in named if column.meaning == "year"), None)


def _unpivot(dataset: Dataset) -> Dataset:
    headings = _headings(dataset)
    language = detect_language("".join(dataset.names))
    # Any other figure, such as a row's total, would be counted once for each period.
    dropped = [column.name for column in dataset.with_role("measure") if column.name not in headings]
    kept = [name for name in dataset.names if name not in headings and name not in dropped]
    measures = list(dict.fromkeys(heading.measure for heading in headings.values()))
    wanted = [
        say("reading.period_column", language),
        *(name or say("reading.value_column", language) for name in measures),
    ]
    period_name, *value_names = unique_names([*kept, *wanted])[len(kept) :]
    periods: dict[tuple[Any, ...], dict[str, str]] = defaultdict(dict)
    for name, heading in headings.items():
        periods[heading[:3]][heading.measure] = name
    year_column = _year_column(dataset)

    def when(heading: PeriodHeading) -> nw.Expr:
        if heading.year:
            return nw.lit(datetime(heading.year, heading.month, heading.day), nw.Datetime("us"))
        if year_column is None:
            return nw.lit(heading.label)
        year = nw.col(year_column.name)
        known = nw.when(year.is_between(1000, 9999)).then(year).otherwise(1000)
        text = nw.concat_str(known.cast(nw.Int64).cast(nw.String), nw.lit(f"-{heading.month:02}-01"))
        return nw.when(known > 1000).then(text.str.to_datetime("%Y-%m-%d"))

    pieces = [
        dataset.frame.select(
            *kept,
            when(headings[next(iter(columns.values()))]).alias(period_name),
            *(
                (nw.col(columns[measure]) if measure in columns else nw.lit(float("nan")))
                .cast(nw.Float64)
                .fill_nan(None)
                .alias(name)
                for measure, name in zip(measures, value_names, strict=True)
            ),
            nw.col(ROW) + number * dataset.rows,
        )
        for number, columns in enumerate(periods.values())
    ]
    units = {
        value_names[measures.index(heading.measure)]: unit
        for name, heading in headings.items()
        if (unit := dataset.column(name).unit)
    }
    said = [
        Message.of("reading.unpivoted", count=len(periods), columns=listing(headings, 3), period=period_name)
    ]
    said += [Message.of("reading.unpivot_dropped", columns=listing(dropped))] * bool(dropped)
    source = dataset.source.model_copy(update={"assumptions": [*dataset.source.assumptions, *said]})
    roles = {name: _role_once_repeated(dataset.column(name)) for name in kept}
    for measure, value_name in zip(measures, value_names, strict=True):
        own = [dataset.column(name) for name, heading in headings.items() if heading.measure == measure]
        roles[value_name] = _role_of_values(own, is_unnamed=measures == [""])
    return make_dataset(concat(pieces), dataset.name, source, units, roles)


def _role_once_repeated(column: Column) -> str:
    """A name that had one row now has one for each period."""
    return "category" if column.role in ("id", "text") and column.type == "text" else column.role


def _role_of_values(periods: list[Column], is_unnamed: bool) -> str:
    if any(column.meaning in ("stock", "balance") for column in periods):
        return "balance"
    return "flow" if is_unnamed and all(column.nature == "flow" for column in periods) else "measure"
