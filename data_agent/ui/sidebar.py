"""Saved conversations and preferences."""

import streamlit as st

from data_agent.agent.store import Summary, list_conversations
from data_agent.ui import model_settings, session, visitor
from data_agent.ui.text import language, literal, t, write

_LISTED = 12
_LANGUAGES = {"en": "English", "zh": "中文"}


def show() -> None:
    with st.sidebar:
        write("Data Agent", "brand")
        st.button(t("new"), icon=":material/edit_square:", width="stretch", on_click=session.switch_to)
        _conversations(list_conversations(visitor.owner(), visitor.settings()))
        st.divider()
        model = visitor.settings().model
        if st.button(
            literal(model or t("no_model")), icon=":material/neurology:", width="stretch", wrap=False
        ):
            st.dialog(t("model_title"), width="medium")(model_settings.show)()
        st.toggle(t("review"), key="review")
        language()
        st.segmented_control(
            t("language"),
            list(_LANGUAGES),
            format_func=_LANGUAGES.__getitem__,
            key="language",
            required=True,
            on_change=lambda: st.query_params.update(lang=st.session_state.language),
            label_visibility="collapsed",
            width="stretch",
        )
        if st.user.get("is_logged_in"):
            st.button(t("sign_out"), icon=":material/logout:", type="tertiary", on_click=st.logout)


def _name(saved: Summary) -> str:
    return saved.title or ", ".join(saved.tables) or t("untitled")


def _conversations(saved: list[Summary]) -> None:
    if not saved:
        write(t("none_saved"), "muted")
        return
    write(t("saved"), "muted")
    if len(saved) > _LISTED:
        sought = st.text_input(t("search"), placeholder=t("search"), label_visibility="collapsed").casefold()
        saved = [item for item in saved if sought in " ".join([item.title, *item.tables]).casefold()]
    with st.container(gap=None, key="conversations"):
        for item in saved[:_LISTED]:
            is_open = item.id == session.current_id()
            with st.container(horizontal=True, wrap=False, gap=None, vertical_alignment="center"):
                st.button(
                    f"**{literal(_name(item))}**" if is_open else literal(_name(item)),
                    key=f"open_{item.id}",
                    type="tertiary",
                    width="stretch",
                    wrap=False,
                    on_click=session.switch_to,
                    args=(item.id,),
                )
                if st.button(
                    "",
                    icon=":material/more_horiz:",
                    key=f"manage_{item.id}",
                    type="tertiary",
                    help=t("manage"),
                ):
                    st.dialog(t("manage"))(_manage)(item)


def _manage(item: Summary) -> None:
    title = st.text_input(t("name"), _name(item))
    if st.button(t("rename"), type="primary"):
        session.action(lambda: session.opened(item.id).rename(title))()
        st.rerun()
    st.divider()
    write(t("delete_warning"), "muted")
    if st.button(t("delete"), icon=":material/delete:"):
        session.action(session.delete)(item.id)
        st.rerun()
