"""Many rows from one customer are not that many pieces of evidence."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from data_agent.tables.roles import make_dataset
from tests.analysis.planted import records, run


def visits(seed, members=30, likeness=1, gap=0):
    """Twenty rows each. A member keeps one plan, and has a level of their own in each figure."""
    random, who = np.random.default_rng(seed), np.repeat(np.arange(members), 20)
    score, minutes = likeness * random.normal(size=(2, members))[:, who] + random.normal(size=(2, len(who)))
    return pd.DataFrame(
        {
            "customer_id": [f"C{number:03}" for number in who],
            "plan": np.where(who % 2, "Basic", "Pro"),
            "score": 50 + 5 * (score + gap * (who % 2)),
            "minutes": 30 + 4 * minutes,
        }
    )


def difference(frame, column="score", by="plan"):
    return run("difference", frame, columns=[column], by=[by])


@pytest.mark.parametrize("key", ["customer_id", "patient", "name", "email", "subject", "zorp", "学生"])
def test_a_gap_between_groups_is_judged_as_their_members_own_means_would_judge_it(key):
    frame = visits(0)
    means = frame.groupby(["plan", "customer_id"])["score"].mean()
    by_row = stats.ttest_ind(*(part for _, part in frame.groupby("plan")["score"])).pvalue
    by_member = stats.ttest_ind(means["Basic"], means["Pro"]).pvalue
    assert by_row < 0.05 < by_member
    outcome = difference(frame.rename(columns={"customer_id": key}))
    assert outcome.facts["p_value"] == pytest.approx(by_member, abs=0.005)
    assert f"same {key} are alike" in outcome.notes[-1]


def test_a_few_numbered_subjects_count_too():
    frame = visits(4, members=10)
    numbered = frame.assign(subject=frame["customer_id"].str[1:].astype(int)).drop(columns="customer_id")
    assert difference(numbered).facts["p_value"] == pytest.approx(difference(frame).facts["p_value"])


def test_rows_that_are_not_alike_keep_the_usual_test():
    frame = visits(0, likeness=0)
    usual = stats.ttest_ind(*(part for _, part in frame.groupby("plan")["score"]), equal_var=False)
    assert difference(frame).facts["p_value"] == pytest.approx(usual.pvalue)


def test_members_can_still_be_compared_with_each_other():
    frame = visits(0, members=6)
    usual = stats.f_oneway(*(part for _, part in frame.groupby("customer_id")["score"]))
    assert difference(frame, by="customer_id").facts["p_value"] == pytest.approx(usual.pvalue)


def test_a_real_gap_is_still_found():
    assert difference(visits(0, gap=2)).facts["p_value"] < 0.001


def test_a_slopes_error_is_the_true_one():
    """Half of each figure's variance is the member's own, so Moulton's factor is 1 + 19 × ½ × ½."""
    terms = records(run("regression", visits(2, members=100), target="score", columns=["minutes"]).table)
    assert terms.iloc[1, 2] == pytest.approx(5 / 4 * np.sqrt(5.75 / 2000), rel=0.1)


def test_an_experiment_on_a_few_stores_has_that_many_units():
    frame = visits(0, members=10).rename(columns={"customer_id": "store"})
    frame["variant"] = frame.pop("plan").map({"Basic": "control", "Pro": "treatment"})
    means = frame.groupby(["variant", "store"])["score"].mean()
    by_store = stats.ttest_ind(means["control"], means["treatment"], equal_var=False).pvalue
    assert run("experiment", frame, target="score").facts["p_value"] == pytest.approx(by_store)


def test_chance_is_seldom_taken_for_a_finding():
    alarms = []
    for seed in range(20):
        table = make_dataset(visits(seed), "t")
        banded = visits(seed).assign(band=lambda rows: np.where(rows["minutes"] > 30, "a", "b"))
        found = run("findings", table, target="score").findings
        alarms.append(
            [
                difference(table).facts["p_value"] < 0.05,
                difference(banded, "band").facts["p_value"] < 0.05,
                bool(run("correlation", table, columns=["score", "minutes"]).findings),
                bool(run("drivers", table, target="score").findings),
                any(one.kind in ("difference", "correlation") for one in found),
            ]
        )
    assert np.sum(alarms, axis=0).max() <= 3


@pytest.mark.parametrize(
    ("key", "count", "is_wider"), [("hotel", 4, False), ("hotel", 30, True), ("customer", 6, True)]
)
def test_a_few_sites_are_all_that_their_nps_describes(key, count, is_wider):
    random, who = np.random.default_rng(0), np.arange(900) % count
    scores = (6 + who % 4 + random.integers(-2, 3, 900)).clip(0, 10)
    answers = pd.DataFrame({key: [f"N{number}" for number in who], "How likely to recommend": scores})
    low, high = run("survey", answers).findings[0].facts["interval"]
    usual = 2 * 1.96 * stats.sem(100.0 * (scores >= 9) - 100 * (scores <= 6))
    assert high - low > 2 * usual if is_wider else high - low == pytest.approx(usual, rel=0.01)
