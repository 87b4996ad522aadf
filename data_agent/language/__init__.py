"""English and Chinese messages and vocabulary, kept as data files."""

from data_agent.language.catalogue import (
    Language,
    Message,
    detect_language,
    in_both,
    join_sentences,
    join_words,
    say,
    vocabulary,
)

__all__ = [
    "Language",
    "Message",
    "detect_language",
    "in_both",
    "join_sentences",
    "join_words",
    "say",
    "vocabulary",
]
