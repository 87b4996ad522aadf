"""Turn a question about a table into a Query and a chart style, or into a question back."""

from data_agent.planning.questions.clarify import clarify
from data_agent.planning.questions.parse import Question, parse_question
from data_agent.planning.questions.reading import Reading, read
from data_agent.planning.questions.terms import read_definition

__all__ = ["Question", "Reading", "clarify", "parse_question", "read", "read_definition"]
