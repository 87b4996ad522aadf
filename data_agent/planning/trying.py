"""Try the leading readings. Two with one answer are no rivals, and one that finds nothing is unlikely."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from data_agent.analysis.study.cases import in_memory
from data_agent.core.errors import DataAgentError
from data_agent.planning.grammar.chart import noted
from data_agent.planning.grammar.readings import NOTHING, Reading
from data_agent.planning.lower import lower
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.spec import Query

_MALFORMED = "malformed"
_MISTYPED = ("query.unlike_columns", "query.bad_number", "query.bad_boolean", "common.no_column")
_MOST_ROWS = 30_000  # that are tried whole
_MOST_TRIED = 5
_CLOSE = 3.5
_FINDS_NOTHING = 4
_ROWS_COMPARED = 200

Answers = Callable[[Query], str | None]


def tried(readings: Sequence[Reading], answer_of: Answers) -> list[Reading]:
    """The likeliest first, and the leading ones with their answers."""
    done: list[Reading] = []
    waiting = list(readings)
    while waiting and len(done) < _MOST_TRIED:
        if done and waiting[0].score < max(other.score for other in done) - _CLOSE:
            break
        reading = waiting.pop(0)
        answer, selection = answer_of(lower(reading.selection)), reading.selection
        if answer == _MALFORMED:
            continue
        cost = _FINDS_NOTHING * (answer == NOTHING)
        evidence = reading.evidence + noted(prior=-cost)
        answer = answer if answer in (None, NOTHING) else f"{answer} {selection.chart.kind}"
        done.append(replace(reading, score=reading.score - cost, evidence=evidence, answer=answer))
    return sorted([*done, *waiting], key=lambda reading: -reading.score)


def answer_on(dataset: Dataset, query: Query) -> str | None:
    """A digest of each column's figures, whatever they are called. None where they are unknown."""
    rows = dataset if dataset.in_memory and dataset.rows <= _MOST_ROWS else in_memory(dataset)
    try:
        result = run_query(rows, query, _ROWS_COMPARED)
    except DataAgentError as error:  # any other refusal is the answer, and the user should hear it
        return _MALFORMED if error.message.key in _MISTYPED else None
    frame = result.frame
    is_no_part = bool(query.formulas) and any(m.function == "sum" for m in query.measures)
    is_empty = frame.iloc[:, -1].isna().all() or (is_no_part and frame.iloc[:, -1].eq(0).all())
    if not query.exists and (not result.matched_rows or is_empty):
        return NOTHING if rows is dataset else None
    is_one_figure = query.measures and not (query.verdict or query.exists or query.compare or query.contrast)
    if is_one_figure and (len(query.measures) == 1 or len(query.formulas) == 1) and not query.windows:
        # The totals that a rate is made of stand before it as evidence.
        frame = frame.iloc[:, [*range(min(len(query.groups), frame.shape[1] - 1)), -1]]
    columns = [[*map(_rounded, frame.iloc[:, at])] for at in range(frame.shape[1])]
    # Each figure goes with the label of its row.
    named = next((at for at, kind in enumerate(frame.dtypes) if not pd.api.types.is_numeric_dtype(kind)), 0)
    parts = [sorted(zip(columns[named], own, strict=True)) if len(frame) > 1 else own for own in columns]
    parts += [columns[named]] * bool(query.sort and len(frame) > 1)
    whole = (result.total_rows, result.verdict, result.kept_rows if len(frame) > 1 else None)
    return " ".join(str(zlib.crc32(repr((part, whole)).encode(errors="replace"))) for part in parts)


def _rounded(cell: object) -> str:
    if isinstance(cell, pd.Timestamp) and cell.is_year_start:  # as a column of years would have it
        return str(cell.year)
    return f"{cell:.9g}" if pd.api.types.is_number(cell) else str(cell)
