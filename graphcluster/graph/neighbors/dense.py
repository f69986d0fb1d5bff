"""Choosing the search for dense points."""

import numpy as np

from graphcluster.graph.neighbors.buckets import BucketsInReach, NearestBuckets
from graphcluster.graph.neighbors.exact import (
    PRUNING_COLUMNS,
    KDTree,
    ManhattanScan,
    ProductScan,
    exact_method,
    pruning_tree,
)
from graphcluster.support.arrays import Floats

DenseMethod = KDTree | NearestBuckets | BucketsInReach | ProductScan | ManhattanScan

_BUCKET_ROWS = 400
_EXACT_BUCKET_ROWS, _FEWEST_BUCKETS, _MOST_BUCKETS = 640, 6, 64


def dense_method(points: Floats, manhattan: bool, bucket_size: int | None) -> DenseMethod:
    """With a `bucket_size`, the search is approximate where no tree suits the points."""
    (n_points, n_columns), everyone = points.shape, np.arange(len(points))
    can_prune = n_points >= _FEWEST_BUCKETS * _EXACT_BUCKET_ROWS and n_columns <= PRUNING_COLUMNS
    if bucket_size is None and (manhattan or not can_prune):
        return exact_method(points, everyone, manhattan)
    if tree := pruning_tree(points, everyone, manhattan):
        return tree
    if bucket_size is None:
        return BucketsInReach(points, max(_EXACT_BUCKET_ROWS, n_points // _MOST_BUCKETS))
    return NearestBuckets(points, bucket_size, manhattan)


def usual_bucket_size(n_points: int) -> int:
    """The `bucket_size` for a search from every point."""
    return max(_BUCKET_ROWS, int(n_points**0.5))
