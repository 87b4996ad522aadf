"""A Query while it is being put together, from a new question or from the last one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from data_agent.planning.questions.scope import Amount
from data_agent.tables.conditions import tested_columns
from data_agent.tables.expression import expression_columns
from data_agent.tables.query import Comparison, Filter, Formula, Group, Query, Sort, Window


@dataclass
class Draft:
    derive: list[Formula] = field(default_factory=list)
    filters: list[Filter] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    amounts: list[Amount] = field(default_factory=list)
    compare: Comparison | None = None
    windows: list[Window] = field(default_factory=list)
    having: list[Filter] = field(default_factory=list)
    sort: list[Sort] = field(default_factory=list)
    select: list[str] = field(default_factory=list)
    rest: dict[str, Any] = field(default_factory=dict)  # Query's other fields

    @classmethod
    def of(cls, query: Query) -> "Draft":
        amounts, inside = [], set()
        for formula in query.formulas:
            operands = expression_columns(formula.expression)
            amounts.append(Amount(tuple(m for m in query.measures if m.label in operands), formula))
            inside.update(operands)
        amounts += [Amount((measure,)) for measure in query.measures if measure.label not in inside]
        lists = ("derive", "filters", "groups", "windows", "having", "sort", "select")
        rest = {
            name: value for name, value in query if name not in (*lists, "measures", "formulas", "compare")
        }
        own: dict[str, Any] = {name: list(getattr(query, name)) for name in lists}
        return cls(**own, amounts=amounts, compare=query.compare, rest=rest)

    @property
    def time_group(self) -> Group | None:
        return next((group for group in self.groups if group.grain), None)

    def add(self, amount: Amount) -> str:
        if all(known.label != amount.label for known in self.amounts):
            self.amounts.append(amount)
        return amount.label

    def add_groups(self, groups: Iterable[Group]) -> None:
        for group in groups:
            if all(known.label != group.label for known in self.groups):
                self.groups.append(group)

    def query(self) -> Query:
        measures = list({m.label: m for amount in self.amounts for m in amount.measures}.values())
        used = (
            {m.column for m in measures} | {g.column for g in self.groups} | set(tested_columns(self.filters))
        )
        if not measures:
            used |= {*self.select, *(sort.column for sort in self.sort)}
        return Query(
            derive=[formula for formula in self.derive if formula.name in used],
            filters=self.filters,
            groups=self.groups,
            measures=measures,
            compare=self.compare,
            formulas=[amount.formula for amount in self.amounts if amount.formula],
            windows=self.windows,
            having=self.having,
            sort=self.sort,
            select=list(dict.fromkeys(self.select)),
            **self.rest,
        )
