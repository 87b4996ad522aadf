"""A small table with every kind of column, and gaps, zeros and repeats in them."""

import numpy as np
import pandas as pd


def awkward_frame(rows=120):
    rng = np.random.default_rng(0)

    def gappy(values):
        return pd.Series(values).mask(rng.random(rows) < 0.1)

    day = pd.Timestamp("2023-11-20") + pd.to_timedelta(np.sort(rng.integers(0, 800 * 24, rows)), unit="h")
    return pd.DataFrame(
        {
            "order_id": [f"A{number:04}" for number in range(rows)],
            "day": day,
            "shipped": gappy(day.normalize() + pd.Timedelta(days=3)),
            "year": day.year,
            "customer": rng.choice([f"C{number}" for number in range(30)], rows),
            "region": gappy(rng.choice(["North", "South", "West", "north "], rows)),
            "产品": rng.choice(["茶", "咖啡"], rows),
            "quantity": rng.integers(0, 5, rows),
            "unit price": gappy(rng.uniform(1, 50, rows).round(2)),
            "revenue": gappy(rng.lognormal(4, 1, rows).round(2)),
            "profit": rng.normal(0, 20, rows).round(2),
            "balance": rng.integers(100, 200, rows),
            "fee": 5,
            "returned": gappy(rng.random(rows) < 0.3).astype("boolean"),
            "comment": gappy([f"a remark about order number {number}" for number in range(rows)]),
            "blank": np.nan,
        }
    )
