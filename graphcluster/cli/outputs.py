"""What the command says and writes. Paths are checked first, and all or none are written."""

import io
import json
import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from graphcluster.api.result import Result
from graphcluster.cli.arguments import FILE_OPTIONS, flag, given
from graphcluster.data.tables.columns import BadCell
from graphcluster.outputs.views.summary import Summary
from graphcluster.outputs.writers import trees
from graphcluster.outputs.writers.labels import TextColumns, in_front, write_columns
from graphcluster.support.arrays import Matrix
from graphcluster.support.atomic import check_writable, replacing, writing_text
from graphcluster.support.extras import require
from graphcluster.support.text import counted, listing, one_line

_SUFFIXES = {"hierarchy": trees.SUFFIXES, "plot": (".png", ".svg", ".pdf", ".jpg", ".jpeg")}
_NOT_CSV = re.compile(r"\.(xlsx?|parquet|npy|graphml|gexf|gml|png|svg|pdf|html|json)")
_PROFILE_FACTS = ("cluster", "name", "description", "size", "separation", "typical", "words")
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


def output_paths(arguments: Namespace) -> dict[str, Path]:
    options = ["output"] * (arguments.output != "-") + FILE_OPTIONS
    return {name: Path(path) for name in options if (path := getattr(arguments, name)) is not None}


def check_outputs(arguments: Namespace, is_folder: bool) -> None:
    """Refuse files that cannot or should not be written."""
    if arguments.plot_kind and not arguments.plot:
        raise ValueError("--plot-kind needs --plot, to name the picture's file")
    written: dict[Path, str] = {}
    for option, path in output_paths(arguments).items():
        name, suffix = flag(option), path.suffix.lower()
        if is_folder and option == "output":  # It is a folder too, with checks of its own.
            continue
        if str(path) == "-":
            raise ValueError(f"{name} needs a file name: standard output is for the CSV")
        inputs = ["file", "model", "known", "nodes"] + ["match", "start"] * (option != "save")
        if any(_is_same_file(path, source) for source in given(arguments, inputs).values()):
            raise ValueError(f"{name} {path} would overwrite the input: choose another name")
        if (earlier := written.setdefault(path.resolve(), name)) != name:
            raise ValueError(f"{earlier} and {name} both name {path}")
        if option in _SUFFIXES and suffix not in _SUFFIXES[option]:
            raise ValueError(f"{name} {path}: end the name in one of {listing(_SUFFIXES[option])}")
        if option == "output" and _NOT_CSV.fullmatch(suffix):
            others = "for other formats, see --graphml, --plot, --html and --json"
            raise ValueError(f"{name} {path} would hold CSV: end it in .csv or .tsv; {others}")
        check_writable(path)
    if arguments.plot:
        require("matplotlib", "plot")


def _is_same_file(path: Path, source: str) -> bool:
    with suppress(OSError):  # A file that does not exist yet is no input.
        opened = sys.stdin.fileno() if source == "-" else source
        return path.is_file() and os.path.samefile(path, opened)
    return False


@dataclass
class Output:
    """What a run has to say and to write: collected first, and then delivered together."""

    arguments: Namespace
    notes: list[str]  # How the input was read.
    facts: dict[str, Any]  # For --json.
    kept: np.ndarray | None = None  # Which input rows have a label, if not all may.
    lines: list[str] = field(default_factory=list)  # Of the summary.
    added: dict[str, list[str]] = field(default_factory=dict)  # The CSV's last columns.
    writers: dict[str, Callable[[Path], object]] = field(default_factory=dict)

    def add_column(self, name: str, values: np.ndarray, text: Callable[[Any], str] = str) -> None:
        levels, codes = np.unique(values, return_inverse=True)
        texts = np.array(list(map(text, levels.tolist())), object)
        cells = np.full(len(values if self.kept is None else self.kept), "", object)
        cells[... if self.kept is None else self.kept] = texts[codes]
        self.added[name] = cells.tolist()

    def add_labels(self, labels: np.ndarray, names: dict[int, str]) -> None:
        self.add_column("cluster", labels)
        if names:
            self.add_column("cluster_name", labels, lambda label: names.get(label, ""))
        self.add_counts(np.bincount(labels + 1, minlength=1), names)

    def add_memberships(self, shares: Matrix) -> None:
        """Only the two likeliest clusters of each row, however many there are."""
        counts = np.diff(shares.indptr)
        order = np.lexsort((-shares.data, np.arange(len(counts)).repeat(counts)))
        first, second = (np.where(counts > rank, shares.indptr[:-1] + rank, -1) for rank in (0, 1))
        chances = np.append(shares.data[order], 0).round(3)
        self.add_column("probability", chances[first])
        clusters = np.append(shares.indices[order], -1)[second]
        self.add_column("second_cluster", clusters, lambda label: str(label) * (label >= 0))
        self.add_column("second_probability", chances[second])

    def add_counts(self, counts: np.ndarray, names: dict[int, str]) -> None:
        """Of each label from -1 up."""
        n_noise, *sizes = counts.tolist()
        count = sum(map(bool, sizes))
        self.facts |= {"n_clusters": count, "sizes": sizes, "n_noise": n_noise}
        self.lines = [f"{counted(count, 'cluster')}; sizes by label: {listing(sizes)}"]
        if names := dict(sorted(names.items())):
            self.facts["names"] = names
            self.lines.append(f"names: {listing(f'{c} = {one_line(names[c])}' for c in names)}")

    def add_fit(self, result: Result) -> None:
        """The facts and files that need no rows."""
        self.facts["method"] = self.arguments.merge
        self.facts["alternatives"] = [int(count) for count in result.alternatives]
        if result.changes is not None:
            self.facts["changes"] = result.changes._asdict()
        if self.arguments.stability:
            self.facts["stability"] = (values := result.stability()).tolist()
            values = values[result.sizes > 0]
            self.lines.append(f"stability: {listing((f'{value:.2f}' for value in values), 50)}")
        for option in "graphml", "cluster_graph", "hierarchy":
            self.writers[option] = getattr(result, f"write_{option}")
        kind: Any = self.arguments.plot_kind or "clusters"
        self.writers |= {"save": result.save, "plot": lambda path: result.plot(kind, path=path)}

    def add_result(self, result: Result, about: Any = None) -> Result:
        """`about` describes the clusters. Returns the result, which `--about` renames."""
        summary = Summary(result, about, with_own=True)
        result = result.rename(summary.names) if self.arguments.about else result
        self.add_labels(result.labels, result.names)
        if self.arguments.details:
            self.add_column("subcluster", result.subclusters)
            self.add_column("strength", result.strengths.astype(float).round(3))
        if self.arguments.memberships:
            self.add_memberships(result.memberships)
        self.lines = [] if self.arguments.quiet else [summary.brief(), *summary.profiles()]
        if self.arguments.json:
            modularity = float(result.modularity)
            self.facts["modularity"] = modularity if np.isfinite(modularity) else None
            self.facts["clusters"] = [{k: getattr(c, k) for k in _PROFILE_FACTS} for c in summary]
        self.add_fit(result)
        return result

    def write_page(self, result: Result, about: Any, carried: TextColumns, path: Path) -> None:
        from graphcluster.outputs.writers.explorer import write_html

        after = {name: cells for name, cells in self.added.items() if name != "cluster"}
        write_html(result, path, about, (in_front(carried, self.added), after, self.kept))

    def deliver(self, carried: TextColumns) -> None:
        """Write the files, the CSV with the `carried` columns in front, and the summary."""
        columns = in_front(carried, self.added) | self.added

        def write_csv(path: Path) -> None:
            is_tsv = path.name.lower().removesuffix(".gz").endswith(".tsv")
            with writing_text(path) as file:
                write_columns(file, columns, "\t" if is_tsv else ",")

        self.writers["output"], is_printed = write_csv, self.arguments.output in (None, "-")
        self.write_files()
        if is_printed and self.arguments.json:
            self.facts["labels"] = [int(label) if label else None for label in columns["cluster"]]
        elif is_printed:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
            write_columns(sys.stdout, columns)
        self.announce()

    def write_files(self) -> None:
        with ExitStack() as drafts:
            for option, path in output_paths(self.arguments).items():
                if option in self.writers:  # A folder of labels is written by the workers.
                    self.writers[option](drafts.enter_context(replacing(path)))

    def announce(self) -> None:
        if self.arguments.json:
            print(json.dumps(self.facts | {"notes": self.notes}, allow_nan=False, default=str))
        sys.stdout.flush()
        if not self.arguments.quiet:
            written = listing(output_paths(self.arguments).values())
            say("\n".join(self.notes + self.lines + [f"Wrote {written}"] * bool(written)))
