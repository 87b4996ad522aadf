"""Read a request as a change to the question before it: "now just online", "as % of total", 换成饼图."""

from collections.abc import Sequence
from dataclasses import replace

from data_agent.core.chart import ChartStyle
from data_agent.planning.linking import Span
from data_agent.planning.linking.spans import Match, rewrite
from data_agent.planning.questions import derived
from data_agent.planning.questions.arrangement import Rank, group_for
from data_agent.planning.questions.draft import Draft
from data_agent.planning.questions.ranking import (
    keep_top,
    result_column,
    sort_groups,
    sort_rows,
    take_limit,
    with_key,
)
from data_agent.planning.questions.reading import Reading
from data_agent.planning.questions.scope import Amount, UnclearError
from data_agent.tables.conditions import tests_in
from data_agent.tables.query import Condition, Filter, Group, Query

_CHANGES = (
    "filter",
    "period",
    "group",
    "measure",
    "column",
    "rank",
    "order",
    "chart",
    "channel",
    "share",
    "window",
    "growth",
    "prior",
    "function",
    "having",
    "again.clear",
    "pivot",
    "table",
    "unit",
    "number",
)


def without_corrections(spans: Sequence[Span]) -> list[Span]:
    """Drop what is being taken back: the "no" and "not dollars" of "no, I meant orders, not dollars"."""
    kept = list(spans)
    if (
        kept
        and kept[0].kind == "not"
        and kept[0].text.lower() in ("no", "不", "不是")
        and kept[1:]
        and kept[1].is_a("comma", "again", "stop")
    ):
        kept[0] = replace(kept[0], kind="again", tag="instead")

    def retract(m: Match) -> Span | None:
        said = m.covered[0].text.lower() in ("instead of", "rather than", "而不是")
        corrected = (
            said
            or (m.elsewhere("again.instead") and m.covered[0].tag != "exclude")
            or (m.follows("comma") and m["x"].kind != "value" and m.covered[0].text.lower() == "not")
        )
        return m.make("again", tag="instead") if corrected else None

    rewrite(kept, "not by? function? x:column|money|value|period|table|unit|chart|function", retract)
    return kept


def is_follow_up(reading: Reading) -> bool:
    """A request that says what to compute and how to split it stands alone, even if it starts with "now"."""
    scope = reading.scope
    if not reading.find(*_CHANGES):
        return False
    marks = [s for s in reading.find("again") if s.text != "呢" or not reading.find("ask")]
    marked = bool(marks) or (reading.spans[0].is_a("and", "only", "not") and not reading.find("ask"))
    measured = any(span.is_a("measure", "nested") or scope.is_measure(span) for span in reading.spans)
    keyed = any(span.value.key for span in reading.find("rank"))
    subjects = [span for span in reading.spans if scope.is_subject(span) or span.kind == "unit"]
    if reading.find("again.those", "again.that"):
        return bool(reading.find("again.those")) or not reading.find("filter", "period")
    if marked:
        whole = (measured or keyed) and (reading.groups or (subjects and reading.find("rank")))
        return not whole or (bool(reading.find("again.also")) and not measured)
    about = measured or keyed or subjects
    return not about and not (reading.find("filter") and reading.find("group") and not reading.find("only"))


def _same_column(old: Filter, new: Filter) -> bool:
    """Whether a new condition takes the place of an old one: "what about the East"."""
    before, now = list(tests_in([old])), list(tests_in([new]))
    if {(test.column, test.part) for test in before} != {(test.column, test.part) for test in now}:
        return False
    if all(test.negate for test in now):
        return False
    return not {before[0].op[0], now[0].op[0]} == {"<", ">"}


def revise(reading: Reading, previous: Query, style: ChartStyle) -> tuple[Draft, ChartStyle]:
    draft = Draft.of(previous)
    draft.derive += [formula for formula in reading.derive if formula not in draft.derive]
    _filters(reading, draft)
    before = [group.label for group in draft.groups]
    if previous.measures or reading.find("measure", "group"):
        _amounts(reading, draft)
        _groups(reading, draft)
    else:
        columns = [reading.scope.pick(span) for span in reading.find("column") if not span.weak]
        adding = reading.find("again.also") or reading.spans[0].is_a("and")
        draft.select = (draft.select and draft.select + columns) if adding else columns or draft.select
    _periods(reading, draft)
    if draft.amounts:
        _shares(reading, draft)
        derived.add_running(reading, draft)
    _order(reading, draft)
    reading.take("table")
    derived.add_pivot(reading, draft)
    labels = [group.label for group in draft.groups]
    if labels != before:
        style = ChartStyle(
            kind=style.kind
            if len(labels) == len(before) and not draft.time_group and style.kind in ("bar", "pie")
            else None
        )
    changes = reading.chart.model_dump(exclude_defaults=True)
    if reading.find("share") and (changes.get("kind") or style.kind) == "pie":
        changes["percent_labels"] = True
    return draft, style.model_copy(update=changes)


def _filters(reading: Reading, draft: Draft) -> None:
    if reading.find("again.clear"):
        draft.filters = []
    for new in reading.filters:
        replaced = [old for old in draft.filters if _same_column(old, new)]
        draft.filters = [old for old in draft.filters if old not in replaced]
        old = next(iter(replaced), None)
        widens = reading.find("again.also", "versus", "contrast")
        if (
            widens
            and isinstance(old, Condition)
            and isinstance(new, Condition)
            and {old.op, new.op} <= {"==", "in"}
            and not old.negate
        ):
            values = [
                value for test in (old, new) for value in test.values or [test.value] if value is not None
            ]
            new = Condition(column=new.column, op="in", values=list(dict.fromkeys(values)), part=new.part)
            if draft.amounts:
                draft.add_groups([Group(column=new.column, part=new.part)])
        draft.filters.append(new)


def _rename(draft: Draft, old: str, new: str) -> None:
    def renamed(name: str) -> str:
        return new + name.removeprefix(old) if name == old or name.startswith(f"{old} (") else name

    draft.windows = [
        w.model_copy(update={"of": renamed(w.of), "within": list(map(renamed, w.within))})
        for w in draft.windows
    ]
    draft.sort = [sort.model_copy(update={"column": renamed(sort.column)}) for sort in draft.sort]
    draft.select = list(map(renamed, draft.select))
    draft.rest["arrange"] = [
        sort.model_copy(update={"column": renamed(sort.column)}) for sort in draft.rest["arrange"]
    ]
    draft.rest["per"] = list(map(renamed, draft.rest["per"]))
    draft.rest["pivot"] = draft.rest["pivot"] and renamed(draft.rest["pivot"])


def _amounts(reading: Reading, draft: Draft) -> None:
    scope = reading.scope
    new = [
        s.value if s.kind == "measure" else scope.usual(scope.pick(s))
        for s in reading.spans
        if s.kind == "measure" or (scope.is_measure(s) and not s.weak)
    ]
    if not new and reading.find("table") and not reading.find("filter", "rank", "period", "having"):
        new = [scope.count(reading.find("table")[0])]
    measured = [a.measures[0].column for a in draft.amounts if not a.is_count and not a.formula]
    for span in reading.find("function") if measured else []:
        if span.tag not in ("several", "percentile") and not reading.find("share"):
            new.append(Amount.of(reading.use([span])[0].tag, measured[0]))  # type: ignore[arg-type]
    if not draft.amounts:  # from a list of rows to a summary of them
        draft.select, draft.sort = [], []
        if draft.rest["limit"] or draft.rest["sample"] or draft.rest["limit_share"]:
            raise UnclearError("unsupported")
        draft.rest["distinct"] = False
        draft.amounts = new or [scope.count()]
    elif new and reading.find("again.also"):
        for amount in new:
            draft.add(amount)
        draft.select = []
    elif new:
        old = draft.amounts[0]
        if any(measure.where for measure in old.measures) or draft.rest["summarize"]:
            raise UnclearError("unsupported")
        tested = {test.column for test in tests_in(draft.having)}
        draft.amounts = new + [a for a in draft.amounts if a.label in tested and a not in new]
        draft.sort = [
            s.model_copy(update={"column": old.label})
            if s.column not in [g.label for g in draft.groups] and not s.column.startswith(old.label)
            else s
            for s in draft.sort
        ]
        draft.windows = [window for window in draft.windows if window.of == old.label]
        _rename(draft, old.label, new[0].label)
    for span in reading.find("having") if draft.groups else []:
        amount, check = reading.use([span])[0].value
        draft.having.append(check.on(scope, draft.add(amount)))


def _groups(reading: Reading, draft: Draft) -> None:
    scope = reading.scope
    nouns = reading.use(
        [s for s in reading.find("column", "unit") if s.kind == "unit" or scope.is_subject(s)]
    )
    current = {group.column for group in draft.groups}
    new = reading.groups + [group_for(scope, s) for s in nouns if s.column not in current]
    new += [Group(column=s.column, part=s.value.part) for s in reading.find("filter.versus")]
    if not new:
        return
    adding = reading.find("again.also", "group.split", "group.color", "group.facet", "filter.versus") or (
        reading.find("group.each") and draft.rest["limit"]
    )
    timed = next((group for group in new if group.grain), None)
    adding = adding or (timed and len(draft.groups) == 1 and not draft.rest["limit"] and not draft.compare)
    if timed and draft.time_group:
        draft.groups[draft.groups.index(draft.time_group)] = timed
    elif (adding and not reading.find("again.instead")) or not draft.groups:
        if draft.rest["limit"] and draft.groups:
            draft.rest["per"] = [*draft.rest["per"], *(group.label for group in new)]
    else:
        old, draft.groups = draft.groups, []
        draft.windows = [
            w.model_copy(update={"within": []}) for w in draft.windows if w.kind == "share" or timed
        ]
        draft.rest |= {"per": [], "pivot": None}
        for group in old:
            _rename(draft, group.label, new[0].label)
        if timed:
            draft.sort, draft.rest["limit"], draft.rest["ties"] = [], None, False
    draft.add_groups(new)
    draft.select = draft.select and [*(group.label for group in draft.groups), *draft.select]


def _periods(reading: Reading, draft: Draft) -> None:
    if not reading.find("period", "growth", "prior"):
        return
    dated = [
        f
        for f in draft.filters
        if all(t.column == reading.date and not t.part and not t.negate for t in tests_in([f]))
    ]
    standing = (
        draft.compare.current
        if draft.compare
        else next((f.period for f in dated if isinstance(f, Condition)), None)
    )
    if not reading.periods and dated and not standing:
        dated = []
    draft.filters = [item for item in draft.filters if item not in dated]
    compared, draft.compare = draft.compare, None
    steps_back = [span for span in reading.find("prior") if span.text.lower().endswith("before")]
    if steps_back and standing and not compared and not reading.find("versus", "contrast", "than", "growth"):
        # "And the month before?"
        earlier = standing.model_copy(update={"back": standing.back + standing.count})
        if steps_back[0].tag == "year" and standing.unit != "year":
            earlier = standing.model_copy(update={"years_back": standing.years_back + 1})
        if steps_back[0].tag in ("year", standing.unit):
            reading.use(steps_back)
            draft.filters += reading.during([earlier])
            return
    derived.add_periods(reading, draft, standing)
    if compared and not draft.compare and len(reading.periods) == 1:
        draft.filters = draft.filters[:-1]
        previous = compared.previous if isinstance(compared.previous, str) else "period_before"
        draft.compare = compared.model_copy(update={"current": reading.periods[0], "previous": previous})


def _shares(reading: Reading, draft: Draft) -> None:
    """With no groups, "as a share of the total" makes the last condition the part."""
    conditions = [item for item in draft.filters if all(test.op != "during" for test in tests_in([item]))]
    parts = (
        [] if draft.groups else [Span("filter", value=item) for item in (conditions or draft.filters)[-1:]]
    )
    derived.add_share(reading, draft, parts)


def _order(reading: Reading, draft: Draft) -> None:
    scope = reading.scope
    for span in reading.take("rank")[:1]:
        rank: Rank = (
            span.value
            if span.value.scale in ("top", "place", "size", "count", "quality", None)
            else with_key(reading, span)
        )
        if draft.amounts and not draft.groups:
            if (
                not rank.key
                and not draft.amounts[0].is_count
                and not draft.amounts[0].formula
                and not rank.limit
            ):
                draft.amounts = [
                    Amount.of("max" if rank.descending else "min", draft.amounts[0].measures[0].column)
                ]
                return
            raise UnclearError("of_what", span)
        if rank.key:
            column = (
                result_column(reading, draft, rank, rank.key)
                if draft.amounts
                else scope.pick(rank.key)
                if rank.key.options
                else None
            )
        else:
            ordered = [
                sort.column for sort in draft.sort if sort.column not in [g.label for g in draft.groups]
            ]
            column = next(iter(ordered), draft.amounts[0].label if draft.amounts else scope.main_measure())
        if rank.scale == "place":
            rank, column = (
                replace(rank, descending=bool(draft.sort and draft.sort[0].descending) != rank.descending),
                draft.sort[0].column if draft.sort else None,
            )
        limit = (
            rank.limit or take_limit(reading) or (None if reading.find("ask.which") else draft.rest["limit"])
        )
        keep_top(reading, draft, replace(rank, limit=limit), column, draft.rest["per"])
        draft.rest["arrange"] = []
    numbers = [
        span
        for span in reading.find("number")
        if isinstance(span.value, int) and span.value > 0 and span.tag in ("", "count")
    ]
    if draft.rest["limit"] and len(numbers) == 1 and not reading.find("rank"):
        draft.rest |= {"limit": reading.use(numbers)[0].value, "ties": False}
    if draft.amounts:
        sort_groups(reading, draft)
    else:
        sort_rows(reading, draft, draft.select)
