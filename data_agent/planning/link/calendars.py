"""Fiscal years and time zones among a request's meanings, and the calendar that its words are in."""

from collections.abc import Sequence

from data_agent.language import Language, Message, say
from data_agent.planning.link.calendar_words import Claim, patterns
from data_agent.planning.link.fiscal import fiscal_claims
from data_agent.planning.link.lexicon import is_small
from data_agent.planning.link.sentence import Sentence
from data_agent.planning.link.spans import Found, Span
from data_agent.planning.link.text import fold
from data_agent.planning.link.weeks import week_claims
from data_agent.planning.link.zones import Clock, zone_claims
from data_agent.tables.dataset import Dataset
from data_agent.tables.time.fiscal import FiscalYear, end_months, fiscal_column
from data_agent.tables.time.periods import FISCAL_GRAINS

_MOST_CHARACTERS = 2000
_USUAL_FIRST_MONTHS = (1, 4, 7, 10)


def with_calendars(
    found: Sequence[Found], sentence: Sentence, dataset: Dataset | None, year_start: int
) -> list[Found]:
    """Such a phrase keeps no other meaning, so that "fiscal year" can never be read as just "year"."""
    tokens, text = sentence.tokens, fold(sentence.request)
    others = [Claim(tokens[start].start, tokens[end - 1].end, span) for start, end, span in found]
    claimed: list[Found] = []
    for claim in (
        *fiscal_claims(text, dataset, others, year_start),
        *zone_claims(text, dataset),
        *week_claims(text),
    ):
        inside = [at for at, token in enumerate(tokens) if claim.start <= token.start < claim.end]
        place = (inside[0], inside[-1] + 1, claim.span)
        is_taken = any(_overlap(place, earlier) for earlier in claimed)
        if not is_taken and not any(_outranks(other, place, sentence, dataset) for other in found):
            claimed.append(place)
    return [*(other for other in found if not any(_overlap(other, place) for place in claimed)), *claimed]


def speaks_of_calendars(request: str) -> bool:
    """Whether it may: this is looser than what the built-in planner reads, and suits a model."""
    return bool(patterns("any_calendar")[0].search(fold(request[:_MOST_CHARACTERS])))


def _overlap(one: Found, other: Found) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _outranks(other: Found, claim: Found, sentence: Sentence, dataset: Dataset | None) -> bool:
    """The table's own names come first: a column called "FY24 budget", or a label "Eastern Time"."""
    start, end, span = other
    is_in_a_header = span.kind == "column" and span.how == "part" and (start, end) == claim[:2]
    if is_in_a_header and any(token.kind == "number" for token in sentence.tokens[start:end]):
        return True  # the "FY24" of "FY24 budget"
    if not (span.is_a("column", "value", "quoted", "term") and span.how == "written" and not span.weak):
        return False
    if span.kind in ("column", "value") and dataset and span.column == fiscal_column(dataset):
        return False
    reaches_out = _overlap(other, claim) and (start < claim[0] or end > claim[1])
    # In "sales in PT", the label is all of the phrase but its "in".
    is_all = start >= claim[0] and end == claim[1] and all(map(is_small, sentence.words(claim[0], start)))
    return reaches_out or is_all


def fiscal_year_of(words: Sequence[Span]) -> FiscalYear | None:
    """What the request's years and quarters go by, if it says. A unit speaks before a period."""
    units = [word.value for word in words if isinstance(word.value, FiscalYear)]
    months = [word.value.year_start for word in words if word.kind == "period"]
    return next(iter([*units, *(FiscalYear(month) for month in months if month != 1)]), None)


def clock_of(words: Sequence[Span]) -> Clock | None:
    return next((word.value for word in words if isinstance(word.value, Clock)), None)


def completions(request: str, words: Sequence[Span], language: Language) -> list[str]:
    """The request with what these words lack: the order of a day and a month, or a year's first month."""
    for word in words:
        if isinstance(word.value, Message) and word.value.key == "calendar.two_dates":
            return [
                f"{request[: word.start]}{day}{request[word.end :]}" for day in word.value.values.values()
            ]
    if Message.of("calendar.no_first_month") not in [word.value for word in words]:
        return []
    asked = request.rstrip(" .?!。？！")
    return [
        say("calendar.with_first_month", language, request=asked, **end_months(month, language))
        for month in _USUAL_FIRST_MONTHS
    ]


def only_for_questions(words: Sequence[Span]) -> Span | None:
    """A word that only a Query can honour. An analysis takes fiscal periods, but groups by the calendar."""
    year = fiscal_year_of(words)
    is_fiscal = year is not None and year.first_month != 1
    return next(
        (
            word
            for word in words
            if isinstance(word.value, Clock)
            or (is_fiscal and word.is_a("unit", "every") and word.tag in FISCAL_GRAINS)
        ),
        None,
    )
