"""Every tool, reader and report format, timed through the Python API."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, get_args

import pandas as pd

import data_agent
from benchmarks.timing import Timing, time_call
from data_agent.agent.analysis import REPORT_FORMATS
from data_agent.analysis.request import AnalysisKind
from data_agent.core.plan import Plan, Step

# What became of a job: its timing, or the reply that refused it.
Results = dict[str, Timing | str]

_START = [Step(id="load", tool="load_dataset"), Step(id="clean", tool="clean_data", needs=["load"])]


def time_tools(path: Path, names: Mapping[str, str]) -> Results:
    """One conversation, in which a job may use scans that an earlier one made.

    `names` gives the columns that this file calls something else.
    """
    revenue, region, product = (names.get(name, name) for name in ("revenue", "region", "product"))
    chat = data_agent.Conversation()
    results: Results = {"read": time_call(partial(chat.add, path)), "clean_data": _time_plan(chat)}
    results["query, first"] = _time_request(chat, f"total {revenue} by {region}")
    results["query, top 10"] = _time_request(chat, f"top 10 {product} by {revenue}")
    results["validate_data"] = _time_tool(chat, "validate_data")
    results["generate_visualization"] = _time_tool(chat, "generate_visualization")
    results["join_tables"] = _time_join(chat, region)
    needed: dict[str, dict[str, Any]] = {
        "regression": {"target": revenue},
        "difference": {"columns": [revenue], "by": [region]},
        "concentration": {"columns": [revenue], "by": [product]},
        "gap": {"columns": [revenue], "arm": region, "sides": _labels(chat, region)[:2]},
    }
    for kind in get_args(AnalysisKind):
        results[kind] = _time_tool(chat, "statistical_analysis", analysis=kind, **needed.get(kind, {}))
    results["export_data, csv"] = _time_tool(chat, "export_data")
    analysis = chat.ask("Analyze this data")
    return results | {f"report, {kind}": time_call(partial(analysis.report, kind)) for kind in REPORT_FORMATS}


def time_formats(files: Mapping[str, Path]) -> Results:
    sources = {**files, "sqlite": f"sqlite:///{files['sqlite']}#orders"}
    results: Results = {
        f"read {kind}": time_call(partial(data_agent.load, source)) for kind, source in sources.items()
    }
    chat = data_agent.Conversation(sources["csv"])
    _time_plan(chat)
    return results | {
        f"export {kind}": _time_tool(chat, "export_data", format=kind) for kind in ("csv", "xlsx")
    }


def _labels(chat: data_agent.Conversation, column: str) -> list[Any]:
    table = next(iter(chat.sources.values()))
    return table.frame.to_native()[column].dropna().unique().tolist()


def _time_join(chat: data_agent.Conversation, key: str) -> Timing | str:
    name, labels = next(iter(chat.sources)), _labels(chat, key)
    (other,) = chat.add(pd.DataFrame({key: labels, "manager": [f"M{at}" for at in range(len(labels))]}))
    chat.use(name)
    timing = _time_plan(
        chat,
        Step(id="other", tool="load_dataset", args={"table": other.name}),
        Step(id="join", tool="join_tables", needs=["clean", "other"], args={"left_on": [key]}),
    )
    chat.remove(other.name)
    return timing


def _time_tool(chat: data_agent.Conversation, tool: str, **args: Any) -> Timing | str:
    return _time_plan(chat, Step(id="job", tool=tool, args=args, needs=["clean"]))


def _time_plan(chat: data_agent.Conversation, *steps: Step) -> Timing | str:
    plan = Plan(steps=[*_START, *steps], answer_from=[[*_START, *steps][-1].id])
    return _answered(chat, time_call(partial(chat.run, plan)))


def _time_request(chat: data_agent.Conversation, request: str) -> Timing | str:
    return _answered(chat, time_call(partial(chat.ask, request)))


def _answered(chat: data_agent.Conversation, timing: Timing) -> Timing | str:
    return timing if chat.turns[-1].status == "answered" else chat.turns[-1].answer
