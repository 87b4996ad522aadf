"""A Document as a file."""

from importlib import import_module
from typing import Literal

from data_agent.report.document import Document

Format = Literal["pdf", "html", "docx"]

MEDIA_TYPES: dict[Format, str] = {
    "pdf": "application/pdf",
    "html": "text/html",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}
# Imported when first used: each brings a large library that the others do not need.
_WRITERS = {"pdf": "pdf.assemble", "html": "web", "docx": "word"}


def render(document: Document, format: Format) -> bytes:
    return import_module(f"data_agent.report.{_WRITERS[format]}").write(document)
