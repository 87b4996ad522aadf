"""Turn a reading into a Query and a chart style: a plot of the rows, an aggregate, or a list."""

from data_agent.core.chart import ChartStyle
from data_agent.planning.questions.draft import Draft
from data_agent.planning.questions.focus import Focus
from data_agent.planning.questions.grouped import grouped
from data_agent.planning.questions.listed import listed
from data_agent.planning.questions.plots import plot_of_rows
from data_agent.planning.questions.reading import Reading


def compose(reading: Reading) -> tuple[Draft, ChartStyle]:
    focus = Focus(reading)
    if plot := plot_of_rows(reading):
        return plot
    draft, style = grouped(focus) if focus.aggregates() else listed(focus), reading.chart
    asks_more = reading.find("ask.which", "ask.who", "ask.list", "ask.amount", "measure.asked", "rank")
    if reading.find("ask.whether") and not asks_more and (draft.having if draft.amounts else draft.filters):
        draft.exists = True
    tallies = [amount.label for amount in draft.amounts] == ["count"] and len(draft.groups) == 1
    if (
        tallies
        and not (style.kind or draft.sort or draft.having)
        and focus.shape.is_continuous(draft.groups[0].column)
    ):
        style = style.model_copy(update={"kind": "histogram"})
    if style.kind == "histogram" and draft.groups and not all(amount.is_count for amount in draft.amounts):
        style = style.model_copy(update={"kind": "bar"})  # a histogram cannot show averages
    return draft, style
