"""How the tools have fared over a conversation."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from data_agent.agent.analysis import Analysis
from data_agent.agent.turn import Failure
from data_agent.core.results import StepResult
from data_agent.core.spec import Spec


class ToolStatistics(Spec):
    tool: str
    calls: int
    success_rate: float
    mean_seconds: float
    retries: int


def tool_statistics(analyses: Iterable[Analysis]) -> list[ToolStatistics]:
    """One row for each tool that has run, the most used first."""
    calls: dict[str, list[StepResult]] = defaultdict(list)
    for analysis in analyses:
        for result in analysis.steps:
            if result.attempts and result.status in ("completed", "failed"):
                calls[result.tool].append(result)
    rows = [
        ToolStatistics(
            tool=tool,
            calls=len(results),
            success_rate=fmean(result.status == "completed" for result in results),
            mean_seconds=fmean(result.seconds for result in results),
            retries=sum(result.attempts - 1 for result in results),
        )
        for tool, results in calls.items()
    ]
    return sorted(rows, key=lambda row: -row.calls)


def error_history(analyses: Iterable[Analysis]) -> list[Failure]:
    """Every failed attempt, the latest first."""
    failures = [failure for analysis in analyses for failure in analysis.turn.failures]
    return sorted(failures, key=lambda failure: failure.time, reverse=True)
