"""What free text is about: its commonest phrases, and how each goes with a rating or an outcome."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from data_agent.analysis.layouts.names import is_named, names_concept
from data_agent.analysis.layouts.questions import find_survey
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.stats.dependence import Members
from data_agent.analysis.stats.phrases import SharedPhrase, find_themes
from data_agent.analysis.stats.significance import ALPHA, holm
from data_agent.analysis.study.cases import UNASKED_ALPHA, in_memory, local_rows, unfiltered
from data_agent.analysis.study.groups import for_each_group
from data_agent.analysis.study.members import members_in
from data_agent.analysis.study.outcomes import Target, asked_target, card_target, column_target
from data_agent.analysis.wording.narrator import Narrator
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome
from data_agent.language import Language, join_sentences, join_words, vocabulary
from data_agent.language.formats import format_share
from data_agent.language.text import HAN, capitalised, display_width, list_choices, shorten
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import profile
from data_agent.tables.query.spec import Condition

_ASKED_ROWS = 20_000
_UNASKED_ROWS = 2000
_MOST_THEMES = 10
_FEWEST_TEXTS = 20
_FEWEST_TO_TEST = 10
_MOST_LISTED = 300


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    narrator, whole = Narrator(dataset, language, "themes"), unfiltered(dataset)
    named = [name for name in request.columns if dataset.column(name).type == "text"]
    column = next(iter(named), None) or _prose_column(whole, asked=True)
    if column is None:
        raise DataAgentError("themes.no_text", choices=list_choices(dataset.names))
    others = [name for name in request.columns if name != column]
    target = asked_target(narrator, request) or (
        column_target(narrator, others[0]) if others else _rating(narrator, whole)
    )
    return for_each_group(
        dataset, request.by, language, partial(_answer, column=column, target=target, language=language)
    )


def unasked(dataset: Dataset, language: Language) -> list[Finding]:
    column, narrator = _prose_column(dataset, asked=False), Narrator(dataset, language, "themes")
    is_about_money = any(metric.style == "money" for metric in dataset.card.metrics[:1])
    if (
        column is None
        or is_named(column, "product")
        or (is_about_money and names_concept(column, "description"))
    ):
        return []  # what was bought or built is nobody's opinion
    local = in_memory(dataset, _UNASKED_ROWS)
    found = _themes(narrator, local, column, _rating(narrator, dataset), UNASKED_ALPHA)
    return [found] if found and 0.04 <= found.facts["counts"][0] / found.facts["texts"] <= 0.7 else []


def _answer(dataset: Dataset, column: str, target: Target | None, language: Language) -> Outcome:
    narrator = Narrator(dataset, language, "themes")
    found = _themes(narrator, in_memory(dataset, _ASKED_ROWS), column, target, ALPHA)
    what = narrator.say("what", column=narrator.name(column))
    if found is None:
        return narrator.outcome(what, [], answer=narrator.say("none", column=narrator.name(column)))
    return narrator.outcome(what, [found], limits=[narrator.say("limit")])


def _prose_column(dataset: Dataset, *, asked: bool) -> str | None:
    """The text that reads most like sentences. Names of products and places have few filler words."""
    rows, counts, scores = local_rows(in_memory(dataset)), profile(dataset), {}
    markers = frozenset(vocabulary("analyses")["sentence_words"].split())
    for column in dataset.with_role("text", "category"):
        if column.type != "text" or counts[column.name].distinct < (3 if asked else 10):
            continue
        texts = rows[column.name].dropna().head(200).astype(str).tolist()
        if (
            len(texts) < (3 if asked else _FEWEST_TEXTS)
            or np.mean([display_width(text) for text in texts]) < 12
        ):
            continue
        filled = np.mean(
            [not markers.isdisjoint(text if HAN.search(text) else text.casefold().split()) for text in texts]
        )
        is_named = names_concept(column.name, "comment", "review", "feedback") or column.name.endswith(
            ("?", "？")
        )
        varied = counts[column.name].distinct > 30
        is_long = column.role == "text" or np.mean([display_width(text) for text in texts]) > 30
        if (
            (asked and (is_named or is_long or filled > 0.2))
            or (filled > 0.25 and is_named)
            or (filled > 0.6 and varied)
        ):
            scores[column.name] = filled + 0.5 * is_named + 0.2 * varied
    chosen = (
        {name for one in find_survey(dataset, list(scores)).choices for name in one.columns}
        if scores
        else set()
    )
    return max((name for name in scores if name not in chosen), key=scores.__getitem__, default=None)


def _rating(narrator: Narrator, whole: Dataset) -> Target | None:
    survey = find_survey(whole, [])
    numbers = [scale.column for scale in survey.scales if whole.column(scale.column).is_numeric]
    if survey.recommend:
        return Target(narrator.say("score"), survey.recommend, good="high")
    return column_target(narrator, numbers[0]) if numbers else card_target(narrator)


def _themes(
    narrator: Narrator, local: Dataset, column: str, target: Target | None, alpha: float
) -> Finding | None:
    codes, distinct = pd.factorize(local_rows(local)[column])
    texts, sizes = [str(text) for text in distinct], np.bincount(codes[codes >= 0], minlength=len(distinct))
    themes = find_themes(texts, sizes, _MOST_THEMES)
    if not themes:
        return None
    phrases = [theme.phrase for theme in themes]
    counts = pd.Series([int(sizes[theme.texts].sum()) for theme in themes], phrases)
    told = (
        narrator.say("item", phrase=phrase, count=f"{count:,}", share=format_share(count / sizes.sum()))
        for phrase, count in counts.head(3).items()
    )
    words = {
        "column": narrator.name(column),
        "size": f"{sizes.sum():,}",
        "items": join_words(told, narrator.language),
    }
    text, lead = [narrator.say("commonest", **words)], 0
    columns = {narrator.heading("theme"): phrases, narrator.heading("count"): counts}
    columns[narrator.heading("share", "share")] = counts / sizes.sum()
    facts = {"themes": phrases, "counts": counts.tolist(), "texts": sizes.sum(), "linked": []}
    bars, advice = [narrator.series(counts)], ""
    if target:
        links = _links(themes, codes, target.values(local), members_in(local, local_rows(local)))
        columns |= {(capitalised(target.name), target.style): links["level"]}
        columns |= {narrator.heading("drivers.rest", target.style): links["rest"]}
        real = links[links["p_value"] < alpha]
        facts["linked"] = [phrases[at] for at in real.index]
        if len(real):
            sign = 1 if target.good == "low" or (target.is_rate and not target.good) else -1
            harm = sign * (real["level"] - real["rest"]) * counts.to_numpy()[real.index]
            lead = int(harm.idxmax() if harm.max() > 0 else harm.idxmin())
            shown = {name: target.show(narrator, links[name][lead]) for name in ("level", "rest")}
            shown |= {"phrase": phrases[lead], "name": target.name, "count": f"{counts.iloc[lead]:,}"}
            text.append(narrator.say("link", **shown))
            if harm.max() > 0 and target.good:
                advice = narrator.say("advice", **shown)
                bars.append(narrator.series(counts.iloc[harm.index[harm > 0]], role="highlight"))
    columns[narrator.heading("example")] = [_example(theme, texts, sizes) for theme in themes]
    title, holders = narrator.say("what", **words), themes[lead].texts
    is_whole = local.rows == narrator.dataset.rows and len(holders) <= _MOST_LISTED
    listed = (
        {"op": "in", "values": [texts[at] for at in holders]}
        if is_whole
        else {"op": "contains", "value": phrases[lead]}
    )
    note = narrator.say("marked", name=target.name) if target and len(bars) > 1 else ""
    evidence = narrator.table(title, columns, [column])
    return narrator.finding(
        narrator.say("title", phrase=phrases[0]),
        join_sentences([*text, *narrator.sampled(local, narrator.dataset)], narrator.language),
        [column],
        facts,
        [Condition.model_validate({"column": column, **listed})],
        weight=0.25 if facts["linked"] else 0.05,
        chart=narrator.chart("bar", title, bars, [column], y_label=narrator.say("count"), note=note),
        evidence=evidence.model_copy(update={"sources": {**evidence.sources, evidence.columns[-1]: column}}),
        recommendation=advice,
    )


def _links(
    themes: list[SharedPhrase], codes: np.ndarray, values: np.ndarray, members: Members
) -> pd.DataFrame:
    """Each theme's rows against the other rows that have a text."""
    known = (codes >= 0) & ~np.isnan(values)
    codes, values, rows = codes[known], values[known], []
    for theme in themes:
        inside = np.isin(codes, theme.texts)
        level, rest = (part.mean() if len(part) else np.nan for part in (values[inside], values[~inside]))
        p_value = 1.0
        if min(inside.sum(), (~inside).sum()) >= _FEWEST_TO_TEST and values.var():
            # The larger of the two spreads, since a few rows understate their own.
            spread = max(values[inside].var(), values.var()) / inside.sum() + values.var() / (~inside).sum()
            p_value = float(2 * special.stdtr(inside.sum() - 1, -abs(level - rest) / spread**0.5))
            p_value = members.among(known).of_groups(pd.Series(values), inside * 1).p_value(p_value)
        rows.append((level, rest, p_value))
    links = pd.DataFrame(rows, columns=["level", "rest", "p_value"])
    return links.assign(p_value=holm(links["p_value"].tolist()))


def _example(theme: SharedPhrase, texts: list[str], sizes: np.ndarray) -> str:
    """The commonest text or, of those that come once, one of a readable length."""
    return shorten(
        texts[max(theme.texts, key=lambda at: (sizes[at], -abs(display_width(texts[at]) - 60)))], 120
    )
