"""Total rows in a table that stays on its engine, proved by the engine's sums of the rows between them."""

from typing import Any

import narwhals as nw
import numpy as np

from data_agent.core.errors import DataAgentError
from data_agent.language import Message
from data_agent.reading.decisions import SHOWN_ROWS, Doubt, RowKind, SetAside, TableReading
from data_agent.reading.doubts import total_doubts
from data_agent.reading.engines.in_place import Glance
from data_agent.reading.engines.outline import STRETCHES
from data_agent.reading.layout import totals
from data_agent.tables.dataset import NUMERIC_TYPES, ROW, Frame, collect


def without_totals(frame: Any, reading: TableReading, seen: Glance) -> tuple[Frame, TableReading]:
    if seen.shows_nesting:
        raise DataAgentError("engines.nested")
    rows = seen.suspects.rows
    if not len(rows):
        return frame, reading
    if not seen.has_every_suspect:
        if len(likely := np.flatnonzero((seen.suspects.labels == totals.SURE) | ~seen.suspects.detailed)):
            raise DataAgentError("engines.many_totals", row=int(rows[likely[0]]), text=seen.texts[likely[0]])
        doubt = Doubt(message=Message.of("engines.doubt_totals", row=int(rows[0]), text=seen.texts[0]))
        return frame, reading.model_copy(update={"doubts": [*reading.doubts, doubt]})
    starts = np.unique([*np.linspace(1, seen.rows, STRETCHES).astype(int), *rows, *(rows + 1)])
    names = [column.name for column in reading.columns if column.type in NUMERIC_TYPES]
    sums = {f"sum{at}": nw.col(name).cast(nw.Float64).sum() for at, name in enumerate(names)}
    stretches = frame.with_columns(__line__=_stretch(starts.tolist())).group_by("__line__")
    lines = collect(stretches.agg(nw.len(), **sums)).sort_values("__line__")
    places, weights = np.searchsorted(lines["__line__"], rows), lines["len"].to_numpy()
    figures = [lines[name].to_numpy(float) for name in sums]
    verdict = totals.judge(seen.suspects._replace(rows=places), figures, weights > 0, weights)

    def describe(kind: RowKind, found: np.ndarray) -> SetAside:
        chosen = np.searchsorted(places, found)
        texts = [seen.texts[at] for at in chosen[:SHOWN_ROWS]]
        return SetAside(kind=kind, count=len(found), rows=rows[chosen].tolist(), texts=texts)

    aside = describe("total", verdict.totals)
    settled = {
        "set_aside": [aside] * bool(aside.count),
        "doubts": [*reading.doubts, *total_doubts(describe, verdict)],
    }
    return frame.filter(~nw.col(ROW).is_in(aside.rows)), reading.model_copy(update=settled)


def _stretch(starts: list[int]) -> nw.Expr:
    """The last of `starts` at or before each row, by binary search."""
    if len(starts) == 1:
        return nw.lit(starts[0], nw.Int64)
    half = len(starts) // 2
    return (
        nw.when(nw.col(ROW) < starts[half]).then(_stretch(starts[:half])).otherwise(_stretch(starts[half:]))
    )
