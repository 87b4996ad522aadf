"""What each kind of table leads with. `playbooks.toml` holds the kinds, and the first that fits is used."""

from functools import cache
from importlib.resources import files
from typing import Literal

from data_agent.analysis.periods.scorecard import is_log_of_readings
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.core.spec import Spec
from data_agent.glossary import is_a
from data_agent.language.toml_files import read_toml
from data_agent.meaning.usage import QUOTES, dates_joining
from data_agent.tables.profile import sample

Shape = Literal["takings", "total", "quote", "balance", "rate", "level"]


class Playbook(Spec):
    name: str
    # A table fits if it passes each of these that is given.
    rows: list[str] = []  # glossary concepts, one of which a row is
    columns: list[str] = []  # glossary concepts, one of which some column holds
    leads: list[str] = []  # keys, one of which the leading metric has
    dates: list[str] = []  # glossary concepts, one of which its date is
    joinings: bool = False  # its date says when each person or account began
    shapes: list[Shape] = []
    scheduled: bool = False  # its rows are readings, taken at a fixed pace
    scattered: bool = False  # its dates have very unequal numbers of rows, as no series of snapshots has

    opens: Literal["overall", "latest_year", "long_run", "latest"] = "overall"
    follows: Literal["metrics", "arrivals", "nothing"] = "metrics"
    favourites: list[str] = []  # keys of the metrics that stand next to the leading one
    aside: float = 0.5  # what a finding about another metric counts for
    in_time: float = 1  # what a finding about a change over time counts for
    specialists: float = 1  # what a specialist analysis's finding counts for
    splits: list[str] = []  # glossary concepts of the labels that the total is always split by
    gives_way: bool = False  # where a specialist analysis leads, nothing else is told


def playbook_for(lead: StudiedMetric) -> Playbook:
    return next(playbook for playbook in _playbooks() if _fits(playbook, lead))


@cache
def _playbooks() -> list[Playbook]:
    entries = read_toml(files(__name__) / "playbooks.toml")
    return [Playbook(name=name, **entry) for name, entry in entries.items()]


def _fits(playbook: Playbook, lead: StudiedMetric) -> bool:
    card = lead.dataset.card
    return (
        (not playbook.rows or is_a(card.row_concept, *playbook.rows))
        and (not playbook.joinings or (bool(lead.date) and dates_joining(card, lead.date)))
        and (
            not playbook.dates or (bool(lead.date) and is_a(card.columns[lead.date].concept, *playbook.dates))
        )
        and (not playbook.columns or any(is_a(c.concept, *playbook.columns) for c in card.columns.values()))
        and (not playbook.leads or lead.is_a(*playbook.leads))
        and (not playbook.shapes or _shape(lead) in playbook.shapes)
        and (not playbook.scheduled or (bool(lead.date) and _is_scheduled(lead)))
        and (not playbook.scattered or (bool(lead.date) and _is_scattered(lead)))
    )


def _is_scheduled(metric: StudiedMetric) -> bool:
    return metric.is_by_year or is_log_of_readings(metric)


def _is_scattered(metric: StudiedMetric) -> bool:
    counts = sample(metric.table)[metric.date].value_counts()
    return bool(counts.median() < counts.max() / 2)


def _shape(metric: StudiedMetric) -> Shape:
    if metric.is_a(*QUOTES):
        return "quote"
    if metric.additive:
        return "takings" if metric.is_takings else "total"
    return "balance" if metric.measure.function == "last" else "rate" if metric.is_rate else "level"
