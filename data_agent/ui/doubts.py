"""What could be read two ways in a file, each with a button for the other way."""

from typing import Any

import streamlit as st

from data_agent.language import Language, Message
from data_agent.reading.decisions import Doubt, TableReading
from data_agent.tables.dataset import Dataset
from data_agent.ui import session
from data_agent.ui.text import language, literal, t, write_list

# These have wording of their own here, since the button takes the place of the setting that they name.
_REWORDED = ("date", "thousands", "decimal", "total_unbalanced", "other_table", "sheets")


def to_settle(table: Dataset) -> list[Doubt]:
    return [doubt for doubt in TableReading.of(table).doubts if doubt.override]


def show(table: Dataset, doubts: list[Doubt], turn_id: str = "", said_in: Language | None = None) -> None:
    """Given a turn, a click also answers that again."""
    for number, doubt in enumerate(doubts):
        kind = doubt.message.key.removeprefix("reading.doubt_")
        message, label = doubt.message, t("other_way")
        if kind in _REWORDED:
            message = Message(key=f"ui.doubt_{kind}", values=message.values)
            label = Message(key=f"ui.settle_{kind}", values=message.values).render(language())
        with st.container(horizontal=True, vertical_alignment="center"):
            write_list([message.render(said_in or language())])
            if doubt.override:
                click = session.on_page(session.action(_settle))
                key = f"doubt_{turn_id}_{table.id}_{number}"
                st.button(literal(label), key=key, on_click=click, args=(table.name, doubt.override, turn_id))


def _settle(name: str, override: dict[str, Any], turn_id: str) -> None:
    conversation = session.current()
    conversation.reread(name, **override)
    if turn_id:
        conversation.answer_again(turn_id, wait=False)
