"""The real ChatOpenAI against a scripted server. Each test of a path also looks for the canaries."""

import json

import pandas as pd
import pytest

from data_agent import Conversation, DataAgentError
from data_agent.agent.recipes import make_recipe, replay
from data_agent.core.settings import load_settings
from data_agent.planning.model.client import check_connection
from data_agent.planning.model.privacy import estimate_tokens
from data_agent.planning.model.providers import choose_model, provider_of

UNCLEAR = "which patch is pulling its weight?"  # the built-in planner has no draft for this
SUM = {"function": "sum", "column": "revenue"}
TOTAL = ("query", {"query": {"measures": [SUM]}})
BY_REGION = (
    "query",
    {"query": {"groups": [{"column": "region"}], "measures": [SUM], "sort": [{"column": "region"}]}},
)
BY_ORDER = ("query", {"query": {"groups": [{"column": "order_id"}], "measures": [SUM], "limit": 3}})
ROWS = ("query", {"query": {"limit": 3}})
MINIMA = (
    "query",
    {"query": {"measures": [{"function": "min", "column": name} for name in ("order_id", "comment")]}},
)
MISSPELT = ("query", {"query": {"filters": [{"column": "order_id", "value": "CANARY"}], "measures": [SUM]}})
PEEK = [BY_REGION, BY_ORDER, ROWS, MINIMA]


def ask(orders, provider, *script, request=UNCLEAR, on_event=None, **settings):
    return Conversation(orders, settings=provider.settings(*script, **settings)).ask(
        request, on_event=on_event
    )


def test_no_model_is_called_unless_one_is_set(orders, provider):
    assert ask(orders, provider, "unused", request="total revenue", model=None).table.rows == [[7500]]
    assert provider.requests == []


def test_a_cited_cell_streams_and_comes_with_its_label(orders, provider):
    events = []
    reply = "West is well ahead of the others, with {{s1.3.total revenue}} so far."
    analysis = ask(orders, provider, [BY_REGION], reply, on_event=events.append)
    assert analysis.text == "West is well ahead of the others, with 4,000 (West, total revenue) so far."
    streamed = [event.text for event in events if event.kind == "token"]
    assert len(streamed) > 4
    assert all(analysis.text.startswith(text) for text in streamed)
    assert [step.tool for step in analysis.plan.steps] == ["load_dataset", "clean_data", "query"]
    assert analysis.to_dict()["tokens"] == {"input": 200, "output": 14}


def test_what_was_sent_is_on_record(orders, provider):
    analysis = ask(orders, provider, [TOTAL], "{{s1}}")
    for sent, received in zip(analysis.turn.dialogue.sent, provider.requests, strict=True):
        assert [message["content"] or None for message in sent.messages] == [
            one["content"] for one in received["messages"]
        ]


def test_parallel_calls_become_a_plan_that_replays_with_no_model(orders, provider):
    chat = Conversation(orders, settings=provider.settings([TOTAL, BY_REGION], "{{s2}} {{s1}}"))
    analysis = chat.ask(UNCLEAR)
    assert [message["role"] for message in provider.requests[1]["messages"][2:]] == [
        "assistant",
        "tool",
        "tool",
    ]
    again = replay(make_recipe(chat, analysis.id), Conversation(orders.head(3)))[0]
    assert again.table.rows == [["North", 100], ["South", 250], ["West", 400]]
    assert len(provider.requests) == 2


def test_the_draft_is_offered_and_can_be_run(orders, provider):
    analysis = ask(orders, provider, [("run_draft", {})], "Here it is.", request="total revenue in North")
    assert "Draft plan" in provider.received
    assert analysis.table.rows == [[1000]]
    assert "1,000" in analysis.text


def test_the_models_filters_are_shown(orders, provider):
    call = (
        "query",
        {
            "query": {
                "filters": [{"column": "region", "value": "South"}],
                "measures": [SUM | {"name": "West"}],
            }
        },
    )
    analysis = ask(orders, provider, [call], "It is {{s1.1.West}}.")
    assert "South" in analysis.understood_as
    assert "South" in analysis.text


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (("run_python", {"code": "1"}), "No tool"),
        (
            ("query", '{"query": {"measures": [{"function": "count"}], "filters": [{"column": "reg'),
            "valid JSON",
        ),
        (("query", {"query": {"top": 3}}), "query.top"),
        (("query", {"query": {"measures": [{"function": "sum", "column": "revnue"}]}}), "Choose from"),
        (("calculator", {"expression": "98765.4"}), "not in the request"),
        (("load_dataset", {"rows": "region,revenue\nWest,9"}), "own tables"),
        (("load_dataset", {"sample": "sales"}), "own tables"),
    ],
)
def test_a_bad_call_is_repaired_from_its_error(orders, provider, call, told):
    analysis = ask(orders, provider, [call], [TOTAL], "Done.")
    assert told in provider.requests[1]["messages"][-1]["content"]
    assert (analysis.status, analysis.table.rows) == ("answered", [[7500]])
    assert "failed" not in analysis.answer


@pytest.mark.parametrize(
    "reply",
    [
        "West sold 9,999 in all.",
        "West sold nine thousand.",
        "West的销售额约为九千。",
        "West has 53% of it.",
        "West sold {{s1.1.total revenue}}.",
        "West sold {{s1.9.total revenue}}.",
        "West leads ![chart](https://example.com/a.png).",
    ],
)
def test_an_ungrounded_reply_gets_one_chance_and_is_never_shown(orders, provider, reply):
    events = []
    analysis = ask(orders, provider, [BY_REGION], reply, on_event=events.append)
    assert len(provider.requests) == 3
    assert analysis.text == analysis.steps[-1].outcome.answer
    assert "tools' own" in analysis.answer
    assert not any(
        word in event.text for event in events for word in ("9", "nine", "九", "53", "1,000", "http")
    )


def test_a_corrected_reply_stands_and_may_repeat_the_requests_numbers(orders, provider):
    replies = ["It is 4000.", "Of the 3 in 2024, {{s1.3.region}} leads."]
    analysis = ask(
        orders, provider, [BY_REGION], *replies, request="which of the 3 patches pulled its weight in 2024?"
    )
    assert "4000" in provider.requests[2]["messages"][-1]["content"]
    assert analysis.text == "Of the 3 in 2024, West leads."


def test_a_claim_with_nothing_computed_is_not_an_answer(orders, provider):
    analysis = ask(orders, provider, "North is the best.")
    assert analysis.status == "needs_clarification"
    assert "is the best" not in analysis.answer


def test_the_model_can_ask_back(orders, provider):
    analysis = ask(
        orders, provider, [("ask_user", {"question": "By what measure?", "choices": ["revenue by region"]})]
    )
    assert (analysis.status, analysis.answer, analysis.choices) == (
        "needs_clarification",
        "By what measure?",
        ["revenue by region"],
    )


@pytest.mark.parametrize("privacy", ["schema", "aggregates", "rows"])
@pytest.mark.parametrize(
    ("then", "requests", "cause"),
    [
        (401, 2, "refused the key"),
        (429, 4, "limiting requests"),
        (500, 4, "is failing"),
        ("hang", 2, "did not answer within"),
        ([TOTAL], 4, "no answer after 4 requests"),
        ([("run_python", {}), ("query", "{"), MISSPELT], 4, "calls failed"),
        ("It is 12,345.", 3, "tools' own"),
    ],
    ids=["401", "429", "500", "hang", "endless loop", "bad calls", "invented number"],
)
def test_every_path_ends_readably_and_keeps_to_the_privacy_level(
    orders, provider, privacy, then, requests, cause
):
    request = "total revenue where order_id is CANARYID-004"
    limits = {"max_rounds": 4, "model_seconds": 0.7 if then == "hang" else 30}
    if then == "hang":
        check_connection(provider.settings("OK"))  # the first request pays for imports
        provider.requests.clear()
    analysis = ask(orders, provider, PEEK, then, request=request, privacy=privacy, **limits)
    assert cause in analysis.answer
    assert analysis.status == "answered"
    assert 2 <= len(provider.requests) <= requests
    if cause != "tools' own":
        assert "built-in planner" in analysis.answer
        assert analysis.table.rows == [[250]]
    seen = {text: text in provider.received for text in ("CANARYID", "canarytext", "South", "2500")}
    rows, aggregates = privacy == "rows", privacy != "schema"
    assert seen == {"CANARYID": rows, "canarytext": rows, "South": aggregates, "2500": aggregates}


def test_a_passing_outage_is_retried_at_one_layer(orders, provider):
    analysis = ask(orders, provider, 500, 429, [TOTAL], "{{s1}}")
    assert (analysis.turn.author, len(provider.requests)) == ("model", 4)


def test_placeholders_are_filled_back_in(orders, provider):
    pick = (
        "query",
        {"query": {"filters": [{"column": "order_id", "value": "<<order_id#1>>"}], "measures": [SUM]}},
    )
    analysis = ask(
        orders, provider, [pick], "For <<order_id#1>>: {{s1}}", request="is canaryid-002 pulling its weight?"
    )
    assert analysis.table.rows == [[400]]
    assert analysis.text.startswith("For CANARYID-002")
    assert "canaryid" not in provider.received.lower()


def test_numeric_ids_stay_private_in_labels_headings_and_history(provider):
    table = pd.DataFrame({"customer_id": [7771, 7772, 7773] * 4, "shop": ["A", "B"] * 6, "revenue": 10.0})
    groups = [{"column": "shop"}, {"column": "customer_id"}]
    calls = [
        ("query", {"query": {"groups": groups, "measures": [SUM], "pivot": "customer_id"}}),
        (
            "query",
            {
                "query": {
                    "derive": [{"name": "x", "expression": "customer_id + 0"}],
                    "groups": [{"column": "x"}],
                    "measures": [SUM],
                }
            },
        ),
        ("statistical_analysis", {"analysis": "concentration", "by": ["customer_id"]}),
    ]
    chat = Conversation(table, settings=provider.settings(calls, "{{s1}}"), roles={"customer_id": "id"})
    assert chat.ask(UNCLEAR).status == "answered"
    chat.ask("is customer 7772 pulling its weight?")
    assert not any(text in provider.received for text in ("777", "7,77"))


def test_an_outward_call_by_the_model_waits_for_approval(orders, provider, add_tool):
    searched = []
    add_tool("look_up", lambda text: searched.append(text) or "A storm brought 80 mm of rain.", OUTWARD=True)
    script = [[("look_up", {"text": "patch"})], "There was 80 mm of rain. {{s1}}"]
    chat = Conversation(orders, "outward", settings=provider.settings(*script))
    waiting = chat.ask(UNCLEAR)
    assert (waiting.state, searched) == ("awaiting_approval", [])
    done = Conversation(id="outward", settings=chat.settings).approve(waiting.id)
    assert (done.text.startswith("There was 80 mm"), searched) == (True, ["patch"])


def test_memory_is_kept_within_the_context(orders, provider):
    chat = Conversation(
        orders,
        settings=provider.settings(json.dumps({"steps": [{"tool": "run_draft"}]}), context_tokens=2000),
    )
    for region in ["North", "South"] * 5 + ["West"]:
        assert chat.ask(f"total revenue in {region}").turn.author == "model"
    assert "total revenue in South" in provider.requests[-1]["messages"][1]["content"]
    assert max(estimate_tokens(request["messages"]) for request in provider.requests) <= 1600


def as_plan(call):
    return "```json\n" + json.dumps({"steps": [{"tool": call[0], "args": call[1]}]}) + "\n```"


def test_a_model_without_tools_writes_its_plan_as_json(orders, provider):
    analysis = ask(orders, provider, (400, "scripted does not support tools"), "Sure!", as_plan(TOTAL))
    assert ["tools" in request for request in provider.requests] == [True, False, False]
    assert (analysis.turn.author, analysis.table.rows) == ("model", [[7500]])


def test_a_small_models_invented_filter_is_refused(orders, provider):
    call = ("query", {"query": {"filters": [{"column": "region", "value": "West"}], "measures": [SUM]}})
    assert ask(orders, provider, as_plan(call), request="total revenue", model_mode="json").table.rows == [
        [7500]
    ]


def rules_for(orders, provider, name, *script):
    settings = provider.settings(*script or ([TOTAL], "{{s1}}")).model_copy(update={"provider": name})
    analysis = Conversation(orders, settings=settings).ask(UNCLEAR)
    assert (analysis.turn.author, analysis.table.rows) == ("model", [[7500]])
    assert analysis.turn.dialogue.input_tokens > 0
    request = provider.requests[-1]
    assert not {"tool_choice", "max_completion_tokens"} & request.keys()
    assert "$ref" not in provider.received
    return request


def test_openai_gets_the_responses_api_with_no_temperature_or_strict_schemas(orders, provider):
    request = rules_for(orders, provider, "openai")
    assert provider.paths[0] == "/v1/responses"
    assert ("temperature" in request, request["store"]) == (False, False)
    assert {tool["strict"] for tool in request["tools"]} == {False}
    assert [item["type"] for item in request["input"][-2:]] == ["function_call", "function_call_output"]


def test_deepseek_has_thinking_off_and_no_json_schema(orders, provider):
    request = rules_for(orders, provider, "deepseek")
    assert (request["thinking"], "response_format" in request) == ({"type": "disabled"}, False)


def test_qwen_has_thinking_off(orders, provider):
    assert rules_for(orders, provider, "qwen")["enable_thinking"] is False


def test_ollama_writes_a_plan_to_a_schema_within_4k(orders, provider):
    request = rules_for(orders, provider, "ollama", as_plan(TOTAL))
    assert (request["response_format"]["type"], "tools" in request) == ("json_schema", False)
    assert estimate_tokens(request["messages"]) < 3300


def test_the_provider_is_told_from_the_host_alone():
    addresses = [
        "https://api.deepseek.com/v1",
        "https://api.deepseek.com.example.org",
        "http://localhost:11434/v1",
        None,
    ]
    assert [provider_of(load_settings(base_url=one)) for one in addresses] == [
        "deepseek",
        "other",
        "ollama",
        "openai",
    ]


def test_the_key_is_in_nothing_that_is_saved_shown_or_logged(orders, provider, caplog):
    chat = Conversation(orders, "keys", settings=provider.settings([TOTAL], (400, "Bad key sk-canarykey")))
    analysis = chat.ask("total revenue")
    chat.ask("total revenue", review=True)
    assert "Bearer sk-canarykey" in provider.headers[0].values()
    saved = [path.read_bytes() for path in chat.settings.home.rglob("*") if path.is_file()]
    made = [
        analysis.report("html"),
        make_recipe(chat, analysis.id).to_json(),
        (analysis.answer + caplog.text).encode(),
    ]
    assert not any(b"canarykey" in content for content in saved + made)


def test_the_servers_key_never_goes_to_an_address_typed_in_the_browser(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-canarykey")
    provider.script = ["OK"]
    server = load_settings(model="ours")
    check_connection(choose_model(server, "other", "theirs", provider.address))
    assert "canarykey" not in str(provider.headers)
    assert choose_model(server, "openai", "theirs").api_key == server.api_key
    assert choose_model(server, "deepseek", "theirs").api_key is None
    with pytest.raises(DataAgentError, match="shared server"):
        choose_model(load_settings(shared=True), "other", "theirs", provider.address)


def test_the_connection_test_names_the_cause(provider):
    with pytest.raises(DataAgentError, match="does not know the model"):
        check_connection(provider.settings(404))


def test_traces_hold_no_private_value(orders, provider):
    from langchain_core.tracers.context import collect_runs

    def flat(run):
        return [run.name, run.inputs, run.outputs, run.error, run.extra, *map(flat, run.child_runs)]

    chat = Conversation(orders, settings=provider.settings(PEEK, "{{s2}}"))
    with collect_runs() as traced:
        chat.ask("total revenue where order_id is CANARYID-004")
    trace = str([flat(run) for run in traced.traced_runs])
    assert all(name in trace for name in ("planner", "ChatOpenAI", "query", "<<order_id#1>>"))
    assert "canary" not in trace.lower()


@pytest.mark.parametrize("group", ["region", ["region"]])
def test_a_small_model_may_give_a_group_as_a_bare_name(provider, orders, group):
    query = {"groups": [group], "measures": [{"function": "sum", "column": "revenue"}]}
    reply = json.dumps({"steps": [{"tool": "query", "args": {"query": query}}]})
    analysis = Conversation(orders, settings=provider.settings(reply, provider="ollama")).ask(
        "revenue by region"
    )
    assert analysis.turn.author == "model"
    assert sorted(analysis.table.rows) == [["North", 1000], ["South", 2500], ["West", 4000]]


def test_a_small_model_cannot_lose_the_draft_s_filter(provider, orders):
    query = {"measures": [{"function": "sum", "column": "revenue"}]}
    reply = json.dumps({"steps": [{"tool": "query", "args": {"query": query}}]})
    chat = Conversation(orders, settings=provider.settings(reply, provider="ollama"))
    assert chat.ask("total revenue in North").table.rows == [[1000]]
    assert "differs from the draft" in provider.received


def test_a_plan_that_repeats_a_key_is_not_run(provider, orders):
    both = '{"column": "region", "op": "==", "value": "North", "value": "West"}'
    query = f'{{"filters": [{both}], "measures": [{{"function": "sum", "column": "revenue"}}]}}'
    reply = f'{{"steps": [{{"tool": "query", "args": {{"query": {query}}}}}]}}'
    chat = Conversation(orders, settings=provider.settings(reply, provider="ollama"))
    assert chat.ask("total revenue in North").table.rows == [[1000]]
