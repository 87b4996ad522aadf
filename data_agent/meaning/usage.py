"""What findings, charts and suggestions all ask of a card."""

from data_agent.glossary import is_a
from data_agent.language.text import distinct
from data_agent.meaning.card import Card
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.query.conditions import tests_in
from data_agent.tables.query.spec import Value
from data_agent.tables.roles import ranked_measures

QUOTES = ("close", "adjusted_close", "open_price", "nav")  # read for each security, and never pooled
_MEMBERS = ("person", "customer", "subscription", "company", "product")
_JOININGS = ("signup", "started", "created", "founded")


def concept_of(dataset: Dataset, column: str) -> str | None:
    """None too for a column that a request has added."""
    known = dataset.card.columns.get(column)
    return known.concept if known else None


def entity_key(dataset: Dataset, *concepts: str) -> str | None:
    """The column that tells apart the table's orders, customers or the like."""
    entities = (entity for entity in dataset.card.entities if entity.key in dataset.names)
    return next((entity.key for entity in entities if is_a(entity.concept, *concepts)), None)


def dates_joining(card: Card, date: str) -> bool:
    """Whether it says when each person or account began: later ones have had less time to leave."""
    concept = card.columns[date].concept
    return is_a(concept, "birth") or (is_a(card.row_concept, *_MEMBERS) and is_a(concept, *_JOININGS))


def measure_columns(dataset: Dataset) -> list[Column]:
    """The ranked measures that the card knows, which leaves out those that a request has added."""
    known = dataset.card.columns
    return [c for c in ranked_measures(dataset) if c.name in known and known[c.name].aggregate]


def labels_of_events(card: Card, column: str, *concepts: str) -> list[Value]:
    """The labels of a status that say that one of these happened."""
    tests = (test for event in card.events if is_a(event.concept, *concepts) for test in tests_in(event.when))
    own = (test for test in tests if test.column == column and not test.excludes)
    return [
        *distinct(label for test in own for label in (test.value, *test.values) if isinstance(label, str))
    ]
