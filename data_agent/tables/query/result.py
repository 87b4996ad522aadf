"""A query's result, and how it is laid out for a reader."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations

import pandas as pd

from data_agent.core.errors import DataAgentError
from data_agent.core.results import Table
from data_agent.language import Language, Message, say
from data_agent.language.formats import format_cell
from data_agent.tables.dataset import Dataset
from data_agent.tables.formulas.expression import expression_columns, quotient
from data_agent.tables.output import make_table, plain
from data_agent.tables.query.grouping import column_style, group_key, name_period
from data_agent.tables.query.spec import BEFORE, CHANGE, GROWTH, RATIO, Formula, Measure, Query
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.wording.describe import (
    describe_measure,
    describe_part,
)
from data_agent.tables.wording.headings import column_titles
from data_agent.tables.wording.scope import name_of_rows

MAX_PIVOT_COLUMNS = 200
_KEEP_A_VALUE = ("min", "max", "first", "last")
_SHARE_WORDS = ("share", "%", "percent", "proportion", "rate", "margin", "占比", "比例", "率")


@dataclass(frozen=True)
class QueryResult:
    dataset: Dataset  # with the derived columns
    query: Query  # as it was run: split by unit, labels spelt as in the data
    frame: pd.DataFrame  # never pivoted; a missing group is null, and a date part is a number
    notes: list[Message]
    matched_rows: int  # of the data, that passed the filters
    total_rows: int  # of the result, which `frame` may hold only the first of
    kept_rows: int = 0  # behind a yes or no
    partial: list[pd.Timestamp] = field(default_factory=list)
    spans: tuple[TimeSpan, TimeSpan] | None = None  # compared: before, now
    verdict: bool | None = None

    @property
    def row_level(self) -> bool:
        return not (self.query.measures or self.query.summarize or self.query.exists)

    @cached_property
    def styles(self) -> dict[str, str]:
        query, dataset = self.query, self.dataset
        styles = {name: column_style(dataset, name) for name in dataset.names} if not query.measures else {}
        styles |= {formula.name: "share" for formula in query.derive if formula.style == "share"}
        styles |= {group.label: group_key(dataset, group).style for group in query.groups}
        for measure in query.measures:
            style = _carried(measure, column_style(dataset, measure.column) if measure.column else None)
            styles |= {measure.label + suffix: style for suffix in ("", BEFORE, CHANGE)}
            styles[measure.label + GROWTH] = "growth"
        for formula in query.formulas:
            styles |= _formula_styles(query, formula)
        for window in query.windows:
            own = window.kind in ("share", "growth")
            styles[window.label] = (
                window.kind if own else None if window.kind == "rank" else styles.get(window.of)
            )
        styles |= {m.label: _carried(m, styles.get(m.column or "")) for m in query.summarize}
        return {name: style for name, style in styles.items() if style and name in self.frame}

    @cached_property
    def sources(self) -> dict[str, str]:
        """The data column whose own values each result column shows."""
        query, dataset = self.query, self.dataset
        sources = {name: name for name in dataset.names} if not query.measures else {}
        sources |= {group.label: group.column for group in query.groups}
        for measure in query.measures:
            if measure.column and not measure.is_count:
                sources |= dict.fromkeys((measure.label, measure.label + BEFORE), measure.column)
        for formula in (*query.derive, *query.formulas):
            inputs = [sources.get(name, name) for name in expression_columns(formula.expression)]
            private = [n for n in inputs if n in dataset.names and dataset.column(n).role in ("id", "text")]
            if private:
                sources = {k: private[0] if v == formula.name else v for k, v in sources.items()}
                sources[formula.name] = private[0]
        for measure in query.summarize:
            if measure.column in sources and not measure.is_count:
                sources[measure.label] = sources[measure.column]
        return {name: source for name, source in sources.items() if name in self.frame}

    def sides(self, language: Language) -> tuple[str, ...]:
        """What is compared, in a few words each: the earlier period or the second set of rows comes first."""
        if contrast := self.query.contrast:
            rest = say("query.the_rest", language)
            named = (name_of_rows(self.dataset, side, language) for side in (contrast.second, contrast.first))
            return tuple(name or rest for name in named)
        return tuple(span.describe(language) for span in self.spans or ())

    def titles(self, language: Language) -> dict[str, str]:
        """A heading for each result column."""
        query, sides = self.query, self.sides(language)

        def compared(title: str) -> dict[str, str]:
            if not sides:
                return {}
            kind = "window" if self.spans else "contrast"
            return {
                BEFORE: f"{title}, {sides[0]}",
                "": f"{title}, {sides[1]}",
                CHANGE: say(f"query.{kind}_change", language, of=title),
                GROWTH: say(f"query.{kind}_growth", language, of=title),
                RATIO: say("query.contrast_ratio", language, of=title) if query.contrast else "",
            }

        titles = column_titles(self.dataset, query, language, compared)
        for measure in query.summarize:
            inner = titles.get(measure.column or "", measure.column)
            titles[measure.label] = describe_measure(measure.model_copy(update={"column": inner}), language)
        if query.exists:
            titles["exists"] = say("query.answer", language)
        chosen = {name: titles.get(name, name) for name in self.frame}
        return chosen if len(set(chosen.values())) == len(chosen) else {name: name for name in self.frame}

    def labelled(self, language: Language) -> pd.DataFrame:
        """`frame` with its groups named: "(missing)", "Monday", "Mar"."""
        frame = self.frame.copy(deep=False)
        for group in self.query.groups:
            if group.label not in frame:
                continue
            keys = frame[group.label]
            if group.part:
                names = {key: describe_part(group.part, key, language) for key in keys.dropna().unique()}
                keys = keys.astype(object).map(names)
            elif group.first_month != 1:
                keys = keys.map({key: name_period(group, key, language) for key in keys.dropna().unique()})
            if keys.isna().any():
                keys = keys.astype(object).where(keys.notna(), say("common.missing", language))
            frame[group.label] = keys
        return frame

    def to_table(self, language: Language) -> Table:
        frame, titles = self.labelled(language), self.titles(language)
        styles = {titles[name]: style for name, style in self.styles.items()}
        sources = {titles[name]: source for name, source in self.sources.items()}
        if self.query.pivot:
            frame, across = self._pivoted(frame, titles, language)
            styles = {name: style for name, style in (styles | across).items() if style}
        return make_table(
            frame.rename(columns=titles),
            styles=styles,
            sources=sources,
            row_level=self.row_level,
            total_rows=self.total_rows if self.total_rows > len(self.frame) else None,
        )

    def _pivoted(
        self, frame: pd.DataFrame, titles: dict[str, str], language: Language
    ) -> tuple[pd.DataFrame, dict[str, str]]:
        groups = [group for group in self.query.groups if group.label in frame]
        top = next((g for g in groups if self.query.pivot in (g.label, g.column)), None)
        if top is None:
            choices = ", ".join(group.label for group in groups)
            raise DataAgentError("query.no_result_column", name=self.query.pivot, choices=choices)
        side = [group.label for group in groups if group is not top]
        values = [name for name in frame if name not in (*side, top.label)]
        ranges = top.is_ranged  # their labels do not sort as text
        order = self.frame.index if ranges else self.frame.sort_values(top.label).index
        keys = frame.loc[order, top.label].drop_duplicates()
        if len(keys) * len(values) > MAX_PIVOT_COLUMNS:
            raise DataAgentError("query.wide_pivot", column=top.column, limit=MAX_PIVOT_COLUMNS)
        wide = frame[side].drop_duplicates().reset_index(drop=True) if side else pd.DataFrame(index=[0])
        styles = {}
        for key in keys:
            cells = frame[frame[top.label] == key]
            cells = wide[side].merge(cells, on=side, how="left") if side else cells.reset_index(drop=True)
            heading = format_cell(plain(key), self.styles.get(top.label), language)
            for name in values:
                title = heading if len(values) == 1 else f"{heading}: {titles[name]}"
                title += " " * (title in wide)
                wide[title], styles[title] = cells[name], self.styles.get(name, "")
        return wide, styles


def _formula_styles(query: Query, formula: Formula) -> dict[str, str | None]:
    """As the formula says, or else as its name and its division suggest."""
    if formula.style:
        style = "share" if formula.style == "share" else None
        return {formula.name + end: style for end in ("", BEFORE, CHANGE)} | {formula.name + GROWTH: "growth"}
    if "/" not in formula.expression or "100" in formula.expression:
        return {}
    name = formula.name.lower()
    is_share = part_of_whole(query, formula) or any(word in name for word in _SHARE_WORDS)
    return {formula.name: "growth" if "growth" in name else "share" if is_share else None}


def _carried(measure: Measure, style: str | None) -> str | None:
    """The style that an aggregate takes over from its column."""
    if measure.function in ("count", "distinct", "var"):
        return None
    return style if measure.function in _KEEP_A_VALUE or style in ("share", "growth") else None


def part_of_whole(query: Query, formula: Formula) -> tuple[Measure, Measure] | None:
    """One total over some of the rows, divided by the same total over more of them."""
    pairs = (
        (part, whole)
        for part, whole in permutations(query.measures[:12], 2)
        if formula.expression == quotient(part.label, whole.label)
        and (part.function, part.column) == (whole.function, whole.column)
        and part.function in ("count", "distinct", "sum")
        and part.where[: len(whole.where)] == whole.where
    )
    return next(pairs, None)
