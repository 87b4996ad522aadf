"""A plan's steps, each with its status, arguments, time and result."""

import json
from collections.abc import Sequence
from html import escape

import streamlit as st

from data_agent.core.results import StepResult
from data_agent.language.text import shorten
from data_agent.ui.text import t, term

_LONGEST_ARGUMENTS = 900


def show_steps(steps: Sequence[StepResult]) -> None:
    if steps:
        st.html("".join(map(_step, steps)))


def _step(step: StepResult) -> str:
    seconds = t("seconds", seconds=step.seconds) if step.status in ("completed", "failed") else ""
    arguments = shorten(json.dumps(step.args, ensure_ascii=False)[1:-1], _LONGEST_ARGUMENTS)
    result = f"<div>{escape(step.summary)}</div>" if step.summary else ""
    return (
        f'<div class="da-step"><span class="da-status da-{step.status}">{t(f"status_{step.status}")}</span>'
        f"<span><b>{escape(term(step.tool))}</b> <code>{escape(step.tool)}</code></span>"
        f"<time>{seconds}</time>{result}"
        + (f"<div><code>{escape(arguments)}</code></div>" if arguments else "")
        + "</div>"
    )
