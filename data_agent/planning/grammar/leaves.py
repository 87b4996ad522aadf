"""Put each meaning of each word in the chart."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from data_agent.glossary import header_words, senses, tokens
from data_agent.meaning.card import Event
from data_agent.planning.grammar.adjectives import Adjective, of_adjective
from data_agent.planning.grammar.chart import Evidence, Made, ParseChart, noted
from data_agent.planning.grammar.guesses import add_guesses
from data_agent.planning.grammar.passing import CUES, GLUE, add_skip
from data_agent.planning.grammar.selection import UNDATED, Where
from data_agent.planning.grammar.table import TableFacts
from data_agent.planning.link import Lattice, Option, Span
from data_agent.planning.link.labels import label_index
from data_agent.planning.link.lexicon import is_in_class, unit_sizes, word_class
from data_agent.planning.link.periods import months_of
from data_agent.planning.link.text import phrase_key
from data_agent.tables.query.spec import Group

_MOST_HOLDERS = 4  # of a label, besides any that the request names
_MOST_KINDS = 500
_PIECE_OF_A_NAME = 1.5
_EACH_LEAF = 0.6  # so that one long name beats two short ones


def add_leaves(chart: ParseChart, lattice: Lattice) -> None:
    chosen = {(word.start, word.end): word for word in lattice.words}
    for span in sorted(lattice.senses, key=lambda span: span.kind != "table"):
        around = next((w for w in lattice.words if w.start <= span.start and span.end <= w.end), None)
        inside = f"inside:{around.kind if around else 'two words'}"
        if (
            (span.kind == "value" and span.weak) or span.how == "initials"
        ) and not around:  # "[how] many tall doors"
            continue
        if span.kind == "column" and around and around.kind == "share" and " " in around.text:
            continue
        if span.kind == "not" and around and around.kind == "ask":  # 有没有 denies nothing
            continue
        apart = (
            Evidence()
            if (span.start, span.end) in chosen
            else noted(inside, f"{inside}:{span.kind}", prior=-2.5 if around and around.is_a(*CUES) else -0.7)
        )
        is_named = (
            around and around.is_a("column", "value") and around.how == "written" and " " in around.text
        )
        is_fixed = around and around.is_a("compare", "bound", "direction", "pivot") and around.text.isascii()
        if (span.start, span.end) not in chosen and (
            (is_named and span.is_a("chart")) or (is_fixed and span.is_a(*CUES))
        ):  # "line items", "at least"
            continue
        if around and (span.start, span.end) not in chosen and _is_a_whole_name(around):
            span = replace(span, options=tuple(o for o in span.options if o.column != around.column))
            if span.is_a("column", "value") and not span.options:
                continue
            apart += noted(prior=-_PIECE_OF_A_NAME)
        if around and around.kind == "unknown" and not around.weak and span.kind != "unknown":  # "log of"
            continue
        if (
            span.text == "times"
            and span.kind != "times"
            and chart.context.before(span.start).kind == "number"
        ):
            continue
        if span.kind == "number" and span.how == "apart" and lattice.text[span.end : span.end + 1] == "年":
            continue
        for made in _meanings(chart, span):
            chart.add(span.start, span.end, replace(made, evidence=made.evidence + apart), span)
    passable = {(s.start, s.end): s for s in reversed(lattice.senses) if s.is_a(*GLUE) and s.how != "apart"}
    unread = [word for word in lattice.words if word.kind == "unknown" and not word.weak]
    names = [word for word in lattice.words if _is_a_whole_name(word)]
    passable = {
        place: s
        for place, s in passable.items()
        if not any(w.start <= s.start < w.end for w in unread)
        and not (
            s.tag == "neutral" and place not in chosen and any(w.start <= s.start < w.end for w in names)
        )
    }
    for place, word in (passable | chosen).items():
        add_skip(chart, word, passable.get(place))
        if chart.context.has("text") and not word.is_a(*GLUE, "text", "quoted"):
            chart.add(word.start, word.end, Made("word", word.text, noted("word sought", prior=-1)), word)
    add_guesses(chart)


def _is_a_whole_name(word: Span) -> bool:
    return word.is_a("column", "metric", "value", "event") and word.score >= 0.85


def _linked(kind: str, span: Span, score: float, how: str) -> Evidence:
    how = span.how if span.how in ("typo", "apart", "cut") else how
    length = len(span.text.split()) if span.text.isascii() else len(span.text) / 2
    prior = 6 * (min(max(score, 0.5), 1) - 1) - _EACH_LEAF + 0.4 * (min(length, 4) - 1) - 3 * (how == "apart")
    # A name as written is the standard that other links are weighed against, and so has no weight of its own.
    notes = [f"link:{kind}:{how}"] * (how != "written") + [f"link:{kind}:{round(score, 1)}"] * (score < 0.9)
    return noted(*notes, prior=prior)


def _meanings(chart: ParseChart, span: Span) -> Iterator[Made]:
    table, evidence = chart.table, _linked(span.kind, span, span.score, span.how)
    in_talk = noted(f"talk:{span.kind}", prior=-1.5) if chart.context.is_talk(span.start) else Evidence()
    is_exact = any(option.how == "written" for option in span.options) and not span.weak
    is_spelt = span.kind == "column" and span.how == "part" and span.score > (0.85 if span.tag else 0.9)
    named = {
        o.column
        for word in chart.context.words
        if word.kind == "column"
        for o in word.options[:1]
        if not word.weak
    }
    for place, option in enumerate(span.options):
        is_beside = span.kind == "value" and option.column in named and len(span.options) > 1
        if span.kind == "value" and place >= _MOST_HOLDERS and not is_beside:
            continue
        # A name as written leaves no room for those that it is only a part of.
        is_outdone = option.how != "written" and (is_exact or (is_spelt and option.how != "part"))
        if (option.score > min(span.score, 1) - 0.3 and not is_outdone) or is_beside:
            # A label that two columns hold is no likelier in the first.
            at = 0 if (option.how == "written" and span.kind == "value") or is_beside else place
            own = (
                _linked(span.kind, span, option.score, option.how)
                + noted(*[f"option:{at}"] * bool(at), prior=-0.15 * at)
                + noted(*["labels:column named"] * is_beside, prior=1.5 * is_beside)
                + in_talk
            )
            yield from _of_option(chart, span, option, own)
    evidence += in_talk
    if span.kind == "metric":
        amount = chart.amounts.of_metric(span.value)
        is_column = amount.column is not None and not amount.is_count
        yield Made(
            "column" if is_column else "figure", replace(amount, is_bare=is_column), evidence, "metric"
        )
    elif span.kind == "event":
        is_wider = _is_one_of_its_labels(span)
        evidence += noted(*["event:wider than its label"] * is_wider, prior=-2 * is_wider)
        yield from _of_event(span.value, span.tag == "not", evidence)
    elif span.kind == "period" and table.dates and (months := _in_every_year(chart, span)):
        yield Made("cond", Where.one_of(UNDATED, months, part="month"), evidence, "days")
    elif span.kind == "period":
        for in_labels in table.in_month_labels(span.value):
            yield Made("cond", in_labels, evidence + noted(prior=_EACH_LEAF - 2 * bool(table.dates)), "value")
        yield Made(
            "cond",
            Where.of(UNDATED, "during", period=span.value),
            evidence + noted(prior=_EACH_LEAF),
            "period",
        )
        if span.other and span.other.kind == "ends":
            yield Made("ends", span.other.value, evidence + noted(prior=_EACH_LEAF))
    elif span.is_a("most", "degree", "adjective"):
        yield from of_adjective(chart, span, in_talk)
    elif span.is_a("table", "number", "quoted", "term"):
        yield Made(span.kind, span.value, evidence, span.tag)
    elif not span.options and span.kind != "unknown":
        plain = (
            noted(
                *[f"word:{span.kind}:{span.how}"] * (span.how != "written"),
                prior=-{"written": 0, "second": 0.5}.get(span.how, 2),
            )
            + in_talk
        )
        yield Made(span.kind, span.value, plain, span.tag)
        yield from _of_operation(chart, span, plain)
    if span.kind == "number" and span.tag == "":
        codes = (
            n
            for n in table.sorts
            if table.is_number(n) and not table.is_measure(n) and table.sorts[n] != "year"
        )
        for name in (name for name in codes if span.value > 99 and table.holds(name, span.value)):
            yield Made(
                "cond",
                Where.of(name, value=span.value),
                evidence + noted("number as a code", prior=-1),
                "value",
            )


def _of_option(chart: ParseChart, span: Span, option: Option, evidence: Evidence) -> Iterator[Made]:
    table, name = chart.table, option.column
    if span.kind == "column":
        names_rows = any(e.kind == "table" and e.head.score > 0.8 and e.end == span.end for e in chart.edges)
        if span.tag == "things" and option.how == "synonym" and table.sort_of(name) == "flag":
            return  # "customers" are not those with a savings account
        if names_rows and option.how != "written" and table.sort_of(name) in ("label", "flag"):
            return  # "customers" are the rows, and not the customer_support
        yield Made(
            "column", chart.amounts.of_column(name), evidence, "aside" if option.how == "aside" else span.tag
        )
        if (ratio := table.column_metrics.get(name)) and ratio.formula:
            yield Made(
                "figure", chart.amounts.of_metric(ratio), evidence + noted("as a ratio", prior=1), "metric"
            )
        return
    where = Where.one_of(name, option.labels)
    if len(option.labels) > 1 and label_index(table.dataset).count_holding(name, span.text) == len(
        option.labels
    ):
        holders = all(span.text.lower() in label.lower() for label in option.labels)
        where = Where.of(name, "contains", value=span.text) if holders else where
    evidence += _among_columns(chart, span, name)
    if name in label_index(table.dataset).sizes and (family := _family_of(table, option)):
        yield Made("cond", Where.one_of(name, family), evidence, "value")
    is_in_prose = (
        table.dataset.column(name).role == "text" and option.how == "part" and len(option.labels) > 1
    )
    if is_in_prose and not (span.text[0].isupper() or chart.context.has("text")):
        # Some titles say "two bedrooms", but not those of all flats that have them.
        evidence += Evidence(doubts=((span, chart.amounts.describe(where.filters)),))
    size = "one" if len(option.labels) == 1 else "few" if len(option.labels) < 5 else "many"
    yield Made(
        "cond",
        where,
        evidence
        + noted(
            *(
                f"labels:{option.how}:{trait}"
                for trait in (size, table.sort_of(name))
                if option.how != "written"
            )
        ),
        "value",
    )


def _among_columns(chart: ParseChart, span: Span, name: str) -> Evidence:
    """Of columns with the same label, "team" is meant before "away team", and "to" means the destination."""
    table, words = chart.table, set(header_words(name))
    rivals = [other for other in span.rivals if other != name]
    is_qualified = any(set(header_words(other)) < words for other in rivals)
    ends = {"in.from": "origin", "to": "destination"}
    said = [end for word, end in ends.items() if chart.context.before(span.start).is_a(word)]

    def is_that_end(column: str) -> bool:
        return bool({*table.concept_of(column), *table.card.columns[column].qualifiers}.intersection(said))

    is_other_end = not is_that_end(name) and any(map(is_that_end, rivals))
    notes = ["labels:qualified"] * is_qualified + ["labels:other end"] * is_other_end
    # A word is likelier to mean many rows than the few whose addresses happen to hold it.
    shares = {o.column: len(o.labels) / max(table.facts[o.column].distinct, 1) for o in span.options}
    is_exact = any(option.column == name and option.how == "written" for option in span.options)
    rarity = 0 if is_exact else max(0.6 * math.log(shares[name] / max(shares.values())), -2)
    return noted(*notes, prior=rarity - 2 * len(notes))


def _is_one_of_its_labels(event: Span) -> bool:
    """Where some tickets are "Open" and others "Pending", the word means the label first."""
    labels = Where(tuple(event.value.when)).labels
    return len(labels) > 1 and phrase_key(event.text) in (phrase_key(str(label)) for label in labels)


def _of_event(event: Event, is_negated: bool, evidence: Evidence) -> Iterator[Made]:
    if event.when:
        where = Where.of_event(event)
        yield Made("cond", where.opposite() if is_negated else where, evidence, "event")
    elif event.date:
        yield Made("dated", event.date, evidence + noted(prior=0.3))


def _of_operation(chart: ParseChart, span: Span, evidence: Evidence) -> Iterator[Made]:
    table = chart.table
    if span.is_a("unit", "every", "part", "time") and (table.dates or table.years):
        fields: dict[str, object] = {"part": span.tag} if span.kind == "part" else {"grain": span.tag or None}
        fields = {"width": 10} if span.tag == "decade" else fields
        yield Made("dimension", Group.model_validate({"column": UNDATED, **fields}), evidence, span.kind)
    if span.kind == "unit" and (size := unit_sizes().get(phrase_key(span.tag))):
        yield Made("size", size, evidence)
    if span.kind == "size" and chart.context.before(span.start).is_a("each.per"):  # "cost per kg"
        for name in table.measured_in(span.value)[:2]:
            yield Made(
                "column", chart.amounts.of_column(name), evidence + noted("column by its unit", prior=-1)
            )
    if span.is_a("each.a") or (span.kind == "filler" and span.text in ("一个", "一")):
        yield Made("one", None, evidence)
    if span.kind == "days" and table.dates:
        yield Made("cond", Where.one_of(UNDATED, map(int, span.tag), part="weekday"), evidence, "days")
    if span.kind == "day_part" and table.dates:
        hours = Where.of(UNDATED, "between", values=[*map(int, span.tag.split("-"))], part="hour")
        yield Made("cond", hours, evidence, "days")
    if span.kind == "compare" and span.tag in ("<", ">"):
        counts = span.text.lower() in ("more", "fewer", "less")
        yield Made("degree", Adjective(span.tag == ">", "count" if counts else None), evidence)
    if span.kind == "sort" and span.value == "by":  # "how many were ordered by region"
        yield Made("skip", None, noted("ordered by as a verb", prior=-3))
    implied = {
        "ask.who": [
            *(table.labels[0] if name == table.key else name for name in table.people[:3]),
            *table.labels[: 1 if table.is_register or not table.people else 0],
        ],
        "ask.when": table.dates[:2] + table.years[:1],
        "ask.where": table.columns_of("location")[:2],
        "ask.which": table.columns_of("product")[:1] if _asks_what_sells(chart, span) else [],
    }
    if span.start in chart.context.relatives:
        return
    for at, name in enumerate(implied.get(f"{span.kind}.{span.tag}", [])):
        yield Made(
            "column",
            chart.amounts.of_column(name),
            noted(f"implied:{span.tag}:{at}", prior=3.0 * (span.tag == "which") - 0.3 * at),
            "implied",
        )
    if span.is_a("ask.when") and table.dates:
        for grain in ("day", "month"):
            yield Made(
                "dimension",
                Group(column=UNDATED, grain=grain),
                noted(f"implied:when:{grain}", prior=-1),
                "implied",
            )


def _asks_what_sells(chart: ParseChart, what: Span) -> bool:
    """ "What sells best" names no thing, and means a product."""
    following = [word for word in chart.context.words if word.start >= what.end]
    verb = next((word for word in following if not word.is_a("filler.", "is", "has")), None)
    if what.value == "pick" or verb is None or "rank" not in chart.context.signs:
        return False
    return any(
        s.concept.key == "units_sold" and s.part in ("verb", "high") for s in senses(tokens(verb.text))
    )


def _family_of(table: TableFacts, option: Option) -> list[str]:
    """The label with those under it, as "Noise - Street" is under "Noise"."""
    index = label_index(table.dataset)
    if len(option.labels) != 1 or option.how != "written" or index.sizes.get(option.column, 0) > _MOST_KINDS:
        return []
    opening = re.compile(re.escape(str(option.labels[0])) + r"\s*[-–:：/(（>]\s*\D")
    under = [label for label in index.labels(option.column).to_pylist() if opening.match(label)]
    return [*option.labels, *under] if len(under) > 1 else []


def _in_every_year(chart: ParseChart, period: Span) -> range:
    """The months of "every December" and of "Q1 of each year"."""
    year, months = months_of(period.value)
    words = chart.context.words
    for word, after in pairwise([*words, Span("stop")]):
        is_each = phrase_key(word.text.split()[-1]) in word_class("recurring")
        is_always = is_in_class(word, "always")
        if is_always or (
            is_each and (after.is_a("unit.year") or (after.start == period.start and word.text.isascii()))
        ):
            return months if year is None and period.value.year_start == 1 else range(0)
    return range(0)
