"""What `points` and `predict` share: applying the options about columns to a table."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.cli import methods
from graphcluster.inputs.source import MATRIX_METRICS
from graphcluster.readers.contents import read_contents
from graphcluster.readers.tables import Table, TableOptions, read_table
from graphcluster.readers.tables.table import is_default_name
from graphcluster.support.arrays import Floats
from graphcluster.support.extras import require
from graphcluster.support.names import displaced
from graphcluster.support.phrases import counted, listing
from graphcluster.tables.cells import encode_column, refuse
from graphcluster.tables.columns import (
    ID,
    IGNORED,
    NUMERIC_KINDS,
    SAMPLE_WEIGHT,
    TEXT,
    Column,
    used,
)
from graphcluster.tables.kinds import for_metric, recognise
from graphcluster.views.columns import UNSCALED, ColumnUse, describe


def is_folder(arguments: Namespace) -> bool:
    """Whether the input is a folder of Parquet files, which Dask reads a piece at a time."""
    if arguments.file == "-" or not Path(arguments.file).is_dir():
        if arguments.scheduler is not None:
            raise ValueError(f"--scheduler needs a folder of Parquet files, not {arguments.file}")
        return False
    require("dask.array", "dask")
    return True


def read_input(arguments: Namespace) -> Table:
    return read_table(read_contents(arguments.file, arguments.encoding), table_options(arguments))


def table_options(arguments: Namespace) -> TableOptions:
    return TableOptions(arguments.delimiter, arguments.decimal, arguments.header, arguments.sheet)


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
    columns = recognise(table.cells, counts, set(chosen), n_rows, left_out)
    numbers_only = is_matrix or arguments.scale == "none" or arguments.merge == methods.MCHAMELEON
    try:
        return for_metric(columns, arguments.metric, numbers_only)
    except ValueError as error:
        raise ValueError(f"{error}; or else check --delimiter and --columns") from None


def numbers_among(columns: list[Column]) -> dict[str, Column]:
    return {column.name: column for column in used(columns) if column.kind in NUMERIC_KINDS}


def usable_rows(table: Table, columns: list[Column], missing: str) -> pd.DataFrame:
    """The used columns, with `--missing` applied to their numbers."""
    frame = table.values([column.name for column in used(columns)])
    if missing == "fill":
        return frame
    frame, numbers = frame.copy(deep=False), numbers_among(columns)
    for name, column in numbers.items():
        values = encode_column(frame[name], column, is_strict=False)
        if missing == "error" and np.isnan(values).any():
            refuse(frame[name], np.isnan(values), "a value that can be used")
        frame[name] = values
    return frame.dropna(subset=list(numbers)) if missing == "drop" else frame


def for_fitting(frame: pd.DataFrame, columns: list[Column], missing: str) -> list[Column]:
    """The schema, with the medians of the `usable_rows` if they are to fill its gaps."""
    if not len(frame):
        raise ValueError("every row lacks a number: leave out --missing drop, or --ignore a column")
    medians = (
        frame[list(numbers_among(columns))].median().dropna().to_dict()
        if missing == "median"
        else {}
    )
    return [replace(column, filler=medians.get(column.name)) for column in columns]


def id_column(table: Table, columns: list[Column], given: str | None) -> str | None:
    """That of `--id`, or else the first id or text that tells all the rows apart."""
    if given is not None:
        return table.find(given)
    names = (column.name for kind in (ID, TEXT) for column in columns if column.kind == kind)
    return next(
        (n for n in names if table.cells[n].notna().all() and table.cells[n].is_unique), None
    )


def carried_columns(table: Table, names: list[str], id: str | None) -> dict[str, list[str]]:
    """These columns as typed, for the output. Rows that nothing else identifies are numbered."""
    texts = table.texts(names)
    if id is None:
        return {row_heading(table.names): list(map(str, range(len(table.cells))))} | texts
    if is_default_name(id) and "id" not in texts:
        return {"id" if name == id else name: cells for name, cells in texts.items()}
    return texts


def carried_names(names: list[str], columns: list[Column], arguments: Namespace) -> list[str]:
    """All but the numbers that were clustered."""
    numbers = {} if arguments.all_columns else numbers_among(columns)
    return [name for name in names if name not in numbers]


def row_heading(names: list[str]) -> str:
    return "row" if "row" not in names else displaced("row", names)


def is_scaled(uses: list[ColumnUse]) -> bool:
    return any(use.weight and not use.use.startswith(UNSCALED) for use in uses)


def account(
    table: Table,
    columns: list[Column],
    id: str | None,
    uses: list[ColumnUse],
    n_rows: int,
    n_kept: int,
) -> tuple[list[str], dict[str, Any]]:
    """What was read and used: lines for the summary, and the same facts for scripts."""
    names = [column.name for column in used(columns)]
    left_out = {column.name: column.kind for column in columns if not column.is_used}
    notes = [f"Read {counted(n_rows, 'row')}", *table.notes, f"Columns used: {listing(names)}"]
    notes += describe([use for use in uses if use.column not in left_out])
    if left_out:
        notes.append(
            f"Not clustered: {listing((f'{n} ({why})' for n, why in left_out.items()), 60)}"
        )
    if is_scaled(uses):
        notes.append("Scaling: as above, since units differ (--scale none keeps them)")
    if n_kept < n_rows:
        notes.append(f"Missing: no cluster for {counted(n_rows - n_kept, 'incomplete row')}")
    return notes, {
        "n_rows": n_rows,
        "n_dropped": n_rows - n_kept,
        "columns": names,
        "not_clustered": left_out,
        "id": id,
        "scaled": is_scaled(uses),
        "column_uses": [use._asdict() for use in uses],
    }
