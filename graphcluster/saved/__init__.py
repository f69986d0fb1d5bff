"""Saving and loading results. docs/saved-format.md describes the format."""

from graphcluster.result import Result
from graphcluster.saved.archive import reading, writing
from graphcluster.saved.consistency import check_consistent
from graphcluster.saved.fitted import read_result, write_result
from graphcluster.support.atomic import StrPath

__all__ = ["load", "save"]


def save(result: Result, path: StrPath) -> None:
    """Write a result, with its data and everything that the fit learnt, as one file."""
    with writing(path) as archive:
        write_result(archive, result)


def load(path: StrPath) -> Result:
    """Read a file that `Result.save` wrote. Nothing is refitted, and no code in it is run."""
    with reading(path) as archive:
        result = read_result(archive)
        check_consistent(result)
    return result
