"""Read a request for a report, an export, or a first look at the table."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from data_agent.language import say
from data_agent.planning.parse import Question
from data_agent.planning.tasks.analyses import analysis_cues, analysis_words, read_analyses
from data_agent.planning.tasks.calls import Call, as_json, call
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.draft import OVERVIEW, PlanDraft
from data_agent.planning.tasks.kinds import ANALYSES
from data_agent.planning.tasks.phrases import is_word
from data_agent.planning.tasks.questions import ask, question_call
from data_agent.planning.tasks.recognition import named_analyses
from data_agent.planning.tasks.subjects import as_question
from data_agent.planning.tasks.verb import Verb
from data_agent.planning.tasks.words import Unclear, Words, is_soft, no_table, variant
from data_agent.tables.query.spec import Query

DOCUMENTS = ("format.pdf", "format.docx", "format.html", "format.slides")
_REPORT_CUES = ("report", "format", "export", "findings", "overview", "review", "basic")
_LENGTHS = ("brief", "short", "full")


def _last_asked(draft: PlanDraft) -> list[Call]:
    return draft.asked or [earlier for earlier in draft.earlier if earlier.tool != "export_report"]


def _says_no_more(words: Words) -> bool:
    passing = ("keyword", "comma", "stop", "and", "to", "table", "again", "ask.list", "details")
    return all((is_soft(span) and not span.is_a("aside.word")) or span.is_a(*passing) for span in words.spans)


def read_export(clause: Clause, draft: PlanDraft) -> list[Call]:
    words = EXPORT.words(clause)
    if words.has(*DOCUMENTS):
        return read_report(clause, draft)
    args: dict[str, Any] = {"format": words.take_variant("format")}
    if words.has("log"):
        words.read()
        return [call("export_data", what="log", **args)]
    if words.has("risk"):  # that analysis gives its list of cases as a file
        return read_analyses(analysis_words(clause, ["drivers"], ("export", "format"), "export"), ["drivers"])
    last = next(reversed(_last_asked(draft)), None)
    is_of_rows = not (words.has("it", "function", "by", "each") or words.dataset is no_table())
    excepted = words.take_excepted() if is_of_rows else []
    if excepted or not _says_no_more(words):
        if excepted:
            kept = [name for name in words.dataset.names if name not in excepted]
            question = Question(Query(filters=words.read("filters", "periods").all_filters, select=kept))
        else:
            question = _to_export(words, clause, last if words.has("it") else None)
        return [
            question_call(question),
            Call("export_data", as_json(args) | {"query": as_json(question.query)}),
        ]
    is_the_table = words.has("clean", "table", "export.table") or (draft.cleanings and not draft.asked)
    if last and not is_the_table and (draft.asked or words.has("it")):
        if "query" not in last.args:
            raise words.unclear("export_analysis", [say("tasks.ask_as_report", words.language)])
        return [last, Call("export_data", as_json(args) | {"query": last.args["query"]}, once=last.once)]
    return [call("export_data", **args)]


def _to_export(words: Words, clause: Clause, last: Call | None) -> Question:
    """Conditions alone ask for the rows themselves, and not for how many there are."""
    with suppress(Unclear):
        if last is None and (filters := words.read("filters", "periods").all_filters):
            return Question(Query(filters=filters))
    return ask(clause.reworded(words.rest()), as_question(last, clause.dataset, clause.language))


def _report_options(words: Words) -> dict[str, Any]:
    title = None
    for marker in words.find("title")[:1]:
        title = words.take_text(marker.end)
    lengths = {variant(span) for span in words.take("length")}
    file_format = words.take_variant("format")
    if file_format in ("csv", "xlsx", "slides"):
        raise words.unclear("report_format")
    return {
        "format": file_format,
        "length": next((name for name in _LENGTHS if name in lengths), None),
        "title": title,
    }


def _take_cadence(words: Words) -> dict[str, Any]:
    """A "monthly report" reviews the last complete month."""
    cadences = words.find("every") + [s for s in words.find("unit") if is_word(s.text, "cadence")]
    if len(cadences) != 1 or (words.has("by", "each") and not words.has("column")):
        return {}
    words.drop(*cadences)
    return {} if words.has("period") else {"period": {"unit": variant(cadences[0]) or cadences[0].tag}}


def read_report(clause: Clause, draft: PlanDraft) -> list[Call]:
    # A whole report has the statistics and the review already.
    kinds = [kind for kind in named_analyses(clause) if kind not in ("basic", "performance")]
    words = analysis_words(clause, kinds, _REPORT_CUES, *REPORT.sections)
    language = words.take_variant("language")
    report = replace(call("export_report", **_report_options(words)), language=language)
    before = next((earlier for earlier in draft.earlier if earlier.tool == "export_report"), report)
    if not kinds and _says_no_more(words) and not words.has("every", "analyze"):
        if any(
            made.args.get("analysis", "basic") != "basic" or made.args.keys() & {"query", "rules"}
            for made in draft.asked
        ):
            last = draft.asked[-1]
            charts = overview_for(last) if last.args.get("analysis") == "findings" else []
            return [*charts, replace(report, for_each=last.for_each)]
        if not draft.asked and _last_asked(draft) and (words.has("it", "again") or not words.has("report")):
            return [
                *_last_asked(draft),
                replace(report, args={**before.args, **report.args}, for_each=before.for_each),
            ]
    if kinds:
        calls = read_analyses(words, kinds, next(reversed(draft.asked), None))
        return [*calls, *_steered_by(calls[0]), replace(report, for_each=calls[0].for_each)]
    try:
        calls = _whole_report(words)
    except Unclear as unclear:
        if not (clause.columns or clause.has("function")):
            raise
        try:
            calls = [question_call(ask(clause.reworded(words.rest())))]
        except Unclear:
            raise unclear from None
    return [*calls, replace(report, for_each=calls[0].for_each)]


def _steered_by(asked: Call) -> list[Call]:
    """A report on why people leave opens with how many do."""
    if asked.args["analysis"] != "drivers" or "rate_of" not in asked.args:
        return []
    kept = {key: value for key, value in asked.args.items() if key in ("rate_of", "filters", "derive")}
    return [replace(asked, args={"analysis": "findings", **kept})]


def _whole_report(words: Words) -> list[Call]:
    cadence = _take_cadence(words)
    if words.has("function", "top", "most") or (words.has("by") and not words.has("each")):
        raise words.unclear("cannot_use_measures", text=words.text)
    found = read_analyses(words, ["findings"])[0]
    findings = replace(found, args=found.args | cadence)
    return [findings, *overview_for(findings)]


def overview_for(findings: Call) -> list[Call]:
    """The charts that go with an open analysis. The review of one period brings its own."""
    if findings.args.keys() & {"period", "baseline", "derive", "metric", "rate_of"}:
        return []
    scope: dict[str, Any] = {
        key: findings.args[key] for key in ("filters", "columns") if key in findings.args
    }
    return [replace(OVERVIEW, args=scope, for_each=findings.for_each)]


def read_overview(clause: Clause, draft: PlanDraft) -> list[Call]:
    scope = FIRST_LOOK.words(clause).read("filters", "periods")
    return [call(OVERVIEW.tool, filters=scope.all_filters, chart=as_json(scope.chart))]


def read_layout(clause: Clause, draft: PlanDraft) -> list[Call]:
    words = LAYOUT.words(clause)
    words.take("function.count")
    words.read()
    return [Call("load_dataset", draft.preparation.load)]


# A report can be on any analysis. Its reader knows the words of those that are named.
REPORT = Verb("report", read_report, (*_REPORT_CUES, *analysis_cues(ANALYSES)), ("report",), insists=True)
EXPORT = Verb("export", read_export, ("export", "format", "log", "clean", "risk"), ("export",), insists=True)
LAYOUT = Verb("layout", read_layout, ("layout",), ("layout",))
FIRST_LOOK = Verb("overview", read_overview, ("overview", "analyze"), ("overview",))
