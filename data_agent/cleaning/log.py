"""The change log. It is a query, and runs only when someone asks to see it."""

import pandas as pd

from data_agent.cleaning.clean import Cleaned
from data_agent.cleaning.ledger import Change
from data_agent.language import Language, say
from data_agent.tables.dataset import ROW, collect

_FIELDS = ["row", "change", "column", "before", "after", "moved"]


def change_log(cleaned: Cleaned, language: Language, limit: int | None = None) -> pd.DataFrame:
    """A line for each changed cell and removed row, in the order that the changes were made.

    Its columns are the record's position in the original table, the change, the column, the values before
    and after, and the amount taken off the main measure's total.
    """
    parts, left = [], limit
    for change in cleaned.changes:
        if left == 0:
            break
        parts.append(_lines(change, left).assign(change=say(f"cleaning.action_{change.action}", language)))
        left = None if left is None else left - len(parts[-1])
    log = pd.concat(parts, ignore_index=True)[_FIELDS] if parts else pd.DataFrame(columns=_FIELDS)
    headings = {name: say(f"cleaning.heading_{name}", language) for name in _FIELDS[:-1]}
    account = cleaned.reconciliation
    if measure := account.measure if account else cleaned.mixed and cleaned.mixed[0]:
        headings["moved"] = say("cleaning.heading_moved", language, measure=measure.name)
        return log.astype({"row": "Int64"}).rename(columns=headings)
    return log.astype({"row": "Int64"}).drop(columns="moved").rename(columns=headings)


def log_length(cleaned: Cleaned) -> int:
    return sum(change.count if change.entries else 1 for change in cleaned.changes)


def _lines(change: Change, limit: int | None) -> pd.DataFrame:
    if change.entries is None:
        ends = {name: change.details.get(name) for name in ("before", "after")}
        lines = pd.DataFrame([{ROW: None, **ends, "moved": 0.0}])
    else:
        ordered = change.entries().sort(ROW)
        lines = collect(ordered if limit is None else ordered.head(limit))
    # Each value keeps its own type, so that a number in the log is a number in a spreadsheet.
    values = lines[["before", "after"]].astype(object)
    lines[["before", "after"]] = values.where(values.notna(), None)
    return lines.rename(columns={ROW: "row"}).astype({"row": "Int64"}).assign(column=change.column)
