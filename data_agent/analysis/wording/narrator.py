"""A Narrator words one analysis of one table, in the names that the table's card gives."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from data_agent.analysis.study.rows_behind import rows_query
from data_agent.analysis.wording.phrases import as_answer, short_name
from data_agent.analysis.wording.plotting import plotted
from data_agent.analysis.wording.tables import table_of
from data_agent.analysis.wording.units import format_figure, format_points, stated_unit
from data_agent.core.chart import Chart, ChartKind, Series
from data_agent.core.results import Finding, Outcome, Table
from data_agent.language import Language, say
from data_agent.language.formats import format_share
from data_agent.language.text import capitalised, distinct
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import label_of, plain
from data_agent.tables.query.spec import Condition, Filter, Formula
from data_agent.tables.wording.describe import describe_filters

Label = tuple[str, str | None]  # a column's name, and its entry in `Table.styles`
Cells = dict[Label, Any]  # each column's values
_SIGNS = {">": (">", "≤"), "<=": ("≤", ">")}  # as it is, and negated


@dataclass(frozen=True)
class Narrator:
    dataset: Dataset
    language: Language
    area: str  # its file under messages/, and the kind of its findings

    def say(self, key: str, /, **values: Any) -> str:
        """A message that may use {row} and {rows}, the words for this table's records."""
        card = self.dataset.card
        nouns = {"row": card.row.say(self.language), "rows": card.rows.say(self.language)}
        return say(key if "." in key else f"{self.area}.{key}", self.language, **{**nouns, **values})

    def sentence(self, key: str, /, **values: Any) -> str:
        return capitalised(self.say(key, **values))

    def heading(self, key: str, style: str | None = None, /, **values: Any) -> Label:
        return self.sentence(key, **values), style

    def name(self, column: str) -> str:
        return short_name(self.dataset, column, self.language)

    def event(self, column: str) -> str:
        """What happens at a date: "payment", for the time of payment."""
        own = [event for event in self.dataset.card.events if event.concept and event.columns == [column]]
        is_date = own and own[0].date == column and own[0].concept != "date"
        return own[0].name.say(self.language) if is_date else self.name(column)

    def brief(self, tests: Sequence[Condition]) -> str:
        """Conditions short enough for an axis: "Overtime: Yes; age ≤ 30"."""

        def one(test: Condition) -> str:
            name, values = (
                self.name(test.column),
                list(map(self.label, test.values)) or [self.label(test.value)],
            )
            if test.op in _SIGNS:
                return f"{name} {_SIGNS[test.op][test.negate]} {values[0]}"
            listed = self.say("common.list_comma").join(values)
            return (
                f"{name} ≠ {listed}" if test.negate else self.say("common.labelled", label=name, text=listed)
            )

        return capitalised(self.say("common.semicolon").join(map(one, map(self._answered, tests))))

    def many(self, key: str | None) -> str:
        """What the values of a key column are called."""
        entity = next((entity for entity in self.dataset.card.entities if entity.key == key), None)
        if entity:
            return entity.many.say(self.language)
        return self.say("specialists.unnamed" if key else "specialists.rows")

    def label(self, value: Any) -> str:
        return label_of(value, self.language)

    def condition(self, filters: Sequence[Filter]) -> str:
        tests = [self._answered(test) if isinstance(test, Condition) else test for test in filters]
        return describe_filters(self.dataset, tests, self.language, self.name)

    def _answered(self, test: Condition) -> Condition:
        if test.op not in ("==", "in"):
            return test
        value, *values = (as_answer(self.dataset, test.column, each) for each in (test.value, *test.values))
        return test.model_copy(update={"value": value, "values": values})

    def show(self, value: float, column: str | None = None) -> str:
        """A figure for a sentence, in its column's unit."""
        source = self.dataset.column(column) if column in self.dataset.names and column else None
        if source and source.unit == "%":
            return format_share(value)
        unit = stated_unit(self.dataset, source) if source else ""
        return format_figure(value, unit, self.language)

    def points(self, gap: float) -> str:
        """The size of a difference between two shares."""
        return format_points(round(gap * 100, 2), self.language)

    def sampled(self, local: Dataset, whole: Dataset) -> list[str]:
        words = {"sample": f"{local.rows:,}", "all": f"{whole.rows:,}"}
        return [self.say("specialists.sampled", **words)] if local.rows < whole.rows else []

    def largest(self, shown: int, count: int) -> str:
        return self.say("specialists.largest", shown=shown, count=f"{count:,}") if shown < count else ""

    def table(self, title: str, columns: Cells, by: Sequence[str] = (), *, row_level: bool = False) -> Table:
        """`by` names the source columns whose labels the first ones show."""
        rows = list(zip(*columns.values(), strict=True))
        return table_of(list(columns), rows, title, by).model_copy(update={"row_level": row_level})

    def series(
        self, values: pd.Series, name: str = "", rows: Iterable[Sequence[Filter]] = (), **fields: Any
    ) -> Series:
        """`rows` are the filters behind each value."""
        fields["rows"] = [[item.written() for item in own] for own in rows]
        timed = isinstance(values.index, pd.DatetimeIndex)
        return plotted(values if timed else values.set_axis([*map(self.label, values.index)]), name, **fields)

    def chart(
        self, kind: ChartKind, title: str, series: list[Series], columns: Sequence[str | None], **fields: Any
    ) -> Chart:
        return Chart(kind=kind, title=title, series=series, columns=distinct(columns), **fields)

    def finding(
        self,
        title: str,
        text: str,
        columns: Sequence[str | None],
        facts: Mapping[str, Any],
        rows: Sequence[Filter] | None,
        derive: Sequence[Formula] = (),
        **fields: Any,
    ) -> Finding:
        return Finding(
            **{"kind": self.area, "method": self.say("method"), **fields},
            title=title,
            text=text,
            facts=plain({**facts, "columns": distinct(columns)}),
            rows=None if rows is None else rows_query(rows, derive=list(derive)),
        )

    def outcome(self, what: str, findings: Sequence[Finding], **fields: Any) -> Outcome:
        """The findings one after another. The first gives the table and the facts."""
        tables = [finding.evidence for finding in findings if finding.evidence]
        tables += fields.pop("details", [])
        usual = {
            "answer": "\n".join(finding.text for finding in findings),
            "table": next(iter(tables), None),
            "details": tables[1:],
            "charts": [finding.chart for finding in findings if finding.chart],
            "methods": distinct(finding.method for finding in findings) or [self.say("method")],
            "facts": findings[0].facts if findings else {},
        }
        return Outcome(summary=what, understood_as=what, findings=list(findings), **(usual | fields))


def asked_first(found: Mapping[str, Finding | None], method: str | None) -> list[Finding]:
    """The findings that there are, with the one that `method` names in front."""
    return [finding for name in sorted(found, key=lambda name: name != method) if (finding := found[name])]
