"""Each tool's way from a CSV to a finished report. This runs in the tool's own environment.

`python -m benchmarks.contenders NAME FILE` makes one report. With no FILE, it makes one for each path
on its standard input, and answers each with a line of timings.
"""

import json
import sys
from contextlib import redirect_stdout
from functools import partial

from benchmarks.bench import REQUEST, WORK
from benchmarks.timing import time_call


def report(path: str) -> None:
    import data_agent

    analysis = data_agent.analyze(path, REQUEST)
    assert analysis.status == "answered", analysis.answer
    analysis.save(WORK / "report.pdf")


def answer_and_charts(path: str) -> None:
    """All the steps of a report but the PDF, and each chart as the dashboard sends it to the browser."""
    import data_agent
    from data_agent.charts.interactive import to_figure

    chat = data_agent.Conversation(path)
    waiting = chat.ask(REQUEST, review=True)
    assert waiting.plan, waiting.answer
    steps = [step for step in waiting.plan.steps if step.tool != "export_report"]
    told = [step.id for step in steps if step.id in waiting.plan.answer_from]
    analysis = chat.edit(waiting.id, waiting.plan.model_copy(update={"steps": steps, "answer_from": told}))
    assert analysis.status == "answered" and analysis.charts, analysis.answer
    for chart in analysis.charts:
        to_figure(chart, "en").to_json()


def skrub(path: str) -> None:
    import pandas as pd
    from skrub import TableReport

    TableReport(pd.read_csv(path), verbose=0).write_html(WORK / "skrub.html")


def profiling(path: str) -> None:
    import pandas as pd
    from data_profiling import ProfileReport

    ProfileReport(pd.read_csv(path), progress_bar=False).to_file(WORK / "profiling.html")


CONTENDERS = {"report": report, "answer": answer_and_charts, "skrub": skrub, "fg-data-profiling": profiling}

if __name__ == "__main__":
    contender = CONTENDERS[sys.argv[1]]
    if sys.argv[2:]:
        contender(sys.argv[2])
    else:
        for line in sys.stdin:
            with redirect_stdout(sys.stderr):
                timing = time_call(partial(contender, line.rstrip("\n")))
            print(json.dumps(timing), flush=True)
