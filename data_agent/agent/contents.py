"""What a conversation holds: its tables, turns, pins and title, saved as they change."""

import threading
from datetime import UTC, datetime
from typing import Any

from data_agent.agent.analysis import Analysis
from data_agent.agent.index import INDEX, Index
from data_agent.agent.store import Store
from data_agent.agent.stored_workspace import StoredWorkspace
from data_agent.agent.turn import Turn
from data_agent.core.errors import DataAgentError
from data_agent.core.settings import Settings
from data_agent.language import say

TITLE_LENGTH = 80


class Contents:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.store = store
        self.stored = StoredWorkspace(store)
        self.index = store.get(INDEX, Index) or Index()
        self.lock = threading.RLock()
        self.turns = [Analysis(turn, self.stored, settings) for turn in _saved_turns(store)]

    def turn(self, turn_id: str) -> Analysis:
        for analysis in self.turns:
            if analysis.id == turn_id:
                return analysis
        raise DataAgentError("agent.no_turn", id=turn_id)

    def show(self, turn: Turn, settings: Settings) -> Analysis:
        """List a turn, in the place of any earlier version of it."""
        analysis = Analysis(turn, self.stored, settings)
        with self.lock:
            self.turns = list(({old.id: old for old in self.turns} | {turn.id: analysis}).values())
        return analysis

    def replace(self, turn: Turn, settings: Settings) -> Analysis:
        self.store.put(f"turns/{turn.id}.json", turn)
        return self.show(turn, settings)

    def change(self, **changes: Any) -> None:
        with self.lock, self.store.exclusive():
            # Read again, since the command line and the dashboard may have the same conversation open.
            saved = self.store.get(INDEX, Index) or self.index
            merged = {
                name: _with_theirs(ours, getattr(self.index, name), getattr(saved, name))
                for name, ours in changes.items()
            }
            index = saved.model_copy(update=merged)
            self.store.put(INDEX, index)
            self.index = index

    def put_first(self, sources: dict[str, str]) -> None:
        """Make these tables, given as ids by name, the ones that requests are about."""
        with self.lock:
            self.change(sources=sources | self.index.sources | sources)

    def rename(self, title: str) -> None:
        self.change(title=" ".join(title.split())[:TITLE_LENGTH])

    def delete(self) -> None:
        self.store.delete()
        self.turns, self.index, self.stored = [], Index(), StoredWorkspace(self.store)


def _with_theirs(ours: Any, known: Any, saved: Any) -> Any:
    """Our tables or pins, and after them any that another process has added since we last looked."""
    if isinstance(ours, dict):
        return ours | {key: item for key, item in saved.items() if key not in known and key not in ours}
    if isinstance(ours, list):
        return [*ours, *(item for item in saved if item not in known and item not in ours)]
    return ours


def _saved_turn(store: Store, name: str) -> Turn | None:
    """A damaged file costs its own answer only. It stays on disk, and a failed turn says so in its place."""
    try:
        return store.get(name, Turn)
    except DataAgentError as error:
        if error.message.key != "storage.damaged" or not (path := store.path(name)):
            raise
        created = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        notice = say("storage.turn_lost", "en", name=name)
        return Turn(id=path.stem, request="…", created=created, state="failed", notices=[notice])


def _saved_turns(store: Store) -> list[Turn]:
    turns = filter(None, (_saved_turn(store, name) for name in store.names("turns")))
    return [_reopened(turn) for turn in sorted(turns, key=lambda turn: turn.created)]


def _reopened(turn: Turn) -> Turn:
    plan = turn.plan
    if plan and turn.before_edit and plan.request not in ("", turn.request) and not plan.heading:
        # The first release kept a heading that the user typed in the place of the request.
        turn = turn.model_copy(update={"plan": plan.model_copy(update={"heading": plan.request})})
    return turn.model_copy(update={"state": "interrupted"}) if turn.state == "running" else turn
