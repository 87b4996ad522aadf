"""Small things that a reader of the finished page would notice."""

import pandas as pd

from data_agent.charts.plot import Plot
from data_agent.core.chart import Chart, Series
from data_agent.core.plan import Plan
from data_agent.core.results import Table
from data_agent.report.blocks import grids
from data_agent.report.build import build_document
from data_agent.report.document import Paragraph
from data_agent.report.pdf.typeset import set_blocks
from data_agent.tables.roles import make_dataset

TABLE = Table(columns=["Pick:<br>A or B", "rows"], rows=[["One <br>line", 2]])


def test_line_break_tags_are_not_shown():
    (grid,) = grids(TABLE, "en", 5)
    assert (grid.header[0], grid.rows[0][0]) == ("Pick: A or B", "One line")


def test_a_sections_opening_line_stays_with_its_table():
    assert set_blocks([Paragraph("It has one row."), *grids(TABLE, "en", 5)], "en")[0].keep_with_next


def test_initials_in_a_files_name_are_capitals_in_the_title():
    dataset = make_dataset(pd.DataFrame({"pay": [1.5]}), "hr_pay_vs_kpi")
    assert build_document([], dataset, Plan(steps=[])).title == "HR pay vs KPI: analysis report"


def test_bars_of_one_measure_with_one_marked_have_no_legend():
    series = [Series(name="Share", x=["a", "b"], y=[2, 1]), Series(x=["a"], y=[2], role="highlight")]
    chart = Chart(kind="bar", title="Answers differ", series=series, columns=[], y_label="Share")
    assert Plot(chart, "en").legend == {}
