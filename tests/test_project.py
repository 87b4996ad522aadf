"""The docs, the wording and the code agree."""

import re
import tomllib
from pathlib import Path
from string import Formatter

import pytest

from data_agent.tools.reference import reference

ROOT = Path(__file__).parents[1]
MESSAGES = {
    path.stem: tomllib.loads(path.read_text("utf-8"))
    for path in (ROOT / "data_agent/language/messages").glob("*.toml")
}


def test_the_tool_reference_is_current():
    assert (ROOT / "docs/tools.md").read_text("utf-8") == reference(), "run `make docs`"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("area", sorted(MESSAGES))
def test_every_message_is_a_template_in_both_languages(area):
    for name, entry in MESSAGES[area].items():
        assert {"en", "zh"} <= entry.keys(), name
        for template in entry.values():
            assert all(field != "" for _, field, _, _ in Formatter().parse(template)), name


def test_every_message_that_the_code_names_exists():
    named = re.compile(r"""(?:\bsay|Error|Message\.of)\(\s*"(\w+)\.(\w+)"|\bt\("(\w+)\"""")
    missing = [
        (path.name, found[0])
        for path in ROOT.glob("data_agent/**/*.py")
        for found in named.finditer(path.read_text("utf-8"))
        if (found[1] or path.parent.name == "ui")
        and (found[2] or found[3]) not in MESSAGES.get(found[1] or "ui", {})
    ]
    assert missing == []
