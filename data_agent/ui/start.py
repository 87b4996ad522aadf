"""What the page shows of a table before anything is asked about it."""

import streamlit as st

from data_agent.agent.conversation import Conversation
from data_agent.core.errors import DataAgentError
from data_agent.reading.decisions import TableReading
from data_agent.ui import arrivals, card_view, data_view, doubts, prompts
from data_agent.ui.text import t, write


def is_new_table(conversation: Conversation) -> bool:
    """Whether requests are now about another file than the last one was. Another reading is no other file."""
    if not (conversation.sources and conversation.turns):
        return bool(conversation.sources)
    table, asked = conversation.workspace.source(), conversation.turns[-1].turn.sources
    if table.name != next(iter(asked), None):
        return True
    try:
        return conversation.turns[-1].workspace.source().source.sha256 != table.source.sha256
    except DataAgentError:  # the earlier file has gone
        return True


def show(conversation: Conversation) -> None:
    table = conversation.workspace.source()
    with st.container(key="start"):
        if conversation.turns:
            write(t("now_about", name=table.name), "heading")
        arrivals.show(conversation)
        if len(conversation.sources) > 1:
            data_view.choose_table(conversation)
        card_view.show(conversation)
        card_view.show_key_figures(conversation)
        doubts.show(table, TableReading.of(table).doubts)
        write(t("try_asking"), "heading")
        prompts.show(conversation, follows_up=False)
        data_view.show_preview(table)
