"""Findings about what is kept of the takings: segments that lose money, thin margins, refunds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from data_agent.analysis.concentration import item_totals
from data_agent.analysis.search.composition import group_name
from data_agent.analysis.stats.significance import ChanceBar, t_p_value
from data_agent.analysis.study.members import members_in
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.analysis.wording.plotting import plotted
from data_agent.analysis.wording.tables import table_of
from data_agent.core.results import Finding
from data_agent.glossary import is_a
from data_agent.language import join_words, say
from data_agent.language.formats import format_share
from data_agent.meaning.usage import measure_columns
from data_agent.tables.output import label_of, plain
from data_agent.tables.profile import profile, sample
from data_agent.tables.query.conditions import segment_filters
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.spec import Condition, Group, Measure

_MOST_FINDINGS = 2
_DRAWN = 12
_NAMED = 3
_MOST_LISTED = 50
_LEAST_LOSS = 0.01  # of what the others earn


def margin_findings(main: StudiedMetric, columns: Sequence[str], bar: ChanceBar) -> list[Finding]:
    dataset, column = main.table, main.own_column
    if not (column and main.is_takings) or main.is_a("profit", "cost", "spend", "refund"):
        return []
    facts, found = profile(dataset), []
    takings = facts[column.name].total or 0
    for meaning in ("profit", "refund"):
        parts = [c for c in measure_columns(dataset) if is_a(dataset.card.columns[c.name].concept, meaning)]
        parts = [part for part in parts if part.nature == "flow"]
        total = (facts[parts[0].name].total or 0) if parts else 0
        if not parts or parts[0].unit_column != column.unit_column or not 0 < abs(total) < takings:
            continue
        part = main.of(Measure(function="sum", column=parts[0].name))
        if meaning == "profit":
            found += _thin_margins(main, part, columns, bar)
        elif total > 0.02 * takings and facts[parts[0].name].min >= 0:
            found.append(_refunds(main, part, total, takings))
    return found


def loss_makers_finding(profit: StudiedMetric, by: str) -> Finding | None:
    """Where profit leads and some groups lose money, shares mean nothing, so both ends are named."""
    totals = item_totals(profit, by)["total"].astype(float).dropna()
    totals, language = totals[totals.index.notna()].sort_values(kind="stable"), profit.language
    losing, earning = totals[totals < 0], totals[totals > 0][::-1]
    if losing.empty or earning.empty or -losing.sum() < _LEAST_LOSS * earning.sum():
        return None

    def listed(side: pd.Series) -> str:
        entries = (
            profit.say("findings.best_entry", label=group_name(profit, by, label), value=profit.show(value))
            for label, value in side.head(_NAMED).items()
        )
        return join_words(entries, language)

    words = {"column": profit.called(by), "earners": listed(earning), "losers": listed(losing)}
    words |= {"all": f"{len(totals):,}", "loss": profit.show(-losing.sum())}
    title = profit.say("findings.loss_makers_title", count=len(losing), **words)
    ends = pd.concat([earning.head(_DRAWN // 2), losing.head(_DRAWN // 2)[::-1]])
    bars = ends.rename(lambda label: label_of(label, language))
    note = profit.say("findings.some_shown", shown=len(bars), count=words["all"]) * (len(bars) < len(totals))
    return Finding(
        kind="distribution",
        title=title,
        text=profit.say("findings.loss_makers", count=len(losing), **words),
        facts={"segment": {by: plain(losing.index[0])}, "columns": profit.columns}
        | {"loss": float(-losing.sum())},
        weight=float(-losing.sum() / totals.abs().sum()),
        chart=profit.chart(
            "bar", title, [plotted(bars, profit.heading)], [by], x_label=words["column"], note=note,
            is_selection=bool(note),
        ),
        evidence=table_of([(words["column"], None), (profit.heading, None)], list(bars.items()), by=[by]),
        method=say("findings.totals_method", language),
        rows=rows_query([Condition(column=by, op="in", values=plain(losing.index[:_MOST_LISTED].tolist()))]),
    )  # fmt: skip


def _refunds(main: StudiedMetric, part: StudiedMetric, total: float, takings: float) -> Finding:
    refunded = Condition(column=part.columns[0], op=">", value=0)
    count = main.of(Measure(where=[refunded])).value()
    words = {"part": part.name, "Part": part.label, "value": part.show(total), "total": main.show(takings)}
    words |= {
        "share": format_share(total / takings),
        "count": f"{count:,.0f}",
        "point": main.show(takings / 100),
    }
    return Finding(
        kind="distribution",
        title=main.say("findings.refund_title", **words),
        text=main.say("findings.refund", of_rows=format_share(count / main.dataset.rows), **words),
        facts={"columns": [*part.columns, *main.columns], "share": total / takings, "total": total},
        weight=total / takings,
        evidence=table_of([(main.heading, None), (part.heading, None)], [(takings, total)]),
        method=say("findings.totals_method", main.language),
        recommendation=main.say("findings.refund_advice", **words),
        rows=rows_query([refunded]),
    )


def _thin_margins(
    main: StudiedMetric, profit: StudiedMetric, columns: Sequence[str], bar: ChanceBar
) -> list[Finding]:
    """The labels whose profit falls furthest short of the overall margin. Losses come first."""
    rows = sample(main.dataset).dropna(subset=[*main.columns, *profit.columns])
    takings, kept = (rows[metric.columns[0]].to_numpy(float) for metric in (main, profit))
    if takings.sum() <= 0 or kept.sum() == 0:
        return []
    short = kept - takings * kept.sum() / takings.sum()
    codes = {name: pd.factorize(rows[name]) for name in columns}
    needed = bar.tried(sum(len(labels) for _, labels in codes.values()))
    candidates, members = [], members_in(main.dataset, rows)
    for name, (code, labels) in codes.items():
        count, gap, squares, earned, sold = (
            np.bincount(code + 1, values, len(labels) + 1)[1:]
            for values in (None, short, short**2, kept, takings)
        )
        for at in np.flatnonzero(
            (count >= 8) & (gap < -0.02 * abs(kept.sum())) & (-gap > 0.25 * (earned - gap))
        ):
            design = members.of_excess(short, takings, code + 1, int(at) + 1)
            if (
                sold[at] > 0
                and design.p_value(t_p_value(gap[at] / np.sqrt(squares[at]), count[at] - 1)) < needed
            ):
                candidates.append((earned[at] >= 0, gap[at], name, plain(labels[at]), code == at))
    found: list[Finding] = []
    told = np.zeros(len(rows), bool)
    for _, _, name, label, inside in sorted(candidates, key=lambda candidate: candidate[:2]):
        new = name not in (column for finding in found for column in finding.facts["segment"])
        shared = (told & inside).sum() / min(inside.sum(), max(told.sum(), 1))
        if len(found) < _MOST_FINDINGS and new and shared < 0.5:
            found.append(_margin_finding(main, profit, name, label))
            told |= inside
    return found


def _margin_finding(main: StudiedMetric, profit: StudiedMetric, by: str, label: object) -> Finding:
    language = main.language
    measures = [
        metric.measure.model_copy(update={"name": f"__{at}"}) for at, metric in enumerate((main, profit))
    ]
    cells = aggregate(main.dataset, [Group(column=by)], measures)
    names = [label_of(value, language) for value in cells[by]]
    takings, kept = (pd.Series(cells[f"__{at}"].to_numpy(float), names).fillna(0) for at in (0, 1))
    name = label_of(label, language)
    margins = (kept / takings.where(takings > 0)).dropna().sort_values()
    rest = kept.drop(name).sum() / takings.drop(name).sum()
    gap = rest * takings[name] - kept[name]
    losing = kept[kept < 0].drop(name, errors="ignore")
    words = {
        "segment": main.segment_name({by: label}),
        "loss": profit.show(abs(kept[name])),
        "takings": main.show(takings[name]),
        "margin": format_share(margins[name]),
        "rest": format_share(rest),
        "gap": profit.show(gap),
        "point": profit.show(takings[name] / 100),
        "column": main.called(by),
    }
    kind = "loss" if kept[name] < 0 else "margin"
    text = main.say(f"findings.{kind}", **words)
    if kind == "loss" and len(losing):
        more = {"count": len(losing), "together": profit.show(-losing.sum())}
        text = main.say("findings.losses", text=text, **words, **more)
    title, heading = main.say(f"findings.{kind}_title", **words), say("findings.margin_heading", language)
    shown = margins[
        margins.index.isin([name, *takings.nlargest(_DRAWN - 4).index, *losing.nsmallest(3).index])
    ]
    shown = margins if len(margins) <= _DRAWN else shown
    bars = [plotted(shown, heading), plotted(shown[[name]], role="highlight")]
    note = say("findings.some_shown", language, shown=len(shown), count=len(margins)) * (
        len(shown) < len(margins)
    )
    return Finding(
        kind="difference",
        title=title,
        text=text,
        facts={
            "segment": {by: label},
            "columns": [*profit.columns, *main.columns],
            "margin": float(margins[name]),
        }
        | {"margin_otherwise": float(rest), "profit": float(kept[name])},
        weight=float(gap / takings.sum()) * (4 if kind == "loss" else 1),
        chart=profit.chart(
            "bar",
            title,
            bars,
            [by, *main.columns],
            x_label=main.called(by),
            y_label=heading,
            y_style="share",
            note=note,
        ),
        evidence=table_of(
            [(main.called(by), None), (main.heading, None), (profit.heading, None), (heading, "share")],
            [(at, takings[at], kept[at], margin) for at, margin in shown.items()],
            by=[by],
        ),
        method=say("findings.margin_method", language),
        recommendation=main.say(f"findings.{kind}_advice", **words),
        rows=rows_query(segment_filters({by: label})),
    )
