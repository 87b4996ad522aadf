"""After a click on a chart: filter to that mark, or see its rows."""

from dataclasses import dataclass
from html import unescape
from typing import Any

import streamlit as st

from data_agent.agent.analysis import Analysis
from data_agent.agent.conversation import Conversation
from data_agent.agent.turn import step_of
from data_agent.analysis.request import AnalysisRequest
from data_agent.charts.plot import Plot
from data_agent.core.chart import Chart
from data_agent.core.plan import Step
from data_agent.language.formats import without_point
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.spec import Group
from data_agent.tables.wording.describe import describe_filters
from data_agent.ui import grids, session
from data_agent.ui.builder import marks
from data_agent.ui.builder.question import BuiltQuestion, plan_after, preparation_for
from data_agent.ui.text import t, write

_UNCLICKABLE = ("pie", "heatmap", "box")  # Streamlit passes on no click from these


@dataclass(frozen=True)
class Drill:
    plot: Plot
    question: BuiltQuestion
    groups: list[Group]
    table: Dataset
    preparation: list[Step]

    @classmethod
    def of(cls, analysis: Analysis, chart: Chart) -> "Drill | None":
        """None for a chart whose marks do not stand for rows."""
        plan = analysis.plan
        drawn_by = [
            step_of(result.id)
            for result in analysis.results
            if result.outcome
            and chart in (*result.outcome.charts, *(f.chart for f in result.outcome.findings))
        ]
        step = next((step for step in plan.steps if step.id in drawn_by), None) if plan else None
        if not (plan and step and not step.for_each and (question := _asked_by(step))):
            return None
        table, plot = analysis.dataset(step.id), Plot(chart, analysis.turn.language)
        if not table or (groups := marks.groups_drawn(question, plot, table)) is None:
            return None
        return cls(plot, question, groups, table, preparation_for(plan, step.id))

    @property
    def is_clickable(self) -> bool:
        return self.plot.chart.kind not in _UNCLICKABLE

    def offer(self, key: str) -> marks.Mark | None:
        """Says how to look into a mark. Those that cannot be clicked are chosen from a list."""
        if self.is_clickable:
            with st.container(width="content"):
                write(t("click_hint"), "hint")
            return None
        listed, label = marks.marks_in(self.plot), t("look_into")
        chosen = st.selectbox(
            label,
            list(listed),
            None,
            key=f"{key}_mark",
            placeholder=label,
            label_visibility="collapsed",
            width=220,
        )
        return listed.get(chosen or "")

    def show(self, mark: marks.Mark, key: str) -> None:
        language = self.plot.language
        filters = marks.filters_at(mark, self.groups, self.question, self.table, language)
        if not filters:
            write(t("no_single_group"), "muted")
            return
        narrowed = marks.narrowed(filters, self.question, self.table)
        run = session.act(Conversation.run, plan_after(self.preparation, narrowed, language), wait=False)
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            with st.container(width="content"):
                write(describe_filters(self.table, filters, language), "chip")
            st.button(
                t("filter_to"), icon=":material/filter_alt:", key=f"{key}_to", on_click=session.on_page(run)
            )
            is_listed = st.toggle(t("see_rows"), key=f"{key}_listed")
        if is_listed:
            grids.show_rows(self.table, marks.rows_at(filters, self.question), language, f"{key}_rows")

    def clicked(self, figure: dict[str, Any], point: dict[str, Any]) -> marks.Mark:
        trace, at, chart = figure["data"][point["curve_number"]], point["point_index"], self.plot.chart
        along, values = ("y", "x") if trace.get("orientation") == "h" else ("x", "y")
        panel = list(self.plot.panels)[int(trace["xaxis"][1:] or 1) - 1]
        place, value = without_point(trace[along][at]), trace[values][at]
        # A range's middle and a named point's place are no labels, though they may look like one.
        label = chart.series[0].labels[at : at + 1] or [unescape(str(place))] * (chart.kind != "histogram")
        name = unescape(trace.get("name", ""))
        return marks.Mark(
            frozenset([*label, name, panel]), value, marks.bounds_at(chart, name, place, value, at)
        )


def _asked_by(step: Step) -> BuiltQuestion | None:
    """Charts drawn for no question lead on to what stands out in a mark's rows."""
    if step.tool == "generate_visualization" and not step.args.get("query"):
        return BuiltQuestion(AnalysisRequest(filters=step.args.get("filters", [])))
    return BuiltQuestion.of(step)
