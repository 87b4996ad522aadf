"""Run an analysis on the metric that a request names."""

from collections.abc import Callable, Sequence

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.groups import for_each_group
from data_agent.analysis.study.measures import bind, mixed_units
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.study.rows_behind import within
from data_agent.analysis.study.subjects import date_column, studied_metrics
from data_agent.analysis.wording.phrases import gap_notes
from data_agent.core.results import Outcome
from data_agent.language import Language
from data_agent.language.text import distinct
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import profile


def study_metric(
    dataset: Dataset,
    request: AnalysisRequest,
    language: Language,
    analyse: Callable[[StudiedMetric], Outcome],
    *,
    by: Sequence[str] = (),
    dated: bool = True,
) -> Outcome:
    """Analyse the requested metric, once for each group in `by` and each currency or unit."""
    date = date_column(dataset, request) if dated else ""
    metric = studied_metrics(dataset, request)[0]

    def study(part: Dataset) -> Outcome:
        view, (measure,) = bind(part, [metric])
        return analyse(StudiedMetric(view, measure, language, date))

    outcome = for_each_group(dataset, distinct([*by, *mixed_units(dataset, metric)]), language, study)
    amounts = [m.column for m in metric.measures if m.column in dataset.names and not m.where]
    notes = list(outcome.notes)
    for name in distinct([date, *amounts]):
        notes += gap_notes(name, profile(dataset)[name].missing, language)
    findings = [within(finding, [], metric.derive) for finding in outcome.findings]
    return outcome.model_copy(update={"notes": notes, "findings": findings})
