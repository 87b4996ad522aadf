"""Settings, from the environment or `.env`."""

import os
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, SecretStr, ValidationError

from data_agent.core.errors import DataAgentError
from data_agent.core.spec import Spec

Provider = Literal["openai", "deepseek", "qwen", "ollama", "other"]
Privacy = Literal["schema", "aggregates", "rows"]

# A field is read from DATA_AGENT_<FIELD>, unless other programs already have a name for it.
_USUAL_VARIABLES = {"api_key": "OPENAI_API_KEY", "base_url": "OPENAI_BASE_URL"}


class Settings(Spec):
    home: Path = Field(default_factory=lambda: Path.home() / ".data-agent")
    shared: bool = False  # visitors may not name this machine's paths, databases or private addresses

    step_seconds: float = Field(300, gt=0)
    max_steps: int = Field(200, ge=1)
    max_errors: int = Field(5, ge=1)
    max_branches: int = Field(50, ge=1)  # values that one `for_each` may run on
    retries: int = Field(2, ge=0, le=10)
    retry_seconds: float = Field(0.5, ge=0)  # the first pause; each later one is twice as long

    large_mb: float = Field(500, gt=0)  # larger data goes to DuckDB
    memory_mb: int = Field(1000, ge=100)  # DuckDB's; past it, work spills to disk
    database_seconds: float = Field(300, gt=0)  # for reading one table or query
    spark_url: SecretStr | None = None  # a Spark Connect address may hold a token

    model: str | None = None  # no model is called while this is unset
    provider: Provider | None = None  # by default, told from the address
    base_url: str | None = None
    api_key: SecretStr | None = None
    privacy: Privacy = "aggregates"
    model_mode: Literal["tools", "json"] | None = None  # by default, the provider's
    model_seconds: float = Field(60, gt=0)
    context_tokens: int | None = Field(None, ge=2000)  # by default, the provider's
    max_rounds: int = Field(8, ge=1)  # requests to the model for one answer


def variable_name(field: str) -> str:
    return _USUAL_VARIABLES.get(field, f"DATA_AGENT_{field.upper()}")


def load_settings(**overrides: Any) -> Settings:
    """Read `.env` in the working directory, then the environment, then `overrides`; the later wins."""
    variables = {**_read_dotenv(), **os.environ}
    found = {field: variables.get(variable_name(field)) for field in Settings.model_fields}
    try:
        settings = Settings(**{field: value for field, value in found.items() if value} | overrides)
    except ValidationError as error:
        problem = error.errors()[0]
        name = variable_name(str(problem["loc"][0]))
        # Not chained: the validation error repeats the value, which may be a key.
        raise DataAgentError("agent.bad_setting", name=name, problem=problem["msg"]) from None
    return settings.model_copy(update={"home": settings.home.expanduser()})


def _read_dotenv() -> dict[str, str]:
    if os.environ.get("PYTHON_DOTENV_DISABLED") or not Path(".env").is_file():
        return {}
    from dotenv import dotenv_values

    variables = {name: value for name, value in dotenv_values(".env", encoding="utf-8-sig").items() if value}
    for name, value in variables.items():
        if name.startswith(("LANGSMITH_", "LANGCHAIN_")):  # LangSmith looks only in the environment
            os.environ.setdefault(name, value)
    return variables
