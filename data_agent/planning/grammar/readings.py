"""Every whole reading of a request, the likeliest first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from data_agent.core.errors import DataAgentError
from data_agent.language import Language
from data_agent.planning import follow_up
from data_agent.planning.follow_up.shape import rank_by_what_is_shown
from data_agent.planning.grammar import (
    comparisons,
    dating,
    display,
    histories,
    ordering,
    shapes,
    shares,
    subjects,
)
from data_agent.planning.grammar.amounts import Amounts
from data_agent.planning.grammar.bands import BANDS
from data_agent.planning.grammar.chart import Edge, Evidence, Made, ParseChart, noted
from data_agent.planning.grammar.checks import CHECKS
from data_agent.planning.grammar.clashes import is_absurd
from data_agent.planning.grammar.conditions import CONDITIONS
from data_agent.planning.grammar.context import Context
from data_agent.planning.grammar.draft import MUST_BE_USED, Draft, Stage
from data_agent.planning.grammar.figures import FIGURES
from data_agent.planning.grammar.leaves import add_leaves
from data_agent.planning.grammar.nesting import nestings
from data_agent.planning.grammar.rates import RATES
from data_agent.planning.grammar.roles import role_edges
from data_agent.planning.grammar.search import best_rows
from data_agent.planning.grammar.selection import Selection
from data_agent.planning.grammar.standing import stands_alone
from data_agent.planning.grammar.table import TableFacts
from data_agent.planning.grammar.thresholds import THRESHOLDS
from data_agent.planning.grammar.wholes import weighed
from data_agent.planning.link import Lattice
from data_agent.planning.lower import among

_STAGES: tuple[Stage, ...] = (
    subjects.merge_conditions,
    subjects.take_extremes,
    subjects.choose_amounts,
    subjects.weigh_averages,
    subjects.apply_functions,
    subjects.convert_units,
    dating.choose_date,
    histories.apply_histories,
    histories.apply_standing,
    subjects.scope_standards,
    subjects.leave_out_undated,
    shares.take_shares,
    rank_by_what_is_shown,
    comparisons.split_listed,
    comparisons.compare_sides,
    shapes.summarise,
    ordering.rank,
    shapes.run_across,
    display.draw,
    comparisons.judge,
    display.choose_columns,
)
NOTHING = "nothing"  # the answer of a reading that no row passes
_MOST_ROWS = 80  # of roles that are completed
_MOST_DRAFTS = 12  # from one row of roles
_ENOUGH = 12  # readings, after which a row far behind the best is not completed
_FAR_BEHIND = 5.0
_DOUBT = 1.5


@dataclass(frozen=True)
class Reading:
    selection: Selection
    score: float
    evidence: Evidence
    follows: bool = False
    facets: tuple[int, ...] = ()  # of its selection, to tell in what two readings differ
    answer: str | None = None  # a digest of each column, if it was tried
    stands_alone: bool = False

    def agrees_with(self, other: "Reading") -> bool:
        """Whether the other's answer shows all of its own: the dearest house has the highest price."""
        return bool(self.answer and other.answer and {*self.answer.split()} <= {*other.answer.split()})


def chart_of(
    lattice: Lattice, table: TableFacts, language: Language, weights: Mapping[str, float]
) -> ParseChart:
    chart = ParseChart(Context(lattice), Amounts(table, language), weights)
    add_leaves(chart, lattice)
    for term in chart.of("term"):
        for made in _meanings_of_term(chart, term):
            chart.add(term.start, term.end, made, term.head)
    for rules in (FIGURES, CHECKS, THRESHOLDS, BANDS, CONDITIONS, RATES):
        chart.apply(rules)
    return chart


def whole_phrases(chart: ParseChart) -> list[Edge]:
    """The phrases that account for all of the text, the likeliest first."""
    passable = [*(edge for edge in chart.edges if edge.kind == "skip"), *chart.of("table")]
    skips = [replace(edge, kind="skip") for edge in passable if not edge.evidence.doubts]
    rows = best_rows(chart, [*skips, *chart.of("column", "figure", "cond", "having")], 30)
    solid = ([edge for edge in row if edge.kind != "skip"] for _, row in rows)
    return [row[0] for row in solid if len(row) == 1 and not row[0].evidence.doubts]


def _meanings_of_term(chart: ParseChart, term: Edge) -> Iterator[Made]:
    meant = whole_phrases(chart_of(term.value, chart.table, chart.amounts.language, chart.weights))
    for edge in [
        next((e for e in meant if e.kind == kind), None) for kind in ("figure", "column", "cond", "having")
    ]:
        if edge and edge.score > meant[0].score - 2:
            value = edge.value
            if edge.kind == "figure" and value.formula:
                value = replace(value, formula=value.formula.model_copy(update={"name": term.head.text}))
            yield Made(edge.kind, value, noted("taught", prior=edge.score - meant[0].score), edge.tag)


def read(chart: ParseChart, previous: Selection | None) -> list[Reading]:
    rows = best_rows(chart, role_edges(chart), _MOST_ROWS)
    afresh = _readings(chart, rows, None)
    if previous is None or (afresh and afresh[0].stands_alone):
        return afresh
    return _readings(chart, rows, previous)


def _readings(
    chart: ParseChart, rows: Sequence[tuple[float, Sequence[Edge]]], previous: Selection | None
) -> list[Reading]:
    found: dict[object, Reading] = {}
    best = -1e9
    for score, row in rows:
        if len(found) >= _ENOUGH and score < best - _FAR_BEHIND:
            break
        parts, said = (
            [edge for edge in row if edge.kind != "skip"],
            sum((edge.evidence for edge in row), Evidence()),
        )
        evaded = _evaded(chart, row)
        score, said = score + evaded.prior, said + evaded
        for draft in _completed(chart, parts, previous):
            total = score + chart.weigh(draft.evidence)
            known = found.get(draft.selection.key)
            # Of two ways to one reading, one that accounts for every word leaves no doubt about it.
            if known is None or total - _DOUBT * bool(
                said.doubts or draft.evidence.doubts
            ) > known.score - _DOUBT * bool(known.evidence.doubts):
                found[draft.selection.key] = Reading(
                    draft.selection,
                    total,
                    said + draft.evidence,
                    draft.follows is not None,
                    draft.selection.facets,
                    stands_alone=stands_alone(draft),
                )
                best = max(best, total)
    return sorted(found.values(), key=lambda reading: -reading.score)


def _evaded(chart: ParseChart, row: Sequence[Edge]) -> Evidence:
    """A word that matters is not accounted for by passing over its characters one by one."""
    evidence = Evidence()
    for skip in (edge for edge in chart.edges if edge.kind == "skip" and edge.evidence.doubts):
        over = [edge for edge in row if edge.start < skip.end and skip.start < edge.end]
        if len(over) > 1 and all(edge.kind == "skip" and not edge.evidence.doubts for edge in over):
            evidence += Evidence((), -2, skip.evidence.doubts)
    return evidence


def _completed(chart: ParseChart, parts: Sequence[Edge], previous: Selection | None) -> Iterator[Draft]:
    things = [part for part in parts if part.kind == "nested"]
    starts = (
        _with_nested(chart, parts, things[0]) if len(things) == 1 else [Draft.of(chart, parts)] * (not things)
    )
    for start in starts:
        yield from _finished([*follow_up.beginnings(start, previous)])


def _finished(drafts: list[Draft]) -> Iterator[Draft]:
    for stage in _STAGES:
        drafts = [after for draft in drafts for after in _through(stage, draft)]
        if len(drafts) > _MOST_DRAFTS:
            drafts = sorted(drafts, key=lambda draft: -draft.chart.weigh(draft.evidence) + len(draft.unused))[
                :_MOST_DRAFTS
            ]
    return (weighed(draft) for draft in drafts if _is_whole(draft) and not is_absurd(draft))


def _through(stage: Stage, draft: Draft) -> list[Draft]:
    try:
        return list(stage(draft))
    except DataAgentError:  # a period that this table's dates cannot place
        return []


def _with_nested(chart: ParseChart, parts: Sequence[Edge], thing: Edge) -> Iterator[Draft]:
    for nesting in nestings(chart, parts, thing):
        inners = [
            d
            for d in _finished([replace(Draft.of(chart, nesting.inner), is_nested=True)])
            if d.selection.groups
        ]
        for inner in sorted(inners, key=lambda draft: -chart.weigh(draft.evidence))[:2]:
            if not (
                inner.selection.having
                or (inner.selection.order and (inner.selection.order.limit or inner.selection.order.share))
            ):
                continue
            is_part = "share" in chart.context.signs and not any(
                part.kind == "part" for part in nesting.outer
            )
            for role in ("where", "part")[: 1 + is_part]:
                kept = replace(thing, kind=role, value=among(inner.selection), tag="nested")
                outer = Draft.of(chart, sorted([*nesting.outer, kept], key=lambda part: part.start))
                yield replace(
                    outer,
                    evidence=inner.evidence + noted(*nesting.notes, f"nest:as:{role}", prior=nesting.prior),
                )


def _is_whole(draft: Draft) -> bool:
    selection = draft.selection
    sorted_by = selection.order.column if selection.order else None
    has_figure = bool(selection.amounts) or (
        all(having.amount for having in selection.having) and bool(selection.having)
    )
    return not (
        draft.pending(*MUST_BE_USED)
        or (selection.shown and not selection.lists_rows)
        or (selection.having and not selection.groups)
        or (sorted_by and not selection.lists_rows and all(g.column != sorted_by for g in selection.groups))
        or (selection.groups and not has_figure)
        or (selection.within and not (selection.summary or (selection.order and selection.order.limit)))
        or {group.label for group in selection.groups} & {group.label for group in selection.within}
        or (selection.summary and selection.verdict)
        or (selection.summary and (selection.periods or selection.sides or selection.running))
    )
