"""What became of a file that has an earlier one's columns, and the other things that could."""

from contextlib import suppress
from typing import get_args

import streamlit as st

from data_agent.agent.conversation import Conversation
from data_agent.agent.index import Arrival, Combining
from data_agent.core.errors import DataAgentError
from data_agent.language.formats import format_number
from data_agent.ui import session
from data_agent.ui.text import language, t, write, write_list


def show(conversation: Conversation) -> None:
    if not (arrivals := conversation.arrivals):
        return
    # An earlier file too large to copy may have gone since, and there is then no choice to offer.
    with suppress(DataAgentError), st.container(border=True, gap="xsmall"):
        for arrival in arrivals:
            _outcome(conversation, arrival)
        with st.container(horizontal=True, gap="xsmall"):
            for how in get_args(Combining):
                if any(arrival.how != how for arrival in arrivals):
                    combine = session.act(Conversation.combine, how)
                    st.button(t(f"combine_{how}"), key=f"combine_{how}", on_click=combine)


def _outcome(conversation: Conversation, arrival: Arrival) -> None:
    tables = conversation.workspace.datasets
    earlier, added, placed = (tables[key] for key in (arrival.earlier, arrival.added, arrival.placed))
    facts = {
        "added": added.source.name,
        "earlier": earlier.source.name,
        "name": placed.name,
        "other": earlier.name,
        "rows": format_number(placed.rows),
        "before": format_number(earlier.rows),
        "more": format_number(placed.rows - earlier.rows),
    }
    write(t(f"combined_{arrival.how}", **facts))
    said = (*placed.source.assumptions, *placed.source.doubts)
    write_list(message.render(language()) for message in said if "overlap" in message.key)
