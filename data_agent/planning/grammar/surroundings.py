"""The words around a phrase, as evidence for its role. `priors.toml` explains the marks."""

from data_agent.planning.grammar.chart import Edge, ParseChart
from data_agent.planning.grammar.passing import GLUE
from data_agent.planning.link import Span

_PROMPTS = (
    "by", "each", "ask", "top", "most", "channel", "number", "grouped", "function", "distinct", "share",
    "degree", "and", "comma", "start", "versus", "sort", "again", "pivot", "distribution", "chart",
    "common", "contrast",
)  # fmt: skip


def surroundings(chart: ParseChart, edge: Edge) -> list[str]:
    context = chart.context
    before, after = governor(chart, edge), context.after(edge.end)
    if after.text == "有" and context.after(after.end).is_a("function.count"):  # 科室有几个
        after = context.after(after.end)
    words = [f"<{before.kind}", f">{after.kind}", *(f"&{sign}" for sign in context.signs)]
    words += [
        f"{side}{word.kind}.{word.tag}"
        for side, word in (("<", before), (">", after))
        if word.tag and word.kind != "unknown"
    ]
    is_tallied = before.is_a("function.count", "share", "number", "each") or after.is_a("function.count")
    is_modifier = after.is_a("column", "table", "metric") and not context.text[edge.end : after.start].strip()
    traits = {
        edge.head.how: True,
        "plural": edge.head.plural,
        "register": chart.table.is_register,
        "scene": context.sets_the_scene(edge.start),
        "modifier": is_modifier,
        "averaged": context.is_chinese and _is_averaged_over(chart, edge),
        "tested": after.is_a("has") and context.after(after.end).is_a("compare") and "pick" in context.signs,
        "rows too": names_rows_too(chart, edge),
        "amount too": edge.kind == "table" and not is_tallied and _names_an_amount_too(chart, edge),
        "everyday": any((w.start, w.end) == (edge.start, edge.end) and w.is_a(*GLUE) for w in context.words),
    }
    traits |= {"chinese": True} if context.is_chinese else _in_english(chart, edge, before, after)
    return words + [f"&{trait}" for trait, holds in traits.items() if holds]


def governor(chart: ParseChart, edge: Edge) -> Span:
    """The word before, or the one that speaks for it: the "by" of "by region and channel"."""
    first, second, third = (chart.context.before(edge.start, back) for back in (1, 2, 3))
    if first.is_a("and", "comma") and second.is_a("column", "unit") and third.is_a("by", "each"):
        return third
    if first.is_a("again.it") and second.is_a("by"):  # "by their age"
        return second
    if first.is_a("repeating", "adjective") and second.is_a("function.count"):
        return second
    if first.is_a("of", "distinct") and second.is_a(
        "share", "function.count", "most", "by.split", "distribution"
    ):
        return second
    is_graded = edge.kind == "column" and _has_few_values(chart, edge.value.column)
    # "By number of floors".
    return second if is_graded and first.is_a("function.count") and second.is_a("by", "each") else first


def _is_averaged_over(chart: ParseChart, edge: Edge) -> bool:
    """As the shops are in 平均每家店 and 店均."""
    first, second = (chart.context.before(edge.start, back) for back in (1, 2))
    after = chart.context.after(edge.end)
    return (first.kind == "each" and second.is_a("function.mean")) or (after.text, after.start) == (
        "均",
        edge.end,
    )


def _has_few_values(chart: ParseChart, name: str) -> bool:
    return chart.table.is_measure(name) and not chart.table.is_continuous(name)


def _in_english(chart: ParseChart, edge: Edge, before: Span, after: Span) -> dict[str, bool]:
    context = chart.context
    earlier = (word for word in context.words if word.end <= edge.start)
    is_governed = any(
        word.is_a("in", "of", "has", "comma", "to", "share", "function.count") for word in earlier
    )
    return {
        "unprompted": not (before.is_a(*_PROMPTS) or after.is_a("grouped", "by.wise", "function")),
        "ungoverned": not (is_governed or context.sets_the_scene(edge.start)),
        "all": context.text[: edge.start].lower().endswith(("all ", "all the ", "both ")),
        "opening modifier": before.kind == "start"
        and after.is_a("column", "metric")
        and after.start <= edge.end + 1,
        "counted": before.is_a("function.count"),
    }


def _names_an_amount_too(chart: ParseChart, edge: Edge) -> bool:
    others = (
        e for e in chart.edges if e.is_a("column", "figure") and e.end == edge.end and e.head.score > 0.8
    )
    return any(chart.table.is_measure(other.value.column or "") for other in others)


def names_rows_too(chart: ParseChart, edge: Edge) -> bool:
    return any(
        other.kind == "table" and other.end == edge.end and other.head.score > 0.6 for other in chart.edges
    )
