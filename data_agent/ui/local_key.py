"""The local user holds a key, since a script behind a proxy can send any header."""

import secrets
from contextlib import suppress
from functools import cache

import streamlit as st

from data_agent.agent.store import OwnerStore
from data_agent.core.errors import DataAgentError
from data_agent.core.settings import Settings
from data_agent.core.spec import Spec
from data_agent.language import say
from data_agent.ui.doorbell import doorbell

COOKIE = "data_agent_local"
_NAME = "local_key.json"
_RING_SECONDS = 15


class LocalKey(Spec):
    key: str


def claim(settings: Settings) -> str:
    """The key, for a browser that has it or is on this machine. Otherwise the server's output tells it."""
    key = _key(settings)
    given = (st.query_params.pop("key", ""), st.context.cookies.get(COOKIE, ""))
    if any(secrets.compare_digest(str(one).encode(), key.encode()) for one in given) or _rings():
        return key
    _announce(key)
    return ""


def _key(settings: Settings) -> str:
    store, new = OwnerStore("", settings), LocalKey(key=secrets.token_hex(32))
    with suppress(DataAgentError):  # a damaged key is replaced
        if saved := store.get(_NAME, LocalKey):
            return saved.key
    with suppress(DataAgentError):  # on a full disk, the browser rings at each visit
        store.put(_NAME, new)
    return new.key


def _rings() -> bool:
    with doorbell() as (address, rung):
        ring = f'fetch("{address}", {{method: "POST", mode: "no-cors"}})'
        st.html(f"<script>{ring}</script>", unsafe_allow_javascript=True)
        return rung.wait(_RING_SECONDS)


@cache
def _announce(key: str) -> None:
    path = st.get_option("server.baseUrlPath").strip("/")
    address = f"http://127.0.0.1:{st.get_option('server.port')}/{path}?key={key}"
    print(say("ui.local_address", "en", address=address), flush=True)
