"""Read a request to check the rows against a rule."""

from typing import Any

from data_agent.planning.grammar.checks import OPPOSITE
from data_agent.planning.tasks.calls import Call, call
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.draft import PlanDraft
from data_agent.planning.tasks.formulas import comparison
from data_agent.planning.tasks.verb import Verb
from data_agent.planning.tasks.words import Words, is_one_of, variant
from data_agent.tables.formulas.expression import as_typed, expression_columns
from data_agent.tables.query.spec import Condition

_OF_MEANING = ("email", "url")


def read_validation(clause: Clause, draft: PlanDraft) -> list[Call]:
    # Apart, since to a rule on one column the words of a formula are conditions.
    across_columns, of_one = (clause.words(VALIDATE.cues, section) for section in VALIDATE.sections)
    rule = _formula(across_columns)
    return [call("validate_data", rules=[rule] if rule else _rules(of_one))]


def _formula(words: Words) -> dict[str, Any] | None:
    """A rule across columns: "revenue equals quantity x price"."""
    framing = (*VALIDATE.cues, "do", "if", "it", "ask", "than", "stop", "each", "table")
    spans = [span for span in words.spans if not is_one_of(span, *framing)]
    formula = comparison(spans, words)
    if formula is None or len(expression_columns(formula)) < 2:
        return None
    return {"kind": "formula", "formula": formula}


def _rules(words: Words) -> list[dict[str, Any]]:
    kinds = [variant(span) for span in words.find("rule") if variant(span) != "allowed"]
    words.take("function.count")
    reading = words.read("filters", "columns", "periods")
    conditions = [part for part in reading.parts if part.kind == "where"]
    for part in conditions if len(conditions) + len(kinds) > 1 else ():
        # In "rating is positive for West", West is no rule, and a rule cannot be kept to some rows.
        is_named = any(word.column == part.value.column for word in reading.find("column"))
        if not is_named or any(word.start <= part.start for word in reading.find("in.where")):
            raise words.unclear("cannot_use_filters", text=words.text)
    rules = [_from_condition(test, words) for test in reading.all_filters]
    columns = reading.columns or [rule["column"] for rule in rules if "column" in rule]
    for kind in dict.fromkeys(kinds):
        suited = columns or [column.name for column in words.dataset.columns if column.meaning == kind]
        if not suited:
            raise words.unclear("rule_needs_column")
        rules += [{"kind": kind, "column": name} for name in suited]
    for name in reading.columns if not kinds else ():
        meaning = words.dataset.column(name).meaning
        if meaning not in _OF_MEANING:
            raise words.unclear("which_rule", column=name)
        rules.append({"kind": meaning, "column": name})
    return rules


def _from_condition(test: Any, words: Words) -> dict[str, Any]:
    if not isinstance(test, Condition) or test.against or test.part or test.other_column:
        raise words.unclear("which_rule", column=getattr(test, "column", words.text))
    name, op = test.column, str(test.op)
    if op == "missing" and test.negate:
        return {"kind": "required", "column": name}
    if op in ("in", "==") and not test.negate:
        return {"kind": "allowed", "column": name, "values": test.values or [test.value]}
    if op == "between" and not test.negate:
        return {"kind": "range", "column": name, "min": test.values[0], "max": test.values[1]}
    if test.period and not test.negate and (test.period.start or test.period.end):
        return {"kind": "range", "column": name, "min": test.period.start, "max": test.period.end}
    if op in (">", ">=", "<", "<=", "!=") and isinstance(test.value, int | float):
        op = OPPOSITE.get(op, "==") if test.negate else op
        return {"kind": "formula", "formula": f"{as_typed(name)} {op} {test.value}"}
    raise words.unclear("which_rule", column=name)


VALIDATE = Verb("validate", read_validation, ("validate", "every_row"), ("formula", "validation"))
