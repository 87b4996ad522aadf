"""The record of one request's exchanges with a model."""

from typing import Any

from data_agent.core.plan import Plan
from data_agent.core.settings import Privacy
from data_agent.core.spec import Spec


class Call(Spec):
    """A tool call as the model wrote it, and the steps it became (none, if it could not be read)."""

    id: str
    name: str
    arguments: str
    steps: list[str] = []
    problem: str = ""


class Round(Spec):
    """One reply from the model, and what it was told in return if that reply was refused."""

    text: str = ""
    calls: list[Call] = []
    correction: str = ""


class Sent(Spec):
    """One request, exactly as it left this machine."""

    messages: list[dict[str, Any]]
    tools: list[str] = []  # the names of the tools whose schemas went with it
    input_tokens: int = 0
    output_tokens: int = 0


class Dialogue(Spec):
    model: str
    address: str
    privacy: Privacy
    json_mode: bool = False
    draft: Plan | None = None
    rounds: list[Round] = []
    sent: list[Sent] = []
    placeholders: dict[str, str] = {}  # the values that the model saw only as these tokens
    finished: bool = False

    @property
    def input_tokens(self) -> int:
        return sum(request.input_tokens for request in self.sent)

    @property
    def output_tokens(self) -> int:
        return sum(request.output_tokens for request in self.sent)
