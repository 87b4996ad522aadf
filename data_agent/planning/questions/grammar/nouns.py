"""What is talked about: compound nouns, and numbers with their units."""

from dataclasses import replace

from data_agent.planning.linking import Option
from data_agent.planning.linking.headers import header_index
from data_agent.planning.linking.lexicon import generic, prose, unit_sizes
from data_agent.planning.linking.spans import Match
from data_agent.planning.linking.text import header_words, key_of, phrase_key
from data_agent.planning.questions.grammar.rules import Made, Stage
from data_agent.planning.questions.scope import MANY, Scope, is_chinese

NOUNS = Stage()
_THINGS = ("product", "customer", "order", "employee", "supplier", "store")
_WHOLE_HEADER = 0.97


@NOUNS.rule("a:column b:column", never_across="is")
def _header_in_two_parts(scope: Scope, m: Match) -> Made:
    """As in "release year of the song", for song_release_year."""
    a, b = m["a"], m["b"]
    shared = set(a.columns) & set(b.columns)
    if not shared.issuperset(span.column for span in (a, b) if span.options[0].score >= _WHOLE_HEADER):
        return None
    joined = a.narrowed(shared.__contains__)
    return joined and m.make("column", tag=a.tag, options=joined.options, weak=a.weak and b.weak)


@NOUNS.rule("a:column joint:and b:column", language="en", never_across="of in is has")
def _shared_owner(scope: Scope, m: Match) -> Made:
    """In "the name and year of the song" both are the song's, where there is a song_name."""
    words = m["b"].text.lower().split()
    if "of" not in words[1:-1]:
        return None
    owned = header_index(scope.dataset).find(f"{words[-1]} {m['a'].text}", _WHOLE_HEADER)
    return [scope.column(owned[0].column, m["a"]), m["joint"], m["b"]] if owned else None


@NOUNS.rule("name:column of thing:column", language="en")
@NOUNS.rule("thing:column name:column", never_across="in is has")
def _name_of(scope: Scope, m: Match) -> Made:
    """The "name of the country" is the country, even where the table has a Name of its own."""
    word, thing, shape = phrase_key(m["name"].text), m["thing"], scope.shape
    if thing.weak or shape.is_continuous(thing.column) or shape.is_date(thing.column):
        return None
    if word in generic("keys") and m["name"].start < thing.start:
        return None if shape.is_text(thing.column) and shape.is_unique(thing.column) else thing
    is_name = word in generic("naming") and shape.is_text(thing.column) and not shape.is_key(thing.column)
    return thing if is_name else None


@NOUNS.rule("word:unknown|filler.neutral|column of c:column", language="en")
def _kinds_of(scope: Scope, m: Match) -> Made:
    """ "Types of fuel" are the fuels, unless a column holds types."""
    word, name, shape = m["word"], m["c"].column, scope.shape
    if phrase_key(word.text) not in prose("kinds") or (word.options and not shape.is_key(word.column)):
        return None
    is_category = shape.facts[name].distinct <= MANY and not (shape.is_key(name) or name in shape.labels)
    if not is_category or not m.follows("function.count", "each", "by", "distinct"):
        return None
    return (
        [replace(word, kind="distinct", tag="", options=()), m["c"]]
        if m.follows("function.count")
        else m["c"]
    )


@NOUNS.rule(
    "a:degree|compare x:column? table|function.count? function.mean|relation? b:degree|compare y:column"
)
def _goes_with(scope: Scope, m: Match) -> Made:
    """ "Do heavier parcels have a higher price?" asks how two numbers are related."""
    scale = scope.shape.on_scale(m["a"].value)[0]
    first = m.get("x") or (replace(m["a"], kind="column", tag="", options=scale) if scale else None)
    if not first or m.elsewhere("than", "number") or not all(map(scope.is_measure, (first, m["y"]))):
        return None
    return [first, replace(m["b"], kind="relation"), m["y"]]


@NOUNS.rule("word:degree when:time|every")
def _changes_over_time(scope: Scope, m: Match) -> Made:
    """ "Have they got heavier over the years?" asks for weight by year."""
    options = scope.shape.on_scale(m["word"].value)[0]
    return [replace(m["word"], kind="column", tag="", options=options), m["when"]] if options else None


@NOUNS.rule("word:table")
def _as_a_verb(scope: Scope, m: Match) -> Made:
    """The "ordered" of "most units ever ordered" does not ask for orders."""
    return m.make("filler") if m["word"].participle else None


@NOUNS.rule("n:number plus:operator.+")
def _or_more(scope: Scope, m: Match) -> Made:
    """As in "5+ units"."""
    number, plus = m["n"], m["plus"]
    is_suffix = plus.start == number.end and not (
        m.after and m.after[0].start == plus.end and not scope.chinese
    )
    return [number, replace(plus, kind="bound", tag=">=")] if is_suffix else None


@NOUNS.rule("a:table b:table", never_across="in is has")
def _one_table(scope: Scope, m: Match) -> Made:
    return m["a"] if m["b"].weak else m["b"]


@NOUNS.rule("a:table b:column", language="en")
def _column_of_rows(scope: Scope, m: Match) -> Made:
    """In "order quantity", the first noun only says whose. In "which pilot earns most", it is the subject."""
    column = m["b"]
    is_verb = column.weak or column.participle or (m.follows("ask.which") and scope.is_measure(column))
    return column if m.tight and not m["a"].plural and not is_verb else None


@NOUNS.rule("a:column b:column")
def _compound(scope: Scope, m: Match) -> Made:
    """ "Profit amount" is the profit, and "product category" is the category."""
    first, second = m["a"], m["b"]
    if not m.tight or scope.is_measure(first) != scope.is_measure(second):
        return None
    if second.weak and first.tag != "things":
        return first
    if scope.is_measure(first) or first.plural or (second.weak and scope.chinese):
        return None
    is_thing = first.tag == "things" or first.weak or scope.dataset.column(first.column).meaning in _THINGS
    return replace(second, weak=first.weak and second.weak) if is_thing else None


@NOUNS.rule("flag:column x:column|table")
def _flag_after_count(scope: Scope, m: Match) -> Made:
    """ "How many certified skills" counts skills, so the adjective moves behind its noun."""
    if m.tight and m.follows("function.count") and scope.shape.is_flag(m["flag"].column):
        return [m["x"], replace(m["flag"], kind="is"), m["flag"]]
    return None


@NOUNS.rule("word:ask.which|each c:column")
def _asked_for(scope: Scope, m: Match) -> Made:
    """After "which" or "each", even a doubtful match is meant as a column."""
    return [m["word"], replace(m["c"], weak=False)] if m.tight else None


@NOUNS.rule("word:each has|is|ask.amount|function.count", language="zh")
def _respectively(scope: Scope, m: Match) -> Made:
    """As in 男女各有多少."""
    if not m.tight:
        return None
    scope.respectively = True
    return m.covered[1]


@NOUNS.rule("word:sort.rank rest:most|ask.amount")
def _rank_column(scope: Scope, m: Match) -> Made:
    """In 排名最高, the ranking is a column."""
    column = m["word"].other
    return [column, m["rest"]] if column and column.kind == "column" else None


@NOUNS.rule("word:details")
def _details_column(scope: Scope, m: Match) -> Made:
    column = m["word"].other
    return column if column and column.kind == "column" else None


@NOUNS.rule("c:column word:group_noun")
def _in_bands(scope: Scope, m: Match) -> Made:
    """As in "age group"."""
    return [m["c"], replace(m["word"], kind="bins")] if m.tight and scope.is_measure(m["c"]) else None


@NOUNS.rule("c:column bins.|group_noun")
def _already_in_bands(scope: Scope, m: Match) -> Made:
    return m["c"] if m.tight and scope.shape.is_text(m["c"].column) else None


@NOUNS.rule("word:in.from|towards v:value")
def _origin_or_destination(scope: Scope, m: Match) -> Made:
    """Where a label is in both such columns, "from" and "to" tell them apart."""
    options = scope.shape.on_scale("source" if m["word"].tag == "from" else "destination", ordered=False)[0]
    value = m["v"].narrowed({option.column for option in options}.__contains__)
    return [replace(m["word"], kind="in"), value] if value and len(m["v"].options) > 1 else None


@NOUNS.rule("edge:edge.before|edge.after n:number")
def _later_number(scope: Scope, m: Match) -> Made:
    """As in "a version later than 5"."""
    if m["n"].tag or not m.follows("column"):
        return None
    return [replace(m["edge"], kind="compare", tag="<" if m["edge"].tag == "before" else ">"), m["n"]]


@NOUNS.rule("bound:bound n:number", language="en", never_across="filler in is has period")
def _second_comparison(scope: Scope, m: Match) -> Made:
    """In "under 25 or over 65", "or over" starts a comparison and does not end one."""
    word = m["bound"]
    joint = replace(word, kind=word.text.lower().split()[0], tag="")
    return [joint, replace(word, kind="compare", tag=word.tag[0]), m["n"]]


@NOUNS.rule("n:number c:column")
def _all_of_them(scope: Scope, m: Match) -> Made:
    """ "The four regions" says no more than "the regions"."""
    if scope.is_measure(m["c"]) or m.elsewhere("most", "top", "compare", "place", "random"):
        return None
    return m["c"] if m["n"].value == scope.shape.facts[m["c"].column].distinct else None


@NOUNS.rule("number chart:chart", never_across="filler")
def _several_charts(scope: Scope, m: Match) -> Made:
    return m["chart"] if m.tight and not m.follows("top") else None


@NOUNS.rule("chart:chart.any word:most", "word:most chart:chart.any")
def _best_chart(scope: Scope, m: Match) -> Made:
    """ "The best chart" ranks nothing."""
    return (
        m["chart"] if m["word"].value == "quality" and not m.precedes("column", "table", "number") else None
    )


@NOUNS.rule("money n:number", "n:number money")
def _amount_of_money(scope: Scope, m: Match) -> Made:
    return m.make("number", m["n"].value, "money", options=scope.money())


@NOUNS.rule("n:number unit:unknown|unit|number.ordinal|function.min")
def _in_other_unit(scope: Scope, m: Match) -> Made:
    """ "2 seconds" is 2000 in a column of milliseconds."""
    dimension, size = unit_sizes().get(phrase_key(m["unit"].text), ("", 1))
    if not dimension or not m.tight or m["n"].tag:
        return None
    found: dict[int, list[Option]] = {}
    for name, header in header_index(scope.dataset).headers.items():
        stated = key_of(header.atoms[at] for at in sorted(header.unit)) or key_of(header.atoms[-1:])
        if name and scope.shape.is_measure(name) and unit_sizes().get(stated, ("", 1))[0] == dimension:
            found.setdefault(unit_sizes()[stated][1], []).append(Option(name))
    if len(found) != 1 or size in found:
        return None
    ((own_size, options),) = found.items()
    return m.make("number", m["n"].value * size / own_size, "measured", options=tuple(options))


@NOUNS.rule("n:number unit:unknown|unit|by")
def _measurement(scope: Scope, m: Match) -> Made:
    """ "5 kg" points at a column in kg. A unit that the column is not in is left unread."""
    words, unit = header_words(m["unit"].text), phrase_key(m["unit"].text)
    if not m.tight or m["n"].tag or not words or m.precedes("window"):
        return None
    headers = header_index(scope.dataset).headers
    measures = list(filter(scope.shape.is_measure, scope.dataset.names))

    def is_in_unit(name: str) -> bool:
        stated = f"{name} {scope.dataset.column(name).unit or ''}"
        is_letter = not is_chinese(m["unit"]) and len(words[0]) <= 3  # the "m" of "amount" is no unit
        return words[0] in header_words(stated) if is_letter else unit in phrase_key(stated)

    if stated := tuple(map(Option, filter(is_in_unit, measures))):
        return m.make("number", m["n"].value, options=stated)
    unstated = tuple(Option(name, 0.5) for name in measures if not headers[name].unit)
    if unstated and unit in prose("units"):
        return m.make("number", m["n"].value, "measured", options=unstated)
    return None
