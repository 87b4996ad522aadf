"""Keep every core busy on a long table, and no core waiting on another for a small job."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import cached_property
from typing import Any, TypeVar

import pyarrow as pa
from threadpoolctl import ThreadpoolController

T = TypeVar("T")

# Arrow and NumPy release the interpreter's lock, which pays for threads only on long columns.
_FEWEST_ROWS = 20_000
_MOST_THREADS = 8


class _ThisThread(Executor):
    def submit(self, work: Callable[..., T], /, *arguments: Any, **named: Any) -> Future[T]:
        done: Future[T] = Future()
        done.set_result(work(*arguments, **named))
        return done


def is_worth_a_thread(rows: int) -> bool:
    return rows > _FEWEST_ROWS


def threads(rows: int) -> Executor:
    """A pool for work on columns of this length."""
    return (
        ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) if is_worth_a_thread(rows) else _ThisThread()
    )


class _PlainAlgebra:
    """While any thread is inside, NumPy multiplies matrices on the calling thread alone.

    Its own threads spin until all of them have run. On a busy machine that makes each small product take
    tens of milliseconds, and an idle one gains little from them. The limit is the whole process's, so the
    last to leave puts back what the first found.
    """

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = self._libraries.limit(limits=1, user_api="blas")
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


plain_algebra = _PlainAlgebra()
