"""Ask about a table in English or Chinese; get computed answers, charts and a report."""
