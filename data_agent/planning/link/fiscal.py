"""Find a request's fiscal years and quarters, and the month in which it says that they start."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from data_agent.language import Message
from data_agent.language.date_names import may_be_a_year, month_number, small_number
from data_agent.planning.link.calendar_words import SCORE, Claim, patterns, refusal
from data_agent.planning.link.spans import Option, Span
from data_agent.tables.dataset import Dataset
from data_agent.tables.time.fiscal import (
    FiscalYear,
    YearName,
    fiscal_column,
    fiscal_labels,
    known_fiscal_year,
)
from data_agent.tables.time.periods import Period

_TIMED = ("unit.year", "unit.quarter", "unit.month", "every", "period", "half", "prior", "average.year")


@dataclass(frozen=True)
class _Phrase:
    kind: str  # an outer group of the pattern
    found: re.Match[str]
    start: int
    end: int
    first_month: int | None = None  # as stated beside it
    first_year: int | None = None  # of "the year ending March 2024"


def fiscal_claims(
    text: str, dataset: Dataset | None, others: Sequence[Claim], earlier: int
) -> Iterator[Claim]:
    """`others` are the words' other meanings, and `earlier` is the last question's first month."""
    phrases = [phrase for found in patterns("phrase")[0].finditer(text) if (phrase := _phrase(found))]
    if not phrases:
        return
    stated = (phrase.first_month for phrase in phrases if phrase.first_month)
    reader = _Reader(text, dataset, next(stated, earlier if earlier != 1 else None))
    for phrase in phrases:
        if _is_a_remark(phrase, text, phrases, others):
            opening = patterns("remark")[0].search(text, 0, phrase.start)
            span = Span("filler", value=reader.year, score=SCORE) if reader.has_dates else reader.refusal()
            yield Claim(opening.start() if opening else phrase.start, phrase.end, span)
        else:
            span = reader.meaning(phrase)
            if span.kind == "value" and _bounds_a_range(phrase, text, others):
                span = refusal(Message.of("calendar.name_each"))
            yield Claim(phrase.start, phrase.end, span)
    if reader.year is None and any(phrase.kind in ("named", "year") for phrase in phrases):
        # Beside the table's own fiscal year, "Q2" would be read as April to June.
        labelled = {(other.start, other.end) for other in others if other.span.kind == "value"}
        for other in others:
            is_part = other.span.kind == "half" or (other.span.kind == "period" and other.span.value.quarter)
            if is_part and (other.start, other.end) not in labelled:
                yield replace(other, span=reader.refusal())


def _phrase(found: re.Match[str]) -> _Phrase | None:
    """With what is said beside it of its months. An ordinary "year" is one only if something is."""
    text, kind = found.string, found.lastgroup or ""
    bare = _Phrase(kind, found, *found.span())
    beside = (
        *(pattern.match(text, found.end()) for pattern in patterns("after")),
        *(pattern.search(text, 0, found.start()) for pattern in patterns("before")),
    )
    is_numbered = kind == "plain" and text[: found.start()][-1:] in tuple("0123456789今去前明")
    for said in filter(None, () if is_numbered or kind.startswith("calendar") else beside):
        parts = said.groupdict()
        first, last = (month_number(parts.get(end) or "") for end in ("first", "last"))
        month, year = first or (last or 0) % 12 + 1, int(parts.get("year") or 0)
        # "By year starting in April 2023" says from when, and "FY24 April to June" for which months.
        is_since = year and first and kind != "named" and _follows("in_use", text, found.start())
        if not is_since and (last is None or last % 12 + 1 == month):
            first_year = year - (not first and month > 1) if year else None
            start, end = min(bare.start, said.start()), max(bare.end, said.end())
            return _Phrase("year" if kind == "plain" else kind, found, start, end, month, first_year)
    return None if kind == "plain" else bare


def _follows(pattern: str, text: str, start: int) -> bool:
    return bool(patterns(pattern)[0].search(text, 0, start))


def _is_a_remark(phrase: _Phrase, text: str, phrases: Sequence[_Phrase], others: Sequence[Claim]) -> bool:
    """As in "revenue by quarter, our year starts in April": it only says how other words are meant."""
    if phrase.kind != "year" or not phrase.first_month or phrase.first_year:
        return False
    if _follows("in_use", text, phrase.start) or _follows("counted", text, phrase.start):
        return False
    outside = (other.span for other in others if other.end <= phrase.start or other.start >= phrase.end)
    return len(phrases) > 1 or any(
        span.is_a(*_TIMED) or (span.kind == "number" and may_be_a_year(span.value)) for span in outside
    )


def _bounds_a_range(phrase: _Phrase, text: str, others: Sequence[Claim]) -> bool:
    """As in "since FY23". A label would keep that year alone."""
    start, end = len(text[: phrase.start].rstrip()), len(text) - len(text[phrase.end :].lstrip())
    return any(
        (other.end == start and other.span.is_a("edge", "between"))
        or (other.start == end and other.span.is_a("since", "edge", "to", "dash"))
        for other in others
    )


class _Reader:
    def __init__(self, text: str, dataset: Dataset | None, stated: int | None) -> None:
        self.text, self.dataset = text, dataset
        self.has_dates = bool(dataset and any(column.type == "datetime" for column in dataset.columns))
        known = known_fiscal_year(dataset) if dataset and self.has_dates else None
        self.year = known
        if stated and self.has_dates and not (known and known.first_month == stated):
            self.year = FiscalYear(stated)
        # The table's own column stands unless the request counts its years some other way.
        self.column = fiscal_column(dataset) if dataset and self.year == known else None

    @property
    def column_is_the_time(self) -> bool:
        """Whether periods go by the table's own fiscal year, as they do by any lone column of years."""
        if not self.dataset or self.has_dates:
            return False
        years = [(column.name, column.type) for column in self.dataset.columns if column.meaning == "year"]
        return years == [(self.column, "integer")]

    def refusal(self) -> Span:
        if self.dataset and not self.has_dates:
            return refusal(Message.of("calendar.no_dates", table=self.dataset.name))
        return refusal(Message.of("calendar.no_first_month"))

    def meaning(self, phrase: _Phrase) -> Span:
        if phrase.kind.startswith("calendar"):
            return Span("unit", phrase.kind.partition("_")[2], FiscalYear(1), score=SCORE)
        if phrase.kind == "other":
            return refusal(Message.of("calendar.years_and_quarters"))
        if phrase.kind == "named":
            return self._named(YearName.of(phrase.found["after"] or phrase.found["before"]))
        if phrase.kind == "year" and self.column and not phrase.first_year:
            if not _follows("counted", self.text, phrase.start):
                return Span("column", options=(Option(self.column),))
            if self.column_is_the_time:
                return Span("unit", "year", score=SCORE)
        return self._dated(phrase, self.year) if self.year else self.refusal()

    def _named(self, name: YearName | None) -> Span:
        if name is None:
            return refusal(Message.of("query.bad_period"))
        if self.year:
            return Span("period", "year", self.year.named(name), score=SCORE)
        if self.column_is_the_time and not name.is_end:
            return Span("period", "year", Period.of_months(name.year, 1, 12), score=SCORE)
        own = fiscal_labels(self.dataset) if self.dataset and self.column else {}
        # Whether "2023/24" is the column's 2023 or its 2024 is not known.
        labels = tuple(
            label for label, its in own.items() if its.year == name.year and its.is_end >= name.is_end
        )
        return Span("value", options=(Option(str(self.column), 1.0, labels),)) if labels else self.refusal()

    def _dated(self, phrase: _Phrase, year: FiscalYear) -> Span:
        month = year.first_month
        if phrase.first_year and phrase.kind == "year":
            return Span("period", "year", Period.of_months(phrase.first_year, month, 12, month), score=SCORE)
        if phrase.kind == "to_date":
            period = Period(unit="year", anchor="this", to_date=True, year_start=month)
        elif phrase.kind == "numbered":
            quarter = small_number(phrase.found["digit"] or phrase.found["numeral"])
            period = Period(quarter=quarter, year_start=month)
        else:
            return Span("unit", phrase.kind, year, score=SCORE)
        return Span("period", value=period, score=SCORE)
