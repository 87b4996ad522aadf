"""Painted pages, their bookmarks and the document's properties, as one file."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from io import BytesIO
from itertools import pairwise

from pydyf import PDF, Array, Dictionary, String

from data_agent.language.text import printable
from data_agent.report.document import Document
from data_agent.report.pdf.objects import added
from data_agent.report.pdf.page_parts import PAGE_HEIGHT, PAGE_WIDTH
from data_agent.report.pdf.pages import lay_out
from data_agent.report.pdf.paint import Painter

_ABOVE_A_HEADING = 8  # points, where its bookmark leads


@dataclass
class _Bookmark:
    entries: Dictionary
    children: list["_Bookmark"] = field(default_factory=list)


def write(document: Document) -> bytes:
    pdf, painter, resources = PDF(), Painter(), Dictionary()
    outline = _Bookmark(Dictionary({"Type": "/Outlines"}))
    pdf.catalog.update(Outlines=added(pdf, outline.entries), Lang=String(document.language))
    pdf.pages.update(MediaBox=Array([0, 0, PAGE_WIDTH, PAGE_HEIGHT]), Resources=added(pdf, resources))
    for page in lay_out(document):
        content = added(pdf, painter.page(page.shapes))
        sheet = Dictionary({"Type": "/Page", "Parent": pdf.pages.reference, "Contents": content})
        pdf.add_page(sheet)
        for level, title, top in page.bookmarks:
            place = Array([sheet.reference, "/XYZ", 0, PAGE_HEIGHT - top + _ABOVE_A_HEADING, "null"])
            entries = Dictionary({"Title": String(printable(title)), "Dest": place})
            pdf.add_object(entries)
            parent = outline.children[-1] if level and outline.children else outline
            parent.children.append(_Bookmark(entries))
    resources.update(painter.resources(pdf))
    _link(outline)
    pdf.info.update(
        Title=String(printable(document.title)),
        Creator=String("Data Agent"),
        CreationDate=String(f"D:{datetime.now(UTC):%Y%m%d%H%M%S}Z"),
    )
    pdf.write(file := BytesIO())
    return file.getvalue()


def _link(bookmark: _Bookmark) -> None:
    for child in bookmark.children:
        child.entries["Parent"] = bookmark.entries.reference
        _link(child)
    below = [child.entries for child in bookmark.children]
    for before, after in pairwise(below):
        before["Next"], after["Prev"] = after.reference, before.reference
    if below:
        count = sum(1 + entries.get("Count", 0) for entries in below)
        bookmark.entries.update(First=below[0].reference, Last=below[-1].reference, Count=count)
