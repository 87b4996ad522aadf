"""A full report beside skrub's TableReport and fg-data-profiling, each in its own environment."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.bench import (
    COMMAND,
    REQUEST,
    WORK,
    Bench,
    duration,
    megabytes,
    quietly,
    report_command,
    show_table,
    verdict,
)
from benchmarks.timing import Timing, time_command

_PACKAGES = {"skrub": ["skrub==0.11.0", "pyarrow"], "fg-data-profiling": ["fg-data-profiling==4.20.0"]}
_HEADER = ["Work", "Ours", "Peak", "Against", "Its time", "Its peak", "Ratio", "Target", "Met"]


def run(bench: Bench) -> None:
    caption = f'"{REQUEST}", from CSV to PDF. Medians of {bench.rounds}; fg-data-profiling runs once.'
    show_table(_HEADER, _rows(bench), caption)


def _rows(bench: Bench) -> Iterator[list[str]]:
    sizes = [bench.sized(rows) for rows in (10_000, 1_000_000, 10_000_000)]
    small, large, huge = map(bench.orders, sizes)
    few, many, most = (f"{rows:,} rows" for rows in sizes)
    faster, within = partial(_faster, bench), partial(_within, bench)

    warm = _race_running(bench, large, ["report", "skrub"])
    yield faster(f"{many}, running process", warm["report"], "skrub", warm["skrub"], 2)

    commands: dict[str, Sequence[object]] = {
        "ours": report_command(large),
        "skrub": _contender("skrub", large),
    }
    time_command(report_command(small))  # the first run of each writes its bytecode and font caches
    whole = bench.race({name: partial(time_command, command) for name, command in commands.items()})
    yield faster(f"{many}, whole command", whole["ours"], "skrub", whole["skrub"], 1.5)
    time_command(_contender("fg-data-profiling", bench.orders(100)))
    profiling = time_command(_contender("fg-data-profiling", large))
    yield faster(f"{many}, whole command", whole["ours"], "fg-data-profiling", profiling, 6)

    quick = _race_running(bench, small, ["answer", "report", "skrub"])
    yield faster(f"{few}, running process, answer and charts", quick["answer"], "skrub", quick["skrub"], 2)
    yield faster(f"{few}, running process, with the PDF", quick["report"], "skrub", quick["skrub"], 1)

    with _running("report") as report:
        report(small)
        yield within(f"{most}, running process", report(huge), f"ours on {many}", warm["report"], 11)
    grown, size = time_command(report_command(huge)), huge.stat().st_size
    yield within(f"{most}, whole command", grown, f"ours on {many}", whole["ours"], 11)
    memory = ["", megabytes(grown.peak), "the file", "", megabytes(size), f"{grown.peak / size:.2f}×"]
    yield [f"{most}, memory", *memory, "at most 4×", verdict(grown.peak <= 4 * size)]

    starts: dict[str, Sequence[object]] = {
        "help": [COMMAND, "--help"],
        "python": [sys.executable, "-c", "pass"],
    }
    start = bench.race({name: partial(time_command, line) for name, line in starts.items()}, 4 * bench.rounds)
    ours, bare = (
        timing._replace(peak=0) for timing in start.values()
    )  # too small to tell from this process's
    yield within("`data-agent --help`", ours, "bare Python", bare, 5)


def _faster(bench: Bench, work: str, ours: Timing, name: str, other: Timing, least: float) -> list[str]:
    ratio = bench.seconds(other) / bench.seconds(ours)
    figures = [*_figures(bench, ours), name, *_figures(bench, other)]
    return [work, *figures, f"{ratio:.2f}× as fast", f"at least {least:g}×", verdict(ratio >= least)]


def _within(bench: Bench, work: str, ours: Timing, name: str, other: Timing, most: float) -> list[str]:
    ratio = bench.seconds(ours) / bench.seconds(other)
    figures = [*_figures(bench, ours), name, *_figures(bench, other)]
    return [work, *figures, f"{ratio:.2f}× as long", f"at most {most:g}×", verdict(ratio <= most)]


def _figures(bench: Bench, timing: Timing) -> list[str]:
    return [duration(bench.seconds(timing)), megabytes(timing.peak) if timing.peak else ""]


def _race_running(bench: Bench, path: Path, names: list[str]) -> dict[str, Timing]:
    """Each contender has made one report before, and reads the file afresh every time."""
    with ExitStack() as stack:
        runners = {name: partial(stack.enter_context(_running(name)), path) for name in names}
        bench.race(runners, 1)
        return bench.race(runners)


@contextmanager
def _running(name: str) -> Iterator[Callable[[Path], Timing]]:
    with subprocess.Popen(_contender(name), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as tool:

        def report_on(path: Path) -> Timing:
            assert tool.stdin and tool.stdout
            print(path, file=tool.stdin, flush=True)
            if not (line := tool.stdout.readline()):
                raise RuntimeError(f"{name} failed on {path}")
            return Timing(*json.loads(line))

        yield report_on


def _contender(name: str, *paths: Path) -> list[str]:
    python = _environment(name) if name in _PACKAGES else sys.executable
    return [str(python), "-m", "benchmarks.contenders", name, *map(str, paths)]


def _environment(name: str) -> Path:
    python, installed = WORK / name / "bin" / "python", WORK / f"{name}.installed"
    if not installed.exists():
        if not python.exists():
            quietly(sys.executable, "-m", "uv", "venv", "-q", "--python", sys.executable, WORK / name)
        quietly(sys.executable, "-m", "uv", "pip", "install", "-q", "--python", python, *_PACKAGES[name])
        installed.touch()
    return python
