"""`graphcluster points`, and the `Rows` that every command makes of a table."""

from argparse import Namespace
from collections.abc import Container, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.api.result import Result
from graphcluster.cli import methods
from graphcluster.cli.outputs import Output, naming
from graphcluster.data.inputs.arrays import checked_weights
from graphcluster.data.inputs.dispatch import as_source
from graphcluster.data.inputs.frames import source_from_columns
from graphcluster.data.inputs.source import MATRIX_METRICS, Source
from graphcluster.data.readers.tables import read_table
from graphcluster.data.readers.tables.table import Table, is_default_name
from graphcluster.data.tables import columns as schema
from graphcluster.data.tables.cells import as_objects, column_numbers, encode_column, refuse
from graphcluster.data.tables.columns import ID, IGNORED, LABEL, SAMPLE_WEIGHT, TEXT, Column
from graphcluster.data.tables.kinds import for_metric, recognise
from graphcluster.outputs.views.traits import UNSCALED, ColumnUse, deciders, describe, uses_in
from graphcluster.outputs.writers.graphml import write_graphml
from graphcluster.support.arrays import Floats
from graphcluster.support.text import counted, displaced, find_name, listing


def run(arguments: Namespace) -> None:
    methods.check_method(arguments)
    with naming(arguments.file):
        table = read_table(*methods.open_input(arguments))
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
    if name := _known_column(table, arguments):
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


def _known_column(table: Table, arguments: Namespace) -> str | None:
    """The column that `--known` names, unless it names a file."""
    name = arguments.known or ""
    return table.find(name) if name.isdecimal() else find_name(name, table.names) if name else None


def choose_columns(
    table: Table, arguments: Namespace, counts: Floats | None = None, n_rows: int | None = None
) -> list[Column]:
    """The library's schema, with the user's own choices. `counts` are for a sample of `n_rows`."""
    chosen, is_matrix = table.select(arguments.columns), arguments.metric in MATRIX_METRICS
    if not chosen and is_matrix and len(table.names) >= len(table.cells):
        chosen = table.names[-len(table.cells) :]
    left_out = {name: ID for name in table.keys if name not in chosen}
    left_out |= dict.fromkeys(table.select(arguments.ignore + arguments.about), IGNORED)
    for name, reason in (arguments.id, ID), (arguments.sample_weight, SAMPLE_WEIGHT):
        left_out |= {table.find(name): reason} if name else {}
    left_out |= {known: LABEL} if (known := _known_column(table, arguments)) else {}
    columns = recognise(table.cells, counts, set(chosen), n_rows, left_out)
    weights = {table.find(name): weight for name, weight in arguments.column_weights}
    columns = schema.with_given_weights(columns, weights)
    numbers_only = is_matrix or arguments.scale == "none" or arguments.merge == methods.MCHAMELEON
    try:
        return for_metric(columns, arguments.metric, numbers_only)
    except ValueError as error:
        raise ValueError(f"{error}; or else check --delimiter and --columns") from None


class Rows:
    """A table with its schema, as the command's options have it."""

    def __init__(
        self, table: Table, columns: list[Column], arguments: Namespace, missing: str = ""
    ) -> None:
        self.table, self.columns, self.arguments = table, columns, arguments
        missing = missing or arguments.missing
        self.left_out = {column.name: column.kind for column in columns if not column.is_used}
        self.numbers = {c.name: c for c in columns if c.is_used and c.kind in schema.NUMERIC_KINDS}
        frame = table.values([c.name for c in columns if c.is_used]).copy(deep=False)
        for name, column in () if missing == "fill" else self.numbers.items():
            values = encode_column(frame[name], column, is_strict=False)
            if missing == "error" and np.isnan(values).any():
                refuse(frame[name], np.isnan(values), "a value that can be used")
            frame[name] = values
        dropping = list(self.numbers) if missing == "drop" else []
        self.kept = frame[dropping].notna().all(axis=1).to_numpy()
        self.frame = frame if self.kept.all() else frame[self.kept]  # The used columns.

    @cached_property
    def id(self) -> str | None:
        """The column of `--id`, or else the first id or text that tells all the rows apart."""
        if self.arguments.id is not None:
            return self.table.find(self.arguments.id)
        names = (name for kind in (ID, TEXT) for name, why in self.left_out.items() if why == kind)
        cells = self.table.cells
        return next((name for name in names if cells[name].nunique() == len(cells)), None)

    def for_fitting(self) -> list[Column]:
        """The schema, with the medians if they are to fill the gaps."""
        if not len(self.frame):
            raise ValueError("--missing drop leaves no rows: --ignore the columns with many gaps")
        if self.arguments.missing != "median":
            return self.columns
        medians = self.frame[list(self.numbers)].median().dropna().to_dict()
        return [replace(column, filler=medians.get(column.name)) for column in self.columns]

    def for_predicting(self, names: Sequence[Any] | None) -> pd.DataFrame:
        """The rows under the fitted `names`, with any medians filled in."""
        frame = self.frame.copy(deep=False)
        for name, column in self.numbers.items():
            if column.filler is not None:
                values = encode_column(frame[name], column)
                frame[name] = np.where(np.isnan(values), column.filler, values)
        return frame.set_axis(pd.Index(names or frame.columns, tupleize_cols=False), axis=1)

    def is_carried(self, name: str) -> bool:
        return self.arguments.all_columns or name not in self.numbers

    def carried(self, hidden: Container[str] = ()) -> dict[str, list[str]]:
        """The output's columns as typed. Rows that nothing else identifies are numbered."""
        names = self.table.names
        texts = self.table.texts([n for n in names if self.is_carried(n) and n not in hidden])
        if self.id is None or self.id in hidden:
            return {row_heading(names): list(map(str, range(len(self.kept))))} | texts
        heading = "id" if is_default_name(self.id) and "id" not in texts else self.id
        return {heading if name == self.id else name: cells for name, cells in texts.items()}

    def output(self, uses: list[ColumnUse], facts: dict[str, Any]) -> Output:
        """What was read and used. The `facts` override those of the rows at hand."""
        own: dict[str, Any] = {
            "n_rows": len(self.kept),
            "n_dropped": len(self.kept) - len(self.frame),
            "columns": list(self.frame),
            "not_clustered": self.left_out,
            "id": self.id,
            "scaled": is_scaled(uses),
            "column_uses": [use._asdict() for use in uses],
        }
        facts = own | facts
        notes = [f"Read {counted(facts['n_rows'], 'row')}", *self.table.notes]
        notes.append(f"Columns used: {listing(self.frame)}")
        notes += describe([use for use in uses if use.column not in self.left_out])
        if reasons := listing((f"{name} ({why})" for name, why in self.left_out.items()), 60):
            notes.append(f"Not clustered: {reasons}")
        if own["scaled"]:
            notes.append("Columns were scaled, as their units differ (--scale none turns this off)")
        if facts["n_dropped"]:
            notes.append(f"Missing: no cluster for {counted(facts['n_dropped'], 'incomplete row')}")
        return Output(self.arguments, notes, facts, self.kept)


def row_heading(names: list[str]) -> str:
    return "row" if "row" not in names else displaced("row", names)


def is_scaled(uses: list[ColumnUse]) -> bool:
    return any(use.weight and not use.use.startswith(UNSCALED) for use in uses)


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
