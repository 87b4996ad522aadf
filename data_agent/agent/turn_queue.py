"""Run a conversation's turns in the background, one at a time."""

import threading
from contextlib import suppress
from contextvars import copy_context

from data_agent.agent.analysis import Analysis
from data_agent.agent.contents import Contents
from data_agent.agent.lessons import learn_terms, lesson_of
from data_agent.agent.schedule import adopt, skip_rest
from data_agent.agent.turn import RESUMABLE, Turn, digest
from data_agent.agent.turn_context import Listener, Run
from data_agent.core.errors import DataAgentError
from data_agent.core.settings import Settings
from data_agent.language import say


class TurnQueue:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._run_lock = threading.Lock()
        self._runs: dict[str, Run] = {}

    @property
    def busy(self) -> bool:
        return bool(self._runs)

    def at_rest(self, turn_id: str) -> Turn:
        if turn_id in self._runs:
            raise DataAgentError("agent.busy")
        return self._contents.turn(turn_id).turn

    def resume(self, turn_id: str, settings: Settings, on_event: Listener | None, wait: bool) -> Analysis:
        turn = self.at_rest(turn_id)
        if turn.state not in RESUMABLE:
            raise DataAgentError("agent.not_waiting")
        return self.start(turn, settings, on_event, wait, _reviewed(turn))

    def approve(
        self,
        turn_id: str,
        step: str | None,
        granted: bool,
        settings: Settings,
        on_event: Listener | None,
        wait: bool,
    ) -> Analysis:
        turn = self.at_rest(turn_id)
        asked = [one for one in turn.approvals if one.granted is None and step in (None, one.step)]
        if turn.state not in RESUMABLE or not asked:
            raise DataAgentError("agent.not_waiting")
        return self.start(
            turn, settings, on_event, wait, _reviewed(turn) | {digest([one]): granted for one in asked}
        )

    def start(
        self,
        turn: Turn,
        settings: Settings,
        on_event: Listener | None,
        wait: bool,
        answers: dict[str, bool] | None = None,
    ) -> Analysis:
        with self._contents.lock:
            if turn.id in self._runs:
                raise DataAgentError("agent.busy")
            analysis = self._contents.show(turn.model_copy(update={"state": "running"}), settings)
            analysis.idle.clear()
            analysis.queued = self.busy
            run = self._runs[turn.id] = Run(
                analysis,
                self._contents.stored,
                settings,
                listener=on_event,
                answers=answers or {},
                is_watched=not wait,
            )
        # The caller's context goes along, since that is where tracing is turned on for a block of code.
        threading.Thread(target=copy_context().run, args=[self._work, run], daemon=True).start()
        try:
            analysis.wait(None if wait else 0)
        except KeyboardInterrupt:
            run.stop()
            analysis.wait()
            raise
        return analysis

    def stop(self, settings: Settings, turn_id: str | None) -> None:
        for analysis in [self._contents.turn(turn_id)] if turn_id else self._contents.turns:
            if running := self._runs.get(analysis.id):
                running.stop()
            if analysis.state in RESUMABLE or analysis.queued:
                run = Run(analysis, self._contents.stored, settings)
                skip_rest(run, say("agent.stopped", run.turn.language))
                run.update(state="stopped")
                run.save()

    def wind_down(self) -> None:
        """Stop what is running, and wait until it has."""
        for run in list(self._runs.values()):
            run.stop()
            run.analysis.wait()

    def _work(self, run: Run) -> None:
        given = run.turn.sources
        with self._run_lock:  # one at a time, since each may follow up the last
            run.analysis.queued = False
            try:
                if run.turn.state == "running":  # or it was stopped while it waited
                    self._drive(run)
            except Exception as error:  # nobody is there to catch it: the turn carries the cause
                skip_rest(run, run.explain(error))
                run.update(state="failed")
            finally:
                self._finish(run, given)

    def _drive(self, run: Run) -> None:
        # LangGraph takes a second to import, which a conversation that is only reopened need not pay.
        from data_agent.agent.graph import drive

        run.history = [
            earlier.turn for earlier in self._contents.turns if earlier.turn.created < run.turn.created
        ]
        for table in reversed(run.analysis.workspace.sources.values()):
            run.terms |= lesson_of(self._contents, table).terms
        if not self._contents.index.title:
            with suppress(DataAgentError):  # saving the turn meets the same fault, and reports it
                self._contents.rename(run.turn.request)
        if run.turn.plan:
            adopt(run, run.turn.plan)
        else:
            run.save()
        drive(run)

    def _finish(self, run: Run, given: dict[str, str]) -> None:
        try:
            run.save()
            # A table that a step fetched stays for the next request.
            opened = {name: table for name, table in run.turn.sources.items() if name not in given}
            if opened:
                self._contents.put_first(opened)
            if run.turn.state == "answered" and run.turn.plan and run.turn.plan.terms and run.turn.sources:
                learn_terms(self._contents, run.analysis.workspace.source(), run.turn.plan.terms)
        except DataAgentError as error:
            run.append("notices", run.explain(error))
        finally:
            del self._runs[run.turn.id]
            run.emit("done")
            run.analysis.idle.set()


def _reviewed(turn: Turn) -> dict[str, bool]:
    """Going on from a question about a plan accepts that plan. Going on after a crash accepts nothing."""
    return {digest(turn.plan.steps): True} if turn.plan and turn.state != "interrupted" else {}
