"""The columns to cluster as a DataFrame, with `--missing` applied to their numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.readers.tables.roles import Roles
from graphcluster.readers.tables.table import Table
from graphcluster.support.phrases import counted
from graphcluster.tables.numbers import as_text, is_missing


@dataclass(frozen=True)
class Features:
    frame: pd.DataFrame  # The kept rows, under their row numbers. A number may be NaN.
    kept: np.ndarray  # Whether each row of the table is among them.
    notes: list[str]


def read_features(table: Table, roles: Roles, missing: str = "fill") -> Features:
    """Unless `missing` is "drop" or "median", text in a column of numbers is an error."""
    names = roles.numbers
    numbers = {name: table.numbers(name) for name in names}
    gaps = np.array([~np.isfinite(numbers[name]) for name in names]).reshape(-1, len(table)).T
    faults = gaps.copy() if missing in ("error", "fill") else np.zeros_like(gaps)
    for position in np.flatnonzero(gaps.any(axis=0)):
        name, rows = names[position], gaps[:, position]
        numbers[name] = np.where(rows, np.nan, numbers[name])
        if missing == "fill":
            faults[rows, position] = [not is_missing(c) for c in as_text(table.cells[name][rows])]
    if faults.any():
        raise _gap_error(table, names, faults)
    columns = {name: numbers.get(name, table.cells[name]) for name in roles.features}
    frame = pd.DataFrame(columns, table.cells.index, copy=False)
    kept: Any = np.ones(len(table), bool)
    if not gaps.any() or missing == "fill":
        return Features(frame, kept, [])
    if missing == "median":
        note = f"Missing: filled {counted(int(gaps.sum()), 'cell')} with the column's median"
        return Features(frame, kept, [note])
    kept = ~gaps.any(axis=1)
    note = f"Missing: no cluster for {counted(int((~kept).sum()), 'incomplete row')}"
    return Features(frame[kept], kept, [note])


def _gap_error(table: Table, names: list[str], gaps: np.ndarray) -> ValueError:
    row, column = divmod(int(gaps.argmax()), len(names))
    name = names[column]
    cell = table.texts([name], row + 1)[name][row]
    problem = f"{cell[:40]!r} is not a finite number" if cell else "the cell is empty"
    others = int(gaps.sum()) - 1
    more = f" (and {counted(others, 'more cell')})" if others else ""
    if row == 0 and cell and gaps[0].all():
        more += f"; if the row holds the column names, use --header {table.cells.index[0]}, or else"
    else:
        more += ";"
    return ValueError(
        f"row {table.cells.index[row]}, column {name!r}: {problem}{more} "
        "correct it, use --missing drop or --missing median, or --ignore the column"
    )
