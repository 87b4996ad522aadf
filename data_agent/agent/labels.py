"""Keep an edited query's labels true: a name that was given to one figure must not stay on another."""

from typing import Any

from pydantic import ValidationError

from data_agent.core.plan import Step
from data_agent.language import Language, say
from data_agent.tables.formulas.expression import renamed as renamed_in_formula
from data_agent.tables.formulas.expression import with_names_replaced
from data_agent.tables.query.conditions import tests_in
from data_agent.tables.query.spec import BEFORE, CHANGE, GROWTH, Group, Measure, Query, Window
from data_agent.tables.wording.describe import describe_measure

_NAME_RESULTS = ("windows", "having", "sort", "per", "arrange", "summarize", "select", "pivot")
_REFERENCES = ("column", "other_column", "of", "within", "any_of")


def relabelled(before: Step, after: Step, language: Language) -> Step:
    """`after`, with the names of changed figures made anew, and all that refers to them following."""
    try:
        old, new = (Query.model_validate(step.args.get("query")) for step in (before, after))
    except ValidationError:  # no query, or one that is refused when the plan is checked
        return after
    if old == new:
        return after
    query = _relabelled(old, new, language).written()
    return after.model_copy(update={"args": after.args | {"query": query}})


def renamed(query: Query, names: dict[str, str]) -> Query:
    """The query, with each mention of these columns of its result changed."""
    fields = query.model_dump()
    fields |= {name: _follow(fields[name], names) for name in _NAME_RESULTS}
    for formula in fields["formulas"]:
        formula["expression"] = renamed_in_formula(formula["expression"], names)
    return Query.model_validate(fields)


def _relabelled(old: Query, new: Query, language: Language) -> Query:
    names: dict[str, str] = {}
    measures, groups = list(new.measures), list(new.groups)
    for at, was in _edited(old.measures, new.measures):
        if was.name and measures[at].name == was.name:
            name = _measure_name(measures[at], language)
            name += f" {at + 1}" * any(name == other.label for other in measures if other is not measures[at])
            measures[at] = measures[at].model_copy(update={"name": name})
        names |= labels_after(was.label, measures[at].label)
    for at, was in _edited(old.groups, new.groups):
        if groups[at].name == was.name:
            groups[at] = groups[at].model_copy(update={"name": None})
        names[was.label] = groups[at].label
    query = renamed(new.model_copy(update={"measures": measures, "groups": groups}), names)
    return _with_derived_names(old, query, names, language)


def _with_derived_names(old: Query, query: Query, names: dict[str, str], language: Language) -> Query:
    """A formula or a window over a changed figure is called by what it computes."""
    changed = set(names.values())
    titles = {measure.label: describe_measure(measure, language) for measure in query.measures}
    for at in range(len(query.formulas)):
        formula = query.formulas[at]
        is_kept = any(formula.name == was.name for was in old.formulas)
        if is_kept and any(_mentions(formula.expression, name) for name in changed):
            name = with_names_replaced(formula.expression, lambda label: titles.get(label, label))
            formulas = list(query.formulas)
            formulas[at] = formula.model_copy(update={"name": name})
            query = renamed(query.model_copy(update={"formulas": formulas}), {formula.name: name})
            changed.add(name)
    for at, was in _edited(old.windows, query.windows):
        windows = list(query.windows)
        if windows[at].name == was.name:
            windows[at] = windows[at].model_copy(update={"name": None})
        query = renamed(query.model_copy(update={"windows": windows}), {was.label: windows[at].label})
    return query


def labels_after(old: str, new: str) -> dict[str, str]:
    """A measure's label, and those of the columns that a comparison adds for it."""
    return {old + suffix: new + suffix for suffix in ("", BEFORE, CHANGE, GROWTH)}


def _edited(old: list[Any], new: list[Any]) -> list[tuple[int, Measure | Group | Window]]:
    """The parts that were changed where they stand, each with its earlier self."""
    if len(old) != len(new):
        return [
            (at, was) for at, now in enumerate(new) for was in old if was != now and was.label == now.label
        ]
    return [(at, was) for at, was in enumerate(old) if was not in new and new[at] not in old]


def _measure_name(measure: Measure, language: Language) -> str:
    name = describe_measure(measure.model_copy(update={"name": None}), language)
    tests = [
        str(test.value)
        if test.op == "==" and isinstance(test.value, str) and not test.negate
        else say("agent.chosen_by", language, column=test.column)
        for test in tests_in(measure.where)
    ]
    return f"{name} ({', '.join(tests)})".replace("`", "'") if tests else name


def _mentions(expression: str, name: str) -> bool:
    return renamed_in_formula(expression, {name: f"{name}?"}) != expression


def _follow(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _follow(item, names) if key in _REFERENCES else item for key, item in value.items()}
    if isinstance(value, list):
        return [_follow(item, names) for item in value]
    return names.get(value, value)
