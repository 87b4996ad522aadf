"""Rankings, which keep some rows, and orders, which only sort them. Each then looks for its key."""

from dataclasses import replace

from data_agent.planning.linking import Span
from data_agent.planning.linking.spans import Match
from data_agent.planning.questions.grammar.parts import Rank
from data_agent.planning.questions.grammar.rules import Made, Stage
from data_agent.planning.questions.scope import Scope

DIRECTIONS, ORDERS = Stage(), Stage()
_BY_POSITION = ("top", "place")


def _rank(m: Match, rank: Rank) -> Span | None:
    """With its number, if that can be a count, a share or a place."""
    if number := m.get("n"):
        whole = isinstance(number.value, int) and number.value > 0
        if number.tag == "percent" and 0 < number.value <= 1:
            rank = replace(rank, share=number.value)
        elif whole and number.tag == "ordinal":
            rank = replace(rank, place=number.value if number.value > 1 else None, limit=1)
        elif whole and number.tag in ("", "count"):
            rank = replace(rank, limit=number.value)
        else:
            return None
    return m.make("rank", rank, other=m["word"].other)


@DIRECTIONS.rule("word:most column|measure|function? to most", "word:most column? first:place.first")
def _from_to(scope: Scope, m: Match) -> Made:
    """As in "from the oldest to the youngest" and "highest first"."""
    word = m["word"]
    if "first" in m and m.precedes("table", "column", "number"):
        return None
    return m.make(
        "order", Rank(word.tag == "high", scale=None if word.value in ("size", "count") else word.value)
    )


@DIRECTIONS.rule("by:by direction.up x:unit|column")
def _along_time(scope: Scope, m: Match) -> Made:
    """A trend "over ascending years" runs that way already."""
    is_time = m["x"].kind == "unit" or m["x"].column in (scope.shape.date, scope.shape.year)
    return [m["by"], m["x"]] if is_time and not m.elsewhere("sort") else None


@DIRECTIONS.rule("verb:is word:sort x:column", language="en")
def _ordered_as_a_verb(scope: Scope, m: Match) -> Made:
    """ "How many products were ordered by region" sorts nothing."""
    counts = any(span.is_a("function.count", "ask.amount") for span in m.before)
    if (
        not counts
        or not m["word"].text.lower().startswith("ordered")
        or m.elsewhere("by", "each", "direction")
    ):
        return None
    return [m["verb"], replace(m["word"], kind="by", tag="", value=None), m["x"]]


@DIRECTIONS.rule("word:top|place n:number", "word:sort n:number.ordinal")
@ORDERS.rule("word:place")
@ORDERS.rule("word:top", language="en")
def _top(scope: Scope, m: Match) -> Made:
    word = m["word"]
    descending = word.is_a("top.high", "place.last", "sort")
    return _rank(m, Rank(descending, scale="place" if word.kind == "place" else "top"))


@ORDERS.rule("word:degree|compare")
def _greater_of(scope: Scope, m: Match) -> Made:
    """ "Which has more" is "which has the most"."""
    word = m["word"]
    comparative = word.other if word.other and word.other.kind == "comparative" else None
    if not (comparative or word.kind == "degree") or m.elsewhere("than"):
        return None
    if scope.chinese and word.value == "quality" and m.precedes("ask"):  # 有什么好推荐的
        return m.make("filler")
    chooses = m.elsewhere("ask.which", "ask.who", "filter.versus") and not (
        scope.chinese and m.precedes("table", "ask")
    )
    if m.elsewhere("most", "top", "rank") or not (chooses or m.follows("number.ordinal")):
        return None
    scale = word.value or (comparative.tag if comparative else "") or None
    return m.make("most", scale, "high" if word.tag == ">" else "low")


@ORDERS.rule("n:number word:most common:common?", "word:most common:common? n:number?")
def _superlative(scope: Scope, m: Match) -> Made:
    word = m["word"]
    if "n" in m and (m.within("in", "is", "has") or (m["n"].start > word.start and m["n"].tag == "ordinal")):
        return None
    return _rank(m, Rank(word.tag == "high", scale="common" if "common" in m else word.value))


@ORDERS.rule("a:rank b:rank")
def _said_twice(scope: Scope, m: Match) -> Made:
    """As in "top 5 highest" and 最高的前十."""
    a, b = m["a"].value, m["b"].value
    count, order = (a, b) if a.scale in _BY_POSITION else (b, a)
    if count.scale not in _BY_POSITION:
        return None
    return m.make(
        "rank", replace(order, limit=count.limit or order.limit, share=count.share, place=count.place)
    )


@ORDERS.rule("sort? reverse:reverse? direction:direction sort?", "reverse:reverse sort?", "sort")
def _order(scope: Scope, m: Match) -> Made:
    word, direction = m.covered[0], m["direction"].tag if "direction" in m else None
    descending = {"up": False, "down": True}.get(direction or "")
    scale = direction if direction in ("letters", "time") else "top" if word.is_a("sort.rank") else None
    if "reverse" in m:
        descending, scale = (not descending, scale) if direction else (None, "reverse")
    # "Sorted by" and "in descending order of" lead straight to their key.
    leads = m.covered[-1].value == "by"
    return m.make("order", Rank(descending, scale=scale), "by" if leads else "", other=word.other)


def _suits(scope: Scope, scale: str | None, key: Span, before: bool) -> bool:
    """ "Oldest" is not about the weight that happens to follow it."""
    if scale in _BY_POSITION:
        return scope.is_measure(key) == (scale == "top")
    if scale in ("age", "recency"):
        ages = [option.column for option in scope.shape.on_scale("age")[0]]
        return not scope.is_measure(key) or key.column in ages
    return before or scope.is_measure(key) or scale != "common"


def _keyed(scope: Scope, m: Match, before: bool) -> Made:
    rank, key = m["r"].value, m["x"]
    if rank.key:
        return None
    if key.kind == "growth":
        return [replace(m["r"], value=replace(rank, key=key)), key]
    ordered = scope.ordered(key)
    if ordered and not scope.names_things(ordered):
        fits, key = _suits(scope, rank.scale, ordered, before), ordered
    elif key.kind == "measure":
        fits = rank.scale not in ("place", "age", "recency")
    else:  # "the most orders" counts them, unless they are the very things asked for
        is_subject = m.follows("ask.which") or (key.kind == "column" and not m.elsewhere("table", "column"))
        only_noun = scope.chinese and m.within("of") and not any(map(scope.is_subject, m.before + m.after))
        fits = rank.scale == "count" and not (is_subject if before else only_noun)
    return m.make("rank", replace(rank, key=key), "after" if before else "") if fits else None


@ORDERS.rule("x:column|measure|table|growth r:rank", language="zh")
def _key_then_rank(scope: Scope, m: Match) -> Made:
    return _keyed(scope, m, before=True)


@ORDERS.rule("r:rank x:column|measure|table|growth", never_across="in has")
def _rank_then_key(scope: Scope, m: Match) -> Made:
    return _keyed(scope, m, before=False)


@ORDERS.rule("x:column|measure is r:rank", "x:growth r:rank", language="en")
def _key_is_rank(scope: Scope, m: Match) -> Made:
    """As in "whose price is the highest" and "grew fastest"."""
    return _keyed(scope, m, before=True)


@ORDERS.rule("o:order by? x:column|measure|growth|unit", language="en", never_across="is has")
@ORDERS.rule("by x:column|measure o:order", language="zh")
def _order_key(scope: Scope, m: Match) -> Made:
    order, key = m["o"].value, m["x"]
    introduced = (
        m["o"].tag == "by" or m.within("by", "of") or (scope.is_measure(key) and order.descending is not None)
    )
    return m.make("order", replace(order, key=key)) if introduced and not order.key else None


@ORDERS.rule("by:by x:column|measure|table|growth", never_across="by.split")
def _distant_key(scope: Scope, m: Match) -> Made:
    """In "top 10 products by revenue" and "rank regions by profit", "by" gives the key and not a group."""
    key, others = m["x"], m.before + m.after
    keyless = next((span for span in others if span.is_a("rank", "order") and span.value.key is None), None)
    sortable = (
        key.kind != "column" or scope.is_measure(key) or (scope.ordered(key) and scope.shape.is_register)
    )
    if not keyless or not sortable:
        return None
    # "Orders by quantity, descending" groups by quantity.
    groups = (
        keyless.kind == "order" and keyless.start > key.start and m.elsewhere("table", "column", "measure")
    )
    return None if groups and not scope.chinese else replace(key, kind="key", value=key)


def attach_keys(scope: Scope, spans: list[Span]) -> None:
    """Join what is said apart: "sorted by age ... in descending order", "top 10 ... by revenue"."""
    orders = [at for at, span in enumerate(spans) if span.kind == "order"]
    keyed = [at for at in orders if spans[at].value.key] or orders[:1]
    for at in (at for at in orders if at not in keyed):
        nearest = min(keyed, key=lambda other: abs(other - at))
        main, more = spans[nearest].value, spans[at].value
        descending = main.descending if more.descending is None else more.descending
        joined = replace(main, descending=descending, scale=more.scale or main.scale)
        spans[nearest], spans[at] = replace(spans[nearest], value=joined), replace(spans[at], kind="filler")
    keyless = [at for at, span in enumerate(spans) if span.is_a("rank", "order") and span.value.key is None]
    keys = [at for at, span in enumerate(spans) if span.kind == "key"]
    for at, key in zip(keyless, keys, strict=False):
        spans[at] = replace(spans[at], value=replace(spans[at].value, key=spans[key].value), tag="keyed")
        spans[key] = replace(spans[key], kind="filler")
