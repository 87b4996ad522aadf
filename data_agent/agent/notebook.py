"""A conversation as a Jupyter notebook that computes its answers again."""

import io
import re
import zipfile
from pathlib import Path, PurePath
from pprint import pformat

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from data_agent.agent.analysis import Analysis
from data_agent.agent.conversation import Conversation
from data_agent.core.errors import DataAgentError
from data_agent.language import say
from data_agent.reading.files import Upload
from data_agent.tables.dataset import Dataset

_SET_UP = """\
from dataclasses import replace

import pandas as pd
from IPython.display import display

import data_agent
from data_agent.charts.interactive import to_figure
from data_agent.core.plan import Plan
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
                    reading = _pack(table, conversation, archive, f"data/{len(variables)}")
                    cells.append(
                        new_code_cell(
                            f"{variable} = {reading}\n{variable} = replace({variable}, name={name!r})"
                        )
                    )
            tables = ", ".join(variables[table.id] for table in analysis.workspace.sources.values())
            cells.append(
                new_markdown_cell(f"## {_escaped(analysis.request)}\n\n{_escaped(analysis.understood_as)}")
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
    return pformat(analysis.plan.model_dump(mode="json", exclude_defaults=True), width=100, sort_dicts=False)


def _pack(table: Dataset, conversation: Conversation, archive: zipfile.ZipFile, folder: str) -> str:
    """Put a table's files in the archive, and give the code that reads them."""
    origin = conversation.shelf.origin(table.id)
    if not origin.files:  # a DataFrame, a sample, or rows from elsewhere
        path = f"{folder}/table.parquet"
        archive.writestr(path, table.to_pandas().to_parquet())
        roles = {column.name: column.role for column in table.columns}
        return f"data_agent.load(pd.read_parquet({path!r}), roles={roles!r})"
    paths = []
    for file, source in zip(origin.files, conversation.shelf.originals(origin.files), strict=True):
        if table.engine != "pandas":  # too large to carry along
            paths.append(file.path)
            continue
        path = f"{folder}/{PurePath(file.name.replace(chr(92), '/')).name}"
        try:
            archive.writestr(
                path, source.content if isinstance(source, Upload) else Path(source).read_bytes()
            )
        except OSError as error:
            raise DataAgentError("storage.no_file", name=file.name, cause=error.strerror) from error
        paths.append(path)
    overrides = "".join(f", {name}={value!r}" for name, value in origin.overrides.items())
    return f"load_tables({paths!r}{overrides})[{origin.position}]"


def _escaped(text: str) -> str:
    """Users' words stay words in a Markdown cell."""
    return re.sub(r"[\\`*_\[\]<>#$|&~!]", lambda found: f"&#{ord(found[0])};", " ".join(text.split()))
