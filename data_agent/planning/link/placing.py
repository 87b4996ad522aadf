"""Where a word cannot be the operation that it is elsewhere."""

from itertools import takewhile

from data_agent.glossary import senses
from data_agent.planning.link.lexicon import operations, spelling, word_class
from data_agent.planning.link.numerals import find_numbers
from data_agent.planning.link.sentence import Sentence
from data_agent.planning.link.spans import Span
from data_agent.planning.link.text import phrase_key
from data_agent.tables.dataset import Dataset


def _means(sentence: Sentence, at: int, *names: str) -> bool:
    is_inside = 0 <= at < len(sentence.tokens)
    return is_inside and any(word.is_a(*names) for word in operations().get(sentence.tokens[at].text, ()))


def _is_asked_already(sentence: Sentence, start: int) -> bool:
    """The "was there" of "how much rain was there" asks no second question."""
    clause = takewhile(lambda at: sentence.tokens[at].kind != "mark", range(start - 1, -1, -1))
    phrases = (spelling(sentence.words(at, end)) for at in clause for end in (at + 1, at + 2))
    asking = (word for phrase in phrases if phrase.isascii() for word in operations().get(phrase, ()))
    return any(word.is_a("ask.amount", "ask.which") or word.value == "asked" for word in asking)


def is_misplaced(sentence: Sentence, start: int, end: int, meaning: Span, dataset: Dataset | None) -> bool:
    words, before = sentence.words(start, end), start - 1
    follows_number = start > 0 and sentence.tokens[before].kind == "number"
    if meaning.is_a("filler", "again") and end - start == 1 and sentence.is_initials(start):
        return True
    if meaning.kind == "filler" and end - start == 1 and sentence.cuts(start, end):  # the 部 and 门 of 部门
        return any(sense.part == "noun" for sense in senses(sentence.word_around(start)))
    if meaning.kind == "each" and len(words) == 2 and not words[0].isascii():  # 各大类 is each 大类
        return any(
            sense.part == "noun" for sense in senses(tuple(sentence.words(end - 1, end + 1)[:2]))
        ) and end < len(sentence.tokens)
    if meaning.kind == "share":  # "20% of"
        return follows_number and words[0] in ("%", "percent", "per", "pct")
    if meaning.value == "on":  # "from 2015 on"
        is_from = follows_number or any(_means(sentence, at, "in.from") for at in range(start - 3, start - 1))
        return (end < len(sentence.tokens) and sentence.tokens[end].kind != "mark") or not is_from
    if meaning.value == "only":  # "only once"
        starts = {first for first, _, _ in find_numbers(sentence.tokens)}
        return not any(at in starts or _means(sentence, at, "number") for at in range(end, end + 3))
    if meaning.kind == "bound":  # "and over 50?"
        return not start
    if words == ["weekday"]:  # beside "weekend" it is Monday to Friday
        is_paired = any(_means(sentence, at, "days.67") for at in range(len(sentence.tokens)))
        if is_paired != (meaning.kind == "days"):
            return True
    if meaning.kind == "majority" or words == ["most"]:  # "are most of them late?" ranks nothing
        is_polar = any(word in word_class("auxiliaries") for word in map(phrase_key, sentence.words(0, 1)))
        is_polar = is_polar or any(_means(sentence, at, "filler.polar") for at in range(len(sentence.tokens)))
        is_over_half = (is_polar or "是" in sentence.request) and (start < 2 or words[0] != "most")
        return is_over_half != (meaning.kind == "majority")
    if meaning.kind == "day_part":  # "good morning," and "this morning"
        is_alone = end < len(sentence.tokens) and sentence.tokens[end].kind == "mark" and start < 2
        return is_alone or _means(sentence, before, "relative.this")
    if meaning.kind == "ending" and len(words) == 2:  # 6月底 is June, and its end
        return follows_number
    if meaning.kind == "days":  # with no dates, "weekend" can only be a label
        return dataset is not None and not dataset.with_role("date")
    if meaning.is_a("filler.show"):  # "return rate"
        return _means(sentence, end, "rate")
    if meaning.is_a("ask.whether"):  # "by whether they paid"
        return _means(sentence, before, "by") or _is_asked_already(sentence, start)
    if meaning.value == "named period":  # "in 2020, ... that year"
        return all(token.kind not in ("number", "date") for token in sentence.tokens[:start])
    if meaning.value == "date":  # "for each date"
        return not _means(sentence, before, "each", "by", "ask.which", "all")
    if meaning.value == "picked":  # 销量最高的那天 picks a day, and 元旦那天 has named one
        return not _means(sentence, before, "of")
    if meaning.value == "but":  # "all tenders but cash" leaves it out, and "same but cash" does not
        is_of_all = any(_means(sentence, at, "all", "details") for at in range(start - 3, start))
        if meaning.kind == "and":
            return is_of_all and not _means(sentence, end, "not", "only", "by", "in", "has")
        return not (is_of_all or _means(sentence, before, "filler"))
    if meaning.value == "order":  # "did sales drop" leaves nothing out
        return start > 0 and not _means(sentence, before, "and", "comma", "stop", "again", "filler", "only")
    if meaning.value == "mark":  # "line 9" and "each line's value" draw nothing
        is_drawn = any(
            _means(sentence, at, "chart.any", "channel", "time") for at in range(len(sentence.tokens))
        )
        is_an_aside = _means(sentence, before, "each.a", "is", "comma", "has") or end == len(sentence.tokens)
        is_an_aside = is_an_aside and not _means(sentence, end, "is", "has")
        opens = not start and not (sentence.tokens[end:] and sentence.tokens[end].kind == "number")
        is_a_split = _means(sentence, before, "each.per", "each.", "by", "ask.which", "all")
        return words == ["line"] and (is_a_split or not (is_drawn or opens or is_an_aside))
    if words in (["group"], ["groups"]):  # "the safety group"
        return start > 0 and not _means(sentence, before, "and", "comma", "again.same", "filler")
    return False


def is_strained(sentence: Sentence, start: int, end: int, meaning: Span) -> bool:
    """As are the 上 of 上次, and the "order by" of "per order by region"."""
    is_numbered = meaning.kind == "top" and any(first == end for first, _, _ in find_numbers(sentence.tokens))
    is_cut = end - start == 1 and bool(sentence.cuts(start, end)) and not is_numbered  # 前五
    if meaning.is_a("function.count") and sentence.cuts(start):  # 订单数 is 订单 and 数, and not 订 and 单数
        return end - start > 1 or len(sentence.word_around(start)) < 3 or bool(sentence.cuts(end))
    return is_cut or (
        meaning.kind == "sort" and _means(sentence, start - 1, "each.per", "each.", "most", "top")
    )
