"""The report being built from pinned answers."""

from functools import partial

import streamlit as st

from data_agent.agent.analysis import REPORT_FORMATS
from data_agent.agent.conversation import Conversation
from data_agent.agent.index import Pin
from data_agent.agent.notebook import export_notebook
from data_agent.agent.recipes import make_recipe
from data_agent.language.text import shorten
from data_agent.ui import grids, session
from data_agent.ui.text import literal, t, write

_OFFERED_AGAIN = 3


def show(conversation: Conversation) -> None:
    session.show_problem()
    pins, stem = conversation.pins, session.file_stem(conversation.report_title or conversation.title)
    if pins:
        _title(conversation)
        for position, pin in enumerate(pins):
            _pin(conversation, pin, position)
        _downloads(conversation, stem)
    else:
        with st.container(border=True):
            write(t("no_pins"), "heading")
            write(t("no_pins_hint"), "muted")
    _ways_back(conversation)
    if any(analysis.state == "answered" and analysis.steps for analysis in conversation.turns):
        st.divider()
        write(t("notebook_hint"), "muted")
        notebook = partial(export_notebook, conversation)
        grids.download_after_typing(t("download_notebook"), notebook, f"{stem}.zip", "notebook")


def _downloads(conversation: Conversation, stem: str) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        for suffix in REPORT_FORMATS:
            label, report = t(f"download_{suffix}"), partial(conversation.report, suffix)
            grids.download_after_typing(
                label, report, f"{stem}.{suffix}", f"report_{suffix}", primary=suffix == "pdf"
            )
        grids.download_after_typing(
            t("download_recipe"), lambda: make_recipe(conversation).to_json(), f"{stem}.json", "report_recipe"
        )


def _ways_back(conversation: Conversation) -> None:
    """Nothing that leaves the report is lost."""
    earlier = conversation.earlier_report
    offers = {}
    if earlier:
        offers["restore_report"] = t("restore_report"), session.act(Conversation.replace_report, earlier)
    apart = [pin for pin in conversation.unpinned if not earlier or pin not in earlier.pins]
    for pin in reversed(apart[-_OFFERED_AGAIN:]):
        label = t("pin_again", heading=shorten(conversation.turn(pin.turn).heading, 60))
        offers[f"again_{pin.turn}"] = label, session.act(Conversation.pin, pin.turn)
    with st.container(gap=None):
        for key, (label, click) in offers.items():
            st.button(literal(label), key=key, icon=":material/undo:", type="tertiary", on_click=click)


def _title(conversation: Conversation) -> None:
    key = f"report_title_{conversation.id}"
    retitle = session.action(lambda: setattr(session.current(), "report_title", st.session_state[key]))
    session.hold(key, conversation.report_title)
    st.text_input(t("report_title"), conversation.report_title, key=key, on_change=retitle, max_chars=200)


def _pin(conversation: Conversation, pin: Pin, position: int) -> None:
    analysis, key = conversation.turn(pin.turn), f"note_{pin.turn}"
    buttons = {
        "move_up": (
            "arrow_upward",
            session.act(Conversation.move_pin, pin.turn, position - 1),
            position == 0,
        ),
        "move_down": (
            "arrow_downward",
            session.act(Conversation.move_pin, pin.turn, position + 1),
            pin == conversation.pins[-1],
        ),
        "unpin": ("close", session.act(Conversation.unpin, pin.turn), False),
    }
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            write(f"{position + 1}. {shorten(analysis.heading, 160)}", "heading")
            for name, (icon, callback, disabled) in buttons.items():
                options = {"icon": f":material/{icon}:", "help": t(name), "key": f"{name}_{pin.turn}"}
                st.button("", type="tertiary", on_click=callback, disabled=disabled, **options)  # type: ignore[arg-type]
        write(shorten(" ".join(analysis.text.split()), 280), "muted")
        session.hold(key, pin.note)
        st.text_input(
            t("note"),
            pin.note,
            key=key,
            placeholder=t("note"),
            label_visibility="collapsed",
            on_change=lambda: session.act(Conversation.pin, pin.turn, st.session_state[key])(),
        )
