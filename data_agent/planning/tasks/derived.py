"""Read a request for a new column."""

import re

from data_agent.planning.linking import Span
from data_agent.planning.tasks.calls import Call
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.formulas import expression
from data_agent.planning.tasks.phrases import section
from data_agent.planning.tasks.words import Words, is_one_of, is_soft

_QUOTED = re.compile(r"""(?<![A-Za-z])["'`“‘「]([^"'`”’」]{1,60})["'`”’」]""")
_MOST_WORDS = 60


def _name_ends(words: Words, start: int) -> Span | None:
    """The word that leads from a new column's name to its formula."""
    leads = ("compare.==", "equals", "is", "by", "comma", "in.from", "joins", "call")
    later = [span for span in words.spans if span.start >= start]
    return next((span for span in later[1:] if is_one_of(span, *leads) or span.text.lower() in ("that", "which")), None)


def _take_name(words: Words) -> str | None:
    for found in _QUOTED.finditer(words.text):
        if found[1] not in words.dataset.names:
            return words.take_text(found.start(), found.end())
    cue = words.find("derive")[-1]
    naming = re.compile("|".join(sorted(section("references")["naming"], key=len, reverse=True)), re.IGNORECASE)
    named = naming.search(words.text, cue.end)
    start = named.end() if named else cue.end
    end = _name_ends(words, start)
    first = next((span for span in words.spans if span.start >= start), None)
    if not named and (end is None or first is None or is_soft(first) or is_one_of(first, "joins", "call", "by")):
        return None
    return words.take_text(named.start() if named else start, start) and "" or words.take_text(start, end.start if end else None)


def read_derived(clause: Clause) -> list[Call]:
    words = clause.words(("derive",), "formula")
    name = _take_name(words)
    # A name may be said again before its formula: "using the formula: Volatility = ...".
    again = words.text.rfind(f"{name} =") if name else -1
    if again > 0:
        words.take_text(again, again + len(name or ""))
    transforms = [span for span in words.find("call") if "transform" in span.text.lower()]
    spans = [span for span in words.spans if not is_one_of(span, "derive", "do", "it", "equals", "compare.==", "named")]
    while spans and (is_soft(spans[0]) or spans[0].is_a("by", "comma", "and", "ask.which")):
        spans.pop(0)
    while spans and (is_soft(spans[-1]) or spans[-1].is_a("each", "table", "stop", "comma", "and")):
        spans.pop()
    formula = expression(spans, words) if len(spans) < _MOST_WORDS else None
    if formula is None or not (name or transforms or re.search(r"[-+*/(]", formula)):
        raise words.unclear("formula", text=clause.text)
    name = name or formula.replace("`", "")
    if name in words.dataset.names:
        raise words.unclear("name_taken", name=name)
    return [Call("clean_data", {"derive": [{"name": name, "expression": formula}]})]
