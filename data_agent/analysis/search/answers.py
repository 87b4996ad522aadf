"""Findings about labels that go together, as the answers in a survey do."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from data_agent.analysis.search.contrasts import (
    DRAWN,
    LEAST_EFFECT,
    cross_counts,
    group_bars,
    group_table,
    label_codes,
    overlap,
)
from data_agent.analysis.stats.significance import (
    ChanceBar,
    expected_counts,
    two_proportions,
)
from data_agent.analysis.study.aftermath import follows_outcome, tells_outcome
from data_agent.analysis.study.groups import cross_table
from data_agent.analysis.study.members import against_rest
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.core.results import Finding
from data_agent.language import say
from data_agent.language.formats import format_share
from data_agent.tables.output import label_of, plain
from data_agent.tables.profile import sample
from data_agent.tables.query.conditions import segment_filters
from data_agent.tables.query.spec import Measure

_MOST_LINKS = 3


def answer_findings(
    main: StudiedMetric, outcomes: Sequence[str], columns: Sequence[str], bar: ChanceBar
) -> list[Finding]:
    """Each pair tried has one of the `outcomes` in it."""
    codes = label_codes(sample(main.table), columns)
    tables = {
        (first, second): cross_counts(codes[first], codes[second])
        for first, second in combinations([name for name in columns if codes[name].max() > 0], 2)
        if first in outcomes or second in outcomes
    }
    needed = bar.tried(sum((len(t) - 1) * (t.shape[1] - 1) for t in tables.values() if t.size))
    strength = {
        pair: _residuals(t).max() for pair, t in tables.items() if min(t.shape) > 1 and overlap(t) < 0.5
    }
    found: list[Finding] = []
    told: set[str] = set()
    for pair in sorted(strength, key=lambda pair: -strength[pair])[: 4 * _MOST_LINKS]:
        if strength[pair] < 3 or len(found) == _MOST_LINKS:
            break
        # The outcome is what is told about, and a question is likelier to be one than a trait is.
        by, outcome = sorted(pair, key=lambda name: (name in outcomes, len(name)))
        if outcome not in told and (finding := _answer_link(main, by, outcome, needed)):
            found.append(finding)
            told.add(outcome)
    return found


def _residuals(counts: np.ndarray) -> np.ndarray:
    """How many standard errors each cell lies above independence. Thin cells score 0."""
    expected, total = expected_counts(counts), counts.sum()
    spread = expected * np.outer(1 - counts.sum(axis=1) / total, 1 - counts.sum(axis=0) / total)
    return np.where(expected >= 5, (counts - expected) / np.sqrt(spread), 0)


def _answer_link(main: StudiedMetric, by: str, outcome: str, needed: float) -> Finding | None:
    table, language = cross_table(main.table, by, outcome), main.language
    counts = table.to_numpy()
    # Of two mirrored cells, a yes reads better than a no, and a rare answer says more than a common one.
    liked = [plain(label) is True for label in table.columns] - counts.sum(axis=0) / counts.sum()
    scores = _residuals(counts).round(6) + 1e-7 * liked
    row, column = np.unravel_index(scores.argmax(), counts.shape)
    hits, sizes = counts[:, column], counts.sum(axis=1)
    both = [hits[row], hits.sum() - hits[row]], [sizes[row], sizes.sum() - sizes[row]]
    segment, answer = {by: plain(table.index[row])}, plain(table.columns[column])
    given = sample(main.table)[outcome]
    gave = given.isin([answer]).astype(float).where(given.notna())
    if tells_outcome(main.table.card, outcome) and follows_outcome(sample(main.table)[by], gave.to_numpy()):
        return None
    verdict = against_rest(main.table, gave, by, segment[by]).applied(two_proportions(*both))
    if verdict.p_value >= needed or verdict.effect < LEAST_EFFECT:
        return None
    words = {
        "where": main.condition(by, segment[by]),
        "label": label_of(segment[by], language),
        "question": main.called(outcome),
        "answer": label_of(answer, language),
        "share": format_share(both[0][0] / both[1][0]),
        "rest": format_share(both[0][1] / both[1][1]),
        "count": f"{sizes[row]:,.0f}",
        "column": main.called(by),
    }
    asked = [main.called(name).startswith("“") for name in (by, outcome)]
    shape = "_answers" if all(asked) else "_answer" if asked[1] else ""
    title = main.say(f"findings.link_title{'_answer' * asked[1]}", **words)
    metric = main.of(Measure(), say("findings.link_share", language, **words), [outcome])
    order = np.argsort(-np.where(np.arange(len(sizes)) == row, np.inf, sizes), kind="stable")[:DRAWN]
    order = order[np.argsort(-(hits / sizes)[order], kind="stable")]
    shares = pd.Series((hits / sizes)[order], [label_of(label, language) for label in table.index[order]])
    chart = group_bars(metric, title, shares, label_of(table.index[row], language), by, len(sizes))
    evidence = group_table(metric, by, shares, sizes[order].tolist())
    return Finding(
        kind="difference",
        title=title,
        text=main.say(f"findings.link{shape}", **words),
        facts={"segment": segment, "columns": [outcome], "answer": answer, "p_value": verdict.p_value}
        | {"share": float(hits[row] / sizes[row]), "share_otherwise": float(both[0][1] / both[1][1])},
        weight=float((verdict.gap or 0) * sizes[row] / sizes.sum()),
        chart=chart.model_copy(update={"y_style": "share"}),
        evidence=evidence.model_copy(update={"styles": {evidence.columns[1]: "share"}}),
        method=say("findings.link_method", language),
        rows=rows_query(segment_filters({**segment, outcome: answer})),
    )
