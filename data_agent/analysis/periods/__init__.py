"""One period against another: which two, their key figures, and what the change is made of."""
