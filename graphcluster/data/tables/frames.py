"""Any table as a pandas DataFrame. Those of other libraries come through Arrow's interchange."""

import re
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

# The steps of a DuckDB plan that put rows in order, and those that give them in any order.
_ORDER_STEP = re.compile(
    r"\b(order.by|top.n)\b|[ _](group.by|join|cross.product|sample|window)\b", re.IGNORECASE
)


def as_frame(table: Any) -> pd.DataFrame:
    """The table, with each column of vectors spread over one column for each dimension."""
    frame = to_pandas(table)
    vectors = {
        position: spread
        for position, dtype in enumerate(frame.dtypes)
        if dtype.kind == "O" and (spread := _spread(frame.iloc[:, position])) is not None
    }
    if not vectors:
        return frame
    parts = [vectors.get(position, frame.iloc[:, [position]]) for position in range(frame.shape[1])]
    return pd.concat(parts, axis=1)


def to_pandas(table: Any) -> pd.DataFrame:
    """The table in pandas' own types, which keep what the other library's types declare."""
    if isinstance(table, pd.DataFrame):
        frame = table.copy(deep=False)
        for position, dtype in enumerate(table.dtypes):
            if isinstance(dtype, pd.ArrowDtype):
                frame.isetitem(position, _from_arrow(pa.array(table.iloc[:, position])).array)
        return frame
    if hasattr(type(table), "explain"):
        table = _collected(table)
    try:
        table = pa.table(table)
    except pa.ArrowInvalid as error:
        raise ValueError(
            f"a column has a type that Arrow lacks, such as Int128: cast it to Int64 ({error})"
        ) from None
    frame = pd.DataFrame(dict(enumerate(map(_from_arrow, table.columns))), copy=False)
    return _with_notes(frame.set_axis(table.column_names, axis=1), table.schema)


def _collected(query: Any) -> Any:
    """The rows of a DuckDB relation that is sorted last, or that only scans and filters."""
    if is_relation := hasattr(type(query), "sql_query"):
        last = _ORDER_STEP.search(query.explain())  # the plan starts with its last step
        if last is None or last[1]:
            return query.to_arrow_table()
    raise ValueError(
        f"this {type(query).__name__} is a query whose rows may come in another order each time: "
        f"collect it first, with {'df()' if is_relation else 'collect()'}, and keep that table"
    )


def _from_arrow(column: Any) -> pd.Series:
    if pa.types.is_decimal(column.type) and column.type.scale:
        column = column.cast(pa.string()).cast(pa.float64())  # as text, it is rounded only once
    if pa.types.is_dictionary(kind := column.type):  # pandas has no unsigned codes, as Polars does
        column = column.cast(pa.dictionary(pa.int32(), kind.value_type, kind.ordered))
    if pa.types.is_integer(column.type) and column.null_count:  # floats would round long ids
        values, gaps = np.array(column.fill_null(0)), np.array(column.is_null())
        return pd.Series(pd.arrays.IntegerArray(values, gaps))
    try:
        return column.to_pandas(date_as_object=False)
    except pa.ArrowNotImplementedError:
        return pd.Series(column.to_pylist(), dtype=object)


def _with_notes(frame: pd.DataFrame, schema: Any) -> pd.DataFrame:
    """What pandas and Polars note beside the data: an index, and which columns are categories."""
    for field in schema:
        if b"ENUM" in (field.metadata or {}).values():
            frame[field.name] = frame[field.name].cat.as_ordered()
    notes = schema.pandas_metadata or {}
    for column in notes.get("columns", ()):
        if column["pandas_type"] == "categorical" and (name := column.get("field_name")) in frame:
            frame[name] = pd.Categorical(frame[name], ordered=column["metadata"]["ordered"])
    stored = []
    for index in notes.get("index_columns", ()):
        if isinstance(index, dict):  # a range, which is not stored
            rows = pd.RangeIndex(index["start"], index["stop"], index["step"], name=index["name"])
            if rows.name is not None and len(rows) == len(frame):
                frame.index = rows
        elif index in frame:
            stored.append(index)
    names = [None if name.startswith("__index_level_") else name for name in stored]
    return frame.set_index(stored).rename_axis(names) if stored else frame


def _spread(column: pd.Series) -> pd.DataFrame | None:
    """Equally long lists of numbers, such as embeddings."""
    first = first_filled(column)
    if not isinstance(first, np.ndarray | list) or not all(
        isinstance(value, Real) and not isinstance(value, bool) for value in first
    ):
        return None
    gap = np.full(len(first), np.nan, np.float32)
    vectors = [gap if pd.isna(cell) is True else cell for cell in column]
    if not len(gap) or any(np.shape(vector) != gap.shape for vector in vectors):
        return None
    return pd.DataFrame(np.stack(vectors), column.index).add_prefix(f"{column.name}_")


def first_filled(column: pd.Series) -> Any:
    return next((cell for cell in column if pd.isna(cell) is not True), None)
