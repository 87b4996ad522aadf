"""Read a request for an analysis: its own options, then the columns, rows and periods that it is about."""

from typing import Any

from data_agent.analysis.subjects import error_rows
from data_agent.language import say
from data_agent.planning.linking.shape import shape_of
from data_agent.planning.questions import Reading
from data_agent.planning.tasks.analysis_options import OPTIONS, Fields
from data_agent.planning.tasks.calls import Call, as_json
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.questions import subject_of
from data_agent.planning.tasks.words import Words, no_table
from data_agent.tables.dates import floor, shift
from data_agent.tables.periods import Period
from data_agent.tables.roles import ranked_measures
from data_agent.tables.timeline import timeline

# The cues that each analysis can account for.
CUES = {
    "findings": ("findings", "weird"),
    "performance": ("how", "review"),
    "basic": ("basic",),
    "distribution": ("shape",),
    "outliers": ("outliers", "anomalies", "weird", "flag", "treat"),
    "correlation": ("correlation", "drives", "pays_off", "difference"),
    "regression": ("regression", "predict", "difference"),
    "difference": ("difference",),
    "trend": ("trend", "rising", "how", "difference"),
    "seasonality": ("seasonality",),
    "anomalies": ("anomalies", "outliers", "weird"),
    "forecast": ("forecast", "predict"),
    "change": ("why", "price_volume", "rising"),
    "concentration": ("concentration",),
    "retention": ("retention",),
}
_OVER_TIME = ("performance", "trend", "seasonality", "anomalies", "forecast", "change")
_COMPARES_PERIODS = ("performance", "change")
_TAKES_A_PERIOD = (*_COMPARES_PERIODS, "trend", "anomalies", "forecast")
_ONCE_PER_GROUP = ("findings", "performance")
_PARTS = ("filters", "periods", "groups", "grain", "measures", "columns", "derive")
_OWN_CHARTS = {
    "distribution": ("histogram",),
    "correlation": ("scatter",),
    "difference": ("box",),
    "outliers": ("box",),
}


def analysis_words(clause: Clause, kinds: list[str], cues: tuple[str, ...] = (), *sections: str) -> Words:
    own = tuple(cue for kind in kinds for cue in CUES[kind])
    rates = ("rates",) * bool(set(kinds) & {*_OVER_TIME, "difference"} and error_rows(clause.dataset))
    return clause.words(("analyze", *own, *cues), *kinds, *rates, *sections)


def read_analyses(
    words: Words, kinds: list[str], about: Call | None = None, revises: bool = False
) -> list[Call]:
    """`about` is the call that "it" would mean. With `revises`, the words only change that call."""
    level_note = _take_level(words)
    stated = {kind: OPTIONS[kind](words) for kind in kinds}
    rates = {"rate_of": error_rows(words.dataset), "columns": []} if words.take("errors") else {}
    words.take("time")
    words.prefer_columns()
    if not set(kinds) & {*_OVER_TIME, "difference", "concentration"} and not words.has("by", "each"):
        # Row by row, "the number of rooms" and "average rating" can only be the names of columns.
        words.drop(
            *(s for s in words.find("function.count", "function.mean") if words.beside(s, 1, "column"))
        )
    reading = words.read(*_PARTS, passing=("prior",) if set(kinds) & set(_COMPARES_PERIODS) else ())
    calls = []
    for kind in kinds:
        said = _scope(kind, reading, words) | rates
        said |= {key: value for key, value in stated[kind].items() if value is not None or key == "period"}
        base, source = _inherited(kind, said, about, revises, words)
        fields = _settled(kind, _overlaid(base, said), words)
        for_each = fields.pop("by")[0] if kind in _ONCE_PER_GROUP and fields.get("by") else None
        args = {"analysis": kind, **as_json(fields)}
        calls.append(
            Call(
                "statistical_analysis",
                args,
                for_each,
                source=source,
                says=_chart_note(kind, reading, words) or level_note,
            )
        )
    return calls


def _take_level(words: Words) -> str:
    """The number beside "significance level" is no condition on the rows. Tests always use 5%."""
    levels = []
    for marker in words.find("level"):
        number = words.beside(marker, 1, "number", past=("compare", "than", "open", "close", "level"))
        number = number or words.beside(marker, -1, "number")
        if number:
            levels.append(number.value)
            words.drop(words.beside(number, -1, "compare", past=("than",)), number)
    return say("tasks.fixed_level", words.language) if set(levels) - {0.05, 0.95} else ""


def _chart_note(kind: str, reading: Reading, words: Words) -> str:
    other_chart = reading.chart.kind not in (None, *_OWN_CHARTS.get(kind, ())) or reading.chart.color
    return say("tasks.own_chart", words.language) if other_chart else ""


def _scope(kind: str, reading: Reading, words: Words) -> Fields:
    """Only what the words state, so that the rest can come from an earlier request."""
    if words.dataset is no_table():
        return {}
    shape = shape_of(words.dataset)
    columns = [name for name in (*(m.column for m in reading.measures), *reading.columns) if name]
    dates = [name for name in (*columns, *(group.column for group in reading.groups)) if shape.is_date(name)]
    groups = [group for group in reading.groups if not group.grain and group.column != shape.year]
    if kind not in _OVER_TIME:
        groups, dates = [group for group in reading.groups if kind != "retention" or not group.grain], []
    if any(
        group.bins or group.width or group.edges or (group.part and kind in _OVER_TIME) for group in groups
    ):
        raise words.unclear("cannot_use_groups", text=words.text)
    fields = {
        "columns": [name for name in dict.fromkeys(columns) if name not in dates],
        "by": [group.column for group in groups],
        "part": next((group.part for group in groups if group.part), None),
        "aggregate": _aggregate(kind, reading, words),
        "filters": reading.filters,
        "derive": reading.derive,
        "grain": reading.grain,
        "date": next(
            (name for name in (*dates, reading.date) if name not in (shape.date, shape.year, None)), None
        ),
    }
    fields |= _periods(kind, reading, words)
    if kind == "difference" and len(reading.periods) == 2:
        fields |= {"by": [reading.date, *fields["by"]], "part": _part_between(reading, words)}
    if dates and dates == reading.columns and not reading.measures:  # "the trend of signups"
        fields["aggregate"] = "count"
    if fields["aggregate"] == "count" and not fields["columns"]:
        return {**as_json(fields), "columns": []}
    return as_json(fields)


def _aggregate(kind: str, reading: Reading, words: Words) -> str | None:
    functions = {measure.function for measure in reading.measures}
    formulas = any(span.value.formula for span in reading.find("measure"))
    # A ratio over time is a ratio of totals, which only a query can give.
    ratio = kind in _OVER_TIME and any("/" in formula.expression for formula in reading.derive)
    row_by_row = kind not in (*_OVER_TIME, "difference", "concentration")
    special = any(measure.where or measure.percentile for measure in reading.measures)
    if len(functions) > 1 or formulas or ratio or special or (row_by_row and functions - {"sum"}):
        raise words.unclear("cannot_use_measures", text=words.text)
    things = [span for span in reading.find("table") if span.options and not span.weak]
    if things and not functions and not reading.columns and kind in _OVER_TIME:
        return "count"
    return functions.pop() if functions and not row_by_row else None


def _periods(kind: str, reading: Reading, words: Words) -> Fields:
    spans, periods = reading.find("period"), reading.periods
    if kind not in _TAKES_A_PERIOD or (len(periods) > 1 and kind not in (*_COMPARES_PERIODS, "forecast")):
        if kind == "findings" and len(periods) == 1:
            return {"period": periods[0]}
        return {"filters": reading.all_filters}
    if len(periods) > 1 + (kind in _COMPARES_PERIODS):
        raise words.unclear("too_many_periods")
    period, baseline = [*periods, None, None][:2]
    if kind not in _COMPARES_PERIODS:
        return {"period": period}
    if len(spans) == 1 and spans[0].other and spans[0].other.kind == "ends" and kind == "change":
        baseline, period = spans[0].other.value  # "from 2024 to 2025"
    elif len(spans) == 1 and _is_compared_with(reading, spans[0].start):
        period, baseline = _the_one_after(spans[0].value), period
    elif baseline and period and period.start and baseline.start and not reading.find("versus", "than"):
        baseline, period = sorted([period, baseline], key=lambda named: str(named.start))
    for prior in reading.find("prior")[:1]:
        baseline = "year_before" if prior.tag == "year" else "period_before"
        period = period or (
            None if prior.tag in ("year", "period") else Period.model_validate({"unit": prior.tag})
        )
    return {"period": period, "baseline": baseline}


def _part_between(reading: Reading, words: Words) -> str:
    """The part of the date that tells two whole years, quarters or months apart."""
    spans = [timeline(words.dataset, reading.date or "").resolve(period) for period in reading.periods]
    for unit in ("year", "quarter", "month"):
        whole = all(
            shift(floor(span.start, unit), unit, 1) == span.end and floor(span.start, unit) == span.start
            for span in spans
        )
        if whole and getattr(spans[0].start, unit) != getattr(spans[1].start, unit):
            return unit
    raise words.unclear("which_groups")


def _is_compared_with(reading: Reading, start: int) -> bool:
    return any(span.end <= start for span in reading.find("versus", "than"))


def _the_one_after(baseline: Period) -> Period | None:
    """In "lower than last year", what is lower is this year."""
    if baseline.start and (baseline.start[5:], str(baseline.end)[5:]) == ("01-01", "12-31"):
        return Period(unit="year", anchor="this")
    return Period(unit=baseline.unit, anchor="this") if baseline.unit else None


def _inherited(
    kind: str, said: Fields, about: Call | None, revises: bool, words: Words
) -> tuple[Fields, Call | None]:
    if about is None or (
        not revises and (said.get("columns") or said.get("aggregate") or said.get("target"))
    ):
        return {}, None
    if revises:
        fields = {key: value for key, value in about.args.items() if key != "analysis"}
        return fields | ({"by": [about.for_each]} if about.for_each else {}), about.source
    subject = subject_of(about, words.dataset)
    if subject is None:
        raise words.unclear("about_what")
    fields, source = subject
    if kind not in _COMPARES_PERIODS:
        fields.pop("baseline", None)
        if kind == "forecast" or kind in ("trend", "seasonality"):
            fields.pop("period", None)
    if kind not in (*_OVER_TIME, "difference", "concentration"):
        fields.pop("aggregate", None)
    return fields, source


def _overlaid(base: Fields, said: Fields) -> Fields:
    """A new condition on a column replaces the old one on that column."""
    changed = {test.get("column") for test in said.get("filters", [])}
    kept = [test for test in base.get("filters", []) if test.get("column") not in changed]
    replaced = (
        ("aggregate", "rate_of")
        if said.get("columns")
        else ("horizon", "grain")
        if said.get("period")
        else ()
    )
    base = {key: value for key, value in base.items() if key not in replaced}
    return {**base, **said, "filters": kept + said.get("filters", [])}


def _settled(kind: str, fields: Fields, words: Words) -> Fields:
    """Give each named column its part in this analysis."""
    dataset = words.dataset
    columns, by = list(fields.get("columns", [])), list(fields.get("by", []))
    labels = [name for name in columns if name in dataset.names and dataset.column(name).role != "measure"]
    if kind in ("change", "concentration", "retention") and fields.get("aggregate") != "distinct":
        columns, by = [name for name in columns if name not in labels], by + labels
    elif kind in _OVER_TIME and not fields.get("aggregate"):
        categories = [name for name in labels if dataset.column(name).role == "category"]
        columns, by = [name for name in columns if name not in categories], by + categories
    elif kind == "difference":
        # "Smokers and non-smokers" names both values of one column, not a condition.
        halves = [
            test
            for test in fields["filters"]
            if not by and test.get("column") in columns and "op" not in test
        ]
        fields["filters"] = [test for test in fields["filters"] if test not in halves]
        by, columns = (
            by + [test["column"] for test in halves],
            [n for n in columns if all(n != t["column"] for t in halves)],
        )
        by = (
            list(dict.fromkeys([*_compared_columns(fields["filters"]), *by]))
            if not fields.get("part")
            else by
        )
        if not by and len(columns) < 2 and not labels:
            raise words.unclear("which_groups")
    elif kind == "regression":
        # Where no order is implied, the more important measure is the one explained.
        ranked = (column.name for column in ranked_measures(dataset) if column.name in columns)
        fields["target"] = fields.get("target") or next(ranked, None)
        columns = [name for name in columns if name != fields["target"]]
    elif kind == "correlation" and len(labels) == 1 and len(columns) == 3 and not (by or fields.get("target")):
        columns, by = [name for name in columns if name not in labels], labels  # "...for different regions"
    elif kind == "correlation" and len(columns) == 1 and by:
        columns, by = columns + by[:1], by[1:]
    if kind in _ONCE_PER_GROUP and (len(by) > 1 or (by and not words.has("each", "by"))):
        raise words.unclear("cannot_use_groups", text=words.text)
    if kind in ("concentration", "retention"):
        # In "the top 20% of products", the products are what is ranked, not a condition.
        by += [
            span.column for span in words.find("table") if span.options and not by and kind == "concentration"
        ]
    return {**fields, "columns": columns, "by": list(dict.fromkeys(by))}


def _compared_columns(filters: list[Any]) -> list[str]:
    """In "Online and Store", the groups are those two channels."""
    return [test["column"] for test in filters if test.get("op") == "in" and not test.get("negate")][:1]
