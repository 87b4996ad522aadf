"""What an analysis is asked to do. Anything left out is chosen from the table's card."""

from typing import Literal

from pydantic import Field

from data_agent.core.spec import Spec
from data_agent.meaning.card import TimeUnit
from data_agent.tables.query.spec import DatePart, Filter, Formula, Function, Value
from data_agent.tables.time.periods import Grain, Period

# Each is the module of that name, with `run(dataset, request, language) -> Outcome`.
AnalysisKind = Literal[
    "findings", "performance", "basic", "distribution", "outliers", "correlation", "regression",
    "difference", "trend", "seasonality", "anomalies", "forecast", "change", "concentration", "retention",
    "drivers", "experiment", "funnel", "budget", "durations", "survey", "themes", "segments", "prices",
    "indicators", "gap",
]  # fmt: skip


class AnalysisRequest(Spec):
    analysis: AnalysisKind = "findings"
    columns: list[str] = Field(
        [],
        description="The columns to study: predictors, a funnel's steps, budget then actual, "
        "start then end, questions, or the text.",
    )
    target: str | None = Field(
        None,
        description="The outcome to explain or compare. For `durations`, the column of targets or due dates.",
    )
    by: list[str] = Field([], description="Columns whose groups are compared or explain a change.")
    part: DatePart | None = Field(None, description="Group a date in `by` by this part, such as weekend.")
    aggregate: Function | None = Field(None, description="How rows add up; `count` studies row counts.")
    rate_of: list[Filter] = Field([], description="Study the share of rows that pass these: an error rate.")
    metric: str | None = Field(None, description="One of the card's metrics, by its English name or key.")
    derive: list[Formula] = Field([], max_length=100)
    filters: list[Filter] = []
    date: str | None = None
    grain: Grain | None = None
    period: Period | None = Field(
        None,
        description="The period to explain or review. For a forecast it lies ahead: fixed dates, the next "
        "such `month` or `quarter` (of next year, if `unit` is year), or this or the next `count` units.",
    )
    baseline: Period | Literal["period_before", "year_before"] | None = None
    expected: Literal["up", "down"] | None = Field(None, description="The direction the question assumes.")
    horizon: int | None = Field(None, ge=1, le=1000, description="Periods to forecast.")
    method: str | None = Field(
        None,
        description="Such as pearson, spearman, iqr, zscore, welch, anova; or what to lead with: "
        "risk (drivers), cash (budget), target, backlog, ageing (durations), nps, scales, options, drivers "
        "(survey), rfm, clusters (segments), return, drawdown, volatility (prices), "
        "rank, growth (indicators).",
    )
    threshold: float | None = Field(
        None, gt=0, description="For outliers, the top share to look at, or a duration's target in `unit`."
    )
    degree: int = Field(1, ge=1, le=10, description="A regression's highest power of each predictor.")
    intercept: bool = Field(True, description="False fits a regression through the origin.")
    test_share: float | None = Field(None, gt=0, lt=1, description="Rows held out to test a regression.")
    key: str | None = Field(None, description="The column naming each visitor, customer, symbol or place.")
    arm: str | None = Field(None, description="The column that holds an experiment's arms, or a gap's sides.")
    sides: list[Value] = Field([], max_length=2, description="The label asked about, then any other.")
    control: Value | None = Field(None, description="The arm that the others are compared with.")
    steps: list[Value] = Field([], description="A funnel's stages in order, as labels of the one column.")
    unit: TimeUnit | None = Field(None, description="What durations are given in.")
    clusters: int | None = Field(None, ge=2, le=12, description="How many clusters to make.")
