"""Questions that suit a table."""

from data_agent.core.plan import Plan
from data_agent.language import Language, say
from data_agent.tables.dataset import Dataset


def suggest(dataset: Dataset, language: Language, previous: Plan | None = None) -> list[str]:
    return [say("suggestions.report", language)]
