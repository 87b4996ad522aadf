"""A key figure and its change in words, the same on screen as on paper."""

from data_agent.core.results import Kpi
from data_agent.language import Language, say
from data_agent.language.formats import format_cell, format_compact, format_share
from data_agent.language.text import capitalised
from data_agent.report.document import Card


def kpi_card(kpi: Kpi, language: Language) -> Card:
    is_share = kpi.style in ("share", "growth")

    def worded(value: float) -> str:
        return format_cell(value, kpi.style, language) if kpi.style else format_compact(value, language)

    label = capitalised(kpi.label)
    if kpi.previous is None:
        return Card(label, worded(kpi.value), kpi.period)
    gap = kpi.value - kpi.previous
    if is_share:
        size = say("report.points", language, size=f"{abs(gap) * 100:.1f}")
    else:
        size = format_share(abs(gap) / kpi.previous) if kpi.previous > 0 else worded(abs(gap))
    change = f"{'▼' if gap < 0 else '▲'} {size}" if gap else say("report.unchanged", language)
    key = "report.against_period" if kpi.previous_period else "report.against"
    baseline = say(key, language, value=worded(kpi.previous), period=kpi.previous_period)
    return Card(label, worded(kpi.value), kpi.period, change, baseline, falls=gap < 0)
