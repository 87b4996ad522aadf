"""Linear regression, with its diagnostics, in plain words."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.stats.linear_model import Model, ModelTerm, design_terms, diagnose, fit_model
from data_agent.analysis.stats.significance import ALPHA
from data_agent.analysis.study.groups import for_each_group, splits
from data_agent.analysis.study.members import member_notes, with_members
from data_agent.analysis.study.subjects import named_columns, numeric_columns, sample_notes
from data_agent.analysis.wording.tables import heading, result_table
from data_agent.charts.spread import MOST_POINTS
from data_agent.core.chart import Chart, Series
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome, Table
from data_agent.language import Language, join_sentences, join_words, say
from data_agent.language.formats import format_number, format_p_value, format_share
from data_agent.tables.dataset import Dataset

FIT_ROWS = 200_000
_USUAL_PREDICTORS = 10
_SPLIT_SEED = 42
_TOLD = 3


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    """With no `target`, the first column is explained by the rest."""
    named = named_columns(request)
    target = numeric_columns(dataset, named[:1])[0]
    predictors = (
        named[1:] or [name for name in numeric_columns(dataset, []) if name != target][:_USUAL_PREDICTORS]
    )
    if not predictors:
        raise DataAgentError("regression.no_predictors", target=target)
    by = [name for name in splits(dataset, request.by, [target, *predictors]) if name != target]
    predictors = [name for name in predictors if name not in by] or predictors
    explain = partial(_explain, target=target, predictors=predictors, request=request, language=language)
    return for_each_group(dataset, by, language, explain)


def _explain(
    dataset: Dataset, target: str, predictors: list[str], request: AnalysisRequest, language: Language
) -> Outcome:
    read, members = with_members(dataset, [target, *predictors], FIT_ROWS)
    rows, members = read.dropna(), replace(members, coverage=1).among(read.notna().all(axis=1).to_numpy())
    actual, design = (
        rows[target].to_numpy(),
        design_terms(rows[predictors], request.degree, request.intercept),
    )
    if len(rows) > 1 and not np.ptp(actual):
        raise DataAgentError("statistics.constant", column=target, value=format_number(float(actual[0])))
    held = np.zeros(len(rows), bool)
    held[
        np.random.RandomState(_SPLIT_SEED).permutation(len(rows))[
            : math.ceil(len(rows) * (request.test_share or 0))
        ]
    ] = True
    model = fit_model(
        actual[~held], {term: values[~held] for term, values in design.items()}, members.among(~held)
    )
    fit, fitted = model.fit, model.predict(design)

    figures, doubts = diagnose(model)
    quality = {
        "count": int(fit.nobs),
        "r_squared": fit.rsquared,
        "adjusted_r_squared": fit.rsquared_adj,
        "rmse": math.sqrt(fit.ssr / fit.nobs),
        "residual_std": math.sqrt(fit.mse_resid),
        "f": None if model.exact else fit.fvalue,
        "p_value": model.p_value,
    }
    words = {"target": target, "predictors": join_words(predictors, language)}
    explains = "exact" if model.exact else "explains" if model.p_value < ALPHA else "explains_nothing"
    lead = say(
        f"regression.{explains}",
        language,
        share=format_share(max(fit.rsquared, 0)),
        r_squared=f"{fit.rsquared:.3f}",
        rmse=format_number(quality["rmse"]),
        p=format_p_value(quality["p_value"]),
        count=f"{quality['count']:,}",
        **words,
    )
    lines = [lead, *_effects(dataset, model, target, language)]
    p_styles = dict.fromkeys(("jarque_bera_p", "breusch_pagan_p"), "p_value")
    tables = [
        _coefficients(model, language),
        result_table([quality], language, title=say("regression.fit", language)),
        *(
            [result_table([figures], language, title=say("regression.checks", language), styles=p_styles)]
            if figures
            else []
        ),
    ]
    if request.method == "fit":  # how well it fits was asked for, and not what the terms are
        tables.insert(0, tables.pop(1))
    if held.any():
        test = _tested(actual[held], fitted[held])
        tables.insert(0, result_table([test], language, title=say("regression.test", language)))
        shown = {key: format_number(value) for key, value in test.items()}
        lines.insert(0, say("regression.tested", language, **shown))

    notes = sample_notes(dataset, language, limit=FIT_ROWS) + [
        say(f"regression.{d}", language) for d in doubts
    ]
    notes += member_notes(model.design, fit.f_pvalue, language) if not model.exact else []
    if len(rows) < len(read):
        notes.append(say("regression.gaps", language, count=f"{len(read) - len(rows):,}"))
    if model.dropped:
        notes.append(
            say("regression.dropped", language, terms=join_words((t.name for t in model.dropped), language))
        )
    if not request.intercept:
        notes.append(say("regression.uncentred", language))
    what = say("regression.what", language, **words)
    facts = {**quality, **figures, "coefficients": model.coefficients.tolist()}
    finding = Finding(kind="correlation", text=lead, title=what, facts={"target": target, **quality})
    return Outcome(
        summary=what,
        understood_as=what,
        answer=join_sentences(lines, language),
        table=tables[0],
        details=tables[1:],
        charts=[_chart(rows, target, predictors, fitted, language)],
        findings=[finding] if quality["p_value"] < ALPHA else [],
        notes=notes,
        methods=[say("regression.method", language)],
        limits=[say("correlation.not_cause", language)],
        facts={key: value for key, value in facts.items() if value is not None},
    )


def _tested(actual: np.ndarray, fitted: np.ndarray) -> dict[str, float | None]:
    mse = float(np.mean((actual - fitted) ** 2))
    return {
        "count": len(actual),
        "mse": mse,
        "rmse": math.sqrt(mse),
        "mae": float(np.mean(np.abs(actual - fitted))),
        "r_squared": float(1 - mse / actual.var()) if actual.var() else None,
    }


def _name(term: ModelTerm, language: Language) -> str:
    return term.name if term.column else heading("intercept", language)


def _coefficients(model: Model, language: Language) -> Table:
    rows = [
        {"term": _name(term, language), "coefficient": value, "std_error": error}
        | {"p_value": None if model.exact else p_value}
        for term, value, error, p_value in zip(
            model.terms, model.coefficients, model.errors, model.p_values, strict=True
        )
    ]
    labelled = [term.column for term in model.terms if term.column and term.level is not None]
    sources = {"term": labelled[0]} if labelled else {}
    return result_table(rows, language, title=say("regression.coefficients", language), sources=sources)


def _effects(dataset: Dataset, model: Model, target: str, language: Language) -> list[str]:
    """The equation, if it is short, and the clearest terms in words."""
    terms = [(at, term) for at, term in enumerate(model.terms) if term.column]
    lines = []
    if len(terms) == 1 or (len({term.column for _, term in terms}) == 1 and terms[0][1].level is None):
        parts = [
            f"{'−' if value < 0 else '+'} {_digits(abs(value))}{f' × {term.name}' if term.column else ''}"
            for term, value in zip(model.terms, model.coefficients, strict=True)
        ]
        lines.append(
            say("regression.equation", language, target=target, terms=" ".join(parts).removeprefix("+ "))
        )
    if model.exact:
        return lines
    curved = {term.column for _, term in terms if term.power > 1}
    clear = [(at, term) for at, term in terms if model.p_values[at] < ALPHA]
    told = [
        (at, term)
        for at, term in clear
        if term.column not in curved and (term.level is None or term.reference)
    ]
    for at, term in sorted(told, key=lambda pair: -abs(model.fit.tvalues[pair[0]]))[:_TOLD]:
        # "For each extra 1" would mislead about a column that never moves that far.
        reach = np.ptp(model.fit.model.exog[:, at]) * model.scales[at]
        step = min(10.0 ** math.floor(math.log10(reach) + 1e-9), 1) if reach else 1
        value, margin = step * model.coefficients[at], step * model.margin(at)
        kind = dataset.column(term.column or "").type
        key = "label" if term.level else {"datetime": "day", "boolean": "flag"}.get(kind, "unit")
        low, high = _digits(abs(value) - margin), _digits(abs(value) + margin)
        lines.append(
            say(
                f"regression.effect_{key}",
                language,
                column=term.column,
                level=term.level,
                step=_digits(step),
                reference=term.reference,
                target=target,
                size=_digits(abs(value)),
                way=say("regression.higher" if value > 0 else "regression.lower", language),
                interval=say("statistics.interval", language, low=low, high=high),
            )
        )
    several = len({term.column for _, term in terms}) > 1
    unclear = dict.fromkeys(
        str(t.column) for _, t in terms if t.column not in {term.column for _, term in clear}
    )
    if several and told:
        lines.append(say("regression.others_equal", language))
    if several and clear and unclear:
        lines.append(say("regression.unclear", language, columns=join_words(unclear, language)))
    return lines


def _digits(value: float) -> str:
    """Four significant digits, since a coefficient may be multiplied by a large number."""
    return (
        format_number(value)
        if value >= 100
        else np.format_float_positional(value, 4, fractional=False, trim="-")
    )


def _chart(
    rows: pd.DataFrame, target: str, predictors: list[str], fitted: np.ndarray, language: Language
) -> Chart:
    """The fitted line over its one predictor, or else actual against fitted values."""
    alone = len(predictors) == 1 and rows[predictors[0]].dtype.kind == "f"
    points = pd.DataFrame(
        {"x": rows[predictors[0]] if alone else fitted, "y": rows[target], "fitted": fitted}
    )
    shown = points.sample(min(len(points), MOST_POINTS), random_state=0).sort_values("x")
    line = shown.drop_duplicates("x")
    line = line.iloc[np.unique(np.linspace(0, len(line) - 1, 200).astype(int))]
    x_label = predictors[0] if alone else say("regression.fitted", language, target=target)
    sampled = say("charts.sample", language, shown=f"{len(shown):,}", count=f"{len(points):,}")
    return Chart(
        kind="scatter",
        title=say("charts.against", language, x=x_label, y=target),
        series=[
            Series(name=heading("actual", language), x=shown["x"].tolist(), y=shown["y"].tolist()),
            Series(
                name=say("regression.fit", language),
                x=line["x"].tolist(),
                y=line["fitted"].tolist(),
                role="estimate",
            ),
        ],
        columns=[*predictors, target],
        x_label=x_label,
        y_label=target,
        note=sampled if len(shown) < len(points) else "",
    )
