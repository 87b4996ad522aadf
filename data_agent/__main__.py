"""`python -m data_agent` is the `data-agent` command."""

from data_agent.cli import program

raise SystemExit(program())
