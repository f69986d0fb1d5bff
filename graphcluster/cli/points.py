"""`graphcluster points`: cluster the rows of a table."""

from argparse import Namespace
from dataclasses import replace

import numpy as np
import pandas as pd

from graphcluster.cli import methods, outputs, rows
from graphcluster.cli.messages import naming
from graphcluster.cli.report import Report
from graphcluster.inputs.dispatch import as_source
from graphcluster.inputs.frames import source_from_columns
from graphcluster.inputs.labelled import checked_weights
from graphcluster.inputs.source import MATRIX_METRICS, Source
from graphcluster.readers.tables import Table
from graphcluster.result import Result
from graphcluster.tables.cells import refuse
from graphcluster.tables.columns import ID, LABEL, SAMPLE_WEIGHT, TEXT, Column
from graphcluster.tables.numbers import column_numbers
from graphcluster.views.columns import deciders, uses_in
from graphcluster.writers.graphml import write_graphml


def run(arguments: Namespace) -> None:
    methods.check_method(arguments)
    if rows.is_folder(arguments):
        from graphcluster.cli.folder import cluster_folder

        cluster_folder(arguments)
        return
    outputs.check_outputs(arguments)
    with naming(arguments.file):
        table = rows.read_input(arguments)
        columns = rows.choose_columns(table, arguments)
        missing = "error" if arguments.metric in MATRIX_METRICS else arguments.missing
        frame, id = (
            rows.usable_rows(table, columns, missing),
            rows.id_column(table, columns, arguments.id),
        )
        kept = table.cells.index.isin(frame.index)
        given = rows.carried_columns(table, rows.carried_names(table.names, columns, arguments), id)
        ids = pd.Index(given.get(id) or given["id"], dtype=object) if id else None
        ids = ids if ids is not None and ids.is_unique else pd.RangeIndex(len(kept))
        source = _source(table, frame, columns, ids if kept.all() else ids[kept], arguments)
    others = _left_out(table, columns, given).loc[kept]

    if arguments.merge == methods.KMEANS:
        labels, uses, extras = methods.fit_kmeans(source, arguments)
        last_notes = [f"Iterations: {extras['iterations']}", *deciders(uses)]
        result, writers = None, {}
    else:
        fitted = result = methods.fit(source, arguments)
        labels, uses, extras, last_notes = result.labels, uses_in(result), {}, []
        writers = outputs.result_writers(result, arguments)
        writers["graphml"] = lambda path: write_graphml(fitted, path, _for_nodes(others, id))
    notes, facts = rows.account(table, columns, id, uses, len(kept), len(frame))
    facts |= {"method": arguments.merge} | extras
    about = table.select(arguments.about) or [
        c.name for c in columns if not c.is_used and (c.name != id or c.kind == TEXT)
    ]
    report = Report(
        labels, notes + last_notes, result, kept, facts, about=others[about] if about else None
    )
    page = (
        _page(result, report, table, columns, id, arguments) if result and arguments.html else None
    )
    outputs.deliver(arguments, given, report, writers, page)


def _source(
    table: Table, frame: pd.DataFrame, columns: list[Column], ids: pd.Index, arguments: Namespace
) -> Source:
    columns, weights = rows.for_fitting(frame, columns, arguments.missing), None
    if arguments.sample_weight:
        cells = table.values([table.find(arguments.sample_weight)]).iloc[:, 0].loc[frame.index]
        weights = column_numbers(cells)
        if (is_wrong := ~np.isfinite(weights) | (weights < 0)).any():
            refuse(cells, is_wrong, "a weight", "give every row a number, 0 or more")
        weights = checked_weights(weights, ids)
    if arguments.metric not in MATRIX_METRICS:
        return source_from_columns(frame, columns, ids, weights)
    matrix = (frame[ids] if set(ids) == set(frame.columns) else frame).to_numpy()
    return replace(as_source(matrix, arguments.metric, sample_weight=weights), ids=ids)


def _left_out(table: Table, columns: list[Column], given: dict[str, list[str]]) -> pd.DataFrame:
    """The columns that were not clustered, with ids and labels as they were typed."""
    others = table.cells[[column.name for column in columns if not column.is_used]].copy()
    for name in (column.name for column in columns if column.kind in (ID, LABEL)):
        if name in given and not isinstance(others[name].dtype, pd.CategoricalDtype):
            others[name] = pd.Series(given[name], others.index).where(others[name].notna())
    return others


def _for_nodes(others: pd.DataFrame, id: str | None) -> dict[str, np.ndarray]:
    return {
        name: cells.to_numpy()
        if cells.dtype in (float, int)
        else cells.astype(object).to_numpy(na_value=None)
        for name, cells in others.items()
        if not name == id == "id"  # igraph keeps node ids under "id", and would have two.
    }


def _page(
    result: Result,
    report: Report,
    table: Table,
    columns: list[Column],
    id: str | None,
    arguments: Namespace,
) -> outputs.Page:
    """A page is passed around, so what the user left out is not in it, even as the rows' ids."""
    hidden = set(table.select(arguments.ignore))
    if arguments.columns:
        hidden |= {c.name for c in columns if not c.is_used and c.kind != SAMPLE_WEIGHT}
    hidden -= {*table.select(arguments.about), id if arguments.id else None}
    if id in hidden:
        id, numbers = None, pd.RangeIndex(len(table.cells))[report.kept]
        source = replace(result.source, ids=numbers)
        result = replace(result, model=replace(result.model, source=source))
    about = (
        None if report.about is None else report.about.drop(columns=list(hidden), errors="ignore")
    )
    names = [
        name for name in rows.carried_names(table.names, columns, arguments) if name not in hidden
    ]
    return outputs.Page(
        result,
        None if about is None or about.empty else about,
        rows.carried_columns(table, names, id),
    )
