"""Hand over a command's results: its answers, its files and its exit status."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from data_agent.agent.analysis import Analysis, format_of, write_file
from data_agent.cli.output import show, show_analysis, show_json, tell
from data_agent.core.errors import DataAgentError
from data_agent.core.results import FileRef
from data_agent.language import say

EXIT_CODES = {"answered": 0, "failed": 1, "needs_clarification": 3}


def deliver(analyses: list[Analysis], report: Callable[[str], bytes], options: Namespace) -> int:
    statuses = {analysis.status for analysis in analyses}
    status = next(status for status in ("failed", "needs_clarification", "answered") if status in statuses)
    if options.report and status == "answered":
        save_file(options.report, report(format_of(options.report)), options)
    made = [(analysis, file) for analysis in analyses for file in analysis.files]
    if options.folder:
        _write_all(made, options)
    elif len(made) > bool(options.report) and not options.quiet:
        tell(
            say("cli.how_to_save", analyses[0].turn.language, names=", ".join(file.name for _, file in made))
        )
    if not options.json:
        for number, analysis in enumerate(analyses):
            if len(analyses) > 1:
                show("\n" * bool(number) + f"# {analysis.request}")
            show_analysis(analysis)
    elif len(analyses) == 1:
        show_json(analyses[0].to_dict())
    else:
        sections = [analysis.to_dict() for analysis in analyses]
        texts = {
            key: "\n\n".join(section[key] for section in sections) for key in ("answer", "understood_as")
        }
        lists = {
            key: [item for section in sections for item in section[key]]
            for key in ("charts", "findings", "steps")
        }
        show_json({"status": status, **texts, "table": sections[0]["table"], **lists, "sections": sections})
    return EXIT_CODES[status]


def _write_all(made: list[tuple[Analysis, FileRef]], options: Namespace) -> None:
    folder = Path(options.folder).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DataAgentError("agent.cannot_write", path=str(folder), cause=error.strerror) from error
    for analysis, file in made:
        # The name may come from a cell or a recipe, so it may neither leave the folder nor replace a file.
        name, copies = Path(Path(file.name).name), 1
        path = folder / name
        while path.exists():
            copies += 1
            path = folder / f"{name.stem}-{copies}{name.suffix}"
        save_file(str(path), analysis.file(file), options)


def save_file(path: str, content: bytes, options: Namespace) -> None:
    write_file(path, content)
    if not options.quiet:
        tell(f"→ {path}")
