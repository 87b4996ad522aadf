"""Work out a table's card."""

from dataclasses import replace

from data_agent.glossary import concepts, is_a
from data_agent.glossary.families import family_of
from data_agent.meaning.binding import bound_metrics
from data_agent.meaning.card import Card, ColumnCard, Metric
from data_agent.meaning.columns import describe_columns
from data_agent.meaning.context import CardContext
from data_agent.meaning.corrections import correct_card, correct_columns, corrections_of
from data_agent.meaning.counts import count_metrics, duration_metrics
from data_agent.meaning.durations import find_durations
from data_agent.meaning.entities import find_entities
from data_agent.meaning.events import find_events
from data_agent.meaning.evidence import TableEvidence
from data_agent.meaning.ledgers import ledger_metrics
from data_agent.meaning.logs import per_case
from data_agent.meaning.measures import column_metric, measure_metrics
from data_agent.meaning.names import many
from data_agent.meaning.outcomes import favourable_metrics, outcome_claim, rate_metrics
from data_agent.meaning.ranking import ranked, with_standard_words
from data_agent.meaning.ratios import find_ratios
from data_agent.meaning.rows import find_row
from data_agent.meaning.series import series_metrics
from data_agent.tables.dataset import Dataset
from data_agent.tables.roles import main_date


def card_of(dataset: Dataset) -> Card:
    """Cleaning and filtering keep the card of the table as read, so they never change what it is about."""
    return dataset.memo("card", lambda: _inherited(dataset) or _describe(dataset))


def _inherited(dataset: Dataset) -> Card | None:
    parent = dataset.parent
    if parent is None or parent.source.corrections != dataset.source.corrections:
        return None
    kept = {(column.name, column.role, column.nature) for column in dataset.columns}
    if any((column.name, column.role, column.nature) not in kept for column in parent.columns):
        return None
    card = card_of(parent)
    added = describe_columns(
        TableEvidence(dataset), [c for c in dataset.columns if c.name not in card.columns]
    )
    if not added:
        return card
    taken = {metric.measures[0].column for metric in card.metrics}
    metrics = [column_metric(c) for c in added.values() if c.aggregate and c.name not in taken]
    return card.model_copy(update={"columns": card.columns | added, "metrics": [*card.metrics, *metrics]})


def _describe(dataset: Dataset) -> Card:
    evidence = TableEvidence(dataset)
    corrections = corrections_of(dataset)
    columns = correct_columns(describe_columns(evidence, list(dataset.columns)), corrections)
    settled = {name for name, fix in corrections.columns.items() if fix.aggregate}
    ratios = {name: ratio for name, ratio in find_ratios(evidence, columns).items() if name not in settled}
    columns |= {name: columns[name].model_copy(update={"aggregate": "ratio"}) for name in ratios}
    date, period = _times(evidence, columns)
    entities = find_entities(evidence, columns)
    happenings = find_events(evidence, columns)
    shown = [h.event.concept for h in happenings if h.event.when and h.strength > 0.8 and not h.is_absence]
    row = find_row(evidence, columns, entities, date or period, shown)
    if row.logged and row.logged not in entities:
        entities = [row.logged, *entities]
    context = CardContext(evidence, columns, row, entities, happenings)
    if count := context.lone_count:
        columns[count.name] = count.model_copy(update={"concept": "quantity"})
        context = CardContext(evidence, columns, row, entities, happenings)
    durations = find_durations(evidence, columns, date)
    made = [*ledger_metrics(context), *series_metrics(context), *measure_metrics(context, ratios)]
    standard = list(bound_metrics(context))
    candidates = [
        *(replace(candidate, metric=with_standard_words(candidate.metric)) for candidate in made),
        *standard,
        *rate_metrics(context, standard),
        *favourable_metrics(context),
        *duration_metrics(context, durations),
        *count_metrics(context),
    ]
    metrics = ranked(evidence, (c for c in candidates if not _pools_sides(context, c.metric)))
    card = Card(
        row=row.name,
        rows=many(row.name),
        row_concept=row.concept,
        is_summary=row.is_series,
        counts=row.counts,
        date=date,
        period=period,
        columns=columns,
        entities=entities,
        events=[
            happening.event.model_copy(update={"is_outcome": outcome_claim(context, happening) >= 1})
            for happening in context.happenings
            if not happening.is_implied
        ],
        durations=durations,
        derived=context.derived,
        metrics=[per_case(context, metric) for metric in metrics],
    )
    return correct_card(card, corrections, dataset)


def _pools_sides(context: CardContext, metric: Metric) -> bool:
    """Income is never added to costs."""
    return any(m.column in context.sided and not m.where for m in metric.measures) and any(
        context.columns[name].money for name in metric.columns
    )


def _times(evidence: TableEvidence, columns: dict[str, ColumnCard]) -> tuple[str | None, str | None]:
    """The main date, or else the label that stands in for one."""
    date = main_date(evidence.dataset)
    is_chosen = date is not None and date.name == evidence.dataset.source.corrections.get("date")
    if date and (is_chosen or not _describes_only(evidence, columns[date.name])):
        return date.name, None
    periods = [column for column in columns.values() if _is_a_period(evidence, column)]
    first = min(periods, key=lambda column: not is_a(column.concept, "year"), default=None)
    return None, first.name if first else None


def _describes_only(evidence: TableEvidence, date: ColumnCard) -> bool:
    """A birthday or a last review says something of a row, and does not place it in time."""
    is_latest = "last" in evidence.headers[date.name].words or "最近" in date.name
    is_list = any(evidence.is_unique(column.name) for column in evidence.dataset.with_role("id"))
    return date.concept == "birth" or (is_latest and is_list)


def _dates_the_row(key: str) -> bool:
    return key in ("reported", "units_sold") or (
        concepts()[key].kind == "event" and family_of(concepts()[key]) == "date"
    )


def _is_a_period(evidence: TableEvidence, column: ColumnCard) -> bool:
    """A fiscal year places a row in time. "Year built" does not, nor a "work year" of "3-5 years"."""
    header = evidence.headers[column.name]
    is_recurring = is_a(column.concept, "weekday", "hour", "day_of_month")
    if column.role != "category" or not is_a(column.concept, "period") or is_recurring:
        return False
    named = header.label or (header.event if header.event and header.event.concept.key == "date" else None)
    is_of_an_event = any(
        concepts()[key].kind in ("event", "measure") and not _dates_the_row(key) for key in column.qualifiers
    )
    # In a list of companies, "IPO year" describes each one.
    most_others = (
        0
        if any(map(evidence.is_unique, list(evidence.dataset.names)[:2])) and "fiscal" not in header.words
        else 1
    )
    most_others += any(map(_dates_the_row, column.qualifiers))
    is_own = (
        (len(header.others(named)) <= most_others and not is_of_an_event)
        if named
        else len(header.words) == 1 and not column.qualifiers
    )
    values = evidence.rows[column.name].dropna().head(20).astype(str)
    holds_years = column.concept != "year" or bool(values.str.contains(r"\d{4}|(?i:fy) ?\d\d").any())
    return is_own and holds_years and evidence.facts[column.name].distinct > 1
