"""Read a whole request on one table, clause by clause."""

from dataclasses import replace
from itertools import chain

from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Clarification
from data_agent.planning.tasks.asking import (
    read_question,
    read_without_outliers,
    sets_outliers_aside,
)
from data_agent.planning.tasks.calls import Call, studied_columns
from data_agent.planning.tasks.clauses import Clause, split
from data_agent.planning.tasks.cleaning import read_treatment
from data_agent.planning.tasks.conditions import read_premise, split_condition
from data_agent.planning.tasks.continuation import continues
from data_agent.planning.tasks.draft import PlanDraft
from data_agent.planning.tasks.follow_ups import read_revision, revises_analysis
from data_agent.planning.tasks.offers import offers
from data_agent.planning.tasks.phrases import holds, keywords
from data_agent.planning.tasks.recognition import named_analyses
from data_agent.planning.tasks.verb import Verb
from data_agent.planning.tasks.verbs import verbs_for
from data_agent.planning.tasks.words import Unclear, is_one_of, link_words, no_table

MOST_CLAUSES = 12
_FRAMING = frozenset({"correlation", "overview", "analyze", "how", "basic"})
_QUESTION = Verb("question", read_question, ())
_WITHOUT_OUTLIERS = Verb("question", read_without_outliers, ())
_REVISION = Verb("revision", read_revision, ())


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
        return replace(request, text=text, dataset=dataset)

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
    if clause.dataset is no_table() and _may_ask_about_a_label(clause):
        raise Unclear.because("no_data", clause.language)
    if parts := split_condition(clause):
        return _read_conditional(*parts, draft)
    if calls := _read_after_a_step(clause, draft):
        return calls
    failures: list[tuple[Unclear, Verb, Clause]] = []
    for verb, wording in _candidates(clause, draft):
        try:
            return verb.read(wording, draft)
        except Unclear as failure:
            failures.append((failure, verb, wording))
    # Where the question parser has a use for every cue, its readings are the best that can be offered.
    offered = (each for each in failures if each[1] is _QUESTION and each[0].clarification.choices)
    first = (each for each in failures if each[1] is not _REVISION)
    is_a_question = clause.has("function") and not clause.unexplained()
    unclear, verb, wording = next(chain(offered if is_a_question else (), first))
    if verb.cues and draft.offers and not unclear.clarification.choices:
        unclear.clarification = _with_offers(unclear, verb, wording, draft)
    raise unclear


def _may_ask_about_a_label(clause: Clause) -> bool:
    """Only the rows can say whether the task word in "how many use Excel?" is one of their labels."""
    asks = clause.has("function", "ask.which", "ask.who", "ask.amount")
    return asks or (clause.asks_whether and not clause.refers_back)


def _candidates(clause: Clause, draft: PlanDraft) -> list[tuple[Verb, Clause]]:
    """The verbs that leave fewest cues unexplained, and the plain question, the likeliest first."""
    if draft.cleanings and clause.has("afterwards") and clause.has("function"):
        return [(_QUESTION, clause)]
    if sets_outliers_aside(clause):
        return [(_WITHOUT_OUTLIERS, clause)]
    verbs, least = _best_verbs(clause, draft)
    is_a_label = (clause.cues == {"format"} and _may_ask_about_a_label(clause)) or (
        clause.cues == {"export"} and clause.has("column", "metric")
    )
    if is_a_label and clause.cue_may_be_data:
        return [(_QUESTION, clause)]  # if it is unclear, a file is no answer to it
    ranked = verbs
    may_be_data = clause.cue_may_be_data and (len(clause.cues) == 1 or least > 0)
    if may_be_data or not any(verb.insists for verb in verbs):
        names_a_figure = len(clause.cues) == 1 and all(verb.gives_way for verb in verbs)
        is_a_question = _asks_for_a_figure(clause) or _compares_the_last_figure(clause, draft)
        if (names_a_figure and clause.unexplained() <= least) or may_be_data or is_a_question:
            ranked = [_QUESTION, *verbs]
        else:
            ranked = [*verbs, _QUESTION]
    revises = revises_analysis(clause, draft, has_task=bool(verbs))
    candidates = [(verb, clause) for verb in [*[_REVISION] * revises, *ranked]]
    if clause.hides_cue:  # a column called "Forecast" is first a column, and then the verb
        as_verb = replace(clause, cues_win=True)
        candidates += [(verb, as_verb) for verb in _best_verbs(as_verb, draft)[0] if not verb.gives_way]
    return candidates


def _best_verbs(clause: Clause, draft: PlanDraft) -> tuple[list[Verb], int]:
    left = {verb: clause.unexplained(verb.cues, *verb.sections) for verb in verbs_for(clause, draft)}
    left = {verb: count for verb, count in left.items() if verb.insists} or left
    least = min(left.values(), default=len(clause.spans))
    return [verb for verb, count in left.items() if count == least], least


def _asks_for_a_figure(clause: Clause) -> bool:
    """Beside a chart or a function, loose words such as "analyze" and "how" only frame a question."""
    is_drawn = (
        clause.has("chart", "channel", "axis") and bool(clause.columns) and not clause.has("chart.heatmap")
    )
    is_computed = clause.has("function.mean", "function.sum", "function.count") or (
        not clause.cues and clause.has("period") and clause.has("versus")
    )
    return clause.cues <= _FRAMING and (is_drawn or is_computed)


def _compares_the_last_figure(clause: Clause, draft: PlanDraft) -> bool:
    """After a figure, "how does that compare with 2023" is no review of the whole of 2023."""
    if not (any("query" in made.args for made in draft.earlier[-1:]) and clause.cues <= _FRAMING):
        return False
    plain = link_words(clause.text, clause.dataset, clause.terms, keywords((), ())).words
    return any(word.is_a("versus", "contrast", "than") for word in plain)


def _with_offers(unclear: Unclear, verb: Verb, clause: Clause, draft: PlanDraft) -> Clarification:
    def runs(text: str) -> bool:
        try:
            read_request(clause.reworded(text), PlanDraft(draft.context, draft.preparation, draft.earlier))
        except (Unclear, DataAgentError):
            return False
        return True

    choices = offers(unclear, verb.words(clause), verb.name, runs)
    return unclear.clarification.model_copy(update={"choices": choices})


def _read_after_a_step(clause: Clause, draft: PlanDraft) -> list[Call]:
    """As in "the correlation after removing the outliers", where nothing before has removed them."""
    marker = next((span for span in clause.spans if is_one_of(span, "afterwards")), None)
    if marker is None or not marker.text.isascii():
        return []
    on_outliers = holds(clause.text, "outlier") or draft.has_sought_outliers
    is_a_figure = clause.has("function") and not (clause.cues or on_outliers or clause.has("edge.before"))
    if not is_a_figure and named_analyses(clause) in ([], ["outliers"]):
        return []
    ends = (span.start for span in clause.spans if span.start >= marker.end and span.is_a("comma", "stop"))
    end = next(ends, len(clause.text))
    step = clause.reworded(clause.text[marker.start : end].partition(" ")[2])
    if draft.cleanings and not _is_another_step(step, draft):
        return []
    asked = clause.text[: marker.start] + clause.text[end:]
    calls = _read_clause(clause.reworded(asked.lstrip(",， ")), draft)
    columns = [name for call in calls for name in studied_columns(call)]
    once = draft.preparation.lacking(read_treatment(step, columns).args)
    return [replace(call, once=once or None) for call in calls]


def _is_another_step(step: Clause, draft: PlanDraft) -> bool:
    """Words that say too little to be a step, as "after removing them" does, mean the one just asked for."""
    try:
        return bool(draft.preparation.lacking(read_treatment(step, []).args))
    except Unclear:
        return False


def _read_conditional(condition: Clause, action: Clause, draft: PlanDraft) -> list[Call]:
    premise = read_premise(condition, action)
    if premise.topic and not action.cues & {"report", "export"}:
        calls = [read_treatment(action, premise.columns, premise.topic)]
    else:
        calls = _read_clause(action, draft)
    return [replace(call, guard=premise.guard) for call in calls]


def _in_whole_request(unclear: Unclear, part: str, request: str) -> Unclear:
    """A choice that mends one clause must keep the others."""
    choices = [request.replace(part, choice) for choice in unclear.clarification.choices]
    return Unclear(unclear.clarification.model_copy(update={"choices": choices}))
