"""Validation rules, and the rows that break them."""

from typing import Literal

from pydantic import Field

from data_agent.core.spec import Spec
from data_agent.tables.query import Value


class Rule(Spec):
    """Gaps break only the rule `required`."""

    kind: Literal["number", "range", "email", "url", "unique", "allowed", "required", "formula"]
    column: str | None = Field(None, description="Needed by every kind but `formula`.")
    min: float | str | None = Field(None, description="For `range`, included: a number or an ISO date.")
    max: float | str | None = Field(None, description="For `range`, included.")
    values: list[Value] = Field([], description="For `allowed`.")
    formula: str | None = Field(None, description="True of a good row, such as ship_date >= order_date.")
