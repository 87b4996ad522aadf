"""Requests whose parts are easily put together the wrong way, on tables to check by eye."""

import pytest

from data_agent.planning.parse import parse
from tests.planning.asking import answer, cells, table

STAFF = table(
    "employees",
    "employee_id,Surname,Department,Gender,Age,Salary,Food,Service",
    ("E1", "Branch", "Sales", "F", "18-24", 10, "Poor", "Good"),
    ("E2", "Okafor", "Sales", "M", "25-34", 20, "Good", "Good"),
    ("E3", "Lind", "Sales", "M", "35-49", 60, "Good", "Poor"),
    ("E4", "Rao", "Legal", "F", "50+", 80, "Excellent", "Good"),
    ("E5", "Cruz", "Legal", "F", "25-34", 90, "Fair", "Excellent"),
)
SALES = table(
    "销售明细",
    "销售日期,销售区域,商品名称,销售数量,实收金额",
    ("2024-08-06", "华东", "苹果", 1, 50.0),
    ("2024-08-06", "华东", "香蕉", 9, 20.0),
    ("2024-08-07", "华南", "苹果", 2, 30.0),
    ("2024-08-07", "华北", "橙子", 3, 5.0),
    ("2024-09-01", "华东", "橙子", 4, 1.0),
    dates=["销售日期"],
)
NIGHTS = table(
    "hotel_bookings",
    "hotel,room_type,number_of_bookings",
    *((hotel, room, n) for hotel, n in (("Alder", 2), ("Birch", 9)) for room in ("Twin", "Suite")),
)


@pytest.mark.parametrize(
    ("dataset", "requests", "expected"),
    [
        (STAFF, ["how many employees are under 25"], 1),
        (STAFF, ["how many employees are 35 or older"], 2),
        (STAFF, ["top 2 box for food"], 0.6),
        (STAFF, ["gender pay gap"], -0.5),
        (STAFF, ["in the biggest department, what percent are women"], pytest.approx(1 / 3)),
        (STAFF, ["how many employees in Sales have a salary above their average"], 1),
        (STAFF, ["how many departments have more employees than the average department"], 1),
        (STAFF, ["how many rated the food Good", "and the service?"], 3),
        (SALES, ["实收金额超过20的商品有几个"], 1),
        (SALES, ["销售数量最高的区域一共有多少条记录"], 3),
        (NIGHTS, ["how many bookings did Birch get"], 18),
    ],
)
def test_one_figure(dataset, requests, expected):
    assert cells(answer(dataset, *requests), -1) == [expected]


@pytest.mark.parametrize(
    ("dataset", "requests", "expected"),
    [
        (STAFF, ["哪个部门的员工最多"], [("Sales", 3)]),
        (SALES, ["各区域的销售数量"], [("华东", 14), ("华北", 3), ("华南", 2)]),
        (SALES, ["8月实收金额前2的商品"], [("苹果", 80), ("香蕉", 20)]),
        (SALES, ["8月实收金额前2的商品", "改成按销售数量排"], [("香蕉", 9), ("橙子", 3), ("苹果", 3)]),
    ],
)
def test_groups(dataset, requests, expected):
    assert set(cells(answer(dataset, *requests), 0, -1)) == set(expected)


@pytest.mark.parametrize(
    ("dataset", "request_text"),
    [
        (STAFF, "which branch has the most employees"),
        (STAFF, "how many employees are under 30"),
        (STAFF, "salary per square metre by department"),
        (STAFF, "how many people called in"),
        (SALES, "还有多少条没批的"),
    ],
)
def test_what_the_table_cannot_say_is_not_answered(dataset, request_text):
    assert parse(request_text, dataset).decided() is None


LEAVERS = table(
    "employees",
    "employee_id,salary,join_date,quit_date",
    *((f"E{n}", 10 * n, "2020-01-01", "2023-05-01" if n % 2 else None) for n in range(1, 9)),
    dates=["join_date", "quit_date"],
)


@pytest.mark.parametrize(
    "request_text", ["total salary for current employees", "average salary with a degree"]
)
def test_a_word_that_picks_rows_is_never_dropped(request_text):
    best = parse(request_text, LEAVERS).readings[0]
    assert best.selection.where or best.evidence.doubts


def test_the_name_of_the_rows_picks_none_of_their_dates():
    orders = table(
        "订单",
        "订单编号,订单创建时间,订单付款时间",
        ("A", "2024-01-01", "2024-01-03"),
        ("B", "2024-01-01", None),
        ("C", "2024-01-02", "2024-01-03"),
        dates=["订单创建时间", "订单付款时间"],
    )
    assert cells(answer(orders, "每天的订单量"), 1) == [2, 1]
