"""Return, drawdown and volatility, for each symbol by itself."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import pandas as pd

from data_agent.analysis.layouts.quotes import Quotes, find_quotes, price_histories
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.cases import unfiltered
from data_agent.analysis.study.groups import for_each_group
from data_agent.analysis.study.subjects import ROW_LIMIT, chosen_method
from data_agent.analysis.timeseries.series import years_covered
from data_agent.analysis.wording.narrator import Narrator, asked_first
from data_agent.analysis.wording.plotting import outline
from data_agent.core.chart import Chart
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome, Table
from data_agent.language import Language, join_sentences, join_words
from data_agent.language.formats import format_period, format_share
from data_agent.language.text import list_choices
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import plain
from data_agent.tables.query.conditions import segment_filters
from data_agent.tables.query.spec import Condition, Filter

_UNASKED_ROWS = 100_000
_TOLD = 4
_DRAWN = 6
_SPLIT = 0.25  # a day's gap between the logs of the plain and the adjusted price that no dividend explains


@dataclass(frozen=True)
class PriceRecord:
    start: pd.Timestamp
    end: pd.Timestamp
    first: float
    last: float
    gain: float
    yearly: float  # NaN for less than a year
    volatility: float
    drawdown: float
    peak: pd.Timestamp
    trough: pd.Timestamp
    off_peak: float


def record_of(prices: pd.Series) -> PriceRecord:
    years = years_covered(prices)
    moves, falls = np.diff(np.log(prices.to_numpy())), prices / prices.cummax() - 1
    growth, trough = prices.iloc[-1] / prices.iloc[0], falls.idxmin()
    return PriceRecord(
        start=prices.index[0],
        end=prices.index[-1],
        first=prices.iloc[0],
        last=prices.iloc[-1],
        gain=growth - 1,
        yearly=growth ** (1 / years) - 1 if years >= 0.98 else np.nan,
        volatility=moves.std(ddof=1) * (len(moves) / years) ** 0.5,
        drawdown=falls.min(),
        peak=prices[:trough].idxmax(),
        trough=trough,
        off_peak=falls.iloc[-1],
    )


@dataclass(frozen=True)
class Market:
    narrator: Narrator
    quotes: Quotes
    columns: list[str]  # the prices used
    prices: dict[object, pd.Series]
    records: pd.DataFrame  # best return first
    notes: list[str]

    def name(self, symbol: object) -> str:
        return self.narrator.label(symbol) if self.quotes.symbol else self.narrator.name(str(symbol))

    def day(self, time: pd.Timestamp) -> str:
        return format_period(time.normalize(), "day", self.narrator.language)

    def rows(self, symbol: object) -> list[Filter]:
        return segment_filters({self.quotes.symbol: plain(symbol)}) if self.quotes.symbol else []


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    quotes = find_quotes(unfiltered(dataset), request)
    if quotes is None:
        raise DataAgentError("prices.no_prices", choices=list_choices(dataset.names))
    method = chosen_method(request, ["return", "drawdown", "volatility"])
    by = [name for name in request.by if name != quotes.symbol]
    return for_each_group(
        dataset, by, language, partial(_answer, quotes=quotes, method=method, language=language)
    )


def unasked(dataset: Dataset, language: Language) -> list[Finding]:
    quotes = find_quotes(dataset, None)
    if quotes is None:
        return []
    market = _market(Narrator(dataset, language, "prices"), quotes, _UNASKED_ROWS)
    gains = _returns(market)
    gains = gains.model_copy(update={"text": join_sentences([gains.text, *market.notes], language)})
    return list(
        filter(None, [gains, _drawdowns(market), _volatility(market) if len(market.prices) > 1 else None])
    )


def _answer(dataset: Dataset, quotes: Quotes, method: str | None, language: Language) -> Outcome:
    narrator = Narrator(dataset, language, "prices")
    market = _market(narrator, quotes, ROW_LIMIT)
    found = {"return": _returns(market), "drawdown": _drawdowns(market), "volatility": _volatility(market)}
    what = narrator.say("what", column=join_words(market.columns, language))
    return narrator.outcome(
        what, asked_first(found, method), notes=market.notes, limits=[narrator.say("limit")]
    )


def _market(narrator: Narrator, quotes: Quotes, limit: int) -> Market:
    histories, count = price_histories(narrator.dataset, quotes, limit)
    if not histories:
        raise DataAgentError("prices.too_few", column=quotes.prices[0])
    ratios = (
        np.log(rows.iloc[:, 0] / rows.iloc[:, -1].where(rows.iloc[:, -1] > 0)) for rows in histories.values()
    )
    was_split = any(ratio.diff().abs().max() > _SPLIT for ratio in ratios)
    prices = {symbol: rows.iloc[:, -1 if was_split else 0].dropna() for symbol, rows in histories.items()}
    prices = {symbol: one[one > 0] for symbol, one in prices.items() if (one > 0).sum() > 2}
    records = pd.DataFrame(
        [asdict(record_of(one)) for one in prices.values()], pd.Index(list(prices), dtype=object)
    )
    notes = [narrator.say("split", column=quotes.adjusted)] if was_split else []
    notes += [narrator.say("most_quoted", shown=len(prices), count=f"{count:,}")] * (len(prices) < count)
    spans = records["start"].max() - records["start"].min() + (records["end"].max() - records["end"].min())
    notes += [narrator.say("uneven")] * bool(spans > (records["end"].max() - records["start"].min()) / 20)
    columns = [quotes.adjusted] if was_split and quotes.adjusted else quotes.prices
    return Market(
        narrator, quotes, columns, prices, records.sort_values("gain", ascending=False, kind="stable"), notes
    )


def _ends(records: pd.DataFrame, count: int) -> pd.DataFrame:
    """The best and, where there are too many, the worst."""
    return (
        records
        if len(records) <= count
        else pd.concat([records.head(count - count // 3), records.tail(count // 3)])
    )


def _returns(market: Market) -> Finding:
    narrator, records = market.narrator, market.records
    items = [
        {"name": market.name(symbol), "size": format_share(abs(row["gain"]))}
        | {end: narrator.show(row[end], market.columns[0]) for end in ("first", "last")}
        | {
            "moved": narrator.say(
                "metric.up" if row["gain"] >= 0 else "metric.down", size=format_share(abs(row["gain"]))
            )
        }
        for symbol, row in _ends(records, _TOLD).iterrows()
    ]
    words = {"start": market.day(records["start"].min()), "end": market.day(records["end"].max())}
    words["items"] = join_words((narrator.say("gain", **item) for item in items), narrator.language)
    alone = len(records) == 1
    lines = {
        symbol: market.prices[symbol] if alone else market.prices[symbol] / market.prices[symbol].iloc[0] - 1
        for symbol in _ends(records, _DRAWN).index
    }
    title = narrator.sentence(
        "price_chart" if alone else "gain_chart", column=narrator.name(market.columns[0])
    )
    styles = {
        "first": None,
        "last": None,
        "gain": "growth",
        "yearly": "growth",
        "drawdown": "growth",
        "volatility": "share",
    }
    return narrator.finding(
        narrator.sentence("gain_title", **items[0]),
        narrator.say("gains", **words),
        market.columns,
        {"returns": {market.name(symbol): gain for symbol, gain in records["gain"].items()}, "leads": True},
        market.rows(records.index[0]),
        weight=1,
        chart=_lines(market, title, lines, None if alone else "growth"),
        evidence=_table(market, title, records, styles),
    )


def _drawdowns(market: Market) -> Finding | None:
    narrator, records = market.narrator, market.records.sort_values("drawdown", kind="stable")
    symbol, worst = records.index[0], records.iloc[0]
    if not worst["drawdown"] < 0:
        return None
    words = {"name": market.name(symbol), "size": format_share(-worst["drawdown"])}
    words |= {end: market.day(worst[end]) for end in ("peak", "trough")}
    below = records[records["off_peak"] < -0.05].sort_values("off_peak").head(_TOLD)
    items = (
        narrator.say("below", name=market.name(name), size=format_share(-gap))
        for name, gap in below["off_peak"].items()
    )
    text = [narrator.sentence("fall" if len(records) == 1 else "worst_fall", **words)]
    text += [narrator.say("off_peaks", items=join_words(items, narrator.language))] * bool(len(below))
    lines = {symbol: market.prices[symbol] / market.prices[symbol].cummax() - 1}
    during = Condition(
        column=market.quotes.date, op="between", values=[plain(worst["peak"]), plain(worst["trough"])]
    )
    title = narrator.sentence("fall_chart", **words)
    return narrator.finding(
        narrator.sentence("fall_title", **words),
        join_sentences(text, narrator.language),
        market.columns,
        {"drawdowns": {market.name(name): fall for name, fall in records["drawdown"].items()}},
        [*market.rows(symbol), during],
        weight=float(-worst["drawdown"]),
        chart=_lines(market, title, lines, "growth"),
        evidence=_table(
            market,
            title,
            records,
            {"drawdown": "growth", "peak": "time", "trough": "time", "off_peak": "growth"},
        ),
    )


def _volatility(market: Market) -> Finding:
    narrator, records = (
        market.narrator,
        market.records.sort_values("volatility", ascending=False, kind="stable"),
    )
    swings, title = records["volatility"].rename(market.name), narrator.say("volatility")
    words = {
        "most": swings.index[0],
        "least": swings.index[-1],
        "high": format_share(swings.iloc[0]),
        "low": format_share(swings.iloc[-1]),
    }
    bars = [narrator.series(_ends(swings, 15))]
    return narrator.finding(
        narrator.sentence("swing_title", **words),
        narrator.sentence("swings" if len(swings) > 1 else "swing", **words),
        market.columns,
        {"volatility": swings.to_dict()},
        market.rows(records.index[0]),
        weight=0.1,
        chart=narrator.chart("bar", title, bars, [market.quotes.symbol, *market.columns], y_style="share")
        if len(swings) > 1
        else None,
        evidence=_table(market, title, records, {"volatility": "share"}),
    )


def _lines(market: Market, title: str, lines: dict[object, pd.Series], style: str | None) -> Chart:
    drawn = [
        market.narrator.series(line[outline(line)], market.name(symbol)) for symbol, line in lines.items()
    ]
    note = market.narrator.say("some_drawn", shown=len(lines), count=len(market.prices)) * (
        1 < len(lines) < len(market.prices)
    )
    columns = [market.quotes.date, market.quotes.symbol, *market.columns]
    return market.narrator.chart("line", title, drawn, columns, y_style=style, note=note)


def _table(market: Market, title: str, records: pd.DataFrame, styles: Mapping[str, str | None]) -> Table:
    narrator, symbol = market.narrator, market.quotes.symbol
    columns = {(symbol, "label") if symbol else narrator.heading("headings.column"): records.index}
    columns |= {
        narrator.heading(f"{key}_heading", style): records[key]
        for key, style in styles.items()
        if records[key].notna().any()
    }
    return narrator.table(title, columns, [symbol] if symbol else [])
