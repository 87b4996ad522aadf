"""Which sentences of a model's reply pass, and how they read."""

import pandas as pd
import pytest

from data_agent import Conversation
from data_agent.core.plan import Plan, Step
from data_agent.planning.model.grounding.reply import Grounds
from data_agent.planning.model.grounding.sheets import Sheet

SALES = {"function": "sum", "column": "sales", "name": "sales"}
QUERIES = {
    "r": {"groups": [{"column": "region"}], "measures": [SALES, {"name": "orders"}]},
    "m": {
        "groups": [{"column": "day", "grain": "month"}],
        "measures": [SALES],
        "windows": [{"kind": "growth", "of": "sales", "name": "growth"}],
    },
    "d": {
        "groups": [{"column": "discount"}],
        "measures": [{"function": "mean", "column": "rating", "name": "rating"}],
    },
    "e": {"filters": [{"column": "region", "value": "East"}], "measures": [SALES]},
    "c": {
        "measures": [SALES],
        "compare": {"column": "day", "current": {"start": "2024-02-01", "end": "2024-02-29"}},
    },
}


@pytest.fixture(scope="module")
def sheets():
    """West sells $900 in 2 orders, East $450 in 3 and North $150 in 1. The months sell $400, $700, $400."""
    table = pd.DataFrame(
        {
            "day": pd.to_datetime(
                ["2024-01-01", "2024-01-31", "2024-02-10", "2024-02-20", "2024-03-05", "2024-03-31"]
            ),
            "region": ["East", "East", "West", "East", "North", "West"],
            "sales": ["$170", "$230", "$650", "$50", "$150", "$250"],
            "profit": [1.5, 2.5, 3.5, 4.5, 5.5, 6.5],
            "discount": [0.35, 0.1] * 3,
            "rating": [4.2, 3.6] * 3,
        }
    )
    steps = [
        Step(id=name, tool="query", args={"query": query}, needs=["load"]) for name, query in QUERIES.items()
    ]
    analysis = Conversation(table).run(Plan(steps=[Step(id="load", tool="load_dataset"), *steps]))
    return {one.id: Sheet(one, one.outcome, analysis.dataset(one.id), "en") for one in analysis.results[1:]}


def render(sheets, steps, reply):
    said = "how did the last six months go?"
    return Grounds(said, [sheets[name] for name in steps], ["sales", "day"], "", {}, "en", True).render(reply)


@pytest.mark.parametrize(
    ("steps", "reply", "read"),
    [
        (
            "r",
            "West brought {{r.1.sales}}, against {{r.2.sales}} for East.",
            "West brought $900, against $450 for East.",
        ),
        ("r", "West and East sold ${{r.1.sales}} and {{r.2.sales}}.", "West and East sold $900 and $450."),
        ("r", "One region sold {{r.3.sales}}.", "One region sold $150 (North)."),
        ("r", "西部的销售额最高，为{{r.1.sales}}。", "西部的销售额最高，为$900 (West)。"),
        ("r", "{{r.1.region}} leads. It sold {{r.1.sales}}.", "West leads. It sold $900."),
        ("m", "Sales fell by {{m.3.growth}}% in March.", "Sales fell by 42.9% in March."),
        (
            "m",
            "February was {{m.2.sales}}, up {{m.2.growth}} on January.",
            "February was $700, up 75.0% on January.",
        ),
        ("m", "Sales rose from {{m.1.sales}} in January to {{m.2.sales}} in February.", None),
        ("m", "Sales rose in February and then fell.", None),
        ("m", "Sales peaked in February 2024, and the biggest drop came in March.", None),
        ("m", "Q1 covers only part of the 6 months that you asked about.", None),
        ("r", "West has the highest sales, but East has the most orders.", None),
        ("r", "West and East are the largest, and North is the smallest of the three regions.", None),
        ("r", "East is the second largest, and is not the highest.", None),
        ("r", "West sold more than East, with fewer orders than East.", None),
        ("r", "West sold $900, twice as much as East.", None),
        ("r", "East had three orders.", None),
        ("r", "West has 60% of sales, which is $750 more than North.", None),
        ("r", "East sold 50% less than West.", None),
        (
            "r",
            "{{r.2.orders}} orders came from one region, and that is all.",
            "3 orders came from one region (East), and that is all.",
        ),
        ("r", "There are three steps:\n1. Cap discounts at 20%.\n2. Review North within 30 days.", None),
        ("r", "建议统一成本口径，并把折扣控制在20%以内。", None),
        ("d", "A 35% discount is rated {{d.2.rating}} out of 5.", "A 35% discount is rated 4.20 out of 5."),
        ("c", "From {{c.sales (before)}} to {{c.sales}}.", "From $400 to $700."),
        ("c", "From {{c.sales, Jan 2024}} to {{c.sales, Feb 2024}}.", "From $400 to $700."),
        ("c", "Up {{c.sales (change)}}, or {{c.sales (growth)}}.", "Up 300, or +75.0%."),
        ("c", "Up {{c.change in sales}}.", "Up 300."),
        ("er", "East sold {{e.sales}}, less than West.", "East sold $450, less than West."),
    ],
)
def test_true_prose_passes(sheets, steps, reply, read):
    grounded = render(sheets, steps, reply)
    assert grounded.faults == []
    assert grounded.text == (read or grounded.text) and "{{" not in grounded.text


@pytest.mark.parametrize(
    ("steps", "reply"),
    [
        ("r", "West sold {{r.2.sales}}."),
        ("r", "West sold {{r.2.sales}} and East sold {{r.1.sales}}."),
        ("r", "West and East sold {{r.2.sales}} and {{r.1.sales}}."),
        ("r", "Unlike East, West sold {{r.2.sales}}."),
        ("r", "West is doing fine, with {{r.2.sales}}."),
        ("r", "West sold $450."),
        ("r", "{{r.1.region}} sold {{r.2.sales}}."),
        ("r", "West's profit was {{r.1.sales}}."),
        ("e", "West sold {{e.sales}}."),
        ("r", "East has the highest sales."),
        ("r", "West has the most orders."),
        ("r", "The lowest figure is {{r.2.sales}}."),
        ("r", "North的销售额最高。"),
        ("r", "East sold more than West in sales."),
        ("r", "North is ahead of West."),
        ("r", "West sold four times as much as North."),
        ("r", "North had five orders."),
        ("r", "West sold 50% of it, and North 11%."),
        ("r", "You should know that sales grew by 40%."),
        ("r", "Consider that margin is 40%."),
        ("m", "Sales rose by {{m.3.growth}} in March."),
        ("m", "Sales rose in March."),
        ("m", "3月销售额上升。"),
        ("m", "Sales fell from {{m.1.sales}} to {{m.2.sales}}."),
        ("m", "Sales fell every month."),
        ("m", "Sales peaked in January."),
        ("d", "A 35% discount is rated {{d.1.rating}}."),
    ],
)
def test_false_prose_is_refused(sheets, steps, reply):
    grounded = render(sheets, steps, reply)
    assert (grounded.text, len(grounded.faults)) == ("", 1)


@pytest.mark.parametrize(
    ("header", "value", "said", "passes"),
    [
        ("金额", 5_000_000, "500万", True),
        ("金额", 5_000_000, "5 million", True),
        ("金额(万元)", 500, "500万", True),
        ("金额_万元", 500, "500万", True),
        ("金额", 500, "500万", False),
        ("金额", 5_000_000, "600万", False),
        ("金额", 5, "5%", False),
    ],
)
def test_a_filter_may_be_repeated_in_any_scale(header, value, said, passes):
    query = {"filters": [{"column": header, "op": ">", "value": value}], "measures": [{"name": "n"}]}
    steps = [
        Step(id="load", tool="load_dataset"),
        Step(id="q", tool="query", args={"query": query}, needs=["load"]),
    ]
    analysis = Conversation(pd.DataFrame({header: [value * 0.5, value * 1.7]})).run(Plan(steps=steps))
    result = analysis.results[-1]
    sheets = {"q": Sheet(result, result.outcome, analysis.dataset("q"), "zh")}
    assert bool(render(sheets, "q", f"{said}的门槛下有{{{{q.n}}}}笔。").text) == passes


@pytest.mark.parametrize(
    ("column", "reply", "passes"),
    [
        ("is_bad", "The bad loan rate is {{q.rate}}.", True),
        ("BadDebtFlag", "Bad debts are {{q.rate}} of loans.", True),
        ("健康标记", "健康比例为{{q.rate}}。", True),
        ("is_bad", "The bad loan rate is {{q.rate}}, and looks bad overall.", False),
        ("is_bad", "At {{q.rate}}, it was a bad year.", False),
        ("is_bad", "Bad loans abound.", False),
        ("is_late", "The bad loan rate is {{q.rate}}.", False),
        ("健康标记", "比例为{{q.rate}}，是很健康的。", False),
    ],
)
def test_a_word_of_a_columns_name_is_no_verdict(column, reply, passes):
    query = {"measures": [{"function": "mean", "column": column, "name": "rate"}]}
    steps = [
        Step(id="load", tool="load_dataset"),
        Step(id="q", tool="query", args={"query": query}, needs=["load"]),
    ]
    table = pd.DataFrame({column: [1, 0, 0, 0], "bad_address": [0, 0, 1, 1]})
    analysis = Conversation(table).run(Plan(steps=steps))
    result = analysis.results[-1]
    sheet = Sheet(result, result.outcome, analysis.dataset("q"), "en")
    unseen = Grounds("", [sheet], list(table), "", {}, "en", seen=False)
    assert (unseen.render(reply).faults == []) == passes
