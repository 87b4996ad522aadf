"""A period beside a usual one, which is the average of the like periods just before it."""

from data_agent.language import say
from data_agent.planning.scope import Scope
from data_agent.planning.tasks.analysis_options import take_directions
from data_agent.planning.tasks.calls import Call, as_json
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.draft import PlanDraft
from data_agent.planning.tasks.periods import left_out
from data_agent.planning.tasks.verb import Verb
from data_agent.planning.tasks.words import Words
from data_agent.tables.formulas.expression import quotient
from data_agent.tables.query.spec import Condition, Formula, Measure, Query
from data_agent.tables.roles import default_function, main_measure
from data_agent.tables.time.dates import shift
from data_agent.tables.time.periods import Grain, Period
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import timeline

_PERIODS_AVERAGED: dict[Grain, int] = {"day": 28, "week": 8, "month": 6, "quarter": 4}


def read_against_usual(clause: Clause, draft: PlanDraft) -> list[Call]:
    words, language = USUAL.words(clause), clause.language
    take_directions(words)
    words.take("difference", "share", "or")
    reading = words.read("filters", "periods", "measures", "columns")
    measure, date = _measure(reading, words), reading.date or ""
    asked, unit, count = _periods(reading, words)
    usual = TimeSpan(shift(asked.start, unit, -count), asked.start)

    subject = measure.column or say("tasks.rows", language)
    now, before = (f"{subject} ({span.describe(language)})" for span in (asked, usual))
    typical, gap, ratio = (
        say(f"tasks.{key}", language, name=subject) for key in ("usual", "gap", "times_usual")
    )

    def during(period: Period, name: str) -> Measure:
        where = [Condition(column=date, op="during", period=period)]
        return measure.model_copy(update={"name": name, "where": where})

    formulas = {
        typical: f"`{before}` / {1 if measure.function == 'mean' else count}",
        gap: f"`{now}` - `{typical}`",
        ratio: quotient(now, typical),
    }
    query = Query(
        filters=reading.filters,
        measures=[during(reading.periods[0], now), during(usual.as_period(), before)],
        formulas=[Formula(name=name, expression=text) for name, text in formulas.items()],
        select=[now, *formulas],
    )
    assumes = say(f"tasks.usual_{unit}", language, count=count, span=usual.describe(language))
    return [Call("query", {"query": as_json(query)}, assumes=assumes)]


def _measure(reading: Scope, words: Words) -> Measure:
    columns = [words.dataset.column(name) for name in reading.columns if name in words.dataset.names]
    if not (columns or reading.measures or reading.find("table")):
        columns = list(filter(None, [main_measure(words.dataset)]))
    implied = [Measure(function=default_function(column), column=column.name) for column in columns]
    measure, *others = [*reading.measures, *implied] or [Measure()]
    if others or measure.where or measure.function not in ("sum", "count", "mean"):
        raise words.unclear("cannot_use_measures", text=words.text)
    return measure


def _periods(reading: Scope, words: Words) -> tuple[TimeSpan, Grain, int]:
    """The period asked about, its unit, and how many whole ones before it the data has."""
    if len(reading.periods) != 1 or not reading.date or left_out(reading.filters):
        raise words.unclear("usual_period")
    line = timeline(words.dataset, reading.date)
    asked = line.resolve(reading.periods[0])
    unit = next((unit for unit in _PERIODS_AVERAGED if asked.is_one(unit)), None)
    if unit is None or asked.partial or words.take_variant("usual") not in (None, unit):
        raise words.unclear("usual_period")
    for count in range(_PERIODS_AVERAGED[unit], 1, -1):
        if shift(asked.start, unit, -count) >= line.reach.start:
            return asked, unit, count
    raise words.unclear("usual_history")


USUAL = Verb("usual", read_against_usual, ("usual", "how"), ("usual", "performance"))
