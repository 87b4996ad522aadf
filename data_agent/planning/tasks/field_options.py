"""The options of the analyses that particular fields of work live on. Each reader takes its own words."""

from itertools import takewhile

from data_agent.analysis.layouts.experiments import find_arm
from data_agent.planning.grammar.table import facts_of
from data_agent.planning.link.lexicon import unit_sizes
from data_agent.planning.link.text import phrase_key
from data_agent.planning.tasks.analysis_options import take_directions
from data_agent.planning.tasks.calls import Fields
from data_agent.planning.tasks.phrases import is_word
from data_agent.planning.tasks.words import Words, no_table, variant
from data_agent.tables.time.dates import SECONDS

_MOST_CLUSTERS = 12
_TIME_UNITS = {60: "minutes", SECONDS["hour"]: "hours", SECONDS["day"]: "days", SECONDS["week"]: "weeks"}


def _method(words: Words, cue: str) -> str | None:
    """What the cue itself says to lead with: "backlog", "RFM"."""
    return next(filter(None, map(variant, words.take(cue))), None)


def drivers(words: Words) -> Fields:
    """Here the verb is the outcome, so one that the table does not record cannot be passed over."""
    if unknown := words.find("unknown.verb"):
        raise words.lacking(unknown)
    for number in words.find("number"):  # "the top 3 drivers": all that matter are given, in order
        if words.beside(number, 1, "drives"):
            words.drop(number)
    words.drop(*(span for span in words.find("column.things") if span.plural and not words.has("by", "each")))
    take_directions(words)
    words.take("most", "top", "likely", "relation", "or", "ask.who" if words.has("risk", "predict") else "")
    return {"method": "risk" if words.has("risk", "predict") else None, "tried": _take_tried(words) or None}


def _take_tried(words: Words) -> list[str]:
    """The columns listed after "using". In "among customers using autopay", that says which rows."""
    for marker in (span for span in words.spans if is_word(span.text, "trying")):
        after = words.spans[words.spans.index(marker) + 1 :]
        listed = list(takewhile(lambda span: span.is_a("column", "comma", "and", "filler"), after))
        columns = [span for span in listed if span.kind == "column"]
        is_tested = any(span.is_a("is", "compare", "value", "number") for span in after[len(listed) :][:1])
        if columns and not is_tested and not words.beside(marker, -1, "table", "column.things", "value"):
            words.drop(marker, *listed)
            return [words.column_of(span) for span in columns]
    return []


def experiment(words: Words) -> Fields:
    """The arms are compared whichever is named. Naming one would otherwise leave it nothing to beat."""
    take_directions(words)
    words.take("or", "versus", "than", "contrast", "difference", "between", "most", "relation")
    arm = find_arm(words.dataset) if words.dataset is not no_table() else None
    labels = [span for span in words.find("value") if arm in (None, *span.columns)]
    if arm is None and len(labels) == 2 and labels[0].column == labels[1].column:
        return {"arm": labels[0].column}
    if len(labels) < 2 or (arm and facts_of(words.dataset).facts[arm].distinct == 2):
        words.drop(*labels * bool(arm))
    words.drop(*(span for span in words.find("column") if span.column == arm))
    return {}


def themes(words: Words) -> Fields:
    words.take("most", "top", "common", "chart.bar", "ask.list")
    return {}


def funnel(words: Words) -> Fields:
    words.take("most", "growth", "rate", "ask.where", "chart.bar", "funnel")
    labels = words.find("value")
    if len(labels) < 2 or not words.has("to") or len({span.column for span in labels}) > 1:
        return {}
    words.drop(*labels)
    return {"columns": [labels[0].column], "steps": [span.options[0].labels[0] for span in labels]}


def budget(words: Words) -> Fields:
    take_directions(words)
    words.take("versus", "contrast", "difference", "most", "or", "function.var", "ask.where")
    return {"method": _method(words, "budget")}


def durations(words: Words) -> Fields:
    fields: Fields = {"method": _method(words, "durations")}
    take_directions(words)
    words.take("or", "share", "between", "elapsed")
    for number in words.find("number")[:1]:
        word = words.beside(number, 1, "unit", "size")
        size = unit_sizes().get(phrase_key(word.text)) if word else None
        if size and size[0] == "time" and size[1] in _TIME_UNITS and number.value > 0:
            words.drop(words.beside(number, -1, "compare", past=("than",)), number, word)
            fields |= {"threshold": number.value, "unit": _TIME_UNITS[int(size[1])], "method": "target"}
    for span in words.find("metric"):  # "resolution time" stands for the dates at its two ends
        dates = [name for name in span.value.columns if facts_of(words.dataset).is_date(name)]
        if len(dates) == 2:
            words.drop(span)
            fields["columns"] = dates
    return fields


def survey(words: Words) -> Fields:
    method = _method(words, "survey")
    take_directions(words)
    words.take("most", "relation")
    return {"method": "drivers" if words.has("drives", "why") else method}


def segments(words: Words) -> Fields:
    method = _method(words, "segments")
    counts = [span for span in words.find("number") if span.value in range(2, _MOST_CLUSTERS + 1)][:1]
    counts = [span for span in counts if not words.beside(span, -1, "compare", past=("than",))]
    words.drop(
        *counts,
        *words.find("table"),
        *(span for span in words.find("column") if span.tag == "things"),
    )
    measures = [span for span in words.find("column") if facts_of(words.dataset).is_measure(span.column)]
    if measures:  # "cluster them by age and income" says what with, and not within which groups
        words.take("by")
    clusters = counts[0].value if counts else None
    return {"method": "clusters" if clusters else method, "clusters": clusters}


def prices(words: Words) -> Fields:
    words.take("most", "contrast", "versus", "function.max")
    return {"method": _method(words, "prices") or "return"}


def indicators(words: Words) -> Fields:
    take_directions(words)
    words.take("most", "sort")
    return {"method": _method(words, "indicators")}
