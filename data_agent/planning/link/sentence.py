"""A request as tokens, with its Chinese cut into words."""

from dataclasses import dataclass

from data_agent.glossary import senses
from data_agent.planning.link.lexicon import operations, spelling, word_class
from data_agent.planning.link.text import Token, chinese_words, fold, tokenize


@dataclass
class Sentence:
    """Places are counted in tokens."""

    request: str
    tokens: list[Token]
    chinese: dict[tuple[int, int], str]  # each Chinese word's part of speech

    @classmethod
    def of(cls, request: str, segmented: bool) -> "Sentence":
        tokens, folded = tokenize(request), fold(request)
        token_at = {token.start: at for at, token in enumerate(tokens)}
        chinese: dict[tuple[int, int], str] = {}
        for start, end, tag in _segments(folded) if segmented else []:
            first, last = token_at[start], token_at[start] + end - start
            # The segmenter takes 各省 for one pronoun.
            joined = end - start == 2 and folded[start] in word_class("determiners")
            if joined and " ".join(folded[start:end]) not in operations():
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

    def word_around(self, at: int) -> tuple[str, ...]:
        """The Chinese word that a character is in."""
        return next((tuple(self.words(start, end)) for start, end in self.chinese if start <= at < end), ())

    def is_operation(self, start: int, end: int) -> bool:
        return spelling(self.words(start, end)) in operations()

    def is_initials(self, at: int) -> bool:
        """ "US" and "the us" are no pronoun."""
        text = self.text(at, at + 1)
        is_marked = text.isupper() and not self.request.isupper()
        is_named = is_marked or (at > 0 and self.tokens[at - 1].text == "the")
        return is_named and self.tokens[at].text in word_class("pronouns")


def _segments(text: str) -> list[tuple[int, int, str]]:
    """各类别的 is cut after 各, though the segmenter knows 各类 and 别的."""
    apart = [
        at
        for at, character in enumerate(text[:-2])
        if any(word.kind == "each" for word in operations().get(character, ()))
        and not character.isascii()
        and spelling(list(text[at : at + 3])) not in operations()
        and any(sense.part == "noun" for sense in senses(tuple(text[at + 1 : at + 3])))
    ]
    rest = "".join(" " if at in apart else character for at, character in enumerate(text))
    return sorted([*chinese_words(rest), *((at, at + 1, "r") for at in apart)])
