"""Join numbers, months and words such as "last" into periods. The rules are the same in both languages."""

from data_agent.planning.link import date_words
from data_agent.planning.link.calendars import fiscal_year_of
from data_agent.planning.link.spans import Build, Span, rewrite
from data_agent.planning.link.stretches import Stretches
from data_agent.planning.link.table_calendar import TableCalendar
from data_agent.planning.link.weeks import Weeks
from data_agent.tables.dataset import Dataset


def join_periods(spans: list[Span], dataset: Dataset | None) -> None:
    year = fiscal_year_of(spans)
    calendar = TableCalendar(dataset, year.first_month if year else 1)
    stretches = Stretches(calendar.fixed)
    rules: list[tuple[str, Build]] = [
        ("period:period", calendar.in_its_years),
        ("n:number s:filler|unit.decade", date_words.decade),
        ("n:number unit:unit.year?", date_words.year_number),
        ("a:number operator./|dash b:number operator./|dash year:period.year", date_words.slashed),
        ("n:number unit:unit.month", date_words.chinese_month),
        ("month:period n:number unit.day?", date_words.day_of_month),
        ("n:number month:period", date_words.day_of_month),
        ("a:period joint:to|dash n:number unit.day?", date_words.later_that_month),
        ("n:number joint:to|dash|and b:period", date_words.earlier_that_month),
        ("named:period year:period.year", calendar.dated),
        ("year:period named:period", calendar.dated),
        ("period:period? part:part_of_month", calendar.part_of_month),
        ("n:number.ordinal", calendar.day_of_its_month),
        *stretches.within_rules(),
        ("word:relative|place.last|most.high n:number? unit:unit", date_words.relative),
        ("word:relative n:number.months", date_words.relative),
        ("n:number unit:unit ago", date_words.ago),
        ("period:period", calendar.in_its_years),
        *Weeks(spans, calendar.year_of, calendar.fixed).rules(),
        ("year:period named:period", calendar.dated),
        ("named:period comma:comma? year:period", calendar.dated),
        ("half:half of period:period", calendar.half_of),
        ("year:period half:half", calendar.half),
        ("half:half year:period?", calendar.half),
        ("year:period.year", calendar.as_remarked),
        ("year:period black_friday", calendar.black_friday),
        ("black_friday year:period?", calendar.black_friday),
        ("unit.week period:period", calendar.week_of),
        ("period:period again.same? unit.week", calendar.week_of),
        ("period:period to_date", date_words.to_date),
        ("to_date period:period", date_words.to_date),
        ("between:between? a:period joint:to|dash|and|edge.until b:period", calendar.range),
        ("a:period joint:and|or|comma|versus|than b:period", calendar.pair),
        *stretches.ending_rules(),
        ("edge:edge period:period", calendar.edge),
        ("in.from? period:period edge:since|bound", calendar.edge),
        ("a:period comma? and? b:period", calendar.both_edges),
    ]
    for pattern, build in rules:
        rewrite(spans, pattern, build)
