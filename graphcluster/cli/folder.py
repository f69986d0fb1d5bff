"""`points` and `predict` on a folder of Parquet files, which may be larger than memory."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import dask
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from graphcluster.cli import methods, outputs, rows
from graphcluster.cli.arguments import flag
from graphcluster.cli.messages import naming
from graphcluster.cli.report import Report
from graphcluster.distributed.chunks import compute
from graphcluster.distributed.label_folder import check_label_folder, part_name, replacing_folder
from graphcluster.distributed.pieces import Piece, list_pieces
from graphcluster.distributed.predict import run_job
from graphcluster.distributed.tables import draw, lazy_source
from graphcluster.inputs.frames import encode_used
from graphcluster.inputs.new_rows import RowJob
from graphcluster.readers.tables.arrays import Table, typed_table
from graphcluster.result import Result
from graphcluster.support.names import displaced
from graphcluster.support.runtime import using_threads
from graphcluster.tables.columns import Column
from graphcluster.views.columns import deciders, uses_in

AsFitted = Callable[[pd.DataFrame], Any]

_NEED_EVERY_ROW = ["details", "html", "graphml", "cluster_graph", "sample_weight", "about"]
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
            columns = rows.choose_columns(sample, arguments, drawn.counts, drawn.n_rows)
            # A cell at fault is reported later, by its own file and row.
            frame = rows.usable_rows(sample, columns, "drop" if missing == "drop" else "median")
            columns = rows.for_fitting(frame, columns, missing)
            drawn = drawn._replace(frame=frame, counts=drawn.counts[frame.index])
            source = lazy_source(
                _for_each(pieces, partial(_encode, columns, missing)), drawn, columns
            )
        result = methods.fit(source, arguments)
        facts = {"method": arguments.merge, "alternatives": result.alternatives}
        _deliver(arguments, pieces, sample, columns, pd.DataFrame, result, facts)


def predict_folder(
    arguments: Namespace,
    model: Result,
    match: Callable[[Table], tuple[list[Column], AsFitted]],
    facts: dict[str, Any],
) -> None:
    pieces = _checked_pieces(arguments)
    with naming(arguments.file):
        columns, as_fitted = match(sample := typed_table(pieces[0].read()))
    with _scheduling(arguments):
        _deliver(arguments, pieces, sample, columns, as_fitted, model, facts)


def _checked_pieces(arguments: Namespace) -> list[Piece]:
    refused = [
        flag(name) for name in methods.given(arguments, _NEED_EVERY_ROW + _FOR_OTHER_FORMATS)
    ]
    if arguments.command == "points":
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
    for path in outputs.check_outputs(arguments, with_csv=False):
        if path.resolve().is_relative_to(target):
            raise ValueError(f"{path} is within -o {arguments.output}, which holds only labels")
    with naming(arguments.file):
        return list_pieces(source)


@contextmanager
def _scheduling(arguments: Namespace) -> Iterator[None]:
    """Use the cluster at --scheduler, or else Dask's threads in this process."""
    with using_threads(getattr(arguments, "jobs", None)):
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


def _encode(columns: list[Column], missing: str, piece: Piece) -> np.ndarray:
    with naming(piece.file):
        table = typed_table(piece.read(), piece.first_row)
        return encode_used(rows.usable_rows(table, columns, missing), columns)


def _deliver(
    arguments: Namespace,
    pieces: list[Piece],
    sample: Table,
    columns: list[Column],
    as_fitted: AsFitted,
    result: Result,
    more_facts: dict[str, Any],
) -> None:
    job = RowJob.of(result.labeller().label_new, result.source, result.model.options.metric, int)
    id, n_slots = rows.id_column(sample, columns, arguments.id), len(result.sizes) + 1

    def write_labels(piece: Piece) -> np.ndarray:
        """Returns the count of each label, from -1 up."""
        with naming(piece.file):
            table = typed_table(cells := piece.read(), piece.first_row)
            frame = rows.usable_rows(table, columns, arguments.missing)
            labels = run_job(job, as_fitted(frame))
        names = cells.column_names
        numbers = np.arange(piece.start, piece.start + piece.n_rows)
        written = {} if id else {rows.row_heading(names): numbers}
        spread = {f"{n}_0" if pa.types.is_nested(cells[n].type) else n: n for n in names}
        for name in map(spread.__getitem__, rows.carried_names(list(spread), columns, arguments)):
            written[displaced(name, names) if name == "cluster" else name] = cells[name]
        written["cluster"] = pa.array(
            pd.Series(labels, frame.index, "Int64").reindex(table.cells.index)
        )
        pq.write_table(pa.table(written), draft / part_name(piece.number))
        return np.bincount(labels + 1, minlength=n_slots)

    with replacing_folder(Path(arguments.output)) as draft:
        counts = np.sum(compute(_for_each(pieces, write_labels)), axis=0)
        paths = outputs.write_files(arguments, outputs.result_writers(result, arguments))
    is_fit, n_rows = arguments.command == "points", sum(piece.n_rows for piece in pieces)
    uses = uses_in(result) if is_fit else []
    notes, facts = rows.account(sample, columns, id, uses, n_rows, int(counts.sum()))
    report = Report(
        counts[:0],
        notes + deciders(uses),
        details=facts | more_facts,
        counts=counts,
        changes=result.changes if is_fit else None,
        stability=result.stability() if is_fit and arguments.stability else None,
    )
    outputs.announce(
        None if arguments.quiet else report.text(),
        report.facts(with_labels=False) if arguments.json else None,
        [Path(arguments.output), *paths],
    )
