"""Reports: one document model, written as PDF, HTML or Word."""
