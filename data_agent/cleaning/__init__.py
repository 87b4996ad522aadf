"""Logged, reversible changes to a Dataset."""
