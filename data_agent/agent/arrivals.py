"""Place newly read tables among a conversation's own: next month's file goes below last month's."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from data_agent.agent.contents import Contents
from data_agent.agent.index import Arrival, Combining
from data_agent.agent.lessons import carry_over, kind_of
from data_agent.agent.stored_workspace import original
from data_agent.core.errors import DataAgentError
from data_agent.meaning.corrections import corrections_of
from data_agent.reading.formats.files import Upload
from data_agent.reading.load import load_tables, origin_of, overrides_of, relabel
from data_agent.reading.reshape.stack import stack_column
from data_agent.reading.words import unique_names
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import profile
from data_agent.tables.roles import main_date

_RECURRING_SHARE = 0.5  # of an earlier file's rows, for a later file to be a new version of it


def place(contents: Contents, read: list[Dataset], how: Combining | None) -> list[Dataset]:
    """Make these tables the first, and return them as they then stand. Nothing changes if one is refused."""
    with contents.lock:
        open_tables = contents.stored.workspace(contents.index.sources).sources
        unmatched, sources = dict(open_tables), dict(contents.index.sources)
        placed, arrivals = [], []
        for table in read:
            if (namesake := open_tables.get(table.name)) and _is_update(table, namesake):
                table = carry_over(
                    contents.stored, contents.stored.keep(table, namesake.id), corrections_of(namesake)
                )
            elif earlier := _alike(table, unmatched.values()):
                del unmatched[earlier.name]
                table, arrival = _combine(contents, sources, earlier, table, how)
                arrivals.append(arrival)
            else:
                table = contents.stored.keep(_named_apart(table, sources))
            unmatched.pop(table.name, None)
            sources[table.name] = table.id
            placed.append(table)
        contents.change(sources={table.name: table.id for table in placed} | sources, arrivals=arrivals)
    return placed


def open_arrivals(contents: Contents) -> list[Arrival]:
    """Those whose tables have been neither closed nor read another way since."""
    held = set(contents.index.sources.values())
    return [
        arrival
        for arrival in contents.index.arrivals
        if arrival.placed in held and (arrival.how != "apart" or arrival.earlier in held)
    ]


def place_again(contents: Contents, how: Combining) -> None:
    """Combine the files added last with the earlier ones in another way."""
    with contents.lock:
        if not (before := open_arrivals(contents)):
            raise DataAgentError("agent.nothing_arrived")
        sources = dict(contents.index.sources)
        arrivals: list[Arrival] = []
        for arrival in reversed(before):
            earlier, added = (contents.stored.datasets[key] for key in (arrival.earlier, arrival.added))
            sources = {name: key for name, key in sources.items() if key != arrival.placed}
            sources[earlier.name] = earlier.id
            table, again = _combine(contents, sources, earlier, added, how)
            sources = {table.name: table.id} | sources
            arrivals.insert(0, again)
        contents.change(sources=sources, arrivals=arrivals)


def _combine(
    contents: Contents, sources: dict[str, str], earlier: Dataset, added: Dataset, how: Combining | None
) -> tuple[Dataset, Arrival]:
    """Takes `earlier` out of `sources`, unless the two are kept apart."""
    table = added
    if how is None and _supersedes(added, earlier):
        how = "replace"
    elif how is None:
        how = "apart"
        with suppress(DataAgentError):  # the page then says that they are apart, and why not if asked
            table, how = _stacked(earlier, added), "append"
    elif how == "append":
        table = _stacked(earlier, added)
    if how != "apart":
        del sources[earlier.name]
    added = contents.stored.keep(added)
    table = contents.stored.keep(_named_apart(table, sources))
    if how != "apart":
        table = carry_over(contents.stored, table, corrections_of(earlier))
    return table, Arrival(how=how, earlier=earlier.id, added=added.id, placed=table.id)


def _files(table: Dataset) -> list[Any]:
    origin = origin_of(table)
    return list(origin.sources) if origin and not table.source.sample else []


def _is_update(table: Dataset, namesake: Dataset) -> bool:
    """The same file read again, or a DataFrame, a database's table or a sample given again."""
    return table.source.sha256 == namesake.source.sha256 or not (_files(table) or _files(namesake))


def _alike(table: Dataset, others: Iterable[Dataset]) -> Dataset | None:
    alike = [other for other in others if _files(other) and kind_of(other) == kind_of(table)]
    return min(alike, key=lambda other: other.name != table.name, default=None) if _files(table) else None


def _named_apart(table: Dataset, taken: Iterable[str]) -> Dataset:
    name = unique_names([*taken, table.name])[-1]
    return table if name == table.name else relabel(table, name)


def _supersedes(added: Dataset, earlier: Dataset) -> bool:
    """A corrected or longer copy. Appending it would count each corrected row twice."""
    if any(isinstance(file, Path) and file in _files(earlier) for file in _files(added)):
        return len(_files(earlier)) == len(_files(added))
    if not (added.in_memory and earlier.in_memory):
        return False
    names = [name for name in added.names if name in earlier.names and name != stack_column(added)]
    old, new = (_fingerprints(table, names) for table in (earlier, added))
    # Rows that repeat within a file, as a survey's answers do, would recur in any other by chance.
    if old.drop_duplicates(keep=False).isin(new).sum() <= _RECURRING_SHARE * earlier.rows:
        return False
    date = main_date(earlier)
    if date is None or date.name not in names or added.column(date.name).type != date.type:
        return added.rows >= earlier.rows
    starts = [profile(table)[date.name].min for table in (added, earlier)]
    return None not in starts and starts[0] <= starts[1]


def _fingerprints(table: Dataset, names: list[str]) -> pd.Series:
    # One gap or one fraction turns a column of whole numbers into floats.
    numbers = {name: "float64" for name in names if table.column(name).is_numeric}
    return pd.util.hash_pandas_object(table.frame.to_native()[names].astype(numbers), index=False)


def _stacked(earlier: Dataset, added: Dataset) -> Dataset:
    """The files are read again together, so that their values and any overlap are judged as a whole."""
    files = {_identity(file, table): file for table in (earlier, added) for file in _files(table)}
    old, new = (overrides_of(table) for table in (earlier, added))
    for table in load_tables(list(files.values()), **old | new):
        is_whole = max(earlier.rows, added.rows) <= table.rows <= earlier.rows + added.rows
        if stack_column(table) and kind_of(table) == kind_of(added) and is_whole:
            return relabel(table, added.name) if added.name == earlier.name else table
    raise DataAgentError("agent.cannot_append", earlier=earlier.source.name, added=added.source.name)


def _identity(file: Any, table: Dataset) -> object:
    if table.in_memory and isinstance(file, Path | Upload):
        return hashlib.sha256(original(file).content).digest()
    return str(file)
