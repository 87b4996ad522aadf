"""One streamed request to a model, and what its failures mean."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from data_agent.core.errors import DataAgentError, TransientError
from data_agent.core.settings import Settings
from data_agent.planning.model.dialogue import Call
from data_agent.planning.model.providers import address_of, check_address, preset_of, shown_address
from data_agent.planning.model.schemas import plan_schema

MAX_REPLY_LENGTH = 40_000  # some providers ignore a token limit, and a small model can repeat itself for ever
_TOO_MUCH = re.compile(r"tool|function|context|too long", re.IGNORECASE)


class ToolsRefused(DataAgentError):
    """The model takes no tools, or not this many tokens. It may still be able to write a plan."""


@dataclass(frozen=True)
class Reply:
    text: str
    calls: list[Call]
    input_tokens: int
    output_tokens: int


def request_reply(
    settings: Settings,
    messages: list[dict[str, Any]],
    tools: list[dict[str, Any]] | None = None,
    as_json: bool = False,
    on_text: Callable[[str], None] = lambda text: None,
) -> Reply:
    """`on_text` is given the text so far at every chunk, and may raise to hang up."""
    check_address(address_of(settings))
    text, calls, usage, length = "", {}, [0, 0], 0  # type: ignore[var-annotated]
    try:
        for chunk in _chat_model(settings, tools, as_json).stream(messages):
            text += chunk.text
            # LangChain's parsed calls complete cut-off JSON, which would silently drop a filter.
            for part in chunk.tool_call_chunks:
                call = calls.setdefault(part["id"] if part["index"] is None else part["index"], ["", "", ""])
                call[0], call[1] = part["id"] or call[0], part["name"] or call[1]
                call[2] += part["args"] or ""
                length += len(part["args"] or " ")
            if counted := chunk.usage_metadata:
                usage = [counted["input_tokens"], counted["output_tokens"]]
            if len(text) + length > MAX_REPLY_LENGTH:
                raise DataAgentError("model.endless_reply")
            on_text(text)
    except DataAgentError:
        raise
    except Exception as error:
        # Not chained: a provider's message may repeat the key, and tracebacks are logged.
        raise _explained(error, settings, bool(tools)) from None
    made = [Call(id=call_id, name=name, arguments=arguments) for call_id, name, arguments in calls.values()]
    return Reply(re.sub(r"(?s)^\s*<think>.*?</think>", "", text).strip(), made, *usage)


def check_connection(settings: Settings) -> None:
    """Send one short message that holds no data. Raises with the cause if no reply comes."""
    if not settings.model:
        raise DataAgentError("model.none")
    request_reply(settings, [{"role": "user", "content": "Reply with the word OK."}])


def _chat_model(settings: Settings, tools: list[dict[str, Any]] | None, as_json: bool) -> Any:
    from langchain_openai import ChatOpenAI
    from pydantic import SecretStr

    preset = preset_of(settings)
    body = dict(preset.body)
    if as_json and preset.json_format and not preset.responses_api:
        schema = {"json_schema": {"name": "plan", "schema": plan_schema()}}
        body["response_format"] = {
            "type": preset.json_format,
            **(schema if preset.json_format in schema else {}),
        }
    model = ChatOpenAI(
        model=settings.model or "",
        base_url=address_of(settings),
        # Given no key, ChatOpenAI would send the one in the server's environment.
        api_key=settings.api_key or SecretStr("none"),
        timeout=settings.model_seconds,
        max_retries=0,
        temperature=preset.temperature,
        extra_body=body or None,
        stream_usage=True,
        use_responses_api=preset.responses_api,
        store=False if preset.responses_api else None,
    )
    if not tools:
        return model
    # The Responses API takes schemas as strict unless told, and strict ones have no optional fields.
    return model.bind_tools(tools, strict=False if preset.responses_api else None)


def _explained(error: Exception, settings: Settings, with_tools: bool) -> DataAgentError:
    address, status = shown_address(settings), getattr(error, "status_code", None)
    kinds = " ".join(kind.__name__ for kind in type(error).__mro__)
    body = getattr(error, "body", None)
    detail = str(body.get("message", body) if isinstance(body, dict) else error)
    if settings.api_key:
        detail = detail.replace(settings.api_key.get_secret_value(), "…")
    detail = " ".join(detail.split())[:200]
    if "Timeout" in kinds:
        return too_slow(settings)
    if status in (401, 403):
        return DataAgentError("model.key_refused", address=address, status=status)
    if status == 404:
        return DataAgentError("model.not_found", address=address, model=settings.model)
    if status == 429:
        out_of_credit = getattr(error, "code", None) == "insufficient_quota"
        return (DataAgentError if out_of_credit else TransientError)("model.busy", address=address)
    if status and status >= 500:
        return TransientError("model.down", address=address, status=status)
    if "Connection" in kinds or "TransportError" in kinds:
        return TransientError("model.unreachable", address=address)
    refused_tools = status in (400, 413, 422) and with_tools and _TOO_MUCH.search(detail)
    return (ToolsRefused if refused_tools else DataAgentError)(
        "model.rejected", address=address, detail=detail
    )


def too_slow(settings: Settings) -> DataAgentError:
    return DataAgentError(
        "model.slow", address=shown_address(settings), seconds=f"{settings.model_seconds:g}"
    )
