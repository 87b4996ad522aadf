"""Weigh a mention of a column or a label against the everyday meaning of the same words."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from data_agent.planning.linking.headers import TABLE, Mention
from data_agent.planning.linking.lexicon import is_small, operations, prose, spelling, synonyms
from data_agent.planning.linking.shape import Shape
from data_agent.planning.linking.spans import Option, Span
from data_agent.planning.linking.text import Token, chinese_words, fold, key_of, tokenize
from data_agent.planning.linking.values import Found

_WHOLE_HEADER = 0.985
_BELOW_OPERATIONS, _UNLIKELY = 0.94, 0.3


@dataclass
class Sentence:
    """A request as tokens. Places are counted in tokens."""

    request: str
    tokens: list[Token]
    chinese: dict[tuple[int, int], str]  # each Chinese word's part of speech

    @classmethod
    def of(cls, request: str, segmented: bool) -> "Sentence":
        tokens, folded = tokenize(request), fold(request)
        token_at = {token.start: at for at, token in enumerate(tokens)}
        chinese: dict[tuple[int, int], str] = {}
        for start, end, tag in chinese_words(folded) if segmented else []:
            first, last = token_at[start], token_at[start] + end - start
            # The segmenter takes 各省 for one pronoun.
            if (
                end - start == 2
                and folded[start] in prose("determiners")
                and " ".join(folded[start:end]) not in operations()
            ):
                chinese |= {(first, first + 1): "r", (first + 1, last): "n"}
            else:
                chinese[first, last] = tag
        return cls(request, tokens, chinese)

    def __post_init__(self) -> None:
        self._inside = {at for start, end in self.chinese for at in range(start + 1, end)}

    def text(self, start: int, end: int) -> str:
        return self.request[self.tokens[start].start : self.tokens[end - 1].end]

    def words(self, start: int, end: int) -> list[str]:
        return [token.text for token in self.tokens[start:end]]

    def cuts(self, *places: int) -> int:
        """How many of these places are inside a Chinese word."""
        return len(self._inside.intersection(places))

    def is_operation(self, start: int, end: int) -> bool:
        return spelling(self.words(start, end)) in operations()


def column_candidates(
    sentence: Sentence, shape: Shape, mentions: list[Mention], values: list[Found]
) -> Iterator[Found]:
    by_place: dict[tuple[int, int], dict[str, Mention]] = defaultdict(dict)
    for mention in sorted(mentions, key=lambda mention: mention.option.score):
        if mention.sure or _introduces_label(mention, values):
            by_place[mention.start, mention.end][mention.option.column] = mention
    for (start, end), found in by_place.items():
        table = found.pop(TABLE, None)
        ranked = sorted(found.values(), key=lambda m: (-m.option.score, shape.position[m.option.column]))
        # In hours_worked.csv, "hours worked" is the column if there is one.
        measured = (
            ranked and shape.is_measure(ranked[0].option.column) and sentence.tokens[start].kind == "word"
        )
        if table and not (measured and end - start > 1):
            rows = Span("table", options=(Option(shape.key),) if shape.key else ())
            yield start, end, rows if table.names_rows else Span("filler", "topic"), table.option.score
        if ranked and _takes_in_total(sentence, ranked[0], by_place.get((start + 1, end), {})):
            continue
        if ranked and not _is_accident(sentence, start, end, ranked[0].option):
            yield start, end, *_column(sentence, shape, ranked)


def _takes_in_total(sentence: Sentence, mention: Mention, without_first: dict[str, Mention]) -> bool:
    """ "Total sales" is another name for revenue, but where "sales" names the column it asks for a sum."""
    first, rest = (
        operations().get(sentence.tokens[mention.start].text),
        without_first.get(mention.option.column),
    )
    return bool(first and first.is_a("function.sum") and rest and rest.option.score >= mention.option.score)


def _introduces_label(mention: Mention, values: list[Found]) -> bool:
    """As in "departing from Oslo"."""
    return any(
        0 <= start - mention.end <= 3 and mention.option.column in span.columns
        for start, _, span, _ in values
    )


def _is_accident(sentence: Sentence, start: int, end: int, best: Option) -> bool:
    """Part of a header that is also part of other words, or that starts or ends on "of" or "the"."""
    cuts = sentence.cuts(start, end)
    if best.score < 0.9 and cuts >= min(end - start, 2):
        return True
    words, spaced = sentence.words(start, end), fold(sentence.text(start, end)).split()
    ragged = (
        any(word.isascii() and is_small(word) for word in (spaced[0], spaced[-1]))
        and key_of(words) not in synonyms()
    )
    return best.score < _WHOLE_HEADER and (ragged or all(map(is_small, words)))


def _column(sentence: Sentence, shape: Shape, ranked: list[Mention]) -> tuple[Span, float]:
    start, end, best = ranked[0].start, ranked[0].end, ranked[0].option
    score = best.score
    if score < _WHOLE_HEADER and sentence.is_operation(start, end):  # "first" before it is a first name
        score = min(score, _BELOW_OPERATIONS)
    if ranked[0].names_rows and shape.names_rows(best.column):
        return Span("table", options=(best,)), score
    if all(map(is_small, sentence.words(start, end))) and sentence.text(start, end) != best.column:
        score = _UNLIKELY  # a column called "A" or "On" is meant only where it is written so
    weak = best.score < 0.7 and sentence.tokens[start].kind == "han"
    options = tuple(mention.option for mention in ranked)
    return Span("column", "things" if ranked[0].names_rows else "", options=options, weak=weak), score


def label_candidates(sentence: Sentence, values: list[Found], columns: list[Found]) -> Iterator[Found]:
    for start, end, span, score in values:
        words = sentence.words(start, end)
        # Part of a label must be whole words, and no common noun: 电影 is not the film 天堂电影院.
        common = key_of(words) in prose("things") or (
            sentence.tokens[start].kind == "han" and key_of(words) in synonyms()
        )
        if not span.weak or not (
            common or sentence.cuts(start, end) or is_small(words[0]) or is_small(words[-1])
        ):
            yield start, end, span, _as_label(sentence, (start, end, span, score), columns)


def _as_label(sentence: Sentence, found: Found, columns: list[Found]) -> float:
    """A label that is also an everyday word needs a sign that it is meant as a label."""
    start, end, span, score = found
    words, text = sentence.words(start, end), sentence.text(start, end)
    chinese, small = sentence.tokens[start].kind == "han", all(map(is_small, words))
    numeric = all(token.kind in ("number", "mark", "date") for token in sentence.tokens[start:end])
    operation, short = sentence.is_operation(start, end), len(text) < (2 if chinese else 3)
    if not (operation or small or short or numeric or key_of(words) in prose("neutral")):
        return score
    beside_its_column = any(
        (0 <= start - last <= 1 or first == end) and near.kind == "column" and near.column in span.columns
        for first, last, near, _ in columns
    )
    capitalised = text == span.value and not text.islower() and start > 0 and not chinese and not numeric
    if (
        score > 0.85
        and span.tag
        and not (operation or small or short)
        and start
        and is_small(sentence.tokens[start - 1].text)
    ):
        return score  # "in stores", for Store
    if not span.tag and (capitalised or (beside_its_column and not small)):
        return 0.98
    return _UNLIKELY if operation or (numeric and len(words) == 1) or (span.tag and not chinese) else 0.7
