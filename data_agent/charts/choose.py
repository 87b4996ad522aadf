"""Pick the chart that suits a query's result, or make the one that was asked for."""

import math

from data_agent.charts import spread
from data_agent.charts.grouped import MOST_BARS, grouped_chart
from data_agent.charts.wording import kind_name
from data_agent.core.chart import Chart, ChartKind, ChartStyle
from data_agent.language import Language, join_sentences, say
from data_agent.language.text import distinct
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.result import QueryResult
from data_agent.tables.query.spec import Group, Measure, Query
from data_agent.tables.query.subset import subset
from data_agent.tables.roles import default_function
from data_agent.tables.wording.describe import describe_filters
from data_agent.tables.wording.scope import within_scope

_LONGEST_FILTERS = 70  # longer conditions go under the chart, not in its title


def chart_for(
    result: QueryResult,
    style: ChartStyle,
    language: Language,
    most_bars: int = MOST_BARS,
) -> Chart | None:
    """None where a chart adds nothing, as for one number or a list of records, unless one is asked for."""
    query, asked = result.query, style != ChartStyle()
    lists_rows = not query.groups and not query.measures
    if query.exists or query.summarize or result.frame.empty:
        return None
    if not asked and (lists_rows or (len(result.frame) == 1 and not query.compare and not query.pivot)):
        return None
    drawn_as = style
    if lists_rows and style.kind is None:
        drawn_as = style.model_copy(update={"kind": suited_kind(result.dataset, query)})
    chart = None
    if drawn_as.kind in ("histogram", "box") or (lists_rows and drawn_as.kind == "scatter"):
        chart = _spread_chart(subset(result.dataset, query.filters), query, drawn_as, language)
    chart = chart or grouped_chart(_summed_up(result) if lists_rows else result, style, language, most_bars)
    if chart is None or not any(math.isfinite(y) for s in chart.series for y in s.y if y is not None):
        return None
    return _captioned(chart, result, style, language)


def _captioned(chart: Chart, result: QueryResult, style: ChartStyle, language: Language) -> Chart:
    """With the rows that it is about, and a note if it is not of the kind asked for."""
    query, title, notes = result.query, chart.title, [chart.note]
    if query.filters:
        filters = describe_filters(result.dataset, query.filters, language)
        if len(filters) <= _LONGEST_FILTERS:
            title = within_scope(title, result.dataset, query.filters, language)
        else:
            notes.append(say("common.sentence", language, text=filters))
    if style.kind and style.kind != chart.kind:
        names = {"asked": kind_name(style.kind, language), "kind": kind_name(chart.kind, language)}
        notes.append(say("charts.instead", language, **names))
    return chart.model_copy(update={"title": style.title or title, "note": join_sentences(notes, language)})


def suited_kind(dataset: Dataset, query: Query) -> ChartKind:
    """For a query that must be drawn although its result would not be by default."""
    if query.groups or query.measures or query.limit or query.sample:
        return "bar"
    rows = subset(dataset, [], query.derive)
    columns = [column for column in rows.columns if column.name in query.select]
    measures = sum(column.role == "measure" for column in columns)
    if measures >= 2 or (measures and any(column.type == "datetime" for column in columns)):
        return "scatter"
    return "bar" if not measures else "box" if len(columns) > 1 else "histogram"


def _summed_up(records: QueryResult) -> QueryResult:
    """Records that share a label cannot each have a bar, so they are counted or added up first."""
    query = records.query
    columns = [records.dataset.column(name) for name in query.select if name in records.dataset.names]
    labels = [column.name for column in columns if column.role != "measure"]
    is_whole = records.total_rows == len(records.frame)
    if query.limit or query.sample or not labels or (is_whole and not records.frame.duplicated(labels).any()):
        return records
    measures = [Measure(function=default_function(c), column=c.name) for c in columns if c.role == "measure"]
    groups = [Group(column=name) for name in labels]
    return run_query(records.dataset, Query(filters=query.filters, groups=groups, measures=measures))


def _spread_chart(rows: Dataset, query: Query, style: ChartStyle, language: Language) -> Chart | None:
    """A chart of the rows behind the result, if that is what its kind calls for."""
    named = [*(m.column for m in query.measures), *(g.column for g in query.groups), *query.select]
    columns = distinct(name for name in named if name in rows.names)
    drawn = [name for name in columns if name not in (style.color, style.facet)] or columns
    numbers = [name for name in drawn if rows.column(name).is_numeric]
    numbers.sort(key=lambda name: rows.column(name).role != "measure")
    if not numbers or query.limit or query.sample or query.limit_share:
        return None
    others = [name for name in drawn if name != numbers[0]]
    if style.kind == "box":
        return spread.box(rows, numbers[0], language, by=next(iter(others), style.color or style.facet))
    if style.kind == "histogram":
        bins = next((group for group in query.groups if group.column == numbers[0]), None)
        color = style.color or next(iter(others), None)
        return spread.histogram(rows, numbers[0], language, color=color, facet=style.facet, bins=bins)
    return _scatter(rows, drawn, numbers, style, language) if others else None


def _scatter(
    rows: Dataset, drawn: list[str], numbers: list[str], style: ChartStyle, language: Language
) -> Chart:
    """The two leading numbers in the order named, or else the one number against the first other column."""
    pair = [name for name in drawn if name in numbers[:2]]
    x, y = pair if len(pair) == 2 else (next(name for name in drawn if name != numbers[0]), numbers[0])
    color = style.color or next((name for name in drawn if name not in (x, y)), None)
    return spread.scatter(rows, x, y, language, color=color, facet=style.facet)
