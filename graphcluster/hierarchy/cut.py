"""Cutting a hierarchy: choosing the merges to undo."""

from typing import NamedTuple

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.hierarchy.tree import Hierarchy
from graphcluster.support.arrays import Floats, Ints

CERTAIN = 3.0  # the separation beyond which all borders are alike
CLEAR = 1.0  # a separation that even the best line through a single cloud seldom reaches
_STRAY_SHARE = 0.2  # of an average cluster
_BEND_WEIGHT = 5
LIFETIME = "lifetime"  # a detail of each merge: how long the clusters that it leaves last
_LASTING = 0.7  # clusters about twice as close inside as to their nearest neighbours
_SCALE_RATIO = 1.5  # counts closer than this belong to one scale


class Cut(NamedTuple):
    """Clusters, and the merges that were undone to get them."""

    splits: Ints
    labels: Ints  # by site; refining may have moved some out of their branch of the tree


def splits_for_count(
    hierarchy: Hierarchy, n_clusters: int, min_size: int = 1, skip_strays: bool = True
) -> Ints:
    """The `n_clusters - 1` highest ranked merges, passing over those that only add a stray group.

    A group that is small beside an average cluster must not take a place while a real border is
    left, but it does come before a line drawn through a large cluster.
    """
    order = np.argsort(hierarchy.split_ranks, kind="stable")[::-1]
    order = order[np.argsort(smaller_sizes(hierarchy, order) < min_size, kind="stable")]
    chosen, spare = order[: n_clusters - 1], order[n_clusters - 1 :]
    if not skip_strays:
        return chosen
    spare = spare[smaller_sizes(hierarchy, spare) >= min_size]
    spare = spare[smallness(hierarchy, spare, n_clusters) == 0]
    small = smallness(hierarchy, chosen, n_clusters)
    # The smaller a group is, the less clear the border that takes its place has to be.
    separations = np.minimum(hierarchy.separations, 2 * CERTAIN)
    lowest = np.minimum(separations[chosen] - (CERTAIN - CLEAR), CLEAR)
    bars = np.maximum(separations[chosen] - 2 * small, lowest)
    strays = np.flatnonzero(small > 0)
    strays = strays[np.argsort(bars[strays], kind="stable")][: len(spare)]
    spare = spare[: len(strays)]
    count = np.flatnonzero(separations[spare] > bars[strays]).max(initial=-1) + 1
    chosen[strays[:count]] = spare[:count]
    return chosen


def smaller_sizes(hierarchy: Hierarchy, merges: Ints) -> Ints:
    return np.minimum(*hierarchy.sizes[hierarchy.children[merges].T])


def smallness(hierarchy: Hierarchy, merges: Ints, n_clusters: int) -> Floats:
    """How far each merge's smaller side is below the volume of a stray, as a log ratio; else 0."""
    volumes = np.minimum(*hierarchy.volumes[hierarchy.children[merges].T])
    limit = _STRAY_SHARE * hierarchy.volumes[-1] / n_clusters
    return np.log(np.maximum(limit / np.maximum(volumes, 1e-9 * limit + 1e-300), 1)).round(8)


def splits_for_best_level(hierarchy: Hierarchy, min_size: int = 1, most: int | None = None) -> Ints:
    """The merges above the best rated level, less those with a side under `min_size`.

    `most` limits the level's number of clusters, where the ratings allow so few.
    """
    levels = _best_levels(hierarchy)
    if most is not None:
        coarsest = np.flatnonzero(np.isfinite(hierarchy.ratings))[-1]
        levels = levels[levels >= min(hierarchy.n_leaves - most, coarsest)]
    splits = np.arange(levels[0], len(hierarchy))[::-1]
    return splits[smaller_sizes(hierarchy, splits) >= min_size]


def clear_splits(hierarchy: Hierarchy) -> Ints:
    """Every merge over a clear border between two groups that are not strays."""
    real = np.flatnonzero(hierarchy.separations > CLEAR)
    return real[smallness(hierarchy, real, len(real) + 1) == 0]


def ranked_counts(hierarchy: Hierarchy) -> list[int]:
    """Cluster counts from the most promising on.

    The best rated lie next to each other, so the other scales of the data are listed too: the
    levels that last, its components, and the bends in the ratings.
    """
    levels = np.flatnonzero(np.isfinite(hierarchy.ratings))
    ratings = hierarchy.ratings[levels]
    padded = np.pad(ratings, 1, mode="edge")
    promise = ratings + _BEND_WEIGHT * (2 * ratings - padded[:-2] - padded[2:])
    components = levels[-1:] if levels[-1] < len(hierarchy) else levels[:0]
    by_promise = levels[np.argsort(promise.round(12), kind="stable")[::-1]]
    best = _best_levels(hierarchy)[: min(3, len(levels))]
    ranked = np.concatenate((_lasting_levels(hierarchy), best, components, by_promise))
    return list(dict.fromkeys((hierarchy.n_leaves - ranked).tolist()))


def _lasting_levels(hierarchy: Hierarchy) -> Ints:
    """The longest lasting level of each scale, if the strategy measured lifetimes."""
    lifetime = np.append(0, hierarchy.details.get(LIFETIME, np.zeros(len(hierarchy)))).round(9)
    log_counts, peaks = np.log(np.arange(hierarchy.n_leaves, 0, -1)), []
    levels = np.flatnonzero((lifetime > _LASTING) & np.isfinite(hierarchy.ratings))
    for level in levels[np.argsort(-lifetime[levels], kind="stable")]:
        if (
            lifetime[level]
            == lifetime[abs(log_counts - log_counts[level]) < np.log(_SCALE_RATIO)].max()
        ):
            peaks.append(level)
    return np.array(peaks, np.int64)


def _best_levels(hierarchy: Hierarchy) -> Ints:
    """Levels by falling rating; of two alike, the one with fewer clusters first."""
    return np.argsort(hierarchy.ratings.round(12), kind="stable")[::-1]


def label_leaves(hierarchy: Hierarchy, splits: Ints) -> Ints:
    """The cluster of each sub-cluster once `splits` are undone.

    The contacts form a tree over the sub-clusters, so any set of merges can be undone, and a
    stray group stays with the cluster that it touches.
    """
    lefts, rights = np.delete(hierarchy.contacts, splits, axis=0).T
    return Graph.from_edges(hierarchy.n_leaves, lefts, rights, np.ones(len(lefts))).components()
