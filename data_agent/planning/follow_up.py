"""A request that does not stand alone patches the last Selection, in ways that compete with a new reading."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from data_agent.planning.grammar.chart import Evidence
from data_agent.planning.grammar.draft import Draft, distinct_groups, once_each
from data_agent.planning.grammar.selection import UNDATED, Amount, Selection, Where
from data_agent.planning.grammar.traits import said_after
from data_agent.planning.link.labels import label_index
from data_agent.planning.lower import among
from data_agent.tables.query.conditions import tested_columns
from data_agent.tables.query.spec import Condition, Group
from data_agent.tables.time.periods import Period
from data_agent.tables.time.timeline import timeline

_MARKS = ("again", "only", "not.exclude")


def beginnings(draft: Draft, previous: Selection | None) -> Iterator[Draft]:
    """The request's own parts alone, and laid over the last reading in each way that makes sense."""
    if previous is None:
        yield draft
        return
    traits, may_be_new = _traits(draft)
    afresh = draft.but(
        *(f"new:{trait}" for trait in traits),
        prior=0 if may_be_new else -3 - 3 * ("again.instead" in traits),
    )
    # "Of those" is never about the whole table.
    those = (word for word in draft.chart.context.asking[:1] if word.is_a("again.those") and previous.where)
    yield replace(afresh, evidence=afresh.evidence + Evidence(doubts=tuple((word, "") for word in those)))
    following = replace(_compared_with_the_last(draft, previous), follows=previous).but(
        *(f"follow:{trait}" for trait in traits), prior=-1.0 * may_be_new
    )
    yield from _with_test_changed(following, previous)
    yield from _with_column_changed(following, previous)
    if previous.order and previous.order.limit and draft.pending("limit"):
        following = following.but("follow:another limit", prior=2.5)
    for with_rows in _with_earlier_rows(following, previous):
        if _asks_for_rows(with_rows) and not (with_rows.selection.amounts or previous.lists_rows):
            yield with_rows.but("follow:rows", prior=6)
        for with_amounts in _with_earlier_amounts(with_rows, previous, traits):
            yield from _with_earlier_shape(with_amounts, with_amounts.follows or previous, traits)


def _compared_with_the_last(draft: Draft, previous: Selection) -> Draft:
    """After "March 2024", the "last month" of "compare with last month" is February 2024."""
    table = draft.chart.table
    dated = next((w for w in previous.where if w.periods and table.is_date(w.column or "")), None)
    if dated is None or not draft.chart.context.has("versus", "contrast", "than"):
        return draft
    span = timeline(table.dataset, str(dated.column)).resolve(dated.periods[0])

    def counted_from_it(where: Any) -> Any:
        period = where.periods[0] if isinstance(where, Where) and len(where.periods) == 1 else None
        if period is None or not period.unit or period != Period(unit=period.unit, anchor="last"):
            return where
        return Where.of(UNDATED, "during", period=span.moved(period.unit, -1).as_period())

    moved = {id(part): replace(part, value=counted_from_it(part.value)) for part in draft.parts}
    return replace(
        draft.but(where=tuple(map(counted_from_it, draft.selection.where))),
        parts=[*moved.values()],
        unused=tuple(moved[id(part)] for part in draft.unused),
    )


def _with_test_changed(draft: Draft, previous: Selection) -> Iterator[Draft]:
    """After "how many scored over 680 in maths", "and 700?" and "and reading?" each change that test."""
    numbers, columns = draft.pending("limit"), draft.said("amount")
    tests = [
        (where, where.test)
        for where in previous.where
        if where.test and isinstance(where.test.value, int | float) and not where.test.part
    ]
    is_counted = all(amount.is_count for amount in previous.amounts)
    if len(draft.parts) != 1 or len(tests) != 1 or not (numbers or (columns and is_counted)):
        return
    where, test = tests[0]
    change = {"value": numbers[0].value.value} if numbers else {"column": columns[0].value.column}
    changed = test.model_copy(update=change)
    if changed != test and changed.column and draft.chart.table.spans(changed.column, changed.value):
        kept = tuple(Where((changed,)) if each is where else each for each in previous.where)
        yield replace(draft, selection=replace(previous, where=kept)).but(
            "follow:test changed", prior=1 + 3 * bool(numbers), using=numbers
        )


def _with_column_changed(draft: Draft, previous: Selection) -> Iterator[Draft]:
    """After "how many rated the food excellent", "and the service?" asks for the same label there."""
    if len(draft.parts) != 1 or not draft.said("mention.label"):
        return
    name, index = draft.parts[0].value.column, label_index(draft.chart.table.dataset)
    held = index.labels(name).to_pylist() if name in index.sizes else []
    for old in (
        w for w in previous.where if w.labels and w.column != name and all(map(held.__contains__, w.labels))
    ):
        kept = tuple(Where.one_of(name, old.labels) if each is old else each for each in previous.where)
        yield replace(draft, selection=replace(previous, where=kept)).but("follow:column changed", prior=5)


def _traits(draft: Draft) -> tuple[list[str], bool]:
    """What the ranker weighs, and whether the request could as well be a new one."""
    context, said = draft.chart.context, draft.selection
    opens = context.asking[0] if context.asking else None
    marks = [f"{word.kind}.{word.tag}" for word in context.asking if word.is_a(*_MARKS)]
    marks += ["and"] * bool(opens and opens.kind == "and")
    marks += ["it"] * any(edge.is_a("again.it") for edge in draft.chart.edges)
    asks = "terse" not in draft.signs
    has_subject = bool(said.amounts or said.shown or draft.said("mention.rows", "key"))
    slots = f"{int(has_subject)}{int(bool(said.groups))}{int(bool(said.where))}{int(asks)}"
    is_marked = bool(set(marks) - {"it", "not.exclude", *["again.particle"] * asks})
    traits = ["any", f"slots:{slots}", f"slots:{slots}:{is_marked}", *dict.fromkeys(marks)]
    return traits, has_subject and bool(said.where or said.groups) and not is_marked


def _with_earlier_rows(draft: Draft, previous: Selection) -> Iterator[Draft]:
    """A new condition on a column replaces the old one on it. The others are kept."""
    said, sort_of = draft.selection, draft.chart.table.sort_of
    if draft.chart.context.has("again.clear"):
        yield draft
        return
    new = [*said.where, *(part.value for part in draft.pending("part"))]
    of_amounts = {
        name
        for amount in said.amounts
        for measure in amount.measures
        for name in tested_columns(measure.where)
    }
    regrouped = {group.column for group in said.groups if not group.grain}
    narrows = draft.chart.context.has("again.those") or bool(draft.pending("part"))

    def is_replaced(old: Where) -> bool:
        if _is_one_group(draft, old):
            return True
        if old.column in of_amounts or (old.column in regrouped and len(old.labels) == 1):
            return True
        return any(
            _replaces(draft, where, old) and not (narrows and _narrows(where, old)) for where in new
        ) or bool(old.periods and draft.pending("ends"))

    kept = [old for old in previous.where if not is_replaced(old)]
    yield _one_period_on(
        draft.but(
            f"follow:replaced:{len(kept) < len(previous.where)}",
            prior=1.0 * (len(kept) < len(previous.where)) - 3 * _tests_another_column(draft, kept, narrows),
            where=(*kept, *said.where),
        )
    )
    if (
        said.where
        and len(kept) == len(previous.where)
        and not narrows
        and not draft.chart.context.has("only")
    ):
        for old in (old for old in kept if bool(old.periods) == bool(said.where[0].periods)):
            others = (where for where in kept if where is not old)
            yield draft.but(
                f"follow:swapped:{draft.said('where', 'listed')[0].tag}",
                f"follow:swapped:{sort_of(old.column)}:{sort_of(said.where[0].column)}",
                prior=-2.5 + 4 * (sort_of(old.column) == sort_of(said.where[0].column) == "flag"),
                where=(*others, *said.where),
            )


def _is_one_group(draft: Draft, old: Where) -> bool:
    """After "in 2024", "by year" is of all the years."""
    table, grains = draft.chart.table, [group.grain for group in draft.selection.groups if group.grain]
    if not (grains and len(old.periods) == 1 and table.is_date(old.column or "")):
        return False
    return timeline(table.dataset, str(old.column)).resolve(old.periods[0]).is_one(grains[0])


def _tests_another_column(draft: Draft, kept: list[Where], narrows: bool) -> bool:
    """After "under 30", "and over 50?" is about the same column."""
    is_bare = any("check_alone(check)" in part.evidence.notes for part in draft.said("where"))
    return is_bare and not narrows and any(old.test and old.test.op in ("<", "<=", ">", ">=") for old in kept)


def _replaces(draft: Draft, new: Where, old: Where) -> bool:
    if new.column == UNDATED and new.test and new.test.part:
        return old.test is not None and old.test.part == new.test.part
    if new.periods and new.column == UNDATED:
        return bool(old.periods) or old.column in draft.chart.table.years
    return (
        new.column is not None
        and new.column == old.column
        and not (new.test and new.test.negate and not old.labels)
    )


def _narrows(new: Where, old: Where) -> bool:
    return bool(new.periods) or not (new.labels and len(old.labels) == 1)


def _one_period_on(draft: Draft) -> Draft:
    """As in "and the month before?"."""
    cues = [cue for cue in draft.cues("prior") if cue.head.value in ("earlier", "later")]
    dated = [where for where in draft.selection.where if where.periods and where.test and where.column]
    if not (cues and dated) or draft.chart.context.has("versus", "contrast", "than", "growth"):
        return draft
    span = timeline(draft.chart.table.dataset, str(dated[0].column)).resolve(dated[0].periods[0])
    unit: Any = cues[0].head.tag
    moved = Where.of(
        str(dated[0].column),
        "during",
        period=span.moved(unit, 1 if cues[0].head.value == "later" else -1).as_period(),
    )
    return draft.but(
        using=cues, where=tuple(moved if where is dated[0] else where for where in draft.selection.where)
    )


def _with_earlier_amounts(draft: Draft, previous: Selection, traits: list[str]) -> Iterator[Draft]:
    said, amounts = draft.selection, draft.chart.amounts
    if said.shown or draft.pending("key"):
        yield draft.but(
            "follow:listed",
            shown=(*previous.shown, *said.shown) if "again.also" in traits else said.shown or previous.shown,
        )
    elif said.amounts:
        adds = "again.also" in traits or (
            draft.chart.context.has("versus", "contrast") and not draft.said("where", "side")
        )
        order = previous.order
        if previous.lists_rows and order and (key := said.amounts[0].column) and said.amounts[0].is_bare:
            reranked = replace(
                previous, order=replace(order, column=key), shown=(), derive=said.amounts[0].derive
            )
            yield replace(draft, follows=reranked).but(
                "follow:ranked by another", prior=1, amounts=(), derive=reranked.derive
            )
        narrows = bool(said.where) and draft.chart.context.has("only")  # "cash sales only"
        yield draft.but(f"follow:amounts replaced:{adds}", prior=-4.0 * adds - 3 * narrows)
        if previous.amounts and (adds or "and" in traits):
            yield draft.but(
                f"follow:amounts added:{adds}",
                prior=-2.0 * (not adds) - 3 * bool(order and said_after(draft, "amount", "by")),
                amounts=once_each([*previous.amounts, *said.amounts]),
            )
        earlier = previous.amounts[0].function if previous.amounts else "formula"
        columns = [
            amount.column for amount in previous.amounts[:1] if amount.column in draft.chart.table.sorts
        ]
        was_said = any(amounts.of_column(str(name)).function != earlier for name in columns)
        if (
            said.amounts[0].is_bare
            and earlier
            not in (
                "formula",
                "count",
                "distinct",
                said.amounts[0].function,
            )
            and (alike := amounts.by_function(said.amounts[0], earlier))
        ):
            yield draft.but(
                f"follow:function kept:{earlier}",
                prior=1.5 if was_said and earlier != "sum" else -2,
                amounts=(alike,),
            )
    else:
        yield from _with_same_amounts(draft, previous)
        tallies = "count" in draft.signs or bool(draft.pending("part"))
        sums_up = draft.cues("function") and all(amount.is_count for amount in previous.amounts)
        if tallies or sums_up or (previous.lists_rows and said.groups) or draft.cues("most"):
            yield draft.but(f"follow:amounts afresh:{tallies}", prior=-1.0)


def _asks_for_rows(draft: Draft) -> bool:
    context = draft.chart.context
    said = set(context.text.lower().replace("?", " ").split())
    names_them = draft.said("mention.rows") or said & {"them", "ones"}
    is_shown = "list" in draft.signs or (names_them and context.has("filler.show"))
    return bool(is_shown) and not (draft.selection.groups or {"count", "rank", "chart"} & set(draft.signs))


def _with_same_amounts(draft: Draft, previous: Selection) -> Iterator[Draft]:
    said = draft.selection
    misfit = "count" in draft.signs and not any(amount.adds_up for amount in previous.amounts)
    same = draft.but(
        f"follow:amounts kept:{misfit}",
        prior=-2 * misfit,
        amounts=previous.amounts,
        shown=previous.shown,
        derive=previous.derive,
    )
    for new in (where for where in said.where if where not in previous.where and where.test):
        changed = tuple(_with_test_replaced(draft, amount, new) for amount in previous.amounts)
        if changed != previous.amounts:
            yield same.but(
                "follow:part replaced",
                prior=1,
                amounts=changed,
                where=tuple(w for w in said.where if w is not new),
            )
    yield same


def _with_test_replaced(draft: Draft, amount: Amount, new: Where) -> Amount:
    """After "the share of revenue from East", "and West?" asks for West's share."""
    if len(amount.measures) != 2 or not amount.is_share:
        return amount
    part, whole = amount.measures
    own = [item for item in part.where if item not in whole.where]
    if (
        not any(isinstance(item, Condition) and item.column == new.column for item in own)
        or part.column != whole.column
    ):
        return amount
    others = tuple(item for item in own if not (isinstance(item, Condition) and item.column == new.column))
    return draft.chart.amounts.share(
        Amount((whole,), derive=amount.derive), Where((*others, *new.filters), new.derive)
    )


def _with_earlier_shape(draft: Draft, previous: Selection, traits: list[str]) -> Iterator[Draft]:
    said = draft.selection
    own_amounts = bool(draft.said("amount", "count", "shown"))
    mark = next((trait for trait in traits if trait in ("again.instead", "again.those", "again.also")), "")
    splits = draft.chart.context.has("by.split")
    cut = previous.order is not None and bool(previous.order.limit or previous.order.share)
    adds_up = not own_amounts and (bool(draft.cues("function.sum")) or draft.chart.context.has("altogether"))
    if not (said.groups or own_amounts or previous.lists_rows) and draft.has_free("by.split"):
        yield from _with_any_split(draft, previous)
    elif not said.groups:
        is_tally = "count" in draft.signs and not draft.chart.context.has("only")
        if cut and own_amounts and mark == "again.those" and draft.cues("most", "top"):
            # "Which of those is the worst" ranks only those that were shown.
            yield draft.but(
                "follow:ranked among them", prior=3, groups=previous.groups, where=_within(draft, previous)
            )
            return
        if not (said.shown and previous.groups):
            yield _kept(draft, previous).but(
                f"follow:groups kept:{own_amounts}:{is_tally}",
                prior=-1.0 * (is_tally and bool(previous.groups)),
            )
        only_narrows = draft.chart.context.has("only") and not (own_amounts or is_tally)
        if (previous.groups or previous.order or previous.summary) and not (
            only_narrows or (cut and adds_up)
        ):
            yield draft.but(
                f"follow:groups dropped:{own_amounts}:{is_tally}:{mark}:{cut}",
                prior=-2.5 + 1.0 * is_tally + 0.7 * own_amounts,
            )
    else:
        regrouped = (
            _kept(draft, previous).but(groups=said.groups)
            if not previous.summary
            else _kept(draft, previous).but(within=said.groups)
        )
        ranks = bool(draft.cues("most", "top"))
        yield regrouped.but(
            f"follow:groups replaced:{mark}:{splits}:{bool(previous.groups)}",
            prior=-1.0 * (splits and bool(previous.groups)),
        )
        if previous.groups and not ranks and not cut and not previous.summary:
            added = distinct_groups([*said.groups, *previous.groups][::-1])
            yield regrouped.but(
                f"follow:groups added:{mark}:{splits}",
                prior=0 if splits or mark == "again.also" else -1.5,
                groups=added,
            )
    if (
        previous.groups
        and (cut or previous.having)
        and mark != "again.instead"
        and (
            said.groups
            or own_amounts
            or adds_up
            or ("count" in draft.signs and not draft.chart.context.has("only"))
        )
    ):
        refers = "it" in traits or mark == "again.those" or splits or adds_up
        yield draft.but(
            f"follow:within the earlier:{refers}:{bool(said.groups)}",
            prior=0.5 if refers else -2.5,
            where=_within(draft, previous),
        )


def _within(draft: Draft, previous: Selection) -> tuple[Where, ...]:
    shown = replace(previous, summary=None, running=(), verdict=None, exists=False)
    return (*draft.selection.where, among(shown))


def _with_any_split(draft: Draft, previous: Selection) -> Iterator[Draft]:
    """ "Break it down" does not say by what, so the likeliest splits tie and are offered."""
    taken = {where.column for where in draft.selection.where} | {group.column for group in previous.groups}
    table = draft.chart.table
    for name in [name for name in table.splits if name not in taken and table.sort_of(name) == "label"][:3]:
        yield _kept(draft, previous).but("follow:any split", prior=3, groups=(Group(column=name),))


def _kept(draft: Draft, previous: Selection) -> Draft:
    """With all of the last reading's shape that still fits."""
    said, order = draft.selection, previous.order
    main = said.amounts[0] if said.amounts else None
    if order and order.amount and main and order.amount.key not in {amount.key for amount in said.amounts}:
        order = replace(order, amount=main)
    if order and bool(order.amount) != bool(main) and not previous.having:
        order = order if main and any(group.column == order.column for group in previous.groups) else None
    periods, sides, where = previous.periods, previous.sides, said.where
    fresh = [each for each in said.where if each not in previous.where]
    if sides and (rival := next((each for each in fresh if each.column == sides[-1].column), None)):
        sides, where = (*sides[:-1], rival), tuple(each for each in where if each is not rival)
    if any(each.periods for each in fresh) or draft.pending("side", "ends"):
        periods = None
    verdict = (
        previous.verdict and replace(previous.verdict, amount=main)
        if main and (periods or sides or not previous.verdict or not previous.verdict.suffix)
        else None
    )
    shape = {
        name: getattr(previous, name)
        for name in (
            "groups",
            "within",
            "summary",
            "running",
            "sample",
            "pivot",
            "distinct",
            "exists",
            "chart",
            "draws",
            "as_ratio",
        )
    }
    if main and not main.adds_up:  # averages have no running total
        shape["running"] = tuple(
            each for each in previous.running if each.kind not in ("running_total", "share")
        )
    having = said.having or previous.having
    if said.having and previous.having and not any(each.amount for each in said.having):
        having = tuple(replace(each, amount=previous.having[0].amount) for each in said.having)
    return draft.but(
        **shape, order=order, periods=periods, sides=sides, verdict=verdict, where=where, having=having
    )
