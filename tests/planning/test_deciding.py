"""When a request is answered at once, and what is offered when it is not."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_agent.cleaning.clean import clean
from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Clarification
from data_agent.planning.link.lexicon import operations
from data_agent.planning.parse import Question, parse, parse_question
from data_agent.reading.samples import load_sample
from data_agent.tables.query.evaluate import run_query
from tests.planning.asking import ORDERS, PILOTS, answer, cells, table

WORDS = [*sorted(operations())[::7], "0", "3", "2024", "20%", "East", "Peru", "'x'", "orders", "销售额"]

SALES = clean(load_sample("sales")).dataset
PLAIN = [
    "total revenue", "revenue by region", "revenue in 2024", "revenue in the East", "how many orders",
    "median unit price per category", "top 3 products by revenue", "which region has the most revenue",
    "monthly revenue", "what share of revenue is online", "revenue 2025 vs 2024", "profit margin by channel",
    "average daily revenue", "how many orders over $1,000", "top 3 products by revenue in each region",
    "revenue by category excl. online", "各地区的销售额", "销售额最高的前十个产品", "2024年有多少订单",
    "线上占总销售额的比例",
]  # fmt: skip


@pytest.mark.parametrize("request_text", PLAIN)
def test_a_plain_request_is_answered_at_once(request_text):
    assert isinstance(parse_question(request_text, SALES), Question)


@pytest.mark.parametrize("request_text", PLAIN)
def test_an_answer_s_sentence_reads_back_as_itself(request_text):
    sentence, meant = next(iter(parse(request_text, SALES).sentences.items()))
    again = parse(sentence, SALES).spelt_out(sentence)
    assert run_query(SALES, again.query).frame.equals(run_query(SALES, meant.query).frame)


@given(
    request_text=st.sampled_from([text for text in PLAIN if text.isascii()]),
    word=st.sampled_from(["wholesale", "EMEA", "zorbic", "damaged", "tablets", "Lisbon", "overdue"]),
    form=st.sampled_from(
        ["{request} for {word}", "{word} {request}", "{request} in {word}", "{request}, {word} only"]
    ),
)
def test_an_unknown_content_word_is_never_answered_as_if_unsaid(request_text, word, form):
    assert isinstance(parse_question(form.format(request=request_text, word=word), SALES), Clarification)


@pytest.mark.parametrize(
    ("request_text", "named"),
    [
        ("revenue in Canada", "Canada"),
        ("revenue from returned orders", "returned"),
        ("plot revenue from refunded orders by region", "refunded"),
        ("which sales rep closed the most deals", "rep"),
        ("cost by region", "cost"),
        ("revenue by store", "store"),
        ("revenue where region is Atlantis", "Atlantis"),
        ("revenue by region 7", "7"),
        ("退货订单的销售额", "退货"),
        ("哪个商家卖得最好", "商家"),
        ("我在看退货订单，销售额是多少", "退货"),
    ],
)
def test_a_word_that_matters_is_never_dropped(request_text, named):
    asked = parse_question(request_text, ORDERS)
    assert isinstance(asked, Clarification)
    assert named in asked.reason
    assert asked.choices
    assert set(asked.choices) <= set(parse(request_text, ORDERS).sentences)


def test_a_label_in_two_columns_is_asked_about_unless_a_word_settles_it():
    trips = table(
        "trips",
        "source_port,dest_port",
        ("Oslo", "Kiel"),
        ("Kiel", "Oslo"),
        ("Oslo", "Hull"),
        ("Rio", "Hull"),
    )
    asked = parse_question("how many trips in Oslo", trips)
    assert sorted(cells(answer(trips, choice), 0) for choice in asked.choices[:2]) == [[1], [2]]
    assert cells(answer(trips, "how many trips from Kiel to Oslo"), 0) == [1]


@pytest.mark.parametrize("request_text", ["revenue during the summer", "how many orders with issues"])
def test_a_real_word_is_neither_a_typo_nor_filler(request_text):
    assert isinstance(parse_question(request_text, ORDERS), Clarification)


@pytest.mark.parametrize("dataset", [ORDERS, PILOTS])
@given(data=st.data())
def test_any_conversation_gives_questions_that_run_or_questions_back(dataset, data):
    word = st.sampled_from(dataset.names) | st.sampled_from(WORDS) | st.text(max_size=3)
    previous = None
    for request in data.draw(st.lists(st.lists(word, max_size=5).map(" ".join), max_size=3)):
        parsed = parse_question(request, dataset, previous)
        if isinstance(parsed, Clarification):
            assert parsed.reason
            continue
        previous = parsed
        try:
            assert len(run_query(dataset, parsed.query).frame.columns) > 0
        except DataAgentError as error:  # the data may not reach a period, but no column is ever made up
            assert error.message.key != "common.no_column"


def test_percentages_are_not_added_up():
    shifts = table("shifts", "line,scrap %", ("A", 2.5), ("A", 4.5), ("B", 1.5))
    assert isinstance(parse_question("sum of scrap %", shifts), Clarification)


def test_a_function_that_no_rule_computes_is_asked_about():
    assert isinstance(parse_question("average log of revenue", SALES), Clarification)


def test_one_company_s_invoices_are_each_counted():
    rows = (
        ("E1", 9000 + n, f"2024-01-{n + 1:02}", 10.5 * n, ["valid", "void"][n % 5 == 0]) for n in range(25)
    )
    invoices = table("invoices", "firm code,invoice no,date,amount,invoice status", *rows, dates=["date"])
    assert cells(answer(invoices, "how many invoices"), 0) == [25]


@pytest.mark.parametrize(
    ("header", "things"),
    [
        ("CUSTOMER", "customers"),
        ("property_id", "property IDs"),
        ("VendorName", "vendor names"),
        ("How did you discover us?", "“How did you discover us?” answers"),
        ("assigned to", "“assigned to” values"),
    ],
)
def test_a_header_in_the_plural_reads_well_and_reads_back(header, things):
    rows = table("t", f"{header},Total Complaints", *[("abcde"[at % 5] * 3, at * 3) for at in range(30)])
    sentence, meant = next(iter(parse(f"top 3 {header} by Total Complaints", rows).sentences.items()))
    assert sentence == f"Top 3 {things} by Total Complaints"
    assert parse(sentence, rows).spelt_out(sentence).query == meant.query
