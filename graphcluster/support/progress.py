"""The progress bar of a fit: one line on standard error, naming the current stage."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_QUIET_SECONDS = 1.0
_bar: ContextVar[Any] = ContextVar("bar", default=None)


@contextmanager
def showing(progress: bool | None) -> Iterator[None]:
    """Show the bar always (True), never (False), or for long runs on a terminal (None)."""
    if not (progress or (progress is None and sys.stderr is not None and sys.stderr.isatty())):
        yield
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    delay = 0 if progress else _QUIET_SECONDS
    with tqdm(total=1, delay=delay, leave=False, miniters=0, bar_format=layout) as bar:
        token = _bar.set(bar)
        try:
            yield
        finally:
            _bar.reset(token)


def stage(name: str) -> None:
    """Name the work that starts now."""
    if (bar := _bar.get()) is not None:
        bar.set_description_str(name, refresh=False)
        report(0)


def report(share: float) -> None:
    """Say how much of the current stage is done."""
    if (bar := _bar.get()) is not None:
        bar.update(share - bar.n)
