"""The grammar: stages of rules that join linked spans into the parts of a question.

| span it makes | its value |
|---|---|
| test | a Check that has not found its column yet |
| filter | a Filter |
| measure | an Amount |
| having | an Amount, and the Check that each group's must pass |
| nested | a function, an Amount and a Group: the average of daily totals |
| group | a Group |
| rank, order | a Rank |
"""

from data_agent.planning.linking import Span
from data_agent.planning.questions.grammar import (
    amounts,
    charts,
    comparisons,
    formulas,
    groups,
    labels,
    logic,
    nouns,
    orders,
    periods,
    stand_ins,
)
from data_agent.planning.questions.scope import Scope

_STAGES = (
    nouns.NOUNS,
    stand_ins.STAND_INS,
    formulas.RATIOS,
    formulas.join_formulas,
    periods.PERIODS,
    orders.DIRECTIONS,
    labels.TEXT,
    comparisons.TESTS,  # before amounts, or "above the average age" would ask for an average
    amounts.FUNCTIONS,
    charts.CHANNELS,
    amounts.AMOUNTS,
    comparisons.TESTED,
    labels.LABELS,
    logic.LOGIC,
    amounts.AROUND_FILTERS,
    charts.AXES,
    orders.ORDERS,  # before groups, or "top products by revenue" would group by revenue
    groups.GROUPS,
    logic.merge_alternatives,
    orders.attach_keys,
)


def apply_grammar(scope: Scope, spans: list[Span]) -> None:
    for stage in _STAGES:
        stage(scope, spans)
