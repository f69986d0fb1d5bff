"""Choosing a search method, and running it over blocks of queries."""

from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import numpy as np

from graphcluster.graph.neighbors.batch import Batch
from graphcluster.graph.neighbors.buckets import Buckets, NearestBuckets
from graphcluster.graph.neighbors.dense import DenseMethod, dense_method, usual_bucket_size
from graphcluster.graph.neighbors.exact import ProductScan
from graphcluster.graph.neighbors.projection import (
    CANDIDATES_PER_NEIGHBOR,
    WIDE_COLUMNS,
    project,
    squared_distances,
)
from graphcluster.graph.neighbors.sparse import InvertedIndex
from graphcluster.support.arrays import (
    Floats,
    Ints,
    Mask,
    Matrix,
    block_rows,
    is_sparse,
    without_rounding_noise,
)
from graphcluster.support.runtime import map_blocks, single_threaded_blas

_EXACT_ROWS = 40_000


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

    def __init__(self, points: Matrix, manhattan: bool, bucket_size: int | None = None) -> None:
        """With a `bucket_size`, the search is approximate where no tree suits the points."""
        self._manhattan = manhattan
        self._method: InvertedIndex | DenseMethod
        if is_sparse(points):
            self._method = InvertedIndex(points, manhattan)
            self._dense = self._method.sketch.method if self._method.sketch else None
        else:
            self._method = self._dense = dense_method(points, manhattan, bucket_size)
        dense = self._dense
        self.order = dense.order if isinstance(dense, Buckets) else np.arange(points.shape[0])

    @property
    def is_exact(self) -> bool:
        """For dense points, whether the nearest are always found."""
        return not isinstance(self._dense, NearestBuckets)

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
        """How many of these to ask at a time: buckets need enough of them to visit each one."""
        return (
            block_rows(queries)
            if self.is_exact
            else int(np.clip(2 * block_rows(queries), 4096, 16384))
        )

    def threads_apart(self) -> AbstractContextManager[None]:
        """Keeps BLAS to the thread that calls it. Entered around many searches, it is set once."""
        uses_blas = isinstance(self._dense, ProductScan | Buckets)
        return single_threaded_blas if uses_blas else nullcontext()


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
    n_points, bucket_size = points.shape[0], None
    if not is_sparse(points):
        points = np.ascontiguousarray(points)  # another layout would compile every kernel again
    if groups is None:
        groups = np.arange(n_points)
        if n_points > _EXACT_ROWS:
            bucket_size = usual_bucket_size(n_points)
    is_wide = not (manhattan or is_sparse(points)) and points.shape[1] > WIDE_COLUMNS
    is_projected = is_wide and bucket_size is not None
    if is_wide and bucket_size is None and only is None and n_points > 1:
        batch = Batch.of(points, k, (groups, groups))
        with single_threaded_blas:
            ProductScan(points, batch.rows).search_own(batch)
        return Neighbors(batch.found, np.sqrt(batch.costs))
    searched = project(points) if is_projected else points
    index, result = Index(searched, manhattan, bucket_size), Neighbors.none(n_points, k)
    order = index.order if only is None else index.order[only[index.order]]

    def search(span: slice) -> None:
        rows, count = order[span], k * (CANDIDATES_PER_NEIGHBOR if is_projected else 1)
        found = index.nearest(searched[rows], count, (groups, groups[rows]))
        if is_projected:
            squares = squared_distances(points, rows, found.indices)
            best = np.lexsort((found.indices, without_rounding_noise(squares)))[:, :k]
            indices = np.take_along_axis(found.indices, best, axis=1)
            found = Neighbors(indices, np.sqrt(np.take_along_axis(squares, best, axis=1)))
        result.indices[rows], result.distances[rows] = found

    # Blocks of one size, in pairs, keep two threads busy to the end.
    n_blocks = -(-len(order) // (1024 if index.is_exact else 4096))
    block = -(-len(order) // (n_blocks + n_blocks % 2)) if n_blocks > 1 else len(order) or 1
    with index.threads_apart():
        map_blocks(search, len(order), block)
    return result
