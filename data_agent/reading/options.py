"""Every assumption made in reading can be overridden here."""

from typing import Literal

from pydantic import Field, field_validator

from data_agent.core.errors import DataAgentError
from data_agent.core.spec import Spec
from data_agent.meaning.corrections import Corrections
from data_agent.tables.dataset import ColumnType, Engine, Role
from data_agent.tables.time.zones import zone_named

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal[".", ","]


class ReadOptions(Spec):
    """How to read a file. Whatever is left unset is worked out from the file."""

    sheet: str | None = Field(None, description="The worksheet, zipped file or JSON list to read; * for all.")
    encoding: str | None = Field(None, description="The text encoding, such as utf-8, gb18030 or cp1252.")
    separator: str | None = Field(
        None, description="The character between cells; 'tab' or 'space' for those."
    )
    header_row: int | None = Field(None, ge=1, description="The row where the table starts, counted from 1.")
    header_rows: int | None = Field(
        None, ge=0, le=20, description="How many rows name the columns; 0 for none."
    )
    keep_totals: bool = Field(False, description="Keep total and subtotal rows as records.")
    keep_notes: bool = Field(False, description="Keep notes, headings and later tables as records.")
    fill_labels: bool | None = Field(
        None, description="Fill in a label written only on its group's first row; by default, on proof."
    )
    decimal: DecimalMark | None = Field(
        None, description="The decimal mark: '.' for 1,234.5, ',' for 1.234,5."
    )
    date_order: DateOrder | None = Field(None, description="The order of day, month and year in 01/02/03.")
    time_zone: str | None = Field(
        None, description="The clock for zoned and epoch times, such as Asia/Shanghai."
    )
    join_date_time: bool = Field(True, description="Add a time-of-day column to the date column beside it.")
    missing: list[str] | None = Field(
        None, description="The texts that mean 'no value', replacing the usual ones."
    )
    types: dict[str, ColumnType] = Field(
        {}, description="Column types by name; 'text' keeps cells as written."
    )
    roles: dict[str, Role] = Field({}, description="Column roles by name.")
    corrections: Corrections | None = Field(
        None, description="What the table means, where its card is wrong."
    )
    unpivot: bool = Field(False, description="Turn periods laid out as columns into rows.")
    stack: bool = Field(True, description="Put files or sheets with the same columns into one table.")
    keep_overlap: bool = Field(False, description="Keep both copies of records that stacked files share.")
    engine: Engine | None = Field(None, description="What holds the rows; by default, chosen by size.")

    @field_validator("time_zone")
    @classmethod
    def _is_a_zone(cls, zone: str | None) -> str | None:
        if zone is not None:
            try:
                zone_named(zone)
            except DataAgentError as error:
                raise ValueError("use a name such as Europe/Paris or an offset such as +08:00") from error
        return zone
