"""Tell a change to the last question ("now just online", 换成饼图) from a new question."""

from collections.abc import Sequence
from dataclasses import replace

from data_agent.planning.linking import Span
from data_agent.planning.linking.spans import Match, rewrite
from data_agent.planning.questions.reading import Reading

_CHANGES = (
    "filter", "period", "group", "measure", "column", "table", "unit", "number", "function", "having",
    "rank", "order", "chart", "channel", "pivot", "share", "window", "growth", "prior", "again.clear",
)  # fmt: skip


def without_corrections(spans: Sequence[Span]) -> list[Span]:
    """Drop what is being taken back: the "no" and "not dollars" of "no, I meant orders, not dollars"."""
    kept = list(spans)
    if len(kept) > 1 and kept[0].is_a("not.") and kept[1].is_a("comma", "again", "stop"):
        kept[0] = replace(kept[0], kind="again", tag="instead")
    if [span.kind for span in kept if span.kind != "stop"] == ["not", "value", "comma", "value"] and kept[
        0
    ].is_a("not."):
        kept[:2] = [replace(kept[0], kind="again", tag="instead")]  # "not online, store"
    rewrite(kept, "word:not by? function? x:column|money|value|period|table|unit|chart|function", _taken_back)
    return kept


def _taken_back(m: Match) -> Span | None:
    word = m["word"]
    corrects = word.is_a("not.") and m.elsewhere("again.instead")
    afterthought = word.value == "adverb" and m.follows("comma") and not m["x"].is_a("value", "period")
    return m.make("again", tag="instead") if word.value == "instead" or corrects or afterthought else None


def is_follow_up(reading: Reading) -> bool:
    """A request that says what to compute and how to split it stands alone, even if it starts with "now"."""
    scope, asks = reading.scope, reading.find("ask")
    if not reading.find(*_CHANGES):
        return False
    if reading.find("again.those", "again.that"):
        return bool(reading.find("again.those")) or not reading.find("filter", "period")
    measured = any(span.is_a("measure", "nested") or scope.is_measure(span) for span in reading.spans)
    measured = measured or any(span.value.key for span in reading.find("rank"))
    has_subject = any(scope.is_subject(span) or span.kind == "unit" for span in reading.spans)
    # A final 呢 also ends plain questions.
    marks = [span for span in reading.find("again") if not (span.tag == "particle" and asks)]
    if marks or (reading.spans[0].is_a("and", "only", "not") and not asks):
        return not (measured and (reading.groups or (has_subject and reading.find("rank"))))
    series = reading.find("filter") and reading.find("group") and not reading.find("only")
    return not (measured or has_subject or series)
