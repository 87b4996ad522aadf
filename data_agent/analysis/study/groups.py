"""Split a table into groups, and put the groups' results back together."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import narwhals as nw
import pandas as pd

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.stats.significance import GroupSummary
from data_agent.analysis.study.rows_behind import within
from data_agent.analysis.wording.tables import heading
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Outcome, Table
from data_agent.language import Language, join_words, say
from data_agent.tables.dataset import Column, Dataset, collect
from data_agent.tables.output import label_of, plain, stack_tables
from data_agent.tables.profile import labels
from data_agent.tables.query.conditions import segment_filters
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.grouping import group_key
from data_agent.tables.query.spec import Group, Measure
from data_agent.tables.query.subset import subset
from data_agent.tables.wording.describe import describe_group, describe_part

MOST_GROUPS = 12
_MOST_CHARTS = 6
_COUNT = Measure(name="__count__")
# Means this many deviations from zero have lost digits that a test of their gaps needs.
_ILL_SCALED = 1e3


def summarize_groups(dataset: Dataset, column: str, by: str) -> list[GroupSummary]:
    """Over all rows, highest mean first. Missing labels and groups with one value are left out."""
    functions = ("count", "mean", "var")
    measures = [
        Measure.model_validate({"function": f, "column": column, "name": f"__{f}"}) for f in functions
    ]

    def summarize(rows: Dataset, origin: float) -> list[GroupSummary]:
        cells = aggregate(rows, [Group(column=by)], measures)
        return [
            GroupSummary(plain(label), int(count), float(mean), float(variance), origin)
            for label, count, mean, variance in zip(*(cells[name].tolist() for name in cells), strict=True)
            if not any(map(pd.isna, (label, mean, variance)))
        ]

    groups = summarize(dataset, 0)
    if groups and all(abs(group.mean) > _ILL_SCALED * group.variance**0.5 for group in groups):
        origin = groups[0].mean
        groups = summarize(
            replace(dataset, frame=dataset.frame.with_columns(nw.col(column) - origin)), origin
        )
    return sorted(groups, key=lambda group: (-group.offset, str(group.label)))


def cross_table(dataset: Dataset, first: str, second: str) -> pd.DataFrame:
    """Row counts, with `first` down the side. Missing labels are left out."""
    cells = aggregate(dataset, [Group(column=first), Group(column=second)], [_COUNT]).dropna(
        subset=[first, second]
    )
    counts = cells.astype({first: object, second: object}).pivot(
        index=first, columns=second, values=_COUNT.label
    )
    return counts.astype(float).fillna(0)


def name_date_groups(
    dataset: Dataset, request: AnalysisRequest, language: Language
) -> tuple[Dataset, list[str]]:
    """Replace each date in `by` with a new column of its years, or of the part or period asked for."""
    by = []
    for name in request.by:
        if dataset.column(name).type == "datetime":
            group = Group(
                column=name, part=request.part, grain=None if request.part else request.grain or "year"
            )
            dataset, name = _with_group(dataset, group, language)
        by.append(name)
    return dataset, by


def _with_group(dataset: Dataset, group: Group, language: Language) -> tuple[Dataset, str]:
    name, key = describe_group(group, language), group_key(dataset, group)
    keys = collect(
        dataset.frame.select(key=key.expr)
        .unique()
        .drop_nulls()
        .with_columns(text=nw.col("key").cast(nw.String))
    )
    names = [
        label_of(describe_part(group.part, value, language) if group.part else value, language, key.style)
        for value in (key.finish(keys["key"]) if key.finish else keys["key"])
    ]
    text = key.expr.cast(nw.String).replace_strict(
        list(keys["text"]), names, default=None, return_dtype=nw.String
    )
    column = Column(name=name, type="text", role="category")
    frame = dataset.frame.with_columns(text.alias(name))
    return dataset.child(frame=frame, columns=(*dataset.columns, column)), name


def splits(dataset: Dataset, by: Sequence[str], columns: Sequence[str | None]) -> list[str]:
    """`by`, and any column of currencies or units whose values must not be pooled."""
    units = [dataset.column(name).unit_column for name in columns if name]
    return list(dict.fromkeys([*by, *(unit for unit in units if unit and len(labels(dataset, unit)) > 1)]))


def group_name(values: Sequence[Any], language: Language) -> str:
    return " / ".join(label_of(plain(value), language) for value in values)


def for_each_group(
    dataset: Dataset, by: Sequence[str], language: Language, analyse: Callable[[Dataset], Outcome]
) -> Outcome:
    """Analyse each of the largest groups by itself. One that cannot be analysed is noted and passed over."""
    if not by:
        return analyse(dataset)
    sizes = aggregate(dataset, [Group(column=name) for name in by], [_COUNT])
    largest = sizes.nlargest(MOST_GROUPS, _COUNT.label).sort_index()[list(by)]
    outcomes, errors = {}, {}
    for row in largest.itertuples(index=False):
        values = tuple(map(plain, row))
        tests = segment_filters(dict(zip(by, values, strict=True)))
        try:
            outcomes[values] = analyse(subset(dataset, tests))
        except DataAgentError as error:
            errors[values] = error
    if not outcomes:
        raise next(iter(errors.values()))

    notes = [_about(values, error.render(language), language) for values, error in errors.items()]
    if len(sizes) > len(largest):
        notes.append(say("statistics.largest_groups", language, shown=len(largest), count=f"{len(sizes):,}"))
    what = next(iter(outcomes.values())).understood_as
    what = say("statistics.each", language, what=what, by=join_words(by, language))
    whole = _merged(
        by, {values: _labelled(by, values, part, language) for values, part in outcomes.items()}, language
    )
    return whole.model_copy(update={"summary": what, "understood_as": what, "notes": whole.notes + notes})


def side_by_side(outcomes: dict[str, Outcome], language: Language) -> Outcome:
    """One result from the same analysis of several columns."""
    if len(outcomes) == 1:
        return next(iter(outcomes.values()))
    return _merged(
        [heading("column", language)], {(name,): part for name, part in outcomes.items()}, language
    )


def _about(values: Sequence[Any], text: str, language: Language) -> str:
    return say("common.labelled", language, label=group_name(values, language), text=text)


def _labelled(by: Sequence[str], values: tuple[Any, ...], part: Outcome, language: Language) -> Outcome:
    """Each group keeps a chart of its own, since groups may differ in scale or even in currency."""
    charts = [
        chart.model_copy(
            update={"title": _about(values, chart.title, language), "columns": [*chart.columns, *by]}
        )
        for chart in part.charts
    ]
    segment = {"segment": dict(zip(by, values, strict=True))}
    findings = [
        within(found, segment_filters(segment["segment"])).model_copy(
            update={
                "text": _about(values, found.text, language),
                "facts": found.facts | segment,
            }
        )
        for found in part.findings
    ]
    answer = _about(values, part.answer, language)
    return part.model_copy(update={"answer": answer, "charts": charts, "findings": findings})


def _merged(by: Sequence[str], outcomes: dict[tuple[Any, ...], Outcome], language: Language) -> Outcome:
    parts = list(outcomes.values())
    common = [note for note in parts[0].notes if all(note in part.notes for part in parts)]
    own = [
        _about(values, note, language)
        for values, part in outcomes.items()
        for note in part.notes
        if note not in common
    ]
    tables = {values: part.table for values, part in outcomes.items() if part.table}
    titles = dict.fromkeys(table.title for part in parts for table in part.details)
    what = say("common.semicolon", language).join(dict.fromkeys(part.understood_as for part in parts))
    return Outcome(
        summary=what,
        understood_as=what,
        answer="\n".join(part.answer for part in parts),
        table=_stacked(by, tables, language) if tables else None,
        details=[
            _stacked(
                by, {v: t for v, part in outcomes.items() for t in part.details if t.title == title}, language
            )
            for title in titles
        ],
        charts=[chart for part in parts for chart in part.charts[:1]][:_MOST_CHARTS],
        findings=[finding for part in parts for finding in part.findings],
        notes=common + own,
        methods=list(dict.fromkeys(method for part in parts for method in part.methods)),
        limits=list(dict.fromkeys(limit for part in parts for limit in part.limits)),
    )


def _stacked(by: Sequence[str], tables: dict[tuple[Any, ...], Table], language: Language) -> Table:
    missing = say("common.missing", language)
    return stack_tables(
        by, [([missing if value is None else value for value in key], table) for key, table in tables.items()]
    )
