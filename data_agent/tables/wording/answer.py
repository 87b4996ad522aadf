"""A query's result as one or two plain sentences."""

import re
from typing import Any, TypeGuard

import pandas as pd

from data_agent.language import Language, join_sentences, join_words, say
from data_agent.language.formats import format_cell, format_number, format_share
from data_agent.language.text import shorten
from data_agent.tables.dataset import ROW
from data_agent.tables.output import plain
from data_agent.tables.query.conditions import groups_kept, tests_in
from data_agent.tables.query.result import QueryResult, part_of_whole
from data_agent.tables.query.spec import BEFORE, CHANGE, GROWTH, RATIO, Condition, Filter
from data_agent.tables.records import record_word
from data_agent.tables.wording.describe import (
    describe_filters,
    describe_group,
    describe_limit,
    describe_measure,
    sentence,
)
from data_agent.tables.wording.render import figures_of
from data_agent.tables.wording.scope import within_scope

_SPELT_OUT = 6  # rows; the table shows the rest
_MOST_FIELDS = 14
_LONGEST_CELL = 120


def answer_for(result: QueryResult, language: Language) -> str:
    verdict = bool(result.frame.iloc[0, 0]) if result.query.exists else result.verdict
    opening = "" if verdict is None else say("answer.yes" if verdict else "answer.no", language)
    return join_sentences([opening, sentence(_Wording(result, language).answer(), result.dataset)], language)


def _keeps_one(item: Filter) -> TypeGuard[Condition]:
    return (
        isinstance(item, Condition) and item.among is not None and item.among.limit == 1 and not item.negate
    )


class _Wording:
    def __init__(self, result: QueryResult, language: Language) -> None:
        self.result, self.query, self.dataset, self.language = result, result.query, result.dataset, language
        self.frame, self.titles = result.labelled(language), result.titles(language)
        self.keys = [group.label for group in self.query.groups if group.label in self.frame]
        self.values = self._by_importance([name for name in self.frame if name not in self.keys])

    def _by_importance(self, names: list[str]) -> list[str]:
        """What was ranked by or derived last leads: the rate, not the two counts that it comes from."""
        query = self.query
        if self.result.row_level:
            return names
        growth = [name for name in names if self.result.sides(self.language) and name.endswith(GROWTH)]
        derived = [formula.name for formula in reversed(query.formulas)][: not growth]
        derived = [window.label for window in query.windows if window.kind == "growth"] + derived
        ranked = [sort.column for sort in query.sort[:1]]
        leading = [name for name in (*ranked, *derived, *growth[:1]) if name in names]
        return list(dict.fromkeys([*leading, *names]))

    def say(self, key: str, **values: Any) -> str:
        return say(f"answer.{key}", self.language, **values)

    def cell(self, at: int, name: str) -> str:
        text = format_cell(plain(self.frame[name].iloc[at]), self.result.styles.get(name), self.language)
        return shorten(text, _LONGEST_CELL)

    def fields(self, at: int, names: list[str]) -> str:
        return say("common.comma", self.language).join(
            f"{self.titles[n]} {self.cell(at, n)}" for n in names[:_MOST_FIELDS]
        )

    def scoped(self, subject: str) -> str:
        filters = [
            groups_kept(self.dataset, item) if _keeps_one(item) else item for item in self.query.filters
        ]
        listed = [item for item in filters if not self._only_picks_groups(item)]
        return within_scope(subject, self.dataset, listed, self.language)

    def _only_picks_groups(self, item: Filter) -> bool:
        """The groups that were asked for are all named in the answer."""
        grouped = {group.column for group in self.query.groups}
        picks = all(t.column in grouped and t.op == "in" and not t.negate for t in tests_in([item]))
        return picks and not self.query.limit and not self.query.summarize and len(self.frame) <= _SPELT_OUT

    def title(self, name: str) -> str:
        """Of a column of the result, even one that is not shown."""
        measure = next((measure for measure in self.query.measures if measure.label == name), None)
        known = self.titles.get(name) or (measure and describe_measure(measure, self.language, self.dataset))
        return known or (say("questions.file_order", self.language) if name == ROW else name)

    def figure(self, at: int) -> str:
        """A row's leading value, with what supports it in brackets."""
        lead, *others = self.values
        value = self.cell(at, lead)
        if parts := self.part_and_whole(lead):
            part, whole = (self.cell(at, name) for name in parts)
            return self.say("aside", value=value, aside=self.say("out_of", part=part, whole=whole))
        if lead.endswith(GROWTH):
            now = lead.removesuffix(GROWTH)
            if {now, now + BEFORE} <= set(others):
                old, new = self.cell(at, now + BEFORE), self.cell(at, now)
                return self.say(
                    "aside", value=value, aside=say("common.span", self.language, start=old, end=new)
                )
        bare = len(others) == 1 and self.result.styles.get(others[0]) == "share" and self.query.windows
        aside = self.cell(at, others[0]) if bare else self.fields(at, others[:3])
        return self.say("aside", value=value, aside=aside) if others else value

    def part_and_whole(self, name: str) -> tuple[str, ...]:
        expression = next((formula.expression for formula in self.query.formulas if formula.name == name), "")
        found = re.fullmatch(r"`([^`]+)` / `([^`]+)`", expression)
        is_share = self.result.styles.get(name) == "share"
        return found.groups() if found and is_share and set(found.groups()) <= set(self.values) else ()

    def lead_title(self) -> str:
        """A bare "share" also says of what, and for which rows."""
        name = self.values[0]
        formula = next((formula for formula in self.query.formulas if formula.name == name), None)
        pair = formula and " " not in name and part_of_whole(self.query, formula)
        if not pair:
            return self.titles[name]
        part, whole = pair
        of = describe_measure(whole.model_copy(update={"name": None}), self.language, self.dataset)
        of = of if whole.column else record_word(self.dataset, "many", self.language)
        return within_scope(
            say("query.window_share", self.language, of=of), self.dataset, part.where, self.language
        )

    def label(self, at: int) -> str:
        return " / ".join(self.cell(at, name) for name in self.keys)

    def entry(self, at: int) -> str:
        label = self.label(at)
        if not self.values or not label:
            return label or self.figure(at)
        return self.say(
            "entry_digits" if label[-1].isdigit() else "entry", label=label, value=self.figure(at)
        )

    def listing(self, entries: list[str]) -> str:
        more = self.result.total_rows - len(entries)
        rest = [self.say("more", count=format_number(more))] if more else []
        return say("common.semicolon", self.language).join([*entries, *rest])

    def first_few(self) -> range:
        return range(len(self.frame) if self.result.total_rows <= _SPELT_OUT else min(3, len(self.frame)))

    def answer(self) -> str:
        result, query = self.result, self.query
        if query.exists:
            found = bool(result.frame.iloc[0, 0])
            return self.say("some_match" if found else "none_match", count=format_number(result.kept_rows))
        is_a_tally = not query.groups and all(m.is_count for m in query.measures)
        if self.frame.empty or not (result.matched_rows or (is_a_tally and not query.formulas)):
            filters = describe_filters(
                self.dataset, [*query.filters, *query.having], self.language, self.title
            )
            return self.say("none", filters=filters) if filters else self.say("empty")
        if query.summarize:
            return self.summarized()
        if result.row_level:
            return self.rows()
        if query.groups:
            return self.groups()
        figures = [name for name in figures_of(query) if {name + CHANGE, name} <= set(self.values)]
        if figures:
            parts = (self.compared(name) if result.spans else self.contrasted(name) for name in figures)
            return join_sentences((sentence(part, self.dataset) for part in parts), self.language)
        if len(self.values) == 1 or (query.formulas and len(figures_of(query)) == 1):
            return self.say("value", subject=self.scoped(self.lead_title()), value=self.figure(0))
        records = self.scoped(record_word(self.dataset, "many", self.language))
        return self.say("value", subject=self.say("over", records=records), value=self.fields(0, self.values))

    def having(self, subject: str) -> str:
        filters = describe_filters(self.dataset, self.query.having, self.language, self.title)
        return self.say("having", subject=subject, filters=filters) if filters else subject

    def grouping(self) -> str:
        return join_words(
            (describe_group(g, self.language, self.dataset) for g in self.query.groups), self.language
        )

    def summarized(self) -> str:
        query = self.query
        if self.values and len(query.summarize) == 1 and query.summarize[0].column is None and query.groups:
            counted = query.summarize[0].model_copy(
                update={"function": "distinct", "column": self.grouping()}
            )
            subject = describe_measure(counted, self.language, self.dataset)
        else:
            subject = self.titles[self.values[0]] if self.values else ""
            subject = (
                self.say("per", subject=subject, groups=self.grouping())
                if query.groups and not query.summarize[0].name
                else subject
            )
        subject = self.ranked(self.having(self.scoped(subject)))
        return self.say("value", subject=subject, value=self.listing([*map(self.entry, self.first_few())]))

    def change_and_growth(self, name: str) -> list[Any]:
        return [plain(self.frame[name + part].iloc[0]) for part in (CHANGE, GROWTH)]

    def gap(self, name: str) -> str:
        """A rate that goes from 8% to 10% has risen 2 points; "25%" would be misread."""
        change, growth = self.change_and_growth(name)
        if self.result.styles.get(name) == "share":
            return say("common.points", self.language, size=f"{abs(100 * change):.1f}")
        if self.result.spans:
            return format_share(abs(growth or 0))
        amount = format_number(abs(change))
        return amount if growth is None else self.say("aside", value=amount, aside=format_share(abs(growth)))

    def compared(self, name: str) -> str:
        before, now = self.result.sides(self.language)
        change, growth = self.change_and_growth(name)
        key = "from_to" if growth is None else "flat" if not change else "up" if change > 0 else "down"
        figures = {"old": self.cell(0, name + BEFORE), "new": self.cell(0, name)}
        gap = self.gap(name) if change else ""
        return self.say(
            key, subject=self.scoped(self.plain_title(name)), growth=gap, before=before, now=now, **figures
        )

    def contrasted(self, name: str) -> str:
        assert self.query.contrast
        change = plain(self.frame[name + CHANGE].iloc[0])
        gap = self.say("gap_up" if change > 0 else "gap_down", gap=self.gap(name)) if change else ""
        if name + RATIO in self.frame:
            gap = self.say("gap_times", gap=self.cell(0, name + RATIO))
        second, first = self.result.sides(self.language)
        key, contrast = "contrast", self.query.contrast
        if first == describe_filters(self.dataset, contrast.first, self.language):
            key, filters = "contrast_where", describe_filters(self.dataset, contrast.second, self.language)
            second = (
                say("query.side", self.language, filters=filters) if filters else self.say("for_the_rest")
            )
        figures = {"value": self.cell(0, name), "other": self.cell(0, name + BEFORE)}
        return self.say(
            key, subject=self.scoped(self.plain_title(name)), first=first, second=second, gap=gap, **figures
        )

    def plain_title(self, name: str) -> str:
        measure = next((measure for measure in self.query.measures if measure.label == name), None)
        return describe_measure(measure, self.language, self.dataset) if measure else name

    def leader(self) -> str:
        """ "Which" is answered by naming the thing."""
        query, count = self.query, len(self.frame)
        if (
            not (query.sort and self.values and query.sort[0].column == self.values[0])
            or query.per
            or query.place
        ):
            return ""
        end = "top" if query.sort[0].descending else "bottom"
        subject = self.having(self.scoped(self.titles[self.values[0]]))
        if query.limit == 1 and count <= _SPELT_OUT:
            labels = join_words(map(self.label, range(count)), self.language)
            return self.say(
                f"{'leader' if count == 1 else 'tie'}_{end}",
                label=labels,
                subject=subject,
                value=self.figure(0),
            )
        if count == 2 and not query.limit and self.frame[self.values[0]].nunique() == 2:
            rivals = {"label": self.label(0), "rival": self.label(1)}
            return self.say(
                f"of_two_{end}", subject=subject, value=self.figure(0), other=self.figure(1), **rivals
            )
        return ""

    def rows(self) -> str:
        count, names = self.result.total_rows, self.values
        records = record_word(self.dataset, "many", self.language)
        subject = self.ranked(self.scoped(join_words(names, self.language) if len(names) <= 2 else records))
        if count == 1:
            value = self.fields(0, names) if len(names) > 1 else self.cell(0, names[0])
        elif len(names) <= 2 and (count <= _SPELT_OUT or self.query.sort or len(names) == 1):
            value = self.listing([" ".join(self.cell(at, name) for name in names) for at in self.first_few()])
        elif self.query.sort and (key := self.query.sort[0].column) in names and count == len(self.frame):
            ends = {"first": self.cell(0, key), "last": self.cell(count - 1, key)}
            value = self.say("listed_between", count=format_number(count), column=key, **ends)
        else:
            value = self.say("listed", count=format_number(count))
        return self.say("value", subject=subject, value=value)

    def ranked(self, subject: str) -> str:
        query = self.query
        if not (query.sort and (query.limit or query.limit_share)):
            return subject
        sort = query.sort[0]
        count = describe_limit(query)
        column = self.title(sort.column)
        named = "" if column in subject and not self.result.row_level else "_by"
        rank = self.say(("top" if sort.descending else "bottom") + named, count=count, column=column)
        if query.per:
            rank = say(
                "query.within", self.language, subject=rank, groups=join_words(query.per, self.language)
            )
        return self.say("ranked", subject=subject, rank=rank)

    def groups(self) -> str:
        if leader := self.leader():
            return leader
        query, count = self.query, self.result.total_rows
        measure = self.titles[self.values[0]] if self.values else self.title(query.measures[0].label)
        subject = self.having(self.scoped(self.say("by", subject=measure, groups=self.grouping())))
        if sides := self.result.sides(self.language):
            before, now = sides
            subject += say("common.comma", self.language) + say(
                "query.against", self.language, now=now, before=before
            )
        values = self.comparable()
        if count <= _SPELT_OUT or query.sort or query.limit or count > len(self.frame) or values.empty:
            entries = [*map(self.entry, self.first_few())]
            return self.say("value", subject=self.ranked(subject), value=self.listing(entries))
        if running := next(
            (w.label for w in query.windows if w.kind == "running_total" and w.label in self.values), None
        ):
            last = len(self.frame) - 1
            ends = {"value": self.cell(last, running), "label": self.label(last)}
            return self.say("running", subject=self.scoped(self.titles[running]), **ends)
        # A partial period is low only for being short, but may be the highest all the same.
        is_partial = (
            self.result.frame[self.keys].select_dtypes("datetime").isin(self.result.partial).any(axis=1)
        )
        whole = values[~is_partial[values.index]]
        high, low = (
            self.entry(int(at)) for at in (values.idxmax(), (whole if len(whole) else values).idxmin())
        )
        return self.say("range", subject=subject, high=high, low=low)

    def comparable(self) -> pd.Series:
        """The values that may be called highest or lowest: no missing group's."""
        if not self.values or not pd.api.types.is_numeric_dtype(self.frame[self.values[0]]):
            return pd.Series()
        keys = self.result.frame[self.keys]
        return self.frame[self.values[0]].astype(float).where(keys.notna().all(axis=1)).dropna()
