"""Money in, money out and the net, for a bank or wallet export. `budget` runs it where there is no plan."""

import narwhals as nw
import pandas as pd

from data_agent.analysis.layouts.cash_books import CashBook
from data_agent.analysis.study.cases import sums, with_numbers
from data_agent.analysis.timeseries.series import count_periods, time_series
from data_agent.analysis.wording.narrator import Narrator
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding
from data_agent.language import join_sentences, join_words
from data_agent.language.formats import format_share
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import plain
from data_agent.tables.query.conditions import segment_filters
from data_agent.tables.query.spec import Filter, Measure
from data_agent.tables.query.subset import subset
from data_agent.tables.time.periods import Grain

_IN, _OUT, _NEITHER = "__in__", "__out__", "__neither__"
_MOST_PERIODS = 24
_SHOWN = 10


def cash_findings(
    narrator: Narrator, book: CashBook, date: str | None, during: list[Filter], by: list[str]
) -> list[Finding]:
    dataset = subset(narrator.dataset, during)
    if not dataset.rows:
        raise DataAgentError("statistics.no_rows", scope=narrator.condition(during))
    inward, outward = book.money_in.values(dataset), book.money_out.values(dataset)
    neither = nw.when(inward.is_null() & outward.is_null()).then(nw.col(book.money_out.column).abs())
    dataset = with_numbers(dataset, {_IN: inward, _OUT: outward, _NEITHER: neither})
    totals = sums(dataset, [], [_IN, _OUT, _NEITHER]).iloc[0]
    # Either side may be written below zero. A refund among the payments still counts against them.
    dataset = with_numbers(dataset, {name: nw.col(name) * -1 for name in (_IN, _OUT) if totals[name] < 0})
    parts = [_outgoings(narrator, book, dataset, name, during) for name in by or filter(None, [book.items])]
    whole = _totals(narrator, book, dataset, totals.abs(), date, during)
    return [*filter(None, parts), whole] if by else [whole, *filter(None, parts)]


def _totals(
    narrator: Narrator,
    book: CashBook,
    dataset: Dataset,
    totals: pd.Series,
    date: str | None,
    during: list[Filter],
) -> Finding:
    net = totals[_IN] - totals[_OUT]
    figures = {"inward": totals[_IN], "outward": totals[_OUT], "net": abs(net), "neither": totals[_NEITHER]}
    words = {name: narrator.show(value, book.money_out.column) for name, value in figures.items()}
    text = [narrator.say("surplus" if net >= 0 else "deficit", **words)]
    text += [narrator.say("neither", **words)] if totals[_NEITHER] else []
    flows, grain, title = (
        totals[[_IN, _OUT]].to_frame(narrator.say("specialists.all")).T,
        None,
        narrator.say("what"),
    )
    partial = []
    if date and dataset.column(date).type == "datetime":
        grains: tuple[Grain, ...] = ("day", "week", "month", "quarter", "year")
        grain = step = next(
            (g for g in grains if count_periods(dataset, date, g) <= _MOST_PERIODS), grains[-1]
        )
        series = {
            name: time_series(dataset, date, Measure(function="sum", column=name), step)
            for name in (_IN, _OUT)
        }
        flows = pd.DataFrame({name: one.values for name, one in series.items()}).fillna(0)
        partial = plain(list(series[_IN].partial))
    columns = {
        narrator.heading("trend.period", grain): flows.index,
        narrator.heading("inward"): flows[_IN],
        narrator.heading("outward"): flows[_OUT],
        narrator.heading("net"): flows[_IN] - flows[_OUT],
    }
    bars = [
        narrator.series(flows[_IN], narrator.say("inward")),
        narrator.series(flows[_OUT], narrator.say("outward")),
    ]
    return narrator.finding(
        narrator.say("title", **words),
        join_sentences(text, narrator.language),
        book.columns,
        {"money_in": totals[_IN], "money_out": totals[_OUT], "net": net, "leads": True},
        during,
        weight=1,
        chart=narrator.chart(
            "bar", title, bars, [date, *book.columns], x_style=grain, aggregate="sum", partial=partial
        ),
        evidence=narrator.table(title, columns),
    )


def _outgoings(
    narrator: Narrator, book: CashBook, dataset: Dataset, column: str, during: list[Filter]
) -> Finding | None:
    cells = sums(dataset, [column], [_IN, _OUT]).sort_values(_OUT, ascending=False, kind="stable")
    total = cells[_OUT].sum()
    if not total > 0:
        return None
    spent = cells.loc[cells[_OUT] > 0, _OUT]
    items = [
        {
            "name": narrator.label(name),
            "amount": narrator.show(amount, book.money_out.column),
            "share": format_share(amount / total),
        }
        for name, amount in spent.head(3).items()
    ]
    title = narrator.sentence("specialists.by", what=narrator.say("outward"), column=narrator.name(column))
    listed = cells.head(5 * _SHOWN)
    columns = {
        (column, "label"): listed.index,
        narrator.heading("inward"): listed[_IN],
        narrator.heading("outward"): listed[_OUT],
        narrator.heading("share", "share"): listed[_OUT] / total,
    }
    note = narrator.largest(_SHOWN, len(spent))
    rows = [*during, *book.money_out.where, *segment_filters({column: plain(spent.index[0])})]
    return narrator.finding(
        narrator.sentence("largest_title", **items[0]),
        narrator.say(
            "largest", items=join_words((narrator.say("item", **item) for item in items), narrator.language)
        ),
        book.columns,
        {"by": column, "item": spent.index[0], "amount": spent.iloc[0]},
        rows,
        weight=float(spent.iloc[0] / total),
        chart=narrator.chart(
            "bar",
            title,
            [narrator.series(spent.head(_SHOWN))],
            [column, *book.columns],
            aggregate="sum",
            note=note,
            is_selection=len(spent) > _SHOWN,
        ),
        evidence=narrator.table(title, columns, [column]),
    )
