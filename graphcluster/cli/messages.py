"""What the command tells the person at the terminal."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from graphcluster.data.tables.columns import BadCell

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_REMEDY = "correct it, --ignore the column, or for a number use --missing drop or --missing median"


def say(text: str) -> None:
    """Print to standard error. Text from a file cannot send commands to the terminal."""
    print(_CONTROL.sub("\ufffd", text), file=sys.stderr)


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Put a file's name in front of complaints about its contents."""
    try:
        yield
    except ValueError as error:
        problem = f"{error.args[0]}: {_REMEDY}" if isinstance(error, BadCell) else error
        raise ValueError(f"{'standard input' if path == '-' else path}: {problem}") from error
