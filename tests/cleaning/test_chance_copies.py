"""Identical rows lower the quality score only where chance does not explain them."""

import numpy as np
import pandas as pd
import pytest

import data_agent
from data_agent.cleaning.clean import clean
from data_agent.cleaning.quality import assess


def survey(random):
    mood = random.normal(4, 1, 400)
    return {f"q{n}": (mood + random.normal(0, 0.5, 400)).round().clip(1, 5) for n in range(1, 9)}


def measurements(random):
    height = random.normal(170, 9, 900)
    weight = height - 100 + random.normal(0, 6, 900)
    return {"sex": random.choice(["F", "M"], 900), "height": height.round(), "weight": weight.round()}


@pytest.mark.parametrize("make", [survey, measurements])
def test_coarse_records_that_look_alike_are_no_fault(make):
    frame = pd.DataFrame(make(np.random.default_rng(1)))
    cleaned = clean(data_agent.load(frame))
    assert cleaned.repeats.identical == frame.duplicated().sum() > 50
    assert assess(cleaned).score == 100
    said = data_agent.analyze(frame, "can I trust this data?").answer
    assert "to be expected" in said and "remove duplicates" not in said.lower()


@pytest.mark.parametrize(("copies", "score"), [(25, 95.2), (500, 50)])
def test_fine_records_entered_twice_lower_the_score(copies, score):
    random = np.random.default_rng(2)
    frame = pd.DataFrame(
        {
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 200, 500), "D"),
            "region": random.choice(["N", "S"], 500),
            "amount": random.gamma(2, 50, 500).round(2),
        }
    )
    assert (
        assess(clean(data_agent.load(pd.concat([frame, frame[:copies]], ignore_index=True)))).score == score
    )
