"""One answer: the sentence, KPIs and charts first, and the steps one click away."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from data_agent.agent.analysis import Analysis
from data_agent.agent.conversation import Conversation
from data_agent.agent.recipes import make_recipe
from data_agent.ui import findings, grids, plan_editor, sent, session
from data_agent.ui.figures import show_chart
from data_agent.ui.kpis import show_kpis
from data_agent.ui.steps import show_steps
from data_agent.ui.text import literal, show_error, t, write, write_list

_OPEN_CHARTS = 2


@st.fragment
def show(turn_id: str) -> None:
    conversation = session.current()
    analysis = conversation.turn(turn_id)
    if analysis.state == "running" or st.session_state.pop("redraw_page", False):
        st.rerun()
    listed = findings.worth_listing(analysis)
    _lead(analysis, briefly=bool(listed))
    _decisions(analysis)
    if analysis.kpis:
        show_kpis(analysis.kpis, analysis.turn.language)
    reportable = analysis.state == "answered" and any(
        step.outcome and step.outcome.dataset for step in analysis.steps
    )
    pinned = any(pin.turn == turn_id for pin in conversation.pins)
    if listed:  # a long answer: the report should not need scrolling to
        _actions(analysis, reportable, pinned)
    _evidence(analysis, bool(listed))
    if analysis.understood_as:
        write(t("understood", text=analysis.understood_as.replace("\n", " · ")), "muted")
    if not listed:
        _actions(analysis, reportable, pinned)


def _lead(analysis: Analysis, briefly: bool) -> None:
    text = analysis.text
    if briefly:  # each finding has its own card below
        repeated = [finding.text for finding in findings.worth_listing(analysis)]
        lines = [line for line in text.splitlines() if not any(found in line for found in repeated)]
        text = "\n".join(lines).strip() or text
    if analysis.state == "failed":
        show_error(text)
    else:
        write(text or t("stopped") * (analysis.state == "stopped"), "answer")
    write_list(analysis.notes)


def _on_page(callback: Callable[[], None]) -> Callable[[], None]:
    """For a click inside this fragment that changes the rest of the page too."""

    def click() -> None:
        callback()
        st.session_state.redraw_page = True

    return click


def _decisions(analysis: Analysis) -> None:
    """Whatever the turn is waiting for."""
    turn_id, state = analysis.id, analysis.state
    buttons: dict[str, Callable[[], None]] = {
        literal(choice): partial(session.ask, choice) for choice in analysis.choices
    }
    if state in ("awaiting_review", "interrupted"):
        with st.container(border=True):
            show_steps(analysis.steps)
        go = t("run_plan" if state == "awaiting_review" else "continue")
        buttons = {
            go: session.act(Conversation.resume, turn_id, wait=False),
            t("cancel"): session.act(Conversation.stop),
        }
    elif state == "awaiting_approval":
        decide = partial(session.act, Conversation.approve, turn_id, wait=False)
        buttons = {t("approve"): decide(True), t("refuse"): decide(False)}
    if buttons:
        with st.container(horizontal=True, gap="xsmall"):
            for number, (label, callback) in enumerate(buttons.items()):
                leads = number == 0 and not analysis.choices
                kind = "primary" if leads else "secondary"
                st.button(label, key=f"choice_{turn_id}_{number}", type=kind, on_click=_on_page(callback))  # type: ignore[arg-type]


def _evidence(analysis: Analysis, has_findings: bool) -> None:
    language, turn_id = analysis.turn.language, analysis.id
    drawn = findings.show(analysis) if has_findings else []
    charts = [(number, chart) for number, chart in enumerate(analysis.charts) if chart not in drawn]
    leading = 0 if drawn else _OPEN_CHARTS
    for number, chart in charts[:leading]:
        show_chart(chart, language, turn_id, f"chart_{turn_id}_{number}")
    table = analysis.table
    if table and table.rows and not has_findings and (len(table.rows), len(table.columns)) != (1, 1):
        grids.show_table(table, f"table_{turn_id}", analysis.heading)
    details = [detail for step in analysis.answering for detail in step.details]
    details = [table, *details] if table and has_findings else details
    if charts[leading:] or details:
        panel = st.expander(t("more_detail"), key=f"more_{turn_id}", on_change="rerun")
        if panel.open:
            with panel:
                for number, chart in charts[leading:]:
                    show_chart(chart, language, turn_id, f"chart_{turn_id}_{number}")
                for number, detail in enumerate(details):
                    grids.show_table(detail, f"detail_{turn_id}_{number}")


def _actions(analysis: Analysis, reportable: bool, pinned: bool) -> None:
    turn_id = analysis.id
    if not analysis.steps:
        return
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        if reportable:
            _downloads(analysis)
            label, method = (t("unpin"), Conversation.unpin) if pinned else (t("pin"), Conversation.pin)
            st.button(
                label, icon=":material/keep:", key=f"pin_{turn_id}", on_click=session.act(method, turn_id)
            )
        if st.button(t("edit_plan"), icon=":material/tune:", key=f"edit_{turn_id}"):
            plan_editor.open_for(analysis)
        if analysis.turn.before_edit:
            st.button(
                t("undo"),
                icon=":material/undo:",
                key=f"undo_{turn_id}",
                on_click=session.act(Conversation.undo, turn_id),
            )
    if analysis.state not in ("awaiting_review", "interrupted"):
        label = t("steps", count=len(analysis.steps), seconds=sum(step.seconds for step in analysis.steps))
        trouble = analysis.state == "stopped" or any(step.status == "failed" for step in analysis.steps)
        with st.expander(label, expanded=trouble, type="compact"):
            show_steps(analysis.steps)
            sent.show(analysis)


def _downloads(analysis: Analysis) -> None:
    turn_id, stem = analysis.id, session.file_stem(analysis.heading)
    later = session.later(lambda conversation: conversation.turn(turn_id))
    pdfs = [file for file in analysis.files if file.name.endswith(".pdf")]
    files = [file for file in analysis.files if len(pdfs) > 1 or file not in pdfs]
    for file in files:
        content = partial(lambda file: later().file(file), file)
        grids.download(literal(file.name), content, file.name, f"file_{file.id}", primary=len(files) == 1)
    if len(pdfs) <= 1:
        name = pdfs[0].name if pdfs else f"{stem}.pdf"
        grids.download(
            t("download_pdf"), lambda: later().report("pdf"), name, f"pdf_{turn_id}", primary=bool(pdfs)
        )
    with st.popover(t("other_formats"), key=f"formats_{turn_id}"):
        grids.download(
            t("download_html"), lambda: later().report("html"), f"{stem}.html", f"html_{turn_id}", quiet=True
        )
        grids.download(
            t("download_docx"), lambda: later().report("docx"), f"{stem}.docx", f"docx_{turn_id}", quiet=True
        )
        recipe = session.later(lambda conversation: make_recipe(conversation, turn_id).to_json())
        grids.download(t("download_recipe"), recipe, f"{stem}.json", f"recipe_{turn_id}", quiet=True)
