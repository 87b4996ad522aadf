"""Findings about measures that move together, less those that do so by definition."""

from dataclasses import replace

import narwhals as nw
import numpy as np
import pandas as pd

from data_agent.analysis.stats.association import Association, allowing_for_members, associations
from data_agent.analysis.stats.significance import ChanceBar, correlation_p_value
from data_agent.analysis.study.members import sampled_members
from data_agent.analysis.study.metric import StudiedMetric, direction
from data_agent.analysis.wording.association import association_finding
from data_agent.core.results import Finding
from data_agent.glossary.headers import read_header
from data_agent.glossary.words import whole_words
from data_agent.language import join_sentences, say, vocabulary
from data_agent.language.text import capitalised
from data_agent.meaning.usage import measure_columns
from data_agent.tables.column_roles import is_money
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.profile import sample

_MOST_COLUMNS = 16
_MOST_LINKS = 2
_WEAKEST = 0.2
_TWINS = 0.91  # so close that they are two readings of one thing
_SKEWED = 0.2
_SIZE = 0.7
_DEFINED = 0.99  # a fit this close is a formula
_INGREDIENTS = ("quantity", "price", "discount")


def link_findings(main: StudiedMetric, bar: ChanceBar, *, explains: bool) -> list[Finding]:
    """`explains` if what goes with the main measure, row by row, is what its owner wants to know."""
    dataset, language = main.table, main.language
    # Anything that only accumulates correlates with everything else that does.
    columns = [c for c in measure_columns(dataset) if c.nature in ("flow", "level") and not c.unit_column]
    names = [c.name for c in columns if c.meaning not in ("flag", "coordinate", "rank")][:_MOST_COLUMNS]
    if len(names) < 2:
        return []
    rows = sample(dataset)
    seen = replace(dataset, frame=nw.from_native(rows), rows=len(rows))
    numbers = rows[names].astype(float)
    numbers = numbers.take(rows[main.date].array.argsort(kind="stable")) if main.date else numbers
    links = associations(seen, names)
    needed = bar.tried(len(links))
    found: list[Finding] = []
    told: set[str] = set()
    # The main measure's links come first.
    for link in sorted(links, key=lambda link: not set(main.columns) & {link.first, link.second}):
        pair = link.first, link.second
        if len(found) == _MOST_LINKS:
            break
        if abs(link.coefficient) < _WEAKEST or link.p_value >= needed or told & set(pair):
            continue
        link = _fairest(link, seen)
        if abs(link.coefficient) < _WEAKEST or (main.is_understood and not _bears_on(main, link)):
            continue
        if _by_nature(*map(dataset.column, pair)) or not _holds(numbers[list(pair)].dropna(), link, needed):
            continue
        if set(pair) <= set(main.columns) or _by_name(dataset, link) or _by_formula(numbers, link):
            continue
        link = allowing_for_members(link, rows[list(pair)].astype(float), sampled_members(dataset))
        if link.p_value >= needed:
            continue
        finding = association_finding(seen, link, language)
        sampled = say("findings.sampled", language, rows=f"{len(rows):,}") if len(rows) < dataset.rows else ""
        if link.second in main.columns:
            link = replace(link, first=link.second, second=link.first)
        words = {
            "r": say(f"findings.{link.method}", language, value=f"{link.coefficient:.2f}"),
            "count": f"{link.count:,}",
            "First": capitalised(main.called(link.first)),
            "first": main.called(link.first),
            "second": main.called(link.second),
        }
        update = {
            "text": join_sentences(
                [main.say(f"findings.correlation_{direction(link.coefficient)}", **words), sampled], language
            ),
            "title": main.say(
                f"findings.correlation_{'together' if link.coefficient > 0 else 'opposite'}", **words
            ),
            "weight": link.coefficient**2
            / (10 if main.measure.column in pair and explains and abs(link.coefficient) < _TWINS else 200),
        }
        found.append(finding.model_copy(update=update))
        told.update(pair)
    return found


def _bears_on(main: StudiedMetric, link: Association) -> bool:
    """False for a link between two other columns, and for large rows being large in everything."""
    pair = [main.table.column(name) for name in (link.first, link.second)]
    if main.known and main.known.formula and not main.additive:
        return False  # what goes with a ratio's numerator or denominator is only their size
    if any(column.meaning in ("spend", "discount") for column in pair):
        return True  # what a lever goes with is worth knowing
    is_size = main.additive and link.coefficient > _SIZE
    return any(column.name in main.columns for column in pair) and not is_size


def _by_nature(first: Column, second: Column) -> bool:
    """An amount goes with its own factors and with the other amounts of the same record."""
    for amount, other in ((first, second), (second, first)):
        if amount.nature == "flow" and is_money(amount) and other.meaning in _INGREDIENTS:
            return not (amount.meaning == "profit" and other.meaning == "discount")
    if is_money(first) and is_money(second):
        return {first.meaning, second.meaning} not in ({"spend", "revenue"}, {"spend", "profit"})
    # Counts of the same thing's size, such as emails sent and opened, all grow together.
    return first.nature == second.nature == "flow" and first.meaning == second.meaning == "count"


def _by_name(dataset: Dataset, link: Association) -> bool:
    """No news: two statistics or periods of one thing, or a close link between a total and its part."""
    names, statistics = (link.first, link.second), set(vocabulary("findings")["statistics"])
    words = [whole_words(dataset.card.columns[name].short.en) for name in names]
    first, second = ({word for word in each if not word.isdigit()} - statistics for each in words)
    is_total = any("total" in read_header(name).marks for name in names)
    is_close = link.coefficient > 0.85 and (is_total or len(first & second) >= 2)
    are_statistics = all(statistics & set(each) for each in words) and bool(first & second)
    return is_close or are_statistics or first <= second or second <= first


def _fairest(link: Association, seen: Dataset) -> Association:
    """By ranks, where a few extreme rows make the plain coefficient far too weak or too strong."""
    ranked = next(iter(associations(seen, [link.first, link.second], "spearman")), link)
    return ranked if abs(ranked.coefficient - link.coefficient) > _SKEWED else link


def _holds(pair: pd.DataFrame, link: Association, needed: float) -> bool:
    """Whether it survives ranking, which tames outliers, and differencing, which removes a shared drift."""
    ranks = pair.rank()
    drifts = all(np.corrcoef(ranks[name][1:], ranks[name][:-1])[0, 1] > 0.3 for name in ranks)
    tested = ranks.diff().dropna() if drifts else ranks
    if len(tested) < 5 or not tested.std().all():
        return False
    r = float(tested.corr().iloc[0, 1])
    return r * np.sign(link.coefficient) >= _WEAKEST * 0.75 and correlation_p_value(r, len(tested)) < needed


def _by_formula(numbers: pd.DataFrame, link: Association) -> bool:
    """Whether one is the other rescaled, or their sum, difference, product or ratio is a third column."""
    pair = [numbers.columns.get_loc(name) for name in (link.first, link.second)]
    values = numbers.iloc[:: len(numbers) // 1000 + 1]
    for scale in (values, np.log(values.where(values > 0))):
        matrix = scale.corr(min_periods=8).to_numpy()
        if abs(matrix[pair[0], pair[1]]) > _DEFINED:
            return True
        for third in set(range(len(matrix))) - set(pair):
            three = matrix[np.ix_([*pair, third], [*pair, third])]
            copies = (np.abs(three[2, :2]) > _DEFINED).any()
            if np.isfinite(three).all() and not copies and np.linalg.eigvalsh(three)[0] < (1 - _DEFINED) / 4:
                return True
    return False
