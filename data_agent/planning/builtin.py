"""The built-in planner: a request in English or Chinese becomes a Plan, or a question back."""

import re
from dataclasses import replace

from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Clarification, Plan, Step
from data_agent.language import Language, detect_language, say
from data_agent.planning.context import PlanningContext
from data_agent.planning.link.linker import MOST_CHARACTERS
from data_agent.planning.suggestions import starters, suggest
from data_agent.planning.tasks.arithmetic import chat_words, read_calculation, said_alone
from data_agent.planning.tasks.before_after import read_before_and_after
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.draft import PlanDraft
from data_agent.planning.tasks.outward import plan_outward
from data_agent.planning.tasks.pasted import Pasted, find_pasted
from data_agent.planning.tasks.preparation import Preparation
from data_agent.planning.tasks.questions import chosen_reading, question_call
from data_agent.planning.tasks.remarks import without_remarks
from data_agent.planning.tasks.requests import read_request
from data_agent.planning.tasks.sources import ChosenTable, refuse_repeated_totals, sources
from data_agent.planning.tasks.words import DATA, Unclear, no_table
from data_agent.planning.terms import read_definition

MOST_PASTED_CHARACTERS = 1_000_000
_NUMBERING = re.compile(r"^\s*\d{1,2}[.)、]\s*(?=[^\W\d]{2})")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\u200b-\u200f\ufeff]")


def plan_request(request: str, context: PlanningContext) -> Plan | Clarification:
    request = _CONTROL.sub("", request[: MOST_PASTED_CHARACTERS + 1]).strip()
    language = _language(request, context)
    try:
        return _plan(request, context, language)
    except Unclear as unclear:
        return unclear.clarification
    except DataAgentError as error:
        return Clarification(reason=error.render(language), language=language)


def _language(request: str, context: PlanningContext) -> Language:
    """A request with no words, such as "2024", is in the language of the one before."""
    head = request[:MOST_CHARACTERS]
    if context.previous and not any(map(str.isalpha, head)):
        return context.previous.language
    tables = context.workspace.sources.values()
    return detect_language(head, [name for table in tables for name in table.names if name in head])


def _plan(request: str, context: PlanningContext, language: Language) -> Plan:
    if not any(map(str.isalnum, request)):
        raise Unclear.because("empty", language, _examples(context, language))
    if len(request) > MOST_PASTED_CHARACTERS:
        raise Unclear.because("too_much_pasted", language, limit=f"{MOST_PASTED_CHARACTERS:,}")
    if plan := plan_outward(request, context, language, _plan):
        return plan
    if len(request) <= MOST_CHARACTERS and (plan := _without_data(request, context, language)):
        return plan
    pasted = find_pasted(request, language)
    if pasted and (pasted.set_apart or _about_nothing_else(pasted)):
        try:
            return _on_pasted(request, pasted, context, language)
        except Unclear:
            # After "orders:", the numbers are values in the loaded table.
            if not context.workspace.sources or "\n" in request or len(request) > MOST_CHARACTERS:
                raise
    if len(request) > MOST_CHARACTERS:
        raise Unclear.because("too_long", language, limit=f"{MOST_CHARACTERS:,}")
    text, failures = without_remarks(_NUMBERING.sub("", request)), []
    for source in sources(text, context, language):
        try:
            return _on_source(request, source.reworded(text, context), source, context, language)
        except (Unclear, DataAgentError) as failure:
            failures.append(failure)
    if not failures:
        raise Unclear.because("no_data", language, starters(language))
    # A join that was refused says more than the words that one table lacked.
    raise next((failure for failure in failures if isinstance(failure, DataAgentError)), failures[0])


def _without_data(request: str, context: PlanningContext, language: Language) -> Plan | None:
    words = chat_words(request, language)
    if said_alone(words, "greeting"):
        examples = "\n".join(f"• {example}" for example in _examples(context, language))
        key = "tasks.guide" if context.workspace.sources else "tasks.guide_without_data"
        return Plan(request=request, language=language, reply=say(key, language, examples=examples))
    if said_alone(words, "thanks"):
        return Plan(request=request, language=language, reply=say("tasks.welcome", language))
    call = read_calculation(words)
    if call is None:
        return None
    step = Step(id=call.tool, tool=call.tool, args=call.args)
    return Plan(request=request, language=language, steps=[step], answer_from=[step.id])


def _examples(context: PlanningContext, language: Language) -> list[str]:
    tables = context.workspace.sources
    return suggest(context.workspace.source(), language) if tables else starters(language)


def _about_nothing_else(pasted: Pasted) -> bool:
    """True of "the average of 3, 5, 10", and not of "orders 3, 5, 10"."""
    clause = Clause(pasted.request, no_table(), "en")
    return clause.has("function", "analyze", "basic", "outliers", "chart", "sort", "most") and not clause.has(
        "unknown", "filler.neutral", "unit", "top", "compare", "period"
    )


def _on_pasted(request: str, pasted: Pasted, context: PlanningContext, language: Language) -> Plan:
    language = detect_language(pasted.request) if pasted.request else language
    text = pasted.request.removesuffix(" of") or say("suggestions.statistics", language)
    try:
        return _on_source(
            request, text, ChosenTable(Preparation({"rows": pasted.rows}), []), context, language
        )
    except Unclear as unclear:
        # A choice would have to carry the rows with it.
        raise Unclear(unclear.clarification.model_copy(update={"choices": []})) from None


def _on_source(
    request: str, text: str, source: ChosenTable, context: PlanningContext, language: Language
) -> Plan:
    if draft := _without_reading_rows(text, source, context, language):
        return draft.plan(request, language, [source.says])
    draft = PlanDraft(context, source.preparation, source.earlier, offers=True)
    clause = Clause(text, draft.dataset, language, context.terms)
    if not text.isascii():  # Chinese labels in an English request do not make it Chinese
        language = detect_language(text, [span.text for span in clause.spans if span.kind in DATA])
    if context.previous and all(span.is_a("value", "number", "stop", "comma") for span in clause.spans):
        language = context.previous.language  # a bare label is in none
    clause = replace(clause, language=language) if language != clause.language else clause
    if chosen := chosen_reading(clause, draft.last, context.unanswered):
        draft.add(question_call(chosen))
        return draft.plan(request, language, [source.says]).model_copy(update={"terms": dict(chosen.terms)})
    definition = read_definition(text, draft.dataset, context.terms, language)
    if isinstance(definition, tuple):
        reply = say("tasks.taught", language, term=definition[0], meaning=definition[1])
        return Plan(request=request, language=language, reply=reply, terms=dict([definition]))
    try:
        _read(clause, draft)
    except Unclear:
        if definition:
            raise Unclear(definition) from None
        raise
    refuse_repeated_totals(draft, language)
    return draft.plan(request, language, [source.says])


def _read(request: Clause, draft: PlanDraft) -> None:
    if not read_before_and_after(request, draft):
        read_request(request, draft)


def _without_reading_rows(
    text: str, source: ChosenTable, context: PlanningContext, language: Language
) -> PlanDraft | None:
    """An open request is the same for any table, so planning it need not wait for a scan."""
    clause = Clause(text, no_table(), language)
    headers = {name.casefold() for table in context.workspace.sources.values() for name in table.names}
    may_be_a_column = any(span.text.casefold() in headers for span in clause.spans)
    if not clause.cues or may_be_a_column or "rows" in source.preparation.load:
        return None
    draft = PlanDraft(context, source.preparation, source.earlier)
    try:
        read_request(clause, draft)
    except Unclear:
        return None
    is_open = all(call.args.get("analysis", "findings") in ("findings", "basic") for call in draft.calls)
    return draft if is_open else None
