"""A stage of the grammar: rules that are applied in the order they are written."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from data_agent.language import Language
from data_agent.planning.linking.spans import Match, Span, rewrite
from data_agent.planning.questions.scope import Scope

Made = Span | list[Span] | None
Build = Callable[[Scope, Match], Made]


@dataclass(frozen=True)
class _Rule:
    pattern: str
    build: Build
    language: Language | None
    never_across: tuple[str, ...]

    def __call__(self, scope: Scope, match: Match) -> Made:
        return None if match.within(*self.never_across) else self.build(scope, match)


class Stage:
    def __init__(self) -> None:
        self._rules: list[_Rule] = []

    def rule(
        self, *patterns: str, language: Language | None = None, never_across: str = ""
    ) -> Callable[[Build], Build]:
        """Patterns are as for `rewrite`. `never_across` names the small words that a match may not skip."""

        def register(build: Build) -> Build:
            self._rules += [
                _Rule(pattern, build, language, tuple(never_across.split())) for pattern in patterns
            ]
            return build

        return register

    def __call__(self, scope: Scope, spans: list[Span]) -> None:
        for rule in self._rules:
            if rule.language in (None, scope.language):
                rewrite(spans, rule.pattern, partial(rule, scope))
