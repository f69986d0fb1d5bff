"""Parquet and NumPy files, whose columns come with their types."""

import io

import numpy as np
import pandas as pd

from graphcluster.readers.tables.table import Table, default_names
from graphcluster.support.extras import require
from graphcluster.support.names import distinct
from graphcluster.tables.frames import as_frame


def read_parquet(data: bytes) -> Table:
    pyarrow = require("pyarrow", "parquet")
    try:
        frame = pd.read_parquet(io.BytesIO(data))
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file is damaged: {error}") from None
    if frame.index.names == [None] and isinstance(frame.index, pd.RangeIndex):
        return typed_table(frame)
    table = typed_table(frame.reset_index(allow_duplicates=True))
    table.keys = frozenset(table.names[: frame.index.nlevels])
    return table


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
    return Table(frame, named=False, decimal=".")


def typed_table(frame: pd.DataFrame) -> Table:
    cells = as_frame(frame).copy(deep=False)
    cells.columns = distinct(map(str, cells.columns))
    cells.index = pd.RangeIndex(1, len(cells) + 1)
    categories = [name for name in cells if isinstance(cells[name].dtype, pd.CategoricalDtype)]
    return Table(cells, named=True, categories=frozenset(categories), decimal=".")
