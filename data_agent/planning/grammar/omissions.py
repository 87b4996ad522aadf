"""What a whole reading left undone: cues and columns that it did not use, and totals that it cannot take."""

from collections.abc import Iterator

from data_agent.glossary import senses, tokens
from data_agent.glossary.families import is_record
from data_agent.planning.grammar.chart import Edge, Evidence, noted
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.passing import GLUE
from data_agent.planning.grammar.surroundings import governor, names_rows_too
from data_agent.planning.grammar.traits import said_after
from data_agent.planning.link import Span
from data_agent.planning.link.spans import overlaps

# What it costs to leave a cue unused. Any other is one that could well change the answer.
_UNUSED_CUE = 4.5
_SLIGHT_CUES = {
    "function.sum": 0.2,
    "chart.any": 0.5,
    "date": 0.3,
    "rate": 2,
    "common": 1.5,
    "rest": 1.5,
    "sort": 2,
    "unit": 1.5,
    "distribution": 1.5,
    "place": 2.5,
}
_LEAST_LIKENESS = 0.5


def omissions_of(draft: Draft) -> Evidence:
    found = (
        *_unused(draft),
        *_only_mentioned(draft),
        *_hidden(draft),
        *_unranked(draft),
        *_unpicked(draft),
        *_unqualified(draft),
        *_unheeded(draft),
        *_unnarrowed(draft),
        *_unrestricted(draft),
        *_unmeasured(draft),
        *_of_one_kind(draft),
        *_far_fetched(draft),
        *_false_totals(draft),
        *_empty(draft),
    )
    return sum(found, Evidence())


def _doubt(word: Span, cost: float, *notes: str) -> Evidence:
    return Evidence(notes, -cost, ((word, ""),))


def _unused(draft: Draft) -> Iterator[Evidence]:
    selection = draft.selection
    for part in draft.unused:
        name = part.tag if part.kind == "cue" else part.kind
        cost = _SLIGHT_CUES.get(name, _SLIGHT_CUES.get(name.partition(".")[0], _UNUSED_CUE))
        if name.startswith(("function.sum", "distribution")) and selection.lists_rows and not selection.order:
            cost = _UNUSED_CUE
        is_unmet = name.startswith("rate") and not _is_a_verb(draft, part.head)
        if is_unmet or (cost == _UNUSED_CUE and part.head.how in ("written", "second")):
            yield _doubt(part.head, cost + 5)
        else:
            yield noted(f"unused:{name}", f"unused={part.head.text.lower()}", prior=-cost)


def _is_a_verb(draft: Draft, word: Span) -> bool:
    """As in "how do guests rate us"."""
    before, figures = draft.chart.context.before(word.start), draft.selection.amounts
    return before.is_a("table", "value") and before.plural and not any(a.adds_up for a in figures)


def _only_mentioned(draft: Draft) -> Iterator[Evidence]:
    selection, context = draft.selection, draft.chart.context
    tested = {where.column for where in selection.where}
    # A listing shows more columns than were asked for.
    used = (
        {*tested, *(p.value.column for p in draft.said("shown"))}
        if selection.lists_rows
        else selection.columns
    )
    for part in (part for part in draft.said("mention") if part.value is not None):
        is_used, before = part.value.column in used - {None}, governor(draft.chart, part)
        if (
            not is_used
            and before.kind == "most"
            and part.tag in ("flow", "level", "grade")
            and not part.head.weak
        ):
            yield _doubt(part.head, 3)  # "the worst rated" is by the rating
        if (
            not is_used
            and part.tag == "flag"
            and part.head.how != "verb"
            and not names_rows_too(draft.chart, part)
        ):
            yield _doubt(part.head, 2)  # "overdue tasks" are not all tasks
        is_spelt = part.head.how == "written" and " " in part.head.text and part.tag in ("flow", "level")
        if is_spelt and not (is_used or selection.lists_rows or names_rows_too(draft.chart, part)):
            yield _doubt(part.head, 0)  # "spend at the list price" is not the usual spend
        is_asked = (
            before.is_a("function.count", "ask.amount") and part.tag == "flow" and part.head.score > 0.8
        )
        if is_asked and not (is_used or names_rows_too(draft.chart, part) or draft.said("amount")):
            yield _doubt(part.head, 3)  # "how many students" is not how many schools
        is_replaced = not draft.said("amount", "count", "shown") and selection.amounts and not draft.follows
        is_a_figure = part.tag == "figure" and part.head.how == "written"
        is_an_amount = (
            part.tag in ("flow", "level") and part.head.score > 0.85 and part.value.column not in tested
        )
        if is_replaced and (is_a_figure or (is_an_amount and not names_rows_too(draft.chart, part))):
            is_kept = any(
                a.key == part.value.key or a.column == (part.value.column or "") for a in selection.amounts
            )
            yield from [_doubt(part.head, 3)] * (not is_kept)  # the usual metric stands in for no other
        if not is_used and part.head.how == "narrower" and context.before(part.start).kind == "column":
            yield _doubt(part.head, 2)  # the gross amount is no gross margin
        yield noted(f"mention:used:{is_used}:{part.tag}:{part.head.how}", prior=1.2 * is_used)
        is_ranked = before.is_a("top", "ask.which", "number", "most") and part.tag in ("label", "entity")
        is_ranked = is_ranked or (before.value == "common" and part.tag == "name")
        is_slight = part.head.weak or context.after(part.end).is_a("column", "metric", "table")
        is_tallied = before.is_a("function.count", "distinct") and part.tag in ("label", "entity")
        is_ranked = is_ranked or (is_tallied and not names_rows_too(draft.chart, part))
        if (is_ranked or before.is_a("by", "each")) and not (is_used or is_slight):
            yield _doubt(part.head, 2, "split left out")


def _hidden(draft: Draft) -> Iterator[Evidence]:
    """A word that picks rows or counts days is not done with by a looser meaning that does nothing."""
    context, used = draft.chart.context, draft.selection.columns
    chosen = {(word.start, word.end): word for word in context.asking}
    for part in draft.said("mention"):
        word = chosen.get((part.start, part.end), part.head)
        if word.kind == part.head.kind or word.weak:
            continue
        picks = word.value.columns if word.kind == "event" and word.value.when and word.how != "verb" else []
        is_a_figure = (
            word.kind == "column" and part.head.score < 0.5 and draft.chart.table.is_measure(word.column)
        )
        picks = word.columns if word.kind == "value" or is_a_figure else picks
        is_counted = word.kind == "unit" and context.before(word.start).is_a("function.count")
        is_counted = is_counted and part.tag != "rows" and not any(g.grain for g in draft.selection.groups)
        if (picks and used.isdisjoint(picks)) or (
            is_counted and not draft.chart.table.is_unique(draft.chart.table.date or "")
        ):
            yield _doubt(word, 3)


def _unranked(draft: Draft) -> Iterator[Evidence]:
    """The five best products are not the five best lines of orders."""
    selection, table = draft.selection, draft.chart.table
    if not (selection.lists_rows and selection.order) or table.is_register:
        return
    used = [part for part in draft.parts if not part.is_a("mention.label", "mention.entity", "mention.date")]
    for word in draft.chart.context.asking:
        kinds = [
            s.concept for s in senses(tokens(word.text)) if s.concept.kind == "entity" and s.part == "noun"
        ]
        is_free = not overlaps(word, used)
        if is_free and kinds and not any(map(is_record, kinds)) and word.is_a("column", "unknown", "value"):
            yield _doubt(word, 4)


def _unpicked(draft: Draft) -> Iterator[Evidence]:
    """ "Which shop" is answered with one shop, and "over time" with times."""
    selection, context = draft.selection, draft.chart.context
    if draft.is_nested:
        return
    is_timed = selection.shown or any(
        group.grain
        or {"year", "period"} & {*draft.chart.table.concept_of(group.column)}
        or group.column in draft.chart.table.years
        for group in selection.groups
    )
    steps = [part for part in draft.said("mention.every") if " by " in part.head.text]  # "month by month"
    steps += [part for part in draft.said("mention.unit") if "every " in context.text[: part.end].lower()]
    yield from (_doubt(part.head, 3) for part in (*draft.said("mention.time"), *steps) if not is_timed)
    if not (selection.groups or draft.chart.table.is_register):  # what sells best is not one sale
        sold = (e for e in draft.chart.of("column") if e.tag == "implied" and e.head.is_a("ask.which"))
        yield from (_doubt(edge.head, 6) for edge in sold)
    is_cut = selection.order or selection.having or selection.sides or selection.periods or selection.where
    for word in (word for word in context.asking if word.value == "pick"):
        noun = context.after(word.end)
        if overlaps(noun, draft.said("group")) and draft.said("amount") and not is_cut:
            yield _doubt(word, 2)
        named = [part for part in draft.parts if part.kind != "mention" or part.tag == "rows"]
        is_passed = noun.is_a("column", "unknown", "unit", "part") and not overlaps(noun, named)
        is_a_name = draft.chart.table.is_register and not noun.is_a("unit", "part")
        if is_passed and selection.lists_rows and selection.order and not is_a_name:
            yield _doubt(noun, 4)


def _unqualified(draft: Draft) -> Iterator[Evidence]:
    """ "Paid orders" are not all orders, where some have no date of payment."""
    table, tested = draft.chart.table, {where.column for where in draft.selection.where}
    for part in draft.said("date", "mention.date"):
        name = part.value if part.kind == "date" else part.value.column
        is_before_rows = any(0 <= rows.start - part.end <= 1 for rows in draft.said("mention", "count"))
        if is_before_rows and table.facts[name].missing and name not in tested:
            yield _doubt(part.head, 4)


def _unnarrowed(draft: Draft) -> Iterator[Evidence]:
    """ "How many loans were paid in full" is not how many there are."""
    selection, context = draft.selection, draft.chart.context
    is_all = draft.only_counts_rows
    if not is_all or selection.where or selection.groups or selection.sides or selection.having:
        return
    rows = draft.said("count.rows", "mention.rows", "date")
    for word in context.asking:
        is_free = not overlaps(word, rows)
        picks = word.is_a("value", "metric") or (word.kind == "event" and word.value.when)
        is_said_of_them = word.is_a("column", "unknown") and context.before(word.start).is_a("is", "in", "to")
        # 全勤的同学 are some of them, whatever those words are taken for.
        describes = (
            context.is_chinese and context.after(word.end).kind == "of" and not word.is_a(*GLUE, "table")
        )
        describes = describes or _is_said_of_the_rows(draft, word, rows)
        if is_free and (
            describes or word.value == "lasting" or (not word.weak and (picks or is_said_of_them))
        ):
            yield _doubt(word, 0)


def _is_said_of_the_rows(draft: Draft, word: Span, rows: list[Edge]) -> bool:
    """As in "hiring tickets" and "games ended level"."""
    context = draft.chart.context
    following = next((other for other in context.asking if other.start == word.end + 1), Span("stop"))
    if word.kind == "event":
        return overlaps(following, rows)
    is_done_by_them = word.kind == "unknown" and overlaps(context.before(word.start), rows)
    return is_done_by_them and following.is_a("filler.neutral", "unknown")


def _unrestricted(draft: Draft) -> Iterator[Evidence]:
    """ "Current employees" and "buyers only" are some of the rows."""
    context, selection = draft.chart.context, draft.selection
    tests_rows = draft.said("where", "listed", "having", "part", "side") or draft.is_nested
    if tests_rows or any(m.where for amount in selection.amounts for m in amount.measures):
        return
    if "unit unknown" in draft.evidence.notes:  # "with a degree" is no unit to answer in
        yield from (_doubt(part.head, 0) for part in said_after(draft, "unit", "has"))
    may_end = any(event.is_outcome or event.good == "low" for event in draft.chart.table.card.events)
    for rows in draft.said("mention.rows", "count.rows"):
        before, after = context.before(rows.start), context.after(rows.end)
        if before.kind == "now" and may_end and not selection.where:
            yield _doubt(before, 0)
        if after.is_a("only") and rows.head.how == "synonym":
            yield _doubt(rows.head, 0)


def _of_one_kind(draft: Draft) -> Iterator[Evidence]:
    """Flats are not all the properties, where a column says which kind each is."""
    table = draft.chart.table
    for word in (w for w in draft.chart.context.asking if w.kind == "table" and w.how == "synonym"):
        kinds = (sense.concept.of for sense in senses(tokens(word.text)) if sense.concept.of)
        holders = [
            name for kind in kinds for name in table.columns_of(kind) if table.facts[name].distinct > 1
        ]
        if holders and draft.selection.columns.isdisjoint(holders):
            yield _doubt(word, 0)


def _far_fetched(draft: Draft) -> Iterator[Evidence]:
    """No column may be like what is asked for, though one is the most like it."""
    for part in draft.said("amount"):
        word = part.head
        if word.kind == "column" and word.how in ("near", "narrower") and word.score < _LEAST_LIKENESS:
            yield Evidence((), 0, ((word, part.value.column or ""),))


def _unmeasured(draft: Draft) -> Iterator[Evidence]:
    """ "The cheapest" and "drier" speak of one amount, and the table's usual one does not stand in for it."""
    if not (draft.said("amount", "count", "key", "shown.flow", "shown.level") or draft.follows):
        cues = (cue for cue in draft.said("cue") if getattr(cue.value, "scale", None) == "other")
        yield from (_doubt(cue.head, 0) for cue in cues)


def _unheeded(draft: Draft) -> Iterator[Evidence]:
    """ "By", "than" and "or" carry no content, but a reading must still do what they say."""
    selection = draft.selection
    if draft.is_nested or draft.said("where.nested", "part.nested"):
        return
    is_apart = selection.groups or selection.sides
    is_split = is_apart or selection.within or selection.order or selection.lists_rows
    for word in draft.chart.context.asking:
        if any(part.start <= word.start < part.end for part in draft.parts):
            continue
        is_by_an_amount = word.kind == "by" and any(amount.formula for amount in selection.amounts)
        if word.is_a("by.", "by.split", "each.", "each.per") and not is_split and word.value != "kind":
            roles: tuple[str, ...] = (
                "amount",
                "count",
                "unit",
                "shown",
                "mention" if word.kind == "by" else "mention.unit",
            )
            roles += ("where.event", "where.days") * word.is_a("each.per")
            is_last = draft.chart.context.after(word.end).is_a("stop") and word.kind == "each"
            lists = draft.said("where.values")  # A和B各多少, and "A and B in May, each"
            if any(is_last or 0 <= word.start - part.end <= 4 for part in lists):
                yield _doubt(word, 2)
            roles = roles[2:] if is_by_an_amount else roles  # "market share by weight"
            start = draft.chart.context.after(word.end).start
            yield from (_doubt(p.head, 2, "split unheeded") for p in draft.said(*roles) if p.start == start)
        elif word.value == "kind" and not (selection.lists_rows or _is_split_after(draft, word)):
            yield _doubt(word, 2)
        elif word.is_a("than", "versus.", "contrast") and word.how == "written" and not _compares(draft):
            yield _doubt(word, 6)
        elif word.is_a("filler.respectively") and not is_split and len(selection.amounts) < 2:
            yield _doubt(word, 3)
        elif _is_of_one_label(draft, word) or _joins_a_range(draft, word):
            yield _doubt(word, 4)
        elif word.kind == "distinct" and _is_claimed(draft, word):
            yield _doubt(word, 0)
        elif word.is_a("or.") and _joins_tests(draft):
            yield _doubt(word, 3, "or unheeded")


def _is_claimed(draft: Draft, word: Span) -> bool:
    """That an id "is unique" is something to test, and no list of the different ids."""
    context = draft.chart.context
    is_said_of_it = context.before(word.start).is_a("is") and context.before(word.start, 2).is_a("column")
    return is_said_of_it and draft.selection.lists_rows and not context.after(word.end).is_a("column")


def _joins_tests(draft: Draft) -> bool:
    """Conditions that stand apart must all hold, which is not what "or" says."""
    selection = draft.selection
    is_mixed = bool(draft.said("where") and draft.said("having"))
    return is_mixed or (len(selection.where) > 1 and not (selection.groups or selection.sides))


def _is_split_after(draft: Draft, word: Span) -> bool:
    return any(part.end >= word.end for part in draft.said("group", "within", "per"))


def _joins_a_range(draft: Draft, word: Span) -> bool:
    context = draft.chart.context
    return word.kind == "to" and context.before(word.start).kind == "number" == context.after(word.end).kind


def _is_of_one_label(draft: Draft, both: Span) -> bool:
    later = [part for part in draft.said("where") if part.start >= both.end]
    return both.kind == "both" and len(later) == 1 and len(later[0].value.labels) == 1


def _compares(draft: Draft) -> bool:
    selection, earlier = draft.selection, {a.key for a in (draft.follows.amounts if draft.follows else ())}
    is_a_ratio = any(amount.formula and amount.key not in earlier for amount in selection.amounts)
    has_two = len(selection.amounts) > 1 or len(selection.shown) > 1 or is_a_ratio
    is_apart = bool(selection.within if selection.summary else selection.groups) and (
        not selection.where
        or any(len(w.labels) > 1 or len(w.periods) > 1 or w.test is None for w in selection.where)
    )
    return bool(
        has_two
        or is_apart
        or selection.periods
        or selection.sides
        or selection.running
        or selection.verdict
        or selection.draws
    )


def _false_totals(draft: Draft) -> Iterator[Evidence]:
    """Percentages do not add up, and nor does text. "Total regions" is a count."""
    table, context = draft.chart.table, draft.chart.context
    rates = {a.column for a in draft.selection.amounts if a.function == "sum" and table.is_rate(a.column)}
    yield from (_doubt(part.head, 4) for part in draft.said("amount") if part.value.column in rates)
    for part in draft.said("count", "shown", "mention", "group"):
        word, named = context.before(part.start, 1 + context.before(part.start).is_a("of")), part.head
        name = next((name for name in table.sorts if name.casefold() == named.text.casefold()), None)
        name = named.column if named.kind == "column" and named.how == "written" else name
        is_a_standard = any(test.start <= word.start < test.end for test in draft.said("having"))
        if name is None or is_a_standard or not word.is_a("function.sum", "function.mean"):
            continue
        is_text = table.dataset.column(name).type == "text"
        is_amount = any(sense.concept.kind == "measure" for sense in senses(tokens(name)))
        is_countable = (named.plural or context.is_chinese) and not is_amount
        if is_text and not (
            is_countable or context.after(part.end).is_a("column", "metric", "table", "function")
        ):
            yield _doubt(word, 0)


def _empty(draft: Draft) -> Iterator[Evidence]:
    """A column with nothing in it has no figures to give, and no other column stands in for it."""
    facts, tested = draft.chart.table.facts, {where.column for where in draft.selection.where}
    named = (word for word in draft.chart.context.asking if word.kind == "column" and word.how == "written")
    yield from (_doubt(w, 0) for w in named if not facts[w.column].present and w.column not in tested)
