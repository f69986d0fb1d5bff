"""Checking the output paths before the work, and writing all of them or none after it."""

from __future__ import annotations

import io
import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphcluster.cli.arguments import FILE_OPTIONS, flag
from graphcluster.cli.messages import say
from graphcluster.cli.report import Report
from graphcluster.support.atomic import check_writable, replacing, writing_text
from graphcluster.support.extras import require
from graphcluster.support.names import displaced
from graphcluster.support.phrases import listing
from graphcluster.writers import trees
from graphcluster.writers.labels import write_columns

if TYPE_CHECKING:
    from graphcluster.result import Result

Writers = dict[str, Callable[[Path], object]]
TextColumns = Mapping[str, Sequence[str]]

_SUFFIXES = {"hierarchy": trees.SUFFIXES, "plot": (".png", ".svg", ".pdf", ".jpg", ".jpeg")}
_NOT_CSV = {
    **dict.fromkeys([".xlsx", ".xls", ".parquet", ".npy"], "end its name in .csv or .tsv"),
    **dict.fromkeys([".graphml", ".gexf", ".gml"], "use --graphml for the graph"),
    **dict.fromkeys([".png", ".svg", ".pdf"], "use --plot for a picture"),
    ".html": "use --html for a page",
    ".json": "use --json for a summary",
}


class Page(NamedTuple):
    """What the HTML page may hold."""

    result: Result
    about: Any
    given: TextColumns  # The columns of the CSV that it offers.


def check_outputs(arguments: Namespace, with_csv: bool = True) -> list[Path]:
    """Refuse paths that cannot or should not be written, and return the others."""
    paths = _paths(arguments, with_csv)
    if getattr(arguments, "plot_kind", None) and "plot" not in paths:
        raise ValueError("--plot-kind needs --plot, to name the picture's file")
    inputs = [arguments.file, *([arguments.model] if arguments.command == "predict" else [])]
    written: dict[Path, str] = {}
    for option, path in paths.items():
        name, suffix = flag(option), path.suffix.lower()
        if str(path) == "-":
            raise ValueError(f"{name} needs a file name: standard output is for the CSV")
        earlier_model = (
            [arguments.match] if getattr(arguments, "match", None) and option != "save" else []
        )
        if any(_is_same_file(path, source) for source in inputs + earlier_model):
            raise ValueError(f"{name} {path} would overwrite the input: choose another name")
        if (earlier := written.setdefault(path.resolve(), name)) != name:
            raise ValueError(f"{earlier} and {name} both name {path}")
        if option in _SUFFIXES and suffix not in _SUFFIXES[option]:
            raise ValueError(f"{name} {path}: end the name in one of {listing(_SUFFIXES[option])}")
        if option == "output" and suffix in _NOT_CSV:
            raise ValueError(f"{name} {path} would hold CSV: {_NOT_CSV[suffix]}")
        check_writable(path)
    if "plot" in paths and find_spec("matplotlib") is None:
        require("matplotlib", "plot")
    return list(paths.values())


def _paths(arguments: Namespace, with_csv: bool = True) -> dict[str, Path]:
    given = {option: getattr(arguments, option, None) for option in ["output", *FILE_OPTIONS]}
    if given["output"] == "-" or not with_csv:
        del given["output"]
    return {option: Path(path) for option, path in given.items() if path is not None}


def _is_same_file(path: Path, source: str) -> bool:
    with suppress(OSError):  # A file that does not exist yet is no input.
        status = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
        return path.is_file() and os.path.samestat(path.stat(), status)
    return False


def result_writers(result: Result, arguments: Namespace) -> Writers:
    return {
        "graphml": result.write_graphml,
        "cluster_graph": result.write_cluster_graph,
        "hierarchy": result.write_hierarchy,
        "plot": lambda path: result.plot(arguments.plot_kind or "clusters", path=path),
        "save": result.save,
    }


def deliver(
    arguments: Namespace,
    given: TextColumns,
    report: Report,
    writers: Writers,
    page: Page | None = None,
) -> None:
    """Write the files, the CSV with the `given` columns in front, and the summary."""
    added = _result_columns(report, getattr(arguments, "details", False))
    columns = {**_beside(given, added), **added}
    paths, writers = _paths(arguments), writers | {"output": lambda path: _write_csv(path, columns)}
    if (result := report.result) is not None:
        report.stability = result.stability() if arguments.stability else None
        writers["html"] = partial(
            _write_html, page or Page(result, None, given), added, report.kept
        )
    summary = None if arguments.quiet else report.text()
    facts = report.facts(with_labels="output" not in paths) if arguments.json else None
    written = write_files(arguments, writers)
    if facts is None and "output" not in paths:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
        write_columns(sys.stdout, columns)
    announce(summary, facts, written)


def write_files(arguments: Namespace, writers: Writers) -> list[Path]:
    paths = _paths(arguments, with_csv="output" in writers)
    with ExitStack() as drafts:
        for option, path in paths.items():
            writers[option](drafts.enter_context(replacing(path)))
    return list(paths.values())


def announce(summary: str | None, facts: dict[str, Any] | None, written: list[Path]) -> None:
    if facts is not None:
        print(json.dumps(facts, allow_nan=False, default=str))
    sys.stdout.flush()
    if summary is not None:
        say(summary + (f"\nWrote {listing(written)}" if written else ""))


def _beside(given: TextColumns, added: TextColumns) -> TextColumns:
    return {displaced(n, given) if n in added else n: cells for n, cells in given.items()}


def _write_html(page: Page, added: TextColumns, kept: np.ndarray | None, path: Path) -> None:
    from graphcluster.writers.explorer import write_html
    from graphcluster.writers.explorer.download import Download

    after = {name: cells for name, cells in added.items() if name != "cluster"}
    write_html(page.result, path, page.about, Download(_beside(page.given, added), after, kept))


def _write_csv(path: Path, columns: TextColumns) -> None:
    with writing_text(path) as file:
        is_tsv = path.name.lower().removesuffix(".gz").endswith(".tsv")
        write_columns(file, columns, "\t" if is_tsv else ",")


def _result_columns(report: Report, details: bool) -> dict[str, Sequence[str]]:
    values: dict[str, Any] = {"cluster": report.labels}
    if details and report.result is not None:
        values["subcluster"] = report.result.subclusters
        values["strength"] = np.round(report.result.strengths.astype(float), 3)
    if report.strengths is not None:
        values["strength"] = np.round(report.strengths, 3)
    columns: dict[str, Sequence[str]] = {}
    for name, column in values.items():
        levels, codes = np.unique(column, return_inverse=True)
        columns[name] = report.aligned(levels.astype(str).astype(object)[codes], "")
    return columns
