"""What one row is. Keys, the title, the headers and the table's shape each vote."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from data_agent.glossary import concepts_named, is_a, plural, tokens
from data_agent.glossary.expectations import PANEL, noun_in_chinese
from data_agent.glossary.families import is_record, listed
from data_agent.glossary.likeness import vector
from data_agent.language import vocabulary
from data_agent.meaning.card import ColumnCard, Entity, Name
from data_agent.meaning.entities import Columns, logged_entity, things_named
from data_agent.meaning.evidence import TableEvidence, known
from data_agent.meaning.names import as_written, name_of, singular, worded
from data_agent.meaning.row_shapes import PERIOD_DAYS, Row, Vote, by_grid, by_shape

_LEAST_SCORE = 0.9
_EXPECTED = 2.3  # the vote of a noun that the headers make certain
_CERTAIN = 0.99  # and then it outvotes a title
_ENOUGH_HEADERS = 6  # fewer say little of what a table is
_MOST_KINDS = 30
_ALIKE = 0.8


def find_row(
    evidence: TableEvidence,
    columns: Columns,
    entities: list[Entity],
    time: str | None,
    events: list[str | None],
) -> Row:
    if log := logged_entity(evidence, columns, entities):
        return Row(worded("event_of", name=log.one), "log_event", logged=log)
    named = [*_by_title(evidence), *_by_headers(evidence, columns, time)]
    shaped = list(by_shape(evidence, columns, time)) or list(by_grid(evidence, columns, time))
    votes = [
        *_by_keys(evidence, columns, entities),
        *_by_first_column(evidence, columns),
        *named,
        *_by_signs(evidence, columns, events),
        *shaped,
    ]
    votes += _by_expectation(evidence, [row for row, _ in votes], [row for row, _ in shaped])
    scores: dict[str, float] = defaultdict(float)
    for row, weight in votes:
        scores[row.identity] += weight
    rows = {(row.identity, row.name.en): row for row, _ in votes}
    tallied = {row.identity for row in rows.values() if _is_tallied(evidence, columns, row)}
    would_win = max(scores, key=scores.__getitem__, default="")
    for key in scores:
        scores[key] *= _plausibility(evidence, columns, [e for e in entities if key in (e.concept, e.one.en)])
        scores[key] *= key not in tallied and not _is_had_by_some(evidence, key)
        scores[key] *= 0.3 if _only_recurs(evidence, columns, key, time) else 1
    best = max(scores, key=scores.__getitem__, default="")
    is_summary = _holds_statistics(evidence, columns) and listed(best, "records")
    if scores[best] < _LEAST_SCORE or is_summary:
        is_series = is_summary or evidence.expected.nouns.get(PANEL, 0) > 0.5 or would_win in tallied
        return Row(
            _record_name(columns) if is_series else worded("row"),
            is_series=is_summary
            or (is_series and (evidence.bare_tally or any(c.aggregate == "sum" for c in columns.values()))),
            is_named=False,
        )
    if best == "person":  # ages and genders say no more than that, where the words may say who
        kinds = (known(row.concept) for row, _ in named)
        who = (kind.key for kind in kinds if kind and kind.person and kind.key != "person")
        best = max((key for key in who if scores[key] >= _LEAST_SCORE), key=scores.__getitem__, default=best)
    row, _ = max((vote for vote in votes if vote[0].identity == best), key=lambda vote: vote[1])
    return replace(row, name=_record_name(columns)) if row.name == worded("row") else row


def _holds_statistics(evidence: TableEvidence, columns: Columns) -> bool:
    """No one response has a median and a percentile."""
    words = {word for name, c in columns.items() if c.aggregate for word in evidence.headers[name].words}
    return len(words & {"mean", "median", "percentile"}) > 1


def _record_name(columns: Columns) -> Name:
    """Rows that are nothing else are records of the amount that they hold."""
    amounts = (known(column.concept) for column in columns.values() if column.aggregate == "sum")
    main = max(filter(None, amounts), key=lambda concept: concept.lead, default=None)
    if main is None or not main.lead or main.unit != "money" or main.key == "amount":
        return worded("row")
    return worded("record_of", name=worded("sales") if is_a(main.key, "revenue") else name_of(main))


def _by_expectation(evidence: TableEvidence, proposed: list[Row], shaped: list[Row]) -> Iterator[Vote]:
    """What rows with such headers usually are. A noun backs any row already proposed that is much like it."""
    told = min(len(evidence.headers) / _ENOUGH_HEADERS, 1) ** 2
    for noun, chance in evidence.expected.nouns.items():
        weight = _EXPECTED * told * chance**0.7 * (1 + (chance > _CERTAIN))
        if noun == PANEL or noun in PERIOD_DAYS or noun == "hour":  # only the values can show a series
            yield from ((row, weight) for row in shaped)
            continue
        alike = [row for row in proposed if vector(tokens(row.name.en)) @ vector(tokens(noun)) > _ALIKE]
        alike = alike or [row for row in proposed if row.name.en.endswith(f" {noun}")]
        concept = next((c for c in concepts_named(noun) if c.kind == "entity" and noun in c.en), None)
        own = Row(Name(en=noun, zh=noun_in_chinese(noun)), concept.key if concept else None)
        yield from ((row, weight) for row in {row.identity: row for row in alike or [own]}.values())


def _is_tallied(evidence: TableEvidence, columns: Columns, row: Row) -> bool:
    """Where a column says how many calls there were, a row is no call."""
    key = row.identity
    if any(evidence.is_unique(column.name) for column in columns.values() if column.concept == key):
        return False
    concept = known(key)
    keys = (
        c for c in columns.values() if c.role == "text" or (c.role == "id" and c.concept)
    )  # no row number
    is_keyed = any(evidence.is_unique(column.name) for column in keys)
    is_panel = evidence.expected.nouns.get(PANEL, 0) > 0.3

    def tallies(column: ColumnCard) -> bool:
        header = evidence.headers[column.name]
        own = next((match for match in things_named(evidence, header) if match.concept.key == key), None)
        counts_people = concept is not None and concept.person and column.name.endswith(("人数", "人次"))
        if not is_keyed and (counts_people or header.words[-1:] == (plural(row.name.en),)):
            return "earlier" not in header.marks
        if own is None or "earlier" in header.marks:
            return False
        is_counted = own.plural or "counted" in header.marks or is_a(column.concept, "count", "quantity")
        is_plain = not set(header.others(own)) - set("数量") or (column.concept == "count" and not is_keyed)
        return is_counted and (is_panel or is_plain)

    if evidence.bare_tally and not is_keyed:
        return not row.is_series
    counts = (c for c in columns.values() if c.aggregate == "sum" and not c.money)
    return any(tallies(c) and (evidence.facts[c.name].max or 0) > 1 for c in counts)


def _is_had_by_some(evidence: TableEvidence, key: str) -> bool:
    """Where a flag says whether there was a claim, a row is no claim."""
    flags = (evidence.headers[column.name] for column in evidence.dataset.columns if column.meaning == "flag")
    return any(
        match.concept.key == key and not header.others(match)
        for header in flags
        for match in things_named(evidence, header)
    )


def _only_recurs(evidence: TableEvidence, columns: Columns, key: str, time: str | None) -> bool:
    """Rows in time that nothing tells apart are no list of aircraft or of drugs, whatever they are about."""
    concept = known(key)
    if time is None or concept is None or concept.person or is_record(concept) or is_a(key, "property"):
        return False
    naming = (c for c in columns.values() if c.role in ("id", "text", "category") and c.name != time)
    is_told_apart = any(evidence.facts[c.name].distinct > 0.5 * evidence.dataset.rows for c in naming)
    return concept.kind == "entity" and key != "trading_day" and not is_told_apart


def _plausibility(evidence: TableEvidence, columns: Columns, keys: list[Entity]) -> float:
    """A thing whose key repeats is not the row, however often it is named. A "defect" label is no key."""
    keys = [
        e
        for e in keys
        if columns[e.key].role == "id" or not (listed(e.concept, "records") or e.concept == "log_event")
    ]
    shares = [evidence.facts[e.key].distinct / max(evidence.facts[e.key].present, 1) for e in keys]
    share = max(shares, default=1)
    # The runs of a course share its number.
    is_expected = any(
        evidence.expected.nouns.get(e.one.en, 0) > 0.9
        and (
            (share > 0.4 and not listed(e.concept, "stand_for_orders"))
            or evidence.headers[e.key].others(evidence.headers[e.key].label)
        )
        for e in keys
    )
    return 1 if share > 0.97 else 0.7 if share > 0.85 or is_expected else 0.1


def _by_keys(evidence: TableEvidence, columns: Columns, entities: list[Entity]) -> Iterator[Vote]:
    has_lines = any(is_a(column.concept, "product", "quantity", "order_line") for column in columns.values())
    seen = set()
    for entity in entities:
        is_own, is_id = listed(entity.concept, "records"), columns[entity.key].role == "id"
        is_first = entity.key in evidence.dataset.names[:2]
        if entity.concept in seen or listed(entity.concept, "never_rows"):
            continue
        if entity.is_row:
            weight = 1.7 + 0.9 * bool(entity.concept) + 0.6 * is_own + 0.7 * is_first + 0.9 * is_id
            weight -= 2.4 * _is_a_short_form(evidence, entity)
            weight -= 1.5 * (
                entity.concept is None and not entity.one.en.isascii()
            )  # 公示编号 names no thing
            yield (
                Row(entity.one, entity.concept),
                weight * (1 if evidence.dataset.rows >= 10 else 0.7 if is_id else 0.5),
            )
        elif is_a(entity.concept, "order", "invoice", "shipment", "transaction", "receipt") and has_lines:
            yield Row(worded("line_of", name=entity.one), "order_line"), 4.2
        elif is_own and evidence.facts[entity.key].distinct > 0.85 * evidence.dataset.rows:
            yield Row(entity.one, entity.concept), 4
        else:
            continue
        seen.add(entity.concept)


def _is_a_short_form(evidence: TableEvidence, entity: Entity) -> bool:
    """ "Conf no" names nothing, where "gift id" beside "gift date" does."""
    noun = entity.one.en
    elsewhere = (*evidence.titles, *(h for name, h in evidence.headers.items() if name != entity.key))
    is_echoed = any(word.removesuffix("s") == noun for header in elsewhere for word in header.words)
    return entity.concept is None and len(noun) <= 4 and noun.isascii() and not is_echoed


def _by_first_column(evidence: TableEvidence, columns: Columns) -> Iterator[Vote]:
    """A list of countries, or of anything else that heads the table and never repeats."""
    labels = [c for c in columns.values() if c.role in ("category", "text")]
    heading = [c for c in labels[:1] if c.name in evidence.dataset.names[:2]]
    for column in [c for c in (*heading, *labels[1:2]) if evidence.is_unique(c.name)][:1]:
        concept, header = known(column.concept), evidence.headers[column.name]
        words = header.others(None)
        if not 0 < len(words) <= 3:
            return
        if concept is None:
            yield Row(singular(words)), 1.2
        elif (
            header.label
            and concept.kind == "label"
            and not is_a(concept.key, "name", "comment", "period", "url", "email", "phone", "address")
        ):
            yield Row(as_written(header, header.label), concept.key), 2.4


def _by_title(evidence: TableEvidence) -> Iterator[Vote]:
    """In "customer orders" the last is the head, and in "campus placements" the campus is not."""
    seen = set()
    for title in evidence.titles:
        generic = vocabulary("card")["title_words"]
        end = max(
            (at for at, w in enumerate(title.words, 1) if w not in generic and not w.isdigit()), default=0
        )
        things = things_named(evidence, title)
        for match in (match for match in things if match.concept.key not in seen):
            is_amount = title.measure is not None and title.measure.end == match.end
            if is_amount and title.names("revenue"):
                continue  # a table of sales need not be one of orders
            is_last = not any(
                other.concept.kind == "entity" and other.end > match.end for other in title.named
            )
            is_last = is_last and not is_a(match.concept.key, "location", "school")
            is_head = match.end >= end or (is_last and is_record(match.concept))  # "claims paid"
            weight = 2.7 if is_head else 1.9 if is_last else 0.8
            is_owner = (
                is_a(match.concept.key, "company") and not match.plural and title.words[match.start].isascii()
            )
            weight = min(weight, 1) if is_owner else weight  # "Universal Bank" holds its customers
            seen.add(match.concept.key)
            yield Row(as_written(title, match), match.concept.key), weight - 0.9 * is_amount
        head = title.words[end - 1] if end else ""
        # "Failures" may head a column of counts, and as a title are what each row is.
        is_free = all(match.end < end for match in things) and (not title.measure or title.event)
        if title.names("revenue") and "sale" not in seen:
            seen.add("sale")
            yield Row(worded("sale")), 1.7
        elif is_free and singular((head,)).en != head and len(head) > 4:
            yield Row(singular((head,))), 2.4


def _by_headers(evidence: TableEvidence, columns: Columns, time: str | None) -> Iterator[Vote]:
    """ "Loan amount" and "loan status" describe a loan, and so does the date of a loan."""
    named: dict[str, int] = defaultdict(int)
    for column in columns.values():
        header = evidence.headers[column.name]
        for match in things_named(evidence, header)[:1] if len(header.words) <= 6 else []:
            key, is_own = match.concept.key, is_record(match.concept)
            is_its_kind = column.role == "category" and evidence.facts[column.name].distinct <= _MOST_KINDS
            if is_own and is_its_kind and key == column.concept and not header.others(match):
                yield Row(as_written(header, match), key), 2.4  # under "Incident" are kinds of incident
            if key != column.concept and not match.plural and (is_own or match.start == 0) and named[key] < 3:
                named[key] += 1
                weight = 1.6 if column.name == time and is_own else 0.7 if is_own else 0.5
                yield Row(as_written(header, match), key), weight


def _by_signs(evidence: TableEvidence, columns: Columns, events: list[str | None]) -> Iterator[Vote]:
    """Salaries and hire dates describe an employee, and questions a response."""
    held = [*events, *(column.concept for column in columns.values())]
    held += [
        match.concept.key
        for title in evidence.titles
        for match in title.named
        if len("".join(title.words[match.start : match.end])) > 1
    ]

    def has(signs: str) -> bool:
        return any(is_a(key, *signs.split(" or ")) for key in held)

    weights: dict[str, float] = defaultdict(float)
    for key, signs in vocabulary("card")["rows"].items():
        weights[key] += min(1.1 * sum(map(has, signs)), 3.4)
    for key, signs in vocabulary("card")["rows_by_all"].items():
        weights[key] += 0.65 * len(signs) * all(map(has, signs))
    asked = sum(
        "question" in evidence.headers[name].marks and len(evidence.headers[name].words) > 3
        for name in columns
    )
    weights["response"] += min(1.5 * asked, 4.5) * (asked > 1)
    for key, weight in weights.items():
        if weight and (concept := known(key)):
            name = (
                worded("sales_line") if key == "order_line" and has("revenue or price") else name_of(concept)
            )
            yield Row(name, key, is_series=key == "trading_day"), weight
