"""Read a request for an analysis: its own options, then the figure, rows and periods that it is about."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.subjects import studied_metrics
from data_agent.language import join_words, say
from data_agent.planning.grammar.chart import Edge
from data_agent.planning.grammar.selection import Amount
from data_agent.planning.grammar.table import facts_of
from data_agent.planning.scope import Scope
from data_agent.planning.tasks.assignment import is_flag, with_columns_assigned
from data_agent.planning.tasks.calls import Call, Fields, as_json
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.draft import PlanDraft
from data_agent.planning.tasks.kinds import ANALYSES, KindRule
from data_agent.planning.tasks.periods import following_on, period_fields
from data_agent.planning.tasks.phrases import is_word
from data_agent.planning.tasks.qualifiers import keep_qualifiers
from data_agent.planning.tasks.subjects import FIGURE_FIELDS, figure_fields, names_a_figure, subject_of
from data_agent.planning.tasks.words import SCOPE_PARTS, Words, no_table
from data_agent.tables.query.conditions import tested_columns
from data_agent.tables.query.spec import Group, Measure
from data_agent.tables.roles import ranked_measures
from data_agent.tables.time.periods import Period

_OF_EVERY_MEASURE = ("basic", "outliers", "correlation")


@dataclass(frozen=True)
class Command:
    analysis: KindRule
    options: Fields
    scope: Scope


def analysis_cues(kinds: Iterable[str]) -> tuple[str, ...]:
    return ("analyze", *dict.fromkeys(cue for kind in kinds for cue in ANALYSES[kind].cues))


def analysis_words(clause: Clause, kinds: Sequence[str], cues: tuple[str, ...] = (), *sections: str) -> Words:
    return clause.words((*analysis_cues(kinds), *cues), *kinds, *sections)


def read_analysis(kinds: Sequence[str], clause: Clause, draft: PlanDraft) -> list[Call]:
    """Within a request, an analysis that names no figure is about the last. Across requests only some are."""
    analysis, words = ANALYSES[kinds[0]], analysis_words(clause, kinds)
    only_compares = analysis.kind == "performance" and not words.has("how", "review", "indicators")
    goes_on = clause.refers_back or only_compares or (analysis.continues and not words.has("price_volume"))
    if goes_on and draft.context.unanswered and not draft.calls:
        about = None
        if not clause.has("column", "metric", "event", "table", "period"):
            raise words.unclear("about_what")
    else:
        asked = [
            made
            for made in draft.asked or draft.earlier * goes_on
            if made.args.keys() & {"query", "analysis"}
        ]
        about = asked[-1] if asked and (analysis.kind != "findings" or clause.has("again")) else None
    return read_analyses(words, kinds, about, keeps_rows=clause.goes_on, insists=clause.refers_back)


def read_analyses(
    words: Words,
    kinds: Sequence[str],
    about: Call | None = None,
    revises: bool = False,
    keeps_rows: bool = False,
    insists: bool = True,
) -> list[Call]:
    """`about` is the call that "it" would mean. With `revises`, the words only change that call."""
    level_note, calls = _take_level(words), []
    for command in _commands(words, [ANALYSES[kind] for kind in kinds]):
        analysis, said = command.analysis, _stated(command, words)
        base: Fields = {}
        source = None
        if about and revises:
            base = {key: value for key, value in about.args.items() if key != "analysis"}
            base, source = base | ({"by": [about.for_each]} if about.for_each else {}), about.source
        elif about and (keeps_rows or not names_a_figure(said)):
            subject = subject_of(about, analysis, words.dataset, words.language)
            if subject is None and insists:
                raise words.unclear("about_what")
            base, source = (_suited(subject[0], analysis, words), subject[1]) if subject else ({}, None)
            is_a_tally = base.get("aggregate") in ("count", "distinct") and not names_a_figure(said)
            said |= {"columns": verbs} if is_a_tally and (verbs := _measures_of_verbs(words)) else {}
        if analysis.kind != "forecast" and base.get("period") and said.get("period"):
            said["period"] = following_on(Period(**said["period"]), Period(**base["period"]))
        tried = said.pop("tried", [])  # kept apart, so that none is taken for the outcome
        fields = with_columns_assigned(analysis, _overlaid(base, said), words)
        fields["columns"] = list(dict.fromkeys([*fields["columns"], *tried]))
        if fields.get("expected") and _is_judged_low(fields, words):
            fields["expected"] = "up" if fields["expected"] == "down" else "down"
        if source:  # what "dragged down" the slowest grower need not have made it fall
            fields.pop("expected", None)
        for_each = fields.pop("by")[0] if analysis.is_whole and fields["by"] else None
        other_chart = command.scope.chart.kind not in (None, analysis.chart)
        says = say("tasks.own_chart", words.language) if other_chart else level_note
        args = {"analysis": analysis.kind, **as_json(fields)}
        calls.append(Call("statistical_analysis", args, for_each, source=source, says=says))
    return calls


def _measures_of_verbs(words: Words) -> list[str]:
    """After a count of staff, "why are they paid more" is about their pay."""
    verbs = (span for span in words.linked if span.kind == "column" and not span.weak)
    return [span.column for span in verbs if facts_of(words.dataset).is_measure(span.column)][:1]


def _is_judged_low(fields: Fields, words: Words) -> bool:
    """A waiting time that is "worse" or "slow" is higher."""
    if words.dataset is no_table() or not any(is_word(span.text, "judging") for span in words.linked):
        return False
    request = AnalysisRequest(**as_json({key: fields.get(key) for key in ("columns", "metric", "rate_of")}))
    is_known = set(request.columns) <= set(words.dataset.names)
    return is_known and studied_metrics(words.dataset, request)[0].good == "low"


def _commands(words: Words, analyses: list[KindRule]) -> list[Command]:
    others = _all_but_some(words, analyses)
    keep_qualifiers(words)
    options = [analysis.options(words) | others for analysis in analyses]
    words.take("time")
    words.prefer_columns()
    for across in words.find("by"):  # "across all years" pools them
        every = words.beside(across, 1, "all")
        if every and is_word(across.text, "across") and analyses[0].kind != "difference":
            words.drop(across, words.beside(every, 1, "column", "unit"))
    if not any(analysis.aggregates for analysis in analyses) and not words.has("by", "each"):
        # Row by row, "the number of rooms" and "average rating" can only be the names of columns.
        functions = words.find("function.count", "function.mean")
        words.drop(*(span for span in functions if words.beside(span, 1, "column")))
    scope = words.read(*SCOPE_PARTS, passing=("prior",) * any(analysis.periods == 2 for analysis in analyses))
    return [Command(analysis, own, scope) for analysis, own in zip(analyses, options, strict=True)]


def _all_but_some(words: Words, analyses: list[KindRule]) -> Fields:
    """As in "statistics for all columns except rating". Beside a figure, "except discounts" picks rows."""
    if words.dataset is no_table() or analyses[0].studies == "figure":
        return {}
    excepted = words.take_excepted()
    if not excepted:
        return {}
    others = [column.name for column in ranked_measures(words.dataset) if column.name not in excepted]
    if not others or words.has("column") or any(each.kind not in _OF_EVERY_MEASURE for each in analyses):
        raise words.unclear("name_the_columns", columns=join_words(excepted, words.language))
    return {"columns": others}


def _take_level(words: Words) -> str:
    """The number beside "significance level" is no condition on the rows. Tests always use 5%."""
    levels = []
    for marker in words.find("level"):
        number = words.beside(marker, 1, "number", past=("compare", "than", "open", "close", "level"))
        number = number or words.beside(marker, -1, "number")
        if number:
            levels.append(number.value)
            words.drop(words.beside(number, -1, "compare", past=("than",)), number)
    return say("tasks.fixed_level", words.language) if set(levels) - {0.05, 0.95} else ""


def _stated(command: Command, words: Words) -> Fields:
    """Only what the words state, so that the rest can come from an earlier request."""
    analysis, scope = command.analysis, command.scope
    options = {key: value for key, value in command.options.items() if value is not None or key == "period"}
    if words.dataset is no_table():
        return options
    scope, figure = _figure(analysis, scope, words)
    table, groups = facts_of(words.dataset), _groups(analysis, scope, words)
    named = [*figure.get("columns", []), *scope.dates * (analysis.is_timed or analysis.studies == "columns")]
    dates = [
        name
        for name in (*named, *(g.column for g in scope.groups))
        if table.is_date(name) and analysis.is_timed
    ]
    timed = period_fields(analysis, scope, words)
    other_date = scope.date if scope.date not in (table.date, table.year) else None
    fields = {
        **figure,
        **timed,
        "columns": [name for name in dict.fromkeys(named) if name not in dates],
        "by": [*timed.get("by", []), *(group.column for group in groups)],
        "part": timed.get("part") or next((group.part for group in groups if group.part), None),
        "filters": [*timed.get("filters", scope.filters), *figure.get("filters", [])],
        "derive": list({f.name: f for f in (*scope.row_formulas, *figure.get("derive", []))}.values()),
        "grain": scope.grain,
        "date": next(filter(None, (*dates, other_date, figure.get("date"))), None),
    }
    if (
        dates and dates == named and not names_a_figure(fields) and analysis.aggregates
    ):  # "the trend of signups"
        fields["aggregate"] = "count"
    return as_json(fields) | options


def _figure(analysis: KindRule, scope: Scope, words: Words) -> tuple[Scope, Fields]:
    """What is studied, and the scope without the event that says so, if one does."""
    amounts = scope.amounts
    if analysis.studies == "columns":
        amounts = [_as_column(part, words) for part in scope.named]
    fields = figure_fields(amounts, analysis, words.dataset, words.language)
    if fields is None and analysis.studies == "outcome":
        fields = figure_fields(
            [_as_column(part, words) for part in scope.named], analysis, words.dataset, words.language
        )
    of_groups = any(group.column not in scope.columns for group in scope.groups) and bool(scope.measures)
    # The rows' own values are no answer to "average price and average rating by region".
    if fields is None or (of_groups and analysis.kind in ("correlation", "regression", "outliers")):
        raise words.unclear("cannot_use_measures", text=words.text)
    table = facts_of(words.dataset)
    has_figure = names_a_figure(fields | {"columns": [*filter(table.is_measure, fields.get("columns", []))]})
    if analysis.studies == "figure" and not analysis.is_whole and not has_figure:
        return scope, fields | _counted(scope, fields["columns"], analysis, words)
    loose = _named_as_driven(scope, words) or [p for p in scope.events if not scope.is_restrictive(p)]
    if not has_figure and not loose:  # "a report on no-shows", "why do we lose deals"
        loose = [part for part in scope.events if analysis.kind == "drivers" or not scope.qualifies(part)]
    if analysis.studies == "columns" and not analysis.reads_metrics:
        for part in loose:  # in "age and churn", the event is a column like the other
            scope, fields["columns"] = (
                scope.without(part),
                [*fields["columns"], *tested_columns(part.value.filters)],
            )
    elif loose and analysis.studies != "columns" and not fields.keys() & {"metric", "rate_of"}:
        outcomes = [list(event.when) for event in words.dataset.card.events if event.is_outcome]
        part = max(reversed(loose), key=lambda part: list(part.value.filters) in outcomes)
        if not has_figure or analysis.kind == "drivers":
            among = list(part.value.among) * (analysis.kind == "difference")
            return scope.without(part), fields | {"rate_of": list(part.value.filters), "filters": among}
    return scope, fields


def _named_as_driven(scope: Scope, words: Words) -> list[Edge]:
    """The event straight after "drivers of" is the outcome, and any other says which rows."""
    starts = {span.start for span in words.spans if words.beside(span, -1, "drives")}
    return [part for part in scope.events if part.start in starts and not scope.qualifies(part)][:1]


def _as_column(part: Edge, words: Words) -> Amount:
    """Where the rows are taken one by one, a header such as "CTR" is its column, and a rate is its flag."""
    amount: Amount = part.value
    headers = [
        word.column for word in words.find("column") if (word.start, word.end) == (part.start, part.end)
    ]
    tested = [
        name
        for measure in amount.measures
        for name in (measure.column, *tested_columns(measure.where))
        if name
    ]
    names = headers or [name for name in tested if set(tested) == {name} and is_flag(name, words)]
    if not (amount.formula and names):
        return amount
    return Amount((Measure(function="mean", column=names[0]),), is_bare=True)


def _counted(scope: Scope, labels: list[str], analysis: KindRule, words: Words) -> Fields:
    """With no figure named, "orders", "customers" and "cancellations" are how many there are."""
    table = facts_of(words.dataset)
    things = [
        name for name in labels if table.card.entity_of(name) and words.dataset.column(name).role == "id"
    ]
    if things and analysis.is_timed:
        return {"aggregate": "distinct", "columns": things[:1]} if len(labels) == 1 else {}
    if not (scope.events or (scope.names_rows and analysis.is_timed)):
        return {}
    dates = (part.value.date for part in scope.events)
    key = table.card.counts
    return {
        "aggregate": "distinct" if key else "count",
        "columns": [*filter(None, [key]), *labels],
        "date": next(dates, None),
    }


def _groups(analysis: KindRule, scope: Scope, words: Words) -> list[Group]:
    year, is_timed = facts_of(words.dataset).year, analysis.is_timed
    groups = [group for group in scope.groups if not (is_timed and (group.grain or group.column == year))]
    ranges = any(group.is_ranged or (group.part and is_timed) for group in groups)
    one_per_period = words.has("each", "by") and any(group.grain for group in scope.groups)
    if ranges or (analysis.is_whole and (one_per_period or len(groups) > 1)):
        raise words.unclear("cannot_use_groups", text=words.text)
    return groups


def _suited(subject: Fields, analysis: KindRule, words: Words) -> Fields:
    """An earlier subject, without what this analysis has no use for."""
    table = facts_of(words.dataset)
    unsuited = {
        "baseline": analysis.periods < 2,
        "period": analysis.kind in ("forecast", "trend", "seasonality"),  # these need the whole history
        "aggregate": not analysis.aggregates,
        "by": analysis.kind == "drivers",
        "date": subject.get("date") in (table.date, table.year),
    }
    return {key: value for key, value in subject.items() if not unsuited.get(key)}


def _overlaid(base: Fields, said: Fields) -> Fields:
    """A new figure replaces the old one, and a new condition on a column the old one on that column."""
    changed = {test.get("column") for test in said.get("filters", [])}
    filters = [test for test in base.get("filters", []) if test.get("column") not in changed]
    outdated = [
        *FIGURE_FIELDS * names_a_figure(said),
        *("horizon", "grain", "baseline") * bool(said.get("period")),
    ]
    kept = {key: value for key, value in base.items() if key not in outdated}
    return {"columns": [], "by": [], **kept, **said, "filters": filters + said.get("filters", [])}
