"""Choosing a search method, and running it over blocks of queries."""

import threading
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from graphcluster.arrays import Floats, Ints, Matrix, is_sparse, members
from graphcluster.neighbors.exact import KDTree, ProductScan, offer_all
from graphcluster.neighbors.sparse import InvertedIndex
from graphcluster.runtime import map_blocks, single_threaded_blas

TREE_COLUMNS = 4  # up to here, a tree is always the fastest
_TRIAL_COLUMNS = 64
_TREE_SHARE = 0.04  # a tree pays about 25 times what a matrix product does for each point
_EXACT_ROWS = 40_000
_CELL_ROWS = 400
_CELLS_PER_ROW = 8


class Neighbors(NamedTuple):
    """One row per query, nearest first. A missing neighbour is -1, at infinite distance."""

    indices: Ints
    distances: Floats

    @classmethod
    def none(cls, n_queries: int, k: int) -> "Neighbors":
        return cls(np.full((n_queries, k), -1), np.full((n_queries, k), np.inf))


class Index:
    """Finds the nearest of `points`, dense or sparse."""

    def __init__(self, points: Matrix, manhattan: bool = False) -> None:
        self._method = _fastest_method(points, manhattan)
        self._no_groups = np.zeros(points.shape[0], np.int64)

    def nearest(
        self,
        queries: Matrix,
        k: int,
        groups: tuple[Ints, Ints] | None = None,
        within: Floats | None = None,
    ) -> Neighbors:
        """The k nearest points of each query, in this thread.

        `groups` labels the points and the queries; a query passes over its own group. It may
        also pass over points beyond its distance in `within`.
        """
        result = Neighbors.none(queries.shape[0], k)
        if within is not None:
            result.distances[:] = within[:, None] * (1 + 1e-6)
        own, skip = groups or (self._no_groups, np.ones(queries.shape[0], np.int64))
        with single_threaded_blas if isinstance(self._method, ProductScan) else nullcontext():
            for start in range(0, queries.shape[0], self._method.block):
                rows = slice(start, start + self._method.block)
                outputs = result.indices[rows], result.distances[rows]
                self._method.search(queries[rows], own, skip[rows], *outputs)
        return result


def _fastest_method(points: Matrix, manhattan: bool) -> KDTree | ProductScan | InvertedIndex:
    """The dense methods give the same answers. A tree wins if the points lie near a surface."""
    if is_sparse(points):
        return InvertedIndex(points, manhattan)
    if manhattan or points.shape[1] <= TREE_COLUMNS:
        return KDTree(points, manhattan)
    if points.shape[1] <= _TRIAL_COLUMNS and len(points) > 1000:
        tree = KDTree(points, manhattan)
        if tree.share_visited() < _TREE_SHARE:
            return tree
    return ProductScan(points)


def nearest_others(
    points: Matrix, k: int, manhattan: bool = False, groups: Ints | None = None
) -> Neighbors:
    """Each point's k nearest outside its own group; by default, every point is its own group."""
    n_points, n_columns = points.shape
    if groups is None:
        if n_points > _EXACT_ROWS and not (is_sparse(points) or n_columns <= TREE_COLUMNS):
            return _approximate_others(points, k, manhattan)
        groups = np.arange(n_points)
    index, result = Index(points, manhattan), Neighbors.none(n_points, k)

    def search(rows: slice) -> None:
        found = index.nearest(points[rows], k, (groups, groups[rows]))
        result.indices[rows], result.distances[rows] = found

    map_blocks(search, n_points, 1024)
    return result


def _approximate_others(points: Floats, k: int, manhattan: bool) -> Neighbors:
    """Divide the points into cells, and compare each only with the cells nearest to it."""
    n_points = len(points)

    def nearest_cells(centers: Floats, count: int) -> Ints:
        index = Index(centers, manhattan)
        blocks = map_blocks(lambda rows: index.nearest(points[rows], count).indices, n_points, 4096)
        return np.concatenate(blocks)

    # Cells around means are far more even than cells around single points.
    seeded = nearest_cells(points[:: max(_CELL_ROWS, int(n_points**0.5))].copy(), 1)[:, 0]
    centers = np.array([points[rows].mean(axis=0) for rows in members(seeded) if len(rows)])
    cells = nearest_cells(centers, min(_CELLS_PER_ROW, len(centers)))
    residents, visits = members(cells[:, 0]), members(cells.ravel())
    result, lock = Neighbors.none(n_points, k), threading.Lock()

    def search(span: slice) -> None:
        inside, visitors = residents[span.start], visits[span.start] // cells.shape[1]
        if len(inside):
            index = Index(points[inside], manhattan)
            found = index.nearest(
                points[visitors], k, (inside, visitors), result.distances[visitors, -1]
            )
            with lock:
                offer_all(*result, visitors, np.append(inside, -1)[found.indices], found.distances)

    map_blocks(search, len(residents), 1)
    return result
