"""Result tables on the page."""

from typing import Any

import pandas as pd
import streamlit as st

from data_agent.cleaning import export
from data_agent.core.results import Table
from data_agent.ui import session
from data_agent.ui.text import write

_ROW_HEIGHT = 33
_TIME_FORMATS = {
    "year": "YYYY", "quarter": "YYYY [Q]Q", "month": "YYYY-MM", "week": "YYYY-MM-DD", "day": "YYYY-MM-DD",
    "hour": "YYYY-MM-DD HH:mm", "minute": "YYYY-MM-DD HH:mm", "second": "YYYY-MM-DD HH:mm:ss",
}  # fmt: skip


def show_table(table: Table, key: str, name: str = "") -> None:
    """With its title and downloads."""
    with st.container(gap="xsmall"):
        write(table.title, "heading")
        show_grid(table)
        with st.container(horizontal=True, horizontal_alignment="right"):
            writers = {
                "csv": lambda: export.to_csv(_frame(table)),
                "xlsx": lambda: export.to_xlsx({table.title or "Table": _frame(table)}),
            }
            for suffix, content in writers.items():
                download(
                    "CSV" if suffix == "csv" else "Excel",
                    content,
                    f"{session.file_stem(table.title or name)}.{suffix}",
                    f"{key}_{suffix}",
                    quiet=True,
                )


def download(
    label: str, content: Any, name: str, key: str, *, quiet: bool = False, primary: bool = False
) -> None:
    """`content` is called only on a click, and the click reruns nothing."""
    st.download_button(
        label,
        content,
        name,
        key=key,
        on_click="ignore",
        icon=":material/download:",
        type="primary" if primary else "tertiary" if quiet else "secondary",
    )


def show_grid(table: Table, height: int = 366) -> None:
    frame = _frame(table)
    config: dict[str, Any] = {}
    for name in frame:
        style = table.styles.get(name)
        if frame[name].dtype == object:  # mixed kinds, which Arrow cannot hold
            frame[name] = frame[name].map(str, na_action="ignore").astype("str")
        elif pd.api.types.is_datetime64_any_dtype(frame[name]):
            whole_days = (frame[name].dropna() == frame[name].dropna().dt.normalize()).all()
            pattern = _TIME_FORMATS.get(style or "") or _TIME_FORMATS["day" if whole_days else "second"]
            config[name] = st.column_config.DatetimeColumn(format=pattern)
        elif frame[name].dtype.kind in "iuf":
            config[name] = st.column_config.NumberColumn(format=_number_format(frame[name], style))
    height = min(height, (len(frame) + 1) * _ROW_HEIGHT + 3)
    st.dataframe(
        frame, hide_index=True, column_config=config, height=height, row_height=_ROW_HEIGHT, placeholder="–"
    )


def _number_format(values: pd.Series, style: str | None) -> str:
    if style in ("share", "growth"):
        return "percent"
    filled = values.dropna().abs()
    if (filled % 1 == 0).all():
        return "%d" if style == "label" else "%,d"  # "plain" shows the id 100001 as 100000.99999999999
    if style == "label" or filled[filled > 0].min() < 0.0001:
        return "%g"
    return "%,.2f" if (filled[filled > 0] >= 0.1).all() or (filled.round(2) == filled).all() else "%,.4f"


def _frame(table: Table) -> pd.DataFrame:
    """Typed, so that columns sort by value and reach a spreadsheet as numbers and dates."""
    frame = pd.DataFrame(table.rows, columns=table.columns)
    for name, style in table.styles.items():
        if name in frame and (style == "time" or style in _TIME_FORMATS):
            times = pd.to_datetime(frame[name].astype("str"), format="ISO8601", errors="coerce")
            if times.isna().sum() == frame[name].isna().sum():
                frame[name] = times
    return frame
