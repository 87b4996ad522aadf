"""Read a request for a new column."""

import re
from itertools import zip_longest

from data_agent.planning.link import Span
from data_agent.planning.tasks.calls import Call
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.draft import PlanDraft
from data_agent.planning.tasks.formulas import comparison, expression
from data_agent.planning.tasks.verb import Verb
from data_agent.planning.tasks.words import Words, is_one_of, is_soft

_QUOTED = re.compile(r"""(?<![A-Za-z])["'`“‘「]([^"'`”’」]{1,60})["'`”’」]""")
_LEADS = (
    "compare.==",
    "equals",
    "is",
    "by",
    "comma",
    "in.from",
    "joins",
    "call",
    "that",
    "describes",
    "stop",
)
_FRAMING = ("derive", "do", "it", "naming", "that", "then")


def read_derived(clause: Clause, draft: PlanDraft) -> list[Call]:
    words = DERIVE.words(clause)
    name = _take_name(words)
    for each in words.find("each."):  # every row gets a value anyway
        if rows := words.beside(each, 1, "table"):
            words.drop(each, rows)
    formula = next(filter(None, (_formula(spans, words) for spans in _readings(words))), None)
    if formula is None or not (name or re.search(r" [-+*/<>=]=? |\w\(", formula)):
        raise words.unclear("formula", text=clause.text)
    name = name or re.sub(r"^(\w+)\(([^()]*)\)$", r"\1 \2", formula.replace("`", ""))
    if name in words.dataset.names:
        raise words.unclear("name_taken", name=name)
    return [Call("clean_data", {"derive": [{"name": name, "expression": formula}]})]


def _take_name(words: Words) -> str | None:
    for found in _QUOTED.finditer(words.text):
        if found[1] not in words.dataset.names and "=" not in words.text[: found.start()]:
            return words.take_text(found.start(), found.end())
    markers = words.find("naming") or words.find("derive")
    later = [span for span in words.spans if markers and span.start >= markers[-1].end]
    later = later[1:] if later and later[0].text in (":", "：", ",", "，") else later
    end = next((span.start for span in later[1:] if is_one_of(span, *_LEADS)), None)
    is_unnamed = (
        not later or end is None or is_one_of(later[0], *_LEADS) or later[0].kind in ("of", "in", "has")
    )
    if not later or (is_unnamed and not words.has("naming")):
        return None
    return words.take_text(later[0].start, end) or None


def _readings(words: Words) -> list[list[Span]]:
    """With and without a remark on what the column stands for: ", which represents the family's size"."""
    spans = [span for span in words.spans if not is_one_of(span, *_FRAMING)]
    equals = next((span for span in spans if not is_soft(span) and span.kind != "comma"), None)
    spans = [span for span in spans if not (span is equals and is_one_of(span, "equals", "compare.=="))]
    at = next((at for at, span in enumerate(spans) if is_one_of(span, "describes")), None)
    if at is None:
        return [spans]
    end = next(
        (later for later in range(at, len(spans)) if spans[later].is_a("stop", "comma", "by")), len(spans)
    )
    remark = spans[at + 1 : end]
    is_a_remark = not any(span.is_a("operator", "number", "compare") for span in remark)
    return [spans[:at] + spans[at + 1 :], *([spans[:at] + spans[end:]] if is_a_remark else [])]


def _formula(spans: list[Span], words: Words) -> str | None:
    spans = [
        span
        for span, after in zip_longest(spans, spans[1:])
        if not (span.is_a("function.count") and after and is_one_of(after, "column"))
    ]
    while spans and (is_soft(spans[0]) or spans[0].is_a("by", "to", "comma", "and", "ask.which", "stop")):
        spans.pop(0)
    while spans and (is_soft(spans[-1]) or spans[-1].is_a("stop", "comma", "and", "by")):
        spans.pop()
    return _choice(spans, words) or comparison(spans, words) or (expression(spans, words) if spans else None)


def _choice(spans: list[Span], words: Words) -> str | None:
    """As in "1 if price is above 50 and 0 otherwise"."""
    marks = [[at for at, span in enumerate(spans) if is_one_of(span, name)] for name in ("if", "otherwise")]
    if [len(places) for places in marks] != [1, 1]:
        return None
    (start,), (end,) = marks
    after = spans[end + 1 :]
    test, no = (
        (spans[start + 1 : end], after) if after else (spans[start + 1 : end - 1], spans[end - 1 : end])
    )
    while test and test[-1].is_a("and", "comma"):
        test = test[:-1]
    parts = [comparison(test, words), *(_outcome(part, words) for part in (spans[:start], no))]
    return None if None in parts else f"if_else({', '.join(map(str, parts))})"


def _outcome(spans: list[Span], words: Words) -> str | None:
    solid = [span for span in spans if not is_soft(span) and span.kind != "comma"]
    if len(solid) == 1 and solid[0].kind == "quoted" and '"' not in solid[0].value:
        return f'"{solid[0].value}"'
    return expression(solid, words)


DERIVE = Verb("derive", read_derived, ("derive",), ("formula",), insists=True)
