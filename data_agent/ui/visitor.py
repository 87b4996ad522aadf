"""Who is looking: the one local user, or one of a shared server's visitors."""

import re
import secrets
from collections.abc import Mapping
from urllib.parse import urlsplit

import streamlit as st

from data_agent.core.providers import is_loopback
from data_agent.core.settings import Settings, load_settings
from data_agent.ui import local_key, preferences
from data_agent.ui.text import literal, t, write

_COOKIE = "data_agent_visitor"
_COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers keep one
_PROXY_HEADERS = re.compile(r"forwarded|via|x-forwarded-.*|x-real-ip|cf-connecting-ip", re.IGNORECASE)


def reaches_others(address: str | None, headers: Mapping[str, str]) -> bool:
    """Whether anyone but this machine's user could be behind a request."""
    if not is_loopback(address or "") or any(map(_PROXY_HEADERS.fullmatch, headers)):
        return True
    # A proxy may send a local Host and no sign of itself. The browser's Origin still names the page.
    given = {name.lower(): value for name, value in headers.items()}
    addresses = [f"//{given.get('host', 'localhost')}", given.get("origin", "")] if given else []
    try:
        return not all(is_loopback(urlsplit(address).hostname or "") for address in addresses)
    except ValueError:
        return True


def server_settings() -> Settings:
    if "server_settings" not in st.session_state:
        own = load_settings()
        st.session_state.server_settings = own if own.shared or _is_local(own) else load_settings(shared=True)
    return st.session_state.server_settings


def _is_local(own: Settings) -> bool:
    if reaches_others(st.get_option("server.address"), st.context.headers):
        return False
    if not st.context.headers:  # the page is run in this process, with no connection
        return True
    st.session_state.local_key = local_key.claim(own)
    return bool(st.session_state.local_key)


def settings() -> Settings:
    """The server's settings, with the model that this visitor chose. A typed key lives only here."""
    return st.session_state.get("own_settings") or st.session_state.get("saved_settings") or server_settings()


def choose(chosen: Settings) -> None:
    st.session_state.own_settings = chosen
    preferences.save(owner(), server_settings(), chosen)


def hidden_options() -> list[str]:
    """Reading options that are the server's to choose, or that have a place of their own on the page."""
    return ["corrections", *["engine"] * server_settings().shared]


def owner() -> str:
    return st.session_state.owner


def admit() -> None:
    """Learn whose conversations to show, or stop at the sign-in page."""
    with st.empty():  # one place for whatever a first visit draws, or the next run would move the page
        is_shared, key = server_settings().shared, st.session_state.get("local_key")
        if key:
            _set_cookie(local_key.COOKIE, key)
        elif key is not None:
            st.info(t("needs_local_key"))
    if not is_shared:
        st.session_state.owner = ""
    elif "is_logged_in" not in st.user:
        _know_browser()
    elif st.user.is_logged_in:
        st.session_state.owner = f"user:{st.user.get('iss')}:{st.user['sub']}"
    else:
        write(t("hero"), "hero")
        write(t("sign_in_first"), "lead")
        _sign_in_buttons()
        st.stop()
    st.session_state.saved_settings = preferences.restricted(owner(), server_settings())


def _sign_in_buttons() -> None:
    """One for a provider set up under `[auth]` itself, and one for each `[auth.NAME]`."""
    auth = st.secrets["auth"]
    named = [name for name, part in auth.items() if isinstance(part, Mapping) and "client_id" in part]
    with st.container(horizontal=True):
        if "client_id" in auth:
            st.button(t("sign_in"), type="primary", on_click=st.login)
        for name in named:
            label = literal(t("sign_in_with", provider=name.capitalize()))
            st.button(label, type="primary", on_click=st.login, args=(name,))


def _know_browser() -> None:
    if "browser_token" not in st.session_state:
        sent = str(st.context.cookies.get(_COOKIE, ""))
        st.session_state.browser_token = sent if re.fullmatch("[0-9a-f]{64}", sent) else secrets.token_hex(32)
    token = st.session_state.browser_token
    st.session_state.owner = f"browser:{token}"
    _set_cookie(_COOKIE, token)


def _set_cookie(name: str, token: str) -> None:
    """Streamlit can read cookies but not set them."""
    cookie = f"{name}={token}; path=/; max-age={_COOKIE_SECONDS}; samesite=lax"
    secure = 'location.protocol === "https:" ? "; secure" : ""'
    st.html(f'<script>document.cookie = "{cookie}" + ({secure})</script>', unsafe_allow_javascript=True)
