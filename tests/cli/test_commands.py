import json
import subprocess
import sys
from pathlib import Path

import pytest
from pypdf import PdfReader

from data_agent.cli import main


@pytest.fixture
def command(capsys):
    def run(*argv):
        status = main([*map(str, argv), "--json"])
        return status, json.loads(capsys.readouterr().out)

    return run


def test_help_imports_nothing_heavy():
    script = (
        "import sys, atexit; atexit.register(lambda: print(*sys.modules));"
        "from data_agent.cli import main; main(['--help'])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=Path(__file__).parents[2]
    )
    assert "data-agent ask" in done.stdout
    assert not {"pydantic", "pandas", "langgraph", "streamlit"} & set(done.stdout.split())


def test_the_answer_goes_to_stdout_and_progress_to_stderr(orders_csv, tmp_path, capsys):
    assert main(["ask", str(orders_csv), "--report", str(tmp_path / "out.pdf"), "revenue by region"]) == 0
    out, err = capsys.readouterr()
    assert ["West", "4,000"] in [line.split() for line in out.splitlines()]
    assert "load_dataset" in err
    assert "4,000" in PdfReader(tmp_path / "out.pdf").pages[0].extract_text()


def test_exit_statuses(orders_csv, command):
    assert command("ask", orders_csv, "total revenue by flavour")[0] == 3
    status, result = command("ask", orders_csv.with_name("absent.csv"), "total revenue")
    assert (status, result["status"]) == (1, "failed")
    assert "absent.csv" in result["answer"]
    assert command("ask", orders_csv, "")[0] == 1
    assert command("ask", orders_csv, "total revenue", "--report", "out.txt")[0] == 1
    assert command("ask", orders_csv, "clean it", "--report", orders_csv)[0] == 1
    for usage in (["ask"], ["ask", str(orders_csv)], ["replay", "recipe.json"], ["aks"], ["--port", "0"]):
        with pytest.raises(SystemExit, match="2"):
            main(usage)


def test_reading_flags_reach_the_reader_and_the_recipe(tmp_path, command):
    table, recipe = tmp_path / "sales.csv", tmp_path / "recipe.json"
    table.write_text("shop;revenue\nA;1,500\nB;2,250\n")
    flags = ["--decimal", ",", "--roles", "shop=category", "--save-recipe", recipe]
    assert command("ask", table, "total revenue", *flags)[1]["table"]["rows"] == [[3.75]]
    table.write_text("shop;revenue\nA;1,000\nB;1,125\n")
    assert command("replay", recipe, table)[1]["table"]["rows"] == [[2.125]]


def test_a_conversation_is_continued_listed_and_deleted(orders_csv, command):
    command("ask", orders_csv, "total revenue", "--conversation", "june")
    assert command("ask", "only South", "--conversation", "june")[1]["table"]["rows"] == [[2500]]
    assert [saved["id"] for saved in command("conversations")[1]] == ["june"]
    assert main(["conversations", "--delete", "june"]) == 0
    assert command("conversations")[1] == []


def test_sending_needs_the_approve_flag(orders_csv, tmp_path, plan, add_tool, command):
    sent = []
    add_tool("post", sent.append, SENDS=True)
    (tmp_path / "recipe.json").write_text(plan(mail={"tool": "post"}).model_dump_json())
    assert (command("replay", tmp_path / "recipe.json", orders_csv)[0], sent) == (3, [])
    assert (command("replay", tmp_path / "recipe.json", orders_csv, "--approve")[0], sent) == (0, [""])
