"""Choosing the search for dense points."""

import numpy as np

from graphcluster.neighbors.cells import CellsInReach, NearestCells
from graphcluster.neighbors.exact import (
    PRUNING_COLUMNS,
    KDTree,
    ManhattanScan,
    ProductScan,
    exact_method,
    pruning_tree,
)
from graphcluster.support.arrays import Floats

DenseMethod = KDTree | NearestCells | CellsInReach | ProductScan | ManhattanScan

_CELL_ROWS = 400
_EXACT_CELL_ROWS, _FEWEST_CELLS, _MOST_CELLS = 640, 6, 64


def dense_method(points: Floats, manhattan: bool, cell_size: int | None) -> DenseMethod:
    """With a `cell_size`, the search is approximate where no tree suits the points."""
    (n_points, n_columns), everyone = points.shape, np.arange(len(points))
    can_prune = n_points >= _FEWEST_CELLS * _EXACT_CELL_ROWS and n_columns <= PRUNING_COLUMNS
    if cell_size is None and (manhattan or not can_prune):
        return exact_method(points, everyone, manhattan)
    if tree := pruning_tree(points, everyone, manhattan):
        return tree
    if cell_size is None:
        return CellsInReach(points, max(_EXACT_CELL_ROWS, n_points // _MOST_CELLS))
    return NearestCells(points, cell_size, manhattan)


def usual_cell_size(n_points: int) -> int:
    """The `cell_size` for a search from every point."""
    return max(_CELL_ROWS, int(n_points**0.5))
