"""The model's part of the loop: it calls tools, reads their results, repairs its calls and answers."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from data_agent.agent.model_answer import answering_steps, finish
from data_agent.agent.model_view import ModelView, earlier_proposal
from data_agent.agent.schedule import adopt
from data_agent.agent.turn import Failure
from data_agent.agent.turn_context import Run
from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Clarification, Plan
from data_agent.language import say
from data_agent.planning.context import PlanningContext
from data_agent.planning.model.calls import Recorder
from data_agent.planning.model.client import Reply, request_reply
from data_agent.planning.model.connection import ContextOverflow, ToolsRefused, too_slow
from data_agent.planning.model.dialogue import Dialogue, ModelCall, Round, Sent
from data_agent.planning.model.discovery import context_tokens
from data_agent.planning.model.grounding.reply import Grounded, cited_steps, whole_sentences
from data_agent.planning.model.json_plan import calls_in_json
from data_agent.planning.model.privacy.masking import fill_in
from data_agent.planning.model.privacy.outgoing import estimate_tokens, outgoing
from data_agent.planning.model.proposals import checked_proposal
from data_agent.planning.model.providers import shown_address
from data_agent.planning.model.schemas import ANSWER, ASK_USER, DESCRIBE_TABLE, RUN_DRAFT

TOOLS_NEED_TOKENS = 8000  # the tools' schemas and a few results
JSON_ROUNDS = 3
_NOTHING_COMPUTED = "Nothing has been computed. Call a tool, or say it with ask_user."


def open_dialogue(run: Run, draft: Plan | Clarification) -> None:
    settings = run.settings
    room = run.within(settings.step_seconds, lambda: context_tokens(settings))
    dialogue = Dialogue(
        model=settings.model or "",
        address=shown_address(settings),
        privacy=settings.privacy,
        json_mode=room < TOOLS_NEED_TOKENS or settings.model_mode == "json",
        context_tokens=room,
        proposal=earlier_proposal(run),
        draft=draft if isinstance(draft, Plan) else None,
        doubt=draft if isinstance(draft, Clarification) else None,
    )
    plan = Plan(request=run.turn.request, language=draft.language)
    run.update(author="model", language=draft.language, plan=plan, dialogue=dialogue)


class ModelLoop:
    def __init__(self, run: Run, context: PlanningContext) -> None:
        self.run = run
        self.view = ModelView(run, context)
        self._sent_tokens = 0

    @property
    def dialogue(self) -> Dialogue:
        return self.view.dialogue

    def _note(self, **changes: Any) -> None:
        self.run.update(dialogue=self.dialogue.model_copy(update=changes))

    def advance(self) -> None:
        """One round, once every step so far has finished. Raises DataAgentError if the model is no use."""
        dialogue, settings = self.dialogue, self.run.settings
        last = dialogue.rounds[-1] if dialogue.rounds else None
        if last and last.answer is not None and not last.correction and not self._bad_rounds([last]):
            return self._take_final(last)
        if (errors := self._bad_rounds(dialogue.rounds)) >= settings.max_errors:
            raise DataAgentError("model.error_limit", count=errors)
        if len(dialogue.rounds) >= min(
            settings.max_rounds, JSON_ROUNDS if dialogue.json_mode else settings.max_rounds
        ):
            raise DataAgentError("model.round_limit", count=len(dialogue.rounds))
        if not settings.model:  # a saved run, resumed after the model was turned off
            raise DataAgentError("model.none")
        try:
            reply = self._request()
        except ToolsRefused:
            if dialogue.json_mode or dialogue.rounds:
                raise
            return self._note(json_mode=True)
        except ContextOverflow:
            return self._shorten()
        calls = calls_in_json(reply.text) if dialogue.json_mode else reply.calls
        return self._take_calls(reply, calls) if calls else self._take_answer(reply.text)

    def _bad_rounds(self, rounds: Sequence[Round]) -> int:
        failed = {result.id for result in self.run.turn.steps if result.status == "failed"}
        return sum(
            any(call.problem or failed.intersection(call.steps) for call in made.calls) for made in rounds
        )

    def _shorten(self) -> None:
        """The request was too long. Each try is shorter, until `outgoing` can make none that fits."""
        dialogue = self.dialogue
        room = min(dialogue.context_tokens, self._sent_tokens)
        fits_tools = dialogue.rounds or room >= TOOLS_NEED_TOKENS
        self._note(context_tokens=room, json_mode=dialogue.json_mode or not fits_tools)

    def _request(self) -> Reply:
        run, settings = self.run, self.run.settings
        self._note(privacy=settings.privacy)
        request = run.within(settings.step_seconds, lambda: outgoing(self.view.situation(), settings))
        self._sent_tokens = estimate_tokens([request.messages, request.tools])
        sent = Sent(messages=request.messages, tools=[tool["function"]["name"] for tool in request.tools])
        self._note(
            placeholders=request.placeholders, seen=request.shows_results, sent=[*self.dialogue.sent, sent]
        )
        run.save()
        grounds, json_mode, over, checked = (
            self.view.grounds(),
            self.dialogue.json_mode,
            threading.Event(),
            [""],
        )

        def on_text(text: str) -> None:
            if over.is_set():
                raise too_slow(settings)
            # A sentence is shown only once it has passed, so a false one is never seen, even for a moment.
            if grounds.sheets and not json_mode and (whole := whole_sentences(text)) != checked[-1]:
                checked.append(whole)
                self._stream(grounds.render(whole).text)

        self._stream("")
        try:
            reply = run.within(
                settings.model_seconds,
                lambda: request_reply(settings, request.messages, request.tools, json_mode, on_text),
                too_slow(settings),
            )
        finally:
            over.set()
        counts = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
        self._note(sent=[*self.dialogue.sent[:-1], sent.model_copy(update=counts)])
        return reply

    def _stream(self, text: str) -> None:
        if text != self.run.analysis.streamed:
            self.run.analysis.streamed = text
            self.run.emit("token", text=text)

    def _fail(self, error: str, tool: str = "model") -> None:
        self.run.append("failures", Failure(step="planner", tool=tool, error=error))

    def _take_calls(self, reply: Reply, calls: list[ModelCall]) -> None:
        run, context = self.run, self.view.context
        self._stream("")
        if self.dialogue.proposal is None:
            self._take_proposal(calls)
        if question := next((call for call in calls if call.name == ASK_USER), None):
            asked = question.parsed_arguments or {}
            return self._ask_back(str(asked.get("question") or ""), asked.get("choices"))
        recorder = Recorder(
            run.inputs.plan,
            self.dialogue,
            run.settings,
            run.turn.steps,
            context.previous,
            self.view.said,
            any(not table.source.sample for table in context.workspace.sources.values()),
            self.view.tables,
        )
        number = len(self.dialogue.rounds)
        recorded = [
            recorder.record(call.model_copy(update={"id": call.id or f"call_{number}_{at}"}))
            for at, call in enumerate(calls)
        ]
        for call in recorded:
            if call.problem:
                self._fail(call.problem, call.name[:60] or "model")
        made = Round(
            text=reply.text, calls=recorded, reasoning=reply.reasoning, answer=self._final_answer(recorded)
        )
        self._note(rounds=[*self.dialogue.rounds, made])
        return adopt(run, recorder.plan)

    def _take_proposal(self, calls: list[ModelCall]) -> None:
        written = next((call.parsed_arguments for call in calls if call.name == DESCRIBE_TABLE), None)
        table = next(iter(self.run.analysis.workspace.sources.values()), None)
        self._note(proposal=checked_proposal(written, table) if written and table else {})
        self.view = replace(self.view)  # its tables are worked out again, with the new card

    def _final_answer(self, calls: list[ModelCall]) -> str | None:
        """What is to be said if these calls succeed; empty for the tools' own wording."""
        given = [(call, (call.parsed_arguments or {}).get(ANSWER)) for call in calls if call.steps]
        answers = [(call, answer) for call, answer in given if isinstance(answer, str) and answer.strip()]
        if self.dialogue.json_mode:
            return ""
        # Words that cite none of the draft's steps give way to its own wording, which costs no further round.
        texts = dict.fromkeys(
            answer
            for call, answer in answers
            if call.name != RUN_DRAFT or cited_steps(answer) & {*call.steps}
        )
        return " ".join(texts) if answers else None

    def _ask_back(self, question: str, offered: Any = None) -> None:
        choices = fill_in(offered[:6], self.dialogue.placeholders) if isinstance(offered, list) else []
        grounded = self.view.grounds().render(question)
        for fault in grounded.faults:
            self._fail(fault)
        if not grounded.text:
            raise DataAgentError("model.no_plan")
        self._note(finished=True)
        choices = [str(choice) for choice in choices]
        self.run.update(state="needs_clarification", reply=grounded.text, choices=choices, plan=None)

    def _take_final(self, last: Round) -> None:
        """A reply written before its results stands only if all of it passes, and they hold no surprise."""
        results = [self.run.inputs.result(step_id) for step_id in answering_steps(self.run)]
        empty = [
            one.id
            for one in results
            if one.outcome and 0 in map(one.outcome.facts.get, ("matched_rows", "rows"))
        ]
        grounded = self.view.grounds().render(last.answer or "")
        if empty and last.answer and len(self.dialogue.rounds) == 1:
            correction = f"{empty[0]} matched no rows. Check its filters, or say so."
        elif grounded.faults:
            correction = self._refused(grounded)
        else:
            return self._finish(grounded)
        return self._note(
            rounds=[*self.dialogue.rounds[:-1], last.model_copy(update={"correction": correction})]
        )

    def _take_answer(self, text: str) -> None:
        rounds, computed = self.dialogue.rounds, bool(self.run.inputs.plan.steps)
        if not computed and text.endswith(("?", "？")):
            return self._ask_back(text)
        grounded = self.view.grounds().render(text) if computed else Grounded(faults=[_NOTHING_COMPUTED])
        if grounded.faults:
            correction = self._refused(grounded)
            corrected = any(made.correction and not made.calls for made in rounds)
            if not corrected and len(rounds) + 1 < self.run.settings.max_rounds:
                return self._note(rounds=[*rounds, Round(text=text, correction=correction)])
            if not computed:
                raise DataAgentError("model.no_plan")
            kind = "left_out" if grounded.cited else "own_wording"
            self.run.append(
                "notices", say(f"model.{kind}", self.run.turn.language, count=len(grounded.faults))
            )
        return self._finish(grounded if grounded.cited or not grounded.faults else Grounded())

    def _refused(self, grounded: Grounded) -> str:
        for fault in grounded.faults:
            self._fail(fault)
        return " ".join([*grounded.faults, "Write the whole reply again."])

    def _finish(self, grounded: Grounded) -> None:
        self._stream(grounded.text)
        finish(self.run, grounded)

    def give_up(self, error: DataAgentError) -> Plan | Clarification | None:
        """Say why the model is no use, and give the built-in planner's reading if that is the better."""
        run, dialogue = self.run, self.dialogue
        cause, language = run.explain(error), run.turn.language
        self._stream("")
        self._note(finished=True)
        self._fail(cause)
        answers = [result for result in run.analysis.results if result.outcome and not result.outcome.dataset]
        if dialogue.draft is None and answers:
            finish(run, Grounded(cited=[result.id for result in answers]))
            run.append("notices", say("model.cut_short", language, cause=cause))
            run.update(state="failed")
            return None
        run.append("notices", say("model.fell_back", language, cause=cause))
        return dialogue.draft or dialogue.doubt
