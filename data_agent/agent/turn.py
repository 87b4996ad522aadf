"""A Turn: the whole record of one request, as it is shown and saved."""

import hashlib
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import Field, model_validator

from data_agent.core.plan import Plan
from data_agent.core.results import StepResult
from data_agent.core.spec import Spec
from data_agent.language import Language, say
from data_agent.planning.model.dialogue import Dialogue
from data_agent.planning.structure import last_steps
from data_agent.tables.query.spec import Value

State = Literal[
    "running", "awaiting_review", "awaiting_approval", "interrupted",
    "answered", "needs_clarification", "failed", "stopped",
]  # fmt: skip
Author = Literal["built_in", "model", "recipe", "user"]
RESUMABLE = ("awaiting_review", "awaiting_approval", "interrupted")


def new_id() -> str:
    return uuid.uuid4().hex


def now() -> datetime:
    return datetime.now(UTC)


def step_of(task_id: str) -> str:
    """The id of the plan's step: "report" for "report[2]", a run of a `for_each` step."""
    return task_id.partition("[")[0]


def answer_ids(plan: Plan) -> list[str]:
    """The steps that the reply is made from."""
    return plan.answer_from or last_steps(plan)


def digest(asked: Sequence[Spec]) -> str:
    """Stands in a checkpoint for what the user is asked to agree to, and holds none of their data."""
    return hashlib.sha256("".join(one.model_dump_json() for one in asked).encode()).hexdigest()


class Approval(Spec):
    """An outward step, with the very arguments it will use. `granted` is None until the user decides."""

    step: str
    tool: str
    args: dict[str, Any]
    granted: bool | None = None

    def question(self, language: Language) -> str:
        args = "; ".join(f"{name}: {value}" for name, value in self.args.items())
        return say("agent.approve", language, tool=self.tool, args=args)


class Failure(Spec):
    """One failed attempt at a step, or at reaching the model."""

    step: str
    tool: str
    error: str
    retried: bool = False
    time: datetime = Field(default_factory=now)


class Turn(Spec):
    id: str = Field(default_factory=new_id)
    run: str = Field(default_factory=new_id)  # the graph's thread; each edit is a new run
    created: datetime = Field(default_factory=now)
    request: str
    language: Language = "en"
    state: State = "running"
    author: Author = "built_in"  # of the plan
    sources: dict[str, str] = {}  # the ids of the tables it was asked about, by name
    plan: Plan | None = None
    steps: list[StepResult] = []
    branches: dict[str, list[Value | None]] = {}  # the values that each `for_each` step runs on
    review: bool = False  # show new steps to the user before they run
    approvals: list[Approval] = []
    reply: str = ""  # replaces the steps' own answers: a question back, or a model's grounded wording
    choices: list[str] = []
    draft: dict[str, Any] | None = None  # the fields of a Query that a question back did understand
    notices: list[str] = []  # about the run itself: a limit reached, a model that was down
    failures: list[Failure] = []
    redrawn: bool = False  # a chart has changed kind since the steps wrote their reports
    dialogue: Dialogue | None = None
    before_edit: "Turn | None" = None

    @model_validator(mode="before")
    @classmethod
    def _without_reviewed(cls, saved: Any) -> Any:
        """Older files also count the steps reviewed, which is now the graph's to know."""
        return {key: saved[key] for key in saved if key != "reviewed"} if isinstance(saved, dict) else saved

    @property
    def is_answered_from_data(self) -> bool:
        """Unlike a greeting or a sum, such a turn can be followed up and reported."""
        return self.state == "answered" and any(step.outcome and step.outcome.dataset for step in self.steps)

    def result(self, step_id: str) -> StepResult | None:
        return next((result for result in self.steps if result.id == step_id), None)
