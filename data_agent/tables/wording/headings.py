"""What the columns of a query's result are called, in a table and in a sentence alike."""

from collections.abc import Callable

from data_agent.language import Language
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.execution.comparison import compared_formulas
from data_agent.tables.query.spec import Query
from data_agent.tables.wording.describe import describe_group, describe_measure, describe_window


def column_titles(
    dataset: Dataset, query: Query, language: Language, compared: Callable[[str], dict[str, str]]
) -> dict[str, str]:
    """By label. From a figure's title, `compared` gives those of its comparison's columns, by suffix."""
    figures = {measure.label: describe_measure(measure, language, dataset) for measure in query.measures}
    figures |= {formula.name: formula.name for formula in compared_formulas(query)}
    titles = {group.label: describe_group(group, language, dataset) for group in query.groups} | figures
    for label, title in figures.items():
        titles |= {label + suffix: text for suffix, text in compared(title).items()}
    for window in query.windows:
        titles[window.label] = describe_window(window, titles.get(window.of, window.of), language)
    return titles
