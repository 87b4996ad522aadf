"""The tables that a request could be about, likeliest first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from data_agent.language import Language, say
from data_agent.planning.context import PlanningContext
from data_agent.planning.link import link
from data_agent.planning.tasks.calls import Call
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.combining import mentions
from data_agent.planning.tasks.draft import PlanDraft, calls_of
from data_agent.planning.tasks.phrases import keywords
from data_agent.planning.tasks.preparation import Preparation
from data_agent.planning.tasks.remarks import without_its_name
from data_agent.planning.tasks.words import DATA, Unclear, no_table
from data_agent.reading.reshape.unpivot import period_columns
from data_agent.tables.dataset import Dataset

_MOST_TABLES = 8
_OUTRIGHT = 0.85
_ACROSS_PERIODS = (
    "time", "every", "unit", "growth", "prior", "trend", "rising", "forecast", "predict", "seasonality",
    "why", "anomalies", "analyze", "findings", "report", "function.sum", "function.mean",
)  # fmt: skip


@dataclass(frozen=True)
class ChosenTable:
    preparation: Preparation
    earlier: list[Call]  # what the last plan asked of it
    says: str = ""

    def reworded(self, request: str, context: PlanningContext) -> str:
        """Once its table is chosen, "the Costs sheet" is only "the data"."""
        tables = context.workspace.sources
        names = _names(self, tables) if tables else []
        if len(names) != 1 or Clause(request, no_table(), "en").has("join", "stack"):
            return request
        return without_its_name(request, tables[names[0]], is_one_of_several=len(tables) > 1)


def _fresh(says: str = "", **load: Any) -> ChosenTable:
    return ChosenTable(Preparation(load), [], says)


def _previous(context: PlanningContext) -> ChosenTable | None:
    preparation = Preparation.of(context.previous) if context.previous else None
    if context.previous is None or preparation is None:
        return None
    tables = context.workspace.sources
    for load in preparation.loads:
        is_loaded = load["table"] in tables if load.get("table") else bool(tables)
        if not (is_loaded or load.get("rows") or (load.get("sample") and not tables)):
            return None
    return ChosenTable(preparation, calls_of(context.previous))


def _names(source: ChosenTable, tables: dict[str, Dataset]) -> list[str]:
    """The loaded tables that it is made of."""
    loads = [load for load in source.preparation.loads if not (load.get("rows") or load.get("sample"))]
    return [load.get("table") or next(iter(tables)) for load in loads]


def sources(request: str, context: PlanningContext, language: Language) -> Iterator[ChosenTable]:
    tables, previous = context.workspace.sources, _previous(context)
    if not tables:
        yield from _samples(request, previous, language)
        return
    wording = Clause(request, no_table(), language)
    follows_up = wording.has("again", "only") or (bool(wording.spans) and wording.spans[0].is_a("by", "and"))
    if previous and not _names(previous, tables):  # pasted rows give way to a loaded file
        loaded = sources(request, replace(context, previous=None), language)
        yield from (
            chain([previous], loaded) if follows_up or wording.refers_back else chain(loaded, [previous])
        )
    elif len(tables) == 1:
        yield from _both_layouts(previous or _fresh(), context.workspace.source(), wording)
    else:
        yield from _among_several(wording, context, previous, follows_up)


def _among_several(
    wording: Clause, context: PlanningContext, previous: ChosenTable | None, follows_up: bool
) -> Iterator[ChosenTable]:
    """A table is tried alone only if it has everything that the request names in any of them."""
    tables = context.workspace.sources
    named = [name for _, _, name in mentions(wording.text, tables)]
    current = _names(previous, tables) if previous else []
    order = list(dict.fromkeys([*named, *current, *tables]))[:_MOST_TABLES]
    found = {
        name: set() if wording.has("join", "stack") else _data_words(wording.text, tables[name])
        for name in order
    }

    for start, end, name in mentions(wording.text, tables) if not wording.has("join", "stack") else ():
        found.setdefault(name, set()).update(range(start, end))

    def lacking(names: list[str]) -> list[str]:
        known = set().union(*(found.get(name, ()) for name in names))
        needed = []
        for name in order:
            if found[name] - known:
                needed.append(name)
                known |= found[name]
        return needed

    if previous and follows_up:
        yield _joined(previous, lacking(current), context)
        if not (named or lacking(current)):  # a fragment that is unclear here means no more in another table
            return
    # Asked of the joined rows, "average age" would count a customer once for each order.
    is_about_one = any(
        found.get(name) and not lacking([name]) and (name in named or lacking(current[:1]))
        for name in current[1:]
    )
    for name in order:
        if previous and name in current and not lacking(current) and not is_about_one:
            yield from _both_layouts(previous, tables[name], wording)
        elif not lacking([name]):
            says = "" if wording.has("join") else say("tasks.using_table", wording.language, name=name)
            alone = _fresh(says, table=name)
            yield from _both_layouts(alone, tables[name], wording)
    if any(not lacking([name]) for name in order):
        return
    # The longest table looks up the others: first only those needed, then all, in case one links two others.
    by_length = sorted(order, key=lambda name: (-tables[name].rows, list(tables).index(name)))
    for first in dict.fromkeys([next(name for name in by_length if found[name]), by_length[0]]):
        is_kept = previous is not None and current == [first]
        base = previous if previous and is_kept else _fresh(table=first)
        yield _joined(base, lacking([first]), context)
    yield _joined(_fresh(table=by_length[0]), by_length[1:], context)


def refuse_repeated_totals(draft: PlanDraft, language: Language) -> None:
    """A value looked up for many rows would be added up once for each of them."""
    tables = draft.context.workspace.sources
    if not draft.preparation.joins or not tables:
        return
    first, *others = (draft.context.workspace.source(load.get("table")) for load in draft.preparation.loads)
    for asked in draft.asked:
        summed = [
            m.get("column")
            for m in asked.args.get("query", {}).get("measures", [])
            if m.get("function") == "sum"
        ]
        for table in others:
            repeated = [name for name in summed if name in table.names and name not in first.names]
            if repeated and table.rows < first.rows:
                raise Unclear.because(
                    "repeated_total", language, column=repeated[0], table=table.name, longer=first.name
                )


def _data_words(request: str, table: Dataset) -> set[int]:
    """Where the request names one of this table's columns or values outright."""
    spans = [span for span in link(request, table).words if span.kind in DATA and not span.weak]
    return {at for span in spans if span.score >= _OUTRIGHT for at in range(span.start, span.end)}


def _joined(source: ChosenTable, others: list[str], context: PlanningContext) -> ChosenTable:
    preparation = source.preparation
    for name in others:
        preparation = preparation.joined(name, {}, context)
    return replace(source, preparation=preparation)


def _samples(request: str, previous: ChosenTable | None, language: Language) -> Iterator[ChosenTable]:
    topics = [
        span.tag
        for span in link(request, None, keywords=keywords((), ("topics",))).words
        if span.kind == "keyword"
    ]
    sample = topics[0].partition(".")[2] if topics else None
    if previous and sample in (None, previous.preparation.load.get("sample")):
        yield previous
    elif sample:
        yield _fresh(
            say("tasks.using_sample", language, name=say(f"tasks.sample_{sample}", language)), sample=sample
        )


def _both_layouts(source: ChosenTable, table: Dataset, wording: Clause) -> Iterator[ChosenTable]:
    """Periods laid out as columns become rows, unless the request is about those columns."""
    load = source.preparation.load
    if source.preparation.joins or not period_columns(table) or wording.has("unpivot"):
        yield source
        return
    says = say("tasks.unpivoted", wording.language)
    as_read = {key: value for key, value in load.items() if key != "unpivot"}
    if load.get("unpivot"):
        long, wide = replace(source, says=says), _fresh(**as_read)
    else:
        long, wide = _fresh(says, **as_read, unpivot=True), source
    names_a_period = any(name.casefold() in wording.text.casefold() for name in period_columns(table))
    is_long = load.get("unpivot") or wording.has(*_ACROSS_PERIODS)
    yield from (long, wide) if is_long and (wording.has("time") or not names_a_period) else (wide, long)
