"""Findings that describe a table and claim nothing: its spread and its usual answers."""

from collections.abc import Mapping, Sequence
from typing import Any

from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.analysis.wording.tables import table_of
from data_agent.charts.spread import histogram
from data_agent.core.results import Finding
from data_agent.language import say
from data_agent.language.formats import format_share
from data_agent.language.text import capitalised
from data_agent.tables.output import label_of, plain
from data_agent.tables.profile import labels
from data_agent.tables.query.spec import Condition

# Nothing is at stake in a description, so it ranks below any finding, or fault, of a noticeable size.
BACKGROUND = 0.004


def spread_finding(metric: StudiedMetric, figures: Mapping[str, Any]) -> Finding | None:
    """What a typical value is. `figures` is the column's row of summary statistics."""
    column = metric.own_column
    if column is None or metric.is_flag or column.nature in ("balance", "counter") or figures["count"] < 8:
        return None
    if figures["min"] == figures["max"]:
        return None
    skewed = figures["median"] > 0 and figures["mean"] > 1.2 * figures["median"]
    skewed = skewed and metric.additive  # beside an average, the headline has given the median
    words = {name: metric.show(float(figures[name])) for name in ("mean", "median", "q1", "q3", "max")}
    words |= {"column": metric.called(column.name)}
    title = metric.say("findings.spread_title", **words)
    above = Condition(column=column.name, op=">=", value=float(figures["q3"]))
    return Finding(
        kind="distribution",
        title=title,
        text=metric.say("findings.skewed" if skewed else "findings.spread", **words),
        facts={"columns": [column.name]}
        | {name: float(figures[name]) for name in ("mean", "median", "q1", "q3")},
        weight=BACKGROUND * (1.5 if skewed else 0.1),
        chart=histogram(metric.table, column.name, metric.language).model_copy(update={"title": title}),
        method=say("findings.spread_method", metric.language),
        rows=rows_query([above]),
    )


def answers_finding(main: StudiedMetric, columns: Sequence[str]) -> Finding | None:
    """The commonest answer to each question, the most one-sided first."""
    language, rows = main.language, []
    for name in columns:
        counts = labels(main.table, name)
        top, answered = next(iter(counts)), sum(counts.values())
        rows.append((name, top, counts[top] / answered, answered, counts[top] / answered - 1 / len(counts)))
    if len(rows) < 3 or max(row[-1] for row in rows) < 0.1:
        return None
    rows.sort(key=lambda row: -row[-1])
    told = [
        say(
            "findings.answer",
            language,
            question=main.called(name),
            answer=label_of(top, language),
            share=format_share(share),
        )
        for name, top, share, _, _ in rows[:3]
    ]
    headings = [(say(f"findings.{key}", language), None) for key in ("column", "commonest")]
    many = capitalised(main.dataset.card.rows.say(language))
    return Finding(
        kind="distribution",
        title=say("findings.answers_title", language),
        text=say("findings.answers", language, answers=say("common.semicolon", language).join(told)),
        facts={"commonest": {name: plain(top) for name, top, *_ in rows}},
        weight=BACKGROUND * 0.45,
        evidence=table_of(
            [*headings, (say("findings.share", language), "share"), (many, None)],
            [
                (main.called(name), label_of(top, language), share, answered)
                for name, top, share, answered, _ in rows
            ],
        ).model_copy(update={"sources": {headings[1][0]: rows[0][0]}}),
        method=say("findings.answers_method", language),
        rows=rows_query([], select=list(columns)),
    )
