"""Fill the requests of `frames.toml` with a table's own columns, labels and figures.

| Slot | Is |
|---|---|
| A, B, L | Two amounts that add up, and one that is averaged |
| G, H | Columns of few labels. `a` and `b` are labels of G, and `h` is one of H. |
| E, T | A column to rank, and one that names things such as customers. An `s` after a slot makes it plural. |
| R, r | The column that names each row, and one of its names |
| D, Y, Y0, M, M0 | The main date, and two whole years and months in a row |
| n, N | A small number, in digits and in words |
| l, X, k | Thresholds for L, for E's totals of A, and for E's numbers of rows |
| g, h_, l_, a_, d | The bare headers of G, H, L, A and D |
"""

import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pandas as pd

from benchmarks.accuracy.layouts import Example
from data_agent.glossary import plural, tokens
from data_agent.language import Language
from data_agent.planning.grammar.table import facts_of
from data_agent.tables.dataset import Dataset

_FRAMES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_NUMBERS = {2: ("two", "两"), 3: ("three", "三"), 5: ("five", "五")}
_LONGEST_NAME, _FEW_LABELS = 24, 15


@dataclass(frozen=True)
class _Slot:
    words: str
    sql: str


def framed(dataset: Dataset, count: int) -> list[Example]:
    """Up to `count` examples, each of another frame. A table gets the same ones every time."""
    chance, rows = random.Random(dataset.name), dataset.frame.to_native()
    language: Language = "en" if "".join(dataset.names).isascii() else "zh"
    examples: list[Example] = []
    # A frame with more wordings needs more turns.
    names = sorted(
        _FRAMES, key=lambda name: chance.random() / (2 + _FRAMES[name].get(language, "").count("\n"))
    )
    for frame in (_FRAMES[name] for name in names if language in _FRAMES[name]):
        slots = dict(_slots(dataset, rows, language, chance))
        wording = chance.choice(frame[language].strip().splitlines())
        try:
            request = wording.format_map({name: slot.words for name, slot in slots.items()})
            labels = [
                sql.format_map({name: slot.sql for name, slot in slots.items()}) for sql in frame["sql"]
            ]
        except KeyError:  # the table has nothing for a slot
            continue
        if _has_an_answer(rows, labels[0]):
            examples.append(Example(tuple(request.split(" >> ")), tuple(labels), is_framed=True))
        if len(examples) == count:
            break
    return examples


def _has_an_answer(t: pd.DataFrame, label: str) -> bool:
    if label.startswith("chart "):
        return True
    answer = duckdb.query_df(t, "t", label).fetchall()
    return bool(answer) and answer[0][-1] is not None and (answer[0][-1] is False or answer[0][-1] != 0)


def _slots(
    dataset: Dataset, rows: pd.DataFrame, language: Language, chance: random.Random
) -> Iterator[tuple[str, _Slot]]:
    card, columns = dataset.card, _columns(dataset, chance)
    if not (card.is_summary or card.counts):
        yield "row", _Slot(card.row.say(language), "")
        yield "rows", _Slot(card.rows.say(language), "")
    for slot, name in columns.items():
        *first, last = tokens(name) if name.isascii() else (name,)
        yield slot, _Slot(" ".join([*first, last]), f'"{name}"')
        yield f"{slot}s", _Slot(" ".join([*first, last if last.endswith("s") else plural(last)]), "")
    for slot, bare in {"G": "g", "H": "h_", "L": "l_", "A": "a_", "D": "d"}.items():
        if slot in columns:
            yield bare, _Slot("", columns[slot])
    for slot, own in {"G": "ab", "H": "h", "R": "r"}.items():
        if slot in columns:
            yield from zip(own, _labels(rows, columns[slot], chance), strict=False)
    size = chance.choice([*_NUMBERS])
    if "E" not in columns or rows[columns["E"]].nunique() > size:
        yield "n", _Slot(str(size), str(size))
        yield "N", _Slot(_NUMBERS[size][language == "zh"], "")
    yield from _thresholds(rows, columns)
    if "D" in columns:
        yield from _periods(rows[columns["D"]], language, chance)


def _columns(dataset: Dataset, chance: random.Random) -> dict[str, str]:
    """A different column for each slot that one fits."""
    table, card = facts_of(dataset), dataset.card
    names = [name for name in card.columns if 2 <= len(name) <= _LONGEST_NAME and tokens(name)]
    texts = [n for n in names if dataset.column(n).type == "text" and not table.facts[n].missing]
    splits = [name for name in texts if name in table.splits]
    few = [name for name in splits if table.facts[name].distinct <= _FEW_LABELS]
    flows = [name for name in names if card.columns[name].aggregate == "sum"]
    fitting = {
        "A": flows,
        "B": flows,
        "L": [n for n in names if card.columns[n].aggregate == "mean" and table.is_continuous(n)],
        "H": few,
        "G": few,
        "R": [n for n in texts if table.is_register and table.labels == [n] and table.is_unique(n)],
    }
    chosen: dict[str, str] = {}
    for slot, options in fitting.items():
        if free := [name for name in options if name not in chosen.values()]:
            chosen[slot] = chance.choice(free)
    ranked = [name for name in splits if name != chosen.get("H") and table.facts[name].distinct > 2]
    things = [name for name in ranked if card.entity_of(name) and table.facts[name].distinct > _FEW_LABELS]
    chosen |= {slot: chance.choice(options) for slot, options in (("E", ranked), ("T", things)) if options}
    return chosen | ({"D": table.date} if table.date else {})


def _labels(rows: pd.DataFrame, name: str, chance: random.Random) -> list[_Slot]:
    """Those that say which column they are of: no "Yes", and none that another column holds."""
    elsewhere = {str(cell).lower() for cell in rows.drop(columns=name).head(500).to_numpy().flat}
    own = [
        label
        for label in rows[name].value_counts().index[:_FEW_LABELS]
        if len(label.encode()) > 3 and len(label) <= _LONGEST_NAME and label.lower() not in elsewhere
    ]
    chance.shuffle(own)
    return [_Slot(label, "'" + label.replace("'", "''") + "'") for label in own]


def _thresholds(rows: pd.DataFrame, columns: dict[str, str]) -> Iterator[tuple[str, _Slot]]:
    figures = {"l": rows[columns["L"]]} if "L" in columns else {}
    if "E" in columns:
        groups = rows.groupby(columns["E"], observed=True)
        figures |= {"k": groups.size()} | ({"X": groups[columns["A"]].sum()} if "A" in columns else {})
    for slot, values in figures.items():
        number = f"{float(f'{values.median():.2g}'):.{0 if slot == 'k' else 12}f}"
        number = number.rstrip("0").rstrip(".") if "." in number else number
        yield slot, _Slot(number, number)


def _periods(dates: pd.Series, language: Language, chance: random.Random) -> Iterator[tuple[str, _Slot]]:
    """The first and the last may be partial, and so are left out."""
    years = sorted(dates.dropna().dt.year.unique())[1:-1]
    months = sorted(dates.dropna().dt.to_period("M").unique())[1:-1]
    if len(years) > 1:
        year = chance.choice(years[1:])
        yield from (("Y", _Slot(str(year), str(year))), ("Y0", _Slot(str(year - 1), str(year - 1))))
    elif len(months) > 1:
        yield "Y", _Slot(str(months[0].year), str(months[0].year))
    if len(months) > 1:
        month = chance.choice(months[1:])
        for slot, each in (("M", month), ("M0", month - 1)):
            words = f"{each.year}年{each.month}月" if language == "zh" else each.strftime("%B %Y")
            yield slot, _Slot(words, f"'{each}-01'")
