"""The glossary: the concepts that headers, cells and the words of a request all resolve to.

`fields/` has a file for each field of work; `README.md` gives the format.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Literal

from data_agent.language.toml_files import read_toml_folder

Direction = Literal["high", "low"]
Kind = Literal["measure", "entity", "label", "event", "value"]
_LISTS = ("en", "zh", "headers", "verbs", "states", "high", "low", "order", "near")


@dataclass(frozen=True)
class Concept:
    key: str
    kind: Kind
    field: str
    en: tuple[str, ...] = ()
    zh: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()
    verbs: tuple[str, ...] = ()
    states: tuple[str, ...] = ()
    high: tuple[str, ...] = ()
    low: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    near: tuple[str, ...] = ()
    is_a: str | None = None
    of: str | None = None
    opposite: str | None = None
    aggregate: Literal["sum", "mean", "last"] | None = None
    unit: str | None = None
    good: Direction | None = None
    lead: int = 0
    person: bool = False

    @property
    def nouns(self) -> tuple[str, ...]:
        return self.en + self.zh


@cache
def concepts() -> dict[str, Concept]:
    return {
        key: _concept(key, kind, field, entry)
        for field, kinds in read_toml_folder(files("data_agent.glossary") / "fields").items()
        for kind, entries in kinds.items()
        for key, entry in entries.items()
    }


def lineage(key: str | None) -> list[str]:
    """A concept, then each broader one."""
    return [key, *lineage(concepts()[key].is_a)] if key in concepts() else []


def is_a(key: str | None, *broader: str) -> bool:
    return not _kinds(key).isdisjoint(broader)


@lru_cache(maxsize=8192)
def _kinds(key: str | None) -> frozenset[str]:
    return frozenset(lineage(key))


def _concept(key: str, kind: Any, field: str, entry: dict[str, Any]) -> Concept:
    lists: dict[str, Any] = {name: tuple(entry[name].split(", ")) for name in _LISTS if name in entry}
    return Concept(key, kind, field, **(entry | lists))
