"""Run a Query. The engine does the work on rows; only the bounded result comes back to pandas."""

import math
from collections.abc import Sequence

import narwhals as nw
import pandas as pd

from data_agent.core.errors import DataAgentError
from data_agent.language import Message
from data_agent.language.formats import format_number
from data_agent.tables.backends.frames import fetched
from data_agent.tables.backends.sampling import random_rows
from data_agent.tables.dataset import MAX_LOCAL_ROWS, ROW, Dataset, Frame, collect, count_rows
from data_agent.tables.query.clock import on_its_clock
from data_agent.tables.query.conditions import passes, tested_columns
from data_agent.tables.query.execution import caveats, ordering, safeguards
from data_agent.tables.query.execution.aggregation import ROWS, gaps_column, grouped, result_columns
from data_agent.tables.query.execution.comparison import compared
from data_agent.tables.query.execution.tallies import tallied
from data_agent.tables.query.execution.windows import time_group, window_values
from data_agent.tables.query.grouping import group_key
from data_agent.tables.query.lists import listed_items, row_for_each_item
from data_agent.tables.query.result import QueryResult
from data_agent.tables.query.spec import Filter, Group, Measure, Query, Sort
from data_agent.tables.query.subset import plain_dataset, with_formulas
from data_agent.tables.query.totals import total_filters, total_notes

MAX_ROWS = 10_000  # in an answer; an export has them all


def aggregate(
    dataset: Dataset, groups: Sequence[Group], measures: Sequence[Measure], filters: Sequence[Filter] = ()
) -> pd.DataFrame:
    """Groups and measures alone, in the groups' order. Computed once for each dataset."""

    def compute() -> pd.DataFrame:
        kept = [*filters, *total_filters(dataset, filters, measures)]
        if tallies := tallied(dataset, groups, measures, kept):
            return _finished(dataset, groups, tallies.cells)
        frame = _local(grouped(dataset, groups, measures, kept), required=True)
        frame = ordering.in_order(frame, [Sort(column=group.label) for group in groups])
        return _finished(dataset, groups, collect(frame)[result_columns(groups, measures)])

    key = Query.model_construct(groups=list(groups), measures=list(measures), filters=list(filters))
    return dataset.memo(("aggregate", key.model_dump_json()), compute).copy(deep=False)


def run_query(dataset: Dataset, query: Query, max_rows: int | None = MAX_ROWS) -> QueryResult:
    dataset, converted = on_its_clock(dataset, query)
    dataset = with_formulas(dataset, query.derive)
    if (query.groups or query.compare or query.contrast) and not query.measures:
        query = query.model_copy(update={"measures": [Measure()]})
    safeguards.refuse_meaningless(dataset, query)
    query, unknown_labels = safeguards.match_labels(dataset, query)
    asked, split = safeguards.split_by_unit(dataset, query)
    comparison = compared(dataset, asked)
    query = comparison.query
    notes = [*unknown_labels, *split, *converted, *caveats.of_fiscal_years(dataset, asked), *comparison.notes]

    if query.groups or any(measure.column for measure in query.measures) or (query.sort and query.limit):
        left_out = total_filters(dataset, query.filters, query.measures)
        query = query.model_copy(update={"filters": [*query.filters, *left_out]})
        notes += total_notes(left_out)
    frame, matched, gaps = _groups(dataset, query) if query.measures else _rows(dataset, query)
    notes += [*gaps, *caveats.of_periods(dataset, asked), *caveats.of_repeated_amounts(dataset, asked)]
    frame, order, unranked = _shaped(dataset, query, frame)
    notes += unranked
    total = count_rows(frame)
    if query.exists:
        found = total > 0 and matched > 0
        return QueryResult(
            dataset, asked, pd.DataFrame({"exists": [found]}), notes, matched, 1, kept_rows=total
        )

    names = plain_dataset(frame).names
    shown = [name for name in query.select if name in names] if query.summarize else query.select
    cut = max_rows is not None and total > max_rows
    frame = ordering.first_rows(frame, order, max_rows or 0) if cut else ordering.in_order(frame, order)
    table = _finished(dataset, [] if query.summarize else query.groups, collect(frame))
    partial = caveats.partial_periods(dataset, query, table)
    notes += caveats.of_partial(dataset, query, partial)
    if not cut:
        notes += caveats.of_empty_periods(dataset, query, table)
    else:
        notes.append(Message.of("query.cut", shown=format_number(len(table)), total=format_number(total)))
    verdict = _verdict(query, table)
    if (wanted := list(dict.fromkeys(shown or names))) != table.columns.tolist():
        table = table[wanted]
    return QueryResult(dataset, asked, table, notes, matched, total, 0, partial, comparison.spans, verdict)


def _shaped(dataset: Dataset, query: Query, frame: Frame) -> tuple[Frame, list[Sort], list[Message]]:
    """The stages that work on the groups or rows found, and the order to show what is left in."""
    if query.formulas:
        frame = with_formulas(plain_dataset(frame), query.formulas).frame
    order = _order(dataset, query, frame)
    if query.windows:
        frame = _with_windows(dataset, query, frame, order)
    result = plain_dataset(frame)
    for name in (*query.select, *query.per, *(sort.column for sort in (*query.sort, *query.arrange))):
        if name != ROW and not (query.summarize and name in query.select):
            result.column(name)
    if query.having:
        frame = frame.filter(passes(result, query.having))
    if query.distinct:
        frame, order = _distinct(frame, query.select or result.names, order)
    frame, order, notes = _limited(query, frame, order)
    if not query.summarize:
        return frame, [*query.arrange, *order], notes
    groups = [Group(column=name) for name in query.per]
    # Rows with no customer are not one more customer, nor those with no date one more month.
    if inner := [group.label for group in query.groups if group.label not in query.per]:
        frame = frame.drop_nulls(inner)
    summary = grouped(plain_dataset(_numbered(frame)), groups, query.summarize)
    return summary, [Sort(column=group.label) for group in groups], notes


def _verdict(query: Query, table: pd.DataFrame) -> bool | None:
    """None where there is no one row to judge, or it lacks a figure."""
    if (
        query.verdict is None
        or len(table) != 1
        or table[tested_columns([query.verdict])].isna().any(axis=None)
    ):
        return None
    row = plain_dataset(nw.from_native(table, eager_only=True))
    return bool(count_rows(row.frame.filter(passes(row, [query.verdict]))))


def _local(frame: Frame, *, required: bool = False) -> Frame:
    """A small result is fetched once, so that later stages do not scan the table again."""
    if (rows := fetched(frame)) is not None:
        return rows
    if required:
        raise DataAgentError("query.too_many_groups", limit=format_number(MAX_LOCAL_ROWS))
    return frame


def _groups(dataset: Dataset, query: Query) -> tuple[Frame, int, list[Message]]:
    listed = next((group.column for group in query.groups if listed_items(dataset, group.column)), None)
    if listed:
        each = row_for_each_item(dataset, listed, passes(dataset, query.filters) if query.filters else None)
        frame, rows, left_out = _with_counts(grouped(each, query.groups, query.measures), query.measures)
    elif tallies := tallied(dataset, query.groups, query.measures, query.filters):
        frame, rows, left_out = nw.from_native(tallies.cells, eager_only=True), tallies.rows, tallies.gaps
    else:
        cells = grouped(dataset, query.groups, query.measures, query.filters)
        frame, rows, left_out = _with_counts(cells, query.measures)
    gaps: dict[str, int] = {}
    for measure, count in zip(query.measures, left_out, strict=True):
        if measure.column and count:
            earlier = gaps.get(measure.column, 0)
            gaps[measure.column] = earlier + count if measure.where else max(earlier, count)
    notes = [
        Message.of("query.gaps", column=name, count=format_number(count)) for name, count in gaps.items()
    ]
    notes += [Message.of("query.by_item", column=listed)] if listed else []
    return frame, rows, notes


def _with_counts(cells: Frame, measures: Sequence[Measure]) -> tuple[Frame, int, list[int]]:
    """What `grouped` gives, taken apart: the figures, the rows behind them, and each measure's gaps."""
    frame = _local(cells)
    counted = [name for name in (ROWS, *map(gaps_column, measures)) if name in frame.collect_schema()]
    totals = collect(frame.select(nw.col(name).sum() for name in counted)).iloc[0]
    return frame.drop(*counted), int(totals[ROWS]), [int(totals.get(gaps_column(m), 0)) for m in measures]


def _rows(dataset: Dataset, query: Query) -> tuple[Frame, int, list[Message]]:
    frame = dataset.frame
    if query.filters:
        frame = frame.with_columns(__keep__=passes(dataset, query.filters))
    if query.select and not (query.formulas or query.windows or query.having or query.summarize):
        keys = [sort.column for sort in (*query.sort, *query.arrange) if sort.column != ROW]
        needed = dict.fromkeys([*query.select, *query.per, *keys])
        kept = [*(dataset.column(name).name for name in needed), ROW, *["__keep__"] * bool(query.filters)]
        frame = frame.select(*map(nw.col, kept))
    if not query.filters:
        return frame, dataset.rows, []
    frame = frame.filter(nw.col("__keep__")).drop("__keep__")
    return frame, count_rows(frame), []


def _order(dataset: Dataset, query: Query, frame: Frame) -> list[Sort]:
    """The asked order, else the largest first among names and the natural order otherwise."""
    if not query.measures:
        return [*query.sort, Sort(column=ROW)]
    keys = [Sort(column=group.label) for group in query.groups]
    named = len(query.groups) == 1 and dataset.column(query.groups[0].column).type == "text"
    lead = query.formulas[-1].name if query.formulas and named else query.measures[0].label
    if (
        not query.sort
        and (named or query.limit or query.limit_share)
        and frame.collect_schema()[lead].is_numeric()
    ):
        return [Sort(column=lead, descending=True), *keys]
    return [*query.sort, *keys]


def _with_windows(dataset: Dataset, query: Query, frame: Frame, order: list[Sort]) -> Frame:
    along = time_group(dataset, query)
    present = frame.collect_schema()
    order = [Sort(column=along.label)] if along else [sort for sort in order if sort.column in present]
    result = collect(ordering.in_order(_local(frame, required=True), order)).reset_index(drop=True)
    for window in query.windows:
        result[window.label] = window_values(dataset, query, window, result)
    return nw.from_native(result, eager_only=True)


def _distinct(frame: Frame, names: list[str], order: list[Sort]) -> tuple[Frame, list[Sort]]:
    """Each combination once, placed where its leading row is."""
    hidden = {sort.column: sort for sort in order if sort.column not in names}
    ends = {name: ordering.sortable(frame, name) for name in hidden}
    leads = [nw.col(name).max() if sort.descending else nw.col(name).min() for name, sort in hidden.items()]
    frame = frame.select(*map(nw.col, dict.fromkeys(names)), **ends)
    return frame.group_by(list(dict.fromkeys(names))).agg(*leads) if leads else frame.unique(), order


def _limited(query: Query, frame: Frame, order: list[Sort]) -> tuple[Frame, list[Sort], list[Message]]:
    notes = []
    if order and (query.limit or query.limit_share):
        keys = [group.label for group in query.groups if group.label not in query.per]
        if keys and order[0].column not in keys:
            # "(missing)" is no answer to "which region is lowest?".
            named = frame.drop_nulls(keys)
            if count_rows(named) < count_rows(frame):
                frame, notes = named, [Message.of("query.unranked", column=", ".join(keys))]
        count = query.limit or max(1, math.ceil(round(count_rows(frame) * (query.limit_share or 1), 9)))
        if query.per:
            frame = ordering.first_rows_per(frame, order, count, query.per, ties=query.ties)
            order = [*(Sort(column=name) for name in query.per), *order]
        elif query.ties:
            frame = ordering.with_ties(frame.drop_nulls(order[0].column), order[0], count)
        else:
            frame = ordering.first_rows(frame, order, count)
        if query.place:
            frame = nw.from_native(collect(ordering.in_order(frame, order))[count - 1 :], eager_only=True)
    if query.sample:
        frame = random_rows(_numbered(frame, order), query.sample, query.seed)
        notes.append(Message.of("query.sampled", seed=query.seed))
    return frame, order, notes


def _numbered(frame: Frame, order: Sequence[Sort] = ()) -> Frame:
    if ROW in frame.collect_schema():
        return frame
    if not order:
        return frame.with_columns(nw.lit(1).alias(ROW))
    rows = collect(ordering.in_order(_local(frame, required=True), order))
    return nw.from_native(rows.assign(**{ROW: range(1, len(rows) + 1)}), eager_only=True)


def _finished(dataset: Dataset, groups: Sequence[Group], table: pd.DataFrame) -> pd.DataFrame:
    table = table.reset_index(drop=True)
    for group in groups:
        if group.label in table and (finish := group_key(dataset, group).finish):
            table[group.label] = finish(table[group.label])
    return table
