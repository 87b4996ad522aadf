"""Rules for how the answer is laid out: groups, rankings, sorting and the parts of a chart."""

from dataclasses import dataclass, replace

from data_agent.analysis.series import choose_grain
from data_agent.planning.linking import Option, Span
from data_agent.planning.linking.spans import Match
from data_agent.planning.questions.scope import Rule, Scope, UnclearError
from data_agent.tables.query import Group

_GROUPABLE = "column|unit|part|table"


@dataclass(frozen=True)
class Rank:
    """ "The top 3", "the oldest". Without a limit of any kind it only sorts."""

    descending: bool | None = None
    key: Span | None = None  # a column, measure, table or growth span
    limit: int | None = None
    share: float | None = None
    place: int | None = None  # the second highest
    scale: str | None = None


# Groups


def time_group(scope: Scope, span: Span, grain: str | None, date: str | None = None) -> Group:
    date = date or scope.shape.date
    if date:
        return Group.model_validate({"column": date, "grain": grain or choose_grain(scope.dataset, date)})
    if scope.shape.year and grain in (None, "year"):
        return Group(column=scope.shape.year)
    raise UnclearError("no_dates", span)


def group_for(scope: Scope, span: Span) -> Group:
    if span.kind == "part":
        return Group.model_validate({"column": time_group(scope, span, "day").column, "part": span.tag})
    if span.kind != "column" and span.kind != "table":
        return time_group(scope, span, span.tag or None)
    name = scope.pick(span)
    return time_group(scope, span, None, name) if scope.shape.is_date(name) else Group(column=name)


def _group_span(scope: Scope, span: Span, tag: str) -> Span:
    if span.kind == "table":
        own_rows = not span.options or scope.shape.is_row_key(span.column)
        if own_rows:
            return replace(span, tag="each")
    group = group_for(scope, span)
    guessed = span.kind in ("time", "column") and group.grain is not None
    return replace(
        span, kind="group", tag=tag, value=group, options=(Option(group.column),), other=None, weak=guessed
    )


def _grouped(scope: Scope, m: Match) -> Span | list[Span] | None:
    marker, target = m["by"], m["x"]
    if marker.is_a("compare", "operator") and marker.text.lower() not in ("over", "divided by"):
        return None
    if target.kind == "table" and marker.kind != "each" and not scope.chinese:
        if m.within("all") or target.weak or (target.text.lower().endswith("s") and m.elsewhere("measure")):
            return target
    tag = "split" if marker.is_a("by.split") else "each" if marker.kind == "each" else "by"
    return _group_span(scope, target, tag)


def _another_group(scope: Scope, m: Match) -> list[Span] | None:
    """ "by region and channel". After a comma, a new clause may be starting instead."""
    target = m["x"]
    if m.within("is", "has", "in") or (target.weak and m.within("comma")):
        return None
    if scope.is_measure(target) and (
        scope.shape.is_continuous(target.column)
        or m.within("comma")
        or not any(s.kind == "measure" or scope.is_measure(s) for s in m.before + m.after)
    ):
        return None
    if not m.within("and", "comma") and not (scope.chinese and target.kind != "column"):
        return None
    return [m["g"], _group_span(scope, target, m["g"].tag)]


def _dated_group(scope: Scope, m: Match) -> Span | None:
    """ "by order month", "by month of signup date"."""
    column = m["c"].narrowed(scope.shape.is_date)
    if not column or m.within("and"):
        return None
    if len(m.covered) > 2 and column.weak:
        return None
    group = time_group(scope, column, m["unit"].tag, scope.pick(column))
    return m.make("group", group, "by", options=(Option(group.column),))


def _binned(scope: Scope, m: Match) -> Span | None:
    target = m["x"]
    name = target.column
    if not scope.shape.is_measure(name):
        return None
    size = m["n"].value if "n" in m else None
    if size is not None and size <= 0:
        return None
    fields = (
        {"width": size} if m["bins"].tag == "width" and size else {"bins": min(int(size or 10), 1000) or 1}
    )
    return m.make("group", Group(column=name, **fields), "by", options=target.options)


# Rankings


def _counted(rank: Rank, number: Span | None) -> Rank | None:
    if number is None:
        return rank
    if number.tag == "percent":
        return replace(rank, share=number.value, limit=None) if 0 < number.value <= 1 else None
    if not isinstance(number.value, int) or number.value < 1 or number.tag in ("money", "times"):
        return None
    if number.tag == "ordinal":
        return replace(rank, place=number.value if number.value > 1 else None, limit=1)
    return replace(rank, limit=number.value)


def _top(scope: Scope, m: Match) -> Span | None:
    word = m["word"]
    if word.kind == "sort" and m["n"].tag != "ordinal":
        return None
    descending = {"top": word.tag == "high", "place": word.tag == "last"}.get(word.kind, True)
    if "n" not in m and word.kind == "top" and scope.chinese:
        return None
    rank = _counted(Rank(descending, scale="place" if word.kind == "place" else "top"), m.get("n"))
    return rank and m.make("rank", rank, other=word.other)


def _superlative(scope: Scope, m: Match) -> Span | None:
    word = m["word"]
    if "n" in m and (m.within("in", "is", "has") or (m["n"].start > word.start and m["n"].tag == "ordinal")):
        return None
    scale = "common" if "common" in m else word.value
    rank = _counted(Rank(word.tag == "high", scale=scale), m.get("n"))
    return rank and m.make("rank", rank, other=word.other)


def _greater_of(scope: Scope, m: Match) -> Span | None:
    """ "which has more" is "which has the most". A 大 or 好 that compares nothing is only talk."""
    word = m["word"]
    if (
        m.elsewhere("than")
        or word.tag not in (">", "<")
        or word.text.lower() in ("over", "under", "above", "below")
    ):
        return None
    choosing = m.elsewhere("ask.which", "ask.who", "filter.versus") and (
        not scope.chinese or not m.precedes("table", "ask")
    )
    if (choosing or m.follows("number.ordinal")) and not m.elsewhere("most", "top"):
        counting = word.text.lower() in ("more", "fewer", "less", "多", "更多", "少", "更少")
        sizing = word.text.lower() in ("larger", "bigger", "smaller") or word.text[-1] in "大小"
        return m.make(
            "most",
            word.value or ("count" if counting else "size" if sizing else None),
            "high" if word.tag == ">" else "low",
        )
    return m.make("filler") if scope.chinese and word.value == "quality" and m.precedes("ask") else None


def _two_ranks(scope: Scope, m: Match) -> Span | None:
    """ "top 5 highest" and 最高的前十 say one thing twice."""
    a, b = m["a"].value, m["b"].value
    if not {a.scale, b.scale} & {"top", "place"}:
        return None
    count, order = (a, b) if a.scale in ("top", "place") else (b, a)
    joined = replace(
        order, limit=count.limit or order.limit, share=count.share, place=count.place, key=a.key or b.key
    )
    return m.make("rank", joined)


def _rank_key(scope: Scope, m: Match) -> Span | list[Span] | None:
    rank, key = m["r"].value, m["x"]
    before = key.start < m["r"].start
    if rank.key or (m.within("in", "has") and not before):
        return None
    if before and not scope.chinese and not m.within("is"):
        return None
    if key.kind == "column":
        ordered = scope.ordered(key)
        if ordered and (
            key.tag != "things" or scope.is_measure(key) or not scope.shape.is_key(ordered.column)
        ):
            if not _suits(scope, rank.scale, ordered, before):
                return None
            key = ordered
        elif rank.scale != "count" or (
            before and (m.follows("ask.which") or not m.elsewhere("table", "column"))
        ):
            return None
    elif (key.kind == "table" and (rank.scale != "count" or (before and m.follows("ask.which")))) or (key.kind == "measure" and rank.scale in ("place", "age", "recency")):
        return None
    elif key.kind == "growth":
        return [replace(m["r"], value=replace(rank, key=key)), key]
    return m.make("rank", replace(rank, key=key), "after" if before else "")


def _suits(scope: Scope, scale: str | None, key: Span, before: bool) -> bool:
    """ "oldest" is not about the weight that happens to follow it."""
    if scale in ("top", "place"):
        return scope.is_measure(key) == (scale == "top")
    if scale in ("age", "recency"):
        return not scope.is_measure(key) or key.column in [o.column for o in scope.shape.on_scale("age")[0]]
    return before or scope.is_measure(key) or scale != "common"


def _keyed_by(scope: Scope, m: Match) -> list[Span] | Span | None:
    """ "top 10 products by revenue", "rank regions by profit": `by` gives the key, not a group."""
    key = m["x"]
    keyless = [s for s in m.before + m.after if s.is_a("rank", "order") and s.value.key is None]
    if not keyless or (key.kind == "column" and not scope.ordered(key)) or m["by"].tag == "split":
        return None
    if key.kind == "column" and not scope.is_measure(key) and not scope.shape.is_register:
        return None
    if keyless[0].kind == "order" and not any(
        span.is_a("table", "column", "measure") for span in m.before + m.after
    ):
        return replace(key, kind="key", value=key)
    explicit = keyless[0].kind == "rank" or keyless[0].start < key.start or scope.chinese
    return replace(key, kind="key", value=key) if explicit else None


def _direction(span: Span) -> bool | None:
    return {"up": False, "down": True}.get(span.tag)


def _from_to(scope: Scope, m: Match) -> Span:
    """ "from the oldest to the youngest", "highest first"."""
    word = m["a"]
    scale = word.value if word.value not in ("size", "count") else None
    return m.make("order", Rank(word.tag == "high", scale=scale))


def _order(scope: Scope, m: Match) -> Span:
    direction = m.get("direction")
    scale = direction.tag if direction and direction.tag in ("letters", "time") else None
    descending = _direction(direction) if direction else None
    if "reverse" in m:
        descending, scale = (not descending, scale) if direction else (None, "reverse")
    word = m.covered[0]
    ranking = word.kind == "sort" and word.tag == "rank"
    return m.make("order", Rank(descending, scale=scale or ("top" if ranking else None)), other=word.other)


def _order_key(scope: Scope, m: Match) -> Span | None:
    order, key = m["o"].value, m["x"]
    if order.key or (key.start > m["o"].start and m.within("is", "has")):
        return None
    said_by = m["o"].text.lower().endswith((" by", " of")) or m.within("by", "of")
    if (
        key.start > m["o"].start
        and not said_by
        and not (scope.is_measure(key) and order.descending is not None)
    ):
        return None
    return m.make("order", replace(order, key=key))


def _two_orders(spans: list[Span]) -> None:
    """ "sorted by age ... in descending order" is one instruction."""
    orders = [span for span in spans if span.kind == "order"]
    keyed = [span for span in orders if span.value.key] or orders[:1]
    for extra in (span for span in orders if span not in keyed):
        at = min(
            (at for at, s in enumerate(spans) if s.kind == "order" and s.start in {k.start for k in keyed}),
            key=lambda at: abs(spans[at].start - extra.start),
        )
        main, more = spans[at].value, extra.value
        descending = more.descending if more.descending is not None else main.descending
        spans[at] = replace(
            spans[at], value=replace(main, descending=descending, scale=more.scale or main.scale)
        )
        spans.remove(extra)


def attach_keys(spans: list[Span]) -> None:
    _two_orders(spans)
    for key in [span for span in spans if span.kind == "key"]:
        for at, span in enumerate(spans):
            if span.is_a("rank", "order") and span.value.key is None:
                spans[at] = replace(span, value=replace(span.value, key=key.value), tag="keyed")
                spans.remove(key)
                break


# Charts


def _channel(scope: Scope, m: Match) -> Span | list[Span] | None:
    channel, target = m["channel"], m["x"]
    if target.start < channel.start and not (m.within("is", "in") or scope.chinese):
        return None
    if channel.tag in ("stack", "beside"):
        return [channel, _group_span(scope, target, "color")] if m.within("by", "in") else None
    return _group_span(scope, target, channel.tag)


def _one_chart_each(scope: Scope, m: Match) -> list[Span] | None:
    """ "one line for each region" colours, while "one chart for each region" makes panels."""
    word, single = (
        m["chart"],
        any(s.kind == "filler" and (s.other or s.tag == "drawing") for s in m.before[:2]),
    )
    if not single and not word.text.lower().endswith("s"):
        return None
    mark = word.text.lower().rstrip("s") in ("line", "bar")
    return [word, _group_span(scope, m["x"], "color" if mark else "facet")]


def _axis(scope: Scope, m: Match) -> list[Span] | Span | None:
    axis, target = m["axis"], m["x"]
    leading = axis.start < target.start
    if not leading and not m.within("in", "is") and m.precedes("compare.==", "column", "measure"):
        return None
    if axis.kind == "pivot":
        return (
            [_group_span(scope, target, axis.tag), replace(axis, tag="")]
            if not scope.is_measure(target)
            else target
        )
    return [target, replace(axis, kind="placed", options=target.options)]


EARLY_RULES: list[Rule] = [
    ("a:most column|measure|function? to most", _from_to),
    (
        "a:most column? place.first",
        lambda scope, m: None if m.precedes("table", "column", "number") else _from_to(scope, m),
    ),
    ("axis compare.==", lambda scope, m: m.covered[0]),
    ("word:top|place|sort n:number", _top),
]
# Before amounts are read, so that "count of each region" does not count regions.
GROUP_RULES: list[Rule] = [
    ("channel:channel by|each|meaning|compare.==? distinct? x:column", _channel),
    ("by? x:column channel:channel.color|channel.facet", _channel),
    ("chart:chart each x:column", _one_chart_each),
]
LAYOUT_RULES: list[Rule] = [
    (
        "axis:axis x:column|measure",
        lambda scope, m: _axis(scope, m) if not m.within("in", "has") and not m.follows("in", "is") else None,
    ),
    ("x:column|measure|unit axis:axis|pivot.top|pivot.side", _axis),
    ("word:top|place", _top),
    ("word:degree|compare", _greater_of),
    ("n:number word:most common:common?", _superlative),
    ("word:most common:common? n:number?", _superlative),
    ("a:rank b:rank", _two_ranks),
    ("sort? reverse:reverse? direction:direction sort?", _order),
    ("reverse:reverse sort?", _order),
    ("sort", _order),
    ("x:column|measure|table|growth r:rank", lambda scope, m: _rank_key(scope, m) if scope.chinese else None),
    ("r:rank x:column|measure|table|growth", _rank_key),
    (
        "x:column|measure|growth r:rank",
        lambda scope, m: (
            _rank_key(scope, m) if (not scope.chinese and m.within("is")) or m["x"].kind == "growth" else None
        ),
    ),
    (
        "o:order by? x:column|measure|growth|unit",
        lambda scope, m: None if scope.chinese else _order_key(scope, m),
    ),
    ("by x:column|measure o:order", lambda scope, m: _order_key(scope, m) if scope.chinese else None),
    ("by:by x:column|measure|table|growth", _keyed_by),
    ("by|each? x:column bins:bins n:number?", _binned),
    ("n:number? bins:bins x:column", _binned),
    (
        "by|each|every? c:column unit:unit",
        lambda scope, m: _dated_group(scope, m) if m.within("by", "each") else None,
    ),
    (
        "by|each unit:unit c:column",
        lambda scope, m: _dated_group(scope, m) if m.within("of") and not scope.chinese else None,
    ),
    (f"by:by|each|compare.>|operator./ each|by? distinct? x:{_GROUPABLE}", _grouped),
    ("x:column|unit by:grouped|by.wise", _grouped),
    ("all x:unit", lambda scope, m: _group_span(scope, m["x"], "each")),
    ("x:every|time|part", lambda scope, m: _group_span(scope, m["x"], "by")),
    ("g:group comma? and? x:column|unit", _another_group),
]
