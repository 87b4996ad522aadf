"""The `data-agent` command. Nothing heavy is imported until the arguments have been read."""

import argparse
import atexit
import gc
import os
import sys
from contextlib import suppress

from data_agent.cli.process import prepare_process

_COMMANDS = ("ask", "replay", "conversations")
_USAGE = """\
data-agent [--port N] [--host ADDRESS] [--shared]
       data-agent ask [FILE...] "REQUEST" [--report OUT] [--json] [...]
       data-agent replay RECIPE.json FILE... [--report OUT] [--json] [...]
       data-agent conversations [--delete ID] [--notebook ID OUT.zip]"""
_ABOUT = """\
Ask about a table in English or Chinese; get computed answers, charts and a report.
With no command, this opens the dashboard. Each command has its own --help."""
EXIT_STATUSES = "exit status: 0 answered, 1 failed or bad input, 2 wrong usage, 3 needs clarification"


def program() -> int:
    """`main`, in a process of its own. Freeing every module and table at the end would take a tenth of a
    second, so the process leaves once its other exit handlers, which run before this one, are done."""
    statuses: list[int] = []

    def leave() -> None:
        if statuses:
            with suppress(OSError):  # the ordinary exit meets it again, and reports it
                for stream in filter(None, (sys.stdout, sys.stderr)):
                    stream.flush()
                os._exit(statuses[0])

    atexit.register(leave)
    if sys.argv[1:] and sys.argv[1] in _COMMANDS:
        prepare_process()
    statuses.append(main())
    return statuses[0]


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if argv and argv[0] in _COMMANDS:
        return _run(argv[0], argv[1:])
    parser = argparse.ArgumentParser(
        "data-agent", _USAGE, _ABOUT, EXIT_STATUSES, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--port", type=int, metavar="N", help="default: 8501, or the next that is free")
    parser.add_argument("--host", default="127.0.0.1", metavar="ADDRESS", help="default: this machine only")
    parser.add_argument("--shared", action="store_true", help="keep visitors' conversations and keys apart")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    options = parser.parse_args(argv)
    if options.version:
        from importlib.metadata import version

        print(f"data-agent {version('data-agent')}")
        return 0
    if options.port is not None and not 0 < options.port < 65536:
        parser.error("--port takes a number from 1 to 65535")
    from data_agent.ui.server import serve

    serve(options.port, options.host, options.shared)
    return 0


def _run(command: str, argv: list[str]) -> int:
    # Imports make a million objects that all stay alive. Searching them for cycles, as they
    # are made and again at exit, is about a fifth of a short run.
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        from data_agent.cli.arguments import parse

        options = parse(command, argv)
        from data_agent.cli.commands import run_command

        return run_command(command, options)
    finally:
        gc.freeze()
        gc.set_threshold(*thresholds)
