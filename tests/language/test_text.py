import pytest

from data_agent.language.text import capitalised, display_width, list_choices, printable, shorten, slug


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("revenue by region", "Revenue by region"),
        ("größe", "Größe"),
        ("iPhone sales", "iPhone sales"),
        ("unit_price by day", "unit_price by day"),
        ("revenue合计", "revenue合计"),
        ("", ""),
    ],
)
def test_a_capital_never_respells_a_name(text, expected):
    assert capitalised(text) == expected


def test_shortened_text_fits_its_length():
    assert [shorten("north east", length) for length in (10, 9, 7)] == ["north east", "north ea…", "north…"]


def test_a_chinese_character_is_two_letters_wide():
    assert [display_width(text) for text in ("abc", "é", "华东a")] == [3, 1, 5]


def test_a_slug_holds_no_path():
    assert slug("../Q3: 华东 / sales?") == "Q3-华东-sales"


def test_printable_text_is_one_line_with_no_hidden_marks():
    assert printable("a\x00b\r\nc\u202ed") == "ab cd"


def test_a_wide_table_offers_only_its_first_columns():
    assert list_choices(f"c{at}" for at in range(500)).split(", ") == [f"c{at}" for at in range(40)]
