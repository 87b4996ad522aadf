"""Results as phrases and tables."""
