"""A survey: NPS, answers on ordered scales, and answers with several choices."""

import re
from dataclasses import replace
from functools import partial

import pandas as pd

from data_agent.analysis.layouts.questions import MultipleChoice, Scale, Survey, find_survey
from data_agent.analysis.parts.promoters import key_driver_finding, nps_by_finding, nps_finding, standing
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.stats.significance import ALPHA
from data_agent.analysis.study.cases import (
    UNASKED_ALPHA,
    floats,
    in_memory,
    local_rows,
    split_columns,
    unfiltered,
)
from data_agent.analysis.study.groups import MOST_GROUPS, cross_table, for_each_group
from data_agent.analysis.study.members import telling_split
from data_agent.analysis.study.subjects import chosen_method
from data_agent.analysis.wording.narrator import Narrator
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome
from data_agent.language import Language, join_sentences, join_words
from data_agent.language.formats import format_share
from data_agent.language.text import list_choices
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import labels
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.spec import Condition, Group, Measure

METHODS = ("nps", "drivers", "scales", "options")
_MOST_QUESTIONS = 15
_MOST_CHARTS = 4
_GRID_ITEM = re.compile(r".{12,}[\[(（]([^\[\]()（）]+)[\])）]\s*$")


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    method, named = chosen_method(request, METHODS), [n for n in request.columns if n not in request.by]
    named = [] if method == "drivers" and len(named) < 3 else named
    survey = find_survey(unfiltered(dataset), named, wants_nps=method == "nps")
    if request.target and dataset.column(request.target).is_numeric:
        scales = [scale for scale in survey.scales if scale.column != request.target]
        survey = (
            replace(survey, recommend=request.target, scales=scales)
            if method in ("nps", "drivers")
            else survey
        )
    if not survey.columns or (method == "nps" and not survey.recommend):
        raise DataAgentError(
            "survey.no_nps" if method == "nps" else "survey.no_questions", choices=list_choices(dataset.names)
        )
    answer = partial(
        _answer, survey=survey, by=next(iter(request.by), None), method=method, language=language
    )
    return for_each_group(dataset, request.by[1:], language, answer)


def unasked(dataset: Dataset, language: Language) -> list[Finding]:
    survey, narrator = find_survey(dataset, []), Narrator(dataset, language, "survey")
    worded = [scale for scale in survey.scales if dataset.column(scale.column).type == "text"]
    is_survey = survey.recommend or len(worded) > 1 or dataset.card.row_concept in ("response", "respondent")
    if not is_survey:
        return []
    found, described = [], None
    if column := survey.recommend:
        local = in_memory(dataset)
        bands = standing(floats(local_rows(local)[column]))
        columns = split_columns(dataset, survey.columns)
        by = telling_split(local, bands, columns, UNASKED_ALPHA)
        found = [nps_finding(narrator, column), nps_by_finding(narrator, column, by) if by else None]
        if columns and not by and (scores := nps_by_finding(narrator, column, columns[0])):
            # Each market's score is looked for even where none stands apart. It claims nothing.
            text = scores.text.removesuffix(narrator.say("overlap")).rstrip()
            text = join_sentences([text, narrator.say("could_be_chance")], language)
            described = scores.model_copy(update={"kind": "distribution", "text": text, "recommendation": ""})
    found += [key_driver_finding(narrator, survey, _names(narrator, survey), UNASKED_ALPHA)]
    if sum(map(bool, found)) < 3:
        found += [
            *_scale_findings(narrator, survey, None)[:1],
            *(_options(narrator, one, None) for one in survey.choices[:1]),
        ]
    return list(filter(None, [*found, described]))


def _answer(
    dataset: Dataset, survey: Survey, by: str | None, method: str | None, language: Language
) -> Outcome:
    narrator, column = Narrator(dataset, language, "survey"), survey.recommend
    found: list[Finding | None] = []
    if column and method in (None, "nps"):
        found += [nps_by_finding(narrator, column, by) if by else None, nps_finding(narrator, column)]
    if method == "drivers" or not (method or by):
        found += [key_driver_finding(narrator, survey, _names(narrator, survey), ALPHA)]
    if method in (None, "scales"):
        found += _scale_findings(narrator, survey, by)
    if method in (None, "options"):
        found += [_options(narrator, one, by) for one in survey.choices[:_MOST_CHARTS]]
    findings = list(filter(None, found))
    what = narrator.say(f"what_{method or 'all'}")
    what = narrator.say("specialists.by", what=what, column=by) if by else what
    return narrator.outcome(
        what, findings, **({} if findings else {"answer": narrator.say(f"none_{method or 'nps'}")})
    )


def _names(narrator: Narrator, survey: Survey) -> dict[str, str]:
    """A question in a grid goes by its own part of the header."""
    parts = {
        name: found[1] if (found := _GRID_ITEM.match(name)) else narrator.name(name).strip("“”")
        for name in survey.columns
    }
    return parts if len(set(parts.values())) == len(parts) else {name: name for name in parts}


def _families(scales: list[Scale]) -> list[list[Scale]]:
    """Largest first. A question joins the first whose answers include all of its own."""
    families: dict[str, list[Scale]] = {}
    for scale in sorted(scales, key=lambda scale: -len(scale.points)):
        heads = (family[0] for family in families.values())
        head = next((one for one in heads if scale.points.items() <= one.points.items()), scale)
        families.setdefault(head.column, []).append(scale)
    return sorted(families.values(), key=len, reverse=True)


def _scale_findings(narrator: Narrator, survey: Survey, by: str | None) -> list[Finding]:
    """Questions on the same scale share a chart. With `by`, each has its own, with a bar for each group."""
    dataset, names = narrator.dataset, _names(narrator, survey)
    if by:
        tables = ((scale, cross_table(dataset, by, scale.column)) for scale in survey.scales[:_MOST_CHARTS])
        parts = [
            ([scale], table.loc[table.sum(axis=1).nlargest(MOST_GROUPS).index]) for scale, table in tables
        ]
    else:
        families = _families(survey.scales)
        parts = [
            (
                family,
                pd.DataFrame([labels(dataset, s.column) for s in family], [names[s.column] for s in family]),
            )
            for family in families[:_MOST_CHARTS]
        ]
    return list(filter(None, (_scales(narrator, family, counts, names, by) for family, counts in parts)))


def _scales(
    narrator: Narrator, family: list[Scale], counts: pd.DataFrame, names: dict[str, str], by: str | None
) -> Finding | None:
    scale, columns = family[0], [one.column for one in family]
    counts = counts.reindex(columns=list(scale.points)).fillna(0)
    counts = counts[counts.sum(axis=1) > 0]
    if counts.empty:
        return None
    shares = counts.div(counts.sum(axis=1), axis=0)
    top = shares[scale.top_two].sum(axis=1).sort_values(ascending=False, kind="stable")
    shares, answers = (
        shares.reindex(top.index),
        join_words(map(narrator.label, scale.top_two), narrator.language),
    )
    words = {"best": narrator.label(top.index[0]), "worst": narrator.label(top.index[-1]), "answers": answers}
    words |= {
        "high": format_share(top.iloc[0]),
        "low": format_share(top.iloc[-1]),
        "question": names[scale.column],
    }
    shape = "groups" if by else "several" if len(top) > 1 else "one"
    title = narrator.sentence(f"scale_chart_{shape}", column=narrator.name(by or scale.column), **words)
    drawn = shares if len(shares) <= _MOST_QUESTIONS else pd.concat([shares.head(7), shares.tail(8)])
    table = {
        (by, "label") if by else narrator.heading("question"): top.index,
        narrator.heading("top_two", "share"): top,
    }
    table |= {narrator.heading("size"): counts.sum(axis=1).reindex(top.index)}
    table |= {(narrator.label(answer), "share"): shares[answer] for answer in shares}
    weakest = next(one for one in family if by or names[one.column] == top.index[-1])
    return narrator.finding(
        narrator.say(f"scale_title_{shape}", **words),
        narrator.say(f"scale_{shape}", **words),
        columns,
        {"top_two": dict(zip(map(narrator.label, top.index), top, strict=True))},
        [weakest.answered, Condition(column=weakest.column, op="in", values=scale.top_two, negate=True)],
        weight=0.3,
        chart=narrator.chart(
            "bar",
            title,
            [narrator.series(drawn[answer], narrator.label(answer)) for answer in drawn],
            [by, *columns],
            y_style="share",
            stack=True,
            leanings=list(scale.points.values()),
            note=narrator.say("ends_only", count=len(shares)) * (len(drawn) < len(shares)),
        ),
        evidence=narrator.table(title, table, [by] if by else []),
    )


def _options(narrator: Narrator, question: MultipleChoice, by: str | None) -> Finding | None:
    tests = [question.answered, *question.options.values()]
    measures = [Measure(where=[test], name=f"__{at}") for at, test in enumerate(tests)]

    def shares(groups: list[str]) -> pd.DataFrame:
        cells = aggregate(narrator.dataset, [Group(column=name) for name in groups], measures)
        cells = cells.astype(dict.fromkeys(groups, object)).set_index(groups) if groups else cells
        cells = cells[cells["__0"] > 0].astype(float).nlargest(MOST_GROUPS, "__0")
        return (
            cells.iloc[:, 1:]
            .div(cells["__0"], axis=0)
            .set_axis(list(question.options), axis=1)
            .assign(__size__=cells["__0"])
        )

    whole = shares([])
    if whole.empty:
        return None
    size, chosen = whole.pop("__size__").iloc[0], whole.iloc[0].sort_values(ascending=False, kind="stable")
    name = narrator.name(question.name).strip("“”")
    items = (
        narrator.say("option", name=option, share=format_share(share))
        for option, share in chosen.head(3).items()
    )
    words = {"question": name, "items": join_words(items, narrator.language), "size": f"{size:,.0f}"}
    words |= {"best": str(chosen.index[0]), "high": format_share(chosen.iloc[0])}
    columns = {
        narrator.heading("option_heading"): chosen.index,
        narrator.heading("size"): (chosen * size).round(),
    }
    columns[narrator.heading("share", "share")] = chosen
    drawn = [narrator.series(chosen.head(_MOST_QUESTIONS))]
    text = [narrator.say("options", **words)]
    if by:
        groups = shares([by])[chosen.index]
        widest = groups[(groups.max() - groups.min()).idxmax()]
        ends = {
            "most": narrator.label(widest.idxmax()),
            "least": narrator.label(widest.idxmin()),
            "name": widest.name,
        }
        text += [
            narrator.say(
                "options_by", high=format_share(widest.max()), low=format_share(widest.min()), **ends
            )
        ]
        columns |= {(narrator.label(label), "share"): row for label, row in groups.iterrows()}
        drawn = [narrator.series(groups[option], str(option)) for option in chosen.index[:_MOST_QUESTIONS]]
    return narrator.finding(
        narrator.say("options_title", **words),
        join_sentences(text, narrator.language),
        question.columns,
        {"options": chosen.to_dict()},
        [question.options[str(chosen.index[0])]],
        weight=0.1,
        chart=narrator.chart(
            "heatmap" if by else "bar",
            name,
            drawn,
            [by, *question.columns],
            y_style="share",
            note=narrator.say("several"),
        ),
        evidence=narrator.table(name, columns, question.columns[:1]),
    )
