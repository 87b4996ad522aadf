"""The row of controls: what is asked, of which metric, split how, over which period and rows."""

from typing import get_args

import streamlit as st

from data_agent.analysis.request import AnalysisKind, AnalysisRequest
from data_agent.core.chart import ChartKind
from data_agent.language.text import capitalised
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.query.spec import Group, Query
from data_agent.tables.time.periods import Grain
from data_agent.tables.wording.describe import describe_group
from data_agent.ui.builder import filters, metrics, periods, queries, sides
from data_agent.ui.builder.question import BuiltQuestion
from data_agent.ui.builder.row import BuilderRow
from data_agent.ui.text import language, t, term, value_term

_GRAINS: tuple[Grain, ...] = ("month", "quarter", "year", "week", "day")
_COUNTS = (1, 3, 5, 10, 20, 50)
# The other analyses are of columns.
_OF_A_METRIC = (
    None, "findings", "performance", "difference", "trend", "seasonality", "anomalies", "forecast", "change",
    "concentration", "gap",
)  # fmt: skip
_OF_AN_OUTCOME = ("regression", "drivers", "experiment")
_OVER_TIME = ("trend", "forecast", "anomalies")
_OF_ROWS: tuple[ChartKind, ...] = ("scatter", "histogram", "box")


def show(row: BuilderRow) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key=f"builder_{row.key}"):
        _kind(row)
        if isinstance(row.question.asks, Query):
            _query(row, row.question.asks)
        else:
            _analysis(row, row.question.asks)
        filters.show(row)


def _kind(row: BuilderRow) -> None:
    kinds = {t("kind_figures"): None} | {
        capitalised(value_term(kind)): kind for kind in get_args(AnalysisKind)
    }

    def change(kind: AnalysisKind | None) -> BuiltQuestion:
        question = row.question.as_kind(kind, row.table.card.date)
        question = sides.filled_in(question, row.table) if kind == "gap" else question
        return metrics.carried(row.question, question, row.table) if kind in _OF_A_METRIC else question

    row.one_of("kind", t("kind"), kinds, row.question.kind, change)


def _query(row: BuilderRow, query: Query) -> None:
    asking = row.question.asking
    metrics.show(row)
    if query.measures or query.groups:
        splits = {describe_group(g, language(), row.table): g for g in (*_splits(row.table), *query.groups)}
        groups = [splits[describe_group(group, language(), row.table)] for group in query.groups]
        row.some_of("split", t("split"), splits, groups, lambda new: asking(queries.with_groups(query, new)))
    else:
        _columns(row, "select", t("columns"), query.select, placeholder=t("all"))
    periods.show(row)
    if query.groups or not query.measures:
        _top(row, query)
    if query.measures:
        _shown_as(row, query)
    if query.groups or query.select:
        now = row.question.chart.kind
        kinds = [k for k in get_args(ChartKind) if (k in _OF_ROWS) != bool(query.groups) or k == now]
        named = {t("automatic"): None} | {t(f"chart_{kind}"): kind for kind in kinds}
        row.one_of("chart", t("chart"), named, now, row.question.drawn_as, 125)


def _splits(table: Dataset) -> list[Group]:
    def ways(column: Column) -> list[Group]:
        name = column.name
        if column.type == "datetime":
            parts = [Group(column=name, part="weekday"), Group(column=name, part="hour")]
            steps = [Group(column=name, grain=grain) for grain in _GRAINS]
            fiscal = [step.in_years_from(table.card.fiscal_start) for step in steps]
            return [*steps, *(step for step in fiscal if step not in steps), *parts]
        return [Group(column=name, bins=10 if column.role == "measure" and column.is_numeric else None)]

    order = ("category", "date", "id", "measure", "text")
    return [group for role in order for column in table.with_role(role) for group in ways(column)]  # type: ignore[arg-type]


def _top(row: BuilderRow, query: Query) -> None:
    is_ranked = bool(query.measures or query.sort)
    now = (query.limit, query.sort[0].descending if query.sort else True) if query.limit else None
    counts = sorted({*_COUNTS, query.limit or 1})
    options: dict[str, tuple[int, bool] | None] = {t("all"): None}
    options |= {t("top" if is_ranked else "first", count=count): (count, True) for count in counts}
    options |= {t("bottom", count=count): (count, False) for count in counts if is_ranked}
    row.one_of(
        "top",
        t("keep"),
        options,
        (0, True) if query.limit_share else now,
        lambda top: row.question.asking(queries.with_top(query, *top or (None, True))),
        120,
    )


def _shown_as(row: BuilderRow, query: Query) -> None:
    date = queries.period_of(query)[0] or row.table.card.date
    over_time = any(group.grain for group in query.groups)
    adds_up = not query.formulas and query.measures[0].function in ("sum", "count")
    comparable = bool(date) and not over_time and not query.formulas
    fits: dict[queries.Shown, bool] = {
        "value": True,
        "share": adds_up and bool(query.groups),
        "running_total": adds_up and over_time,
        "growth": over_time,
        "period_before": comparable,
        "year_before": comparable,
    }
    options = {t(f"shown_{shown}"): shown for shown, fit in fits.items() if fit}
    row.one_of(
        "shown",
        t("shown"),
        options,
        queries.shown_as(query),
        lambda shown: row.question.asking(queries.with_shown(query, shown, date)),
    )


def _analysis(row: BuilderRow, request: AnalysisRequest) -> None:
    changed = row.question.changed
    if request.analysis in _OF_AN_OUTCOME:
        targets = {t("automatic"): None} | {name: name for name in row.table.names}
        row.one_of("target", term("target"), targets, request.target, lambda name: changed(target=name))
    if request.analysis in _OF_A_METRIC:
        metrics.show(row)
    else:
        _columns(row, "columns", t("columns"), request.columns, placeholder=t("automatic"))
    if request.analysis == "gap":
        sides.show(row, request)
    _columns(row, "by", t("split"), request.by, placeholder=t("automatic"))
    if request.analysis in _OVER_TIME:
        grains = {t("automatic"): None} | {capitalised(value_term(grain)): grain for grain in _GRAINS}
        row.one_of("grain", term("grain"), grains, request.grain, lambda grain: changed(grain=grain), 125)
    if request.analysis == "forecast":
        counts = sorted({1, 3, 6, 12, 24, request.horizon or 1})
        horizons = {t("automatic"): None} | {str(count): count for count in counts}
        now = 0 if request.period else request.horizon
        row.one_of("horizon", t("horizon"), horizons, now, lambda new: changed(horizon=new, period=None), 125)
    else:
        periods.show(row)


def _columns(row: BuilderRow, field: str, label: str, now: list[str], placeholder: str) -> None:
    names = {name: name for name in (*row.table.names, *now)}
    row.some_of(
        field, label, names, now, lambda new: row.question.changed(**{field: new}), placeholder=placeholder
    )
