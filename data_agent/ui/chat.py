"""The conversation: requests, live progress and answers."""

import time

import streamlit as st

from data_agent.agent.analysis import Analysis
from data_agent.agent.conversation import Conversation
from data_agent.language.text import shorten
from data_agent.planning.suggestions import suggest
from data_agent.reading.decisions import Reading
from data_agent.ui import answer, data_view, session
from data_agent.ui.steps import show_steps
from data_agent.ui.text import language, literal, t, write

# Earlier answers fold to a line and are drawn only when opened, so a long page stays quick.
_OPEN_ANSWERS = 2
_LONG_CONVERSATION = 10  # past this many answers, only the latest stays open


def request_box(conversation: Conversation) -> None:
    hint = t("ask_hint" if conversation.sources else "ask_hint_empty")
    st.container(key="composer").chat_input(
        hint, key="request", on_submit=lambda: session.ask(st.session_state.request)
    )


def show(conversation: Conversation) -> None:
    turns = conversation.turns
    if not turns:
        write(t("try_asking"), "heading")
        _suggestions(conversation)
        data_view.show(conversation)
        _scroll_to(".da-title", conversation.workspace.source().id)
        return
    shown = 1 if len(turns) > _LONG_CONVERSATION else _OPEN_ANSWERS
    with st.container(gap="xsmall"):
        for analysis in turns[:-shown]:
            if analysis.state != "running":
                _folded(analysis)
    running = [analysis for analysis in turns if analysis.state == "running"]
    for analysis in turns[-shown:]:
        if analysis not in running:
            write(analysis.request, "request")
            answer.show(analysis.id)
    session.show_problem()
    _scroll_to(".da-request", f"{turns[-1].turn.run} {turns[-1].state}")
    if running:
        _follow(running[0].id)
    elif conversation.sources:
        _other_readings(conversation)
        if turns[-1].state == "answered":
            write(t("ask_next"), "muted")
            _suggestions(conversation)


def _scroll_to(selector: str, occasion: str) -> None:
    """Once for each occasion: the script runs only when its text changes."""
    latest = f'[...document.querySelectorAll("{selector}")].at(-1)'
    script = f"/* {hash(occasion)} */ setTimeout(() => {latest}?.scrollIntoView(), 250)"
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def _other_readings(conversation: Conversation) -> None:
    """Each answer names the doubts in its notes; here they can be settled."""
    name, dataset = next(iter(conversation.sources.items()))
    if dataset.source.doubts and conversation.turns[-1].state == "answered":
        data_view.show_doubts(name, Reading.of(dataset))


def _folded(analysis: Analysis) -> None:
    label = f"**{literal(shorten(analysis.request, 70))}**  :gray[{literal(shorten(analysis.text, 70))}]"
    panel = st.expander(label, key=f"fold_{analysis.id}", on_change="rerun")
    if panel.open:
        with panel:
            answer.show(analysis.id)


def _suggestions(conversation: Conversation) -> None:
    dataset = conversation.workspace.source()
    last = conversation.turns[-1] if conversation.turns else None
    key = "suggestions", language(), last and last.turn.run
    requests = dataset.memo(key, lambda: suggest(dataset, language(), last.plan if last else None))
    with st.container(horizontal=True, gap="xsmall"):
        for number, request in enumerate(requests):
            st.button(literal(request), key=f"suggestion_{number}", on_click=session.ask, args=(request,))


@st.fragment(run_every=0.25)
def _follow(turn_id: str) -> None:
    """Redraw the steps until the run ends or needs the user."""
    analysis = session.current().turn(turn_id)
    if analysis.wait(0.15):
        st.rerun()
    started = st.session_state.setdefault(f"started_{analysis.turn.run}", time.monotonic())
    write(analysis.request, "request")
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            write(
                t("working" if analysis.steps else "planning", seconds=time.monotonic() - started), "heading"
            )
            st.button(t("stop"), icon=":material/stop_circle:", on_click=session.act(Conversation.stop))
        show_steps(analysis.steps)
        write(analysis.streamed, "answer")
