"""The sections that say what the data shows, and what to do about it."""

import re

from data_agent.charts.wording import plain_title
from data_agent.core.chart import Chart
from data_agent.core.results import Finding, Outcome
from data_agent.language import Language, join_sentences, say
from data_agent.language.text import capitalised
from data_agent.report.blocks import Gallery, cards, grids, listed, same_numbers
from data_agent.report.document import Block, Callout, Heading, Item, Items, Paragraph
from data_agent.report.material import Material

_TOP_FINDINGS = 5
_MOST_RECOMMENDATIONS = 6
_EVIDENCE_ROWS = 8
_DETAIL_ROWS = 20
_ANSWER_ROWS = 200
_MOST_EXTRA_CHARTS = 6
_LONGEST_LEAD = 320
_SENTENCE_END = re.compile(r"(?<=[.?!]) (?=[A-Z])|(?<=。)")


def summary(material: Material, gallery: Gallery, language: Language) -> list[Block]:
    """Stands alone: the headline, the KPIs, one chart, the top findings, and whether to trust them."""
    review, headline = material.review, material.headline
    if review is None or headline is None:
        return []
    blocks: list[Block] = [Paragraph(headline.text, "lead"), *_notes([headline.recommendation], language)]
    blocks += cards(review.kpis, language) if len(review.kpis) > 1 else []  # a lone one is in the headline
    blocks += gallery.place([_lead_chart(material, headline)])
    top = [
        Item(finding.text, note=finding.recommendation)
        for finding in material.numbered_findings[:_TOP_FINDINGS]
    ]
    if top:
        blocks += [Heading(say("report.top_findings", language)), Items(top, numbered=True)]
    return [*blocks, *verdict(material, language), *_notes(review.notes, language)]


def _lead_chart(material: Material, headline: Finding) -> Chart | None:
    """The broadest view. Where a finding draws the same line and adds to it, that version."""
    drawn = [finding.chart for finding in material.findings if finding.chart]
    telling = [chart for chart in drawn if chart.kind != "histogram" and len(chart.series[0].x) > 1]
    leading = [f for f in material.findings[:3] if f.facts.get("columns") == headline.facts.get("columns")]
    trends = [finding.chart for finding in leading if finding.kind == "trend"]
    # A chart of something else would seem to illustrate the headline.
    about = set(headline.facts.get("columns", []))
    telling.sort(key=lambda chart: chart.kind == "scatter" or not about <= set(chart.columns))
    broad = [headline.chart, *trends, *telling, *material.overview_charts, *drawn]
    lead = next((chart for chart in broad if chart and not _is_mostly_gaps(chart)), None)
    return lead and next((chart for chart in drawn if same_numbers(chart, lead)), lead)


def _is_mostly_gaps(chart: Chart) -> bool:
    values = chart.series[0].y if chart.kind == "line" else []
    return 2 * values.count(None) > len(values)


def verdict(material: Material, language: Language) -> list[Block]:
    cleaning = material.cleaning
    if cleaning is None:
        return []
    return [Callout(say("report.quality", language), cleaning.facts.get("verdict") or cleaning.summary)]


def key_findings(material: Material, gallery: Gallery, language: Language, most: int) -> list[Block]:
    blocks: list[Block] = []
    for number, finding in enumerate(material.numbered_findings[:most], 1):
        title = capitalised(finding.title) or say("report.finding", language)
        blocks += [
            Heading(say("report.numbered", language, number=number, title=title)),
            Paragraph(finding.text),
        ]
        chart = finding.chart
        if chart and chart.title.casefold() == title.casefold():
            chart = chart.model_copy(update={"title": plain_title(chart, language)})
        figures = gallery.place([chart])
        blocks += figures
        # Bars already carry their numbers. The top findings' other charts get a table of them.
        if not figures or (number <= 2 and chart and chart.kind not in ("bar", "pie", "waterfall")):
            blocks += grids(finding.evidence, language, _EVIDENCE_ROWS)
    return blocks


def answer(outcome: Outcome, gallery: Gallery, language: Language, *, leads: bool = True) -> list[Block]:
    """One answer in full: its sentence, how it was understood, its charts and its table."""
    first, *rest = [line for line in outcome.answer.splitlines() if line.strip()] or [outcome.summary]
    if leads and len(first) > _LONGEST_LEAD / 2:
        first, *more = _SENTENCE_END.split(first, maxsplit=1)
        rest = [*filter(None, more), *rest]
    blocks: list[Block] = [Paragraph(first, "lead" if leads and len(first) <= _LONGEST_LEAD else "body")]
    blocks += [Paragraph(line) for line in rest]
    blocks += listed(
        finding.text
        for finding in outcome.findings
        if not all(sentence in outcome.answer for sentence in _SENTENCE_END.split(finding.text))
    )
    if outcome.understood_as:
        blocks.append(Paragraph(say("report.understood", language, reading=outcome.understood_as), "note"))
    blocks += cards(outcome.kpis, language)
    blocks += gallery.place([*outcome.charts, *(finding.chart for finding in outcome.findings)])
    table = outcome.table
    if table and len(table.rows) * len(table.columns) > 1:
        blocks += grids(table, language, _ANSWER_ROWS)
    return blocks + _notes(outcome.notes, language)


def more_charts(material: Material, gallery: Gallery) -> list[Block]:
    placed = gallery.place(material.overview_charts, fresh_subject=material.review is not None)
    return placed and [*_notes([material.overview_note], gallery.language), *placed[:_MOST_EXTRA_CHARTS]]


def statistics(material: Material, language: Language) -> list[Block]:
    outcomes = [material.review, *material.answers]
    tables = [table for outcome in outcomes if outcome for table in outcome.details if table != outcome.table]
    return [block for table in tables for block in grids(table, language, _DETAIL_ROWS)]


def recommendations(material: Material, language: Language, most: int) -> list[Block]:
    """Each is tied to its finding."""
    numbers = {finding.text: number for number, finding in enumerate(material.numbered_findings[:most], 1)}
    items: dict[str, Item] = {}
    for finding in [
        *filter(None, [material.headline]),
        *material.findings,
        *(finding for outcome in material.answers for finding in outcome.findings),
    ]:
        if finding.text in numbers:
            basis = say("report.from_finding", language, number=numbers[finding.text], title=finding.title)
        else:
            basis = say("report.from_text", language, text=finding.text)
        items.setdefault(finding.recommendation, Item(finding.recommendation, note=basis))
    advice = [item for item in items.values() if item.text][:_MOST_RECOMMENDATIONS]
    blocks: list[Block] = [Items(advice, numbered=True)] if advice else []
    if material.review and not advice:
        blocks.append(Paragraph(say("report.no_advice", language)))
    return blocks


def limits(material: Material, language: Language) -> list[Block]:
    told = (limit for outcome in material.outcomes for limit in outcome.limits)
    return listed(told, say("report.limits", language))


def _notes(notes: list[str], language: Language) -> list[Block]:
    return [Paragraph(join_sentences(notes, language), "note")] if any(notes) else []
