"""A model's loop, against a scripted server. Each test of a path also looks for the canaries."""

import json
import re

import pandas as pd
import pytest

from data_agent import Conversation
from data_agent.agent.recipes import make_recipe, replay
from data_agent.core.plan import Plan, Step
from data_agent.planning.model.client import check_connection
from data_agent.planning.model.privacy.outgoing import estimate_tokens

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


def test_what_was_sent_is_on_record(orders, provider):
    analysis = ask(orders, provider, [TOTAL], "{{s1}}")
    for sent, received in zip(analysis.turn.dialogue.sent, provider.requests, strict=True):
        assert sent.messages == received["messages"]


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
    assert "Draft: Total revenue" in provider.received
    assert analysis.table.rows == [[1000]]
    assert "1,000" in analysis.text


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
        "West has 63% of it.",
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
        word in event.text for event in events for word in ("9", "nine", "九", "63", "1,000", "http")
    )


def test_a_corrected_reply_stands_and_may_repeat_the_requests_numbers(orders, provider):
    replies = ["It is 4100.", "Of the 3 in 2024, {{s1.3.region}} leads."]
    analysis = ask(
        orders, provider, [BY_REGION], *replies, request="which of the 3 patches pulled its weight in 2024?"
    )
    assert "4100" in provider.requests[2]["messages"][-1]["content"]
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
    request = "total revenue in North"
    limits = {"max_rounds": 4, "max_errors": 3, "model_seconds": 0.7 if then == "hang" else 30}
    if then == "hang":
        check_connection(provider.settings("OK"))  # the first request pays for imports
        provider.requests.clear()
    analysis = ask(orders, provider, PEEK, then, request=request, privacy=privacy, **limits)
    assert cause in analysis.answer
    assert analysis.status == "answered"
    assert 2 <= len(provider.requests) <= requests
    if cause != "tools' own":
        assert "built-in planner" in analysis.answer
        assert analysis.table.rows == [[1000]]
    seen = {text: text in provider.received for text in ("CANARYID", "canarytext", "South", "2500")}
    rows, aggregates = privacy == "rows", privacy != "schema"
    assert seen == {"CANARYID": rows, "canarytext": rows, "South": aggregates, "2500": aggregates}


def test_a_passing_outage_is_retried_at_one_layer(orders, provider):
    analysis = ask(orders, provider, 500, 429, [TOTAL], "{{s1}}")
    assert (analysis.turn.author, len(provider.requests)) == ("model", 4)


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
    chat.ask("is the first customer pulling its weight?")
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


def test_traces_hold_no_private_value(orders, provider):
    from langchain_core.tracers.context import collect_runs

    def flat(run):
        return [run.name, run.inputs, run.outputs, run.error, run.extra, *map(flat, run.child_runs)]

    chat = Conversation(orders, settings=provider.settings(PEEK, "{{s2}}"))
    with collect_runs() as traced:
        chat.ask("total revenue")
    trace = str([flat(run) for run in traced.traced_runs])
    assert all(name in trace for name in ("planner", "model", "query", "<<order_id#1>>"))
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


def final(call, answer):
    return [(call[0], call[1] | {"answer": answer})]


def test_a_sentence_streams_once_it_has_passed(orders, provider):
    events = []
    reply = "West leads, with {{s1.3.total revenue}}. North has {{s1.1.total revenue}}. That is all."
    analysis = ask(orders, provider, [BY_REGION], reply, on_event=events.append)
    assert analysis.text == "West leads, with 4,000. North has 1,000. That is all."
    assert [event.text.count(".") for event in events if event.kind == "token"] == [1, 2, 3]
    assert [step.tool for step in analysis.plan.steps] == ["load_dataset", "clean_data", "query"]
    assert analysis.to_dict()["tokens"] == {"input": 200, "output": 14}
    cited = analysis.turn.dialogue.citations
    assert [(analysis.text[one.start : one.end], one.row) for one in cited] == [("4,000", 2), ("1,000", 0)]


def test_a_final_call_takes_one_request(orders, provider):
    answer = "{{s1.last.region}} leads with {{s1.West.sum of revenue}}."
    analysis = ask(orders, provider, final(BY_REGION, answer))
    assert (analysis.text, len(provider.requests)) == ("West leads with 4,000.", 1)


def test_the_draft_can_be_final(orders, provider):
    analysis = ask(orders, provider, [("run_draft", {"answer": "{{s1}}"})], request="total revenue in North")
    assert ("1,000" in analysis.text, len(provider.requests), analysis.turn.failures) == (True, 1, [])


def test_the_draft_can_be_cited_by_the_id_shown_with_it(orders, provider):
    call = ("run_draft", {"answer": "The takings are {{query.total revenue}}."})
    analysis = ask(orders, provider, [call], request="total revenue in North")
    assert "(id query)" in provider.received
    assert (analysis.text, len(provider.requests)) == ("The takings are 1,000.", 1)


def test_only_a_share_or_a_score_is_said_never_to_be_summed(provider):
    table = pd.DataFrame({"interest rate": ["4%", "5%", "7%"], "bedrooms": [2, 3, 5], "rating": [4, 5, 3]})
    ask(table, provider, "Which?")
    briefing = provider.requests[0]["messages"][1]["content"]
    assert re.findall(r'- "(.+?)": .*never sum', briefing) == ["interest rate", "rating"]
    assert re.findall(r'- "(.+?)": .*usually averaged', briefing) == ["bedrooms"]


@pytest.mark.parametrize(
    "guess", ["North leads with {{s1.1.total revenue}}.", "Yes. {{s1}}", "Revenue is healthy. {{s1}}"]
)
def test_a_final_answer_that_guesses_is_written_again_from_the_results(orders, provider, guess):
    analysis = ask(orders, provider, final(BY_REGION, guess), "West leads with {{s1.3.total revenue}}.")
    assert analysis.text == "West leads with 4,000."
    assert all(text in provider.requests[1]["messages"][-1]["content"] for text in ("4000", "not used"))


def test_a_final_call_that_matches_nothing_is_looked_at_again(orders, provider):
    call = ("query", {"query": {"filters": [{"column": "region", "value": "Wets"}], "measures": [SUM]}})
    assert ask(orders, provider, final(call, "{{s1}}"), final(TOTAL, "{{s2}}")).table.rows == [[7500]]


def test_one_bad_sentence_does_not_discard_the_rest(orders, provider):
    analysis = ask(
        orders, provider, [BY_REGION], "West sold {{s1.3.total revenue}}. Profit was 8,743. So it goes."
    )
    assert analysis.text == "West sold 4,000. So it goes."
    assert "One of the model's sentences" in analysis.answer


def test_praise_with_no_tool_run_is_not_an_answer(orders, provider):
    analysis = ask(orders, provider, "The business is healthy, and growing strongly every year")
    assert (analysis.status, "healthy" in analysis.answer) == ("needs_clarification", False)
    asking = ask(orders, provider, "The business is healthy. Which region do you mean?")
    assert asking.answer == "Which region do you mean?"


@pytest.mark.parametrize(
    "call",
    [
        ("sql", {"sql": "select 87*100+43 as profit"}),
        ("sql", {"sql": "select 87*100+43 as profit, count(*) from table_1"}),
        ("sql", {"sql": "select 43 as profit from table_1 limit 1"}),
        ("calculator", {"expression": "87*100+43"}),
        (
            "query",
            {"query": {"measures": [SUM], "formulas": [{"name": "profit", "expression": "87*100+43"}]}},
        ),
    ],
)
def test_a_figure_cannot_be_spelt_out_of_small_numbers(orders, provider, tmp_path, call):
    orders.to_csv(tmp_path / "table_1.csv", index=False)
    analysis = ask(tmp_path / "table_1.csv", provider, final(call, "Profit is {{s1.1.profit}}."))
    assert (analysis.status, analysis.steps) == ("needs_clarification", [])


def test_a_sql_answer_is_plain_and_has_a_chart(orders_csv, provider):
    sql = """select date_trunc('month', date) as month, sum(revenue) as revenue,
        avg((region = 'West')::int) as west from orders
        where date > (select max(date) from orders) - interval 365 day or revenue > 180
        group by 1 order by 1"""
    call = ("sql", {"sql": sql, "about": "Revenue and West's share by month.", "shares": ["west"]})
    analysis = ask(
        orders_csv, provider, final(call, "January brought {{s1.1.revenue}}, {{s1.1.west}} from West.")
    )
    assert analysis.text == "January brought 1,100, 20.0% from West."
    assert analysis.understood_as.startswith("Revenue and West's share by month (SQL on orders")
    assert [round(y, 2) for y in analysis.charts[0].series[0].y[:2]] == [0.2, 0.4]


def test_numbers_that_are_no_figures_pass_and_a_swapped_label_does_not(provider, tmp_path):
    days = pd.date_range("2024-01-01", periods=12)
    table = pd.DataFrame({"day": days, "discount": [0.1, 0.35] * 6, "rating": [3.6, 4.2] * 6})
    table.to_csv(tmp_path / "deals.csv", index=False)
    sql = """select discount, avg(rating) as rating from deals
        where day > (select max(day) from deals) - interval 180 day group by 1 order by 1"""
    true = (
        "In Q1 of those 6 months, a 35% discount is rated {{s1.2.rating}} out of 5. "
        "There are three steps. Cap discounts at 20%. 建议统一成本口径。"
    )
    script = [("sql", {"sql": sql})], f"{true}A 35% discount is rated {{{{s1.1.rating}}}}."
    analysis = ask(tmp_path / "deals.csv", provider, *script, request=f"{UNCLEAR} over six months")
    assert analysis.text == true.replace("{{s1.2.rating}}", "4.20")


def test_a_round_of_bad_calls_can_be_repaired(orders, provider):
    bad = [("query", {"query": {"measures": [SUM | {"column": f"revnue{n}"}]}}) for n in range(6)]
    assert ask(orders, provider, bad, final(TOTAL, "{{s7}}")).table.rows == [[7500]]


def test_rare_tools_are_only_named_until_they_are_opened(orders, provider):
    ask(orders, provider, [("open_tools", {"names": ["clean_data"]})], final(TOTAL, "{{s1}}"))
    offered = [{tool["function"]["name"] for tool in request["tools"]} for request in provider.requests]
    assert offered[1] - offered[0] == {"clean_data"}
    assert ["MergeLabels" in request["messages"][0]["content"] for request in provider.requests] == [
        False,
        True,
    ]


def test_the_briefing_shows_the_table_that_calls_will_run_on(provider):
    wide = pd.DataFrame(
        {"shop": ["A", "B", "C"], **{str(year): [1.0, 2.0, 3.0] for year in range(2019, 2024)}}
    )
    chat = Conversation(wide, settings=provider.settings([("query", {"query": {"limit": 1}})], "{{s1}}"))
    chat.run(Plan(steps=[Step(id="load", tool="load_dataset", args={"unpivot": True})]))
    columns = chat.ask(UNCLEAR).table.columns
    assert (
        re.findall(r'(?m)^- "(.*?)": (?:text|num|int|date)', provider.requests[0]["messages"][1]["content"])
        == columns
    )
    assert "2019" not in columns


def test_a_query_can_name_a_metric_of_the_card(provider):
    deals = pd.DataFrame(
        {"deal_id": range(12), "region": ["N", "S"] * 6, "stage": ["Won"] * 3 + ["Lost"] * 6 + ["Open"] * 3}
    )
    query = {
        "groups": [{"column": "region"}],
        "measures": [{"metric": "win rate"}],
        "sort": [{"column": "region"}],
    }
    analysis = ask(deals, provider, final(("query", {"query": query}), "N wins {{s1.N.win rate}}."))
    assert '"win rate"' in provider.requests[0]["messages"][1]["content"]
    assert analysis.text == "N wins 40.0%."


def test_a_ratio_across_units_is_not_split_by_unit(provider):
    long = pd.DataFrame(
        {"item": ["revenue", "weight"] * 3, "unit": ["USD", "kg"] * 3, "value": [10.0, 2.0] * 3}
    )
    measures = [
        SUM | {"column": "value", "name": item, "where": [{"column": "item", "value": item}]}
        for item in ("revenue", "weight")
    ]
    query = {"measures": measures, "formulas": [{"name": "per kg", "expression": "revenue / weight"}]}
    assert ask(long, provider, final(("query", {"query": query}), "{{s1}}")).table.rows == [[30, 6, 5]]


def test_a_checked_reply_becomes_the_reports_summary_and_recommendations(orders, provider):
    calls = [("statistical_analysis", {"analysis": "findings"}), ("export_report", {"format": "html"})]
    reply = "In short: {{s1.f1}} Margin was 87.4%.\n- Visit the quietest region within 30 days."
    chat = Conversation(orders, settings=provider.settings(calls, reply))
    analysis = chat.ask(UNCLEAR)
    page = analysis.report("html").decode()
    assert (
        page.index("In short:") < page.index("Worded by a language model") < page.index("Visit the quietest")
    )
    assert "Margin was" not in page
    assert b"In short:" not in chat.edit(analysis.id, analysis.plan).report("html")


def test_proposals_for_the_card_are_checked_and_asked_for_once(orders, provider):
    metrics = [
        {
            "name": "western share",
            "formula": 'sum(revenue, region = "West") / sum(revenue)',
            "style": "share",
        },
        {"name": "margin", "formula": "sum(profit) / sum(revenue)"},
    ]
    proposal = ("describe_table", {"row": "delivery", "metrics": metrics})
    named = ("query", {"query": {"measures": [{"metric": "western share"}]}})
    chat = Conversation(
        orders,
        settings=provider.settings([proposal, *final(named, "{{s1.western share}}")], final(TOTAL, "{{s1}}")),
    )
    assert chat.ask(UNCLEAR).text == "53.3%"
    card = chat.ask(UNCLEAR).dataset().card
    assert (card.row.en, "margin" in str(card.metrics), "western share" in str(card.metrics)) == (
        "delivery",
        False,
        True,
    )
    assert ["describe_table" in json.dumps(request["tools"]) for request in provider.requests] == [
        True,
        False,
    ]


def test_the_instructions_leave_room_for_a_table_in_3500_tokens(orders, provider):
    """They take 3.7 characters a token, and a table of 12 columns takes up to 600 tokens."""
    ask(orders, provider, final(TOTAL, "{{s1}}"))
    [request] = provider.requests
    assert len(request["messages"][0]["content"] + json.dumps(request["tools"], separators=",:")) < 2900 * 3.7


def test_a_direction_that_says_what_was_counted_takes_one_request(orders, provider):
    halves = [
        SUM | {"name": name, "where": [{"column": "date", "op": op, "value": "2024-04-01"}]}
        for name, op in (("early", "<"), ("late", ">="))
    ]
    query = {
        "groups": [{"column": "region"}],
        "measures": halves,
        "having": [{"column": "late", "op": "<=", "other_column": "early"}],
        "summarize": [{"function": "count", "name": "n"}],
    }
    analysis = ask(orders, provider, final(("query", {"query": query}), "有{{s1.n}}个地区的收入下降。"))
    assert (analysis.text, len(provider.requests)) == ("有3个地区的收入下降。", 1)
    guess = final(TOTAL, "Revenue rose to {{s1.total revenue}}.")
    assert ask(orders, provider, guess, "It is {{s1.total revenue}}.").text == "It is 7,500."


@pytest.mark.parametrize(
    ("words", "factor"),
    [
        ("掉两成", 0.8),
        ("涨三成半", 1.35),
        ("打八五折", 0.85),
        ("少百分之十五", 0.85),
        ("fell by twenty percent", 0.8),
    ],
)
def test_a_share_in_words_may_go_into_a_formula(orders, provider, words, factor):
    formulas = [{"name": "supposed", "expression": f"actual * {factor}"}]
    call = ("query", {"query": {"measures": [SUM | {"name": "actual"}], "formulas": formulas}})
    analysis = ask(orders, provider, final(call, "{{s1}}"), request=f"{UNCLEAR} {words}")
    assert analysis.table.rows == [[7500, pytest.approx(7500 * factor)]]


def test_one_month_from_sql_reads_as_a_month(orders_csv, provider):
    sql = "select date_trunc('month', date) as month, sum(revenue) from orders group by 1 order by 1 limit 1"
    assert ask(orders_csv, provider, final(("sql", {"sql": sql}), "{{s1.month}}.")).text == "Jan 2024."


def test_retention_follows_the_key_that_it_is_given(provider):
    visits = pd.DataFrame({"customer_id": range(100, 112), "household": [*"aabbccdefghi"], "revenue": 5.0})
    call = ("statistical_analysis", {"analysis": "retention", "key": "household"})
    assert ask(visits, provider, final(call, "{{s1}}")).table.rows[0][:2] == [9, 3]
