"""Questions that suit a table, made from its card."""

from collections.abc import Iterator
from itertools import chain, islice

from data_agent.analysis.periods.contributions import timeless_segments
from data_agent.analysis.study.subjects import usual_date
from data_agent.analysis.timeseries.series import count_periods
from data_agent.core.plan import Plan
from data_agent.glossary import is_a, plural
from data_agent.language import Language, say
from data_agent.language.text import capitalised, distinct
from data_agent.meaning.card import Metric
from data_agent.meaning.usage import QUOTES, dates_joining, entity_key
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import labels, profile
from data_agent.tables.time.dates import SECONDS
from data_agent.tables.time.periods import Grain
from data_agent.tables.time.timeline import timeline

_SHOWN = 4
_MOST_METRICS = 3
_TOP = 5
_MOST_BARS = 12
_LONGEST_NAME = 40
_GRAINS: tuple[Grain, ...] = ("day", "week", "month", "year")
_MOST_PERIODS = 60
_FEWEST_RANKED = 20  # rows in the average group, for the best rates not to be the luck of tiny ones


def starters(language: Language) -> list[str]:
    """Requests that choose their own sample."""
    return [say(f"suggestions.sample_{name}", language) for name in ("sales", "users", "logs")]


def suggest(dataset: Dataset, language: Language, previous: Plan | None = None) -> list[str]:
    """The report first, unless something has been asked already. None repeats the last request."""
    report = [say("suggestions.report", language)]
    plain = [say(f"suggestions.{key}", language) for key in ("quality", "statistics", "first_rows")]
    asked = [*islice(_questions(dataset, language), _SHOWN + 1)]
    ideas = [*_follow_ups(dataset, previous, language), *asked, *report] if previous else [*report, *asked]
    last = previous.request.casefold() if previous else ""
    return [idea for idea in distinct([*ideas, *plain]) if idea.casefold() != last][:_SHOWN]


def _follow_ups(dataset: Dataset, previous: Plan, language: Language) -> Iterator[str]:
    query = next((step.args for step in reversed(previous.steps) if step.tool == "query"), {})
    query = query.get("query", query)
    groups, measures = query.get("groups", []), query.get("measures", [])
    adds_up = len(measures) == 1 and measures[0].get("function", "count") in ("sum", "count")
    if adds_up and len(groups) == 1 and not groups[0].get("grain") and not query.get("windows"):
        yield say("suggestions.as_share", language)
    used = {part.get("column") for part in (*groups, *query.get("filters", []))}
    others = (name for name in timeless_segments(dataset) if name not in used)
    if measures and (name := next((n for n in others if dataset.column(n).type == "text"), None)):
        yield say("suggestions.only", language, value=str(next(iter(labels(dataset, name)))))


def _questions(dataset: Dataset, language: Language) -> Iterator[str]:
    """A split, a history and a ranking, each of a different metric where the table has several."""
    metrics = [m for m in dataset.card.metrics[:_MOST_METRICS] if len(m.name.say(language)) <= _LONGEST_NAME]
    if not metrics or dataset.rows < 2:
        return
    lead, second = metrics[0], metrics[min(1, len(metrics) - 1)]
    forms = [(_split, lead), (_history, lead), (_ranking, lead if lead.additive else second)]
    for form, metric in chain(
        forms, ((form, m) for m in metrics[1:] for form in (_split, _history, _ranking))
    ):
        if words := form(dataset, metric, language):
            key, names = words
            yield capitalised(say(f"suggestions.{key}", language, metric=metric.name.say(language), **names))


Words = tuple[str, dict[str, str]] | None


def _groupings(dataset: Dataset, metric: Metric, names: list[str], language: Language) -> dict[str, str]:
    """Each column that can split the metric, with its short name. A survey's question reads badly there."""
    short = {n: dataset.card.columns[n].short.say(language) for n in names if n not in metric.columns}
    return {
        name: words
        for name, words in short.items()
        if len(words) <= _LONGEST_NAME and len(words.split()) <= 3
    }


def _split(dataset: Dataset, metric: Metric, language: Language) -> Words:
    few = [name for name in timeless_segments(dataset) if profile(dataset)[name].distinct <= _MOST_BARS]
    shown = {name for event in dataset.card.events if metric.style == "share" for name in event.columns}
    named = _groupings(dataset, metric, sorted(few, key=lambda name: name in shown), language)
    return next(
        (("count_by" if metric.counts_rows else "by", {"column": words}) for words in named.values()), None
    )


def _history(dataset: Dataset, metric: Metric, language: Language) -> Words:
    card, date = dataset.card, usual_date(dataset, metric)
    if date is None or date.type != "datetime" or profile(dataset)[date.name].distinct < 3:
        return None
    is_pooled = is_a(metric.key, *QUOTES) and entity_key(dataset, "security")
    if is_pooled or (dates_joining(card, date.name) and not metric.counts_rows):
        return None
    own = SECONDS[timeline(dataset, date.name).grain]
    counts = {grain: count_periods(dataset, date.name, grain) for grain in _GRAINS if SECONDS[grain] >= own}
    usable = [grain for grain, count in counts.items() if 3 <= count <= _MOST_PERIODS]
    grain = "month" if "month" in usable else next(iter(usable), None)
    return (f"by_{grain}", {}) if grain else None


def _ranking(dataset: Dataset, metric: Metric, language: Language) -> Words:
    facts, card = profile(dataset), dataset.card
    things = [entity.label or entity.key for entity in card.entities if not entity.is_row and entity.concept]
    things = [
        name for name in things if name in facts and not is_a(card.columns[name].concept, "order", "invoice")
    ]
    most = dataset.rows / (1.5 if metric.additive else _FEWEST_RANKED)
    many = [n for n in distinct([*things, *timeless_segments(dataset)]) if _TOP < facts[n].distinct <= most]
    named = _groupings(dataset, metric, sorted(many, key=lambda n: dataset.column(n).role == "id"), language)
    plurals = {name: e.many.say(language) for e in card.entities for name in (e.key, e.label)}
    return next(
        (
            (
                "top",
                {
                    "column": plurals.get(
                        name, plural(words) if language == "en" and words.isascii() else words
                    ),
                    "count": str(_TOP),
                },
            )
            for name, words in named.items()
        ),
        None,
    )
