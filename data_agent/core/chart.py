"""A Chart holds what is drawn, already computed, so that screen and paper agree."""

from typing import Any, Literal

from pydantic import Field

from data_agent.core.spec import Spec

ChartKind = Literal["bar", "line", "area", "scatter", "histogram", "pie", "heatmap", "box", "waterfall"]
Point = float | str | None  # times are ISO 8601 text


class ChartStyle(Spec):
    """How the user asked to see a result. What is left out is chosen to suit the columns."""

    kind: ChartKind | None = None
    color: str | None = Field(None, description="Column that splits the marks by colour.")
    facet: str | None = Field(None, description="Column that splits the chart into panels.")
    stack: bool | None = Field(None, description="Stack the colours, or set them side by side.")
    percent_labels: bool = False
    title: str | None = None


class Series(Spec):
    """One colour in one panel.

    histogram: `x` is the bin edges, one more than `y`. heatmap: a series is one row.
    box: `x` is the one label and `y` is low whisker, Q1, median, Q3, high whisker.
    waterfall: the first and last `y` are totals, and those between are changes.
    """

    name: str = ""
    x: list[Point]
    y: list[float | None]
    facet: str | None = None
    lower: list[float | None] | None = None  # a band around a line
    upper: list[float | None] | None = None
    # An estimate is a dashed line. A highlight is dots, or recolours the bars that it names.
    role: Literal["data", "estimate", "highlight"] = "data"
    labels: list[str] = []  # what each point of a scatter stands for
    # The filters of the rows behind each point, where its place does not say: the cases open at a date.
    rows: list[list[dict[str, Any]]] = []


class Chart(Spec):
    kind: ChartKind
    title: str
    series: list[Series]
    columns: list[str]  # the source columns on any axis, colour or facet
    aggregate: str | None = None
    x_label: str = ""
    y_label: str = ""
    legend_title: str = ""
    x_style: str | None = None  # as in `Table.styles`, or "ordered" for labels such as weekdays
    y_style: str | None = None
    stack: bool = False
    percent_labels: bool = False
    note: str = ""  # under the chart: a sample, a partial period, what "Other" holds
    partial: list[Point] = []  # the `x` of each period that the data covers only in part
    is_selection: bool = False  # some groups are left out, so these are not the parts of a whole
    separate_scales: bool = False  # the panels show different measures
    low_is_good: bool = False  # a waterfall of costs, whose rises are the bad news
    # For stacked shares of a scale, listed from low to high: where each series lies, from -1 through 0 to 1.
    # Those below zero go to the left of the axis, and one at zero straddles it.
    leanings: list[float] = []
