"""`points` and `predict` on a folder of Parquet files, which may be larger than memory."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import dask

from graphcluster.cli import columns, methods, outputs, rows
from graphcluster.cli.messages import naming
from graphcluster.cli.recipe import METADATA_KEY, Recipe, is_scaled
from graphcluster.cli.report import Report
from graphcluster.distributed.folders.labels import check_label_folder, replacing_folder
from graphcluster.distributed.folders.pieces import Piece, list_pieces
from graphcluster.distributed.folders.rows import FolderRows, Reading, draw_rows, first_rows
from graphcluster.distributed.predict import predict_parts
from graphcluster.distributed.tables import lazy_source
from graphcluster.inputs.new_rows import RowJob
from graphcluster.readers.tables.features import read_features
from graphcluster.readers.tables.roles import Roles
from graphcluster.result import Result
from graphcluster.support.runtime import using_threads
from graphcluster.views.columns import ColumnUse, deciders, uses_in

_NEED_EVERY_ROW = ["details", "html", "graphml", "cluster_graph", "sample_weight", "about"]
_FOR_OTHER_FORMATS = ["header", "delimiter", "decimal", "encoding", "sheet"]


def cluster_folder(arguments: Namespace) -> None:
    pieces = _checked_pieces(arguments)
    with _scheduling(arguments):
        with naming(arguments.file):
            sample, drawn = draw_rows(pieces)
            roles = columns.choose_roles(sample, arguments, drawn.counts, drawn.n_rows)
            # A cell at fault is reported later, by its own file and row.
            features = read_features(
                sample, roles, "drop" if arguments.missing == "drop" else "median"
            )
            if not features.kept.any():
                raise ValueError("every row lacks a number: leave out --missing drop")
            drawn = drawn._replace(frame=features.frame, counts=drawn.counts[features.kept])
            folder = FolderRows(pieces, Reading(roles, arguments.missing, arguments.all_columns))
            source = lazy_source(
                folder.frames, drawn, columns.for_library(roles, drawn.frame, arguments)
            )
        result = methods.fit(source, arguments, columns.standardize(arguments))
        recipe = Recipe.of(sample, roles, columns.medians(drawn.frame, roles))
        result.metadata[METADATA_KEY] = recipe.as_metadata()
        facts = {"method": arguments.merge, "alternatives": result.alternatives}
        _deliver(arguments, pieces, roles, folder, folder.frames, result, uses_in(result), facts)


def predict_folder(arguments: Namespace, model: Result, recipe: Recipe) -> None:
    pieces = _checked_pieces(arguments)
    with naming(arguments.file):
        roles = recipe.roles_in(first_rows(pieces), arguments.id, model)
    with _scheduling(arguments):
        folder = FolderRows(pieces, Reading(roles, arguments.missing, arguments.all_columns))
        names = model.source.columns if model.source.table else None
        convert = partial(recipe.new_rows, names=names, missing=arguments.missing)
        parts = list(map(dask.delayed(convert, traverse=False), folder.frames))
        _deliver(arguments, pieces, roles, folder, parts, model, [], {"scaled": is_scaled(model)})


def _checked_pieces(arguments: Namespace) -> list[Piece]:
    refused = [
        methods.flag(name)
        for name in methods.given(arguments, _NEED_EVERY_ROW + _FOR_OTHER_FORMATS)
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


def _deliver(
    arguments: Namespace,
    pieces: list[Piece],
    roles: Roles,
    folder: FolderRows,
    parts: list[Any],
    result: Result,
    uses: list[ColumnUse],
    more_facts: dict[str, Any],
) -> None:
    with replacing_folder(Path(arguments.output)) as draft:
        job = RowJob.of(
            result.labeller().label_new, result.source, result.model.options.metric, int
        )
        counts = folder.write_labels(predict_parts(job, parts), len(result.sizes), draft)
        paths = outputs.write_files(arguments, outputs.result_writers(result, arguments))
    n_rows = sum(piece.n_rows for piece in pieces)
    n_dropped = n_rows - int(counts.sum())
    notes, facts = rows.describe_rows(n_rows, n_dropped, roles, uses)
    notes += [f"Missing: no cluster for {n_dropped:,} of the rows"] * bool(n_dropped)
    is_fit = arguments.command == "points"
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
