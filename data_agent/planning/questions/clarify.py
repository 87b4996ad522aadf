"""Say what was not understood, and offer requests that would be."""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz, process

from data_agent.core.plan import Clarification
from data_agent.language import Language, join_words, say
from data_agent.planning.linking import Span, link
from data_agent.planning.linking.lexicon import is_small
from data_agent.planning.linking.linker import MOST_CHARACTERS
from data_agent.planning.linking.shape import shape_of
from data_agent.planning.linking.values import value_index
from data_agent.tables.dataset import Dataset
from data_agent.tables.roles import main_measure, ranked_measures, segments

_MOST_NAMES = 15
_MOST_CHOICES = 8
_WITH_OWN_MESSAGE = (
    "no_value",
    "no_dates",
    "no_column",
    "rank_by",
    "of_what",
    "two_periods",
    "rate_total",
    "not_number",
    "share_of_total",
    "date",
)


def clarify(request: str, leftover: Sequence[Span], dataset: Dataset, language: Language) -> Clarification:
    """Each choice is the request with the trouble mended, or else a request that suits the table."""
    unknown = [span for span in leftover if span.kind == "unknown"]
    spans = joined(request, unknown) or list(leftover[:1])
    words = join_words(
        [say("questions.quoted", language, text=span.text[:60]) for span in spans[:3]], language
    )
    names = join_words(dataset.names[:_MOST_NAMES] + ["…"] * (len(dataset.names) > _MOST_NAMES), language)
    values = {"words": words, "columns": names, "table": dataset.name, "limit": f"{MOST_CHARACTERS:,}"}
    if not spans:
        key = "nothing"
    elif spans[0].kind == "doubt":
        key, values["columns"] = "which_column", join_words(spans[0].rivals[:_MOST_NAMES], language)
    elif spans[0].tag in (*_WITH_OWN_MESSAGE, "long", "unsupported"):
        key, values = spans[0].tag, values | (spans[0].value if isinstance(spans[0].value, dict) else {})
    else:
        key = "unknown" if unknown else "unplaced"
    mended = list(_mended(request, spans[0], dataset, language)) if spans and key != "long" else []
    choices = dict.fromkeys([*mended[:_MOST_CHOICES], *_starters(dataset, language)])
    reason = say(f"questions.{key}", language, **values)
    return Clarification(reason=reason, choices=[choice for choice in choices if choice], language=language)


def joined(request: str, spans: list[Span]) -> list[Span]:
    """Unknown words that stand together are one phrase."""
    phrases: list[Span] = []
    for span in spans:
        if phrases and phrases[-1].end <= span.start and not request[phrases[-1].end : span.start].strip():
            first = phrases.pop()
            span = Span(
                "unknown", first.tag, first.value, request[first.start : span.end], first.start, span.end
            )
        phrases.append(span)
    return phrases


def _mended(request: str, span: Span, dataset: Dataset, language: Language) -> Iterator[str]:
    def swapped(text: str) -> str:
        return re.sub(r"\s+", " ", request[: span.start] + text + request[span.end :]).strip()

    if span.kind == "doubt":
        for name in span.rivals:
            named = say("questions.labelled", language, column=name, value=span.text)
            if span.tag == "value":
                yield swapped(named)
            else:  # a survey's question makes no sense inside another
                yield name if name.rstrip().endswith(("?", "？")) else swapped(name)
        return
    if span.kind == "unknown" and _is_main_verb(request, span, dataset):
        return
    if span.tag == "rank_by":
        stem = request.rstrip("?？.。 ")
        yield from (say("questions.ranked_by", language, request=stem, column=o.column) for o in span.options)
        return
    if span.kind == "unknown" and span.tag != "no_dates":
        yield from map(swapped, _stand_ins(request, span, dataset, language))
    # Without the words, and without the "in" or 的 that tied them on.
    before, _, last = request[: span.start].rstrip().rpartition(" ")
    head = (
        before if is_small(last.lower()) and not request[span.end :].strip("?. ") else request[: span.start]
    )
    yield re.sub(r"\s+", " ", head + request[span.end :].removeprefix("的")).strip()


def _is_main_verb(request: str, span: Span, dataset: Dataset) -> bool:
    """Like the "waste" of "which teams waste the most time": no sentence is left without it."""
    spans = link(request, dataset)
    after_noun = any(s.is_a("column", "table", "ask.who") and s.end + 1 == span.start for s in spans)
    return after_noun and bool(re.match(r"(?i) (the|an?|most|more|less)\b", request[span.end :]))


def _stand_ins(request: str, span: Span, dataset: Dataset, language: Language) -> Iterator[str]:
    """Labels and columns that are spelt like the unknown words, and then whatever fits their place."""
    shape, index = shape_of(dataset), value_index(dataset)
    column = span.value.get("column") if isinstance(span.value, dict) else None
    texts = [name for name in ([column] if column else dataset.names[:50]) if shape.is_text(name)]
    labels = [
        label
        for name in texts
        if shape.facts[name].distinct <= 5000
        for label in index.labels(name).to_pylist()
    ]
    known, least = (labels, 0) if column else (dataset.names + labels, 70)
    near = process.extract(
        span.text, known, scorer=fuzz.ratio, processor=str.lower, limit=3, score_cutoff=least
    )
    yield from (text for text, _, _ in near)
    yield from (
        name for name in dataset.names if len(name) < 3 and span.text.lower().startswith(name.lower())
    )
    others = [other for other in link(request, dataset) if other.kind != "filler"]
    previous = next((other for other in reversed(others) if other.start < span.start), Span("stop"))
    if previous.is_a("function.count", "ask.amount"):
        yield say("questions.rows", language)
    elif previous.is_a("by", "each", "ask.which"):
        yield from (group.name for group in segments(dataset)[:3])
    elif not any(other.kind == "column" and shape.is_measure(other.column) for other in others):
        yield from (measure.name for measure in ranked_measures(dataset)[:2])


def _starters(dataset: Dataset, language: Language) -> Iterator[str]:
    measure, groups = main_measure(dataset), segments(dataset)
    if measure and groups:
        yield say("questions.measure_by", language, measure=measure.name, group=groups[0].name)
    yield say("questions.first_rows", language)
