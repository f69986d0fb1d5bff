"""Polars and Arrow tables as pandas DataFrames, without importing either library."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd


def as_frame(table: Any) -> pd.DataFrame:
    """The table, with each column of vectors spread over one column for each dimension."""
    if hasattr(table, "collect_schema"):  # Polars' own to_pandas needs Arrow
        table = pd.DataFrame({each.name: _from_polars(each) for each in table.lazy().collect()})
    elif not isinstance(table, pd.DataFrame):
        table = table.to_pandas(date_as_object=False)
    vectors = {
        position: spread
        for position, dtype in enumerate(table.dtypes)
        if dtype.kind == "O" and (spread := _spread(table.iloc[:, position])) is not None
    }
    if not vectors:
        return table
    parts = [vectors.get(position, table.iloc[:, [position]]) for position in range(table.shape[1])]
    return pd.concat(parts, axis=1)


def _from_polars(column: Any) -> Any:
    kind = type(column.dtype).__name__
    if kind == "Enum":
        codes = column.to_physical().cast(int).fill_null(-1).to_numpy()
        return pd.Categorical.from_codes(codes, column.dtype.categories.to_list(), ordered=True)
    values = column.to_numpy()
    if kind == "Categorical":
        return pd.Categorical(values)
    return values if values.ndim == 1 else list(values)


def _spread(column: pd.Series) -> pd.DataFrame | None:
    """Equally long lists of numbers, such as embeddings."""
    first = first_filled(column)
    if not isinstance(first, np.ndarray | list) or not all(
        isinstance(value, Real) and not isinstance(value, bool) for value in first
    ):
        return None
    gap = np.full(len(first), np.nan, np.float32)
    vectors = [gap if _is_empty(cell) else cell for cell in column]
    if not len(gap) or any(np.shape(vector) != gap.shape for vector in vectors):
        return None
    return pd.DataFrame(np.stack(vectors), column.index).add_prefix(f"{column.name}_")


def first_filled(column: pd.Series) -> Any:
    return next((cell for cell in column if not _is_empty(cell)), None)


def _is_empty(cell: Any) -> bool:
    return pd.isna(cell) is True
