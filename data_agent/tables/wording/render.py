"""A Query as one plain sentence. It is offered as a choice, and the built-in planner reads it back."""

import re
from collections.abc import Iterator

from data_agent.glossary import plural, senses, tokens
from data_agent.language import Language, join_words, say
from data_agent.language.formats import format_cell, format_number
from data_agent.language.text import HAN
from data_agent.tables.dataset import ROW, Dataset
from data_agent.tables.formulas.expression import expression_columns, with_names_replaced
from data_agent.tables.output import plain
from data_agent.tables.query.clock import on_its_clock
from data_agent.tables.query.conditions import benchmark_value, groups_kept, tests_in
from data_agent.tables.query.grouping import column_style
from data_agent.tables.query.spec import CHANGE, GROWTH, RATIO, Condition, Filter, Measure, Query, Sort
from data_agent.tables.query.subset import with_formulas
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import timeline
from data_agent.tables.wording.describe import (
    SpanNamer,
    describe_filters,
    describe_limit,
    describe_measure,
    describe_span,
    qualified,
    sentence,
)
from data_agent.tables.wording.headings import column_titles

_MOST_COLUMNS = 3
_LONGEST_NOUN = 4  # words
_MOST_NAMED = 10  # of the groups that a nested query keeps


def render(dataset: Dataset, query: Query, language: Language, as_groups: bool = False) -> str:
    """ "top 3 products by total revenue, where channel is Online". `as_groups` names the groups it keeps."""
    return _Sentence(dataset, query, language, TimeSpan.describe).whole(as_groups)


def describe_query(dataset: Dataset, query: Query, language: Language) -> str:
    """The sentence with its dates, then all that it leaves to be worked out: formulas and nested answers."""
    made = _Sentence(dataset, query, language, describe_span)
    parts = dict.fromkeys([made.whole(), *made.definitions(), *made.resolved()])
    return sentence(say("common.semicolon", language).join(parts), made.dataset)


def figures_of(query: Query) -> list[str]:
    """The labels of what a query gives, leaving out what only goes into a formula."""
    inputs = {name for formula in query.formulas for name in expression_columns(formula.expression)}
    labels = [*(measure.label for measure in query.measures), *(formula.name for formula in query.formulas)]
    return [label for label in labels if label not in inputs]


class _Sentence:
    def __init__(self, dataset: Dataset, query: Query, language: Language, name_span: SpanNamer) -> None:
        dataset, _ = on_its_clock(dataset, query)
        self.dataset = with_formulas(dataset, [f for f in query.derive if f.name not in dataset.names])
        self.query, self.language, self.name_span = query, language, name_span
        self.titles = column_titles(self.dataset, query, language, self.changes_in)
        self.titles[ROW] = say("questions.file_order", language)

    def say(self, key: str, /, **values: object) -> str:
        return say(f"query.{key}", self.language, **values)

    def changes_in(self, title: str) -> dict[str, str]:
        return {CHANGE: self.say("window_change", of=title), GROWTH: self.say("window_growth", of=title)}

    def title(self, label: str) -> str:
        return self.titles.get(label, label)

    def listed(self, labels: list[str]) -> str:
        return join_words(map(self.title, labels), self.language)

    def many(self, label: str) -> str:
        """ "vendor names" for VendorName. A header that has no plural stays as it is written."""
        title = self.title(label)
        if self.language != "en" or HAN.search(title):
            return title
        words = tokens(title)
        forms = {sense.form for sense in senses(words[-1:]) if sense.part == "noun"}
        is_name = len(words) <= _LONGEST_NOUN and re.fullmatch(r"[\w .-]+", title)
        if not (is_name and (forms or title.lower().endswith("s"))):
            return self.say("answers_to" if title.endswith("?") else "values_of", column=title)
        known = self.dataset.card.columns.get(title)
        # Any other words than the header's own might be read back as another column.
        noun = known.short.en if known and tokens(known.short.en) == words else title
        return plural(noun) if "base" in forms else noun

    def filters(self, filters: list[Filter]) -> str:
        def title(name: str) -> str:
            return name if name in self.dataset.names else self.title(name)

        return describe_filters(self.dataset, filters, self.language, title, self.name_span)

    def whole(self, as_groups: bool = False) -> str:
        query = self.query
        kept = join_words((self.many(group.label) for group in query.groups if as_groups), self.language)
        subject = self.compared(
            self.summarized() if query.summarize else self.ranked() or kept or self.plain()
        )
        subject = qualified(
            subject, "only_where", [*query.filters, *query.having], self.filters, self.language
        )
        subject = self.say("any", subject=subject) if query.exists else subject
        return say("common.comma", self.language).join([subject, *self.extras()])

    def figures(self) -> list[str]:
        tested = {test.column for test in tests_in(self.query.having)} - {s.column for s in self.query.sort}
        figures = figures_of(self.query)
        return [label for label in figures if label not in tested] or figures

    def plain(self) -> str:
        query, groups = self.query, [group.label for group in self.query.groups]
        if not query.measures and not groups:
            rows = self.rows(query.select)
            return rows if query.exists else self.say("list", columns=rows)
        figures = self.listed(self.figures()) or self.say("measure_rows")
        return self.say("by", subject=figures, groups=self.listed(groups)) if groups else figures

    def rows(self, columns: list[str]) -> str:
        """A few columns by name. More are the rows themselves, and the answer shows which."""
        is_few = 0 < len(columns) <= _MOST_COLUMNS and not self.query.exists
        return self.listed(columns) if is_few else self.dataset.card.rows.say(self.language)

    def ranked(self) -> str:
        query = self.query
        if not (query.sort and (query.limit or query.limit_share)):
            return ""
        key, end = query.sort[0], "top" if query.sort[0].descending else "bottom"
        groups = [group.label for group in query.groups if group.label not in query.per]
        is_one = query.limit == 1 or query.place
        things = self.listed(groups) if is_one else join_words(map(self.many, groups), self.language)
        values = {"things": things or self.rows([]), "key": self.title(key.column)}
        if key.column == ROW and not query.place:
            end = "last_rows" if key.descending else "first_rows"
        subject = self.say(f"{end}_place" if query.place else end, count=describe_limit(query), **values)
        # "The region of the largest order" must not read as "the region with the most revenue".
        if (
            0 < len(shown := [name for name in query.select if name != key.column]) < _MOST_COLUMNS
            and not groups
        ):
            subject = self.say("of_rows", columns=self.listed(shown), rows=subject)
        if others := [label for label in self.figures() if not key.column.startswith(label)]:
            subject = self.say("showing", subject=subject, figures=self.listed(others))
        return self.say("within", subject=subject, groups=self.listed(query.per)) if query.per else subject

    def summarized(self) -> str:
        query = self.query
        inner = self.listed([group.label for group in query.groups if group.label not in query.per])
        parts = [
            describe_measure(
                m.model_copy(update={"column": self.title(m.column), "name": None}), self.language
            )
            if m.column
            else self.counted(inner)
            for m in query.summarize
        ]
        subject = join_words(parts, self.language)
        if inner and any(measure.column for measure in query.summarize):
            subject = self.say("per", subject=subject, groups=inner)
        if query.limit or query.limit_share:
            return self.say("of_ranked", subject=subject, ranked=self.ranked() or self.plain())
        return self.say("by", subject=subject, groups=self.listed(query.per)) if query.per else subject

    def counted(self, inner: str) -> str:
        groups = [group for group in self.query.groups if group.label not in self.query.per]
        if len(groups) != 1 or groups[0].grain or groups[0].part:
            return self.say("measure_groups", groups=inner)
        return describe_measure(
            Measure(function="distinct", column=groups[0].column), self.language, self.dataset
        )

    def compared(self, subject: str) -> str:
        query, verdict = self.query, self.query.verdict
        if query.compare:
            line = timeline(self.dataset, query.compare.column)
            spans = line.compare(query.compare.current, query.compare.previous)
            first, second = (
                self.say(
                    "test_during", column=query.compare.column, value=self.name_span(span, self.language)
                )
                for span in spans
            )
        elif query.contrast:
            first, second = self.filters(query.contrast.first), self.filters(query.contrast.second)
        else:
            return self.say("whether", test=self.filters([verdict])) if verdict else subject
        second = self.say("side", filters=second) if second else self.say("the_rest")
        sides = {"subject": subject, "first": self.say("side", filters=first), "second": second}
        if verdict is None and query.limit:
            return self.say("ranked_versus", **sides)
        if verdict is None:
            return self.say("as_ratio" if query.contrast and query.contrast.as_ratio else "versus", **sides)
        times = format_number(float(verdict.value or 0)) if verdict.column.endswith(RATIO) else ""
        return self.say(
            ("higher" if ">" in verdict.op else "lower") + "_times" * bool(times), times=times, **sides
        )

    def extras(self) -> Iterator[str]:
        query = self.query
        for window in query.windows:
            is_by_year = window.kind == "growth" and any(group.grain == "year" for group in query.groups)
            kind = window.kind + "_yearly" * (window.year_on_year or is_by_year)
            text = self.say(f"with_{kind}", size=window.size)
            yield (
                self.say("within", subject=text, groups=self.listed(window.within)) if window.within else text
            )
        is_cut = bool(query.limit or query.limit_share)
        yield from map(self.sorted_by, [*query.sort[is_cut:], *query.arrange])
        if is_cut and not query.sort:
            yield self.say("first", count=describe_limit(query))
        if query.sample:
            yield self.say("random", count=format_number(query.sample))
        if query.pivot:
            yield self.say("pivot", column=self.title(query.pivot))
        if query.time_zone:
            yield say("calendar.in_zone", self.language, zone=query.time_zone)

    def sorted_by(self, sort: Sort) -> str:
        return self.say("descending" if sort.descending else "ascending", column=self.title(sort.column))

    def definitions(self) -> Iterator[str]:
        """A name is never taken on trust: what stands behind it is spelt out."""
        spelt = {}
        for measure in self.query.measures:
            plainly = describe_measure(measure.model_copy(update={"name": None}), self.language, self.dataset)
            where = measure.where and self.filters(measure.where)
            spelt[measure.label] = self.say("where", subject=plainly, filters=where) if where else plainly
        for label in figures_of(self.query):
            if label in spelt and spelt[label] != self.title(label):
                yield f"{self.title(label)} = {spelt[label]}"
        # A step that is named by its own arithmetic needs brackets inside another.
        steps = (
            formula
            for formula in self.query.derive
            if with_names_replaced(formula.expression, str) == formula.name
        )
        spelt |= {formula.name: f"({formula.name})" for formula in steps}
        for formula in (*self.query.formulas, *self.query.derive):
            expression = with_names_replaced(formula.expression, lambda name: spelt.get(name, name))
            if expression != formula.name:
                yield f"{formula.name} = {expression}"

    def resolved(self) -> Iterator[str]:
        query, dataset, language = self.query, self.dataset, self.language
        for test in tests_in(query.row_filters):
            if isinstance(test, Condition) and test.among:
                kept = groups_kept(dataset, test)
                if sum(len(each.values) or 1 for each in tests_in([kept])) <= _MOST_NAMED:
                    yield self.say("that_is", filters=self.filters([kept]))
            elif isinstance(test, Condition) and test.against and test.column in dataset.names:
                value = plain(benchmark_value(dataset, test.column, test.against))
                yield self.say(
                    "benchmark", value=format_cell(value, column_style(dataset, test.column), language)
                )
