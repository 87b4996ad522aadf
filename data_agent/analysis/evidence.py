"""The bar that a pattern must clear, and the small tables that back it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from data_agent.analysis.significance import ALPHA
from data_agent.core.results import Table
from data_agent.tables.output import plain


@dataclass
class Bar:
    """Bonferroni's correction: `alpha` is shared among all the comparisons that a search makes."""

    alpha: float = ALPHA
    comparisons: int = 0  # made so far

    def tried(self, comparisons: int) -> float:
        """Record a search, and give the p-value that its best result must be under."""
        self.comparisons += comparisons
        return self.alpha / max(comparisons, 1)


def table_of(
    headings: Sequence[tuple[str, str | None]],
    rows: Sequence[Sequence[Any]],
    title: str = "",
    by: Sequence[str] = (),
) -> Table:
    """`headings` pairs each name with its style. `by` names the columns whose own labels are shown."""
    names: list[str] = []
    for name, _ in headings:
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return Table(
        columns=names,
        rows=[plain(list(row)) for row in rows],
        title=title,
        styles={name: style for name, (_, style) in zip(names, headings, strict=True) if style},
        sources=dict(zip(names, by, strict=False)),
    )
