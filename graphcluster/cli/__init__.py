"""The `graphcluster` command. Its work is the `run` of points, graph, predict or folder."""

import atexit
import gc
import importlib
import os
import sys
import warnings
from collections.abc import Sequence

from graphcluster.cli.arguments import is_folder, parse
from graphcluster.cli.outputs import check_outputs, say
from graphcluster.support.runtime import collector_paused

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
                name = "folder" if is_folder(arguments) else arguments.command
                check_outputs(arguments, name == "folder")
                command = importlib.import_module(f"graphcluster.cli.{name}")
            command.run(arguments)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except KeyboardInterrupt:
        return INTERRUPTED
    except (ValueError, OSError, ImportError, MemoryError) as error:
        problem = "there is not enough memory" if isinstance(error, MemoryError) else str(error)
        if isinstance(error, OSError) and error.filename:
            problem = f"{error.filename}: {error.strerror}"
        say("graphcluster: error: " + " ".join(problem.splitlines()))
        return BAD_INPUT
    return 0
