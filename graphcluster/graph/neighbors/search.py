"""Choosing a search method, and running it over blocks of queries."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from graphcluster.graph.neighbors.approximate import WIDE_COLUMNS, dense_method, usual_bucket_size
from graphcluster.graph.neighbors.exact import Batch, KDTree, ProductScan
from graphcluster.graph.neighbors.sparse import InvertedIndex
from graphcluster.support.arrays import Floats, Ints, Mask, Matrix, block_rows, is_sparse
from graphcluster.support.runtime import map_blocks, single_threaded_blas

T = TypeVar("T")

_EXACT_ROWS = 40_000


class Neighbors(NamedTuple):
    """One row per query, nearest first. A missing neighbour is -1, at infinite distance."""

    indices: Ints
    distances: Floats

    @classmethod
    def none(cls, n_queries: int, k: int) -> "Neighbors":
        return cls(np.full((n_queries, k), -1), np.full((n_queries, k), np.inf))


class Index:
    """Finds the nearest of `points`, dense or sparse."""

    def __init__(self, points: Matrix, manhattan: bool, bucket_size: int | None = None) -> None:
        """With a `bucket_size`, the search is approximate where no tree suits the points."""
        self.points, self._manhattan = points, manhattan
        self._method = (
            InvertedIndex(points, manhattan)
            if is_sparse(points)
            else dense_method(points, manhattan, bucket_size)
        )
        self.is_exact = isinstance(self._method, KDTree | ProductScan)

    def nearest(
        self, queries: Matrix, k: int, groups: tuple[Ints, Ints] | None = None
    ) -> Neighbors:
        """The k nearest points of each query, in this thread.

        `groups` labels the points and the queries; a query passes over its own group.
        """
        batch = Batch.of(queries, k, groups)
        with single_threaded_blas:
            self._method.search(batch, batch.rows)
        return Neighbors(batch.found, batch.costs if self._manhattan else np.sqrt(batch.costs))

    def in_blocks(self, work: Callable[[slice], T], n_queries: int) -> list[T]:
        """Call `work`, which searches, on slices of the queries in threads.

        Buckets need enough queries to visit each one. An even number of blocks suits two threads.
        """
        most = block_rows(self.points) if self.is_exact else max(block_rows(self.points), 4096)
        n_blocks = 2 * -(-n_queries // (2 * most)) if n_queries > 500 else 1
        with single_threaded_blas:
            return map_blocks(work, n_queries, -(-n_queries // n_blocks) or 1)

    def nearest_others(
        self, k: int, groups: Ints | None = None, only: Mask | None = None
    ) -> Neighbors:
        """As the function of that name."""
        order, found = self._method.order, Neighbors.none(self.points.shape[0], k)
        groups = np.arange(len(order)) if groups is None else groups
        order = order if only is None else order[only[order]]

        def search(span: slice) -> None:
            rows = order[span]
            near = self.nearest(self.points[rows], k, (groups, groups[rows]))
            found.indices[rows], found.distances[rows] = near

        self.in_blocks(search, len(order))
        return found


def nearest_others(
    points: Matrix,
    k: int,
    manhattan: bool = False,
    groups: Ints | None = None,
    only: Mask | None = None,
) -> Neighbors:
    """Each point's k nearest outside its own group; by default, every point is its own group.

    With `only`, the lists of all other points are left empty.
    """
    n_points, n_columns = points.shape
    if groups is None and n_points > _EXACT_ROWS:
        return Index(points, manhattan, usual_bucket_size(n_points)).nearest_others(k, None, only)
    if manhattan or is_sparse(points) or n_columns <= WIDE_COLUMNS or only is not None:
        return Index(points, manhattan).nearest_others(k, groups, only)
    groups = np.arange(n_points) if groups is None else groups
    batch = Batch.of(np.ascontiguousarray(points), k, (groups, groups))
    with single_threaded_blas:
        ProductScan(batch.queries, batch.rows).search_own(batch)
    return Neighbors(batch.found, np.sqrt(batch.costs))
