"""The count of rows and of each entity, and the mean of each duration."""

from collections.abc import Iterator

from data_agent.glossary import concepts_named, is_a
from data_agent.glossary.families import listed
from data_agent.meaning.card import ROW_COUNT, Duration, Entity, Metric
from data_agent.meaning.context import Candidate, CardContext
from data_agent.meaning.evidence import known
from data_agent.meaning.names import many, worded
from data_agent.tables.query.spec import Measure

_ROW_COUNT_SCORE = 1.6  # what a measure must beat to lead


def duration_metrics(context: CardContext, durations: list[Duration]) -> Iterator[Candidate]:
    for at, duration in enumerate(durations):
        is_done = listed(context.columns[duration.end].concept, "fulfilments")
        metric = Metric(
            name=worded("average", name=duration.name),
            measures=[Measure(function="mean", column=duration.formula.name)],
            derive=[duration.formula],
            key=None if at else "duration",
            columns=[duration.start, duration.end],
            unit=duration.unit,
            good="low" if is_done else None,
        )
        yield Candidate(metric, 1.3 if is_done and not at else 0.5 - at / 20)


def count_metrics(context: CardContext) -> Iterator[Candidate]:
    row, logged = context.row, context.row.logged
    name = worded("count_of", many=logged.many if logged else many(row.name))
    columns = [row.counts] if row.counts else []
    metric = Metric(
        name=name,
        measures=[context.count([])],
        key=ROW_COUNT,
        columns=columns,
        style="count",
        additive=not columns,
    )
    # Days and groups are where figures were written down, and nobody counts them.
    yield Candidate(
        metric, -2 if row.is_series else _ROW_COUNT_SCORE if row.is_named else _unnamed_claim(context)
    )
    for entity in context.entities:
        if (
            _is_worth_counting(context, entity)
            and entity is not logged
            and context.evidence.facts[entity.key].distinct > 1
        ):
            counted = next((c.key for c in concepts_named(entity.many.en) if c.kind == "measure"), None)
            metric = Metric(
                name=worded("count_of", many=entity.many),
                measures=[Measure(function="distinct", column=entity.key)],
                key=None if counted and context.column(counted) else counted,
                columns=[entity.key],
                style="count",
            )
            yield Candidate(metric, 1.1 if is_a(entity.concept, "order", "customer", "invoice") else 0.2)


def _is_worth_counting(context: CardContext, entity: Entity) -> bool:
    """A status code counts nothing, and a second key of the rows only repeats their count."""
    concept = known(entity.concept)
    return not (entity.is_row or entity.concept == "order_line") and (
        concept.kind == "entity" if concept else context.evidence.facts[entity.key].distinct > 20
    )


def _unnamed_claim(context: CardContext) -> float:
    """A table that is a few labels and one or two figures is about those figures."""
    if not context.measures:  # its flags are all the figures it has
        return 0.35 if len(context.columns) <= 5 else 1.2
    adds_up = any(column.aggregate == "sum" for column in context.measures)
    return 0.5 if len(context.measures) <= 2 and (adds_up or len(context.columns) <= 5) else 1.2
