"""Samples that are the same rows on every engine."""

from collections.abc import Callable
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from data_agent.tables.backends.frames import in_file_order
from data_agent.tables.dataset import ROW, Dataset, Frame, collect

SAMPLE_ROWS = 10_000
_PRIME = 2_147_483_647
_GOLDEN = 2654435761


def in_sample(rows: int, size: int = SAMPLE_ROWS) -> nw.Expr:
    """True for about `size` of the rows."""
    # Multiplying by the golden ratio spreads the picks evenly, in step with no cycle in the data.
    return (nw.col(ROW).cast(nw.Int64) % 2**31 * _GOLDEN) % 2**32 < 2**32 * size // max(rows, 1)


def sample_frame(frame: Frame, rows: int, size: int = SAMPLE_ROWS) -> pd.DataFrame:
    """About `size` rows in file order, the same ones on every engine. A small table is given whole."""
    if rows > size and isinstance(frame, nw.DataFrame):
        # The rows of `in_sample`: 32-bit integers wrap around by themselves, in a tenth of the time.
        mixed = frame[ROW].to_numpy().astype(np.uint32) * np.uint32(_GOLDEN)
        return frame.to_native().take(np.flatnonzero(mixed < 2**32 * size // rows))
    if rows > size:
        frame = frame.filter(in_sample(rows, size))
    return collect(in_file_order(frame))


def keep_sample(dataset: Dataset, known: Callable[[], pd.DataFrame]) -> None:
    """On an engine a sample takes a scan, so one that was already taken of these rows is kept."""
    if not dataset.in_memory:
        dataset.memo("sample", known)


def random_rows(frame: Frame, count: int, seed: int) -> Frame:
    """The same rows on every engine, since the order is a hash of each row's number."""
    return frame.with_columns(__draw__=_draw(seed)).top_k(count, by="__draw__").drop("__draw__")


def _draw(seed: int) -> nw.Expr:
    """Evenly spread below the square of _PRIME."""
    mixed = (nw.col(ROW).cast(nw.Int64) * 1_103_515_245 + (seed * 40_503 + 12_345) % _PRIME) % _PRIME
    return ((mixed * (mixed + 48_271)) % _PRIME) * _PRIME + mixed


def _likely_drawn(frame: Frame, rows: int, count: int, seed: int) -> Frame:
    """In memory, a few more rows than `random_rows` will take. A filter costs an engine less than a sort."""
    share = (count + 10 * count**0.5 + 100) / rows
    likely = collect(frame.filter(_draw(seed) >= int(max(0, 1 - share) * _PRIME**2)))
    return nw.from_native(likely, eager_only=True) if len(likely) >= count else frame


def _drawn_positions(frame: nw.DataFrame[Any], count: int, seed: int) -> np.ndarray:
    """Where the rows of `random_rows` are, in order. No two rows have the same draw."""
    draws = frame.select(draw=_draw(seed))["draw"].to_numpy()
    return np.flatnonzero(draws >= np.partition(draws, -count)[-count])


def drawn_from(dataset: Dataset, frame: Frame, count: int, seed: int) -> Frame:
    """`random_rows` of a frame that has all of the table's rows, by each engine's quickest way."""
    if isinstance(frame, nw.DataFrame):
        return frame[dataset.memo(("drawn", count, seed), partial(_drawn_positions, frame, count, seed))]
    return random_rows(_likely_drawn(frame, dataset.rows, count, seed), count, seed)
