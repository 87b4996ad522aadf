"""Findings as cards, each of which opens the step and the rows behind it."""

from dataclasses import replace

import streamlit as st

from data_agent.agent.analysis import Analysis
from data_agent.cleaning.clean import cleaning_of
from data_agent.cleaning.summaries import log_table
from data_agent.core.chart import Chart
from data_agent.core.results import Finding
from data_agent.language.text import capitalised
from data_agent.tables.query.spec import Query
from data_agent.ui import grids
from data_agent.ui.figures import show_chart
from data_agent.ui.steps import show_steps
from data_agent.ui.text import t, write

_OPEN_CHARTS = 5


def worth_listing(analysis: Analysis) -> list[Finding]:
    """An open request's findings in the report's order, then those about the file itself.

    For any other request, the answer already says what was found.
    """
    found = analysis.findings
    if not any(finding.kind == "summary" for finding in found):
        return []
    numbered = analysis.material.numbered_findings
    return [
        *numbered,
        *(finding for finding in found if finding.kind != "summary" and finding not in numbered),
    ]


def show(analysis: Analysis) -> list[Chart]:
    """Returns the charts that belong to the findings."""
    drawn = _show_headline(analysis)
    numbered = len(analysis.material.numbered_findings)
    for number, finding in enumerate(worth_listing(analysis)):
        key = f"finding_{analysis.id}_{number}"
        chart = None if finding.chart in drawn else finding.chart
        folded = chart if len(drawn) >= _OPEN_CHARTS else None
        drawn += [chart] if chart else []
        with st.container(border=True):
            with st.container(gap="xsmall"):
                title = capitalised(finding.title)
                write(f"{number + 1}. {title}" if title and number < numbered else title, "heading")
                write(finding.text)
                write(finding.recommendation, "advice")
            if chart and not folded:
                show_chart(chart, analysis, f"{key}_chart", titled=chart.title != finding.title)
            _panel(analysis, finding, key, folded)
    return drawn


def _show_headline(analysis: Analysis) -> list[Chart]:
    """The reply has said it already. Its chart and its advice come first, as they do in the report."""
    headline = analysis.material.headline
    if not (headline and headline.chart) or any(f.chart == headline.chart for f in worth_listing(analysis)):
        return []
    key = f"headline_{analysis.id}"
    with st.container(border=True):
        show_chart(headline.chart, analysis, f"{key}_chart")
        write(headline.recommendation, "advice")
        _panel(analysis, headline, key)
    return [headline.chart]


def _panel(analysis: Analysis, finding: Finding, key: str, folded: Chart | None = None) -> None:
    label = t("chart_and_behind" if folded else "behind")
    panel = st.expander(label, key=key, type="compact", on_change="rerun")
    if panel.open:
        with panel:
            if folded:
                show_chart(folded, analysis, f"{key}_chart", titled=folded.title != finding.title)
            show_behind(analysis, finding, key)


def show_behind(analysis: Analysis, finding: Finding, key: str) -> None:
    write(finding.method, "muted")
    show_steps([step for step in analysis.steps if step.id == finding.step])
    if finding.evidence:
        grids.show_table(finding.evidence, f"{key}_evidence")
    if finding.rows is not None and (dataset := analysis.dataset(finding.step)):
        grids.show_rows(dataset, Query.model_validate(finding.rows), analysis.turn.language, f"{key}_rows")
    elif finding.kind == "quality" and "change" in finding.facts:
        _show_changes(analysis, finding, f"{key}_log")


def _show_changes(analysis: Analysis, finding: Finding, key: str) -> None:
    """What cleaning removed or rewrote is no longer in the table, so the log stands for its rows."""
    dataset, language = analysis.dataset(finding.step), analysis.turn.language
    if cleaned := cleaning_of(dataset) if dataset else None:
        changes = tuple(change for change in cleaned.changes if change.action == finding.facts["change"])
        part = replace(cleaned, changes=changes)
        grids.show_table(log_table(part, language), key, whole=lambda: log_table(part, language, None))
