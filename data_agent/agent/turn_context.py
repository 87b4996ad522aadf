"""A Run: what the graph's nodes share while they work on one turn.

It reaches them as LangGraph's runtime context, so neither data nor keys enter a checkpoint or a trace.
"""

import contextvars
import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from data_agent.agent.analysis import Analysis
from data_agent.agent.stored_workspace import StoredWorkspace
from data_agent.agent.tasks import Inputs
from data_agent.agent.turn import Approval, Turn
from data_agent.core.errors import DataAgentError
from data_agent.core.results import StepResult
from data_agent.core.settings import Settings
from data_agent.core.stopping import Interest
from data_agent.language import say

T = TypeVar("T")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TurnEvent:
    """`plan`: steps were added. `step`: one changed status. `token`: `text` is the reply so far."""

    kind: Literal["plan", "step", "token", "done"]
    analysis: Analysis
    step: StepResult | None = None
    text: str = ""


Listener = Callable[[TurnEvent], None]


class Stopped(Exception):
    """The user stopped the run."""


@dataclass
class Run:
    analysis: Analysis
    stored: StoredWorkspace
    settings: Settings
    history: Sequence[Turn] = ()
    terms: dict[str, str] = field(default_factory=dict)  # the user's own words for its tables
    listener: Listener | None = None
    answers: Mapping[str, bool] = field(default_factory=dict)  # the user's, by the digest of what was asked
    is_watched: bool = False  # its results are shown as they come
    _stop: Future[None] = field(default_factory=Future)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @property
    def turn(self) -> Turn:
        return self.analysis.turn

    @property
    def inputs(self) -> Inputs:
        return Inputs(self.turn, self.analysis.workspace, self.settings)

    @property
    def stopped(self) -> bool:
        return self._stop.done()

    def stop(self) -> None:
        with self._lock:
            if not self.stopped:
                self._stop.set_result(None)

    def update(self, **changes: Any) -> None:
        with self._lock:
            self.analysis.turn = self.turn.model_copy(update=changes)

    def append(self, name: str, item: object) -> None:
        """Add to one of the turn's lists, once."""
        with self._lock:
            if item not in (items := getattr(self.turn, name)):
                self.update(**{name: [*items, item]})

    def note_approval(self, approval: Approval) -> None:
        with self._lock:
            approvals = {one.step: one for one in (*self.turn.approvals, approval)}
            self.update(approvals=list(approvals.values()))

    def record(self, result: StepResult) -> None:
        with self._lock:
            self.update(steps=[result if old.id == result.id else old for old in self.turn.steps])
            if result.status in ("completed", "failed"):
                self.save()
            self.emit("step", step=result)

    def save(self) -> None:
        """A full disk costs the user the saving of this answer, not the answer."""
        with self._lock:
            sources = self.analysis.workspace.sources
            self.update(sources={name: table.id for name, table in list(sources.items())})
            try:
                self.stored.save_turn(self.turn, self.analysis.workspace)
            except DataAgentError as error:
                self.append("notices", self.explain(error))

    def emit(self, kind: Any, **details: Any) -> None:
        if self.listener is None:
            return
        with self._lock:
            try:
                self.listener(TurnEvent(kind, self.analysis, **details))
            except Exception:  # a closed pipe or page must not leave the run half done
                _log.exception("A listener failed")

    def explain(self, error: Exception) -> str:
        if isinstance(error, DataAgentError):
            return error.render(self.turn.language)
        _log.error("Unexpected failure", exc_info=error)
        return say("agent.unexpected", self.turn.language, cause=f"{type(error).__name__}: {error}"[:300])

    def within(self, seconds: float, work: Callable[[], T], late: DataAgentError | None = None) -> T:
        """Wait for `work` until the time is up or the user stops it.

        Work that overruns is told so, and ends at its next check. It holds up no exit.
        """
        if self.stopped:
            raise Stopped
        future: Future[Any] = Future()
        interest = Interest()

        def settle() -> None:
            interest.attach()
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=contextvars.copy_context().run, args=[settle], daemon=True).start()
        wait([future, self._stop], seconds, FIRST_COMPLETED)
        if future.done():
            return future.result()
        interest.withdraw()
        raise Stopped if self.stopped else late or DataAgentError("agent.timed_out", seconds=f"{seconds:g}")

    def pause(self, seconds: float) -> None:
        wait([self._stop], seconds)
