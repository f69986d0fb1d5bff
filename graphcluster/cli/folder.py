"""`points` and `predict` on a folder of Parquet files, which may be larger than memory."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dask
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from graphcluster.api.result import Result
from graphcluster.cli import methods, predict
from graphcluster.cli.arguments import flag, given
from graphcluster.cli.outputs import naming, output_paths
from graphcluster.cli.points import Rows, choose_columns, row_heading
from graphcluster.data.inputs.frames import encode_used
from graphcluster.data.readers.tables.table import Table, typed_table
from graphcluster.outputs.views.traits import deciders, uses_in
from graphcluster.pipeline.distributed import folders
from graphcluster.pipeline.distributed.chunks import compute
from graphcluster.pipeline.distributed.fit import draw, lazy_source, run_job
from graphcluster.support.runtime import using_threads
from graphcluster.support.text import displaced

_NEED_EVERY_ROW = ["details", "html", "graphml", "cluster_graph", "sample_weight", "about"]
_NEED_EVERY_ROW += ["known", "start", "memberships"]
_FOR_OTHER_FORMATS = ["header", "delimiter", "decimal", "encoding", "sheet"]


def run(arguments: Namespace) -> None:
    _check_options(arguments)
    with naming(arguments.file):
        pieces = folders.list_pieces(Path(arguments.file))
    work = _fit if arguments.command == "points" else _predict
    with using_threads(arguments.jobs):
        if arguments.scheduler is None:  # Dask then uses threads of this process.
            return work(pieces, arguments)
        from distributed import Client, KilledWorker

        with Client(arguments.scheduler):
            try:
                return work(pieces, arguments)
            except KilledWorker as error:
                raise ValueError(f"the workers died, perhaps for lack of memory: {error}") from None


def _fit(pieces: list[folders.Piece], arguments: Namespace) -> None:
    with naming(arguments.file):
        drawn = draw(_for_each(pieces, lambda piece: typed_table(piece.read()).cells))
        # Columns that no file holds come from the names of folders, such as year=2024.
        held = {name for piece in pieces for name in piece.fragment.physical_schema.names}
        keys = typed_table(pieces[0].schema.empty_table()).keys
        keys += [name for name in pieces[0].schema.names if name not in held]
        sample = Table(drawn.frame.reset_index(drop=True), keys=keys)
        columns = choose_columns(sample, arguments, drawn.counts, drawn.n_rows)
        # A cell at fault is reported later, by its own file and row.
        rows = Rows(sample, columns, arguments, "drop" if arguments.missing == "drop" else "median")

        def encode(piece: folders.Piece) -> np.ndarray:
            with naming(piece.file):
                table = typed_table(piece.read(), piece.first_row)
                return encode_used(Rows(table, columns, arguments).frame, columns)

        drawn = drawn._replace(frame=rows.frame, counts=drawn.counts[rows.kept])
        source = lazy_source(_for_each(pieces, encode), drawn, rows.for_fitting())
    _deliver(pieces, rows, methods.fit(source, arguments), {})


def _predict(pieces: list[folders.Piece], arguments: Namespace) -> None:
    model, facts = predict.load_model(arguments.model)
    with naming(arguments.file):
        sample = typed_table(pieces[0].read())
        rows = Rows(sample, predict.match_columns(model, sample, arguments), arguments, "fill")
    _deliver(pieces, rows, model, facts)


def _check_options(arguments: Namespace) -> None:
    methods.check_method(arguments)
    refused = list(map(flag, given(arguments, _NEED_EVERY_ROW + _FOR_OTHER_FORMATS)))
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
    folders.check_label_folder(Path(arguments.output))
    for option, path in output_paths(arguments).items():
        if option != "output" and path.resolve().is_relative_to(target):
            raise ValueError(f"{path} is within -o {arguments.output}, which holds only labels")


def _for_each(pieces: list[folders.Piece], work: Callable[[folders.Piece], Any]) -> list[Any]:
    shared = dask.delayed(work, traverse=False)  # Dask would otherwise take dataclasses apart.
    return [shared(dask.delayed(piece, traverse=False)) for piece in pieces]


def _deliver(pieces: list[folders.Piece], sample: Rows, result: Result, facts: dict) -> None:
    arguments, columns, has_id = sample.arguments, sample.columns, sample.id is not None
    n_slots, is_fit = len(result.sizes) + 1, arguments.command == "points"
    job, cluster_names = result._job(), result.names_of(np.arange(n_slots))
    drift = None if is_fit else predict.Drift(result)

    def write_labels(piece: folders.Piece) -> np.ndarray:
        """Returns the count of each label, from -1 up, and then those of any drift."""
        with naming(piece.file):
            cells = piece.read()
            rows = Rows(typed_table(cells, piece.first_row), columns, arguments)
            labels = run_job(job, new_rows := rows.for_predicting(job.fitted.columns))
        names, aligned = cells.column_names, np.zeros(piece.n_rows, np.int64)
        aligned[rows.kept] = labels
        added = {"cluster": pa.array(aligned, mask=~rows.kept)}
        if any(cluster_names):
            added["cluster_name"] = pa.array(cluster_names[aligned], pa.string(), ~rows.kept)
        written = {} if has_id else {row_heading(names): piece.start + np.arange(piece.n_rows)}
        for name in names:
            if rows.is_carried(f"{name}_0" if pa.types.is_nested(cells[name].type) else name):
                written[displaced(name, names) if name in added else name] = cells[name]
        pq.write_table(pa.table(written | added), draft / piece.label_file)
        with using_threads(1):
            unusual = drift.count(new_rows) if drift else np.empty(0)
        return np.append(np.bincount(labels + 1, minlength=n_slots), unusual)

    with folders.replacing_folder(Path(arguments.output)) as draft:
        sums = np.sum(compute(_for_each(pieces, write_labels)), axis=0)
        counts = sums[:n_slots].astype(np.int64)
        uses, n_rows = uses_in(result) if is_fit else [], sum(piece.n_rows for piece in pieces)
        totals = {"n_rows": n_rows, "n_dropped": n_rows - int(counts.sum())}
        output = sample.output(uses, facts | totals)
        output.add_counts(counts, result.names)
        if drift:
            drift.report(sums[n_slots:], output)
        else:
            output.notes += deciders(uses)
            output.lines += [f"since the earlier result: {result.changes}"] * bool(arguments.match)
            output.add_fit(result)
        output.write_files()
    output.announce()
