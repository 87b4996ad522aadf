"""Keep every core busy on a long table."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

T = TypeVar("T")
R = TypeVar("R")

# Arrow and NumPy release the interpreter's lock, which pays for threads only on long columns.
_FEWEST_ROWS = 20_000
_MOST_THREADS = 8


def threads(rows: int) -> ThreadPoolExecutor:
    """A pool for work on columns of this length."""
    return ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS) if rows > _FEWEST_ROWS else 1)


def on_threads(work: Callable[[T], R], items: Iterable[T], rows: int) -> list[R]:
    if rows <= _FEWEST_ROWS:
        return list(map(work, items))
    with threads(rows) as pool:
        return list(pool.map(work, items))
