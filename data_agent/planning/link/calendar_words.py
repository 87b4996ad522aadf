"""The patterns of vocabulary/calendars.toml, compiled, and the stretch of a request that one claims."""

import re
from dataclasses import dataclass
from functools import cache

from data_agent.language import Message, vocabulary
from data_agent.language.date_names import month_pattern
from data_agent.language.text import with_parts
from data_agent.planning.link.lexicon import phrases
from data_agent.planning.link.spans import Span

SCORE = 0.97


@dataclass(frozen=True)
class Claim:
    """Characters from `start` up to `end` that have this one meaning."""

    start: int
    end: int
    span: Span


def refusal(why: Message) -> Span:
    """Words that are understood but cannot be honoured. No reading that leaves them out is answered."""
    return Span("unknown", "date", why, score=SCORE)


@cache
def places() -> dict[str, str]:
    listed = vocabulary("calendars")["places"]
    return {place: zone for zone, names in listed.items() for place in phrases(names)}


@cache
def patterns(name: str) -> tuple[re.Pattern[str], ...]:
    words = vocabulary("calendars")
    parts = words["parts"] | {
        "month": f"(?:{month_pattern()})(?![a-z])",
        "place": "|".join(place for place in places() if not place.isascii()),
    }
    listed = words["patterns"][name]
    return tuple(
        re.compile(with_parts(pattern, parts))
        for pattern in ([listed] if isinstance(listed, str) else listed)
    )
