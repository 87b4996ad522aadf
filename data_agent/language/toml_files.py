"""Read the TOML files that hold wording, the glossary and other tables of knowledge."""

import marshal
import sys
from contextlib import suppress
from importlib.resources.abc import Traversable
from importlib.util import cache_from_source, source_hash
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]


def read_toml(path: Traversable) -> dict[str, Any]:
    """Parsing them all is a twentieth of a short command, so each is kept parsed as Python keeps bytecode."""
    source = path.read_bytes()
    if not (isinstance(path, Path) and path.is_relative_to(_PACKAGE)):  # a user's settings are not copied
        return _parsed(source)
    kept, stamp = Path(cache_from_source(f"{path}.py")).with_suffix(".parsed"), source_hash(source)
    with suppress(OSError, EOFError, ValueError, TypeError):  # also a copy that is still being written
        if (content := kept.read_bytes()).startswith(stamp):
            return dict(marshal.loads(content.removeprefix(stamp)))
    tables = _parsed(source)
    if not sys.dont_write_bytecode:
        with suppress(OSError, ValueError):  # a folder that is not ours, or a date, which marshal cannot hold
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(stamp + marshal.dumps(tables))
    return tables


def _parsed(source: bytes) -> dict[str, Any]:
    import tomli

    return tomli.loads(source.decode("utf-8-sig"))  # editors on Windows may add a byte order mark


def read_toml_folder(folder: Traversable) -> dict[str, dict[str, Any]]:
    """Each file by its name without the ending, in alphabetical order."""
    paths = sorted(folder.iterdir(), key=lambda path: path.name)
    return {path.name.removesuffix(".toml"): read_toml(path) for path in paths if path.name.endswith(".toml")}
