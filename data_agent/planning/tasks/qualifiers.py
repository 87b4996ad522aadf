"""Words that an analysis would pass over, where they say which rows it is about.

The "negative" of "a negative correlation" changes nothing, and that of "orders with negative profit" does.
"""

from data_agent.planning.link import Span
from data_agent.planning.tasks.words import Words

_LABELS = ("value", "number", "period", "days")
_ROWS = ("table", "column.things", "value")


def keep_qualifiers(words: Words) -> None:
    """They are left to the grammar, which makes a condition of them or asks about them."""
    for span in list(words.spans):
        readings = [span, *words.senses_of(span)] if span.kind == "keyword" else [span]
        if meant := next((sense for sense in readings if _qualifies(sense, span, words)), None):
            words.keep(span, meant)


def _qualifies(sense: Span, span: Span, words: Words) -> bool:
    def follows(*names: str) -> Span | None:
        return words.beside(span, -1, *names)

    def leads(*names: str) -> Span | None:
        return words.beside(span, 1, *names)

    following = next((other for other in words.spans if other.start >= span.end), None)
    is_on_a_column = following is not None and following.kind == "column"
    if sense.is_a("not"):
        return bool(leads(*_LABELS, "table", "event", "column", "compare", "between", "missing", "dash"))
    if sense.is_a("or"):
        return bool(follows(*_LABELS) and leads(*_LABELS, "column")) and words.has("in") and _is_mixed(words)
    if sense.is_a("between"):
        return bool(follows("column") and leads("number"))
    if sense.is_a("sign"):
        return is_on_a_column or bool(words.has("in.where") and follows("column"))
    if sense.is_a("most", "top"):  # "in the largest region", "for the top 10 customers"
        count = None if leads("number.percent") else leads("number")
        return bool(
            follows("in") and (is_on_a_column or (count and words.beside(count, 1, "column", "table")))
        )
    if sense.is_a("adjective", "degree") and is_on_a_column:  # "for orders with low rating"
        having = follows("has")
        rows = having and words.beside(having, -1, *_ROWS)
        return bool(rows and words.beside(rows, -1, "in"))
    return False


def _is_mixed(words: Words) -> bool:
    """Labels of one column are alternatives with or without an "or"."""
    return words.has("number") or len({span.column for span in words.find("value")}) > 1
