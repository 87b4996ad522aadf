"""Requests that need no table: arithmetic, a random number, the time, a greeting."""

import re
from dataclasses import replace

from data_agent.language import Language
from data_agent.planning.link import Span
from data_agent.planning.link.text import fold
from data_agent.planning.tasks.calls import Call, call
from data_agent.planning.tasks.formulas import expression
from data_agent.planning.tasks.phrases import keywords
from data_agent.planning.tasks.words import Words, is_one_of, is_soft, no_table, variant

_ASKING = ("ask.which", "ask.amount", "stop", "money", "altogether")
_SYMBOLS_ONLY = re.compile(r"[\d\s.()e]*\d[\d\s.()e]*(?:(?:[-+*/×÷^]|%(?=\s*\d))[\d\s.()e]*)+")
_A_DATE = re.compile(r"\d{4}([-/])\d\d?(\1\d\d?)?")
_USUAL_RANGE = [1, 100]


def chat_words(request: str, language: Language) -> Words:
    return Words(request, no_table(), language, keywords((), ("chat", "arithmetic")))


def said_alone(words: Words, tag: str) -> bool:
    """Whether the request is nothing but a greeting, say."""
    rest = [span for span in words.spans if not is_one_of(span, "greeting", "thanks", tag)]
    passing = (*_ASKING, "comma", "and", "again.same")
    return words.has(tag) and all(_is_empty(span) or span.is_a(*passing) for span in rest)


def _is_empty(span: Span) -> bool:
    return is_soft(span) and not span.is_a("filler.neutral", "aside")


def _numbers(spans: list[Span]) -> list[int | float]:
    found = (span.other if span.kind == "period" and span.other else span for span in spans)
    return [span.value for span in found if span.kind == "number"]


def _random(words: Words) -> Call:
    sides = words.take_variant("random")
    ends = [1, int(sides)] if sides else _numbers(words.spans)
    passing = (
        "number",
        "between",
        "and",
        "to",
        "dash",
        "stop",
        "comma",
        "bound.<=",
        "compare.<=",
        "greeting",
    )
    if len(ends) == 1 and words.has("bound.<=", "compare.<="):
        ends = [1, *ends]
    if len(ends) not in (0, 2) or not all(is_soft(s) or is_one_of(s, *passing) for s in words.spans):
        raise words.unclear("random_range")
    return call("calculator", random_between=ends or _USUAL_RANGE)


def _percentages(spans: list[Span], words: Words) -> Call | None:
    """The ways of asking that do not read from left to right."""
    numbers = _numbers(spans)
    tags = [span.tag for span in spans if span.kind == "keyword" and span.tag != "plain"]
    others = [
        span for span in spans if span.kind not in ("number", "keyword", "period") and not is_soft(span)
    ]
    if len(numbers) != 2 or not tags or not all(span.is_a("to", "share", "ask") for span in others):
        return None
    first, second = numbers
    formulas = {
        "part_of": f"{first} / {second}",
        "percent": f"{first} / {second}",
        "what_part": f"{second} / {first}",
        "growth": f"({second} - {first}) / abs({first})",
    }
    if tags[-1] in formulas and set(tags) <= {*formulas, "share"}:
        return call("calculator", expression=formulas[tags[-1]], percent=True)
    if tags == ["power"]:
        return call("calculator", expression=f"({first}) ** {second}")
    if tags == ["off"]:
        part, *wholes = [span for span in spans if span.is_a("number", "period")]
        if not any(span.tag == "percent" for span in wholes):
            taken = f"* (1 - {first})" if part.tag == "percent" else f"- {first}"
            return call("calculator", expression=f"{second} {taken}")
    return None


def read_calculation(words: Words) -> Call | None:
    """None where the request is about something else."""
    if said_alone(words, "clock"):
        return call("clock", days_ahead=int(variant(words.find("clock")[0]) or 0) or None)
    if any(span.kind == "keyword" for span in words.find("random")):
        return _random(words)
    spans = [span for span in words.spans if not is_one_of(span, *_ASKING, "greeting", "thanks")]
    while spans and (is_soft(spans[-1]) or spans[-1].is_a("compare.==", "comma")):
        spans.pop()
    while spans and (is_soft(spans[0]) or spans[0].is_a("compare.==", "comma")):
        spans.pop(0)
    if not spans or any(span.is_a("filler.neutral", "aside") for span in spans):
        return None
    # Symbols go to the calculator as typed, since the linker sees dates and ranges in them.
    written = re.sub(r"(?<=\d),(?=\d{3}\b)", "", fold(words.text[spans[0].start : spans[-1].end]))
    if _SYMBOLS_ONLY.fullmatch(written) and not _is_dates(written, words.text):
        return call("calculator", expression=written)
    if found := _percentages(spans, words):
        return found
    # "1,000 x 2" holds no article, whatever "1" or 一 might be elsewhere.
    spans = [
        replace(s.other) if s.kind == "filler" and s.other and s.other.kind == "number" else s for s in spans
    ]
    text = expression(spans, words)
    is_a_sum = text is not None and re.search(r" |\w\(", text)
    return call("calculator", expression=text) if is_a_sum else None


def _is_dates(written: str, request: str) -> bool:
    """A bare "2024-03" or "2023-2024" follows up a question."""
    bare = written.strip() == request.strip(" ?？")
    return bare and bool(_A_DATE.fullmatch(written) or re.fullmatch(r"(19|20)\d\d-(19|20)\d\d", written))
