"""A figure that is right as arithmetic, but would mislead, is qualified or left out."""

import numpy as np
import pandas as pd

from tests.analysis.planted import unasked
from tests.analysis.test_findings import DAYS, of_kind, sales, search
from tests.analysis.test_main_points import texts


def test_a_count_that_nearly_all_reach_is_no_step():
    seen = np.random.default_rng(0).integers(50_000, 90_000, 40)
    frame = pd.DataFrame({"impressions": seen, "video views": seen * 98 // 100, "clicks": seen // 25})
    assert not unasked("funnel", frame)
    (found, *_) = unasked("funnel", frame.assign(orders=seen // 500))
    assert found.facts["counts"] == [seen.sum(), (seen // 25).sum(), (seen // 500).sum()]


def test_a_figure_that_is_merely_near_a_target_is_not_its_outturn():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"target": random.integers(90, 100, 60), "pulse": random.integers(80, 99, 60)})
    assert not unasked("budget", frame)
    assert unasked("budget", frame.rename(columns={"pulse": "actual"}))


def test_a_spectator_is_given_no_advice():
    frame = sales(pace=1.3 ** (np.arange(len(DAYS)) / 365))[["date", "revenue"]]
    assert any(finding.recommendation for finding in search(frame).findings)
    games = frame.assign(rebounds=frame.pop("revenue").round())
    assert of_kind(search(games), "trend")
    assert not any(finding.recommendation for finding in search(games).findings)
