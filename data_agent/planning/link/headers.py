"""A header as a row of atoms, English words or Chinese characters, each weighed by what it tells."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from data_agent.glossary import header_words, senses, tokens
from data_agent.glossary.headers import BRACKETS
from data_agent.language.text import HAN
from data_agent.planning.link.lexicon import is_small, word_class
from data_agent.planning.link.text import key_of

_CODE_IN_BRACKETS = re.compile(r"[(（]([A-Z]+[0-9]+)[)）]")  # "(M2)" is part of the name, and "(kg)" a unit
LONGEST = 8  # atoms in one hit
_MOST_ATOMS = 80


@dataclass(frozen=True, eq=False)
class SpeltHeader:
    column: str
    atoms: tuple[str, ...]
    weights: tuple[float, ...]
    labelling: frozenset[int]  # the "id" of customer id, the "name" of product name

    @classmethod
    def of(cls, column: str, bare: Sequence[str], unit: Sequence[str], row_key: str) -> "SpeltHeader":
        atoms = (*bare, *unit)[:_MOST_ATOMS]
        weights = [1.0] * len(atoms)
        labelling: set[int] = set()
        for words, places in runs(atoms):
            key = key_of(words)
            if key in word_class("labelling"):
                labelling |= places
            if key in word_class("labelling") | word_class("slight") or key == row_key:
                for at in places:
                    weights[at] = 0.2
        for at, atom in enumerate(atoms):
            if (
                at >= len(bare)
                or asks(atom)
                or (is_small(atom) and at not in labelling and not _is_a_thing(atom))
            ):
                weights[at] = 0.02
        return cls(column, atoms, tuple(weights), frozenset(labelling))

    def coverage(self, places: frozenset[int]) -> float:
        return sum(self.weights[at] for at in places) / sum(self.weights)


def asks(word: str) -> bool:
    """Of the words that open a survey's questions, none says which question it is."""
    return word in ("which", "what", "how", "much")


def _is_a_thing(word: str) -> bool:
    """As "show" and "return" are, in a header."""
    return len(word) > 3 and any(sense.part == "noun" for sense in senses((word,)))


def runs(atoms: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], frozenset[int]]]:
    for start in range(len(atoms)):
        for end in range(start + 1, min(start + LONGEST, len(atoms)) + 1):
            yield atoms[start:end], frozenset(range(start, end))


def spellings_of(name: str, row_key: str) -> list[SpeltHeader]:
    """As it is written, with its short forms spelt out, and by either side of "State/Province"."""
    opened = _CODE_IN_BRACKETS.sub(r" \1 ", name)
    bare, unit = BRACKETS.sub(" ", opened), tokens(" ".join(BRACKETS.findall(opened)))
    bare, unit = (bare, unit) if tokens(bare) else (opened, ())
    sides = bare.split("/") if bare.count("/") == 1 and HAN.match(bare) else []
    sides += bare.split(".")[-1:] if HAN.match(bare) and "." in bare else []  # after its table's name
    spelt = dict.fromkeys(filter(None, [tokens(bare), header_words(bare), *map(tokens, sides)]))
    return [SpeltHeader.of(name, words, unit, row_key) for words in spelt]


def without_prefixes(headers: list[SpeltHeader]) -> list[SpeltHeader]:
    """Words that open many headers tell little of any: the "stats" of stats.wins and stats.losses."""
    spelt = {(header.column, header.atoms) for header in headers}
    opened = Counter(atoms[:size] for _, atoms in spelt for size in range(1, min(len(atoms), LONGEST)))

    def lightened(header: SpeltHeader) -> SpeltHeader:
        shared = [
            size for size in range(len(header.atoms)) if opened[header.atoms[:size]] > len(spelt) / 2 > 2
        ]
        size = max(shared, default=int(opened[header.atoms[:1]] > 3 and header.atoms[0].isascii()))
        light = (0.3 / size,) * size if size and 1 in header.weights[size:] else ()
        return replace(header, weights=(*light, *header.weights[len(light) :]))

    return [*map(lightened, headers)]


def names_of_codes(headers: list[SpeltHeader]) -> dict[str, str]:
    """Each column such as "category code" with the "category name" beside it."""
    names: dict[tuple[str, ...], str] = {}
    codes: dict[tuple[str, ...], str] = {}
    for header in (header for header in headers if header.labelling):
        subject = tuple(atom for at, atom in enumerate(header.atoms) if at not in header.labelling)
        is_name = any(header.atoms[at] in ("name", "title", "名") for at in header.labelling)
        (names if is_name else codes)[subject] = header.column
    return {code: names[subject] for subject, code in codes.items() if names.get(subject, code) != code}
