"""The list of clashes, each with what it costs before anything is learned."""

from collections.abc import Callable

from data_agent.planning.grammar.traits import Clash

CLASHES: dict[Clash, float] = {}


def costs(cost: float) -> Callable[[Clash], Clash]:
    def register(clash: Clash) -> Clash:
        CLASHES[clash] = cost
        return clash

    return register
