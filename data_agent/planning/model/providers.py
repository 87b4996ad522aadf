"""What each provider needs, and which key may go to which address."""

from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import SecretStr

from data_agent.core.errors import DataAgentError
from data_agent.core.settings import Privacy, Provider, Settings


@dataclass(frozen=True)
class Preset:
    title: str
    base_url: str
    model: str = ""  # a suggestion; any name is accepted
    domains: tuple[str, ...] = ()
    mode: Literal["tools", "json"] = "tools"
    context_tokens: int = 32_000
    json_format: Literal["json_object", "json_schema"] | None = "json_object"
    responses_api: bool = False
    temperature: float | None = 0
    body: dict[str, Any] = field(default_factory=dict)


PRESETS: dict[Provider, Preset] = {
    # Newer models refuse a temperature, and some take tools only on the Responses API.
    "openai": Preset(
        "OpenAI",
        "https://api.openai.com/v1",
        domains=("api.openai.com",),
        responses_api=True,
        temperature=None,
    ),
    # Thinking needs `reasoning_content` sent back, which ChatOpenAI drops.
    "deepseek": Preset(
        "DeepSeek",
        "https://api.deepseek.com",
        "deepseek-flash",
        ("api.deepseek.com",),
        body={"thinking": {"type": "disabled"}},
    ),
    "qwen": Preset(
        "Qwen",
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        "qwen-plus",
        (
            "dashscope.aliyuncs.com",
            "dashscope-intl.aliyuncs.com",
            "dashscope-us.aliyuncs.com",
            "maas.aliyuncs.com",
        ),
        body={"enable_thinking": False},
    ),
    # Its context cannot be raised through /v1, and small models write a plan better than they call tools.
    "ollama": Preset(
        "Ollama", "http://127.0.0.1:11434/v1", mode="json", context_tokens=4096, json_format="json_schema"
    ),
    "other": Preset("OpenAI-compatible", "", json_format=None, temperature=None),
}
_OLLAMA_PORT = ":11434"


def provider_of(settings: Settings) -> Provider:
    """Never told from the model's name, which would send a key to an address that nobody chose."""
    if settings.provider or not settings.base_url:
        return settings.provider or "openai"
    return _hosted_at(settings.base_url) or ("ollama" if _OLLAMA_PORT in settings.base_url else "other")


def preset_of(settings: Settings) -> Preset:
    return PRESETS[provider_of(settings)]


def address_of(settings: Settings) -> str:
    return (settings.base_url or preset_of(settings).base_url).strip().rstrip("/")


def shown_address(settings: Settings) -> str:
    """The host alone: the rest of an address may hold a password."""
    return address_of(settings).partition("://")[2].partition("/")[0].rpartition("@")[2]


def check_address(address: str) -> None:
    if not _host(address):
        raise DataAgentError("model.bad_address")


def choose_model(
    server: Settings,
    provider: Provider | None = None,
    model: str | None = None,
    base_url: str | None = None,
    api_key: str | None = None,
    privacy: Privacy | None = None,
) -> Settings:
    """The server's settings with a model chosen in the browser. An empty `model` turns it off.

    The server's key goes only to the server's own address. On a shared server, a visitor can name that
    address or a hosted provider's, and so cannot have the server call a machine on its private network.
    """
    choice = {
        "provider": provider,
        "model": (model or "").strip() or None,
        "base_url": (base_url or "").strip() or None,
    }
    chosen = server.model_copy(update={**choice, "privacy": privacy or server.privacy, "api_key": None})
    if chosen.model is None:
        return chosen
    address = address_of(chosen)
    check_address(address)
    own = address == address_of(server)
    if server.shared and not own and not (address.startswith("https://") and _hosted_at(address)):
        raise DataAgentError("model.address_not_allowed", address=shown_address(chosen))
    if api_key and api_key.strip():
        return chosen.model_copy(update={"api_key": SecretStr(api_key.strip())})
    # Visitors may use the server's key with the server's model, not spend it on one of their choosing.
    lent = own and (not server.shared or chosen.model == server.model)
    return chosen.model_copy(update={"api_key": server.api_key if lent else None})


def _host(address: str) -> str:
    try:
        parts = urlsplit(address)
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.scheme in ("http", "https") and "\\" not in address else ""


def _hosted_at(address: str) -> Provider | None:
    host = f".{_host(address)}"
    return next(
        (name for name, one in PRESETS.items() if any(host.endswith(f".{domain}") for domain in one.domains)),
        None,
    )
