"""The parts of a Query in plain words: its measures, groups and conditions."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from data_agent.language import Language, say
from data_agent.language.formats import format_cell, format_number, format_share
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import plain
from data_agent.tables.query.grouping import column_style
from data_agent.tables.query.spec import (
    AnyOf,
    Condition,
    DatePart,
    Filter,
    Group,
    Measure,
    Query,
    Test,
    Window,
)
from data_agent.tables.time.fiscal import end_months
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import timeline

_OPERATOR_KEYS = {"==": "is", "!=": "is", ">": "above", ">=": "at_least", "<": "below", "<=": "at_most"}
_DATE_KEYS = {"above": "after", "at_least": "from", "below": "before", "at_most": "until"}
_MAX_LISTED = 12
SpanNamer = Callable[[TimeSpan, Language], str]

_SAID = {"sum": r"total|总", "mean": r"average|avg|mean\b|平均"}


def names_function(name: str, function: str) -> bool:
    """Whether a name begins by saying it, so that a sentence must not: "total Total Complaints"."""
    return function in _SAID and bool(re.match(rf"(?i)\W*({_SAID[function]})", name))


def average_of(name: str, language: Language) -> str:
    return name if names_function(name, "mean") else say("query.measure_mean", language, column=name)


def describe_measure(measure: Measure, language: Language, dataset: Dataset | None = None) -> str:
    """Given the dataset, counts are of orders or customers, not of rows and ids."""
    if measure.name:
        return measure.name
    if dataset and (things := counted_things(dataset, measure, language)):
        return say("query.measure_records", language, records=things)
    if measure.column is None:
        return say("query.measure_rows", language)
    if names_function(measure.column, measure.function):
        return measure.column
    return say(
        f"query.measure_{measure.function}", language, column=measure.column, p=measure.percentile or 0
    )


def counted_things(dataset: Dataset, measure: Measure, language: Language) -> str | None:
    """What a count is of, where the card has a noun for it that fits nothing else."""
    card = dataset.card
    if measure.column is None:
        return None if card.counts else card.rows.say(language)
    if measure.function != "distinct":
        return None
    nouns = {entity.key: entity.many.say(language) for entity in card.entities}
    noun = nouns.get(measure.column)
    is_clear = list(nouns.values()).count(noun or "") == 1 and noun != card.rows.say(language)
    return card.rows.say(language) if measure.column == card.counts else noun if is_clear else None


def is_only_date(dataset: Dataset, name: str) -> bool:
    """With one date column, "by month" needs no name."""
    return dataset.date_names == [name]


def describe_unit(group: Group, language: Language) -> str:
    """Of a time group: "month", "fiscal year (Apr to Mar)"."""
    if group.first_month != 1:
        return say(f"calendar.grain_{group.grain}", language, **end_months(group.first_month, language))
    return say(f"query.part_{group.part}" if group.part else f"query.grain_{group.grain}", language)


def describe_group(group: Group, language: Language, dataset: Dataset | None = None) -> str:
    if group.name or not (group.part or group.grain):
        return group.label
    unit = describe_unit(group, language)
    if dataset and is_only_date(dataset, group.column):
        return unit
    return say("query.group_unit", language, column=group.column, unit=unit)


def describe_window(window: Window, of: str, language: Language) -> str:
    yearly = "_yearly" if window.year_on_year and window.kind in ("growth", "change") else ""
    return window.name or say(f"query.window_{window.kind}{yearly}", language, of=of, size=window.size)


def describe_part(part: DatePart, value: Any, language: Language) -> Any:
    """A weekday's or month's name. Other parts stay numbers."""
    if part not in ("weekday", "month", "quarter", "weekend"):
        return value
    names = say(f"query.names_{part}", language).split("|")
    by_number = dict(enumerate(names, start=0 if part == "weekend" else 1))
    return by_number.get(value, value)


def describe_span(span: TimeSpan, language: Language) -> str:
    name, dates = span.describe(language), span.dates(language)
    return dates if name == dates else say("query.named_span", language, name=name, dates=dates)


def describe_filters(
    dataset: Dataset,
    filters: Sequence[Filter | Test],
    language: Language,
    title: Callable[[str], str] = str,
    name_span: SpanNamer = TimeSpan.describe,
) -> str:
    """ "channel is Online and revenue is above 1,000", or nothing for no filters."""
    parts = []
    for item in filters:
        if isinstance(item, AnyOf):
            either = say("query.or", language).join(
                describe_filters(dataset, b, language, title, name_span) for b in item.any_of
            )
            parts.append(f"({either})" if len(filters) > 1 else either)
        else:
            parts.append(_describe_test(dataset, item, language, title, name_span))
    return say("query.and", language).join(parts)


def _describe_test(
    dataset: Dataset, test: Test, language: Language, title: Callable[[str], str], name_span: SpanNamer
) -> str:
    if isinstance(test, Condition) and test.among:
        return _describe_among(dataset, test, test.among, language)
    known = test.column in dataset.names  # a condition on groups names a column of the result
    style = column_style(dataset, test.column) if known and not test.part else "label" if test.part else None

    def shown(value: Any) -> str:
        if test.part:
            return str(describe_part(test.part, value, language))
        if isinstance(value, float) and style != "share" and round(value, 2) != value and test.value == value:
            return f"{value:,}"  # a threshold is given as it was asked
        return value if isinstance(value, str) else format_cell(plain(value), style, language)

    key = _OPERATOR_KEYS.get(test.op, test.op)
    if style == "time":
        key = _DATE_KEYS.get(key, key)
    value = shown(test.value)
    if test.op == "during" and test.period and known:
        value = name_span(timeline(dataset, test.column).resolve(test.period), language)
    elif test.op == "between" and test.values:
        value = say("query.range", language, low=shown(test.values[0]), high=shown(test.values[-1]))
    elif test.op == "in":
        listed = [*map(shown, test.values[:_MAX_LISTED]), *["…"] * (len(test.values) > _MAX_LISTED)]
        value = say("query.or", language).join(listed)
    elif test.other_column:
        value = title(test.other_column)
    elif benchmark := getattr(test, "against", None):
        measure = Measure(
            **benchmark.model_dump(exclude={"where", "column"}), column=title(benchmark.column or test.column)
        )
        value = scoped(describe_measure(measure, language), dataset, benchmark.where, language)
    column = describe_group(Group(column=title(test.column), part=test.part), language)
    negated = "not_" if test.excludes else ""
    return say(f"query.test_{negated}{key}", language, column=column, value=value)


def _describe_among(dataset: Dataset, test: Condition, inner: Query, language: Language) -> str:
    from data_agent.tables.wording.render import render  # which itself describes conditions

    key = "query.among" if inner.limit == 1 or inner.place else "query.among_many"
    return say(key + "_not" * test.negate, language, groups=render(dataset, inner, language, as_groups=True))


def scoped(subject: str, dataset: Dataset, filters: Sequence[Filter | Test], language: Language) -> str:
    return qualified(
        subject, "where", filters, partial(describe_filters, dataset, language=language), language
    )


def qualified(
    subject: str, key: str, filters: Sequence[Any], describe: Callable[[list[Any]], str], language: Language
) -> str:
    """ "In the top region" is no clause, and so follows those that "where" opens."""
    picks = [item for item in filters if isinstance(item, Condition) and item.among]
    for message, items in ((key, [item for item in filters if item not in picks]), ("picked", picks)):
        if items:
            subject = say(f"query.{message}", language, subject=subject, filters=describe(items))
    return subject


def sentence(text: str, dataset: Dataset) -> str:
    """Begin with a capital, unless that would respell a column's name."""
    return text if any(text.startswith(name) for name in dataset.names) else text[:1].upper() + text[1:]


def describe_limit(query: Query) -> str:
    """How many rows it keeps: "5" or "10.0%"."""
    return format_number(query.limit) if query.limit else format_share(query.limit_share)
