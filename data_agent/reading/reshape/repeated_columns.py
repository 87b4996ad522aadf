"""Exports that repeat a column for each item of a list, as Jira does with Labels."""

from collections import defaultdict
from itertools import pairwise

import narwhals as nw

from data_agent.language import Message
from data_agent.reading.decisions import TableReading
from data_agent.reading.options import ReadOptions
from data_agent.reading.table import with_rows
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import scan

_BETWEEN = "; "


def join_repeated_columns(dataset: Dataset, options: ReadOptions) -> Dataset:
    """Each such list becomes one column, so that asking for a label finds it wherever it stood."""
    for header, names in _runs(dataset).items():
        if _is_list(dataset, names):
            items = nw.concat_str(nw.col(*names).cast(nw.String), separator=_BETWEEN, ignore_nulls=True)
            joined = nw.when(~nw.col(names[0]).is_null()).then(items).alias(names[0])
            said = Message.of("reading.merged_lists", count=len(names), column=header)
            dataset = with_rows(dataset, dataset.frame.with_columns(joined).drop(names[1:]), options, [said])
    return dataset


def _runs(dataset: Dataset) -> dict[str, list[str]]:
    """By header, the neighbouring columns of text that share it."""
    headers = dataset.source.decisions.get("layout", {}).get("names", [])
    if len(set(headers)) == len(headers):
        return {}
    found = defaultdict(list)
    for column in TableReading.of(dataset).columns:
        if column.position < len(headers) and headers[column.position]:
            found[headers[column.position]].append(column)
    return {
        header: [column.name for column in run]
        for header, run in found.items()
        if len(run) == run[-1].position - run[0].position + 1 > 1
        and all(column.type == "text" and column.name in dataset.names for column in run)
    }


def _is_list(dataset: Dataset, names: list[str]) -> bool:
    """Lists fill their columns from the left, and differ in length."""
    holes = (nw.col(left).is_null() & ~nw.col(right).is_null() for left, right in pairwise(names))
    wanted = {
        "holes": nw.any_horizontal(holes, ignore_nulls=True).cast(nw.Int64).sum(),
        "first": nw.col(names[0]).count(),
        "last": nw.col(names[-1]).count(),
    }
    found = scan(dataset.frame, wanted)
    return not found["holes"] and 0 < found["last"] < found["first"]
