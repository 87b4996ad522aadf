"""An experiment's arms, its control, and the unit that was shared out among them."""

from dataclasses import dataclass
from typing import Any

from data_agent.analysis.layouts.names import has_word
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.stats.arms import uneven_split
from data_agent.analysis.study.cases import in_memory, local_rows, unfiltered
from data_agent.analysis.study.members import member_keys
from data_agent.core.errors import DataAgentError
from data_agent.glossary import is_a
from data_agent.language.text import list_choices
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import labels, profile

MOST_ARMS = 8
_FEWEST_UNITS = 20


@dataclass(frozen=True)
class Experiment:
    arm: str
    control: Any
    key: str | None  # of the unit, where one has several rows


def find_arm(dataset: Dataset) -> str | None:
    """A column with a label that says control, or a header that says experiment over lettered labels."""

    def is_arm(name: str) -> bool:
        values = list(labels(dataset, name))
        controls = [value for value in values if has_word(value, "control")]
        if has_word(name, "arm"):
            return bool(controls) or any(has_word(value, "usual_arm") for value in values)
        # "Quality control" among departments is no arm.
        rest = [value for value in values if value not in controls]
        return len(controls) == 1 and (
            len(str(controls[0]).split()) == 1 or all(has_word(v, "treated") for v in rest)
        )

    return next(filter(is_arm, _few_labelled(dataset)), None)


def find_experiment(dataset: Dataset, request: AnalysisRequest) -> Experiment:
    whole = unfiltered(dataset)
    arm = request.arm or find_arm(whole) or next(iter(request.by), None) or _evenly_split(whole, request)
    if arm is None:
        raise DataAgentError(
            "experiment.no_arms", choices=list_choices(_few_labelled(dataset) or dataset.names)
        )
    values = sorted(labels(dataset, arm), key=str)
    if not 2 <= len(values) <= MOST_ARMS:
        raise DataAgentError("experiment.arm_count", column=arm, count=len(values), limit=MOST_ARMS)
    control = max(values, key=lambda value: (has_word(value, "control"), has_word(value, "usual_arm")))
    if request.control is not None:
        asked = [value for value in values if str(value).casefold() == str(request.control).casefold()]
        if not asked:
            choices = list_choices(map(str, values))
            raise DataAgentError("specialists.no_label", column=arm, label=request.control, choices=choices)
        control = asked[0]
    return Experiment(arm, control, request.key or _unit(whole, arm))


def _few_labelled(dataset: Dataset) -> list[str]:
    counts = profile(dataset)
    return [c.name for c in dataset.with_role("category") if 2 <= counts[c.name].distinct <= MOST_ARMS]


def _evenly_split(dataset: Dataset, request: AnalysisRequest) -> str | None:
    """The only column that means nothing else, with labels as even as drawing lots makes them."""
    cards = dataset.card.columns
    plain = [
        n
        for n in _few_labelled(dataset)
        if not cards[n].concept or is_a(cards[n].concept, "group", "version")
    ]
    sizes = {
        name: list(map(float, labels(dataset, name).values())) for name in plain if name != request.target
    }
    even = [
        name for name, found in sizes.items() if uneven_split(found) > 0.001 and sum(found) == dataset.rows
    ]
    return even[0] if len(even) == 1 else None


def _unit(dataset: Dataset, arm: str) -> str | None:
    """The coarsest repeated key that nearly always stays in one arm: visitors, not their sessions."""
    counts, rows = profile(dataset), local_rows(in_memory(dataset))
    keys = [c.name for c in dataset.with_role("id", "category", "text") if c.name != arm]
    fewest = dict.fromkeys(keys, _FEWEST_UNITS) | member_keys(dataset)
    repeated = [name for name in keys if fewest[name] <= counts[name].distinct < counts[name].present]
    for name in sorted(repeated, key=lambda name: counts[name].distinct):
        seen = rows.groupby(name, observed=True)[arm].agg(["size", "nunique"])
        again = seen.loc[seen["size"] > 1, "nunique"]
        mostly_once = dataset.column(name).role == "id" and counts[name].distinct > 0.9 * counts[name].present
        if mostly_once or (len(again) >= 5 and (again == 1).mean() >= 0.9):
            return name
    return None
