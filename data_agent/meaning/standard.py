"""The standard metrics, as `metrics/` defines them."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from data_agent.glossary.concepts import Direction
from data_agent.language.toml_files import read_toml_folder
from data_agent.meaning.card import Name, Style
from data_agent.meaning.names import initialled


@dataclass(frozen=True)
class Standard:
    key: str
    field: str
    en: str
    zh: str
    formulas: list[str]
    style: Style = "number"
    good: Direction | None = None
    lead: int = 0

    @property
    def words(self) -> list[str]:
        return [*self.en.split(", "), *self.zh.split(", ")]

    @property
    def name(self) -> Name:
        return Name(en=initialled(self.words[0]), zh=self.zh.split(", ")[0])


@cache
def standards() -> list[Standard]:
    return [
        Standard(key, field, **entry)
        for field, entries in read_toml_folder(files("data_agent.meaning") / "metrics").items()
        for key, entry in entries.items()
    ]
