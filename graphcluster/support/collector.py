"""Keeping Python's garbage collector from scanning a large graph over and over."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
