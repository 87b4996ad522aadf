"""Datasets, what their columns mean, and the queries that run on them."""
