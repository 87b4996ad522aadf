"""Which of a table's columns hold values that a model may not see."""

import re
from itertools import islice

from data_agent.core.settings import Privacy
from data_agent.glossary import concepts, is_a, lineage
from data_agent.language import vocabulary
from data_agent.meaning.describe import card_of
from data_agent.planning.model.privacy.names import are_people, may_be_people
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.profile import labels, sample

SMALLEST_GROUP = 3  # fewer rows than this are rows, not an aggregate
_NAME = re.compile(r"(?i)((full|first|last|given|family|sur|nick)[\W_]*)?name|.*[ _]by|.*姓名")
_JUDGED_LABELS = 200
_MOST_WORDS = 4  # a longer header is a question about a person, such as how long they have been a customer


def private_columns(table: Dataset, level: Privacy) -> set[str]:
    if level == "rows":
        return set()
    found = people_columns(table) | {column.name for column in table.with_role("id", "text")}
    labelled = (column for column in table.with_role("category") if column.type == "text")
    return found | {column.name for column in labelled if level == "schema" or _singles_out(table, column)}


def people_columns(table: Dataset) -> set[str]:
    """Those whose values are people, by name or by number."""
    card = card_of(table)
    found = {
        column.name
        for column in table.with_role("id", "text", "category")
        if column.type != "boolean"
        and (_is_person(card.columns[column.name].concept) or _NAME.fullmatch(column.name))
    }
    for entity in card.entities:
        found |= {entity.key, entity.label or entity.key} if _is_person(entity.concept) else set()
    headed = {name for name in found if len(name.split()) <= _MOST_WORDS}
    return headed | table.memo("columns of names", lambda: _columns_of_names(table))


def _columns_of_names(table: Dataset) -> set[str]:
    found, card = set(), card_of(table)
    for column in table.with_role("id", "text", "category"):
        if column.type == "text":
            is_label, concept = column.role == "category", card.columns[column.name].concept
            values = labels(table, column.name) if is_label else sample(table)[column.name].dropna().unique()
            texts = [str(value) for value in islice(values, _JUDGED_LABELS)]
            in_doubt = is_label and "location" not in lineage(concept)
            if are_people(texts, in_doubt) or (is_label and _is_neutral(concept) and may_be_people(texts)):
                found.add(column.name)
    return found


def _is_neutral(concept: str | None) -> bool:
    """Whether a header leaves open what its labels are. "Resource", "From" and "Sales" often head people."""
    words = vocabulary("people")
    return concept in words["open_to_people"].split() or not is_a(concept, *words["no_people"].split())


def _is_person(concept: str | None) -> bool:
    return any(concepts()[key].person for key in lineage(concept))


def _singles_out(table: Dataset, column: Column) -> bool:
    """Whether half of its rows have a label that at most one other row shares."""
    counts = labels(table, column.name).values()
    return 2 * sum(count for count in counts if count < SMALLEST_GROUP) >= max(sum(counts), 1)
