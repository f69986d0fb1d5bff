"""Cutting a hierarchy: choosing the merges to undo."""

import numpy as np

from graphcluster.arrays import Ints
from graphcluster.graph.csr import Graph
from graphcluster.hierarchy.tree import Hierarchy
from graphcluster.tune import T


def splits_for_count(
    hierarchy: Hierarchy, n_clusters: int, min_size: int = 1, skip_strays: bool = True
) -> Ints:
    """The last `n_clusters - 1` merges, passing over those that only add a stray group.

    A group that is small beside an average cluster must not take a place while a real border is
    left, but it does come before a line drawn through a large cluster.
    """
    last_first = np.argsort(hierarchy.urgencies, kind="stable")[::-1]
    sides = hierarchy.children[last_first]
    turn = np.zeros(len(hierarchy), np.int64)
    if skip_strays:
        bulk = hierarchy.bulks[sides].min(axis=1, initial=np.inf)
        is_stray = bulk <= T.stray * hierarchy.bulks[-1] / n_clusters
        is_real = hierarchy.separations[last_first] > 0
        large = np.flatnonzero(~is_stray)[: n_clusters - 1]
        turn[:] = np.where(is_stray, np.where(is_real, 1, 3), 2)
        turn[large[large <= large[is_real[large]].max(initial=-1)]] = 0
    turn[hierarchy.sizes[sides].min(axis=1, initial=2**62) < min_size] = 4
    return last_first[np.argsort(turn, kind="stable")[: n_clusters - 1]]


def splits_for_best_level(hierarchy: Hierarchy, min_size: int = 1, most: int | None = None) -> Ints:
    """The merges above the best rated level, less those with a side under `min_size`.

    `most` limits the level's number of clusters, where the ratings allow so few.
    """
    levels = _best_levels(hierarchy)
    if most is not None:
        coarsest = np.flatnonzero(np.isfinite(hierarchy.ratings))[-1]
        levels = levels[levels >= min(hierarchy.n_leaves - most, coarsest)]
    splits = np.arange(levels[0], len(hierarchy))
    return splits[
        hierarchy.sizes[hierarchy.children[splits]].min(axis=1, initial=2**62) >= min_size
    ]


def ranked_counts(hierarchy: Hierarchy) -> list[int]:
    """Cluster counts from the best rated on, peaks of the rating before their slopes."""
    levels = _best_levels(hierarchy)
    ratings = np.pad(hierarchy.ratings, 1, constant_values=-np.inf)
    is_peak = (ratings[1:-1] >= ratings[:-2]) & (ratings[1:-1] >= ratings[2:])
    near_best = levels[:12]
    ranked = near_best[np.argsort(~is_peak[near_best], kind="stable")]
    return (hierarchy.n_leaves - ranked[np.isfinite(hierarchy.ratings[ranked])]).tolist()


def _best_levels(hierarchy: Hierarchy) -> Ints:
    """Levels by falling rating; of two alike, the one with fewer clusters first."""
    return np.argsort(hierarchy.ratings.round(12), kind="stable")[::-1]


def label_leaves(hierarchy: Hierarchy, splits: Ints) -> Ints:
    """The cluster of each sub-cluster once `splits` are undone.

    The contacts form a tree over the sub-clusters, so any set of merges can be undone, and a
    stray group stays with the cluster that it touches.
    """
    kept = np.delete(hierarchy.contacts, splits, axis=0)
    return Graph.from_edges(
        hierarchy.n_leaves, kept[:, 0], kept[:, 1], np.ones(len(kept))
    ).components()
