"""The graph that runs a Plan, and the conversations around it."""
