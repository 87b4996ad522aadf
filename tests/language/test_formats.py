import math

import pytest

from data_agent.language.formats import (
    format_compact,
    format_number,
    format_p_value,
    format_period,
    format_rounded,
    format_share,
)


@pytest.mark.parametrize(
    ("value", "full", "english", "chinese"),
    [
        (12, "12", "12", "12"),
        (0.003124, "0.00312", "0.00312", "0.00312"),
        (1_234_567.8, "1,234,567.80", "1.23M", "123万"),
        (999_999, "999,999", "1M", "100万"),
        (-25_000, "-25,000", "-25K", "-2.5万"),
        (math.nan, "–", "–", "–"),
    ],
)
def test_numbers_in_full_and_in_brief(value, full, english, chinese):
    assert format_number(value) == full
    assert [format_compact(value, "en"), format_compact(value, "zh")] == [english, chinese]


def test_a_sentence_gets_about_three_digits():
    values = (741.98, 12.34, 0.554, 0.00659)
    assert [format_rounded(value, "en") for value in values] == ["742", "12.3", "0.55", "0.0066"]


def test_a_share_is_never_rounded_to_none_or_all():
    assert [format_share(share) for share in (0, 0.0001, 0.9999, 1)] == ["0.0%", "<0.1%", ">99.9%", "100.0%"]


def test_a_tiny_p_value_is_given_as_a_bound():
    assert [format_p_value(p) for p in (0.0321, 1e-9)] == ["p = 0.032", "p < 0.001"]


def test_a_period_is_named_by_its_grain():
    assert format_period("2024-07-01", "quarter", "en") == "Q3 2024"
    assert format_period("2024-07-01", "month", "zh") == "2024年7月"
