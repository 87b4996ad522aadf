"""Places by year: their ranks, their growth, and who moved most."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.cases import floats, in_memory, local_rows, unfiltered
from data_agent.analysis.study.groups import for_each_group, splits
from data_agent.analysis.study.subjects import chosen_method
from data_agent.analysis.timeseries.unfinished import studied_timeline
from data_agent.analysis.wording.narrator import Narrator, asked_first
from data_agent.core.chart import Series
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome
from data_agent.glossary import is_a
from data_agent.language import Language, join_sentences, join_words
from data_agent.language.date_names import may_be_years
from data_agent.language.formats import format_share
from data_agent.language.text import capitalised, list_choices
from data_agent.meaning.card import Metric
from data_agent.meaning.queries import metric_query
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import plain
from data_agent.tables.profile import profile
from data_agent.tables.query.conditions import segment_filters
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.spec import Group, Measure
from data_agent.tables.time.timeline import timeline

_FEWEST_PLACES = 5
_MOST_PLACES = 5000
_DRAWN = 10
_LISTED = 300
_YEAR = "(year)"


@dataclass(frozen=True)
class Panel:
    place: str
    year: str
    metric: Metric


@dataclass(frozen=True)
class Standings:
    narrator: Narrator
    panel: Panel
    values: pd.DataFrame  # places by years
    first: int
    last: int

    @property
    def name(self) -> str:
        return self.panel.metric.name.say(self.narrator.language)

    @property
    def style(self) -> str | None:
        return "share" if self.panel.metric.style == "share" else None

    @property
    def words(self) -> dict[str, object]:
        return {"name": self.name, "first": self.first, "last": self.last}

    def show(self, value: float) -> str:
        metric = self.panel.metric
        return (
            format_share(value)
            if self.style
            else self.narrator.show(value, None if metric.formula else metric.measures[0].column)
        )


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    panel = _panel(unfiltered(dataset), request)
    if panel is None:
        raise DataAgentError("indicators.no_panel", choices=list_choices(dataset.names))
    by = splits(
        dataset, [name for name in request.by if name not in (panel.place, panel.year)], panel.metric.columns
    )
    method = chosen_method(request, ["rank", "growth"])
    return for_each_group(
        dataset, by, language, partial(_answer, panel=panel, method=method, language=language)
    )


def unasked(dataset: Dataset, language: Language) -> list[Finding]:
    panel = _panel(dataset, None)
    if panel is None or splits(dataset, [], panel.metric.columns):
        return []
    standings = _standings(Narrator(dataset, language, "indicators"), panel)
    ranks = standings.values.rank()
    pairs = pd.DataFrame(
        {"now": ranks.iloc[:, 1:].to_numpy().ravel(), "then": ranks.iloc[:, :-1].to_numpy().ravel()}
    ).dropna()
    # In noise somebody is top each year too, but never the same one.
    if len(pairs) < 2 * _FEWEST_PLACES or not pairs["now"].corr(pairs["then"]) > max(
        0.6, 3.5 / len(pairs) ** 0.5
    ):
        return []
    return list(filter(None, [_ranking(standings), _movers(standings)]))


def _answer(dataset: Dataset, panel: Panel, method: str | None, language: Language) -> Outcome:
    narrator = Narrator(dataset, language, "indicators")
    standings = _standings(narrator, panel)
    totals = dataset.card.columns[panel.place].total_labels
    notes = [narrator.say("totals", labels=list_choices(totals))] * bool(totals)
    notes += [narrator.say("sparse", **standings.words)] * bool(standings.last < standings.values.columns[-1])
    findings = asked_first({"rank": _ranking(standings), "growth": _movers(standings)}, method)
    return narrator.outcome(
        narrator.sentence("what", column=panel.place, **standings.words), findings, notes=notes
    )


def _panel(dataset: Dataset, request: AnalysisRequest | None) -> Panel | None:
    card, counts = dataset.card, profile(dataset)
    years = [
        c.name
        for c in dataset.columns
        if c.type == "integer" and may_be_years(counts[c.name].min or 0, counts[c.name].max)
    ]
    year = (
        (request and request.date)
        or card.date
        or next((n for n in years if request or n == card.period), None)
    )
    is_dated = year and dataset.column(year).type == "datetime"
    if not (year and (year in years or (is_dated and (request or timeline(dataset, year).grain == "year")))):
        return None
    names = [
        c.name
        for c in dataset.with_role("category", "id", "text")
        if c.type == "text" and 1 < counts[c.name].distinct <= _MOST_PLACES
    ]
    rows = local_rows(in_memory(dataset))

    def rank(name: str) -> tuple[bool, int, bool]:
        return (
            is_a(card.columns[name].concept, "location"),
            counts[name].distinct,
            rows[name].astype(str).str.len().head(50).mean() > 3,
        )

    when = rows[year] if year in years else rows[year].dt.year

    def is_panel(name: str) -> bool:
        """A table of statistics has nearly every place in nearly every year, and often only once."""
        pairs = len(pd.DataFrame({"place": rows[name], "year": when}).drop_duplicates())
        is_full = (
            pairs > 0.6 * counts[name].distinct * when.nunique() and counts[name].distinct >= _FEWEST_PLACES
        )
        return (is_full and pairs == len(rows)) or (rank(name)[0] and (is_full or bool(request)))

    asked = request and (request.key or next((name for name in request.by if name in names), None))
    place = asked or max(filter(is_panel, names), key=rank, default=None)
    if not place:
        return None
    metric = _metric(dataset, request, year)
    return Panel(place, year, metric) if metric else None


def _metric(dataset: Dataset, request: AnalysisRequest | None, year: str) -> Metric | None:
    card = dataset.card
    metrics = [
        metric
        for metric in card.metrics
        if metric.columns and metric.columns != [year] and metric.measures[0].function != "distinct"
    ]
    column = request and next(
        (n for n in [request.target, *request.columns] if n and dataset.column(n).is_numeric), None
    )
    if not (request and column):
        return next(iter(metrics), None)
    own = (m for m in metrics if m.columns == [column] or m.name == card.columns[column].short)
    plain_one = Metric(
        name=card.columns[column].short,
        measures=[Measure(function=request.aggregate or "mean", column=column)],
        columns=[column],
    )
    return plain_one if request.aggregate else next(own, plain_one)


def _standings(narrator: Narrator, panel: Panel) -> Standings:
    dataset = narrator.dataset
    is_dated = dataset.column(panel.year).type == "datetime"
    groups = [
        Group(column=panel.place),
        Group(column=panel.year, part="year" if is_dated else None, name=_YEAR),
    ]
    cells = run_query(dataset, metric_query(panel.metric, groups=groups), max_rows=None).frame
    cells = cells.assign(__value__=floats(cells.iloc[:, -1])).dropna(subset=[panel.place, _YEAR, "__value__"])
    cells = cells[~cells[panel.place].isin(dataset.card.columns[panel.place].total_labels)]
    if cells.empty:
        raise DataAgentError("statistics.no_values", column=panel.metric.columns[0])
    values = cells.astype({panel.place: object, _YEAR: int}).pivot(
        index=panel.place, columns=_YEAR, values="__value__"
    )
    if panel.metric.additive:  # part of a year's total is no match for a whole year's
        line = studied_timeline(dataset, panel.year)
        whole = [year for year in values if line.is_complete(pd.Timestamp(year, 1, 1), "year")]
        covered = values[whole or values.columns].count()
    else:
        covered = values.count()
    covered = covered.index[covered >= 0.7 * covered.max()]
    return Standings(narrator, panel, values, int(covered[0]), int(covered[-1]))


def _ranking(standings: Standings) -> Finding:
    narrator, panel = standings.narrator, standings.panel
    now = standings.values[standings.last].dropna().sort_values(ascending=False, kind="stable")
    items = [
        narrator.say("item", place=narrator.label(place), value=standings.show(value))
        for place, value in now.items()
    ]
    words = standings.words | {
        "top": join_words(items[: min(3, max(len(items) - 1, 1))], narrator.language),
        "bottom": items[-1],
        "size": len(now),
    }
    words |= {
        "place": narrator.label(now.index[0]),
        "value": standings.show(now.iloc[0]),
        "column": narrator.name(panel.place),
    }
    title = narrator.sentence("rank_chart", **words)
    ranks = standings.values.rank(ascending=False, method="min").reindex(now.index).head(_LISTED)
    columns = {
        (panel.place, "label"): ranks.index,
        (capitalised(standings.name), standings.style): now.head(_LISTED),
    }
    columns |= {
        narrator.heading("rank", year=year): ranks[year] for year in (standings.last, standings.first)
    }
    note = narrator.say("highest", shown=_DRAWN, count=len(now)) * (len(now) > _DRAWN)
    return narrator.finding(
        narrator.sentence("rank_title", **words),
        narrator.say("ranking", **words),
        panel.metric.columns,
        {"year": standings.last, "ranking": now.index[:_DRAWN].tolist(), "values": now.head(_DRAWN).tolist()},
        segment_filters({panel.place: plain(now.index[0])}),
        weight=0.5,
        chart=narrator.chart(
            "bar",
            title,
            [narrator.series(now.head(_DRAWN))],
            [panel.place, *panel.metric.columns],
            y_style=standings.style,
            note=note,
        ),
        evidence=narrator.table(title, columns, [panel.place]),
    )


def _movers(standings: Standings) -> Finding | None:
    narrator, panel, first, last = standings.narrator, standings.panel, standings.first, standings.last
    both = standings.values[[first, last]].dropna() if first < last else None
    if both is None or both.empty:
        return None
    # Totals are compared by their growth. A rate, or anything that can be zero, by how far it moved.
    relative = bool((both > 0).all(axis=None)) and not (standings.style or panel.metric.formula)
    growth = (both[last] / both[first].where(both[first] > 0) - 1).where(both[last] >= 0)
    moves = (growth if relative else both[last] - both[first]).sort_values(ascending=False, kind="stable")
    ranks = both.rank(ascending=False, method="min")
    climbs = ranks[first] - ranks[last]

    def words(place: object) -> dict[str, object]:
        figures = {"before": standings.show(both[first][place]), "after": standings.show(both[last][place])}
        size = narrator.say("by_share", share=format_share(growth[place], signed=True)) if relative else ""
        return standings.words | figures | {"place": narrator.label(place), "size": size}

    up, down = moves.index[0], moves.index[-1]
    text = [narrator.say("rose_most" if moves[up] > 0 else "fell_least", **words(up))]
    text += [narrator.say("fell_most" if moves[down] < 0 else "rose_least", **words(down))] * (len(moves) > 1)
    lead = up if abs(moves[up]) >= abs(moves[down]) else down
    drawn = list(dict.fromkeys([*moves.index[:2], *moves.index[-2:]]))
    lines = [
        Series(
            name=narrator.label(place),
            x=standings.values.loc[:, first:last].columns.tolist(),
            y=plain(standings.values.loc[place, first:last].tolist()),
        )
        for place in drawn
    ]
    listed, title = moves.index[:_LISTED], narrator.sentence("movers_chart", **standings.words)
    columns = {
        (panel.place, "label"): listed,
        **{(str(year), standings.style): both[year][listed] for year in (first, last)},
    }
    columns |= {narrator.heading("growth", "growth"): growth[listed]}
    columns |= {narrator.heading("yearly", "growth"): np.power(1 + growth[listed], 1 / (last - first)) - 1}
    columns |= {narrator.heading("climb"): climbs[listed]}
    return narrator.finding(
        narrator.sentence("mover_title", **words(lead)),
        join_sentences(text, narrator.language),
        panel.metric.columns,
        {"first_year": first, "last_year": last, "rose_most": up, "fell_most": down},
        segment_filters({panel.place: plain(lead)}),
        weight=0.35,
        chart=narrator.chart(
            "line",
            title,
            lines,
            [panel.year, panel.place, *panel.metric.columns],
            x_style="label",
            y_style=standings.style,
        ),
        evidence=narrator.table(title, columns, [panel.place]),
    )
