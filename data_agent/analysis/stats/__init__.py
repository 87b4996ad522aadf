"""Tests and models, as numbers with no wording."""
