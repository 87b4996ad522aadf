"""The clean_data tool."""

from typing import Any, Literal

from pydantic import Field

from data_agent.cleaning import summaries
from data_agent.cleaning.clean import Cleaned, clean
from data_agent.cleaning.concerns import Concern, concerns
from data_agent.cleaning.ledger import Change
from data_agent.cleaning.log import log_length
from data_agent.cleaning.options import CleaningOptions
from data_agent.cleaning.quality import Quality, assess
from data_agent.cleaning.wording import describe_changes, describe_total, describe_verdict
from data_agent.core.results import Finding, Outcome, Table
from data_agent.language import Language, join_words, say
from data_agent.language.formats import format_number
from data_agent.reading import explain
from data_agent.tables.profile import EXACT_ROWS
from data_agent.tools.context import ToolContext

# These move totals and averages, so they are said beside every answer from the cleaned table.
_ALWAYS_SAID = (
    "missing_code", "drop_repeat", "drop_identical", "drop_same_key", "drop_gap", "fill", "cap_outlier",
    "drop_outlier", "drop_matching", "unpaid",
)  # fmt: skip


class Arguments(CleaningOptions):
    """Clean the table and report on its quality. With no arguments, it changes only what cannot be right:
    labels that differ in case or spacing, repeats that an id proves, and codes for a missing value."""

    show: Literal["changes", "quality", "total", "gaps", "log"] = Field(
        "changes",
        description="What to answer: what changed, whether the data can be trusted, how far the total moved, "
        "the gaps in each column, or each changed cell.",
    )


def run(args: Arguments, context: ToolContext) -> Outcome:
    language = context.language
    cleaned = clean(context.dataset, args)
    quality = assess(cleaned)
    done = describe_changes(cleaned.changes, language)
    doubts = concerns(cleaned, quality, language)
    verdict = describe_verdict(cleaned, quality, language)
    suggestions = [concern.suggestion for concern in doubts if concern.suggestion]
    sentences = _sentences(args.show, cleaned, [text for _, text in done], doubts, verdict, language)
    if suggestions and args.show == "quality":
        quoted = [say("cleaning.quoted", language, text=text) for text in suggestions]
        sentences.append(say("cleaning.you_can_ask", language, requests=join_words(quoted, language)))
    tables = _tables(cleaned, quality, language)
    answering = summaries.log_table(cleaned, language) if args.show == "log" else tables[args.show]
    has_moved = any(change.rows_removed or change.moved for change in cleaned.changes)
    worth_showing = {"changes": done, "total": has_moved, "gaps": quality.missing}
    return Outcome(
        summary=say(
            "cleaning.summary",
            language,
            rows=format_number(cleaned.dataset.rows),
            removed=format_number(cleaned.original.rows - cleaned.dataset.rows),
            cells=format_number(sum(change.cells for change in cleaned.changes)),
            score=f"{quality.score:g}",
        ),
        answer="\n".join(filter(None, sentences)),
        understood_as=say(f"cleaning.understood_{args.show}", language),
        table=answering if answering.rows else None,
        details=[tables[name] for name, wanted in worth_showing.items() if wanted],
        findings=_findings(cleaned, done, doubts, language),
        notes=[
            *(text for changes, text in done if changes[0].action in _ALWAYS_SAID),
            *(concern.text for concern in doubts if concern.topic == "code"),
        ],
        note_columns={
            text: [str(change.column) for change in changes]
            for changes, text in done
            if changes[0].action == "missing_code"
            and all(cleaned.original.column(str(change.column)).role == "measure" for change in changes)
        },
        methods=_methods(cleaned, quality, language),
        facts={**_facts(cleaned, quality), "verdict": verdict, "suggestions": suggestions},
        dataset=context.workspace.keep(cleaned.dataset),
    )


def _sentences(
    show: str, cleaned: Cleaned, done: list[str], doubts: list[Concern], verdict: str, language: Language
) -> list[str]:
    in_reading = [message.render(language) for message in explain.changes(cleaned.original.source)]
    changed = [*in_reading, *done] or [say("cleaning.nothing_changed", language)]
    total = describe_total(cleaned, language)
    account = [*changed, total if done else "", *(concern.text for concern in doubts)]
    gaps = [concern.text for concern in doubts if concern.topic == "gaps"]
    return {
        "changes": [*account, verdict],
        "quality": [verdict, *account],
        "total": [total, *changed],
        "gaps": gaps or [say("cleaning.no_gaps", language)],
        "log": changed,
    }[show]


def _tables(cleaned: Cleaned, quality: Quality, language: Language) -> dict[str, Table]:
    return {
        "changes": summaries.changes_table(cleaned, language),
        "total": summaries.reconciliation_table(cleaned, language),
        "quality": summaries.score_table(quality, language),
        "gaps": summaries.gaps_table(cleaned, quality, language),
    }


def _findings(
    cleaned: Cleaned, done: list[tuple[list[Change], str]], doubts: list[Concern], language: Language
) -> list[Finding]:
    findings = []
    cells = max(cleaned.original.rows * len(cleaned.original.columns), 1)
    for changes, text in done:
        action, count = changes[0].action, sum(change.count for change in changes)
        if not count:
            continue
        facts: dict[str, Any] = {"change": action, "count": count, "moved": sum(c.moved for c in changes)}
        if action in ("drop_repeat", "drop_identical"):
            facts["repeated_rows"] = cleaned.repeats.identical
        share = count / (cleaned.original.rows if changes[0].rows_removed else cells)
        title = say(f"cleaning.action_{action}", language)
        findings.append(Finding(kind="quality", title=title, text=text, facts=facts, weight=share))
    findings += [
        Finding(
            kind="quality",
            title=say(f"cleaning.topic_{concern.topic}", language),
            text=concern.text,
            facts=concern.facts,
            weight=concern.share,
            rows=concern.rows.model_dump(exclude_defaults=True) if concern.rows else None,
        )
        for concern in doubts
    ]
    return sorted(findings, key=lambda finding: -finding.weight)


def _methods(cleaned: Cleaned, quality: Quality, language: Language) -> list[str]:
    shares = {name: f"{getattr(quality, name):.4f}" for name in ("complete", "unique", "consistent")}
    methods = [say("cleaning.method_score", language, score=f"{quality.score:g}", **shares)]
    if cleaned.dataset.rows > EXACT_ROWS:
        methods.append(say("cleaning.method_sampled", language))
    return methods


def _facts(cleaned: Cleaned, quality: Quality) -> dict[str, Any]:
    dataset, account = cleaned.dataset, cleaned.reconciliation
    missing = {name: quality.missing.get(name, 0) for name in dataset.names}
    facts: dict[str, Any] = {
        "score": quality.score,
        "rows": dataset.rows,
        "rows_before": cleaned.original.rows,
        "removed_rows": cleaned.original.rows - dataset.rows,
        "repeated_rows": cleaned.repeats.identical,
        "changed_cells": sum(change.cells for change in cleaned.changes),
        "log_lines": log_length(cleaned),
        "outliers": sum(quality.outliers.values()),
        "missing_cells": sum(missing.values()),
        "missing_share": quality.missing_share,
        "missing_of": missing,
        "missing_share_of": {name: gaps / max(dataset.rows, 1) for name, gaps in missing.items()},
    }
    if account:
        facts |= {"measure": account.measure.name, "reconciles": account.balances}
    if account and account.measure.nature == "flow":
        facts |= {"total_before": account.raw_total, "total_after": account.clean_total}
        facts["total_change"] = 0 - account.moved
    return facts
