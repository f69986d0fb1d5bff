"""Rows to predict: from the caller's terms to points like the fitted ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphcluster.data.inputs.arrays import as_matrix, check_points
from graphcluster.data.inputs.dispatch import expression, gene_names, is_anndata, is_table
from graphcluster.data.inputs.source import PointSource, TableSource
from graphcluster.data.tables.columns import UNSEEN
from graphcluster.support.arrays import Matrix, is_sparse


@dataclass(frozen=True, eq=False)
class RowJob:
    """Labels or strengths for new rows. It holds no fitted rows, as it goes to Dask's workers."""

    work: Callable[[Matrix], np.ndarray]  # on points
    fitted: PointSource  # without its rows
    metric: str
    dtype: Any
    discounts_gaps: bool = False  # whether a row with few known cells gets a lower value

    def __call__(self, rows: Any) -> np.ndarray:
        cells = as_fitted(rows, fitted := self.fitted)
        check_points(points := fitted.as_points(cells), self.metric, fitted.point_names)
        values = self.work(points)
        preparation = fitted.table.preparation if isinstance(fitted, TableSource) else None
        if self.discounts_gaps and preparation and (weights := preparation.weights).any():
            # A row counts fully if its known cells carry half of the columns' weight.
            is_known = ~np.isnan(cells) & ((cells != UNSEEN) | (preparation.n_levels == 0))
            return values * np.minimum(2 * (is_known @ weights) / weights.sum(), 1)
        return values


def as_new_rows(data: Any, fitted: PointSource) -> Matrix:
    """Rows to predict, with the columns and storage of the `fitted` points."""
    return fitted.as_points(as_fitted(data, fitted))


def places_among(names: Sequence[Any], fitted: Sequence[Any]) -> list[int] | slice:
    """Where each of the `fitted` columns stands among those of the new rows."""
    if list(names) == list(fitted):
        return slice(None)
    places, wanted = {name: place for place, name in enumerate(names)}, set(fitted)
    if absent := [name for name in fitted if name not in places]:
        raise ValueError(f"the new rows lack the fitted column {absent[0]!r}")
    if not sum(name in wanted for name in names) == len(wanted) == len(fitted):
        raise ValueError("some columns share a name, so they cannot be matched: rename them")
    return [places[name] for name in fitted]


def as_fitted(data: Any, fitted: PointSource) -> Matrix:
    """Coordinates, or a table's cells. Columns are matched by name if both sides have names."""
    names, table = fitted.columns, fitted.table if isinstance(fitted, TableSource) else None
    if is_anndata(data):
        data = _from_anndata(data, names)
    if table is None and not is_table(data):
        return _like(as_matrix(data), fitted.points)
    import pandas as pd

    from graphcluster.data.tables.cells import encode
    from graphcluster.data.tables.frames import as_frame

    if is_table(data):
        frame = as_frame(data)
        frame = frame if names is None else frame.iloc[:, places_among(frame.columns, names)]
    else:
        rows = data.toarray() if is_sparse(data) else data
        frame = pd.DataFrame(rows if _is_mixed(rows) else as_matrix(rows), copy=False)
        if table and frame.shape[1] == len(table.columns) > len(table.used):
            frame = frame.loc[:, [column.is_used for column in table.columns]]
    if table is None:
        return _like(as_matrix(frame, list(frame.columns)), fitted.points)
    _check_width(frame.shape[1], len(table.used))
    if not len(frame):
        raise ValueError("data has 0 rows, so there is nothing to label")
    return encode(frame.set_axis(pd.Index(names, tupleize_cols=False), axis=1), table.used)


def _from_anndata(cells: Any, names: Sequence[Any] | None) -> Matrix:
    genes, has_components = gene_names(cells), "X_pca" in cells.obsm
    if names and genes and not (has_components and set(genes).isdisjoint(names)):
        return expression(cells)[:, places_among(genes, names)]
    return as_matrix(cells.obsm["X_pca"]) if has_components else expression(cells)


def _like(rows: Matrix, points: Matrix) -> Matrix:
    _check_width(rows.shape[1], points.shape[1])
    if is_sparse(points):
        from scipy.sparse import csr_array

        return csr_array(rows, dtype=np.float64).sorted_indices()
    return rows.toarray() if is_sparse(rows) else rows


def _check_width(new: int, fitted: int) -> None:
    if new != fitted:
        raise ValueError(f"the new rows have {new} columns, but the fitted rows have {fitted}")


def _is_mixed(rows: Any) -> bool:
    """Whether it is rows of Python objects, among which may be categories."""
    if isinstance(rows, np.ndarray):
        return rows.dtype.kind in "OU" and rows.ndim == 2
    return isinstance(rows, list) and all(isinstance(row, list | tuple) for row in rows)
