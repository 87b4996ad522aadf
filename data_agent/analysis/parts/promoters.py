"""The Net Promoter Score, by segment, and what goes with it. `survey` runs these."""

import numpy as np
import pandas as pd

from data_agent.analysis.layouts.names import has_word
from data_agent.analysis.layouts.questions import Scale, Survey
from data_agent.analysis.stats.significance import Z_95
from data_agent.analysis.study.cases import floats, in_memory, local_rows
from data_agent.analysis.study.groups import MOST_GROUPS
from data_agent.analysis.study.influences import explain
from data_agent.analysis.study.members import members_in, respondents
from data_agent.analysis.wording.narrator import Narrator
from data_agent.core.results import Finding
from data_agent.language import join_sentences
from data_agent.language.formats import format_rounded, format_share
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import plain
from data_agent.tables.profile import sample
from data_agent.tables.query.conditions import segment_filters
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.spec import Condition, Group, Measure

_BANDS = {"detractors": (0, 6), "passives": (7, 8), "promoters": (9, 10)}
_FEWEST_TO_RANK = 10


def _band(column: str, name: str) -> Condition:
    return Condition(column=column, op="between", values=list(_BANDS[name]))


def _scores(narrator: Narrator, column: str, by: str | None) -> pd.DataFrame:
    """Each band's share, the score and its 95% margin."""
    measures = [Measure(where=[_band(column, name)], name=f"__{name}") for name in _BANDS]
    cells = aggregate(narrator.dataset, [Group(column=by)] if by else [], measures)
    cells = (
        (cells.astype({by: object}).set_index(by) if by else cells)
        .set_axis(list(_BANDS), axis=1)
        .astype(float)
    )
    size = cells.sum(axis=1)
    shares = cells.div(size, axis=0)
    # Three made-up answers keep the interval honest for a small or one-sided group.
    low, high = ((cells[name] + 0.75) / (size + 3) for name in ("detractors", "promoters"))
    margin = Z_95 * np.sqrt((high + low - (high - low) ** 2) / (size + 3))
    margin *= _widening(narrator.dataset, column, by, cells.index)
    ends = {"low": 100 * (high - low - margin).clip(-1), "high": 100 * (high - low + margin).clip(upper=1)}
    return shares.assign(size=size, nps=100 * (shares["promoters"] - shares["detractors"]), **ends)[size > 0]


def standing(scores: np.ndarray) -> np.ndarray:
    """1 for a promoter, 0 for a passive and -1 for a detractor."""
    return np.where(np.isnan(scores), np.nan, (scores >= 9) * 1.0 - (scores <= 6))


def _widening(dataset: Dataset, column: str, by: str | None, labels: pd.Index) -> list[float]:
    """Of each group's interval, where one customer answers many times."""
    rows, members = sample(dataset), respondents(dataset)
    if not members:
        return [1] * len(labels)
    values = pd.Series(standing(floats(rows[column])))
    groups = (
        values.notna().to_numpy() & (rows[by].isin([label]).to_numpy() if by else True) for label in labels
    )
    return [members.among(inside).of_mean(values[inside]).widening for inside in groups]


def _signed(score: float) -> str:
    return f"{score:+z.0f}" if round(score) else "0"


def _columns(narrator: Narrator, scores: pd.DataFrame) -> dict[tuple[str, str | None], pd.Series]:
    columns = {narrator.heading(name): scores[name] for name in ("nps", "low", "high", "size")}
    return columns | {narrator.heading(name, "share"): scores[name] for name in reversed(_BANDS)}


def nps_finding(narrator: Narrator, column: str) -> Finding | None:
    scores = _scores(narrator, column, None)
    if scores.empty:
        return None
    row = scores.iloc[0]
    words = {name: _signed(row[name]) for name in ("nps", "low", "high")} | {"size": f"{row['size']:,.0f}"}
    words |= {name: format_share(row[name]) for name in _BANDS}
    assumed = "" if has_word(column, "recommend") else narrator.say("assumed", column=column)
    shares = row[list(_BANDS)].set_axis([narrator.say(f"{name}_band") for name in _BANDS])
    bars = [narrator.series(shares), narrator.series(shares.iloc[:1], role="highlight")]
    return narrator.finding(
        narrator.say("nps_title", **words),
        join_sentences([narrator.say("nps_text", **words), assumed], narrator.language),
        [column],
        {"nps": row["nps"], "interval": [row["low"], row["high"]], "leads": True},
        [Condition(column=column, op="between", values=[0, 10])],
        weight=1,
        chart=narrator.chart("bar", narrator.say("bands"), bars, [column], y_style="share"),
        evidence=narrator.table(narrator.say("nps"), _columns(narrator, scores)),
        method=narrator.say("method_nps"),
    )


def nps_by_finding(narrator: Narrator, column: str, by: str) -> Finding | None:
    every = _scores(narrator, column, by)
    scores = every.nlargest(2 * MOST_GROUPS, "size").sort_values("nps", ascending=False, kind="stable")
    ranked = scores[scores["size"] >= min(_FEWEST_TO_RANK, scores["size"].median())]
    if ranked.empty:
        return None
    best, worst = ranked.iloc[0], ranked.iloc[-1]
    words = {
        "best": narrator.label(best.name),
        "worst": narrator.label(worst.name),
        "column": narrator.name(by),
    }
    words |= {"high": _signed(best["nps"]), "low": _signed(worst["nps"])}
    unsure = narrator.say("overlap") * bool(best["low"] <= worst["high"])
    title = narrator.say("specialists.by", what=narrator.say("nps"), column=words["column"])
    note = narrator.largest(len(scores), len(every))
    unhappy = f"{worst['detractors'] * worst['size']:,.0f}"
    gain = f"{50 * worst['detractors'] * worst['size'] / every['size'].sum():.0f}"
    return narrator.finding(
        narrator.say("nps_by_title", **words),
        join_sentences([narrator.say("nps_by", **words), unsure], narrator.language),
        [column],
        {
            "by": by,
            "best": best.name,
            "worst": worst.name,
            "best_nps": best["nps"],
            "worst_nps": worst["nps"],
        },
        segment_filters({by: plain(worst.name)}),
        weight=0.5,
        chart=narrator.chart("bar", title, [narrator.series(scores["nps"].round())], [by, column], note=note),
        evidence=narrator.table(title, {(by, "label"): scores.index, **_columns(narrator, scores)}, [by]),
        recommendation=narrator.say("nps_advice", size=unhappy, gain=gain, **words)
        if not unsure and gain != "0"
        else "",
        method=narrator.say("method_nps"),
    )


def key_driver_finding(
    narrator: Narrator, survey: Survey, names: dict[str, str], alpha: float
) -> Finding | None:
    """Which questions go with the overall score, each allowing for the others."""
    overall = [scale for scale in survey.scales if has_word(scale.column, "overall")]
    items = [scale for scale in survey.scales if scale not in overall]
    if not (survey.recommend or overall) or len(items) < 2:
        return None
    local = in_memory(narrator.dataset)
    rows = local_rows(local)

    def steps(scale: Scale) -> np.ndarray:
        return floats(
            rows[scale.column].astype(object).map({answer: at for at, answer in enumerate(scale.points)})
        )

    column = survey.recommend or overall[0].column
    score = floats(rows[column]) if survey.recommend else steps(overall[0])
    answers = pd.DataFrame({scale.column: steps(scale) for scale in items})
    found = explain(answers, score, alpha, members_in(local, rows), is_rate=False, trusted=True)
    slopes = {
        one.condition.column: one.per_unit for one in (found.influences() if found else []) if one.per_unit
    }
    if not slopes:
        return None
    effects = pd.Series(slopes).sort_values(ascending=False, key=abs)
    first = next(scale for scale in items if scale.column == effects.index[0])
    words = {"first": names[first.column], "effect": format_rounded(effects.iloc[0], narrator.language)}
    words["score"] = narrator.say("score") if survey.recommend else names[column]
    text = [narrator.sentence("key_driver", **words)]
    if len(effects) > 1:
        text += [
            narrator.say(
                "next_driver",
                name=names[effects.index[1]],
                effect=format_rounded(effects.iloc[1], narrator.language),
            )
        ]
    title, shown = narrator.say("key_chart", **words), effects.rename(names)
    high_is_good = has_word(column, "recommend") or narrator.dataset.card.columns[column].good == "high"
    unhappy = [answer for answer, leaning in first.points.items() if leaning < 0] or list(first.points)[:1]
    return narrator.finding(
        narrator.sentence("key_title", **words),
        join_sentences([*text, *narrator.sampled(local, narrator.dataset)], narrator.language),
        [column],
        {"drivers": effects.index.tolist(), "effects": effects.tolist()},
        [Condition(column=first.column, op="in", values=unhappy)],
        weight=0.45,
        chart=narrator.chart("bar", title, [narrator.series(shown.round(2))], [column, *effects.index]),
        evidence=narrator.table(
            title, {narrator.heading("question"): shown.index, narrator.heading("per_step"): shown}
        ),
        recommendation=narrator.say("key_advice", **words) if effects.iloc[0] > 0 and high_is_good else "",
        method=narrator.say("drivers.method"),
    )
