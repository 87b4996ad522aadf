"""Whether a request stands alone, so that nothing of the last answer is carried into it."""

from data_agent.planning.grammar.chart import Edge
from data_agent.planning.grammar.context import SIGNS, Context
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.link import Span

_NOUNS = ("table", "column", "value", "event", "unit", "size")
_JOINING = (
    "by", "each", "in", "of", "to", "has", "versus", "contrast", "than", "sort", "weighted", "operator",
)  # fmt: skip
_POINTING = ("again.instead", "again.also", "again.those", "again.that", "again.clear")


def stands_alone(draft: Draft) -> bool:
    """It names what it is about and points back to nothing. A lone "profit" may yet replace an amount."""
    context = draft.chart.context
    words = [word for word in context.asking if not word.is_a("filler", "stop", "comma")]
    if not words or _points_back(draft, words) or _lacks_an_object(draft):
        return False
    figures = [part for part in draft.said("amount", "count", "shown", "key") if _is_named(part, draft)]
    figures += _scales(draft)
    rows = draft.said("mention.rows") or any(word.kind == "table" and not word.weak for word in words)
    if "terse" not in draft.signs and not (
        words[0].kind == "by" and words[1:2] and words[1].kind == "function"
    ):
        nouns = (_after_of(context, w) for w in words if w.is_a("function.count", "share"))
        is_counted = (noun.is_a(*_NOUNS) for noun in nouns)
        return bool(figures or rows or any(is_counted))
    if words[0].is_a(*_JOINING):  # "by profit" is a fragment, and "in 2024, profit" is not
        return any(
            part.end <= figure.start
            for part in draft.said("group", "where", "side", "listed")
            for figure in figures
        )
    return bool(figures and len(words) > 1) or bool(
        rows and (draft.said("group", "side") or context.has("function"))
    )


def _scales(draft: Draft) -> list[Edge]:
    """Words such as "cheaper", which name their own figure."""
    return [cue for cue in draft.said("cue") if cue.head.kind == "degree" and cue.value.amount]


def _after_of(context: Context, word: Span) -> Span:
    after = context.after(word.end)
    return context.after(after.end) if word.kind == "share" and after.kind == "of" else after


def _is_named(figure: Edge, draft: Draft) -> bool:
    """ "How much did we take?" and "how many were late?" leave out what they are about."""
    word = figure.head
    return not word.is_a("function.count", "ask") and (word.how != "verb" or len(draft.parts) > 1)


def _lacks_an_object(draft: Draft) -> bool:
    """ "Top 5 by profit", "did profit grow", "plot profit" and "list the orders" do not say of what."""
    selection, signs = draft.selection, set(draft.signs)
    if draft.said("group", "where.nested", "part.nested"):
        return False
    if "rank" in signs:
        return bool(signs & {"terse", "which", "who"}) and not draft.said("mention.rows", "shown")
    if "sides" in signs and draft.has_free(*SIGNS["sides"]):
        said = [*draft.said("side", "where", "listed", "amount", "mention.rows", "count"), *_scales(draft)]
        return len(said) < 3 and not draft.said("ends", "listed")
    if "chart" in signs:
        return len(draft.said("amount", "shown")) < 2
    is_of_some = selection.lists_rows or draft.chart.context.has("share")
    return bool(is_of_some) and not draft.said("where", "part", "having")


def _points_back(draft: Draft, words: list[Span]) -> bool:
    context = draft.chart.context
    first = context.asking[0].start
    opens_with_and = any(edge.start == first and edge.head.kind == "and" for edge in draft.chart.edges)
    if (
        opens_with_and
        or words[0].is_a("again", "only", "not")
        or words[-1].is_a("only", "again.same")
        or (words[-1].is_a("each") and " " in words[-1].text)  # "for each"
    ):
        return True
    has_question_word = context.has("ask") or any(word.value == "asked" for word in words)
    return any(
        word.is_a(*_POINTING)
        or (word.is_a("again.particle") and not has_question_word)
        or (word.is_a("again.it") and _is_a_pronoun(context, word))
        for word in words
    )


def _is_a_pronoun(context: Context, word: Span) -> bool:
    """Not the "that" of "orders that were late", nor the "there" of "how many are there"."""
    before, after = context.before(word.start), context.after(word.end)
    if word.value == "place":
        return not (before.is_a("is") or after.is_a("is"))
    return word.value != "relative" or after.kind == "unit" or not before.is_a(*_NOUNS, "unknown")
