"""A model's reply, checked sentence by sentence, with its citations filled in."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from data_agent.core.results import Outcome
from data_agent.language import Language, say
from data_agent.planning.model.arguments import entries
from data_agent.planning.model.dialogue import Citation
from data_agent.planning.model.grounding.claims import check_claims
from data_agent.planning.model.grounding.labels import check_labels, unsaid_labels
from data_agent.planning.model.grounding.numbers import (
    Given,
    amounts_in,
    check_numbers,
    numbers_in,
    scaled_forms,
)
from data_agent.planning.model.grounding.sentence import Cited, LabelMention, ReplySentence
from data_agent.planning.model.grounding.sheets import Cell, Sheet
from data_agent.planning.model.grounding.words import Ungrounded, words
from data_agent.planning.model.privacy.masking import PLACEHOLDER, fill_in
from data_agent.tables.query.spec import Value
from data_agent.tools.registry import get_tool

_CITATION = re.compile(r"\{\{\s*(.+?)\s*\}\}")
_LIST_MARK = re.compile(r"\s*(?:\d{1,2}[.)]\s|\d{1,2}、|[-*•]\s)")
_MARKUP = re.compile(r"!\[|\]\(|<\s*/?[a-zA-Z][^<>]*>|(?:https?:)?//[\w.-]+\.\w+\S*|\bwww\.\S+")
_UNBROKEN = r"\{\{.*?\}\}|<<.*?>>|\b(?:vs|e\.g|i\.e)\.|."
# A step's own answer and a finding are whole sentences.
_ENDING = r"[.!?](?=\s|$)|[。！？]|\{\{\w+(?:\.f\d+)?\}\}(?=\s)|(?=\n)|$"
_SENTENCE = re.compile(rf"(?:{_LIST_MARK.pattern})?(?>(?!{_ENDING})(?:{_UNBROKEN}))*(?:{_ENDING})\s*")
_LONGEST_SENTENCE = 2000


@dataclass
class Grounded:
    """The sentences that passed, and what was wrong with the others."""

    text: str = ""
    cited: list[str] = field(default_factory=list)  # step ids, in order
    citations: list[Citation] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def whole_sentences(text: str) -> str:
    """Of a reply that is still being written."""
    return "".join(_sentences(text)[:-1])


def cited_steps(reply: str) -> set[str]:
    return {citation.partition(".")[0] for citation in _CITATION.findall(reply)}


def _sentences(text: str) -> list[str]:
    return [found[0] for found in _SENTENCE.finditer(text) if found[0]]


@dataclass(frozen=True)
class Grounds:
    """What a reply may draw on."""

    said: str  # by the user
    sheets: Sequence[Sheet]
    names: Sequence[str]  # of columns and tables
    known: str  # what the briefing said that a reply may repeat
    placeholders: dict[str, Value]
    language: Language
    seen: bool  # whether the model has been shown any result

    def render(self, reply: str) -> Grounded:
        reply = re.sub(r"\*\*|`|(?m:^#+ )", "", reply)
        grounded, given = Grounded(), self._given(reply)
        earlier: list[LabelMention] = []
        for written in _sentences(reply):
            mark = found[0] if (found := _LIST_MARK.match(written)) else ""
            try:
                sentence, steps = self._checked(written[len(mark) :], given)
            except Ungrounded as fault:
                grounded.faults.append(f'"{written.strip()[:80]}": {fault}')
                grounded.text += "\n" * written.count("\n") * (not grounded.text.endswith("\n"))
                continue
            grounded.text += mark
            self._append(grounded, sentence, [*earlier, *sentence.mentions])
            grounded.cited += [step for step in dict.fromkeys(steps) if step not in grounded.cited]
            earlier = sentence.mentions
        lead = len(grounded.text) - len(grounded.text.lstrip())
        grounded.citations = [one.moved(-lead) for one in grounded.citations]
        grounded.text = grounded.text.strip()
        return grounded

    def _checked(self, written: str, given: Given) -> tuple[ReplySentence, list[str]]:
        own = _CITATION.sub(" ", written)
        if "{{" in own or "}}" in own:
            raise Ungrounded("A citation is not closed.")
        if unknown := [token for token in PLACEHOLDER.findall(own) if token not in self.placeholders]:
            raise Ungrounded(f"{unknown[0]} stands for nothing.")
        if len(written) > _LONGEST_SENTENCE or _MARKUP.search(PLACEHOLDER.sub(" ", own)):
            raise Ungrounded("Write short sentences of plain text, with no links, images or tags.")
        filled = [str(self.placeholders[token]) for token in PLACEHOLDER.findall(own)]
        sentence, steps = ReplySentence("", self.sheets, [*self._names, *filled]), []
        for at, part in enumerate(_CITATION.split(written)):
            part = str(fill_in(part, self.placeholders))
            if at % 2:
                steps.append(self._cite(sentence, part))
            else:
                sentence.text += _without_repeat(sentence, part)
        check_numbers(sentence, given)
        check_labels(sentence)
        check_claims(sentence, self.seen)
        typed = [cell.sheet.result.id for _, cell in sentence.figures]
        return sentence, [*steps, *typed]

    def _cite(self, sentence: ReplySentence, citation: str) -> str:
        step, _, rest = citation.partition(".")
        if (sheet := next((one for one in self.sheets if one.result.id == step), None)) is None:
            raise Ungrounded(f"{{{{{citation}}}}} names no completed step.")
        outcome, cell = sheet.outcome, None
        sentences = {f"f{number}": finding.text for number, finding in enumerate(outcome.findings, 1)}
        if (shown := (sentences | {"": outcome.answer or outcome.summary}).get(rest)) is None:
            cell = sheet.cell(rest)
            shown = _fitted(sentence, cell)
        sentence.cited.append(Cited(len(sentence.text), len(sentence.text) + len(shown), cell))
        sentence.text += shown
        return step

    def _append(self, grounded: Grounded, sentence: ReplySentence, mentions: Sequence[LabelMention]) -> None:
        """A label that the model left out goes at the end of the clause, or before its next figure."""
        at, labelled = 0, set()
        for clause in sentence.clauses:
            end = clause.start + len(sentence.said(clause).rstrip(" \n.。!！"))
            for number, (cited, cell) in enumerate(clause.figures, 1):
                start = len(grounded.text) + cited.start - at
                span = {"start": start, "end": start + cited.end - cited.start}
                grounded.citations.append(
                    Citation(step=cell.sheet.result.id, row=cell.row, column=cell.column, **span)
                )
                until = max(end, cited.end) if number == len(clause.figures) else cited.end
                grounded.text, at = grounded.text + sentence.text[at:until], until
                if (cell.sheet, cell.row) not in labelled and (unsaid := unsaid_labels(cell, mentions)):
                    label = say("common.comma", self.language).join(unsaid)
                    grounded.text += say("model.label", self.language, label=label)
                labelled.add((cell.sheet, cell.row))
        grounded.text += sentence.text[at:]

    @cached_property
    def _names(self) -> list[str]:
        names = {*self.names, *(name.replace("_", " ") for name in self.names)}
        # Headings are left out: the model chose them, and could have put a number or a claim there.
        names |= {name for sheet in self.sheets if sheet.is_wide for name in sheet.table.columns}
        return [name for name in names if re.search(r"[^\W\d]", name)]

    def _given(self, reply: str) -> Given:
        cited = cited_steps(reply)
        pages = " ".join(
            _all_text(sheet.outcome)
            for sheet in self.sheets
            if sheet.result.id in cited and get_tool(sheet.result.tool).outward and not sheet.outcome.dataset
        )
        settings = [
            value
            for sheet in self.sheets
            for entry in entries(sheet.result.args)
            for key, value in entry.items()
            if key
            in ("value", "values", "limit", "count", "size", "edges", "width", "horizon", "percentile", "sql")
        ]
        written = json.dumps(settings, ensure_ascii=False).replace(",", " ")
        limits = [(number, "") for number in numbers_in(written)]
        limits += [limit for sheet in self.sheets for limit in sheet.thresholds()]
        asked = amounts_in(f"{self.said} {written}").union(*(scaled_forms(*limit) for limit in limits))
        told = [
            text
            for outcome in (sheet.outcome for sheet in self.sheets if not get_tool(sheet.result.tool).outward)
            for text in (
                outcome.understood_as,
                *outcome.notes,
                *(finding.text for finding in outcome.findings),
            )
        ]
        told += [sheet.outcome.answer for sheet in self.sheets if not get_tool(sheet.result.tool).outward]
        return Given(asked, amounts_in(" ".join([self.known, pages, *told])), f"{self.said} {pages}")


def _fitted(sentence: ReplySentence, cell: Cell) -> str:
    """The cell as it reads at this place: "fell by 12%", not "fell by -12%", and one currency sign."""
    shown = cell.sheet.shown(cell.row, cell.column)
    clause = words("clause_break").split(sentence.text)[-1]
    if (
        cell.figure is not None
        and cell.sheet.is_change(cell.column)
        and words("up", "down").search(f",{clause}")
    ):
        shown = shown.lstrip("+-")
    return shown[1:] if not shown[:1].isalnum() and sentence.text[-1:] == shown[:1] else shown


def _without_repeat(sentence: ReplySentence, following: str) -> str:
    """The text after a citation, less a unit or a full stop that the citation already ends with."""
    last = sentence.cited[-1] if sentence.cited else None
    ending = last and re.search(
        r"[.。]$" if last.cell is None else r"(?<=\d)\D+$", sentence.text[last.start :]
    )
    if not ending or (last and last.cell and last.cell.figure is None):
        return following
    return re.sub(
        r"^(?:[.。]|)" if ending[0] in ".。" else rf"^\s?{re.escape(ending[0].strip())}(?![a-z])",
        "",
        following,
    )


def _all_text(outcome: Outcome) -> str:
    tables = [table for table in [outcome.table, *outcome.details] if table]
    return " ".join([outcome.answer, *(str(cell) for table in tables for row in table.rows for cell in row)])
