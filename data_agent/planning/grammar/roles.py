"""What each phrase could do in a question. The words around it are the evidence for which."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.resources import files

from data_agent.glossary import senses, tokens
from data_agent.glossary.families import is_record, listed
from data_agent.glossary.headers import read_header
from data_agent.language import vocabulary
from data_agent.language.date_names import may_be_a_year
from data_agent.language.toml_files import read_toml
from data_agent.planning.grammar.chart import Edge, Evidence, Made, ParseChart, noted
from data_agent.planning.grammar.passing import CUES, counts_pieces, names_a_period
from data_agent.planning.grammar.selection import Where
from data_agent.planning.grammar.surroundings import names_rows_too, surroundings
from data_agent.planning.grammar.table import MANY
from data_agent.planning.link import Span
from data_agent.planning.link.lexicon import recurrence_in, spelling_of
from data_agent.planning.link.text import phrase_key
from data_agent.tables.dataset import ROW
from data_agent.tables.query.spec import Group

_PRIORS = {
    role + trait: prior
    for role, traits in read_toml(files(__package__) / "priors.toml").items()
    for trait, prior in traits.items()
}
# What a phrase does unless the words around it say otherwise. The other roles are weighed against these.
_PLAIN_ROLES = ("where", "amount", "having", "date")
_GUESSED = 0.7  # the most that a noun scores as the rows, unless the table calls them so


def role_edges(chart: ParseChart) -> list[Edge]:
    """The edges that a whole reading may be made of."""
    edges = [edge for edge in chart.edges if edge.kind == "skip"]
    for edge in chart.of(*CUES):
        if not edge.is_a("function.count", "compare"):
            edges.append(replace(edge, kind="cue", tag=f"{edge.kind}.{edge.tag}"))
    for edge in chart.of(
        "column", "figure", "table", "dimension", "cond", "having", "number", "size", "dated", "ends"
    ):
        if edge.kind == "dated" and _says_how_often(edge):
            continue
        around = surroundings(chart, edge)
        for made in _ROLES[edge.kind](chart, edge):
            notes = [made.kind, f"{made.kind}:{made.tag}", *(made.kind + word for word in around)]
            prior = sum(_PRIORS.get(note, 0) for note in notes)
            notes += [f"{made.kind}:{made.tag}{word}" for word in around if word[0] != "&"]
            evidence = made.evidence + noted(*(() if made.kind in _PLAIN_ROLES else notes), prior=prior)
            score = edge.score + chart.weigh(evidence)
            edges.append(
                Edge(
                    edge.start,
                    edge.end,
                    made.kind,
                    made.value,
                    edge.head,
                    edge.evidence + evidence,
                    score,
                    made.tag,
                )
            )
    return edges


def _as_group(chart: ParseChart, group: Group, sort: str) -> Iterator[Made]:
    signs, context = chart.context.signs, chart.context
    yield Made("group", group, tag=sort)
    if sort in ("flow", "derived", "name") or (sort == "level" and group.bins):
        return
    if "rank" in signs and context.has("each"):
        yield Made("within", group, tag=sort)
    if "mean" in signs or context.has("each.per", "function.median"):
        yield Made("per", group, tag=sort)
    if ("rank" in signs or "test" in signs) and not group.bins and sort not in ("grade", "level"):
        yield Made("nested", group, tag=sort)
    if {"count", "多少", "share"} & set(signs) and (
        group.grain or ("test" in signs and not group.bins and sort not in ("flag", "level", "grade"))
    ):
        yield Made("counted", group, tag=sort)


def _of_column(chart: ParseChart, edge: Edge) -> Iterator[Made]:
    amount, table = edge.value, chart.table
    name, signs = amount.column, chart.context.signs
    sort = "implied" if edge.tag == "implied" else table.sort_of(name)
    if edge.tag == "things" and name == table.key:  # "pilots" asks for more than their ids
        yield from _of_table(chart, edge)
        return
    if edge.head.is_a("ask.which"):  # the product of "what sells best"
        yield Made("group", Group(column=name), tag=sort)
        return
    unit = names_a_period(edge.head) if edge.head.plural and edge.head.how != "written" else None
    if unit and table.date and sort in ("label", "entity", "name") and unit not in table.concept_of(name):
        return  # "days" are not the labels of "time of day"
    if table.date and "period" in table.concept_of(name) and _is_of_the_calendar(chart, edge):
        return
    if table.is_date(name) and _says_how_often(edge):
        return
    if table.is_date(name) and edge.head.how != "written" and names_rows_too(chart, edge):
        yield Made("date", name, noted("date:of the rows", prior=-1.5), sort)  # "orders" shows no order_date
        return
    if edge.tag != "aside" or "list" in signs or table.is_register:
        yield Made("shown", amount, tag=sort)
    if not _hides_a_cue(chart, edge):
        yield Made("mention", amount, tag=sort)
    is_ordered = table.is_measure(name) or table.sort_of(name) in ("date", "year")
    if "rank" in signs and (is_ordered or chart.context.has("sort", "direction")):
        yield Made("key", amount, tag=sort)
    after = chart.context.after(edge.end)
    if edge.head.how == "verb" and after.kind == "unit" and after.start <= edge.end + 1 and "count" in signs:
        return  # "how many trading days" are days
    is_an_adjective = (
        edge.head.participle
        and edge.head.how == "verb"
        and chart.context.after(edge.end).is_a("table", "unknown")
    )
    if table.is_measure(name) and not (
        is_an_adjective and chart.context.before(edge.start).is_a("of", "start", "is")
    ):
        concept = next(iter(table.concept_of(name)), "unknown" if name in table.sorts else "derived")
        usual = (f"amount:{amount.function}:{edge.head.how}", f"amount:{amount.function}:of {concept}")
        other = chart.amounts.by_function(amount, "mean" if amount.function == "sum" else "sum")
        is_averaged = "均" in edge.head.text or edge.head.text.lower().startswith(("average ", "avg "))
        says_how = is_averaged or "averaged" in read_header(name).marks
        is_turned = is_averaged and amount.function == "sum" and edge.head.how != "written"  # 场均篮板
        yield Made("amount", other if other and is_turned else amount, noted(*usual), sort)
        is_a_level = (
            amount.function == "mean" and concept not in ("unknown", "duration") and not amount.is_money
        )
        is_each = sort == "grade" or not {"unit_price", "unit_cost"}.isdisjoint(table.concept_of(name))
        is_for_one = is_each and amount.function == "mean" and "total" not in signs
        is_pay = amount.function == "mean" and "salary" in table.concept_of(name)
        is_named_so = edge.head.kind == "metric" and edge.head.how == "written"
        if other and not (
            says_how
            or is_for_one
            or (is_named_so and amount.function == "mean")
            or (amount.function == "sum" and "share" in signs)
            or (is_pay and "sides" in signs and "total" not in signs)  # who earns less
            or (is_a_level and not {"total", "how much", "多少", "count", "share"} & set(signs))
        ):
            # The card is seldom wrong about an amount that it knows, unless the request says so.
            signed = [f"other function:{amount.function}&{sign}" for sign in signs if sign != "terse"]
            notes = [f"other function:{amount.function}"] * (concept == "unknown")
            yield Made("amount", other, noted(*notes, *signed, prior=-3.2), sort)
    elif table.sort_of(name) in ("date", "year"):
        yield Made(
            "date",
            name,
            noted(f"date:first choice:{edge.head.column == name}", prior=-2 * (edge.head.column != name)),
            sort,
        )
    is_a_state = table.sort_of(name) == "flag" or (table.is_date(name) and edge.head.how != "written")
    is_loose = edge.head.how != "written" or (edge.head.plural and "distinct" not in signs)
    entity = table.card.entity_of(name)
    is_another = entity and ("distinct" in signs or entity.concept != table.card.row_concept)
    is_counted_by_rows = is_loose and names_rows_too(chart, edge) and not is_another
    is_a_noun = (
        edge.tag != "aside"
        and not is_counted_by_rows
        and edge.head.how != "verb"
        and not (edge.head.how == "part" and edge.head.score < 0.85 and sort == "name")
        and (edge.head.text.isascii() or len(edge.head.text) > 1 or not edge.head.weak)
    )
    header = read_header(name)
    # "No. of deaths" with ranges in it is text, and its different texts are no number of deaths.
    is_a_noun = is_a_noun and not ("counted" in header.marks and "distinct" not in signs)
    if is_a_noun and (not (table.is_measure(name) or is_a_state) or "distinct" in signs):
        counted = chart.amounts.count_of(name)
        yield Made("count", replace(counted, is_bare=False), tag=sort)
        if counted.key != chart.amounts.rows.key and name in table.labels and "distinct" not in signs:
            yield Made(
                "count",
                replace(chart.amounts.rows, is_bare=False),
                noted("count of rows by their name", prior=3.5 * chart.context.has("by", "each") - 0.5),
                sort,
            )
        if counted.key != chart.amounts.rows.key and name in table.facts and table.facts[name].missing:
            filled = chart.amounts.restricted(chart.amounts.rows, Where.filled(name))
            yield Made("count", filled, noted("count of filled", prior=-1.5), sort)
    if name in table.sorts and not (table.is_date(name) and edge.head.how in ("cut", "near")):
        # Customers are known by their names, if each has one of its own.
        label = entity.label if entity and (edge.tag == "things" or edge.head.how != "written") else None
        is_named = label and table.facts[label].distinct >= table.facts[name].distinct
        group = Group(
            column=label if label and is_named else name, bins=10 if table.is_continuous(name) else None
        )
        if group.bins and _is_commonest(chart, edge):
            yield from _as_group(chart, Group(column=name), "grade")
        size = "many" if table.facts[name].distinct > MANY else "few"
        for made in _as_group(chart, group, sort):
            is_a_day = made.kind != "group" and table.is_date(name)  # "the date with the most sales"
            if is_a_day and (edge.head.weak or (made.kind == "nested" and "rank" not in signs)):
                continue
            value = Group(column=name, grain="day") if is_a_day else group
            yield replace(made, value=value, evidence=noted(f"{made.kind}:{size} labels"))
        if table.is_date(name):
            yield Made(
                "group",
                Group(column=name, grain="day"),
                noted("each date", prior=0.5 - ("chart" in signs)),
                sort,
            )


def _is_of_the_calendar(chart: ParseChart, edge: Edge) -> bool:
    """Beside dates, "monthly" and "how many days" are not about a column of month names or of 1 to 31."""
    is_a_unit = names_a_period(edge.head) is not None
    is_counted = is_a_unit and chart.context.before(edge.start).is_a("function.count", "each.per")
    return not chart.table.is_date(edge.value.column) and (_says_how_often(edge) or is_counted)


def _says_how_often(edge: Edge) -> bool:
    """As "monthly" does, though it fits a column called "month"."""
    return recurrence_in([spelling_of(edge.head.text)]) is not None


def _hides_a_cue(chart: ParseChart, edge: Edge) -> bool:
    """占比 may name a column of rates, but is not done with by a mention of one."""
    words = (word for word in chart.context.words if (word.start, word.end) == (edge.start, edge.end))
    return edge.head.how != "written" and any(word.is_a(*CUES) for word in words)


def _is_commonest(chart: ParseChart, edge: Edge) -> bool:
    """ "The most common term" is one value, and no range of them."""
    word = chart.context.before(edge.start)
    return word.kind == "common" or (word.kind == "most" and word.value == "common")


def _of_figure(chart: ParseChart, edge: Edge) -> Iterator[Made]:
    yield Made("amount", edge.value, tag=edge.tag)
    own = edge.value.measures[0].where if edge.value.is_count else None
    if own and edge.tag == "metric":  # "active employees" are counted, or say whose salaries are meant
        yield Made("where", Where(tuple(own)), noted("count as its rows", prior=-1.5), "event")
    else:
        yield Made("mention", edge.value, tag="figure")


def _of_table(chart: ParseChart, edge: Edge) -> Iterator[Made]:
    before = chart.context.before(edge.start)
    if edge.head.score <= _GUESSED and _is_not_the_rows(chart, edge, before):
        return
    # In "loans that went to startups" and "taken on cards", it says which rows. "To borrowers" does not.
    is_second = any(other.head.score > 0.8 and other.end <= edge.start for other in chart.of("table"))
    is_anyone = edge.head.value in vocabulary("card")["parties"]
    picks = (before.is_a("is") and "count" in chart.context.signs) or counts_pieces(chart, edge.head)
    picks = picks or (not is_anyone and (is_second or before.is_a("in", "to")))
    if edge.head.how in ("other", "unnamed") and picks:
        return
    yield Made("mention", None, tag="rows")
    yield Made("count", replace(chart.amounts.rows, is_bare=False), tag="rows")
    if tally := _tally_of(chart, edge.head):
        yield Made("amount", chart.amounts.of_column(tally), noted("rows tallied", prior=4), "flow")
    if key := chart.table.card.counts:
        yield Made("group", Group(column=key), tag="entity")
    naming = key or next(
        filter(chart.table.is_unique, [*chart.table.labels, chart.table.key or "", *chart.table.sorts]),
        None,
    )
    if "rank" in chart.context.signs:
        yield Made("nested", Group(column=naming or ROW), noted(prior=-0.5), "rows")


def _is_not_the_rows(chart: ParseChart, noun: Edge, before: Span) -> bool:
    """A noun that the table does not know may be its rows, but not what they are split or ranked by."""
    table = chart.table
    kinds = [sense.concept for sense in senses(tokens(noun.head.text)) if sense.concept.kind == "entity"]
    # Customers and products take part in many orders, and so the top customer is not the top order.
    takes_part = (
        bool(kinds or noun.head.how == "title")
        and not any(map(is_record, kinds))
        and not table.is_register
        and (table.card.row_concept is None or listed(table.card.row_concept, "records"))
    )
    is_ranked = "rank" in chart.context.signs and "count" not in chart.context.signs
    splits = before.is_a("by", "each", "top", "ask.which") and not (any(map(is_record, kinds)) and is_ranked)
    splits = splits or (before.is_a("distinct") and not any(map(is_record, kinds)))
    return (splits and not table.is_register) or before.text.lower() == "with" or (takes_part and is_ranked)


def _tally_of(chart: ParseChart, noun: Span) -> str | None:
    """The column that counts these things, as "store count" and "number of stores" do stores."""
    if {"count", "多少"}.isdisjoint(chart.context.signs):
        return None
    people = chart.table.people_tallies or [*filter(None, [chart.table.lone_tally])]
    is_of_people = any(sense.concept.person for sense in senses(tokens(noun.text)))
    if len(people) == 1 and chart.table.card.is_summary and is_of_people:
        return people[0]
    stem = phrase_key(noun.text)
    return next((name for name, things in chart.table.tallies.items() if things.endswith(stem)), None)


def _of_dimension(chart: ParseChart, edge: Edge) -> Iterator[Made]:
    # The minutes of "over 45 minutes" and the hours of "half hours" split nothing.
    before, earlier = (chart.context.before(edge.start, back) for back in (1, 2))
    if not (before.kind == "number" and (before.tag == "percent" or earlier.is_a("compare", "than"))):
        yield from _as_group(chart, edge.value, edge.tag)
    yield Made("mention", None, tag=edge.tag)


def _of_condition(chart: ParseChart, edge: Edge) -> Iterator[Made]:
    where, signs = edge.value, chart.context.signs
    yield Made("where", where, tag=edge.tag)
    # "Growth in May, in percent" is not May's share.
    if "share" in signs and not (where.periods and chart.context.has("growth", "prior")):
        yield Made("part", where, tag=edge.tag)
        if not where.periods or chart.context.before(edge.start).is_a("share"):
            yield Made("whole", where, tag=edge.tag)
    if "sides" in signs and edge.tag not in ("values", "periods"):
        yield Made("side", where, tag=edge.tag)
    if edge.tag in ("values", "periods") and where.column is not None:
        is_either = any(w.kind == "or" and edge.start < w.start < edge.end for w in chart.context.words)
        if not is_either or chart.context.has("filler.respectively", "degree", "contrast", "versus"):
            yield Made("listed", where, tag=edge.tag)
    if edge.tag == "event":
        yield Made(
            "count", replace(chart.amounts.restricted(chart.amounts.rows, where), is_bare=False), tag="event"
        )
        if where.date:
            yield Made("date", where.date, tag="event")


def _of_number(chart: ParseChart, edge: Edge) -> Iterator[Made]:
    number, context = edge.head, chart.context
    is_compared = context.before(edge.start).is_a("compare", "than", "or") or context.after(edge.end).is_a(
        "bound"
    )
    is_a_piece = any(
        w.kind == "number" and w.start <= edge.start < w.end and w.text != number.text for w in context.words
    )
    # The second 100 of "100 or more (100 included)" only says it again.
    is_echo = any(
        w.kind == "number" and w.value == number.value and w.end < edge.start for w in context.words
    )
    is_compared = is_compared or (is_echo and not context.before(edge.start).is_a("top", "most", "place"))
    is_a_year = may_be_a_year(number.value) and not context.before(edge.start).is_a("top", "place", "random")
    if is_compared or is_a_piece or is_a_year or context.text[edge.end : edge.end + 1] in ("号", "日"):
        return
    is_share = number.tag == "percent" and 0 < number.value <= 1
    if is_share or (
        isinstance(number.value, int)
        and 0 < number.value <= 10_000
        and number.tag in ("", "count", "ordinal")
    ):
        yield Made(
            "limit",
            number,
            noted(f"limit:large:{number.value > 50}", prior=-2 * (number.value > 50)),
            number.tag,
        )


def _of_ends(chart: ParseChart, edge: Edge) -> Iterator[Made]:
    if "sides" in chart.context.signs:
        yield Made("ends", edge.value, noted(prior=1.5 * chart.context.has("growth", "difference")), edge.tag)


def _of_size(chart: ParseChart, edge: Edge) -> Iterator[Made]:
    if not chart.context.after(edge.end).is_a("most", "top") or chart.context.is_chinese:  # "second highest"
        yield Made("unit", edge.value, tag=edge.tag)


def _as_itself(role: str) -> Callable[[ParseChart, Edge], Iterator[Made]]:
    def made(chart: ParseChart, edge: Edge) -> Iterator[Made]:
        yield Made(role, edge.value, Evidence(), edge.tag)

    return made


_ROLES = {
    "column": _of_column,
    "figure": _of_figure,
    "table": _of_table,
    "dimension": _of_dimension,
    "cond": _of_condition,
    "number": _of_number,
    "having": _as_itself("having"),
    "size": _of_size,
    "dated": _as_itself("date"),
    "ends": _of_ends,
}
