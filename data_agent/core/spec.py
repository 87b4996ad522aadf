"""The base of everything that a plan is made of."""

from pydantic import BaseModel, ConfigDict


class Spec(BaseModel):
    """Immutable data. Unknown fields are refused, so a misspelt condition is never ignored."""

    # Building every validator at import would cost each short run about 0.1 s.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
