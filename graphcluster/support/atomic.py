"""Files are written whole or not at all."""

import gzip
import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO, cast

StrPath = str | os.PathLike[str]

# `kill`, and a terminal that is closed. Windows has only the first.
_STOPS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path to write, and move that file to `path` if the block succeeds.

    The temporary file has the same name, so writers that go by the extension still work.
    """
    given = Path(path)
    check_writable(given)
    if given.exists() and not given.is_file():
        yield given  # A pipe or a device such as /dev/stdout has no contents to protect.
        return
    target = given.resolve()  # Write through a symbolic link instead of replacing it.
    with scratch_beside(target, given) as folder:
        draft = Path(folder, given.name)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def scratch_beside(target: Path, given: Path) -> Iterator[Path]:
    """A folder for drafts that is removed even on a signal. Errors in it name `given`."""
    with _unwinding_on_signals(), TemporaryDirectory(prefix=".writing-", dir=target.parent) as name:
        try:
            yield Path(name)
        except OSError as error:
            if error.filename is None or Path(os.fsdecode(error.filename)).is_relative_to(name):
                error.filename, error.filename2 = str(given), None
                error.strerror = error.strerror or " ".join(map(str, error.args))
            raise


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Where a signal would end the process at once, it first leaves the block."""
    is_main = threading.current_thread() is threading.main_thread()
    fatal = [number for number in _STOPS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    received = []

    def leave(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # another must not interrupt the cleaning up
            raise SystemExit(128 + number)

    try:
        for number in fatal:
            signal.signal(number, leave)
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def writing_text(path: StrPath) -> Iterator[TextIO]:
    """Open a replacement for `path` as UTF-8 text, compressed if its name ends in .gz."""
    with replacing(path) as draft:
        opener = partial(gzip.open, compresslevel=3) if draft.suffix.lower() == ".gz" else open
        with opener(draft, "wt", encoding="utf-8", errors="replace", newline="") as file:
            yield cast(TextIO, file)


def check_writable(path: StrPath) -> None:
    """Raise the error that writing to `path` would end in, without touching it."""
    given = Path(path)
    folder = given.resolve().parent
    if given.is_dir():
        raise IsADirectoryError(f"cannot write {given}: it is a folder")
    if given.exists():
        if not os.access(given, os.W_OK):
            raise PermissionError(f"cannot write {given}: it is read-only")
        if not given.is_file():
            return
    if not folder.is_dir():
        raise FileNotFoundError(f"cannot write {given}: there is no folder {folder}")
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"cannot write {given}: the folder {folder} is read-only")
