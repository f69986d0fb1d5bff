"""Rows to predict: from the caller's terms to points like the fitted ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphcluster.data.inputs.arrays import as_index, as_matrix, check_points
from graphcluster.data.inputs.dispatch import cell_points, gene_names, is_anndata, is_table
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
    names = fitted.columns
    if is_anndata(data):
        genes = gene_names(data)
        if names and genes and not ("X_pca" in data.obsm and set(genes).isdisjoint(names)):
            data = cell_points(data, by_gene=True)[:, places_among(genes, names)]
        else:
            data = cell_points(data)
    elif is_table(data):
        from graphcluster.data.tables.frames import as_frame

        data = as_frame(data)
        data = data if names is None else data.iloc[:, places_among(data.columns, names)]
    if isinstance(fitted, TableSource):
        return _as_cells(data, fitted)
    rows = as_matrix(data)
    _check_width(rows.shape[1], fitted.points.shape[1])
    if is_sparse(fitted.points):
        from scipy.sparse import csr_array

        return csr_array(rows, dtype=np.float64).sorted_indices()
    return rows.toarray() if is_sparse(rows) else rows


def _as_cells(rows: Any, fitted: TableSource) -> np.ndarray:
    import pandas as pd

    from graphcluster.data.tables.cells import encode

    if not isinstance(rows, pd.DataFrame):  # rows of Python objects may hold categories
        rows = rows.toarray() if is_sparse(rows) else rows
        is_nested = isinstance(rows, list) and all(isinstance(row, list | tuple) for row in rows)
        is_mixed = isinstance(rows, np.ndarray) and rows.dtype.kind in "OU" and rows.ndim == 2
        rows = pd.DataFrame(rows if is_nested or is_mixed else as_matrix(rows), copy=False)
        if rows.shape[1] == len(fitted.table.columns) > len(fitted.used):
            rows = rows.loc[:, [column.is_used for column in fitted.table.columns]]
    _check_width(rows.shape[1], len(fitted.used))
    if not len(rows):
        raise ValueError("data has 0 rows, so there is nothing to label")
    return encode(rows.set_axis(as_index(fitted.columns), axis=1), fitted.used)


def _check_width(new: int, fitted: int) -> None:
    if new != fitted:
        raise ValueError(f"the new rows have {new} columns, but the fitted rows have {fitted}")
