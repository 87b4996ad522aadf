"""A handful of charts that show what a table holds, chosen from its card."""

from collections.abc import Iterator
from itertools import combinations

from data_agent.charts import spread
from data_agent.charts.choose import chart_for
from data_agent.charts.wording import with_short_names
from data_agent.core.chart import Chart, ChartKind, ChartStyle, Series
from data_agent.glossary import is_a
from data_agent.language import Language, say
from data_agent.meaning.card import Metric
from data_agent.meaning.queries import metric_query
from data_agent.meaning.usage import QUOTES, dates_joining, entity_key, measure_columns
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.output import plain
from data_agent.tables.profile import profile
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.spec import Group, Measure, Query
from data_agent.tables.query.subset import bounded_rows
from data_agent.tables.roles import default_function, segments
from data_agent.tables.time.dates import SECONDS
from data_agent.tables.time.periods import Grain
from data_agent.tables.time.timeline import timeline

_FEWEST_PERIODS = 12
_MOST_BARS = 12
_MOST_CORRELATED = 8
_CORRELATION_ROWS = 50_000


def overview(dataset: Dataset, language: Language, style: ChartStyle, columns: list[str]) -> list[Chart]:
    """With `columns`, charts of those alone. With a kind in `style`, charts of that kind alone."""
    named, card = [dataset.column(name) for name in columns], dataset.card
    metric = _metric(dataset, named)
    figures, date, labels = _as_named(named) if named else _as_usual(dataset, metric)
    measures = [column.name for column in figures if profile(dataset)[column.name].distinct > 1]
    if not named and is_a(metric.key, *QUOTES):  # each security's price is its own
        style = style.model_copy(update={"color": style.color or entity_key(dataset, "security")})
        labels, measures = [], []

    charts: list[Chart | None] = []
    if date and style.kind in (None, "line", "area"):
        by_time = Group(column=date, grain=_grain(dataset, date))
        # What members have spent, set against the day they joined, would read as a trend in spending.
        over_time = _row_count(dataset) if dates_joining(card, date) and not named else metric
        charts.append(_grouped(dataset, over_time, by_time, style, language))
    if style.kind in (None, "bar", "pie", "waterfall"):
        charts += _by_segment(dataset, metric, labels[:3], style, language)
    count = 2 if style.kind or named or len(charts) < 4 else 1
    charts += _spreads(dataset, measures[:count], labels, style.kind, language)
    if len(measures) >= 2 and (style.kind in ("scatter", "heatmap") or (not style.kind and len(charts) < 5)):
        charts += _relations(dataset, measures, style.kind, language)
    drawn = [chart for chart in charts if chart and chart.series]
    if style.title:  # which is for one chart
        return [chart.model_copy(update={"title": style.title}) for chart in drawn[:1]]
    return [with_short_names(chart, card, language) for chart in drawn]


def _as_named(named: list[Column]) -> tuple[list[Column], str | None, list[Column]]:
    """The measures, the date and the labels to draw."""
    date = next((column.name for column in named if column.type == "datetime"), None)
    labels = [column for column in named if column.role != "measure" and column.type != "datetime"]
    return [column for column in named if column.role == "measure"], date, labels


def _as_usual(dataset: Dataset, metric: Metric) -> tuple[list[Column], str | None, list[Column]]:
    # The spread of a running counter, or of mixed currencies, means nothing.
    measures = [c for c in measure_columns(dataset) if c.nature != "counter" and not c.unit_column]
    labels = [column for column in segments(dataset) if column.name not in metric.columns]
    return measures, metric.date or dataset.card.date, labels


def _spreads(
    dataset: Dataset, names: list[str], labels: list[Column], kind: ChartKind | None, language: Language
) -> list[Chart]:
    if kind == "box":
        return [spread.box(dataset, name, language, labels[0].name if labels else None) for name in names]
    return [spread.histogram(dataset, name, language) for name in names if kind in (None, "histogram")]


def _metric(dataset: Dataset, named: list[Column]) -> Metric:
    """The first named measure, the count of rows where only labels are named, or the card's first."""
    column = next((column for column in named if column.role == "measure"), None)
    if column is None:
        return _row_count(dataset) if named or not dataset.card.metrics else dataset.card.metrics[0]
    measure = Measure(function=default_function(column), column=column.name)
    name = dataset.card.columns[column.name].short
    return Metric(name=name, measures=[measure], columns=[column.name], additive=measure.function == "sum")


def _row_count(dataset: Dataset) -> Metric:
    plain = Metric(name=dataset.card.rows, measures=[Measure()], additive=True)
    return next((metric for metric in dataset.card.metrics if metric.counts_rows), plain)


def _grain(dataset: Dataset, date: str) -> Grain:
    """The coarsest that still shows a shape, and none finer than the data's own."""
    line = timeline(dataset, date)
    seconds = (line.last - line.first).total_seconds()
    enough = (g for g in SECONDS if g == line.grain or seconds >= SECONDS[g] * _FEWEST_PERIODS * 0.9)
    grain: Grain = next(enough, "second")
    return "month" if grain == "quarter" and line.grain != "quarter" else grain


def _grouped(
    dataset: Dataset, metric: Metric, group: Group, style: ChartStyle, language: Language
) -> Chart | None:
    splits = [Group(column=name) for name in {style.color, style.facet} - {group.column} if name]
    first, groups = metric.measures[0], [group, *splits]
    if not (metric.formula or metric.derive or first.where):
        query = Query(groups=groups, measures=[first])
        return chart_for(run_query(dataset, query), style, language, _MOST_BARS)
    chart = chart_for(
        run_query(dataset, metric_query(metric, language, groups=groups)), style, language, _MOST_BARS
    )
    shown = {
        "columns": [*(g.column for g in groups), *metric.columns],
        "y_style": "share" if metric.style == "share" else None,
    }
    return chart and chart.model_copy(update=shown)


def _by_segment(
    dataset: Dataset, metric: Metric, labels: list[Column], style: ChartStyle, language: Language
) -> Iterator[Chart | None]:
    """Bars, and one pie if some column splits a total into a few shares."""
    has_pie = style.kind is not None
    for at, column in enumerate(labels):
        # A pie is a share of a whole, so where the measure is an average it shows the rows.
        is_pie = style.kind == "pie" or (
            not has_pie and at > 0 and profile(dataset)[column.name].distinct <= 5
        )
        shown = style.model_copy(update={"kind": "pie"}) if is_pie else style
        chart = _grouped(
            dataset,
            metric if metric.additive or not is_pie else _row_count(dataset),
            Group(column=column.name),
            shown,
            language,
        )
        has_pie = has_pie or is_pie
        if is_pie and style.kind is None and chart and chart.kind != "pie":
            chart = _grouped(dataset, metric, Group(column=column.name), style, language)
        yield chart


def _relations(
    dataset: Dataset, names: list[str], kind: ChartKind | None, language: Language
) -> Iterator[Chart]:
    """The measures' correlations, and a scatter of the closest pair that is not one thing twice."""
    names = names[:_MOST_CORRELATED]
    rows = bounded_rows(dataset, names, _CORRELATION_ROWS)
    matrix = rows[names].astype(float).corr(min_periods=3)
    if kind == "heatmap" or (kind is None and len(names) >= 4 and len(rows) >= 10):
        sample = say("charts.sample", language, shown=f"{len(rows):,}", count=f"{dataset.rows:,}")
        yield Chart(
            kind="heatmap",
            title=say("charts.correlations", language),
            series=[Series(name=name, x=list(names), y=list(map(plain, matrix[name]))) for name in names],
            columns=names,
            note=sample if len(rows) < dataset.rows else "",
        )
    strength = matrix.abs().fillna(0)
    pairs = [pair for pair in combinations(names, 2) if 0.3 <= strength.loc[pair] < 0.999]
    if kind == "scatter" or (kind is None and pairs and len(rows) >= 10):
        y, x = max(pairs, key=lambda pair: strength.loc[pair], default=(names[0], names[1]))
        yield spread.scatter(dataset, x, y, language)
