"""Polars and Arrow tables as pandas DataFrames, without importing either library."""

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
    """Only vectors of floats, such as embeddings: lists of whole numbers are often ids."""
    first = next((cell for cell in column if not _is_empty(cell)), None)
    if not isinstance(first, np.ndarray | list) or not all(
        isinstance(value, float | np.floating) for value in first
    ):
        return None
    gap = np.full_like(first, np.nan)
    vectors = [gap if _is_empty(cell) else cell for cell in column]
    if not len(gap) or any(np.shape(vector) != gap.shape for vector in vectors):
        return None
    return pd.DataFrame(np.stack(vectors), column.index).add_prefix(f"{column.name}_")


def _is_empty(cell: Any) -> bool:
    return pd.isna(cell) is True
