"""Parquet and NumPy files, whose columns come with their types."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.readers.tables.table import Table, default_names
from graphcluster.support.extras import require
from graphcluster.support.names import distinct
from graphcluster.tables.frames import as_frame


def read_parquet(data: bytes) -> Table:
    pyarrow = require("pyarrow", "parquet")
    try:
        return arrow_table(require("pyarrow.parquet", "parquet").read_table(io.BytesIO(data)))
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file is damaged: {error}") from None


def arrow_table(table: Any) -> Table:
    """By Arrow's own types. pandas' notes beside them give only its index and its categories."""
    written = table.schema.pandas_metadata or {}
    frame = table.to_pandas(ignore_metadata=True, date_as_object=False, integer_object_nulls=True)
    for position, field in enumerate(table.schema):
        column = frame.iloc[:, position]
        if "int" in str(field.type) and not field.type.num_fields and column.dtype == np.dtype("O"):
            frame.isetitem(position, pd.array(column.tolist()))  # exact, unlike floats
    for column in written.get("columns", ()):
        if column["pandas_type"] == "categorical" and column.get("field_name") in frame:
            frame[column["field_name"]] = frame[column["field_name"]].astype("category")
    keys = []
    for index in written.get("index_columns", ()):
        if isinstance(index, dict):  # a range, which is not stored
            numbers = range(index["start"], index["stop"], index["step"])
            if index["name"] is not None and len(numbers) == len(frame):
                keys.append(pd.Series(numbers, name=index["name"]))
        elif index in frame:
            keys.append(frame.pop(index).rename(re.sub(r"^__index_level_\d+__$", "index", index)))
    found = typed_table(pd.concat([*keys, frame], axis=1) if keys else frame)
    found.keys = frozenset(found.names[: len(keys)])
    return found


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
