"""What cleaning did and what it found, in sentences."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from data_agent.cleaning.clean import Cleaned
from data_agent.cleaning.ledger import Change
from data_agent.cleaning.quality import Quality
from data_agent.language import Language, join_words, say
from data_agent.language.formats import format_number, format_share

_LISTED = 3
_GOOD, _FAIR = 95, 80
# Gaps in more of a column than this, or a total moved by more, are worth a warning whatever the score.
SPARSE = 0.2
_MATERIAL = 0.02


def some(items: Sequence[str], language: Language) -> str:
    """The first few of a list that may be very long."""
    if len(items) <= _LISTED + 1:
        return join_words(items, language)
    first = (", " if language == "en" else "、").join(items[:_LISTED])
    return say("cleaning.and_more", language, items=first, count=format_number(len(items) - _LISTED))


def shown(value: Any) -> str:
    return format_number(value) if isinstance(value, float) else str(value)


def counted(counts: dict[str, int], language: Language) -> str:
    listed = [say("cleaning.counted", language, name=name, n=format_number(n)) for name, n in counts.items()]
    return some(listed, language)


def detail(change: Change, language: Language) -> str:
    """A few words on one change: which labels, which code, which limits."""
    facts = change.details
    if "mapping" in facts:
        pairs = [
            say("cleaning.label_to", language, old=old, new=new) for old, new in facts["mapping"].items()
        ]
        return some(pairs, language)
    if "where" in facts:
        return str(facts["where"](language))
    if "codes" in facts:
        return join_words([f"{c:.15g}" if isinstance(c, float) else str(c) for c in facts["codes"]], language)
    if change.action == "fill":
        method = say(f"cleaning.fill_{facts['method']}", language)
        if facts["value"] is None:
            return method
        return say("cleaning.counted", language, name=method, n=shown(facts["value"]))
    if "threshold" in facts:
        rule = say(f"cleaning.rule_{facts['method']}", language, threshold=f"{facts['threshold']:g}")
        if not facts.get("limits"):
            return rule
        low, high = map(format_number, facts["limits"])
        return say("cleaning.rule_limits", language, rule=rule, low=low, high=high)
    if "to" in facts:
        return say(f"cleaning.type_{facts['to']}", language)
    return some(facts["columns"], language) if "columns" in facts else str(facts.get("after") or "")


def describe_changes(changes: Sequence[Change], language: Language) -> list[tuple[list[Change], str]]:
    """A sentence for each run of like changes."""
    runs = [list(run) for _, run in groupby(changes, key=lambda change: change.action)]
    return [(run, _describe_run(run, language)) for run in runs]


def _describe_run(run: list[Change], language: Language) -> str:
    action = run[0].action
    details = [detail(change, language) for change in run]
    names = [name for change in run for name in change.details.get("columns", [change.column or ""])]
    if action in ("fill", "convert", "derive", "rename"):
        details = [
            say(f"cleaning.part_{action}", language, name=name, detail=text)
            for name, text in zip(names, details, strict=True)
        ]
    elif "mapping" in run[0].details:
        old, new = next(iter(run[0].details["mapping"].items()))
        details = [say("cleaning.label_to", language, old=old, new=new)]
    elif len(run) > 1 and "threshold" in run[0].details:
        details = [detail(Change(action, None, details={**run[0].details, "limits": None}), language)]
    return say(
        f"cleaning.did_{action}",
        language,
        count=format_number(sum(change.count for change in run)),
        columns=some(list(dict.fromkeys(names)), language),
        detail=some(list(dict.fromkeys(details)), language),
    )


def describe_total(cleaned: Cleaned, language: Language) -> str:
    """How far cleaning moved the main measure: its total if it adds up, otherwise its average."""
    account = cleaned.reconciliation
    if account is None:
        before, after = format_number(cleaned.original.rows), format_number(cleaned.dataset.rows)
        return say("cleaning.rows_moved", language, before=before, after=after) if before != after else ""
    old, new = account.headline
    kind = "total" if account.measure.nature == "flow" else "average"
    if old is None or new is None:
        return ""
    values = {"measure": account.measure.name, "before": format_number(old), "after": format_number(new)}
    if values["before"] == values["after"]:
        return say(f"cleaning.{kind}_same", language, **values)
    change = format_number(round(abs(new - old), 10))
    if old > 0 and new >= 0:
        change = say("cleaning.counted", language, name=change, n=format_share(abs(new - old) / old))
    return say(f"cleaning.{kind}_{'up' if new > old else 'down'}", language, change=change, **values)


def describe_verdict(cleaned: Cleaned, quality: Quality, language: Language) -> str:
    if not cleaned.original.rows:
        return say("cleaning.verdict_empty", language)
    repeats, account = cleaned.repeats, cleaned.reconciliation
    left = repeats.suspect - cleaned.count("drop_repeat", "drop_identical", "drop_same_key")
    sparse = [name for name, gaps in quality.missing.items() if gaps > SPARSE * cleaned.dataset.rows]
    if quality.score < _GOOD:
        verdict = "poor" if quality.score < _FAIR else "fair"
    elif sparse or left > _MATERIAL * cleaned.dataset.rows or repeats.clashes or quality.negative:
        verdict = "fair"
    elif account and account.raw_total and abs(account.moved / account.raw_total) > _MATERIAL:
        verdict = "after_cleaning"
    else:
        verdict = "faultless" if quality.score == 100 and not quality.lookalikes else "good"
    causes = {"gaps": quality.complete, "repeats": quality.unique, "spellings": quality.consistent}
    cause = min(causes, key=causes.__getitem__) if min(causes.values()) < 0.995 else "values"
    cause = "gaps" if sparse and cause == "values" else cause
    return say(
        f"cleaning.verdict_{verdict}",
        language,
        score=f"{quality.score:g}",
        cause=say(f"cleaning.cause_{cause}", language),
    )
