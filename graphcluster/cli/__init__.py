"""The `graphcluster` command. Each subcommand is the `run` of the module with its name."""

import atexit
import gc
import importlib
import os
import sys
import warnings
from collections.abc import Sequence

from graphcluster.cli.arguments import parse
from graphcluster.cli.messages import say
from graphcluster.support.collector import collector_paused

BAD_INPUT = 2
INTERRUPTED = 130
PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    atexit.register(gc.freeze)  # Python would otherwise search all the data for garbage on exit.
    try:
        arguments = parse(argv)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            with collector_paused():
                command = importlib.import_module(f"graphcluster.cli.{arguments.command}")
            command.run(arguments)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except KeyboardInterrupt:
        return INTERRUPTED
    except (ValueError, OSError, ImportError, MemoryError) as error:
        say("graphcluster: error: " + " ".join(_describe(error).splitlines()))
        return BAD_INPUT
    return 0


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return "there is not enough memory" if isinstance(error, MemoryError) else str(error)
