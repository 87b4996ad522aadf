"""The things that a table's rows belong to, and the one that an event log is about."""

from collections import defaultdict

from data_agent.glossary import is_a, senses
from data_agent.glossary.families import is_record, listed
from data_agent.glossary.headers import ConceptMatch, Header
from data_agent.language import vocabulary
from data_agent.meaning.card import ColumnCard, Entity, Name
from data_agent.meaning.evidence import TableEvidence, known
from data_agent.meaning.names import as_written, many, name_of, singular

Columns = dict[str, ColumnCard]
_NO_THING = ("identifier", "code", "name")


def find_entities(evidence: TableEvidence, columns: Columns) -> list[Entity]:
    """A thing's code and its name make one entity, counted by the code."""
    groups: dict[tuple[str | None, tuple[str, ...]], list[tuple[ColumnCard, Name]]] = defaultdict(list)
    for column in columns.values():
        header, concept = evidence.headers[column.name], known(column.concept)
        facts = evidence.facts[column.name]
        if column.role in ("measure", "date") or facts.distinct <= 2 < facts.present / 5:
            continue
        if column.role == "text" and concept and is_record(concept):
            continue  # the words of a complaint are no key to it
        if listed(column.concept, "timetabled") and not evidence.is_unique(column.name):
            continue
        words = header.others(None)
        if concept and evidence.topic.support(concept) < 0.5 and header.others(header.label):
            concept = None  # "performance score id" names no concert
        if concept and concept.key == "order" and (not header.label or header.label.concept is not concept):
            groups[concept.key, ()].append((column, name_of(concept)))
        elif concept and concept.kind == "entity" and header.label and _is_head(header, header.label):
            groups[concept.key, header.others(header.label)].append(
                (column, as_written(header, header.label))
            )
        elif column.role == "id" and header.label and concept and concept.key not in _NO_THING:
            groups[column.concept, words].append((column, as_written(header, header.label)))
        elif column.role == "id" and header.marks & {"id", "id_ending"} and not _is_row_number(words):
            groups[None, words].append((column, singular(words)))
    entities = []
    for (key, _), members in groups.items():
        column, name = max(members, key=lambda m: (m[0].role == "id", evidence.facts[m[0].name].distinct))
        label = next((other.name for other, _ in members if other is not column and other.role != "id"), None)
        label = None if "name" in evidence.headers[column.name].words else label
        label = label or _description_of(evidence, columns, column)
        is_row = evidence.is_unique(column.name)
        entities.append(
            Entity(key=column.name, one=name, many=many(name), concept=key, label=label, is_row=is_row)
        )
    return entities


def _description_of(evidence: TableEvidence, columns: Columns, code: ColumnCard) -> str | None:
    """A bare "description" or "title" names the product whose code it goes with."""
    bare = (c.name for c in columns.values() if c.concept in ("description", "name") and not c.qualifiers)
    for name in bare if is_a(code.concept, "product", "sku") else ():
        pairs = evidence.rows[[code.name, name]].dropna().drop_duplicates()
        if len(pairs) <= 1.1 * min(pairs[code.name].nunique(), pairs[name].nunique()):
            return name
    return None


def _is_head(header: Header, match: ConceptMatch) -> bool:
    """ "Customer name" names a customer, and "customer feedback" does not."""
    return len(header.others(match)) == len(
        header.others(ConceptMatch(match.concept, match.start, len(header.words)))
    )


def _is_row_number(words: tuple[str, ...]) -> bool:
    return all(word in vocabulary("card")["row_numbers"] or word.isdigit() for word in words)


def things_named(evidence: TableEvidence, header: Header) -> list[ConceptMatch]:
    """The entities in a header or a title. A record counts even inside a longer phrase: "loan amount"."""
    found: list[ConceptMatch] = []
    for end in range(1, len(header.words) + 1):
        for start in range(max(0, end - 4), end):
            words = header.words[start:end]
            named = [s for s in senses(words) if s.concept.kind == "entity" and s.part == "noun"]
            if named and len("".join(words)) > 1:
                sense = evidence.topic.best(named, words)
                found = [match for match in found if match.start < start]
                found.append(ConceptMatch(sense.concept, start, end, sense.form == "plural"))
                break
    others = [match for match in header.named if match.concept.kind != "entity"]

    def stands(match: ConceptMatch) -> bool:
        return is_record(match.concept) or not any(
            o.start <= match.start and match.end <= o.end for o in others
        )

    return [match for match in found if stands(match) and not listed(match.concept.key, "never_rows")]


def logged_entity(evidence: TableEvidence, columns: Columns, entities: list[Entity]) -> Entity | None:
    """The record whose rows differ in their status and their time, as the history of a ticket does."""
    statuses = [
        c.name for c in columns.values() if c.role == "category" and is_a(c.concept, "status", "log_event")
    ]
    is_one_each = any(entity.is_row and listed(entity.concept, "records") for entity in entities)
    if not statuses or not evidence.times or is_one_each:
        return None
    records = [e for e in entities if listed(e.concept, "records") and columns[e.key].role == "id"]
    first = next(iter(columns.values()))
    records += [entity for entity in entities if entity.key == first.name and entity.concept is None]
    if first.role == "id" and all(entity.key != first.name for entity in entities):
        # A bare "number" or "id" is named by the status beside it: "incident state".
        headers = (evidence.headers[statuses[0]], *evidence.titles)
        names = (as_written(h, m) for h in headers for m in things_named(evidence, h) if is_record(m.concept))
        if name := next(names, None):
            records.insert(0, Entity(key=first.name, one=name, many=many(name)))
    items = [
        c.name for c in columns.values() if is_a(c.concept, "product", "quantity", "price", "order_line")
    ]
    return next(
        (entity for entity in records[:2] if _has_history(evidence, entity.key, statuses, items)), None
    )


def _has_history(evidence: TableEvidence, key: str, statuses: list[str], items: list[str]) -> bool:
    rows, dates = evidence.rows, list(evidence.times)
    if not 1 < evidence.facts[key].distinct <= 0.7 * evidence.facts[key].present:
        return False
    repeats = rows[rows[key].duplicated(keep=False) & rows[key].notna()].head(1000)
    varies = repeats.groupby(key, observed=True)[[*statuses, *dates, *items]].nunique().gt(1).mean()
    is_of_lines = any(varies[name] > 0.5 for name in items)  # an order's lines differ in all of these too
    return not is_of_lines and bool(varies[statuses].max() > 0.7 and varies[dates].max() > 0.7)
