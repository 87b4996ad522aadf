"""Headline figures, each against the period before."""

from html import escape

import streamlit as st

from data_agent.core.results import Kpi
from data_agent.language import Language
from data_agent.language.formats import format_cell, format_compact, format_share
from data_agent.ui.text import t


def show_kpis(kpis: list[Kpi], language: Language) -> None:
    periods = [
        t("against", now=k.period, before=k.previous_period) if k.previous_period else k.period for k in kpis
    ]
    shared = len(set(periods)) == 1
    cards = []
    for kpi, period in zip(kpis, periods, strict=True):
        value = (
            format_cell(kpi.value, kpi.style, language) if kpi.style else format_compact(kpi.value, language)
        )
        lines = {"span": kpi.label, "strong": value, "em": _change(kpi), "small": "" if shared else period}
        cards.append("".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in lines.items() if text))
    caption = f'<div class="da-muted">{escape(periods[0])}</div>' if shared else ""
    st.html(f'{caption}<div class="da-kpis">{"".join(f"<div>{card}</div>" for card in cards)}</div>')


def _change(kpi: Kpi) -> str:
    """Marked by an arrow, not a colour: more is not always better, as with costs and errors."""
    if kpi.previous is None:
        return ""
    change = kpi.value - kpi.previous
    arrow = "▲" if change > 0 else "▼" if change < 0 else ""
    if kpi.style in ("share", "growth"):
        return f"{arrow} {t('points', points=100 * change)}"
    return f"{arrow} {format_share(change / abs(kpi.previous), signed=True)}" if kpi.previous else ""
