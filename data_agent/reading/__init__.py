"""Files and databases to a Dataset."""
