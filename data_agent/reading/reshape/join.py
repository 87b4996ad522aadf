"""Join two tables on a key, counting the rows that find no partner."""

from dataclasses import dataclass
from typing import Any, Literal

import narwhals as nw

from data_agent.core.errors import DataAgentError
from data_agent.language import Message
from data_agent.reading.engines.transfer import moved
from data_agent.reading.explain import listing
from data_agent.reading.words import name_words, unique_names
from data_agent.tables.backends.rows import renumbered
from data_agent.tables.backends.traits import traits
from data_agent.tables.dataset import ROW, Column, Dataset, Frame, collect
from data_agent.tables.profile import profile, scan
from data_agent.tables.roles import make_dataset

How = Literal["left", "inner", "full"]

_LEFT_ROWS, _RIGHT_ROWS, _RIGHT_ROW = "__left_rows__", "__right_rows__", "__right_row__"


@dataclass(frozen=True)
class Joined:
    dataset: Dataset
    left_on: list[str]
    right_on: list[str]
    unmatched_left: int
    unmatched_right: int
    added_rows: int  # copies of left rows that matched more than once
    unmatched_keys: list[str]  # a few of the left table's


def find_keys(left: Dataset, right: Dataset) -> tuple[list[str], list[str]]:
    """The one column that both tables have and that names each row of one of them."""

    def key(table: Dataset, column: Column) -> str:
        words = name_words(column.name) if column.name.isascii() else [column.name]
        owner = [table.name.lower().removesuffix("s")] if words == ["id"] else []
        return "".join(owner + words)

    def is_unique(table: Dataset, column: Column) -> bool:
        facts = profile(table)[column.name]
        return facts.distinct >= 0.98 * facts.present > 0

    pairs = [
        (ours, theirs)
        for ours in left.with_role("id", "category", "text", "date")
        for theirs in right.with_role("id", "category", "text", "date")
        if key(left, ours) == key(right, theirs) or ours.name.casefold() == theirs.name.casefold()
    ]
    pairs = [pair for pair in pairs if key(left, pair[0]) == key(right, pair[1])] or pairs
    keyed = [pair for pair in pairs if is_unique(right, pair[1])] or [
        pair for pair in pairs if is_unique(left, pair[0])
    ]
    best = [pair for pair in keyed if "id" in (pair[0].role, pair[1].role)] or keyed or pairs
    if len(best) != 1:
        choices = listing((ours.name for ours, _ in best), 10)
        raise DataAgentError(
            "reading.which_key" if best else "reading.no_key",
            left=left.name,
            right=right.name,
            choices=choices,
        )
    return [best[0][0].name], [best[0][1].name]


def join(
    left: Dataset, right: Dataset, left_on: list[str], right_on: list[str], how: How, allow_multiply: bool
) -> Joined:
    left_on, right_on = _paired_keys(left, right, left_on, right_on)
    left, right = moved(left, right.engine), moved(right, left.engine)
    if left.engine != right.engine:
        raise DataAgentError("reading.join_engines", left=left.name, right=right.name)
    keys = [f"__key_{number}__" for number in range(len(left_on))]
    pairs = [
        (left.column(ours), right.column(theirs)) for ours, theirs in zip(left_on, right_on, strict=True)
    ]
    ours: Any = left.frame.with_columns(
        _key(a, b).alias(key) for key, (a, b) in zip(keys, pairs, strict=True)
    )
    theirs: Any = right.frame.with_columns(
        _key(b, a).alias(key) for key, (a, b) in zip(keys, pairs, strict=True)
    )

    # A missing key matches nothing, on any engine.
    our_counts = ours.drop_nulls(keys).group_by(keys).agg(nw.len().alias(_LEFT_ROWS))
    their_counts = theirs.drop_nulls(keys).group_by(keys).agg(nw.len().alias(_RIGHT_ROWS))
    shared = our_counts.join(their_counts, on=keys, how="inner")
    matched = _count_matches(shared)
    context = {"left": left.name, "right": right.name, "key": listing(right_on)}
    if not matched["pairs"]:
        raise DataAgentError("reading.no_matches", **context)
    added = matched["pairs"] - matched["left"]
    if added and not allow_multiply:
        example = _keys(shared.filter(nw.col(_RIGHT_ROWS) > 1), keys)[0]
        raise DataAgentError("reading.would_multiply", example=example, count=f"{added:,}", **context)
    if added and matched["pairs"] > (most := traits(left).most_joined_rows):
        raise DataAgentError("reading.join_too_large", rows=f"{matched['pairs']:,}", limit=f"{most:,}")

    renamed = _names_beside(left, right, [] if how == "full" else right_on)
    theirs = theirs.select(
        *keys, nw.col(ROW).alias(_RIGHT_ROW), *(nw.col(old).alias(new) for old, new in renamed.items())
    )
    if how == "full":
        frame = ours.join(theirs, on=keys, how="full")
        for key, (a, b) in zip(keys, pairs, strict=True):
            frame = frame.with_columns(nw.coalesce(key, f"{key}_right").alias(a.name))
            renamed.pop(b.name, None)
    else:
        frame = ours.join(theirs.drop_nulls(keys), on=keys, how=how)
    if added or how == "full":
        frame = frame.with_columns(
            nw.col(ROW).fill_null(left.rows + 1).alias(ROW), nw.col(_RIGHT_ROW).fill_null(0)
        )
        frame = renumbered(frame, [ROW, _RIGHT_ROW])
    frame = frame.select(*left.names, *renamed.values(), ROW)

    columns = {column.name: column for column in left.columns} | {
        new: right.column(old) for old, new in renamed.items()
    }
    repeated = [*renamed.values()] * (matched["pairs"] > matched["right"]) + left.names * bool(added)
    roles = _roles(columns, left_on, repeated)
    units = {name: column.unit for name, column in columns.items() if column.unit}
    said = Message.of("reading.joined", rows=f"{left.rows - matched['left']:,}", **context)
    source = left.source.model_copy(
        update={
            "name": f"{left.source.name or left.name} + {right.source.name or right.name}",
            "assumptions": [*left.source.assumptions, *right.source.assumptions, said],
            "doubts": [*left.source.doubts, *right.source.doubts],
        }
    )
    lonely = (
        _keys(our_counts.join(their_counts, on=keys, how="anti"), keys) if matched["left"] < left.rows else []
    )
    dataset = make_dataset(frame, f"{left.name} + {right.name}", source, units, roles)
    return Joined(
        dataset, left_on, right_on, left.rows - matched["left"], right.rows - matched["right"], added, lonely
    )


def _paired_keys(
    left: Dataset, right: Dataset, left_on: list[str], right_on: list[str]
) -> tuple[list[str], list[str]]:
    if not left_on and not right_on:
        left_on, right_on = find_keys(left, right)
    left_on, right_on = left_on or right_on, right_on or left_on
    if len(left_on) != len(right_on):
        raise DataAgentError("reading.key_counts", left=listing(left_on), right=listing(right_on))
    return left_on, right_on


def _count_matches(shared: Frame) -> dict[str, int]:
    """The rows of each side that have a match, and the pairs that they make."""
    left, right = nw.col(_LEFT_ROWS), nw.col(_RIGHT_ROWS)
    sums = scan(shared, {"left": left.sum(), "right": right.sum(), "pairs": (left * right).sum()})
    return {name: int(value or 0) for name, value in sums.items()}


def _names_beside(left: Dataset, right: Dataset, left_out: list[str]) -> dict[str, str]:
    """What each column of the right table is called among the left one's."""
    brought = [name for name in right.names if name not in left_out]
    taken = {name.casefold() for name in left.names}
    wanted = [f"{right.name} {name}" if name.casefold() in taken else name for name in brought]
    return dict(zip(brought, unique_names([*left.names, *wanted])[len(left.names) :], strict=True))


def _roles(columns: dict[str, Column], keys: list[str], repeated: list[str]) -> dict[str, str]:
    roles: dict[str, str] = {
        name: column.nature or column.role
        for name, column in columns.items()
        if column.role in ("measure", "date") and name not in keys
    }
    # A customer's credit limit, repeated on each order, must not be added up.
    return roles | {name: "level" for name in repeated if roles.get(name) == "flow"}


def _key(column: Column, other: Column) -> nw.Expr:
    """The column in a type that the other side can be given too: 17 and "17" are one key."""
    value, types = nw.col(column.name), {column.type, other.type}
    if types <= {"integer", "number"}:
        return value.cast(nw.Int64) if types == {"integer"} else value.cast(nw.Float64)
    if types == {"datetime"}:
        return value.cast(nw.Datetime("us"))
    text = value.cast(nw.String).str.strip_chars()
    if other.type == "integer":  # a spreadsheet has dropped the other side's leading zeros
        text = nw.when(text.str.contains("^0+$")).then(nw.lit("0")).otherwise(text.str.replace("^0+", ""))
    return nw.when(~value.is_null()).then(text.str.replace(r"\.0$", "") if column.type == "number" else text)


def _keys(frame: Any, keys: list[str]) -> list[str]:
    rows = collect(frame.select(keys).sort(keys).head(5)).itertuples(index=False)
    return [" / ".join(str(part).removesuffix(".0") for part in row) for row in rows]
