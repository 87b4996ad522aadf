"""What the open search says can be taken at its word: units, points, single rows and hidden causes."""

import numpy as np
import pandas as pd
import pytest

from data_agent.analysis import findings
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.stats.association import associations
from data_agent.analysis.wording.association import association_words
from data_agent.analysis.wording.phrases import spoken
from data_agent.reading.load import load
from data_agent.report.kpis import kpi_card
from data_agent.tables.roles import make_dataset

MONTHS = pd.date_range("2023-01-01", periods=24, freq="MS")


def search(frame, language="en", units=None):
    dataset = make_dataset(pd.DataFrame(frame), "table", units=units or {})
    return findings.run(dataset, AnalysisRequest(), language)


def saying(outcome, words):
    return [finding for finding in outcome.findings if words in finding.text]


def test_the_lowest_group_of_a_sentence_is_the_lowest_of_its_chart():
    levels = {"Oslo": (150, 200), "Lima": (90, 60), "Rome": (85, 60), "Pune": (40, 30), "Baku": (10, 3)}
    rows = [(city, pay + at % 7 * 5) for city, (pay, count) in levels.items() for at in range(count)]
    frame = pd.DataFrame(rows, columns=["city", "score"])
    frame["score"] += np.random.default_rng(0).normal(0, 15, len(frame))
    (found,) = saying(search(frame), "Small groups aside, it is lowest where city is Pune")
    assert found.chart.series[0].x == ["Oslo", "Lima", "Rome", "Pune"]


@pytest.mark.parametrize(
    ("header", "unit", "language", "worded"),
    [
        ("hours worked", "000 Hours", "en", "2.4M hours"),
        ("revenue", "$m", "en", "$2.4B"),
        ("revenue (USD millions)", None, "en", "2.4B USD"),
        ("revenue (in thousands)", None, "en", "2.4M"),
        ("销售额(亿元)", None, "zh", "2,400亿元"),
        ("销量(千克)", None, "zh", "2,400"),
        ("sales", "Number", "en", "2,400"),
        ("sales", "m", "en", "2,400 m"),
        ("sales (per thousand)", None, "en", "200"),
    ],
)
def test_a_stated_scale_is_applied_in_the_headline_and_key_figures(header, unit, language, worded):
    outcome = search({"date": MONTHS, header: [100.0] * 12 + [200.0] * 12}, language, unit and {header: unit})
    assert worded in outcome.findings[0].text
    assert kpi_card(outcome.kpis[0], language).value == worded


def test_cells_that_carry_their_scale_are_not_scaled_twice(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("城市,销售额(万元)\n甲,1.2万\n乙,3万\n", encoding="utf-8")
    assert "合计4.2万。" in findings.run(load(path), AnalysisRequest(), "zh").findings[0].text


def test_a_percentage_moves_by_points():
    outcome = search({"date": MONTHS, "growth (%)": [11.1] * 12 + [8.3] * 12})
    card = kpi_card(outcome.kpis[0], "en")
    assert (card.value, card.change) == ("8.30%", "▼ 2.8 points")
    assert "fell by 2.80 points" in outcome.findings[0].text
    assert "25.2%" not in outcome.answer


def test_no_yearly_growth_is_given_across_skipped_years():
    years = pd.date_range("2000-01-01", periods=80, freq="QS")
    noise = np.random.default_rng(0).normal(0, 1, 80)
    (trend,) = saying(search({"date": years, "sales": 100 * 1.01 ** np.arange(80) + noise}), "a year")
    rates = [row[2] for row in trend.evidence.rows]
    assert rates[:2] == [None, None]
    assert rates[2:] == pytest.approx([0.04] * 6, abs=0.01)


def test_a_giant_row_is_told_and_so_is_what_leans_on_it():
    frame = pd.DataFrame({"region": ["North", "South", "East"] * 100, "revenue": [9.0, 10, 11, 10] * 75})
    assert not saying(search(frame), "A single")
    frame.loc[0, "revenue"] = 1009
    giant, leader = saying(search(frame), "A single")
    assert giant.facts["share"] == pytest.approx(1009 / 4000)
    assert leader.facts["segment"] == {"region": "North"}
    assert "50.4% of the revenue behind this" in leader.text


def test_interleaved_counters_are_not_averaged_and_an_hour_has_no_seasons():
    rng, pid = np.random.default_rng(0), np.arange(200) % 2
    counters = {name: rng.integers(1, 9, 200).cumsum() for name in ("requests", "hits", "bytes", "calls")}
    counters["calls"] += pid * 5000
    times = pd.date_range("2024-01-01", periods=200, freq="10s")
    outcome = search({"time": times, "worker id": pid + 700, **counters})
    assert [kpi.label for kpi in outcome.kpis if "calls" in kpi.label] == []
    assert "requests went up by" in outcome.findings[0].text
    assert [limit for limit in outcome.limits if "two years" in limit or "four weeks" in limit] == [
        "It covers under four weeks, which may not be typical of other times."
    ]


def test_profit_that_lags_sales_is_in_the_headline():
    frame = {"date": MONTHS, "sales": [100.0] * 12 + [130.0] * 12, "profit": [20.0] * 12 + [21.0] * 12}
    assert "Profit rose 5.0%, so the margin went from 20.0% to 16.2%." in search(frame).findings[0].text


@pytest.mark.parametrize(("seniors", "rise", "is_mix"), [(80, 0, True), (20, 30, False)])
def test_an_average_that_rose_by_mix_says_so(seniors, rise, is_mix):
    rows = [(2023, "Senior", 100.0)] * 20 + [(2023, "Junior", 50.0)] * 80
    rows += [(2024, "Senior", 100.0 + rise)] * seniors + [(2024, "Junior", 50.0 + rise)] * (100 - seniors)
    text = search(pd.DataFrame(rows, columns=["year", "grade", "salary"])).findings[0].text
    assert "rose 50.0%" in text
    assert ("mix of grade" in text and "like for like, it was unchanged" in text) == is_mix


def test_a_rated_list_leads_with_its_rating_and_names_the_best():
    titles = [f"The {'x' * (at % 9)} tale of {at} nights" for at in range(80)]
    outcome = search(
        {"film": titles, "rating": np.linspace(9.5, 6, 80), "votes": np.arange(80) % 7 * 90 + 50}
    )
    assert outcome.kpis[0].label == "Average rating"
    assert saying(outcome, f"At the top by rating are {titles[0]} (9.50)")


def test_answers_that_go_together_are_told_once():
    rng = np.random.default_rng(0)
    first = rng.random(600) < 0.5
    frame = {"Do you run?": first, "Do you swim?": rng.random(600) < np.where(first, 0.5, 0.2)}
    (link,) = search(frame).findings[1:]
    assert "run" in link.text and "swim" in link.text


def test_line_break_tags_read_as_spaces():
    assert spoken("Pick one: <br><BR/>A or B") == "Pick one: A or B"


def test_an_interval_has_two_different_ends():
    rng = np.random.default_rng(0)
    height = rng.normal(size=20_000)
    frame = pd.DataFrame({"height": height, "weight": height + rng.normal(0, 0.4, 20_000)})
    (link,) = associations(make_dataset(frame, "table"), ["height", "weight"])
    low, _, high = association_words(link, "en")["figures"].split("interval ")[1].split(",")[0].split()
    assert float(low) < link.coefficient < float(high)


def test_a_header_that_says_average_is_not_told_so_again():
    wards = ["North", "South"] * 100
    charges = [900 + 500 * (ward == "North") + at % 13 * 9.5 for at, ward in enumerate(wards)]
    answer = search({"Ward": wards, "Average Price": charges}).answer.lower()
    assert "north" in answer
    assert "average average" not in answer
