"""The base of everything that a plan is made of."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Spec(BaseModel):
    """Immutable data. Unknown fields are refused, so a misspelt condition is never ignored."""

    # Building every validator at import would cost each short run about 0.1 s.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def written(self) -> dict[str, Any]:
        """As a plan or a recipe holds it: plain JSON, with the defaults left out."""
        return self.model_dump(mode="json", exclude_defaults=True)
