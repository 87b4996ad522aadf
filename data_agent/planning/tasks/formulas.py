"""Arithmetic in words, such as "qty x price less discount" or 15乘以23, as an expression."""

from dataclasses import replace
from itertools import pairwise

from data_agent.planning.grammar.arithmetic import full_rate, is_part
from data_agent.planning.link import Span
from data_agent.planning.tasks.words import Words, is_one_of, is_soft, variant
from data_agent.tables.formulas.expression import as_typed, with_names_replaced

_SYMBOLS = ("+", "-", "*", "/", "%", "**")
_PARTING = ("and", "comma", "by", "to", "in.from", "has")


def _symbol(span: Span) -> str | None:
    if span.kind == "operator" or (span.kind == "keyword" and span.tag in _SYMBOLS):
        return span.tag
    return "-" if span.kind == "dash" else None


def _operand(span: Span, words: Words) -> str | None:
    span = span.other if span.kind == "period" and span.other and span.other.kind == "number" else span
    if span.kind == "column":
        return as_typed(words.column_of(span))
    if span.is_a("keyword.pi"):
        return "3.141592653589793"
    if span.kind != "number" or span.tag in ("ordinal", "months"):
        return None
    return f"({span.value!r})" if span.value < 0 else repr(span.value)


def _column(span: Span) -> str | None:
    return span.column if span.kind == "column" else None


def _with_part(parts: list[str], spans: list[Span], words: Words) -> list[str] | None:
    """In "80 less 15%", the 15% is of the 80. `parts` end with the sign, and `spans` with what follows it."""
    (*before, sign), first, last = parts, spans[0], spans[-1]
    is_percent = last.is_a("number.percent")
    if first.is_a("number.percent") or not (is_percent or is_part(words.dataset, spans[-2], _column(last))):
        return None
    # A rate times a price is no rate.
    is_a_sum = not any(symbol in before for symbol in "*/")
    if is_a_sum and (full := full_rate(words.dataset, _column(first))):
        return [*parts, f"{last.value * full:.15g}"] if is_percent else None
    whole = _spaced(before)
    return [f"({whole})" if _is_compound(whole, "-+") else whole, "*", f"(1 {sign} {_operand(last, words)})"]


def _is_compound(term: str, symbols: str = "-+*/%") -> bool:
    return any(f" {symbol} " in with_names_replaced(term, lambda _: "") for symbol in symbols)


def _joined(spans: list[Span], joiner: Span, words: Words) -> str | None:
    """As in "the ratio of A to B", "subtract A from B" or A与B之和."""
    parts: list[list[Span]] = [[]]
    for span in spans:
        if span.is_a(*_PARTING) or (variant(joiner) == "+" and _symbol(span) == "+"):
            parts.append([])
        elif span is not joiner:
            parts[-1].append(span)
    terms = [expression(part, words) for part in parts if not all(map(is_soft, part))]
    symbol = variant(joiner)
    if len(terms) < 2 or None in terms or (len(terms) > 2 and symbol not in "+*"):
        return None
    bracketed = [f"({term})" if _is_compound(str(term)) else str(term) for term in terms]
    return " - ".join(bracketed[::-1]) if symbol == "from" else f" {symbol} ".join(bracketed)


def expression(spans: list[Span], words: Words) -> str | None:
    """None unless every word has its place in it."""
    joiners = [span for span in spans if is_one_of(span, "joins")]
    if joiners:
        # "Summing A and B and adding 1" is one sum.
        once = [span for span in spans if not any(span is joiner for joiner in joiners[1:])]
        is_one = len(joiners) == 1 or {span.tag for span in joiners} == {"joins.+"}
        return _joined(once, joiners[0], words) if is_one else None
    calls = [span for span in spans if is_one_of(span, "call")]
    solid = [span for span in spans if not is_soft(span) and not span.is_a("money", "stop", "table")]
    if len(calls) == 1 and not any(span.kind == "open" or _symbol(span) for span in solid):
        operands = [
            _operand(span, words) for span in solid if span is not calls[0] and not span.is_a(*_PARTING)
        ]
        if not operands or None in operands:
            return None
        return f"{variant(calls[0])}({', '.join(map(str, operands))})"
    return _in_a_row([span for span in spans if span in solid or span.kind == "of"], words)


def comparison(spans: list[Span], words: Words) -> str | None:
    """Two expressions with one relation between them: "ship date on or after order date"."""
    places = [
        at for at, span in enumerate(spans) if span.kind == "compare" or is_one_of(span, "equals", "stands")
    ]
    if len(places) != 1:
        return None
    middle = spans[places[0]]
    sides = (spans[: places[0]], spans[places[0] + 1 :])
    left, right = (
        expression([s for s in side if not is_soft(s) and s.kind != "than"], words) for side in sides
    )
    relation = middle.tag if middle.kind == "compare" else variant(middle) or "=="
    return f"{left} {relation} {right}" if left and right else None


def _in_a_row(spans: list[Span], words: Words) -> str | None:
    parts: list[str] = []
    expects_operand, pending, depth = True, "", 0
    for at, span in enumerate(spans):
        before, operand = spans[at - 1] if at else None, _operand(span, words)
        if span.kind == "of":
            if (before and before.is_a("number.percent")) or _takes_part(spans[at + 1 :], expects_operand):
                parts.append("*")
                expects_operand = True
        elif operand and (expects_operand or (span.kind == "number" and span.text.startswith("-"))):
            sign = parts[-1] if len(parts) > 1 and not depth else ""
            alone = at + 1 == len(spans) or _symbol(spans[at + 1]) in ("+", "-")
            if not expects_operand:  # "10 -3"
                parts += ["-", str(_operand(replace(span, value=-span.value), words))]
            elif sign in ("+", "-") and alone and (changed := _with_part(parts, spans[: at + 1], words)):
                parts = changed
            else:
                parts.append(f"{pending}({operand})" if pending else operand)
            expects_operand, pending = False, ""
        elif (symbol := _symbol(span)) and (not expects_operand or symbol == "-"):
            parts.append(symbol)
            expects_operand = True
        elif is_one_of(span, "call") and expects_operand and not pending:
            pending = variant(span)
        elif span.kind == "open":
            parts += ["*"] * (not expects_operand) + [f"{pending}("]
            expects_operand, pending, depth = True, "", depth + 1
        elif expects_operand:
            return None
        elif span.kind == "close" and depth:
            parts.append(")")
            depth -= 1
        elif span.kind == "comma" and depth:
            parts.append(",")
            expects_operand = True
        elif is_one_of(span, "raised"):
            parts.append(f"** {variant(span)}")
        elif not (span.kind == "comma" and any(map(_symbol, spans[at + 1 : at + 2]))):
            return None
    if expects_operand or depth:
        return None
    return _spaced(parts)


def _spaced(parts: list[str]) -> str:
    return "".join(
        part if not before or before.endswith("(") or part in (")", ",") else f" {part}"
        for before, part in pairwise(["", *parts])
    )


def _takes_part(following: list[Span], expects_operand: bool) -> bool:
    """2400的15%"""
    return not expects_operand and bool(following) and following[0].is_a("number.percent")
