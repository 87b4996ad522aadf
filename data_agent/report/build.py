"""Turn a run's results, or the answers that someone pinned, into a Document."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from data_agent.core.plan import Plan
from data_agent.core.results import StepResult
from data_agent.language import Language, say
from data_agent.language.text import capitalised, shorten
from data_agent.meaning.names import initialled
from data_agent.report import provenance, story
from data_agent.report.blocks import Gallery, listed
from data_agent.report.document import Block, Callout, Chapter, Document, Heading, Paragraph
from data_agent.report.material import Material
from data_agent.tables.dataset import Dataset

Length = Literal["full", "short", "brief"]

_MOST_FINDINGS = {"full": 8, "short": 4, "brief": 4}
_LONGEST_TITLE = 140
_NO_VOWEL = re.compile(r"(?!vs$)[b-df-hj-np-tv-xz]{2,3}")


@dataclass(frozen=True)
class PinnedAnswer(Material):
    """An answer chosen for a report, with its author's comment."""

    annotation: str = ""


def build_document(
    results: Sequence[StepResult],
    dataset: Dataset | None,
    plan: Plan,
    *,
    title: str = "",
    length: Length = "full",
) -> Document:
    """An open analysis gets the whole report. Anything else leads with its answer."""
    material, language = Material(plan, results, dataset), plan.language
    gallery, most = Gallery(language), _MOST_FINDINGS[length]
    parts: dict[str, list[Block]] = {}
    if material.review:
        parts["summary"] = story.summary(material, gallery, language)
    else:
        parts["answer"] = _answers(material, gallery, language) + story.verdict(material, language)
    if length != "brief":
        parts["findings"] = story.key_findings(material, gallery, language, most)
        if material.review:
            parts["answers"] = _answers(material, gallery, language)
        parts["charts"] = (
            story.more_charts(material, gallery) if length == "full" or not material.review else []
        )
        parts["statistics" if material.review else "details"] = (
            story.statistics(material, language) if length == "full" else []
        )
        parts["recommendations"] = story.recommendations(material, language, most)
        parts["recommendations" if parts["recommendations"] else "answer"] += story.limits(material, language)
    if length == "full":
        is_about_the_table = material.review or not material.answers
        parts["overview"] = provenance.overview(dataset, language) if is_about_the_table else []
        parts["quality"] = provenance.quality(material, language) if is_about_the_table else []
        parts["appendix"] = provenance.appendix([material], language)
    sections = [
        Chapter(say(f"report.{name}", language), blocks, one_page=name == "summary" or length == "brief")
        for name, blocks in parts.items()
        if blocks
    ]
    title = shorten(title or _title(material, language), _LONGEST_TITLE)
    return Document(title, provenance.subtitle(dataset, language), language, sections)


def build_pinned(pins: Sequence[PinnedAnswer], language: Language, title: str = "") -> Document:
    """A section for each pinned answer, in the order given."""
    sections = []
    for pin in pins:
        gallery = Gallery(language)
        blocks: list[Block] = (
            [Callout(say("report.comment", language), pin.annotation)] if pin.annotation.strip() else []
        )
        blocks += story.summary(pin, gallery, language)
        blocks += (
            _answers(pin, gallery, language) + story.more_charts(pin, gallery) + story.limits(pin, language)
        )
        heading = capitalised(pin.heading) or say("report.answer", language)
        sections.append(Chapter(shorten(heading, _LONGEST_TITLE), blocks))
    if appendix := provenance.appendix(list(pins), language):
        sections.append(Chapter(say("report.appendix", language), appendix))
    datasets = {pin.dataset.source.name: pin.dataset for pin in pins if pin.dataset}
    dataset = next(iter(datasets.values())) if len(datasets) == 1 else None
    title = shorten(title.strip(), _LONGEST_TITLE) or say("report.title", language)
    return Document(title, provenance.subtitle(dataset, language), language, sections)


def _answers(material: Material, gallery: Gallery, language: Language) -> list[Block]:
    """Each answer in turn. A step that failed is named, so that its absence is not mistaken for a result."""
    outcomes = material.answers
    if not outcomes and not material.review:
        outcomes = [o for o in material.replies if not any(o is drawn for drawn in material.overviews)]
    blocks: list[Block] = (
        [Paragraph(material.plan.reply)] if material.plan.reply and not material.review else []
    )
    for outcome in outcomes:
        if len(outcomes) > 1 or material.review:
            blocks.append(
                Heading(shorten(capitalised(outcome.understood_as or outcome.summary), _LONGEST_TITLE))
            )
        blocks += story.answer(outcome, gallery, language, leads=len(outcomes) == 1 and not material.review)
    blocks += [Paragraph(material.plan.closing)] if material.plan.closing and outcomes else []
    failed = (step.error for step in material.steps if step.status == "failed")
    return blocks + listed(failed, say("report.not_completed", language))


def _title(material: Material, language: Language) -> str:
    if not material.review and material.answers and material.heading:
        return capitalised(material.heading)
    if material.dataset is None:
        return say("report.title", language)
    return say("report.title_of", language, name=_as_title(material.dataset.name))


def _as_title(name: str) -> str:
    """ "hr_salaries" as "HR salaries"."""
    words = initialled(name.replace("_", " ")).split()
    return capitalised(" ".join(w.upper() if _NO_VOWEL.fullmatch(w) else w for w in words))
