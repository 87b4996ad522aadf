"""The one graph: a planner node and a ToolNode in a loop, whoever wrote the plan.

The turn owns the plan and the results. LangGraph owns retries, pauses, and what the user has agreed to.
"""

import sqlite3
from functools import cache
from typing import Any, Literal, TypedDict

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt.tool_node import ToolNode
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Command, RetryPolicy, Send, interrupt

from data_agent.agent.execute import execute
from data_agent.agent.planner import advance, plan_to_review
from data_agent.agent.retries import Retry
from data_agent.agent.turn import RESUMABLE
from data_agent.agent.turn_context import Run
from data_agent.tools import registry

PARALLEL_STEPS = 8
_LONGEST_PAUSE = 8  # seconds; Stop cannot cut one short


class GraphState(TypedDict, total=False):
    accepted: str  # the digest of the plan that the user has reviewed


class StepTool(BaseTool):
    """Stands for one of our tools in the ToolNode. The call names the task, which has the arguments."""

    description: str = ""
    args_schema: Any = {"type": "object", "properties": {"task": {"type": "string"}}}

    def _run(self, task: str) -> str:
        return execute(get_runtime(Run).context, task).status


def _planner(state: GraphState, runtime: Runtime[Run]) -> Command[Literal["planner", "tools", "__end__"]]:
    run = runtime.context
    if (digest := plan_to_review(run)) and digest != state.get("accepted"):
        interrupt({"review": digest})
        return Command(update={"accepted": digest}, goto="planner")
    calls = [
        Send(
            "tools", [{"type": "tool_call", "id": task.id, "name": task.step.tool, "args": {"task": task.id}}]
        )
        for task in advance(run)
    ]
    return Command(goto=calls or ("planner" if run.turn.state == "running" else END))  # type: ignore[arg-type]


@cache
def build_graph(retries: int = 0, first_pause: float = 0) -> CompiledStateGraph[Any, Any, Any, Any]:
    policy = RetryPolicy(
        initial_interval=first_pause,
        max_interval=max(first_pause, _LONGEST_PAUSE),
        max_attempts=retries + 1,
        jitter=False,
        retry_on=Retry,
    )
    graph = StateGraph(GraphState, context_schema=Run)
    graph.add_node("planner", _planner, retry_policy=policy)
    tools = ToolNode([StepTool(name=name) for name in registry.TOOL_NAMES], handle_tool_errors=False)
    graph.add_node("tools", tools, retry_policy=policy)
    graph.add_edge(START, "planner")
    graph.add_edge("tools", "planner")
    return graph.compile(name="data-agent")


def graph_shape() -> list[tuple[str, str]]:
    """The compiled graph's edges, as (from, to)."""
    return [(edge.source, edge.target) for edge in build_graph().get_graph().edges]


def drive(run: Run) -> None:
    """Take a turn from wherever it stands until it ends or waits for the user."""
    try:
        with run.stored.store.checkpoints() as connection:
            _invoke(run, _saver(connection) if connection else InMemorySaver())
    except sqlite3.Error:
        # The disk is full or the checkpoints are damaged. From the start, the graph skips what has finished.
        _invoke(run, InMemorySaver())


def _saver(connection: sqlite3.Connection) -> BaseCheckpointSaver[str]:
    from langgraph.checkpoint.sqlite import SqliteSaver

    # The default deserialiser would build any class that a tampered database names.
    return SqliteSaver(connection, serde=JsonPlusSerializer(allowed_msgpack_modules=None))


def _invoke(run: Run, saver: BaseCheckpointSaver[str]) -> None:
    thread = run.turn.run
    config: RunnableConfig = {"configurable": {"thread_id": thread}, "max_concurrency": PARALLEL_STEPS}
    graph = build_graph(run.settings.retries, run.settings.retry_seconds).copy({"checkpointer": saver})
    durability: Any = "exit" if isinstance(saver, InMemorySaver) else "sync"
    start: Any = None if graph.get_state(config).next else {}
    while waiting := graph.invoke(start, config, context=run, durability=durability, version="v2").interrupts:
        questions = {one.id: digest for one in waiting for digest in one.value.values()}
        if not (answers := {key: run.answers[one] for key, one in questions.items() if one in run.answers}):
            run.update(state="awaiting_review" if "review" in waiting[0].value else "awaiting_approval")
            break
        start = Command(resume=answers)
    if run.turn.state not in RESUMABLE:
        saver.delete_thread(thread)
