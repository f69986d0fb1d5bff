"""Choosing a search method, and running it over blocks of queries."""

from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import numpy as np

from graphcluster.neighbors.batch import Batch
from graphcluster.neighbors.cells import Cells, CellsInReach, NearestCells
from graphcluster.neighbors.exact import PRUNING_COLUMNS, KDTree, ProductScan, pruning_tree
from graphcluster.neighbors.sparse import InvertedIndex
from graphcluster.support.arrays import Floats, Ints, Matrix, block_rows, is_sparse
from graphcluster.support.runtime import map_blocks, single_threaded_blas

_EXACT_ROWS = 40_000
_CELL_ROWS = 400
_EXACT_CELL_ROWS, _FEWEST_CELLS, _MOST_CELLS = 640, 6, 64


class Neighbors(NamedTuple):
    """One row per query, nearest first. A missing neighbour is -1, at infinite distance."""

    indices: Ints
    distances: Floats

    @classmethod
    def none(cls, n_queries: int, k: int) -> "Neighbors":
        return cls(np.full((n_queries, k), -1), np.full((n_queries, k), np.inf))


class Index:
    """Finds the nearest of `points`, dense or sparse.

    Attributes:
        order: an order of the points in which they are quick to search for.
    """

    def __init__(self, points: Matrix, manhattan: bool, cell_size: int | None = None) -> None:
        """With a `cell_size`, the search is approximate where no tree suits the points."""
        method = _choose_method(points, manhattan, cell_size)
        self._manhattan, self._method = manhattan, method
        self.order = method.order if isinstance(method, Cells) else np.arange(points.shape[0])

    @property
    def is_exact(self) -> bool:
        return not isinstance(self._method, NearestCells)

    def nearest(
        self, queries: Matrix, k: int, groups: tuple[Ints, Ints] | None = None
    ) -> Neighbors:
        """The k nearest points of each query, in this thread.

        `groups` labels the points and the queries; a query passes over its own group.
        """
        batch = Batch.of(queries, k, groups)
        with self.threads_apart():
            self._method.search(batch, batch.rows)
        return Neighbors(batch.found, batch.costs if self._manhattan else np.sqrt(batch.costs))

    def block_rows(self, queries: Matrix) -> int:
        """How many of these to ask at a time: cells need enough of them to visit each one."""
        return block_rows(queries) if self.is_exact else min(2 * block_rows(queries), 16384)

    def threads_apart(self) -> AbstractContextManager[None]:
        """Keeps BLAS to the thread that calls it. Entered around many searches, it is set once."""
        uses_blas = isinstance(self._method, ProductScan | Cells)
        return single_threaded_blas if uses_blas else nullcontext()


def _choose_method(
    points: Matrix, manhattan: bool, cell_size: int | None
) -> InvertedIndex | KDTree | NearestCells | CellsInReach | ProductScan:
    if is_sparse(points):
        return InvertedIndex(points, manhattan)
    (n_points, n_columns), everyone = points.shape, np.arange(len(points))
    if manhattan and cell_size is None:
        return KDTree(points, everyone, manhattan)
    if tree := pruning_tree(points, everyone, manhattan):
        return tree
    if cell_size is not None:
        return NearestCells(points, cell_size, manhattan)
    if n_points >= _FEWEST_CELLS * _EXACT_CELL_ROWS and n_columns <= PRUNING_COLUMNS:
        return CellsInReach(points, max(_EXACT_CELL_ROWS, n_points // _MOST_CELLS))
    return ProductScan(points, everyone)


def nearest_others(
    points: Matrix, k: int, manhattan: bool = False, groups: Ints | None = None
) -> Neighbors:
    """Each point's k nearest outside its own group; by default, every point is its own group."""
    n_points, cell_size = points.shape[0], None
    if groups is None:
        groups = np.arange(n_points)
        if n_points > _EXACT_ROWS:
            cell_size = max(_CELL_ROWS, int(n_points**0.5))
    index, result = Index(points, manhattan, cell_size), Neighbors.none(n_points, k)

    def search(span: slice) -> None:
        rows = index.order[span]
        found = index.nearest(points[rows], k, (groups, groups[rows]))
        result.indices[rows], result.distances[rows] = found

    with index.threads_apart():
        map_blocks(search, n_points, 1024 if index.is_exact else 4096)
    return result
