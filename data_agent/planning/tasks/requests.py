"""Read a whole request on one table, clause by clause."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from data_agent.language import say
from data_agent.tables.expression import expression_columns
from data_agent.tables.roles import segments
from data_agent.planning.tasks.analysis_options import take_outlier_rule
from data_agent.planning.tasks.calls import Call, as_json
from data_agent.planning.tasks.cleaning import read_cleaning
from data_agent.planning.tasks.clauses import Clause, split
from data_agent.planning.tasks.conditions import read_premise
from data_agent.planning.tasks.draft import Draft
from data_agent.planning.tasks.files import DOCUMENTS
from data_agent.planning.tasks.follow_ups import read_revision, revises_analysis
from data_agent.planning.tasks.phrases import section
from data_agent.planning.tasks.questions import as_question, ask, question_call
from data_agent.planning.tasks.routing import find_task, is_first_a_question, named_analyses
from data_agent.planning.tasks.words import Unclear, blank_out, is_one_of, no_table

MOST_CLAUSES = 12
_CONDITIONAL = frozenset({"fill", "remove", "dedupe", "fix", "cap", "flag", "clean", "replace", "report", "export"})
# One of these makes a file or changes the table, which no plain question stands in for.
_NEVER_QUESTIONS = frozenset({"export", "format", "what_if", "derive"})


def _first_of(*attempts: Callable[[], list[Call]]) -> list[Call]:
    """The first reading that works, or else the first one's question back."""
    failures = []
    for attempt in attempts:
        try:
            return attempt()
        except Unclear as unclear:
            failures.append(unclear)
    raise failures[0]


def _with_new_column(clause: Clause, draft: Draft) -> Clause:
    """Later clauses speak of a column that this request made as "the new feature" or "the transformed price"."""
    made = [formula for call in draft.calls if call.tool == "clean_data" for formula in call.args.get("derive", [])]
    if not made:
        return clause
    name, text = f'"{made[-1]["name"]}"', clause.text
    for source in expression_columns(made[-1]["expression"]):
        text = re.sub(rf"""transformed ["']?{re.escape(source)}["']?""", lambda _: name, text, flags=re.IGNORECASE)
    terms = dict.fromkeys(section("references")["new_column"], name)
    return replace(clause, text=text, terms={**clause.terms, **terms})


def _subject(draft: Draft) -> str | None:
    """The one column that the request has been about so far, or that the table has."""
    for call in reversed(draft.calls):
        parts = [call.args, *call.args.get("gaps", []), *call.args.get("outliers", [])]
        names = [name for part in parts for name in part.get("columns", [])]
        names = [formula["name"] for formula in call.args.get("derive", [])] or names
        if "query" in call.args or len(set(names)) > 1:
            return None
        if names:
            return names[0]
    return draft.dataset.names[0] if len(draft.dataset.names) == 1 else None


def _names_something(clause: Clause) -> bool:
    return bool(clause.columns) or clause.has("function.count") or any(s.options for s in clause.spans if s.kind == "table")


def _question(clause: Clause, draft: Draft) -> list[Call]:
    if clause.dataset is no_table():
        raise Unclear.because("no_data", clause.language)
    if any(call.tool == "clean_data" for call in draft.calls):
        renewed = [span for span in clause.spans if is_one_of(span, "afterwards") or span.is_a("unknown") and span.text.lower() == "new"]
        clause = clause.reworded(blank_out(clause.text, renewed))
    text = blank_out(clause.text, [span for span in clause.spans if span.is_a("keyword.topic")])
    last = next((call for call in reversed(draft.asked or draft.earlier) if call.tool != "export_report"), None)
    previous = as_question(last, clause.dataset)
    subject = _subject(draft)
    if subject and clause.has("function", "chart", "sort", "most") and not _names_something(replace(clause, text=text)):
        text, previous = say("tasks.of_column", clause.language, request=text.rstrip("?？.。"), column=subject), None
    question = ask(replace(clause, text=text), previous)
    if question.follow_up and question.wants_chart and last and "analysis" in last.args and not question.query.groups:
        names = (column.name for column in segments(clause.dataset))
        choices = (say("tasks.ask_by", clause.language, request=clause.text, column=name) for name in names)
        raise Unclear.because("chart_of_what", clause.language, choices)
    return [replace(question_call(question), once=last.once if last and question.follow_up else None)]


def _without_outliers(clause: Clause, draft: Draft) -> list[Call]:
    """ "Average price excluding outliers" sets them aside for this answer only."""
    words = clause.words(("outliers", "remove"), "cleaning")
    words.take("outliers", "remove", "not", "afterwards")
    rule = take_outlier_rule(words) if words.has("method") else {}
    question = ask(clause.reworded(words.rest()))
    columns = [measure.column for measure in question.query.measures if measure.column]
    if not columns:
        raise words.unclear("clean_what")
    treatment = as_json({"action": "drop", "columns": list(dict.fromkeys(columns)), **rule})
    return [replace(question_call(question), once={"outliers": [treatment]})]


def _conditional(clause: Clause, draft: Draft) -> list[Call] | None:
    """ "If ..., do this" or "do this if ...". Elsewhere "if" means "whether"."""
    marker = next((span for span in clause.spans if span.is_a("keyword.if")), None)
    verbs = [span for span in clause.spans if span.kind == "keyword" and span.tag in _CONDITIONAL]
    if marker is None or not verbs or clause.cues & {"what_if", "would"}:
        return None
    if verbs[0].start < marker.start:
        action, premise = clause.text[: marker.start], clause.text[marker.end :]
    else:
        breaks = [s for s in clause.spans if s.is_a("comma", "keyword.then", "keyword.do") and marker.end < s.start < verbs[0].start]
        end = breaks[0].start if breaks else verbs[0].start
        action, premise = clause.text[end:], clause.text[marker.end : end]
    if marker.text.lower() == "unless":
        raise Unclear.because("condition", clause.language, text=clause.text)
    doing = clause.reworded(action.strip(" ,，"))
    read = read_premise(clause.reworded(premise), doing)
    cleans = read.topic and not doing.cues & {"report", "export"}
    calls = read_cleaning(doing, read.columns, read.topic) if cleans else read_clause(doing, draft)
    return [replace(call, guard=read.guard) for call in calls]


def read_clause(clause: Clause, draft: Draft) -> list[Call]:
    if (guarded := _conditional(clause, draft)) is not None:
        return guarded
    question = partial(_question, clause, draft)
    cleaned = any(call.tool == "clean_data" for call in draft.calls)
    if clause.has("afterwards") and cleaned and clause.has("function"):
        return question()
    if clause.has("outliers", "afterwards") and clause.has("not", "remove", "afterwards") and clause.has("function") and not clause.has("function.count", "edge.before"):
        return _without_outliers(clause, draft)
    task = find_task(clause, draft)
    attempts = [question] if task is None else [question, task] if is_first_a_question(clause) else [task, question]
    if task and (clause.cues & _NEVER_QUESTIONS or ("report" in clause.cues and not clause.cue_may_be_data)):
        attempts = [task]
    if task and clause.has("relation") and clause.has("ask.whether") and not clause.has("chart"):
        attempts = [task]  # a chart of averages would not say whether
    if revises_analysis(clause, draft) and (task is None or _only_varies(clause, draft)):
        attempts.insert(0, partial(read_revision, clause, draft))
    if clause.hides_cue and not clause.cues_win and (hidden := find_task(replace(clause, cues_win=True), draft)):
        attempts.append(hidden)
    return _first_of(*attempts)


def _only_varies(clause: Clause, draft: Draft) -> bool:
    """ "Use Spearman instead" and "next 6 months" name the analysis that was just done."""
    kinds = [call.args["analysis"] for call in draft.earlier if "analysis" in call.args]
    varies = clause.has("again") or not clause.has("forecast", "predict", "why", "anomalies", "analyze") and not clause.columns
    return varies and named_analyses(clause) == kinds and not clause.has(*DOCUMENTS)


def _adds_nothing_new(clause: Clause, following: Clause, draft: Draft) -> bool:
    """Whether a clause only goes on about the one before: "If yes, how many?", "Use the Z-score method"."""
    if any(span.is_a("keyword.if") for span in clause.spans[:1]) and not clause.cues & _CONDITIONAL:
        return bool(following.cues & {*_CONDITIONAL, "would"}) or find_task(following, draft) is None
    task, next_task = find_task(clause, draft), find_task(following, draft)
    if "what_if" in clause.cues or ("would" in following.cues and clause.has("if")):
        return next_task is None or "would" in following.cues
    if task is None:
        if all(part.has("function") and part.has("by", "each") and len(part.columns) > 1 for part in (clause, following)):
            return False
        return (next_task is None or following.cues <= {"overview"}) and not clause.has("afterwards") and not following.has("afterwards")
    if named_analyses(clause) == ["regression"] and not named_analyses(following) and following.cues <= {"how"}:
        return not following.columns - clause.columns  # how to split, test and score it
    if "outliers" in clause.cues and following.cues <= {"outliers", "treat"} and not following.columns - clause.columns and not following.has("function.median", "by"):
        return True
    same_task = next_task is not None and getattr(task, "func", None) is getattr(next_task, "func", None)
    if same_task and (named_analyses(clause) or named_analyses(following)):
        same_task = set(named_analyses(following)) <= set(named_analyses(clause))
    elif same_task:
        same_task = following.cues <= clause.cues | {"quality", "findings", "format", "report"}
    new_subject = following.columns - clause.columns
    if next_task is None:
        return not new_subject and not (following.has("function") and not (clause.has("outliers", "shape", "regression") or clause.has("fill", "gaps") and not following.columns)) or "derive" in clause.cues and not following.has("function")
    return same_task and (not new_subject or not clause.columns or named_analyses(clause) in (["correlation"], ["regression"]))


def read_request(request: Clause, draft: Draft) -> None:
    """Neighbouring clauses are read as one where they can be, and otherwise one by one."""
    places = split(request) or [(0, len(request.text))]
    if len(places) > MOST_CLAUSES:
        raise Unclear.because("too_many_parts", request.language, limit=MOST_CLAUSES)
    places[0], places[-1] = (0, places[0][1]), (places[-1][0] if len(places) > 1 else 0, len(request.text))

    def clause(first: int, last: int) -> Clause:
        dataset = request.dataset if request.dataset is no_table() else draft.dataset
        text = request.text[places[first][0] : places[last][1]].strip()
        if (text, dataset) == (request.text, request.dataset):
            return request
        return _with_new_column(replace(request, text=text, dataset=dataset), draft)

    at = 0
    while at < len(places):
        last = at
        while last + 1 < len(places) and _adds_nothing_new(clause(at, last), clause(last + 1, last + 1), draft):
            last += 1
        failure = None
        for end in range(last, at - 1, -1):
            try:
                calls = read_clause(clause(at, end), draft)
                break
            except Unclear as unclear:
                failure = failure or unclear
        else:
            raise _in_whole_request(failure, clause(at, last), request)
        for call in calls:
            draft.add(call)
        at = end + 1


def _in_whole_request(unclear: Unclear | None, part: Clause, request: Clause) -> Unclear:
    """A choice that mends one clause must keep the others."""
    assert unclear is not None
    mends = [choice for choice in unclear.clarification.choices if part.text != request.text and _overlap(choice, part.text)]
    choices = [request.text.replace(part.text, choice) if choice in mends else choice for choice in unclear.clarification.choices]
    return Unclear(unclear.clarification.model_copy(update={"choices": choices}))


def _overlap(choice: str, text: str) -> bool:
    return choice[:3] == text[:3] or choice[-3:] == text[-3:]
