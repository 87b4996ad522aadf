"""Make a sentence's verb agree with a name that is plural: "Visits peak", but "Number of visits peaks"."""

import re

from data_agent.glossary import senses, tokens
from data_agent.glossary.words import has_plural_ending

_PLURAL_VERBS = {"is": "are", "was": "were", "has": "have"} | {
    f"{verb}s": verb for verb in ("peak", "dip", "come", "differ", "show", "tend")
}
_SINGULAR_HEADS = {"average", "avg", "median", "of", "per", "to", "in", "for"}


def agreeing(sentence: str, subject: str) -> str:
    """Only where the sentence, or a clause after a comma, begins with the subject and its verb."""
    verb = re.search(rf"(?:^|, ){re.escape(subject)} ([a-z]+)\b", sentence)
    if not verb or verb[1] not in _PLURAL_VERBS or not _is_plural(subject):
        return sentence
    return sentence[: verb.start(1)] + _PLURAL_VERBS[verb[1]] + sentence[verb.end() :]


def _is_plural(name: str) -> bool:
    words = tokens(name)
    if not has_plural_ending(name) or _SINGULAR_HEADS & set(words):
        return False
    return any(sense.part == "noun" for sense in senses(words[-1:]))
