import numpy as np
import pandas as pd
import pytest

from data_agent.core.plan import Plan
from data_agent.planning.builtin import plan_request
from data_agent.planning.context import PlanningContext
from data_agent.tables.roles import make_dataset
from data_agent.tables.workspace import Workspace


class Talk:
    """Plans each request after the one before, as a conversation does."""

    def __init__(self, *tables):
        self.workspace = Workspace(sources={table.name: table for table in tables})
        self.previous, self.terms = None, {}

    def __call__(self, request):
        result = plan_request(request, PlanningContext(self.workspace, self.previous, self.terms))
        if isinstance(result, Plan):
            self.terms |= result.terms
            self.previous = result if len(result.steps) > 1 else self.previous
        return result

    def tools(self, request):
        return [step.tool for step in self(request).steps]

    def args(self, request, tool):
        """Of the last step that uses this tool."""
        plan = self(request)
        assert isinstance(plan, Plan), plan.reason
        return [step.args for step in plan.steps if step.tool == tool][-1]


@pytest.fixture(scope="session")
def talk_about():
    return Talk


@pytest.fixture(scope="session")
def shop():
    rng, rows = np.random.default_rng(0), 900
    frame = pd.DataFrame(
        {
            "order_id": np.arange(1000, 1000 + rows),
            "order_date": rng.choice(pd.date_range("2023-01-01", "2025-12-31"), rows),
            "customer_id": rng.choice([f"C{number}" for number in range(200)], rows),
            "region": rng.choice(["North", "South", "West"], rows),
            "channel": rng.choice(["Online", "Store"], rows),
            "quantity": rng.integers(1, 30, rows),
            "unit_price": rng.uniform(5, 90, rows).round(2),
            "discount": rng.choice([0, 0.1, 0.2], rows),
            "rating": rng.choice([1, 2, 3, 4, 5, np.nan], rows),
        }
    )
    frame["revenue"] = (frame.quantity * frame.unit_price * (1 - frame.discount)).round(2)
    return make_dataset(frame, "orders")


@pytest.fixture
def talk(shop):
    return Talk(shop)
