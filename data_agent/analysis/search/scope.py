"""What the open search looks at: the card's metrics, as the playbook for this kind of table has them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from data_agent.analysis.periods.contributions import timeless_segments
from data_agent.analysis.periods.review_periods import require_rows
from data_agent.analysis.periods.scorecard import counted, is_log_of_readings, is_still_open, with_companions
from data_agent.analysis.playbooks import Playbook, playbook_for
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.measures import bind, measured, mixed_units, quotient_of
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.study.subjects import date_column, studied_metrics, usual_date
from data_agent.analysis.wording.phrases import span_name
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding
from data_agent.glossary import is_a
from data_agent.glossary.headers import read_header
from data_agent.language import Language, say
from data_agent.meaning.card import Metric
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import labels, profile
from data_agent.tables.query.conditions import segment_filters
from data_agent.tables.query.snapshots import is_side_by_side
from data_agent.tables.query.spec import Condition, Filter, Measure
from data_agent.tables.query.subset import subset
from data_agent.tables.query.totals import total_filters, total_notes
from data_agent.tables.time.periods import Period
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import timeline

_MOST_SEGMENTS = 12
_MOST_QUESTIONS = 24
_MOST_ANSWERS = 12
_MOST_FOLLOWED = 3
_MOST_AVERAGED = 5
_STEADY_COVERAGE = 0.8
_MOST_AT_STAKE = 0.4
_OVERLAP = 1.05
_STEADY_ROWS = 0.25
_YEARS_OF_GROWTH = 4
_THIN_END = 0.2  # of the average period's rows; steady growth from nothing is just above it


@dataclass(frozen=True)
class SearchScope:
    metrics: list[StudiedMetric]  # the main one first
    followed: list[StudiedMetric]  # over time
    playbook: Playbook
    segments: list[str]
    asked_segments: list[str]
    questions: list[str]  # of a survey, or any table that is mostly labels
    filters: list[Filter]  # that pick its rows out of the table that was given
    notes: list[str]

    @property
    def main(self) -> StudiedMetric:
        return self.metrics[0]

    @property
    def dataset(self) -> Dataset:
        return self.main.table

    @property
    def total(self) -> StudiedMetric:
        """What segments have shares of."""
        main = self.main
        is_signed = main.known is not None and len(main.known.measures) > 1 and not main.is_a("profit")
        balances = main.measure.function == "last" and is_side_by_side(self.dataset)
        if (main.additive and not is_signed) or balances:
            return main
        # Beside an average salary, the bonuses are a side issue.
        others = [] if _is_average_amount(main) else self.metrics[1:4]
        amounts = (metric for metric in others if metric.is_takings and metric.own_column)
        # A ratio's own totals, such as the hours behind a rate of utilization.
        parts = (m for m in self.metrics[1:] if m.additive and m.own_column and m.columns[0] in main.columns)
        return next(chain(amounts, parts), counted(main))

    @property
    def averaged(self) -> list[StudiedMetric]:
        """Averages, rates and ratios, whose groups can be compared whatever their size."""
        others = [metric for metric in _searched(self.metrics) if quotient_of(metric.measure)]
        others = [metric for metric in others if metric is self.main or not is_still_open(metric)]
        if self.main.is_understood:  # then a gap in a mere trait of the rows is beside the point
            others = [m for m in others if m is self.main or m.good or (m.known and m.known.style == "money")]
        if self.main.date and not self.followed and self.dataset.card.row_concept is None:
            others = [metric for metric in others if metric is self.main]  # the rest only describe its places
        return [*filter(None, [None if self.dataset.card.is_summary else self.per_row]), *others][
            :_MOST_AVERAGED
        ]

    @property
    def per_row(self) -> StudiedMetric | None:
        """With no time to follow a total over, what matters is which rows have more of it."""
        column = self.main.own_column
        if self.main.date or column is None or self.main.measure.function != "sum":
            return None
        return self.main.of(Measure(function="mean", column=column.name))

    @property
    def statuses(self) -> list[str]:
        """Outcomes such as "returned" or "won"."""
        columns = self.dataset.card.columns
        return [name for name in self.segments if is_a(columns[name].concept, "status", "outcome")]

    def importance(self, metric: StudiedMetric) -> float:
        """What a finding about it counts for."""
        if metric.measure == self.main.measure or (self.playbook.follows == "arrivals" and metric.additive):
            return 1
        if metric.columns == self.main.columns:
            return 0.5
        if metric.measure == counted(self.main).measure:
            return self.playbook.aside / 2
        place = next((at for at, each in enumerate(self.metrics) if each.measure == metric.measure), 2)
        outcomes = {name for event in self.dataset.card.events if event.is_outcome for name in event.columns}
        is_outcome = (
            metric.is_rate
            and metric.good
            and not self.main.is_rate
            and (not metric.is_flag or outcomes & set(metric.columns))
        )
        # A list of jobs or of flats is counted, and read for its pay or its rents.
        is_outcome = is_outcome or (self.main.counts_rows and _is_average_amount(metric))
        return (0.6 if is_outcome else self.playbook.aside * (0.7 if metric.good else 0.08)) * 0.8 ** (
            place - 1
        )

    def weighted(self, metrics: Sequence[StudiedMetric], groups: Sequence[list[Finding]]) -> list[Finding]:
        """Each metric's findings, weighed by its importance."""
        weighed = []
        for metric, findings in zip(metrics, groups, strict=False):
            # Action is called for on the leading metric, and on an outcome that stands beside a total.
            is_outcome = self.main.additive and metric.good and metric.columns != self.main.columns
            is_actionable = metric.is_managed or metric.counts_rows
            is_advised = is_actionable and (metric.measure == self.main.measure or is_outcome)
            advice = {} if is_advised else {"recommendation": ""}
            weighed += [
                found.model_copy(update=advice) for found in scaled(findings, self.importance(metric))
            ]
        return weighed


def _is_average_amount(metric: StudiedMetric) -> bool:
    return metric.measure.function == "mean" and metric.known is not None and metric.known.style == "money"


def scaled(findings: Iterable[Finding], factor: float) -> list[Finding]:
    """Beyond a point, a larger move is no more worth telling: it is a small base."""
    return [
        found.model_copy(update={"weight": min(found.weight, _MOST_AT_STAKE) * factor}) for found in findings
    ]


def lead_metric(dataset: Dataset, request: AnalysisRequest) -> Metric:
    """Of the columns that the request names, a label only says how to split it."""
    figures = [
        c.name for c in map(dataset.column, request.columns) if c.role == "measure" or c.meaning == "flag"
    ]
    outcomes = (m for name in request.columns for m in dataset.card.metrics if m.columns == [name] and m.good)
    is_named = request.metric or request.rate_of or request.aggregate
    first = None if is_named else next(outcomes, None)
    if first and (not figures or first.columns == figures[:1]):
        return first
    return studied_metrics(dataset, request.model_copy(update={"columns": figures[:1]}))[0]


def choose_scope(dataset: Dataset, request: AnalysisRequest, lead: Metric, language: Language) -> SearchScope:
    dataset, filters, notes = _comparable_rows(dataset, lead, language)
    view, (measure,) = bind(dataset, [lead])
    main = StudiedMetric(view, measure, language, _date(dataset, request, lead))
    playbook = playbook_for(main)
    if playbook.follows == "nothing" and not (request.date or request.period or request.grain):
        main = replace(main, date="")
    metrics = with_companions(main, playbook.favourites)
    groupable = [name for name in timeless_segments(dataset) if name != main.date]
    asked = [
        name for name in [*request.by, *request.columns] if name in groupable and name not in lead.columns
    ]
    answers = [name for name in groupable if profile(dataset)[name].distinct <= _MOST_ANSWERS]
    mostly_labels = len(answers) >= max(2, 3 * len(dataset.with_role("measure")))
    is_about_rows = main.counts_rows or is_a(dataset.card.row_concept, "response")
    questions = (
        answers[:_MOST_QUESTIONS]
        if mostly_labels and is_about_rows and not (main.is_takings or main.is_rate or dataset.card.counts)
        else []
    )
    followed = _followed(metrics, playbook)
    return SearchScope(
        metrics, followed, playbook, asked or groupable[:_MOST_SEGMENTS], asked, questions, filters, notes
    )


def _comparable_rows(
    dataset: Dataset, lead: Metric, language: Language
) -> tuple[Dataset, list[Filter], list[str]]:
    """Those in one currency or unit, less any that are the sum of the others."""
    left_out = total_filters(dataset, [])
    filters: list[Filter] = [*left_out]
    notes = [note.render(language) for note in total_notes(left_out)]
    if left_out and lead.additive and (whole := _whole_of_overlapping(dataset, lead, left_out[0])):
        filters, notes = [whole], [say("findings.only_total", language, label=whole.value)]
    for holder in mixed_units(dataset, lead)[:1]:
        unit, count = _leading_unit(labels(dataset, holder))
        filters += segment_filters({holder: unit})
        counts = {"count": f"{count:,}", "all": f"{dataset.rows:,}", "holder": holder}
        notes.append(say("findings.one_unit", language, column=lead.columns[0], unit=unit, **counts))
    return subset(dataset, filters), filters, notes


def _whole_of_overlapping(dataset: Dataset, lead: Metric, totals: Condition) -> Condition | None:
    """The total's own rows, where the others add up to more than it because they overlap."""
    whole = Condition(column=totals.column, value=totals.values[0])
    view, measures = bind(dataset, [lead])
    stated, added = (
        measured(view, [], measures, [test]).astype(float).iloc[0, 0] for test in (whole, totals)
    )
    return whole if added > _OVERLAP * stated > 0 else None


def _leading_unit(units: dict[Any, int]) -> tuple[Any, int]:
    """The commonest; of a statement's equally common lines, revenue before the rest."""

    def rank(unit: Any) -> tuple[int, int, bool]:
        named = read_header(str(unit)).measure
        return units[unit], named.concept.lead if named else 0, bool(named and named.meaning == "revenue")

    unit = max(units, key=rank)
    return unit, units[unit]


def narrow_scope(
    whole: SearchScope, request: AnalysisRequest, lead: Metric
) -> tuple[TimeSpan, SearchScope, SearchScope]:
    """The request's period, the history up to its end, and its own rows."""
    main = replace(whole.main, date=whole.main.date or date_column(whole.dataset, request))
    line = timeline(whole.dataset, main.date)
    span = line.resolve(request.period or Period())
    require_rows(main, span)

    def of_rows(part: TimeSpan) -> SearchScope:
        rows = subset(whole.dataset, [main.during(part)])
        if not rows.rows:
            raise DataAgentError("change.no_values", name=main.name, span=span_name(span, main.language))
        # Each has its own dates, even if they are years.
        scope = choose_scope(replace(rows, calendar=None), request, lead, main.language)
        return replace(scope, filters=[*whole.filters, main.during(part)])

    return span, of_rows(TimeSpan(line.extent.start, span.end)), of_rows(span)


def _date(dataset: Dataset, request: AnalysisRequest, lead: Metric) -> str:
    date = dataset.column(request.date) if request.date else usual_date(dataset, lead)
    return date.name if date and profile(dataset)[date.name].distinct > 1 else ""


def _followed(metrics: list[StudiedMetric], playbook: Playbook) -> list[StudiedMetric]:
    main = metrics[0]
    # In an event log a case falls in many periods, and in each it has only some of its events.
    if not main.date or (main.dataset.card.counts and main.measure.function != "mean"):
        return []
    count, scheduled = counted(main), is_log_of_readings(main)
    by_year = main.is_by_year
    if by_year and not _covers_alike(main) and not main.is_takings:
        return []
    if playbook.follows == "arrivals":
        return [replace(count, title=count.say("metric.joined"))]
    settled = [m for m in _searched(metrics) if m.date == main.date and not is_still_open(m)]
    # Totals rise and fall together with the number of rows, so one of them tells it.
    totals = [m for m in settled if m.additive] if scheduled or main.dataset.card.is_summary else [count]
    volume = [] if main.additive else totals[:1]
    levels = [metric for metric in settled if metric is main or quotient_of(metric.measure)]
    levels = [metric for metric in levels if metric.additive or _has_steady_base(metric)]
    is_first = bool(levels) and levels[0] is main
    return [*levels[:is_first], *volume, *levels[is_first:]][:_MOST_FOLLOWED]


def _searched(metrics: list[StudiedMetric]) -> list[StudiedMetric]:
    """Less those that are made from the same columns as one before them, and would only echo it."""
    kept = metrics[:1]
    for metric in metrics[1:]:
        own = set(metric.columns)
        earlier = [set(other.columns) for other in kept]
        if not any(own == columns or (own and own < columns and not metric.is_rate) for columns in earlier):
            kept.append(metric)
    return kept


def _has_steady_base(metric: StudiedMetric) -> bool:
    """False where many periods rest on a few stray rows or test sends, which are not typical."""
    parts = None if metric.measure.function == "mean" else quotient_of(metric.measure)
    series = (metric.of(parts[1]) if parts else metric).series(metric.grain)
    base = (series if parts else replace(series, values=series.rows)).complete.to_numpy()
    if not len(base := base[base > 0]):
        return True
    low, middle = np.quantile(base, [0.1, 0.5])
    return not (middle < _STEADY_ROWS * base.mean() or low < 0.01 * middle)


def has_thin_end(metric: StudiedMetric) -> bool:
    """Whether the rows peter out at one end, as in an export of what is still open, listed or unpaid.

    The few there are stragglers, so a rise or a fall from them says only how the rows were picked.
    """
    counts = metric.of(Measure()).series(metric.grain).complete.to_numpy()
    if (fifth := len(counts) // 5) < 2:
        return False
    end = min(counts[:fifth], counts[-fifth:], key=np.mean)
    has_grown = len(counts) >= _YEARS_OF_GROWTH * 12 and end.all()  # a business can, and has no empty month
    return bool(end.mean() < _THIN_END * counts.mean()) and not has_grown


def _covers_alike(metric: StudiedMetric) -> bool:
    """Whether each year has about as many rows. A list of films, or a panel that countries join, has not."""
    counts = metric.of(Measure()).series("year").complete
    counts = counts[counts > 0]
    return counts.empty or bool(counts.min() >= _STEADY_COVERAGE * counts.max())
