"""One answer: the sentence, KPIs and charts first, and the steps one click away."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from data_agent.agent.analysis import Analysis
from data_agent.agent.conversation import Conversation
from data_agent.core.results import Table
from data_agent.language import Language
from data_agent.report.blocks import repeats
from data_agent.tables.query.spec import Query
from data_agent.ui import doubts, downloads, findings, grids, model_settings, plan_editor, sent, session
from data_agent.ui.builder import places
from data_agent.ui.citations import write_reply
from data_agent.ui.figures import show_chart
from data_agent.ui.kpis import show_kpis
from data_agent.ui.steps import show_progress, show_steps
from data_agent.ui.text import literal, show_error, t, write, write_list

_OPEN_CHARTS = 2


@st.fragment
def show(turn_id: str) -> None:
    """As much of it as there is: findings are drawn while the report is still being written."""
    conversation = session.current()
    analysis = conversation.turn(turn_id)
    listed = findings.worth_listing(analysis)
    is_over = analysis.state != "running"
    # Each part has a place of its own, so that a chart is not drawn again as others appear above it.
    lead, early_actions, controls, evidence = (st.container() for _ in range(4))
    with lead:
        _lead(analysis, conversation, briefly=bool(listed))
        _decisions(analysis)
        if analysis.kpis:
            show_kpis(analysis.kpis, analysis.turn.language)
    with controls:
        if analysis.understood_as and analysis.answering:
            write(t("understood", text=analysis.understood_as.replace("\n", " · ")), "muted")
        places.under_answer(analysis)
        if analysis.state == "needs_clarification":
            places.under_question_back(analysis)
    with evidence:
        _evidence(analysis, bool(listed))
    if is_over and analysis.steps:
        with early_actions if listed else evidence:  # a long answer's report should not need scrolling to
            _actions(analysis, any(pin.turn == turn_id for pin in conversation.pins))


def _lead(analysis: Analysis, conversation: Conversation, briefly: bool) -> None:
    text = analysis.text
    if briefly and not analysis.turn.reply:  # each finding has its own card below
        repeated = [finding.text for finding in findings.worth_listing(analysis)]
        lines = [line for line in text.splitlines() if not any(found in line for found in repeated)]
        text = "\n".join(lines).strip() or text
    if analysis.state == "failed":
        show_error(text)
    else:
        write_reply(analysis, text or t("stopped") * (analysis.state == "stopped"))
    notes, language = analysis.notes, analysis.turn.language
    # A doubt about a table that is still open is said beside the button that settles it.
    doubted = {
        table: [doubt for doubt in doubts.to_settle(table) if doubt.message.render(language) in notes]
        for table in conversation.sources.values()
        if table.id in analysis.turn.sources.values() and analysis.state == "answered"
    }
    beside = [doubt.message.render(language) for own in doubted.values() for doubt in own]
    write_list(note for note in notes if note not in beside)
    for table, own in doubted.items():
        doubts.show(table, own, analysis.id, language)


def _decisions(analysis: Analysis) -> None:
    """Whatever the turn is waiting for."""
    turn_id, state = analysis.id, analysis.state
    buttons: dict[str, Callable[[], None]] = {
        literal(choice): partial(session.ask, choice) for choice in analysis.choices
    }
    if state in ("awaiting_review", "interrupted"):
        with st.container(border=True):
            show_progress(analysis)
        go = t("run_plan" if state == "awaiting_review" else "continue")
        buttons = {
            go: session.act(Conversation.resume, turn_id, wait=False),
            t("cancel"): session.act(Conversation.stop, turn_id),
        }
    elif state == "awaiting_approval":
        decide = partial(session.act, Conversation.approve, turn_id, wait=False)
        buttons = {t("approve"): decide(True), t("refuse"): decide(False)}
    if buttons:
        with st.container(horizontal=True, gap="xsmall"):
            for number, (label, callback) in enumerate(buttons.items()):
                st.button(
                    label,
                    key=f"choice_{turn_id}_{number}",
                    wrap=True,  # choices often differ only at their ends
                    type="primary" if number == 0 and not analysis.choices else "secondary",
                    on_click=session.on_page(callback),
                )
    if state == "needs_clarification":
        model_settings.offer(f"offer_model_{turn_id}")


def _whole_table(analysis: Analysis) -> Callable[[], Table] | None:
    """Runs again, uncut, the query that the answer's table came from."""
    turn_id, language = analysis.id, analysis.turn.language
    for step in analysis.results:
        if step.tool == "query" and step.outcome and step.outcome.table is analysis.table:
            query = Query.model_validate(step.args["query"])
            return session.later(partial(_uncut, turn_id, step.id, query, language))
    return None


def _uncut(turn_id: str, step_id: str, query: Query, language: Language, conversation: Conversation) -> Table:
    dataset = conversation.turn(turn_id).dataset(step_id)
    assert dataset is not None
    return grids.whole_result(dataset, query, language)


def _evidence(analysis: Analysis, has_findings: bool) -> None:
    turn_id = analysis.id
    drawn = findings.show(analysis) if has_findings else []
    overview = analysis.material.overview_charts if has_findings else []
    told = [*drawn, *(chart for chart in overview if any(repeats(chart, one, True) for one in drawn))]
    charts = [(number, chart) for number, chart in enumerate(analysis.charts) if chart not in told]
    is_early = analysis.state == "running" and not analysis.answering
    leading = 0 if drawn else 1 if is_early else _OPEN_CHARTS  # one leaves the steps and Stop in view
    for number, chart in charts[:leading]:
        show_chart(chart, analysis, f"chart_{turn_id}_{number}")
    table = analysis.table
    if table and table.rows and not has_findings and (len(table.rows), len(table.columns)) != (1, 1):
        grids.show_table(table, f"table_{turn_id}", analysis.heading, _whole_table(analysis))
    details = [detail for step in analysis.answering for detail in step.details]
    details = [table, *details] if table and has_findings else details
    if charts[leading:] or details:
        panel = st.expander(t("more_detail"), key=f"more_{turn_id}", on_change="rerun")
        if panel.open:
            with panel:
                if any(chart in overview for _, chart in charts[leading:]):
                    write(analysis.material.overview_note, "muted")
                for number, chart in charts[leading:]:
                    show_chart(chart, analysis, f"chart_{turn_id}_{number}")
                for number, detail in enumerate(details):
                    grids.show_table(detail, f"detail_{turn_id}_{number}")


def _actions(analysis: Analysis, pinned: bool) -> None:
    turn_id = analysis.id
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        if analysis.turn.is_answered_from_data:
            downloads.show(analysis)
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
                on_click=session.on_page(session.act(Conversation.undo, turn_id)),
            )
    if analysis.state not in ("awaiting_review", "interrupted"):
        label = t("steps", count=len(analysis.steps), seconds=sum(step.seconds for step in analysis.steps))
        trouble = analysis.state == "stopped" or any(step.status == "failed" for step in analysis.steps)
        with st.expander(label, expanded=trouble, type="compact"):
            show_steps(analysis.steps)
            sent.show(analysis)
