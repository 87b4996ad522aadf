import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from data_agent.cli.imports import defer


@pytest.fixture
def shop(tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/__init__.py").write_text("from shop.prices import TEA\nfrom shop.stock import CUPS")
    (tmp_path / "shop/prices.py").write_text("TEA = 3")
    (tmp_path / "shop/stock.py").write_text("CUPS = 40")
    monkeypatch.syspath_prepend(tmp_path)
    yield "shop"
    for name in ("shop", "shop.prices", "shop.stock"):
        sys.modules.pop(name, None)


def test_a_deferred_package_runs_only_when_one_of_its_names_is_wanted(shop):
    defer(shop)
    assert import_module("shop.prices").TEA == 3
    assert "shop.stock" not in sys.modules
    assert import_module(shop).CUPS == 40
    assert not hasattr(import_module(shop), "SAUCERS")


def test_a_report_leaves_out_unused_packages_and_they_still_work_afterwards(orders_csv, tmp_path):
    script = """
import sys
from data_agent.cli import main
assert main(["ask", sys.argv[1], "write a report", "--report", sys.argv[2]]) == 0
assert not {"langgraph_sdk.client", "langgraph.prebuilt.chat_agent_executor"} & set(sys.modules)
from data_agent.cli.imports import _SELDOM_USED
for package in _SELDOM_USED:
    exec(f"from {package} import *", names := {})
    assert set(names) > {"__builtins__"}, package
"""
    command = [sys.executable, "-c", script, orders_csv, tmp_path / "out.pdf"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stderr
