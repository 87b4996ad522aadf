"""Working files. They hold users' rows, so only this user can read them, and they go with the process."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path


@cache
def _root() -> str:
    root = tempfile.mkdtemp(prefix="data-agent-")
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root


def scratch_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=_root()))
