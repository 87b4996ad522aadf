"""The conversation: requests, live progress and answers."""

import time

import streamlit as st

from data_agent.agent.analysis import Analysis
from data_agent.agent.conversation import Conversation
from data_agent.language.text import shorten
from data_agent.ui import answer, prompts, session, start
from data_agent.ui.steps import show_progress
from data_agent.ui.text import literal, t, write

# Earlier answers fold to a line and are drawn only when opened, so a long page stays quick.
_OPEN_ANSWERS = 2
_LONG_CONVERSATION = 10  # past this many answers, only the latest stays open
_POLL_SECONDS = 0.15


def request_box(conversation: Conversation) -> None:
    hint = t("ask_hint" if conversation.sources else "ask_hint_empty")
    st.container(key="composer").chat_input(
        hint, key="request", on_submit=lambda: session.ask(st.session_state.request)
    )


def show(conversation: Conversation) -> None:
    turns = conversation.turns
    latest = turns[-1 if len(turns) > _LONG_CONVERSATION else -_OPEN_ANSWERS :]
    opened = [analysis for analysis in turns if analysis in latest or analysis.state == "running"]
    # Read before the answers are drawn: a run that ends meanwhile is then still followed to its last state.
    running = {analysis.id: _progress(analysis) for analysis in turns if analysis.state == "running"}
    with st.container(gap="xsmall"):
        for analysis in turns:
            if analysis not in opened:
                _folded(analysis)
    for analysis in opened:
        with st.container(key=f"turn_{analysis.id}"):
            write(_asked(analysis), "request")
            answer.show(analysis.id)
            if analysis.id in running:
                _follow(analysis.id, running[analysis.id])
    session.show_problem()
    if not running and start.is_new_table(conversation):
        _scroll_to(".st-key-start" if turns else ".da-title", conversation.workspace.source().id)
        start.show(conversation)
    elif turns:
        last = turns[-1]  # an edit leaves the page where it is
        _scroll_to(".da-request", f"{last.id} {last.id in running and not last.turn.before_edit}")
        if conversation.sources and not running and last.state in ("answered", "failed", "stopped"):
            write(t("ask_next"), "muted")
            prompts.show(conversation)


def _asked(analysis: Analysis) -> str:
    """Once an edit has changed the steps, the request's words no longer say what they answer."""
    is_edited = analysis.plan is not None and not analysis.plan.request
    return analysis.heading if is_edited else analysis.request


def _scroll_to(selector: str, occasion: str) -> None:
    """The script runs only when its text changes. It scrolls twice, as answers above may yet fold."""
    latest = f'[...document.querySelectorAll("{selector}")].at(-1)'
    is_choosing = 'document.querySelector("[role=listbox]")'  # scrolling would close an open list
    scroll = f"() => {is_choosing} || {latest}?.scrollIntoView()"
    script = f"/* {hash(occasion)} */ for (ms of [150, 600]) setTimeout({scroll}, ms)"
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def _folded(analysis: Analysis) -> None:
    label = f"**{literal(shorten(_asked(analysis), 70))}**  :gray[{literal(shorten(analysis.text, 70))}]"
    panel = st.expander(label, key=f"fold_{analysis.id}", on_change="rerun")
    if panel.open:
        with panel:
            answer.show(analysis.id)


def _progress(analysis: Analysis) -> tuple[str, bool, int, bool]:
    """When this changes, there is more of the answer to draw."""
    return analysis.state, analysis.queued, len(analysis.answering), bool(analysis.charts)


@st.fragment(run_every=_POLL_SECONDS)
def _follow(turn_id: str, drawn: tuple[str, bool, int, bool]) -> None:
    """Redraw the steps until the run has more to show, ends or needs the user."""
    analysis = session.current().turn(turn_id)
    if _progress(analysis) != drawn:
        st.rerun()
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            write(_doing(analysis), "heading")
            label = t("cancel" if analysis.queued else "stop")
            stop = session.act(Conversation.stop, turn_id)
            st.button(label, icon=":material/stop_circle:", key=f"stop_{turn_id}", on_click=stop)
        show_progress(analysis)
        write(analysis.streamed, "answer")


def _doing(analysis: Analysis) -> str:
    if analysis.queued:
        return t("queued")
    started = st.session_state.setdefault(f"started_{analysis.turn.run}", time.monotonic())
    return t("working" if analysis.steps else "planning", seconds=time.monotonic() - started)
