"""How the work was done: the graph, each request's trace, and how the tools have fared."""

from collections.abc import Iterable

import streamlit as st

from data_agent.agent.analysis import Analysis
from data_agent.agent.conversation import Conversation
from data_agent.agent.trace import error_history, tool_statistics
from data_agent.charts.theme import DARK, LIGHT
from data_agent.core.results import Table
from data_agent.language.text import shorten
from data_agent.planning.structure import dependencies
from data_agent.ui import grids, sent
from data_agent.ui.steps import show_steps
from data_agent.ui.text import t, term, write


def show(conversation: Conversation) -> None:
    turns = [analysis for analysis in reversed(conversation.turns) if analysis.steps]
    if turns:
        _tools(turns)
        names = {
            analysis.id: f"{len(turns) - at}. {shorten(analysis.request, 90)}"
            for at, analysis in enumerate(turns)
        }
        write(t("trace"), "heading")
        chosen = st.selectbox(
            t("trace"), list(names), format_func=names.__getitem__, label_visibility="collapsed"
        )
        _trace(conversation.turn(chosen))
    else:
        write(t("no_activity"), "muted")
    if failures := error_history(conversation.turns):
        write(t("errors"), "heading")
        rows = [
            [f"{one.time.astimezone():%Y-%m-%d %H:%M:%S}", term(one.tool), one.error, one.retried]
            for one in failures
        ]
        grids.show_grid(Table(columns=[t("time"), t("tool"), t("cause"), t("retried")], rows=rows))
    from data_agent.agent.graph import graph_shape

    write(t("graph"), "heading")
    write(t("graph_about"), "muted")
    edges = graph_shape()
    _draw({name: term(name.strip("_")) for edge in edges for name in edge}, edges)


def _tools(turns: list[Analysis]) -> None:
    write(t("tools"), "heading")
    rows = [
        [term(row.tool), row.calls, row.success_rate, row.mean_seconds, row.retries]
        for row in tool_statistics(turns)
    ]
    columns = [t(name) for name in ("tool", "calls", "success_rate", "mean_seconds", "retries")]
    grids.show_grid(Table(columns=columns, rows=rows, styles={t("success_rate"): "share"}))


def _trace(analysis: Analysis) -> None:
    steps = analysis.plan.steps if analysis.plan else []
    edges = [(needed, step.id) for step in steps for needed in dependencies(step)]
    # An arrow that a longer path already implies only adds clutter.
    implied = {(start, end) for start, middle in edges for via, end in edges if via == middle}
    _draw({step.id: term(step.tool) for step in steps}, [edge for edge in edges if edge not in implied])
    with st.container(border=True):
        show_steps(analysis.steps)
        sent.show(analysis, "activity")


def _draw(labels: dict[str, str], edges: Iterable[tuple[str, str]]) -> None:
    """Nodes go by number: a step's id may come from a recipe, and is never put in the drawing's source."""
    theme = DARK if st.context.theme.type == "dark" else LIGHT
    numbers = {name: number for number, name in enumerate(labels)}
    lines = [
        'rankdir=LR; bgcolor="transparent"',
        f'node [shape=box, style="rounded,filled", fillcolor="{theme.panel}", color="{theme.rule}", '
        f'fontcolor="{theme.ink}", fontname="sans-serif", fontsize=11, margin="0.25,0.08"]',
        f'edge [color="{theme.muted}", arrowsize=0.7]',
        *(f'{numbers[name]} [label="{label}"]' for name, label in labels.items()),
        *(f"{numbers[start]} -> {numbers[end]}" for start, end in edges),
    ]
    st.graphviz_chart("digraph {" + ";".join(lines) + "}")
