"""Rows to predict: from the caller's terms to points like the fitted ones."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphcluster.inputs.arrays import as_matrix, column_names
from graphcluster.inputs.checks import check_points
from graphcluster.inputs.dispatch import anndata_matrix, is_anndata, is_table
from graphcluster.inputs.source import Source
from graphcluster.support.arrays import Floats, Matrix, is_sparse
from graphcluster.tables.columns import UNSEEN


@dataclass(frozen=True, eq=False)
class RowJob:
    """Labels or strengths for new rows. It holds no fitted rows, as it goes to Dask's workers."""

    work: Callable[[Matrix], np.ndarray]  # on points
    fitted: Source
    metric: str
    dtype: Any
    discounts_gaps: bool = False  # whether a row with few known cells gets a lower value

    @classmethod
    def of(
        cls,
        work: Callable[[Matrix], np.ndarray],
        source: Source,
        metric: str,
        dtype: Any,
        discounts_gaps: bool = False,
    ) -> RowJob:
        table, points = source.table, source.points
        points = points[:0] if is_sparse(points) else np.empty((0, points.shape[1]))
        fitted = Source((), points, source.columns, table=table and table.without_rows())
        return cls(work, fitted, metric, dtype, discounts_gaps)

    def __call__(self, rows: Any) -> np.ndarray:
        points = as_new_rows(rows, self.fitted)
        check_points(points, self.metric, self.fitted.point_names)
        values = self.work(points)
        return values * _completeness(rows, self.fitted) if self.discounts_gaps else values


def as_new_rows(data: Any, fitted: Source) -> Matrix:
    """Rows to predict, with the columns and storage of the `fitted` points."""
    assert fitted.points is not None
    data = anndata_matrix(data, "euclidean") if is_anndata(data) else data
    if fitted.table is not None:
        from graphcluster.inputs.frames import new_cells

        return fitted.table.points(new_cells(data, fitted.table))
    if is_table(data):
        from graphcluster.inputs.frames import as_frame, select

        data = as_frame(data)
        data = data if fitted.columns is None else select(data, fitted.columns)
    rows = as_matrix(data, column_names(data))
    if rows.shape[1] != fitted.points.shape[1]:
        raise ValueError(
            f"the new rows have {rows.shape[1]} columns, "
            f"but the fitted rows have {fitted.points.shape[1]}"
        )
    if is_sparse(fitted.points):
        from scipy.sparse import csr_array

        return csr_array(rows, dtype=np.float64)
    return rows.toarray() if is_sparse(rows) else rows


def _completeness(data: Any, fitted: Source) -> Floats | float:
    """For each new row, 1 if its known cells carry half of the columns' weight; 0 if none is."""
    if (table := fitted.table) is None or table.preparation is None:
        return 1.0
    from graphcluster.inputs.frames import new_cells

    cells, weights = new_cells(data, table), table.preparation.weights
    is_known = ~np.isnan(cells) & ((cells != UNSEEN) | (table.preparation.n_levels == 0))
    return np.minimum(2 * (is_known @ weights) / weights.sum(), 1) if weights.any() else 1.0
