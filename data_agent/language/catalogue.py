"""Look up wording.

`say("reading.empty", "zh", name=...)` fills entry `empty` of `messages/reading.toml`, which has
an `en` and a `zh` template. An optional `en_one` is used when the value `count` is 1.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from pydantic import BaseModel

from data_agent.language.text import HAN, distinct
from data_agent.language.toml_files import read_toml

Language = Literal["en", "zh"]


@cache
def _read(folder: str, name: str) -> dict[str, Any]:
    return read_toml(files("data_agent.language") / folder / f"{name}.toml")


def vocabulary(name: str) -> dict[str, Any]:
    """The contents of `vocabulary/<name>.toml`."""
    return _read("vocabulary", name)


def say(key: str, language: Language, /, **values: Any) -> str:
    area, _, name = key.partition(".")
    entry = _read("messages", area)[name]
    template = entry.get(f"{language}_one") if values.get("count") in (1, "1") else None
    return (template or entry[language]).format(**values)


class Message(BaseModel, frozen=True):
    """Wording made before the reader's language is known. Values are plain JSON.

    A value that itself differs by language is given as `in_both(...)` makes it.
    """

    key: str
    values: dict[str, Any] = {}

    @classmethod
    def of(cls, key: str, /, **values: Any) -> "Message":
        return cls(key=key, values=values)

    def render(self, language: Language) -> str:
        values = {name: v[language] if isinstance(v, dict) else v for name, v in self.values.items()}
        return say(self.key, language, **values)


def in_both(word: Callable[[Language], str]) -> dict[str, str]:
    return {"en": word("en"), "zh": word("zh")}


def detect_language(request: str, names: Iterable[str] = ()) -> Language:
    """The request's language. Chinese `names` (columns, labels) quoted in English do not count."""
    for name in sorted(names, key=len, reverse=True):
        rest = request.replace(name, " ")
        if HAN.search(name) and re.search(r"[A-Za-z]{2}", rest):
            request = rest
    english_words = len(re.findall(r"[A-Za-z]{2,} +(?=[A-Za-z])", request))
    return "zh" if len(HAN.findall(request)) > english_words else "en"


def join_sentences(sentences: Iterable[str], language: Language) -> str:
    """A paragraph, leaving out empty and repeated sentences."""
    return ("" if language == "zh" else " ").join(distinct(sentences))


def join_words(words: Iterable[str], language: Language) -> str:
    """A list in a sentence: "a, b and c"."""
    listed = list(words)
    if language == "zh":
        return "、".join(listed)
    return " and ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))
