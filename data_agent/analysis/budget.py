"""Actuals against budget: revenue, costs and net apart, and the items that made the difference."""

from collections.abc import Hashable
from dataclasses import dataclass

import narwhals as nw
import numpy as np
import pandas as pd

from data_agent.analysis.layouts.cash_books import CashBook, find_cash_book
from data_agent.analysis.layouts.ledgers import Budget, find_budget
from data_agent.analysis.layouts.names import with_word
from data_agent.analysis.parts.cash_flow import cash_findings
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.cases import sums, unfiltered, with_numbers
from data_agent.analysis.study.groups import for_each_group, name_date_groups, splits
from data_agent.analysis.study.subjects import chosen_method, period_filters
from data_agent.analysis.wording.narrator import Narrator
from data_agent.analysis.wording.phrases import span_name
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Kpi, Outcome, Table
from data_agent.language import Language, join_sentences, join_words
from data_agent.language.formats import format_share
from data_agent.language.text import capitalised, distinct, list_choices
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import plain
from data_agent.tables.profile import profile, scan
from data_agent.tables.query.conditions import segment_filters
from data_agent.tables.query.spec import Condition, Filter
from data_agent.tables.query.subset import subset
from data_agent.tables.time.dates import SECONDS, floor, local_time, shift
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import timeline

_PLANNED, _ACTUAL, _SIDE, _EFFECT = "__planned__", "__actual__", "__side__", "__effect__"
_SENTENCES: dict[Hashable, str] = {"net": "net_side", "unknown": "plain_side"}
_BRIDGED = 6
_LISTED = 30


@dataclass(frozen=True)
class Statement:
    narrator: Narrator
    budget: Budget
    during: list[Filter]
    when: str
    cells: pd.DataFrame  # with costs above zero, and each row's effect on the result, or else its variance
    left_out: list[str]

    def by(self, column: str | None = None) -> pd.DataFrame:
        keys = [*filter(None, [column]), _SIDE]
        return self.cells.groupby(keys, dropna=False)[[_PLANNED, _ACTUAL, _EFFECT]].sum().reset_index()

    def show(self, amount: float) -> str:
        return self.narrator.show(amount, self.budget.actual.column)

    def words(self, name: str, row: pd.Series) -> dict[str, str]:
        gap = row[_ACTUAL] - row[_PLANNED]
        share = format_share(abs(gap / row[_PLANNED]) if row[_PLANNED] else None)
        way = self.narrator.say(
            "over" if gap > 0 else "under" if gap < 0 else "on",
            gap=self.show(abs(gap)),
            plan=self.narrator.say("plan" if self.budget.is_output else "budget"),
        )
        figures = {"actual": self.show(row[_ACTUAL]), "planned": self.show(row[_PLANNED]), "share": share}
        return {"name": name, "way": way, "when": self.when, "ruling": self.ruling(row), **figures}

    def side(self, key: str) -> str:
        if key == "unknown" and self.cells[_SIDE].nunique() > 1:
            key = "unplaced"
        return self.narrator.say("output" if self.budget.is_output else key)

    def ruling(self, row: pd.Series) -> str:
        if row[_SIDE] == "unknown":
            return self.narrator.say("unjudged")
        effect = row[_EFFECT]
        return self.narrator.say("adverse" if effect < 0 else "favourable" if effect > 0 else "neither")

    def table(
        self, title: str, rows: pd.DataFrame, leading: dict[tuple[str, str | None], list[str]], by: list[str]
    ) -> Table:
        narrator, gaps = self.narrator, rows[_ACTUAL] - rows[_PLANNED]
        figures = {
            narrator.heading("planned"): rows[_PLANNED],
            narrator.heading("actual"): rows[_ACTUAL],
            narrator.heading("variance"): gaps,
            narrator.heading("variance_share", "growth"): gaps / rows[_PLANNED].abs().replace(0, np.nan),
        }
        if (rows[_SIDE] != "unknown").any():
            figures[narrator.heading("effect")] = [self.ruling(row) for _, row in rows.iterrows()]
        return narrator.table(title, {**leading, **figures}, by)


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    whole = unfiltered(dataset)
    budget = None if chosen_method(request, ["cash", "variance"]) == "cash" else find_budget(whole, request)
    book = None if budget else find_cash_book(whole, asked=True)
    layout = budget or book
    if layout is None:
        raise DataAgentError("budget.no_columns", choices=list_choices(dataset.names))
    date = request.date or dataset.card.date
    during = period_filters(dataset, request)
    dataset, by = name_date_groups(
        dataset, request.model_copy(update={"grain": request.grain or "month"}), language
    )

    def answer(part: Dataset) -> Outcome:
        if book:
            narrator = Narrator(part, language, "cash_flow")
            findings = cash_findings(narrator, book, date, during, by)
            return narrator.outcome(narrator.say("what"), findings)
        assert budget
        return _answer(_statement(Narrator(part, language, "budget"), budget, date, during, by), by)

    return for_each_group(dataset, _currencies(dataset, layout), language, answer)


def unasked(dataset: Dataset, language: Language) -> list[Finding]:
    budget = find_budget(dataset)
    layout = budget or find_cash_book(dataset)
    if layout is None or _currencies(dataset, layout):
        return []
    if with_word(dataset.names, "progress"):  # half-done projects are under budget, and that is no news
        return []
    if not isinstance(layout, Budget):
        return cash_findings(Narrator(dataset, language, "cash_flow"), layout, dataset.card.date, [], [])
    statement = _statement(Narrator(dataset, language, "budget"), layout, dataset.card.date, [], [])
    return [_totals(statement), *(_items(statement, name) for name in filter(None, [layout.items]))]


def _currencies(dataset: Dataset, layout: Budget | CashBook) -> list[str]:
    """The column that keeps income from costs is this analysis's own business, and no reason to split."""
    own = [*layout.columns, layout.types if isinstance(layout, Budget) else None]
    return [name for name in splits(dataset, [], layout.columns) if name not in own]


def _answer(statement: Statement, by: list[str]) -> Outcome:
    narrator, budget = statement.narrator, statement.budget
    parts = [_items(statement, name) for name in by or filter(None, [budget.items])]
    findings = [*parts, _totals(statement)] if by else [_totals(statement), *parts]
    sides = statement.by()
    is_told = len(sides) == 1 and sides[_SIDE][0] != "unknown" and not budget.is_output
    notes = [narrator.say(f"all_{sides[_SIDE][0]}")] if is_told else []
    notes += [narrator.say("unfinished")] if with_word(narrator.dataset.names, "progress") else []
    planned, actual = (narrator.condition(one.where) or one.column for one in (budget.planned, budget.actual))
    kpis = [
        Kpi(label=capitalised(statement.side(side)), value=value)
        for side, value in zip(sides[_SIDE], sides[_ACTUAL], strict=True)
    ]
    what = narrator.say("what", planned=planned, actual=actual, when=statement.when)
    return narrator.outcome(what, findings, notes=notes, kpis=kpis[::-1])


def _statement(
    narrator: Narrator, budget: Budget, date: str | None, during: list[Filter], by: list[str]
) -> Statement:
    whole = narrator.dataset
    dataset = with_numbers(
        whole, {_PLANNED: budget.planned.values(whole), _ACTUAL: budget.actual.values(whole)}
    )
    span = _span(dataset, date, during) if date else None
    during = [Condition(column=date, op="during", period=span.as_period())] if span and date else during
    dataset = subset(dataset, during)
    keys = distinct([budget.types, budget.items, *by])
    cells = sums(dataset, keys, [_PLANNED, _ACTUAL]).reset_index(drop=not keys)
    if not dataset.rows or not cells[_ACTUAL].any():
        raise DataAgentError("budget.no_actuals", column=budget.actual.column)

    types = cells[budget.types] if budget.types else pd.Series(None, cells.index, dtype=object)
    cells[_SIDE] = [budget.section(label) for label in types]
    is_total = pd.Series(False, cells.index)
    for name in keys:
        known = whole.card.columns.get(name)
        is_total |= cells[name].isin(known.total_labels if known else [])
    outside = is_total | (cells[_SIDE] == "outside")
    left_out = distinct(map(str, cells.loc[outside, budget.types or keys[0]])) if outside.any() else []
    cells = cells[~outside].copy()
    if cells.empty:
        raise DataAgentError("budget.no_actuals", column=budget.actual.column)
    # Ledgers write costs, or else revenue, below zero.
    signs = np.where(cells.groupby(_SIDE)[_PLANNED].transform("sum") < 0, -1, 1)
    cells[[_PLANNED, _ACTUAL]] = cells[[_PLANNED, _ACTUAL]].mul(signs, axis=0)
    cells[_EFFECT] = (cells[_ACTUAL] - cells[_PLANNED]) * np.where(cells[_SIDE] == "costs", -1, 1)
    when = span_name(span, narrator.language) if span else narrator.say("performance.all_rows")
    return Statement(narrator, budget, during, when, cells, left_out)


def _span(dataset: Dataset, date: str, during: list[Filter]) -> TimeSpan | None:
    """The period asked for, or else the fiscal year so far. It ends with the last actuals: later months have
    only a budget, and would pass for savings."""
    period = next((test.period for test in during if isinstance(test, Condition)), None)
    line = timeline(dataset, date)
    is_timed = dataset.column(date).type == "datetime"
    times = local_time(dataset, date) if is_timed else nw.col(date)
    last = scan(dataset.frame.filter(nw.col(_ACTUAL).abs() > 0), {"last": times.max()})["last"]
    # Projects, each with a date of its own, are no series of periods.
    is_periodic = SECONDS[line.grain] > SECONDS["day"] or profile(dataset)[date].distinct <= dataset.rows / 2
    if last is None or not (period or is_periodic):
        return None
    last = pd.Timestamp(last) if is_timed else pd.Timestamp(int(last), 1, 1)
    grain = line.grain if SECONDS[line.grain] > SECONDS["month"] else "month"
    end = shift(floor(last, grain), grain, 1)
    if period:
        asked = line.resolve(period)
        return TimeSpan(asked.start, min(asked.end, end)) if end > asked.start else asked
    month = dataset.card.fiscal_start if grain != "year" else 1
    start = pd.Timestamp(last.year - (last.month < month), month, 1)
    return TimeSpan(max(start, floor(line.first, grain)), end)


def _totals(statement: Statement) -> Finding:
    narrator, budget = statement.narrator, statement.budget
    sides = statement.by().set_index(_SIDE).reindex(["income", "costs", "unknown"]).dropna()
    rows = sides.copy()
    if list(sides.index) == ["income", "costs"]:
        rows.loc["net"] = sides.loc["income"] - sides.loc["costs"]
        rows.loc["net", _EFFECT] = sides[_EFFECT].sum()
    rows[_SIDE] = rows.index
    words = {side: statement.words(statement.side(str(side)), row) for side, row in rows.iterrows()}
    lead = sides[_EFFECT].abs().idxmax()
    first, *others = (narrator.say(_SENTENCES.get(side, "side"), **words[side]) for side in words)
    text = [narrator.sentence("when", when=statement.when, text=first), *map(capitalised, others)]
    if "unknown" in sides.index:
        unplaced = statement.cells[statement.cells[_SIDE] == "unknown"]
        listed = list_choices(distinct(map(narrator.label, unplaced[budget.types]))) if budget.types else ""
        text += [narrator.say("some_unknown" if len(sides) > 1 else "all_unknown", labels=listed)]
    text += [narrator.say("left_out", labels=list_choices(statement.left_out))] * bool(statement.left_out)

    bridged = "net" if "net" in rows.index else lead
    result, sign = rows.loc[bridged], -1 if bridged == "costs" else 1
    cells = statement.cells if bridged == "net" else statement.cells[statement.cells[_SIDE] == bridged]
    moves = cells.groupby(budget.items or _SIDE, dropna=False)[_EFFECT].sum() * sign
    largest = moves[moves.abs().nlargest(_BRIDGED).index].sort_values(ascending=sign > 0)
    steps = [
        (narrator.label(name) if budget.items else capitalised(statement.side(name)), move)
        for name, move in largest.items()
    ]
    steps += [(narrator.say("others"), moves.sum() - largest.sum())] * (len(moves) > len(largest))
    steps = [
        (narrator.sentence("planned"), result[_PLANNED]),
        *steps,
        (narrator.sentence("actual"), result[_ACTUAL]),
    ]
    title = narrator.sentence("bridge", **words[bridged])
    facts = {f"{side}_variance": row[_ACTUAL] - row[_PLANNED] for side, row in rows.iterrows()}
    names = [capitalised(statement.side(str(side))) for side in rows.index]
    return narrator.finding(
        narrator.sentence("title", **words[lead]),
        join_sentences(text, narrator.language),
        [*budget.columns, *filter(None, [budget.types if len(sides) > 1 else None])],
        {**facts, "leads": True},
        statement.during,
        weight=1,
        chart=narrator.chart(
            "waterfall",
            title,
            [narrator.series(pd.Series([y for _, y in steps], [x for x, _ in steps]))],
            [budget.items, *budget.columns],
            aggregate="sum",
            low_is_good=sign < 0,
        ),
        evidence=statement.table(statement.when, rows, {narrator.heading("line"): names}, []),
    )


def _items(statement: Statement, column: str) -> Finding:
    narrator = statement.narrator
    rows = statement.by(column).sort_values(_EFFECT, kind="stable")
    twice = rows[column].duplicated(keep=False)
    rows["name"] = [
        narrator.say("part", name=narrator.label(label), side=statement.side(side))
        if both
        else narrator.label(label)
        for label, side, both in zip(rows[column], rows[_SIDE], twice, strict=True)
    ]

    def told(part: pd.DataFrame) -> str:
        items = (narrator.say("item", **statement.words(row["name"], row)) for _, row in part.iterrows())
        return join_words(items, narrator.language)

    judged, unjudged = rows[rows[_SIDE] != "unknown"], rows[rows[_SIDE] == "unknown"]
    adverse, favourable = judged[judged[_EFFECT] < 0], judged[judged[_EFFECT] > 0].iloc[::-1]
    over, under = unjudged[unjudged[_EFFECT] > 0].iloc[::-1], unjudged[unjudged[_EFFECT] < 0]
    told_first = {"worst": adverse, "most_over": over, "most_under": under}
    text = [
        narrator.say(key, items=told(part.head(3)), column=narrator.name(column))
        for key, part in told_first.items()
        if len(part)
    ] or [narrator.say("none_adverse", column=narrator.name(column))]
    text += [narrator.say("best", items=told(favourable.head(1)))] if len(favourable) else []
    overspent = adverse[adverse[_SIDE] == "costs"]
    # A shortfall in revenue is in the totals already. What can be acted on is the largest overspend.
    lead = next(part for part in (overspent, adverse, over, under, favourable, rows) if len(part)).iloc[0]
    words = statement.words(lead["name"], lead)
    largest = rows.loc[rows[_EFFECT].abs().nlargest(_LISTED).index].sort_values(_EFFECT, kind="stable")
    drawn = rows.loc[rows[_EFFECT].abs().nlargest(12).index].sort_values(_EFFECT, kind="stable")
    gaps = drawn[_ACTUAL] - drawn[_PLANNED]
    title = narrator.sentence("effects", column=narrator.name(column), when=statement.when)
    leading: dict[tuple[str, str | None], list[str]] = {(column, "label"): largest[column].tolist()}
    if len(judged):
        leading[narrator.heading("line")] = [capitalised(statement.side(side)) for side in largest[_SIDE]]
    table = statement.table(title, largest, leading, [column])
    return narrator.finding(
        narrator.sentence("item_title", **words),
        join_sentences(text, narrator.language),
        statement.budget.columns,
        {"by": column, "item": lead[column], "variance": lead[_ACTUAL] - lead[_PLANNED]},
        [*statement.during, *segment_filters({column: plain(lead[column])})],
        weight=0.5,
        chart=narrator.chart(
            "bar",
            title,
            [narrator.series((gaps if len(unjudged) else drawn[_EFFECT]).set_axis(drawn["name"]))],
            [column, *statement.budget.columns],
            note=narrator.say("above_zero" if len(unjudged) else "below_zero"),
        ),
        evidence=table.model_copy(update={"total_rows": len(rows) if len(rows) > _LISTED else None}),
        recommendation=narrator.say("advice", gap=statement.show(-lead[_EFFECT]), **words)
        if len(adverse) and not statement.budget.is_output
        else "",
    )
