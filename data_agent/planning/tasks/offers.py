"""Whole requests to offer in place of one whose verb was clear, and whose other words were not."""

from collections.abc import Callable, Iterator
from itertools import islice

from data_agent.language import say
from data_agent.language.text import capitalised, distinct
from data_agent.meaning.usage import measure_columns
from data_agent.planning.grammar.table import facts_of
from data_agent.planning.parse import MOST_CHOICES
from data_agent.planning.suggestions import suggest
from data_agent.planning.tasks.phrases import is_word
from data_agent.planning.tasks.words import Unclear, Words, rewritten

_MOST_TRIED = 8
_WITH_EXAMPLES = (
    "what_if", "change", "drivers", "trend", "forecast", "anomalies", "correlation", "difference",
    "regression", "clean", "validate", "export",
)  # fmt: skip


def offers(unclear: Unclear, words: Words, verb: str, runs: Callable[[str], bool]) -> list[str]:
    ideas = distinct(map(capitalised, [*_mended(unclear, words), *_examples(verb, words)]))[:_MOST_TRIED]
    found = list(islice(filter(runs, ideas), MOST_CHOICES))
    return found or list(filter(runs, suggest(words.dataset, words.language)))[:MOST_CHOICES]


def _mended(unclear: Unclear, words: Words) -> Iterator[str]:
    """Without the words that found no place, or with one of the table's own names for them."""
    left, table = sorted(unclear.left, key=lambda span: span.start), facts_of(words.dataset)
    if not left or words.has("remove", "fill", "cap", "replace"):  # a shorter order could change more rows
        return
    start, end = left[0].start, left[-1].end
    before = [span for span in words.linked if span.end <= start]
    lead = next((span for span in reversed(before) if not span.is_a("filler")), None)
    splits = lead is not None and lead.is_a("by", "each")
    if lead and (splits or lead.is_a("in", "of", "has") or is_word(lead.text, "joining")):
        noun = next((span for span in words.linked if span.start >= end), None)
        reach = noun.end if noun and noun.is_a("table", "column.things") else end
        yield " ".join(rewritten(words.text, [(lead.start, reach, "")]).split())
    names = table.splits if splits else [column.name for column in measure_columns(words.dataset)]
    said = {span.column for span in words.linked}
    if all(span.kind == "unknown" and span.tag not in ("verb", "leaving") for span in left) and not (
        lead and lead.is_a("in", "table", "column")
    ):
        yield from (
            rewritten(words.text, [(start, end, name)]) for name in [n for n in names if n not in said][:3]
        )


def _examples(verb: str, words: Words) -> Iterator[str]:
    """About the columns that were named, and else the table's leading ones."""
    table, said = facts_of(words.dataset), [span.column for span in words.linked if span.kind == "column"]
    measures = distinct([*filter(table.is_measure, said), *(c.name for c in measure_columns(words.dataset))])
    groups = [name for name in distinct([*said, *table.splits]) if table.sort_of(name) == "label"]
    needs_dates = verb in ("change", "trend", "forecast", "anomalies")
    if verb not in _WITH_EXAMPLES or not (measures and groups) or (needs_dates and not table.date):
        return
    for at in range(3):
        names = {
            "measure": measures[0],
            "other": measures[(at + 1) % len(measures)],
            "group": groups[at % len(groups)],
        }
        yield say(f"tasks.example_{verb}", words.language, each=measures[at % len(measures)], **names)
