"""Each measure as a metric, and its claim to lead."""

import re
from collections.abc import Iterator

from data_agent.glossary import Concept, is_a
from data_agent.glossary.families import listed
from data_agent.meaning.card import ColumnCard, Metric, Name, Style
from data_agent.meaning.context import SUMS, Candidate, CardContext
from data_agent.meaning.corrections import corrections_of
from data_agent.meaning.evidence import known
from data_agent.meaning.names import name_of, worded
from data_agent.meaning.ratios import Ratio
from data_agent.tables.formulas.expression import expression_columns
from data_agent.tables.query.spec import Function, Measure

_FUNCTIONS: dict[str | None, Function] = {"mean": "mean", "last": "last", "increase": "increase"}
_AVERAGE = re.compile(r"(?i)\b(average|avg|mean)\b|均")
_PER_HEAD = 2.5
_TIME_ZONE = re.compile(r"\((?:UTC|GMT|[A-Z][a-z]+/[A-Z]\w+)\)")  # heads a time of day
_SHAPES = {"share": "{a} / {b}", "remainder": "({b} - {a}) / {b}", "excess": "({a} - {b}) / {b}"}


def column_metric(column: ColumnCard, concept: Concept | None = None) -> Metric:
    concept = concept or known(column.concept)
    function = "sum" if column.aggregate in SUMS else _FUNCTIONS.get(column.aggregate, "mean")
    name = column.short
    if function == "increase":
        name = worded("increase", name=name)
    elif function == "mean":
        both = ((name.say(language), worded("average", name=name).say(language)) for language in ("en", "zh"))
        en, zh = (plain if _AVERAGE.search(plain) else longer for plain, longer in both)
        name = Name(en=en, zh=zh)
    is_count = function != "mean" and concept is not None and concept.unit == "count"
    plain_style: Style = "money" if column.money else "count" if is_count else "number"
    return Metric(
        name=name,
        measures=[Measure(function=function, column=column.name)],
        key=concept.key if concept else None,
        columns=[column.name],
        style="share" if column.unit == "%" else plain_style,
        unit=column.unit,
        good=concept.good if concept else column.good,
        additive=function in ("sum", "increase") and column.aggregate != "sum_once",
    )


def measure_metrics(context: CardContext, ratios: dict[str, Ratio]) -> Iterator[Candidate]:
    evidence = context.evidence
    renamed = {name for name, fix in corrections_of(evidence.dataset).columns.items() if fix.short}
    flags = {name for h in context.happenings for name in h.event.columns}
    for column in context.measures:
        is_flag = column.name in flags and evidence.dataset.column(column.name).meaning == "flag"
        if is_flag or _TIME_ZONE.search(column.name):
            continue
        concept = known(context.meaning(column))
        metric = column_metric(column, concept)
        is_bare = column.name not in renamed and not evidence.headers[column.name].others(None)
        if concept and concept.key != column.concept and is_bare:  # "total" says nothing in a sentence
            name = name_of(known("revenue") or concept) if is_a(concept.key, "revenue") else name_of(concept)
            metric = metric.model_copy(update={"name": name, "words": [*concept.nouns]})
        if ratio := ratios.get(column.name):
            metric = _as_ratio(metric, column, ratio, context)
        claim = _claim(context, column, concept)
        # A count for each place mostly ranks them by size, so its rate per head comes first.
        if ratio and is_a(context.columns[ratio.below].concept, "population") and metric.style != "money":
            count = context.columns[ratio.above]
            claim = max(claim + _PER_HEAD, _claim(context, count, known(count.concept)))
        yield Candidate(metric, claim + 0.3 * bool(ratio))
    if price := context.lone_price:
        revenue = known("revenue")
        assert revenue
        total = column_metric(
            price.model_copy(update={"aggregate": "sum", "short": name_of(revenue)}), revenue
        )
        # Of houses, people ask what they cost before what they came to in all.
        yield Candidate(
            total.model_copy(update={"words": [*revenue.nouns]}), 1 if context.column("floor_area") else 3.3
        )
    for key, formula in context.derived.items():
        concept = known(key)
        assert concept
        columns = expression_columns(formula.expression)
        metric = Metric(
            name=name_of(concept),
            measures=[Measure(function="sum", column=formula.name)],
            derive=[formula],
            key=key,
            words=[*concept.nouns],
            columns=columns,
            style="money",
            unit=context.columns[columns[1]].unit,
            good=concept.good,
            additive=True,
        )
        yield Candidate(metric, 2 if context.column(key) else concept.lead + 0.8)


def _as_ratio(metric: Metric, column: ColumnCard, ratio: Ratio, context: CardContext) -> Metric:
    parts = [Measure(function="sum", column=name) for name in (ratio.above, ratio.below)]
    formula = _SHAPES[ratio.shape].format(a=f"`{parts[0].label}`", b=f"`{parts[1].label}`")
    concept, above, below = known(column.concept), context.columns[ratio.above], context.columns[ratio.below]
    is_alike = above.money == below.money and (context.evidence.facts[column.name].max or 0) <= 1
    is_share = ratio.scale == 100 or (ratio.scale == 1 and (column.unit == "%" or is_alike))
    is_share = is_share or (
        ratio.scale == 1 and concept is not None and concept.unit == "share" and not column.money
    )
    changes = {
        "name": column.short,
        "measures": parts,
        "formula": formula if is_share or ratio.scale == 1 else f"{ratio.scale} * {formula}",
        "columns": [ratio.above, ratio.below],
        "words": [column.name],
        "style": "share" if is_share else "money" if above.money and not below.money else "number",
    }
    return metric.model_copy(update=changes)


def _claim(context: CardContext, column: ColumnCard, concept: Concept | None) -> float:
    """How surely the glossary says that a table with it is about it, weighed by the table's own signs."""
    evidence = context.evidence
    header, facts = evidence.headers[column.name], evidence.facts[column.name]
    adds_up = column.aggregate != "mean"
    if evidence.is_idle(evidence.dataset.column(column.name)) or is_a(column.concept, "coordinate"):
        return -3
    score = concept.lead * min(0.75 + evidence.topic.support(concept) / 4, 1.05) if concept else 0.6
    is_demoted = (
        not adds_up and concept is not None and concept.aggregate == "sum" and "averaged" not in header.marks
    )
    signs = (
        (0.4, column.money and adds_up),
        (0.4, column.money and column.aggregate in SUMS),
        (0.2, adds_up and not column.money),
        (0.9, evidence.titled(concept) or evidence.is_in_title(column.name)),
        (0.7, concept is None and evidence.is_in_title(column.name)),
        (0.7 if concept else 1.5, column.name in context.wholes),
        (
            1.8 - (concept.lead if concept else 0),
            is_a(column.concept, "unit_price", "list_price")
            and not any(c.aggregate in SUMS for c in context.measures),
        ),
        (0.25, "total" in header.marks),
        (0.8, column.aggregate in SUMS and context.row.is_series),  # its rows were made to be added up
        (1.2, column.aggregate in SUMS and _counts_the_rows(context, column)),
        (0.7, "overall" in header.marks and not adds_up),
        (0.5, column.aggregate in SUMS and is_a(column.concept, "payment", "payout", "fee") and score < 1.5),
        (0.5, len(context.measures) == 1 and score >= 0.6),
        (0.3, column.name == evidence.dataset.names[-1] and not adds_up),
        (0.3, any(is_a(key, context.row.concept or "") for key in column.qualifiers)),
        (-1.1 if concept and context.column(concept.key) else -0.6, context.is_altered(column)),
        (-1.0, "averaged" in header.marks and concept is not None and concept.aggregate == "last"),
        (-0.3, header.measure is not None and len(header.others(header.measure)) > 0),
        (-0.7, column.aggregate in ("sum_once", "increase")),
        (-0.3, evidence.dataset.column(column.name).unit_column is not None),
        (-1.5, is_demoted),
        (-0.2, "earlier" in header.marks),
        (-0.2, any(word in context.earlier_years for word in header.words)),
        (-1.0, is_a(column.concept, "actual", "budget") and all(map(context.column, ("actual", "budget")))),
        # A journal's amounts are its debits and its credits together.
        (-1.5, column.concept == "amount" and all(map(context.column, ("debit", "credit")))),
        (-1.2, column.money and context.happening("lost") is not None),  # lost deals are in its total
        (-0.7, is_a(column.concept, "population") and len(context.measures) > 2),
        (-0.8, facts.missing_share > 0.5),
        (-0.8, (evidence.numbers(column.name) == 0).mean() > 0.7),
        (-0.8, (evidence.numbers(column.name) == 0).mean() > 0.95),
        (-1.5, listed(column.concept, "weather") and not context.is_of_weather),
        (-2.0, listed(column.concept, "never_lead")),
    )
    return score + sum(weight for weight, holds in signs if holds)


def _counts_the_rows(context: CardContext, column: ColumnCard) -> bool:
    """Where a column says how many posts each row stands for, the rows do not count the posts."""
    header = context.evidence.headers[column.name]
    is_a_count = "counted" in header.marks or header.words[-1:] == ("count",)
    return is_a_count and context.row.concept is not None and header.names(context.row.concept)
