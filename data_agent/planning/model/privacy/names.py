"""Tell people's names and e-mail addresses by their shape, whatever their column is called."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache

from data_agent.glossary.phrases import mentions
from data_agent.glossary.words import tokens
from data_agent.language import vocabulary
from data_agent.language.text import HAN
from data_agent.planning.link.dictionary import is_english, is_word

_EMAIL = re.compile(r"[\w.+-]@[\w-]+\.\w")
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_TAG = re.compile(r"\s*[(（][^()（）]*[)）]$|^\w*\d\W+|\W*\d+$")  # "Ann Lee (Sales)", "E12 - Ann Lee"
_HAN = re.compile(f"{HAN.pattern}+")
_MOST_WORDS = 4
_LOOKED_UP = 40
_LONGEST_CODE = 3
_NAME_TAGS = ("nr", "nrt", "nrfg")  # the segmenter's, for people
_SOME, _HALF, _MOST = 0.25, 0.5, 0.75


def are_people(labels: Sequence[str], in_doubt: bool) -> bool:
    """With `in_doubt`, the shape of a name is enough. Places and titles have that shape too."""
    texts = [_TAG.sub("", label.strip()) for label in labels]

    def share(test: Callable[[str], bool]) -> float:
        return sum(map(test, texts)) / max(len(texts), 1)

    return (
        any(map(_EMAIL.search, labels))
        or share(_is_known_name) >= _SOME
        or share(_is_one_name) >= _HALF
        or share(_is_chinese_name) >= (_HALF if in_doubt else _MOST)
        or (in_doubt and share(_is_shaped_like_a_name) >= _HALF)
    )


def may_be_people(labels: Sequence[str]) -> bool:
    """No list holds every name. So where a header explains nothing, labels must be ordinary words."""
    texts = [_TAG.sub("", label.strip()) for label in labels[:_LOOKED_UP]]
    return sum(map(_is_unexplained, texts)) >= _SOME * max(len(texts), 1)


def is_a_name(text: str) -> bool:
    return are_people([text], in_doubt=True)


@cache
def _listed(*kinds: str) -> frozenset[str]:
    return frozenset(word for kind in kinds for word in vocabulary("people")[kind].split())


def _name_words(text: str) -> list[str]:
    """In lower case and without accents; none if the text has more than a name's words and punctuation."""
    words = _WORD.findall(text)
    if len(words) > _MOST_WORDS or _WORD.sub("", text).strip(" ,._") or _HAN.search(text):
        return []
    bare = (unicodedata.normalize("NFKD", word.lower()) for word in words)
    return ["".join(letter for letter in word if not unicodedata.combining(letter)) for word in bare]


def _is_known_name(text: str) -> bool:
    words = _name_words(text)
    known = _listed("given", "family", "titles")
    return len(words) > 1 and not known.isdisjoint(words) and _listed("ordinary").isdisjoint(words)


def _is_one_name(text: str) -> bool:
    """A given name, a family name, or a login such as jsmith."""
    words = _name_words(text)
    return len(words) == 1 and (words[0] in _listed("given", "family") or words[0][1:] in _listed("family"))


def _is_shaped_like_a_name(text: str) -> bool:
    words = [word for word in _name_words(text) if word not in _listed("particles")]
    is_capitalised = sum(word[0].isupper() for word in _WORD.findall(text)) >= len(words)
    return (
        len(words) > 1
        and (is_capitalised or bool(re.fullmatch(r"\w+\.\w+", text)))
        and not any(word in _listed("ordinary") or (len(word) > 2 and _in_glossary(word)) for word in words)
    )


def _is_chinese_name(text: str) -> bool:
    people = vocabulary("people")
    if "·" in text:  # between the parts of a transcribed name
        return all(map(_HAN.fullmatch, text.split("·")))
    text = re.sub(r"\s", "", text)
    name = re.sub(f"^[小老](?=.$)|(?:{'|'.join(_listed('chinese_titles'))})$", "", text)
    if not _HAN.fullmatch(name) or name[-1] in people["chinese_endings"]:
        return False
    if name[:2] in _listed("chinese_compound"):
        return len(name) <= 4
    is_sized = len(name) in (2, 3) or (len(name) == 1 and name != text)
    return is_sized and name[0] in people["chinese_family"]


def _is_unexplained(text: str) -> bool:
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in text if letter.isalpha()}
    if scripts - {"LATIN", "CJK"}:
        return True
    if "CJK" in scripts:
        return any(map(_is_unexplained_chinese, _HAN.findall(text)))
    if len(text) <= _LONGEST_CODE and text.isupper():
        return False
    words = _name_words(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|-|\d+", " ", text))
    return any(len(word) > 1 and not _is_ordinary(word) for word in words)


def _is_ordinary(word: str) -> bool:
    if word in _listed("ordinary") or _in_glossary(word):
        return True
    forms = (word, word.removesuffix("s"))
    return word not in _listed("given", "family") and any(map(is_english, forms))


def _is_unexplained_chinese(text: str) -> bool:
    import rjieba

    parts = [(word, tag) for word, tag in rjieba.tag(text) if not _in_glossary(word)]
    # A name that the segmenter does not know falls into single characters.
    return sum(len(word) == 1 for word, _ in parts) > 1 or any(
        tag in _NAME_TAGS or not (is_word(word) or word[-1] in vocabulary("people")["chinese_endings"])
        for word, tag in parts
    )


def _in_glossary(word: str) -> bool:
    return bool(mentions(tokens(word)))
