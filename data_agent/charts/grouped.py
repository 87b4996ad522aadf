"""Bars, lines, pies and heatmaps from the rows of a query's result."""

from dataclasses import replace
from typing import Any

import pandas as pd

from data_agent.charts.arrange import MOST_ASKED_BARS, Arrangement, arrange, groups_of
from data_agent.charts.fold import MOST_COLORS, MOST_LINE_POINTS, MOST_PANELS, Marks, thinned
from data_agent.charts.switch import MOST_SLICES
from data_agent.charts.values import Values, choose_values, source_columns, unit_group
from data_agent.charts.wording import grouped_title
from data_agent.core.chart import Chart, ChartKind, ChartStyle, Point, Series
from data_agent.language import Language, join_sentences, join_words, say
from data_agent.language.text import capitalised
from data_agent.tables.output import label_of, plain
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.grouping import name_period
from data_agent.tables.query.result import QueryResult
from data_agent.tables.query.spec import Group
from data_agent.tables.wording.describe import describe_group

MOST_BARS = 30
_MOST_HEAT_ROWS = 24


def grouped_chart(result: QueryResult, style: ChartStyle, language: Language, most_bars: int) -> Chart | None:
    groups = groups_of(result, style)
    values = choose_values(result, [group.label for group in groups], language)
    if values is None:
        return None
    chart = Chart(
        kind="bar",
        title=grouped_title(values.title, groups, language),
        series=[],
        columns=source_columns(result.query, groups, values),
        aggregate=values.aggregate,
        y_label=capitalised(values.title) if len(values.names) == 1 or values.comparable else "",
        y_style=values.style,
        percent_labels=style.percent_labels,
    )
    if not groups and len(result.frame) > 1:
        return None
    if not groups:
        heights = [plain(result.frame[column].iloc[0]) for column in values.names]
        kind = "pie" if style.kind == "pie" and all((y or 0) >= 0 for y in heights) else "bar"
        return chart.model_copy(
            update={"kind": kind, "series": [Series(x=[*values.names.values()], y=heights)]}
        )
    if style.kind == "scatter" and len(values.names) > 1:
        return _one_point_each(chart, result, groups, values, language)

    roles = arrange(result, groups, values, style)
    is_cut = len(result.frame) < result.total_rows
    if is_cut and len(groups) > 1 and roles.kind != "line" and style == ChartStyle():
        return None  # too many combinations for a picture to help
    marks, query = _marks(result, roles, values, language, most_bars), result.query
    marks.is_selection |= bool(query.limit or query.limit_share or query.having)
    if marks.is_selection and (roles.kind == "pie" or style.percent_labels):
        marks.complete()
    if marks.is_selection:  # shares of the groups shown would pass for shares of the whole
        chart = chart.model_copy(update={"is_selection": True, "percent_labels": False})
        roles = replace(roles, kind="bar") if roles.kind == "pie" else roles
    return _drawn(chart, marks, roles, style)


def _marks(
    result: QueryResult, roles: Arrangement, values: Values, language: Language, most_bars: int
) -> Marks:
    """The result's rows, cut down to what can be read."""
    query, x, kind, notes = result.query, roles.x[0], roles.kind, []
    runs_along = roles.order is not None and kind in ("line", "area", "scatter")
    # An answer lists only the first of very many rows. That will do only where they are the largest.
    if len(result.frame) < result.total_rows and (roles.order or len(roles.groups) > 1):
        result = run_query(result.dataset, query, max_rows=None)
    if runs_along and roles.order != "labels":
        result = thinned(result, x, next(iter(values.names)))
        if len(result.frame) < result.total_rows:
            notes.append(say("charts.thinned", language, count=f"{result.total_rows:,}"))
    marks = Marks(result, values, _tidy(result, roles, values, language), language, notes)
    if roles.facet:
        marks.fold("facet", roles.facet, MOST_PANELS)
    if roles.color and roles.color != x:
        marks.fold("color", roles.color, _MOST_HEAT_ROWS if kind == "heatmap" else MOST_COLORS)
    if runs_along:
        marks.place_in_order(x, numeric=roles.order != "labels")
    elif roles.order is None:
        bars = MOST_ASKED_BARS if query.limit else most_bars
        if not query.sort and kind in ("bar", "pie", "waterfall") and marks.rank(by_number=kind == "bar"):
            bars = max(bars, MOST_BARS)
        marks.fold(
            "x", x if len(roles.x) == 1 else None, MOST_SLICES if kind == "pie" else bars, not query.sort
        )
    return marks


def _drawn(chart: Chart, marks: Marks, roles: Arrangement, style: ChartStyle) -> Chart:
    result, values, language = marks.result, marks.values, marks.language
    x, order, kind, unit = roles.x[0], roles.order, roles.kind, unit_group(result)
    names = [name_period(x, start, language) for start in result.partial] if x.grain else []
    partial = names if order == "labels" or not names else [*map(plain, result.partial)]
    if names:
        marks.notes.append(say("common.partial", language, periods=join_words(names, language)))
    series = _series(marks, roles, kind)
    additive = values.additive and len(values.names) == 1
    stack = additive and kind in ("bar", "area") if style.stack is None else style.stack
    changes = {
        "kind": kind,
        "series": _bridge(series[0], language) if kind == "waterfall" else series,
        "x_label": "" if x.grain else " · ".join(describe_group(group, language) for group in roles.x),
        "x_style": "ordered" if order == "labels" else _x_style(result, x, order),
        "legend_title": describe_group(roles.color, language) if roles.color else "",
        "stack": stack and not (kind == "area" and len(result.frame) < result.total_rows),  # thinned apart
        "partial": partial if order else [],
        "separate_scales": not values.comparable or (unit is not None and roles.facet == unit),
        "note": join_sentences(marks.notes, language),
    }
    return chart.model_copy(update=changes)


def _tidy(result: QueryResult, roles: Arrangement, values: Values, language: Language) -> pd.DataFrame:
    """A row per mark: its x, colour and panel, what each was in the result, and the values."""
    labelled = result.labelled(language)

    def names(group: Group | None) -> list[str]:
        if group is None:
            return [""] * len(labelled)
        codes, distinct = pd.factorize(labelled[group.label], use_na_sentinel=False)
        worded = [_name(value, result.styles.get(group.label), language) for value in distinct]
        return [worded[code] for code in codes]

    points: list[Any] = [" · ".join(parts) for parts in zip(*map(names, roles.x), strict=True)]
    if roles.order in ("time", "numbers"):
        points = list(map(plain, result.frame[roles.x[0].label]))
    elif result.row_level:  # two records with one name still get a bar each
        places = pd.Series(zip(points, names(roles.color), names(roles.facet), strict=True))
        repeats = places.groupby(places).cumcount()
        points = [
            f"{name} ({count + 1})" if count else name for name, count in zip(points, repeats, strict=True)
        ]
    rows: dict[str | int, Any] = {"x": pd.Series(points, dtype=object)}
    rows |= {"color": names(roles.color), "facet": names(roles.facet)}
    for at, column in enumerate(values.names):
        rows[at] = pd.to_numeric(result.frame[column], errors="coerce").to_numpy(float, na_value=float("nan"))
    for role, group in (("x", roles.x[0]), ("color", roles.color), ("facet", roles.facet)):
        rows[f"raw_{role}"] = result.frame[group.label].astype(object).to_numpy() if group else None
    return pd.DataFrame(rows, copy=False)


def _name(value: Any, style: str | None, language: Language) -> str:
    if isinstance(value, pd.Timestamp) or (style and isinstance(value, str) and value[:4].isdigit()):
        return label_of(value, language, style)
    return label_of(value, language)


def _x_style(result: QueryResult, x: Group, order: str | None) -> str | None:
    if order is None:
        return None
    return result.styles.get(x.label) or ("label" if result.frame[x.label].dtype.kind in "iu" else None)


def _series(marks: Marks, roles: Arrangement, kind: ChartKind) -> list[Series]:
    values, series = marks.values, []
    several = len(values.names) > 1
    for at, (column, measure) in enumerate(values.names.items()):
        for (facet, color), rows in marks.by_series():
            names, panels = [color], [facet]
            if several:
                (names if values.comparable and (not roles.color or values.estimate) else panels).append(
                    measure
                )
            if kind == "pie":  # each slice has a colour of its own, so colours become panels
                names, panels = [], [*panels, *names]
            series.append(
                Series(
                    name=" · ".join(filter(None, names)),
                    facet=" · ".join(filter(None, panels)) or None,
                    x=rows["x"].tolist(),
                    y=list(map(plain, rows[at])),
                    role="estimate" if column == values.estimate else "data",
                )
            )
    return series


def _bridge(parts: Series, language: Language) -> list[Series]:
    """The parts as steps up to their total."""
    total = sum(y or 0 for y in parts.y)
    return [Series(x=[*parts.x, say("charts.total", language)], y=[*parts.y, total])]


def _one_point_each(
    chart: Chart, result: QueryResult, groups: list[Group], values: Values, language: Language
) -> Chart:
    """Two measures against each other, with a point for each group."""
    (x, x_name), (y, y_name) = list(values.names.items())[:2]
    rows = result.labelled(language).dropna(subset=[x, y])
    shown = rows.head(MOST_LINE_POINTS)
    points: list[Point] = list(map(plain, shown[x]))
    labels = [label_of(value, language) for value in shown[groups[0].label]]
    note = say("charts.first_rows", language, shown=f"{len(shown):,}", count=f"{len(rows):,}")
    changes = {
        "kind": "scatter",
        "title": grouped_title(say("charts.against", language, x=x_name, y=y_name), groups, language),
        "series": [Series(x=points, y=list(map(plain, shown[y])), labels=labels)],
        "x_label": capitalised(x_name),
        "y_label": capitalised(y_name),
        "x_style": result.styles.get(x),
        "y_style": result.styles.get(y),
        "note": note if len(shown) < len(rows) else "",
    }
    return chart.model_copy(update=changes)
