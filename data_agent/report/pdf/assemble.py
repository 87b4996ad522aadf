"""Painted pages, their bookmarks and the document's properties, as one file."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from data_agent.language.text import printable
from data_agent.report.document import Document
from data_agent.report.pdf.file import PdfFile, text_string
from data_agent.report.pdf.page_parts import PAGE_HEIGHT, PAGE_WIDTH
from data_agent.report.pdf.pages import lay_out
from data_agent.report.pdf.paint import Painter

_ABOVE_A_HEADING = 8  # points, where its bookmark leads


@dataclass
class _Bookmark:
    reference: str
    entries: str
    children: list["_Bookmark"] = field(default_factory=list)


def write(document: Document) -> bytes:
    file, painter = PdfFile(), Painter()
    tree, resources = file.reserve(), file.reserve()
    outline = _Bookmark(file.reserve(), "/Type /Outlines")
    pages = []
    for page in lay_out(document):
        content = file.add_stream(painter.page(page.shapes))
        pages.append(
            file.add(
                f"/Type /Page /Parent {tree} /MediaBox [0 0 {PAGE_WIDTH} {PAGE_HEIGHT}] "
                f"/Resources {resources} /Contents {content}"
            )
        )
        for level, title, top in page.bookmarks:
            place = f"[{pages[-1]} /XYZ 0 {PAGE_HEIGHT - top + _ABOVE_A_HEADING:.2f} null]"
            parent = outline.children[-1] if level and outline.children else outline
            entries = f"/Title {text_string(printable(title))} /Dest {place} /Parent {parent.reference}"
            parent.children.append(_Bookmark(file.reserve(), entries))
    painter.add_resources(file, resources)
    _add_bookmarks(file, outline)
    file.add(f"/Type /Pages /Count {len(pages)} /Kids [{' '.join(pages)}]", tree)
    catalog = f"/Type /Catalog /Pages {tree} /Outlines {outline.reference} /Lang ({document.language})"
    info = (
        f"/Title {text_string(printable(document.title))} /Creator (Data Agent) "
        f"/CreationDate (D:{datetime.now(UTC):%Y%m%d%H%M%S}Z)"
    )
    return file.to_bytes(file.add(catalog), file.add(info))


def _add_bookmarks(file: PdfFile, bookmark: _Bookmark, neighbours: str = "") -> None:
    children, below = bookmark.children, ""
    for at, child in enumerate(children):
        before = f"/Prev {children[at - 1].reference}" if at else ""
        after = f"/Next {children[at + 1].reference}" if child is not children[-1] else ""
        _add_bookmarks(file, child, f"{before} {after}")
    if children:
        count = sum(1 + len(child.children) for child in children)
        below = f"/First {children[0].reference} /Last {children[-1].reference} /Count {count}"
    file.add(f"{bookmark.entries} {neighbours} {below}", bookmark.reference)
