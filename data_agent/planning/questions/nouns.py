"""Rules for what is talked about: compound nouns, quantities with units, and formulas."""

from dataclasses import replace

from data_agent.planning.linking import Option, Span
from data_agent.planning.linking.headers import header_index
from data_agent.planning.linking.lexicon import generic, prose, section
from data_agent.planning.linking.spans import SOFT, Match
from data_agent.planning.linking.text import header_words, phrase_key
from data_agent.planning.questions.scope import Rule, Scope, is_chinese
from data_agent.tables.query import Formula

_THINGS = ("product", "customer", "order", "employee", "supplier", "store")
_SIGNS = {"dash": "-", "times": "*", "axis": "*", "open": "(", "close": ")"}
_ARITHMETIC = ("operator", "dash", "times", "axis.x", "open", "close", "number", "column")


def _repeated(scope: Scope, m: Match) -> Span | None:
    """Two parts of one header, said apart: "release year of the song"."""
    a, b = m["a"], m["b"]
    shared = {option.column for option in a.options} & {option.column for option in b.options}
    exact = [span.column for span in (a, b) if span.options[0].score >= 0.97]
    if m.within("is") or not shared or not shared.issuperset(exact):
        return None
    joined = a.narrowed(shared.__contains__)
    return joined and m.make("column", tag=a.tag, options=joined.options, weak=a.weak and b.weak)


def _modifier(scope: Scope, m: Match) -> Span | None:
    """In "product category" and "order quantity", the first noun only says whose the second is."""
    first, second = m["a"], m["b"]
    plural = first.text.lower().endswith("s")
    if len(m.covered) > 2:
        return None
    if first.kind == "table":
        # In "which pilot earns most" and "one film released", the second word is a verb.
        acts = (m.follows("ask.which") and scope.is_measure(second)) or second.text.endswith("ed")
        return None if scope.chinese or plural or second.weak or acts else second
    if second.weak and scope.is_measure(first) == scope.is_measure(second) and first.tag != "things":
        return first  # "profit amount"
    if plural or (second.weak and scope.chinese):
        return None
    meaning = scope.dataset.column(first.column).meaning
    is_thing = first.tag == "things" or meaning in _THINGS or first.weak
    return (
        replace(second, weak=first.weak and second.weak)
        if is_thing and not scope.is_measure(first) and not scope.is_measure(second)
        else None
    )


def _name_of(scope: Scope, m: Match) -> Span | None:
    """ "the name of the country" is the country, even where the table has a Name of its own."""
    name, thing = m["name"], m["thing"]
    if thing.weak or scope.shape.is_continuous(thing.column) or scope.shape.is_date(thing.column):
        return None
    if phrase_key(name.text) in generic("keys") and m.within("of") and name.start < thing.start:
        return (
            None
            if scope.chinese or (scope.shape.is_text(thing.column) and scope.shape.is_unique(thing.column))
            else thing
        )
    if phrase_key(name.text) not in generic("naming") or not scope.shape.is_text(thing.column):
        return None
    fits = (
        m.within("of") and not scope.chinese if name.start < thing.start else not m.within("in", "is", "has")
    )
    return thing if fits and not scope.shape.is_key(thing.column) else None


def _goes_with(scope: Scope, m: Match) -> list[Span] | None:
    """ "do heavier parcels have a higher price" asks how two numbers are related."""
    scale = scope.shape.on_scale(m["a"].value)[0] if m["a"].value else ()
    first = m.get("x") or (replace(m["a"], kind="column", tag="", options=scale) if scale else None)
    if (
        not first
        or m.elsewhere("than", "number")
        or not scope.is_measure(first)
        or not scope.is_measure(m["y"])
    ):
        return None
    return [first, replace(m["b"], kind="relation"), m["y"]]


def _not_a_bound(scope: Scope, m: Match) -> list[Span] | None:
    """In "under 25 or over 65", "or over" starts a second comparison."""
    word = m["bound"]
    if scope.chinese or m["n"].kind != "number" or m.within("filler", "in", "has", "is"):
        return None
    joint = replace(word, kind=word.text.lower().split()[0], tag="")
    return [joint, replace(word, kind="compare", tag=word.tag[0]), m["n"]]


def _later_number(scope: Scope, m: Match) -> list[Span] | None:
    """ "a version later than 5"."""
    if m["n"].tag or not m.follows("column"):
        return None
    return [replace(m["edge"], kind="compare", tag="<" if m["edge"].tag == "before" else ">"), m["n"]]


def _origin_or_destination(scope: Scope, m: Match) -> list[Span] | None:
    """Where a label is in both such columns, "from" and "to" tell them apart."""
    word = m["word"]
    scale = (
        "source" if word.tag == "from" else "destination" if word.text.lower() in ("to", "into", "到") else ""
    )
    fitting = {option.column for option in scope.shape.on_scale(scale, ordered=False)[0]}
    value = m["v"].narrowed(fitting.__contains__)
    return [replace(word, kind="in"), value] if value and len(m["v"].options) > 1 else None


def _flag_after_count(scope: Scope, m: Match) -> list[Span] | None:
    """ "how many certified skills" counts skills, so the adjective moves behind its noun."""
    flag = m["flag"]
    if (
        len(m.covered) > 2
        or not m.follows("function.count")
        or not (scope.shape.is_flag(flag.column) and scope.shape.truth(flag.column))
    ):
        return None
    return [m["x"], replace(flag, kind="is"), flag]


def _in_bands(scope: Scope, m: Match) -> list[Span] | None:
    """ "age group"."""
    noun = m["word"].text.lower() in ("group", "groups") and len(m.covered) == 2
    return [m["c"], replace(m["word"], kind="bins", tag="")] if noun and scope.is_measure(m["c"]) else None


def _all_of_them(scope: Scope, m: Match) -> Span | None:
    """ "the four regions" says no more than "the regions"."""
    column = m["c"]
    whole = not scope.is_measure(column) and m["n"].value == scope.shape.facts[column.column].distinct
    return column if whole and not m.elsewhere("most", "top", "compare", "place", "random") else None


def _best_chart(scope: Scope, m: Match) -> Span | None:
    """ "the best chart" ranks nothing."""
    about_chart = m["w"].value == "quality" and not m.precedes("column", "table", "number")
    return m["chart"] if about_chart else None


def _one_table(scope: Scope, m: Match) -> Span | None:
    return None if m.within("in", "has", "is") else m["a"] if m["b"].weak else m["b"]


def _with_money(scope: Scope, m: Match) -> Span:
    return m.make("number", m["n"].value, "money", options=scope.money())


def _with_unit(scope: Scope, m: Match) -> Span | None:
    """ "5 kg" points at a column in kg. A unit that the column is not in is left unread."""
    if len(m.covered) > 2 or m["n"].tag:
        return None
    words, index = header_words(m["unit"].text), header_index(scope.dataset)
    measures = [name for name in scope.dataset.names if scope.shape.is_measure(name)]
    stated = [
        name
        for name in measures
        if words
        and phrase_key(m["unit"].text) in phrase_key(f"{name} {scope.dataset.column(name).unit or ''}")
        and (is_chinese(m["unit"]) or len(words[0]) > 3 or words[0] in index.headers[name].atoms)
    ]
    if stated:
        return m.make("number", m["n"].value, options=tuple(map(Option, stated)))
    if phrase_key(m["unit"].text) in prose("units"):
        bare = tuple(Option(name, 0.5) for name in measures if not index.headers[name].unit)
        return m.make("number", m["n"].value, "measured", options=bare) if bare else None
    return None


def in_units_of(scope: Scope, name: str, number: Span) -> int | float:
    """20% is 0.2 or 20, and 3亿 is 3 or 300,000,000, as the column has it."""
    if name not in scope.shape.position or not scope.shape.is_number(name):
        return number.value
    column, greatest = scope.dataset.column(name), scope.shape.facts[name].max or 0
    if number.tag == "percent":
        return round(number.value * 100, 10) if greatest > 1.5 and column.unit != "%" else number.value
    if (column.unit == "%" or column.meaning in ("discount", "rate")) and greatest <= 1 < number.value <= 100:
        return number.value / 100
    header, multipliers = header_index(scope.dataset).headers[name], dict(section("multipliers"))
    said = any(word in multipliers for word in header_words(number.text))
    scale = 1
    for atom in (header.atoms[at] for at in sorted(header.unit)):
        if atom not in multipliers or (len(atom) == 1 and atom.isascii()):
            break
        scale *= multipliers[atom]
    return number.value / scale if said and scale >= 10_000 and number.value > greatest else number.value


def _ratio(scope: Scope, m: Match) -> list[Span] | None:
    a, b = scope.numeric(m["a"]), scope.numeric(m["b"])
    if not a or not b:
        return None
    sign = Span("operator", "/", text="/", start=a.end, end=b.start)
    return [a, sign, b]


def _formula(scope: Scope, spans: list[Span]) -> Span | None:
    """One span for "quantity * (1 - discount)", if that is exactly what these spans are."""
    depth, wants_operand = 0, True
    for span in spans:
        if span.kind in ("open", "close"):
            depth += 1 if span.kind == "open" else -1
            fits = depth >= 0 and wants_operand == (span.kind == "open")
        else:
            is_operand = span.kind == "number" or scope.numeric(span) is not None
            fits = is_operand == wants_operand and (is_operand or span.kind != "column")
            wants_operand = not is_operand
        if not fits:
            return None
    signs = [span for span in spans if span.kind not in ("number", "column", "open", "close")]
    if depth or wants_operand or not signs or not any(span.kind == "column" for span in spans):
        return None
    parts = []
    for span in spans:
        operand = scope.numeric(span)
        sign = _SIGNS.get(span.kind, span.tag)
        parts.append(
            f"`{scope.pick(operand)}`" if operand else repr(span.value) if span.kind == "number" else sign
        )
    expression = " ".join(parts).replace("( ", "(").replace(" )", ")")
    name = spans[0].text if spans[0].tag == "term" == spans[-1].tag else expression.replace("`", "")
    name += " (computed)" * (name in scope.shape.position)
    scope.derived[name] = Formula(name=name, expression=expression)
    return replace(scope.column(name, spans[0]), text=name, end=spans[-1].end)


def join_formulas(scope: Scope, spans: list[Span]) -> None:
    if any(span.is_a("operator", "dash", "times", "axis.x") for span in spans):
        for start in range(len(spans)):
            end = start
            while end < min(len(spans), start + 40) and spans[end].is_a(*_ARITHMETIC, "filler"):
                end += 1
            for stop in range(end, start + 2, -1):
                run = [span for span in spans[start:stop] if span.kind not in SOFT]
                if len(run) > 2 and run[0] is spans[start] and (formula := _formula(scope, run)):
                    spans[start:stop] = [formula]
                    break
    # Brackets and dashes that are not arithmetic are only punctuation.
    spans[:] = [
        replace(span, kind="filler") if span.is_a("open", "close", "dash") else span for span in spans
    ]


NOUN_RULES: list[Rule] = [
    ("a:column b:column", _repeated),
    ("name:column thing:column", _name_of),
    ("thing:column name:column", _name_of),
    ("a:degree|compare x:column? table? b:degree|compare y:column", _goes_with),
    ("a:table b:table", _one_table),
    ("a:table|column b:column", _modifier),
    ("edge:edge.before|edge.after n:number", _later_number),
    ("word:in|to v:value", _origin_or_destination),
    ("flag:column x:column|table", _flag_after_count),
    ("bound:bound n:number", _not_a_bound),
    ("c:column word:by.split", _in_bands),
    (
        "word:ask.which|each c:column",
        lambda scope, m: [m["word"], replace(m["c"], weak=False)] if len(m.covered) == 2 else None,
    ),
    ("n:number c:column", _all_of_them),
    (
        "number chart:chart",
        lambda scope, m: m["chart"] if len(m.covered) == 2 and not m.follows("top") else None,
    ),
    ("chart:chart.any w:most", _best_chart),
    ("w:most chart:chart.any", _best_chart),
    ("d:details", lambda scope, m: m["d"].other if m["d"].other and m["d"].other.kind == "column" else None),
    ("money n:number", _with_money),
    ("n:number money", _with_money),
    ("n:number unit:unknown|unit|by", _with_unit),
    ("ratio a:column to|and|versus|between b:column", _ratio),
    ("a:column to|and|versus b:column ratio", _ratio),
    ("a:column each.per b:column", lambda scope, m: _ratio(scope, m) if _is_total(scope, m["b"]) else None),
]


def _is_total(scope: Scope, span: Span) -> bool:
    """ "revenue per unit" divides, while "revenue per rating" groups."""
    return scope.is_measure(span) and scope.shape.is_flow(span.column) and not scope.draws
