"""Array-likes and sparse matrices as checked 2-D arrays."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphcluster.inputs.checks import describe_cell
from graphcluster.support.arrays import Matrix, is_sparse
from graphcluster.tables.columns import EMBED_TEXTS


def column_names(data: Any) -> list[Any] | None:
    if hasattr(type(data), "collect_schema"):  # Polars
        return list(data.collect_schema())
    attribute = "column_names" if hasattr(type(data), "column_names") else "columns"  # Arrow
    names = getattr(data, attribute, None)
    return None if names is None else list(names)


def as_matrix(data: Any, columns: Sequence[Any] | None = None) -> Matrix:
    """A numeric 2-D array, without a copy where possible, or a CSR array of floats."""
    if isinstance(data, str | bytes | os.PathLike):
        raise ValueError(
            f"data={data!r} is not data: pass an array, a table, a sparse matrix or a "
            "graph (graphcluster.read_graph reads graph files)"
        )
    if is_sparse(data):
        table = data
    else:
        try:
            table = np.asarray(data.astype(float).filled(np.nan) if _is_masked(data) else data)
        except ValueError as error:
            raise ValueError("data must have the same number of values in every row") from error
    if table.ndim and table.shape[0] == 0:
        raise ValueError("data has 0 rows, so there is nothing to cluster")
    if table.ndim == 1 and not is_sparse(table) and isinstance(table[0], str):
        raise ValueError(f"data is a list of texts: {EMBED_TEXTS}")
    if table.ndim != 2:
        remedy = "to_frame()" if hasattr(data, "to_frame") else "reshape(-1, 1)"
        hint = f"; for one column, use {remedy}" if table.ndim == 1 else ""
        raise ValueError(f"data must be 2-D, rows by columns, got shape {table.shape}{hint}")
    if table.shape[1] == 0:
        raise ValueError(f"data has {table.shape[0]} rows but 0 columns")
    if table.dtype.kind in "cmM":
        raise ValueError(f"data must hold real numbers, got {table.dtype}")
    if is_sparse(table):
        from scipy.sparse import csr_array

        table = csr_array(table, dtype=np.float64, copy=True)
        table.sum_duplicates()
    elif table.dtype.kind not in "biuf":
        table = _to_numbers(table, columns)
    return table


def _is_masked(data: Any) -> bool:
    return isinstance(data, np.ndarray) and hasattr(data, "filled")


def _to_numbers(table: np.ndarray, columns: Sequence[Any] | None) -> np.ndarray:
    try:
        return table.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        for (row, column), value in np.ndenumerate(table.astype(object)):
            try:
                float(value)
            except (TypeError, ValueError, OverflowError):
                place = describe_cell(row, column, columns)
                raise ValueError(f"{place} holds {value!r}, which is not a number") from None
        raise
