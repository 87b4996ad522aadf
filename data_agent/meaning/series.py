"""Columns that are one measure laid sideways: times of day, periods, subjects, a grid of questions."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from data_agent.glossary import Concept, concepts_named, is_a, lineage
from data_agent.glossary.families import known_values
from data_agent.glossary.headers import names_a_period, read_header
from data_agent.glossary.words import joined
from data_agent.language import vocabulary
from data_agent.meaning.card import ColumnCard, Metric, Name
from data_agent.meaning.context import SUMS, Candidate, CardContext
from data_agent.meaning.evidence import known
from data_agent.meaning.measures import column_metric
from data_agent.meaning.names import name_of, worded
from data_agent.tables.query.spec import Formula, Measure

_FEWEST = 3
_FEWEST_PEERS = 6
_ALIKE = 3  # the largest total against the smallest
_MOST = 400
_MOST_KINDS = 12
_TERMS_AT_ONCE = 16  # a formula's length is limited
_ENDS = {"low": re.compile("min|low|from|最低|下限"), "high": re.compile("max|high|upper|to$|最高|上限")}
_GRID = re.compile(r"(.{20,}?)\s*[(\[（][^()\[\]（）]+[)\]）]\s*$")


def series_metrics(context: CardContext) -> Iterator[Candidate]:
    measures = [column for column in context.measures if "`" not in column.name and len(column.name) < 200]
    periods = [column for column in measures if names_a_period(column.name)][:_MOST]
    if len(periods) >= _FEWEST:
        yield _of_periods(context, periods)
    subjects = [
        c
        for c in measures
        if is_a(c.concept, "exam_score") and c.concept not in vocabulary("card")["overall_scores"]
    ]
    has_overall = any(column.concept in ("total_score", "final_score") for column in measures)
    if len(subjects) >= _FEWEST and not has_overall:
        total = _across(context, worded("total_score"), subjects, "mean")
        named = {"name": worded("average", name=total.name), "key": "total_score", "good": "high"}
        yield Candidate(total.model_copy(update=named), 3.4)
    yield from _midpoints(context, measures)
    yield from _of_parts(context, measures)
    yield from _of_peers(context, measures)
    grids: dict[str, list[ColumnCard]] = defaultdict(list)
    for column in measures:
        if column.aggregate == "mean" and (stem := _GRID.match(column.name)):
            grids[stem[1]].append(column)
    if len(items := max(grids.values(), key=len, default=[])) >= _FEWEST:
        yield Candidate(_pooled(worded("average", name=worded("score")), items), 2.9)


def _of_parts(context: CardContext, measures: list[ColumnCard]) -> Iterator[Candidate]:
    """One measure with a column for each place or service, and none for them all."""
    kin: dict[str, list[ColumnCard]] = defaultdict(list)
    for column in measures:
        if column.concept and (column.aggregate == "sum" or is_a(column.concept, "power")):
            kin[column.concept].append(column)
    for key, parts in kin.items():
        headers, concept = [context.evidence.headers[part.name] for part in parts], known(key)
        ending = len(
            list(
                takewhile(
                    lambda words: len(set(words)) == 1, zip(*(h.words[::-1] for h in headers), strict=False)
                )
            )
        )
        starts = [header.words[: len(header.words) - ending] for header in headers]
        are_names = all(map(_is_a_name, starts))
        if (
            concept
            and len(parts) > _FEWEST
            and ending > 1
            and are_names
            and not context.wholes & {p.name for p in parts}
        ):
            adds = parts[0].aggregate == "sum"
            name = worded("total_of", name=name_of(concept))
            total = _across(
                context, name if adds else worded("average", name=name), parts, "sum" if adds else "mean"
            )
            shared = column_metric(parts[0]).model_dump(include={"style", "unit", "good", "key"})
            yield Candidate(total.model_copy(update=shared), concept.lead + 1.6)


def _of_peers(context: CardContext, measures: list[ColumnCard]) -> Iterator[Candidate]:
    """A row for each period, and a column for each dish or shop: all named by no word, and alike in size."""
    facts = context.evidence.facts
    are_peers = all(column.aggregate == "sum" and column.concept is None for column in measures)
    if context.row.is_series and are_peers and _FEWEST_PEERS <= len(measures) <= _MOST:
        totals = [facts[column.name].total or 0 for column in measures]
        if 0 < max(totals) <= _ALIKE * min(totals):
            yield Candidate(_across(context, worded("total"), measures, "sum"), 3)


def _is_a_name(words: tuple[str, ...]) -> bool:
    """ "Gross" and "net", or "opened" and "closed", are not parts of one whole, and "global" is the whole."""
    text = joined(words)
    header, is_place = read_header(text), any(concept.kind == "value" for concept in concepts_named(text))
    return (
        bool(words)
        and text not in known_values("wholes")
        and (is_place or not (header.measure or header.event or header.marks))
    )


def _midpoints(context: CardContext, measures: list[ColumnCard]) -> Iterator[Candidate]:
    """Pay and prices are often given as the two ends of a range."""
    ends: dict[str, dict[str | None, ColumnCard]] = {"low": {}, "high": {}}
    for column in (c for c in measures if is_a(c.concept, "salary", "price")):
        words = "".join(context.evidence.headers[column.name].words)
        for end, pattern in _ENDS.items():
            if pattern.search(words):
                ends[end].setdefault(column.concept, column)
    for key, low in ends["low"].items():
        if (high := ends["high"].get(key)) and (concept := known(key)) and high is not low:
            middle = Formula(
                name=f"({low.name} + {high.name}) / 2", expression=f"(`{low.name}` + `{high.name}`) / 2"
            )
            changes = {
                "name": worded("midpoint", name=name_of(concept)),
                "measures": [Measure(function="mean", column=middle.name)],
                "derive": [middle],
                "columns": [low.name, high.name],
            }
            yield Candidate(column_metric(low).model_copy(update=changes), concept.lead + 0.6)


def _of_periods(context: CardContext, periods: list[ColumnCard]) -> Candidate:
    concept = _covering(context, context.evidence.stated)
    name = name_of(concept) if concept else worded("total")
    is_held = concept is not None and concept.aggregate == "last"  # a month's stock adds up across items only
    if not is_held and all(column.aggregate in SUMS for column in periods):
        metric = _across(context, name, periods, "sum")
        shared = column_metric(periods[0], concept).model_dump(include={"style", "unit", "good", "key"})
        return Candidate(metric.model_copy(update=shared), 3.6)
    # Levels are not added across periods, so the latest one stands for them.
    filled = [c for c in periods if context.evidence.facts[c.name].missing_share < 0.5] or periods
    is_dated = all(re.search(r"\d{4}", column.name) for column in filled)
    latest = max(reversed(filled), key=lambda c: re.findall(r"\d{4}", c.name)[0]) if is_dated else filled[-1]
    metric = column_metric(latest, concept)
    name = worded("part_of", name=name, part=latest.short) if concept else latest.short
    name = worded("average", name=name) if latest.aggregate == "mean" else name
    return Candidate(metric.model_copy(update={"name": name}), 3.2)


def _covering(context: CardContext, stated: Concept | None) -> Concept | None:
    """The broader concept, where some rows are labelled as its kin: kWh of gas are not electricity."""
    if stated is None or stated.is_a is None:
        return stated
    rows, kin = context.evidence.rows, lineage(stated.key)[1:]
    few = (name for name, facts in context.evidence.facts.items() if facts.distinct <= _MOST_KINDS)
    texts = (label for name in few for label in rows[name].unique() if isinstance(label, str))
    named = (measure.concept for text in texts if (measure := read_header(text[:80]).measure))
    is_mixed = any(other.is_a in kin and other.key not in lineage(stated.key) for other in named)
    return known(stated.is_a) if is_mixed and stated.unit != "money" else stated


def _across(context: CardContext, name: Name, columns: list[ColumnCard], function: str) -> Metric:
    """Of each row's total. In a sum a gap adds nothing, but a total mark needs every subject."""
    facts = context.evidence.facts
    is_optional = any(facts[column.name].missing_share > 0.2 for column in columns)
    gaps = {c.name for c in columns if facts[c.name].missing and (function == "sum" or is_optional)}
    terms = [f"coalesce(`{c.name}`, 0)" if c.name in gaps else f"`{c.name}`" for c in columns]
    derive: list[Formula] = []
    for start in range(0, len(terms), _TERMS_AT_ONCE):
        end = min(start + _TERMS_AT_ONCE, len(terms))
        earlier = [f"`{formula.name}`" for formula in derive[-1:]]
        label = f"{columns[0].name} + … + {columns[end - 1].name}"
        derive.append(Formula(name=label, expression=" + ".join([*earlier, *terms[start:end]])))
    return Metric(
        name=name,
        measures=[Measure(function="sum" if function == "sum" else "mean", column=derive[-1].name)],
        derive=derive,
        columns=[column.name for column in columns],
        additive=function == "sum",
    )


def _pooled(name: Name, items: list[ColumnCard]) -> Metric:
    """The mean of all the answers given."""
    items = items[:_TERMS_AT_ONCE]
    sums = [Measure(function="sum", column=c.name, name=f"sum of item {at}") for at, c in enumerate(items, 1)]
    counts = [Measure(column=c.name, name=f"answers to item {at}") for at, c in enumerate(items, 1)]
    above = " + ".join(f"coalesce(`{measure.label}`, 0)" for measure in sums)
    below = " + ".join(f"`{measure.label}`" for measure in counts)
    columns = [column.name for column in items]
    return Metric(
        name=name,
        measures=[*sums, *counts],
        formula=f"({above}) / ({below})",
        key="rating",
        columns=columns,
        good="high",
    )
