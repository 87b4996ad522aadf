"""A table as it was read: its rows, its columns, and each assumption, all correctable."""

from typing import Any, get_args

import pandas as pd
import streamlit as st

from data_agent.agent.conversation import Conversation
from data_agent.core.results import Table
from data_agent.language.formats import format_cell, format_number
from data_agent.language.text import shorten
from data_agent.reading.decisions import TableReading
from data_agent.reading.load import origin_of
from data_agent.reading.options import ReadOptions
from data_agent.tables.dataset import ROW, Column, ColumnType, Dataset, collect
from data_agent.tables.output import make_table, plain
from data_agent.tables.profile import profile, sample
from data_agent.tables.query.grouping import column_style
from data_agent.ui import arrivals, card_view, doubts, forms, grids, session, visitor
from data_agent.ui.text import language, literal, t, write, write_list

_PREVIEW_ROWS = 200
_BARS = 14
_TYPES = get_args(ColumnType)
_ROLES = ("measure", "category", "date", "id", "text")


def show(conversation: Conversation) -> None:
    session.show_problem()
    arrivals.show(conversation)
    _tables(conversation)
    if not conversation.sources:
        write(t("no_tables"), "muted")
        return
    name, dataset = next(iter(conversation.sources.items()))
    reading = TableReading.of(dataset)
    card_view.show(conversation)
    doubts.show(dataset, reading.doubts)
    show_preview(dataset)
    write(t("columns"), "heading")
    _columns(name, dataset)
    write(t("assumed"), "heading")
    write_list(
        [message.render(language()) for message in dataset.source.assumptions] or [t("nothing_assumed")],
        "list",
    )
    origin = origin_of(dataset)
    _other_readings(name, dataset, reading, origin.overrides if origin else {})


def _tables(conversation: Conversation) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(conversation.sources) > 1:
            choose_table(conversation)
            close = session.act(Conversation.remove, next(iter(conversation.sources)))
            st.button(t("remove_table"), icon=":material/close:", on_click=close)
        for name in conversation.closed:
            reopen = session.act(Conversation.reopen, name)
            st.button(literal(t("reopen_table", name=name)), icon=":material/undo:", on_click=reopen)


def choose_table(conversation: Conversation) -> None:
    st.session_state.table = next(iter(conversation.sources))
    use = session.action(lambda: session.current().use(st.session_state.table))
    st.selectbox(t("table"), list(conversation.sources), key="table", on_change=use, width=320)


def show_preview(dataset: Dataset) -> None:
    is_cut = dataset.rows > _PREVIEW_ROWS
    total = format_number(dataset.rows)
    write(t("preview_first", count=_PREVIEW_ROWS, total=total) if is_cut else t("preview"), "heading")
    grids.show_grid(dataset.memo("preview", lambda: _preview(dataset)), height=234)


def _preview(dataset: Dataset) -> Table:
    styles = {name: style for name in dataset.names if (style := column_style(dataset, name))}
    return make_table(collect(dataset.frame.head(_PREVIEW_ROWS)).drop(columns=ROW), styles=styles)


def _columns(name: str, dataset: Dataset) -> None:
    types, roles = {kind: t(f"type_{kind}") for kind in _TYPES}, {role: t(f"role_{role}") for role in _ROLES}
    rows = dataset.memo(
        ("column rows", language()),
        lambda: pd.DataFrame([_column_row(dataset, column) for column in dataset.columns]),
    )

    def correct(edits: dict[str, dict[str, Any]]) -> None:
        chosen = {
            f"{field}s": {
                column: code
                for column, edit in edits.items()
                for code in labels
                if labels[code] == edit.get(field)
            }
            for field, labels in (("type", types), ("role", roles))
        }
        session.current().reread(name, **chosen)

    config = st.column_config
    columns = {
        "name": config.TextColumn(t("column"), disabled=True),
        "type": config.SelectboxColumn(t("type"), options=list(types.values()), required=True, width=115),
        "role": config.SelectboxColumn(t("role"), options=list(roles.values()), required=True),
        "gaps": config.NumberColumn(t("gaps"), format="percent", disabled=True),
        "shape": config.BarChartColumn(t("shape"), y_min=0),
        "values": config.TextColumn(t("values"), disabled=True),
    }
    grids.edit_columns(rows, "columns", columns, session.action(correct))
    write(t("correct_hint_sampled" if dataset.rows > len(sample(dataset)) else "correct_hint"), "muted")


def _column_row(dataset: Dataset, column: Column) -> dict[str, Any]:
    facts, values = profile(dataset)[column.name], sample(dataset)[column.name].dropna()
    ordered = facts.min is not None
    if ordered and values.nunique() > _BARS:
        counts = values.rank(method="dense") if column.role == "id" else values
        counts = pd.cut(counts, _BARS, labels=False).value_counts().reindex(range(_BARS), fill_value=0)
    else:
        counts = values.value_counts()
        counts = (counts.sort_index() if ordered else counts[counts > 0]).head(_BARS)
    if ordered:
        style = column_style(dataset, column.name)
        summary = " – ".join(format_cell(plain(end), style, language()) for end in (facts.min, facts.max))
    else:
        examples = shorten(", ".join(str(label) for label in counts.index[:4]), 40)
        count = format_number(facts.distinct) + ("" if facts.distinct_is_exact else "+")
        summary = t("distinct_values", count=count, examples=examples) if facts.distinct else ""
    return {
        "name": column.name,
        "type": t(f"type_{column.type}"),
        "role": t(f"role_{column.role}"),
        "gaps": facts.missing_share,
        "shape": [] if column.role in ("id", "text") else counts.tolist(),
        "values": summary,
    }


def _other_readings(name: str, dataset: Dataset, reading: TableReading, overrides: dict[str, Any]) -> None:
    if len(reading.sheets) > 1:
        st.session_state.sheet = reading.sheet if reading.sheet in reading.sheets else None
        choose = session.action(lambda: session.current().open_sheet(name, st.session_state.sheet))
        at = reading.sheets.index(reading.sheet) if reading.sheet in reading.sheets else None
        st.selectbox(t("sheet"), reading.sheets, at, key="sheet", on_change=choose, placeholder="", width=320)
    panel = st.expander(t("read_differently"), key=f"reread_{dataset.id}", on_change="rerun")
    if panel.open:
        with panel:
            chosen = forms.edit(
                ReadOptions, overrides, f"options_{dataset.id}", dataset.names, visitor.hidden_options()
            )
            cleared = {option: ReadOptions.model_fields[option].default for option in overrides}
            st.button(
                literal(t("read_again")),
                type="primary",
                on_click=session.act(Conversation.reread, name, **cleared | chosen),
            )
