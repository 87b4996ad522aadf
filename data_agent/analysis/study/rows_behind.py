"""The query that lists the rows behind a finding."""

from collections.abc import Sequence
from typing import Any

from data_agent.core.results import Finding
from data_agent.tables.query.spec import Filter, Formula, Query


def rows_query(filters: Sequence[Filter], **fields: Any) -> dict[str, Any]:
    return Query(filters=list(filters), **fields).written()


def within(finding: Finding, filters: Sequence[Filter], derive: Sequence[Formula] = ()) -> Finding:
    """A finding's rows are listed from the whole table, so their query needs the analysis's scope too."""
    if finding.rows is None or not (derive or filters):
        return finding
    query = Query.model_validate(finding.rows)
    added = [test for test in filters if test not in query.filters]
    query = query.model_copy(update={"derive": [*derive, *query.derive], "filters": added + query.filters})
    return finding.model_copy(update={"rows": query.written()})
