"""Any arguments that a model or the plan editor could give a tool. See harness.py."""

import json
import random
import zlib
from typing import get_args

from awkward import awkward_frame
from harness import fuzz, instrument
from specs import change_one_field

instrument("tables", "analysis", "cleaning", "charts", "tools")

from data_agent import load
from data_agent.analysis.request import AnalysisKind
from data_agent.charts.interactive import to_figure
from data_agent.charts.static import to_png
from data_agent.planning.structure import read_arguments
from data_agent.tables.workspace import Workspace
from data_agent.tools.context import ToolContext
from data_agent.tools.registry import get_tool

_REVENUE = {"function": "sum", "column": "revenue"}
_BY_REGION = {"groups": [{"column": "region"}], "measures": [_REVENUE]}
_MONTHLY = {"groups": [{"column": "day", "grain": "month"}, {"column": "region"}], "measures": [_REVENUE, {}]}
QUERIES = [
    {},
    {"measures": [_REVENUE | {"name": "x"}, {"name": "y"}], "filters": [{"column": "quantity", "value": 1}]},
    {"select": ["revenue", "profit"], "sort": [{"column": "revenue"}], "limit": 50},
    {"groups": [{"column": "profit", "bins": 5}], "measures": [{}]},
    {"filters": [{"column": "day", "op": "during", "period": {"unit": "month"}}], **_BY_REGION},
    {"compare": {"column": "day", "current": {"unit": "quarter"}}, **_BY_REGION},
    {"windows": [{"kind": "growth", "of": "sum of revenue"}], **_MONTHLY},
    {"sort": [{"column": "count"}], "limit": 2, "per": ["region"], **_MONTHLY},
    {"summarize": [{"function": "mean", "column": "count"}], **_MONTHLY},
    {"pivot": "region", **_MONTHLY},
]
CALLS = [
    *(("query", {"query": query}) for query in QUERIES),
    *(("generate_visualization", {"query": query, "chart": {"kind": "bar"}}) for query in QUERIES[:4]),
    *(("statistical_analysis", {"analysis": kind}) for kind in get_args(AnalysisKind)),
    ("generate_visualization", {"columns": ["revenue"]}),
    ("clean_data", {"gaps": [{"action": "mean"}], "outliers": [{"action": "cap"}]}),
    ("validate_data", {"rules": [{"kind": "range", "column": "revenue", "min": 5}]}),
    ("export_data", {"query": _BY_REGION, "format": "xlsx"}),
]
TABLES = [load(awkward_frame(400)), load(awkward_frame(400), engine="duckdb"), load(awkward_frame(2))]


def mutate(data, _max_size, seed):
    rng = random.Random(seed)
    tool, args, table = json.loads(data) if data.startswith(b"[") else ["query", {"query": {}}, 0]
    for _ in range(rng.choice([1, 1, 2, 3])):
        change_one_field(rng, get_tool(tool).arguments, args)
    return json.dumps([tool, args, rng.choice([table, 0, 0, 1, 2])]).encode()


def check(data):
    if not data.endswith(b"]"):  # libFuzzer starts with an empty input, and cuts a long one short
        return
    tool, args, table = json.loads(data)
    luck = zlib.crc32(data)
    language = "zh" if luck % 3 == 0 else "en"
    context = ToolContext(Workspace({}), language, (TABLES[table],))
    outcome = get_tool(tool).run(read_arguments(tool, args), context)
    outcome.model_validate_json(outcome.model_dump_json())
    for chart in outcome.charts[:1] if luck % 4 == 0 else []:  # drawing is slow
        to_figure(chart, language)
        to_png(chart, language)


fuzz(check, [json.dumps([*call, 0]) for call in CALLS], mutate)
