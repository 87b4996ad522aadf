"""What it costs a reading to pass over a word, and when that leaves it in doubt."""

from dataclasses import replace

from data_agent.glossary import senses, tokens
from data_agent.planning.grammar.chart import Evidence, Made, ParseChart, noted
from data_agent.planning.grammar.context import opens_with_auxiliary
from data_agent.planning.link import Span
from data_agent.planning.link.lexicon import is_in_class, operations, spelling_of, word_class
from data_agent.planning.link.spans import SOFT
from data_agent.planning.link.text import phrase_key, stem

# These only join other words, or say how a question is to be answered, which the ranker hears as context.
GLUE = (
    *SOFT, "and", "comma", "stop", "dash", "open", "close", "to", "only", "by", "each", "grouped", "again",
    "named", "both", "ask", "details", "money", "meaning", "axis", "now", "function.count", "than",
    "versus", "contrast", "between", "or", "distinct", "channel", "relative.this", "keyword", "elapsed",
    "times",
)  # fmt: skip
# These change what is computed. A reading that finds no use for one pays for it.
CUES = (
    "function", "share", "rate", "likely", "window", "growth", "prior", "difference", "ratio", "factor",
    "rest", "sort", "direction", "reverse", "random", "top", "place", "common", "chart", "pivot",
    "relation", "distribution", "average", "weighted", "spread", "most", "degree", "compare", "ending",
    "top_boxes",
)  # fmt: skip
_IN_GAPS = (*SOFT, "named", "dash", "now", "distinct", "again.it")
# These make another verb of the one before: "put down", "write off".
_TURNING = ("down", "off", "back")
_NAMING = (
    "operator",
    "majority",
    "repeating",
    "days",
    "day_part",
    "value",
    "number",
    "period",
    "not",
    "quoted",
    "term",
    "column",
    "metric",
    "event",
)


def add_skip(chart: ParseChart, word: Span, harmless: Span | None) -> None:
    """`harmless` is a meaning of the same words that selects nothing."""
    context = chart.context
    if is_a_stray_noun(chart, word):
        evidence = Evidence(("skip:stray noun",), -3, ((replace(word, kind="unknown"), ""),))
    elif word.is_a(*GLUE) and not word.is_a("filler.neutral"):
        evidence = _price_of_glue(chart, word)
    elif word.kind == "not" and not word.start and context.after(word.end).is_a("comma", "stop"):
        evidence = Evidence()  # "No, I meant..."
    elif word.is_a(*CUES) and not harmless and not context.is_talk(word.start):
        return
    else:
        evidence = _price(chart, word, harmless)
    chart.add(word.start, word.end, Made("skip", None, evidence), word)
    is_verb = word.how == "verb" or (word.kind == "unknown" and _is_slight(word))
    if word.is_a("ask.who", "ask.which") and word.start in context.relatives:
        chart.add(word.start, word.end, Made("gap", None, evidence), Span("filler"))
    elif word.is_a(*_IN_GAPS) or (harmless and harmless.is_a(*_IN_GAPS)) or is_verb:
        chart.add(word.start, word.end, Made("gap", None, evidence), harmless or word)


def is_a_stray_noun(chart: ParseChart, word: Span) -> bool:
    """Elsewhere it says nothing, but in "the top 5 shows" and "how many plays" it names something."""
    context = chart.context
    before, after = context.before(word.start), context.after(word.end)
    is_ranked = before.kind == "number" and context.before(word.start, 2).is_a("top", "ask.which")
    is_prompted = is_ranked or before.is_a("function.count", "distinct", "top") or before.value == "pick"
    is_known = any(e.start == word.start and e.is_a("table", "column", "figure", "cond") for e in chart.edges)
    return (
        word.is_a("filler.neutral", "filler.show")
        and word.text.isascii()
        and (word.plural or before.value == "pick")
        and is_prompted
        and before.end + 1 == word.start
        and not (is_known or after.is_a("column", "of", "table"))
    )


def _price_of_glue(chart: ParseChart, word: Span) -> Evidence:
    context = chart.context
    if word.is_a("by") and context.before(word.start).is_a("by", "each"):  # the "group" of "by group"
        return Evidence((), -4, ((word, ""),))
    verbs = (w for w in context.words if w.is_a("unknown", "filler.neutral") or w.how == "verb")
    after = context.after(word.end)
    is_a_prefix = after.kind == "column" and after.start == word.end + 1  # "down payment"
    if word.text.lower() in _TURNING and (is_a_prefix or any(verb.end + 1 == word.start for verb in verbs)):
        return Evidence(("skip:particle",), -2, ((word, ""),))
    if word.kind == "named" and not context.after(word.end).is_a("value", "quoted", "unknown", "column"):
        return Evidence((), -2, ((word, ""),))  # "people who called"
    if word in context.words:
        return Evidence()
    hides_a_cue = any(w.start <= word.start < w.end and w.is_a(*CUES) for w in context.words)
    is_a_piece = hides_a_cue and not any((w.start, w.end) == (word.start, word.end) for w in context.words)
    if is_a_piece or (hides_a_cue and word.is_a("function.count")):
        return noted(prior=-4)
    return noted("skip:second meaning", prior=-1)


def _price(chart: ParseChart, word: Span, harmless: Span | None) -> Evidence:
    context = chart.context
    before, after = context.before(word.start), context.after(word.end)
    if word.is_a("filler", "unknown"):
        sort = "light" if word.kind == "filler" else f"unknown:{part_of_speech(chart, word)}"
        cost = 0.2 if word.kind == "filler" else 1.5 if word.tag == "verb" else 3
    else:
        sort = f"{word.kind}:{word.how}" + ":or nothing" * bool(harmless)
        cost = 2 + 12 * max(word.score - 0.6, 0) if word.kind != "table" else 1.5
        cost = 0.8 if word.how == "verb" else min(cost, 3 * word.score if harmless else 9)
    around = (f"skip:{sort}<{before.kind}", f"skip:{sort}>{after.kind}")
    if context.is_talk(word.start):
        return Evidence((f"skip:talk:{sort}", *around)) + _in_talk(word, before, after, cost)
    notes = (
        f"skip:ask:{sort}",
        *around,
        *[f"skip={word.text.lower()}"] * (not word.is_a("number", "period")),
    )
    is_a_verb = harmless and word.is_a("growth.change")  # cargo is moved
    if (
        word.is_a("difference", "distribution", "growth", "share", "ratio")
        and word.how == "written"
        and not is_a_verb
    ):
        return noted(prior=-7)
    is_everything = context.text[: word.start].lower().endswith((" whole ", " entire "))  # "the whole chain"
    if counts_pieces(chart, word) or (
        is_everything and word.is_a("unknown", "filler") and after.is_a("stop", "comma", "in")
    ):
        return Evidence()
    if harmless and word.how == "verb" and _follows_its_object(chart, word):
        return noted(prior=-0.2)
    if _classifies(word, before, after, context.before(word.start, 2).is_a("function")):
        return Evidence((*notes, "skip:classifier"), -1)
    if word.kind == "unknown" and _is_what_is_done(chart, word):
        return Evidence((*notes, "skip:verb"), -1)
    picks = not harmless and _may_pick_rows(chart, word)
    is_named = word.is_a(*_NAMING) and word.how in ("written", "typo") and not (harmless or word.weak)
    is_named = is_named or (word.kind == "column" and word.how == "abbreviation" and not harmless)
    is_named = is_named or (word.kind == "not" and word.text in word_class("denying"))
    is_named = is_named or (
        word.kind == "column" and word.how == "synonym" and word.score > 0.85 and not harmless
    )
    is_noun = word.text.isascii() and (word.text.endswith("s") or before.is_a("in", "of", "most"))
    qualifies = word.text.endswith(("ing", "ed")) and before.is_a("start", "function", "of")
    is_noun = is_noun or (
        qualifies and after.is_a("table", "column", "metric") and after.start == word.end + 1
    )
    # A link so faint does not make the word one that the table knows.
    is_faint = (
        word.kind == "column"
        and (word.score < 0.6 or word.how == "narrower")
        and word.how != "verb"
        and not harmless
    )
    is_strange = (word.kind == "unknown" or (is_faint and len(word.text) > 1)) and (
        is_noun or not _is_slight(word)
    )
    matters = (
        picks
        or is_named
        or word.how == "party"
        or is_strange
        or _is_called_for(word, before, after, context.text)
    )
    if is_named and word.is_a("period", "number"):
        return Evidence((), -9, ((word, ""),))
    return Evidence(notes, -cost - 1.5 * (picks and word.kind != "adjective"), ((word, ""),) * matters)


def _in_talk(word: Span, before: Span, after: Span, cost: float) -> Evidence:
    """Small talk may still say which rows are meant: "customer 4401 just rang"."""
    is_code = word.kind == "number" and len(word.text) > 3 and before.is_a("column", "table", "unknown")
    is_name = word.kind == "value" and word.text[0].isupper()
    matters = is_code or is_name or (word.is_a("value", "event", "not") and word.how == "written")
    is_before_rows = after.kind == "table" and after.score > 0.8 and after.start <= word.end + 1
    qualifies = word.kind == "unknown" and is_before_rows and not _is_slight(word)
    return Evidence((), -cost * (0.7 if matters else 0.25), ((word, ""),) * (is_code or qualifies))


def names_a_period(word: Span) -> str | None:
    """The unit of time that the word is, whatever it is taken for."""
    return next((op.tag for op in operations().get(spelling_of(word.text), ()) if op.kind == "unit"), None)


def counts_pieces(chart: ParseChart, word: Span) -> bool:
    """The "cups" of "how many cups", where a column holds how many were sold."""
    before, table = chart.context.before(word.start), chart.table
    if not (before.is_a("function.count", "number") and table.quantities):
        return False
    titles = (key for title in table.dataset.source.titles(table.dataset.name) for key in tokens(title))
    is_the_ware = word.is_a("unknown.noun") and word.plural and phrase_key(word.text) in map(stem, titles)
    is_asked = before.kind == "function" and (word.kind != "column" or word.weak)
    return is_the_ware or (is_asked and is_in_class(word, "pieces"))


def _classifies(word: Span, before: Span, after: Span, is_after_a_mean: bool) -> bool:
    """ "The Berlin office" and "the gold tier" only say what kind of thing the label is."""
    follows = not before.weak and before.end + 1 >= word.start and not after.is_a("column", "metric")
    is_a_kind = word.is_a("unknown.noun") and any(
        sense.concept.kind in ("entity", "label") for sense in senses(tokens(word.text))
    )
    is_general = (
        word.weak and (before.kind != "column" or not is_after_a_mean) and is_in_class(word, "classifying")
    )
    return follows and (
        (before.kind == "value" and is_a_kind) or (before.is_a("value", "column", "table") and is_general)
    )


def _follows_its_object(chart: ParseChart, verb: Span) -> bool:
    """The "make" of "how much revenue did they make" names no other amount."""
    earlier = [word for word in chart.context.asking if word.end <= verb.start]
    is_active = not verb.participle and any(word.value == "helping" for word in earlier)
    named = (word.column for word in earlier if word.kind == "column" and word.how == "written")
    return is_active and any(map(chart.table.is_flow, named))


def _is_what_is_done(chart: ParseChart, word: Span) -> bool:
    """The "pay" of "how much tax did we pay" says no more than the amount before it."""
    words, meant = chart.context.asking, senses(tokens(word.text))
    subject = chart.context.text[: word.start].lower().split()[-1:]
    has_amount = any(w.kind == "column" and not w.weak and chart.table.is_measure(w.column) for w in words)
    is_verb = any(sense.part == "verb" for sense in meant) and not _is_a_mishap(word)
    is_active = subject in (["we"], ["they"], ["i"]) or (
        opens_with_auxiliary(words) and chart.context.before(word.start).is_a("value", "event", "column")
    )
    before = chart.context.before(word.start)
    follows_it = before.kind == "column" and not before.weak and chart.table.is_flow(before.column)
    if is_verb and follows_it and before.end + 1 >= word.start:  # "incentives paid"
        return True
    return is_verb and is_active and not word.participle and (has_amount or "count" in chart.context.signs)


def _is_called_for(word: Span, before: Span, after: Span, text: str) -> bool:
    """Whatever follows "by" or a last "with", or qualifies the rows, is there for a reason."""
    if after.text == "的" and word.is_a("filler.neutral", "unknown") and _ends_a_subject(word, text):
        return True  # 在跑的有多少
    if before.text.lower() == "with" and after.is_a("stop") and word.is_a("filler", "table"):
        return True
    if before.is_a("ask.amount", "function.sum", "function.mean") and word.kind == "filler":
        named = (s.concept for s in senses(tokens(word.text)) if s.part == "noun" and s.form == "base")
        is_a_figure = any(c.kind == "measure" and c.unit == "money" and c.key != "amount" for c in named)
        return is_a_figure and not after.is_a("column", "metric")  # "how much interest"
    if before.is_a("ask.which") and before.value == "pick" and word.is_a("filler", "table") and word.weak:
        is_a_kind = any(s.concept.kind == "label" and s.part == "noun" for s in senses(tokens(word.text)))
        return is_a_kind and not after.is_a("column", "of")  # "which department"
    if word.kind == "size" and word.value[0] != "time" and before.is_a("has", "function.count"):
        return True  # "with a degree", "how many points"
    if word.kind == "bound" or (word.kind == "table" and before.is_a("number", "top", "ask.which")):
        return word.how != "any" and not before.is_a("start", "stop", "comma")
    if before.kind == "most" and word.kind == "column":  # "the worst rated"
        return not word.weak or word.participle
    if word.kind == "column" and word.how == "near" and after.kind == "table":
        return after.start == word.end + 1  # "single storey homes"
    if word.is_a("filler.neutral") and word.text.isascii() and _ends_a_measure(word, text):
        return True
    if word.participle and after.is_a("table", "column") and before.is_a("of", "function", "start", "share"):
        return word.kind in ("filler", "column")
    splits = before.is_a("each.per") or (before.is_a("by", "each.") and word.how != "verb")
    is_modifier = word.text.isascii() and after.is_a("column", "metric", "unit")
    return splits and not is_modifier and not word.is_a("period", "number")


def _ends_a_measure(word: Span, text: str) -> bool:
    """ "Review" and "score" say little apart, and together name something that the table may lack."""
    pair = tokens(text[: word.end])[-2:]
    is_light = len(pair) == 2 and phrase_key(pair[0]) in word_class("light")
    return is_light and any(s.part == "noun" and s.concept.kind == "measure" for s in senses(pair))


def _ends_a_subject(word: Span, text: str) -> bool:
    """Whether the 的 after it has no noun, so that the word alone says which rows are meant."""
    return text[word.end + 1 :].rstrip("？?。 ")[:2] in ("", "有多", "有几", "多少")


def _may_pick_rows(chart: ParseChart, word: Span) -> bool:
    """A label, an event or an adjective, unless the word has a common use that selects nothing."""
    context, is_light = chart.context, phrase_key(word.text) in word_class("light") | word_class("rows")
    if word.kind == "event":
        is_only_a_verb = word.how == "verb" and not context.after(word.end).is_a("stop", "table")
        return bool(word.value.when) and not is_only_a_verb
    if word.kind == "value":
        is_verb = any(sense.part == "verb" for sense in senses(tokens(word.text)))
        is_verb = is_verb and not context.before(word.start).is_a("in", "of", "by", "each")
        is_verb = is_verb and not (
            context.after(word.end).is_a("column", "metric")
            and context.before(word.start).is_a("every", "function", "start")
        )
        return not (is_light or is_verb or len(word.text) == 1)
    return word.kind == "adjective" and not is_light


def _is_slight(word: Span) -> bool:
    """A verb that the glossary knows, or a Chinese character that only helps the word beside it."""
    is_helper = len(word.text) == 1 and not word.text.isascii() and not word.tag.startswith(("n", "a", "b"))
    return (word.tag == "verb" and not _is_a_mishap(word)) or (
        is_helper and word.text not in word_class("telling")
    )


def _is_a_mishap(verb: Span) -> bool:
    """To lose or to fail is never what all the rows did."""
    meant = [sense.concept for sense in senses(tokens(verb.text)) if sense.part == "verb"]
    return (
        bool(meant)
        and all(concept.good == "low" for concept in meant if concept.kind == "event")
        and any(concept.kind == "event" for concept in meant)
    )


def part_of_speech(chart: ParseChart, word: Span) -> str:
    if word.tag or not word.text.isascii():
        return word.tag[:1] if word.tag not in ("noun", "verb") else word.tag
    if word.start and word.text[0].isupper() and not chart.context.before(word.start).is_a("stop"):
        return "name"
    return next((f"-{ending}" for ending in ("ed", "ing", "ly", "s") if word.text.endswith(ending)), "")
