from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pandas as pd
import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from data_agent import Conversation
from data_agent.ui.doorbell import doorbell
from data_agent.ui.pool import Pool
from data_agent.ui.visitor import reaches_others


@pytest.mark.parametrize(
    ("address", "headers", "shared"),
    [
        ("127.0.0.1", {"Host": "localhost:8501", "Origin": "http://localhost:8501"}, False),
        ("127.0.0.1", {"Host": "127.0.0.1:8501", "Origin": "https://data.example.com"}, True),
        ("127.0.0.1", {"Host": "127.0.0.1:8501", "Origin": "null"}, True),
        ("127.0.0.1", {"Host": "127.0.0.1:8501"}, True),
        ("::1", {"Host": "[::1]:8501", "origin": "http://[::1]:8501"}, False),
        ("0.0.0.0", {"Host": "localhost:8501"}, True),
        (None, {"Host": "localhost:8501"}, True),
        ("127.0.0.1", {"Host": "data.example.com"}, True),
        ("127.0.0.1", {"Host": "localhost", "X-Forwarded-For": "203.0.113.7"}, True),
    ],
)
def test_a_server_that_others_can_reach_is_shared(address, headers, shared):
    assert reaches_others(address, headers) is shared


def test_local_headers_alone_make_nobody_the_local_user(monkeypatch, tmp_path, capsys):
    def page():
        from data_agent.ui import visitor

        visitor.admit()

    def is_local(origin, key="", cookies=None):
        headers = {"Host": "127.0.0.1:8501", "Origin": origin}
        monkeypatch.setattr(type(st.context), "headers", headers)
        monkeypatch.setattr(type(st.context), "cookies", cookies or {})
        app = AppTest.from_function(page)
        app.query_params["key"] = key
        return app.run(timeout=60).session_state["owner"] == ""

    monkeypatch.setenv("DATA_AGENT_HOME", str(tmp_path))
    monkeypatch.setattr("data_agent.ui.local_key._RING_SECONDS", 0)
    option = st.get_option
    monkeypatch.setattr(
        st, "get_option", lambda name: "127.0.0.1" if name == "server.address" else option(name)
    )
    local = "http://127.0.0.1:8501"
    assert not is_local(local)
    key = capsys.readouterr().out.split("?key=")[1].strip()
    assert is_local(local, key) and is_local(local, cookies={"data_agent_local": key})
    assert not is_local(local, "0" * 64) and not is_local("https://data.example.com", key)


def test_only_a_local_page_that_knows_the_address_rings():
    with doorbell() as (address, rung), httpx.Client(trust_env=False) as client:
        client.post(address)
        client.post(address, headers={"Origin": "https://data.example.com"})
        client.post(f"{address}0", headers={"Origin": "http://localhost:8501"})
        assert not rung.is_set()
        client.post(address, headers={"Origin": "http://localhost:8501"})
        assert rung.is_set()


def test_a_browser_on_this_machine_is_the_local_user_with_nothing_to_type(own_server, visit):
    page = visit(own_server.start().url)
    page.wait_for_function("document.cookie.includes('data_agent_local=')")
    assert "?key=" not in own_server.log


def test_idle_conversations_are_let_go_but_working_ones_stay():
    pool = Pool(most_bytes=25)
    for name in "abcd":
        pool.get(name, lambda busy=name == "a": SimpleNamespace(nbytes=10, busy=busy))
    assert [name for name in "abcd" if pool.release(name)] == ["a", "d"]

    pool = Pool(idle_seconds=-1)
    pool.get("a", lambda: SimpleNamespace(nbytes=0, busy=False))
    assert pool.release("a") is None


def test_ten_visitors_asking_at_once_get_their_own_answers():
    pool = Pool()

    def ask(visitor):
        owner = f"visitor {visitor}"
        conversation = pool.get(owner, lambda: Conversation(id="same", owner=owner))
        conversation.add(pd.DataFrame({"region": ["North", "South"], "revenue": [visitor, 100.5]}))
        return conversation.ask("total revenue").table.rows

    with ThreadPoolExecutor(10) as threads:
        assert list(threads.map(ask, range(10))) == [[[visitor + 100.5]] for visitor in range(10)]
