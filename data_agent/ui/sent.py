"""What a model was sent, and what it cost."""

import json

import streamlit as st

from data_agent.agent.analysis import Analysis
from data_agent.language.formats import format_number
from data_agent.ui.text import t, write


def show(analysis: Analysis, place: str = "answer") -> None:
    if not (dialogue := analysis.turn.dialogue):
        return
    tokens = {"sent": format_number(dialogue.input_tokens), "received": format_number(dialogue.output_tokens)}
    write(t("tokens", model=dialogue.model, address=dialogue.address, **tokens), "muted")
    panel = st.expander(
        t("what_was_sent"), key=f"sent_{place}_{analysis.id}", type="compact", on_change="rerun"
    )
    if panel.open:
        with panel:
            requests = [request.model_dump(include={"messages", "tools"}) for request in dialogue.sent]
            st.code(json.dumps(requests, ensure_ascii=False, indent=2), "json", wrap_lines=True, height=420)
