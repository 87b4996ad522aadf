"""What a verb is. Each is declared beside its reader, and `verbs` says when a clause asks for it."""

from collections.abc import Callable
from dataclasses import dataclass

from data_agent.planning.tasks.calls import Call
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.draft import PlanDraft
from data_agent.planning.tasks.words import Words


@dataclass(frozen=True)
class Verb:
    name: str
    read: Callable[[Clause, PlanDraft], list[Call]]
    cues: tuple[str, ...]
    sections: tuple[str, ...] = ()  # of the vocabulary
    insists: bool = False  # it makes a file or a column, which no plain question stands in for
    gives_way: bool = False  # to a plain question that explains as much

    def words(self, clause: Clause) -> Words:
        return clause.words(self.cues, *self.sections)
