"""Values far from the rest of their column, by quartiles or by z-score."""

from functools import partial
from typing import Any

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.stats.shape import fences
from data_agent.analysis.study.groups import for_each_group, splits
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.analysis.study.subjects import (
    chosen_method,
    named_columns,
    numeric_columns,
    read_rows,
    sample_notes,
)
from data_agent.analysis.wording.tables import result_table
from data_agent.charts.spread import histogram
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome, Table
from data_agent.language import Language, join_sentences, join_words, say
from data_agent.language.formats import format_cell, format_number, format_share
from data_agent.tables.dataset import Dataset
from data_agent.tables.fences import THRESHOLDS
from data_agent.tables.output import plain
from data_agent.tables.query.conditions import either
from data_agent.tables.query.evaluate import aggregate, run_query
from data_agent.tables.query.grouping import column_style
from data_agent.tables.query.spec import Condition, Filter, Measure, Query, Sort

_LEAST = 4
_LISTED = 20
_TOLD = 3


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    method = chosen_method(request, THRESHOLDS) or "iqr"
    names = numeric_columns(dataset, named_columns(request))
    if not named_columns(request):  # the rarer value of a yes-or-no column is no outlier
        names = [name for name in names if dataset.column(name).meaning != "flag"] or names
    threshold = request.threshold or THRESHOLDS[method]
    find = partial(_find, names=names, method=method, threshold=threshold, language=language)
    return for_each_group(dataset, splits(dataset, request.by, names), language, find)


def _outside(row: dict[str, Any]) -> list[Filter]:
    below = Condition(column=row["column"], op="<", value=row["lower_limit"])
    above = Condition(column=row["column"], op=">", value=row["upper_limit"])
    return [either([below, above])]


def _find(dataset: Dataset, names: list[str], method: str, threshold: float, language: Language) -> Outcome:
    rows, findings, errors = [], [], []
    for name in names:
        values = read_rows(dataset, [name])[name].dropna().to_numpy()
        if len(values) < _LEAST:
            errors.append(DataAgentError("statistics.too_few", column=name, count=len(values), least=_LEAST))
            continue
        row, finding = _count(dataset, name, *fences(values, method, threshold), language)
        rows.append(row)
        findings.append(finding)
    if not rows:
        raise errors[0]

    rule = say(f"statistics.rule_{method}", language, threshold=f"{threshold:g}")
    what = say("statistics.outliers", language, columns=join_words(names, language), rule=rule)
    affected = [row for row in rows if row["outliers"]]
    told = sorted(findings, key=lambda finding: not finding.facts["outliers"])[:_TOLD]
    return Outcome(
        summary=what,
        understood_as=what,
        answer="\n".join(finding.text for finding in told),
        table=result_table(rows, language),
        details=[_listed(dataset, row, language) for row in affected[:1]],
        charts=[histogram(dataset, (affected or rows)[0]["column"], language)],
        findings=[finding for finding in findings if finding.facts["outliers"]],
        notes=sample_notes(dataset, language, "sampled_limits")
        + [error.render(language) for error in errors],
        methods=[say("statistics.outliers_method", language, rule=rule)],
        limits=[say("statistics.outliers_limit", language)] if affected else [],
        facts={"outliers": sum(row["outliers"] for row in rows)},
    )


def _count(
    dataset: Dataset, name: str, low: float, high: float, language: Language
) -> tuple[dict[str, Any], Finding]:
    """Counted over every row, even where the limits come from a sample."""
    limits = {"lower_limit": low, "upper_limit": high}
    outside = _outside({"column": name, **limits})
    inside: list[Filter] = [Condition(column=name, op="between", values=[low, high])]
    measures = [
        Measure(column=name, name="count"),
        Measure(column=name, where=outside, name="outliers"),
        Measure(function="mean", column=name, name="mean"),
        Measure(function="min", column=name, name="min"),
        Measure(function="max", column=name, name="max"),
        Measure(function="mean", column=name, where=inside, name="mean_without"),
        Measure(function="std", column=name, where=inside, name="std_without"),
    ]
    found = {key: plain(value) for key, value in aggregate(dataset, [], measures).iloc[0].items()}
    count, share = int(found["outliers"]), found["outliers"] / found["count"]
    row = {"column": name, "outliers": count, "share": share, **limits}
    row |= {key: found[key] for key in ("mean", "mean_without", "std_without")}

    furthest = found["max"] if found["max"] - high >= low - found["min"] else found["min"]
    numbers = {
        "low": low,
        "high": high,
        "furthest": furthest,
        "mean": found["mean"],
        "rest": found["mean_without"],
    }
    shown = {key: format_cell(value, column_style(dataset, name), language) for key, value in numbers.items()}
    side = (
        "both" if found["min"] < low and found["max"] > high else "above" if found["max"] > high else "below"
    )
    words = {"column": name, "count": format_number(count), "share": format_share(share), **shown}
    keys = [f"outliers_{side}", "outliers_effect"] if count else ["no_outliers"]
    return row, Finding(
        kind="distribution",
        text=join_sentences([say(f"statistics.{key}", language, **words) for key in keys], language),
        title=name,
        facts={"column": name, "outliers": count, **limits},
        rows=rows_query(outside),
    )


def _listed(dataset: Dataset, row: dict[str, Any], language: Language) -> Table:
    name, high = row["column"], (row["mean"] or 0) >= (row["mean_without"] or 0)
    query = Query(filters=_outside(row), sort=[Sort(column=name, descending=high)], limit=_LISTED)
    table = run_query(dataset, query).to_table(language)
    total = row["outliers"] if row["outliers"] > _LISTED else None
    title = say("statistics.outlier_rows", language, column=name)
    return table.model_copy(update={"title": title, "total_rows": total})
