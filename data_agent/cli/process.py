"""Set up the array libraries for a process that runs one command. This must come before their import."""

import os
import sys

_M_ARENA_MAX = -8  # in glibc's malloc.h


def prepare_process() -> None:
    # NumPy and SciPy each start threads that spin for a tenth of a second, and no analysis uses them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "linux" and "MALLOC_ARENA_MAX" not in os.environ:
        _share_freed_memory()


def _share_freed_memory() -> None:
    """Arrow has a heap of its own, and so has each thread, so what one frees the next takes anew from the
    system. That is a quarter of the work on a million rows. Neither setting helps without the other."""
    import ctypes

    set_option = getattr(ctypes.CDLL(None), "mallopt", None)  # musl has none
    if set_option and set_option(_M_ARENA_MAX, max(1, len(os.sched_getaffinity(0)) // 2)):
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
