"""Read the TOML files that hold wording, the glossary and other tables of knowledge."""

from importlib.resources.abc import Traversable
from typing import Any

import tomli


def read_toml(path: Traversable) -> dict[str, Any]:
    return tomli.loads(path.read_text("utf-8-sig"))  # editors on Windows may add a byte order mark


def read_toml_folder(folder: Traversable) -> dict[str, dict[str, Any]]:
    """Each file by its name without the ending, in alphabetical order."""
    paths = sorted(folder.iterdir(), key=lambda path: path.name)
    return {path.name.removesuffix(".toml"): read_toml(path) for path in paths if path.name.endswith(".toml")}
