"""A survey's questions: the one behind NPS, those on ordered scales, and those that allow several answers."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

from data_agent.analysis.layouts.names import has_word, is_named, names_concept, says_yes
from data_agent.language import vocabulary
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import labels, profile
from data_agent.tables.query.spec import AnyOf, Condition, Filter, has_value

_MOST_POINTS = 11
_MOST_COMBINATIONS = 3000
_MOST_OPTIONS = 30
_UP_TO_BRACKET = re.compile(r"[^()（）]+[()（）]?|[()（）]")
_FEWEST_IN_GRID = 3
_SHOWS_ITS_TOP = 1000
_TOPS = (4, 5, 7, 10)


@dataclass(frozen=True)
class Scale:
    column: str
    points: dict[Any, float]  # each answer's leaning, from -1 to 1, lowest first

    @property
    def top_two(self) -> list[Any]:
        return [answer for answer, leaning in self.points.items() if leaning > 0][-2:]

    @property
    def answered(self) -> Condition:
        return Condition(column=self.column, op="in", values=list(self.points))


@dataclass(frozen=True)
class MultipleChoice:
    name: str
    columns: list[str]
    options: dict[str, Condition]

    @property
    def answered(self) -> Filter:
        return AnyOf(any_of=[[has_value(name)] for name in self.columns])


@dataclass(frozen=True)
class Survey:
    recommend: str | None
    scales: list[Scale]
    choices: list[MultipleChoice]

    @property
    def columns(self) -> list[str]:
        chosen = [name for one in self.choices for name in one.columns]
        return [*filter(None, [self.recommend]), *(scale.column for scale in self.scales), *chosen]


def find_survey(dataset: Dataset, named: list[str], *, wants_nps: bool = False) -> Survey:
    """Among the `named` columns, or else all of them."""
    names = named or dataset.names
    ranges = {name: found for name in names if (found := _range(dataset, name))}
    tens = [name for name, (_, top) in ranges.items() if top == 10]
    worded = [name for name in tens if has_word(name, "recommend")]
    # With no word to go by, only a lone question from 0 to 10 whose header names nothing else, such as pain.
    bare = [name for name in tens if is_named(name, "rating", "score") and _is_rating(dataset, name)]
    lone = tens if len(tens) == 1 and (wants_nps or (bare and profile(dataset)[tens[0]].min == 0)) else []
    recommend = next(iter(worded or lone), None)
    scales = [scale for name in names if (scale := _worded_scale(dataset, name))]
    grid = Counter(top for _, top in ranges.values())
    for name, (low, top) in ranges.items():
        if name != recommend and (named or grid[top] >= _FEWEST_IN_GRID or _is_rating(dataset, name)):
            scales.append(Scale(name, {at: 2 * (at - low) / (top - low) - 1 for at in range(low, top + 1)}))
    scaled = {scale.column for scale in scales}
    in_cells = [one for name in names if name not in scaled and (one := _in_one_cell(dataset, name))]
    return Survey(
        recommend,
        sorted(scales, key=lambda s: names.index(s.column)),
        in_cells + _across_columns(dataset, names, bool(named)),
    )


def _is_rating(dataset: Dataset, name: str) -> bool:
    return names_concept(name, "rating") or (
        dataset.card.row_concept == "response" and names_concept(name, "score")
    )


def _range(dataset: Dataset, name: str) -> tuple[int, int] | None:
    """The ends of the usual scale that its whole numbers lie on."""
    column, counts = dataset.column(name), profile(dataset)[name]
    if not column.is_numeric or column.role == "id" or not 3 <= counts.distinct <= _MOST_POINTS:
        return None
    top = next((top for top in _TOPS if counts.max <= top), None)
    if top is None or counts.min < (top < 10) or any(value % 1 for value in labels(dataset, name)):
        return None
    if counts.max < top and counts.present >= _SHOWS_ITS_TOP:
        return None  # among so many answers, somebody would have given the top one
    if (column.nature == "flow" and names_concept(name, "count", "quantity")) or names_concept(
        name, "period", "duration", "age"
    ):
        return None
    return (0 if top == 10 and counts.min == 0 else 1), top


def leaning(answer: str) -> float | None:
    """From -1 for "strongly disagree" through 0 to 1. None for an answer that is on no scale."""
    text = re.sub(r"^\W*(?:\d+|[a-e]\b)\W+|\s*\(\d+\)$", "", answer.casefold().strip())
    said = {name for name, pattern in vocabulary("analyses")["scale"].items() if re.search(pattern, text)}
    if len(text.split()) > 5 or "no_answer" in said:
        return None
    if "neutral" in said:
        return 0
    if said & {"best", "worst"}:
        return 1 if "best" in said and "negated" not in said else -1
    if not said & {"good", "bad"}:
        return None
    size = 0.3 if "weaker" in said else 0.9 if "stronger" in said else 0.6
    return size * (-1 if ("bad" in said) != ("negated" in said) else 1)


def _worded_scale(dataset: Dataset, name: str) -> Scale | None:
    if dataset.column(name).type != "text" or not 3 <= profile(dataset)[name].distinct <= _MOST_POINTS:
        return None
    counts = labels(dataset, name)
    points = {answer: found for answer in counts if (found := leaning(answer)) is not None}
    blank = [
        answer
        for answer in counts
        if re.search(vocabulary("analyses")["scale"]["no_answer"], answer.casefold())
    ]
    if len(set(points.values())) < 3 or len(points) + len(blank) < len(counts) or max(points.values()) <= 0:
        return None
    return Scale(name, dict(sorted(points.items(), key=lambda point: point[1])))


def _in_one_cell(dataset: Dataset, name: str) -> MultipleChoice | None:
    """Few parts, which come in more combinations than there are parts."""
    counts = profile(dataset)[name]
    if dataset.column(name).type != "text" or not 4 <= counts.distinct <= _MOST_COMBINATIONS:
        return None
    cells = labels(dataset, name)
    for mark in (";", "|", "┋", "；", "、", ",", "，"):
        if sum(size for cell, size in cells.items() if mark in cell) < 0.1 * counts.present:
            continue
        holders: dict[str, list[str]] = defaultdict(list)
        for cell in cells:
            for part in dict.fromkeys(map(str.strip, _split_outside_brackets(cell, mark))):
                holders[part].append(cell)
        sizes = Counter({part: sum(map(cells.__getitem__, own)) for part, own in holders.items() if part})
        common = [part for part, size in sizes.most_common(_MOST_OPTIONS) if size > 1]
        alone = sum(part in cells and len(holders[part]) > 2 for part in common)
        if (
            sum(map(sizes.__getitem__, common)) >= 0.9 * sizes.total()
            and len(cells) > len(common)
            and alone >= 2
        ):
            options = {part: Condition(column=name, op="in", values=[*holders[part]]) for part in common}
            return MultipleChoice(name, [name], options)
    return None


def _split_outside_brackets(cell: str, mark: str) -> list[str]:
    """A mark whose next bracket is a closing one is part of an option."""
    parts = [""]
    for stretch in _UP_TO_BRACKET.findall(cell):
        first, *later = [stretch] if stretch[-1] in ")）" else stretch.split(mark)
        parts[-1] += first
        parts += later
    return parts


def _across_columns(dataset: Dataset, names: list[str], asked: bool) -> list[MultipleChoice]:
    """Neighbouring columns of ticks, which share the start of their header or each hold their own option."""
    runs: list[dict[str, Any]] = [{}]
    for name in names:
        values = list(labels(dataset, name)) if 0 < profile(dataset)[name].distinct <= 2 else []
        ticks = [value for value in values if says_yes(value) or has_word(value, "ticked")]
        tick = (
            ticks[0]
            if len(ticks) == 1
            else values[0]
            if len(values) == 1 and profile(dataset)[name].missing
            else None
        )
        last = next(reversed(runs[-1]), "")
        if tick is None or (last and not asked and _stem([last, name]) != _stem([*runs[-1], name])):
            runs.append({})
        if tick is not None:
            runs[-1][name] = tick
    found = []
    for run in (run for run in runs if len(run) >= _FEWEST_IN_GRID - asked):
        stem, own = _stem(list(run)), len(set(run.values())) == len(run)
        if stem or own or asked:
            options = {
                str(tick) if own else name[len(stem) :].strip(" []()（）_-:"): Condition(
                    column=name, value=tick
                )
                for name, tick in run.items()
            }
            found.append(MultipleChoice(stem.strip(" [(（_-:：") or next(iter(run)), list(run), options))
    return found


def _stem(names: list[str]) -> str:
    """Their shared start, up to a break between words."""
    return re.sub(r"[^\W_]+$", "", commonprefix(names))  # noqa: RUF071
