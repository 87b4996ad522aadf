"""What goes with an outcome, and experiments."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.proportion import proportions_ztest, samplesize_proportions_2indep_onetail

from data_agent import Conversation
from data_agent.analysis.stats.additive_model import area_under_curve
from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Plan, Step
from tests.analysis.planted import banner_test, beehives, records, run, shuffled, unasked

HIVES = beehives()


@pytest.fixture(scope="module")
def hives():
    return run("drivers", HIVES)


def test_drivers_are_the_planted_ones_and_not_their_echo(hives):
    assert sorted(hives.facts["drivers"]) == ["forage", "mite_load"]


def test_a_column_that_restates_the_outcome_is_left_out_and_named(hives):
    assert hives.facts["left_out"] == ["swept_on"]
    assert "swept_on" in hives.notes[0]


def test_what_may_follow_the_outcome_is_told_apart_and_not_ranked():
    random = np.random.default_rng(0)
    plan = random.choice(["Monthly", "Annual"], 3000)
    left = random.random(3000) < np.where(plan == "Monthly", 0.3, 0.1)
    offer = random.random(3000) < np.where(left, 0.75, 0.06)
    table = pd.DataFrame({"plan": plan, "offer": offer, "churned": left})
    outcome = run("drivers", table)
    assert (outcome.facts["drivers"], outcome.facts["left_out"]) == (["plan"], ["offer"])
    assert f"{left[offer].mean():.1%} where offer" in outcome.answer
    assert run("drivers", table, target="churned", columns=["plan", "offer"]).facts["drivers"][0] == "offer"


def test_effects_agree_with_a_logistic_regression(hives):
    rows = HIVES.assign(y=(HIVES["swarmed_off"] == "Yes") * 1, moor=(HIVES["forage"] == "moor") * 1)
    model, moor = smf.logit("y ~ moor + mite_load", rows).fit(disp=0), rows[rows["moor"] == 1]
    table = records(hives.table).set_index("Driver")
    effect = (model.predict(moor) - model.predict(moor.assign(moor=0))).mean()
    assert table["Effect (points)"]["forage"] == pytest.approx(100 * effect, abs=0.5)
    assert table["Effect of one more"]["mite_load"] == pytest.approx(
        100 * model.get_margeff().margeff[1], abs=0.3
    )
    assert table.loc["forage"].iloc[2] == pytest.approx(moor["y"].mean())
    truth = stats.mannwhitneyu(*(model.predict(rows[rows["y"] == y]) for y in (1, 0)))
    auc = truth.statistic / rows["y"].sum() / (1 - rows["y"]).sum()
    assert area_under_curve(rows["y"].to_numpy(), model.predict(rows)) == pytest.approx(auc)
    assert hives.facts["auc"] == pytest.approx(auc, abs=0.04)


def test_open_cases_are_listed_by_risk():
    listed = records(run("drivers", HIVES, method="risk").table)
    assert set(listed["hive_id"]) == set(HIVES.loc[HIVES["swarmed_off"] == "No", "hive_id"])
    assert listed["Chance"].is_monotonic_decreasing
    assert set(listed["forage"][:20]) == {"moor"}


def test_what_sets_a_number_is_given_in_its_own_units():
    yields = (
        20
        + 3 * HIVES["hum"]
        + 8 * (HIVES["paint"] == "bare")
        + np.random.default_rng(0).normal(0, 9, len(HIVES))
    )
    table = records(run("drivers", HIVES.assign(honey=yields), target="honey").table).set_index("Driver")
    assert list(table.index) == ["hum", "paint"]
    assert table["Effect of one more"]["hum"] == pytest.approx(3, abs=0.15)
    assert table["Effect"]["paint"] == pytest.approx(8, abs=1)


def test_shuffled_columns_drive_nothing():
    outcomes = [run("drivers", shuffled(HIVES[:800], seed), target="swarmed_off") for seed in range(10)]
    assert sum(bool(outcome.findings) for outcome in outcomes) <= 1


def test_an_outcome_with_many_labels_is_asked_about():
    with pytest.raises(DataAgentError, match="Which value"):
        run("drivers", HIVES, target="forage")


def test_an_experiment_counts_people_and_not_their_events():
    events = banner_test()
    people = events.assign(tapped=events["deed"] == "tap").groupby(["leg", "cookie_id"])["tapped"].max()
    cells = people.groupby("leg").agg(["sum", "size", "mean"])
    (finding,) = unasked("experiment", events)
    assert (finding.facts["verdict"], finding.facts["arm"]) == ("better", "amber")
    assert [finding.facts["value"], finding.facts["control_value"]] == pytest.approx(cells["mean"].tolist())
    assert finding.facts["p_value"] == pytest.approx(proportions_ztest(cells["sum"], cells["size"])[1])
    low, high = finding.facts["interval"]
    assert low < 0.5 < high


def test_a_small_experiment_is_too_early_and_says_how_many_more():
    counts = pd.DataFrame({"leg": ["control", "amber"], "visitors": [1000, 1000], "purchases": [100, 112]})
    facts = run("experiment", counts).facts
    each = samplesize_proportions_2indep_onetail(0.012, 0.1, 0.8, alternative="two-sided")
    assert facts["verdict"] == "too_early"
    assert facts["more_needed"] == pytest.approx(2 * each - 2000, rel=0.02)


def test_means_are_compared_by_welchs_test():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"leg": ["control", "amber"] * 200, "dwell": random.normal([10, 9] * 200, [1, 3] * 200)}
    )
    facts = run("experiment", rows).facts
    expected = stats.ttest_ind(rows["dwell"][::2], rows["dwell"][1::2], equal_var=False)
    assert (facts["verdict"], facts["p_value"]) == ("lower", pytest.approx(expected.pvalue))


def test_equal_arms_have_no_winner():
    assert run("experiment", banner_test(rates=(0.1, 0.1))).facts["verdict"] == "too_early"


def test_shuffled_arms_seldom_have_a_winner():
    events = banner_test(1500)
    legs = events.groupby("cookie_id")[["leg"]].first()
    dealt = [shuffled(legs, seed)["leg"].set_axis(legs.index) for seed in range(20)]
    found = [unasked("experiment", events.assign(leg=events["cookie_id"].map(leg)))[0] for leg in dealt]
    assert unasked("experiment", events)[0].facts["verdict"] == "better"
    assert sum(finding.facts["verdict"] != "too_early" for finding in found) <= 2  # one is expected, at 5%
    assert unasked("experiment", shuffled(events)) == []


def test_a_lopsided_split_and_people_in_both_arms_are_reported():
    events = banner_test()
    events = events[(events["leg"] == "control") | (events["cookie_id"] % 5 > 0)]
    strays = events[events["leg"] == "amber"].drop_duplicates("cookie_id").head(7).assign(leg="control")
    outcome = run("experiment", pd.concat([events, strays]))
    assert outcome.findings[1].facts["split_p_value"] < 0.001
    assert any(note.startswith("7 ") for note in outcome.notes)


def test_a_department_called_quality_control_is_no_experiment():
    assert unasked("experiment", HIVES.replace({"paint": {"bare": "Quality control"}})) == []


def test_each_group_gets_its_own_drivers_and_its_own_rows():
    outcome = run("drivers", HIVES, target="swarmed_off", by=["paint"], columns=["forage"])
    assert set(records(outcome.table)["paint"]) == {"green", "white", "bare"}
    assert {test["column"] for test in outcome.findings[0].rows["filters"]} == {"paint", "forage"}
    assert run("drivers", HIVES, target="swarmed_off", by=["paint"], columns=["hum"]).table is None


def test_a_long_list_of_cases_comes_as_a_file():
    args = {"analysis": "drivers", "method": "risk"}
    steps = [
        Step(id="load", tool="load_dataset"),
        Step(id="risk", tool="statistical_analysis", args=args, needs=["load"]),
    ]
    reply = Conversation(HIVES).run(Plan(steps=steps))
    listed = pd.read_csv(BytesIO(reply.file(reply.files[0])))
    assert (len(reply.table.rows), len(listed)) == (100, (HIVES["swarmed_off"] == "No").sum())
