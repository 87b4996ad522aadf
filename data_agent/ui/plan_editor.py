"""Edit a turn's plan: change, add or remove steps, then rerun what depends on the change."""

from typing import Any

import streamlit as st
from pydantic import ValidationError

from data_agent.agent.analysis import Analysis
from data_agent.agent.edits import with_step
from data_agent.agent.turn import new_id
from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Plan, Step
from data_agent.planning.structure import describe_problems, without_step
from data_agent.tools.registry import TOOL_NAMES, get_tool
from data_agent.ui import forms, session, visitor
from data_agent.ui.text import show_error, t, term, write


def open_for(analysis: Analysis) -> None:
    for key in [key for key in st.session_state if str(key).startswith("draft_plan_")]:
        del st.session_state[key]
    dataset = analysis.dataset() or next(iter(analysis.workspace.sources.values()), None)
    st.session_state.edited_plan = analysis.plan
    st.dialog(t("edit_plan"), width="medium", position="right")(_show)(
        analysis.id, dataset.names if dataset else [], new_id()
    )


def _show(turn_id: str, columns: list[str], edit_id: str) -> None:
    plan: Plan = st.session_state.edited_plan
    write(t("edit_hint"), "muted")
    heading = st.text_input(
        t("heading"), plan.heading, placeholder=t("heading_hint"), key=f"heading_{edit_id}"
    )
    known = [step.id for step in session.current().turn(turn_id).results]
    steps = []
    for number, step in enumerate(plan.steps, start=1):
        key = f"plan_{edit_id}_{step.id}"
        is_open = (step.id in plan.answer_from and step.tool != "export_report") or step.id not in known
        with st.expander(f"{number}\\. {term(step.tool)}", expanded=is_open):
            args = forms.edit(get_tool(step.tool).arguments, step.args, key, columns)
            with st.expander(t("when_to_run"), type="compact"):
                chosen = step.controls
                control = forms.edit(
                    Step, chosen, f"{key}_when", columns, skip=("id", "tool", "args", "needs")
                )
            steps.append(
                {
                    **step.model_dump(include={"id", "tool", "needs"}),
                    "args": _filled(args),
                    **_filled(control),
                }
            )
            if len(plan.steps) > 1 and st.button(
                t("remove_step"), key=f"{key}_remove", icon=":material/delete:"
            ):
                _reshape(without_step(plan, step.id))
    with st.container(horizontal=True, key="run_plan"):
        run = st.button(t("run_changes"), type="primary", icon=":material/play_arrow:")
        tools = {name: term(name) for name in TOOL_NAMES if get_tool(name).enabled(visitor.settings())}
        if tool := st.menu_button(
            t("add_step"), list(tools), format_func=tools.__getitem__, icon=":material/add:"
        ):
            _reshape(with_step(plan, tool))
    if run:
        try:
            changed = Plan.model_validate({**plan.model_dump(), "steps": steps, "heading": heading.strip()})
            session.current().edit(turn_id, changed, wait=False)
        except ValidationError as error:
            show_error(describe_problems(error))
        except DataAgentError as error:
            show_error(error)
        else:
            st.rerun()


def _reshape(plan: Plan) -> None:
    st.session_state.edited_plan = plan
    forms.redraw()


def _filled(value: Any) -> Any:
    """A field left empty takes its default."""
    if isinstance(value, dict):
        return {name: _filled(item) for name, item in value.items() if item is not None}
    return [*map(_filled, value)] if isinstance(value, list) else value
