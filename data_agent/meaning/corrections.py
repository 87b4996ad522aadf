"""What a user, or a model, says that the card got wrong. It is checked, and then outranks everything else."""

from dataclasses import replace
from typing import Literal
from uuid import uuid4

from pydantic import Field

from data_agent.core.errors import DataAgentError
from data_agent.core.spec import Spec
from data_agent.glossary.concepts import Direction
from data_agent.language.text import list_choices
from data_agent.meaning.card import ROW_COUNT, Card, ColumnCard, Metric, Name, Style
from data_agent.meaning.names import many, same_in_both, worded
from data_agent.meaning.queries import metric_query
from data_agent.meaning.written import written_metric
from data_agent.tables.backends.frames import compact
from data_agent.tables.dataset import Column, Dataset, Role
from data_agent.tables.natures import NATURES
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.roles import infer_columns

_LONGEST_NAME = 60


class ColumnCorrection(Spec):
    role: Role | None = None
    aggregate: Literal["sum", "mean", "last", "increase"] | None = Field(
        None, description="How its rows combine. Giving one makes it a measure."
    )
    short: str | None = Field(
        None, min_length=1, max_length=_LONGEST_NAME, description="Its name in sentences."
    )
    good: Direction | None = Field(None, description="Whether high or low values are good.")


class AddedMetric(Spec):
    name: str = Field(min_length=1, max_length=_LONGEST_NAME)
    formula: str = Field(
        description="Of sum, mean, median, min, max, last, distinct and count, which may take a condition: "
        'sum(`unit price` * quantity) / distinct(order_id), or count(status = "Won") / count().'
    )
    style: Style = "number"
    good: Direction | None = None


class Corrections(Spec):
    """Whatever is left unset is worked out from the table."""

    row: str | None = Field(
        None, min_length=1, max_length=_LONGEST_NAME, description="What one row is, as a singular noun."
    )
    date: str | None = Field(None, description="The main date column.")
    lead: str | None = Field(None, description="The most important metric, by its name or its column's.")
    fiscal_start: int | None = Field(None, ge=1, le=12, description="The first month of the fiscal year.")
    columns: dict[str, ColumnCorrection] = {}
    metrics: list[AddedMetric] = Field([], max_length=50)

    def then(self, later: "Corrections") -> "Corrections":
        """These, with whatever `later` sets laid over them."""
        whole, more = self.model_dump(exclude_defaults=True), later.model_dump(exclude_defaults=True)
        columns = whole.get("columns", {})
        for name, fields in more.get("columns", {}).items():
            earlier = columns.get(name, {})
            # A later role or aggregate replaces both, which could otherwise contradict each other.
            replaced = ("role", "aggregate") if fields.keys() & {"role", "aggregate"} else ()
            columns[name] = {key: value for key, value in earlier.items() if key not in replaced} | fields
        metrics = {metric.name: metric for metric in (*self.metrics, *later.metrics)}
        return Corrections(**{**whole, **more, "columns": columns, "metrics": list(metrics.values())})


def corrections_of(dataset: Dataset) -> Corrections:
    return Corrections(**dataset.source.corrections)


def corrected(dataset: Dataset, corrections: Corrections) -> Dataset:
    """The same rows, with these corrections in place of any earlier ones. A bad one raises DataAgentError."""
    earlier = corrections_of(dataset)
    if corrections == earlier:
        return dataset
    source = dataset.source.model_copy(update={"corrections": corrections.model_dump(exclude_defaults=True)})
    columns = _columns(dataset, corrections, earlier)
    frame = compact(dataset.frame, columns)
    table = replace(dataset, frame=frame, columns=columns, source=source, id=uuid4().hex)
    if corrections.date and table.column(corrections.date).role != "date":
        choices = list_choices(column.name for column in table.with_role("date"))
        raise DataAgentError(
            "card.not_a_date" if choices else "card.no_dates", name=corrections.date, choices=choices
        )
    for added in corrections.metrics:
        run_query(table, metric_query(_added(added, table)))
    if corrections.lead and find_metric(table.card, corrections.lead) is None:
        choices = list_choices(metric.name.en for metric in table.card.metrics)
        raise DataAgentError("card.no_metric", name=corrections.lead, choices=choices)
    return table


def _columns(dataset: Dataset, corrections: Corrections, earlier: Corrections) -> tuple[Column, ...]:
    """Only the columns that are corrected, or no longer are, are worked out again."""
    roles = {}
    for name, fix in corrections.columns.items():
        dataset.column(name)
        if fix.aggregate and fix.role not in (None, "measure"):
            raise DataAgentError("card.aggregate_needs_measure", name=name)
        if role := NATURES.get(fix.aggregate) or fix.role:
            roles[name] = role
    redone = {*roles, *(name for name, fix in earlier.columns.items() if fix.role or fix.aggregate)}
    if not redone:
        return dataset.columns
    units = {column.name: column.unit for column in dataset.columns if column.unit}
    titles = dataset.source.titles(dataset.name)
    found = {c.name: c for c in infer_columns(dataset.frame, dataset.rows, units, roles, titles=titles)}
    for name in (name for name, fix in corrections.columns.items() if fix.aggregate):
        found[name] = found[name].model_copy(update={"once_per": None})
    return tuple(found[column.name] if column.name in redone else column for column in dataset.columns)


def correct_columns(columns: dict[str, ColumnCard], corrections: Corrections) -> dict[str, ColumnCard]:
    fixed = dict(columns)
    for name, fix in corrections.columns.items():
        if name in columns:
            short = same_in_both(fix.short) if fix.short else columns[name].short
            fixed[name] = columns[name].model_copy(
                update={"short": short, "good": fix.good or columns[name].good}
            )
    return fixed


def correct_card(card: Card, corrections: Corrections, dataset: Dataset) -> Card:
    """A correction whose column a later step dropped has nothing left to correct."""
    added = []
    for metric in corrections.metrics:
        try:
            added.append(_added(metric, dataset))
        except DataAgentError:
            continue
    if corrections.row:
        row = same_in_both(corrections.row)
        card = card.model_copy(update={"row": row, "rows": many(row)})
    taken = {metric.name.en for metric in added}
    kept = [_correct_metric(m, card, corrections) for m in card.metrics if not {m.name.en, m.name.zh} & taken]
    metrics = [*kept[:1], *added, *kept[1:]]
    card = card.model_copy(
        update={"metrics": metrics, "fiscal_start": corrections.fiscal_start or card.fiscal_start}
    )
    if lead := find_metric(card, corrections.lead or ""):
        return card.model_copy(
            update={"metrics": [lead, *(metric for metric in metrics if metric is not lead)]}
        )
    return card


def _correct_metric(metric: Metric, card: Card, corrections: Corrections) -> Metric:
    changes: dict[str, Name | Direction] = {}
    if metric.key == ROW_COUNT and corrections.row and not card.counts:
        changes["name"] = worded("count_of", many=card.rows)
    fix = corrections.columns.get(metric.columns[0]) if len(metric.columns) == 1 else None
    if fix and fix.good and not metric.measures[0].is_count:
        changes["good"] = fix.good
    return metric.model_copy(update=changes) if changes else metric


def _added(metric: AddedMetric, dataset: Dataset) -> Metric:
    written = written_metric(metric.name, metric.formula, dataset)
    return written.model_copy(update={"style": metric.style, "good": metric.good})


def find_metric(card: Card, name: str) -> Metric | None:
    """By its name in either language, else its key, its one column or another of its words."""
    sought = name.strip().casefold()
    for spellings in (
        lambda metric: (metric.name.en, metric.name.zh),
        lambda metric: (metric.key or "", *(metric.columns if len(metric.columns) == 1 else ())),
        lambda metric: metric.words,
    ):
        for metric in card.metrics:
            if sought and sought in (spelling.casefold() for spelling in spellings(metric)):
                return metric
    return None
