"""How compiled kernels are built, and how work is spread over threads."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from itertools import takewhile
from pickle import UnpicklingError
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache

from graphcluster.support import progress

T = TypeVar("T")

_STEPS_PER_THREAD = 500_000  # fewer do not pay for starting one
_MOST_SHARES = 8  # these kernels wait on memory, which more threads do not speed up

# In a kernel, an index of this type spares the test for a negative one, at every use.
unsigned = np.uint64

_threads: ContextVar[int | None] = ContextVar("threads", default=None)


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile with Numba, cached on disk and free of the GIL."""
    if function is None:
        return partial(kernel, **options)
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    options.setdefault("fastmath", {"reassoc", "contract"})  # so that sums run on vectors
    compiled = numba.njit(**options)(function)
    # It cannot be made if neither the package nor the user's cache folder is writable.
    with suppress(RuntimeError):
        compiled._cache = _ForgivingCache(function)
    return compiled


# For a step of other kernels, which Python never calls and which makes no array.
inner_kernel = kernel(forceinline=True, no_cpython_wrapper=True, _nrt=False)


class _ForgivingCache(FunctionCache):
    """A cache that is damaged or cannot be written costs a compilation, and stops nothing."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # unpickling a truncated file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().save_overload(*arguments)


class _CompileNotice(event.Listener):
    """Explains the wait, once, when a kernel is not in the cache, and shortens it."""

    def __init__(self) -> None:
        self._shown, self._pauses = False, list[ExitStack]()

    def on_start(self, compiling: event.Event) -> None:
        self._pauses.append(ExitStack())
        if (compiling.data["dispatcher"].py_func.__module__ or "").startswith("graphcluster."):
            self._pauses[-1].enter_context(collector_paused())  # it would take a fifth of the time
            if not self._shown:
                print(
                    "graphcluster: compiling for first use; later runs skip this", file=sys.stderr
                )
            self._shown = True

    def on_end(self, compiling: event.Event) -> None:
        self._pauses.pop().close()


event.register("numba:compile", _CompileNotice())


def thread_count() -> int:
    """Threads that the current call may use."""
    return _threads.get() or _available_cores()


def _available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def using_threads(n_jobs: int | None) -> Iterator[None]:
    """Apply `n_jobs`: None or -1 is every core, -2 all but one."""
    if n_jobs is not None and n_jobs < 0:
        n_jobs = max(1, _available_cores() + 1 + int(n_jobs))
    token = _threads.set(n_jobs and int(n_jobs))
    try:
        yield
    finally:
        _threads.reset(token)


def map_blocks(work: Callable[[slice], T], length: int, block: int) -> list[T]:
    """Call `work` on each slice of `block` rows, in threads, and return the results in order."""
    blocks = [slice(start, min(start + block, length)) for start in range(0, length, block)]
    results: list[Any] = [None] * len(blocks)
    turns, errors = iter(range(len(blocks))), dict[int, BaseException]()
    count = min(thread_count(), len(blocks))

    def take_turns() -> None:
        with using_threads(1 if count > 1 else _threads.get()):  # threads start no more threads
            for turn in takewhile(lambda _: not errors, turns):  # nothing waits after a Ctrl-C
                try:
                    results[turn] = work(blocks[turn])
                    progress.report((turn + 1) / len(blocks))
                except BaseException as error:
                    errors[turn] = error

    # Threads made for the call, unlike Numba's own, survive fork and concurrent fits. This one
    # works too, as starting a thread can take longer than a block.
    helpers = [threading.Thread(target=take_turns) for _ in range(count - 1)]
    for helper in helpers:
        helper.start()
    take_turns()
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[min(errors)]
    return results


def map_shares(
    work: Callable[[int, int], T], work_before: Any, most: int = _MOST_SHARES
) -> list[T]:
    """Call `work(first, last)` on one range of rows for each thread, all about equally heavy.

    `work_before[i]` counts the steps in the rows before row i, as CSR row pointers do.
    """
    n_rows, total = len(work_before) - 1, int(work_before[-1])
    count = min(thread_count(), 1 + total // _STEPS_PER_THREAD, most)
    if count == 1:
        return [work(0, n_rows)]
    inner = [int(work_before.searchsorted(total * share // count)) for share in range(1, count)]
    bounds = [0, *inner, n_rows]
    return map_blocks(lambda turn: work(bounds[turn.start], bounds[turn.stop]), count, 1)


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _SingleThreadedBlas:
    """Keeps BLAS to one thread while our own threads call it.

    The limit is process-wide, so the first fit to enter sets it and the last to leave lifts it.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._limit = _blas().limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limit.restore_original_limits()


single_threaded_blas = _SingleThreadedBlas()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=single_threaded_blas.reset)


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that builds millions of containers, none of which is garbage."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if not gc.get_freeze_count():  # The caller's own frozen objects must stay so.
                gc.freeze()  # This pair makes the new objects old, without the scan that is due.
                gc.unfreeze()
            gc.enable()
