from hypothesis import given
from hypothesis import strategies as st

from data_agent.reading.layout.cell_kinds import _PLAIN
from data_agent.reading.types.numbers import looks_like_number
from data_agent.reading.types.times import looks_like_time


@given(st.from_regex(_PLAIN, fullmatch=True).filter(lambda cell: len(cell) < 60))
def test_the_plain_forms_agree_with_the_general_rules(cell):
    is_number = bool(_PLAIN.fullmatch(cell)["number"])
    assert looks_like_number(cell) == is_number
    assert is_number or looks_like_time(cell)
