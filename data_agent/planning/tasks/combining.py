"""Read a request to join, stack or unpivot tables."""

import re
from pathlib import PurePath
from typing import Any

from data_agent.language import join_words, say
from data_agent.planning.link.spans import overlaps
from data_agent.planning.link.text import fold
from data_agent.planning.tasks.calls import Call, call
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.draft import PlanDraft
from data_agent.planning.tasks.phrases import keywords
from data_agent.planning.tasks.verb import Verb
from data_agent.planning.tasks.words import Words, is_one_of, is_soft
from data_agent.reading.reshape.unpivot import period_columns
from data_agent.tables.dataset import Dataset


def mentions(text: str, tables: dict[str, Dataset]) -> list[tuple[int, int, str]]:
    """Where each table is named, in the order of the text."""
    spellings = {
        (fold(spelling), name)
        for name, table in tables.items()
        for spelling in (name, table.source.name, PurePath(name).stem, name.replace("_", " "))
        if spelling
    }
    found: dict[str, tuple[int, int, str]] = {}
    # The longest first, so that the "orders" of "customer orders" names no other table.
    for spelling, name in sorted(spellings, key=lambda pair: (-len(pair[0]), pair)):
        for match in re.finditer(rf"(?<!\w){re.escape(spelling)}(?!\w)", fold(text), re.ASCII):
            start, end = match.span()
            if not any(a <= start and end <= b and end - start < b - a for a, b, _ in found.values()):
                found.setdefault(name, (start, end, name))
    return sorted(found.values())


def read_combining(clause: Clause, draft: PlanDraft) -> list[Call]:
    tables, text = draft.context.workspace.sources, clause.text
    named = mentions(text, tables)
    for start, end, _ in named:
        text = text[:start] + " " * (end - start) + text[end:]
    known = keywords(COMBINE.cues, ("common", *COMBINE.sections))
    words = Words(text, clause.dataset, clause.language, known)
    names = [name for _, _, name in named]
    if words.has("unpivot"):
        return _unpivot(words, draft)
    if len(tables) < 2 or words.has("stack"):
        return _stack(words, draft, names)
    loaded = [args.get("table", next(iter(tables))) for args in draft.preparation.loads]
    if len(names) < 2:
        names = list(dict.fromkeys([loaded[0], *(names or tables)]))
    how = words.take_variant("how")
    if how is None:  # every row of the longer table is kept, and looks up the others
        names.sort(key=lambda name: -tables[name].rows)
    if len(names) < 2:
        raise words.unclear("which_tables", names=join_words(tables, clause.language))
    options: dict[str, Any] = {"how": how, "allow_multiply": words.has("multiply") or None}
    options |= _keys([Words(text, tables[name], clause.language, known) for name in names])
    if names[0] == loaded[0] and not set(names[1:]) & set(loaded):
        return [call("join_tables", table=name, **options) for name in names[1:]]
    return [
        call("load_dataset", table=names[0]),
        *(call("join_tables", table=n, **options) for n in names[1:]),
    ]


def _keys(sides: list[Words]) -> dict[str, list[str]]:
    """The columns named in each table. Every other word must be a column of one of them."""
    columns = [span for words in sides for span in words.find("column")]
    passing = (
        "keyword",
        "and",
        "by",
        "to",
        "comma",
        "stop",
        "both",
        "compare.==",
        "table",
        "text.contains",
        "only",
    )
    for span in sides[0].spans:
        if not (
            overlaps(span, columns) or is_soft(span) or span.kind in passing or is_one_of(span, *passing)
        ):
            raise sides[0].unclear("no_key", word=span.text)
    if not columns:
        return {}
    left, right = (
        [s.column for s in words.find("column") if s.options[0].score > 0.95] for words in sides[:2]
    )
    left, right = list(dict.fromkeys(left)), list(dict.fromkeys(right))
    # Beside "customer_id = id", the first table's own "id" is not meant.
    left, right = (left[: len(right)], right) if len(left) > len(right) else (left, right[-len(left) :])
    if not left or not right or len(sides) > 2:
        raise sides[0].unclear("no_key", word=columns[0].text)
    return {"left_on": left, "right_on": right}


def _unpivot(words: Words, draft: PlanDraft) -> list[Call]:
    periods = period_columns(words.dataset)
    words.drop(
        *(span for span in words.find("column") if span.column in periods), *words.find("unit", "period")
    )
    words.read()
    return [Call("load_dataset", {**draft.preparation.load, "unpivot": True})]


def _stack(words: Words, draft: PlanDraft, names: list[str]) -> list[Call]:
    """Files are stacked as they are read, so that their values are judged together."""
    tables = draft.context.workspace.sources
    if len(tables) > 1:
        first, second = [*names, *(name for name in tables if name not in names)][:2]
        odd = [
            name
            for name in dict.fromkeys(tables[first].names + tables[second].names)
            if (name in tables[first].names) != (name in tables[second].names)
        ]
        key = "stack_unlike" if odd else "stack_together"
        raise words.unclear(key, first=first, second=second, columns=join_words(odd[:8], words.language))
    words.read()
    if not words.has("stack"):
        raise words.unclear("one_table", name=words.dataset.name)
    return [Call("load_dataset", draft.preparation.load, says=say("tasks.stacked", words.language))]


COMBINE = Verb("combine", read_combining, ("join", "stack", "unpivot"), ("tables",))
