"""Plan requests for SQL, the web and mail. What else the request asks goes back to the planner."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Plan, Step
from data_agent.language import Language, detect_language, say, vocabulary
from data_agent.language.text import with_parts
from data_agent.planning.context import PlanningContext
from data_agent.planning.link.linker import MOST_CHARACTERS
from data_agent.planning.structure import EXPORT_TOOLS, last_steps, without_step
from data_agent.planning.tasks.preparation import Preparation
from data_agent.planning.tasks.steps import Steps
from data_agent.planning.tasks.words import Unclear, no_table
from data_agent.reading.formats.files import UPLOAD_SUFFIXES
from data_agent.tables.sql.statement import tables_read
from data_agent.tables.workspace import Workspace
from data_agent.tools.send_email import ADDRESS

Planner = Callable[[str, PlanningContext, Language], Plan]

_QUOTES = "\"'“”"
_FENCE = re.compile(r"(?is)```(?:sql)?(.*?)```")
_MAY_BE_SQL = re.compile(r"(?i)(?:--[^\n]*\n\s*)*\(*(?:select|with)\b")
# "Select the top customers from the West" is English; these are not.
_SURELY_SQL = re.compile(
    r"(?s)SELECT\b.*(?:\bFROM\b|[(*+])"
    r"|(?:INSERT INTO|DELETE FROM|UPDATE \S+ SET|(?:DROP|CREATE|ALTER) TABLE)\b"
    r"|(?i:select\s+\*|select\b.*\w\(.*\bfrom\b|with\s+(?:recursive\s+)?\S+\s+as\s*\()"
)
_DATA_FILE = re.compile(rf"(?i)[.=/](?:{'|'.join(set(UPLOAD_SUFFIXES) - {'txt'})})(?:$|[?&#])")


def plan_outward(request: str, context: PlanningContext, language: Language, planner: Planner) -> Plan | None:
    """None if the request asks for none of these."""
    plan = _sql(request, context, language)
    if plan is None and len(request) <= MOST_CHARACTERS:
        reader = _OutwardReader(request, context, language, planner)
        plan = reader.mail() or reader.search() or reader.address()
    return plan and plan.model_copy(update={"request": request})


@cache
def _patterns(name: str) -> list[re.Pattern[str]]:
    words = vocabulary("outward")
    parts = words["parts"] | {"ADDRESS": ADDRESS}
    return [re.compile(with_parts(pattern, parts), re.IGNORECASE | re.DOTALL) for pattern in words[name]]


def _match(name: str, text: str) -> dict[str, str] | None:
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _patterns(name))), None)
    return found and {group: value.strip() for group, value in found.groupdict().items() if value}


def _with_step(plan: Plan, tool: str, args: dict[str, Any], needs: list[str]) -> Plan:
    steps = Steps(plan.steps)
    added = steps.add(tool, args, needs)
    return plan.model_copy(update={"steps": list(steps), "answer_from": [*plan.answer_from, added]})


def _sql(request: str, context: PlanningContext, language: Language) -> Plan | None:
    sql = (_match("sql", request) or {}).get("sql", "")
    fenced = _FENCE.fullmatch(sql)
    sql = fenced[1].strip() if fenced else sql
    may_be = bool(_MAY_BE_SQL.match(sql))
    labelled = sql != request and (may_be or "sql" in request.partition(sql)[0].lower())
    is_sure = labelled or _SURELY_SQL.match(sql[:MOST_CHARACTERS])
    if not (is_sure or may_be):
        return None
    loaded = {name.casefold(): name for name in context.workspace.sources}
    try:
        named = [loaded[name.casefold()] for name in tables_read(sql) if name.casefold() in loaded]
    except DataAgentError:  # the step says what is wrong
        named = []
    if not (is_sure or named):
        return None
    if sql != request and not fenced:
        language = detect_language(request.replace(sql, ""))
    elif context.previous:  # SQL is in no language
        language = context.previous.language
    steps = Steps()
    # Follow-ups are about the table that is prepared last, so the first named goes at the end.
    needs = [steps.prepare(_as_cleaned(name, context)) for name in reversed(dict.fromkeys(named))]
    return _with_step(Plan(language=language, steps=list(steps)), "sql", {"sql": sql}, needs)


def _as_cleaned(name: str, context: PlanningContext) -> Preparation:
    """As earlier requests asked, if they were about this table alone."""
    earlier = context.previous and Preparation.of(context.previous)
    is_plain = earlier and not earlier.joins and not earlier.load.keys() & {"rows", "sample", "unpivot"}
    if earlier and is_plain and earlier.load.get("table", next(iter(context.workspace.sources))) == name:
        return earlier
    return Preparation({"table": name})


@dataclass(frozen=True)
class _OutwardReader:
    request: str
    context: PlanningContext
    language: Language
    planner: Planner

    def _plan(self, request: str | None) -> Plan:
        return self.planner(request, self.context, self.language) if request else Plan(language=self.language)

    def _then(self, *requests: str | None) -> str:
        return say("web.then", self.language).join(filter(None, requests))

    def search(self) -> Plan | None:
        if not (found := _match("search", self.request)):
            return None
        args = {"query": found["query"].strip(_QUOTES)}
        return _with_step(self._plan(found.get("before")), "web_search", args, [])

    def address(self) -> Plan | None:
        if "://" not in self.request:
            return None
        if found := _match("analyze", self.request):
            return self._load(
                found["url"], self._then(say("web.ask_analysis", self.language), found.get("after"))
            )
        if found := _match("load", self.request):
            return self._load(found["url"], found.get("after"))
        if not (found := _match("read", self.request)):
            return None
        if _DATA_FILE.search(found["url"]):
            return self._load(found["url"], found.get("after"))
        return _with_step(self._plan(found.get("after")), "read_page", {"url": found["url"]}, [])

    def _load(self, url: str, rest: str | None) -> Plan:
        fetch = Step(id="download", tool="load_url", args={"url": url})
        if rest and (plan := self._without_columns(rest)):
            steps = [step.model_copy(update={"needs": step.needs or [fetch.id]}) for step in plan.steps]
            return plan.model_copy(update={"steps": [fetch, *steps]})
        reply = say("web.ask_next", self.language, request=rest) if rest else ""
        return Plan(language=self.language, steps=[fetch], answer_from=[fetch.id], reply=reply)

    def _without_columns(self, request: str) -> Plan | None:
        """The plan for a request that is the same for any table. Nothing is fetched while planning."""
        try:
            plan = self.planner(request, PlanningContext(Workspace({"": no_table()})), self.language)
        except (Unclear, DataAgentError):
            return None
        open_arguments = {"analysis", "format", "length", "title", "show"}
        is_open = all(step.args.keys() <= open_arguments for step in plan.steps)
        return plan if plan.steps and is_open else None

    def mail(self) -> Plan | None:
        if "@" not in self.request and _match("mail_without_address", self.request) is not None:
            raise DataAgentError("mail.no_address")
        if "@" not in self.request or not (found := _match("mail", self.request)):
            return None
        what, file_format = found.get("what", ""), found.get("format", "").lower()
        document = vocabulary("outward")["documents"].get(file_format)
        try:
            plan = self._to_send(found.get("before"), what, "" if document else file_format)
        except Unclear:
            if "before" in found and what:  # "...with a name and email equal to a@b.com"
                return None
            raise
        is_report = document or (_match("a_report", what) is not None and not file_format)
        plan, files = _with_files(plan, ("export_report",) if is_report else EXPORT_TOOLS, document)
        args: dict[str, Any] = {"to": re.findall(ADDRESS, found["to"])}
        args |= {name: found[name].strip(_QUOTES) for name in ("subject", "message") if name in found}
        return _with_step(plan, "send_email", args, files)

    def _to_send(self, before: str | None, what: str, data_format: str) -> Plan:
        is_the_last = _match("the_last", what) is not None
        if data_format:
            return self._plan(self._then(before, f"export {'it' if is_the_last else what} to {data_format}"))
        if not is_the_last:
            try:
                return self._plan(self._then(before, what))
            except Unclear:  # "the cleaned data" is no request by itself
                return self._plan(self._then(before, say("mail.ask_export", self.language, what=what)))
        if before:
            return self._plan(before)
        plan = self.context.previous
        if plan is None or all(step.tool == "load_url" for step in plan.steps):
            return self._plan(say("web.ask_report", self.language))
        # Its table is loaded by now, and its mail has gone.
        for step in plan.steps:
            if step.tool in ("load_url", "send_email"):
                plan = without_step(plan, step.id)
        return plan.model_copy(update={"language": self.language, "reply": "", "terms": {}})


def _with_files(plan: Plan, tools: tuple[str, ...], document: str | None) -> tuple[Plan, list[str]]:
    """The plan, with a report unless one of `tools` is in it already, and the steps that make the files."""
    if not any(step.tool in tools for step in plan.steps):
        plan = _with_step(plan, "export_report", {}, last_steps(plan))
    chosen = {"format": document} if document else {}
    steps = [
        step.model_copy(update={"args": step.args | chosen}) if step.tool in tools else step
        for step in plan.steps
    ]
    return plan.model_copy(update={"steps": steps}), [step.id for step in steps if step.tool in tools]
