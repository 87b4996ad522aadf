"""A Selection inside a condition: "in the region with the most orders, ..."."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from data_agent.planning.grammar.chart import Edge, ParseChart

_CLOSING = ("filler", "is", "has", "stop", "ask.which", "ask.who", "ask.list", "again")
_AMOUNTS = ("amount", "count")


@dataclass(frozen=True)
class Nesting:
    inner: list[Edge]
    outer: list[Edge]
    notes: tuple[str, ...]
    prior: float


def nestings(chart: ParseChart, parts: Sequence[Edge], thing: Edge) -> Iterator[Nesting]:
    """Ways to part the request between what picks out `thing` and what is asked about it."""
    context = chart.context
    clause = context.clause_of(thing.start)
    near = [part for part in parts if context.clause_of(part.start) == clause and part.kind != "mention"]
    heads = [
        part
        for part in near
        if part.kind == "having" or (part.kind == "cue" and part.tag.startswith(("most", "top", "common")))
    ]
    if not heads:
        return
    at = near.index(thing)
    head = min(map(near.index, heads), key=lambda place: abs(place - at))
    low, high = min(at, head), max(at, head)
    while high + 1 < len(near) and _belongs(near[high + 1]):
        high += 1
    while low and _belongs(near[low - 1]):
        low -= 1
    core = near[min(at, head) : max(at, head) + 1]
    core += [part for part in near[low : high + 1] if part.kind in ("limit", "cue") and part not in core]
    # In "the top store by sales", the sales are what it is ranked by.
    core += [
        p for p in near[max(at, head) + 1 :][:1] if p.kind in _AMOUNTS and context.before(p.start).is_a("by")
    ]
    stretches = {(min(at, head), max(at, head)), (min(at, head), high), (low, max(at, head))}
    for first, last in stretches:
        inner = sorted({*core, *near[first : last + 1]}, key=lambda part: part.start)
        if not any(
            part.kind in ("group", "part", "side", "shown", "key", "counted", "per", "nested")
            for part in inner
            if part is not thing
        ):
            # "The best" is followed by what it is the best of, which in Chinese comes before.
            beside = near[:head][::-1] if context.is_chinese else near[head + 1 :]
            own = [part for part in beside if part.kind not in ("cue", "limit")][:1]
            is_late = context.is_chinese and any(
                p.kind in _AMOUNTS and p.start > max(thing.start, near[head].start) for p in inner
            )
            if not is_late and all(part in inner for part in own if part.kind in _AMOUNTS):
                yield from _shared(chart, parts, inner, thing, is_whole_clause=len(inner) == len(near))


def _belongs(part: Edge) -> bool:
    is_ranking = part.kind == "cue" and part.tag.startswith(("most", "top", "common", "function"))
    return is_ranking or part.kind in (*_AMOUNTS, "where", "limit", "having", "date")


def _shared(
    chart: ParseChart, parts: Sequence[Edge], inner: list[Edge], thing: Edge, is_whole_clause: bool
) -> Iterator[Nesting]:
    """Either half may lean on the other for its amount and its conditions."""
    outer = [part for part in parts if part not in inner]
    asks_more = {"how much", "多少", "count", "total", "share", "mean"} & set(chart.context.signs)
    # "The top 3 months, with their totals" are themselves what is asked for.
    earlier = (word for word in chart.context.asking if word.end <= inner[0].start)
    later = (word for word in chart.context.asking if word.start >= inner[-1].end)
    is_governed = any(
        word.is_a("in", "of", "to", "has", "share", "ask", "function.count") for word in earlier
    )
    if not (
        chart.context.is_chinese
        or is_governed
        or any(w.is_a("ask", "share", "function.count") for w in later)
    ):
        return
    is_after = chart.context.is_chinese or all(
        part.start > thing.start for part in outer if part.kind in _AMOUNTS
    )
    is_unranked = is_after and not any(part.kind in (*_AMOUNTS, "having") for part in inner)
    is_idle = all(
        part.kind in ("mention", "where", "date") or (is_unranked and part.kind in _AMOUNTS) for part in outer
    )
    # In Chinese, what is asked about a thing comes after it.
    rest = (word for word in chart.context.asking if word.start >= thing.end)
    is_last = chart.context.is_chinese and all(word.is_a(*_CLOSING) for word in rest)
    # "How many stores sold over 50" counts those stores, and "which of the stores with over 50" picks one.
    is_counted = chart.context.before(thing.start).is_a("function.count")
    is_last = is_last or (
        is_counted and not any(part.kind == "cue" and part.tag.startswith(("most", "top")) for part in inner)
    )
    if is_last or (is_idle and not asks_more):
        return  # "the top 10 products" is all that is asked
    inner = [replace(part, kind="group") if part is thing else part for part in inner]

    def of(half: list[Edge], *roles: str) -> list[Edge]:
        return [part for part in half if part.kind in roles]

    has_amount = bool(of(inner, *_AMOUNTS, "having")) or any(
        part.kind == "cue" and getattr(part.value, "amount", None) for part in inner
    )
    has_amount = has_amount or any(_counts_rows(chart, part) for part in of(inner, "cue"))
    # The biggest department is not the one with the highest average pay.
    scales = {getattr(part.value, "scale", None) for part in of(inner, "cue")}
    is_by_size = bool(scales & {"size", "common"})
    to_lend = [part for part in of(outer, *_AMOUNTS)[:1] if part.value.adds_up or not is_by_size]
    inners = [(inner, "own")] + [([*inner, *to_lend], "lent")] * (not has_amount and bool(to_lend))
    if "share" in chart.context.signs and len(inners) > 1 and to_lend[0].kind == "amount":
        inners = inners[1:]  # the top three's share of sales is that of the top three by sales
    outers = [(outer, "own")] + [([*outer, *of(inner, *_AMOUNTS)[:1]], "lent")] * (
        not of(outer, *_AMOUNTS, "shown") and bool(of(inner, *_AMOUNTS))
    )
    if (
        len(outers) > 1
        and "count" not in chart.context.signs
        and not any(p.is_a("mention.rows") for p in outer)
    ):
        outers = outers[1:]  # nothing else is there for it to be about
    # What is asked about the thing afterwards does not help to pick it out.
    is_counted_by_it = "count" in chart.context.signs and not chart.context.is_chinese
    outer_rows = [
        part
        for part in of(outer, "where", "date")
        if part.kind == "date" or part.value.periods or (part.end <= thing.start and not is_counted_by_it)
    ]
    inner_rows = of(inner, "where", "date")
    ways = [
        ("apart", [], []),
        *[("inner to outer", [], inner_rows)] * bool(inner_rows),
        *[("outer to inner", outer_rows, [])] * bool(outer_rows),
    ]
    if any(word.value == "named period" for word in chart.context.asking):  # "... in that year"
        ways = [way for way in ways if any(part.tag == "period" for part in (*way[1], *way[2]))] or ways
    for inside, inner_amount in inners:
        for outside, outer_amount in outers:
            for way, lent_in, lent_out in ways:
                kinds = "+".join(sorted({part.tag for part in (*lent_in, *lent_out)}))
                notes = (
                    f"nest:amounts:{inner_amount}:{outer_amount}",
                    f"nest:rows:{way}",
                    f"nest:rows:{way}:{kinds}:{'share' in chart.context.signs}",
                    f"nest:clause:{is_whole_clause}",
                )
                prior = (
                    1.0 * is_whole_clause
                    + 0.8 * ("lent" in (inner_amount, outer_amount))
                    + {
                        "apart": 0,
                        "inner to outer": 0.3,
                        "outer to inner": 1.5 if kinds == "period" else -0.5,
                    }[way]
                )
                yield Nesting([*inside, *lent_in], [*outside, *lent_out], notes, prior)


def _counts_rows(chart: ParseChart, cue: Edge) -> bool:
    """As "the most approvals" and 订单最多 do."""
    context = chart.context
    noun = context.before(cue.start) if context.is_chinese else context.after(cue.end)
    return (
        getattr(cue.value, "scale", None) == "count"
        and noun.is_a("table", "event", "function.count")
        and noun.score > 0.65
    )
