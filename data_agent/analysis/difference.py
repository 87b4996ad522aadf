"""Is the difference real? A test, how large the gap is, and how sure that is."""

from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import narwhals as nw
import pandas as pd

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.stats.comparisons import (
    RANK_TESTS,
    GroupComparison,
    allowing_for_members,
    compare_columns,
    compare_labels,
    compare_numbers,
    compare_sizes,
)
from data_agent.analysis.stats.significance import (
    ALPHA,
    GroupSummary,
    degrees_of_freedom,
    holm,
    sums_of_squares,
    t_test,
)
from data_agent.analysis.study.groups import for_each_group, name_date_groups, side_by_side, splits
from data_agent.analysis.study.members import member_notes
from data_agent.analysis.study.metric import with_flag
from data_agent.analysis.study.subjects import (
    MOST_LABELS,
    chosen_method,
    is_quantity,
    named_columns,
    named_measures,
    numeric_columns,
    sample_notes,
)
from data_agent.analysis.timeseries.series import time_series
from data_agent.analysis.wording.association import cross_chart
from data_agent.analysis.wording.difference import Subject, describe, group_chart, group_table, verdict_table
from data_agent.analysis.wording.tables import result_table
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome, Table
from data_agent.language import Language, say
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.output import label_of, plain
from data_agent.tables.profile import labels, profile
from data_agent.tables.query.grouping import column_style
from data_agent.tables.query.spec import Measure
from data_agent.tables.roles import make_dataset, segments
from data_agent.tables.time.periods import Grain
from data_agent.tables.wording.describe import describe_filters, describe_measure, names_function

_FOR_LABELS = ("chi_square", "proportions", "fisher")
METHODS = ("welch", "student", "anova", "paired", *RANK_TESTS, *_FOR_LABELS)
_MOST_PAIRED_GROUPS = 30
_LISTED_PAIRS = 10


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    """The first of `by` holds the groups to compare. The comparison is repeated within each of the rest."""
    method = chosen_method(request, METHODS)
    named, by = [name for name in named_columns(request) if name not in request.by], list(request.by)
    if not by:
        groups = [name for name in named if dataset.column(name).role != "measure"]
        if len(named) == 2 and not groups and method not in _FOR_LABELS:
            paired = partial(_paired, first=named[0], second=named[1], method=method, language=language)
            return for_each_group(dataset, splits(dataset, [], named), language, paired)
        by = groups[-1:] or named[1:2] or [column.name for column in segments(dataset)[:1]]
        named = [name for name in named if name not in by]
    if not by:
        raise DataAgentError("difference.no_groups")

    request = request.model_copy(update={"by": by, "columns": named, "target": None})
    if request.rate_of:
        named = [f"({describe_filters(dataset, request.rate_of, language)})"]
        dataset = with_flag(dataset, named[0], request.rate_of)
    counts_rows = not named and (request.aggregate == "count" or not dataset.with_role("measure"))
    columns: list[str | None] = [None] if counts_rows else [*(named or numeric_columns(dataset, [])[:1])]
    compare = partial(_compare_all, columns=columns, request=request, method=method, language=language)
    dataset, within = name_date_groups(dataset, request.model_copy(update={"by": by[1:]}), language)
    return for_each_group(dataset, splits(dataset, within, columns), language, compare)


def _compare_all(
    dataset: Dataset,
    columns: list[str | None],
    request: AnalysisRequest,
    method: str | None,
    language: Language,
) -> Outcome:
    outcomes = [_compare(dataset, column, request, method, language) for column in columns]
    return side_by_side(dict(zip(map(str, columns), outcomes, strict=True)), language)


def _compare(
    dataset: Dataset, column: str | None, request: AnalysisRequest, method: str | None, language: Language
) -> Outcome:
    by, words = request.by[0], None
    if dataset.column(by).type == "datetime":
        if column is None or request.aggregate in ("sum", "count", "distinct"):
            dataset, column, words = _daily(dataset, request, language)
        dataset, (by,) = name_date_groups(dataset, request.model_copy(update={"by": [by]}), language)
    dataset, by = _filled_or_not(dataset, by, language)
    for name in filter(None, (by, None if column is None or is_quantity(dataset, column) else column)):
        if len(labels(dataset, name)) > MOST_LABELS:
            raise DataAgentError("statistics.too_many_labels", column=name, limit=MOST_LABELS)

    style = None
    if column is None:
        comparison = compare_sizes(labels(dataset, by), by, method)
        words = say("difference.row_count", language)
    elif _holds_labels(dataset, column, method):
        values = labels(dataset, column)
        # Of two labels the rarer is usually the event, such as a failure or a sale.
        hit = None if len(values) != 2 else max(values) if is_quantity(dataset, column) else list(values)[-1]
        comparison, style = compare_labels(dataset, column, by, hit, method), None if hit is None else "share"
        key = (
            "mix_of"
            if hit is None
            else "rate_of"
            if is_quantity(dataset, column) and hit == 1
            else "share_of"
        )
        words = say(f"difference.{key}", language, column=column, label=label_of(hit, language))
    else:
        comparison, style = compare_numbers(dataset, column, by, method), column_style(dataset, column)
        words = words or column
        if not names_function(words, comparison.centre):
            words = say(f"difference.{comparison.centre}_of", language, column=words)

    comparison = allowing_for_members(comparison, dataset, column, by)
    notes = sample_notes(dataset, language) if comparison.centre == "median" else []
    if left_out := dataset.rows - sum(group.count for group in comparison.groups):
        notes.append(say("difference.left_out", language, count=f"{left_out:,}"))
    return _outcome(
        comparison, Subject(column, by, words, "share" if style == "share" else None), notes, language
    )


def _filled_or_not(dataset: Dataset, by: str, language: Language) -> tuple[Dataset, str]:
    """A column with gaps and one label, or with a label for each row, can only be filled or not."""
    counts = profile(dataset)[by]
    if not (counts.missing and counts.present) or 1 < counts.distinct <= min(
        0.6 * counts.present, MOST_LABELS
    ):
        return dataset, by
    name, sides = (
        say("difference.whether_filled", language, column=by),
        ("common.missing", "difference.filled"),
    )
    missing, filled = (nw.lit(say(key, language)) for key in sides)
    frame = dataset.frame.with_columns(
        nw.when(nw.col(by).is_null()).then(missing).otherwise(filled).alias(name)
    )
    column = Column(name=name, type="text", role="category")
    return replace(dataset, frame=frame, columns=(*dataset.columns, column)), name


def _holds_labels(dataset: Dataset, column: str, method: str | None) -> bool:
    if not is_quantity(dataset, column) or method in _FOR_LABELS:
        if method and method not in _FOR_LABELS:
            numeric_columns(dataset, [column])
        return True
    return not method and (dataset.column(column).type == "boolean" or set(labels(dataset, column)) == {0, 1})


def _daily(dataset: Dataset, request: AnalysisRequest, language: Language) -> tuple[Dataset, str, str]:
    """Totals are compared day by day, since there are more weekdays than weekend days."""
    measure = next(iter(named_measures(dataset, request)), Measure())
    grain: Grain = "hour" if request.part == "hour" else "day"
    values = time_series(dataset, request.by[0], measure, grain).complete
    name = measure.column or measure.label
    days = make_dataset(
        pd.DataFrame({request.by[0]: values.index, name: values.to_numpy()}),
        dataset.name,
        roles={name: "level"},
    )
    return days, name, say(f"difference.per_{grain}", language, measure=describe_measure(measure, language))


def _paired(dataset: Dataset, first: str, second: str, method: str | None, language: Language) -> Outcome:
    comparison = compare_columns(dataset, first, second, method)
    subject = Subject(first, "", say(f"difference.{comparison.centre}_value", language), other=second)
    return _outcome(comparison, subject, sample_notes(dataset, language), language)


def _finding(comparison: GroupComparison, subject: Subject, language: Language) -> Finding:
    verdict = comparison.verdict
    facts: dict[str, Any] = {
        "column": subject.column,
        "by": subject.by,
        "test": verdict.test,
        "statistic": verdict.statistic,
    }
    facts |= {
        "p_value": verdict.p_value,
        "effect": verdict.effect,
        "gap": verdict.gap,
        "interval": verdict.interval,
    }
    if comparison.counts is None:
        facts |= {"highest": comparison.groups[0].label, "lowest": comparison.groups[-1].label}
    counts = comparison.counts
    return Finding(
        kind="difference",
        text=describe(comparison, subject, language, brief=True),
        title=subject.title(language),
        facts=plain(facts),
        chart=group_chart(comparison, subject, language) if counts is None else cross_chart(counts, language),
        evidence=group_table(comparison, subject, language),
        method=say("difference.method", language, test=say(f"difference.{verdict.test}", language)),
    )


def _outcome(comparison: GroupComparison, subject: Subject, notes: list[str], language: Language) -> Outcome:
    finding, real = _finding(comparison, subject, language), bool(comparison.verdict.p_value < ALPHA)
    details = [group_table(comparison, subject, language)]
    notes = notes + member_notes(comparison.design, comparison.plain_p_value, language)
    if comparison.verdict.test == "anova" and not comparison.design:
        details.append(_anova_table(comparison.groups, language))
    if real and comparison.centre == "mean" and 2 < len(comparison.groups) <= _MOST_PAIRED_GROUPS:
        details.append(_pair_table(comparison, subject, language))
    what = say(
        "difference.what",
        language,
        title=finding.title,
        test=say(f"difference.{comparison.verdict.test}", language),
    )
    return Outcome(
        summary=what,
        understood_as=what,
        answer=describe(comparison, subject, language),
        table=verdict_table(comparison, subject, language),
        details=details,
        charts=list(filter(None, [finding.chart])),
        findings=[finding.model_copy(update={"chart": None, "evidence": None})] if real else [],
        notes=notes + [say("difference.sparse", language)] * comparison.sparse,
        methods=[finding.method],
        limits=[say("difference.not_cause", language)],
        facts={**finding.facts, "significant": real},
    )


def _anova_table(groups: list[GroupSummary], language: Language) -> Table:
    degrees = degrees_of_freedom(groups)
    rows = [
        {"source": say(f"difference.{source}", language), "degrees": free}
        | {"sum_of_squares": squares, "mean_square": squares / free}
        for source, free, squares in zip(("between", "within"), degrees, sums_of_squares(groups), strict=True)
    ]
    return result_table(rows, language, title=say("difference.anova", language))


def _pair_table(comparison: GroupComparison, subject: Subject, language: Language) -> Table:
    tests = {
        pair: comparison.design_of(*pair).applied(t_test(*pair))
        for pair in combinations(comparison.groups, 2)
    }
    rows: list[dict[str, Any]] = [
        {"group": label_of(pair[0].label, language), "other_group": label_of(pair[1].label, language)}
        | {"gap": test.gap, "adjusted_p": p_value}
        for (pair, test), p_value in zip(
            tests.items(), holm([t.p_value for t in tests.values()]), strict=True
        )
    ]
    rows = sorted(rows, key=lambda row: (row["adjusted_p"], -row["gap"]))[:_LISTED_PAIRS]
    sources = dict.fromkeys(("group", "other_group"), subject.by)
    return result_table(
        rows,
        language,
        title=say("difference.pairs", language),
        styles={"gap": subject.style},
        sources=sources,
    )
