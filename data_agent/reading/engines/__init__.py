"""Sources beyond one file in memory: databases, DuckDB for large files, and Spark."""
