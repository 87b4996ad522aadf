"""Findings about a ratio of totals, such as an open rate, that differs between groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from data_agent.analysis.search.contrasts import DRAWN, group_bars, group_table
from data_agent.analysis.search.divergence import defines
from data_agent.analysis.stats.dependence import Members
from data_agent.analysis.stats.significance import ChanceBar, t_p_value
from data_agent.analysis.study.aftermath import tells_outcome
from data_agent.analysis.study.measures import measured, quotient_of
from data_agent.analysis.study.members import sampled_members
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.core.results import Finding
from data_agent.language import join_words, say
from data_agent.tables.output import label_of, plain
from data_agent.tables.profile import sample
from data_agent.tables.query.conditions import segment_filters
from data_agent.tables.query.spec import Group, Measure

_FEWEST_ROWS = 8
_LEAST_BASE = 0.005  # of the whole denominator, for a group to be ranked
_MOST_LEVEL = 3  # groups that are named as sharing a place
_LEAST_GAP = 0.1  # of the overall ratio


def league_findings(
    metric: StudiedMetric, columns: Sequence[str], bar: ChanceBar, most: int
) -> list[Finding]:
    """The highest and lowest group, for the columns whose groups differ most."""
    rows, parts = sample(metric.dataset), quotient_of(metric.measure) or ()
    above, below = (rows[part.column].astype(float).fillna(0).to_numpy() for part in parts)
    if below.sum() <= 0 or not above.sum():
        return []
    traits = [n for n in columns if not (defines(n, metric) or tells_outcome(metric.dataset.card, n))]
    codes = {name: pd.factorize(rows[name])[0] + 1 for name in traits}
    needed = bar.tried(sum(int(code.max()) for code in codes.values()))
    members = sampled_members(metric.dataset)
    stakes = {name: _stake(above, below, code, needed, members) for name, code in codes.items()}
    # A later column must be more telling to displace an earlier, more natural one.
    best = sorted(filter(stakes.get, stakes), key=lambda name: -stakes[name] * 0.9 ** traits.index(name))[
        :most
    ]
    return list(filter(None, (_league(metric, name, stakes[name]) for name in best)))


def _stake(above: np.ndarray, below: np.ndarray, code: np.ndarray, needed: float, members: Members) -> float:
    """The share of the numerator that lies in groups' clear departures from the overall ratio."""
    overall = above.sum() / below.sum()
    excess = above - overall * below
    count, base, gap, squares = (np.bincount(code, values)[1:] for values in (None, below, excess, excess**2))
    usable = (count >= _FEWEST_ROWS) & (base >= _LEAST_BASE * below.sum()) & (squares > 0)
    usable &= np.abs(gap) >= _LEAST_GAP * abs(overall) * base
    tested = {at: t_p_value(gap[at] / squares[at] ** 0.5, count[at] - 1) for at in np.flatnonzero(usable)}
    clear = [
        at
        for at, p in tested.items()
        if p < needed and members.of_excess(excess, below, code, int(at) + 1).p_value(p) < needed
    ]
    return float(np.abs(gap[clear]).sum() / np.abs(above).sum()) if usable.size > 1 else 0


def _league(metric: StudiedMetric, by: str, stake: float) -> Finding | None:
    language, (_, below) = metric.language, quotient_of(metric.measure) or (Measure(), Measure())
    named = {"__value": metric.measure, "__base": below, "__rows": Measure()}
    cells = measured(
        metric.dataset, [Group(column=by)], [m.model_copy(update={"name": n}) for n, m in named.items()]
    )
    groups = cells.dropna()
    ranked = groups[groups["__base"] >= _LEAST_BASE * groups["__base"].sum()].sort_values(
        "__value", ascending=False
    )
    shown = ranked["__value"].astype(float).map(metric.show)
    if shown.nunique() < 2:
        return None
    high, low = ranked.iloc[0], ranked.iloc[-1]
    words = {"column": metric.called(by)}
    for side, group in (("high", high), ("low", low)):
        words[f"{side}_value"] = metric.show(float(group["__value"]))
        level = ranked[by][shown == words[f"{side}_value"]]
        names = [label_of(label, language) for label in level[:_MOST_LEVEL]]
        names += [say("findings.level_others", language, count=len(level) - len(names))] * (
            len(level) > len(names)
        )
        words[side] = (
            join_words(names, language) if len(groups) > 2 else metric.segment_name({by: plain(group[by])})
        )
    key = "pair" if len(groups) == 2 else "all" if len(ranked) == len(groups) else "large"
    title = metric.say("findings.league_title", **words)
    kept = ranked.index.isin([high.name, low.name, *ranked["__base"].nlargest(DRAWN - 2).index])
    values = pd.Series(
        ranked["__value"][kept].to_numpy(float), [label_of(v, language) for v in ranked[by][kept]]
    )
    worst = low if metric.good == "high" else high
    return Finding(
        kind="difference",
        title=title,
        text=metric.say(f"findings.league_{key}", **words),
        facts={"segment": {by: plain(worst[by])}, "columns": metric.columns}
        | {"highest": float(high["__value"]), "lowest": float(low["__value"])},
        weight=min(stake, 1),
        chart=group_bars(metric, title, values, label_of(worst[by], language), by, len(groups)),
        evidence=group_table(metric, by, values, ranked["__rows"][kept].tolist()),
        method=say("findings.league_method", language),
        rows=rows_query(segment_filters({by: plain(worst[by])})),
    )
