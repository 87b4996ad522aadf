"""Build the Query for an answer that aggregates."""

from dataclasses import replace
from itertools import pairwise

from data_agent.planning.linking import Span
from data_agent.planning.questions import derived
from data_agent.planning.questions.draft import Draft
from data_agent.planning.questions.focus import Focus
from data_agent.planning.questions.grammar.parts import Rank, group_for, lists_labels, negated, time_group
from data_agent.planning.questions.ranking import default_key, keep_top, result_column, sort_groups
from data_agent.planning.questions.scope import MANY, Amount, UnclearError
from data_agent.tables.conditions import tested_columns
from data_agent.tables.query import Condition, Group, Measure

_MOST_RAW_GROUPS = 100  # a number with more values than this is grouped in ranges


def grouped(focus: Focus) -> Draft:
    return _Builder(focus).build()


class _Builder:
    def __init__(self, focus: Focus) -> None:
        self.focus, self.reading, self.scope, self.shape = focus, focus.reading, focus.scope, focus.shape
        self.draft = Draft(derive=self.reading.derive, filters=self.reading.filters)
        self.explicit = self.reading.find("measure")
        self.unsplit = not self.reading.groups and not focus.subject
        key = focus.rank.key if focus.rank else None
        numbers = [span for span in focus.numbers if span is not focus.subject]
        strong = [span for span in numbers if not span.weak]
        other_key = key and key.kind not in ("growth", "share") and key not in numbers
        # The "sold" of "sold the most units" is revenue only when nothing else is measured.
        self.numbers = (
            strong if strong or self.explicit or other_key or self.reading.find("nested") else numbers
        )
        self.axes = self._axes()

    def build(self) -> Draft:
        reading, draft, rank = self.reading, self.draft, self.focus.rank
        parts = derived.share_parts(reading)
        self._add_amounts()
        self._add_groups(parts)
        measured = bool(draft.amounts)
        self._add_having()
        self._add_nested()
        key = rank.key if rank else None
        if rank and self.focus.rank_span and not key and not measured:
            key = default_key(reading, self.focus.rank_span, rank)
        if rank and key and key.kind not in ("growth", "share"):
            result_column(reading, draft, rank, key)
        if not draft.amounts:
            self._add_default_amount()
        derived.add_difference(reading, draft)
        derived.add_periods(reading, draft)
        if not rank and self.focus.subject:
            derived.keep_movers(reading, draft)
        derived.add_share(reading, draft, parts)
        derived.add_running(reading, draft)
        if rank and draft.groups:
            self._keep_top(rank, key)
        sort_groups(reading, draft)
        reading.take("distribution", "relation", "common", *["degree"] * bool(reading.find("filter.versus")))
        derived.add_pivot(reading, draft)
        return draft

    def _axes(self) -> list[Span]:
        """Numbers that are grouped by, not added up: the floors of "average rent vs floors"."""
        reading, numbers = self.reading, self.numbers
        discrete = [span for span in numbers if not self.shape.is_continuous(span.column)]
        drawn = self.scope.draws or reading.find("versus", "relation", "distribution", "contrast", "between")
        measured = {measure.column for measure in reading.measures}
        if any(group.grain for group in reading.groups):
            return []
        # "Count of floors by town" and "floors and town, stacked" count the rows with each number of floors.
        stacked = reading.find("channel.stack") and not self.explicit and len(reading.groups) < 2
        tallied = [
            s for s in discrete if not self.shape.is_flow(s.column) and (s.value == "tally" or stacked)
        ]
        if tallied:
            return tallied
        if not drawn:
            listed = {id(span) for joint, span in pairwise(reading.spans) if joint.is_a("and", "comma")}
            levels = [
                span for span in discrete if not self.shape.is_flow(span.column) and id(span) not in listed
            ]
            return [
                span
                for span in levels
                if self.explicit and span.column not in measured and span.tag != "counted"
            ]
        if self.explicit:
            return [span for span in (numbers if self.unsplit else discrete) if span.column not in measured]
        if len(numbers) > 1:
            return [] if reading.groups else discrete[-1:]
        if (self.focus.subject and self.focus.subject.kind != "table") or reading.find(
            "filter.versus", "filter.and", "period"
        ):
            return []
        counts_rows = reading.find("table", "distribution") or not reading.groups
        return [
            span
            for span in numbers
            if (counts_rows and span in discrete) or (span.tag == "counted" and self.unsplit)
        ]

    def _add_amounts(self) -> None:
        reading, scope, draft = self.reading, self.scope, self.draft
        measured = {measure.column for measure in reading.measures}
        for span in reading.spans:
            if span in self.explicit and self._is_tally(span):
                draft.add_groups([Group(column=span.column)])
                draft.add(scope.count())
            elif span in self.explicit:
                draft.add(span.value)
            elif span in self.numbers and span not in self.axes and span.column not in measured:
                totalled = self.shape.is_register and reading.find("function.sum", "altogether")
                name = scope.pick(span)
                draft.add(self._counted(name) if span.tag == "counted" or totalled else scope.usual(name))
        if self.axes and not draft.amounts:
            draft.add(scope.count())

    def _is_tally(self, span: Span) -> bool:
        """A chart of the "number of regions" can only be of the rows in each."""
        if (
            span.value.formula
            or span.value.measures[0].function != "distinct"
            or self.shape.is_key(span.column)
        ):
            return False
        shown = self.scope.draws or span.tag == "tally" or self.reading.find("order", "distribution")
        return bool(shown) and (
            self.unsplit or (span.tag == "tally" and self.shape.facts[span.column].distinct < MANY)
        )

    def _counted(self, name: str) -> Amount:
        """ "number of units" adds them up, but "number of ratings" and "number of sales" count rows."""
        meaning = self.scope.meaning(name)
        if self.scope.is_running(name):
            return self.scope.usual(name)
        if meaning in ("rating", "price", "salary", "age"):
            return Amount.of("count", name)
        events = meaning == "revenue" and not self.scope.draws and not self.shape.is_register
        return Amount.of("count") if events else Amount.of("sum", name)

    def _add_default_amount(self) -> None:
        reading, main = self.reading, self.scope.main_measure()
        for key in (span.value.key for span in reading.find("order")):
            if key and (key.kind == "measure" or self.scope.is_measure(key)):
                result_column(reading, self.draft, Rank(), key)
                return
        tables = [span for span in reading.find("table") if span.tag != "each"]
        events = any(
            self.shape.is_date(span.column) and span.tag != "asked" and span.options[0].score < 0.97
            for span in self.focus.columns
        )  # "signups"
        only_labels = self.focus.columns and not (
            reading.groups
            or self.scope.draws
            or reading.find("order", "filter", "share", "growth", "prior", "rank", "period")
        )
        counts = (
            only_labels
            or tables
            or events
            or reading.find("distribution", "common", "chart.histogram")
            or self.shape.is_register
        )
        if (
            counts
            or not main
            or not self.shape.is_flow(main)
            or any(g.column == main for g in self.draft.groups)
        ):
            self.draft.add(self.scope.count(next(iter(tables), None)))
        else:
            self.draft.add(self.scope.usual(main))

    def _add_groups(self, parts: list[Span]) -> None:
        reading, scope, draft, subject = self.reading, self.scope, self.draft, self.focus.subject
        # A unit of time splits the answer where it is asked about ("which month") or drawn ("sales vs month").
        units = [
            span
            for span in reading.find("unit")
            if scope.draws or reading.find("versus", "rank", "having", "ask", "pivot")
        ]
        columns = [
            span
            for span in self.focus.columns
            if scope.is_subject(span) or span in self.axes or span is subject
        ]
        nouns = sorted(
            columns
            + [
                span
                for span in units
                if not (span.plural and reading.grain is None and any(g.grain for g in reading.groups))
            ],
            key=lambda span: span.start,
        )
        for span in reading.use([span for span in nouns if not self._is_incidental(span)]):
            group = group_for(scope, span)
            if not (group.grain and span.kind == "column" and any(g.grain for g in reading.groups)):
                draft.add_groups([group])
        for span in reading.find("table"):
            if span.tag == "each" or (span is subject and self._groups_by_table(bool(nouns))):
                name = next(iter(self.shape.labels), span.column) if scope.is_rows(span) else span.column
                draft.add_groups([Group(column=name)] if name else [])
        draft.add_groups(reading.groups)
        pooled = any(
            span.value.measures[0].function in ("count", "distinct", "sum") for span in self.explicit
        )
        apart = (
            scope.draws or draft.time_group or reading.find("contrast", "filler.respectively") or not pooled
        )
        for span in reading.find("filter.versus", "filter.and"):
            wanted = apart or span.tag == "versus" or len(span.value.values) > 2
            if wanted and span not in parts and not span.value.negate and span.value.op == "in":
                draft.add_groups([Group(column=span.column, part=span.value.part)])
        if self._needs_time_axis():
            draft.groups.insert(0, time_group(scope, reading.spans[0], None))
        draft.groups = [self._in_ranges(group) for group in draft.groups]

    def _groups_by_table(self, other_nouns: bool) -> bool:
        """ "top orders" groups by order, but not "customers with the most orders"."""
        rank = self.focus.rank
        if self.reading.find("having"):
            return not other_nouns and not any(measure.column for measure in self.reading.measures)
        return rank is not None and not (other_nouns and rank.key and rank.key.kind == "table")

    def _is_incidental(self, span: Span) -> bool:
        """The customers of "total revenue from customers" are no grouping."""
        reading, draft = self.reading, self.draft
        if span.kind != "column" or span in self.axes:
            return False
        if any(span.column == measure.column for amount in draft.amounts for measure in amount.measures):
            return True
        judged = self.focus.rank or reading.find("having", "filter.both", "filter.never")
        if span is self.focus.subject and judged:
            return False
        if span.column in tested_columns(list(filter(lists_labels, draft.filters))) and not (
            span is self.focus.subject
            and reading.find("ask.which")
            and span.start < reading.find("filter")[0].start
        ):
            return True
        before = [other for other in reading.spans if other.start < span.start and other.kind != "filler"]
        governed = before and before[-1].is_a("of", "in", "all", "has", "to", "measure")
        if not governed or not any(other.is_a("measure", "column", "group") for other in before):
            return False
        many = self.shape.facts[span.column].distinct > MANY or self.shape.is_key(span.column)
        if self.scope.draws:
            return (
                many
                and len(self.focus.columns) + len(reading.groups) > 1
                and not self.shape.is_date(span.column)
            )
        asked = any(other.is_a("measure.asked") for other in before) and before[-1].kind != "measure"
        return (many or asked) and not self.shape.is_date(span.column)

    def _needs_time_axis(self) -> bool:
        reading, groups = self.reading, self.draft.groups
        running = reading.find("window") and not groups and not self.scope.chinese
        wanted = running or reading.find("chart.line", "chart.area", "window.moving_average")
        ordered = any(group.grain or group.part or self.shape.is_number(group.column) for group in groups)
        return bool(wanted and (self.shape.date or self.shape.year)) and not ordered

    def _in_ranges(self, group: Group) -> Group:
        facts = self.shape.facts.get(group.column)
        too_fine = self.shape.is_measure(group.column) and (not facts or facts.distinct > _MOST_RAW_GROUPS)
        return (
            group.model_copy(update={"bins": 10}) if too_fine and not (group.bins or group.width) else group
        )

    def _add_having(self) -> None:
        reading, scope, draft = self.reading, self.scope, self.draft
        totals, never = self.focus.tested_totals, self.focus.never
        if not (totals or never or reading.find("having", "filter.both")):
            return
        # "How many customers ordered twice" counts the groups that pass.
        counted = [m.column for m in reading.measures if m.function == "distinct" and m.column]
        if counted and not draft.groups:
            draft.groups, draft.amounts = [Group(column=counted[0])], []
            draft.summarize = [Measure()]
        if not draft.groups:
            if reading.find("having"):
                raise UnclearError("of_what", reading.find("having")[0])
            return
        tests = [
            check.on(scope, draft.add(amount)) for amount, check in (s.value for s in reading.take("having"))
        ]
        for span in totals:
            draft.filters.remove(span.value)
            tests.append(span.value.model_copy(update={"column": draft.add(scope.usual(span.column))}))
        for test in tests:  # among groups, "above average" is above the groups' average
            against = test.against and test.against.model_copy(update={"column": None})
            draft.having.append(test.model_copy(update={"against": against}))
        for span in never:
            draft.filters.remove(span.value)
            draft.having.append(
                Condition(column=draft.add(scope.part(scope.count(), negated(span.value))), value=0)
            )
        for branch in (branch for span in reading.find("filter.both") for branch in span.value.any_of):
            draft.having.append(
                Condition(column=draft.add(scope.part(scope.count(), branch)), op=">", value=0)
            )

    def _add_nested(self) -> None:
        """ "average daily revenue" totals each day, and then averages the days."""
        for span in self.reading.take("nested"):
            function, amount, group = span.value
            if self.draft.amounts or self.focus.rank:
                raise UnclearError("unsupported", span)
            self.draft.per = [outer.label for outer in self.draft.groups]
            self.draft.add_groups([group])
            self.draft.summarize = [Measure(function=function, column=self.draft.add(amount), name=span.text)]

    def _keep_top(self, rank: Rank, key: Span | None) -> None:
        reading, draft = self.reading, self.draft
        column = result_column(reading, draft, rank, key) if key else draft.amounts[0].label
        if key and key.is_a("growth.down"):
            rank = replace(rank, descending=not rank.descending)
        within = self.focus.subject and len(draft.groups) > len(reading.groups)
        per = [group.label for group in reading.groups] if within else []
        keep_top(reading, draft, rank, column, per, self.focus.subject)
