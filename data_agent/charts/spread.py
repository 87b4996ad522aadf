"""Charts of a column's values themselves: histograms, boxes and scatters."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from data_agent.charts.fold import MOST_COLORS, MOST_PANELS
from data_agent.charts.wording import kind_name, split_title
from data_agent.core.chart import Chart, ChartKind, Series
from data_agent.core.errors import DataAgentError
from data_agent.language import Language, join_sentences, say
from data_agent.language.formats import format_number
from data_agent.language.text import distinct
from data_agent.tables import profile
from data_agent.tables.dataset import Dataset, collect
from data_agent.tables.output import label_of, plain
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.grouping import column_style
from data_agent.tables.query.spec import Group, Measure
from data_agent.tables.query.subset import bounded_rows
from data_agent.tables.round_steps import round_step, round_width

MOST_POINTS = 2000
_MOST_BOXES = 20
_MOST_BINS = 1000
_BIN, _COUNT = "__bin__", "__count__"


def histogram(
    dataset: Dataset,
    column: str,
    language: Language,
    *,
    color: str | None = None,
    facet: str | None = None,
    bins: Group | None = None,
) -> Chart:
    """Counts over all rows. A far tail that would squeeze the rest into one bar is named in the note."""
    _require_numbers(dataset, column, "histogram", language)
    key = ("histogram", column, language, color, facet, bins and bins.model_dump_json())
    return dataset.memo(key, lambda: _histogram(dataset, column, language, color, facet, bins))


def _histogram(
    dataset: Dataset,
    column: str,
    language: Language,
    color: str | None,
    facet: str | None,
    bins: Group | None,
) -> Chart:
    facet = facet or dataset.column(column).unit_column  # amounts in different units are never pooled
    color, facet = (None if name == column else name for name in (color, facet))
    splits = distinct((color, facet))
    chart = Chart(
        kind="histogram",
        title=split_title(say("charts.distribution", language, column=column), splits, language),
        series=[],
        columns=[column, *splits],
        aggregate="count",
        x_label=column,
        y_label=say("charts.rows", language),
        x_style=column_style(dataset, column),
        legend_title=color or "",
        stack=True,
    )
    value = nw.col(column).cast(nw.Float64)
    frame = dataset.frame.select(value, *splits).filter(value.is_finite())
    ends = profile.column_statistics(frame, {"min": [column], "max": [column], "count": [column]})
    if not ends[column, "count"]:
        return chart
    low, high, count = (float(ends[column, statistic]) for statistic in ("min", "max", "count"))
    edges = _edges(dataset, column, low, high, count, bins or Group(column=column))
    binned = frame.select(_bin_number(value, edges).alias(_BIN), *splits)
    counts = collect(binned.group_by(_BIN, *splits).agg(nw.len().alias(_COUNT)))
    notes = []
    for side, number, edge, extreme in (
        ("below", -1, edges[0], low),
        ("above", len(edges) - 1, edges[-1], high),
    ):
        if outside := int(counts[_COUNT].to_numpy()[counts[_BIN].to_numpy() == number].sum()):
            values = {"count": f"{outside:,}", "edge": format_number(edge), "extreme": format_number(extreme)}
            notes.append(say(f"charts.{side}", language, **values))
    series = []
    for name, panel, rows in _split(counts, color, facet, notes, language):
        heights = np.bincount(rows[_BIN] + 1, rows[_COUNT], len(edges) + 1)[1 : len(edges)].astype(int)
        series.append(Series(name=name, facet=panel, x=list(edges), y=heights.tolist()))
    return chart.model_copy(update={"series": series, "note": join_sentences(notes, language)})


def _edges(dataset: Dataset, column: str, low: float, high: float, count: float, bins: Group) -> list[float]:
    if bins.edges:
        inner = sorted(set(bins.edges))
        return [low] * (low < inner[0]) + inner + [max(high, inner[-1] + 1e-9)] * (high >= inner[-1])
    sample = profile.sample(dataset)[column].dropna().to_numpy(float)
    whole = bool((sample == sample.round()).all())
    if bins.bins and not bins.width:  # as the query's own ranges are, or chart and table would differ
        bins = Group(column=column, width=max(round_width(high - low, bins.bins), whole))
    if not bins.width and len(sample) >= 30:
        # The sample only picks the range. Every row is then counted, in a bin or in the note.
        first, lower, upper, last = np.percentile(sample, [1, 25, 75, 99], method="nearest")
        reach = max(last - first, 3 * (upper - lower))
        near = sample[(sample >= first - reach / 4) & (sample <= last + reach / 4)]
        low = near.min() if reach and first - low > reach else low
        high = near.max() if reach and high - last > reach else high
    width = bins.width or round_step(high - low or 1, round(min(44, max(8, 3 * count ** (1 / 3)))))
    if whole and not bins.width:
        width = 1 if high - low <= 20 else max(width, 1)
    start, stop = math.floor(low / width + 1e-9), math.floor(high / width + 1e-9) + 1
    if stop - start > _MOST_BINS:
        raise DataAgentError("charts.too_many_bins", count=f"{stop - start:,}", limit=f"{_MOST_BINS:,}")
    centred = 0.5 if whole and width == 1 else 0
    return [float(f"{index * width - centred:.15g}") for index in range(start, stop + 1)]


def _bin_number(value: nw.Expr, edges: list[float]) -> nw.Expr:
    """From 0; -1 below the first edge, and one past the last bin at or above the last edge."""
    widths = [high - low for low, high in pairwise(edges)]
    if max(widths) - min(widths) > 1e-12 * max(map(abs, edges)):
        return nw.sum_horizontal((value >= edge).cast(nw.Int32) for edge in edges) - 1
    return ((value - edges[0]) / (widths[0] or 1) + 1e-10).clip(-1, len(widths)).floor().cast(nw.Int32)


def box(dataset: Dataset, column: str, language: Language, by: str | None = None) -> Chart:
    _require_numbers(dataset, column, "box", language)
    marks = [Measure(function="percentile", column=column, percentile=at) for at in (5, 25, 50, 75, 95)]
    size = Measure(column=column, name=_COUNT)
    splits = distinct((by, dataset.column(column).unit_column))
    boxes = aggregate(dataset, [Group(column=name) for name in splits], [*marks, size])
    boxes = boxes[boxes[_COUNT] > 0]
    shown = boxes.sort_values(_COUNT, ascending=False, kind="stable").head(_MOST_BOXES)
    in_order = by is not None and dataset.column(by).type != "text"
    shown = shown.sort_values(by if in_order else marks[2].label, ascending=in_order)
    notes = [say("charts.whiskers", language)]
    if len(shown) < len(boxes):
        notes.append(
            say("charts.first", language, shown=len(shown), count=f"{len(boxes):,}", column=splits[0])
        )
    keys = shown[splits].astype(object).to_numpy()
    names = [" · ".join(label_of(value, language) for value in key) or column for key in keys]
    values = shown[[mark.label for mark in marks]].to_numpy(float).tolist()
    return Chart(
        kind="box",
        title=split_title(say("charts.spread", language, column=column), splits, language),
        series=[Series(name=name, x=[name], y=five) for name, five in zip(names, values, strict=True)],
        columns=[column, *splits],
        x_label=by or "",
        y_label=column,
        y_style=column_style(dataset, column),
        note=join_sentences(notes, language),
    )


def scatter(
    dataset: Dataset,
    x: str,
    y: str,
    language: Language,
    *,
    color: str | None = None,
    facet: str | None = None,
) -> Chart:
    _require_numbers(dataset, y, "scatter", language)
    facet = facet or dataset.column(y).unit_column or dataset.column(x).unit_column
    columns = distinct((x, y, color, facet))
    rows = bounded_rows(dataset, columns, MOST_POINTS)
    notes = []
    if len(rows) < dataset.rows:
        notes.append(say("charts.sample", language, shown=f"{len(rows):,}", count=f"{dataset.rows:,}"))
    rows = rows.dropna(subset=[x, y]).assign(**{_COUNT: 1})
    if color and dataset.column(color).is_numeric and rows[color].nunique() > MOST_COLORS:
        rows = rows.assign(**{_BIN: _quarters(rows[color], language)})
    colored = _BIN if _BIN in rows else color
    series = [
        Series(name=name, facet=panel, x=_points(part[x], language), y=part[y].astype(float).tolist())
        for name, panel, part in _split(rows, colored, facet, notes, language)
    ]
    return Chart(
        kind="scatter",
        title=split_title(say("charts.against", language, x=x, y=y), [color, facet], language),
        series=series,
        columns=columns,
        x_label=x,
        y_label=y,
        x_style=column_style(dataset, x),
        y_style=column_style(dataset, y),
        legend_title=color or "",
        note=join_sentences(notes, language),
    )


def _points(values: pd.Series, language: Language) -> list[Any]:
    if pd.api.types.is_bool_dtype(values):
        return [label_of(value, language) for value in values]
    return values.tolist() if pd.api.types.is_numeric_dtype(values) else list(map(plain, values))


def _quarters(values: pd.Series, language: Language) -> pd.Series:
    """A number is too fine to colour by, so its quarters stand in for it."""
    parts, edges = pd.qcut(values.astype(float), 4, retbins=True, duplicates="drop")
    spans = [
        say("common.span", language, start=format_number(a), end=format_number(b)) for a, b in pairwise(edges)
    ]
    return parts.cat.rename_categories(spans) if len(set(spans)) == len(spans) else parts


def _split(
    rows: pd.DataFrame, color: str | None, facet: str | None, notes: list[str], language: Language
) -> Sequence[tuple[str, str | None, pd.DataFrame]]:
    """The rows of each colour in each panel. Rare values share "Other", which `notes` is told."""
    if color is None and facet is None and len(rows):
        return [("", None, rows)]
    other = say("common.other", language)

    def names(column: str | None, limit: int) -> pd.Categorical:
        if column is None:
            return pd.Categorical([""] * len(rows))
        sizes = rows.groupby(column, dropna=False, observed=True)[_COUNT].sum()
        if len(sizes) > limit:
            notes.append(say("charts.other", language, count=f"{len(sizes) - limit + 1:,}", column=column))
            sizes = sizes.nlargest(limit - 1)
        kept = dict.fromkeys(label_of(value, language) for value in sizes.index)
        labels = (label_of(value, language) for value in rows[column])
        return pd.Categorical(
            [label if label in kept else other for label in labels], list(kept | {other: None})
        )

    keys = names(facet, MOST_PANELS), names(color, MOST_COLORS)
    parts = rows.groupby([pd.Series(key, rows.index) for key in keys], observed=True)
    return [(name, panel or None, part) for (panel, name), part in parts]


def _require_numbers(dataset: Dataset, column: str, kind: ChartKind, language: Language) -> None:
    if not dataset.column(column).is_numeric:
        raise DataAgentError("charts.not_numeric", column=column, kind=kind_name(kind, language))
