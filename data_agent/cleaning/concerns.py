"""What is still doubtful after cleaning, each with the request that would deal with it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from data_agent.cleaning.clean import Cleaned
from data_agent.cleaning.outliers import fences
from data_agent.cleaning.quality import Quality
from data_agent.cleaning.wording import SPARSE, counted, some
from data_agent.language import Language, say
from data_agent.language.formats import format_number, format_share
from data_agent.tables.profile import labels
from data_agent.tables.query.conditions import either
from data_agent.tables.query.spec import Condition, Query

_MOST_TESTS = 100  # in the query that lists a concern's rows


@dataclass(frozen=True)
class Concern:
    topic: str
    text: str
    facts: dict[str, Any] = field(default_factory=dict)
    share: float = 0  # of the rows or cells
    suggestion: str = ""  # a request that can be asked as it stands
    rows: Query | None = None


def concerns(cleaned: Cleaned, quality: Quality, language: Language) -> list[Concern]:
    checks = (_repeats, _gaps, _labels, _codes, _values)
    return [concern for check in checks for concern in check(cleaned, quality, language)]


def _repeats(cleaned: Cleaned, quality: Quality, language: Language) -> Iterator[Concern]:
    repeats, rows = cleaned.repeats, max(cleaned.original.rows, 1)
    if cleaned.count("drop_same_key"):
        return
    if left := repeats.identical - cleaned.count("drop_repeat", "drop_identical"):
        reason = (
            "repeats_kept" if repeats.proven is not None and left == repeats.identical else "repeats_unproven"
        )
        share, suggestion = left / rows, say("cleaning.ask_repeats", language)
        if repeats.by_chance:
            reason, share, suggestion = "repeats_by_chance", 0, ""
        text = say(f"cleaning.{reason}", language, count=format_number(left))
        facts = {"repeated_rows": repeats.identical, "kept_rows": left}
        yield Concern("repeats", text, facts, share, suggestion)
    if repeats.clashes:
        text = say("cleaning.clashes", language, count=format_number(repeats.clashes), name=repeats.key)
        yield Concern(
            "clashes", text, {"column": repeats.key, "rows": repeats.clashes}, repeats.clashes / rows
        )


def _gaps(cleaned: Cleaned, quality: Quality, language: Language) -> Iterator[Concern]:
    if not quality.missing:
        return
    dataset, cells = cleaned.dataset, sum(quality.missing.values())
    shares = [
        say("cleaning.counted", language, name=name, n=format_share(gaps / dataset.rows))
        for name, gaps in quality.missing.items()
    ]
    text = say("cleaning.gaps", language, count=format_number(cells), columns=some(shares, language))
    # Filling most of a column would invent it.
    fillable = [
        name
        for name, gaps in quality.missing.items()
        if dataset.column(name).role == "measure" and gaps <= SPARSE * dataset.rows
    ]
    suggestion = say("cleaning.ask_fill", language, name=fillable[0]) if fillable else ""
    facts = {"missing_cells": cells, "missing_share": quality.missing_share}
    rows = _any_of([Condition(column=name, op="missing") for name in quality.missing])
    yield Concern("gaps", text, facts, quality.missing_share, suggestion, rows)


def _labels(cleaned: Cleaned, quality: Quality, language: Language) -> Iterator[Concern]:
    for name, mapping in list(quality.lookalikes.items())[:3]:
        old, new = next(iter(mapping.items()))
        text = say("cleaning.lookalikes", language, count=len(mapping), name=name, old=old, new=new)
        share = sum(labels(cleaned.dataset, name)[label] for label in mapping) / cleaned.dataset.rows
        rows = Query(filters=[Condition(column=name, op="in", values=list(mapping))])
        suggestion = say("cleaning.ask_merge", language, name=name)
        yield Concern("lookalikes", text, {"column": name, "labels": mapping}, share, suggestion, rows)


def _codes(cleaned: Cleaned, quality: Quality, language: Language) -> Iterator[Concern]:
    for name, code in cleaned.doubtful_codes.items():
        text = say("cleaning.doubtful_code", language, name=name, code=f"{code:.15g}")
        rows = Query(filters=[Condition(column=name, op="==", value=code)])
        is_kept = name in cleaned.dataset.names
        yield Concern("code", text, {"column": name, "code": code}, rows=rows if is_kept else None)


def _values(cleaned: Cleaned, quality: Quality, language: Language) -> Iterator[Concern]:
    for name, lowest in list(quality.negative.items())[:3]:
        text = say("cleaning.negative", language, name=name, lowest=format_number(lowest))
        rows = Query(filters=[Condition(column=name, op="<", value=0)])
        yield Concern("negative", text, {"column": name, "lowest": lowest}, rows=rows)
    if quality.outliers and not cleaned.count("flag_outlier", "cap_outlier", "drop_outlier"):
        text = say("cleaning.outliers", language, columns=counted(quality.outliers, language))
        suggestion = say("cleaning.ask_flag", language, name=next(iter(quality.outliers)))
        beyond = [
            Condition(column=name, op=op, value=limit)
            for name, (low, high) in fences(cleaned.dataset, list(quality.outliers)).items()
            for op, limit in (("<", low), (">", high))
        ]
        yield Concern("outliers", text, {"outliers": quality.outliers}, 0, suggestion, _any_of(beyond))


def _any_of(tests: list[Condition]) -> Query | None:
    if len(tests) > _MOST_TESTS:
        return None
    return Query(filters=[either(tests)])
