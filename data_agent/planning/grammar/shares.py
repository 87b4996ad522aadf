"""The stage that takes a part as a share of a whole."""

from collections.abc import Iterator
from dataclasses import replace

from data_agent.planning.grammar.chart import Edge
from data_agent.planning.grammar.comparisons import GAPS
from data_agent.planning.grammar.draft import Draft, all_of
from data_agent.planning.grammar.selection import Amount, Running, Selection, Where
from data_agent.planning.lower import among


def take_shares(draft: Draft) -> Iterator[Draft]:
    selection, cues = draft.selection, draft.cues("share", "rate", "likely")
    parts, wholes = draft.pending("part"), draft.pending("whole")
    if not (cues or parts):
        yield draft
    elif parts and len(selection.amounts) == 1:
        yield from _share_of_part(draft, parts, wholes, cues)
    elif cues and selection.having and (counted := draft.pending("counted")):
        yield from _share_of_groups(draft, counted[0], cues)
    elif not parts:
        yield from _share_with_no_part(draft, cues)


def _share_of_part(draft: Draft, parts: list[Edge], wholes: list[Edge], cues: list[Edge]) -> Iterator[Draft]:
    amount, amounts = draft.selection.amounts[0], draft.chart.amounts
    if not amount.adds_up and not (
        amount.is_bare and (amount := amounts.by_function(amount, "sum") or amount).adds_up
    ):
        return
    part, whole = (
        all_of(each.value for each in parts),
        all_of(each.value for each in wholes) if wholes else None,
    )
    last = max(draft.said("part", "where"), key=lambda each: each.start) in parts
    tested = {where.column for where in draft.selection.where}
    clashes = any(each.value.column in tested and each.value.labels for each in parts)
    # In "what share of A were B", A is the whole.
    asked_at = cues[0].start if cues else 0
    verbs = [
        w
        for w in draft.chart.context.asking
        if w.is_a("is", "has", "in.from") and w.start > asked_at and w.text.isascii()
    ]
    is_subject = any(
        each.end <= verb.start < other.start
        for verb in verbs[:1]
        for each in parts
        for other in draft.said("where")
        if not other.value.periods
    )
    notes = (
        f"share:parts:{len(parts)}",
        f"share:part last:{last}",
        f"share:part first:{parts[0].start < asked_at}",
        f"share:clash:{clashes}",
    )
    shared = draft.but(
        *notes,
        prior=0.6 * last - 1.2 * (len(parts) - 1) - 3 * (clashes or is_subject),
        using=[*cues, *parts, *wholes],
    )
    good = draft.chart.table.good_of(part.filters)
    yield shared.but(amounts=(replace(amounts.share(amount, part, whole), good=good),))
    if parts[0].value.among and not whole:
        decided = amounts.restricted(amount, Where(parts[0].value.among))
        yield shared.but("share:of the decided", prior=-1.5, amounts=(amounts.share(decided, part),))


def _share_of_groups(draft: Draft, counted: Edge, cues: list[Edge]) -> Iterator[Draft]:
    """As in "what share of customers ordered twice"."""
    selection, group = draft.selection, counted.value
    if not group.grain:
        inner = Selection(selection.amounts, groups=(group,), where=selection.where, having=selection.having)
        if inner.amounts or all(having.amount for having in inner.having):
            share = draft.chart.amounts.share(draft.chart.amounts.count_of(group.column), among(inner))
            yield draft.but("share:of groups", using=[*cues, counted], amounts=(share,), having=())


def _keeps_one_group(selection: Selection) -> bool:
    """Its share of the groups that are left would be 100%."""
    only = selection.groups[0].column if len(selection.groups) == 1 else None
    return any(where.column == only and len(where.labels) == 1 for where in selection.where)


def _may_be_a_share(draft: Draft, amount: Amount) -> bool:
    """An average of money is none, so "average deposit share" is not the average deposit."""
    table = draft.chart.table
    is_a_time = "duration" in table.concept_of(amount.column)
    is_named = bool(draft.said("amount") or draft.follows)
    is_loose = draft.cues("share") or any(part.head.how == "verb" for part in draft.said("amount"))
    is_a_level = not (amount.adds_up or is_a_time or (amount.is_money and is_loose))
    return amount.is_share or (is_a_level and (is_named or not draft.cues("rate")))


def _share_with_no_part(draft: Draft, cues: list[Edge]) -> Iterator[Draft]:
    selection, amounts = draft.selection, draft.chart.amounts
    is_rate = all(cue.tag.startswith("rate") for cue in cues)
    if any(_may_be_a_share(draft, amount) for amount in selection.amounts) or draft.cues(
        *GAPS, "prior", "degree"
    ):
        yield draft.but(f"share:already:{is_rate}", prior=-0.5, using=cues)
    if (
        len(selection.amounts) == 1
        and selection.amounts[0].is_count
        and (own := selection.amounts[0].measures[0].where)
    ):
        share = amounts.share(amounts.rows, Where(tuple(own)))  # "% detractors"
        yield draft.but("share:of a count", using=cues, amounts=(share,))
    if len(selection.amounts) == 2 and not any(amount.is_share for amount in selection.amounts):
        first, second = selection.amounts
        said = draft.said("amount", "count")
        says_part_first = bool(said) and (said[0].start < cues[0].start or said[0].value.key != first.key)
        for order, (part, whole) in enumerate([(first, second), (second, first)]):
            totals = [
                amounts.by_function(side, "sum") or side if side.is_bare else side for side in (part, whole)
            ]
            name = amounts.say("as_share_of", part=amounts.title(totals[0]), whole=amounts.title(totals[1]))
            ratio = amounts.combined(totals[0], "/", totals[1], name, share=True)
            yield draft.but(
                f"share:two amounts:{order}:{says_part_first}",
                prior=-1.5 * (order == says_part_first),
                using=cues,
                amounts=(ratio,),
            )
    # "As a share of their calls" is of each group's own rows.
    is_own = bool(draft.follows and selection.where) and any(
        draft.chart.context.after(cue.end).is_a("again.it") for cue in cues
    )
    if (
        selection.groups
        and not is_own
        and not _keeps_one_group(selection)
        and selection.amounts
        and selection.amounts[0].adds_up
        and not selection.amounts[0].formula
    ):
        # "What share comes from the top 3" is one figure, and "top 3, as a share" is three.
        words_before = draft.chart.context.text[: cues[0].start].lower().split()[-2:]
        is_beside = not {"with", "and", "their"}.isdisjoint(words_before)
        is_for_each = draft.chart.context.has("each", "filler.respectively")
        wants_one = bool(draft.pending("limit")) and not (is_beside or "as" in words_before)
        is_asked = {"which", "how much", "多少"} & set(draft.signs) or draft.said("cue.share.of")
        is_one = draft.pending("limit") and is_asked and not (is_beside or draft.follows or is_for_each)
        for within in () if is_one else {False, len(selection.groups) > 1 or bool(selection.within)}:
            running = (*selection.running, Running("share", within=within))
            yield draft.but(
                f"share:of total:{within}:{is_rate}",
                prior=-0.3 * within - 3 * is_rate - 3 * wants_one,
                using=cues,
                running=running,
            )
    if (
        draft.follows
        and selection.where
        and len(selection.amounts) == 1
        and selection.amounts[0].adds_up
        and (is_own or not selection.groups)
    ):
        # After "the West in 2024", it is the West's share of 2024.
        asked_of = max(reversed(selection.where), key=lambda where: not where.periods)
        others = tuple(where for where in selection.where if where is not asked_of)
        share = amounts.share(selection.amounts[0], asked_of)
        yield draft.but("share:of the earlier", prior=-0.5, using=cues, amounts=(share,), where=others)
    yield draft
