import json
import os
import platform
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from data_agent import Conversation, load
from data_agent.cleaning import clean
from data_agent.cli import head_start


@pytest.mark.parametrize(("request_", "status", "code"), [("2+2", "answered", 0), (" ", "failed", 1)])
def test_the_quick_exit_keeps_the_output_the_status_and_the_clean_up(request_, status, code):
    script = """
import sys
from data_agent import cli
def main(whole=cli.main):
    from data_agent.core.scratch import scratch_folder
    print(scratch_folder())
    return whole()
cli.main = main
sys.exit(cli.program())
"""
    done = subprocess.run(
        [sys.executable, "-c", script, "ask", request_, "--json"],
        capture_output=True,
        text=True,
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONUNBUFFERED": ""},
    )
    folder, answer = done.stdout.splitlines()
    assert (json.loads(answer)["status"], done.returncode) == (status, code)
    assert not Path(folder).exists()


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's heaps can be shared")
@pytest.mark.parametrize(
    ("chosen", "pool"), [({}, "system"), ({"ARROW_DEFAULT_MEMORY_POOL": "mimalloc"}, "mimalloc")]
)
def test_a_command_shares_one_heap_with_arrow_unless_told_otherwise(chosen, pool):
    script = """
from data_agent import cli
cli.program()
import pyarrow
print(pyarrow.default_memory_pool().backend_name)
"""
    unset = {name: value for name, value in os.environ.items() if not name.startswith(("MALLOC_", "ARROW_"))}
    done = subprocess.run(
        [sys.executable, "-c", script, "ask", "2+2"],
        capture_output=True,
        text=True,
        cwd=Path(__file__).parents[2],
        env=unset | chosen,
    )
    assert done.stdout.splitlines()[-1] == pool


@pytest.fixture
def long_table():
    return load(pd.DataFrame({"region": ["North", "north", "South"] * 10_000, "revenue": range(30_000)}))


def test_a_plan_finds_the_cleaning_already_done(long_table, monkeypatch):
    with head_start.cleaning_ahead(long_table):
        pass
    monkeypatch.setattr(clean, "_clean", lambda *_: pytest.fail("cleaned twice"))
    assert len(Conversation(long_table).ask("revenue by region").table.rows) == 2


def test_a_failure_ahead_of_the_plan_does_not_end_the_command(long_table, monkeypatch):
    monkeypatch.setattr(head_start, "clean", lambda _: 1 / 0)
    with head_start.cleaning_ahead(long_table):
        assert Conversation(long_table).ask("revenue by region").status == "answered"
