import json
import threading
import time

import pytest

from data_agent import Conversation, DataAgentError, analyze
from data_agent.agent.graph import graph_shape
from data_agent.agent.trace import error_history, tool_statistics
from data_agent.core.errors import TransientError
from data_agent.core.settings import load_settings
from data_agent.planning.structure import without_step

BAD_COLUMN = {"args": {"query": {"measures": [{"function": "sum", "column": "revnue"}]}}}


def statuses(analysis):
    return {step.id: step.status for step in analysis.steps}


def test_the_graph_is_a_planner_and_tools_in_a_loop():
    assert set(graph_shape()) == {
        ("__start__", "planner"),
        ("planner", "planner"),
        ("planner", "tools"),
        ("tools", "planner"),
        ("planner", "__end__"),
    }


def test_the_answer_is_strict_json_with_the_public_keys(orders):
    result = json.loads(json.dumps(analyze(orders, "total revenue").to_dict(), allow_nan=False))
    assert result["status"] == "answered"
    assert result["table"]["rows"] == [[7500]]
    assert {"answer", "understood_as", "charts", "findings"} <= result.keys()
    assert [step["tool"] for step in result["steps"]] == ["load_dataset", "clean_data", "query"]
    assert {"id", "args", "status", "seconds", "summary"} <= result["steps"][0].keys()


def test_a_follow_up_builds_on_the_last_plan_on_data(orders):
    chat = Conversation(orders)
    chat.ask("total revenue")
    chat.ask("hello")
    assert chat.ask("only North").table.rows == [[1000]]


def test_findings_lead_with_the_summary_and_bring_their_charts(orders):
    analysis = analyze(orders, "Analyze this data")
    first, *rest = analysis.findings
    assert first.kind == "summary"
    assert [one.weight for one in rest] == sorted((one.weight for one in rest), reverse=True)
    assert {one.step for one in analysis.findings} <= set(statuses(analysis))
    assert all(one.chart in analysis.charts for one in analysis.findings if one.chart)


def test_an_empty_request_is_refused(orders):
    with pytest.raises(DataAgentError, match="empty"):
        analyze(orders, "  ")


def test_events_follow_each_step(orders, plan):
    events = []
    Conversation(orders).run(plan(total={}), on_event=events.append)
    assert (events[0].kind, events[-1].kind) == ("plan", "done")
    assert [e.step.status for e in events if e.step and e.step.id == "total"] == ["running", "completed"]


def test_independent_steps_run_at_the_same_time(orders, plan, add_tool):
    both = threading.Barrier(2, timeout=5)
    add_tool("meet", lambda _: both.wait())
    assert Conversation(orders).run(plan(a={"tool": "meet"}, b={"tool": "meet"})).status == "answered"


def test_a_failure_skips_only_what_depends_on_it(orders, plan):
    analysis = Conversation(orders).run(plan(bad=BAD_COLUMN, after={"needs": ["bad"]}, apart={}))
    assert [statuses(analysis)[name] for name in ("bad", "after", "apart")] == [
        "failed",
        "skipped",
        "completed",
    ]
    assert analysis.status == "failed"
    assert "revnue" in analysis.answer
    assert "7,500" in analysis.answer


@pytest.mark.parametrize(("threshold", "status"), [(0.05, "completed"), (0.5, "skipped")])
def test_a_condition_decides_a_step_and_the_rest_still_run(orders, plan, add_tool, threshold, status):
    add_tool("top_up", lambda _: "done")
    orders.loc[orders.region == "North", "revenue"] = None
    when = {"step": "clean", "fact": "missing_share_of.revenue", "op": ">", "value": threshold}
    analysis = Conversation(orders).run(
        plan(fill={"tool": "top_up", "when": when}, total={"needs": ["fill"]})
    )
    assert statuses(analysis)["fill"] == status
    assert analysis.table.rows == [[6500]]
    assert ("33.3%" in analysis.text) == (status == "skipped")


def test_an_argument_can_be_an_earlier_result(orders, plan, add_tool):
    add_tool("double", lambda value: value * 2)
    steps = plan(total={}, twice={"tool": "double", "args": {"text": {"step": "total", "fact": "value"}}})
    assert Conversation(orders).run(steps).steps[-1].summary == "15000.0"


def test_for_each_covers_every_row(orders, plan):
    orders.loc[0, "region"] = None
    analysis = Conversation(orders).run(plan(total={"for_each": "region"}))
    assert analysis.table.rows == [["North", 900], ["South", 2500], ["West", 4000], ["(missing)", 100]]


def test_a_report_for_each_value_holds_only_its_own_numbers(orders, plan):
    report = {"tool": "export_report", "args": {"format": "html"}, "needs": ["total"], "for_each": "region"}
    analysis = Conversation(orders).run(plan(total={"for_each": "region"}, report=report))
    pages = [analysis.file(file).decode() for file in analysis.files]
    assert [("2,500" in page, "4,000" in page) for page in pages[1:]] == [(True, False), (False, True)]
    assert len({file.name for file in analysis.files}) == 3
    assert "North, South and West: " in analysis.text


def test_for_each_past_its_cap_runs_nothing(orders, plan):
    analysis = Conversation(orders, settings=load_settings(max_branches=2)).run(
        plan(total={"for_each": "region"})
    )
    assert statuses(analysis) == {"load": "completed", "clean": "completed", "total": "failed"}
    assert "at most 2" in analysis.answer


def test_only_transient_errors_are_retried(orders, plan, add_tool):
    tries = []

    def flaky(kind):
        tries.append(kind)
        if kind != "passes" or tries.count(kind) < 3:
            raise (DataAgentError if kind == "lasting" else TransientError)(
                "common.labelled", label="failure", text=kind
            )

    add_tool("flaky", flaky)
    chat, events = Conversation(orders, settings=load_settings(retry_seconds=0.01)), []
    steps = {kind: {"tool": "flaky", "args": {"text": kind}} for kind in ("passes", "stays", "lasting")}
    chat.run(plan(**steps), on_event=events.append)
    assert [tries.count(kind) for kind in steps] == [3, 3, 1]
    assert "retrying" in {event.step.status for event in events if event.step}
    row = tool_statistics(chat.turns)[0]
    assert (row.tool, row.calls, row.retries, row.success_rate) == ("flaky", 3, 4, pytest.approx(1 / 3))
    assert len(error_history(chat.turns)) == 6


def test_a_step_past_its_time_limit_fails(orders, plan, add_tool):
    add_tool("slow", lambda _: time.sleep(5))
    alone = plan(slow={"tool": "slow", "needs": []})
    alone = without_step(without_step(alone, "clean"), "load")
    analysis = Conversation(orders, settings=load_settings(step_seconds=0.05)).run(alone)
    assert "within 0.05 s" in analysis.answer


def test_a_run_ends_at_the_error_limit(orders, plan):
    steps = plan(a=BAD_COLUMN, b=BAD_COLUMN, good={}, later={"needs": ["good"]})
    analysis = Conversation(orders, settings=load_settings(max_errors=2)).run(steps)
    assert statuses(analysis)["later"] == "skipped"
    assert "ended after 2 steps had failed" in analysis.answer


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ({"a": {"needs": ["b"]}, "b": {"needs": ["a"]}}, "wait for one another"),
        ({"a": {"needs": ["nowhere"]}}, 'no step "nowhere"'),
        ({"a": {"tool": "shell"}}, 'No tool "shell"'),
        ({"a": {"args": {"query": {"limit": 0}}}}, "query.limit"),
        ({f"s{number}": {} for number in range(200)}, "limit of 200 steps"),
    ],
)
def test_a_plan_that_cannot_run_is_refused_whole(orders, plan, steps, cause):
    with pytest.raises(DataAgentError, match=cause):
        Conversation(orders).run(plan(**steps))


def test_stopping_keeps_finished_steps(orders, plan, add_tool):
    started = threading.Event()
    add_tool("slow", lambda _: (started.set(), time.sleep(20)))
    chat = Conversation(orders)
    analysis = chat.run(plan(slow={"tool": "slow"}, after={"needs": ["slow"]}), wait=False)
    started.wait(10)
    chat.stop()
    assert analysis.wait(5)
    assert analysis.state == "stopped"
    assert list(statuses(analysis).values()) == ["completed", "completed", "skipped", "skipped"]


@pytest.mark.parametrize("saved", [None, "saved"])
def test_review_holds_the_plan_until_it_is_accepted(orders, saved):
    chat = Conversation(orders, saved)
    held = chat.ask("total revenue", review=True)
    assert (held.state, set(statuses(held).values())) == ("awaiting_review", {"pending"})
    assert chat.resume(held.id).table.rows == [[7500]]


@pytest.mark.parametrize("saved", [None, "saved"])
def test_each_outward_step_waits_for_its_own_approval(orders, plan, add_tool, saved):
    sent = []
    add_tool("post", sent.append, SENDS=True)
    chat = Conversation(orders, saved)
    waiting = chat.run(plan(**{name: {"tool": "post", "args": {"text": name}} for name in "ab"}))
    assert (waiting.status, len(waiting.approvals), sent) == ("needs_clarification", 2, [])
    assert [approval.step for approval in chat.approve(waiting.id, step="b").approvals] == ["a"]
    done = chat.approve(waiting.id, granted=False)
    assert (done.status, sent) == ("answered", ["b"])
    assert "not approved" in done.answer
    with pytest.raises(DataAgentError, match="not waiting"):
        chat.approve(waiting.id)


def test_two_windows_approving_the_same_step_send_once(orders, plan, add_tool):
    sent = []
    add_tool("post", sent.append, SENDS=True)
    waiting = Conversation(orders, "both").run(plan(mail={"tool": "post"}))
    for window in [Conversation(id="both"), Conversation(id="both")]:
        window.approve(waiting.id)
    assert len(sent) == 1


def test_an_edit_reruns_only_what_depends_on_it_and_can_be_undone(orders, plan, add_tool):
    ran = []
    add_tool("note", lambda text: ran.append(text) or text)

    def steps(first):
        step = {"tool": "note", "args": {"text": first}}
        return plan(
            a=step, b=step | {"args": {"text": "b"}, "needs": ["a"]}, c=step | {"args": {"text": "c"}}
        )

    chat = Conversation(orders)
    turn = chat.run(steps("old")).id
    ran.clear()
    assert chat.edit(turn, steps("new")).text == "new\n\nb\n\nc"
    assert chat.undo(turn).text == "old\n\nb\n\nc"
    assert (ran, len(chat.turns)) == (["new", "b"], 1)


def test_a_switched_chart_is_kept(orders):
    chat = Conversation(orders, "charts")
    analysis = chat.ask("bar chart of revenue by region")
    chat.switch_chart(analysis.id, analysis.charts[0], "pie")
    assert [chart.kind for chart in Conversation(id="charts").turns[0].charts] == ["pie"]


def test_a_table_added_later_is_the_one_asked_about(orders, orders_csv):
    chat = Conversation(orders.head(3))
    first = chat.ask("total revenue")
    chat.add(orders_csv)
    assert chat.ask("total revenue").table.rows == [[7500]]
    assert first.dataset().rows == 3


def test_conversations_at_once_keep_their_own_answers(orders, plan):
    chats = [Conversation(orders.assign(revenue=orders.revenue * times)) for times in range(1, 11)]
    running = [chat.run(plan(total={}), wait=False) for chat in chats]
    assert all(analysis.wait(30) for analysis in running)
    assert [analysis.table.rows[0][0] for analysis in running] == [7500 * times for times in range(1, 11)]


def test_a_listener_that_fails_does_not_spoil_the_run(orders, plan):
    assert Conversation(orders).run(plan(total={}), on_event=lambda event: 1 / 0).table.rows == [[7500]]


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("query", {"query": {"limit": 10**30}}),
        ("statistical_analysis", {"derive": [{"name": "x", "expression": "1"}] * 101}),
    ],
)
def test_arguments_past_a_limit_are_refused_before_anything_runs(orders, plan, tool, args):
    with pytest.raises(DataAgentError, match="not valid"):
        Conversation(orders).run(plan(step={"tool": tool, "args": args}))


def test_a_run_that_is_watched_draws_its_charts_before_the_analysis_starts(orders):
    seen = []

    def listen(event):
        if event.step:
            seen.append((event.step.tool, event.step.status))

    analysis = Conversation(orders).ask("Analyze this data and write a report", on_event=listen, wait=False)
    analysis.wait()
    assert analysis.status == "answered"
    assert seen.index(("generate_visualization", "completed")) < seen.index(
        ("statistical_analysis", "running")
    )
