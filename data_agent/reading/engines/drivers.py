"""The values that a database driver would refuse, or give in a form that misleads."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from functools import partial
from typing import Any

_TOO_LATE = re.compile(rb"infinity|24:00|\d{5}")


def adapt_values(connection: Any) -> None:
    """For one SQLAlchemy connection."""
    driver = connection.connection.driver_connection
    if connection.dialect.driver == "psycopg":
        _allow_extremes(driver.adapters)
    elif connection.dialect.driver == "pymysql":
        from pymysql.constants import FIELD_TYPE
        from pymysql.converters import decoders

        # As text, the reader can tell 09:30:00 on the clock from a length of 120:00:00.
        driver.decoders |= {FIELD_TYPE.TIME: str, FIELD_TYPE.BIT: _bits}
        for kind in (FIELD_TYPE.DATE, FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP):
            driver.decoders[kind] = partial(_unless_zero, decoders[kind])


def _unless_zero(decode: Callable[[str], object], text: str) -> object:
    """MySQL writes "no date" as 0000-00-00, which its driver leaves as text among the dates."""
    return None if text.startswith("0000-00-00") else decode(text)


def _bits(value: bytes | str) -> int:
    return int.from_bytes(value if isinstance(value, bytes) else value.encode("latin-1"))


def _allow_extremes(adapters: Any) -> None:
    """Dates beyond Python's calendar, such as infinity, become its ends, which are read as "never"."""
    from psycopg.pq import Format

    ends: dict[str, tuple[object, object]] = {
        "date": (date.min, date.max),
        "timestamp": (datetime.min, datetime(9999, 12, 31)),
        "timestamptz": (datetime.min.replace(tzinfo=UTC), datetime(9999, 12, 31, tzinfo=UTC)),
        "time": (time.min, time.max),  # a day may end at 24:00
        "interval": (None, None),  # infinite from PostgreSQL 17
    }
    for name, (first, last) in ends.items():
        usual = adapters.get_loader(adapters.types[name].oid, Format.TEXT)
        adapters.register_loader(name, _loader(usual, first, last))


def _loader(usual: Any, first: object, last: object) -> Any:
    from psycopg.adapt import Loader

    class BoundedLoader(Loader):
        def __init__(self, oid: int, context: Any = None) -> None:
            super().__init__(oid, context)
            self._usual = usual(oid, context)  # compiled, and so not to be subclassed

        def load(self, data: Any) -> Any:
            text = bytes(data)
            if text == b"-infinity" or text.endswith(b" BC"):
                return first
            is_late = _TOO_LATE.match(text) if last else text == b"infinity"
            return last if is_late else self._usual.load(data)

    return BoundedLoader
