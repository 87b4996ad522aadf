"""Customers by recency, frequency and value; or, on request, clusters of any rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.cases import UNASKED_ALPHA, in_memory, seconds, unfiltered
from data_agent.analysis.study.groups import for_each_group, splits
from data_agent.analysis.study.subjects import chosen_method
from data_agent.analysis.wording.narrator import Narrator
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome
from data_agent.glossary import is_a
from data_agent.language import Language, join_sentences
from data_agent.language.formats import format_share
from data_agent.language.text import capitalised, list_choices
from data_agent.meaning.card import Metric, Name
from data_agent.meaning.usage import dates_joining
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import plain
from data_agent.tables.profile import profile
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.spec import Condition, Group, Measure
from data_agent.tables.query.subset import with_formulas
from data_agent.tables.time.dates import SECONDS, local_time

SEGMENTS = ("best", "regular", "new", "at_risk", "lapsed", "one_off")
_VALUABLE = 0.75  # the quantile of value above which a customer is one of the best
_UNLIKELY = 0.02
_MOST_UNASKED_ROWS = 200_000
_FEWEST_CUSTOMERS = 10
_MOST_LISTED = 100_000


@dataclass(frozen=True)
class Purchases:
    key: str
    date: str
    value: Metric


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    method = chosen_method(request, ["rfm", "clusters"])
    wants_clusters = method == "clusters" or (not method and (request.clusters or len(request.columns) > 1))
    purchases = None if wants_clusters else _purchases(unfiltered(dataset), request)
    if purchases:
        by = splits(dataset, request.by, purchases.value.columns)
        return for_each_group(
            dataset, by, language, lambda part: _answer(Narrator(part, language, "segments"), purchases)
        )
    if method == "rfm":
        raise DataAgentError("segments.no_purchases", choices=list_choices(dataset.names))
    from data_agent.analysis.parts.clusters import cluster_outcome

    return for_each_group(
        dataset,
        request.by,
        language,
        lambda part: cluster_outcome(Narrator(part, language, "segments"), request),
    )


def unasked(dataset: Dataset, language: Language) -> list[Finding]:
    """Only where more of the best customers have gone quiet than chance would give."""
    known = any(is_a(entity.concept, "customer") for entity in dataset.card.entities)
    purchases = (
        _purchases(dataset, AnalysisRequest()) if known and dataset.rows <= _MOST_UNASKED_ROWS else None
    )
    if (
        purchases is None
        or purchases.value.style != "money"
        or purchases.value.good == "low"
        or dates_joining(dataset.card, purchases.date)  # a subscriber who starts nothing new has not gone
        or splits(dataset, [], purchases.value.columns)
    ):
        return []
    customers, window = _customers(dataset, purchases)
    valuable = customers[customers["segment"].isin(["best", "at_risk"])]
    if window < 14 or len(valuable) < _FEWEST_CUSTOMERS:
        return []
    unlikely = _chance_of_silence(dataset, purchases.date, valuable) < _UNLIKELY
    quiet = int((unlikely & (valuable["segment"] == "at_risk")).sum())
    if quiet < 3 or special.pdtrc(quiet - 1, _UNLIKELY * len(valuable)) >= UNASKED_ALPHA:
        return []
    return [_finding(Narrator(dataset, language, "segments"), purchases, customers, window, asked=False)]


def _purchases(dataset: Dataset, request: AnalysisRequest) -> Purchases | None:
    card, counts = dataset.card, profile(dataset)
    named = [
        entity.key for entity in card.entities if is_a(entity.concept, "customer", "person", "user", "member")
    ]
    ids = sorted((c.name for c in dataset.with_role("id")), key=lambda name: counts[name].distinct)
    repeated = (
        n for n in [*named, *ids] if _FEWEST_CUSTOMERS <= counts[n].distinct < 0.9 * counts[n].present
    )
    key, date = request.key or next(repeated, None), request.date or card.date
    column = request.target or next(
        (name for name in request.columns if dataset.column(name).is_numeric), None
    )
    totals = [m for m in card.metrics if m.additive and not m.formula and m.measures[0].function == "sum"]
    value = next(iter(sorted(totals, key=lambda metric: metric.style != "money")), None)
    if column:
        value = Metric(
            name=Name(en=column, zh=column),
            measures=[Measure(function="sum", column=column)],
            columns=[column],
        )
    is_dated = date and dataset.column(date).type == "datetime"
    return Purchases(key, date, value) if key and date and value and is_dated else None


def _customers(dataset: Dataset, purchases: Purchases) -> tuple[pd.DataFrame, int]:
    """Each one's figures and segment, and the days of silence after which a customer has gone quiet."""
    day = local_time(dataset, purchases.date).dt.truncate("1d")
    dataset = with_formulas(dataset, purchases.value.derive)
    dataset = dataset.child(frame=dataset.frame.with_columns(day.alias(purchases.date)))
    measures = [
        Measure(function="min", column=purchases.date, name="__first__"),
        Measure(function="max", column=purchases.date, name="__last__"),
        Measure(function="distinct", column=purchases.date, name="__visits__"),
        purchases.value.measures[0].model_copy(update={"name": "__value__"}),
    ]
    cells = aggregate(dataset, [Group(column=purchases.key)], measures).dropna(
        subset=[purchases.key, "__last__"]
    )
    if cells.empty:
        raise DataAgentError("statistics.no_values", column=purchases.key)
    end = cells["__last__"].max()
    found = pd.DataFrame(
        {"recency": (end - cells["__last__"]).dt.days, "frequency": cells["__visits__"].astype(int)}
    )
    found = found.assign(value=cells["__value__"].astype(float).fillna(0)).set_axis(
        cells[purchases.key].astype(object)
    )
    gaps = (
        (cells["__last__"] - cells["__first__"]).dt.days / (cells["__visits__"] - 1).where(lambda n: n > 0)
    ).dropna()
    length = (end - cells["__first__"].min()).days
    window = int(max(min(2 * gaps.median() if len(gaps) else length, length / 3), 1))
    recent, again = found["recency"] <= window, found["frequency"] > 1
    best = again & (found["value"] > found["value"].quantile(_VALUABLE))
    tests = [recent & best, recent & again, recent, best, again]
    return found.assign(segment=np.select(tests, SEGMENTS[:-1], SEGMENTS[-1])), window


def _chance_of_silence(dataset: Dataset, date: str, customers: pd.DataFrame) -> np.ndarray:
    """Of being away so long, were each of a customer's visits dated as anyone's row is."""
    times = seconds(in_memory(dataset), date)
    days = np.sort(times[~np.isnan(times)]) // SECONDS["day"]
    earlier = np.searchsorted(days, days[-1] - customers["recency"].to_numpy(), side="right") / len(days)
    return earlier ** customers["frequency"].to_numpy()


def _answer(narrator: Narrator, purchases: Purchases) -> Outcome:
    customers, window = _customers(narrator.dataset, purchases)
    ranked = customers.sort_values("value", ascending=False, kind="stable").head(_MOST_LISTED)
    names = {key: narrator.say(key) for key in SEGMENTS}
    columns = {
        (purchases.key, "label"): ranked.index,
        narrator.heading("segment"): ranked["segment"].map(names),
    }
    columns |= {narrator.heading(name): ranked[name].tolist() for name in ("recency", "frequency", "value")}
    listed = narrator.table(narrator.say("members"), columns, [purchases.key], row_level=True)
    what = narrator.say("what_rfm", column=purchases.key, name=purchases.value.name.say(narrator.language))
    finding = _finding(narrator, purchases, customers, window, asked=True)
    return narrator.outcome(what, [finding], details=[listed], notes=[narrator.say("meaning", days=window)])


def _finding(
    narrator: Narrator, purchases: Purchases, customers: pd.DataFrame, window: int, *, asked: bool
) -> Finding:
    figures = {
        "size": ("value", "size"),
        "value": ("value", "sum"),
        "recency": ("recency", "median"),
        "frequency": ("frequency", "mean"),
    }
    cells = customers.groupby("segment").agg(**figures).reindex(SEGMENTS).fillna({"size": 0, "value": 0})
    cells["share"] = cells["value"] / (cells["value"].sum() or np.nan)
    name, amount = purchases.value.name.say(narrator.language), purchases.value.columns[-1]
    words = {"many": narrator.many(purchases.key), "name": name, "days": window, "all": f"{len(customers):,}"}
    for key in ("best", "at_risk"):
        words |= {key: f"{cells['size'][key]:,.0f}", f"{key}_share": format_share(cells["share"][key])}
    words |= {
        "value": narrator.show(cells["value"]["at_risk"], amount),
        "gain": narrator.show(cells["value"]["at_risk"] / 5, amount),
    }
    quiet = customers.index[customers["segment"] == "at_risk"]
    words["count"] = len(quiet)
    text = [narrator.say("best_text", **words)] * asked + [narrator.say("risk_text", **words)] * bool(
        len(quiet)
    )
    shown = cells[cells["size"] > 0].rename(narrator.say)
    many = capitalised(narrator.many(purchases.key))
    columns = {
        narrator.heading("segment"): shown.index,
        (many, None): shown["size"],
        (capitalised(name), None): shown["value"],
    }
    columns |= {narrator.heading("headings.share", "share"): shown["share"]}
    columns |= {narrator.heading(key): shown[key] for key in ("recency", "frequency")}
    bars = [
        narrator.series(shown["size"] / len(customers), many),
        narrator.series(shown["share"], capitalised(name)),
    ]
    title = narrator.say("chart", **words)
    return narrator.finding(
        narrator.say("best_title" if asked else "risk_title", **words),
        join_sentences(text, narrator.language),
        [*purchases.value.columns, purchases.key],
        {"sizes": cells["size"].to_dict(), "values": cells["value"].to_dict(), "quiet_after_days": window},
        [Condition(column=purchases.key, op="in", values=plain(quiet.tolist()))]
        if 0 < len(quiet) <= 2000
        else None,
        weight=float(np.nan_to_num(cells["share"]["at_risk"])),
        chart=narrator.chart("bar", title, bars, [purchases.key, *purchases.value.columns], y_style="share"),
        evidence=narrator.table(title, columns),
        recommendation=narrator.say("advice", **words) if len(quiet) > 2 else "",
    )
