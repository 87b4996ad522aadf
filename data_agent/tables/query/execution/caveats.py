"""What a reader must know about the periods and the repeated amounts in an answer."""

from functools import partial

import pandas as pd

from data_agent.language import Message, in_both, join_words
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.conditions import tested_columns, tests_in
from data_agent.tables.query.execution.aggregation import counted_once_per
from data_agent.tables.query.grouping import name_period
from data_agent.tables.query.spec import Condition, Group, Query
from data_agent.tables.time.dates import GRAINS, shift
from data_agent.tables.time.fiscal import end_months, fiscal_column, shown_fiscal_year
from data_agent.tables.time.timeline import is_outside, timeline


def of_periods(dataset: Dataset, query: Query) -> list[Message]:
    """A filter's period that the data covers only in part, or not at all."""
    notes = []
    for test in tests_in([*query.filters, *(item for measure in query.measures for item in measure.where)]):
        if test.period and test.op == "during" and not test.negate:
            line = timeline(dataset, test.column)
            span = line.resolve(test.period)
            is_empty = is_outside(dataset, test.column, span)
            is_partial = span.partial and (is_empty or line.overlaps(span))
            if is_partial and (test.period.unit or bool(test.period.start) == bool(test.period.end)):
                key = "query.outside_data" if is_empty else "query.partial_filter"
                notes.append(
                    Message.of(key, period=in_both(span.describe), covered=in_both(line.covered.dates))
                )
    return notes


def year_starts(query: Query) -> set[int]:
    """The first months of the fiscal years that a query goes by."""
    periods = [
        *(test.period for test in tests_in(query.row_filters)),
        query.compare and query.compare.current,
    ]
    return ({group.first_month for group in query.groups} | {p.year_start for p in periods if p}) - {1}


def of_fiscal_years(dataset: Dataset, query: Query) -> list[Message]:
    """Which months they cover."""
    months = year_starts(query)
    used = [*(group.column for group in query.groups), *tested_columns(query.row_filters)]
    if used and fiscal_column(dataset) in used and (own := shown_fiscal_year(dataset)):
        months.add(own.first_month)
    return [_months_covered(month) for month in sorted(months)]


def _months_covered(year_start: int) -> Message:
    en, zh = (end_months(year_start, language) for language in ("en", "zh"))
    return Message.of("calendar.months", **{end: {"en": en[end], "zh": zh[end]} for end in en})


def of_repeated_amounts(dataset: Dataset, query: Query) -> list[Message]:
    orders = {measure.column: counted_once_per(dataset, measure) for measure in query.measures}
    return [Message.of("query.once_per", column=name, id=order) for name, order in orders.items() if order]


def _calendar_group(dataset: Dataset, query: Query) -> Group | None:
    return next((g for g in query.groups if g.grain and dataset.column(g.column).type == "datetime"), None)


def partial_periods(dataset: Dataset, query: Query, result: pd.DataFrame) -> list[pd.Timestamp]:
    """The result's periods that the data's ends, or a date filter, cut short."""
    group = _calendar_group(dataset, query)
    if not group or not group.grain or group.label not in result or result[group.label].isna().all():
        return []
    grain, line = group.grain, timeline(dataset, group.column)
    if GRAINS.index(grain) <= GRAINS.index(line.grain) and group.first_month == 1 and not line.unfinished:
        return []
    tests = [
        t for t in query.filters if isinstance(t, Condition) and t.column == group.column and not t.negate
    ]
    spans = [line.resolve(test.period) for test in tests if test.period]
    edges = [line.reach.start, line.reach.end, *(edge for span in spans for edge in (span.start, span.end))]
    starts = pd.DatetimeIndex(result[group.label].dropna().unique()).sort_values()
    holding = {starts[at] for at in starts.searchsorted(edges, side="left") - 1 if at >= 0}
    return sorted(start for start in holding if any(start < edge < shift(start, grain, 1) for edge in edges))


def of_empty_periods(dataset: Dataset, query: Query, result: pd.DataFrame) -> list[Message]:
    """Otherwise "the lowest day had 1" would hide the days that had none."""
    group = _calendar_group(dataset, query)
    if not group or not group.grain or len(query.groups) > 1 or group.label not in result:
        return []
    starts = result[group.label].dropna()
    picked = query.limit or query.limit_share or query.having or query.sample or len(starts) < 2
    finer = GRAINS.index(group.grain) < GRAINS.index(timeline(dataset, group.column).grain)
    by_date = [test for test in tests_in(query.filters) if test.column == group.column]
    if picked or finer or len(by_date) > 1 or any(test.part or test.negate for test in by_date):
        return []
    length = shift(starts.min(), group.grain, 48) - starts.min()  # 48, as months differ in length
    empty = round(48 * ((starts.max() - starts.min()) / length)) + 1 - len(starts)
    return [Message.of("query.empty_periods", count=empty)] if empty > 0 else []


def of_partial(dataset: Dataset, query: Query, starts: list[pd.Timestamp]) -> list[Message]:
    group = _calendar_group(dataset, query)
    if not group or not starts:
        return []
    names = [partial(name_period, group, start) for start in starts]
    periods = in_both(lambda language: join_words((name(language) for name in names), language))
    compares = any(window.kind in ("growth", "change") for window in query.windows)
    key = "query.partial_growth" if compares else "query.partial_groups"
    return [Message.of(key, periods=periods, count=len(starts))]
