"""`graphcluster points`: cluster the rows of a table."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from graphcluster.api.result import Result
from graphcluster.cli import methods
from graphcluster.cli.messages import naming
from graphcluster.cli.outputs import Output, check_outputs
from graphcluster.cli.rows import Rows, choose_columns, known_column, read_input
from graphcluster.data.inputs.dispatch import as_source
from graphcluster.data.inputs.frames import source_from_columns
from graphcluster.data.inputs.labelled import checked_weights
from graphcluster.data.inputs.source import MATRIX_METRICS, Source
from graphcluster.data.tables.cells import refuse
from graphcluster.data.tables.columns import ID, IGNORED, LABEL, SAMPLE_WEIGHT, TEXT
from graphcluster.data.tables.numbers import as_objects, column_numbers
from graphcluster.outputs.views.columns import deciders, uses_in
from graphcluster.outputs.writers.graphml import write_graphml


def run(arguments: Namespace) -> None:
    methods.check_method(arguments)
    check_outputs(arguments)
    with naming(arguments.file):
        table = read_input(arguments)
        missing = "error" if arguments.metric in MATRIX_METRICS else arguments.missing
        rows = Rows(table, choose_columns(table, arguments), arguments, missing)
        carried = rows.carried()
        source = _source(rows, carried, arguments)
    if arguments.merge == methods.KMEANS:
        labels, uses, facts = methods.fit_kmeans(source, arguments)
        output = rows.output(uses, facts | {"method": arguments.merge})
        output.notes += [f"Iterations: {facts['iterations']}", *deciders(uses)]
        output.add_labels(labels, {})
        return output.deliver(carried)
    known = None
    if name := known_column(table, arguments):
        known = methods.typed_labels(table, name)[rows.kept]
    elif arguments.known and rows.id and not isinstance(source.ids[0], str):
        raise ValueError(f"the ids in {rows.id} repeat, so --known cannot name rows by them")
    result = methods.fit(source, arguments, known)
    output, others = rows.output(uses_in(result), {}), _left_out(rows, carried)
    result = output.add_result(result, _about(rows, others))
    # igraph keeps node ids under "id", and would have two.
    columns = ((n, as_objects(cells)) for n, cells in others.items() if not n == rows.id == "id")
    output.writers["graphml"] = lambda path: write_graphml(result, path, dict(columns))
    output.writers["html"] = lambda path: _write_page(output, result, rows, others, path)
    return output.deliver(carried)


def _source(rows: Rows, carried: dict[str, list[str]], arguments: Namespace) -> Source:
    ids = pd.Index(carried.get(rows.id) or carried["id"], dtype=object) if rows.id else None
    ids = ids if ids is not None and ids.is_unique else pd.RangeIndex(len(rows.kept))
    frame, columns, weights = rows.frame, rows.for_fitting(), None
    ids = ids if rows.kept.all() else ids[rows.kept]
    if arguments.sample_weight:
        cells = rows.table.values([rows.table.find(arguments.sample_weight)]).iloc[rows.kept, 0]
        weights = column_numbers(cells)
        if (is_wrong := ~np.isfinite(weights) | (weights < 0)).any():
            refuse(cells, is_wrong, "a weight", "give every row a number, 0 or more")
        weights = checked_weights(weights, ids)
    if arguments.metric not in MATRIX_METRICS:
        return source_from_columns(frame, columns, ids, weights)
    matrix = (frame[ids] if set(ids) == set(frame.columns) else frame).to_numpy()
    return replace(as_source(matrix, arguments.metric, sample_weight=weights), ids=ids)


def _left_out(rows: Rows, carried: dict[str, list[str]]) -> pd.DataFrame:
    """The columns that were not clustered, with ids and labels as they were typed."""
    others = rows.table.cells[list(rows.left_out)].copy()
    for name, cells in others.select_dtypes(exclude="category").items():
        if name in carried and rows.left_out[name] in (ID, LABEL):
            others[name] = pd.Series(carried[name], others.index).where(cells.notna())
    return others.loc[rows.kept]


def _about(rows: Rows, others: pd.DataFrame) -> pd.DataFrame | None:
    """Those of `--about`, or else all the `others` but a bare id."""
    names = rows.table.select(rows.arguments.about)
    names = names or [name for name in others if name != rows.id or rows.left_out[name] == TEXT]
    return others[names] if names else None


def _write_page(
    output: Output, result: Result, rows: Rows, others: pd.DataFrame, path: Path
) -> None:
    """A page is passed around, so what the user left out is not in it, even as the rows' ids."""
    arguments, select = rows.arguments, rows.table.select
    hidden = {*select(arguments.ignore), *(n for n, why in rows.left_out.items() if why == IGNORED)}
    if arguments.columns:
        hidden |= {name for name, reason in rows.left_out.items() if reason != SAMPLE_WEIGHT}
    hidden -= {*select(arguments.about), arguments.id and rows.id}
    if rows.id in hidden:
        source = replace(result.source, ids=pd.RangeIndex(len(rows.kept))[rows.kept])
        result = replace(result, model=replace(result.model, source=source))
    about = _about(rows, others.drop(columns=list(hidden)))
    output.write_page(result, about, rows.carried(hidden), path)
