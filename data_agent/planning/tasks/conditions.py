"""Read the "if" of a request: "if more than 5% is missing", "if revenue is above 1M"."""

from dataclasses import dataclass, field

from data_agent.planning.tasks.calls import Guard, as_json
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.questions import ask
from data_agent.planning.tasks.words import Words

_COUNTS = {"gaps": "missing_cells", "repeats": "repeated_rows", "outliers": "outliers"}


@dataclass(frozen=True)
class Premise:
    guard: Guard
    topic: str | None = None  # what "them" means in the rest of the request
    columns: list[str] = field(default_factory=list)


def _take_test(words: Words) -> tuple[str, float, bool] | None:
    """The last comparison with a number, and whether that is a percentage."""
    for number in reversed(words.find("number")):
        test = words.beside(number, -1, "compare", past=("than", "money")) or words.beside(number, 1, "bound")
        if test:
            words.drop(test, words.beside(number, -1, "than", past=("money",)), words.beside(number, -1, "money"), number)
            return test.tag, number.value, number.tag == "percent"
    return None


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
