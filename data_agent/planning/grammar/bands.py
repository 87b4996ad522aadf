"""Rules for answers that are given in steps: bands such as "25-34", and the top boxes of a scale."""

import math
import re
from collections.abc import Iterator

from data_agent.planning.grammar.chart import Made, ParseChart, Phrases, Rules, noted
from data_agent.planning.grammar.checks import Check
from data_agent.planning.grammar.selection import Where
from data_agent.planning.grammar.table import TableFacts
from data_agent.planning.link.labels import label_index
from data_agent.planning.link.numerals import find_numbers
from data_agent.planning.link.text import tokenize

BANDS = Rules()
_MOST_BANDS = 15
_OPEN_ABOVE = re.compile(r"(?i)[>≥+]|over|above|more|older|plus|以上")
_OPEN_BELOW = re.compile(r"(?i)[<≤]|under|below|less|younger|up to|以下|以内")
_Range = tuple[float, float]


def _range_of(label: str) -> _Range | None:
    longest = {start: span.value for start, _, span in find_numbers(tokenize(label.replace("-", " to ")))}
    ends = list(longest.values())
    if len(ends) == 2 and ends[0] < ends[1]:
        return ends[0], ends[1]
    if len(ends) == 1 and (_OPEN_ABOVE.search(label) or _OPEN_BELOW.search(label)):
        return (ends[0], math.inf) if _OPEN_ABOVE.search(label) else (-math.inf, ends[0])
    return None


def _banded(table: TableFacts) -> dict[str, dict[str, _Range]]:
    """The columns whose labels are all ranges, but for a "prefer not to say"."""
    index, found = label_index(table.dataset), {}
    for name in (name for name, size in index.sizes.items() if 2 < size <= _MOST_BANDS):
        ranges = {label: _range_of(label[:40]) for label in index.labels(name).to_pylist()}
        unread = [label for label, ends in ranges.items() if ends is None]
        if len(unread) <= 1 and not any(map(str.isdigit, "".join(unread))):
            found[name] = {label: ends for label, ends in ranges.items() if ends}
    return found


def _within(ranges: dict[str, _Range], check: Check) -> list[str]:
    """No band, where the limit falls inside a band."""
    limit, is_above = check.numbers[0].value, check.op.startswith(">")
    if any(low + 1 < limit < high - 1 or low < limit < high <= low + 2 for low, high in ranges.values()):
        return []
    above = [label for label, (low, high) in ranges.items() if low >= limit or high > limit + 1]
    kept = above if is_above else [label for label in ranges if label not in above]
    return kept if len(kept) < len(ranges) else []


@BANDS("y:column? x:check", "x:check y:column")
def _in_bands(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    check, table = m["x"].value, chart.table
    if len(check.numbers) != 1 or check.op not in ("<", "<=", ">", ">=") or check.counts:
        return
    for name, ranges in table.dataset.memo("banded columns", lambda: _banded(table)).items():
        is_implied = "age" in table.concept_of(name) or check.numbers[0].value >= 1000
        if (m["y"].value.column == name if "y" in m else is_implied) and (kept := _within(ranges, check)):
            yield Made("cond", Where.one_of(name, kept), noted(prior=1.5 if "y" in m else 0), "value")


@BANDS("b:top_boxes share|rate? x:column", "x:column b:top_boxes share|rate?")
def _top_boxes(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """The share of those who answered that gave one of the best answers, or of the worst."""
    name, table, count = m["x"].value.column, chart.table, int(m["b"].tag)
    if name not in table.card.columns:
        return
    facts, is_low = table.facts[name], m["b"].value == "low"
    if order := table.card.columns[name].order:
        best = Where.one_of(name, order[:count] if is_low else order[-count:])
        answered = Where.one_of(name, order)
    elif table.sort_of(name) == "grade":
        best = (
            Where.of(name, "<", value=facts.min + count)
            if is_low
            else Where.of(name, ">", value=facts.max - count)
        )
        answered = Where.filled(name)
    else:
        return
    rows, say = chart.amounts.restricted(chart.amounts.rows, answered), chart.amounts.say
    title = say("bottom_boxes" if is_low else "top_boxes", count=count, column=name)
    share = chart.amounts.combined(chart.amounts.restricted(rows, best), "/", rows, title, share=True)
    yield Made("figure", share, noted(prior=2), "metric")
