"""The page as a whole."""

import threading
from functools import cache
from importlib import import_module
from pathlib import Path

import streamlit as st

from data_agent.agent.conversation import Conversation
from data_agent.core.errors import DataAgentError
from data_agent.language.formats import format_number
from data_agent.tools.registry import TOOL_NAMES
from data_agent.ui import activity, chat, data_view, pinned, session, sidebar, sources, visitor, welcome
from data_agent.ui.text import language, show_error, t, write

_VIEWS = {"ask": chat.show, "data": data_view.show, "report": pinned.show, "activity": activity.show}
_NEEDED_SOON = (
    "data_agent.agent.graph",
    "data_agent.planning.builtin",
    *(f"data_agent.tools.{name}" for name in TOOL_NAMES),
    "data_agent.analysis.findings",
    "data_agent.report.pdf.paint",
    "plotly.graph_objects",
)


@cache
def _warm_up() -> None:
    """Import what the first answer needs while the user is still choosing a file."""
    threading.Thread(target=lambda: [*map(import_module, _NEEDED_SOON)], daemon=True).start()


def main() -> None:
    st.set_page_config("Data Agent", "📊", layout="wide")
    st.html(Path(__file__).with_name("style.css"))
    if language() == "zh":
        st.html(Path(__file__).with_name("style_zh.css"))
    try:
        visitor.admit()
        sidebar.show()
        _show(session.current())
    except DataAgentError as error:
        show_error(error)
    _warm_up()


def _show(conversation: Conversation) -> None:
    started = bool(conversation.sources or conversation.turns)
    if started and st.query_params.get("c") != conversation.id:
        st.query_params["c"] = session.current_id()
    view = st.session_state.get("view", "ask") if started else "ask"
    header, body = st.container(key="header" if started else None), st.container()
    if view == "ask":
        chat.request_box(conversation)
    if started:
        with header:
            _header(conversation)
    with body:
        if started:
            _VIEWS[view](conversation)
        else:
            welcome.show()


def _header(conversation: Conversation) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            table = next(iter(conversation.sources.values()), None)
            write(table.source.name or table.name if table else "Data Agent", "title")
            if table:
                size = t("size", rows=format_number(table.rows), columns=format_number(len(table.columns)))
                sample = [t("sample_mark")] if table.source.sample else []
                others = [t("other_tables", count=n)] if (n := len(conversation.sources) - 1) else []
                write(" · ".join([size, *sample, *others]), "muted")
        names = {view: t(f"view_{view}") for view in _VIEWS}
        st.session_state.setdefault("view", "ask")
        st.segmented_control(
            t("view"),
            list(names),
            format_func=names.__getitem__,
            key="view",
            required=True,
            label_visibility="collapsed",
        )
        if st.button(t("add_data"), icon=":material/add:"):
            st.dialog(t("add_data"), width="medium")(sources.show_all)()
