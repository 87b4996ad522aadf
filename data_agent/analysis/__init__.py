"""Statistics and findings, computed on the small results of queries."""
