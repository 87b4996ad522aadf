"""The stage that sorts a reading, and cuts it to its top."""

from collections.abc import Iterator
from dataclasses import replace

from data_agent.glossary import tokens
from data_agent.planning.grammar.chart import Edge
from data_agent.planning.grammar.comparisons import is_high
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.selection import Amount, Order
from data_agent.planning.grammar.table import MANY
from data_agent.planning.grammar.traits import ASKING_WHICH
from data_agent.planning.link.lexicon import phrases, section
from data_agent.tables.dataset import ROW

_USUAL_TOP = 10
_RANKING = ("most", "top", "place", "sort", "direction", "common")


def rank(draft: Draft) -> Iterator[Draft]:
    selection, cues = draft.selection, draft.cues(*_RANKING)
    if not cues and ASKING_WHICH & set(draft.signs) and not selection.summary:  # "which has more claims"
        cues = [
            replace(cue, tag="most.degree")
            for cue in draft.cues("degree")[:1]
            if not cue.head.text.endswith("于")
        ]
        draft = draft.but("degree as a rank", prior=-0.5, using=draft.cues("degree")[:1]) if cues else draft
    limits = [part for part in draft.pending("limit") if not draft.cues("window")]
    if draft.cues("random") and selection.lists_rows:
        size = limits[0].value.value if limits else _USUAL_TOP
        if limits and limits[0].tag == "percent":
            if selection.where:  # how many rows pass is not known yet
                return
            size = round(size * draft.chart.table.dataset.rows)
        yield draft.but(using=[*draft.cues("random"), *limits[:1]], sample=max(int(size), 1))
    elif selection.summary or not (cues or limits):
        yield _reversed(draft)
    else:
        for keyed, order in _keys(draft, cues):
            yield from _limited(
                keyed, order, cues, [part for part in limits if part.value.value == limits[0].value.value]
            )
        if not any(cue.tag == "most.degree" for cue in cues):
            yield draft


def _reversed(draft: Draft) -> Draft:
    order, cues = draft.selection.order, draft.cues("reverse")
    if not (cues and order):
        return draft
    flipped = (
        replace(order, is_reversed=not order.is_reversed)
        if order.limit
        else replace(order, descending=not order.descending)
    )
    return draft.but(using=cues, order=flipped)


def _direction(cues: list[Edge], amount: Amount | None, usual: bool) -> bool:
    for kind in ("direction", "most", "top", "place"):
        for cue in (cue for cue in cues if cue.tag.startswith(kind)):
            if kind in ("direction", "place"):
                return cue.tag in ("direction.down", "place.last")
            return is_high(cue, amount)
    return usual


def _keys(draft: Draft, cues: list[Edge]) -> Iterator[tuple[Draft, Order]]:
    """Each thing that the request could be ordering by."""
    selection, keys = draft.selection, draft.pending("key")
    earlier = selection.order
    if len(keys) > 1:
        return
    if earlier and earlier.suffix:
        yield draft, earlier
    elif keys and (
        selection.lists_rows or any(group.column == keys[0].value.column for group in selection.groups)
    ):
        name = keys[0].value.column
        ranks = any(cue.tag.startswith(("top", "sort.rank", "common")) for cue in cues)
        adjective = next((cue.value for cue in cues if cue.tag.startswith("most")), None)
        is_other = bool(adjective and adjective.amount and adjective.amount.column != name)
        is_label = not (draft.chart.table.is_number(name) or draft.chart.table.is_date(name)) and (
            ranks or adjective is not None
        )
        is_unlettered = bool(draft.cues("direction.letters")) and draft.chart.table.sort_of(name) not in (
            "label",
            "name",
            "entity",
        )
        if not (is_other or is_unlettered):
            keyed = draft.but(f"key:said:{is_label}", prior=-4 * is_label, using=keys)
            usual = earlier.descending if earlier else ranks
            yield keyed, Order(_direction(cues, keys[0].value, usual), column=name)
    elif selection.lists_rows:
        yield from _keys_of_rows(draft, cues)
    elif selection.groups and not keys:
        yield from _keys_of_groups(draft, cues)


def _keys_of_groups(draft: Draft, cues: list[Edge]) -> Iterator[tuple[Draft, Order]]:
    selection, earlier = draft.selection, draft.selection.order
    amounts = selection.amounts or tuple(having.amount for having in selection.having if having.amount)
    if any(
        cue.tag in ("direction.letters", "direction.time")
        or (cue.tag.startswith("most") and cue.value.scale == "recency")
        for cue in cues
    ) or (selection.groups[0].grain and draft.cues("place")):
        yield (
            draft.but("key:the group"),
            Order(_direction(cues, None, False), column=selection.groups[0].column),
        )
        return
    said = draft.said("amount", "count")
    nearest = (
        min(said, key=lambda part: abs(part.start - cues[0].end), default=None)
        if cues and len(said) > 1
        else None
    )
    amount = (
        next((a for a in amounts if nearest and a.key == nearest.value.key), amounts[0]) if amounts else None
    )
    implied = next(
        (cue.value.amount for cue in cues if cue.tag.startswith("most") and cue.value.amount), None
    )
    is_other = bool(implied and amount and implied.column != amount.column)
    descending = _direction(
        [cue for cue in cues if not cue.tag.startswith("place")],
        amount,
        earlier.descending if earlier else True,
    )
    suffix = "growth" if any(each.kind == "growth" for each in selection.running) else ""
    descending ^= bool(
        suffix and any(cue.tag == "growth.down" for cue in draft.said("cue"))
    )  # the biggest drop
    unsure = any(cue.tag.startswith("most") and cue.value.scale == "quality" for cue in cues) and not (
        amount and amount.good
    )
    if amount:
        yield (
            draft.but(f"key:amount:{is_other}", f"key:no direction:{unsure}", prior=-2 * is_other),
            Order(descending, amount, suffix=suffix),
        )
        if unsure and amount.is_count and (selection.where or amount.measures[0].where):
            # The worst of a count is its lowest or its highest, by what it counts.
            yield draft.but("key:either way", prior=-0.3), Order(not descending, amount, suffix=suffix)


def _keys_of_rows(draft: Draft, cues: list[Edge]) -> Iterator[tuple[Draft, Order]]:
    selection, table, amounts = draft.selection, draft.chart.table, draft.chart.amounts
    adjective = next((cue.value for cue in cues if cue.tag.startswith("most")), None)
    if adjective and adjective.amount and adjective.amount.column:
        derive = (*selection.derive, *adjective.amount.derive)
        described = [
            part for part in draft.said("shown") if draft.chart.context.before(part.start).is_a("most")
        ]
        if any(
            table.is_measure(name) and name != adjective.amount.column
            for name in (p.value.column for p in described)
        ):
            return  # "the largest refund" is by the refund
        yield (
            draft.but("key:adjective", derive=derive),
            Order(_direction(cues, None, True), column=adjective.amount.column),
        )
        return
    if selection.order and draft.follows:
        yield draft, replace(selection.order, descending=_direction(cues, None, selection.order.descending))
        return
    is_timed = bool(adjective and adjective.scale == "recency") or bool(draft.cues("direction.time", "place"))
    dates = [
        *(part.value for part in draft.pending("date")),
        *filter(table.is_date, selection.shown),
        table.date or table.year,
    ]
    if is_timed and dates[0]:
        yield (
            draft.but("key:date", using=draft.pending("date")),
            Order(_direction(cues, None, False), column=dates[0]),
        )
    if not adjective and not draft.cues("sort", "direction"):
        is_plain = any(
            part.head.text.lower().startswith(("row", "record", "记录", "行", "条"))
            for part in draft.said("mention.rows")
        )
        from_end = any(cue.tag in ("place.last", "top.low") for cue in cues)
        if is_plain or not draft.cues("top") or not amounts.leading:
            keyed = draft.but(f"key:file:{is_plain}:{bool(cues)}", prior=0.5 if is_plain else -1.5)
            yield keyed, Order(from_end, column=ROW)
        if is_plain and not selection.shown:  # "the first 10 rows" are those of the file
            return
    if not is_timed and cues:
        sorts = bool(draft.cues("sort", "direction"))
        shown = [
            amounts.of_column(name)
            for name in selection.shown
            if name in table.sorts and (table.is_measure(name) or sorts)
        ]
        leading = [amount for amount in amounts.leading if amount.column and not amount.is_count][:2]
        # "Sorted by name" is followed by its key, and letters are only in text.
        after = [
            part.value.column
            for part in draft.said("shown", "mention")
            if part.value and part.start >= cues[0].end
        ]
        shown.reverse()
        shown.sort(key=lambda amount: amount.column not in after[:1])
        if draft.cues("direction.letters"):
            texts = (name for name in (*after, *selection.shown, *table.labels) if name in table.sorts)
            shown = [amounts.of_column(n) for n in texts if table.dataset.column(n).type == "text"][:1]
        for at, amount in enumerate(shown[:2] or leading):
            keyed = draft.but(
                f"key:default:{at}:{bool(shown)}", prior=-1.0 - at, derive=(*selection.derive, *amount.derive)
            )
            yield keyed, Order(_direction(cues, amount, not sorts), column=amount.column)


def _spans_a_scale(draft: Draft, cues: list[Edge]) -> bool:
    """As in "from the oldest to the youngest"."""
    ends = [cue for cue in cues if cue.tag.startswith("most")]
    return len(ends) == 2 and draft.chart.context.before(ends[1].start).kind == "to"


def _picks_one(draft: Draft) -> bool:
    """ "Among the stores, which has the most?" and "which of the stores has" ask for one store."""
    context, things = draft.chart.context, draft.said("group", "mention.rows", "shown")
    ends = [word.end for word in context.asking if word.is_a("ask.which", "ask.who")]
    ends += [part.end for part in things[:1] if any(context.after(end).is_a("of") for end in ends)]
    following = (word for end in ends for word in tokens(context.text[end:])[:1])
    return any(word in phrases(dict(section("classes"))["singular"]) for word in following)


def _turns_the_last_ranking(draft: Draft, cues: list[Edge]) -> bool:
    """After the top 5, "and the bottom?" asks for 5."""
    return all(cue.tag.startswith("top") for cue in cues) and not draft.said("group", "shown")


def _limited(draft: Draft, order: Order, cues: list[Edge], limits: list[Edge]) -> Iterator[Draft]:
    earlier = draft.selection.order
    ends = {is_high(cue, order.amount) for cue in cues if cue.tag.startswith("most")}
    # "Best rated first" and 长的在前 only sort.
    sorts = draft.cues("sort", "direction") or (
        draft.cues("place.first")
        and draft.cues("most")
        and draft.cues("place.first")[0].start > cues[0].start
    )
    cuts = (
        any(cue.tag.startswith(("most", "top", "place", "common")) for cue in cues)
        and len(ends) < 2
        and not _spans_a_scale(draft, cues)
    )
    cuts = cuts and not (
        (sorts and not draft.cues("top") and not ASKING_WHICH & set(draft.signs))
        or (sorts and draft.cues("place.first"))
    )
    is_either = any(cue.tag == "most.degree" for cue in cues) and any(
        1 < len(where.labels) < 4 and any(where.column == group.column for group in draft.selection.groups)
        for where in draft.selection.where
    )
    cuts = cuts and not is_either  # "which sold more, tea or coffee?" shows both
    flips = draft.cues("reverse")
    ranked_by = order.column or (order.amount and order.amount.column)
    # The top of a column of ranks is 1.
    is_of_ranks = ranked_by and "rank" in draft.chart.table.concept_of(ranked_by) and draft.cues("top")
    order = replace(order, descending=order.descending ^ bool(flips) ^ bool(is_of_ranks))
    draft = draft.but(f"rank cues:{min(len(cues), 3)}:{len(ends)}", using=[*cues, *limits, *flips])
    if limits:
        number = limits[0].value
        is_share = number.tag == "percent"
        size = (
            {"share": number.value}
            if is_share
            else {"limit": number.value, "is_place": number.tag == "ordinal"}
        )
        yield draft.but(
            f"limit:cued:{cuts}", prior=-1.5 * (not cuts and not draft.follows), order=replace(order, **size)
        )
    elif cuts and earlier and earlier.limit and _turns_the_last_ranking(draft, cues):
        yield draft.but(order=replace(order, limit=earlier.limit))
    elif cuts:
        things = draft.said("group", "mention.rows", "shown")
        things = [part for part in things if not part.is_a("shown.flow", "shown.level", "shown.grade")]
        plural = any(part.head.plural for part in things[:1]) or any(
            word.text.startswith(("哪些", "哪几", "前几")) for word in draft.chart.context.asking
        )
        plural = plural and not _picks_one(draft)
        is_top = all(cue.tag.startswith("top") for cue in cues)
        is_long = draft.chart.table.dataset.rows > MANY
        is_singular = any(part.head.text.isascii() for part in things[:1]) and not plural
        wants_several = (is_top and not is_singular) or (plural and is_long)
        if not (wants_several and plural):
            yield draft.but(f"limit:one:{is_top}", prior=-1.0 * wants_several, order=replace(order, limit=1))
        if wants_several:
            yield draft.but(
                f"limit:usual:{plural}", prior=-1.0 * (not plural), order=replace(order, limit=_USUAL_TOP)
            )
    elif earlier and earlier.limit and (earlier.amount, earlier.column) == (order.amount, order.column):
        yield draft.but(order=replace(earlier, is_reversed=earlier.descending != order.descending))
    elif (
        earlier
        and earlier.limit
        and not draft.cues("direction")
        and not draft.chart.context.has("again.those")
    ):
        yield draft.but("limit:kept", order=replace(order, limit=earlier.limit))
    else:
        said_how = draft.chart.context.has("direction") or order.amount is not None
        yield draft.but(f"sorted:{said_how}", order=order)
