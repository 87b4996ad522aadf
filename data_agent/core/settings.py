"""Settings, from the environment or `.env`."""

from pathlib import Path

from pydantic import Field

from data_agent.core.spec import Spec


class Settings(Spec):
    home: Path = Field(default_factory=lambda: Path.home() / ".data-agent")
    shared: bool = False  # visitors may not name this machine's paths, databases or private addresses
