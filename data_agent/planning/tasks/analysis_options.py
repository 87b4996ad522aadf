"""The words that belong to one analysis: a method, a threshold, a horizon. Each reader takes its own."""

import re
from dataclasses import replace
from typing import Any

from data_agent.planning.grammar.table import facts_of
from data_agent.planning.link import Span
from data_agent.planning.link.periods import is_named_part
from data_agent.planning.tasks.calls import Fields
from data_agent.planning.tasks.phrases import holds
from data_agent.planning.tasks.words import Words, variant
from data_agent.tables.roles import main_date, main_measure, ranked_measures
from data_agent.tables.time.periods import Period
from data_agent.tables.time.timeline import timeline

_MOST_PERIODS = 1000
_MOST_DEGREE = 10
_SPLIT = re.compile(r"(?<![\d.])(\d\d?)%?\s*[-:/比]\s*(\d\d?)%?(?![\d.]\d)")
_WEEK_PARTS = {"67", "12345"}


def _stands_alone(words: Words, span: Span) -> bool:
    """Whether "lower" is a direction, and not the start of "lower than 5"."""
    if words.has("in.where") or not span.text[0].isalpha():
        return False
    return words.beside(span, 1, "number", "function", past=("than", "money")) is None


def take_directions(words: Words) -> str | None:
    """The way that the request says something moved."""
    compared = [span for span in words.find("compare.>", "compare.<", "degree") if _stands_alone(words, span)]
    moves = [*words.find("up", "down", "growth"), *compared]
    words.drop(*moves)
    ways = {{">": "up", "<": "down"}.get(span.tag, span.tag) for span in moves} - {"change"}
    return ways.pop() if len(ways) == 1 else None


def take_outlier_rule(words: Words) -> Fields:
    method = words.take_variant("method")
    if not method and not holds(words.text, "threshold"):
        return {}
    numbers = [span for span in words.find("number") if span.tag in ("", "count", "times") and span.value]
    # A number that follows a column is a condition on that column.
    numbers = [span for span in numbers if not _follows_column(words, span)]
    if len({abs(span.value) for span in numbers}) != 1:
        return {"method": method}
    for number in numbers:
        words.drop(
            words.beside(number, -1, "compare", past=("than",)),
            words.beside(number, 1, "times", "operator.*"),
        )
    words.drop(*numbers, *words.find("or", "bound") if method == "zscore" else ())
    words.drop(*(span for span in words.find("function.mean") if words.beside(span, -1, "in.from")))
    return {"method": method, "threshold": abs(numbers[0].value)}


def _follows_column(words: Words, number: Span) -> bool:
    comparison = words.beside(number, -1, "compare", past=("than",))
    return comparison is not None and words.beside(comparison, -1, "column") is not None


def outliers(words: Words) -> Fields:
    rule = take_outlier_rule(words)
    words.take(
        "function.count", "function.mean", "function.std", "function.sum", "share", "distribution", "ask.list"
    )
    if not words.has("period", "number"):  # "before and after removing them": the table has both
        words.take("edge")
    return rule


def summary(words: Words) -> Fields:
    words.take("function.mean", "function.median", "function.std", "function.min", "function.max")
    words.take("distribution", "or", "not", "sign")
    return {}


def correlation(words: Words) -> Fields:
    fields: Fields = {"method": words.take_variant("method")}
    take_directions(words)
    words.take("relation", "versus", "contrast", "most", "sign", "or", "chart.heatmap")
    if not words.has("pays_off"):
        return fields
    named = list(dict.fromkeys(words.column_of(span) for span in words.find("column")))
    if not named:
        raise words.unclear("effect_of_what")
    if len(named) == 1:
        # A discount is meant to sell more units; anything else, to raise the main measure.
        units = [column for column in ranked_measures(words.dataset) if column.meaning == "quantity"]
        is_discount = words.dataset.column(named[0]).meaning == "discount"
        outcome = units[0] if units and is_discount else main_measure(words.dataset)
        if outcome is None or outcome.name in named:
            raise words.unclear("effect_on_what", column=named[0])
        fields["columns"] = [*named, outcome.name]
    return fields


def regression(words: Words) -> Fields:
    fields: Fields = {"intercept": False} if words.take("origin") else {}
    for word in words.take("degree")[:1] if any(map(variant, words.find("degree"))) else ():
        fields["degree"] = int(variant(word) or 1)
    for word in words.find("degree")[:1]:
        number = words.beside(word, 1, "number") or words.beside(word, -1, "number")
        if number and number.value in range(1, _MOST_DEGREE + 1):
            fields["degree"] = number.value
            words.drop(word, number)
    if words.has("fit") and not words.has("terms"):
        fields["method"] = "fit"
    if words.has("holdout"):
        fields["test_share"] = _test_share(words)
    target = _target(words)
    if len(words.find("column")) > 1:
        words.drop(*(span for span in words.find("by") if not words.has("each")))
    words.take("relation", "versus", "between", "ratio", "chart.scatter", "chart.line")
    return {**fields, "target": target}


def _shares(words: Words) -> list[Span]:
    return [span for span in words.find("number.percent") if 0 < span.value < 1]


def _test_share(words: Words) -> float:
    split = _SPLIT.search(words.text)
    if split and int(split[1]) + int(split[2]) in (10, 100) and int(split[1]) and int(split[2]):
        words.take_text(split.start(), split.end())
        return min(int(split[1]), int(split[2])) / (int(split[1]) + int(split[2]))
    shares = _shares(words)
    words.drop(*shares)
    return round(min(min(span.value, 1 - span.value) for span in shares), 6) if shares else 0.2


def _target(words: Words) -> str | None:
    columns = words.find("column")
    for marker in words.find("target"):
        named = words.beside(marker, 1, "column", past=("open",)) or words.beside(marker, -1, "column")
        if named:
            return words.column_of(named)
    if not columns or words.has("between"):
        return None
    return words.column_of(columns[-1 if words.has("effect") else 0])


def difference(words: Words) -> Fields:
    fields: Fields = {"method": words.take_variant("method")}
    take_directions(words)
    words.take("difference", "relation", "or", "distribution", "function.mean", "contrast", "compare.!=")
    for span in words.find("period"):  # here "between 2024 and 2025" is two periods, not a range
        if span.other and span.other.kind == "ends":
            at = words.spans.index(span)
            (first, second), middle = span.other.value, (span.start + span.end) // 2
            words.spans[at : at + 1] = [
                replace(span, value=first, tag="", other=None, end=middle),
                replace(span, value=second, tag="", other=None, start=middle),
            ]
    days, date = words.find("days"), main_date(words.dataset)
    has_sides = len(words.find("value")) > 1 or words.has("by", "each")  # then the days only say which rows
    if days and date and (len(days) > 1 or not has_sides) and {span.tag for span in days} <= _WEEK_PARTS:
        words.drop(*days)
        fields |= {"by": [date.name], "part": "weekend"}
    _list_the_compared(words)
    if not words.has("number"):
        words.take("between")
    return fields


def trend(words: Words) -> Fields:
    take_directions(words)
    words.take("or", "chart.line")
    return {}


def seasonality(words: Words) -> Fields:
    take_directions(words)
    words.take("or")
    parts = {span.tag for span in words.take("part.weekday", "part.hour", "part.month")}
    if words.take("days"):
        parts.add("weekday")
    return {"method": words.take_variant("cycle") or (parts.pop() if len(parts) == 1 else None)}


def anomalies(words: Words) -> Fields:
    words.take("or", "growth", "outliers", "chart.line")
    if not words.has("table"):  # "how many anomalies", but "anomalies in the number of orders"
        words.take("function.count")
    for unit in words.find("unit"):  # "which days were unusual"
        if not words.beside(unit, -1, "by", "each") and len(words.find("unit")) == 1:
            words.drop(unit)
            return {"grain": unit.tag}
    return {}


def forecast(words: Words) -> Fields:
    date = facts_of(words.dataset).date
    for span in words.find("period"):
        if date and span.value.end and span.value.end <= timeline(words.dataset, date).last.isoformat():
            raise words.unclear("in_the_past", period=span.text)
    words.take("chart.line", "growth")
    for span in words.find("ahead", "number"):  # the "months" of "next 3 months" is no column called month
        if unit := words.beside(span, 1, "column"):
            words.reread(unit, "unit")
    aheads = words.take("ahead") if any(map(variant, words.find("ahead"))) else []
    coming = next(filter(None, map(variant, aheads)), None)
    counted = [(n, words.beside(n, 1, "unit", "steps", past=("compare.>",))) for n in words.find("number")]
    for number, unit in counted:
        if unit or number.tag == "months":
            if number.value not in range(1, _MOST_PERIODS + 1):
                raise words.unclear("horizon", limit=f"{_MOST_PERIODS:,}")
            words.drop(number, unit, *words.find("since.after"))
            grain = "month" if unit is None else unit.tag if unit.kind == "unit" else None
            return _ahead(words, grain, number.value)
    if coming is None:
        units = [words.beside(span, 1, "unit") for span in words.find("ahead")]
        unit = next(filter(None, units), None)
        words.drop(unit)
        coming = unit.tag if unit else None
    elif coming == "rest":
        unit = next(iter(words.take("unit")), None)
        return {"period": Period(unit=unit.tag if unit else "year", anchor="this")}
    named = [span for span in words.find("period") if is_named_part(span.value)]
    if coming == "year" and len(named) == 1:
        words.drop(*named)
        return {"period": named[0].value.model_copy(update={"unit": "year"})}
    return {"period": Period.model_validate({"unit": coming})} if coming else {}


def _ahead(words: Words, unit: Any, count: int) -> Fields:
    """In "weekly, for the next 3 months" are two units: one for the rows and one for how far."""
    if unit and words.has("every", "unit"):
        return {"period": Period(unit=unit, count=count)}
    return {"horizon": count, "grain": unit, "period": None}


def change(words: Words) -> Fields:
    by_parts = bool(words.take("price_volume"))
    expected = take_directions(words)
    words.take("or", "difference", "most", "share")
    if by_parts:
        # The prices and units that are asked about are the parts of the change, not what changed.
        main = main_measure(words.dataset)
        words.drop(*(span for span in words.find("column", "table") if not main or span.column != main.name))
    return {"expected": expected, "method": "price_volume_mix" if by_parts else None}


def gap(words: Words) -> Fields:
    expected = take_directions(words)
    ranks = {{"high": "up", "low": "down"}.get(span.tag) for span in words.take("most", "adjective")}
    words.take("difference", "between", "contrast")
    _list_the_compared(words)
    return {"expected": expected or next(iter(ranks), None)}


def _list_the_compared(words: Words) -> None:
    """ "Online vs Store" and "Online than Store" name the two groups, as "Online and Store" does."""
    words.spans = [replace(s, kind="and", other=None) if s.is_a("versus", "than") else s for s in words.spans]


def concentration(words: Words) -> Fields:
    shares = _shares(words)
    tops = [span for span in shares if words.beside(span, -1, "top.high", "most.high")]
    if any(words.beside(span, -1, "top.high") for span in words.find("number") if span not in shares):
        raise words.unclear("cannot_use_groups", text=words.text)  # the share of a top 3 is a plain question
    if len(shares) == 2:  # "do 20% of customers bring 80%": the second is what the answer gives
        tops = [min(shares, key=lambda span: span.value)]
    words.drop(*(shares if len(shares) == 2 else tops[:1]))
    words.take("top.high", "share", "distribution", "chart.bar")
    # What follows "the top 20% of" can only be the things ranked, however loosely it names them.
    loose = [span for span in words.find("column") if span.weak and tops and span.start > tops[0].end][:1]
    loose = [span for span in loose if not facts_of(words.dataset).is_measure(span.column)]
    words.drop(*loose)
    return {"threshold": tops[0].value if tops else None, "by": [span.column for span in loose] or None}


def retention(words: Words) -> Fields:
    words.take("share", "function.count", "chart.heatmap")
    return {"method": "cohort" if words.has("cohort") else None}


def none(words: Words) -> Fields:
    return {}
