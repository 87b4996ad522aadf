"""What a plan can call: a module per tool, with its `Arguments` and its `run`."""
