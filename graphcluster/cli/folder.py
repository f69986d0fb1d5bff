"""`points` and `predict` on a folder of Parquet files, which may be larger than memory."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dask
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from graphcluster.api.result import Result
from graphcluster.cli import methods
from graphcluster.cli.arguments import flag
from graphcluster.cli.drift import Drift
from graphcluster.cli.messages import naming
from graphcluster.cli.outputs import check_outputs
from graphcluster.cli.rows import Rows, choose_columns, row_heading
from graphcluster.data.inputs.frames import encode_used
from graphcluster.data.readers.tables.table import Table, typed_table
from graphcluster.data.tables.columns import Column
from graphcluster.outputs.views.columns import deciders, uses_in
from graphcluster.pipeline.distributed.chunks import compute
from graphcluster.pipeline.distributed.fit import run_job
from graphcluster.pipeline.distributed.folders import (
    Piece,
    check_label_folder,
    list_pieces,
    replacing_folder,
)
from graphcluster.pipeline.distributed.tables import draw, lazy_source
from graphcluster.support.names import displaced
from graphcluster.support.runtime import using_threads

_NEED_EVERY_ROW = ["details", "html", "graphml", "cluster_graph", "sample_weight", "about"]
_NEED_EVERY_ROW += ["known", "start", "memberships"]
_FOR_OTHER_FORMATS = ["header", "delimiter", "decimal", "encoding", "sheet"]


def cluster_folder(arguments: Namespace) -> None:
    pieces, missing = _checked_pieces(arguments), arguments.missing
    with _scheduling(arguments):
        with naming(arguments.file):
            drawn = draw(_for_each(pieces, lambda piece: typed_table(piece.read()).cells))
            # Columns that no file holds come from the names of folders, such as year=2024.
            held = {name for piece in pieces for name in piece.fragment.physical_schema.names}
            keys = typed_table(pieces[0].schema.empty_table()).keys
            keys += [name for name in pieces[0].schema.names if name not in held]
            sample = Table(drawn.frame.reset_index(drop=True), keys=keys)
            columns = choose_columns(sample, arguments, drawn.counts, drawn.n_rows)
            # A cell at fault is reported later, by its own file and row.
            rows = Rows(sample, columns, arguments, "drop" if missing == "drop" else "median")

            def encode(piece: Piece) -> np.ndarray:
                with naming(piece.file):
                    table = typed_table(piece.read(), piece.first_row)
                    return encode_used(Rows(table, columns, arguments, missing).frame, columns)

            drawn = drawn._replace(frame=rows.frame, counts=drawn.counts[rows.kept])
            source = lazy_source(_for_each(pieces, encode), drawn, rows.for_fitting())
        _deliver(pieces, rows, methods.fit(source, arguments), {"method": arguments.merge})


def predict_folder(
    arguments: Namespace,
    model: Result,
    match: Callable[[Table], list[Column]],
    facts: dict[str, Any],
) -> None:
    pieces = _checked_pieces(arguments)
    with naming(arguments.file):
        sample = typed_table(pieces[0].read())
        rows = Rows(sample, match(sample), arguments, "fill")
    with _scheduling(arguments):
        _deliver(pieces, rows, model, facts)


def _checked_pieces(arguments: Namespace) -> list[Piece]:
    refused = list(map(flag, methods.given(arguments, _NEED_EVERY_ROW + _FOR_OTHER_FORMATS)))
    if arguments.merge in (methods.KMEANS, methods.MCHAMELEON):
        refused.append(f"--merge {arguments.merge}")
    if arguments.plot and arguments.plot_kind not in ("dendrogram", "scores"):
        refused.append("--plot, except with --plot-kind dendrogram or scores,")
    if (arguments.hierarchy or "").lower().endswith(".json"):
        refused.append("--hierarchy as JSON, which lists every row,")
    if refused:
        raise ValueError(f"{refused[0]} does not work with a folder of Parquet files")
    if arguments.output in (None, "-"):
        raise ValueError("the labels of a folder are a folder of Parquet files: name it with -o")
    source, target = Path(arguments.file).resolve(), Path(arguments.output).resolve()
    if target.is_relative_to(source):
        raise ValueError(f"-o {arguments.output} is within the input: choose another place")
    if target.suffix.lower() in (".csv", ".tsv", ".gz"):
        raise ValueError(f"-o {arguments.output} would be a folder of Parquet files: rename it")
    check_label_folder(Path(arguments.output))
    for path in check_outputs(arguments, with_csv=False):
        if path.resolve().is_relative_to(target):
            raise ValueError(f"{path} is within -o {arguments.output}, which holds only labels")
    with naming(arguments.file):
        return list_pieces(source)


@contextmanager
def _scheduling(arguments: Namespace) -> Iterator[None]:
    """Use the cluster at --scheduler, or else Dask's threads in this process."""
    with using_threads(arguments.jobs):
        if arguments.scheduler is None:
            yield
            return
        from distributed import Client, KilledWorker

        with Client(arguments.scheduler):
            try:
                yield
            except KilledWorker as error:
                raise ValueError(f"the workers died, perhaps for lack of memory: {error}") from None


def _for_each(pieces: list[Piece], work: Callable[[Piece], Any]) -> list[Any]:
    shared = dask.delayed(work, traverse=False)  # Dask would otherwise take dataclasses apart.
    return [shared(dask.delayed(piece, traverse=False)) for piece in pieces]


def _deliver(pieces: list[Piece], sample: Rows, result: Result, facts: dict[str, Any]) -> None:
    arguments, columns, has_id = sample.arguments, sample.columns, sample.id is not None
    job, cluster_names = result._job(), result.names_of(np.arange(len(result.sizes) + 1))
    n_slots, is_fit = len(result.sizes) + 1, arguments.command == "points"
    drift, added = (
        None if is_fit else Drift(result),
        ["cluster", *["cluster_name"] * bool(result.names)],
    )

    def write_labels(piece: Piece) -> np.ndarray:
        """Returns the count of each label, from -1 up, and then those of any drift."""
        with naming(piece.file):
            cells = piece.read()
            rows = Rows(typed_table(cells, piece.first_row), columns, arguments, arguments.missing)
            labels = run_job(job, new_rows := rows.for_predicting(job.fitted.columns))
        names, aligned = cells.column_names, np.zeros(piece.n_rows, np.int64)
        written = {} if has_id else {row_heading(names): piece.start + np.arange(piece.n_rows)}
        for name in names:
            if rows.is_carried(f"{name}_0" if pa.types.is_nested(cells[name].type) else name):
                written[displaced(name, names) if name in added else name] = cells[name]
        aligned[rows.kept] = labels
        written["cluster"] = pa.array(aligned, mask=~rows.kept)
        if "cluster_name" in added:
            written["cluster_name"] = pa.array(cluster_names[aligned], pa.string(), ~rows.kept)
        pq.write_table(pa.table(written), draft / piece.label_file)
        with using_threads(1):
            unusual = drift.count(new_rows) if drift else np.empty(0)
        return np.append(np.bincount(labels + 1, minlength=n_slots), unusual)

    with replacing_folder(Path(arguments.output)) as draft:
        sums = np.sum(compute(_for_each(pieces, write_labels)), axis=0)
        counts = sums[:n_slots].astype(np.int64)
        uses, n_rows = uses_in(result) if is_fit else [], sum(piece.n_rows for piece in pieces)
        totals = {"n_rows": n_rows, "n_dropped": n_rows - int(counts.sum())}
        output = sample.output(uses, facts | totals)
        output.add_counts(counts)
        output.add_names(result.names)
        if drift:
            drift.report(sums[n_slots:], output)
        else:
            output.notes += deciders(uses)
            output.lines += [f"since the earlier result: {result.changes}"] * bool(arguments.match)
            output.add_fit(result)
        paths = output.write_files()
    output.announce([Path(arguments.output), *paths])
