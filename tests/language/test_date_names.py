import re

import pytest

from data_agent.language.date_names import full_year, month_number, month_pattern, quarter_number, weekdays


@pytest.mark.parametrize("name", ["Nov", "NOVEMBER", "novembre", "11月", "十一月", "十一月份"])
def test_a_month_is_known_by_any_of_its_names(name):
    assert month_number(name) == 11


@pytest.mark.parametrize("text", ["11", "十一", "13月", "Q1", "novel", ""])
def test_other_text_names_no_month(text):
    assert month_number(text) is None


def test_the_pattern_finds_only_what_has_a_number():
    found = re.findall(rf"(?:{month_pattern()})(?![a-z])", "sept to june, 十二月, 04月, market")
    assert [month_number(name) for name in found] == [9, 6, 12, 4]


def test_quarters_and_weekdays_are_numbered_from_one():
    assert [quarter_number(name) for name in ("Q1", "第三季度", "4季度", "Q5")] == [1, 3, 4, None]
    assert [weekdays()[name] for name in ("monday", "周三", "星期天")] == [1, 3, 7]


def test_a_short_year_is_in_the_nearer_century():
    assert [full_year(digits) for digits in ("07", "49", "50", "1949")] == [2007, 2049, 1950, 1949]
