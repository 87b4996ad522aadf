"""The parts of the open search that `findings` runs."""
