"""What a user has taught about a kind of table. It is kept in their conversations, and goes with them."""

import hashlib
import json
from contextlib import suppress

from data_agent.agent.contents import Contents
from data_agent.agent.index import INDEX, Index, Lesson
from data_agent.agent.store import FolderStore, list_conversations
from data_agent.agent.stored_workspace import StoredWorkspace
from data_agent.core.errors import DataAgentError
from data_agent.core.settings import Settings
from data_agent.meaning.corrections import Corrections, corrections_of
from data_agent.reading.reshape.stack import stack_column
from data_agent.tables.dataset import Dataset


def kind_of(table: Dataset) -> str:
    """The same for files with the same headers, in any order and case, stacked or not."""
    headers = sorted(name.casefold() for name in table.names if name != stack_column(table))
    return hashlib.sha256(json.dumps(headers).encode()).hexdigest()[:32]


def lesson_of(contents: Contents, table: Dataset) -> Lesson:
    """What is in force for this table."""
    taught = contents.index.lessons.get(kind_of(table), Lesson())
    return Lesson(corrections=corrections_of(table), terms=taught.terms)


def learn(contents: Contents, name: str, lesson: Lesson) -> Dataset:
    """Put this lesson in the place of an open table's own. A correction that does not fit changes nothing."""
    with contents.lock:
        index = contents.index
        before = contents.stored.workspace(index.sources).source(name)
        table = contents.stored.keep_corrected(before, lesson.corrections)
        arrivals = [
            arrival.model_copy(update={"placed": table.id}) if arrival.placed == before.id else arrival
            for arrival in index.arrivals
        ]
        lessons = index.lessons | {kind_of(table): lesson}
        contents.change(sources=index.sources | {name: table.id}, lessons=lessons, arrivals=arrivals)
    return table


def learn_terms(contents: Contents, table: Dataset, terms: dict[str, str]) -> None:
    with contents.lock:
        known = contents.index.lessons.get(kind_of(table)) or Lesson(corrections=corrections_of(table))
        lesson = known.model_copy(update={"terms": known.terms | terms})
        contents.change(lessons=contents.index.lessons | {kind_of(table): lesson})


def carry_over(stored: StoredWorkspace, table: Dataset, corrections: Corrections) -> Dataset:
    """A table that takes another's place keeps its corrections. If they no longer fit, they are offered."""
    if corrections != Corrections() == corrections_of(table):
        with suppress(DataAgentError):
            return stored.keep_corrected(table, corrections)
    return table


def offered(contents: Contents, table: Dataset, owner: str, settings: Settings) -> Lesson | None:
    """The latest lesson for a table of this kind, from this owner's conversations, unless it is in force."""
    kind = kind_of(table)
    lesson = contents.index.lessons.get(kind)
    for summary in list_conversations(owner, settings) if lesson is None and contents.store.saves else ():
        with suppress(DataAgentError):  # a damaged conversation teaches nothing
            index = FolderStore(summary.id, owner, settings).get(INDEX, Index)
            if index and (lesson := index.lessons.get(kind)):
                break
    is_corrected = corrections_of(table) != Corrections()
    return None if is_corrected or lesson in (Lesson(), lesson_of(contents, table)) else lesson
