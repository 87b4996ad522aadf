"""A layout is one TOML file: how to generate a table, and requests about it with their answers as SQL.

`python -m benchmarks.accuracy.layouts NAME...` shows each table's first rows and each request's answer.
"""

import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

FOLDER = Path(__file__).with_name("layouts")
_MACROS = """
create macro pick(items) as items[1 + floor(random() * len(items))::int];
create macro skewed(items) as items[1 + floor(pow(random(), 1.8) * len(items))::int];
create macro whole(low, high) as low + floor(random() * (high - low + 1))::bigint;
create macro amount(low, high) as round(low + pow(random(), 2) * (high - low), 2);
create macro chance(share) as random() < share;
create macro day_in(low, high) as low::date + floor(random() * (high::date - low::date + 1))::int;
create macro time_in(low, high) as day_in(low, high) + to_minutes(whole(420, 1260));
"""


@dataclass(frozen=True)
class Example:
    """`turns` are asked in order. Any of `labels` answers the last; with none, it must be asked about."""

    turns: tuple[str, ...]
    labels: tuple[str, ...]
    is_framed: bool = False  # filled in from `frames.toml`, and so with SQL over the table as it is read


@dataclass(frozen=True)
class Layout:
    name: str
    file: str
    rows: int
    columns: dict[str, str]
    examples: tuple[Example, ...]

    def database(self) -> duckdb.DuckDBPyConnection:
        """The table as `t`. A column can use `i`, the row number, and the columns before it."""
        connection = duckdb.connect(config={"threads": 1})
        connection.execute(_MACROS + "select setseed(0.25)")
        connection.execute(f"create table t as select range + 1 as i from range({self.rows})")
        for name, expression in self.columns.items():
            connection.execute(
                f'create or replace table t as select *, {expression} as "{name}" from t order by i'
            )
        shown = ", ".join(f'"{name}"' for name in self.columns if not name.startswith("_"))
        return connection.execute(f"create or replace table t as select {shown} from t order by i")


def read_layout(name: str) -> Layout:
    content = tomllib.loads((FOLDER / f"{name}.toml").read_text("utf-8"))
    examples = tuple(
        Example(tuple(text.split(" >> ")), tuple(labels)) for text, *labels in content["requests"]
    )
    return Layout(name, content["file"], content["rows"], content["columns"], examples)


def layout_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def _show(layout: Layout) -> None:
    connection = layout.database()
    print(layout.name, *connection.execute("from t limit 2").fetchall(), sep="\n  ")
    for example in layout.examples:
        for label in example.labels:
            rows: list[Any] = connection.execute(label).fetchall()
            empty = "" if rows and rows[0][-1] is not None else " EMPTY"
            print(f"  {example.turns[-1][:40]} -> {len(rows)}: {str(rows[:1])[:50]}{empty}")


if __name__ == "__main__":
    for layout_name in sys.argv[1:]:
        _show(read_layout(layout_name))
