"""The caller's data, with the ids and column names that results report in."""

from __future__ import annotations

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphcluster.inputs.checks import describe_cell
from graphcluster.support.arrays import Floats, Ints, Matrix, is_sparse

MATRIX_METRICS = ("precomputed", "adjacency")
# `knn_graph` sets this graph attribute, which says that the nodes' "spacing" is its own.
DIMENSION_KEY = "graphcluster_dimension"


class Edges(NamedTuple):
    """Arcs between row numbers. The weights of all arcs between two rows add up."""

    tails: Ints
    heads: Ints
    weights: Floats


@dataclass(frozen=True, eq=False)
class Source:
    """Points, a matrix, or a graph as `network` or `arcs` or both. None is ever changed."""

    ids: Sequence[Any]
    points: Matrix | None = None
    columns: Sequence[Any] | None = None
    matrix: Matrix | None = None  # distances or similarities between the rows
    network: Any = None
    weight: str | None = "weight"
    arcs: Edges | None = None  # already checked, as a file gave them

    @classmethod
    def of(cls, data: Any, metric: str, weight: str | None = "weight") -> Source:
        if isinstance(data, Source):
            return data
        if hasattr(data, "adjacency") and hasattr(data, "is_multigraph"):
            if callable(weight) or not isinstance(weight, Hashable):
                raise ValueError(f"weight={weight!r} is not valid: name an edge attribute, or None")
            if len(data) == 0:
                raise ValueError("the graph has 0 nodes, so there is nothing to cluster")
            return cls(list(data), network=data, weight=weight)
        is_frame = hasattr(data, "columns") and hasattr(data, "index")
        if is_frame and metric in MATRIX_METRICS:
            data = _aligned(data)
        table = as_matrix(data)
        ids = data.index if is_frame else range(table.shape[0])
        if metric not in MATRIX_METRICS:
            return cls(ids, points=table, columns=column_names(data))
        if table.shape[0] != table.shape[1]:
            raise ValueError(f"metric={metric!r} needs a square matrix, got shape {table.shape}")
        return cls(ids, matrix=table)

    @property
    def data(self) -> Any:
        return next(x for x in (self.points, self.matrix, self.network, self.arcs) if x is not None)


def _aligned(frame: Any) -> Any:
    """A pivot table may list the same names in another order across than down."""
    same_names = frame.index.is_unique and set(frame.columns) == set(frame.index)
    return frame if frame.columns.equals(frame.index) or not same_names else frame[frame.index]


def column_names(data: Any) -> list[Any] | None:
    return list(data.columns) if hasattr(data, "columns") else None


def as_matrix(data: Any) -> Matrix:
    """A numeric 2-D array, without a copy where possible, or a CSR array of floats."""
    if isinstance(data, str | bytes | os.PathLike):
        raise ValueError(
            f"data={data!r} is not data: pass an array, a DataFrame, a sparse matrix or a "
            "NetworkX graph (graphcluster.read_graph reads graph files)"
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
    if table.ndim != 2:
        hint = "; for one column, use reshape(-1, 1)" if table.ndim == 1 else ""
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
        table = _to_numbers(table, column_names(data))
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


def as_new_rows(data: Any, fitted: Source) -> Matrix:
    """Rows to predict, with the columns and storage of the `fitted` points."""
    assert fitted.points is not None
    names, known = column_names(data), fitted.columns
    if names is not None and known is not None and names != list(known):
        if missing := [name for name in known if name not in names]:
            raise ValueError(f"the new rows lack the fitted column {missing[0]!r}")
        data = data[list(known)]
    rows = as_matrix(data)
    if rows.shape[1] != fitted.points.shape[1]:
        raise ValueError(
            f"the new rows have {rows.shape[1]} columns, "
            f"but the fitted rows have {fitted.points.shape[1]}"
        )
    if is_sparse(fitted.points):
        from scipy.sparse import csr_array

        return csr_array(rows, dtype=np.float64)
    return rows.toarray() if is_sparse(rows) else rows
