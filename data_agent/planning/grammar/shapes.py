"""Stages that give a reading its shape: summarised, or run across time."""

from collections.abc import Iterator
from typing import Any

from data_agent.analysis.timeseries.series import choose_grain
from data_agent.planning.grammar.chart import Edge
from data_agent.planning.grammar.draft import Draft, distinct_groups
from data_agent.planning.grammar.selection import Running
from data_agent.tables.query.spec import Group


def summarise(draft: Draft) -> Iterator[Draft]:
    """A figure of figures: "average daily revenue", "how many customers spent over 50"."""
    selection, inner, averages = draft.selection, draft.pending("per", "counted"), draft.cues("average")
    if len(inner) + len(averages) > 1 or (inner and inner[0].kind == "per" and not selection.amounts):
        return
    if inner and inner[0].kind == "counted":
        amounts = selection.amounts or (
            () if any(having.amount for having in selection.having) else (draft.chart.amounts.rows,)
        )
        is_idle = bool(selection.amounts) and all(having.amount for having in selection.having)
        counted = draft.but(
            f"counted:{bool(selection.having)}:{is_idle}", prior=-2.5 * is_idle, using=inner, summary="count"
        )
        yield counted.but(
            amounts=amounts,
            groups=(inner[0].value,),
            within=distinct_groups([*selection.within, *selection.groups]),
        )
    elif inner or (averages and selection.amounts):
        yield from _averaged(draft, inner, averages)
    else:
        yield draft


def _averaged(draft: Draft, inner: list[Edge], averages: list[Edge]) -> Iterator[Draft]:
    selection, amounts, table = draft.selection, draft.chart.amounts, draft.chart.table
    cues, amount = draft.cues("function"), selection.amounts[0]
    said = [cue.tag.partition(".")[2] for cue in cues if cue.tag != "function.sum"]
    said += [amount.function] * (not amount.is_bare and amount.function in ("mean", "median", "max", "min"))
    function: Any = next(iter(said), "mean")
    may_be_of_rows = not (amount.adds_up and table.is_date(draft.date)) or table.card.is_summary
    may_be_of_rows = may_be_of_rows or table.is_unique(draft.date) or bool(draft.cues("average.person"))
    if averages and may_be_of_rows and (mean := amounts.by_function(amount, "mean")):
        yield draft.but(
            f"average of rows:{amount.function}",
            prior=-2 * amount.adds_up,
            using=[*averages, *cues],
            amounts=(mean,),
        )
    unit: Any = averages[0].tag.partition(".")[2] if averages else None
    people = [Group(column=name) for name in table.people if not table.is_unique(name)][:1]
    groups = (
        [inner[0].value]
        if inner
        else people
        if unit == "person"
        else [Group(column=draft.date, grain=unit)] * table.is_date(draft.date)
    )
    total = amounts.by_function(amount, "sum") or amount if not amount.is_count else amount
    if groups and total.adds_up and len(selection.amounts) == 1:
        is_level = table.sort_of(amount.column) in ("level", "grade") and not amount.is_count
        averaged = draft.but(
            f"averaged:{bool(said or averages)}:{is_level}",
            prior=-3 * is_level - 1.5 * (not (said or averages)),
            using=[*inner, *averages, *cues],
        )
        yield averaged.but(
            amounts=(total,),
            summary=function,
            groups=tuple(groups),
            within=distinct_groups([*selection.within, *selection.groups]),
        )


def run_across(draft: Draft) -> Iterator[Draft]:
    """Running totals and moving averages go along time."""
    selection, table, cues = draft.selection, draft.chart.table, draft.cues("window")
    if cues and selection.amounts:
        kind: Any = cues[0].tag.partition(".")[2]
        sizes = [
            part
            for part in draft.pending("limit")
            if isinstance(part.value.value, int) and 1 < part.value.value <= 1000
        ][:1]
        running = (*selection.running, Running(kind, size=sizes[0].value.value if sizes else 3))
        if selection.groups:
            yield draft.but(using=[*cues, *sizes], running=running)
        elif table.is_date(draft.date):
            along = (Group(column=draft.date, grain=choose_grain(table.dataset, draft.date)),)
            yield draft.but(
                "window:along time",
                prior=-1.5 * (kind == "running_total"),
                using=[*cues, *sizes],
                running=running,
                groups=along,
            )
        if kind == "running_total" and not selection.groups:
            is_up_to_a_day = any(not p.start and p.end for where in selection.where for p in where.periods)
            yield draft.but("window:only the total", prior=-1 + 3 * is_up_to_a_day, using=cues)
    else:
        yield draft
