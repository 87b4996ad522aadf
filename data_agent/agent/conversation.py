"""A Conversation: some tables, and the requests made about them."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from contextvars import copy_context
from typing import Any

from data_agent.agent.analysis import REPORT_FORMATS, Analysis
from data_agent.agent.edits import edited, with_chart
from data_agent.agent.run import Listener, Run
from data_agent.agent.schedule import adopt, skip_rest
from data_agent.agent.shelf import Shelf
from data_agent.agent.store import INDEX, FolderStore, Index, Pin, Store
from data_agent.agent.turn import RESUMABLE, Author, Turn
from data_agent.core.chart import Chart, ChartKind
from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Plan
from data_agent.core.settings import Settings, load_settings
from data_agent.language import detect_language, say
from data_agent.planning.structure import check_plan
from data_agent.reading.download import downloaded
from data_agent.reading.engines.route import refuse_for_visitors
from data_agent.reading.load import load, load_tables
from data_agent.tables.dataset import Dataset
from data_agent.tables.workspace import Workspace

MAX_REQUEST_LENGTH = 1_000_000  # room for pasted rows
TITLE_LENGTH = 80


class Conversation:
    """Lives in memory, unless given an `id`: it is then saved as it goes, and reopened by that id.

    `owner` keeps the visitors of a shared server apart. Further keywords override how `source` is read.

    The methods that run something take `on_event`, called from worker threads, and `wait`: when that is
    False they return at once, and the Analysis fills in as the run goes on.
    """

    def __init__(
        self,
        source: Any = None,
        id: str | None = None,
        *,
        owner: str = "",
        settings: Settings | None = None,
        **overrides: Any,
    ) -> None:
        self.id = id
        self.settings = settings or load_settings()
        self._is_visitor = self.settings.shared and bool(owner)
        self._store = Store() if id is None else FolderStore(id, owner, self.settings)
        self.shelf = Shelf(self._store)
        self._index = self._store.get(INDEX, Index) or Index()
        self._index_lock = threading.RLock()
        self._run_lock = threading.Lock()
        self._runs: dict[str, Run] = {}
        self.turns: list[Analysis] = [
            Analysis(turn, self.shelf, self.settings) for turn in self._saved_turns()
        ]
        if source is not None and not (isinstance(source, list) and not source):
            self.add(source, **overrides)

    # Tables

    @property
    def workspace(self) -> Workspace:
        return self.shelf.workspace(self._index.sources)

    @property
    def sources(self) -> dict[str, Dataset]:
        """The tables as read, by name. Requests are about the first unless they name another."""
        return self.workspace.sources

    @property
    def nbytes(self) -> int:
        """Roughly the memory that its tables and files take."""
        return self.shelf.nbytes

    def add(self, source: Any, **overrides: Any) -> list[Dataset]:
        """Read more tables. They come first from now on, and replace any of the same name."""
        source = downloaded(source, self.settings)
        if self._is_visitor:
            refuse_for_visitors(source, overrides)
        read = load_tables(source, **overrides)
        tables = [self.shelf.keep(table, self._index.sources.get(table.name, "")) for table in read]
        added = {table.name: table.id for table in tables}
        with self._index_lock:
            self._change(sources=added | self._index.sources | added)
        return tables

    def reread(self, name: str, **overrides: Any) -> Dataset:
        """Read a table's file again another way. Earlier answers keep the table they were about."""
        if self._is_visitor:
            refuse_for_visitors([], overrides)
        table = self.shelf.keep(load(self.workspace.source(name), **overrides))
        with self._index_lock:
            self._change(sources=self._index.sources | {name: table.id})
        return table

    def use(self, name: str) -> None:
        """Make this table the one that requests are about."""
        self._change(sources={name: self.workspace.source(name).id} | self._index.sources)

    def remove(self, name: str) -> None:
        self._change(sources={other: table for other, table in self._index.sources.items() if other != name})

    # Requests

    def ask(
        self, request: str, *, review: bool = False, on_event: Listener | None = None, wait: bool = True
    ) -> Analysis:
        """Answer a request. With `review`, the plan waits for `resume` or `edit` before it runs."""
        if not isinstance(request, str) or not request.strip():
            raise DataAgentError("agent.empty_request")
        if len(request) > MAX_REQUEST_LENGTH:
            raise DataAgentError("agent.long_request", limit=f"{MAX_REQUEST_LENGTH:,}")
        # A terminal in another encoding hands over lone surrogates, which no file can hold.
        request = request.strip().encode(errors="replace").decode()
        names = [name for table in self.sources.values() for name in table.names]
        turn = Turn(
            request=request,
            language=detect_language(request, names),
            review=review,
            sources=self._index.sources,
        )
        return self._start(turn, on_event, wait)

    def run(
        self, plan: Plan, *, author: Author = "user", on_event: Listener | None = None, wait: bool = True
    ) -> Analysis:
        """Run a ready plan as a new turn. No planner is asked."""
        check_plan(plan, self.settings.max_steps)
        turn = Turn(
            request=plan.request,
            language=plan.language,
            author=author,
            plan=plan,
            sources=self._index.sources,
        )
        return self._start(turn, on_event, wait)

    def edit(
        self, turn_id: str, plan: Plan, *, on_event: Listener | None = None, wait: bool = True
    ) -> Analysis:
        """Replace a turn's plan. Only steps that changed or had not completed, and those after them, run."""
        check_plan(plan, self.settings.max_steps)
        turn = self._at_rest(turn_id).turn
        sources = {name: self._index.sources.get(name, table) for name, table in turn.sources.items()}
        later = {name: table for name, table in self._index.sources.items() if name not in sources}
        names_later = any(
            step.args.get("table") in later for step in plan.steps if step.tool == "load_dataset"
        )
        return self._start(edited(turn, plan, sources | later if names_later else sources), on_event, wait)

    def switch_chart(self, turn_id: str, chart: Chart, kind: ChartKind) -> Analysis:
        """Draw one of a turn's charts as another kind, on screen and in reports made from now on."""
        return self._replace(with_chart(self._at_rest(turn_id).turn, chart, kind))

    def undo(self, turn_id: str) -> Analysis:
        """Bring back the turn as it was before its last edit. Nothing is computed."""
        if (before := self._at_rest(turn_id).turn.before_edit) is None:
            raise DataAgentError("agent.nothing_to_undo")
        return self._replace(before)

    def resume(self, turn_id: str, *, on_event: Listener | None = None, wait: bool = True) -> Analysis:
        """Go on with a plan that is under review, or with a run that was killed."""
        turn = self._waiting(turn_id)
        if turn.state == "awaiting_review" and turn.plan:
            turn = turn.model_copy(update={"reviewed": len(turn.plan.steps)})
        return self._start(turn, on_event, wait)

    def approve(
        self,
        turn_id: str,
        granted: bool = True,
        *,
        step: str | None = None,
        on_event: Listener | None = None,
        wait: bool = True,
    ) -> Analysis:
        """Allow or refuse one outward step that is waiting, or all of them, and go on."""
        turn = self._waiting(turn_id)
        approvals = [
            approval.model_copy(update={"granted": granted})
            if approval.granted is None and step in (None, approval.step)
            else approval
            for approval in turn.approvals
        ]
        if approvals == turn.approvals:
            raise DataAgentError("agent.not_waiting")
        return self._start(turn.model_copy(update={"approvals": approvals}), on_event, wait)

    def stop(self) -> None:
        """End whatever is running or waiting for the user. Finished steps keep their results."""
        for run in list(self._runs.values()):
            run.stop()
        for analysis in self.turns:
            if analysis.state in RESUMABLE:
                run = Run(analysis, self.shelf, self.settings)
                skip_rest(run, say("agent.stopped", run.turn.language))
                run.update(state="stopped")
                run.save()

    @property
    def busy(self) -> bool:
        return bool(self._runs)

    def turn(self, turn_id: str) -> Analysis:
        for analysis in self.turns:
            if analysis.id == turn_id:
                return analysis
        raise DataAgentError("agent.no_turn", id=turn_id)

    # The report being built

    @property
    def pins(self) -> list[Pin]:
        return self._index.pins

    def pin(self, turn_id: str, note: str = "") -> None:
        """Add an answer to the report, or change the note of one that is there."""
        pins = {pin.turn: pin for pin in self.pins} | {turn_id: Pin(turn=self.turn(turn_id).id, note=note)}
        self._change(pins=list(pins.values()))

    def unpin(self, turn_id: str) -> None:
        self._change(pins=[pin for pin in self.pins if pin.turn != turn_id])

    def move_pin(self, turn_id: str, position: int) -> None:
        pins = [pin for pin in self.pins if pin.turn != turn_id]
        at = max(position, 0)
        self._change(pins=[*pins[:at], *(pin for pin in self.pins if pin.turn == turn_id), *pins[at:]])

    def report(self, format: str = "pdf") -> bytes:
        """The pinned answers, in their order and with their notes, as pdf, html or docx."""
        from data_agent.report import build, write

        pinned = [(self.turn(pin.turn), pin.note) for pin in self.pins]
        pins = [build.Pin(one.plan, one.results, one.dataset(), note) for one, note in pinned if one.plan]
        if not pins:
            raise DataAgentError("agent.nothing_pinned")
        if format not in REPORT_FORMATS:
            raise DataAgentError("agent.report_format", suffix=format)
        document = build.build_pinned(pins, pins[0].plan.language, self.report_title)
        return write.render(document, format)  # type: ignore[arg-type]

    @property
    def report_title(self) -> str:
        return self._index.report_title

    @report_title.setter
    def report_title(self, title: str) -> None:
        self._change(report_title=title.strip())

    # Saving

    @property
    def title(self) -> str:
        return self._index.title

    def rename(self, title: str) -> None:
        self._change(title=" ".join(title.split())[:TITLE_LENGTH])

    def delete(self) -> None:
        """Remove everything saved: turns, tables, original files, reports and checkpoints."""
        for run in list(self._runs.values()):
            run.stop()
            run.analysis.wait()
        self._store.delete()
        self.turns, self._index, self.shelf = [], Index(), Shelf(self._store)

    def _saved_turns(self) -> Sequence[Turn]:
        turns = filter(None, (self._store.get(name, Turn) for name in self._store.names("turns")))
        return [
            turn.model_copy(update={"state": "interrupted"}) if turn.state == "running" else turn
            for turn in sorted(turns, key=lambda turn: turn.created)
        ]

    def _change(self, **changes: Any) -> None:
        with self._index_lock:
            # Read again, since the command line and the dashboard may have the same conversation open.
            index = (self._store.get(INDEX, Index) or self._index).model_copy(update=changes)
            self._store.put(INDEX, index)
            self._index = index

    # Running

    def _at_rest(self, turn_id: str) -> Analysis:
        if turn_id in self._runs:
            raise DataAgentError("agent.busy")
        return self.turn(turn_id)

    def _waiting(self, turn_id: str) -> Turn:
        turn = self._at_rest(turn_id).turn
        if turn.state not in RESUMABLE:
            raise DataAgentError("agent.not_waiting")
        return turn

    def _replace(self, turn: Turn) -> Analysis:
        self._store.put(f"turns/{turn.id}.json", turn)
        return self._show(turn)

    def _show(self, turn: Turn) -> Analysis:
        analysis = Analysis(turn, self.shelf, self.settings)
        with self._index_lock:
            self.turns = list(({old.id: old for old in self.turns} | {turn.id: analysis}).values())
        return analysis

    def _start(self, turn: Turn, on_event: Listener | None, wait: bool) -> Analysis:
        with self._index_lock:
            if turn.id in self._runs:
                raise DataAgentError("agent.busy")
            analysis = self._show(turn.model_copy(update={"state": "running"}))
            analysis.idle.clear()
            run = self._runs[turn.id] = Run(analysis, self.shelf, self.settings, listener=on_event)
        # The caller's context goes along, since that is where tracing is turned on for a block of code.
        threading.Thread(target=copy_context().run, args=[self._work, run], daemon=True).start()
        try:
            analysis.wait(None if wait else 0)
        except KeyboardInterrupt:
            run.stop()
            analysis.wait()
            raise
        return analysis

    def _work(self, run: Run) -> None:
        given = run.turn.sources
        with self._run_lock:  # one at a time, since each may follow up the last
            try:
                self._drive(run)
            except Exception as error:  # nobody is there to catch it: the turn carries the cause
                skip_rest(run, run.explain(error))
                run.update(state="failed")
            finally:
                self._finish(run, given)

    def _drive(self, run: Run) -> None:
        # LangGraph takes a second to import, which a conversation that is only reopened need not pay.
        from data_agent.agent.graph import drive

        run.history = [earlier.turn for earlier in self.turns if earlier.turn.created < run.turn.created]
        if not self.title:
            with suppress(DataAgentError):  # saving the turn meets the same fault, and reports it
                self.rename(run.turn.request)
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
                self._change(sources=opened | self._index.sources | opened)
        except DataAgentError as error:
            run.append("notices", run.explain(error))
        finally:
            del self._runs[run.turn.id]
            run.emit("done")
            run.analysis.idle.set()


def analyze(source: Any, request: str, *, settings: Settings | None = None, **overrides: Any) -> Analysis:
    """Answer one request about a path, a DataFrame, a Dataset or a list of them."""
    return Conversation(source, settings=settings, **overrides).ask(request)
