"""A plain question among other clauses, which may lean on what they did."""

from dataclasses import replace

from data_agent.language import say
from data_agent.planning.tasks.analysis_options import take_outlier_rule
from data_agent.planning.tasks.calls import Call, as_json
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.draft import PlanDraft
from data_agent.planning.tasks.phrases import holds, is_word
from data_agent.planning.tasks.questions import ask, question_call
from data_agent.planning.tasks.subjects import as_question
from data_agent.planning.tasks.words import Unclear, blank_out, is_one_of, no_table
from data_agent.tables.roles import segments


def read_question(clause: Clause, draft: PlanDraft) -> list[Call]:
    if clause.dataset is no_table():
        raise Unclear.because("no_data", clause.language)
    if draft.cleanings:  # "the new mean after removing them" is simply the mean
        done = [
            s
            for s in clause.spans
            if is_one_of(s, "afterwards") or (s.kind == "unknown" and is_word(s.text, "new"))
        ]
        clause = clause.reworded(blank_out(clause.text, done))
    last = draft.last
    subject = _subject(draft) if _lacks_a_subject(clause) else None
    if subject:
        text = say("tasks.of_column", clause.language, request=clause.text.rstrip("?？.。"), column=subject)
        return [question_call(ask(clause.reworded(text)))]
    question = ask(
        clause,
        as_question(last, clause.dataset, clause.language),
        "" if draft.calls else draft.context.unanswered,
    )
    if last is None or not question.follow_up:
        return [question_call(question)]
    if question.wants_chart and "analysis" in last.args and not question.query.groups:
        names = (column.name for column in segments(clause.dataset))
        choices = (say("tasks.ask_by", clause.language, request=clause.text, column=name) for name in names)
        raise Unclear.because("chart_of_what", clause.language, choices)
    # Asking for the same figure again is no change to it, and so is of the table as it stands.
    is_same = _figures(question_call(question)) == _figures(last)
    return [replace(question_call(question), once=None if is_same else last.once)]


def _figures(asked: Call) -> dict[str, object]:
    query = asked.args.get("query", {})
    return query | {"measures": [measure | {"name": None} for measure in query.get("measures", [])]}


def _lacks_a_subject(clause: Clause) -> bool:
    counts_things = clause.has("function.count") or any(not s.weak for s in clause.spans if s.is_a("table."))
    return (
        clause.has("function", "chart", "sort", "most")
        and not counts_things
        and not clause.has("column", "metric", "event")
    )


def _subject(draft: PlanDraft) -> str | None:
    """The one column that the request has been about so far, or that the table has."""
    for made in reversed(draft.calls):
        parts = [made.args, *made.args.get("gaps", []), *made.args.get("outliers", [])]
        names = [name for part in parts for name in part.get("columns", [])]
        names = [formula["name"] for formula in made.args.get("derive", [])] or names
        if "query" in made.args or len(set(names)) > 1:
            return None
        if names:
            return names[0]
    return draft.dataset.names[0] if len(draft.dataset.names) == 1 else None


def sets_outliers_aside(clause: Clause) -> bool:
    without = clause.has("outliers", "afterwards") and clause.has("not", "remove", "afterwards")
    return without and clause.has("function") and not clause.has("function.count", "edge.before")


def read_without_outliers(clause: Clause, draft: PlanDraft) -> list[Call]:
    """As in "average price excluding outliers", which leaves them in for later questions."""
    words = clause.words(("outliers", "remove"), "cleaning")
    if not holds(clause.text, "outlier") and not draft.has_sought_outliers:
        return read_question(clause, draft)
    words.take("outliers", "remove", "not", "afterwards")
    rule = take_outlier_rule(words) if words.has("method") else {}
    question = ask(clause.reworded(words.rest()))
    columns = [measure.column for measure in question.query.measures if measure.column]
    if not columns:
        raise words.unclear("clean_what")
    treatment = as_json({"action": "drop", "columns": list(dict.fromkeys(columns)), **rule})
    return [replace(question_call(question), once={"outliers": [treatment]})]
