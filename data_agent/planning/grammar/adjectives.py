"""What "oldest" or "cheaper" could mean: an end of a scale, and the amount that it speaks of."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from data_agent.glossary import concepts, lineage
from data_agent.planning.grammar.chart import Evidence, Made, ParseChart, noted
from data_agent.planning.grammar.selection import Amount
from data_agent.planning.grammar.table import TableFacts
from data_agent.planning.link import Span
from data_agent.planning.link.lexicon import operations, spelling_of

_GENERAL_SCALES = (None, "count", "common", "size", "length", "slowness", "recency", "quality", "extreme")


@dataclass(frozen=True)
class Adjective:
    """ "Oldest" or "younger": an end of a scale, and the amount that it speaks of if it says."""

    high: bool
    scale: str | None = None
    amount: Amount | None = None


def of_adjective(chart: ParseChart, span: Span, evidence: Evidence) -> Iterator[Made]:
    high, table, context = span.tag in ("high", ">"), chart.table, chart.context
    if span.value == "slowness" and context.has("growth"):  # the fastest growth is the highest
        high, span = not high, replace(span, value="length")
    joint, after = context.before(span.start), context.after(span.end)
    is_listed = (joint.is_a("and", "comma") and context.before(joint.start).is_a("function")) or (
        after.is_a("and", "comma") and context.after(after.end).is_a("function")
    )
    if span.value == "extreme" and is_listed:  # "the average and maximum price"
        return
    if span.value not in concepts() or (span.how != "glossary" and span.value in _GENERAL_SCALES):
        yield Made(
            span.kind,
            Adjective(high, span.value),
            evidence + noted(f"adjective:{span.how}", prior=-2 * (span.how == "cut")),
        )
        return
    metrics = [m for m in table.card.metrics if m.key and span.value in lineage(m.key)]
    amounts = [
        *(chart.amounts.of_column(n) for n in table.columns_of(span.value) if _is_a_scale(table, n)),
        *map(chart.amounts.of_metric, metrics),
    ]
    if (
        not amounts and concepts()[span.value].unit == "money"
    ):  # whatever the money column is called, it can be dear
        amounts = [chart.amounts.of_column(name) for name in table.sorts if table.is_money(name)]
    for at, amount in enumerate(list({amount.key: amount for amount in amounts}.values())[:3]):
        own = evidence + noted(f"adjective:own:{at}", prior=-0.5 * at - 0.2)
        yield Made(span.kind, Adjective(high, "own", replace(amount, is_bare=True)), own)
    for name in [*table.columns_of("birth"), *table.years, *table.dates][:2] if span.value == "age" else ():
        dated = Adjective(not high, "own", chart.amounts.of_column(name))
        yield Made(span.kind, dated, evidence + noted("adjective:age by date", prior=-1 - bool(amounts)))
    is_general = any(word.kind == span.kind for word in operations().get(spelling_of(span.text), ()))
    if span.kind != "adjective" and not (is_general and span.how == "glossary"):
        yield Made(
            span.kind,
            Adjective(high, "other"),
            evidence + noted("adjective:other", prior=-2 - 2 * bool(amounts)),
        )


def _is_a_scale(table: TableFacts, name: str) -> bool:
    """Labels with no order have no highest."""
    return table.is_number(name) or table.is_date(name) or bool(table.card.columns[name].order)
