from io import BytesIO

import pytest
from pypdf import PdfReader

from data_agent.core.results import Outcome, StepResult
from data_agent.tables.workspace import Workspace
from data_agent.tools.context import ToolContext
from data_agent.tools.export_report import Arguments, run

ANSWER = StepResult(id="q", tool="query", status="completed", outcome=Outcome(summary="", answer="It is 42."))


def export(**arguments):
    workspace = Workspace()
    (file,) = run(Arguments(**arguments), ToolContext(workspace, earlier=(ANSWER,))).files
    return file, workspace.files[file.id]


def test_the_pdf_holds_the_earlier_answer():
    assert "It is 42." in PdfReader(BytesIO(export()[1])).pages[0].extract_text()


@pytest.mark.parametrize(("format", "start"), [("pdf", b"%PDF"), ("html", b"<!doctype"), ("docx", b"PK")])
def test_the_file_is_named_safely_after_its_title(format, start):
    file, content = export(format=format, title="../Q3: 华东 sales")
    assert file.name == f"q3-华东-sales.{format}"
    assert content.startswith(start)
