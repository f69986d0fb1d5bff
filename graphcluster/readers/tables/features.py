"""From chosen columns to the matrix that is clustered, in a way that can be repeated."""

from dataclasses import dataclass

import numpy as np

from graphcluster.readers.tables.table import Table
from graphcluster.support.phrases import counted


@dataclass(frozen=True)
class Features:
    values: np.ndarray  # One row for each kept row of the table, in the file's own units.
    kept: np.ndarray  # Whether each row of the table is among them.
    notes: list[str]


def read_features(
    table: Table, names: list[str], missing: str = "error", medians: list[float] | None = None
) -> Features:
    """The named columns as finite numbers. `medians` stand in for those of the table itself."""
    values = np.stack([table.numbers(name) for name in names], axis=1)
    gaps = ~np.isfinite(values)
    kept = np.ones(len(values), dtype=bool)
    if not gaps.any():
        return Features(values, kept, [])
    if missing == "error":
        raise _gap_error(table, names, gaps)
    if medians is None and gaps.all(axis=0).any():
        raise ValueError(f"column {names[gaps.all(axis=0).argmax()]!r} holds no numbers")
    if missing == "drop":
        kept = ~gaps.any(axis=1)
        if not kept.any():
            raise ValueError("every row lacks a number: use --missing median, or --ignore a column")
        note = f"Missing: no cluster for {counted(int((~kept).sum()), 'incomplete row')}"
        return Features(values[kept], kept, [note])
    values[gaps] = np.nan
    fill = np.nanmedian(values, axis=0) if medians is None else np.array(medians)
    note = f"Missing: filled {counted(int(gaps.sum()), 'cell')} with the column's median"
    return Features(np.where(gaps, fill, values), kept, [note])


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
