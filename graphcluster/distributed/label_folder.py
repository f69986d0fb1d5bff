"""The folder of labels, which is written whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphcluster.support.atomic import scratch_beside

_PART = "clusters-{}.parquet"


def part_name(number: int) -> str:
    return _PART.format(f"{number:06}")


def check_label_folder(path: Path) -> None:
    """Only an empty folder, or the labels of an earlier run, may be replaced."""
    parent = path.resolve().parent
    if not parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {parent}")
    if not os.access(parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: the folder {parent} is read-only")
    if path.exists() and not (
        path.is_dir() and all(file.match(_PART.format("[0-9]" * 6)) for file in path.iterdir())
    ):
        raise ValueError(f"{path} exists and is not a folder of labels: choose another name")


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder, and move it to `path` if the block succeeds."""
    target = path.resolve()
    with scratch_beside(target, path) as scratch:
        draft = Path(scratch, "new")
        draft.mkdir()
        yield draft
        check_label_folder(path)
        if target.exists():
            target.rename(Path(scratch, "old"))
        draft.rename(target)
