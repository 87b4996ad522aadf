"""What `ask`, `replay` and `conversations` do."""

import io
import logging
import sys
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from data_agent.agent.analysis import Analysis, check_report_format, format_of, write_file
from data_agent.agent.conversation import Conversation
from data_agent.agent.recipes import make_recipe, read_recipe, reading_overrides, replay
from data_agent.agent.store import delete_conversation, list_conversations
from data_agent.agent.turn import RESUMABLE
from data_agent.agent.turn_context import Listener
from data_agent.cli.delivery import EXIT_CODES, deliver, save_file
from data_agent.cli.head_start import cleaning_ahead, loading_ahead
from data_agent.cli.output import show, show_json, show_progress, tell
from data_agent.core.errors import DataAgentError
from data_agent.language import detect_language, say

_INTERRUPTED = 130


def run_command(command: str, options: Namespace) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows cannot hold Chinese otherwise
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    logging.getLogger("data_agent").setLevel(logging.INFO if options.verbose else logging.CRITICAL)
    try:
        with nullcontext() if command == "conversations" else loading_ahead(format_of(options.report or "")):
            return {"ask": _ask, "replay": _replay, "conversations": _conversations}[command](options)
    except DataAgentError as error:
        cause = error.render(detect_language(getattr(options, "request", "")))
        tell(cause)
        if options.json:
            empty: dict[str, Any] = {
                "understood_as": "",
                "table": None,
                "charts": [],
                "findings": [],
                "steps": [],
            }
            show_json({"status": "failed", "answer": cause, **empty})
        return EXIT_CODES["failed"]
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # as with `| head`
        return EXIT_CODES["failed"]


def _ask(options: Namespace) -> int:
    if not options.resume and not options.request.strip():
        raise DataAgentError("agent.empty_request")
    conversation = _open(options, options.overrides)
    if not options.resume:
        with cleaning_ahead(conversation.workspace.source() if options.files else None):
            analysis = conversation.ask(options.request, on_event=_listener(options))
    elif unfinished := [turn for turn in conversation.turns if turn.state in RESUMABLE]:
        analysis = conversation.resume(unfinished[-1].id, on_event=_listener(options))
    else:
        raise DataAgentError("cli.nothing_to_resume", id=options.conversation)
    analysis = _settle_approvals(conversation, analysis, options)
    if options.save_recipe and analysis.status == "answered":
        save_file(options.save_recipe, make_recipe(conversation, analysis.id).to_json(), options)
    return deliver([analysis], analysis.report, options)


def _replay(options: Namespace) -> int:
    recipe = read_recipe(options.recipe)
    conversation = _open(options, reading_overrides(recipe) | options.overrides | {"alike": "apart"})
    analyses = replay(recipe, conversation, _listener(options))
    analyses = [_settle_approvals(conversation, analysis, options) for analysis in analyses]
    if len(analyses) > 1 and not recipe.pinned:
        for analysis in analyses:
            conversation.pin(analysis.id)
    return deliver(
        analyses, conversation.report if recipe.pinned or analyses[1:] else analyses[0].report, options
    )


def _conversations(options: Namespace) -> int:
    saved = list_conversations()
    chosen = options.delete or (options.notebook and options.notebook[0])
    if chosen and chosen not in (ids := [summary.id for summary in saved]):
        raise DataAgentError("cli.no_conversation", id=chosen, choices=", ".join(ids[:20]) or "–")
    if options.delete:
        delete_conversation(chosen)
    elif options.notebook:
        from data_agent.agent.notebook import export_notebook

        write_file(options.notebook[1], export_notebook(Conversation(id=chosen)))
    elif options.json:
        show_json([summary.model_dump(mode="json") for summary in saved])
    else:
        for summary in saved:
            show(f"{summary.id}\t{summary.updated.astimezone():%Y-%m-%d %H:%M}\t{summary.title}")
    return 0


def _open(options: Namespace, overrides: dict[str, Any]) -> Conversation:
    for path in filter(None, [options.report, getattr(options, "save_recipe", None)]):
        if not Path(path).expanduser().parent.is_dir():
            raise DataAgentError("cli.no_folder", path=path)
        if any(Path(path).resolve() == Path(file).resolve() for file in options.files):
            raise DataAgentError("cli.overwrites_input", path=path)
    if options.report and format_of(options.report) not in ("csv", "xlsx"):
        check_report_format(format_of(options.report))
    return Conversation(options.files, options.conversation, **overrides)


def _listener(options: Namespace) -> Listener | None:
    return None if options.quiet else show_progress


def _settle_approvals(conversation: Conversation, analysis: Analysis, options: Namespace) -> Analysis:
    while analysis.approvals and (options.approve or sys.stdin.isatty()):
        language, approval = analysis.turn.language, analysis.approvals[0]
        tell(approval.question(language))
        if not options.approve:
            tell(say("cli.allow", language))
        granted = options.approve or sys.stdin.readline().strip().lower() in ("y", "yes", "是")
        analysis = conversation.approve(analysis.id, granted, step=approval.step, on_event=_listener(options))
    if analysis.approvals:
        tell(say("cli.how_to_approve", analysis.turn.language))
    return analysis
