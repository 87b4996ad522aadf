"""The best ways to cover a whole request with edges of the chart."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from operator import itemgetter
from typing import Any

from data_agent.planning.grammar.chart import Edge, ParseChart
from data_agent.planning.grammar.selection import group_key
from data_agent.tables.query.spec import Group

_ROWS, _FIGURES, _INNER, _KEY, _NESTED = (1 << at for at in range(5))
# What a role commits a reading to, and what it cannot stand beside.
_COMMITMENTS = {
    "shown": (_ROWS, 0),
    "side": (_FIGURES, _ROWS),
    "part": (_FIGURES, _ROWS),
    "per": (_FIGURES | _INNER, _ROWS | _INNER),
    "counted": (_FIGURES | _INNER, _ROWS | _INNER),
    "amount": (_FIGURES, _ROWS),
    "count": (_FIGURES, _ROWS),
    "key": (_KEY, _KEY),
    "nested": (_NESTED, _NESTED),
}
_FAR_BEHIND = 9.0
# Its score, what it says, what it is committed to, and its edges from the last back.
_Way = tuple[float, tuple[int, ...], int, Any]


def best_rows(chart: ParseChart, edges: Iterable[Edge], count: int) -> list[tuple[float, list[Edge]]]:
    """Each with its score. Of ways that say the same, only the best is kept."""
    context = chart.context
    meanings: dict[Hashable, int] = {}
    ending = defaultdict(list)
    for edge in edges:
        said = _meaning(edge)
        ending[context.next_start(edge.end)].append(
            (edge, meanings.setdefault(said, len(meanings) + 1) if said else 0)
        )
    ways: dict[int, list[_Way]] = {context.next_start(0): [(0.0, (), 0, None)]}
    for end in sorted(ending):
        best: dict[tuple[int, ...], _Way] = {}
        edges_here = [(edge, meaning) for edge, meaning in ending[end] if ways.get(edge.start)]
        least = max((ways[edge.start][0][0] + edge.score for edge, _ in edges_here), default=0) - _FAR_BEHIND
        for edge, meaning in edges_here:
            commits, refuses = _COMMITMENTS.get(edge.kind, (0, 0))
            refuses |= _FIGURES * (edge.kind == "shown")
            for score, says, committed, way in ways[edge.start]:
                if score + edge.score < least:
                    break
                # A nested selection has figures of its own, whatever the rest does.
                if committed & refuses and not (
                    committed & _NESTED and not committed & refuses & ~(_ROWS | _FIGURES)
                ):
                    continue
                longer = (*says, meaning) if meaning else says
                if longer not in best or score + edge.score > best[longer][0]:
                    best[longer] = (score + edge.score, longer, committed | commits, (edge, way))
        ways[end] = _fittest(best.values(), count)
    return [(score, _unrolled(way)) for score, _, _, way in ways.get(context.size, [])]


def _fittest(ways: Iterable[_Way], count: int) -> list[_Way]:
    """Any column can be shown, so listings are many, and would crowd out all else before they are judged."""
    ranked = sorted(ways, key=itemgetter(0), reverse=True)
    listings = [way for way in ranked if way[2] & _ROWS][: count // 3]
    others = [way for way in ranked if not way[2] & _ROWS][: count - len(listings)]
    return sorted([*listings, *others], key=itemgetter(0), reverse=True)


def _meaning(edge: Edge) -> Hashable:
    """The same for edges that do the same to a reading, and None for those that do nothing."""
    value = edge.value
    if edge.kind == "skip" or (edge.kind == "mention" and edge.tag != "rows"):
        return None
    if edge.kind == "cue":
        amount = getattr(value, "amount", None)
        return edge.tag, getattr(value, "scale", None), amount and amount.key
    if isinstance(value, Group):
        return edge.kind, group_key(value)
    return (
        edge.kind,
        getattr(value, "key", None) or edge.start,
        getattr(value, "is_bare", None),
        str(value) * (edge.kind == "date"),
    )


def _unrolled(way: Any) -> list[Edge]:
    row = []
    while way:
        edge, way = way
        row.append(edge)
    return row[::-1]
