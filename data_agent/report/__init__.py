"""One document model, and its PDF, HTML and Word writers."""
