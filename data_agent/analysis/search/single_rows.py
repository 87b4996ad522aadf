"""Findings about single rows: one that is a large part of a total, and the best rated of a list."""

import math
from collections.abc import Sequence

from data_agent.analysis.search.descriptions import BACKGROUND
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.study.rows_behind import rows_query, within
from data_agent.analysis.wording.tables import table_of
from data_agent.core.results import Finding
from data_agent.glossary import is_a
from data_agent.language import join_sentences, join_words, say
from data_agent.language.formats import format_share
from data_agent.language.text import shorten
from data_agent.meaning.usage import concept_of
from data_agent.tables.profile import profile, sample
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.spec import Condition, Filter, Measure, Query

_LEAST_SHARE = 0.02  # of the whole
_TIMES_THE_MEAN = 20
_TIMES_THE_NEXT = 3
_SWAYS = 0.1  # of the rows behind another finding
_NAMED = 3
_LISTED = 8
_LONGEST_NAME = 45
_RANKED = ("school", "company", "product", "location", "team")


def giant_row_finding(metric: StudiedMetric) -> Finding | None:
    """One row far above every other. The profile rules most tables out, so that they cost no scan."""
    column = metric.own_column
    if column is None or metric.measure.function != "sum" or column.once_per:
        return None
    facts = profile(metric.table)[column.name]
    if not facts.total or not 0 < (facts.max or 0) < facts.total:
        return None
    largest, share = float(facts.max), facts.max / facts.total
    if share < max(_LEAST_SHARE, _TIMES_THE_MEAN / facts.present):
        return None
    below = [Condition(column=column.name, op="<", value=largest)]
    measures = [Measure(function="max", column=column.name), Measure(column=column.name)]
    following, others = aggregate(metric.dataset, [], measures, below).astype(float).iloc[0]
    if others != facts.present - 1 or largest < _TIMES_THE_NEXT * following:
        return None
    words = _words(metric, largest, share) | {"next": metric.show(following)}
    return Finding(
        kind="distribution",
        title=metric.say("findings.giant_title", **words),
        text=metric.say("findings.giant", rest=metric.show(facts.total - largest), **words),
        facts={"columns": metric.columns, "largest": largest, "share": float(share)},
        weight=float(share),
        method=say("findings.totals_method", metric.language),
        recommendation=metric.say("findings.giant_advice", **words),
        rows=rows_query([Condition(column=column.name, op=">=", value=largest)]),
    )


def _words(metric: StudiedMetric, value: float, share: float) -> dict[str, str]:
    return {"value": metric.show(value), "share": format_share(share)}


def with_giant_row(
    metric: StudiedMetric, findings: Sequence[Finding], scope: Sequence[Filter]
) -> list[Finding]:
    """Add the finding about a giant row, and a warning to each finding that leans on that row."""
    giant = giant_row_finding(metric)
    if giant is None:
        return list(findings)
    if any(math.isclose(finding.facts.get("share", 0), giant.facts["share"]) for finding in findings):
        return list(findings)  # it has been told by name
    largest = giant.facts["largest"]
    measures = [Measure(function="max", column=metric.measure.column), metric.measure]

    def warned(finding: Finding) -> Finding:
        if not finding.rows or "median" in finding.facts or finding.facts.get("columns") != metric.columns:
            return finding
        filters = Query.model_validate(finding.rows).filters
        top, total = aggregate(metric.dataset, [], measures, filters).astype(float).iloc[0]
        if top != largest or not _SWAYS * total <= largest <= total:
            return finding
        warning = metric.say("findings.giant_within", **_words(metric, largest, largest / total))
        return finding.model_copy(update={"text": join_sentences([finding.text, warning], metric.language)})

    return [within(giant, scope), *map(warned, findings)]


def row_names(metric: StudiedMetric) -> str | None:
    """The column that names each entry of a list of films, people or departments that is its own sample."""
    dataset, column, rows = metric.table, metric.own_column, sample(metric.table)
    if column is None or len(rows) < dataset.rows:
        return None
    # A name comes before its figures, where a comment comes after.
    earlier = map(dataset.column, dataset.names[: dataset.names.index(column.name)])
    coded = [e.key for e in dataset.card.entities if e.is_row and is_a(e.concept, "company", "product")]
    naming = sorted((c for c in earlier if c.role != "id" or c.name in coded), key=lambda c: c.role == "id")
    texts = (rows[c.name].dropna().astype(str) for c in naming if c.type == "text")
    names = (t for t in texts if t.nunique() >= 0.6 * len(rows) and t.str.len().median() <= _LONGEST_NAME)
    return next((str(text.name) for text in names), None)


def best_rated_finding(metric: StudiedMetric) -> Finding | None:
    """The top of a rated list."""
    column, language, rows = metric.own_column, metric.language, sample(metric.table)
    named_by = row_names(metric) if metric.is_a("rating", "score") else None
    title = metric.table.column(named_by) if named_by else None
    if not (column and title) or rows[title.name].nunique() < 0.9 * len(rows):
        return None
    if not metric.is_a("rating") and not is_a(concept_of(metric.table, title.name), *_RANKED):
        return None  # a report that is passed around lists no people by their marks
    rated = rows[[title.name, column.name]].dropna().drop_duplicates(title.name)
    best = rated.astype({column.name: float}).nlargest(_LISTED, column.name, keep="all")
    if not _NAMED <= len(best) <= len(rated) / 4:  # where many share the top mark, none stands out
        return None
    listed = [(shorten(str(name), 40), value) for name, value in best.head(_LISTED).itertuples(index=False)]
    named = (
        say("findings.best_entry", language, label=name, value=metric.show(value))
        for name, value in listed[:_NAMED]
    )
    words = {"column": metric.called(column.name), "entries": join_words(named, language)}
    evidence = table_of([(metric.called(title.name), None), (words["column"], None)], listed, by=[title.name])
    return Finding(
        kind="distribution",
        title=say("findings.best_title", language, **words),
        text=say("findings.best", language, **words),
        facts={"columns": [title.name, column.name]},
        weight=BACKGROUND * 10,
        evidence=evidence.model_copy(update={"row_level": True}),
        method=say("findings.best_method", language),
        rows=rows_query([Condition(column=column.name, op=">=", value=listed[-1][1])]),
    )
