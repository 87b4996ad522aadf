"""Headline figures, each against the period before."""

import streamlit as st

from data_agent.core.results import Kpi
from data_agent.language import Language
from data_agent.language.formats import format_cell, format_compact, format_share
from data_agent.ui.text import literal, t, write


def show_kpis(kpis: list[Kpi], language: Language) -> None:
    periods = [
        t("against", now=k.period, before=k.previous_period) if k.previous_period else k.period for k in kpis
    ]
    shared = len(set(periods)) == 1
    with st.container(gap="xsmall"):
        write(periods[0] if shared else "", "muted")
        with st.grid(min(len(kpis), 5), min_column_width=140):
            for kpi, period in zip(kpis, periods, strict=True):
                value = (
                    format_cell(kpi.value, kpi.style, language)
                    if kpi.style
                    else format_compact(kpi.value, language)
                )
                with st.container(border=True, gap=None, height="stretch"):
                    # Grey, since more is not always better: think of costs and errors.
                    st.metric(literal(kpi.label), value, _change(kpi), delta_color="off")
                    write("" if shared else period, "muted")


def _change(kpi: Kpi) -> str | None:
    if kpi.previous is not None and kpi.style in ("share", "growth"):
        return t("points", points=100 * (kpi.value - kpi.previous))
    return format_share((kpi.value - kpi.previous) / abs(kpi.previous), signed=True) if kpi.previous else None
