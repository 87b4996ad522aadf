"""The few figures that sum up a table, against those of a like period."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from data_agent.analysis.layouts.timings import PUNCTUALITY
from data_agent.analysis.periods.contributions import ORDERS
from data_agent.analysis.study.measures import bind, mixed_units
from data_agent.analysis.study.metric import StudiedMetric, growth, values_of
from data_agent.analysis.study.recording import are_plans
from data_agent.analysis.wording.phrases import span_name
from data_agent.analysis.wording.tables import table_of
from data_agent.analysis.wording.units import PER_CENT, with_unit
from data_agent.core.results import Kpi, Table
from data_agent.glossary import concepts, is_a
from data_agent.language import Language, say
from data_agent.meaning.usage import entity_key
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.profile import profile, sample
from data_agent.tables.query.spec import Measure
from data_agent.tables.time.spans import TimeSpan

_COME_WITH_AGE = (
    "active_share",
    "completion_rate",
    "resolution_rate",
    "active",
    "completed",
    "resolved",
    "closed",
)
_BASKETS = 0.3  # of the rows, those with an earlier one's customer and date
_MOST_KPIS = 5
_ROUNDING = 1e-8  # what is left of debits less credits
_MOST_COMPANIONS = 9
_READINGS_PER_SOURCE = 10
_MOST_PARTS = 8
_FEWEST_COUNTED = 13


def order_measure(dataset: Dataset) -> Measure:
    """Counts orders where each has several lines, and rows otherwise."""
    order = entity_key(dataset, *ORDERS)
    has_lines = any(entity.key == order and not entity.is_row for entity in dataset.card.entities)
    has_lines = has_lines and profile(dataset)[order or ""].missing_share < 0.5
    return Measure(function="distinct", column=order) if has_lines else Measure()


def has_loose_lines(metric: StudiedMetric, customer: str) -> bool:
    """With no order to group them by, the lines of one basket would pass for repeat purchases."""
    table = metric.table
    if order_measure(table).column:
        return False
    visits = sample(table)[[customer, metric.date]].dropna() if metric.date else None
    share_a_visit = visits is not None and visits.duplicated().mean() > _BASKETS
    return is_a(table.card.row_concept, "order_line") or bool(share_a_visit)


def with_companions(main: StudiedMetric, favourites: Sequence[str] = ()) -> list[StudiedMetric]:
    """`main`, then the card's next metrics that say something else. `favourites` are the keys of the first.

    They are all of one table, so that they share scans.
    """
    table = main.table
    others = [metric for metric in table.card.metrics if metric != main.known and not metric.counts_rows]
    others = [metric for metric in others if set(metric.columns) <= set(table.names)]
    if len(main.columns) > _MOST_PARTS:  # no one of many hours or items is a key figure
        others = [metric for metric in others if not set(metric.columns) < set(main.columns)]
    others = sorted(others, key=lambda metric: metric.key not in favourites)[:_MOST_COMPANIONS]
    others = [metric for metric in others if not mixed_units(table, metric)]
    own = [main.known] if main.known and not main.own_column else []
    view, measures = bind(table, [*own, *others])
    main = replace(main, dataset=view, measure=measures[0] if own else main.measure)
    dates = [metric.date if main.date and metric.date else main.date for metric in others]
    found = [main, *(replace(main.of(m), date=d) for m, d in zip(measures[len(own) :], dates, strict=True))]
    if main.measure.function == "increase":
        found = [m for m in found if not (m.own_column and _counts_per_source(main, m.own_column))]
    if not main.additive:  # beside a rate or an average, a total of some trait of the rows says little
        totals = [m for m in found if m.own_column and m.additive and not m.is_takings]
        own_totals = [m for m in totals if m.columns[0] in main.columns]
        found = [m for m in found if m not in totals] + own_totals
        found.sort(key=lambda m: bool(own_totals) and m.measure.function == "distinct")
    found = [m for m in found if m is main or _belongs_beside(m, main)]
    if any(metric.is_understood for metric in found):
        found = [m for m in found if m is main or not _is_obscure(m)]
    found.insert(1, counted(main))
    figures = list(zip(found, values_of(found), strict=True))
    kept = figures[:2]
    for metric, value in figures[2:]:
        if _is_telling(metric, value) and not any(_mirrors(metric, value, *earlier) for earlier in kept):
            kept.append((metric, value))
    return [main, *(metric for metric, _ in kept[2:])]


def _belongs_beside(metric: StudiedMetric, main: StudiedMetric) -> bool:
    card = main.dataset.card
    if metric.is_flag:  # the share of a summary's rows is no share of what they count
        is_trait = not (metric.is_understood or metric.good)
        return not card.is_summary and (
            not is_trait or main.counts_rows or is_a(card.row_concept, "response")
        )
    if metric.is_a("average_order_value"):  # of another amount, it would not match the total above it
        is_part = main.is_a("money_in", "money_out")
        return not is_part and (not main.is_takings or set(main.columns) <= set(metric.columns))
    if waits := [
        one for one in card.durations if metric.is_duration and {one.start, one.end} == set(metric.columns)
    ]:
        return not are_plans(metric.table, waits[0].start, waits[0].end)
    if metric.is_a("repeat_rate"):
        return (main.is_takings or main.counts_rows) and not has_loose_lines(main, metric.columns[0])
    return True


def _is_obscure(metric: StudiedMetric) -> bool:
    """A figure of what may be a code, or the time between two dates that nobody waits for."""
    if metric.measure.function == "sum" and metric.own_column:
        concept = concepts().get(metric.known.key or "") if metric.known else None
        is_named = concept is not None and concept.aggregate != "mean"  # else the word was misread
        return not (is_named or metric.is_takings or metric.dataset.card.is_summary)
    if metric.measure.function != "mean" or metric.good or metric.is_rate or not metric.known:
        return False
    if metric.is_duration and not metric.own_column:
        return metric.known.key in (None, "duration")
    return not (metric.is_understood or metric.unit or metric.known.style == "money")


def _is_telling(metric: StudiedMetric, value: float) -> bool:
    """Not what never happens or always does, nor a count of a handful of labels, or of the rows again."""
    card = metric.dataset.card
    if any(e.key == metric.measure.column and e.many == card.rows for e in card.entities):
        return False
    if not math.isfinite(value) or abs(value) < _ROUNDING or metric.is_a("coordinate", "rank"):
        return False
    kinds = [profile(metric.table)[name].distinct for name in metric.columns]
    if not metric.additive and max(kinds, default=2) < 2:
        return False
    return (
        value >= _FEWEST_COUNTED
        if metric.measure.function == "distinct"
        else (metric.style, value) != ("share", 1)
    )


def _mirrors(metric: StudiedMetric, value: float, other: StudiedMetric, other_value: float) -> bool:
    """The same figure, a rate that is the rest of another, or another version of the same thing."""
    shares = metric.style == other.style == "share"
    if math.isclose(abs(value), abs(other_value)) or (shares and math.isclose(value + other_value, 1)):
        return True
    scale = math.log10(abs(value / other_value)) if other_value else 0.5
    if (
        not (metric.additive or other.additive)
        and metric.columns == other.columns
        and math.isclose(scale, round(scale))
    ):
        return True  # in per cent, and per 100,000
    hits = metric.known.measures[0].where if shares and metric.known else []
    if hits and other.known and hits == other.known.measures[-1].where:
        return True  # only the other's denominator
    if metric.is_duration and other.is_duration and set(metric.columns) == set(other.columns):
        return True  # in hours and in days
    return _subject(metric) is not None and _subject(metric) == _subject(other)


def _subject(metric: StudiedMetric) -> str | None:
    """What it measures or counts, as the glossary has it."""
    counts = metric.measure.function == "distinct"
    things = (e.concept for e in metric.dataset.card.entities if counts and e.key == metric.measure.column)
    key = metric.known.key if metric.known else None
    return (PUNCTUALITY[0] if key in PUNCTUALITY else key) or next(things, None)


def _counts_per_source(main: StudiedMetric, column: Column) -> bool:
    """Whether it is the running counters of several processes, interleaved. Their average means nothing."""
    rows = sample(main.table)
    if column.nature != "level" or not main.date:
        return False
    for source in main.table.with_role("id", "category"):
        if 1 < profile(main.table)[source.name].distinct <= len(rows) / _READINGS_PER_SOURCE:
            readings = rows[[main.date, source.name, column.name]].sort_values(main.date, kind="stable")
            steps = readings[column.name].astype(float).groupby(readings[source.name], observed=True).diff()
            if steps.min() >= 0 and steps.max() > 0:
                return True
    return False


def counted(main: StudiedMetric) -> StudiedMetric:
    """How many things lie behind a figure: orders where each has lines, and cases in an event log."""
    key = main.dataset.card.counts
    if key in main.table.names:
        return main.of(Measure(function="distinct", column=key))
    return main.of(order_measure(main.table) if main.is_takings else Measure())


def scorecard(
    metrics: Sequence[StudiedMetric], now: TimeSpan | None = None, then: TimeSpan | None = None
) -> list[Kpi]:
    """The first metric, how many records lie behind it, and the next few. With no `now`, of all rows."""
    main, language = metrics[0], metrics[0].language
    count = counted(main)
    is_laid_out = main.dataset.card.is_summary or (main.date and is_log_of_readings(main))
    is_telling = count.measure != main.measure and not is_laid_out
    others = [metric for metric in metrics[1:] if now is None or metric.date == main.date]
    others = [metric for metric in others if then is None or not is_still_open(metric)]
    is_panel = bool(main.date) and main.is_by_year
    if is_panel and now is None and main.dataset.card.row_concept is None:
        others = [m for m in others if m.measure.function != "mean"]  # over all places and years alike
    # With no period the headline gives the count, so figures that are clearly better or worse come before it.
    first = 0 if now else len([*takewhile(lambda metric: metric.good or metric.is_takings, others[:3])])
    shown = [main, *others[:first], *[count] * is_telling, *others[first:]][:_MOST_KPIS]
    after = values_of(shown, now)
    before = values_of(shown, then) if then else [math.nan] * len(shown)
    periods = [span_name(span, language) if span else "" for span in (now, then)]
    return [
        Kpi(
            label=metric.label,
            value=round(new) if metric.is_a("nps") else new,  # as its finding gives it
            previous=None if math.isnan(old) else round(old) if metric.is_a("nps") else old,
            style=metric.style,
            unit=metric.unit,
            period=periods[0],
            previous_period="" if math.isnan(old) else periods[1],
        )
        for metric, new, old in zip(shown, after, before, strict=True)
        if math.isfinite(new)
    ]


def is_still_open(metric: StudiedMetric) -> bool:
    """The rate of something that comes later, which the newest rows have not yet had time for."""
    events = metric.dataset.card.events
    later = (e for e in events if e.date and e.date != metric.date and e.when and not e.among)
    is_later = any(set(metric.columns) & set(event.columns) for event in later)
    return (metric.is_rate and is_later) or (metric.is_flag and metric.is_a(*_COME_WITH_AGE))


def is_log_of_readings(metric: StudiedMetric) -> bool:
    """Whether rows come at a fixed pace, so that counting them says nothing."""
    if any(entity.is_row for entity in metric.dataset.card.entities):
        return False
    rows = metric.of(Measure())
    counts = rows.evened(rows.series(metric.grain))
    usual = counts.median()
    return len(counts) > 2 and bool(usual > 0 and counts.diff().abs().median() <= 0.4 * usual**0.5)


def kpi_table(kpis: Sequence[Kpi], language: Language) -> Table:
    """Rates share their columns with totals, so they are given in per cent, and with no growth."""
    then = next((kpi.previous_period for kpi in kpis if kpi.previous_period), "")
    now = (kpis[0].period if kpis else "") or say("performance.value", language)
    rows = []
    for kpi in kpis:
        scale, unit = (100, PER_CENT) if kpi.style == "share" else (1, kpi.unit)
        old = math.nan if kpi.previous is None else kpi.previous
        rate = None if unit == PER_CENT else growth(old, kpi.value)
        rows.append((with_unit(kpi.label, unit), kpi.value * scale, old * scale, rate)[: 4 if then else 2])
    headings = [(say("change.measure", language), None), (now, None), (then, None)]
    headings_shown = [*headings, (say("trend.growth", language), "growth")][: 4 if then else 2]
    return table_of(headings_shown, rows, say("performance.figures", language))
