"""Surveys, free text and segments."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.spatial.distance import cdist

from data_agent.analysis.layouts.questions import leaning
from data_agent.analysis.specialists import specialist_findings
from data_agent.analysis.stats.clusters import silhouette_of
from data_agent.tables.roles import make_dataset
from tests.analysis.planted import AGREEMENT, campers, growers, records, run, shuffled, unasked

CAMPERS = campers()
SCORE = CAMPERS["Would you recommend the site?"]
NET = 100 * ((SCORE >= 9) * 1 - (SCORE <= 6))
ITEMS = ["The showers were hot", "The shop was stocked", "The paths were lit"]


def test_a_survey_leads_with_nps_then_its_segments_and_its_driver():
    nps, segments, driver = unasked("survey", CAMPERS)
    assert nps.facts["nps"] == pytest.approx(NET.mean())
    assert nps.facts["interval"] == pytest.approx(NET.mean() + np.array([-1.96, 1.96]) * NET.sem(), abs=0.2)
    assert segments.facts["best_nps"] == pytest.approx(NET[CAMPERS["pitch"] == "yurt"].mean())
    steps = CAMPERS[ITEMS].map(AGREEMENT.index)
    assert driver.facts["drivers"] == ITEMS[:2]
    assert driver.facts["effects"] == pytest.approx(
        sm.OLS(SCORE, sm.add_constant(steps)).fit().params[1:3].tolist(), abs=0.02
    )


def test_a_shuffled_survey_has_no_segments_and_no_drivers():
    split = [found for found in unasked("survey", shuffled(CAMPERS)) if {"by", "drivers"} & set(found.facts)]
    assert [(found.kind, found.text.endswith("could be chance.")) for found in split] == [
        ("distribution", True)
    ]


def test_scales_are_drawn_in_their_own_order_and_leave_out_non_answers():
    frame = CAMPERS.assign(**{ITEMS[0]: CAMPERS[ITEMS[0]].mask(CAMPERS.index < 100, "Don't know")})
    (finding,) = run("survey", frame, method="scales").findings
    assert [series.name for series in finding.chart.series] == AGREEMENT
    assert min(finding.facts["top_two"].values()) > 0.3
    assert CAMPERS[ITEMS[0]][100:].isin(AGREEMENT[3:]).mean() in finding.facts["top_two"].values()


@pytest.mark.parametrize(
    "answers",
    [
        "Very dissatisfied, Somewhat dissatisfied, Neither, Somewhat satisfied, Very satisfied",
        "Not at all likely, Not very likely, Likely, Extremely likely",
        "Terrible, Poor, Fair, Good, Very good, Excellent",
        "Never, Rarely, Sometimes, Often, Always",
        "非常不满意, 不满意, 不太满意, 一般, 比较满意, 满意, 非常满意",
        "很差, 较差, 一般, 较好, 很好",
    ],
)
def test_answers_are_ordered_by_their_wording(answers):
    assert (np.diff([leaning(answer) for answer in answers.split(", ")]) > 0).all()


def test_several_answers_count_the_same_in_one_cell_or_across_columns():
    ticks = CAMPERS["kit"].dropna().str.get_dummies(";")
    across = pd.DataFrame({f"Kit used [{name}]": np.where(ticks[name], name, None) for name in ticks})
    for frame in (CAMPERS, across):
        assert run("survey", frame, method="options").facts["options"] == pytest.approx(
            ticks.mean().to_dict()
        )


def test_a_theme_is_a_phrase_with_its_count_and_its_link_to_the_score():
    (finding,) = unasked("themes", CAMPERS)
    row = records(finding.evidence).set_index("Theme").loc["too many biting midges"]
    bitten = CAMPERS["Anything else?"].str.contains("midges")
    assert (row.iloc[0], row.iloc[2]) == (bitten.sum(), pytest.approx(SCORE[bitten].mean()))
    assert "biting midges” is mentioned" in finding.text
    assert run("themes", shuffled(CAMPERS)).facts["linked"] == []


def test_chinese_themes_are_words_and_not_characters():
    texts = [
        "物流太慢了",
        "我觉得物流太慢，等了一周",
        "客服态度很好",
        "包装破损了",
        "东西不错，但是物流太慢",
    ] * 8
    facts = run("themes", pd.DataFrame({"留言": texts, "n": range(40)}), "zh", columns=["留言"]).facts
    assert (facts["themes"][0], facts["counts"][0]) == ("物流太慢", 24)


def test_valuable_customers_who_went_quiet_are_found_and_listed():
    frame = growers()
    (finding,) = unasked("segments", frame)
    quiet = frame[frame["customer_id"] < "C005"]
    assert finding.facts["values"]["at_risk"] == pytest.approx(quiet["revenue"].sum())
    listed = records(run("segments", frame).details[0])
    assert set(listed.loc[listed["Segment"] == "Valuable, gone quiet", "customer_id"]) == set(
        quiet["customer_id"]
    )
    assert unasked("segments", shuffled(frame)) == []


def test_clusters_are_recovered_and_described_but_not_in_one_cloud():
    random, centres = np.random.default_rng(0), np.array([[0, 0, 0], [6, 6, 0], [0, 6, 6]])
    frame = pd.DataFrame(
        20 + centres.repeat([150, 100, 50], axis=0) + random.normal(size=(300, 3)),
        columns=["wing", "beak", "tail"],
    )
    outcome = run("segments", frame)
    assert outcome.facts["sizes"] == [150, 100, 50]
    assert "high tail" in outcome.answer.splitlines()[-1]
    cloud = pd.DataFrame(
        np.exp(random.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 300)), columns=["wing", "beak"]
    )
    assert run("segments", cloud).answer.startswith("There are no clear groups")
    assert not run("segments", shuffled(frame)).facts["clear"]


def test_the_silhouette_is_as_defined():
    points, members = np.array([[0.0], [1], [5], [7]]), np.array([0, 0, 1, 1])
    own, other = (
        np.array([1, 1, 2, 2]),
        np.r_[cdist(points[:2], points[2:]).mean(1), cdist(points[2:], points[:2]).mean(1)],
    )
    assert silhouette_of(points, members) == pytest.approx(np.mean(1 - own / other))


def test_a_report_on_a_survey_does_not_split_its_answers_by_each_other():
    found = run("findings", CAMPERS).findings
    searched = [one for one in found if one.kind not in ("summary", "survey", "themes") and one.chart]
    assert "showers" in " ".join(one.text for one in found)
    assert not {one.chart.columns[0] for one in searched} & {*ITEMS, "kit", "Anything else?"}


def test_one_finding_leads_a_survey_and_noise_has_none():
    found = specialist_findings(make_dataset(CAMPERS, "t"), "zh")
    assert [finding.kind for finding in found] == ["survey"] * 3 + ["themes"]
    assert ["leads" in finding.facts for finding in found] == [True, False, False, False]
    assert all(one.chart and one.evidence and one.rows and one.facts["columns"] for one in found)
    assert specialist_findings(make_dataset(shuffled(growers()), "t"), "en") == []


def test_a_scale_of_unknown_direction_is_not_called_good_and_gets_no_advice():
    noise, queues, heat = np.random.default_rng(0).integers(1, 6, (3, 300))
    answers = {"noise": noise, "queues": queues, "heat": heat, "overall strain": (2 * noise + queues) // 3}
    driver, scales = run("survey", pd.DataFrame(answers)).findings
    assert (driver.facts["drivers"][0], driver.recommendation) == ("noise", "")
    assert "highest answers" in scales.title and "best" not in scales.title + scales.chart.title
    liked = pd.DataFrame(answers).rename(columns={"overall strain": "overall satisfaction"})
    assert "noise" in run("survey", liked).findings[0].recommendation


@pytest.mark.parametrize(
    ("header", "is_nps"), [("pain score", False), ("stress rating", False), ("rating", True)]
)
def test_a_scale_of_something_else_from_0_to_10_has_no_promoters(header, is_nps):
    answers = pd.DataFrame({"response_id": range(110), header: np.arange(110) % 11})
    assert any("nps" in finding.facts for finding in unasked("survey", answers)) is is_nps
