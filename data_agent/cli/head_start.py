"""Keep both Python and the array libraries busy: each has work that the other need not wait for."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from data_agent.cleaning.clean import clean
from data_agent.cleaning.quality import assess
from data_agent.cli.imports import defer_seldom_used, import_lightly
from data_agent.glossary.headers import read_header
from data_agent.language import say
from data_agent.tables.backends.threads import is_worth_a_thread
from data_agent.tables.dataset import Dataset
from data_agent.tables.workspace import Workspace

_FOR_ANY_REQUEST = ("agent.graph", "meaning.describe", "tools.load_dataset", "tools.clean_data")
_FOR_A_REPORT = ("tools.generate_visualization", "analysis.findings", "tools.export_report")


@contextmanager
def loading_ahead(report_format: str) -> Iterator[None]:
    """Load code and word lists in another thread, in the order of need, while the file is read."""
    defer_seldom_used()
    later = [*_FOR_A_REPORT * bool(report_format), *["report.pdf.assemble"] * (report_format == "pdf")]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(0.0005)  # or Arrow and NumPy would wait 5 ms for the lock after each call
    try:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(read_header, "date")  # reading soon needs the glossary
            pool.submit(import_lightly, [f"data_agent.{name}" for name in _FOR_ANY_REQUEST])
            pool.submit(_load_word_lists)
            pool.submit(import_lightly, [f"data_agent.{name}" for name in later])
            yield
    finally:
        sys.setswitchinterval(interval)


def _load_word_lists() -> None:
    from data_agent.planning.builtin import plan_request
    from data_agent.planning.context import PlanningContext

    plan_request(say("suggestions.report", "en"), PlanningContext(Workspace()))


@contextmanager
def cleaning_ahead(table: Dataset | None) -> Iterator[None]:
    """Nearly every plan opens with this work, and finds it memoised. A failure is met again by its step."""
    with ThreadPoolExecutor(1) as pool:
        if table and table.in_memory and is_worth_a_thread(table.rows):
            pool.submit(lambda: assess(clean(table)))
        yield
