"""Start the dashboard from the command line."""

import os
from pathlib import Path

from data_agent.core.settings import variable_name


def serve(port: int | None, host: str | None, shared: bool) -> None:
    from streamlit.web import cli

    package = Path(__file__).parents[1]
    installed = package / "dashboard" / "app.py"
    if shared:
        os.environ[variable_name("shared")] = "true"
    options = {"server.port": port, "server.address": host}
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    cli.main(
        ["run", str(installed if installed.exists() else package.parent / "app.py"), *flags], "data-agent"
    )
