"""Imports are half of a short command. Leave out what it does not use."""

import sys
import threading
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any

from pydantic import BaseModel

# Our libraries import these for one small module inside, or for a feature that a report never reaches.
_SELDOM_USED = ("langsmith.types", "langgraph_sdk", "langgraph.prebuilt", "numpy.f2py", "numpy.testing")


def defer_seldom_used() -> None:
    for package in _SELDOM_USED:
        defer(package)


def import_lightly(modules: Iterable[str]) -> None:
    BaseModel.model_config["defer_build"] = True  # most of their models are never used
    try:
        for name in modules:
            import_module(name)
    finally:
        del BaseModel.model_config["defer_build"]


def defer(package: str) -> None:
    """Run the package's `__init__` only when one of its names is wanted.

    `importlib.util.LazyLoader` would also run it for the import of any module inside the package.
    """
    spec = None if package in sys.modules else find_spec(package)
    if spec is None or spec.loader is None:
        return
    module, lock, waiting = module_from_spec(spec), threading.RLock(), [spec.loader]

    def look_up(name: str) -> Any:
        with lock:
            if waiting:
                waiting.pop().exec_module(module)
        if name not in vars(module):
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return vars(module)[name]

    vars(module)["__getattr__"] = look_up
    sys.modules[package] = module
    parent, _, child = package.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
