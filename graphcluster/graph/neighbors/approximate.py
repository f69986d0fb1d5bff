"""Nearly the nearest neighbours of many wide points: through buckets, and principal components."""

import numpy as np

from graphcluster.graph.neighbors.exact import (
    Batch,
    KDTree,
    ProductScan,
    exact_method,
    measure_candidates,
    pruning_tree,
)
from graphcluster.support.arrays import Floats, Ints, block_rows, members
from graphcluster.support.runtime import map_blocks, single_threaded_blas

WIDE_COLUMNS = 200
_FEWEST_CELLS = 250_000  # with fewer, an exact search is as quick
_BUCKET_ROWS = 400
_BUCKETS_PER_QUERY = 8
_COMPONENTS = 64
_SPARE_CANDIDATES = 4
_SAMPLE_ROWS = 3000
_ITERATIONS = 2


class Buckets:
    """An inverted file: a query is compared with the few buckets whose centres are nearest.

    The answer to a query does not depend on the others in its batch.

    Attributes:
        order: the points, bucket by bucket. Queries in this order visit few buckets at a time.
    """

    def __init__(self, points: Floats, bucket_size: int, manhattan: bool) -> None:
        # Buckets around means are far more even than buckets around single points.
        seeded = _divide(points, points[::bucket_size].copy(), manhattan)
        centers = np.array([points[rows].mean(axis=0) for rows in seeded if len(rows)])
        residents = _divide(points, centers, manhattan)
        used = [bucket for bucket, rows in enumerate(residents) if len(rows)]
        self._centers = exact_method(centers[used], np.arange(len(used)), manhattan)
        self._buckets = map_blocks(
            lambda span: exact_method(points, residents[used[span.start]], manhattan), len(used), 1
        )
        self.order = np.concatenate(residents)

    def search(self, batch: Batch, rows: Ints) -> None:
        """Improve the lists of the queries at `rows`."""
        nearest = Batch.of(batch.queries, min(_BUCKETS_PER_QUERY, len(self._buckets)))
        self._centers.search(nearest, rows)
        # What a query finds in its own bucket rules out most points of the others.
        for visits in nearest.found[rows, :1], nearest.found[rows, 1:]:
            for bucket, places in zip(self._buckets, members(visits.ravel()), strict=False):
                if len(places):
                    bucket.search(batch, rows[places // visits.shape[1]])


class Projection:
    """Finds candidates in a few principal components, and measures them in full."""

    def __init__(self, points: Floats, bucket_size: int) -> None:
        sample = points[:: 1 + len(points) // _SAMPLE_ROWS]
        self._points, self._center = points, np.median(sample[::10], axis=0)
        sample = sample - self._center
        # An outlier must not take a component for itself.
        lengths = np.linalg.norm(sample, axis=1, keepdims=True)
        sample /= np.maximum(lengths, np.median(lengths) or 1.0)
        self._axes = np.random.default_rng(0).normal(size=(points.shape[1], _COMPONENTS))
        with single_threaded_blas:
            for _ in range(_ITERATIONS):  # randomised subspace iteration
                self._axes = np.linalg.qr(sample.T @ (sample @ self._axes))[0]
            blocks = map_blocks(
                lambda span: self._of(points[span]), len(points), block_rows(points)
            )
        self._method = Buckets(np.vstack(blocks), bucket_size, manhattan=False)
        self.order = self._method.order

    def _of(self, rows: Floats) -> Floats:
        """The last column is the length of the rest, which sets a small far group apart."""
        rows = rows - self._center
        along = rows @ self._axes
        rest = np.einsum("ij,ij->i", rows, rows) - np.einsum("ij,ij->i", along, along)
        return np.column_stack((along, np.sqrt(rest.clip(0))))

    def search(self, batch: Batch, rows: Ints) -> None:
        """Fill the lists of all the queries."""
        count = 2 * batch.found.shape[1] + _SPARE_CANDIDATES
        candidates = Batch.of(self._of(batch.queries), count, (batch.groups, batch.skip))
        self._method.search(candidates, rows)
        measure_candidates(self._points, candidates.found, batch)


def dense_method(
    points: Floats, manhattan: bool, bucket_size: int | None
) -> KDTree | ProductScan | Buckets | Projection:
    """With a `bucket_size`, the search is approximate where no tree suits the points."""
    points, everyone = np.ascontiguousarray(points), np.arange(len(points))
    if bucket_size is None or points.size < _FEWEST_CELLS:
        return exact_method(points, everyone, manhattan)
    if points.shape[1] > WIDE_COLUMNS and not manhattan:
        return Projection(points, bucket_size)
    return pruning_tree(points, everyone, manhattan) or Buckets(points, bucket_size, manhattan)


def usual_bucket_size(n_points: int) -> int:
    """The `bucket_size` for a search from every point."""
    return max(_BUCKET_ROWS, int(n_points**0.5))


def _divide(points: Floats, centers: Floats, manhattan: bool) -> list[Ints]:
    method = exact_method(centers, np.arange(len(centers)), manhattan)
    batch = Batch.of(points, 1)
    rows = batch.rows
    with single_threaded_blas:
        map_blocks(lambda span: method.search(batch, rows[span]), len(rows), 4096)
    return members(batch.found[:, 0])
