import re
import string
from io import BytesIO

import pytest
import uharfbuzz as hb
from pypdf import PdfReader

from data_agent.charts.drawing.fonts import width_of
from data_agent.charts.drawing.shapes import Dots, Line, Polygon, Text
from data_agent.report.document import Chapter, Document, Heading, Paragraph
from data_agent.report.pdf.paint import Painter
from data_agent.report.write import render


def pdf_of(*blocks, title="Title"):
    return render(Document(title, "", "en", [Chapter("First", list(blocks)), Chapter("Second", [])]), "pdf")


def read(content):
    return PdfReader(BytesIO(content), strict=True)


@pytest.mark.parametrize(
    "text", [r"(a)) \ >> /Root 华东", r"a) /Author (b", "ends in \\", r"\101 \n <41> 1 0 R % c", "þÿ café 𠮷"]
)
def test_titles_and_bookmarks_may_hold_the_formats_own_punctuation(text):
    pdf = read(pdf_of(Heading(text), Paragraph("x"), title=text))
    assert pdf.metadata.title == text
    assert set(pdf.metadata) == {"/Title", "/Creator", "/CreationDate"}
    first, [heading], second = pdf.outline
    assert [first.title, heading.title, second.title] == ["First", text, "Second"]


def test_hundreds_of_characters_in_several_scripts_can_be_copied():
    text = "".join(map(chr, range(0x4E00, 0x4E00 + 400))) + "한국어Ελλάδαé"
    assert text in "".join(read(pdf_of(Paragraph(text))).pages[0].extract_text().split())


def test_each_code_draws_its_own_glyph_at_the_width_that_was_laid_out():
    font = read(pdf_of(Paragraph(string.ascii_letters))).pages[0]["/Resources"]["/Font"]["/latin"]
    outlines = font["/DescendantFonts"][0].get_object()
    program = hb.Font(hb.Face(outlines["/FontDescriptor"]["/FontFile2"].get_data()))
    glyphs, widths = outlines["/CIDToGIDMap"].get_data(), outlines["/W"][1]
    pairs = re.findall(r"^<(\w{4})> <(\w{4})>$", font["/ToUnicode"].get_data().decode(), re.MULTILINE)
    codes = {chr(int(point, 16)): int(code, 16) for code, point in pairs}
    assert set(codes) >= set(string.ascii_letters)
    for character, code in codes.items():
        assert int.from_bytes(glyphs[2 * code : 2 * code + 2]) == program.get_nominal_glyph(ord(character))
        assert widths[code] == round(width_of(character, 1000))


def test_shapes_with_nothing_to_draw_leave_no_operator():
    ink = "#000000"
    empty = [Line([(1, 1)], ink), Polygon([], ink), Dots([], 1, ink), Text(0, 0, "", 9, ink)]
    assert Painter().page(empty).data == Painter().page([]).data


def test_a_dashed_line_leaves_the_next_of_its_colour_solid():
    dashed, solid = (Line([(0, 0), (9, 9)], "#000000", dashed=flag) for flag in (True, False))
    operators = b" ".join(Painter().page([dashed, solid]).stream).split()
    assert [one for one in operators if one in (b"q", b"d", b"S", b"Q")] == b"q d S Q q S Q".split()
