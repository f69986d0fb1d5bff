"""What `points` and `predict` share: applying the options about columns to a table."""

from argparse import Namespace
from collections.abc import Container, Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.cli import methods
from graphcluster.cli.outputs import Output
from graphcluster.data.inputs.source import MATRIX_METRICS
from graphcluster.data.readers.contents import read_contents
from graphcluster.data.readers.tables import Table, TableOptions, read_table
from graphcluster.data.readers.tables.table import is_default_name
from graphcluster.data.tables.cells import encode_column, refuse
from graphcluster.data.tables.columns import (
    ID,
    IGNORED,
    LABEL,
    NUMERIC_KINDS,
    SAMPLE_WEIGHT,
    TEXT,
    Column,
    with_given_weights,
)
from graphcluster.data.tables.kinds import for_metric, recognise
from graphcluster.outputs.views.columns import UNSCALED, ColumnUse, describe
from graphcluster.support.arrays import Floats
from graphcluster.support.names import displaced, find_name
from graphcluster.support.phrases import counted, listing


def read_input(arguments: Namespace) -> Table:
    return read_table(read_contents(arguments.file, arguments.encoding), table_options(arguments))


def table_options(arguments: Namespace) -> TableOptions:
    return TableOptions(*(getattr(arguments, option.name) for option in fields(TableOptions)))


def known_column(table: Table, arguments: Namespace) -> str | None:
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
    left_out |= {known: LABEL} if (known := known_column(table, arguments)) else {}
    columns = recognise(table.cells, counts, set(chosen), n_rows, left_out)
    columns = with_given_weights(columns, {table.find(n): x for n, x in arguments.column_weights})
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
        self.numbers = {c.name: c for c in columns if c.is_used and c.kind in NUMERIC_KINDS}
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
