"""Arrays, and values for each row, checked. A refusal names the cell at fault."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphcluster.data.tables.columns import EMBED_TEXTS
from graphcluster.support.arrays import Floats, Matrix, is_sparse


def column_names(data: Any) -> list[Any] | None:
    if hasattr(type(data), "collect_schema"):  # Polars
        return list(data.collect_schema())
    attribute = "column_names" if hasattr(type(data), "column_names") else "columns"  # Arrow
    names = getattr(data, attribute, None)
    return None if names is None else list(names)


def as_matrix(data: Any, copy_sparse: bool = True) -> Matrix:
    """A numeric 2-D array, without a copy where possible, or a CSR array of floats."""
    if isinstance(data, str | bytes | os.PathLike):
        raise ValueError(
            f"data={data!r} is a file name or a text: pass an array, a table, a sparse matrix or "
            "a graph (graphcluster.read_graph reads graph files)"
        )
    is_masked = isinstance(data, np.ndarray) and hasattr(data, "filled")
    table = data.astype(float).filled(np.nan) if is_masked else data
    try:
        table = table if is_sparse(table) else np.asarray(table)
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

        table = csr_array(table, dtype=np.float64)
        table = table.copy() if copy_sparse or not table.has_canonical_format else table
        table.sum_duplicates()
    elif table.dtype.kind not in "biuf":
        table = _to_numbers(table, column_names(data))
    return table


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


def check_points(
    points: Matrix, metric: str, columns: Sequence[Any] | None = None, first_row: int = 0
) -> None:
    """Refuse rows that the metric cannot place. Messages count rows from `first_row`."""
    largest_magnitude(points, columns, first_row)
    if metric == "cosine":
        has_direction = abs(points).sum(axis=1) > 0 if is_sparse(points) else points.any(axis=1)
        if not has_direction.all():
            raise ValueError(
                f"row {first_row + np.argmin(has_direction)} is all zeros, so it has no direction "
                "under metric='cosine'"
            )
    if metric == "haversine":
        if is_sparse(points) or points.shape[1] != 2:
            raise ValueError(
                "metric='haversine' needs two dense columns, latitude then longitude, "
                f"got shape {points.shape}"
            )
        if abs(points[:, 0]).max() > 90:
            row, _, value = find_cell(points[:, :1], lambda x: abs(x) > 90)
            raise ValueError(
                f"{describe_cell(first_row + row, 0, columns)} is {value}, which is no latitude: "
                "metric='haversine' needs latitude first, then longitude"
            )


def largest_magnitude(
    points: Matrix, columns: Sequence[Any] | None = None, first_row: int = 0, name: str = ""
) -> float:
    """The largest absolute value. A NaN or an infinity is refused, as part of `name` if given."""
    values = points.data if is_sparse(points) else points
    largest = float(np.maximum(float(values.max(initial=0)), -float(values.min(initial=0))))
    if not np.isfinite(largest):
        row, column, value = find_cell(points, lambda x: ~np.isfinite(x))
        raise ValueError(
            f"{name and name + ', '}{describe_cell(first_row + row, column, columns)} is "
            f"{'NaN' if np.isnan(value) else value}: coordinates must be finite"
        )
    return largest


def describe_cell(row: int, column: int, columns: Sequence[Any] | None = None) -> str:
    return f"row {row}, column {column if columns is None else repr(columns[column])}"


def find_cell(table: Matrix, is_wrong: Any) -> tuple[int, int, float]:
    """The row, column and value of the first stored entry for which `is_wrong` holds."""
    if is_sparse(table):
        entry = np.flatnonzero(is_wrong(table.data))[0]
        row = np.searchsorted(table.indptr, entry, side="right") - 1
        return int(row), int(table.indices[entry]), float(table.data[entry])
    row, column = np.unravel_index(np.argmax(is_wrong(table)), table.shape)
    return int(row), int(column), float(table[row, column])


def as_index(labels: Any) -> Any:
    """A pandas index in which a tuple is one label."""
    import pandas as pd

    return labels if isinstance(labels, pd.Index) else pd.Index(labels, tupleize_cols=False)


def in_order(values: Any, labels: Sequence[Any] | None, name: str) -> Any:
    """A Series as an array in the order of `labels`, and anything else as it is.

    The rows of an array have no labels, and a default index that shares none with them has none.
    """
    if not hasattr(values, "reindex") or values.ndim != 1:
        return values
    import pandas as pd

    index, values = values.index, values.to_numpy()
    if labels is None or isinstance(labels, range) or index.equals(wanted := pd.Index(labels)):
        return values
    if not index.is_unique:
        raise ValueError(f"{name} has repeated labels: pass its to_numpy() to match by position")
    if (places := index.get_indexer(wanted)).min() >= 0:
        return values[places]
    if places.max() < 0 and any(isinstance(each, pd.RangeIndex) for each in (index, wanted)):
        return values
    raise ValueError(
        f"{name} has no value for {wanted[[places.argmin()]].tolist()[0]!r}: it is matched "
        "by its index; pass its to_numpy() to match by position"
    )


def checked_weights(values: Any, ids: Sequence[Any]) -> Floats:
    try:
        weights = np.array(in_order(values, ids, "sample_weight")).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold a number for each row: {error}") from None
    weights = np.full(len(ids), weights) if weights.ndim == 0 else weights
    if weights.shape != (len(ids),):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {len(ids)} rows")
    if len(wrong := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise ValueError(
            f"sample_weight is {weights[wrong[0]]} for row {ids[wrong[0]]}: "
            "weights must be finite numbers, and not negative"
        )
    if not weights.any():
        raise ValueError("sample_weight is zero for every row, so there is nothing to cluster")
    return weights


def as_row_counts(weights: Floats) -> Floats:
    """Weights that average less than 1 are shares, and are scaled so that a row is still a row."""
    return weights / min(1, weights[weights > 0].mean())
