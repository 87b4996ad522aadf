"""`outgoing` builds everything that is sent to a model about a request."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from data_agent.core.errors import DataAgentError
from data_agent.core.plan import USUAL_TOOLS, Plan, Step
from data_agent.core.settings import Settings
from data_agent.planning.model.calls import copied_id
from data_agent.planning.model.dialogue import Dialogue, ModelCall, Round
from data_agent.planning.model.privacy.briefing import TableWriter
from data_agent.planning.model.privacy.exposure import MOST_ROWS, Ran
from data_agent.planning.model.privacy.masking import Mask
from data_agent.planning.model.privacy.pasted import RowHider
from data_agent.planning.model.privacy.results import ResultWriter, as_json
from data_agent.planning.model.providers import preset_of
from data_agent.planning.model.schemas import DESCRIBE_TABLE, OPEN_TOOLS, Offer, offer_for
from data_agent.planning.tasks.pasted import find_pasted
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.spec import Query, Value
from data_agent.tables.wording.render import describe_query

_PROMPT_SHARE = 0.8  # of the context; the rest is for the reply
_LONGEST_REQUEST = 4000


@dataclass(frozen=True)
class Exchange:
    """An earlier request in the conversation."""

    request: str
    answers: Sequence[Ran] = ()  # the steps that its reply was made from
    by_model: bool = False
    question: str = ""  # what was asked back


@dataclass(frozen=True)
class Situation:
    """All that is known about a request. How much of it a model sees is decided here."""

    request: str
    tables: dict[str, Dataset]  # as calls will find them; the first is the one that they work on
    dialogue: Dialogue
    others: Sequence[Dataset] = ()  # further tables whose values a result or an error may hold
    history: Sequence[Exchange] = ()
    results: Sequence[Ran] = ()
    terms: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Outgoing:
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]]
    placeholders: dict[str, Value]
    shows_results: bool


@dataclass(frozen=True)
class _Detail:
    turns: int
    rows: int
    labels: int
    columns: int
    page: int  # characters of a web page
    types: bool = True


_DETAILS = (
    _Detail(8, MOST_ROWS, 12, 200, 8000),
    _Detail(3, 15, 8, 100, 3000),
    _Detail(1, 5, 4, 60, 1000),
    _Detail(2, 5, 8, 60, 1000, types=False),
    _Detail(1, 3, 0, 30, 300, types=False),
    _Detail(0, 1, 0, 12, 300, types=False),
)


def outgoing(situation: Situation, settings: Settings) -> Outgoing:
    """The next request to the model: masked for the privacy level, and cut down until it fits the context."""
    dialogue = situation.dialogue
    offer = offer_for(dialogue, settings, len(situation.tables) > 1, situation.request)
    tools = [] if dialogue.json_mode else offer.definitions(preset_of(settings).open_objects)
    for detail in _DETAILS:
        if not (detail.types or dialogue.json_mode):
            break
        writer = _Writer(situation, detail)
        messages = [{"role": "system", "content": _instructions(offer, dialogue, detail)}, *writer.messages()]
        if estimate_tokens([messages, tools]) <= _PROMPT_SHARE * dialogue.context_tokens:
            return Outgoing(messages, tools, writer.mask.placeholders, writer.results.shown_any)
    raise DataAgentError("model.too_long")


def estimate_tokens(value: Any) -> int:
    """On the high side: three bytes a token, which is one Chinese character."""
    return len(as_json(value).encode()) // 3


@cache
def prompt(name: str) -> str:
    return (files("data_agent.planning.model") / "prompts" / f"{name}.md").read_text("utf-8")


def _instructions(offer: Offer, dialogue: Dialogue, detail: _Detail) -> str:
    types = offer.type_reference(with_tools=dialogue.json_mode) if detail.types else prompt("brief_types")
    return f"{prompt('rules')}{prompt('json' if dialogue.json_mode else 'tools')}\n{types}"


class _Writer:
    def __init__(self, situation: Situation, detail: _Detail) -> None:
        self.situation, self.detail, self.dialogue = situation, detail, situation.dialogue
        tables = [*situation.tables.values(), *situation.others]
        bare = Mask(tables, self.dialogue.privacy, self.dialogue.placeholders)
        requests = [*(exchange.request for exchange in situation.history), situation.request]
        self.typed = {request: self._without_rows(request, bare) for request in requests}
        self.mask = Mask(tables, self.dialogue.privacy, bare.placeholders, "\n".join(self.typed.values()))
        self.results = ResultWriter(self.mask, detail.rows, detail.page)

    def _without_rows(self, request: str, mask: Mask) -> str:
        """Rows that were read are a table like any other. The rest become placeholders."""
        if mask.level == "rows":
            return request[:_LONGEST_REQUEST]
        draft = self.dialogue.draft
        pasted = find_pasted(request, draft.language) if draft else None
        if draft and pasted and any(step.args.get("rows") == pasted.rows for step in draft.steps):
            request = f"{pasted.request} (the table above)"
        hider = RowHider(mask.open_names, lambda rows: mask.hide(rows, "pasted"))
        return hider.without_rows(request)[:_LONGEST_REQUEST]

    def messages(self) -> list[dict[str, Any]]:
        messages: list[dict[str, Any]] = [{"role": "user", "content": self._briefing()}]
        self.results.shown_any = False  # an earlier answer's table shows nothing of this one
        for made in self.dialogue.rounds:
            messages += self._round(made)
        return messages

    def _round(self, made: Round) -> list[dict[str, Any]]:
        results = [as_json(self._call_result(call)) for call in made.calls]
        correction = self.mask.sentence(made.correction)
        if self.dialogue.json_mode or not made.calls:
            feedback = "\n".join(filter(None, [*results, correction]))
            reply = {"role": "assistant", "content": made.text or "…"}
            return [reply, {"role": "user", "content": feedback}]
        if correction:
            results[-1] += f"\nYour answer was not used. {correction}"
        calls = [_as_sent(call) for call in made.calls]
        return [
            {"role": "assistant", "content": made.text or None, "tool_calls": calls, **made.reasoning},
            *(
                {"role": "tool", "tool_call_id": call.id, "content": result}
                for call, result in zip(made.calls, results, strict=True)
            ),
        ]

    def _briefing(self) -> str:
        situation, draft = self.situation, self.dialogue.draft
        recent = situation.history[len(situation.history) - min(self.detail.turns, len(situation.history)) :]
        writer = TableWriter(self.mask, self.detail.labels, self.detail.columns)
        parts = [writer.table(name, table, situation.request) for name, table in situation.tables.items()]
        parts = parts or ["No table is loaded."]
        if situation.terms:
            parts.append(f"The user's terms: {self.mask.text(as_json(situation.terms))}")
        if recent:
            earlier = (as_json(self._exchange(exchange, exchange is recent[-1])) for exchange in recent)
            parts.append("Earlier requests, oldest first:\n" + "\n".join(earlier))
        if draft:
            parts.append(f"Draft: {self._draft(draft)}")
        parts.append(f"Request: {self.typed[situation.request]}")
        if draft and self.dialogue.json_mode:  # a small model otherwise writes the draft again, with slips
            parts.append(prompt("accept_draft").strip())
        return "\n\n".join(parts)

    def _exchange(self, exchange: Exchange, is_last: bool) -> dict[str, Any]:
        typed = self.typed[exchange.request]
        shown: dict[str, Any] = {
            "request": typed[:500],
            # The question may quote what was pasted.
            "asked_back": self.mask.sentence(exchange.question) if typed == exchange.request else "",
        }
        results = [ran.result for ran in exchange.answers]
        shown["understood_as"] = [
            self.mask.reading(one.outcome.understood_as, one.args) for one in results if one.outcome
        ]
        if is_last and exchange.by_model:
            shown["calls"] = [{one.tool: self.mask.arguments(one.args)} for one in results]
        if is_last and exchange.answers and not self.dialogue.json_mode:
            shown["table"] = (
                self.results.table(exchange.answers[0]) if results[0].tool != "load_dataset" else {}
            )
        return {key: value for key, value in shown.items() if value}

    def _draft(self, draft: Plan) -> str:
        told = [
            step
            for step in draft.steps
            if step.args.keys() - {"card"} or step.tool not in USUAL_TOOLS or step.id in draft.answer_from
        ]
        # A model that writes JSON cites nothing.
        ids = ["" if self.dialogue.json_mode else f" (id {copied_id(step)})" for step in told]
        return " Then: ".join(self._step(step) + own for step, own in zip(told, ids, strict=True))

    def _step(self, step: Step) -> str:
        table = next(iter(self.situation.tables.values()), None)
        rest = {key: value for key, value in step.args.items() if key not in ("query", "card")}
        parts = [step.tool] if step.tool != "query" else []
        if isinstance(query := step.args.get("query"), dict) and table:
            try:
                parts.append(
                    self.mask.reading(describe_query(table, Query.model_validate(query), "en"), query)
                )
            except (DataAgentError, ValueError):  # it refers to another step's table or result
                rest = step.args
        rest = rest | step.controls
        return " ".join([*parts, *([as_json(self.mask.arguments(rest))] if rest else [])]).rstrip(".") + "."

    def _call_result(self, call: ModelCall) -> Any:
        if call.problem:
            return {"error": self.mask.sentence(call.problem)}
        if call.name in (OPEN_TOOLS, DESCRIBE_TABLE):
            return "Done."
        ran = [one for one in self.situation.results if one.result.id in call.steps]
        return [self.results.result(one, is_last=one is ran[-1]) for one in ran]


def _as_sent(call: ModelCall) -> dict[str, Any]:
    # Some providers refuse a history that holds arguments which are not JSON.
    function = {"name": call.name, "arguments": as_json(call.parsed_arguments or {})}
    signed = {"extra_content": call.extra_content} if call.extra_content else {}
    return {"id": call.id, "type": "function", "function": function, **signed}
