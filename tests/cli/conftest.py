from tests.agent.conftest import add_tool, orders, orders_csv, plan

__all__ = ["add_tool", "orders", "orders_csv", "plan"]
