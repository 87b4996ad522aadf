"""Stages that set one figure against another: two sides, two periods, and yes or no."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from data_agent.planning.grammar.chart import Edge
from data_agent.planning.grammar.draft import Draft, distinct_groups
from data_agent.planning.grammar.selection import Amount, Having, Order, Running, Selection, Where
from data_agent.planning.grammar.traits import ASKING_WHICH
from data_agent.tables.query.execution.comparison import CHANGE, GROWTH
from data_agent.tables.query.spec import Comparison, Condition, Group
from data_agent.tables.time.periods import Period
from data_agent.tables.time.timeline import timeline

GAPS = ("difference", "growth", "ratio", "factor")


def split_listed(draft: Draft) -> Iterator[Draft]:
    """As in "revenue for East and West", one row for each."""
    groups = []
    for part in draft.said("listed"):
        where = next(
            (w for w in draft.selection.where if w.column and w.column == (part.value.column or draft.date)),
            None,
        )
        if where is None or not (group := _group_apart(draft, [where])):
            return
        groups.append(group)
    yield draft.but(groups=distinct_groups([*draft.selection.groups, *groups])) if groups else draft


def _group_apart(draft: Draft, wheres: list[Where]) -> Group | None:
    """The grouping that tells these conditions apart, if one does."""
    column, periods = wheres[0].column, [period for where in wheres for period in where.periods]
    if column is None or any(where.column != column for where in wheres):
        return None
    if len(wheres) == 2 and wheres[0].opposite().key == wheres[1].key and column in draft.chart.table.facts:
        return Group(column=column) if draft.chart.table.facts[column].distinct == 2 else None
    if periods and draft.chart.table.is_date(column):
        units = {timeline(draft.chart.table.dataset, column).resolve(period).unit for period in periods}
        return Group(column=column, grain=units.pop()) if len(units) == 1 and None not in units else None
    either = Where.any_of(wheres) if len(wheres) > 1 else wheres[0]
    is_the_week = either and either.test and either.test.part == "weekday" and len(either.labels) == 7
    if is_the_week and any(word.is_a("days.67") for word in draft.chart.context.asking):
        return Group(column=column, part="weekend")
    is_each = len(wheres) == 1 or all(len(where.labels) == 1 for where in wheres)
    return (
        Group(column=column, part=either.test.part if either.test else None) if either and is_each else None
    )


def compare_sides(draft: Draft) -> Iterator[Draft]:
    selection, parts = draft.selection, draft.pending("side", "ends")
    sides = [side for part in parts for side in (part.value[::-1] if part.kind == "ends" else [part.value])]
    if (
        len(parts) == 2
        and draft.chart.context.before(parts[1].start).kind == "to"
        and not draft.chart.context.has("ratio")
    ):
        sides.reverse()  # "from spring to autumn"
    draft = draft.but(using=parts)
    if compound := [cue for cue in draft.cues("growth") if cue.head.value == "compound"]:
        yield from _compounded(draft.but(using=[*compound, *draft.cues("function.mean", "share")]), sides)
        return
    if not sides:
        yield from _compare_with_before(draft)
        return
    if not selection.amounts or (
        len(sides) > 2 and not draft.cues("most", "degree") and not draft.chart.context.has("versus")
    ):
        return
    if len(sides) == 1:
        yield from _with_second_side(draft, sides[0])
    elif len({side.key for side in sides}) == len(sides):
        alike = sides[0].column == sides[1].column
        yield from _two_sides(draft.but(f"sides:alike:{alike}", prior=0 if alike else -2.5), sides)


def _compounded(draft: Draft, sides: list[Where]) -> Iterator[Draft]:
    """The yearly growth that leads from one whole year's figure to another's."""
    amounts, years = draft.chart.amounts, {_year_of(draft, side): side for side in sides}
    known = sorted(filter(None, years))
    if len(known) == len(sides) == 2 and len(draft.selection.amounts) == 1:
        amount = draft.selection.amounts[0]
        first, last = (amounts.restricted(amount, years[year]) for year in known)
        name = amounts.say(
            "compound_growth", of=amounts.title(amount), start=str(known[0]), end=str(known[1])
        )
        ratio = amounts.combined(last, "/", first, name, share=True)
        assert ratio.formula
        expression = f"({ratio.formula.expression}) ** (1 / {known[1] - known[0]}) - 1"
        growth = replace(ratio, formula=ratio.formula.model_copy(update={"expression": expression}))
        yield draft.but(prior=1, amounts=(growth,))


def _year_of(draft: Draft, side: Where) -> int | None:
    table = draft.chart.table
    if side.column in table.years and len(side.labels) == 1:
        return int(side.labels[0])
    if not (len(side.periods) == 1 and table.is_date(side.column or "")):
        return None
    span = timeline(table.dataset, str(side.column)).resolve(side.periods[0])
    return span.start.year if span.is_one("year") and not span.partial else None


def _with_second_side(draft: Draft, side: Where) -> Iterator[Draft]:
    """Against what the last reading was about, or else against all the rest."""
    selection = draft.selection
    for earlier in (where for where in selection.where if where.column == side.column and draft.follows):
        others = tuple(where for where in selection.where if where is not earlier)
        yield from _two_sides(draft.but("sides:with the earlier", where=others), [earlier, side])
    if side.periods and draft.chart.context.before(draft.said("side")[0].start).is_a(
        "than", "versus", "to", "and"
    ):
        period = side.periods[0]
        current = Period(unit=period.unit or "year", anchor="this")
        if period.unit or str(period.end).endswith("12-31"):
            yield from _two_sides(
                draft.but("sides:with now", prior=-1),
                [Where.of(str(side.column), "during", period=current), side],
            )
    elif not side.periods:
        rest, amount = draft.cues("rest"), selection.amounts[0]
        if amount.is_count and (own := amount.measures[0].where) and draft.cues("degree"):
            # "Do commuters quit more?" is about the rate: the rest are a different number of people.
            amounts = draft.chart.amounts
            draft = draft.but(
                "sides:as rates", prior=1, amounts=(amounts.share(amounts.rows, Where(tuple(own))),)
            )
        elif amount.is_count and draft.cues("degree") and (events := draft.said("where.event")):
            event = events[-1].value
            others = tuple(where for where in selection.where if where.key != event.key)
            rate = draft.chart.amounts.share(amount, event)
            draft = draft.but("sides:as rates", prior=1, amounts=(rate,), where=others)
        yield from _two_sides(
            draft.but(f"sides:with the rest:{bool(rest)}", prior=1.5 if rest else -0.7, using=rest), [side]
        )


def _two_sides(draft: Draft, sides: list[Where]) -> Iterator[Draft]:
    selection, context = draft.selection, draft.chart.context
    degrees, gaps = draft.cues("degree", "most"), draft.cues(*GAPS, "prior")
    names_one = bool(ASKING_WHICH & set(draft.signs) or context.has("or")) and not selection.groups
    if not (
        degrees or gaps or draft.has_free("than", "versus", "contrast", "ask.which", "or.which", "likely")
    ):
        return  # "rated 1 or 2" compares nothing
    group = _group_apart(draft, sides) if len(sides) > 1 else None
    either = Where.any_of(sides) if group else None
    if (
        group
        and either
        and not gaps
        and ("whether" not in draft.signs or context.has("or"))
        and (names_one or not degrees)
        and (not group.grain or len(sides) > 2 or _are_whole_periods(draft, sides))
    ):
        order = (
            Order(is_high(degrees[0], selection.amounts[0]), selection.amounts[0])
            if degrees
            else selection.order
        )
        apart = draft.but(
            f"sides:apart:{bool(degrees)}:{bool(group.grain)}",
            using=degrees[:1],
            order=order,
            where=(*selection.where, *[either] * (group.part != "weekend")),
        )
        yield replace(apart.but(groups=distinct_groups([*selection.groups, group])), is_judged=True)
        if not group.grain:
            return
    if len(sides) > 2:
        return
    if (
        all(len(side.periods) == 1 and side.test for side in sides)
        and len(sides) == 2
        and sides[0].column == sides[1].column
    ):
        line = timeline(draft.chart.table.dataset, str(sides[0].column))
        periods = [side.periods[0] for side in sides]
        if not (degrees or context.has("than")):
            periods.sort(key=lambda period: line.resolve(period).start, reverse=True)
        draft = draft.but(
            "sides:periods",
            prior=0.3,
            periods=Comparison(column=str(sides[0].column), current=periods[0], previous=periods[1]),
        )
    else:
        is_years = (
            len(sides) == 2
            and sides[0].column in draft.chart.table.years
            and not degrees
            and all(side.labels for side in sides)
        )
        ordered = sorted(sides, key=lambda side: str(side.labels[0]), reverse=True) if is_years else sides
        draft = draft.but("sides:rows", sides=tuple(ordered), as_ratio=bool(draft.cues("ratio", "factor")))
    yield from _judge_change(draft)


def _are_whole_periods(draft: Draft, sides: list[Where]) -> bool:
    """Otherwise they are compared like for like, which two rows of a table would not be."""
    table, periods = draft.chart.table, [period for side in sides for period in side.periods]
    # A date that nothing named gains nothing by running on longer than the main one.
    name = table.date if "date:other" in draft.evidence.notes and table.date else str(sides[0].column)
    spans = {timeline(table.dataset, name).resolve(period) for period in periods}
    return len(spans) == len(periods) and not any(span.partial for span in spans)


def _compare_with_before(draft: Draft) -> Iterator[Draft]:
    """Growth and "year on year", where no second period is named."""
    selection, growth, prior = draft.selection, draft.cues("growth"), draft.cues("prior")
    if (
        not (growth or prior)
        or any(cue.head.value == "later" for cue in prior)
        or not selection.amounts
        or selection.periods
        or selection.sides
    ):
        is_compared = selection.amounts and (selection.periods or selection.sides)
        yield from _judge_change(draft) if is_compared else _compare_amounts(draft)
        return
    unit: Any = prior[0].tag.partition(".")[2] if prior else "period"
    table = draft.chart.table
    along = [g for g in (*selection.groups, *selection.within) if g.grain or g.column in table.years]
    dated = [
        where
        for where in selection.where
        if len(where.periods) == 1 and where.column == draft.date and where.test
    ]
    if along:
        is_plain = not prior and all(
            cue.tag == "growth.change" for cue in growth
        )  # "how has it changed by month"
        running = (
            *selection.running,
            Running("growth", unit == "year" and along[0].grain not in (None, "year")),
        )
        yield draft.but("growth:along", prior=-1.0 * is_plain, using=[*growth, *prior], running=running)
        if is_plain:
            yield draft.but("growth:only the series", using=growth)
    elif table.is_date(draft.date):
        grain = timeline(table.dataset, draft.date).grain
        usual: Any = "year" if not prior or grain == "year" else "quarter" if grain == "quarter" else "month"
        current = (
            dated[0].periods[0]
            if dated
            else Period(unit=usual if unit == "period" else unit, anchor="last" if unit != "year" else "this")
        )
        periods = Comparison(
            column=draft.date, current=current, previous="year_before" if unit == "year" else "period_before"
        )
        others = tuple(where for where in selection.where if where not in dated[:1])
        yield from _judge_change(
            draft.but(f"growth:before:{bool(dated)}", prior=-1.0 * (not dated), periods=periods, where=others)
        )
        if not dated and unit != "period":
            group, running = Group(column=draft.date, grain=unit), (*selection.running, Running("growth"))
            yield draft.but(
                "growth:each period",
                prior=-0.8,
                using=[*growth, *prior],
                groups=(*selection.groups, group),
                running=running,
            )
    elif year := next((w for w in selection.where if w.column == draft.date and len(w.labels) == 1), None):
        sides = (year, Where.of(draft.date, value=year.labels[0] - 1))
        yield from _judge_change(
            draft.but(
                "growth:year before", sides=sides, where=tuple(w for w in selection.where if w is not year)
            )
        )
    yield draft


def _judge_change(draft: Draft) -> Iterator[Draft]:
    """What is asked of the gap between two sides: its size, its direction, or which groups have it."""
    selection, amount = draft.selection, draft.selection.amounts[0]
    ways, gaps = draft.cues("degree", "growth.up", "growth.down"), draft.cues(*GAPS, "prior", "share")
    high = is_high(ways[0], amount) if ways else True
    factors = [float(cue.tag.partition(".")[2]) for cue in draft.cues("factor")]
    # To double is to grow by 100%.
    test = Condition(column="", op=">" if high else "<", value=factors[0] - 1 if factors else 0)
    judged = Having(amount, test, suffix=GROWTH if factors else CHANGE)
    done = draft.but(using=[*ways, *gaps])
    if selection.groups and (ranks := draft.cues("most", "top")):
        by_share = bool(draft.cues("share", "prior")) or ranks[0].head.text.lower() in ("fastest", "最快")
        for suffix in (CHANGE, GROWTH):
            order = Order(high == is_high(ranks[0], amount), amount, suffix=suffix)
            yield done.but(
                f"gap:ranked:{suffix}:{by_share}", prior=-0.5 * ((suffix == GROWTH) != by_share), order=order
            )
    elif selection.groups and (draft.cues("degree") or (ways and _picks_groups(draft, ways[0]))):
        yield done.but("gap:tested", having=(*selection.having, judged))
    elif "whether" in draft.signs and ways and not selection.groups:
        yield replace(done.but("gap:judged", verdict=judged), is_judged=True)
    else:
        yield done.but(f"gap:shown:{bool(ways)}:{bool(gaps)}")


def _picks_groups(draft: Draft, way: Edge) -> bool:
    """As in "which regions fell" and 下滑的区域."""
    context = draft.chart.context
    describes = any(group.start == context.after(way.end).end for group in draft.said("group"))
    is_asked = "which" in draft.signs or (context.is_chinese and describes) or bool(context.relatives)
    return way.head.value in ("verb", "quality") and is_asked


def _compare_amounts(draft: Draft) -> Iterator[Draft]:
    """Two figures of the same rows: "more hard bounces than soft", "the ratio of cost to revenue"."""
    selection, amounts = draft.selection, draft.chart.amounts
    if len(selection.amounts) == 2:
        first, second = selection.amounts
        degrees, gaps, ratios = draft.cues("degree"), draft.cues("difference"), draft.cues("ratio")
        if first.function == "min" and second.function == "max":
            first, second = second, first
        if ratios or gaps:
            made = amounts.combined(first, "/" if ratios else "-", second)
            yield draft.but("amounts:gap", using=[*degrees, *gaps, *ratios], amounts=(made,))
        elif len(degrees) == 1 and "whether" in draft.signs and not selection.groups:
            test = Condition(column="", op=">" if is_high(degrees[0], first) else "<")
            yield replace(
                draft.but("amounts:judged", using=degrees, verdict=Having(first, test, second)),
                is_judged=True,
            )
        elif degrees and draft.chart.context.has("or"):
            yield draft.but("amounts:either", prior=-1, using=degrees)
    yield draft


def is_high(cue: Edge, amount: Amount | None) -> bool:
    """Whether a word such as "worst" asks for the high end of this amount."""
    if not cue.tag.startswith(("most", "degree")):
        high, scale = not cue.tag.endswith(("low", "down")), cue.head.value
    else:
        high, scale = cue.value.high, cue.value.scale
    if scale == "slowness" and amount and amount.is_money:
        return not high  # a slow month is one with little in it
    return high != (scale == "quality" and amount is not None and amount.good == "low")


def judge(draft: Draft) -> Iterator[Draft]:
    """A yes-or-no question gets a verdict."""
    selection = draft.selection
    if "whether" not in draft.signs or draft.is_judged or draft.is_nested:
        yield draft
        return
    seeks_rows = draft.chart.context.has("ask.whether") and draft.chart.context.has("table")
    if (
        len(selection.having) == 1
        and not selection.groups
        and not (seeks_rows and selection.having[0].amount is None)
    ):
        having = selection.having[0]
        tested = tuple(filter(None, (having.amount, having.other))) or selection.amounts[:1]
        if tested:
            yield draft.but(
                "whether:figure", amounts=tested, having=(), verdict=replace(having, amount=tested[0])
            )
    elif ((selection.lists_rows and selection.where) or selection.having) and not selection.order:
        asks_for_any = draft.chart.context.has("ask.whether", "all") or bool(draft.said("mention.rows"))
        yield draft.but(f"whether:any:{asks_for_any}", prior=-2.5 * (not asks_for_any), exists=True)
    elif draft.chart.context.has("ask.whether") and _is_one_tally(selection):  # "did any calls time out?"
        some = Having(selection.amounts[0], Condition(column="", op=">", value=0))
        yield draft.but("whether:some", verdict=some)
    # In Chinese, to ask whether there are any is a way to ask for them.
    may_list = selection.draws or (draft.chart.table.is_register and draft.chart.context.is_chinese)
    if not selection.lists_rows or may_list:
        yield draft.but("whether:unanswered", prior=-3 - 3 * selection.lists_rows)


def _is_one_tally(selection: Selection) -> bool:
    is_one = len(selection.amounts) == 1 and not (selection.groups or selection.sides or selection.periods)
    return is_one and selection.amounts[0].function == "sum"
