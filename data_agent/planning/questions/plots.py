"""Charts that draw the rows themselves: scatter plots, histograms and box plots."""

from data_agent.core.chart import ChartStyle
from data_agent.planning.linking import Span
from data_agent.planning.questions.draft import Draft
from data_agent.planning.questions.reading import Reading
from data_agent.tables.query import Group

_MOST_COLOURS = 50


def _numbers(reading: Reading) -> list[Span]:
    """Every number named, whether bare, aggregated or grouped by."""
    shape = reading.scope.shape
    spans = [
        s for s in reading.find("column", "group", "measure") if s.options and shape.is_measure(s.column)
    ]
    spans = [span for span in spans if span.tag not in ("color", "facet")]
    strong = [span for span in spans if not span.weak]
    return list(
        {span.column: span for span in (strong if len({s.column for s in strong}) > 1 else spans)}.values()
    )


def _kind(reading: Reading, numbers: list[Span]) -> str | None:
    shape, asked = reading.scope.shape, reading.chart.kind
    if asked in ("scatter", "box"):
        return asked if numbers else None
    if reading.find("rank", "having", "growth.up", "prior", "window") or any(g.grain for g in reading.groups):
        return None
    aggregates = [span for span in reading.find("measure") if not span.value.is_count]
    spread = [span for span in numbers if shape.is_continuous(span.column)]
    counts = any(span.value.is_count for span in reading.find("measure"))
    if asked == "histogram":
        return asked if numbers and not aggregates else None
    if len(numbers) == 1 and not aggregates and asked in (None, "bar"):
        grouped = numbers[0].kind == "group"
        alone = not any(
            span.kind == "group" or (span.kind == "column" and reading.scope.is_subject(span))
            for span in reading.spans
        )
        binned = grouped and bool(numbers[0].value.bins or numbers[0].value.width)
        tallied = counts or reading.find("table", "distribution")
        drawn = (
            reading.scope.draws
            and alone
            and not reading.find("filter.versus", "filter.and", "period", "table")
        )
        if (
            (binned
            and (tallied or reading.scope.draws))
            or (spread
            and (
                (grouped
                and tallied
                and reading.scope.draws)
                or (alone
                and counts
                and not reading.find("ask", "filter"))
                or drawn
                or (reading.find("distribution")
                and alone)
            ))
        ):
            return "histogram"
    if any(group.bins or group.width for group in reading.groups):
        return None
    if asked or len(numbers) < 2 or len(aggregates) == 1 or (aggregates and not reading.find("placed")):
        return None
    bare = [span for span in numbers if span.kind == "column"]
    if reading.find("relation", "placed") or (
        len(spread) > 1 and (reading.find("versus") or len(bare) < len(spread))
    ):
        return "scatter"
    split = any(span.tag not in ("color", "facet") for span in reading.find("group"))
    # Two numbers of many named things, with nothing to add up or to list, are best seen against each other.
    listing = reading.find("ask.list", "ask.which", "filter", "order", "table.each", "number")
    named = any(
        span.column in shape.labels or span.column == shape.year for span in reading.find("column", "group")
    )
    measured = shape.is_register or not (shape.date or any(shape.is_flow(span.column) for span in numbers))
    if (
        measured
        and shape.dataset.rows > _MOST_COLOURS
        and len(spread) == len(numbers) == 2
        and not (listing or named or counts)
    ):
        return "scatter"
    return (
        "scatter"
        if len(spread) > 1 and not split and (reading.scope.draws or reading.find("contrast", "distribution"))
        else None
    )


def plot_of_rows(reading: Reading) -> tuple[Draft, ChartStyle] | None:
    scope, numbers = reading.scope, _numbers(reading)
    kind = _kind(reading, numbers)
    if kind is None:
        return None
    reading.take("relation", "distribution", "order", "growth.change", "pivot")
    drawn = [scope.pick(span) for span in numbers]
    others = [
        s
        for s in reading.find("group", "column", "filter.and", "filter.versus")
        if s.column not in drawn and not (s.weak and s.kind == "column")
    ]
    splits = list(dict.fromkeys(scope.pick(span) for span in others))
    if kind == "scatter" and len(drawn) > 1:
        splits = [
            name
            for name in splits
            if name not in scope.shape.facts
            or scope.shape.facts[name].distinct <= _MOST_COLOURS
            or name in (reading.chart.color, reading.chart.facet)
        ]
        # "profit vs sales" and "profit by sales" put sales along the bottom.
        placed = {span.tag: span.column for span in reading.find("placed")}
        if (
            placed.get("x") == drawn[1]
            or placed.get("y") == drawn[0]
            or (not placed and (reading.find("versus") or numbers[1].kind == "group"))
        ):
            drawn[:2] = drawn[1], drawn[0]
    style = reading.chart.model_copy(update={"kind": kind})
    spare = [name for name in splits if name not in (style.color, style.facet)]
    if spare and not style.color and (kind == "histogram" or (kind == "scatter" and len(drawn) > 1)):
        style = style.model_copy(update={"color": spare[0]})
    draft = Draft(derive=reading.derive, filters=reading.all_filters)
    if kind == "histogram":
        ranges = next((g for g in reading.groups if g.column == drawn[0] and (g.bins or g.width)), None)
        draft.groups = [ranges or _ranges(reading, drawn[0]), *(Group(column=name) for name in splits)]
        draft.add(scope.count())
    else:
        draft.select = [*drawn, *splits]
    return draft, style


def _ranges(reading: Reading, name: str) -> Group:
    """ "with 20 bins", "with a bin size of 5"."""
    words, sizes = reading.take("bins"), [span for span in reading.find("number") if span.value > 0]
    if not words or not sizes:
        return Group(column=name, bins=20 if reading.scope.shape.is_continuous(name) else None)
    size = reading.use(sizes[:1])[0].value
    return (
        Group(column=name, width=size)
        if words[0].tag == "width"
        else Group(column=name, bins=min(max(int(size), 1), 1000))
    )
