"""The data that every layer shares: plans, results, charts, errors and settings."""
