"""A conversation's tables: added, combined, read again, corrected and closed."""

from typing import Any, get_args

from data_agent.agent import lessons
from data_agent.agent.arrivals import open_arrivals, place, place_again
from data_agent.agent.contents import Contents
from data_agent.agent.index import Arrival, Combining, Lesson
from data_agent.agent.sheets import read_sheet, with_other_sheets
from data_agent.core.errors import DataAgentError
from data_agent.core.settings import Settings
from data_agent.meaning.corrections import Corrections, corrections_of
from data_agent.reading.decisions import TableReading
from data_agent.reading.download import downloaded
from data_agent.reading.engines.route import refuse_for_visitors
from data_agent.reading.load import load, load_tables
from data_agent.tables.dataset import Dataset
from data_agent.tables.workspace import Workspace


class OpenTables:
    """The part of `Conversation` that manages tables."""

    settings: Settings
    _contents: Contents
    _owner: str

    @property
    def _is_visitor(self) -> bool:
        return self.settings.shared and bool(self._owner)

    @property
    def workspace(self) -> Workspace:
        return self._contents.stored.workspace(self._contents.index.sources)

    @property
    def sources(self) -> dict[str, Dataset]:
        """The tables as read, by name. Requests are about the first unless they name another."""
        return self.workspace.sources

    @property
    def nbytes(self) -> int:
        """Roughly the memory that its tables and files take."""
        return self._contents.stored.nbytes

    def read(self, source: Any, **overrides: Any) -> list[Dataset]:
        """The tables in a source, with a workbook's other sheets. They are not added."""
        source = downloaded(source, self.settings)
        if self._is_visitor:
            refuse_for_visitors(source, overrides)
        tables = load_tables(source, **overrides)
        listed = source if isinstance(source, list | tuple) else [source]
        return tables if any(isinstance(one, Dataset) for one in listed) else with_other_sheets(tables)

    def add(self, source: Any, *, alike: Combining | None = None, **overrides: Any) -> list[Dataset]:
        """Read more tables, and a workbook's other sheets. They come first from now on.

        `alike` says what to do with a file that has an earlier table's columns. By default it is appended,
        or replaces that table if it is a newer copy of it.
        """
        if alike not in (None, *get_args(Combining)):
            raise DataAgentError("agent.bad_combining", name=alike, choices=", ".join(get_args(Combining)))
        return place(self._contents, self.read(source, **overrides), alike)

    @property
    def arrivals(self) -> list[Arrival]:
        """How the files added last were combined with earlier tables of the same columns."""
        return open_arrivals(self._contents)

    def combine(self, alike: Combining) -> None:
        """Append those files, keep them apart or let them replace the earlier tables, after all."""
        place_again(self._contents, alike)

    def open_sheet(self, name: str, sheet: str) -> Dataset:
        """Make another sheet of a table's workbook the one that requests are about."""
        table = self.workspace.source(name)
        for other in self.sources.values():
            if (other.source.sha256, TableReading.of(other).sheet) == (table.source.sha256, sheet):
                self.use(other.name)
                return other
        return self.add(read_sheet(table, sheet), alike="apart")[0]

    def reread(self, name: str, **overrides: Any) -> Dataset:
        """Read a table's file again another way. Earlier answers keep the table they were about."""
        if self._is_visitor:
            refuse_for_visitors([], overrides)
        before = self.workspace.source(name)
        corrections = corrections_of(before)
        retyped = {*overrides.get("types", ()), *overrides.get("roles", ())}
        if retyped & corrections.columns.keys():  # the later word about a column stands
            columns = {column: fix for column, fix in corrections.columns.items() if column not in retyped}
            overrides.setdefault("corrections", corrections.model_copy(update={"columns": columns}))
        table = self._contents.stored.keep(load(before, **overrides))
        with self._contents.lock:
            self._contents.change(sources=self._contents.index.sources | {name: table.id})
        return table

    def use(self, name: str) -> None:
        """Make this table the one that requests are about."""
        self._contents.put_first({name: self.workspace.source(name).id})

    def remove(self, name: str) -> None:
        """Close a table. `reopen` brings it back."""
        sources = dict(self._contents.index.sources)
        if table_id := sources.pop(name, None):
            self._contents.change(sources=sources, closed=self._contents.index.closed | {name: table_id})

    @property
    def closed(self) -> list[str]:
        return list(self._contents.index.closed)

    def reopen(self, name: str) -> None:
        table = self._contents.stored.workspace(self._contents.index.closed).source(name)
        place(self._contents, [table], "apart")
        closed = self._contents.index.closed
        self._contents.change(closed={other: key for other, key in closed.items() if other != name})

    def lesson(self, table: Dataset | str | None = None) -> Lesson:
        """A table's corrections, and the words taught for it."""
        table = table if isinstance(table, Dataset) else self.workspace.source(table)
        return lessons.lesson_of(self._contents, table)

    def correct(self, corrections: Corrections, name: str | None = None) -> Dataset:
        """Give a table's card these corrections, in the place of any it had. Earlier answers keep theirs."""
        return self.learn(Lesson(corrections=corrections, terms=self.lesson(name).terms), name)

    def learn(self, lesson: Lesson, name: str | None = None) -> Dataset:
        return lessons.learn(self._contents, self.workspace.source(name).name, lesson)

    def offered_lesson(self, name: str | None = None) -> Lesson | None:
        """What this owner last taught about a file with the same headers, for `learn`."""
        return lessons.offered(self._contents, self.workspace.source(name), self._owner, self.settings)
