"""Result tables on the page."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from data_agent.agent.turn import new_id
from data_agent.cleaning import export
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Table
from data_agent.language import Language
from data_agent.language.formats import format_number
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.spec import Query
from data_agent.ui import session
from data_agent.ui.text import language, show_error, t, write

_ROW_HEIGHT = 33
_ROWS_BEHIND = 1000
_CLICK_WHEN_DRAWN = """function wait(selector, tries = 200) {
  const button = document.querySelector(selector);
  if (button) button.click(); else if (tries) setTimeout(wait, 50, selector, tries - 1);
}"""
_TIME_FORMATS = {
    "year": "YYYY", "quarter": "YYYY [Q]Q", "month": "YYYY-MM", "week": "YYYY-MM-DD", "day": "YYYY-MM-DD",
    "hour": "YYYY-MM-DD HH:mm", "minute": "YYYY-MM-DD HH:mm", "second": "YYYY-MM-DD HH:mm:ss",
}  # fmt: skip


def show_table(table: Table, key: str, name: str = "", whole: Callable[[], Table] | None = None) -> None:
    """With its title and downloads. Where it shows only its first rows, `whole` gives the downloads all."""
    rows, source = (
        (table.total_rows, whole) if whole and table.total_rows else (len(table.rows), lambda: table)
    )
    with st.container(gap="xsmall"):
        write(table.title, "heading")
        show_grid(table)
        with st.container(horizontal=True, horizontal_alignment="right"):
            writers = {
                "csv": lambda: export.to_csv(_frame(source())),
                "xlsx": lambda: export.to_xlsx({table.title or "Table": _frame(source())}),
            }
            for suffix, content in writers.items():
                if rows > export.MOST_ROWS[suffix]:
                    continue
                label = "CSV" if suffix == "csv" else "Excel"
                is_cut = rows < (table.total_rows or 0)
                download(
                    t("first_rows_only", format=label, count=format_number(rows)) if is_cut else label,
                    content,
                    f"{session.file_stem(table.title or name)}.{suffix}",
                    f"{key}_{suffix}",
                    quiet=True,
                )


def show_rows(dataset: Dataset, query: Query, said_in: Language, key: str) -> None:
    """The first of the rows behind a figure."""
    result = dataset.memo(
        ("behind", query.model_dump_json()), lambda: run_query(dataset, query, _ROWS_BEHIND)
    )
    title = t("rows_behind", shown=format_number(len(result.frame)), total=format_number(result.total_rows))
    shown = result.to_table(said_in).model_copy(update={"title": title})
    show_table(shown, key, whole=lambda: whole_result(dataset, query, said_in))


def whole_result(dataset: Dataset, query: Query, said_in: Language) -> Table:
    return run_query(dataset, query, max_rows=None).to_table(said_in)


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


def download_after_typing(
    label: str, content: Callable[[], bytes], name: str, key: str, *, primary: bool = False
) -> None:
    """For a file that holds what is typed beside its button.

    A download's click overtakes the text, which is sent only as its box is left. A plain button's click
    arrives with it; the file is then made, and a script fetches it through an unseen download button.
    """
    if not st.button(label, key=key, icon=":material/download:", type="primary" if primary else "secondary"):
        return
    try:
        made = content()
    except DataAgentError as error:
        show_error(error)
        return
    ready = f"ready_{new_id()}"
    with st.container(key="download_ready"):
        download(label, made, name, ready)
        st.html(
            f"<script>({_CLICK_WHEN_DRAWN})('.st-key-{ready} button')</script>", unsafe_allow_javascript=True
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
        elif frame[name].dtype.kind in "iuf" and style in ("share", "growth"):
            frame[name], step = _rounded_shares(frame[name])
            config[name] = st.column_config.NumberColumn(format="percent", step=step)
        elif frame[name].dtype.kind in "iuf":
            config[name] = st.column_config.NumberColumn(format=_number_format(frame[name], style))
    height = min(height, (len(frame) + 1) * _ROW_HEIGHT + 3)
    st.dataframe(
        frame, hide_index=True, column_config=config, height=height, row_height=_ROW_HEIGHT, placeholder="–"
    )


def edit_columns(
    rows: pd.DataFrame,
    key: str,
    config: dict[str, Any],
    on_edit: Callable[[dict[str, dict[str, Any]]], None],
    most_rows: int = 14,
) -> None:
    """A row for each of a table's columns. `on_edit` gets the changed cells, by the row's `name`."""
    # A new grid follows each edit, since the old one would go on showing an edit that was refused.
    key, names = f"{key}_{language()}_{st.session_state.setdefault('column_edits', 0)}", list(rows["name"])

    def edited() -> None:
        st.session_state.column_edits += 1
        on_edit({names[int(at)]: edit for at, edit in st.session_state[key]["edited_rows"].items()})

    st.data_editor(
        rows,
        key=key,
        hide_index=True,
        height=(min(len(rows), most_rows) + 1) * _ROW_HEIGHT + 3,
        row_height=_ROW_HEIGHT,
        column_config=config,
        placeholder="–",
        on_change=edited,
    )


def _rounded_shares(shares: pd.Series) -> tuple[pd.Series, float]:
    """With the step that gives every row the same decimals. Left to itself, the grid would cut them off."""
    from_ends = pd.concat([shares, 1 - shares]).abs()
    decimals = 2 if from_ends.between(1e-12, 0.0005).any() else 1  # or it would look like none or all
    rounded = shares.map(lambda share: round(round(share * 100, decimals) / 100, 4), na_action="ignore")
    return rounded, 1 / 10 ** (decimals + 2)


def _number_format(values: pd.Series, style: str | None) -> str:
    filled = values.dropna().abs()
    if (filled % 1 == 0).all():
        return "%d" if style == "label" else "%,d"  # "plain" shows the id 100001 as 100000.99999999999
    if style == "label" or filled[filled > 0].min() < 0.0001:
        return "%.3g" if filled.max() <= 1 and not style else "%g"  # a browser's %g gives every digit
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
