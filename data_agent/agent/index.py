"""The index of a conversation, as it is saved: its tables, pins, arrivals and lessons."""

from typing import Literal

from data_agent.core.spec import Spec
from data_agent.meaning.corrections import Corrections

INDEX = "conversation.json"

Combining = Literal["append", "apart", "replace"]


class Pin(Spec):
    turn: str
    note: str = ""


class PinnedReport(Spec):
    title: str = ""
    pins: list[Pin] = []


class Arrival(Spec):
    """A file that came with the columns of an earlier table. Tables are given by id."""

    how: Combining
    earlier: str
    added: str
    placed: str  # the table that holds its rows now


class Lesson(Spec):
    """What a user has said about a kind of table."""

    corrections: Corrections = Corrections()
    terms: dict[str, str] = {}  # their own words, and what each means


class Index(Spec):
    """What a conversation holds beside its turns and tables."""

    version: Literal[1] = 1
    title: str = ""
    sources: dict[str, str] = {}  # table ids by name; the first is the default
    pins: list[Pin] = []
    report_title: str = ""
    unpinned: list[Pin] = []  # with their notes, which come back if they are pinned again
    earlier_report: PinnedReport | None = None  # the one that a recipe's report took the place of
    closed: dict[str, str] = {}  # tables that can be opened again
    arrivals: list[Arrival] = []  # of the files added last
    lessons: dict[str, Lesson] = {}  # by a hash of the table's headers
