"""docs/settings.md is true to the code."""

import re
from pathlib import Path

import pytest

from data_agent.agent import conversation, recipes
from data_agent.cleaning import export, spellings
from data_agent.core.settings import Settings, variable_name
from data_agent.reading import limits
from data_agent.tables import dataset
from data_agent.tables.backends import traits
from data_agent.tables.formulas import expression
from data_agent.tables.query import evaluate, result

PAGE = (Path(__file__).parents[2] / "docs/settings.md").read_text("utf-8")
SECOND_CELLS = dict(re.findall(r"^\| (.+?) \| (.+?) \|", PAGE, re.MULTILINE))


@pytest.mark.parametrize("field", Settings.model_fields)
def test_every_setting_is_listed_with_its_default(field):
    (stated,) = [cell for name, cell in SECOND_CELLS.items() if f"`{variable_name(field)}`" in name]
    default = Settings.model_fields[field].default
    if isinstance(default, int | float | str) and default != "":
        assert stated.strip("`").replace(",", "") == str(default).lower()


@pytest.mark.parametrize(
    ("row", "limit"),
    [
        ("A file, or what an archive unpacks to", f"{limits.FILE_BYTES / 1e9:g} GB"),
        ("Columns", f"{limits.COLUMNS:,}"),
        ("Cells, blank ones included", f"{limits.CELLS / 1e6:g} million"),
        ("JSON nesting", f"{limits.JSON_DEPTH} levels"),
        ("Rows made by a join that multiplies", f"{traits.MOST_JOINED_ROWS / 1e6:g} million"),
        ("Any request, with its pasted rows", f"{conversation.MAX_REQUEST_LENGTH:,} characters"),
        ("A formula", f"{expression.MAX_LENGTH:,} characters"),
        ("A recipe", f"{recipes.MAX_BYTES / 1e6:g} MB, {recipes.MAX_SECTIONS} sections"),
        ("Columns of a pivot", f"{result.MAX_PIVOT_COLUMNS}"),
        ("Labels in a column searched for slips", f"{spellings.MOST_LABELS_TO_COMPARE:,}"),
        ("A CSV export", f"{export.MOST_ROWS['csv']:,} rows"),
        ("Groups in a result", f"{dataset.MAX_LOCAL_ROWS:,}"),
        ("An answer's table", f"{evaluate.MAX_ROWS:,} rows"),
    ],
)
def test_limits_are_stated_as_they_are(row, limit):
    assert re.match(rf"{limit}(?!,?\d)", SECOND_CELLS[row])
