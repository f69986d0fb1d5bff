"""`graphcluster predict`: label new rows with a saved result."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import graphcluster
from graphcluster.api.result import Result
from graphcluster.cli.drift import Drift
from graphcluster.cli.messages import naming
from graphcluster.cli.outputs import check_outputs
from graphcluster.cli.rows import Rows, is_folder, is_scaled, read_input
from graphcluster.data.inputs.source import PointSource, TableSource
from graphcluster.data.readers.tables.table import Table, default_names, is_default_name
from graphcluster.data.tables.columns import ID, NUMBER, NUMERIC_KINDS, Column, used
from graphcluster.data.tables.kinds import recognise
from graphcluster.outputs.saved.data import columns_noted_by_the_command
from graphcluster.outputs.views.columns import uses_in
from graphcluster.support.names import find_name
from graphcluster.support.phrases import counted, listing


def run(arguments: Namespace) -> None:
    check_outputs(arguments, with_csv=not is_folder(arguments))
    model = graphcluster.load(arguments.model)
    if not isinstance(model.source, PointSource):
        raise ValueError(f"{arguments.model} holds a graph's clusters, and only points can predict")
    was_scaled = model.model.options.standardize not in ("auto", False)
    facts = {"scaled": was_scaled or is_scaled(uses_in(model))}
    if is_folder(arguments):
        from graphcluster.cli.folder import predict_folder

        return predict_folder(arguments, model, lambda t: _match(model, t, arguments), facts)
    with naming(arguments.file):
        table = read_input(arguments)
        rows = Rows(table, _match(model, table, arguments), arguments, arguments.missing)
        new_rows, output = rows.for_predicting(model.source.columns), rows.output([], facts)
        labels = model.predict(new_rows) if len(new_rows) else np.empty(0, np.int64)
    output.add_labels(labels)
    output.add_names(model.names, labels)
    drift = Drift(model)
    drift.report(drift.count(new_rows), output)
    if arguments.details:
        strengths = model.predict_strengths(new_rows) if len(new_rows) else np.empty(0)
        output.add_column("strength", strengths.round(3))
    if arguments.memberships:
        from scipy.sparse import csr_array

        shares = model.predict_memberships(new_rows) if len(new_rows) else csr_array((0, 1))
        output.add_memberships(shares)
    return output.deliver(rows.carried())


def _match(model: Result, table: Table, arguments: Namespace) -> list[Column]:
    """The schema of a new table, with the fitted columns last and in the model's order."""
    every, fitted = _fitted_columns(model, arguments.missing == "median")
    ids = [table.find(arguments.id)] if arguments.id else []
    ids += [column.name for column in every if column.kind == ID and table.named]
    left_out = dict.fromkeys(table.keys + ids, ID)
    names = _matching_names(table, [c.name for c in every], [c.name for c in fitted], left_out)
    others = recognise(table.cells, chosen=set(names), left_out=left_out)
    others = [column for column in others if column.name not in names]
    return others + [replace(column, name=name) for column, name in zip(fitted, names, strict=True)]


def _fitted_columns(model: Result, with_medians: bool) -> tuple[list[Column], list[Column]]:
    """All of the fitted file's columns; and the used ones, in the order that `predict` takes."""
    source = model.point_source
    if isinstance(source, TableSource):
        every = source.table.columns
    elif noted := columns_noted_by_the_command(model.metadata):
        return noted
    else:  # An array has no way of its own to fill a gap.
        names = source.columns or default_names(source.points.shape[1])
        every = [Column(name, NUMBER) for name in names]
        with_medians = isinstance(source.points, np.ndarray)
    medians = pd.DataFrame(source.data, copy=False).median().dropna() if with_medians else {}
    return every, [
        replace(column, filler=medians.get(place) if column.kind in NUMERIC_KINDS else None)
        for place, column in enumerate(used(every))
    ]


def _matching_names(
    table: Table, every: list[Any], wanted: list[Any], left_out: dict[str, str]
) -> list[str]:
    """The table's columns that stand for the `wanted` ones: by name, if both sides have names."""
    names, positions = table.names, [every.index(name) for name in wanted]
    if table.named and all(isinstance(name, str) and not is_default_name(name) for name in wanted):
        found = {name: find_name(name, names) for name in wanted}
        if absent := [name for name, match in found.items() if match is None]:
            raise ValueError(f"the model needs {listing(absent)}, but there are {listing(names)}")
        return list(filter(None, found.values()))
    if len(names) == len(every):
        return [names[position] for position in positions]
    if len(names) != len(wanted):
        names = [column.name for column in used(recognise(table.cells, left_out=left_out))]
    if len(names) != len(wanted):
        raise ValueError(
            f"the saved result needs {counted(len(wanted), 'column')} ({listing(wanted)}), "
            f"but there are {len(names)} ({listing(names)})"
        )
    return [names[rank] for rank in np.argsort(np.argsort(positions))]
