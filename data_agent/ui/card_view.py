"""What a table was taken to be, and its key figures."""

import math

import streamlit as st

from data_agent.agent.conversation import Conversation
from data_agent.agent.index import Lesson
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Kpi
from data_agent.language import Language, join_sentences, join_words
from data_agent.meaning.card import Metric
from data_agent.meaning.queries import metric_query
from data_agent.meaning.summary import summary_lines
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import plain
from data_agent.tables.query.evaluate import run_query
from data_agent.ui import card_editor, session
from data_agent.ui.builder.question import starting_point
from data_agent.ui.kpis import show_kpis
from data_agent.ui.text import language, t, write

_KEY_FIGURES = 4


def show(conversation: Conversation) -> None:
    table = conversation.workspace.source()
    with st.container(gap="xsmall"):
        write(join_sentences(summary_lines(table, language()), language()), "card")
        _offer(conversation)
        panel = st.expander(t("correct_card"), key="correct_card", type="compact", on_change="rerun")
        if panel.open:
            with panel, st.container(border=True):
                card_editor.show(conversation)


def _offer(conversation: Conversation) -> None:
    if lesson := conversation.offered_lesson():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            write(t("offered", what=_what_it_teaches(lesson)))
            st.button(t("use_again"), type="primary", on_click=session.act(Conversation.learn, lesson))


def _what_it_teaches(lesson: Lesson) -> str:
    corrections = lesson.corrections
    settings = corrections.model_dump(exclude_defaults=True, exclude={"columns", "metrics"})
    parts = [t("named_value", name=t(f"card_{name}"), value=value) for name, value in settings.items()]
    listed = {
        "columns": corrections.columns,
        "metrics": [metric.name for metric in corrections.metrics],
        "terms": lesson.terms,
    }
    parts += [
        t("named_value", name=t(f"card_{name}"), value=join_words(items, language()))
        for name, items in listed.items()
        if items
    ]
    return " · ".join(parts)


def show_key_figures(conversation: Conversation) -> None:
    """Of the cleaned table, so that they agree with the answers to come."""
    table, said_in = starting_point(conversation)[1], language()
    metrics = table.card.metrics[:_KEY_FIGURES]
    kpis = table.memo(("key figures", said_in), lambda: [_figure(table, m, said_in) for m in metrics])
    if any(kpis):
        show_kpis([kpi for kpi in kpis if kpi], said_in)
        if (removed := table.original.rows - table.rows) > 0:
            write(t("after_cleaning", count=f"{removed:,}"), "hint")


def _figure(table: Dataset, metric: Metric, said_in: Language) -> Kpi | None:
    """None where there is no one figure, as for amounts in several currencies."""
    name = metric.name.say(said_in)
    try:
        result = run_query(table, metric_query(metric, said_in))
    except DataAgentError:
        return None
    value = plain(result.frame[name].iloc[0]) if len(result.frame) == 1 else None
    if not isinstance(value, int | float) or not math.isfinite(value):
        return None
    style = "share" if metric.style == "share" else None
    return Kpi(label=name, value=value, style=style, unit="" if style else metric.unit or "")
