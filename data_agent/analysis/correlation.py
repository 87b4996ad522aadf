"""How strongly columns go together."""

from functools import partial
from itertools import combinations

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.stats.association import (
    FEWEST_PAIRS,
    allowing_for_members,
    associations,
    label_association,
)
from data_agent.analysis.stats.significance import ALPHA, holm
from data_agent.analysis.study.groups import for_each_group, splits
from data_agent.analysis.study.members import member_keys, member_notes, with_members
from data_agent.analysis.study.subjects import (
    MOST_LABELS,
    ROW_LIMIT,
    chosen_method,
    is_quantity,
    named_columns,
    numeric_columns,
    sample_notes,
)
from data_agent.analysis.wording.association import (
    association_finding,
    association_heatmap,
    association_words,
    pair_chart,
)
from data_agent.analysis.wording.tables import result_table
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Outcome
from data_agent.language import Language, join_words, say
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import labels
from data_agent.tables.roles import ranked_measures, segments

METHODS = ("pearson", "spearman", "kendall", "cramers_v")
_MOST_VALUES = 20_000_000  # held at once, so a wide table is sampled sooner
_LISTED = 10
_TOLD = 3


class _NoPairs(DataAgentError):
    """No two of the columns vary together over enough rows."""


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    method = chosen_method(request, METHODS) or "pearson"
    named = named_columns(request)
    names = named
    if len(named) < 2:
        by_labels = method == "cramers_v" or len({*named, *(c.name for c in ranked_measures(dataset))}) < 2
        usual = [c.name for c in segments(dataset)[:_LISTED]] if by_labels else numeric_columns(dataset, [])
        usual += [c.name for c in ranked_measures(dataset)] if by_labels and method != "cramers_v" else []
        names = [name for name in dict.fromkeys(named + usual) if name not in request.by]
    if len(names) < 2:
        raise DataAgentError("correlation.needs_two", table=dataset.name)
    numbers = [name for name in names if method != "cramers_v" and is_quantity(dataset, name)]
    for name in names:
        if name not in numbers and len(labels(dataset, name)) > MOST_LABELS:
            raise DataAgentError("statistics.too_many_labels", column=name, limit=MOST_LABELS)
    focus = request.target or (named[0] if len(named) == 1 else None)
    study = partial(_study, names=names, numbers=numbers, focus=focus, method=method, language=language)
    try:
        return for_each_group(dataset, splits(dataset, request.by, numbers), language, study)
    except _NoPairs as reason:
        # That there is no correlation to give is a fact about the data, and so is the answer.
        what = say("correlation.what", language, columns=join_words(names, language))
        facts = {"coefficient": None, "p_value": None, "significant": False}
        return Outcome(summary=what, understood_as=what, answer=reason.render(language), facts=facts)


def _study(
    dataset: Dataset, names: list[str], numbers: list[str], focus: str | None, method: str, language: Language
) -> Outcome:
    limit = min(ROW_LIMIT, _MOST_VALUES // max(len(numbers), 1))
    found = associations(dataset, numbers, method, limit) if len(numbers) > 1 else []
    mixed = [
        pair for pair in combinations(names, 2) if not set(pair) <= set(numbers) and focus in (None, *pair)
    ]
    found += filter(None, (label_association(dataset, *pair, numbers) for pair in mixed))
    links = sorted(
        (a for a in found if focus in (None, a.first, a.second)), key=lambda a: -abs(a.coefficient)
    )
    if not links:
        raise _NoPairs("correlation.no_pairs", columns=", ".join(names), least=FEWEST_PAIRS)

    plain_p_value = links[0].p_value
    if member_keys(dataset):
        read, members = with_members(dataset, names)
        links = [allowing_for_members(link, read, members) for link in links]
    adjusted = holm([link.p_value for link in links])
    rows = [
        {
            "column": link.first,
            "other_column": link.second,
            "method": say(f"correlation.{link.method}", language),
        }
        | {"coefficient": link.coefficient, "p_value": link.p_value, "count": link.count}
        for link in links
    ]
    real = [link for link, p_value in zip(links, adjusted, strict=True) if p_value < ALPHA]
    findings = [association_finding(dataset, link, language, charted=False) for link in real[:_TOLD]]
    answer = "\n".join(finding.text for finding in findings)
    notes = sample_notes(dataset, language, limit=limit) if len(numbers) > 1 else []
    notes += member_notes(links[0].design, plain_p_value, language)
    if not real:
        key = "unclear" if len(links) == 1 else "none_clear"
        answer = say(
            f"correlation.{key}", language, pairs=len(links), **association_words(links[0], language)
        )
    if len(links) == 1 and links[0].method == "pearson":
        (ranked,) = associations(dataset, [links[0].first, links[0].second], "spearman", limit)
        if abs(ranked.coefficient - links[0].coefficient) > 0.2 and ranked.count >= 20:
            notes.append(say("correlation.ranks_differ", language, value=f"{ranked.coefficient:.2f}"))
    if len(links) > _LISTED:
        notes.append(say("correlation.strongest", language, shown=_LISTED, count=len(links)))

    what = say("correlation.what", language, columns=join_words([focus] if focus else names, language))
    charts = [association_heatmap(names, found, language)] if len(links) > 1 and not focus else []
    return Outcome(
        summary=what,
        understood_as=what,
        answer=answer,
        table=result_table(rows[:_LISTED], language),
        charts=[*charts, pair_chart(dataset, links[0], language)],
        findings=findings,
        notes=notes,
        methods=[
            say(
                "correlation.method",
                language,
                methods=join_words(dict.fromkeys(str(row["method"]) for row in rows), language),
            )
        ],
        limits=[say("correlation.not_cause", language)],
        facts={"coefficient": links[0].coefficient, "p_value": links[0].p_value, "significant": bool(real)},
    )
