"""A key figure and its change in words, the same on screen as on paper."""

from data_agent.analysis.wording.units import PER_CENT, format_figure, format_rate
from data_agent.core.results import Kpi
from data_agent.language import Language, say
from data_agent.language.formats import format_cell, format_rounded, format_share
from data_agent.language.text import capitalised
from data_agent.report.document import KeyFigure


def kpi_card(kpi: Kpi, language: Language) -> KeyFigure:
    is_share = kpi.style in ("share", "growth")

    def worded(value: float) -> str:
        if kpi.style == "share":
            return format_rate(value)
        if kpi.style:
            return format_cell(value, kpi.style, language)
        return format_figure(value, kpi.unit, language)

    label = capitalised(kpi.label)
    if kpi.previous is None:
        return KeyFigure(label, worded(kpi.value), kpi.period)
    gap = kpi.value - kpi.previous
    if is_share or kpi.unit == PER_CENT:
        points = abs(gap) * (100 if is_share else 1)
        digits = f"{points:.1f}" if points >= 0.05 else format_rounded(points, language)
        size = say("common.points", language, size=digits)
    else:
        size = format_share(abs(gap) / kpi.previous) if kpi.previous > 0 else worded(abs(gap))
    change = f"{'▼' if gap < 0 else '▲'} {size}" if gap else say("report.unchanged", language)
    key = "report.against_period" if kpi.previous_period else "report.against"
    baseline = say(key, language, value=worded(kpi.previous), period=kpi.previous_period)
    return KeyFigure(label, worded(kpi.value), kpi.period, change, baseline)
