"""A Conversation: some tables, and the requests made about them."""

from typing import Any

from data_agent.agent.analysis import Analysis
from data_agent.agent.contents import Contents
from data_agent.agent.edits import edited, reworded, with_chart
from data_agent.agent.open_tables import OpenTables
from data_agent.agent.pinboard import Pinboard
from data_agent.agent.store import FolderStore, Store
from data_agent.agent.turn import Author, Turn
from data_agent.agent.turn_context import Listener
from data_agent.agent.turn_queue import TurnQueue
from data_agent.core.chart import Chart, ChartKind
from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Plan
from data_agent.core.settings import Settings, load_settings
from data_agent.language import detect_language
from data_agent.planning.structure import check_plan

MAX_REQUEST_LENGTH = 1_000_000  # room for pasted rows


class Conversation(OpenTables, Pinboard):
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
        self._owner = owner
        store = Store() if id is None else FolderStore(id, owner, self.settings)
        self._contents = Contents(store, self.settings)
        self._queue = TurnQueue(self._contents)
        if source is not None and not (isinstance(source, list) and not source):
            self.add(source, **overrides)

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
            sources=self._contents.index.sources,
        )
        return self._queue.start(turn, self.settings, on_event, wait)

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
            sources=self._contents.index.sources,
        )
        return self._queue.start(turn, self.settings, on_event, wait)

    def edit(
        self, turn_id: str, plan: Plan, *, on_event: Listener | None = None, wait: bool = True
    ) -> Analysis:
        """Replace a turn's plan. Only steps that changed or had not completed, and those after them, run.

        It stays on the tables that it was asked about, whatever has been added since.
        """
        check_plan(plan, self.settings.max_steps)
        turn = self._queue.at_rest(turn_id)
        named = [step.args.get("table") for step in plan.steps if step.tool == "load_dataset"]
        open_tables = self._contents.index.sources
        later = {
            name: open_tables[name] for name in open_tables if name in named and name not in turn.sources
        }
        changed = edited(turn, reworded(turn.plan, plan), turn.sources | later)
        return self._queue.start(changed, self.settings, on_event, wait)

    def answer_again(self, turn_id: str, *, on_event: Listener | None = None, wait: bool = True) -> Analysis:
        """Run a turn's plan on its files as they are now read. It counts as an edit."""
        turn = self._queue.at_rest(turn_id)
        if turn.plan is None:
            raise DataAgentError("agent.nothing_to_report")
        sources = turn.sources | self._other_readings(turn.sources, self._contents.index.sources)
        return self._queue.start(edited(turn, turn.plan, sources), self.settings, on_event, wait)

    def _other_readings(self, tables: dict[str, str], others: dict[str, str]) -> dict[str, str]:
        """Those of `others` that are the same files as `tables`, read another way."""
        datasets = self._contents.stored.datasets
        return {
            name: other
            for name, other in others.items()
            if tables.get(name, other) != other
            and datasets[other].source.sha256 == datasets[tables[name]].source.sha256
        }

    def switch_chart(self, turn_id: str, chart: Chart, kind: ChartKind) -> Analysis:
        """Draw one of a turn's charts as another kind, on screen and in reports made from now on."""
        return self._contents.replace(with_chart(self._queue.at_rest(turn_id), chart, kind), self.settings)

    def undo(self, turn_id: str) -> Analysis:
        """Bring back the turn as it was before its last edit, and any reading that the edit changed."""
        turn = self._queue.at_rest(turn_id)
        if (before := turn.before_edit) is None:
            raise DataAgentError("agent.nothing_to_undo")
        sources = self._contents.index.sources
        unchanged = {name: table for name, table in turn.sources.items() if sources.get(name) == table}
        if earlier := self._other_readings(unchanged, before.sources):
            self._contents.change(sources=sources | earlier)
        return self._contents.replace(before, self.settings)

    def resume(self, turn_id: str, *, on_event: Listener | None = None, wait: bool = True) -> Analysis:
        """Go on with a plan that is under review, or with a run that was killed."""
        return self._queue.resume(turn_id, self.settings, on_event, wait)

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
        return self._queue.approve(turn_id, step, granted, self.settings, on_event, wait)

    def stop(self, turn_id: str | None = None) -> None:
        """End one turn that is running or waiting, or all of them. Finished steps keep their results."""
        self._queue.stop(self.settings, turn_id)

    @property
    def busy(self) -> bool:
        return self._queue.busy

    @property
    def turns(self) -> list[Analysis]:
        return self._contents.turns

    def turn(self, turn_id: str) -> Analysis:
        return self._contents.turn(turn_id)

    # Saving

    @property
    def title(self) -> str:
        return self._contents.index.title

    def rename(self, title: str) -> None:
        self._contents.rename(title)

    def delete(self) -> None:
        """Remove everything saved: turns, tables, original files, reports and checkpoints."""
        self._queue.wind_down()
        self._contents.delete()


def analyze(source: Any, request: str, *, settings: Settings | None = None, **overrides: Any) -> Analysis:
    """Answer one request about a path, a DataFrame, a Dataset or a list of them."""
    return Conversation(source, settings=settings, **overrides).ask(request)
