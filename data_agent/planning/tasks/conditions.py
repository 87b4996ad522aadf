"""Read the "if" of a request: "if more than 5% is missing", "if revenue is above 1M"."""

from dataclasses import dataclass, field

from data_agent.planning.grammar.checks import Check
from data_agent.planning.tasks.calls import Guard, as_json
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.questions import ask
from data_agent.planning.tasks.words import Unclear, Words, is_one_of

CONDITIONAL = frozenset(
    {"fill", "remove", "dedupe", "fix", "cap", "flag", "clean", "replace", "report", "export"}
)
_COUNTS = {"gaps": "missing_cells", "repeats": "repeated_rows", "outliers": "outliers"}


@dataclass(frozen=True)
class Premise:
    guard: Guard
    topic: str | None = None  # what "them" means in the rest of the request
    columns: list[str] = field(default_factory=list)


def _take_test(words: Words) -> tuple[str, float, bool] | None:
    """The last comparison with a number, and whether that is a percentage."""
    checks = [edge for edge in words.phrases("check") if _is_of_one_number(edge.value)]
    last = max(checks, key=lambda edge: (edge.end, -edge.start), default=None)
    if last is None:
        return None
    words.drop(*(s for s in words.spans if last.start <= s.start < last.end and s.kind != "keyword"))
    [number] = last.value.numbers
    return last.value.op, number.value, number.tag == "percent"


def _is_of_one_number(check: Check) -> bool:
    """As written. A unit, an adjective or "negative" speaks of rows, and a guard tests a total."""
    return len(check.numbers) == 1 and bool(check.numbers[0].text) and not (check.unit or check.implied)


def _topic(words: Words | Clause) -> str | None:
    return "gaps" if words.has("missing") else next((name for name in _COUNTS if words.has(name)), None)


def read_premise(clause: Clause, action: Clause) -> Premise:
    words = clause.words(("gaps", "repeats", "outliers", "quality"), "premise")
    test = _take_test(words)
    # In "remove duplicates if there are any", the action says what is counted.
    topic = _topic(words) or (None if words.has("column", "function", "quality", "table") else _topic(action))
    if topic is None and words.has("quality") and test:
        words.read()
        return Premise(Guard("score", test[0], test[1] * (100 if test[2] else 1)))
    if topic is None:
        query = ask(clause.reworded(words.rest())).query if test else None
        if test is None or query is None or query.groups or len(query.measures) != 1:
            raise words.unclear("condition", text=clause.text)
        return Premise(Guard("value", test[0], test[1], {"query": as_json(query)}))
    op, value, is_share = test or (">", 0, False)
    words.take("missing", "share", "function.count")
    columns = words.read("columns").columns
    if len(columns) > 1 or (topic != "gaps" and (is_share or columns)):
        raise words.unclear("condition", text=clause.text)
    fact = "missing_share" if is_share else _COUNTS[topic]
    if columns:
        fact = f"{'missing_share_of' if is_share else 'missing_of'}.{columns[0]}"
    return Premise(Guard(fact, op, value), topic, columns)


def split_condition(clause: Clause) -> tuple[Clause, Clause] | None:
    """The condition and the action of "if A, do B" or "do B if A". Elsewhere "if" means "whether"."""
    marker = next((span for span in clause.spans if is_one_of(span, "if")), None)
    verb = next((span for span in clause.spans if span.kind == "keyword" and span.tag in CONDITIONAL), None)
    if marker is None or verb is None or clause.cues & {"what_if", "would"}:
        return None
    if marker.tag == "if.not":
        raise Unclear.because("condition", clause.language, text=clause.text)
    if verb.start < marker.start:
        return clause.reworded(clause.text[marker.end :]), clause.reworded(clause.text[: marker.start])
    between = (span for span in clause.spans if marker.end < span.start < verb.start)
    end = next((span for span in between if is_one_of(span, "comma", "then", "do")), verb).start
    return clause.reworded(clause.text[marker.end : end]), clause.reworded(clause.text[end:].lstrip(",，"))
