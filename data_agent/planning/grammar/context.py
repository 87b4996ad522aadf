"""What lies around a phrase: the words on either side, its clause, and what the whole request asks for."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import replace
from functools import cached_property

from data_agent.language.text import HAN
from data_agent.planning.link import Lattice, Span
from data_agent.planning.link.lexicon import is_in_class, word_class
from data_agent.planning.link.text import phrase_key

_ASKING = ("ask", "function.count", "filler.show", "filler.polar", "chart", "share", "difference", "elapsed")
_SUBSTANCE = (
    "function",
    "top",
    "most",
    "by",
    "each",
    "every",
    "only",
    "not.exclude",
    "again",
    "sort",
    "average",
)
_RELATIVE = ("ask.who", "ask.when", "ask.which", "ask.where")
# What a request as a whole may show, and the words that show it.
SIGNS = {
    "count": ("function.count",),
    "how much": ("ask.amount",),
    "which": ("ask.which", "ask.where"),
    "who": ("ask.who",),
    "when": ("ask.when",),
    "list": ("ask.list", "details"),
    "rank": ("top", "most", "place", "sort", "direction"),
    "test": ("compare", "bound", "degree", "between"),
    "share": ("share", "rate", "likely"),
    "sides": (
        "than",
        "versus",
        "contrast",
        "difference",
        "growth",
        "ratio",
        "or",
        "degree",
        "factor",
        "prior",
    ),
    "mean": ("function.mean", "average"),
    "total": ("function.sum", "altogether"),
    "chart": ("chart", "channel", "axis", "distribution", "relation"),
    "money": ("money",),
    "distinct": ("distinct",),
}


class Context:
    def __init__(self, lattice: Lattice) -> None:
        self.text, self.words = lattice.text, lattice.words
        self.size = len(lattice.text)
        self._starts = sorted({span.start for span in (*lattice.senses, *lattice.words)})
        self._solid = [
            word
            for word in self.words
            if not word.is_a("filler.", "filler.neutral", "all", "open", "close", "dash")
        ]
        self._solid_starts = [word.start for word in self._solid]
        self._solid_ends = [word.end for word in self._solid]
        self._breaks = [word.start for word in self.words if word.is_a("stop", "comma") and word.text != "、"]
        self._breaks += [
            w.start for w in self.words if w.kind == "dash" and self.text[w.start - 1 : w.start] == " "
        ]
        self._breaks.sort()
        self.is_chinese = bool(HAN.search(self.text))
        # In "customers who left" and "lower when we call", these ask nothing.
        self.relatives = {word.start for word in self.words if word.is_a(*_RELATIVE) and self._joins(word)}
        self.words = [
            replace(w, kind="in", tag="where") if w.start in self.relatives else w for w in self.words
        ]

    def _joins(self, word: Span) -> bool:
        before = self.before(word.start)
        is_noun = before.is_a(
            "column",
            "table",
            "unknown",
            "value",
            "metric",
            "event",
            "compare",
            "degree",
            "period",
            "unit",
            "again.those",
        )
        is_pronoun = self.text[: word.start].lower().endswith((" ones ", " those ", " one ", " anyone "))
        is_near = self.clause_of(before.start) == self.clause_of(word.start)
        return word.text.isascii() and (is_pronoun or (is_noun and is_near))

    def next_start(self, end: int) -> int:
        at = bisect_left(self._starts, end)
        return self._starts[at] if at < len(self._starts) else self.size

    def before(self, start: int, back: int = 1) -> Span:
        at = bisect_right(self._solid_ends, start) - back
        return self._solid[at] if at >= 0 else Span("start")

    def after(self, end: int) -> Span:
        at = bisect_left(self._solid_starts, end)
        return self._solid[at] if at < len(self._solid) else Span("stop")

    def clause_of(self, start: int) -> int:
        return bisect_left(self._breaks, start)

    @cached_property
    def clauses(self) -> list[list[Span]]:
        found: list[list[Span]] = [[] for _ in range(len(self._breaks) + 1)]
        for word in self.words:
            found[self.clause_of(word.start)].append(word)
        return found

    @cached_property
    def _talk(self) -> set[int]:
        """The clauses that tell about the speaker, beside one that asks."""

        def is_talk(clause: list[Span]) -> bool:
            own = [word for word in clause if not (word.is_a("value", "column") and word.score > 0.85)]
            text = "".join(word.text for word in own)
            personal = any(is_in_class(word, "personal") for word in own)
            personal = personal or (
                self.is_chinese and any(w in text for w in word_class("personal") if not w.isascii())
            )
            unknown = sum(word.kind == "unknown" for word in clause)
            asks = any(word.is_a(*_ASKING) for word in clause) or opens_with_auxiliary(clause)
            restricts = any(word.is_a(*_SUBSTANCE) for word in clause)
            names_rows = any(word.kind == "table" and word.score > 0.8 for word in clause)
            is_strange = unknown > 1 and not names_rows
            return not asks and (personal or is_strange) and (not restricts or (personal and unknown > 0))

        talk = {at for at, clause in enumerate(self.clauses) if clause and is_talk(clause)}
        return (
            talk
            if len(talk) < sum(any(w.text.isalnum() for w in clause) for clause in self.clauses)
            else set()
        )

    def sets_the_scene(self, start: int) -> bool:
        """Whether its clause picks something out, for a later clause to ask about."""
        at = self.clause_of(start)
        picks = any(word.is_a("most", "top", "compare") for word in self.clauses[at])
        asks = any(word.is_a(*_ASKING) and not word.is_a("filler") for word in self.clauses[at])
        later = (word for clause in self.clauses[at + 1 :] for word in clause)
        return (
            picks
            and not asks
            and any(word.is_a("column", "metric", "table", "ask", "function", "share") for word in later)
        )

    def is_talk(self, start: int) -> bool:
        return self.clause_of(start) in self._talk

    @cached_property
    def asking(self) -> list[Span]:
        return [word for word in self.words if not self.is_talk(word.start)]

    def has(self, *names: str) -> bool:
        return any(word.is_a(*names) for word in self.asking)

    @cached_property
    def signs(self) -> tuple[str, ...]:
        found = [sign for sign, names in SIGNS.items() if self.has(*names)]
        if "how much" in found and self.is_chinese:  # 多少 asks for a count as well
            found[found.index("how much")] = "多少"
        if sum(word.is_a("most", "top") for word in self.asking) > 1:
            found.append("ranks")
        if "which" in found and any(word.is_a("ask.which") and word.value == "pick" for word in self.asking):
            found.append("pick")
        if self._asks_whether(found):
            found += ["whether", *["sides"] * ("test" in found and "sides" not in found)]
        shares = (
            word.kind == "majority" or self.after(word.end).is_a("of") or not re.search(r"\d", word.text)
            for word in self.asking
            if word.is_a("number.percent", "majority")
        )
        if "whether" in found and "share" not in found and any(shares):  # "did more than half of them pay?"
            found.append("share")
        if not {"count", "how much", "多少", "which", "who", "when", "list", "whether"} & set(found):
            found.append("terse")
        return tuple(found)

    def _asks_whether(self, signs: list[str]) -> bool:
        """ "Can you tell me how many...?" is a request, for all its question mark."""
        if (
            (
                {"how much", "多少", "which", "who", "when", "list"} & set(signs)
                and not self.has("ask.whether")
            )
            or self.has("or.which")
            or any(w.value == "asked" for w in self.asking)
        ):
            return False
        polar = (self.has("filler.polar") and not self.has("filler.show")) or (
            "sides" in signs
            and self.has("than")
            and self.text.rstrip().endswith("?")
            and "count" not in signs
            and not self.has("difference")
            and not self.asking[0].is_a("filler", "ask")
        )
        asking = (clause for at, clause in enumerate(self.clauses) if at not in self._talk)
        return self.has("ask.whether") or polar or any(map(opens_with_auxiliary, asking))


def opens_with_auxiliary(clause: list[Span]) -> bool:
    words = " ".join(
        word.text.lower() for word in clause if not word.is_a("and", "again.same", "stop", "comma")
    ).split()
    words = words[words[:1] == ["so"] :]
    is_request = words[1:2] == ["you"] or words[1:3] in (
        ["the", "same"],
        ["it", "again"],
        ["that", "for"],
        ["it", "for"],
    )
    if words[:1] == ["any"]:
        return True
    return bool(words) and phrase_key(words[0]) in word_class("auxiliaries") and not is_request
