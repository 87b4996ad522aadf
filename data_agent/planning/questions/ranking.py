"""Work out what a ranking or a sort goes by, and put it into the query."""

from dataclasses import replace

from data_agent.planning.linking import Option, Span
from data_agent.planning.questions.arrangement import Rank, group_for
from data_agent.planning.questions.draft import Draft
from data_agent.planning.questions.reading import Reading
from data_agent.planning.questions.scope import Amount, UnclearError
from data_agent.tables.query import Condition, Sort, Window

_NO_COLUMN = ("top", "place", "count", "common", "letters", "time", "reverse", "size", "quality", None)
_PLURAL_LIMIT = 10


def with_key(reading: Reading, span: Span) -> Rank:
    """Give a rank the key that its adjective or the rest of the request implies, if there is one."""
    scope, rank = reading.scope, span.value
    on_scale, reverse = scope.shape.on_scale(rank.scale) if rank.scale not in _NO_COLUMN else ((), False)
    if rank.key:
        placed = rank.key.kind == "column" and rank.key.column in scope.shape.position
        # The best rank is the lowest number, and the oldest date is the earliest.
        if placed and rank.descending is not None:
            is_rank = scope.dataset.column(rank.key.column).meaning == "rank" and span.kind == "rank"
            is_birth = rank.scale == "age" and not scope.is_measure(rank.key)
            if (is_rank and rank.scale not in ("size", "count", "place")) or is_birth:
                return replace(rank, descending=not rank.descending)
        return rank
    named = [s for s in reading.find("column") if scope.ordered(s) and not scope.shape.is_key(s.column)]
    if rank.scale in ("place", "recency", "time"):
        timely = [s for s in named if not scope.is_measure(s) or s.column == scope.shape.year]
        if timely:
            return replace(rank, key=timely[-1])
        on_scale, reverse = ((), False) if rank.scale == "place" and (rank.limit or 1) > 1 and not scope.shape.date else scope.shape.on_scale("recency")
    elif rank.scale == "common":
        return replace(rank, key=Span("table"))
    elif rank.scale not in ("letters", "reverse"):
        fitting = [s for s in named if scope.is_measure(s) and (not on_scale or s.column in [o.column for o in on_scale] or rank.scale == "selling")]
        measures = reading.find("measure") if not on_scale or rank.scale == "selling" else []
        if rank.scale in _NO_COLUMN or on_scale:
            for key in (*reading.find("growth", "share"), *measures, *(s for s in fitting if not s.weak), *fitting):
                return replace(rank, key=key, descending=rank.descending != reverse if on_scale else rank.descending)
        if rank.scale in ("size", "quality") and scope.shape.is_register:
            on_scale, reverse = scope.shape.on_scale(rank.scale)
    if on_scale:
        key = replace(span, kind="column", tag="", options=on_scale, other=None)
        return replace(rank, key=key, descending=bool(rank.descending) != reverse)
    if rank.scale not in _NO_COLUMN:
        raise UnclearError("no_column", span)
    return rank


def default_key(reading: Reading, span: Span, rank: Rank) -> Span:
    """ "top 5 customers" goes by the main measure, and "the most" alone by the number of rows."""
    scope = reading.scope
    main = scope.main_measure()
    measures = [name for name in scope.dataset.names if scope.shape.is_measure(name)]
    if rank.scale == "count" and reading.find("table") and any(s.kind == "column" for s in reading.spans):
        return Span("table")
    if main and (not scope.shape.is_register or len(measures) == 1):
        return scope.column(main, span)
    if not measures or rank.scale == "count":
        return Span("table")
    raise UnclearError("rank_by", replace(span, options=tuple(map(Option, measures))))


def counts_things(reading: Reading, key: Span) -> bool:
    """As in "the most orders", where the key is not itself a number."""
    scope = reading.scope
    is_id = key.kind == "column" and key.tag == "things" and scope.shape.is_key(key.column)
    return key.kind == "table" or (key.kind == "column" and (is_id or not scope.ordered(key)))


def result_column(reading: Reading, draft: Draft, rank: Rank, key: Span) -> str:
    """The column of a grouped result that a key stands for, added if it is not there yet."""
    scope = reading.scope
    if key.kind == "growth":
        return draft.windows[-1].label if draft.windows else f"{draft.amounts[0].label} (growth)"
    if key.kind == "share":
        return draft.windows[-1].label if draft.windows else draft.amounts[0].label
    if key.kind == "measure":
        same = [a for a in draft.amounts if a.is_count] if key.tag == "bare" else []
        return same[0].label if same else draft.add(key.value)
    if key.kind == "unit":
        return group_for(scope, key).label
    if key.kind == "column":
        if not rank.limit and rank.scale != "count" and not scope.ordered(key) and not reading.find("rank"):
            draft.add_groups([group_for(scope, key)])
        for group in draft.groups:
            if group.column in key.rivals:
                return group.label
    if counts_things(reading, key):
        return draft.add(scope.count(key))
    name = scope.pick(key)
    for amount in draft.amounts:
        if amount.measures and amount.measures[0].column == name and not amount.is_count:
            return amount.label
    if not scope.shape.is_measure(name):
        return draft.add(Amount.of("max" if rank.descending else "min", name))
    return draft.add(scope.usual(name))


def limit_to(draft: Draft, rank: Rank, column: str | None, plural: bool, per: list[str]) -> None:
    if column:
        draft.sort = [Sort(column=column, descending=bool(rank.descending))]
    draft.rest |= {"limit": None, "limit_share": rank.share, "ties": False, "per": per}
    if rank.place and column:
        if not rank.descending:
            raise UnclearError("unsupported")
        window = Window(kind="rank", of=column, within=per)
        draft.windows.append(window)
        draft.having.append(Condition(column=window.label, value=rank.place))
        draft.rest["per"] = []
    elif not rank.share:
        limit = rank.limit or (_PLURAL_LIMIT if plural and rank.scale in ("top", "selling", "quality") else 1)
        draft.rest |= {"limit": limit, "ties": limit == 1 and column is not None}
