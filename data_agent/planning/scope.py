"""The Selection of a request that has its own verb, such as an analysis, a cleaning step or an export."""

from dataclasses import dataclass, replace

from data_agent.core.chart import ChartStyle
from data_agent.language import Language
from data_agent.planning.grammar.chart import Edge, ParseChart
from data_agent.planning.grammar.dating import choose_date
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.readings import chart_of
from data_agent.planning.grammar.roles import role_edges
from data_agent.planning.grammar.search import best_rows
from data_agent.planning.grammar.selection import Amount, Selection, Where
from data_agent.planning.grammar.subjects import merge_conditions
from data_agent.planning.grammar.table import facts_of
from data_agent.planning.link import Lattice, Span
from data_agent.planning.link.spans import CLOSE
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.conditions import tested_columns, tests_in
from data_agent.tables.query.spec import Filter, Formula, Group, Measure
from data_agent.tables.time.periods import Grain, Period

_NAMING = ("amount", "count", "mention")
_SURE = 0.95
_HARMLESS_CUES = ("function.sum", "chart")


@dataclass(frozen=True)
class Scope:
    words: list[Span]
    selection: Selection
    parts: list[Edge]
    date: str | None  # the column that periods go by
    leftover: list[Span]  # words that could change the answer, and found no place
    outcomes: frozenset[str]  # the columns that say how a row turned out

    def find(self, *names: str) -> list[Span]:
        return [word for word in self.words if word.is_a(*names)]

    @property
    def filters(self) -> list[Filter]:
        """All that `periods` does not stand for, such as "on weekends" and "except December"."""

        def is_a_period(item: Filter) -> bool:
            return all(
                test.column == self.date and not (test.negate or test.part or test.other_column)
                for test in tests_in([item])
            )

        return [item for item in self.all_filters if not (self.periods and is_a_period(item))]

    @property
    def all_filters(self) -> list[Filter]:
        return [item for where in self.selection.where for item in where.filters]

    @property
    def periods(self) -> list[Period]:
        """Those that every row lies in one of, which "in 2024 or in the West" does not give."""
        dated = [period for where in self.selection.where if where.column for period in where.periods]
        said = (part.value for part in self.parts if part.kind == "where")
        return dated or [period for where in said if where.column is not None for period in where.periods]

    @property
    def events(self) -> list[Edge]:
        """Conditions that say what happened to a row, whether by a verb or by a status such as "Lost"."""
        statuses = (part for part in self.parts if part.is_a("where.value") and part.value.labels)
        by_status = [part for part in statuses if part.value.column in self.outcomes]
        return [part for part in self.parts if part.is_a("where.event") or part in by_status]

    def qualifies(self, part: Edge) -> bool:
        """As in "cancelled orders"."""
        return any(0 <= word.start - part.end <= 1 for word in self.find("table", "column", "metric"))

    def is_restrictive(self, part: Edge) -> bool:
        """Whether it picks rows out, as in "among leavers", and is not itself what is asked about."""
        before = [word for word in self.words if word.end <= part.start and word.kind != "filler"]
        introduced = any(
            word.is_a("in", "of", "has", "only", "not.exclude", "ask.who") for word in before[-1:]
        )
        return introduced or self.qualifies(part)

    def without(self, part: Edge) -> "Scope":
        where = tuple(where for where in self.selection.where if where.key != part.value.key)
        parts = [other for other in self.parts if other is not part]
        return replace(self, selection=replace(self.selection, where=where), parts=parts)

    @property
    def names_rows(self) -> bool:
        """By what they are, as "orders" does, and not as "the data"."""
        heads = (part.head for part in self.parts if part.is_a("mention.rows"))
        return any(head.how != "title" and head.tag != "row" and not head.weak for head in heads)

    @property
    def groups(self) -> list[Group]:
        return list(self.selection.groups)

    @property
    def grain(self) -> Grain | None:
        return next(
            (part.value.grain for part in self.parts if part.kind == "group" and part.value.grain), None
        )

    @property
    def named(self) -> list[Edge]:
        """The columns and figures, other than those of conditions and groups."""
        return [part for part in self.parts if part.kind in _NAMING and part.value]

    @property
    def amounts(self) -> list[Amount]:
        return list({part.value.key: part.value for part in self.named}.values())

    @property
    def measures(self) -> list[Measure]:
        """Those whose words say how they are computed."""
        figures = (amount for amount in self.amounts if not amount.is_bare or amount.column is None)
        return [measure for amount in figures for measure in amount.measures]

    @property
    def dates(self) -> list[str]:
        return [part.value for part in self.parts if part.is_a("date.date", "date.") and not self.periods]

    @property
    def columns(self) -> list[str]:
        """Named with no function, condition or grouping."""
        bare = (amount.column for amount in self.amounts if amount.is_bare and amount.column)
        return list(dict.fromkeys([*bare, *self.dates]))

    @property
    def row_formulas(self) -> list[Formula]:
        return [formula for where in self.selection.where for formula in where.derive]

    @property
    def derive(self) -> list[Formula]:
        return [*self.row_formulas, *(formula for amount in self.amounts for formula in amount.derive)]

    @property
    def chart(self) -> ChartStyle:
        kinds = [word.tag for word in self.find("chart") if word.tag != "any"]
        return ChartStyle.model_validate({"kind": next(iter(kinds), None)})


def read_scope(lattice: Lattice, dataset: Dataset, language: Language) -> Scope:
    """The ranker's weights are those of whole questions, so only the grammar's own priors count here."""
    named = [word for word in lattice.words if word.is_a("column", "metric", "event") and word.score > _SURE]
    senses = [s for s in lattice.senses if not any(_is_inside(s, word) for word in named)]
    chart = chart_of(replace(lattice, senses=senses), facts_of(dataset), language, {})
    suited = _keeping_alternatives([edge for edge in role_edges(chart) if _suits(chart, edge)])
    # Nothing is listed, so a column that is only named can stand beside a figure.
    rows = best_rows(chart, (replace(e, kind="mention") if e.kind == "shown" else e for e in suited), 1)
    row = rows[0][1] if rows else []
    parts = [edge for edge in row if edge.kind != "skip"]
    periods = [part for part in parts if part.kind == "where" and part.value.periods]
    either = Where.any_of([part.value for part in periods]) if len(periods) > 1 else None
    joined = (
        [*(part for part in parts if part not in periods), replace(periods[0], value=either)]
        if either
        else parts
    )
    draft = next(merge_conditions(Draft.of(chart, joined)))
    dated = next(choose_date(replace(draft, unused=tuple(draft.pending("date")))), None)
    leftover = [word for edge in row for word, _ in edge.evidence.doubts] if rows else _telling(lattice)
    leftover += [
        part.head for part in parts if part.kind == "cue" and not part.tag.startswith(_HARMLESS_CUES)
    ]
    leftover += [edge.head for edge in row if _may_pick_rows(edge, lattice) and edge.head not in leftover]
    if dated is None:
        leftover += [word for word in lattice.words if word.is_a("period", "unit", "every", "time", "days")]
    date = (dated and dated.date) or chart.table.date or chart.table.year
    return Scope(lattice.words, (dated or draft).selection, parts, date, leftover, outcome_columns(dataset))


def outcome_columns(dataset: Dataset) -> frozenset[str]:
    return frozenset(
        name for event in dataset.card.events if event.good for name in tested_columns(event.when)
    )


def _keeping_alternatives(edges: list[Edge]) -> list[Edge]:
    """An "or" that joins two conditions is not passed over, which would ask for both."""
    joined = [edge for edge in edges if edge.kind == "where"]

    def joins(word: Span) -> bool:
        return word.kind == "or" and any(edge.start < word.start and word.end < edge.end for edge in joined)

    return [edge for edge in edges if not (edge.kind == "skip" and joins(edge.head))]


def _telling(lattice: Lattice) -> list[Span]:
    """What to ask about when the words make no whole at all."""
    return [word for word in lattice.words if word.is_a("unknown", "compare", "number")] or lattice.words[:]


def _may_pick_rows(edge: Edge, lattice: Lattice) -> bool:
    """No ranker weighs what is passed over here, so a word with even a faint meaning is asked about."""
    word = edge.head
    is_passed = edge.kind == "skip" and word.is_a("adjective", "size", "value", "column", "metric")
    is_small = any(s.kind == "filler" and (s.start, s.end) == (word.start, word.end) for s in lattice.senses)
    return (
        (is_passed or (word.kind == "table" and word.how == "other")) and word.how != "verb" and not is_small
    )


def _is_inside(sense: Span, word: Span) -> bool:
    """The "time" of a column called "OverTime" means nothing by itself."""
    if not (
        word.start <= sense.start and sense.end <= word.end and word.is_a("column") and word.how == "written"
    ):
        return False
    return sense.text != word.text or sense.is_a("time", "table")


def _suits(chart: ParseChart, edge: Edge) -> bool:
    """Beside a verb, a column is only a group or a count where a word says so."""
    context = chart.context
    before, after = context.before(edge.start), context.after(edge.end)
    if any(meaning for _, meaning in edge.evidence.doubts) or edge.tag == "implied":
        return False
    if any(note.startswith("subject:") for note in edge.evidence.notes):  # a number that names no column
        return False
    if edge.kind == "skip" and not edge.head.weak and edge.head.is_a("column", "event"):
        return not edge.head.value.when if edge.head.kind == "event" else edge.head.how == "verb"
    if (
        edge.kind in ("shown", "amount")
        and before.is_a("by", "each")
        and not chart.table.is_measure(edge.value.column or "")
    ):
        return False
    if edge.kind == "group":
        listed = before.is_a("and", "comma") and context.before(edge.start, 3).is_a("by", "each")
        return (
            edge.tag in ("every", "time", "part", "bins", "unit")
            or before.is_a("by", "each")
            or listed
            or after.is_a("grouped", "by.wise")
        )
    if edge.kind == "cue" and edge.tag == "function.sum" and after.kind == "column":
        return not chart.table.is_measure(after.column)  # "total delay" is no average
    if edge.kind == "count":
        return before.is_a("function.count", "distinct") or after.is_a("function.count")
    if edge.is_a("where.present"):
        return before.kind == "has"
    if edge.is_a("mention.rows"):  # the "customers" of a table of orders are a column, and not its rows
        return not any(
            word.start == edge.start
            and word.kind == "column"
            and word.score > edge.head.score + (-CLOSE if chart.table.is_measure(word.column) else CLOSE)
            and word.column != chart.table.key
            for word in context.words
        )
    return edge.kind in ("skip", "cue", "where", "shown", "date", "amount") or edge.is_a("mention.unit")
