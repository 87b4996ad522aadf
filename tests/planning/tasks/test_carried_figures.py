"""Which figure an analysis studies, when the request and the answer before it could each supply one."""

import numpy as np
import pandas as pd
import pytest

import data_agent


@pytest.fixture(scope="module")
def staff():
    random = np.random.default_rng(0)
    department = np.repeat(["Fire", "Parks"], [40, 80])
    return pd.DataFrame(
        {
            "employee_id": range(1, 121),
            "department": department,
            "hire_date": pd.date_range("2024-01-01", "2024-12-31", periods=120).normalize(),
            "salary": np.where(department == "Fire", 70_000, 30_000) + random.integers(0, 900, 120),
        }
    )


def last_text(table, *requests):
    conversation = data_agent.Conversation(table)
    return [conversation.ask(request) for request in requests][-1].text.lower()


def test_a_verb_names_the_figure_of_a_gap_after_a_count(staff):
    text = last_text(staff, "how many employees in Fire", "why is Fire paid more than Parks?")
    assert text.startswith("average salary for fire")


def test_two_bare_periods_compare_the_last_figure(staff):
    assert last_text(staff, "number of employees by month", "Q4 vs Q3").startswith("number of employees")


def test_a_total_that_is_asked_for_is_not_an_average(staff):
    assert "average" not in last_text(staff, "why did total salary change in March 2024?").split(".")[0]


def test_a_partial_period_may_be_the_highest_but_not_the_lowest():
    days = pd.date_range("2023-01-20", "2024-03-10")
    sales = pd.DataFrame({"date": days, "revenue": np.where(days >= "2024-03-01", 100.0, 1.0)})
    text = last_text(sales, "total revenue by month")
    assert "highest: mar 2024" in text and "lowest: feb 2023" in text
