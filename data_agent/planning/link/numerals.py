"""Numbers as people write them: 1,200, 1.5k, twenty five, 15%, 3rd, 一千五, 百分之二十, 第三."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache

from data_agent.planning.link.lexicon import phrases, section, spelling, spelling_of
from data_agent.planning.link.spans import Span
from data_agent.planning.link.text import Token, tokenize

_MOST_DIGITS = 18
_MOST_WORDS = 12
_PARTS = {"percent": 100, "tenths": 10}  # 两成 is 20%


@cache
def _affixes(name: str) -> dict[str, str]:
    return {spelling_of(phrase): tag for tag, listed in section(name) for phrase in phrases(listed)}


def _affix(tokens: Sequence[Token], at: int, name: str) -> tuple[str, int]:
    for end in range(min(at + 3, len(tokens)), at, -1):
        if tokens[end - 1].text != "-" and (
            tag := _affixes(name).get(spelling(t.text for t in tokens[at:end]))
        ):
            return tag, end
    return "", at


def _magnitudes(tokens: Sequence[Token], at: int) -> Iterator[tuple[Decimal, int]]:
    """Each number that starts here, with where it ends."""
    digits, multipliers = dict(section("numerals")), dict(section("multipliers"))
    groups: list[tuple[int, Decimal]] = []  # each with its scale, the largest first
    pending, last_scale, previous = None, 1, ""
    for end, token in enumerate(tokens[at : at + _MOST_WORDS], at + 1):
        if token.kind == "number" and end == at + 1 and len(token.text) <= _MOST_DIGITS:
            pending = Decimal(token.text.replace(",", ""))
        elif token.text in digits and tokens[end - 2 if previous else at].kind != "number":
            digit = Decimal(digits[token.text])
            if pending is not None and token.kind == "han":  # 二零二四, or the gap in 一百零五
                pending = pending * 10 + digit
            elif pending is not None and not (pending >= 20 and pending % 10 == 0 and digit < 10):
                return
            else:
                pending = (pending or 0) + digit
        elif token.text == "m" and tokens[end - 2].end < token.start and (pending or 0) >= 100:
            return  # "1500 m" is in metres
        elif token.text == "个" and pending and "".join(t.text for t in tokens[end : end + 1]) == "亿":
            continue  # 1个亿
        elif token.text in multipliers and (previous or token.text == "十"):
            last_scale = multipliers[token.text]
            smaller = sum(value for scale, value in groups if scale <= last_scale) + (pending or 0)
            groups = [group for group in groups if group[0] > last_scale]
            groups.append((last_scale, Decimal(smaller or 1) * last_scale))
            pending = None
        else:
            return
        # 一千五 is 1,500.
        clipped = token.kind == "han" and pending and previous in multipliers
        total = sum((value for _, value in groups), Decimal(0))
        yield total + (pending or 0) * (last_scale // 10 if clipped else 1), end
        previous = token.text


def find_numbers(tokens: Sequence[Token]) -> Iterator[tuple[int, int, Span]]:
    for start, token in enumerate(tokens):
        prefix, at = _affix(tokens, start, "prefixes") if token.kind != "number" else ("", start)
        apart = start == 0 or tokens[start - 1].end < token.start or tokens[start - 1].kind in ("han", "mark")
        after_number = start > 0 and tokens[start - 1].kind == "number"
        negative = token.text == "-" and apart and not after_number
        if negative and tokens[start + 1 :] and tokens[start + 1].start == token.end:
            at += 1
        for magnitude, end in _magnitudes(tokens, at):
            suffix, suffix_end = _affix(tokens, end, "suffixes")
            for tag, stop in {(prefix, end), (prefix or suffix, suffix_end)}:
                exact = (-magnitude if negative else magnitude) / _PARTS.get(tag, 1)
                if abs(exact) < 10**_MOST_DIGITS:
                    yield (
                        start,
                        stop,
                        Span(
                            "number",
                            "percent" if tag in _PARTS else tag,
                            int(exact) if exact % 1 == 0 else float(exact),
                        ),
                    )


def multiplier_in(text: str) -> int:
    """The 1,000 of "20k" or "(thousands)", and the 10,000 of 万元."""
    sizes = dict(section("multipliers"))
    words = (token.text.removesuffix("s") for token in tokenize(text))
    return max((sizes[word] for word in words if sizes.get(word, 0) >= 1000), default=1)
