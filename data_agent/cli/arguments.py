"""The arguments of each command. The reading flags derive from ReadOptions."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

from data_agent.cli import EXIT_STATUSES


def parse(command: str, argv: list[str]) -> Namespace:
    parser = ArgumentParser(f"data-agent {command}", epilog=EXIT_STATUSES, allow_abbrev=False)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--verbose", action="store_true", help="show the traceback of an internal error")
    if command == "conversations":
        parser.description = "List the saved conversations."
        parser.add_argument("--delete", metavar="ID", help="remove one, with its data")
        parser.add_argument("--notebook", nargs=2, metavar=("ID", "OUT.zip"), help="export one as a notebook")
        return parser.parse_args(argv)
    if command == "ask":
        parser.usage = 'data-agent ask [FILE...] "REQUEST" [options]'
        parser.add_argument("files", nargs="*", metavar='FILE... "REQUEST"', help="tables, then what to do")
        parser.add_argument("--save-recipe", metavar="OUT.json", help="save the plan for `data-agent replay`")
        parser.add_argument(
            "--resume", action="store_true", help="go on with the conversation's unfinished run"
        )
    else:
        parser.usage = "data-agent replay RECIPE.json FILE... [options]"
        parser.add_argument("recipe", metavar="RECIPE.json")
        parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--report", metavar="OUT", help="write a report: .pdf, .html or .docx")
    parser.add_argument(
        "--files", dest="folder", metavar="FOLDER", help="write each file that the steps made"
    )
    parser.add_argument("--conversation", metavar="ID", help="start or continue a saved conversation")
    parser.add_argument("--approve", action="store_true", help="allow mail and web requests without asking")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    parser.add_argument(
        "--engine", choices=["pandas", "duckdb", "spark"], default=SUPPRESS, help="what holds the rows"
    )
    names = _add_reading_flags(parser)
    options = parser.parse_intermixed_args(argv)
    options.overrides = {name: value for name, value in vars(options).items() if name in {*names, "engine"}}
    options.overrides |= {
        name: dict(options.overrides[name]) for name in options.overrides if names.get(name)
    }
    if command == "ask":
        _take_request(parser, options)
    return options


def _take_request(parser: ArgumentParser, options: Namespace) -> None:
    if options.resume:
        if options.files or not options.conversation:
            parser.error("--resume takes --conversation ID, and no file or request")
        options.request = ""
    elif not options.files or _is_file(options.files[-1]):
        parser.error(
            'say what to do after the files, in quotes: data-agent ask orders.csv "revenue by region"'
        )
    else:
        options.request = options.files.pop()


def _is_file(text: str) -> bool:
    try:
        return bool(Path(text).suffix) and Path(text).is_file()
    except OSError:  # a long request is too long for a file's name
        return False


def _add_reading_flags(parser: ArgumentParser) -> dict[str, bool]:
    """Add a flag for each reading option. Gives their names, and whether each is a mapping."""
    from data_agent.reading.options import ReadOptions

    group = parser.add_argument_group("reading (whatever is left out is worked out from the file)")
    mappings = {}
    for name, schema in ReadOptions.model_json_schema()["properties"].items():
        if name == "engine":
            continue
        kind = schema.get("anyOf", [schema])[0]
        ways: dict[str, dict[str, Any]] = {
            "boolean": {"action": BooleanOptionalAction},
            "integer": {"type": int, "metavar": "N"},
            "array": {"action": "append", "metavar": "TEXT"},
            "object": {"action": "append", "type": _pair, "metavar": "COLUMN=VALUE"},
        }
        way = ways.get(kind.get("type"), {"choices": kind.get("enum")})
        about = schema.get("description", "").replace("%", "%%")
        group.add_argument(f"--{name.replace('_', '-')}", default=SUPPRESS, help=about, **way)
        mappings[name] = kind.get("type") == "object"
    return mappings


def _pair(text: str) -> tuple[str, str]:
    column, _, value = text.rpartition("=")
    if not column:
        raise ArgumentTypeError(f"write COLUMN=VALUE, not {text!r}")
    return column, value
