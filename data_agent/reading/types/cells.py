"""One column's cells, held as distinct values so that each is looked at once."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

T = TypeVar("T")

_SAMPLE = 400
_NO_TEXT = pa.scalar(None, pa.string())


def mask(flags: pa.Array) -> np.ndarray:
    return (flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False)


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    """Arrow compiles the pattern for each call and each chunk, even for no texts."""
    return mask(pc.match_substring_regex(texts, pattern)) if len(texts) else np.zeros(0, bool)


def trimmed(texts: pa.Array) -> pa.Array:
    """With no outer spaces, and null where nothing is left."""
    texts = pc.utf8_trim_whitespace(texts)
    is_empty = pc.equal(pc.binary_length(texts), 0)
    return pc.if_else(is_empty, _NO_TEXT, texts) if is_empty.true_count else texts


def number_or_zero(texts: pa.Array) -> np.ndarray:
    """The digits that a pattern's group caught. An optional group that caught nothing is 0."""
    return pc.utf8_lpad(texts, 1, "0").cast(pa.float64()).to_numpy(zero_copy_only=False)


def try_cast(values: pa.Array, kind: pa.DataType) -> pa.Array | None:
    try:
        # Arrow goes through the whole array before it reports a failure, and failures are slow.
        for part in (values[:20], values[-20:], values[:: max(1, len(values) // 200)]):
            part.cast(kind)
        return values.cast(kind)
    except pa.ArrowInvalid:
        return None


def spread(length: int, count: int) -> np.ndarray:
    """Up to `count` positions, evenly spaced."""
    return np.linspace(0, length - 1, min(length, count)).astype(np.int64)


def per_distinct(texts: pa.Array, read: Callable[[str], Any], kind: Any = float) -> np.ndarray:
    """`read` applied to each distinct text, for every cell; a null is passed as ""."""
    encoded = texts.fill_null("").dictionary_encode()
    return np.array([read(text) for text in encoded.dictionary.to_pylist()], kind)[encoded.indices.to_numpy()]


class Cells:
    """Row `i` holds `written[codes[i]]`; with no codes, `written` has an entry for every row."""

    def __init__(self, written: pa.Array, codes: np.ndarray | None = None) -> None:
        self.written, self.codes = written, codes
        self.is_text = pa.types.is_string(written.type)
        self._memos: dict[Hashable, Any] = {}

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "Cells":
        if not pa.types.is_string(column.type) or _casts_faster_than_it_hashes(column):
            return cls(column.combine_chunks())
        encoded = column.dictionary_encode(null_encoding="encode").combine_chunks()
        return cls(encoded.dictionary, encoded.indices.to_numpy())

    def __len__(self) -> int:
        return len(self.written if self.codes is None else self.codes)

    def memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._memos:
            self._memos[key] = compute()
        return self._memos[key]

    @property
    def plain(self) -> pa.Array | None:
        """The values as numbers, if every one is a number with nothing around it."""
        if pa.types.is_boolean(self.written.type) or pa.types.is_timestamp(self.written.type):
            return None
        return self.memo("plain", lambda: try_cast(self.written, pa.float64()))

    @property
    def values(self) -> pa.Array:
        """`written` without outer spaces, and null where blank."""
        if not self.is_text or self.plain is not None:
            return self.written
        return self.memo("values", lambda: trimmed(self.written))

    @property
    def counts(self) -> np.ndarray:
        if self.codes is None:
            return np.broadcast_to(np.int64(1), len(self.written))
        return self.memo("counts", lambda: np.bincount(self.by_row(None), minlength=len(self.written)))

    @property
    def filled(self) -> np.ndarray:
        return self.memo("filled", lambda: mask(self.values.is_valid()))

    def count(self, flags: np.ndarray) -> int:
        """How many rows hold the flagged values."""
        if self.codes is None or not flags.any():
            return int(np.count_nonzero(flags))
        return int(self.counts[flags].sum())

    def by_row(self, per_value: np.ndarray | None) -> np.ndarray:
        """Something known for each value, for each row; given nothing, each row's value's position."""
        if per_value is None:
            return np.arange(len(self)) if self.codes is None else self.codes
        return per_value if self.codes is None else per_value.take(self.codes, axis=0)

    def at(self, rows: np.ndarray) -> pa.Array:
        return self.values.take(rows if self.codes is None else self.codes[rows])

    def sample(self) -> "Cells":
        """Rows from all through the column, for ruling a type out cheaply."""
        if len(self.written) <= _SAMPLE:
            return self
        return self.memo("sample", lambda: Cells(self.values.take(spread(len(self.written), _SAMPLE))))

    def keep(self, rows: np.ndarray) -> "Cells":
        """The flagged rows only."""
        if self.codes is None:
            return Cells(self.written.filter(rows))
        codes = self.codes[rows]
        used = np.zeros(len(self.written), bool)
        used[codes] = True
        if not used.all():
            codes = (np.cumsum(used, dtype=np.int32) - 1)[codes]
        return Cells(self.written.filter(used), codes)


def _casts_faster_than_it_hashes(column: pa.ChunkedArray) -> bool:
    if len(column) < 5000:
        return False
    sample = column.slice(len(column) // 2, 10_000).combine_chunks()
    variety = len(sample.unique()) / len(sample)
    casts = {pa.float64(): 0.6, pa.timestamp("us"): 0.95}
    return any(variety > least and try_cast(sample, kind) is not None for kind, least in casts.items())
