"""Random values of any Spec, from its annotations, that mostly name the awkward table's columns."""

from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin

from awkward import awkward_frame
from pydantic import BaseModel

COLUMNS = [*awkward_frame().columns, "day", "day", "region", "region", "revenue", "revenue", "revenue"]
_RESULTS = ["count", "sum of revenue", "x", "y", "region", "day"]
_DATES = [
    "2024",
    "2025-03",
    "2024-02-29",
    "2025-06-01T10:30",
    "2025-12-31",
    "2031",
    "0001-01-01",
    "9999-12-31",
]
_FORMULAS = ["revenue - profit", "profit / quantity", "count * 2", "x / y", "quantity > 2", "1", "'a'", "day"]
_METHODS = "pearson spearman kendall iqr zscore welch anova month weekday hour cohort price_volume_mix linear"
_TEXTS = {
    **dict.fromkeys(["value", "values", "min", "max"], ("North", "茶", "", "5", "(", "%", *_DATES)),
    **dict.fromkeys(["start", "end"], _DATES),
    **dict.fromkeys(["expression", "formula"], _FORMULAS),
    **dict.fromkeys(["of", "within", "per", "select", "pivot", "color", "facet"], _RESULTS * 6 + COLUMNS),
    "name": ["x", "y"] * 6 + ["", "count", "region", "day", "__row__", "a.b", 'a"b', "*"],
    "method": _METHODS.split(),
}
_NUMBERS = {
    int: [0, 1, 1, 2, 3, 7, 12, 200, 1000, 10**5, 10**30, -1],
    float: [0.2, 0.5, 3, 50, 0, -1, 1e-300, 1e300],
}


def random_value(rng, kind, field=""):
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Literal:
        return rng.choice(inner)
    if origin in (Union, UnionType):
        return random_value(rng, rng.choice([one for one in inner if one is not NoneType]), field)
    if origin is list:
        return [random_value(rng, inner[0], field) for _ in range(rng.choice([1, 1, 1, 2, 2, 3]))]
    if origin is dict:
        return {rng.choice(COLUMNS): random_value(rng, inner[1], "name")}
    if issubclass(kind, BaseModel):
        fields = kind.model_fields
        return {
            name: random_value(rng, spec.annotation, name)
            for name, spec in fields.items()
            if spec.is_required() or rng.random() < min(0.3, 1.5 / len(fields))
        }
    if kind is str:
        return rng.choice(_TEXTS.get(field) or COLUMNS + _RESULTS)
    return rng.choice(_NUMBERS.get(kind, [True, False]))


def change_one_field(rng, spec, value):
    """Set, replace or remove one field of `value`, at any depth."""
    name = rng.choice([*spec.model_fields, *value, *value])
    kind, old = spec.model_fields[name].annotation, value.get(name)
    old = rng.choice(old) if old and isinstance(old, list) else old
    inner = [
        one for one in _specs_in(kind) if isinstance(old, dict) and old.keys() <= one.model_fields.keys()
    ]
    if inner and rng.random() < 0.85:
        change_one_field(rng, inner[0], old)
    elif name in value and rng.random() < 0.2:
        del value[name]
    else:
        value[name] = random_value(rng, kind, name)


def _specs_in(kind):
    if get_origin(kind):
        return [spec for inner in get_args(kind) for spec in _specs_in(inner)]
    return [kind] if isinstance(kind, type) and issubclass(kind, BaseModel) else []
