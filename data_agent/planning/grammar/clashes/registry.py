"""The list of clashes, each with what it costs before anything is learned."""

from collections.abc import Callable

from data_agent.planning.grammar.traits import Clash

CLASHES: dict[Clash, float] = {}
ABSURD: list[Clash] = []


def costs(cost: float) -> Callable[[Clash], Clash]:
    def register(clash: Clash) -> Clash:
        CLASHES[clash] = cost
        return clash

    return register


def absurd(clash: Clash) -> Clash:
    """No one would mean such a reading, however well its words fit."""
    ABSURD.append(clash)
    return clash
