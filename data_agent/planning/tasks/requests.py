"""Read a whole request on one table, clause by clause."""

from dataclasses import replace

from data_agent.planning.tasks.asking import (
    read_question,
    read_without_outliers,
    sets_outliers_aside,
    with_new_column,
)
from data_agent.planning.tasks.calls import Call, studied_columns
from data_agent.planning.tasks.clauses import Clause, split
from data_agent.planning.tasks.cleaning import read_treatment
from data_agent.planning.tasks.conditions import read_premise, split_condition
from data_agent.planning.tasks.continuation import continues
from data_agent.planning.tasks.draft import PlanDraft
from data_agent.planning.tasks.follow_ups import read_revision, revises_analysis
from data_agent.planning.tasks.phrases import holds
from data_agent.planning.tasks.recognition import named_analyses
from data_agent.planning.tasks.routing import Task, find_task, is_first_a_question
from data_agent.planning.tasks.words import Unclear, is_one_of, no_table

MOST_CLAUSES = 12
# These make a file or change the table, which no plain question stands in for.
_NEVER_QUESTIONS = frozenset({"format", "what_if", "derive"})


def read_request(request: Clause, draft: PlanDraft) -> None:
    """Neighbouring clauses are read as one where they can be, and otherwise one by one."""
    places = split(request)
    if len(places) > MOST_CLAUSES:
        raise Unclear.because("too_many_parts", request.language, limit=MOST_CLAUSES)

    def clause(first: int, last: int) -> Clause:
        # An earlier clause may have changed the columns.
        dataset = request.dataset if request.dataset is no_table() else draft.dataset
        text = request.text[places[first][0] : places[last][1]]
        if (text, dataset) == (request.text, request.dataset):
            return request
        return with_new_column(replace(request, text=text, dataset=dataset), draft)

    first = 0
    while first < len(places):
        last = first
        while last + 1 < len(places) and continues(clause(first, last), clause(last + 1, last + 1), draft):
            last += 1
        failures = []
        for end in range(last, first - 1, -1):
            try:
                calls = _read_clause(clause(first, end), draft)
                break
            except Unclear as unclear:
                failures.append(unclear)
        else:
            raise _in_whole_request(failures[0], clause(first, last).text, request.text)
        for call in calls:
            draft.add(call)
        first = end + 1


def _read_clause(clause: Clause, draft: PlanDraft) -> list[Call]:
    """The first reading that works, or else the first one's question back."""
    if parts := split_condition(clause):
        return _read_conditional(*parts, draft)
    if calls := _read_after_a_step(clause, draft):
        return calls
    attempts = [(task, clause) for task in _tasks(clause, draft)]
    as_task = replace(clause, cues_win=True)
    if clause.hides_cue and (hidden := find_task(as_task, draft)):
        attempts.append((hidden, as_task))
    failures = []
    for task, wording in attempts:
        try:
            return task(wording, draft)
        except Unclear as unclear:
            failures.append(unclear)
    raise failures[0]


def _read_after_a_step(clause: Clause, draft: PlanDraft) -> list[Call]:
    """As in "the correlation after removing the outliers", where no clause before has removed them."""
    marker = next((span for span in clause.spans if is_one_of(span, "afterwards")), None)
    if marker is None or not marker.text.isascii() or draft.cleanings:
        return []
    on_outliers = holds(clause.text, "outlier") or any(
        made.args.get("analysis") == "outliers" for made in draft.asked
    )
    is_a_figure = clause.has("function") and not (clause.cues or on_outliers or clause.has("edge.before"))
    if not is_a_figure and named_analyses(clause) in ([], ["outliers"]):
        return []
    ends = (span.start for span in clause.spans if span.start >= marker.end and span.is_a("comma", "stop"))
    end = next(ends, len(clause.text))
    asked = clause.text[: marker.start] + clause.text[end:]
    calls = _read_clause(clause.reworded(asked.lstrip(",， ")), draft)
    columns = [name for call in calls for name in studied_columns(call)]
    step = clause.reworded(clause.text[marker.start : end].partition(" ")[2])
    done = {key for stage in draft.preparation.stages for key in stage.options}
    once = {key: value for key, value in read_treatment(step, columns).args.items() if key not in done}
    return [replace(call, once=once or None) for call in calls]


def _tasks(clause: Clause, draft: PlanDraft) -> list[Task]:
    if draft.cleanings and clause.has("afterwards") and clause.has("function"):
        return [read_question]
    if sets_outliers_aside(clause):
        return [read_without_outliers]
    task = find_task(clause, draft)
    revision: list[Task] = (
        [read_revision] if revises_analysis(clause, draft, has_task=task is not None) else []
    )
    if task is None:
        return [*revision, read_question]
    if _is_never_a_question(clause):
        return [*revision, task]
    return (
        [*revision, read_question, task] if is_first_a_question(clause) else [*revision, task, read_question]
    )


def _is_never_a_question(clause: Clause) -> bool:
    """The question parser knows "report" and "relationship", but would write none and test none."""
    wants_a_file = bool(clause.cues & {"report", "export"}) and not clause.cue_may_be_data
    wants_verdict = clause.has("relation") and clause.has("ask.whether") and not clause.has("chart")
    return bool(clause.cues & _NEVER_QUESTIONS) or wants_a_file or wants_verdict


def _read_conditional(condition: Clause, action: Clause, draft: PlanDraft) -> list[Call]:
    premise = read_premise(condition, action)
    if premise.topic and not action.cues & {"report", "export"}:
        calls = [read_treatment(action, premise.columns, premise.topic)]
    else:
        calls = _read_clause(action, draft)
    return [replace(call, guard=premise.guard) for call in calls]


def _in_whole_request(unclear: Unclear, part: str, request: str) -> Unclear:
    """A choice that mends one clause must keep the others."""

    def mends(choice: str) -> bool:
        return choice[:3] == part[:3] or choice[-3:] == part[-3:]

    choices = [
        request.replace(part, choice) if mends(choice) else choice for choice in unclear.clarification.choices
    ]
    return Unclear(unclear.clarification.model_copy(update={"choices": choices}))
