import pandas as pd
import pytest

from data_agent import analyze, load
from data_agent.cleaning.export import to_xlsx
from data_agent.reading.formats.files import Upload
from data_agent.tables.query.spec import Query
from data_agent.tables.roles import make_dataset
from data_agent.ui import findings, grids
from data_agent.ui.grids import _number_format


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [(100001, "label", "100001"), (0.0000212345, None, "2.12e-05"), (1.5, "label", "1.5")],
)
def test_ids_and_tiny_values_keep_their_digits(value, style, shown):
    assert _number_format(pd.Series([value]), style) % value == shown


def test_a_table_with_a_long_title_becomes_a_workbook():
    title = "Revenue: by region / channel [all years], from high to low?"
    assert load(Upload("t.xlsx", to_xlsx({title: pd.DataFrame({"units": [3, 4]})}))).rows == 2


def test_a_download_holds_every_row_behind_a_figure(monkeypatch):
    offered = {}
    monkeypatch.setattr(grids, "download", lambda label, content, *_, **__: offered.update({label: content}))
    monkeypatch.setattr(grids, "t", lambda key, **_: key)
    grids.show_rows(make_dataset(pd.DataFrame({"units": range(1500)}), "sales"), Query(), "en", "rows")
    assert offered["CSV"]().count(b"\n") == 1501


def test_a_finding_about_cleaning_opens_its_own_lines_of_the_log(monkeypatch):
    offered = {}
    monkeypatch.setattr(grids, "download", lambda label, content, *_, **__: offered.update({label: content}))
    monkeypatch.setattr(findings, "show_steps", lambda _: None)
    cities = ["Oslo"] * 1300 + ["oslo"] * 1200
    orders = pd.DataFrame({"order_id": [*range(2499), 2498], "city": cities, "revenue": 5})
    analysis = analyze(orders, "Analyze this data")
    lines = {}
    for finding in analysis.findings:
        if finding.kind == "quality":
            findings.show_behind(analysis, finding, "key")
            lines[finding.facts["change"]] = offered["CSV"]().count(b"\n") - 1
    assert lines == {"merge_spellings": 1200, "drop_repeat": 1}


@pytest.mark.parametrize(
    ("shares", "shown", "step"),
    [
        ([0.5, 0.25375, -0.1239, 0, 1], [0.5, 0.254, -0.124, 0, 1], 0.001),
        ([0.5, 0.00036], [0.5, 0.0004], 0.0001),
        ([0.5, 0.99962], [0.5, 0.9996], 0.0001),
    ],
)
def test_percentages_are_rounded_to_one_number_of_decimals(shares, shown, step):
    rounded, found = grids._rounded_shares(pd.Series(shares))
    assert (list(rounded), found) == (shown, step)
