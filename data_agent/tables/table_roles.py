"""What a measure is that only the rest of its table can show: counters, balances and the parts of a total."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from data_agent.glossary import is_a
from data_agent.glossary.families import family, is_record, listed, precedence
from data_agent.glossary.headers import Header, read_header
from data_agent.tables.column_roles import is_money
from data_agent.tables.dataset import Column, Nature
from data_agent.tables.expected import as_expected, unlikely_amounts
from data_agent.tables.natures import is_lopsided
from data_agent.tables.time.named_periods import named_periods
from data_agent.tables.titles import measure_in, named_by_title
from data_agent.tables.unit_prices import with_unit_prices

_STEPS_TO_PROVE_A_COUNTER = 30
_STEPS_WITH_A_HINT = 10  # beside a meter's name, or for a daily total
_COUNTERS_IN_A_SNAPSHOT = 3
_HOUR = pd.Timedelta(hours=1)
_COUNTABLE = (None, "count", "quantity", "value")
_ROWS_PER_DATE_IN_A_LIST = 20
_MONTH, _QUARTER = pd.Timedelta(days=28), pd.Timedelta(days=92)
_OFTEN = 0.05
_MOST_COMPARED = 20


def best_date(dates: list[Column], sample: pd.DataFrame) -> Column | None:
    """The date of the record itself, before a later event's, a sparse one or one that never varies."""

    most = max((sample[date.name].nunique() for date in dates), default=0) if len(dates) > 1 else 0
    own = _date_of_the_document(dates, list(sample)) if len(dates) > 1 else None

    def rank(column: Column) -> float:
        values, header = sample[column.name], read_header(column.name)
        is_constant = not values.min() < values.max()
        flaws = 10 * is_constant + 6 * max(values.isna().mean() - 0.05, 0) + 0.3 * ("earlier" in header.marks)
        # Other things being equal, the plainer header, and one that says "date" before a period's name.
        is_period = header.label is not None and header.label.meaning in ("period", "year")
        plainness = (
            0.1 * min(len(header.others(header.event)), 2)
            + 0.3 * (is_period and not header.event)
            + 0.2 * ("planned" in header.marks)
            + 0.05 * (header.event is not None and header.event.concept.key == "created")
        )
        flaws += 3 * (is_period and values.nunique() < most / 20)  # a quarter, beside the days in it
        is_hiring = header.event is not None and header.event.concept.key == "hired"  # places an employee
        is_first = is_hiring or column.name == own
        return (-0.5 if is_first else precedence("dates", column.meaning, "signup")) + flaws + plainness

    return min(dates, key=rank, default=None)


def _date_of_the_document(dates: list[Column], names: list[str]) -> str | None:
    """The "invoice date" of a table whose first numbered record is an invoice."""
    headers = (header for header in map(read_header, names) if "id_ending" in header.marks)
    first = next((header for header in headers if header.label and is_record(header.label.concept)), None)
    stem = first.words[: 1 if first.words[0].isascii() else 2] if first else None
    return next((d.name for d in dates if stem and read_header(d.name).words[: len(stem)] == stem), None)


def settle_natures(
    columns: list[Column], headers: dict[str, Header], sample: pd.DataFrame, titles: Sequence[str]
) -> list[Column]:
    columns = as_expected(named_by_title(columns, sample, titles), headers, sample, titles)
    table = _Surroundings(columns, headers, sample, titles)
    settled = [_changed(c, nature=table.nature(c)) if c.nature else c for c in columns]
    settled = _with_bare_tally(with_unit_prices(settled, sample), headers, sample)
    doubted = unlikely_amounts(settled, titles)
    settled = _with_growing_amounts(_with_unnamed_amounts(settled, headers, sample, doubted), headers, sample)
    return _match_parts(settled, sample)


class _Surroundings:
    """What the rest of a table says of each measure."""

    def __init__(
        self, columns: list[Column], headers: dict[str, Header], sample: pd.DataFrame, titles: Sequence[str]
    ) -> None:
        self.columns, self.headers, self.sample, self.titles = columns, headers, sample, titles
        self.date = date = best_date([column for column in columns if column.role == "date"], sample)
        self.is_list = _lists_entities(columns, headers, sample) or (
            date is not None and _lists_records(columns, date, sample)
        )
        timed = date and date.meaning not in ("birth", "signup") and sample[date.name].nunique() > 1
        self.series = series = _Series(columns, date, sample) if date and timed and not self.is_list else None
        self.counters = {c.name for c in columns if c.nature and series and series.proves_counter(c)}
        # Profits and costs may fall within a year, so the first amounts speak for a whole statement.
        first = [c for c in columns if c.nature == "flow" and sample[c.name].notna().any()][:2]
        self.is_year_so_far = (
            series is not None and bool(first) and all(map(series.restarts_each_year, first))
        )

    def nature(self, column: Column) -> Nature | None:
        marks, series = self.headers[column.name].marks, self.series
        cumulative = bool(marks & {"cumulative", "to_date"}) and column.meaning != "rate"
        if "averaged" in marks:
            return column.nature
        if series and self.date and _is_held(column, self.date, series):
            return "balance"
        if column.nature == "flow" and self.is_year_so_far:
            return "balance"
        if column.nature == "balance" or cumulative:
            if series is None:
                return self._of_undated_balance(column, cumulative)
            is_dial = cumulative and (column.nature != "balance" or not is_money(column))
            return "counter" if is_dial and series.rises(column, 0.85) else "balance"
        return self._beside_counters(column) or self._beside_headers(column) or column.nature

    def _of_undated_balance(self, column: Column, cumulative: bool) -> Nature:
        """Balances add up across accounts, but not across years."""
        periodic = any(other.meaning in ("year", "period") for other in self.columns) and not self.is_list
        running = cumulative and self.sample[column.name].dropna().is_monotonic_increasing
        is_dial = self.headers[column.name].names("odometer", "meter_reading")
        if periodic and not (self.date or cumulative or is_dial) and _is_panel(self.columns, self.sample):
            return "balance"
        return "level" if periodic or running or is_dial else "flow"

    def _beside_counters(self, column: Column) -> Nature | None:
        if column.name in self.counters:
            return "counter"
        series, has_several = self.series, len(self.counters) >= _COUNTERS_IN_A_SNAPSHOT
        if series and has_several and series.step <= _HOUR and column.meaning in _COUNTABLE:
            # In such a table, counts that rise only rarely are counters too, and the rest are gauges.
            steps = series.steps(column)
            return "counter" if (steps >= 0).all() and (steps.any() or column.nature == "flow") else "level"
        return None

    def _beside_headers(self, column: Column) -> Nature | None:
        header, others = self.headers[column.name], self.headers.values()
        if "total" not in header.marks:
            if self.is_list and self.date is None and header.names("fee", "fare"):
                return "level"  # a price list
            if header.names("distance") and not _has_travel(self.headers):
                return "level"
        if header.names("weight") and "/" not in column.name and _has_freight(self.headers):
            return "flow"
        if _is_time_spent(header) and not any(other.names("age") for other in others):
            return "flow"
        if column.meaning == "salary" and any(other.names("gross_pay", "net_pay") for other in others):
            return "flow"  # a payslip's, where a contract's is a level
        return "flow" if self._is_tallied(column) else None

    def _is_tallied(self, column: Column) -> bool:
        """Whole numbers under "value", beside labels, with nothing to say that they are readings."""
        if column.meaning != "value" or (self.sample[column.name].dropna() % 1).any():
            return False
        labelled = any(other.role == "category" for other in self.columns)
        is_spread = is_lopsided(self.sample[column.name].dropna().to_numpy(dtype=float))
        is_of_readings = any(
            other.meaning in ("device", "unit") or (other.meaning == "metric" and not is_spread)
            for other in self.columns
        )
        return labelled and not measure_in(self.titles) and not is_of_readings


def _with_bare_tally(columns: list[Column], headers: dict[str, Header], sample: pd.DataFrame) -> list[Column]:
    """A table's one figure, headed only "Total", says how many where it is whole and often 1."""
    figures = [column for column in columns if column.nature]
    if len(figures) != 1 or headers[figures[0].name].words != ("total",) or figures[0].unit:
        return columns
    values = sample[figures[0].name].dropna().to_numpy(dtype=float)
    is_a_tally = is_lopsided(values) and not (values % 1).any() and (values == 1).mean() > _OFTEN
    return [_changed(c, meaning="count") if is_a_tally and c is figures[0] else c for c in columns]


def _with_unnamed_amounts(
    columns: list[Column], headers: dict[str, Header], sample: pd.DataFrame, doubted: set[str]
) -> list[Column]:
    """Figures that no word explains add up if they are spread as amounts are, or if most beside them do."""
    unnamed = {
        column.name: sample[column.name].dropna().to_numpy(dtype=float)
        for column in columns
        if column.nature and column.meaning in (None, "count")
        if not (measure := headers[column.name].measure) or is_a(measure.concept.key, "coordinate")
        if not (
            column.unit
            or headers[column.name].names("period")
            or headers[column.name].marks & {"averaged", "question"}
            or "/" in column.name
        )
    }
    if any(column.meaning == "measurement" and column.nature == "level" for column in columns):
        return columns  # readings, whose doses and levels are as lopsided as any amount
    unnamed = {name: values[np.isfinite(values)] for name, values in unnamed.items()}
    adding = {name for name, values in unnamed.items() if is_lopsided(values)}
    if len(adding) > max(len(unnamed) / 2, 1):
        adding = {name for name, values in unnamed.items() if is_lopsided(values, 0.7)}
    else:
        adding -= doubted
    return [_changed(c, nature="flow") if c.name in adding and c.nature == "level" else c for c in columns]


def _with_growing_amounts(
    columns: list[Column], headers: dict[str, Header], sample: pd.DataFrame
) -> list[Column]:
    """Minutes of delay that grow in step with the flights counted are a total, and no one flight's delay."""

    def may_add_up(column: Column) -> bool:
        header = headers[column.name]
        is_open = column.meaning in (None, "duration") or (header.names("margin") and column.unit != "%")
        return is_open and not header.marks & {"averaged", "question"} and "/" not in column.name

    levels = [c for c in columns if c.nature == "level" and may_add_up(c)][:_MOST_COMPARED]
    sizing = (c for c in columns if is_money(c) or c.meaning in ("count", "quantity", "amount"))
    flows = [c for c in sizing if c.nature == "flow"][:_MOST_COMPARED]
    if not (levels and flows) or len(sample) < 50:
        return columns
    rows = sample[[c.name for c in (*levels, *flows)]].head(1000).astype(float)
    together = rows.corr()

    def grows(level: Column) -> bool:
        sizes = [f.name for f in flows if level.meaning != "duration" or f.meaning == "count"]
        values = rows[level.name].dropna().abs().to_numpy()
        is_spread = len(values) >= 50 and values.max() > 100 and is_lopsided(values, 0.7)
        return is_spread and together.loc[level.name, sizes].max() > 0.7

    growing = {level.name for level in levels if grows(level)}
    # A rare cause follows the count loosely, but is of one kind with those beside it.
    kinds = Counter(headers[name].words[-1:] for name in growing)
    growing |= {level.name for level in levels if kinds[headers[level.name].words[-1:]] > 1}
    return [_changed(c, nature="flow") if c.name in growing else c for c in columns]


def _is_time_spent(header: Header) -> bool:
    """Hours of something are added up, where days to something are averaged."""
    is_plain = header.measure is not None and header.measure.concept.key == "duration"
    is_between = bool({"to", "since", "until", "from", "before", "after"} & set(header.words))
    return is_plain and header.words[-1] == "hours" and not is_between


def _is_panel(columns: list[Column], sample: pd.DataFrame) -> bool:
    """Whether each series has one row for each year or named period, and most have most of them."""
    times = [column.name for column in named_periods(columns, sample)]
    periods = len(sample[times].drop_duplicates()) if times else 0
    if periods < 2:
        return False
    labels = [c.name for c in columns if c.role in ("category", "id") and c.name not in times][:6]
    return periods == len(sample) or any(
        not sample.duplicated([*times, *keys]).any()
        and 2 * len(sample) >= periods * len(sample[keys].drop_duplicates())
        for keys in ([*([name] for name in labels), labels] if labels else [])
    )


def _has_travel(headers: dict[str, Header]) -> bool:
    return any(listed(match.concept.key, "travel") for header in headers.values() for match in header.named)


def _has_freight(headers: dict[str, Header]) -> bool:
    is_of_bodies = any(header.names("age", "height", "gender") for header in headers.values())
    return not is_of_bodies and any(header.names("shipment", "carrier") for header in headers.values())


def _is_held(column: Column, date: Column, series: "_Series") -> bool:
    """Whether each date states the whole of it again, so that dates must not be added together."""
    marks = read_header(column.name).marks
    if "to_date" in marks and column.meaning != "rate":
        return True
    if "moving" in marks or not series.is_regular:
        return False
    if date.meaning == "snapshot":
        words = read_header(column.name).words
        return (column.meaning in ("quantity", "value") or words == ("total",)) and "sold" not in words
    return "standing" in marks and column.meaning == "count"


def _match_parts(columns: list[Column], sample: pd.DataFrame) -> list[Column]:
    """Columns that add up to the total beside them are of one kind with it: amounts, or marks."""
    measures = [column for column in columns if column.nature]
    ends = [at for at, column in enumerate(measures) if at > 1 and "total" in read_header(column.name).marks]
    changed: dict[str, Column] = {}
    for end in ends[-3:]:
        total = measures[end]
        rows = sample[[column.name for column in measures[: end + 1]]].head(50)
        values = np.nan_to_num(rows.to_numpy(dtype=float, na_value=np.nan), posinf=0, neginf=0)
        sums = values[:, -2::-1].cumsum(axis=1)
        agrees = (np.isclose(sums, values[:, -1:], atol=0.02) & (sums != 0)).mean(axis=0) >= 0.8
        if len(rows) < 2 or not agrees[1:].any():
            continue
        parts = measures[end - 2 - int(agrees[1:].argmax()) : end]
        if any(part.meaning == "rating" for part in (*parts, total)):
            changed |= {c.name: _changed(c, nature="level", meaning="rating") for c in (*parts, total)}
        elif _is_a_price_list(columns, parts):
            changed |= {c.name: _changed(c, nature="level", meaning="price") for c in (*parts, total)}
        elif total.nature == "flow" and values[:, -1].max() > 100 and any(p.meaning is None for p in parts):
            changed |= {c.name: _changed(c, nature="flow") for c in parts if c.meaning is None}
    return [changed.get(column.name, column) for column in columns]


def _is_a_price_list(columns: list[Column], parts: list[Column]) -> bool:
    """Dated rows are sales, whose totals add up whatever they are made of."""
    has_amounts = any(part.meaning and part.nature == "flow" for part in parts)
    is_dated = any(column.role == "date" for column in columns)
    return any(part.meaning == "price" for part in parts) and not (has_amounts or is_dated)


def _changed(column: Column, **fields: str | None) -> Column:
    return column.model_copy(update=fields)


def _lists_entities(columns: list[Column], headers: dict[str, Header], sample: pd.DataFrame) -> bool:
    """Whether each row is a different customer, loan or the like, so that rows are no series in time."""

    def names_things(column: Column) -> bool:
        label = headers[column.name].label
        # The lines of a statement each have an id, and share one running balance.
        is_thing = (
            label is not None
            and label.concept.kind == "entity"
            and not listed(label.concept.key, "movements")
        )
        return is_thing or column.meaning == "name" or bool(family("labels", column.meaning).get("entity"))

    keys = (
        column for column in columns if column.role in ("id", "category", "text") and names_things(column)
    )
    return any(sample[column.name].nunique() > max(0.95 * len(sample), 1) for column in keys)


def _lists_records(columns: list[Column], date: Column, sample: pd.DataFrame) -> bool:
    """Whether each date has many rows that are the series of nothing: loans by month of issue."""
    if (
        not any(c.nature == "balance" for c in columns)
        or len(sample) < _ROWS_PER_DATE_IN_A_LIST * sample[date.name].nunique()
    ):
        return False
    labels = [column for column in columns if column.role in ("category", "id")]
    recurring = [c for c in labels if 1 < sample[c.name].nunique() <= len(sample) / 2]
    if any(c.role == "id" or c.meaning in ("product", "customer", "store", "device") for c in recurring):
        return False
    names = [column.name for column in recurring]
    return bool(names) and (len(names) > 6 or sample.duplicated([date.name, *names]).mean() > 0.2)


class _Series:
    """The sample in date order, split by the label that tells its series apart if dates repeat."""

    def __init__(self, columns: list[Column], date: Column, sample: pd.DataFrame) -> None:
        keys, sizes = sample[[date.name]].dropna(), sample[date.name].value_counts()
        if keys.duplicated().mean() > 0.1:
            for column in [column for column in columns if column.role in ("category", "id")][:5]:
                if (sample[column.name].nunique() + 1) * len(sizes) < len(keys):
                    continue  # too few pairs for each to come once
                paired = sample.loc[keys.index, [column.name, date.name]]
                if paired[column.name].nunique() < len(paired) / 2 and not paired.duplicated().any():
                    keys = paired
                    break
        keys = keys.sort_values(list(keys.columns), kind="stable")
        self.sample, self.dates = sample, keys[date.name]
        self.has_meters = any(not c.nature and read_header(c.name).names("meter") for c in columns)
        # Most dates come once, or every date has about as many rows as the next.
        self.is_regular = bool(sizes.median() >= 0.7 * sizes.max())
        self.order = sample.index.get_indexer(keys.index)
        self.continues = np.diff(pd.factorize(keys.iloc[:, 0])[0]) == 0 if keys.shape[1] == 2 else slice(None)
        self.step = keys[date.name].diff().median() if len(keys) > 1 else pd.Timedelta.max

    def steps(self, column: Column) -> np.ndarray:
        values = self.sample[column.name].to_numpy(dtype=float, na_value=np.nan)[self.order]
        steps = np.diff(np.where(np.isfinite(values), values, np.nan))[self.continues]
        return steps[~np.isnan(steps)]

    def rises(self, column: Column, share: float) -> bool:
        """Whether it goes up, with few enough falls for them to be resets."""
        steps = self.steps(column)
        return bool((steps > 0).any() and (steps > 0).sum() >= share * (steps != 0).sum())

    def restarts_each_year(self, column: Column) -> bool:
        """Statements give the year so far: a half is about twice a quarter, and the whole four times."""
        if not _MONTH <= self.step <= _QUARTER or not isinstance(self.continues, slice):
            return False
        values = pd.Series(self.sample[column.name].to_numpy(float, na_value=np.nan)[self.order]).dropna()
        dates = self.dates.iloc[values.index].dt
        years = values.groupby(dates.year.to_numpy())
        whole = years.size() >= 4
        rising = years.apply(lambda year: year.is_monotonic_increasing and year.iloc[0] > 0)
        growth = (years.last() / years.first() / years.size())[whole & rising]
        return bool(len(growth) >= max(3, 0.7 * whole.sum()) and 0.7 < growth.median() < 1.6)

    def proves_counter(self, column: Column) -> bool:
        """A flow can grow every month. Only a counter goes up, unevenly, reading after reading."""
        if column.meaning not in _COUNTABLE:
            return False
        steps, is_total = self.steps(column), "total" in read_header(column.name).marks
        # Nothing sold or counted rises every day for a month, but a price or a population may.
        longest = pd.Timedelta(days=7) if column.nature == "flow" else _HOUR
        if not (is_total or self.has_meters or pd.Timedelta(0) < self.step <= longest):
            return False
        if column.nature != "flow" and (steps % 1).any():
            return False
        is_hinted = self.has_meters or (is_total and self.step <= pd.Timedelta(days=1))
        needed = _STEPS_WITH_A_HINT if is_hinted else _STEPS_TO_PROVE_A_COUNTER
        if len(steps) < needed or (steps > 0).sum() < 8 or steps.min() == steps.max():
            return False
        return self.rises(column, 0.97)
