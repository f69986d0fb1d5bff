"""Cutting a hierarchy: choosing the merges to undo."""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.hierarchy.tree import Hierarchy
from graphcluster.support.arrays import Floats, Ints

_STRAY_SHARE = 0.25  # of an average cluster
_BEND_WEIGHT = 5
_CLEAR = 0.5
_DOUBTFUL = -0.8  # a line through one cluster measures about -1
_MOST_DISCOUNT = 3  # from a certain border down to one that is just real


def splits_for_count(
    hierarchy: Hierarchy, n_clusters: int, min_size: int = 1, skip_strays: bool = True
) -> Ints:
    """The `n_clusters - 1` most urgent merges, passing over those that only add a stray group.

    A group that is small beside an average cluster must not take a place while a real border is
    left, but it does come before a line drawn through a large cluster.
    """
    order = np.argsort(hierarchy.urgencies, kind="stable")[::-1]
    order = order[np.argsort(_smaller_sizes(hierarchy, order) < min_size, kind="stable")]
    chosen, spare = order[: n_clusters - 1], order[n_clusters - 1 :]
    if not skip_strays:
        return chosen
    spare = spare[_smaller_sizes(hierarchy, spare) >= min_size]
    spare = spare[_smallness(hierarchy, spare, n_clusters) == 0]
    smallness = _smallness(hierarchy, chosen, n_clusters)
    # The smaller a group is, the less clear the border that takes its place has to be.
    bars = hierarchy.separations[chosen] - np.minimum(2 * smallness, _MOST_DISCOUNT)
    strays = np.flatnonzero(smallness > 0)
    strays = strays[np.argsort(bars[strays], kind="stable")][: len(spare)]
    spare = spare[: len(strays)]
    count = np.flatnonzero(hierarchy.separations[spare] > bars[strays]).max(initial=-1) + 1
    chosen[strays[:count]] = spare[:count]
    return chosen


def _smaller_sizes(hierarchy: Hierarchy, merges: Ints) -> Ints:
    return np.minimum(*hierarchy.sizes[hierarchy.children[merges].T])


def _smallness(hierarchy: Hierarchy, merges: Ints, n_clusters: int) -> Floats:
    """How far each merge's smaller side is below the bulk of a stray, as a log ratio; else 0."""
    bulks = np.minimum(*hierarchy.bulks[hierarchy.children[merges].T])
    limit = _STRAY_SHARE * hierarchy.bulks[-1] / n_clusters
    return np.log(np.maximum(limit / np.maximum(bulks, 1e-9 * limit + 1e-300), 1)).round(8)


def splits_for_best_level(
    hierarchy: Hierarchy, min_size: int = 1, most: int | None = None, skip_strays: bool = False
) -> Ints:
    """The merges above the best rated level, less those with a side under `min_size`.

    With `skip_strays`, doubtful borders and those of stray groups that are not real are left too.
    `most` limits the level's number of clusters, where the ratings allow so few.
    """
    levels = _best_levels(hierarchy)
    if most is not None:
        coarsest = np.flatnonzero(np.isfinite(hierarchy.ratings))[-1]
        levels = levels[levels >= min(hierarchy.n_leaves - most, coarsest)]
    splits = np.arange(levels[0], len(hierarchy))
    is_kept = _smaller_sizes(hierarchy, splits) >= min_size
    if skip_strays:
        is_large = _smallness(hierarchy, splits, len(splits) + 1) == 0
        is_kept &= hierarchy.separations[splits] > np.where(is_large, _DOUBTFUL, 0)
    return splits[is_kept]


def splits_for_modularity(hierarchy: Hierarchy) -> Ints:
    """The merges above the level of highest modularity, which errs on the side of too many."""
    return np.arange(hierarchy.details["Q"].round(9).argmax() + 1, len(hierarchy))


def clear_splits(hierarchy: Hierarchy) -> Ints:
    """Every merge over a clear border between two groups that are not strays."""
    real = np.flatnonzero(hierarchy.separations > _CLEAR)
    return real[_smallness(hierarchy, real, len(real) + 1) == 0]


def ranked_counts(hierarchy: Hierarchy) -> list[int]:
    """Cluster counts from the most promising on.

    The best rated lie next to each other, so after them come the other scales of the data: its
    components, and the bends in the ratings.
    """
    levels = np.flatnonzero(np.isfinite(hierarchy.ratings))
    ratings = hierarchy.ratings[levels]
    padded = np.pad(ratings, 1, mode="edge")
    promise = ratings + _BEND_WEIGHT * (2 * ratings - padded[:-2] - padded[2:])
    components = levels[-1:] if levels[-1] < len(hierarchy) else levels[:0]
    by_promise = levels[np.argsort(promise.round(12), kind="stable")[::-1]]
    ranked = np.concatenate(
        (_best_levels(hierarchy)[: min(3, len(levels))], components, by_promise)
    )
    return list(dict.fromkeys((hierarchy.n_leaves - ranked).tolist()))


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
