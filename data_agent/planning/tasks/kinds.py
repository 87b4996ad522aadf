"""Each analysis as a verb: its cues, its options, and the parts of a Selection that it takes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from data_agent.analysis.request import AnalysisKind
from data_agent.planning.tasks import analysis_options as options
from data_agent.planning.tasks import field_options as own
from data_agent.planning.tasks.calls import Fields
from data_agent.planning.tasks.words import Words


@dataclass(frozen=True)
class KindRule:
    """Its own words are in the vocabulary's table of the same name."""

    kind: AnalysisKind
    cues: tuple[str, ...]
    options: Callable[[Words], Fields] = options.none
    # Any figure, such as a metric of the card; the rate of an event, or a column; or only columns.
    studies: Literal["figure", "outcome", "columns"] = "columns"
    periods: Literal[0, 1, 2] = 0  # that it takes as its own; any others are filters
    is_timed: bool = False  # "by month" is its grain, and not a group
    splits_by_labels: bool = False  # a label that is only named is a group
    is_whole: bool = False  # it runs once for each group, as a step of its own
    continues: bool = False  # with no figure of its own, it is about the last answer's
    reads_metrics: bool = False  # a metric stands for the columns that it is made of
    gives_way: bool = False  # to a plain question, where its cue is also the name of a figure
    chart: str | None = None

    @property
    def aggregates(self) -> bool:
        """The others work row by row."""
        return self.studies == "figure" or self.kind == "difference"

    @property
    def is_followed(self) -> bool:
        """Whether a plain question can go on from it."""
        return self.studies != "columns" and self.kind != "themes"


_over_time = partial(KindRule, studies="figure", periods=1, is_timed=True)
_of_an_outcome = partial(KindRule, studies="outcome")
_of_a_field = partial(KindRule, reads_metrics=True, gives_way=True)
_DECLARED = (
    _over_time("findings", ("findings", "weird"), periods=2, is_whole=True),
    _over_time("performance", ("how", "review", "indicators"), periods=2, is_whole=True),
    _over_time(
        "change",
        ("why", "drives", "price_volume", "rising"),
        options.change,
        periods=2,
        splits_by_labels=True,
        continues=True,
    ),
    KindRule("gap", ("why", "drives"), options.gap, "figure", splits_by_labels=True, continues=True),
    _over_time("trend", ("trend", "rising", "how", "difference"), options.trend, continues=True),
    _over_time("seasonality", ("seasonality",), options.seasonality, periods=0, continues=True),
    _over_time("anomalies", ("anomalies", "outliers", "weird"), options.anomalies, continues=True),
    _over_time("forecast", ("forecast", "predict"), options.forecast, continues=True),
    KindRule("concentration", ("concentration",), options.concentration, "figure", splits_by_labels=True),
    KindRule(
        "retention", ("retention",), options.retention, is_timed=True, splits_by_labels=True, gives_way=True
    ),
    KindRule("basic", ("basic",), options.summary),
    KindRule("distribution", ("shape",), options.summary, chart="histogram"),
    KindRule("outliers", ("outliers", "anomalies", "weird", "flag", "treat"), options.outliers, chart="box"),
    KindRule("correlation", ("correlation", "pays_off", "difference"), options.correlation, chart="scatter"),
    KindRule("regression", ("regression", "predict", "difference"), options.regression),
    _of_an_outcome(
        "difference", ("difference", "experiment"), options.difference, continues=True, chart="box"
    ),
    _of_an_outcome("drivers", ("drives", "why", "risk", "predict"), own.drivers, continues=True),
    _of_an_outcome(
        "experiment", ("experiment", "difference", "how", "pays_off"), own.experiment, reads_metrics=True
    ),
    _of_an_outcome("themes", ("themes", "why"), own.themes),
    _of_a_field("funnel", ("funnel", "how", "remove"), own.funnel),
    _of_a_field("budget", ("budget", "how", "why"), own.budget, periods=1, splits_by_labels=True),
    _of_a_field("durations", ("durations", "how", "rising", "trend"), own.durations, periods=1),
    _of_a_field("survey", ("survey", "how", "drives", "why"), own.survey),
    _of_a_field("segments", ("segments",), own.segments, gives_way=False),
    _of_a_field("prices", ("prices", "how"), own.prices),
    _of_a_field("indicators", ("indicators", "how"), own.indicators),
)
ANALYSES: dict[str, KindRule] = {analysis.kind: analysis for analysis in _DECLARED}
