"""The PDF writer: blocks are set as shapes, broken into pages, and painted."""
