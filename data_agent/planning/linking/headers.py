"""Find mentions of columns, and of the table itself.

A header is a row of atoms: English words or Chinese characters. Words of the request hit atoms,
as written or through a synonym, abbreviation or translation. Neighbouring hits chain into a
mention, which scores by how much of the header it covers.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from data_agent.language.text import HAN
from data_agent.planning.linking import dictionary
from data_agent.planning.linking.lexicon import (
    generic,
    is_small,
    measure_words,
    operations,
    prose,
    similar_keys,
    synonyms,
)
from data_agent.planning.linking.spans import Option
from data_agent.planning.linking.text import (
    Token,
    chinese_words,
    fold,
    header_words,
    key_of,
    phrase_key,
    stem,
    tokenize,
)
from data_agent.tables.dataset import Dataset

TABLE = ""  # the table's own name is indexed as one more header
_BRACKETS = re.compile(r"[(（\[【][^)）\]】]*[)）\]】]")
_CODE_IN_BRACKETS = re.compile(r"[(（]([A-Z]+[0-9]+)[)）]")  # "(M2)" is part of the name, and "(kg)" a unit
_FILE_WORDS = re.compile(
    r"(?i)([\W\d_]|(?<![a-z])(?:data|dataset|table|list|info|csv|xlsx)|信息|数据|明细|表)+$"
)
_DERIVED = ("ed", "ing", "ion", "ent", "al", "ive", "nce", "ly", "er", "ous")
_LONGEST = 7  # atoms in one hit
_MOST_ATOMS = 80
_MOST_HITS = 60  # for one word: any more and it tells no column from another
_SYNONYM, _ABBREVIATION, _MEANING, _TRANSLATION = 0.86, 0.82, 0.76, 0.78


@dataclass(frozen=True)
class Hit:
    header: str
    atoms: frozenset[int]
    quality: float


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    option: Option
    names_rows: bool  # "customers" for customer_id: the things, not their ids
    sure: bool = True  # otherwise it needs a label of the column beside it


class Header:
    def __init__(self, name: str, row_noun: str) -> None:
        name = _CODE_IN_BRACKETS.sub(r" \1 ", name)
        bare = header_words(_BRACKETS.sub(" ", name)) or header_words(name)
        unit = [word for found in _BRACKETS.findall(name) for word in header_words(found)]
        self.atoms = (bare + unit)[:_MOST_ATOMS]
        self.runs = [(words, key_of(words), atoms) for words, atoms in self._runs()]
        self.naming = self._atoms_of(generic("naming"))
        self.keys = self._atoms_of(generic("keys"))
        self.counting = self._atoms_of(generic("counting"))
        self.row_noun = self._atoms_of({row_noun, *similar_keys(row_noun)})
        self.unit = frozenset(range(len(bare), len(self.atoms)))
        self.small = self.unit | {at for at, atom in enumerate(self.atoms) if is_small(atom)} - self.keys
        # Either side of "省/自治区" or "State/Province" names the column.
        sides = [len(header_words(side)) for side in name.split("/")]
        self._sides = [frozenset(range(sides[0])), frozenset(range(sides[0], len(bare)))] * (
            len(sides) == 2 and bool(HAN.match(name) or min(sides) == max(sides) == 1)
        )
        slight = self._atoms_of(generic()) | self.row_noun
        self.weights = [
            0.01 if at in self.small else 0.1 if at in self.naming else 0.25 if at in slight else 1.0
            for at in range(len(self.atoms))
        ]

    def _runs(self) -> Iterator[tuple[list[str], frozenset[int]]]:
        for start in range(len(self.atoms)):
            for end in range(start + 1, min(start + _LONGEST, len(self.atoms)) + 1):
                yield self.atoms[start:end], frozenset(range(start, end))

    def _atoms_of(self, keys: frozenset[str] | set[str]) -> frozenset[int]:
        return frozenset(at for _, key, atoms in self.runs if key in keys for at in atoms)

    def coverage(self, atoms: frozenset[int]) -> float:
        """Nothing, if all that is covered is a word such as "number" or the table's own name."""
        share = 0.95 if atoms in self._sides else sum(self.weights[at] for at in atoms) / sum(self.weights)
        return 0 if share < 0.95 and atoms <= self.small | self.counting | self.row_noun else share


class HeaderIndex:
    def __init__(self, dataset: Dataset) -> None:
        self._measures = {column.name for column in dataset.with_role("measure")}
        name = _FILE_WORDS.sub("", dataset.name[-_MOST_ATOMS:])
        last_word = [name[start:] for start, end, _ in chinese_words(name) if end == len(name)]
        noun = name[-2:] if last_word else "".join(header_words(name)[-1:])
        # In sales.csv, "sales" is more likely the amount than the rows.
        self.named_for_measure = measure_words().get(stem(noun), "count") != "count"
        self.row_noun = "" if self.named_for_measure else stem(noun)
        self.headers = {column.name: Header(column.name, self.row_noun) for column in dataset.columns}
        self.headers[TABLE] = Header(name, "")
        self.marked = {fold(name).strip(): name for name in dataset.names if re.search(r"[^\w\s]", name)}
        self._written: dict[str, list[Hit]] = defaultdict(list)
        self._similar: dict[str, list[Hit]] = defaultdict(list)
        for header_name, header in self.headers.items():
            for words, own_key, atoms in header.runs:
                glued = stem("".join(words)) if len(words) < 4 and words[-1].isalpha() else own_key
                for key in {own_key, glued}:
                    self._written[key].append(Hit(header_name, atoms, 1.0))
                    for similar in similar_keys(key):
                        self._similar[similar].append(Hit(header_name, atoms, _SYNONYM))
        for column in dataset.with_role("measure"):
            whole = frozenset(range(len(self.headers[column.name].atoms)))
            if column.meaning in ("revenue", "quantity") and whole:
                for phrase in synonyms()[phrase_key(column.meaning)]:
                    self._similar[phrase_key(phrase)].append(Hit(column.name, whole, _MEANING))

    @cached_property
    def words(self) -> set[str]:
        return {atom for header in self.headers.values() for atom in header.atoms if atom.isascii()}

    @cached_property
    def _translated(self) -> dict[str, list[Hit]]:
        found = defaultdict(list)
        for name, header in self.headers.items():
            for words, _, atoms in header.runs:
                if len(words) > 1 and HAN.match(words[0]):
                    for english in dictionary.translations("".join(words)):
                        found[phrase_key(english)].append(Hit(name, atoms, _TRANSLATION))
        return found

    @cached_property
    def _shortened(self) -> list[str]:
        whole_words = synonyms().keys() | prose("neutral")
        return [word for word in self.words if len(word) > 2 and stem(word) not in whole_words]

    def _hits(self, words: list[str], doubtful: bool) -> list[Hit]:
        key, joined = key_of(words), "".join(words)
        if len(words) > 1 and joined.isascii() and all(map(is_small, words)):  # "the me" is not "theme"
            return []
        glued = stem(joined) if len(stem(joined)) > len(joined) - len(words[-1]) else key
        hits = self._written.get(key) or self._written.get(glued, [])
        hits = hits + self._similar.get(key, [])
        if not doubtful:
            return hits
        if HAN.match(joined):
            keys = [phrase_key(english) for english in dictionary.translations(joined)] * (len(words) > 1)
            loose = [(hit, _TRANSLATION) for k in keys for hit in self._written.get(k, [])]
            loose += [(hit, _TRANSLATION - 0.06) for k in keys for hit in self._translated.get(k, [])]
        else:
            if len(words) > 1:
                forms = ["".join(word[0] for word in words)] * (len(words) > 2)
            else:
                forms = [word for word in self._shortened if joined.startswith(word)]
                forms += [word for word in self.words if _related(joined, word)]
            loose = [(hit, _ABBREVIATION) for form in forms for hit in self._written.get(stem(form), [])]
            loose += [(hit, _TRANSLATION) for hit in self._translated.get(key, [])]
        return hits + [Hit(hit.header, hit.atoms, quality) for hit, quality in loose]

    def mentions(self, tokens: Sequence[Token], doubtful: frozenset[int] = frozenset()) -> list[Mention]:
        """`doubtful` tokens have no meaning yet, and may be abbreviations or need translating."""
        # For each end and header: (start, atoms) of the chains that stop there, with their quality.
        chains: dict[tuple[int, str], dict[tuple[int, frozenset[int]], float]] = defaultdict(dict)
        for start, end, words in _word_runs(tokens):
            hits = self._hits(words, not doubtful.isdisjoint(range(start, end)))
            if len(hits) > _MOST_HITS:
                hits = sorted(hits, key=lambda hit: len(self.headers[hit.header].atoms))[:_MOST_HITS]
            for hit in hits:
                grown = {(start, hit.atoms): hit.quality}
                for joint in _joints(tokens, start):
                    for (first, atoms), quality in list(chains.get((joint, hit.header), {}).items())[:20]:
                        if self._continues(
                            tokens[first:joint], tokens[joint:start], tokens[start:end], atoms, hit
                        ):
                            grown[first, atoms | hit.atoms] = (quality + hit.quality) / 2
                known = chains[end, hit.header]
                known.update({chain: max(q, known.get(chain, 0)) for chain, q in grown.items()})
        found = [
            self._mention(tokens[start:end], start, name, atoms, quality)
            for (end, name), ending in chains.items()
            for (start, atoms), quality in ending.items()
        ]
        return [mention for mention in found if mention] + list(self._shared_heads(tokens))

    def _continues(
        self,
        chain: Sequence[Token],
        gap: Sequence[Token],
        words: Sequence[Token],
        atoms: frozenset[int],
        hit: Hit,
    ) -> bool:
        header = self.headers[hit.header]
        if not atoms.isdisjoint(hit.atoms) or (hit.header == TABLE and min(hit.atoms) < max(atoms)):
            return False
        if words[0].kind == "han":  # single characters join by chance, above all across 的
            whole_words = min(len(chain), len(words)) > 1
            if gap:
                return whole_words and header.coverage(atoms | hit.atoms) >= 0.95
            return whole_words or hit.header != TABLE
        if not gap:
            return True
        # "Number of orders" is a count and not order_number, and "name of the first" is no first_name.
        counts = len(chain) == 1 and stem(chain[0].text) in generic("counting")
        is_amount = hit.header in self._measures and not header.keys
        return (is_amount or not counts) and not (gap[-1].text == "the" and words[0].text in operations())

    def _mention(
        self, tokens: Sequence[Token], start: int, name: str, atoms: frozenset[int], quality: float
    ) -> Mention | None:
        header, end = self.headers[name], start + len(tokens)
        lone = len(tokens) == 1 and tokens[0].kind != "word"
        if name == TABLE:
            names_rows = len(header.atoms) - 1 in atoms
            if (lone and quality == 1) or (quality < 1 and not names_rows):
                return None
            score = quality * (0.55 if not names_rows else 0.7 if self.named_for_measure else 0.88)
            return Mention(start, end, Option(name, score), names_rows)
        coverage = header.coverage(atoms)
        score = quality * (0.6 + 0.4 * coverage)
        # A synonym for part of a header must be for its last word, and of its kind: "cost" is not unit_price.
        english = tokens[0].kind == "word" and header.atoms[0].isascii()
        kinds = {measure_words().get(stem(word)) for word in (tokens[-1].text, header.atoms[max(atoms)])}
        close = max(atoms) == len(header.atoms) - 1 and len(kinds - {None, "amount"}) < 2
        if not coverage or score < 0.58:
            return None
        if lone and coverage < 0.95 and quality == 1:
            if tokens[0].kind == "number":
                return None
            score *= 0.7
        sure = close or score >= 0.7 or not english or quality != _SYNONYM
        labelling = header.naming | header.keys
        return Mention(start, end, Option(name, score), bool(labelling) and labelling.isdisjoint(atoms), sure)

    def _shared_heads(self, tokens: Sequence[Token]) -> Iterator[Mention]:
        """The first words of "first, middle and last name"."""
        for at, token in enumerate(tokens[:-3]):
            if token.kind == "word" and tokens[at + 1].text in (",", "and"):
                for head in tokens[at + 3 : at + 8]:
                    for pair in ([token.text, head.text], [head.text, token.text]):
                        for hit in self._hits(pair, False)[:_MOST_HITS]:
                            whole = hit.header and len(hit.atoms) == len(self.headers[hit.header].atoms) == 2
                            if whole and not self.find(token.text, 0.9) and not is_small(head.text):
                                yield Mention(at, at + 1, Option(hit.header, 0.99), False)

    def find(self, phrase: str, least: float = 0.0) -> list[Option]:
        """The columns that a phrase of the vocabulary could name, best first."""
        words = [token.text for token in tokenize(phrase)]
        scores: dict[str, float] = {}
        for hit in self._hits(words, False):
            if hit.header != TABLE:
                share = self.headers[hit.header].coverage(hit.atoms) or 0.1 * (len(phrase) == 1)
                score = hit.quality * (0.6 + 0.4 * share) if share else 0
                scores[hit.header] = max(score, scores.get(hit.header, 0))
        ranked = sorted(scores.items(), key=lambda pair: -pair[1])
        return [Option(name, score) for name, score in ranked if score > least]


def _related(word: str, in_header: str) -> bool:
    """ "accel" and acceleration, "town" and hometown, "ascended" and ascent."""
    root = stem(word)
    if len(root) > 3 and (
        in_header.startswith(root) or (stem(in_header).endswith(root) and len(in_header) > len(root) + 3)
    ):
        return True
    return len(root) > 5 and word.endswith(_DERIVED) and in_header.startswith(root[:-1])


def _word_runs(tokens: Sequence[Token]) -> Iterator[tuple[int, int, list[str]]]:
    for start, first in enumerate(tokens):
        words: list[str] = []
        for end, token in enumerate(tokens[start : start + _LONGEST], start + 1):
            if token.kind != "mark":
                words = [*words, token.text]
                yield start, end, words
            elif token is first or token.text not in "-./":
                break


def _joints(tokens: Sequence[Token], start: int) -> Iterator[int]:
    """Where a chain may have stopped and still go on here: "name of the student", "价格(元)"."""
    yield start
    for at in range(start - 1, max(start - 3, 0), -1):
        if tokens[at].text not in ("of", "the", "'s", "的", "-", "(", ".", "/", "in"):
            break
        yield at


def header_index(dataset: Dataset) -> HeaderIndex:
    return dataset.memo("header index", lambda: HeaderIndex(dataset))
