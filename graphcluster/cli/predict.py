"""`graphcluster predict`: label new rows with a saved result."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import graphcluster
from graphcluster.cli import outputs, rows
from graphcluster.cli.messages import naming
from graphcluster.cli.report import Report
from graphcluster.readers.tables import Table
from graphcluster.readers.tables.table import default_names, is_default_name
from graphcluster.result import Result
from graphcluster.saved.table import columns_noted_by_the_command
from graphcluster.support.names import find_name
from graphcluster.support.phrases import counted, listing
from graphcluster.tables.cells import encode
from graphcluster.tables.columns import ID, NUMBER, Column, used
from graphcluster.tables.kinds import recognise
from graphcluster.views.columns import uses_in


def run(arguments: Namespace) -> None:
    is_folder = rows.is_folder(arguments)
    outputs.check_outputs(arguments, with_csv=not is_folder)
    model = graphcluster.load(arguments.model)
    if model.source.points is None:
        raise ValueError(
            f"{arguments.model} holds the clusters of a graph, and only those of points can predict"
        )
    is_scaled = rows.is_scaled(uses_in(model)) or model.model.options.standardize not in (
        "auto",
        False,
    )
    if is_folder:
        from graphcluster.cli.folder import predict_folder

        predict_folder(
            arguments, model, partial(match_columns, model, arguments), {"scaled": is_scaled}
        )
        return
    with naming(arguments.file):
        table = rows.read_input(arguments)
        columns, as_fitted = match_columns(model, arguments, table)
        frame = rows.usable_rows(table, columns, arguments.missing)
        labels, strengths = np.empty(0, np.int64), np.empty(0) if arguments.details else None
        if len(frame):
            labels = model.predict(new_rows := as_fitted(frame))
            strengths = model.predict_strengths(new_rows) if arguments.details else None
        id, kept = rows.id_column(table, columns, arguments.id), table.cells.index.isin(frame.index)
    notes, facts = rows.account(table, columns, id, [], len(kept), len(frame))
    report = Report(labels, notes, None, kept, facts | {"scaled": is_scaled}, strengths=strengths)
    given = rows.carried_columns(table, rows.carried_names(table.names, columns, arguments), id)
    outputs.deliver(arguments, given, report, {})


def match_columns(
    model: Result, arguments: Namespace, table: Table
) -> tuple[list[Column], Callable[[pd.DataFrame], Any]]:
    """The schema of a new table, and what turns its usable rows into rows for `predict`."""
    every, fitted = _fitted_columns(model, arguments.missing == "median")
    ids = [table.find(arguments.id)] if arguments.id else []
    ids += [c.name for c in every if c.kind == ID and c.name in table.names and table.named]
    left_out = dict.fromkeys(table.keys + ids, ID)
    names = _matching_names(table, [c.name for c in every], [c.name for c in fitted], left_out)
    found = [replace(column, name=name) for column, name in zip(fitted, names, strict=True)]
    others = recognise(table.cells, chosen=set(names), left_out=left_out | dict.fromkeys(names, ""))
    others = [replace(c, is_used=False) for c in others if c.name not in names]
    return others + found, partial(_as_fitted, found, model.source.table and model.source.columns)


def _as_fitted(columns: list[Column], names: Any, frame: pd.DataFrame) -> Any:
    """With no `names`, the fit was on an array."""
    filled = {c.name: c.filler for c in columns if c.filler is not None}
    if names is None:
        cells = encode(frame, columns)
        return np.where(np.isnan(cells), [filled.get(c.name, np.nan) for c in columns], cells)
    return frame.fillna(filled).set_axis(pd.Index(names, tupleize_cols=False), axis=1)


def _fitted_columns(model: Result, with_medians: bool) -> tuple[list[Column], list[Column]]:
    """All, in the order of the fitted file; and the used ones, in the order that `predict` takes."""
    source = model.source
    if source.table is None and (noted := columns_noted_by_the_command(model.metadata)):
        return noted
    if source.table is None:  # An array has no way of its own to fill a gap.
        every = [
            Column(name, NUMBER) for name in source.columns or default_names(source.points.shape[1])
        ]
        with_medians = isinstance(source.points, np.ndarray)
    else:
        every = source.table.columns
    medians = pd.DataFrame(source.values, copy=False).median().dropna() if with_medians else {}
    numbers = rows.numbers_among(every)
    return every, [
        replace(column, filler=medians.get(place) if column.name in numbers else None)
        for place, column in enumerate(used(every))
    ]


def _matching_names(
    table: Table, every: list[Any], wanted: list[Any], left_out: dict[str, str]
) -> list[str]:
    """The table's columns that stand for the `wanted` ones: by name, if both sides have names."""
    names, positions = table.names, [every.index(name) for name in wanted]
    is_named = all(isinstance(name, str) for name in wanted) and not all(
        map(is_default_name, wanted)
    )
    if table.named and is_named:
        found = {name: find_name(name, names) for name in wanted}
        if absent := [name for name, match in found.items() if match is None]:
            raise ValueError(
                f"the saved result needs {listing(absent)}, but the columns are {listing(names, 30)}"
            )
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
