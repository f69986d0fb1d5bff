"""How compiled kernels are built, and how work is spread over threads."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

import numba

T = TypeVar("T")

_threads: ContextVar[int | None] = ContextVar("threads", default=None)


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile with Numba, cached on disk and free of the GIL."""
    if function is None:
        return partial(kernel, **options)
    return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)


def thread_count() -> int:
    """Threads that the current call may use."""
    return _threads.get() or _available_cores()


def _available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def using_threads(n_jobs: int | None) -> Iterator[None]:
    """Apply `n_jobs`: None or -1 is every core, -2 all but one."""
    if n_jobs is not None and n_jobs < 0:
        n_jobs = max(1, _available_cores() + 1 + n_jobs)
    token = _threads.set(n_jobs)
    try:
        yield
    finally:
        _threads.reset(token)


def map_blocks(work: Callable[[slice], T], length: int, block: int) -> list[T]:
    """Call `work` on each slice of `block` rows, in threads, and return the results in order."""
    blocks = [slice(start, min(start + block, length)) for start in range(0, length, block)]
    if len(blocks) < 2 or thread_count() == 1:
        return [work(rows) for rows in blocks]
    # A pool per call, unlike Numba's own threads, survives fork and concurrent fits.
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, blocks))
