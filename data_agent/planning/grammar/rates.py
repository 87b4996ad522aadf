"""Rules that make rates. These are made of conditions, and so come after them."""

from collections.abc import Iterator
from dataclasses import replace

from data_agent.planning.grammar.chart import Evidence, Made, ParseChart, Phrases, Rules, noted
from data_agent.planning.grammar.selection import Where

RATES = Rules()


@RATES("x:cond rate", "rate x:cond.event")
def _rate(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    where, amounts = m["x"].value, chart.amounts
    start, end = min(e.start for e in m.values()), m["x"].end
    is_named = any(
        e.tag == "metric"
        and e.head.kind == "metric"
        and e.start <= start
        and e.end > end
        and e.head.score > 0.9
        for e in chart.of("figure")
    )
    if not where.periods and not is_named:
        among = Where(where.among)
        rate = amounts.share(amounts.restricted(amounts.rows, among), Where(where.filters, where.derive))
        name = amounts.say("rate", event=chart.context.text[m["x"].start : m["x"].end])
        # A guess is offered as what it computes, and not under the word that it guesses at.
        is_sure = not m["x"].evidence.doubts
        formula = rate.formula.model_copy(update={"name": name}) if rate.formula and is_sure else rate.formula
        yield Made(
            "figure",
            replace(rate, formula=formula, good=chart.table.good_of(where.filters)),
            noted(f"rate:{m['x'].tag}", prior=0.3),
            "metric",
        )


@RATES("x:cond.event rate", "rate x:cond.event")
def _rate_in_money(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "return rate by value"."""
    worth = next((a for a in chart.amounts.leading if a.is_money and a.function == "sum"), None)
    if worth and chart.context.has("money"):
        yield Made(
            "figure", chart.amounts.share(worth, Where(m["x"].value.filters)), noted(prior=0.5), "metric"
        )


@RATES("x:column rate|ratio")
def _rate_of_an_amount(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """A save rate is saves over something greater. Where several columns could be that, the user must say."""
    table, amounts, part = chart.table, chart.amounts, m["x"].value
    if part.function != "sum" or part.column not in table.facts:
        return
    text = chart.context.text[m["x"].start : chart.context.after(m["x"].end).end]
    word, wholes = replace(m["x"].head, kind="unknown", text=text), table.wholes_of(part.column)
    for at, whole in enumerate(map(amounts.of_column, wholes[:3])):
        name = amounts.say("as_share_of", part=amounts.title(part), whole=amounts.title(whole))
        doubts = ((word, f"{part.column} / {whole.column}"),) * (len(wholes) > 1)
        guess = Evidence((f"rate of an amount:{at}:{len(wholes) > 1}",), 1 - 0.7 * at, doubts)
        yield Made("figure", amounts.combined(part, "/", whole, name, share=True), guess, "metric")
