"""Parquet and NumPy files, whose columns come with their types."""

import io
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.readers.tables.table import Table, default_names
from graphcluster.support.names import distinct
from graphcluster.tables.frames import as_frame


def read_parquet(data: bytes) -> Table:
    import pyarrow.parquet

    try:
        return typed_table(pyarrow.parquet.read_table(io.BytesIO(data)))
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file is damaged: {error}") from None


def read_npy(data: bytes) -> Table:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError, MemoryError) as error:
        raise ValueError(f"the .npy file is cut short, or is not plain numbers: {error}") from None
    if array.ndim not in (1, 2) or array.dtype.kind == "c":
        raise ValueError(
            f"the array is {array.dtype} of shape {array.shape}: "
            "it needs one row of real numbers for each point"
        )
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype.names:
        return typed_table(pd.DataFrame(array))
    frame = pd.DataFrame(array.view(np.uint8) if array.dtype == bool else array, copy=False)
    frame.columns = default_names(frame.shape[1])
    frame.index += 1
    return Table(frame, named=False)


def typed_table(table: Any, first_row: int = 1) -> Table:
    """From a table in memory. An index of its own becomes its first columns."""
    cells = as_frame(table)
    is_numbered = isinstance(cells.index, pd.RangeIndex) and cells.index.name is None
    keys = [] if is_numbered else [name or "index" for name in cells.index.names]
    cells = cells.reset_index(drop=is_numbered, allow_duplicates=True)
    cells.columns = names = distinct(map(str, [*keys, *cells.columns[len(keys) :]]))
    cells.index += first_row
    return Table(cells, keys=names[: len(keys)])
