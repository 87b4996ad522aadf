"""Give back the memory of tables that nobody holds any more."""

import gc
from dataclasses import dataclass

_CELLS_BETWEEN_COLLECTIONS = 30_000_000


@dataclass
class _Collector:
    """A table and those cleaned from it refer to each other, so only a full collection frees them.

    Python times those by the number of objects, and a table of any size is only a few.
    """

    cells: int = 0  # read since the last full collection
    _collections: int = 0

    def before_reading(self) -> None:
        if _full_collections() == self._collections and self.cells >= _CELLS_BETWEEN_COLLECTIONS:
            gc.collect()
        if _full_collections() != self._collections:
            self.cells, self._collections = 0, _full_collections()


def _full_collections() -> int:
    return gc.get_stats()[-1]["collections"]


collector = _Collector()
