"""Explaining why one group is above or below another."""

import pandas as pd
import pytest

import data_agent
from data_agent.analysis import gap
from data_agent.analysis.request import AnalysisRequest
from data_agent.core.errors import DataAgentError
from data_agent.tables.roles import make_dataset

# North sells as much tea as South, and no more than a quarter of its jam.
SHOPS = pd.DataFrame(
    [
        ("North", "Leeds", "Tea", 80.0, 2),
        ("North", "York", "Jam", 20.0, 2),
        ("South", "Bath", "Tea", 80.0, 4),
        ("South", "Hove", "Jam", 80.0, 4),
        ("West", "Truro", "Jam", 500.0, 4),
        ("East", "Ely", "Tea", 60.0, 4),
    ]
    * 5,
    columns=["region", "city", "product", "revenue", "rating"],
)


def explain(*sides, columns=("revenue",), **request):
    asked = AnalysisRequest(analysis="gap", arm="region", sides=list(sides), columns=list(columns), **request)
    return gap.run(make_dataset(SHOPS, "orders"), asked, "en")


def test_the_gap_is_traced_to_what_both_groups_have():
    found = explain("North", "South")
    assert found.answer.startswith("Revenue for North, at 500, is 37.5% below the 800 for South.")
    assert found.facts["segment"] == {"product": "Jam"}
    assert {row[0]: row[3] for row in found.table.rows} == {"Jam": -300, "Tea": 0}
    assert not any("city" in table.columns for table in found.details)


def test_a_false_premise_is_corrected():
    assert explain("South", "North", expected="down").answer.startswith("It is not lower.")


def test_one_total_is_held_against_the_middle_group_and_one_average_against_the_rest():
    assert explain("North").facts["before"] == 800
    assert "the 4 for the rest" in explain("North", columns=["rating"]).answer


def test_a_group_with_no_rows_is_refused():
    with pytest.raises(DataAgentError, match="Centre"):
        explain("Centre", "South")


@pytest.mark.parametrize(
    ("request_text", "sides"),
    [
        ("why is North lower than South", ["North", "South"]),
        ("explain the gap in revenue between South and North", ["South", "North"]),
        ("why is North so low", ["North"]),
        ("为什么North的销售额比South低", ["North", "South"]),
    ],
)
def test_it_is_asked_in_plain_words(request_text, sides):
    args = data_agent.Conversation(SHOPS).ask(request_text).plan.steps[-1].args
    assert (args["analysis"], args["sides"]) == ("gap", sides)
