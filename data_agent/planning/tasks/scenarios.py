"""What-ifs and the cost of discounts, worked out from the formula that the data itself follows."""

from itertools import combinations

import numpy as np

from data_agent.language import say
from data_agent.planning.grammar.arithmetic import is_fraction
from data_agent.planning.tasks.calls import Call, as_json, call
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.draft import PlanDraft
from data_agent.planning.tasks.phrases import is_word
from data_agent.planning.tasks.verb import Verb
from data_agent.planning.tasks.words import Words, variant
from data_agent.tables.column_roles import is_money
from data_agent.tables.dataset import Dataset
from data_agent.tables.formulas.expression import as_typed
from data_agent.tables.profile import profile, sample
from data_agent.tables.query.spec import Formula, Measure, Query
from data_agent.tables.roles import default_function, main_measure, ranked_measures

_MOST_FACTORS, _MOST_MEASURES = 3, 12
_HOLDS_FOR = 0.98  # of rows: a few typing slips do not unmake a formula


def _factor(dataset: Dataset, name: str) -> str:
    """A column's part in a product, with {} for the column. A discount is taken off."""
    if dataset.column(name).meaning != "discount" or (profile(dataset)[name].max or 0) > 100:
        return "{}"
    return "(1 - {})" if is_fraction(dataset, name) else "(1 - {} / 100)"


def _factors(words: Words, target: str, needed: str) -> list[str]:
    """Columns, `needed` among them, whose product is `target` in the data itself."""
    dataset = words.dataset
    others = [c.name for c in ranked_measures(dataset)[:_MOST_MEASURES] if c.name not in (target, needed)]
    rows = sample(dataset)[[target, needed, *others]].astype(float)
    parts = {"{}": lambda x: x, "(1 - {})": lambda x: 1 - x, "(1 - {} / 100)": lambda x: 1 - x / 100}
    for size in range(1, _MOST_FACTORS):
        for rest in combinations(others, size):
            names = [*rest, needed]
            known = rows[[target, *names]].dropna()
            product = np.prod([parts[_factor(dataset, name)](known[name]) for name in names], axis=0)
            if len(known) and np.isclose(product, known[target], rtol=1e-3, atol=0.011).mean() >= _HOLDS_FOR:
                return [name for name in dataset.names if name in names]
    regress = say("tasks.ask_regression", words.language, target=target, column=needed)
    raise words.unclear("no_formula", [regress], target=target, column=needed)


def _product(dataset: Dataset, names: list[str], changed: dict[str, str]) -> str:
    return " * ".join(_factor(dataset, name).format(changed.get(name, as_typed(name))) for name in names)


def _scenario(words: Words, lever: str, new: str, target: str) -> tuple[str, str]:
    """The target in each row once `lever` is `new`, and the assumption that it rests on."""
    dataset = words.dataset
    if lever == target:
        return new, ""
    names = _factors(words, target, lever)
    before, after = _product(dataset, names, {}), _product(dataset, names, {lever: f"({new})"})
    formula = f"{target} = {before}".replace("`", "").replace("*", "×")
    # Adding the difference keeps each row's own rounding, so rows that the change misses stay as they are.
    return f"{as_typed(target)} + coalesce({after} - {before}, 0)", say(
        "tasks.assumes", words.language, formula=formula
    )


def _lever_expression(words: Words, lever: str) -> str:
    moves = {variant(span) for span in words.take("move")}
    numbers, column = words.take("number"), as_typed(lever)
    lead = [span for span in words.linked if numbers and span.end <= numbers[0].start][-1:]
    is_a_step = any(is_word(span.text, "by_so_much") for span in lead)
    if is_a_step and not moves & {"up", "down"}:  # "changed by 5" does not say which way
        raise words.unclear("what_if_how")
    to_level = (bool(words.take("to")) and not is_a_step) or not moves & {"up", "down"}
    points = bool(words.take("points"))
    if not numbers and len(moves) == 1 and moves <= {"double", "half", "none"}:
        return {"double": f"{column} * 2", "half": f"{column} / 2", "none": f"{column} * 0"}[moves.pop()]
    if len(numbers) != 1 or moves & {"double", "half", "none"} or moves >= {"up", "down"}:
        raise words.unclear("what_if_how")
    number, percent = numbers[0].value, numbers[0].tag == "percent"
    meaning = words.dataset.column(lever).meaning
    is_rate = meaning in ("discount", "rate")
    if not to_level and percent and not points:
        return f"{column} * (1 {'+' if 'up' in moves else '-'} {number})"
    if percent and not is_rate:
        raise words.unclear("what_if_how")
    if is_rate and (percent or points):
        number = (number if percent else number / 100) * (1 if is_fraction(words.dataset, lever) else 100)
    if not to_level:
        moved = f"{column} {'+' if 'up' in moves else '-'} {number:.12g}"
        # A row with no discount has none to cut. Its price is not raised in its place.
        return f"max({moved}, 0)" if "down" in moves and meaning == "discount" else moved
    if limit := moves & {"cap", "floor"}:
        return f"{'min' if 'cap' in limit else 'max'}({column}, {number:.12g})"
    return f"{column} * 0 + {number:.12g}"  # a gap stays a gap


def _main(words: Words) -> str:
    column = main_measure(words.dataset)
    if column is None:
        raise words.unclear("needs_measure")
    return column.name


def _affected(words: Words, lever: str) -> str:
    """The main measure, unless the lever is itself an amount of money."""
    column = words.dataset.column(lever)
    return lever if column.nature == "flow" and is_money(column) else _main(words)


def read_what_if(clause: Clause, draft: PlanDraft) -> list[Call]:
    words = WHAT_IF.words(clause)
    measures = [span for span in words.find("column") if words.dataset.column(span.column).role == "measure"]
    moves = words.find("move", "number")
    if not measures or not moves:
        raise words.unclear("what_if_how")
    nearest = min(
        measures, key=lambda span: min(abs(span.start - moves[0].end), abs(span.end - moves[0].start))
    )
    lever = words.column_of(nearest)
    targets = list(dict.fromkeys(span.column for span in measures if span.column != lever))
    if len(targets) > 1:
        raise words.unclear("what_if_how")
    target = targets[0] if targets else _affected(words, lever)
    new = _lever_expression(words, lever)
    words.drop(*measures, *words.find("function.sum", "growth"))
    reading = words.read("filters", "periods", "groups", "grain")
    scenario, assumption = _scenario(words, lever, new, target)
    names = {
        key: say(f"tasks.{key}", words.language, name=target)
        for key in ("actual", "scenario", "gap", "in_rows")
    }
    function = default_function(words.dataset.column(target))
    query = Query(
        derive=[Formula(name=names["in_rows"], expression=scenario)],
        filters=reading.all_filters,
        groups=reading.groups,
        measures=[
            Measure(function=function, column=target, name=names["actual"]),
            Measure(function=function, column=names["in_rows"], name=names["scenario"]),
        ],
        formulas=[Formula(name=names["gap"], expression=f"`{names['scenario']}` - `{names['actual']}`")],
    )
    return [Call("query", {"query": as_json(query)}, assumes=assumption)]


def read_given_away(clause: Clause, draft: PlanDraft) -> list[Call]:
    """A discount held as a rate has a cost only through the prices that it was taken from."""
    words = GIVEN_AWAY.words(clause)
    rates = [c.name for c in words.dataset.columns if c.meaning == "discount" and c.role == "measure"]
    if not rates:
        raise words.unclear("no_discount")
    target = _main(words)
    words.drop(
        *(span for span in words.find("column") if span.column in (*rates, target)),
        *words.find("function.sum"),
    )
    reading = words.read("filters", "periods", "groups", "grain")
    column, derive = rates[0], []
    if words.dataset.column(column).nature != "flow":
        full_price = _product(
            words.dataset, [name for name in _factors(words, target, column) if name != column], {}
        )
        column = say("tasks.given_away", words.language)
        derive = [Formula(name=column, expression=f"{full_price} - {as_typed(target)}")]
    total = Measure(function="sum", column=column)
    query = Query(derive=derive, filters=reading.all_filters, groups=reading.groups, measures=[total])
    return [call("query", query=query)]


WHAT_IF = Verb("what_if", read_what_if, ("what_if", "would", "cap"), ("what_if",), insists=True)
GIVEN_AWAY = Verb("given_away", read_given_away, ("given_away",))
