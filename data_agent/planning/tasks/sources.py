"""The tables that a request could be about, likeliest first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from data_agent.language import Language, say
from data_agent.planning.context import PlanningContext
from data_agent.planning.linking import link
from data_agent.planning.tasks.calls import Call
from data_agent.planning.tasks.combining import mentions
from data_agent.planning.tasks.draft import calls_of
from data_agent.planning.tasks.phrases import keywords
from data_agent.planning.tasks.preparation import Preparation
from data_agent.planning.tasks.words import is_one_of
from data_agent.reading.unpivot import period_columns
from data_agent.tables.dataset import Dataset

_MOST_TABLES = 8
_TIME_WORDS = ("time", "every", "growth", "prior", "trend", "rising", "forecast", "predict", "seasonality", "why")


@dataclass(frozen=True)
class Source:
    preparation: Preparation
    earlier: list[Call]  # what the last plan asked of it
    says: str = ""


def _fresh(says: str = "", **load: Any) -> Source:
    return Source(Preparation((load,)), [], says)


def _previous(context: PlanningContext) -> Source | None:
    preparation = Preparation.of(context.previous) if context.previous else None
    if context.previous is None or preparation is None:
        return None
    tables = context.workspace.sources
    for load in preparation.loads:
        is_loaded = load["table"] in tables if load.get("table") else bool(tables)
        if not (is_loaded or load.get("rows") or (load.get("sample") and not tables)):
            return None
    return Source(preparation, calls_of(context.previous))


def _name(source: Source, tables: dict[str, Dataset]) -> str | None:
    load = source.preparation.loads[0]
    return None if load.get("rows") or load.get("sample") else load.get("table") or next(iter(tables), None)


def sources(request: str, context: PlanningContext, language: Language) -> Iterator[Source]:
    tables, previous = context.workspace.sources, _previous(context)
    if not tables:
        yield from _samples(request, previous, language)
        return
    current = _name(previous, tables) if previous else None
    if previous and current is None and any(s.is_a("again") or s.text.lower() in ("it", "them") for s in link(request, None)):
        yield previous
    named = [name for _, _, name in mentions(request, tables)] if len(tables) > 1 else []
    names = list(dict.fromkeys([*named, *filter(None, [current]), *tables]))[:_MOST_TABLES]
    for name in names:
        if previous and name == current and not (named and previous.preparation.joins):
            source = previous
        elif len(tables) == 1:
            source = _fresh()
        else:
            source = _fresh(say("tasks.using_table", language, name=name), table=name)
        yield from _both_layouts(source, tables[name], request, language)
    yield from _joins(request, {name: tables[name] for name in names}, previous if current else None)
    if previous and current is None:
        yield previous


def _samples(request: str, previous: Source | None, language: Language) -> Iterator[Source]:
    topics = [span.tag for span in link(request, None, keywords=keywords((), ("topics",))) if span.kind == "keyword"]
    sample = topics[0].partition(".")[2] if topics else None
    if previous and sample in (None, previous.preparation.loads[0].get("sample")):
        yield previous
    elif sample:
        yield _fresh(say("tasks.using_sample", language, name=say(f"tasks.sample_{sample}", language)), sample=sample)


def _both_layouts(source: Source, table: Dataset, request: str, language: Language) -> Iterator[Source]:
    """Periods laid out as columns become rows for a request about time, and columns again for one naming them."""
    load = source.preparation.loads[0]
    if source.preparation.joins or not period_columns(table):
        yield source
        return
    other = {key: value for key, value in load.items() if key != "unpivot"}
    if load.get("unpivot"):
        yield from (source, _fresh(**other))
        return
    unpivoted = replace(_fresh(**other, unpivot=True), says=say("tasks.unpivoted", language))
    spans = link(request, None, keywords=keywords(_TIME_WORDS[4:], ()))
    about_time = any(is_one_of(span, *_TIME_WORDS, "unit") for span in spans)
    yield from (unpivoted, source) if about_time else (source, unpivoted)


def _joins(request: str, tables: dict[str, Dataset], previous: Source | None) -> Iterator[Source]:
    """The longest table, looking up first only those that the request speaks of, and then all."""
    if len(tables) < 2:
        return
    by_length = sorted(tables, key=lambda name: -tables[name].rows)
    linked = {
        name: {span.start for span in link(request, table) if span.kind in ("column", "value") and not span.weak}
        for name, table in tables.items()
    }
    tried = []
    for first in by_length:
        needed = [name for name in by_length if linked[name] - linked[first]]
        shorter = [name for name in by_length[by_length.index(first) + 1 :]]
        for others in (needed, shorter):
            if not needed or not set(needed) <= set(shorter) or (first, others) in tried:
                continue
            tried.append((first, others))
            loads = tuple({"table": name} for name in (first, *others))
            same_base = previous is not None and _name(previous, tables) == first
            base = previous if previous and same_base else _fresh()
            yield Source(Preparation(loads, ({},) * len(others), base.preparation.stages), base.earlier)
