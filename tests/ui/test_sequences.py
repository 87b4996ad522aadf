"""Sequences that can lose work or mislabel a figure, in a real browser."""

import io

import pandas as pd
from playwright.sync_api import expect

from tests.ui.browsing import (
    HANG_IN_THE_REPORT,
    REPORT,
    answer,
    ask,
    choose,
    click,
    download,
    edit_column,
    orders,
    pdf_text,
    settle,
    total,
    upload,
    uploader,
)


def written(name, content):
    return {"name": name, "mimeType": "text/csv", "buffer": content.encode()}


def test_the_controls_work_after_a_new_conversation_and_an_empty_file(server, visit):
    page = visit(server.url)
    upload(page, orders(1, days=10))
    click(page, "New conversation")
    uploader(page).set_input_files(written("nothing.csv", ""))
    expect(page.get_by_role("alert")).to_contain_text("nothing.csv")
    upload(page, orders(2, days=10))
    expect(page.get_by_role("alert")).to_have_count(0)
    for name in ("Model: none needed", "Add data"):
        click(page, name)
        settle(page)
        page.keyboard.press("Escape")
    page.get_by_text("Review plans first").click()
    click(page, "中文", "radio")
    expect(page.get_by_text("试着这样问")).to_be_visible()


def test_labels_follow_an_edit_and_a_follow_up_is_titled_in_full(server, visit):
    page, rows = visit(server.url), [row | {"profit": row["revenue"] // 7} for row in orders(3, days=10)]
    upload(page, rows)
    ask(page, "How much more revenue did North make than South")
    expect(answer(page)).to_contain_text(total(rows, region="North"))
    settle(page)
    page.get_by_role("combobox", name="Metric").last.click()
    page.get_by_role("option", name="profit").first.click()
    expect(answer(page)).to_contain_text(f"{sum(r['profit'] for r in rows if r['region'] == 'North'):,}")
    text = pdf_text(download(page, "Download PDF")).lower()
    assert "total profit" in text and "total revenue" not in text

    ask(page, "total revenue by channel")
    ask(page, "only North")
    expect(answer(page)).to_contain_text(total(rows, region="North", channel="Store"))
    assert "revenue by channel" in " ".join(pdf_text(download(page, "Download PDF")).split())[:200]
    # Its title is longer than the 31 characters of a sheet's name.
    sheet = pd.read_excel(io.BytesIO(download(page, "Excel")), engine="calamine")
    assert sorted(sheet["channel"]) == ["Online", "Store"]


def test_an_edited_plan_keeps_its_own_file(server, visit):
    page = visit(server.url)
    uploader(page).set_input_files(written("export.csv", "day,revenue\n2024-10-01,5\n2024-10-20,6"))
    expect(page.get_by_text("Try asking")).to_be_visible()
    ask(page, "total revenue")
    expect(answer(page)).to_contain_text("11")
    click(page, "Add data")
    uploader(page).set_input_files(written("export.csv", "day,revenue\n2024-11-01,70\n2024-11-20,80"))
    click(page, "Replace the earlier file")

    click(page, "Edit plan")
    heading = page.get_by_role("textbox", name="Heading in reports")
    heading.fill("October")
    heading.press("Enter")
    click(page, "Add a step")
    page.get_by_role("menuitem", name="Clean").click()
    click(page, "Run")
    expect(page.get_by_text("4 steps")).to_be_visible()
    expect(answer(page)).to_contain_text("11")
    assert "October" in pdf_text(download(page, "Download PDF"))


def test_a_refused_replay_changes_nothing_and_what_is_closed_comes_back(server, visit):
    page, rows = visit(server.url), orders(4, days=10)
    upload(page, rows)
    ask(page, "total revenue")
    click(page, "Pin to report")
    click(page, "More formats")
    recipe = download(page, "Save recipe")
    page.keyboard.press("Escape")
    click(page, "Add data")
    page.get_by_text("Replay a saved recipe").click()
    files = page.locator("input[type=file]")
    files.nth(1).set_input_files(written("r.json", recipe.decode()))
    settle(page)
    files.nth(2).set_input_files(written("orders.csv", "name,age\nAda,36\nLi,41"))
    click(page, "Replay")
    expect(page.get_by_text("does not fit")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_text("30 rows ·")).to_be_visible()

    click(page, "Report", "radio")
    note = page.get_by_role("textbox", name="Add a note")
    note.fill("Ask finance")
    note.blur()
    settle(page)
    page.locator("[class*=st-key-unpin_] button:visible").last.click()
    click(page, "Put back")
    expect(note).to_have_value("Ask finance")
    click(page, "Add data")
    uploader(page).set_input_files(written("people.csv", "name,age\nAda,36\nLi,41"))
    expect(page.get_by_text("2 rows ·")).to_be_visible()
    click(page, "Data", "radio")
    choose(page, "Table", "orders")
    click(page, "Close this table")
    click(page, "Open orders again")
    expect(page.get_by_role("button", name="Close this table")).to_be_visible()


def test_one_waiting_plan_is_cancelled_alone_and_undo_takes_the_table_back(server, visit):
    page = visit(server.url)
    uploader(page).set_input_files(
        written("days.csv", "day;revenue\n01/02/2024;5\n03/04/2024;6\n05/11/2024;7")
    )
    expect(page.get_by_text("Try asking")).to_be_visible()
    ask(page, "total revenue by month")
    expect(answer(page)).to_contain_text("Nov 2024")
    click(page, "It means 2024-01-02")
    expect(answer(page)).to_contain_text("May 2024")
    click(page, "Undo edit")
    expect(answer(page)).to_contain_text("Nov 2024")
    ask(page, "total revenue in November 2024")
    expect(answer(page)).to_contain_text(": 7")

    settle(page)
    page.get_by_text("Review plans first").click()
    for request in ("average revenue", "median revenue"):
        settle(page)
        ask(page, request)
    expect(page.get_by_role("button", name="Cancel")).to_have_count(2)
    click(page, "Cancel")
    expect(page.get_by_role("button", name="Cancel")).to_have_count(1)


def test_sheets_join_once_a_repeated_customer_is_removed(server, visit):
    sold = pd.DataFrame({"order_id": range(6), "customer_id": ["C1", "C2"] * 3, "revenue": range(10, 16)})
    customers = pd.DataFrame({"customer_id": ["C1", "C2", "C2"], "segment": ["Trade", "Home", "Home"]})
    book = io.BytesIO()
    with pd.ExcelWriter(book) as sheets:
        sold.to_excel(sheets, sheet_name="Orders", index=False)
        customers.to_excel(sheets, sheet_name="Customers", index=False)
    page = visit(server.url)
    uploader(page).set_input_files(written("shop.xlsx", "") | {"buffer": book.getvalue()})
    expect(page.get_by_text("Try asking")).to_be_visible()
    click(page, "Data", "radio")
    edit_column(page, 2, 1, "text")
    choose(page, "Sheet", "Customers")
    expect(page.get_by_test_id("stDataFrame").last.get_by_test_id("glide-cell-0-1")).to_have_text("segment")

    click(page, "Ask", "radio")
    for request in (
        "remove duplicate rows from Customers",
        "join Orders and Customers",
        "how many customers",
    ):
        ask(page, request)
        settle(page)
    expect(answer(page)).to_contain_text("customers: 2")


def test_a_question_typed_during_a_run_shows_as_queued(own_server, visit):
    page = visit(own_server.start(HANG_IN_THE_REPORT).url)
    upload(page, orders(5, days=10))
    ask(page, REPORT)
    expect(page.locator(".da-running")).to_have_count(1)
    ask(page, "total revenue")
    expect(page.get_by_text("Queued")).to_be_visible()


def test_a_first_chart_shows_while_findings_are_still_sought(own_server, visit):
    prelude = """
import threading, time, data_agent.tools.generate_visualization as charts
import data_agent.analysis.findings as findings
findings.choose_scope = lambda *_: threading.Event().wait()
overview = charts.overview
charts.overview = lambda *arguments: time.sleep(2) or overview(*arguments)  # after the page's first drawing
"""
    page = visit(own_server.start(prelude).url)
    upload(page, orders(5))
    ask(page, REPORT)
    expect(page.locator(".main-svg .js-line")).to_have_count(1)
    expect(page.locator("button", has_text="stop_circle")).to_be_in_viewport()


def test_a_choice_of_no_model_holds_over_a_reload(own_server, visit):
    # The server's own address stands in for a provider's, since nothing is asked.
    settings = {"DATA_AGENT_MODEL": "theirs", "OPENAI_BASE_URL": f"{own_server.url}/v1"}
    page = visit(own_server.start(f"import os; os.environ.update({settings})").url)
    click(page, "theirs")
    page.get_by_role("combobox", name="Provider").click()
    page.get_by_role("option").first.click()
    click(page, "Save")
    expect(page.get_by_role("button", name="Model: none needed")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="Model: none needed")).to_be_visible()


def test_the_report_that_a_recipe_replaced_comes_back(server, visit):
    page = visit(server.url)
    upload(page, orders(6, days=10))
    ask(page, "total revenue")
    click(page, "Pin to report")
    click(page, "Report", "radio")
    recipe = download(page, "Save recipe")
    note = page.get_by_role("textbox", name="Add a note")
    note.fill("Ask finance")
    note.blur()

    click(page, "Add data")
    page.get_by_text("Replay a saved recipe").click()
    page.locator("input[type=file]").nth(1).set_input_files(written("r.json", recipe.decode()))
    click(page, "Replay")
    settle(page)
    page.keyboard.press("Escape")
    click(page, "Report", "radio")
    click(page, "Bring back the earlier report")
    expect(note).to_have_value("Ask finance")
