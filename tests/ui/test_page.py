"""Everyday sequences on the page, without a browser."""

import html
import re
import threading

import pytest

from data_agent import Conversation
from data_agent.agent.recipes import make_recipe
from data_agent.tools import export_report
from data_agent.ui import visitor

REPORT = "Analyze this data and write a report"
AMBIGUOUS = "day,revenue\n01/02/2024,5\n03/04/2024,6\n05/11/2024,7\n09/02/2024,8"


def test_the_controls_work_after_a_new_conversation(dashboard):
    dashboard.view("data").click("New conversation").click("Sales sample").click("Model: none needed")
    dashboard.app.toggle(key="review").set_value(True)
    dashboard.run().click("Add data").app.segmented_control(key="language").set_value("zh")
    assert "试着这样问" in dashboard.run().text


def test_a_good_file_loads_after_an_empty_one(open_dashboard, shop):
    dashboard = open_dashboard().upload("nothing.csv", b"")
    assert "nothing.csv" in dashboard.text
    assert "nothing.csv" not in dashboard.upload("shop.csv", shop).text
    assert list(dashboard.chat.sources) == ["shop"]


def test_next_months_file_is_appended_and_one_click_keeps_it_apart(dashboard, shop):
    dashboard.ask("total revenue").upload(
        "shop.csv", shop.splitlines()[0] + "\nA9,2025-01-14,West,Store,70,7"
    )
    assert "8 + 1 = 9 rows" in dashboard.text
    assert "kept apart" in dashboard.click("Keep them apart").text
    assert dashboard.click("Append it instead").ask("total revenue").last.table.rows == [[1700]]
    assert "8 + 1" not in dashboard.text


def test_a_closed_table_and_an_unpinned_note_come_back(dashboard):
    dashboard.ask("total revenue").click("Pin to report").view("report")
    dashboard.find("text_input", "Add a note for the reader").set_value("Ask finance")
    dashboard.run().app.button(key=f"unpin_{dashboard.last.id}").click()
    dashboard.run().click(f"Put back: {dashboard.last.heading}")
    assert dashboard.find("text_input", "Add a note for the reader").value == "Ask finance"

    dashboard.upload("people.csv", "name,age\nAda,36\nLi,41").view("data").click("Close this table")
    assert list(dashboard.click("Open people again").chat.sources) == ["people", "shop"]


def test_a_file_that_a_recipe_refuses_is_not_added(dashboard):
    recipe = make_recipe(dashboard.ask("total revenue").chat, dashboard.last.id).to_json()
    dashboard.click("Add data").app.file_uploader[1].upload("recipe.json", recipe)
    dashboard.app.file_uploader[2].upload("shop.csv", b"name,age\nAda,36\nLi,41")
    assert "does not fit" in dashboard.run().click("Replay").text
    assert [table.rows for table in dashboard.chat.sources.values()] == [8]


def test_a_plan_under_review_reads_as_sentences_and_is_cancelled_alone(dashboard):
    dashboard.app.toggle(key="review").set_value(True)
    dashboard.run().ask("total revenue by region in 2024").ask("total profit")
    assert "1 Jan 2024 to 31 Dec 2024" in dashboard.text
    assert not set('{}"') & set(dashboard.text)
    dashboard.click("Cancel")
    assert [turn.state for turn in dashboard.chat.turns] == ["awaiting_review", "stopped"]


def test_findings_show_before_the_report_is_written_and_a_second_question_shows_as_queued(
    open_dashboard, monkeypatch, request
):
    writing, release, write = threading.Event(), threading.Event(), export_report.render

    def slowly(*arguments):
        writing.set()
        assert release.wait(120)
        return write(*arguments)

    request.addfinalizer(release.set)
    monkeypatch.setattr(export_report, "render", slowly)
    dashboard = open_dashboard().click("Sales sample").ask(REPORT, wait=False)
    assert writing.wait(120)
    dashboard.ask("total profit", wait=False).ask("total profit", wait=False)
    report, _ = dashboard.chat.turns
    assert report.state == "running" and report.findings[1].text in dashboard.text
    assert re.search(r"total profit\s+Queued", dashboard.text)
    release.set()

    on_screen = re.findall(r"(?m)^(\d)\. (.+)$", dashboard.run().text)
    on_paper = re.findall(r">Finding (\d) · ([^<]+)</h3", html.unescape(report.report("html").decode()))
    assert len(on_paper) > 2 and on_screen[: len(on_paper)] == on_paper


def test_a_doubt_is_settled_by_a_button_and_undo_takes_the_table_back_too(open_dashboard):
    dashboard = open_dashboard().upload("days.csv", AMBIGUOUS).ask("total revenue by day")
    before, table = dashboard.last.table, dashboard.chat.sources["days"]
    assert "date order" not in dashboard.text
    dashboard.click("It means 2024-01-02")
    assert dashboard.last.table != before and dashboard.chat.sources["days"] is not table
    dashboard.click("Undo edit")
    assert dashboard.last.table == before and dashboard.chat.sources["days"] is table


def test_an_added_cleaning_step_comes_before_the_query(dashboard):
    dashboard.ask("total revenue").click("Edit plan").find("menu_button", "Add a step").click("clean_data")
    *_, cleaning, query = dashboard.run().click("Run").last.plan.steps
    assert (cleaning.tool, query.needs) == ("clean_data", [cleaning.id])
    assert cleaning.id != "clean"


@pytest.mark.parametrize(
    ("choice", "holds"), [("Provider", (None, "aggregates")), ("privacy", ("theirs", "schema"))]
)
def test_a_stricter_choice_of_model_holds_over_a_reload(open_dashboard, monkeypatch, choice, holds):
    monkeypatch.setenv("DATA_AGENT_MODEL", "theirs")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://model.invalid/v1")  # never called: nothing is asked
    dashboard = open_dashboard().click("theirs")
    if choice == "Provider":
        dashboard.choose("Provider", "none")
    else:
        dashboard.find("radio", "What the model may see").set_value("schema")
    dashboard.click("Save")

    seen, settings = [], visitor.settings
    monkeypatch.setattr(visitor, "settings", lambda: seen.append(settings()) or seen[-1])
    open_dashboard()
    assert {(one.model, one.privacy) for one in seen} == {holds}


def test_the_sidebar_lists_every_conversation_under_its_day(open_dashboard):
    for number in range(14):
        Conversation(id=f"c{number}").rename(f"Talk {number}")
    dashboard = open_dashboard().click("Show all 14")
    assert sum("Talk" in button.label for button in dashboard.app.sidebar.button) == 14
    assert "Today" in dashboard.text


def test_conversations_of_one_name_are_told_apart_by_their_tables(dashboard):
    dashboard.ask("how many rows").click("New conversation").upload("people.csv", "name,age\nAda,36\nLi,41")
    assert dashboard.ask("how many rows").find("button", "shop · how many rows")


def test_a_report_opens_with_its_headlines_chart_and_advice(open_dashboard):
    dashboard = open_dashboard().click("Support sample").ask(REPORT)
    headline, text = dashboard.last.material.headline, dashboard.text
    assert text.index(headline.chart.title) < text.index(headline.recommendation) < text.index("\n1. ")


def test_the_preview_says_where_it_stops(open_dashboard):
    dashboard = open_dashboard().upload("long.csv", "n\n" + "\n".join(map(str, range(1200))))
    assert "the first 200 of 1,200 rows" in dashboard.text


def test_the_card_is_shown_corrected_and_offered_for_the_next_file(dashboard, open_dashboard, shop):
    assert "main metric is revenue" in dashboard.text and "1,630" in dashboard.text
    dashboard.app.session_state["correct_card"] = True
    dashboard.run().find("text_input", "New metric").set_value("Kept")
    dashboard.find("text_input", "Formula").set_value("sum(profit) - sum(cost)")
    assert "cost" in dashboard.click("Add metric").app.error[0].value
    dashboard.find("text_input", "Formula").set_value("sum(revenue) - sum(profit)")
    dashboard.click("Add metric").choose("Main metric", "Kept")
    assert "main metric is Kept" in dashboard.text and "1,215" in dashboard.text
    assert dashboard.click("Build a question").click("Answer this").last.table.rows == [[1215]]

    later = open_dashboard().upload("later.csv", shop.replace("500,50", "600,50"))
    assert "main metric is revenue" in later.text
    assert "1,315" in later.click("Use these again").text
