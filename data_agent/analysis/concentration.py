"""How much of a total comes from its largest few customers, products or other items."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.stats.significance import ChanceBar
from data_agent.analysis.study.codes import names_beside
from data_agent.analysis.study.measures import measured
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.study.requested import study_metric
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.analysis.study.subjects import period_filters
from data_agent.analysis.wording.plotting import plotted
from data_agent.analysis.wording.tables import table_of
from data_agent.core.chart import Series
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome
from data_agent.glossary import is_a
from data_agent.language import Language, say
from data_agent.language.formats import format_share
from data_agent.meaning.card import Entity
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import label_of, plain
from data_agent.tables.profile import profile, sample
from data_agent.tables.query.spec import Condition, Group, Measure
from data_agent.tables.query.subset import subset
from data_agent.tables.roles import segments

_ITEMS = (("customer",), ("product",), ("supplier", "payee", "seller"))
_MOST_ITEMS = 2_000_000  # searched unasked
_BULK = 0.8
_LISTED = 20
_DEPENDED_ON = 0.1  # a customer's share of the takings
_NOTABLE = 0.04  # the largest one's share
_DRAWN = 8


@dataclass(frozen=True)
class Ranking:
    metric: StudiedMetric
    by: str
    totals: pd.Series  # by label, largest first
    unlabelled: float  # the total of the rows with no label

    @property
    def shares(self) -> np.ndarray:
        """Of the largest one, two, three... items."""
        return self.totals.cumsum().to_numpy() / self.totals.sum()

    @property
    def bulk(self) -> int:
        """How many it takes to reach 80%."""
        return int(np.argmax(self.shares >= _BULK - 1e-12)) + 1

    def top(self, fraction: float) -> int:
        return min(max(math.ceil(round(fraction * len(self.totals), 9)), 1), len(self.totals))


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    named = [name for name in request.columns if dataset.column(name).role != "measure"]
    by = next(iter([*request.by, *named, *item_columns(dataset), *(c.name for c in segments(dataset))]), None)
    if by is None:
        raise DataAgentError("concentration.no_items", table=dataset.name)
    if during := period_filters(dataset, request):
        dataset = subset(dataset, during)
    request = request.model_copy(update={"columns": [name for name in request.columns if name not in named]})
    fraction = request.threshold or 0.2
    study = partial(_study, by=by, fraction=fraction if fraction <= 1 else fraction / 100, asked=request)
    return study_metric(dataset, request, language, study, dated=False)


def item_columns(dataset: Dataset) -> list[str]:
    """The first customers, products and suppliers that the card knows, by name where they have one."""
    entities = [entity for entity in dataset.card.entities if entity.key in dataset.names]
    found = (next((e for e in entities if is_a(e.concept, *kinds)), None) for kinds in _ITEMS)
    return [_naming_column(dataset, entity) for entity in found if entity]


def _naming_column(dataset: Dataset, entity: Entity) -> str:
    """Two customers may share a name, so their names stand for them only where none does."""
    facts, label = profile(dataset), entity.label or entity.key
    return label if label in facts and facts[label].distinct >= facts[entity.key].distinct else entity.key


def item_totals(metric: StudiedMetric, by: str) -> pd.DataFrame:
    """Each label's `total` and `rows`, from a scan that retention shares."""
    measures = [metric.measure.model_copy(update={"name": "__total"}), Measure(name="__rows")]
    cells = measured(metric.dataset, [Group(column=by)], measures)
    return cells.set_index(by).rename(columns={"__total": "total", "__rows": "rows"})


def _rank(metric: StudiedMetric, by: str) -> Ranking:
    totals = item_totals(metric, by)["total"].astype(float).fillna(0)
    named = totals.index.notna()
    return Ranking(
        metric, by, totals[named].sort_values(ascending=False, kind="stable"), float(totals[~named].sum())
    )


def _study(metric: StudiedMetric, by: str, fraction: float, asked: AnalysisRequest) -> Outcome:
    language = metric.language
    if not metric.additive and metric.measure.function != "last":
        # Averages have no shares: a named column is added up, and otherwise rows are counted.
        metric = metric.of(
            Measure(function="sum", column=metric.measure.column)
            if asked.columns and metric.own_column
            else Measure()
        )
    ranking = _rank(metric, by)
    if ranking.totals.sum() <= 0:
        raise DataAgentError("concentration.no_total", name=metric.name, column=by)
    finding, top = _finding(ranking, fraction), ranking.top(fraction)
    notes = []
    if ranking.unlabelled:
        notes.append(metric.say("concentration.unlabelled", column=by, value=metric.show(ranking.unlabelled)))
    if negative := int((ranking.totals < 0).sum()):
        notes.append(metric.say("concentration.negative", count=f"{negative:,}"))
    leaders = ranking.totals.iloc[:_LISTED]
    shares = [(say(f"concentration.{key}", language), "share") for key in ("share", "running")]
    listed = zip(leaders.index, leaders, leaders / ranking.totals.sum(), ranking.shares, strict=False)
    what = metric.say("concentration.what", column=metric.called(by), fraction=_percent(fraction))
    counts = [(say(f"concentration.{key}", language), None) for key in ("top_count", "all_count")]
    answer_row = (top, len(ranking.totals), ranking.totals.iloc[:top].sum(), ranking.shares[top - 1])
    return Outcome(
        summary=what,
        understood_as=what,
        answer=finding.text,
        table=table_of([*counts, (metric.heading, None), shares[0]], [answer_row]),
        details=[
            table_of(
                [(by, "label"), (metric.heading, None), *shares],
                list(listed),
                metric.say("concentration.top"),
                [by],
            )
        ],
        charts=list(filter(None, [finding.chart])),
        findings=[finding],
        notes=notes,
        methods=[finding.method],
        facts=finding.facts,
    )


def concentration_findings(metric: StudiedMetric, bar: ChanceBar) -> list[Finding]:
    """Where the top fifth holds over half, and by more than dealing rows out at random would give."""
    dataset = metric.table
    if metric.measure.function != "sum":
        return []
    facts = profile(dataset)
    usable = [
        name
        for name in item_columns(dataset)
        if 5 <= facts[name].distinct <= min(_MOST_ITEMS, dataset.rows / 1.5)
    ]
    needed, found = bar.tried(len(usable)), []
    squares = (
        float((sample(metric.dataset)[metric.measure.column].astype(float) ** 2).mean()) if usable else 0
    )
    for by in usable:
        ranking = _rank(metric, by)
        count = len(ranking.totals)
        if ranking.totals.sum() <= 0 or ranking.totals.min() < -0.1 * ranking.totals.max():
            continue
        if metric.counts_once and not math.isclose(ranking.totals.sum() + ranking.unlabelled, metric.value()):
            continue  # an order's total is no one product's
        uneven = float(ranking.totals.var()) / (squares * facts[by].present / count)
        beyond_chance = uneven > 1.5 and special.chdtrc(count - 1, uneven * (count - 1)) < needed
        top_heavy = count >= 20 and ranking.shares[ranking.top(0.2) - 1] > 0.55
        if beyond_chance and (top_heavy or ranking.shares[0] > max(0.25, 3 / count)):
            finding = _finding(ranking, 0.2)
            found.append(_by_name(ranking, finding) if ranking.shares[0] >= _NOTABLE else finding)
    return found


def _by_name(ranking: Ranking, finding: Finding) -> Finding:
    """Where the largest is large by itself, who it is says more than a curve does."""
    metric, words = ranking.metric, _words(ranking, 0.2)
    bars = ranking.totals.iloc[:_DRAWN].set_axis(_names(ranking, _DRAWN))
    title = metric.say("concentration.named_title", **words)
    note = metric.say("findings.largest_shown", shown=len(bars), count=words["all"])
    chart = metric.chart(
        "bar", title, [plotted(bars, metric.heading)], [ranking.by], x_label=metric.called(ranking.by),
        note=note * (len(ranking.totals) > _DRAWN), is_selection=len(ranking.totals) > _DRAWN,
    )  # fmt: skip
    text = metric.say("concentration.named", count=finding.facts["top"], **words)
    weight = max(finding.weight, _NOTABLE + finding.weight / 2)
    entity = _entity(ranking)
    is_at_risk = entity and is_a(entity.concept, "customer") and ranking.shares[0] >= _DEPENDED_ON
    advice = metric.say("concentration.advice", **words) if is_at_risk and metric.is_takings else ""
    told = {"title": title, "text": text, "chart": chart, "weight": weight, "recommendation": advice}
    return finding.model_copy(update=told)


def _entity(ranking: Ranking) -> Entity | None:
    return ranking.metric.dataset.card.entity_of(ranking.by)


def _names(ranking: Ranking, count: int) -> list[str]:
    """Of the largest few. Those that are ranked by their codes go by name, if no two share one."""
    codes, entity, rows = ranking.totals.index[:count], _entity(ranking), sample(ranking.metric.table)
    label = entity and (entity.label or names_beside(ranking.metric.table, ranking.by))
    if label in rows and label != ranking.by:
        names = rows.drop_duplicates(ranking.by).set_index(ranking.by)[label].reindex(codes)
        codes = names if names.notna().all() and names.is_unique else codes
    return [label_of(label, ranking.metric.language).strip() for label in codes]


def _percent(fraction: float) -> str:
    return f"{round(fraction * 100, 6):g}%"


def _words(ranking: Ranking, fraction: float) -> dict[str, str]:
    metric, shares, language = ranking.metric, ranking.shares, ranking.metric.language
    count, top, entity = len(shares), ranking.top(fraction), _entity(ranking)
    return {
        "items": entity.many.say(language)
        if entity
        else say("concentration.values", language, column=metric.called(ranking.by)),
        "fraction": _percent(fraction if top / count - fraction < 0.005 else round(top / count, 2)),
        "top": f"{top:,}",
        "all": f"{count:,}",
        "share": format_share(shares[top - 1]),
        "bulk": f"{ranking.bulk:,}",
        "largest": _names(ranking, _DRAWN)[0],
        "largest_share": format_share(shares[0]),
        "largest_value": metric.show(ranking.totals.iloc[0]),
    }


def _finding(ranking: Ranking, fraction: float) -> Finding:
    metric, by, shares, language = ranking.metric, ranking.by, ranking.shares, ranking.metric.language
    count, top, words = len(shares), ranking.top(fraction), _words(ranking, fraction)
    if metric.counts_rows:
        metric = replace(metric, title=metric.dataset.card.rows.say(language))
    title = metric.say("concentration.title", **words)
    points = np.unique(np.linspace(1, count, min(count, 100)).round().astype(int))
    curve = Series(
        name=metric.heading, x=[0, *(points / count).tolist()], y=[0, *shares[points - 1].tolist()]
    )
    even = Series(name=say("concentration.even", language), x=[0, 1], y=[0, 1], role="estimate")
    cuts = sorted({ranking.top(part) for part in (0.01, 0.05, 0.1, fraction, 0.5, 1)})
    headings = [
        (say("concentration.top_count", language), None),
        (say("concentration.of_all", language), "share"),
    ]
    return Finding(
        kind="concentration",
        title=title,
        text=metric.say("concentration.text", **words),
        facts={"columns": [by, *metric.columns], "top": top, "count": count, "share": float(shares[top - 1])}
        | {"count_for_80_percent": ranking.bulk},
        # What is at stake is the loss of the largest.
        weight=float(min(shares[0], 1)) / 4,
        chart=metric.chart(
            "line",
            title,
            [curve, even],
            [by],
            x_label=metric.say("concentration.x", **words),
            y_label=metric.say("concentration.y"),
            x_style="share",
            y_style="share",
        ),
        evidence=table_of(
            [*headings, (metric.heading, None), (say("concentration.share", language), "share")],
            [(cut, cut / count, ranking.totals.iloc[:cut].sum(), shares[cut - 1]) for cut in cuts],
        ),
        method=say("concentration.method", language),
        rows=rows_query(
            [Condition(column=by, op="in", values=plain(ranking.totals.index[: min(top, 50)].tolist()))]
        ),
    )
