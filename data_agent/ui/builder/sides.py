"""The controls for a gap: the column that holds its two groups, and each of them."""

from typing import Any

from data_agent.analysis.request import AnalysisRequest
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import plain
from data_agent.tables.profile import labels
from data_agent.tables.roles import segments
from data_agent.ui.builder.filters import value_options
from data_agent.ui.builder.question import BuiltQuestion
from data_agent.ui.builder.row import BuilderRow
from data_agent.ui.text import t


def show(row: BuilderRow, request: AnalysisRequest) -> None:
    names = {column.name: column.name for column in segments(row.table)}
    names |= {request.arm: request.arm} if request.arm else {}
    row.one_of(
        "arm", t("gap_column"), names, request.arm, lambda name: between(row.question, row.table, name)
    )
    if request.arm not in row.table.names or not request.sides:
        return
    asked, *against = request.sides
    values, _ = value_options(row.table, request.arm or "", request.sides)

    def compare(*sides: Any) -> BuiltQuestion:
        return row.question.changed(sides=[side for side in sides if side is not None], expected=None)

    def ask_about(new: Any) -> BuiltQuestion:
        return compare(new, asked) if new in against else compare(new, *against)

    row.one_of("side", t("gap_side"), values, asked, ask_about)
    others = {t("automatic"): None} | {label: value for label, value in values.items() if value != asked}
    row.one_of(
        "against", t("gap_against"), others, next(iter(against), None), lambda new: compare(asked, new)
    )


def filled_in(question: BuiltQuestion, table: Dataset) -> BuiltQuestion:
    """A new gap is between groups of the question's own split, or else of the table's best."""
    splits = question.asks.by if isinstance(question.asks, AnalysisRequest) else []
    names = [column.name for column in segments(table)]
    column = next((name for name in (*splits, *names) if name in names), None)
    return between(question, table, column) if column else question


def between(question: BuiltQuestion, table: Dataset, column: str | None) -> BuiltQuestion:
    """The column's two commonest groups. It no longer splits the gap, since it has one group on each side."""
    assert column and isinstance(question.asks, AnalysisRequest)
    sides = plain(list(labels(table, column))[:2])
    by = [name for name in question.asks.by if name != column]
    return question.changed(arm=column, sides=sides, by=by, expected=None)
