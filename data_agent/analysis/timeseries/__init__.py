"""A measure over time: its events, steps, cycles and projection."""
