"""Whether a word of a header is a shorter or another form of the words of a request."""

import re
from collections.abc import Sequence

from data_agent.glossary import senses
from data_agent.glossary.likeness import rank_of
from data_agent.language import vocabulary
from data_agent.planning.link.lexicon import is_small
from data_agent.planning.link.text import stem

_DERIVED = ("ed", "ing", "ion", "ent", "al", "ive", "nce", "ly", "er", "ous")
_QUALITY = re.compile(r"[ae]n(t|ce|cy)$")  # compliant and compliance, urgent and urgency
_MOST_WORDS = 3
_COMMON = 2500  # the rank of a word that is too common to be short for another


def is_cryptic(in_header: str) -> bool:
    """Whether it may be a short form: "rev", "wdl"."""
    is_common = (rank_of(in_header) or _COMMON) < _COMMON and len(in_header) > 3
    is_known = any(sense.part in ("noun", "verb") and len(in_header) > 3 for sense in senses((in_header,)))
    return (
        2 < len(in_header) < 7 and in_header.isalpha() and not (is_common or is_known or is_small(in_header))
    )


def is_short_for(in_header: str, word: str) -> bool:
    """Its start, or its consonants: "terminal" as "term", and "store" as "str"."""
    if in_header[0] != word[0] or len(word) < len(in_header) + 2:
        return False
    if word.startswith(in_header):
        return (rank_of(in_header) or _COMMON) >= _COMMON
    return not set(in_header[1:]) & set("aeiou") and bool(re.match(".{0,3}".join(in_header), word))


def is_related(word: str, in_header: str) -> bool:
    """ "accel" and acceleration, "town" and hometown, "ascended" and ascent."""
    root = stem(word)
    if (
        len(in_header) > 2
        and word.startswith(in_header)
        and not senses((in_header,))
        and not is_small(in_header)
    ):
        return True
    if _QUALITY.search(word) and len(word) > 5 and _QUALITY.sub("", word) == _QUALITY.sub("", in_header):
        return True
    ends_it = stem(in_header).endswith(root) and len(in_header) > len(root) + 3
    if len(root) > 3 and (in_header.startswith(root) or ends_it):
        return True
    return len(root) > 5 and word.endswith(_DERIVED) and in_header.startswith(root[:-1])


def is_clipped_from(in_header: str, words: Sequence[str]) -> bool:
    """ "readscr" from reading score, and "enrltot" from enrollment."""
    content = [word for word in words if not is_small(word)]
    if not 0 < len(content) <= _MOST_WORDS or not all(word.isalpha() and len(word) > 3 for word in content):
        return False
    if is_small(words[0]) or is_small(words[-1]) or content[0][0] not in in_header:
        return False
    pieces = "".join(f"({word[0]}{''.join(f'{letter}?' for letter in word[1:])})" for word in content)
    extra = "|".join(vocabulary("words")["clipped_extras"])
    found = re.fullmatch(f"(?:{extra})?{pieces}(?:{extra})?", in_header)
    sizes = [len(piece) for piece in found.groups()] if found else [0]
    return min(sizes) >= 2 and sum(sizes) >= 4 and max(sizes) >= 3 and sum(sizes) < len("".join(content))
