"""Rankings, comparisons and directions must agree with the cells."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from data_agent.glossary.words import joined, tokens
from data_agent.planning.model.grounding.premises import is_counted, is_selected, is_supposed
from data_agent.planning.model.grounding.sentence import LabelMention, ReplyClause, ReplySentence, occurrences
from data_agent.planning.model.grounding.sheets import Sheet, is_missing_label
from data_agent.planning.model.grounding.words import Ungrounded, ends_with, words

# Each yields what every table that can test the claim says of it.
Test = Callable[[ReplySentence, ReplyClause, re.Match[str], str], Iterator[bool]]
_DIRECTIONS = {"up": 1, "down": -1}


def check_claims(sentence: ReplySentence, seen: bool) -> None:
    """What no cell can test is left to the model's judgement, but only if it has `seen` the results."""
    if sentence.text.rstrip().endswith(("?", "？")):
        return
    for clause in sentence.clauses:
        if words("supposed").search(clause.prose):
            continue
        for kind in _TESTS:
            for found in words(kind).finditer(sentence.prose, clause.start, clause.end):
                _check(sentence, clause, found, kind, seen)
    for found in () if seen else words("verdict").finditer(sentence.prose.strip()):
        if not _names_the_figure(sentence, found):
            raise Ungrounded(f'You have not seen results that show "{found[0]}".')


def _names_the_figure(sentence: ReplySentence, found: re.Match[str]) -> bool:
    """Of a figure worked out from `is_bad`, "the bad loan rate" is the name, and "is bad" a verdict."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    is_before_a_noun = re.match(r"[ -]?[^\W\d]", after) and not words("clause_break").match(after.lstrip())
    if not is_before_a_noun or ends_with("linking", before):
        return False
    asked = " ".join(str(cell.sheet.result.args) for _, cell in sentence.figures)
    return any(name in asked and occurrences(found[0], joined(tokens(name))) for name in sentence.names)


def _check(sentence: ReplySentence, clause: ReplyClause, found: re.Match[str], kind: str, seen: bool) -> None:
    sign = _DIRECTIONS.get(kind)
    if sign and (is_supposed(sentence, found) or is_counted(sentence, clause, sign)):
        return
    verdicts = list(_TESTS[kind](sentence, clause, found, kind))
    said = sentence.text[found.start() : found.end()]
    if verdicts and not any(verdicts):
        raise Ungrounded(f'The cells do not bear out "{said}".')
    if not (
        verdicts
        or seen
        or (is_selected(sentence, clause, found, sign) if sign else _only_names(sentence, kind))
    ):
        raise Ungrounded(f'You have not seen results that show "{said}".')


def _only_names(sentence: ReplySentence, kind: str) -> bool:
    """As in "the highest price is 9", it says what was computed, and not how that came out."""
    typed = [one for one in sentence.mentions if not any(c.start == one.start for c in sentence.cited)]
    return bool(sentence.cited) and (kind in ("above", "below") or not any(one.sure for one in typed))


def _columns(sentence: ReplySentence, clause: ReplyClause, sheet: Sheet) -> list[int]:
    """Those that a claim may be about: the ones that its clause names or cites, or else all."""
    named = [at for at in sheet.figure_columns if sheet.is_named_in(at, sentence.said(clause))]
    cited = [cell.column for _, cell in clause.figures if cell.sheet is sheet]
    return [*named, *cited] or sheet.figure_columns


def _named(sentence: ReplySentence, clause: ReplyClause, sheet: Sheet) -> list[LabelMention]:
    return [one for one in clause.mentions or sentence.mentions if one.sheet is sheet]


def _common_rows(mentions: Sequence[LabelMention], sheet: Sheet) -> set[int]:
    """The rows that have one of the named labels in each column."""
    rows = set(range(len(sheet.table.rows)))
    for column in {one.column for one in mentions}:
        rows &= {row for one in mentions if one.column == column for row in one.rows}
    return rows


def _ranking(sentence: ReplySentence, clause: ReplyClause, found: re.Match[str], kind: str) -> Iterator[bool]:
    if words("qualified").search(sentence.prose[: clause.end]):
        return
    of_changes = words("movement", "up", "down").search(clause.prose)
    for sheet in sentence.sheets:
        named = _named(sentence, clause, sheet)
        cited = {cell.row for _, cell in clause.figures if cell.sheet is sheet}
        rows = _common_rows(named, sheet) if named else cited
        if sheet.is_wide or not (cited or any(one.sure for one in named)):
            continue
        # A label that stands for several rows is a scope, or a total that the table does not hold.
        if not rows or len(rows) > max(1, len(named), len(cited)):
            continue
        columns = _columns(sentence, clause, sheet)
        for column in [at for at in sheet.figure_columns if sheet.is_change(at)] if of_changes else columns:
            for sign in (1, -1) if of_changes else _ends(kind, sheet, column):
                yield from _leads(sheet, rows, column, sign)


def _ends(kind: str, sheet: Sheet, column: int) -> tuple[int, ...]:
    if kind in ("highest", "lowest"):
        return (1 if kind == "highest" else -1,)
    good = sheet.good(column) if kind != "extreme" else None
    return (1, -1) if good is None else (1 if (good == "high") == (kind == "best") else -1,)


def _leads(sheet: Sheet, rows: set[int], column: int, sign: int) -> Iterator[bool]:
    """Whether one of the rows is at that end: of the table, or of the rows that share a label with it."""
    cells = sheet.table.rows
    if len(cells) == 1:  # the first of a sorted result, or a lone figure
        sorts = (sheet.result.args.get("query") or {}).get("sort", [])[:1]
        names = (sheet.table.columns[column], sheet.names[column])
        yield from (bool(one.get("descending")) == (sign > 0) for one in sorts if one["column"] in names)
        return
    figures = {
        row: sign * figure
        for row in range(len(cells))
        if (figure := sheet.figure(row, column)) is not None
        and (
            row in rows
            or not any(is_missing_label(cells[row][at], sheet.language) for at in sheet.label_columns)
        )
    }
    for row in rows & figures.keys():
        yield figures[row] >= max(figures.values())
        for at in sheet.label_columns:
            peers = [figure for other, figure in figures.items() if cells[other][at] == cells[row][at]]
            yield len(peers) > 1 and figures[row] >= max(peers)


def _comparison(
    sentence: ReplySentence, clause: ReplyClause, found: re.Match[str], kind: str
) -> Iterator[bool]:
    second = [one for one in clause.mentions if one.start >= found.end() and one.sure]
    for other in [one for one in second if not sentence.prose[found.end() : one.start].strip(" inforthe")]:
        sheet = other.sheet
        firsts = [one for one in sentence.mentions if one.end <= found.end() and one.sheet is sheet]
        firsts = [
            one for one in firsts if one.column == other.column and len(one.rows) == len(other.rows) == 1
        ]
        firsts = [one for one in firsts if one.start >= clause.start] or firsts[:1]
        for column in _columns(sentence, clause, sheet) if firsts else []:
            pair = sheet.figure(min(firsts[-1].rows), column), sheet.figure(min(other.rows), column)
            if pair[0] is not None and pair[1] is not None:
                yield pair[0] > pair[1] if kind == "above" else pair[0] < pair[1]


def _direction(
    sentence: ReplySentence, clause: ReplyClause, found: re.Match[str], kind: str
) -> Iterator[bool]:
    sign = _DIRECTIONS[kind]
    following = words("up", "down").search(sentence.prose, found.end())
    if stated := _stated_changes(sentence, clause, following.start() if following else len(sentence.text)):
        yield sign * stated[0] > 0
        return
    for sheet in sentence.sheets:
        # Another clause's period is not this one's: "rose in May and then fell".
        named = [
            one
            for one in _named(sentence, clause, sheet)
            if clause.mentions or one.column != sheet.time_column
        ]
        throughout = bool(words("throughout").search(clause.prose))
        rows = _common_rows(named, sheet) if named or len(sheet.table.rows) == 1 else set()
        for column in sheet.figure_columns:
            if sheet.is_change(column) and not throughout:
                yield from (
                    sign * change > 0 for row in rows if (change := sheet.figure(row, column)) is not None
                )
        for series in _series(sentence, clause, sheet, named):
            steps = [sign * (later - earlier) > 0 for earlier, later in pairwise(series)]
            # The last period may be a partial one.
            yield all(steps[:-1] or steps) if throughout else sign * (series[-1] - series[0]) > 0


def _stated_changes(sentence: ReplySentence, clause: ReplyClause, until: int) -> list[float]:
    """The change that is cited with the verb, as a cell of its own or as "from this to that"."""
    changes = [cell.figure or 0 for _, cell in clause.figures if cell.sheet.is_change(cell.column)]
    ends: dict[str, float] = {}
    for cited, cell in sentence.figures:
        for end in ("start", "end"):
            if clause.start <= cited.start < until and ends_with(end, sentence.prose[: cited.start]):
                ends.setdefault(end, cell.figure or 0)
    return [ends["end"] - ends["start"]] if len(ends) == 2 else changes


def _series(
    sentence: ReplySentence, clause: ReplyClause, sheet: Sheet, named: list[LabelMention]
) -> Iterator[list[float]]:
    """Each stretch of a measure over time that the clause could mean."""
    if (time := sheet.time_column) is None or sheet.is_wide:
        return
    cells = sheet.table.rows
    rows = _common_rows([one for one in named if one.column != time], sheet)
    ordered = sorted(
        (row for row in rows if str(cells[row][time])[:1].isdigit()), key=lambda row: str(cells[row][time])
    )
    if len({cells[row][time] for row in ordered}) < len(ordered):  # several series
        return
    dated = [
        at for at, row in enumerate(ordered) if any(one.column == time and row in one.rows for one in named)
    ]
    if dated:
        first, last = dated[0], dated[-1] + 1
        since = [ordered[first:]] if re.search("(?i)since|after|from|以来|[后起]", clause.prose) else []
        until = [ordered[:last]] if re.search("(?i)until|through|to|[到至]", clause.prose) else []
        stretches = [ordered[first:last], ordered[max(first - 1, 0) : last], *since, *until]
    else:
        stretches = [] if words("for_a_while").search(clause.prose) else [ordered, ordered[:-1]]
    for column in _columns(sentence, clause, sheet):
        for stretch in [] if sheet.is_change(column) else stretches:
            series = [figure for row in stretch if (figure := sheet.figure(row, column)) is not None]
            yield from [series] * (len(series) > 1)


_TESTS: dict[str, Test] = {
    **dict.fromkeys(("highest", "lowest", "best", "worst", "extreme"), _ranking),
    **dict.fromkeys(("above", "below"), _comparison),
    **dict.fromkeys(_DIRECTIONS, _direction),
}
