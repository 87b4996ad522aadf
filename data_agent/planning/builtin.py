"""The built-in planner: a request in English or Chinese becomes a Plan, or a question back."""

from data_agent.core.plan import Clarification, Plan, Step
from data_agent.language import detect_language
from data_agent.planning.context import PlanningContext


def plan_request(request: str, context: PlanningContext) -> Plan | Clarification:
    load = {} if context.workspace.sources else {"sample": "sales"}
    steps = [
        Step(id="load", tool="load_dataset", args=load),
        Step(id="clean", tool="clean_data", needs=["load"]),
        Step(id="analyze", tool="statistical_analysis", args={"analysis": "findings"}, needs=["clean"]),
    ]
    if "report" in request.lower() or "报告" in request:
        steps += [
            Step(id="chart", tool="generate_visualization", needs=["clean"]),
            Step(id="report", tool="export_report", needs=["clean", "analyze", "chart"]),
        ]
    return Plan(request=request, language=detect_language(request), steps=steps, answer_from=["analyze"])
