"""The most that is read into memory. Input past a limit is refused before it is parsed, where possible."""

from data_agent.core.errors import DataAgentError

FILE_BYTES = 2_000_000_000  # also the most that an archive may unpack to
WORKBOOK_BYTES = 1_000_000_000  # unpacked; a workbook's cells cost far more memory than a CSV's
ARCHIVE_MEMBERS = 1_000
COLUMNS = 20_000
CELLS = 500_000_000
WORKBOOK_CELLS = 100_000_000  # of one sheet, blank ones included
CELL_BYTES = 1_000_000
JSON_DEPTH = 32


def check_size(name: str, size: int, limit: int | None = None, *, unpacked: bool = False) -> None:
    limit = limit or FILE_BYTES
    if size > limit:
        key = "reading.too_large_unpacked" if unpacked else "reading.too_large"
        raise DataAgentError(key, name=name, limit=f"{limit / 1e9:g} GB")


def check_shape(name: str, rows: int, columns: int, cells: int | None = None) -> None:
    cells = cells or CELLS
    if columns > COLUMNS:
        raise DataAgentError("reading.too_many_columns", name=name, limit=f"{COLUMNS:,}")
    if rows * columns > cells:
        raise DataAgentError("reading.too_many_cells", name=name, limit=f"{cells:,}")


def cell_too_long(name: str) -> DataAgentError:
    return DataAgentError("reading.cell_too_long", name=name, limit=f"{CELL_BYTES / 1e6:g} MB")
