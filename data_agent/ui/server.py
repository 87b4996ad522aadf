"""Start the dashboard from the command line."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from data_agent.core.settings import variable_name
from data_agent.language.toml_files import read_toml

_CONFIG = Path(".streamlit/config.toml")


def serve(port: int | None, host: str | None, shared: bool) -> None:
    from streamlit.web import cli

    package = Path(__file__).parents[1]
    installed = package / "dashboard" / "app.py"
    script = installed if installed.exists() else package.parent / "app.py"
    if shared:
        os.environ[variable_name("shared")] = "true"
    asked = {"server.port": port, "server.address": host}
    options = operators_options(script) | {name: value for name, value in asked.items() if value is not None}
    flags = [
        f"--{name}={item}"
        for name, value in options.items()
        for item in (value if isinstance(value, list) else [value])
    ]
    cli.main(["run", str(script), *flags], "data-agent")


def operators_options(script: Path) -> dict[str, Any]:
    """What the operator's own config.toml sets and ours does too.

    Streamlit ranks the file beside the script above those, so they are passed to it as flags.
    """
    from streamlit.config import _config_options_template as known

    ours = _read(script.parent / _CONFIG)
    theirs = _read(Path.home() / _CONFIG) | _read(_CONFIG)
    return {
        name: value
        for name, value in theirs.items()
        if ours.get(name, value) != value and known[name].env_var not in os.environ
    }


def _read(path: Path) -> dict[str, Any]:
    return dict(_flattened(read_toml(path))) if path.is_file() else {}


def _flattened(section: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in section.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
