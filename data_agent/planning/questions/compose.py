"""Decide what kind of answer a reading asks for, and build its Query."""

from dataclasses import replace

from data_agent.core.chart import ChartStyle
from data_agent.planning.linking import Option, Span
from data_agent.planning.linking.spans import SOFT
from data_agent.planning.questions import derived
from data_agent.planning.questions.arrangement import Rank, group_for, time_group
from data_agent.planning.questions.draft import Draft
from data_agent.planning.questions.plots import plot_of_rows
from data_agent.planning.questions.ranking import counts_things, default_key, limit_to, result_column, with_key
from data_agent.planning.questions.reading import Reading
from data_agent.planning.questions.scope import Amount, UnclearError
from data_agent.tables.conditions import tested_columns
from data_agent.tables.dataset import ROW
from data_agent.tables.query import Benchmark, Condition, Group, Measure, Sort, Window

_MOST_RAW_GROUPS = 100  # a number with more values than this is grouped in ranges


def compose(reading: Reading) -> tuple[Draft, ChartStyle]:
    composer = _Composer(reading)
    if plot := plot_of_rows(reading):
        return plot
    if composer.aggregates():
        composer.grouped()
    else:
        composer.listed()
    composer.yes_or_no()
    draft, style = composer.draft, reading.chart
    tallies = [amount.label for amount in draft.amounts] == ["count"] and len(draft.groups) == 1
    if tallies and not style.kind and not draft.sort and composer.shape.is_continuous(draft.groups[0].column):
        style = style.model_copy(update={"kind": "histogram"})
    return draft, style


def take_limit(reading: Reading) -> int | None:
    """The 3 of "the 3 cities with..." and "show 3 orders"."""
    for at, span in enumerate(reading.spans):
        following = next((s for s in reading.spans[at + 1 :] if s.kind not in SOFT and s.kind not in ("filter", "random", "distinct")), None)
        counts = span.tag == "count" or (following and following.is_a("table", "column", "unit", "rank") and not span.tag)
        if span.kind == "number" and counts and isinstance(span.value, int) and span.value > 0:
            reading.use([span])
            return span.value
    return None


class _Composer:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.scope, self.shape = reading, reading.scope, reading.scope.shape
        self.draft = Draft(derive=reading.derive, filters=reading.filters)
        self._answer_question_words()
        self.columns = reading.find("column")
        self.rank_span = next(iter(reading.find("rank")), None)
        self.subject = self._subject()
        self._extremes()
        self.rank = with_key(reading, self.rank_span) if self.rank_span else None
        self.pinned = any(
            isinstance(item, Condition) and item.op in ("==", "in") and not item.negate
            and item.column in self.shape.position and self.shape.identifies(item.column)
            for item in reading.filters
        )  # fmt: skip

    def _answer_question_words(self) -> None:
        """ "When", "where" and "how much" stand for a column, unless the request names one of that kind."""
        reading, scope = self.reading, self.scope
        for at, span in enumerate(reading.spans):
            columns = reading.find("column")
            if span.is_a("ask.when", "ask.where"):
                options = self.shape.on_scale(span.tag, ordered=False)[0]
                timely = span.tag == "when" and any(self.shape.is_date(c.column) for c in columns)
                if timely or (scope.chinese and columns):
                    continue
                if not options:
                    raise UnclearError("no_dates" if span.tag == "when" else "no_column", span)
            elif span.is_a("ask.amount", "money") and not any(map(scope.is_measure, columns)):
                keyed = any(s.value.key for s in reading.find("rank"))
                options = scope.money() if span.kind == "money" or not scope.chinese else ()
                if not options or reading.find("measure") or keyed:
                    continue
            elif span.is_a("ask.who") and not self.shape.is_register and not any(map(scope.is_subject, columns)):
                people = [c.name for c in scope.dataset.columns if c.meaning in ("customer", "employee")]
                options = tuple(map(Option, people))
                if not options:
                    continue
            else:
                continue
            reading.spans[at] = replace(span, kind="column", tag="asked", options=options, other=None)

    def _subject(self) -> Span | None:
        """What the question is about: the noun after "which", or else the one nearest to the ranking."""
        spans = [span for span in self.reading.spans if not span.is_a(*SOFT, "filter", "distinct", "number")]
        grouped = {span.column for span in self.reading.find("group")}

        def fits(span: Span) -> bool:
            plain = self.scope.is_subject(span) and span.tag != "key" and (span.kind == "table" or span.column not in grouped)
            return plain or span.kind == "unit"

        rank = self.rank_span
        if rank:
            at = spans.index(rank)
            following = spans[at + 1] if spans[at + 1 :] else None
            between = [s for s in self.reading.spans if following and rank.end <= s.start < following.start]
            loose = any(s.is_a("in", "all", "has") or (s.is_a("of") and not self.scope.chinese) for s in between)
            if following and fits(following) and not loose:
                return following
            earlier = [span for span in spans[:at] if fits(span)]
            if earlier and earlier[-1].kind == "table" and not self.scope.chinese:
                return earlier[-1]
        for asking, noun in zip(spans, spans[1:], strict=False):
            discrete = self.scope.is_measure(noun) and not self.shape.is_continuous(noun.column) and noun.start - asking.end < 2
            if asking.is_a("ask.which") and (fits(noun) or (discrete and rank is not None)) and (rank is None or noun.start < rank.start or self.scope.chinese):
                return noun
        nouns = [span for span in spans if fits(span)]
        if rank and not self.scope.chinese:
            return next((span for span in reversed(nouns) if span.start < rank.start), None)
        return next(iter(nouns), None)

    def _extremes(self) -> None:
        """With nobody to have it, "the highest price" asks for the price."""
        reading, ranks = self.reading, self.reading.find("rank")
        for span in ranks:
            rank, key = span.value, span.value.key
            several = len(ranks) > 1
            alone = self.subject is None or (self.scope.chinese and not span.tag and self.subject.start < span.start and not reading.find("ask.which"))
            others = [c for c in self.columns if not c.weak and not (key and c.column == key.column) and c.column not in {g.column for g in reading.groups}]
            if not (several or (alone and not others) or (reading.find("measure") and alone)) or reading.find("ask.who"):
                continue
            if not key or key.kind != "column" or counts_things(reading, key) or rank.limit or rank.share or rank.scale == "top" or span.tag == "keyed":
                continue
            descending = with_key(reading, span).descending
            amount = Amount.of("max" if descending else "min", self.scope.pick(key))
            reading.spans[reading.spans.index(span)] = replace(span, kind="measure", tag="", value=amount, options=key.options)
        self.rank_span = next(iter(reading.find("rank")), None)

    @property
    def _names_rows(self) -> bool:
        """Whether each of the subject's things is one row."""
        subject = self.subject
        if subject is None or subject.kind == "unit":
            return subject is None
        if subject.kind == "table":
            return not subject.options or self.shape.is_row_key(subject.column)
        return subject.column in self.shape.labels or (self.shape.is_unique(subject.column) and not self.shape.is_date(subject.column))

    def aggregates(self) -> bool:
        reading, scope = self.reading, self.scope
        numbers = [span for span in self.columns if scope.is_measure(span)]
        if reading.find("measure", "having", "filter.both", "window", "growth", "prior", "difference") or derived.share_parts(reading):
            return not self._only_looks_up()
        if self.rank:
            key = self.rank.key
            if key and (key.kind == "measure" or counts_things(reading, key)):
                return True
            if self.subject is None and reading.groups:
                return not reading.find("table") or not self.shape.is_register
            if self._names_rows or self.rank.scale in ("place", "recency", "age"):
                return False
            return not self.shape.is_register or bool(key and self.shape.is_flow(key.column) and not reading.find("table"))
        if any(span.value.key and span.value.key.kind == "measure" for span in reading.find("order")):
            return True
        if self.pinned or reading.find("random", "details"):
            return False
        if reading.groups:
            unique = all(self.shape.is_unique(g.column) and not g.grain and not g.bins for g in reading.groups)
            labels_only = self.columns and not numbers and not scope.draws and not reading.find("share")
            return not ((unique and self.shape.is_register and not scope.draws) or labels_only)
        if scope.draws or reading.find("distribution", "share", "pivot", "function.sum", "filter.versus"):
            return not (self.shape.is_register and numbers and self._names_rows and not scope.draws and not reading.find("function.sum"))
        if reading.find("table.each"):
            return False
        if self.shape.is_register:
            return any(span.tag == "counted" for span in numbers) and not reading.find("ask.which", "ask.list", "order") and len(self.columns) == 1 or bool(numbers and reading.find("altogether"))
        listing = reading.find("ask.list", "ask.which", "ask.who", "order", "filler.show", "number", "ask.whether")
        others = [span for span in self.columns if span not in numbers and not span.weak]
        if numbers or (reading.find("order") and others and not reading.find("table") and reading.find("order")[0].value.scale != "letters"):
            return not (reading.find("table") and (others or reading.find("ask.list", "order")) and self.subject is not None and (self._names_rows or len(others) > 1))
        if others:
            return bool(reading.find("filter.compared")) and self._totals_are_tested()
        if not reading.find("table"):
            return not reading.find("ask.list", "order", "ask.whether")
        return not listing and all(span.tag in ("labels", "and") for span in reading.find("filter")) and bool(reading.find("filter", "period"))

    def _only_looks_up(self) -> bool:
        """On a register, "how many staff does each hospital have" reads a column and adds nothing."""
        measures = self.reading.find("measure")
        plain = all(not s.value.formula and s.value.measures[0].function == "sum" for s in measures)
        by_row = self.rank and self.subject is not None and self._names_rows
        if measures and plain and (by_row or (self.shape.is_register and self.reading.find("table.each"))):
            for span in measures:
                self.columns.append(self.scope.column(span.value.measures[0].column, span))
            return True
        return False

    def _totals_are_tested(self) -> bool:
        """ "customers with revenue over 1000" is about each customer's total."""
        if self.shape.is_register or self.reading.find("table") or self._names_rows or not self.subject:
            return False
        return any(self.shape.is_flow(s.column) and s.start > self.subject.start for s in self.reading.find("filter.compared"))

    # Grouped answers

    def grouped(self) -> None:
        reading, draft = self.reading, self.draft
        parts = derived.share_parts(reading)
        self._amounts()
        self._groups(parts)
        self._having()
        rank_key = self.rank and (self.rank.key or (None if draft.amounts else default_key(reading, self.rank_span, self.rank)))
        if not draft.amounts and not (rank_key and rank_key.kind not in ("growth", "share")) and not draft.having:
            keys = [s.value.key for s in reading.find("order") if s.value.key and (s.value.key.kind == "measure" or self.scope.is_measure(s.value.key))]
            draft.add(self._default_amount()) if not keys else result_column(reading, draft, Rank(), keys[0])
        if self.rank and rank_key and rank_key.kind not in ("growth", "share"):
            result_column(reading, draft, self.rank, rank_key)
        derived.add_difference(reading, draft)
        derived.add_periods(reading, draft)
        derived.add_share(reading, draft, parts)
        derived.add_running(reading, draft)
        if self.rank and self.rank_span and draft.groups:
            rank = self.rank
            column = result_column(reading, draft, rank, rank_key) if rank_key else draft.amounts[0].label
            if rank_key and rank_key.is_a("growth.down"):
                rank = replace(rank, descending=not rank.descending)
            per = [group.label for group in reading.groups] if self.subject and len(draft.groups) > len(reading.groups) else []
            self._limit(rank, column, per)
        elif reading.find("degree") and reading.find("filter.versus"):
            reading.take("degree")
        sort_groups(reading, draft)
        reading.take("distribution", "relation", "common")
        if reading.take("pivot") and len(draft.groups) > 1:
            top = [span.value.label for span in reading.find("group.top")]
            draft.rest["pivot"] = next(iter(top), (draft.time_group or draft.groups[-1]).label)

    def _amounts(self) -> None:
        reading, scope, draft = self.reading, self.scope, self.draft
        explicit = reading.find("measure")
        numbers = [span for span in self.columns if scope.is_measure(span) and span is not self.subject]
        key = self.rank.key if self.rank else None
        if explicit or (key and key.kind != "growth" and key not in numbers) or any(not span.weak for span in numbers):
            numbers = [span for span in numbers if not span.weak]
        self.axes = self._axes(numbers, explicit)
        for span in reading.spans:
            if span in explicit:
                counted = span.value.measures[0].column if span.value.is_count else None
                if counted and not reading.groups and (scope.draws or reading.find("order", "distribution")) and not self.shape.is_key(counted) and not self.subject:
                    draft.add_groups([Group(column=counted)])
                    draft.add(scope.count())
                else:
                    draft.add(span.value)
            elif span in numbers and span not in self.axes:
                name = scope.pick(span)
                if span.tag == "counted" and scope.draws and not reading.groups and not self.subject:
                    self.axes.append(span)
                    draft.add(scope.count())
                elif all(name != m.column for s in explicit for m in s.value.measures):
                    draft.add(self._counted(name) if span.tag == "counted" or reading.find("function.sum", "altogether") and self.shape.is_register else scope.usual(name))

    def _counted(self, name: str) -> Amount:
        """ "number of units" adds them up, but "number of ratings" and "number of sales" count rows."""
        meaning = self.scope.dataset.column(name).meaning if name in self.shape.position else None
        if meaning in ("rating", "price", "salary", "age"):
            return Amount.of("count", name)
        return Amount.of("count") if meaning == "revenue" and not self.scope.draws and not self.shape.is_register else Amount.of("sum", name)

    def _axes(self, numbers: list[Span], explicit: list[Span]) -> list[Span]:
        """Numbers that are grouped by, not added up: the cylinders of "average price vs cylinders"."""
        reading = self.reading
        against = reading.find("versus", "relation", "axis", "placed") or self.scope.draws or reading.find("distribution")
        if not against or any(group.grain for group in reading.groups):
            return [s for s in numbers if explicit and not reading.groups and not self.subject and s.start < explicit[0].start and not self.shape.is_continuous(s.column) and s.tag != "counted"]
        discrete = [span for span in numbers if not self.shape.is_continuous(span.column)]
        if explicit:
            measured = {m.column for span in explicit for m in span.value.measures}
            return [span for span in (discrete if reading.groups or self.subject else numbers) if span.column not in measured]
        if len(numbers) == 1 and not reading.groups and not self.subject and not reading.find("filter.versus", "filter.and", "period"):
            return list(discrete)
        return discrete[-1:] if len(numbers) > 1 and not reading.groups else []

    def _groups(self, parts: list[Span]) -> None:
        reading, scope, draft = self.reading, self.scope, self.draft
        measured = {measure.column for amount in draft.amounts for measure in amount.measures}
        loose = [span for span in reading.spans if span.kind == "unit" or span in self.axes or span is self.subject or (span in self.columns and scope.is_subject(span))]
        for span in loose:
            if span.kind == "table":
                wanted = self.rank or reading.find("having") or span.tag == "each"
                name = next(iter(self.shape.labels), span.column) if not span.options or self.shape.is_row_key(span.column) else span.column
                if wanted and name and span is self.subject and not (self.rank and self.rank.key and self.rank.key.kind == "table" and len(loose) > 1) and not (reading.find("having") and (len(loose) > 1 or any(measured))):
                    draft.add_groups([Group(column=name)])
            elif not self._is_incidental(span, measured):
                reading.use([span])
                group = group_for(scope, span)
                if not (group.grain and span.kind == "column" and any(g.grain for g in reading.groups)):
                    draft.add_groups([group])
        for span in reading.find("table.each"):
            if name := next(iter(self.shape.labels), span.column):
                draft.add_groups([Group(column=name)])
        draft.add_groups(self._in_ranges(group) for group in reading.groups)
        draft.groups = [self._in_ranges(group) for group in draft.groups]
        pooled = any(s.value.is_count or s.value.measures[0].function == "sum" for s in reading.find("measure"))
        apart = scope.draws or draft.time_group or reading.find("contrast", "filler.respectively") or not pooled
        for span in reading.find("filter.versus", *["filter.and"] * bool(apart)):
            if span not in parts and not span.value.negate and span.value.op == "in":
                draft.add_groups([Group(column=span.column, part=span.value.part)])
        along_time = reading.find("chart.line", "chart.area", "window.moving_average") or (reading.find("window") and not draft.groups and self.shape.date and not scope.chinese)
        if along_time and (self.shape.date or self.shape.year) and not draft.time_group and not any(self.shape.is_number(g.column) or g.part for g in draft.groups):
            draft.groups.insert(0, time_group(scope, reading.spans[0], None))

    def _is_incidental(self, span: Span, measured: set[str | None]) -> bool:
        """The customers of "total revenue from customers" are no grouping."""
        if span.kind != "column" or span in self.axes:
            return False
        if span is self.subject and (self.rank or self.reading.find("having", "filter.both")) and span.column not in measured:
            return False
        if span.column in measured or span.column in tested_columns(self.draft.filters) and not self.reading.find("ask.which"):
            return True
        before = [s for s in self.reading.spans if s.start < span.start and s.kind != "filler"]
        governed = bool(before) and before[-1].is_a("of", "in", "all", "has", "to", "measure") and any(s.is_a("measure", "column", "group") for s in before)
        many = self.shape.facts[span.column].distinct > 50 or self.shape.is_key(span.column)
        counting = any(amount.is_count for amount in self.draft.amounts) and not self.scope.draws
        return governed and (many or counting) and not self.shape.is_date(span.column) and (not self.scope.draws or len(self.columns) + len(self.reading.groups) > 1)

    def _in_ranges(self, group: Group) -> Group:
        plain = not (group.bins or group.width)
        facts = self.shape.facts.get(group.column)
        if plain and self.shape.is_measure(group.column) and (not facts or facts.distinct > _MOST_RAW_GROUPS):
            return group.model_copy(update={"bins": 10})
        return group

    def _having(self) -> None:
        reading, scope, draft = self.reading, self.scope, self.draft
        tests = [span.value for span in reading.find("having")]
        if self._totals_are_tested() and not reading.find("measure") and not self.rank:
            for span in reading.find("filter.compared"):
                if self.shape.is_flow(span.column) and not span.value.other_column:
                    draft.filters.remove(span.value)
                    draft.having.append(span.value.model_copy(update={"column": draft.add(scope.usual(span.column))}))
        both = reading.find("filter.both")
        if not tests and not both:
            return
        # "How many customers ordered twice" counts the groups that pass.
        counted = [a for a in draft.amounts if a.is_count and a.measures[0].column and not draft.groups]
        if counted:
            draft.groups, draft.amounts = [Group(column=counted[0].measures[0].column or "")], []
            draft.rest["summarize"] = [Measure()]
        if not draft.groups:
            if tests:
                raise UnclearError("of_what", reading.find("having")[0])
            return
        reading.take("having")
        for amount, check in tests:
            condition = check.on(scope, draft.add(amount))
            if condition.against:
                condition = condition.model_copy(update={"against": Benchmark(function=condition.against.function)})
            draft.having.append(condition)
        for span in both:
            for branch in span.value.any_of:
                note = f"{branch[0].column} {branch[0].op.replace('==', '=')} {branch[0].value}"
                draft.having.append(Condition(column=draft.add(Amount.of("count").where(branch, note)), op=">", value=0))

    def _default_amount(self) -> Amount:
        reading, main = self.reading, self.scope.main_measure()
        tables = [span for span in reading.find("table") if span.tag != "each"]
        counts = tables or reading.find("distribution", "common", "chart.histogram") or self.shape.is_register
        if counts or not main or not self.shape.is_flow(main) or any(g.column == main for g in self.draft.groups):
            return self.scope.count(next(iter(tables), None))
        return self.scope.usual(main)

    def _limit(self, rank: Rank, column: str | None, per: list[str]) -> None:
        assert self.rank_span
        self.reading.use([self.rank_span])
        limit = rank.limit or take_limit(self.reading)
        plural = self.subject is not None and self.subject.text.lower().endswith("s") and not per
        limit_to(self.draft, replace(rank, limit=limit), column, plural, per)

    # Lists of rows

    def listed(self) -> None:
        reading, scope, draft, shape = self.reading, self.scope, self.draft, self.shape
        derived.add_periods(reading, draft)
        named = self._asked_columns()
        keys: list[str] = []
        groups = [group.column for group in reading.groups]
        if self.rank and self.rank_span:
            key = self.rank.key or (None if self.rank.scale == "place" else default_key(reading, self.rank_span, self.rank))
            if key and key.kind not in ("column", "measure"):
                raise UnclearError("of_what", self.rank_span)
            keys = [scope.pick(key)] if key and key.options else []
            if keys and named == keys and self._asks_only_value():
                reading.use([self.rank_span])
                draft.add(Amount.of("max" if self.rank.descending else "min", keys[0]))
                return
            self._limit(self.rank, keys[0] if keys else ROW if self.rank.descending else None, groups)
        elif reading.take("random"):
            draft.rest["sample"] = take_limit(reading) or 5
        elif limit := take_limit(reading):
            draft.rest["limit"] = limit
        sort_rows(reading, draft, named + keys or shape.labels)
        keys += [sort.column for sort in draft.sort if sort.column != ROW]
        tested = [s.column for s in reading.find("filter") if s.options and (s.tag == "compared" or s.value.op != "==")]
        about_rows = bool(reading.find("table", "ask.who")) and (self.subject is None or self.subject.kind == "table" or scope.chinese and not reading.find("ask.which", "ask.list"))
        if not named and (not shape.is_register or not shape.labels or reading.find("details") or self.pinned):
            reading.take("distinct")
            if draft.derive:
                draft.select = [*scope.dataset.names, *scope.derived]
            return
        labels = shape.labels or ([shape.key] if shape.key else [])
        wants_values = all(not shape.is_measure(name) for name in named) and not (about_rows and scope.chinese)
        if named and not self.rank and not keys and (reading.find("distinct") or wants_values) and not reading.find("table.each"):
            draft.select = [*groups, *named]
            draft.rest["distinct"] = bool(reading.find("distinct")) or not any(map(shape.is_unique, draft.select))
            return
        if reading.find("distinct") and named:
            draft.rest["distinct"] = True
            labels, tested, keys = [], [], [key for key in keys if key in named]
        shown = list(dict.fromkeys([*groups, *named]))
        identified = any(name in labels for name in shown)
        extras = [name for name in dict.fromkeys([*keys, *tested]) if name not in shown][:2]
        draft.select = [*([] if identified else labels), *shown, *extras]
        if reading.find("share") and (measures := [name for name in named if shape.is_flow(name)]):
            reading.take("share")
            draft.windows.append(Window(kind="share", of=measures[0]))
            draft.select.append(draft.windows[-1].label)

    def _asks_only_value(self) -> bool:
        """As in "the age of the oldest dog"."""
        rank, reading = self.rank, self.reading
        single = rank is not None and not (rank.limit or rank.share or rank.place) and rank.scale != "top"
        first = next(span for span in reading.spans if span.is_a("column", "table", "rank"))
        return single and first.kind == "column" and not first.weak and not reading.groups and not self.scope.chinese

    def _asked_columns(self) -> list[str]:
        """A list may show every column that fits a word: "names" can be first and last names."""
        names = []
        vague = [s for s in self.columns if s.weak and (self.shape.is_key(s.column) or s.column in tested_columns(self.draft.filters) or (self.reading.find("table") and not self.pinned and not self.scope.is_measure(s) and self.scope.chinese and s.options[0].score >= 0.7))]
        for span in (span for span in self.columns if span not in vague):
            rivals = span.rivals
            names += rivals if len(rivals) <= 3 and not self.reading.find("distinct") else [self.scope.pick(span)]
        return list(dict.fromkeys(names))

    def yes_or_no(self) -> None:
        reading, draft = self.reading, self.draft
        asks_more = reading.find("ask.which", "ask.who", "ask.list", "ask.amount", "measure.asked", "rank")
        conditional = draft.filters if not draft.amounts else draft.having
        if reading.find("ask.whether") and conditional and not asks_more:
            draft.rest["exists"] = True


def sort_groups(reading: Reading, draft: Draft) -> None:
    sorts = []
    for span in reading.take("order") if draft.groups else []:
        rank = span.value if span.value.scale in (None, "top", "letters", "time", "reverse") else with_key(reading, span)
        if rank.key:
            column = result_column(reading, draft, rank, rank.key)
        elif rank.scale in ("letters", "time"):
            column = draft.groups[0].label
        elif draft.sort:
            column = draft.sort[0].column
        else:
            column = draft.time_group.label if draft.time_group and rank.descending is False else draft.amounts[0].label if draft.amounts else draft.groups[0].label
        is_group = any(group.label == column for group in draft.groups)
        usual = not is_group if rank.scale != "reverse" else not (draft.sort[0].descending if draft.sort else not is_group)
        sorts.append(Sort(column=column, descending=usual if rank.descending is None else rank.descending))
    _set_sort(reading, draft, sorts)


def sort_rows(reading: Reading, draft: Draft, shown: list[str]) -> None:
    scope, sorts = reading.scope, []
    for span in reading.take("order"):
        rank = with_key(reading, span)
        texts = [name for name in shown if scope.shape.is_text(name)]
        if rank.key and rank.key.options:
            column = scope.pick(rank.key)
        elif draft.sort or shown:
            column = draft.sort[0].column if draft.sort else next(iter(texts if rank.scale == "letters" else []), shown[0])
        else:
            raise UnclearError("rank_by", replace(span, options=tuple(map(Option, scope.dataset.names))))
        usual = rank.scale == "top" and scope.shape.is_measure(column)
        if rank.scale == "reverse":
            usual = not (draft.sort and draft.sort[0].descending)
        sorts.append(Sort(column=column, descending=usual if rank.descending is None else rank.descending))
    _set_sort(reading, draft, sorts)


def _set_sort(reading: Reading, draft: Draft, sorts: list[Sort]) -> None:
    """A Query has one order, and a new one would change which rows a limit keeps."""
    if sorts and draft.sort and reading.find("rank") and sorts != draft.sort:
        raise UnclearError("two_orders", reading.find("order")[0])
    draft.sort = sorts or draft.sort
