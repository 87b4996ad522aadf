"""Facts about a whole reading, by which it is judged."""

from collections.abc import Callable

from data_agent.planning.grammar.chart import Edge
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.selection import Selection
from data_agent.planning.grammar.surroundings import governor
from data_agent.planning.link import Span
from data_agent.planning.link.spans import overlaps

Clash = Callable[[Draft], object]
ASKING_WHICH = {"which", "who"}


def said_after(draft: Draft, role: str, *words: str) -> list[Edge]:
    return [part for part in draft.said(role) if governor(draft.chart, part).is_a(*words)]


def fixed_columns(selection: Selection) -> set[str]:
    return {where.column for where in selection.where if where.column and len(where.labels) == 1}


def is_one_record(draft: Draft) -> bool:
    return any(map(draft.chart.table.is_unique, fixed_columns(draft.selection)))


def limit_of(selection: Selection) -> int | None:
    return selection.order.limit if selection.order else None


def sorts_rows_for_groups(draft: Draft) -> str | None:
    """The kind of column that rows are sorted by, where all that names them is a label that repeats."""
    order, table = draft.selection.order, draft.chart.table
    if not (order and draft.selection.lists_rows):
        return None
    if any(part.head.score > 0.8 and part.head.how != "verb" for part in draft.said("mention.rows")):
        return None
    shown = draft.said("shown.label", "shown.entity", "shown.date", "shown.year", "shown.implied")
    shown += [part for part in draft.said("mention.label", "mention.entity") if not part.head.weak]
    names = {part.value.column for part in shown}.difference(table.labels)
    return (
        None if all(map(table.is_unique, names)) or draft.said("shown.name") else table.sort_of(order.column)
    )


def scales_of(draft: Draft) -> set[str | None]:
    """What its superlatives are of: a count, a size, recency."""
    return {getattr(cue.value, "scale", None) for cue in draft.said("cue") if cue.tag.startswith("most")}


def free_words(draft: Draft) -> list[Span]:
    """The words that no part of the reading does anything with."""
    used = [part for part in draft.parts if part.kind != "mention"]
    return [word for word in draft.chart.context.asking if not overlaps(word, used)]


def asks_for_people(draft: Draft) -> bool:
    counting = (word for word in draft.chart.context.asking if word.is_a("function.count", "table"))
    return any(word.text.lower().endswith(("人", "人数", "people")) for word in counting)
