"""The glossary and the standard metrics are data, so a slip in them shows only here."""

import ast
import tomllib
from collections import Counter
from importlib.resources import files

from data_agent.glossary import concepts, lineage, tokens

AGGREGATES = {"sum", "mean", "median", "min", "max", "last"}
SPANS = {"days", "hours", "minutes", "years"}


def documents(folder):
    paths = (files("data_agent") / folder).iterdir()
    return [tomllib.loads(path.read_text("utf-8")) for path in paths if path.name.endswith(".toml")]


def metrics():
    return [item for document in documents("meaning/metrics") for item in document.items()]


def kind_of(key):
    return concepts()[key].kind if key in concepts() else None


def slots(node, kind=None):
    """Each name in a formula, with the kind of concept that its place calls for."""
    match node:
        case ast.Name(id=name):
            return [] if (name, kind) == ("row", "entity") else [(name, kind)]
        case ast.Call(func=ast.Name(id=function), args=arguments):
            kinds = {"count": ("entity", "event"), "again": ("entity",)}
            kinds |= dict.fromkeys(AGGREGATES, ("measure", "event")) | dict.fromkeys(
                SPANS, ("event", "event")
            )
            return [
                slot
                for place, argument in enumerate(arguments)
                for slot in slots(argument, kinds[function][place])
            ]
        case ast.Compare():
            kind = "measure"
    return [slot for child in ast.iter_child_nodes(node) for slot in slots(child, kind)]


def test_a_key_is_used_once():
    keys = [
        key for document in documents("glossary/fields") for entries in document.values() for key in entries
    ]
    keys += [key for key, _ in metrics()]
    assert [key for key, uses in Counter(keys).items() if uses > 1] == []


def test_everything_has_a_name_in_both_languages():
    assert [key for key, concept in concepts().items() if not (concept.en and concept.zh)] == []
    assert [key for key, metric in metrics() if not (metric["en"] and metric["zh"])] == []


def test_a_broader_concept_exists_and_is_of_the_same_kind():
    def family(key):
        # A store is counted and a location is not, yet a store is a location.
        return {"entity": "label"}.get(kind_of(key), kind_of(key))

    assert [
        key for key, concept in concepts().items() if concept.is_a and family(concept.is_a) != family(key)
    ] == []


def test_the_concepts_near_another_exist():
    assert [near for concept in concepts().values() for near in concept.near if near not in concepts()] == []


def test_opposites_are_events_that_share_no_state():
    opposed = {key: concept for key, concept in concepts().items() if concept.opposite}
    assert [key for key, event in opposed.items() if {event.kind, kind_of(event.opposite)} != {"event"}] == []
    assert [
        key for key, event in opposed.items() if set(event.states) & set(concepts()[event.opposite].states)
    ] == []


def test_values_belong_to_a_label_and_scales_hold_values():
    values = [concept for concept in concepts().values() if concept.kind == "value"]
    assert [value.key for value in values if kind_of(value.of) not in {"label", "entity"}] == []
    assert [
        step for concept in concepts().values() for step in concept.order if kind_of(step) != "value"
    ] == []


def test_every_measure_says_how_it_aggregates():
    measures = [concept for concept in concepts().values() if concept.kind == "measure"]
    assert [measure.key for measure in measures if measure.aggregate not in {"sum", "mean", "last"}] == []


def test_formulas_name_concepts_of_the_right_kind():
    wrong = [
        (key, name)
        for key, metric in metrics()
        for formula in metric["formulas"]
        for name, kind in slots(ast.parse(formula, mode="eval"))
        if kind is None or kind_of(name) not in (kind, "value" if kind == "event" else kind)
    ]
    assert wrong == []


def test_every_spelling_has_a_word_in_it():
    lists = ("nouns", "headers", "verbs", "states", "high", "low")
    spellings = {
        spelling for concept in concepts().values() for name in lists for spelling in getattr(concept, name)
    }
    assert [spelling for spelling in spellings if not tokens(spelling)] == []


def test_a_near_kin_cannot_fill_the_formulas_for_revenue_profit_and_attainment():
    unfit = {"shipping_cost": "cost", "unit_cost": "price", "trading_volume": "quantity", "budget": "target"}
    assert [key for key, slot in unfit.items() if slot in lineage(key) or key not in concepts()] == []
