"""A full report on DuckDB at two sizes, as a whole command."""

from benchmarks.bench import Bench, duration, megabytes, report_command, show_table, verdict
from benchmarks.timing import time_command


def run(bench: Bench) -> None:
    files = {rows: bench.orders(rows) for rows in (bench.sized(5_000_000), bench.sized(50_000_000))}
    time_command(report_command(bench.orders(1000), "--engine", "duckdb"))  # writes the bytecode
    timings = [time_command(report_command(path, "--engine", "duckdb")) for path in files.values()]
    show_table(
        ["Rows", "File", "Time", "Peak"],
        (
            [f"{rows:,}", megabytes(path.stat().st_size), duration(bench.seconds(one)), megabytes(one.peak)]
            for (rows, path), one in zip(files.items(), timings, strict=True)
        ),
    )
    small, large = timings
    growth = bench.seconds(large) / bench.seconds(small)
    show_table(
        ["At ten times the rows", "Measured", "Target", "Met"],
        [
            ["Time", f"{growth:.1f}× as long", "at most 12×", verdict(growth <= 12)],
            ["Peak memory", megabytes(large.peak), "under 2,000 MB", verdict(large.peak < 2e9)],
        ],
    )
