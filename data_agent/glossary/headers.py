"""What a header says: the measure, the thing or the event that it names, and the words that qualify it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

from data_agent.glossary.concepts import Concept, Kind, is_a, lineage
from data_agent.glossary.families import family, family_of, is_record
from data_agent.glossary.phrases import Mention, Sense, header_words, longest, mentions, senses
from data_agent.glossary.words import plural, tokens
from data_agent.language import vocabulary
from data_agent.language.date_names import month_pattern

BRACKETS = re.compile(r"[(（\[【][^)）\]】]*[)）\]】]")
_COUNT_PREFIX = re.compile(
    r"#|(n|[Nn]um|[Nn]b|NUM|[Cc]ount|COUNT)([_. ]+\w|[A-Z][a-z])|Number(?=[A-Z][a-z]+[A-Z0-9])"
)
# What follows these qualifies the subject: "cost per order", "salary in usd".
_PREPOSITIONS = frozenset(
    {
        "per",
        "by",
        "in",
        "of",
        "to",
        "for",
        "from",
        "at",
        "since",
        "over",
        "with",
        "ex",
        "excl",
        "excluding",
        "incl",
        "including",
        "before",
        "after",
    }
)
_QUESTION_WORDS = frozenset({"how", "what", "which", "would", "do", "please", "i", "my", "您", "你"})
_ENDINGS = frozenset({"id_ending", "standing"})  # marks that count only as the last words
# Heads that take their meaning from an earlier word: "refund amount", "customer name".
_WEAK = frozenset({"amount", "value", "count", "quantity", "name", "identifier", "code", "description"})
_VAGUE = frozenset({"total", "sum", "net", "gross", "gain", "spent"})  # "downloads total", "minutes spent"
# "Cost / conv." and "Revenue/Order" are ratios; "Profit/Loss" and "Debit/Credit" are alternatives.
_DIVIDED = re.compile(r"(?i)([^/]+?)(/|[ _]to[ _])([^/]+)")
_PERIOD = re.compile(
    r"(?i)\d\d?:\d\d(:00)?( ?[ap]m)?( ?- ?\d\d?:\d\d)?|\d\d?(时|点|月份?)"
    r"|(fy|x)? ?(19|20)\d\d(年度?|[-/]\d\d?|年\d\d?月| \[yr\d+\])?"
    rf"|({month_pattern()})(份|[- ]\d{{2,4}})?|第?[一二三四1-4]季度"
)
_PART_WEIGHTS = {"noun": 3.0, "header": 3.0, "state": 2.5, "verb": 2.0}
_LONGEST_HEADER = 300


@dataclass(frozen=True, eq=False)
class Topic:
    """How much of a table's wording comes from each field of work. It decides between a word's senses."""

    votes: dict[str, float] = field(default_factory=dict)
    favoured: frozenset[str] = frozenset()  # by the company that they keep: "hours" beside a project

    def support(self, concept: Concept) -> float:
        """From 0 to 2, where the general glossary has 1. One word alone is no support for itself."""
        if concept.key in self.favoured:
            return 2
        votes = self.votes.get(concept.field, 0)
        return 1 if concept.field == "general" else min(max(votes - 0.7, votes / 10) / 1.2, 2)

    def standing(self, name: str) -> float:
        """From 0 to 1: how far a field is this table's own, beside the one with most of its words."""
        most = max((count for other, count in self.votes.items() if other != "general"), default=0)
        return 1 if name == "general" or not most else min(0.4 + 1.2 * self.votes.get(name, 0) / most, 1)

    def weight(self, sense: Sense) -> float:
        return _PART_WEIGHTS[sense.part] - 0.6 * (sense.form == "plural") + self.support(sense.concept)

    def best(self, found: Iterable[Sense], words: tuple[str, ...]) -> Sense:
        """Other things being equal, a word means the concept that is named after it."""
        spelling = "".join(words)

        def weight(sense: Sense) -> float:
            names = (name.replace(" ", "") for name in (*sense.concept.en[:1], *sense.concept.zh[:1]))
            return self.weight(sense) + 0.55 * (spelling in names or spelling[:-1] == sense.concept.key)

        return max(found, key=weight)


NO_TOPIC = Topic()


@dataclass(frozen=True)
class ConceptMatch:
    concept: Concept
    start: int
    end: int
    plural: bool = False
    support: float = 1  # from the table's topic

    @property
    def meaning(self) -> str | None:
        return family_of(self.concept)

    @property
    def place(self) -> tuple[int, int]:
        """The later wins, then the longer."""
        return self.end, self.end - self.start


@dataclass(frozen=True)
class Header:
    """`words` leaves out what is in brackets. Each Chinese character counts as one word."""

    words: tuple[str, ...]
    measure: ConceptMatch | None
    label: ConceptMatch | None  # a label or an entity
    event: ConceptMatch | None
    named: tuple[ConceptMatch, ...]  # all that it names, with no overlaps
    marks: frozenset[str]

    @property
    def date(self) -> str | None:
        """Its family, as the header of a date."""
        meaning = self.event.meaning if self.event else None
        if meaning != "birth" and self.marks & {"planned", "earlier"}:
            return "follow_up"
        if self.event and self.event.concept.key != "date":
            return meaning
        # "Loan date" is the record's own, and "decision date" is something else's.
        is_of_record = self.label is not None and (
            self.label.meaning == "period" or is_record(self.label.concept)
        )
        return "date" if is_of_record or (self.event and not self.others(self.event)) else None

    @property
    def names_a_label(self) -> bool:
        """Whether its subject is a thing ("sales region") and not a figure ("region sales")."""
        if "measured" in self.marks:
            return False
        if not self.label or self.label.plural or family("labels", self.label.meaning).get("text"):
            return False
        if self.measure and self.is_qualified(self.label) and self.measure.end > self.label.end:
            return True  # "reason for absence"
        return not self.measure or (self.label.place, self.label.support) > (
            self.measure.place,
            self.measure.support,
        )

    @property
    def is_amount(self) -> bool:
        """Whether it ends in a sum of money: "discount amount" does, though "discount" is not one."""
        return (
            bool(self.named)
            and self.named[-1].concept.unit == "money"
            and self.named[-1].concept.aggregate == "sum"
        )

    def is_qualified(self, match: ConceptMatch) -> bool:
        """Whether all that follows it only says which: "month of sale", "class at present", "year sold"."""
        if match.meaning in ("year", "period") and self.event and match.end == self.event.start == 1:
            return self.words[0] in ("year", "quarter", "month", "week", "day") and len(self.words) == 2
        return self.words[match.end : match.end + 1] in (("of",), ("for",), ("at",))

    def names(self, *keys: str) -> bool:
        return any(is_a(match.concept.key, *keys) for match in self.named)

    def others(self, match: ConceptMatch | None) -> tuple[str, ...]:
        """The words outside a match, less those that say nothing: "total", "id", "of"."""
        rest = self.words[: match.start] + self.words[match.end :] if match else self.words
        return tuple(word for word in rest if word not in filler())


@lru_cache(maxsize=256)
def topic_of(texts: tuple[str, ...]) -> Topic:
    votes: dict[str, float] = defaultdict(float)
    voted = set()
    for text in texts:
        for mention in _mentions(text)[1]:
            fields = {sense.concept.field for sense in mention.senses if sense.part in ("noun", "header")}
            if mention.senses not in voted:
                voted.add(mention.senses)
                for name in fields:
                    votes[name] += 1 / len(fields)
    named = {
        key
        for found in voted
        for sense in found
        for key in lineage(sense.concept.key)
        if sense.part == "noun"
    }
    favoured = (
        key for key, signs in vocabulary("card")["favoured_beside"].items() if named.intersection(signs)
    )
    return Topic(dict(votes), frozenset(favoured))


@lru_cache(maxsize=8192)
def read_header(name: str, topic: Topic = NO_TOPIC) -> Header:
    words, (found, apart) = _words(name), _mentions(name)
    marks = _marks(name, words)

    def matches(among: list[Mention], *kinds: Kind) -> list[ConceptMatch]:
        return [match for mention in among if (match := _match(mention, words, topic, kinds))]

    # "Estimated" and "actual" qualify whatever follows them.
    measures = [
        match
        for match in matches(found, "measure")
        if match.concept.key not in ("forecast", "actual") or not "".join(words[match.end :]).isalpha()
    ]
    measure = _counted(words, marks, topic) or _subject(measures, words)
    above = words.index("per") if "per" in words[1:] else len(words)  # "events per session" are no sessions
    measure = measure or max((m for m in measures if m.start < above), key=lambda m: m.place, default=None)
    events = matches(longest([mention for mention in found if mention.of_kind("event")]), "event")
    header = Header(
        words=words,
        measure=measure,
        label=_subject(matches(found, "label", "entity"), words),
        event=max(events, key=lambda match: (match.concept.key != "date", match.place), default=None),
        named=tuple(matches(apart, "measure", "entity", "label", "event")),
        marks=marks,
    )
    if numerator := _numerator(name, topic):
        return replace(header, measure=numerator.measure, marks=marks | {"averaged"})
    return header


def names_a_period(name: str) -> bool:
    """Whether a header is only a year, a month or a time of day."""
    return bool(_PERIOD.fullmatch(name.strip()))


@cache
def filler() -> frozenset[str]:
    return frozenset(word for phrase in vocabulary("columns")["values"]["filler"] for word in tokens(phrase))


@lru_cache(maxsize=8192)
def _words(name: str) -> tuple[str, ...]:
    name = name[:_LONGEST_HEADER]
    return header_words(BRACKETS.sub(" ", name)) or header_words(name)


@lru_cache(maxsize=8192)
def _mentions(name: str) -> tuple[list[Mention], list[Mention]]:
    """All that could be a header's nouns and events, and those of them that do not overlap."""

    def fits(sense: Sense, spelling: str) -> bool:
        kind = sense.concept.kind
        # A lone letter means something only as the whole header, and a lone character only in everyday words.
        if len(spelling) == 1 < len(words) and (spelling.isascii() or sense.concept.field != "general"):
            return False
        if len(spelling) == 2 and spelling.isascii() and len(words) > 2 and sense.concept.unit == "money":
            return False
        return kind == "event" or (kind != "value" and sense.part in ("noun", "header"))

    words, found = _words(name), []
    for mention in [] if names_a_period(name) else mentions(words):  # "Apr-24" is no interest rate
        spelling = "".join(words[mention.start : mention.end])
        if fitting := tuple(sense for sense in mention.senses if fits(sense, spelling)):
            found.append(replace(mention, senses=fitting))
    return found, longest(found)


def _match(
    mention: Mention, words: tuple[str, ...], topic: Topic, kinds: tuple[Kind, ...]
) -> ConceptMatch | None:
    if not (found := mention.of_kind(*kinds)):
        return None
    sense = topic.best(found, words[mention.start : mention.end])
    return ConceptMatch(
        sense.concept, mention.start, mention.end, sense.form == "plural", topic.support(sense.concept)
    )


def _subject(matches: list[ConceptMatch], words: tuple[str, ...]) -> ConceptMatch | None:
    cut = next((at for at, word in enumerate(words) if at and word in _PREPOSITIONS), len(words))
    last = max((match for match in matches if match.start < cut), key=lambda match: match.place, default=None)
    earlier = [match for match in matches if last and match.end <= last.start]
    if last and (measured := _measured_in(last, earlier, words)):
        return measured
    is_vague = last is not None and last.end - last.start == 1 and words[last.start] in _VAGUE
    is_vague = is_vague and bool(last and earlier and _may_qualify(last, earlier[-1]))
    if not (last and earlier and (last.concept.key in _WEAK or is_vague)):
        return last
    before = max(earlier, key=lambda match: match.place)
    # "Sales quantity" is no revenue, and "age count" no age.
    is_unsupported = before.concept.aggregate == "mean" and before.support < 0.6  # "close amount", of a claim
    if (
        before.concept.key == "price" or is_unsupported
    ) and last.concept.key == "amount":  # 售价金额 is price times quantity
        return last
    units = {last.concept.unit, before.concept.unit}
    if (
        len(units) > 1
        and not is_vague
        and last.concept.key != "value"
        and (None not in units or last.concept.key != "amount")
    ):
        return last
    return ConceptMatch(before.concept, before.start if before.end == last.start else last.start, last.end)


def _may_qualify(last: ConceptMatch, before: ConceptMatch) -> bool:
    """Minutes and money are spent, and marks are not."""
    return last.concept.key != "spend" or before.concept.unit != "score"


def _measured_in(
    last: ConceptMatch, earlier: list[ConceptMatch], words: tuple[str, ...]
) -> ConceptMatch | None:
    """What a last word is only the unit of: "talk time sec". "Scrap percent" is no scrap, but its rate."""
    units = (*vocabulary("columns")["values"]["header_units"], "percent")
    if last.start != len(words) - 1 or words[-1] not in units:
        return None
    alike = (match for match in earlier if match.concept.unit and match.concept.unit == last.concept.unit)
    before = max(alike, key=lambda match: match.place, default=None)
    return before and replace(before, end=last.end if before.end == last.start else before.end)


def _counted(words: tuple[str, ...], marks: frozenset[str], topic: Topic) -> ConceptMatch | None:
    """ "# of Purchase" and "click count" name what the glossary has in the plural."""
    things = words[:-1] if words[-1:] == ("count",) else words if "counted" in marks else ()
    things = tuple(word for word in things if word not in ("number", "num", "no", "n", "nb", "count", "of"))
    found = senses((*things[:-1], plural(things[-1]))) if things else ()
    counts = [
        s for s in found if s.concept.kind == "measure" and s.concept.unit == "count" and s.part != "verb"
    ]
    return ConceptMatch(topic.best(counts, things).concept, 0, len(words)) if counts else None


def _marks(name: str, words: tuple[str, ...]) -> frozenset[str]:
    every_word, values = header_words(name[:_LONGEST_HEADER]), vocabulary("columns")["values"]
    marks = {mark for mark, _ in _marks_in(every_word)} - _ENDINGS
    marks |= {mark for mark, end in _marks_in(words) if end == len(words)}
    if "单位)" in name.replace("）", ")"):  # "数量(主单位)" says in which unit, where "单位成本" is for each
        marks -= {"averaged"} - {mark for mark, _ in _marks_in(words)}
    tests = {
        "id": words and words[-1].endswith("id") and not words[-1].endswith(tuple(values["not_ids"])),
        "id_ending": name.rstrip().endswith("#"),
        "counted": _COUNT_PREFIX.match(name) and not name.rstrip().endswith("#"),
        "yearly": {"year", "年"} & set(every_word),
        "question": name.rstrip().endswith(("?", "？")) or (len(words) > 3 and words[0] in _QUESTION_WORDS),
        "scaled": re.search(r"(?<!\d)[01] ?(-|–|_|to) ?(5|7|10)\W*$", name),  # "breakfast (1-5)"
        "measured": len(every_word) > 1 and every_word[-1] in values["header_units"],
        "averaged": re.search(r"(?<!\d)[%％]", name),  # "Tax 5%" is an amount
        "converted": any(s in every_word or (not s.isascii() and s in name) for s in values["currencies"]),
    }
    return frozenset(marks | {mark for mark, holds in tests.items() if holds})


def _marks_in(words: tuple[str, ...]) -> list[tuple[str, int]]:
    """Each mark, with where it ends."""
    if words in _mark_phrases("alone"):
        return [(mark, len(words)) for mark in _mark_phrases("alone")[words]]
    phrases = _mark_phrases("en", "zh")
    stretches = ((start, end) for end in range(1, len(words) + 1) for start in range(max(0, end - 5), end))
    return [(mark, end) for start, end in stretches for mark in phrases.get(words[start:end], ())]


@cache
def _mark_phrases(*lists: str) -> dict[tuple[str, ...], list[str]]:
    phrases: dict[tuple[str, ...], list[str]] = {}
    for mark, entry in vocabulary("columns")["marks"].items():
        for phrase in (phrase for name in lists for phrase in entry.get(name, [])):
            phrases.setdefault(tokens(phrase), []).append(mark)
    return phrases


def _numerator(name: str, topic: Topic) -> Header | None:
    """Of a header that is a ratio: "cost / click", "deaths/100k", "loan to income"."""
    if not (sides := _DIVIDED.fullmatch(BRACKETS.sub(" ", name[:_LONGEST_HEADER]))):
        return None
    above, below = read_header(sides[1], topic), read_header(sides[3], topic)
    units = [side.measure.concept.unit if side.measure else None for side in (above, below)]
    if sides[2] != "/":
        return above if units[1] == "money" and units[0] in ("money", None) and not above.event else None
    each = below.label is not None and (
        below.label.concept.kind == "entity" or below.label.meaning == "period"
    )
    is_unlike = above.measure is not None and units[0] != units[1] and (units[1] is not None or each)
    if above.measure and below.measure:  # a price and a total are no alternatives
        is_unlike = is_unlike or above.measure.concept.aggregate != below.measure.concept.aggregate
    return above if is_unlike or re.match(r" ?10+k?\b", sides[3]) else None
