"""A Plan: the tool calls that answer a request. Saved, it is a recipe."""

from collections.abc import Iterable
from itertools import chain, count
from typing import Any, Literal

from data_agent.core.spec import Spec
from data_agent.language import Language

# These make the table that the other steps work on.
PREPARING_TOOLS = ("load_dataset", "load_url", "join_tables", "clean_data")


class When(Spec):
    """Run a step only if a fact of an earlier step passes a test."""

    step: str
    fact: str
    op: Literal["==", "!=", ">", ">=", "<", "<="]
    value: float | str | bool


class Step(Spec):
    """One tool call.

    It works on the table made by the nearest step that it `needs`. An argument written as
    `{"step": id, "fact": name}` is replaced by that earlier result. `for_each` names a column:
    the step then runs once for each value, on the rows that have it.
    """

    id: str
    tool: str
    args: dict[str, Any] = {}
    needs: list[str] = []
    when: When | None = None
    for_each: str | None = None

    @property
    def controls(self) -> dict[str, Any]:
        """`when` and `for_each` as plain data, where they are set."""
        return self.model_dump(include={"when", "for_each"}, exclude_none=True)


# How a plan opens unless more was asked for.
USUAL_PREPARATION = (
    Step(id="load", tool="load_dataset"),
    Step(id="clean", tool="clean_data", needs=["load"]),
)
USUAL_TOOLS = tuple(step.tool for step in USUAL_PREPARATION)


def same_step(step: Step, steps: Iterable[Step]) -> str | None:
    """The id of the one of `steps` that differs from this in nothing else."""
    return next((old.id for old in steps if old == step.model_copy(update={"id": old.id})), None)


def free_id(steps: Iterable[Step], wanted: str, prefix: str, first: int = 1) -> str:
    """`wanted`, unless it is empty or a step has it. Then `prefix` and the lowest number that is free."""
    taken = {"", *(step.id for step in steps)}
    numbered = (f"{prefix}{number}" for number in count(first))
    return next(name for name in chain([wanted], numbered) if name not in taken)


class Plan(Spec):
    """Stands alone: it starts from `load_dataset` and repeats any cleaning asked for earlier."""

    version: Literal[1] = 1
    request: str = ""
    heading: str = ""  # the user's own, for reports; by default, what the steps computed
    language: Language = "en"
    steps: list[Step] = []
    answer_from: list[str] = []  # the steps whose answers make the reply; the first with a table gives it
    reply: str = ""  # said before those answers, or alone: a greeting, a reading that was chosen
    closing: str = ""  # said after them: what they assume
    terms: dict[str, str] = {}  # the user's own terms, taught by this request


class Clarification(Spec):
    """A question back. Each choice is a whole request that can be asked as it stands."""

    reason: str
    choices: list[str] = []
    language: Language = "en"
    draft: dict[str, Any] | None = None  # the fields of a Query that were understood, for the builder
