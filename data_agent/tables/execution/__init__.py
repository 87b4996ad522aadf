"""The stages that `tables.evaluate` takes a Query through."""
