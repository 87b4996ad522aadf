"""Working files. They hold users' rows, so only this user can read them, and they go with the process."""

import tempfile
from functools import cache
from pathlib import Path


@cache
def _root() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="data-agent-", ignore_cleanup_errors=True)


def scratch_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=_root().name))
