"""Ways in which a whole reading can sit badly with its request."""

from data_agent.planning.grammar.chart import Evidence, noted
from data_agent.planning.grammar.clashes import listing, measuring, narrowing, ranking, sharing, splitting  # noqa: F401
from data_agent.planning.grammar.clashes.registry import ABSURD, CLASHES
from data_agent.planning.grammar.draft import Draft


def clashes_of(draft: Draft) -> Evidence:
    found = {clash.__name__.strip("_"): cost for clash, cost in CLASHES.items() if clash(draft)}
    return noted(*(f"clash:{name}" for name in found), prior=-sum(found.values()))


def is_absurd(draft: Draft) -> bool:
    return any(clash(draft) for clash in ABSURD)
