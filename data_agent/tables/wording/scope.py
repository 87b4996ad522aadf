"""A query's filters in the few words that suit a sentence or a title: "for Online in Q3 2025"."""

from collections.abc import Sequence

from data_agent.language import Language, join_words, say
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.spec import AnyOf, Condition, Filter
from data_agent.tables.time.timeline import timeline
from data_agent.tables.wording.describe import describe_filters, describe_span, is_only_date, scoped

_MOST_NAMED = 4


def within_scope(subject: str, dataset: Dataset, filters: Sequence[Filter], language: Language) -> str:
    """`subject`, narrowed by every one of the filters. The full form is `describe_filters`."""
    phrases: dict[str, list[str]] = {"for": [], "excluding": [], "in": []}
    rest = []
    for item in filters:
        if periods := _periods(dataset, item, language):
            phrases["in"].append(join_words(periods, language))
        elif isinstance(item, Condition) and (labels := _labels(dataset, item)):
            excluded = item.excludes
            phrases["excluding" if excluded else "for"].append(join_words(labels, language))
        else:
            rest.append(item)
    for key, parts in phrases.items():
        if parts:
            subject = say(f"answer.scope_{key}", language, subject=subject, scope=" × ".join(parts))
    return scoped(subject, dataset, rest, language)


def name_of_rows(dataset: Dataset, filters: Sequence[Filter], language: Language) -> str:
    """ "Online", "Q3 2025", or else the conditions in full."""
    if (
        len(filters) == 1
        and isinstance(test := filters[0], Condition)
        and not test.negate
        and test.op != "!="
    ) and (names := _periods(dataset, test, language) or _labels(dataset, test)):
        return join_words(names, language)
    return describe_filters(dataset, filters, language)


def _periods(dataset: Dataset, item: Filter, language: Language) -> list[str]:
    branches = item.any_of if isinstance(item, AnyOf) else [[item]]
    names = []
    for test, *more in filter(None, branches):
        if (
            more
            or test.negate
            or test.op != "during"
            or not test.period
            or not is_only_date(dataset, test.column)
        ):
            return []
        span = timeline(dataset, test.column).resolve(test.period)
        needs_dates = test.period.unit or span.fiscal_unit
        names.append(describe_span(span, language) if needs_dates else span.describe(language))
    return names if len(names) == len(branches) else []


def _labels(dataset: Dataset, test: Condition) -> list[str]:
    """Labels that speak for themselves. "Yes", "M" and "3" need their column's name."""
    if test.column not in dataset.names or test.op not in ("==", "!=", "in") or test.part:
        return []
    if test.against or test.among:
        return []
    column, values = dataset.column(test.column), test.values if test.op == "in" else [test.value]
    labels = [value for value in values if isinstance(value, str)]
    telling = all(len(label.encode()) > 3 and label[0].isalpha() for label in labels)
    named = column.type == "text" and column.meaning and column.meaning != "flag"
    alone = sum(other.meaning == column.meaning for other in dataset.columns) == 1
    return labels if named and alone and telling and len(labels) == len(values) <= _MOST_NAMED else []
