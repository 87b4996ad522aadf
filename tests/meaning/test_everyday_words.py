"""What people at work call a concept reaches it, and the words around it keep their own meaning."""

import pytest

from data_agent.glossary import concepts_named
from data_agent.glossary.headers import read_header


@pytest.mark.parametrize(
    ("phrase", "key"),
    [
        ("job cuts", "laid_off"),
        ("councils", "county"),
        ("uni", "school"),
        ("top line", "revenue"),
        ("priciest", "price"),
        ("sacked", "dismissed"),
        ("压货", "overstocked"),
        ("输球", "losses"),
        ("本益比", "pe_ratio"),
        ("專案經理", "project_manager"),
    ],
)
def test_an_everyday_name_reaches_its_concept(phrase, key):
    assert key in [concept.key for concept in concepts_named(phrase)]


@pytest.mark.parametrize(
    ("header", "key"),
    [
        ("无税金额", "amount"),
        ("稅前盈餘", "pretax_profit"),
        ("Discount Given", "discount_amount"),
        ("Vacant WTE", "fte"),
        ("SYSBP", "systolic"),
        ("开机率", "rate"),  # not 机率, a probability
    ],
)
def test_a_header_names_its_measure(header, key):
    assert read_header(header).measure.concept.key == key


@pytest.mark.parametrize(
    ("header", "key"),
    [("Bidder", "bidder"), ("Issuer", "issuer"), ("Directorate", "department"), ("統一編號", "tax_number")],
)
def test_a_header_names_its_label(header, key):
    assert read_header(header).label.concept.key == key


def test_payment_volume_leaves_out_failed_payments(table, value):
    payments = table({"amount": [10.5, 20.0, 40.0], "status": ["succeeded", "failed", "succeeded"]})
    assert value(payments, "TPV") == 50.5
