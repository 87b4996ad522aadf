"""A conversation as a Jupyter notebook that computes its answers again."""

import hashlib
import io
import re
import zipfile
from pathlib import Path
from pprint import pformat

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from data_agent.agent.analysis import Analysis
from data_agent.agent.conversation import Conversation
from data_agent.agent.stored_workspace import original
from data_agent.core.errors import DataAgentError
from data_agent.language import say
from data_agent.reading.engines.cluster import ClusterTable
from data_agent.reading.load import origin_of
from data_agent.tables.dataset import Dataset

_SET_UP = """\
from dataclasses import replace

import pandas as pd
from IPython.display import display

import data_agent
from data_agent.charts.interactive import to_figure
from data_agent.core.plan import Plan
from data_agent.reading.engines.cluster import ClusterTable
from data_agent.reading.load import load_tables


def run(tables, plan):
    analysis = data_agent.Conversation(tables).run(Plan.model_validate(plan))
    print(analysis.answer)
    if analysis.table:
        display(pd.DataFrame(analysis.table.rows, columns=analysis.table.columns))
    for chart in analysis.charts:
        display(to_figure(chart, analysis.plan.language))
    return analysis"""


def export_notebook(conversation: Conversation) -> bytes:
    """A zip of `analysis.ipynb` and, under data/, the files that it reads."""
    answered = [one for one in conversation.turns if one.state == "answered" and one.plan and one.plan.steps]
    if not answered:
        raise DataAgentError("agent.nothing_to_report")
    language = answered[0].turn.language
    title = _escaped(conversation.report_title or conversation.title)
    cells = [new_markdown_cell(f"# {title}\n\n{say('storage.notebook', language)}"), new_code_cell(_SET_UP)]
    variables: dict[str, str] = {}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, analysis in enumerate(answered, 1):
            for name, table in analysis.workspace.sources.items():
                if table.id not in variables:
                    variable = variables[table.id] = f"table_{len(variables) + 1}"
                    reading = _pack(table, archive)
                    cells.append(
                        new_code_cell(
                            f"{variable} = {reading}\n{variable} = replace({variable}, name={name!r})"
                        )
                    )
            tables = ", ".join(variables[table.id] for table in analysis.workspace.sources.values())
            cells.append(
                new_markdown_cell(f"## {_escaped(analysis.heading)}\n\n{_escaped(analysis.understood_as)}")
            )
            cells.append(
                new_code_cell(f"plan = {_plan_text(analysis)}\nanswer_{number} = run([{tables}], plan)")
            )
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        archive.writestr(
            "analysis.ipynb", nbformat.writes(new_notebook(cells=cells, metadata={"kernelspec": kernel}))
        )
    return content.getvalue()


def _plan_text(analysis: Analysis) -> str:
    assert analysis.plan is not None
    return pformat(analysis.plan.written(), width=100, sort_dicts=False)


def _pack(table: Dataset, archive: zipfile.ZipFile) -> str:
    """Put a table's files in the archive, and give the code that reads them."""
    if (origin := origin_of(table)) is None:  # a DataFrame, or rows from a database
        path = f"data/{table.id[:8]}.parquet"
        archive.writestr(path, table.to_pandas().to_parquet())
        roles = {column.name: column.role for column in table.columns}
        options = f"roles={roles!r}, corrections={table.source.corrections!r}"
        return f"data_agent.load(pd.read_parquet({path!r}), {options})"
    paths = []
    for source in origin.sources:
        if isinstance(source, ClusterTable):
            paths.append(source.address)
            continue
        if isinstance(source, Path) and not table.in_memory:  # too large to carry along
            paths.append(str(source.resolve()))
            continue
        file = original(source)
        paths.append(f"data/{hashlib.sha256(file.content).hexdigest()[:8]}/{file.name}")
        if paths[-1] not in archive.namelist():
            archive.writestr(paths[-1], file.content)
    overrides = "".join(f", {name}={value!r}" for name, value in origin.overrides.items())
    return f"load_tables({paths!r}{overrides})[{origin.index}]"


def _escaped(text: str) -> str:
    """Users' words stay words in a Markdown cell."""
    return re.sub(r"[\\`*_\[\]<>#$|&~!]", lambda found: f"&#{ord(found[0])};", " ".join(text.split()))
