"""Refusing coordinates that cannot be placed, and naming the cell at fault."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphcluster.support.arrays import Matrix, is_sparse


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
