"""Exports that give an order's details on its first line only, as Shopify's do."""

from dataclasses import replace

import narwhals as nw
import pandas as pd

from data_agent.language import Message
from data_agent.reading.explain import listing
from data_agent.reading.keys import names_an_event
from data_agent.reading.options import ReadOptions
from data_agent.reading.table import with_rows
from data_agent.tables.backends.lazy import stored
from data_agent.tables.backends.rows import leading_rows
from data_agent.tables.dataset import ROW, Column, Dataset
from data_agent.tables.profile import scan

_ROWS_SEEN = 2000
_LEADING_COLUMNS = 3
_CHANCE = 0.05
_START = "__start__"


def fill_order_lines(dataset: Dataset, options: ReadOptions) -> Dataset:
    """Give each line its order's labels and dates. The order's amounts stay on one line, to count once."""
    if options.fill_labels is False or dataset.rows < 3:
        return dataset
    head = leading_rows(dataset.frame, _ROWS_SEEN)
    gappy = head.loc[:, head.isna().any() & head.notna().any()]
    keys = dataset.columns[:_LEADING_COLUMNS] if gappy.shape[1] > 1 else ()
    for key in keys:
        if _could_number_orders(key, head[key.name]) and (names := _order_fields(head[key.name], gappy)):
            labels = [name for name in names if dataset.column(name).role != "measure" or name == key.name]
            return _filled(dataset, key.name, labels, options) if labels else dataset
    return dataset


def _could_number_orders(column: Column, values: pd.Series) -> bool:
    if column.type == "text":
        return bool(values.dropna().astype("str").str.contains(r"\d").all())
    return column.type == "integer" and (column.role == "id" or names_an_event(column))


def _order_fields(key: pd.Series, gappy: pd.DataFrame) -> list[str]:
    """The columns that are blank on every later line, if at least two of them are never blank on a first."""
    orders = key.astype(object).ffill()
    is_first = orders != orders.shift()
    later = int((~is_first).sum())
    if orders.isna().any() or not orders[is_first].is_unique or not later or is_first.sum() < 2:
        return []
    filled = gappy.loc[is_first, gappy[~is_first].isna().all()].notna().mean()
    # One later line shows less, unless it repeats its order's number.
    if (filled.drop(key.name, errors="ignore") == 1).sum() < 2 or (later < 2 and key.hasnans):
        return []
    return list(filled.index[(1 - filled) ** later < _CHANCE])


def _filled(dataset: Dataset, key: str, names: list[str], options: ReadOptions) -> Dataset:
    def carried(name: str, *within: str) -> nw.Expr:
        return nw.col(name).fill_null(strategy="forward").over(*within, order_by=ROW)

    frame = dataset.frame.with_columns(carried(key)) if key in names else dataset.frame
    others = [name for name in names if name != key]
    marked = frame.with_columns((nw.col(ROW) == nw.col(ROW).min().over(key)).alias(_START))
    # What the first rows showed must hold for them all.
    given = scan(marked.filter(~nw.col(_START)), {name: nw.col(name).count() for name in others})
    if any(given.values()):
        return dataset
    said = Message.of("reading.filled_orders", key=key, columns=listing(names))
    frame = frame.with_columns(carried(name, key) for name in others) if others else frame
    # The orders have settled what the blanks are.
    doubts = [doubt for doubt in dataset.source.doubts if doubt.key != "reading.doubt_blanks"]
    dataset = replace(dataset, source=dataset.source.model_copy(update={"doubts": doubts}))
    return with_rows(dataset, stored(frame), options, [said])
