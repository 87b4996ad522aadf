"""The reasons that a table itself records for an outcome: why each one left, or each deal was lost."""

import pandas as pd

from data_agent.analysis.study.cases import cases_of
from data_agent.analysis.study.outcomes import Target
from data_agent.analysis.wording.narrator import Narrator
from data_agent.core.results import Finding
from data_agent.glossary import is_a
from data_agent.language import join_words
from data_agent.language.formats import format_share
from data_agent.tables.output import plain
from data_agent.tables.profile import profile
from data_agent.tables.query.conditions import segment_filters
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.spec import Group, Measure

_MOST_REASONS = 200  # more are remarks
_FEWEST_CASES = 10
_UNIFORM = 0.8  # of the other rows: blank, or with one label such as "still employed"
_NAMED = 3
_DRAWN = 8


def reason_findings(narrator: Narrator, target: Target) -> list[Finding]:
    """From the first column of reasons that is filled in for the rows that the outcome happened to."""
    dataset = narrator.dataset
    names = (
        name
        for name, column in dataset.card.columns.items()
        if target.is_rate and is_a(column.concept, "reason") and name not in target.columns
    )
    found = (_reasons(narrator, target, n) for n in names if profile(dataset)[n].distinct <= _MOST_REASONS)
    return next(([finding] for finding in found if finding), [])


def _reasons(narrator: Narrator, target: Target, column: str) -> Finding | None:
    measures = [Measure(name="__cases", where=target.when), Measure(name="__rows")]
    cells = aggregate(cases_of(narrator.dataset), [Group(column=column)], measures, target.among)
    counts = (
        cells.set_index(pd.Index(cells[column], dtype=object))[["__cases", "__rows"]].fillna(0).astype(int)
    )
    cases, others = counts["__cases"], counts["__rows"] - counts["__cases"]
    given = cases[cases.index.notna() & (cases > others)].sort_values(ascending=False, kind="stable")
    is_filled = len(given) > 1 and given.sum() >= max(_FEWEST_CASES, cases.sum() / 2)
    if not is_filled or others.max() < _UNIFORM * others.sum():
        return None
    shares = given / cases.sum()
    entries = (
        narrator.say(
            "findings.share_entry", label=narrator.label(label), value=f"{count:,}", share=format_share(share)
        )
        for label, count, share in zip(given.index[:_NAMED], given, shares, strict=False)
    )
    words = {"name": target.name, "size": f"{cases.sum():,}"}
    title = narrator.sentence("reasons_title", **words)
    columns = {
        (column, "label"): given.index,
        narrator.heading("specialists.rows"): given,
        narrator.heading("findings.share", "share"): shares,
    }
    top = {column: plain(given.index[0])}
    return narrator.finding(
        title,
        narrator.sentence("reasons", entries=join_words(entries, narrator.language), **words),
        target.columns,
        {"segment": top, "share": shares.iloc[0], "reasons": given.index[:_DRAWN].tolist()},
        [*target.among, *target.when, *segment_filters(top)],
        weight=0.2,
        chart=narrator.chart(
            "bar",
            title,
            [narrator.series(given.head(_DRAWN))],
            [column, *target.columns],
            note=narrator.largest(_DRAWN, len(given)),
        ),
        evidence=narrator.table(title, columns, [column]),
        method=narrator.say("findings.totals_method"),
    )
