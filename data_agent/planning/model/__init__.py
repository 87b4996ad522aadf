"""The model planner: it chooses tools and words the reply, and computes nothing."""
