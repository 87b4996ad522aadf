"""Names in both languages, for concepts, columns and what is made from them."""

import re

from data_agent.glossary import Concept, header_words, plural, tokens
from data_agent.glossary.headers import BRACKETS, ConceptMatch, Header, filler
from data_agent.glossary.likeness import rank_of
from data_agent.glossary.words import base_forms, has_plural_ending, joined
from data_agent.language import say, vocabulary
from data_agent.language.text import HAN, shorten, without_break_tags
from data_agent.meaning.card import Name

_LONGEST = 40
_QUESTION_NUMBER = re.compile(r"^(Q\d+[a-z]?\s*[-.:)]\s*|\d+\s*[、.．]\s*)(?=\D{4})")
_ITEM = re.compile(r".{25,}[(\[（]([^\d()\[\]（）]{3,60})[)\]）]\s*$")  # of a grid of questions
_UNIT = re.compile(
    r"[\s,]*[(（\[]\s*(in )?([$€£¥%％]|[A-Z]{3}|[万亿千]?元|hrs?|hours|days|mins?|kg)\s*[)）\]]|, *[$€£%]$"
)
_CODE = re.compile(r"[A-Za-z]{1,3}[\d.]+[A-Za-z]?|[\d\W]+")  # PM2.5, Q1, 08:30


def name_of(concept: Concept) -> Name:
    en = concept.en[0] if concept.en else concept.key.replace("_", " ")
    return Name(en=initialled(en), zh=concept.zh[0] if concept.zh else en)


def initialled(name: str) -> str:
    """The glossary is in lower case: "sla compliance" is shown as "SLA compliance"."""
    initials = vocabulary("words")["initials"]
    return " ".join(word.upper() if word in initials else word for word in name.split())


def same_in_both(text: str) -> Name:
    return Name(en=text, zh=text)


def worded(key: str, **parts: Name) -> Name:
    """A message of `card.toml`, filled with each language's own names."""
    en, zh = ({field: part.say(language) for field, part in parts.items()} for language in ("en", "zh"))
    return Name(en=say(f"card.{key}", "en", **en), zh=say(f"card.{key}", "zh", **zh))


def many(one: Name) -> Name:
    return Name(en=plural(one.en), zh=one.zh)


def singular(words: tuple[str, ...]) -> Name:
    """Of words that the glossary lacks."""
    last = words[-1]
    if has_plural_ending(last) and not last.endswith("ics"):
        last = re.sub("(?<=[a-z])ies$", "y", re.sub("(?<=ch|sh|ss)es$", "", last))
        last = last if last.endswith("ss") else last.removesuffix("s")
    return same_in_both(joined([*words[:-1], last]))


def as_written(header: Header, match: ConceptMatch) -> Name:
    """A concept by the table's own word for it: "incident" where the glossary says ticket."""
    *start, last = header.words[match.start : match.end]
    spellings = {joined([*start, base]) for base, form in base_forms(last) if form in ("base", "plural")}
    usual = name_of(match.concept)
    en = next(
        (
            noun
            for noun in match.concept.en[1:]
            if noun in spellings and len(noun) > 3 and not noun.endswith(("code", "number"))
        ),
        usual.en,
    )
    zh = next((noun for noun in match.concept.zh if noun in spellings and len(noun) > 1), usual.zh)
    return Name(en=en, zh=zh)


def short_name(name: str, header: Header, subject: ConceptMatch | None) -> Name:
    """The header as it would stand in a sentence, translated where the glossary knows all of it."""
    text = " ".join(without_break_tags(name).split())
    text = _QUESTION_NUMBER.sub("", _UNIT.sub("", text) or text)
    if item := _ITEM.fullmatch(text):
        return same_in_both(shorten(_in_words(item[1]), _LONGEST))
    own = _in_words(text)
    if len(own) > _LONGEST:
        return (
            name_of(subject.concept)
            if subject and subject.concept.lead
            else same_in_both(shorten(own, _LONGEST))
        )
    is_whole = subject is not None and subject.end - subject.start == len(header.words)
    if (
        subject and is_whole and own not in subject.concept.en
    ):  # "QUANTITYORDERED" is spelt out by the glossary
        spellings = (*subject.concept.en, *subject.concept.headers)
        own = next(
            (noun for noun in spellings if " " in noun and noun.replace(" ", "") == own and own.isalpha()),
            own,
        )
    parts = [subject] if subject and is_whole else list(header.named)
    is_known = sum(part.end - part.start for part in parts) == len(header.words) > 0 and not BRACKETS.search(
        text
    )
    if HAN.search(own):
        return Name(en=name_of(subject.concept).en if subject and is_whole and is_known else own, zh=own)
    parts = [subject if subject and subject.place == part.place else part for part in parts]
    translated = "".join(name_of(part.concept).zh for part in parts)
    return Name(en=own, zh=translated if is_known and len(parts) <= 2 and not own.isupper() else own)


def _in_words(text: str) -> str:
    """ "InvoiceAmount" and "invoice_amt" are both "invoice amount". Initials keep their capitals."""
    if HAN.search(text) or not text.isascii():
        return text
    pieces = re.split(r"[\s_]+|(?<=[A-Za-z]{2})\.(?=[A-Za-z])", re.sub(r"^# ?(of )?|\?$", "", text).strip())
    is_shouted = text.isupper() and (len(pieces) > 1 or len(text) > 5)
    return " ".join(filter(None, (_piece(piece, is_shouted) for piece in pieces))) or text


def _piece(piece: str, is_shouted: bool) -> str:
    if _CODE.fullmatch(piece) or (piece.isupper() and len(piece) <= 4 and not is_shouted):
        return piece
    if not piece.isalnum():
        return piece if re.search(r"[a-z][A-Z]|\([A-Z]+\)", piece) else piece.lower()
    if re.fullmatch(r"\d+[a-z]{1,2}", piece):  # "30d"
        return piece
    initials = {word.lower() for word in re.findall("[A-Z]{2,4}(?![a-z])", piece) if not is_shouted}
    words = [part for token in tokens(piece) for part in _written_out(token)]
    return " ".join(word.upper() if word in initials else initialled(word) for word in words)


def _written_out(token: str) -> tuple[str, ...]:
    """ "Customerid" is two words, and "daylight" is one."""
    parts = header_words(token)
    is_spelt_out = rank_of(token) is None and all(rank_of(part) is not None for part in parts)
    return parts if len(parts) == 1 or parts[-1] in filler() or is_spelt_out else (token,)
