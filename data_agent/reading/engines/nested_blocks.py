"""Groups and parts that reach across blocks. The whole file's labels and figures are searched at once."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from data_agent.reading.layout import nesting
from data_agent.reading.layout.nesting import TotalsEvidence
from data_agent.reading.layout.totals import Suspects, Verdict
from data_agent.reading.types.cells import Cells


def judge_nested(blocks: Sequence[TotalsEvidence], *, is_summary: bool) -> list[Verdict]:
    """The verdict on each block's rows."""
    heights = [len(block.is_record) for block in blocks]
    firsts = np.cumsum([0, *heights])[:-1]
    moved = (
        b.suspects._replace(rows=b.suspects.rows + first) for b, first in zip(blocks, firsts, strict=True)
    )
    figures = {
        name: np.concatenate([b.figures.get(name, np.full(len(b.is_record), np.nan)) for b in blocks])
        for name in dict.fromkeys(name for block in blocks for name in block.figures)
    }
    whole = TotalsEvidence(
        Suspects(*map(np.concatenate, zip(*moved, strict=True))),
        np.concatenate([block.is_record for block in blocks]),
        figures,
        _stacked([block.labels for block in blocks], heights),
        _stacked([block.dates for block in blocks], heights),
        all(block.is_outline for block in blocks),
        is_summary,
        shows_nesting=True,
    )
    verdict = nesting.judge(whole)
    return [
        Verdict(*(rows[(first <= rows) & (rows < first + height)] - first for rows in verdict))
        for first, height in zip(firsts, heights, strict=True)
    ]


def _stacked(blocks: Sequence[dict[str, Cells]], heights: Sequence[int]) -> dict[str, Cells]:
    stacked = {}
    for name in dict.fromkeys(name for block in blocks for name in block):
        parts = [
            block[name] if name in block else Cells(pa.nulls(1, pa.string()), np.zeros(height, np.int32))
            for block, height in zip(blocks, heights, strict=True)
        ]
        values = pa.concat_arrays([cells.written.cast(pa.string()) for cells in parts])
        encoded = values.dictionary_encode(null_encoding="encode")
        own = np.split(encoded.indices.to_numpy(), np.cumsum([len(cells.written) for cells in parts])[:-1])
        codes = np.concatenate([cells.by_row(places) for cells, places in zip(parts, own, strict=True)])
        stacked[name] = Cells(encoded.dictionary, codes)
    return stacked
