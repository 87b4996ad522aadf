"""Stages that settle what a reading is about: its amounts, and how they add up."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from data_agent.glossary import lineage
from data_agent.planning.grammar.draft import Draft, once_each
from data_agent.planning.grammar.selection import Amount, Where
from data_agent.planning.grammar.traits import asks_for_people
from data_agent.planning.link.lexicon import is_in_class, word_class
from data_agent.planning.link.text import phrase_key
from data_agent.tables.query.spec import Group

_MOST_DEFAULTS = 3


def merge_conditions(draft: Draft) -> Iterator[Draft]:
    """Two labels of one column can only be alternatives."""
    merged: list[Where] = []
    for where in draft.selection.where:
        twin = next((at for at, other in enumerate(merged) if _are_alternatives(where, other)), None)
        if twin is None:
            merged.append(where)
        elif set(where.labels) & set(merged[twin].labels):
            both = [label for label in where.labels if label in merged[twin].labels]
            merged[twin] = Where.one_of(str(where.column), both, part=where.test and where.test.part)
        else:
            merged[twin] = Where.any_of([merged[twin], where]) or where
            draft = draft.but("labels apart, as alternatives", prior=-2)
    yield draft.but(where=tuple(merged)) if len(merged) < len(draft.selection.where) else draft


def scope_standards(draft: Draft) -> Iterator[Draft]:
    """ "Above the average" may be that of the whole table, or of the rows that are otherwise kept."""
    wheres = draft.selection.where
    tested = [w for w in wheres if w.test and w.test.against and not w.test.against.where]
    others = [w.test for w in wheres if w.test and not (w.test.against or w.test.among or w.derive)]
    if len(tested) != 1 or not others or len(others) + 1 < len(wheres):
        yield draft
        return
    context, test = draft.chart.context, tested[0].test
    assert test and test.against
    compared = next((word.start for word in context.asking if word.is_a("compare", "degree")), 0)
    later = [word for word in context.asking if word.start > compared]
    is_own = any(word.is_a("again.it", "relative.this") for word in later) or len(draft.said("where")) > len(
        wheres
    )
    is_whole = any(is_in_class(word, "whole") for word in later)
    scope = [other.plain() for other in others]
    scoped = test.model_copy(update={"against": test.against.model_copy(update={"where": scope})})
    kept = tuple(replace(where, filters=(scoped,)) if where is tested[0] else where for where in wheres)
    yield draft.but(
        f"standard:scoped:{is_own}", prior=2.5 if is_own else -4 if is_whole else -0.5, where=kept
    )
    yield draft


def _are_alternatives(first: Where, second: Where) -> bool:
    same = first.column == second.column and bool(first.labels and second.labels)
    return same and first.test is not None and second.test is not None and first.test.part == second.test.part


def choose_amounts(draft: Draft) -> Iterator[Draft]:
    """Where the request names no amount, each that it could mean."""
    selection, amounts = draft.selection, draft.chart.amounts
    if selection.amounts or selection.shown or draft.pending("key"):
        yield draft
        return
    aggregates = bool(
        selection.groups
        or draft.pending("side", "part", "per", "counted", "ends")
        or draft.cues("function", "average")
    )
    implied = [cue.value.amount for cue in draft.cues("most", "degree") if cue.value.amount]
    if implied and aggregates and draft.chart.table.is_measure(implied[0].column or ""):
        # The biggest department is not the one with the biggest salaries.
        is_by_size = any(is_in_class(cue.head, "biggest") for cue in draft.cues("most"))
        yield draft.but(
            "default:adjective", prior=-6 * (is_by_size and not implied[0].adds_up), amounts=(implied[0],)
        )
        return
    if not aggregates or (draft.pending("counted") and not selection.having):
        yield draft.but(
            *draft.in_context("default:none"), prior=-3 * ("count" in draft.signs and not aggregates)
        )
    if any(having.amount for having in selection.having) and (selection.groups or draft.pending("counted")):
        yield draft.but(*draft.in_context("default:tested"))
    scales = [f"@{cue.value.scale}" for cue in draft.cues("most", "degree")][:1]
    events = ["@event"] * bool(draft.said("where.event", "part.event", "side.event", "date"))
    rows = ["@rows"] * any(part.head.score > 0.5 for part in draft.said("mention.rows"))
    tallied = (
        "count" in draft.signs
        or bool(draft.cues("common", "share", "likely"))
        or (scales in (["@count"], ["@common"]) and not draft.cues("growth"))
    )
    money = "money" in draft.signs or "how much" in draft.signs
    sells = any(amount.is_money and amount.adds_up for amount in amounts.leading[:1])
    is_of_sales = sells and "revenue" in lineage(draft.chart.table.card.metrics[0].key)
    options = [
        (
            "rows",
            amounts.rows,
            0.0
            if tallied
            else -1.0
            - 1.5 * (money or (sells and not (events or rows)))
            + 0.7 * bool(events or rows)
            - 0.5 * (not aggregates),
        )
    ]
    is_by_size = scales in (["@size"], ["@common"])
    needs_a_total = is_by_size and draft.chart.table.card.is_summary  # whose rows say nothing of size
    leading = [amount for amount in amounts.leading if amount.adds_up or not needs_a_total]
    for at, amount in enumerate(leading[:_MOST_DEFAULTS]):
        options.append(
            (
                "lead",
                amount,
                -1.5
                - 4 * at
                - _cost_as_a_tally(draft, amount, scales) * tallied
                - 8 * (is_by_size and not amount.adds_up)
                + money * (1.5 if amount.is_money else -0.5),
            )
        )
    units = [] if money else _units(draft)
    if units and _counts_pieces(draft) and not rows:
        options = options[1:]  # a row may hold several
    options += [("units", each, 3.5 - at / 2) for at, each in enumerate(units)]
    for people in _people(draft)[:1] if selection.having and not selection.groups else ():
        yield draft.but("default:people tested", groups=(Group(column=str(people.column)),), summary="count")
    options += [("people", people, 3 - at / 2) for at, people in enumerate(_people(draft))]
    if draft.chart.context.has("elapsed"):  # "how long" is answered with a time, if the table has one
        times = [a for a in map(amounts.of_metric, draft.chart.table.card.metrics) if _is_a_time(draft, a)]
        options = [("time", a, -1.5 * at) for at, a in enumerate(times[:_MOST_DEFAULTS])] or options
    if money and (amount_of_money := next((a for a in amounts.leading if a.is_money), None)):
        options.append(("money", amount_of_money, -0.5))
    for name, amount, prior in options:
        notes = (
            *draft.in_context(f"default:{name}"),
            *(
                f"default:{name}{trait}"
                for trait in (*scales, *events, *rows, *["@sells"] * sells, *["@revenue"] * is_of_sales)
            ),
        )
        yield draft.but(*notes, f"default:{name}:{amount.function}", prior=prior, amounts=(amount,))


def _cost_as_a_tally(draft: Draft, amount: Amount, scales: list[str]) -> float:
    """A summary has its things counted already. Elsewhere "the commonest" counts rows, and "the most" may."""
    if draft.chart.table.card.is_summary:
        return 0 if amount.function in ("sum", "last") and not amount.is_money else 2
    return 2 if scales == ["@count"] or "share" in draft.signs else 4


def _is_a_time(draft: Draft, amount: Amount) -> bool:
    table = draft.chart.table
    is_between = any("_between(" in formula.expression for formula in amount.derive)
    return amount.function == "mean" and (is_between or "duration" in table.concept_of(amount.column))


def _people(draft: Draft) -> list[Amount]:
    """ "How many people" are not the rows, where each person has several."""
    table = draft.chart.table
    if not asks_for_people(draft) or table.rows_are_people or table.people_tallies or table.card.is_summary:
        return []
    keys = (name for name in table.people if table.sort_of(name) == "entity")
    return [draft.chart.amounts.count_of(name) for name in keys][:2]


def _measure_words(draft: Draft) -> list[str]:
    """The 件 of 多少件, and the word after "how many"."""
    context = draft.chart.context
    asking = (word for word in context.asking if word.is_a("function.count", "ask.amount"))
    return [text for w in asking for text in (w.text.removesuffix("数")[-1:], context.after(w.end).text)]


def _counts_pieces(draft: Draft) -> bool:
    return any(phrase_key(word) in word_class("pieces") for word in _measure_words(draft))


def _units(draft: Draft) -> list[Amount]:
    """ "How many bottles" and 多少件 ask for the quantity, since a row may hold several."""
    context, table = draft.chart.context, draft.chart.table
    asking, counted = (
        [w for w in context.asking if w.is_a("function.count", "ask.amount")],
        _measure_words(draft),
    )
    is_of_rows = any(part.head.score > 0.8 for part in draft.said("mention.rows"))
    is_sold = any(is_in_class(word, "selling") for word in context.asking)
    is_sold = is_sold and not is_of_rows and any(word.text.lower() == "how many" for word in asking)
    # 多少笔 is the total of a column of 笔数.
    own = [name for name in table.tallies if not name.isascii() and name[-2] in counted]
    own.sort(key=lambda name: [*table.column_metrics, name].index(name))
    own = [table.lone_tally] if table.lone_tally and asking else own
    if own and not is_of_rows:
        return [draft.chart.amounts.of_column(name) for name in own[:2]]
    if not (is_sold or _counts_pieces(draft)):
        return []
    return [draft.chart.amounts.of_column(name) for name in table.quantities[:2]]


def apply_functions(draft: Draft) -> Iterator[Draft]:
    """A function that stands apart from its column: "what do they earn on average", "min and max price"."""
    selection, amounts, cues = draft.selection, draft.chart.amounts, draft.cues("function")
    cues = [cue for cue in cues if cue.tag != "function.percentile"]
    said = [
        amount for amount in selection.amounts if not amount.is_bare and amount.column and not amount.is_count
    ]
    if said and not cues and any(amount.is_bare for amount in selection.amounts):
        alike = (
            amounts.by_function(a, said[0].measures[0].function) or a if a.is_bare else a
            for a in selection.amounts
        )
        yield draft.but("function shared", prior=0.3, amounts=once_each(alike))
    if not cues or not selection.amounts or draft.pending("per"):
        yield draft
        return
    functions: list[Any] = list(dict.fromkeys(cue.tag.partition(".")[2] for cue in cues))
    made: list[Amount] = []
    for amount in selection.amounts:
        is_listed = any(draft.chart.context.after(cue.end).is_a("and", "comma") for cue in cues)
        if amount.is_bare or is_listed or draft.follows:
            made += filter(None, (amounts.by_function(amount, function) for function in functions))
    if made:
        kept = [
            a
            for a in selection.amounts
            if not (a.is_bare or draft.follows) or not amounts.by_function(a, functions[0])
        ]
        nonsense = functions == ["sum"] and any(
            a.function == "mean" and not a.is_money for a in selection.amounts if a.is_bare
        )
        yield draft.but(
            f"function apart:{functions[0]}:{nonsense}",
            prior=-0.5 - 2 * nonsense,
            using=cues,
            amounts=once_each([*made, *kept]),
        )
    is_moot = all(
        f == "sum" or (f == "mean" and (a.formula or a.function == "mean"))
        for f in functions
        for a in selection.amounts
    )
    if is_moot or not made:
        yield draft.but(
            f"function moot:{is_moot}:{bool(made)}", prior=-1.0 * bool(made), using=cues if is_moot else ()
        )


def take_extremes(draft: Draft) -> Iterator[Draft]:
    """With nothing to rank, "lowest" and "highest" are functions: "the lowest and highest price"."""
    selection, amounts, cues = draft.selection, draft.chart.amounts, draft.cues("most")
    yield draft
    if (
        not cues
        or selection.shown
        or selection.order
        or draft.pending("key", "limit", "side")
        or draft.cues("top")
    ):
        return
    subjects = [a for a in selection.amounts if a.column and not a.is_count] or [
        c.value.amount for c in cues if c.value.amount
    ][:1]
    if not subjects or any(cue.value.scale in ("count", "common") for cue in cues):
        return
    ends = [amounts.by_function(subjects[0], "max" if cue.value.high else "min") for cue in cues]
    kept = [amount for amount in selection.amounts if not amount.is_bare and not draft.follows]
    if all(ends):
        notes = draft.in_context(f"extremes:{len(cues) + len(kept) > 1}:{bool(selection.groups)}")
        prior = -1.5 + 1.5 * (len(cues) + len(kept) > 1) - 1.5 * bool(selection.groups)
        # After averages by machine, "now the max" is for each machine too.
        is_an_end = cues[0].value.scale == "extreme" or subjects[0].function in ("min", "max")
        prior += 4 * bool(draft.follows and not draft.said("group") and is_an_end)
        yield draft.but(*notes, prior=prior, using=cues, amounts=once_each([*kept, *ends]))


def leave_out_undated(draft: Draft) -> Iterator[Draft]:
    """Tickets resolved per month are only those that were resolved."""
    selection, table = draft.selection, draft.chart.table
    dates = [group.column for group in selection.groups if group.grain and group.column != table.date]
    tested = {where.column for where in selection.where}
    filled = [Where.filled(name) for name in dates if name not in tested and table.facts[name].missing]
    yield draft.but(where=(*selection.where, *filled)) if filled else draft


def weigh_averages(draft: Draft) -> Iterator[Draft]:
    """The weight is the amount beside the word: "price weighted by volume", "volume-weighted price"."""
    cues, said, amounts = draft.cues("weighted"), draft.said("amount"), draft.chart.amounts
    if not cues or len(said) != 2:
        yield draft
        return
    for value, weight in (said, said[::-1]):
        if made := amounts.weighted(value.value, weight.value):
            says_by = draft.chart.context.text[cues[0].start : weight.start].lower().split()[1:2] in (
                ["by"],
                ["with"],
                ["on"],
            )
            is_beside = says_by or (
                weight.end <= cues[0].start
                and not value.start < cues[0].start < weight.start
                and not weight.end <= value.start < cues[0].start
            )
            prior = 3 - 3 * (not is_beside) - 2 * (not weight.value.adds_up)
            yield draft.but(
                "weighted", prior=prior, using=[*cues, *draft.cues("function.mean")], amounts=(made,)
            )


def convert_units(draft: Draft) -> Iterator[Draft]:
    units, selection = draft.pending("unit"), draft.selection
    if not units:
        yield draft
        return
    amounts, unit = draft.chart.amounts, units[0]
    converted = [amounts.in_unit(amount, unit.value, unit.head.text) for amount in selection.amounts]
    if any(converted):
        yield draft.but(
            "unit used",
            prior=1.5,
            using=[unit],
            amounts=tuple(new or old for new, old in zip(converted, selection.amounts, strict=True)),
        )
    elif not draft.chart.context.before(unit.start).is_a("each.per") and any(
        amount.column and not amount.is_count and not draft.chart.table.unit_of(amount.column)
        for amount in selection.amounts
    ):
        yield draft.but("unit unknown", prior=-1, using=[unit])
