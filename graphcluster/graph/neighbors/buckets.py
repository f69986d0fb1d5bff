"""Nearest neighbours of wide points, by an inverted file: a query meets only some buckets.

The answer to a query does not depend on the others in its batch.
"""

import numpy as np

from graphcluster.graph.neighbors.batch import Batch
from graphcluster.graph.neighbors.exact import exact_method
from graphcluster.support.arrays import Floats, Ints, members
from graphcluster.support.runtime import kernel, map_blocks, single_threaded_blas

_BUCKETS_PER_QUERY = 8
_SLACK = 1e-6  # relative; it keeps rounding from ruling out a bucket that holds a tie


class Buckets:
    """Groups of nearby points, each with a search of its own.

    Attributes:
        order: the points, bucket by bucket. Queries in this order visit few buckets at a time.
    """

    def __init__(self, points: Floats, bucket_size: int, manhattan: bool) -> None:
        # Buckets around means are far more even than buckets around single points.
        seeded = _divide(points, points[::bucket_size].copy(), manhattan)
        centers = np.array([points[rows].mean(axis=0) for rows in seeded if len(rows)])
        residents = _divide(points, centers, manhattan)
        used = [bucket for bucket, rows in enumerate(residents) if len(rows)]
        self._centers, self._residents = centers[used], [residents[bucket] for bucket in used]
        self._buckets = map_blocks(
            lambda span: exact_method(points, self._residents[span.start], manhattan), len(used), 1
        )
        self.order = np.concatenate(residents)

    def _visit(self, batch: Batch, rows: Ints, visits: Ints) -> None:
        """Search, for each query at `rows`, the buckets in its line of `visits`."""
        for bucket, places in zip(self._buckets, members(visits.ravel()), strict=False):
            if len(places):
                bucket.search(batch, rows[places // visits.shape[1]])


class NearestBuckets(Buckets):
    """Approximate: a query is compared with the few buckets whose centres are nearest."""

    def __init__(self, points: Floats, bucket_size: int, manhattan: bool) -> None:
        super().__init__(points, bucket_size, manhattan)
        self._center_search = exact_method(self._centers, np.arange(len(self._buckets)), manhattan)

    def search(self, batch: Batch, rows: Ints) -> None:
        """Improve the lists of the queries at `rows`."""
        buckets = Batch.of(batch.queries, min(_BUCKETS_PER_QUERY, len(self._buckets)))
        self._center_search.search(buckets, rows)
        # What a query finds in its own bucket rules out most points of the others.
        self._visit(batch, rows, buckets.found[rows, :1])
        self._visit(batch, rows, buckets.found[rows, 1:])


class BucketsInReach(Buckets):
    """Exact, for Euclidean distances: a query passes over the buckets that are too far to matter.

    A bucket lies behind the plane through its foremost point, as seen from another bucket's centre.
    It is therefore no nearer to a query than that plane is.
    """

    def __init__(self, points: Floats, bucket_size: int) -> None:
        super().__init__(points, bucket_size, manhattan=False)
        self._columns, buckets = self._centers.T.copy(), np.arange(len(self._buckets))
        self._spans = np.sqrt(_squares(self._centers, buckets, self._columns) + 1e-300)
        self._planes = np.empty_like(self._spans)
        for bucket, rows in enumerate(self._residents):
            squares = _squares(points, rows, self._columns)
            self._planes[:, bucket] = (squares - (1 + _SLACK) * squares[:, [bucket]]).min(axis=0)

    def search(self, batch: Batch, rows: Ints) -> None:
        """Improve the lists of the queries at `rows`."""
        squares = _squares(batch.queries, rows, self._columns)
        homes = squares.argmin(axis=1)
        self._visit(batch, rows, homes[:, None])
        gaps = _gaps(squares, homes, self._planes, self._spans)
        for bucket, bucket_gaps in zip(self._buckets, gaps, strict=True):
            if len(near := _in_reach(bucket_gaps, rows, batch.costs)):
                bucket.search(batch, near)


def _divide(points: Floats, centers: Floats, manhattan: bool) -> list[Ints]:
    method = exact_method(centers, np.arange(len(centers)), manhattan)
    batch = Batch.of(points, 1)
    rows = batch.rows
    with single_threaded_blas:
        map_blocks(lambda span: method.search(batch, rows[span]), len(rows), 4096)
    return members(batch.found[:, 0])


@kernel
def _squares(points: Floats, rows: Ints, columns: Floats) -> Floats:
    """The squared distance from each point at `rows` to each centre, given by its `columns`."""
    squares = np.zeros((len(rows), columns.shape[1]))
    for turn in range(len(rows)):
        for column in range(len(columns)):
            value = points[rows[turn], column]
            for bucket in range(columns.shape[1]):  # this runs on vectors
                squares[turn, bucket] += (value - columns[column, bucket]) ** 2
    return squares


@kernel
def _gaps(squares: Floats, homes: Ints, planes: Floats, spans: Floats) -> Floats:
    """By bucket and query, a lower bound on the squared distance; NaN for the bucket already seen.

    A plane is where the squared distances from two centres differ by a given amount.
    """
    gaps = np.empty((squares.shape[1], len(homes)))
    for turn in range(len(homes)):
        home = homes[turn]
        for bucket in range(len(gaps)):
            place = (1 + _SLACK) * squares[turn, home] - squares[turn, bucket]
            gap = (planes[home, bucket] - place) / (2 * spans[home, bucket])
            gaps[bucket, turn] = (1 - _SLACK) * gap * gap if 0 < gap < np.inf else 0.0
        gaps[home, turn] = np.nan
    return gaps


@kernel
def _in_reach(gaps: Floats, rows: Ints, costs: Floats) -> Ints:
    near, count = np.empty(len(rows), np.int64), 0
    for turn in range(len(rows)):
        near[count] = rows[turn]
        count += gaps[turn] <= costs[rows[turn], -1]
    return near[:count]
