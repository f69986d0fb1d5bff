"""Cutting a hierarchy: choosing the merges to undo."""

from typing import NamedTuple

import numpy as np

from graphcluster.chameleon.hierarchy.tree import Hierarchy
from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Floats, Ints, without_rounding_noise

CERTAIN = 3.0  # the separation beyond which all borders are alike
CLEAR = 2.0  # a separation that even the best line through a single cloud seldom reaches
_STRAY_SHARE = 0.2  # of an average cluster
LIFETIME = "lifetime"  # a detail of each merge: how long the clusters that it leaves last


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
    ratios = limit / np.maximum(volumes, 1e-9 * limit + 1e-300)
    return np.log(np.maximum(without_rounding_noise(ratios), 1))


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


def with_clear_borders(
    hierarchy: Hierarchy, splits: Ints, least: Floats | float, min_size: int
) -> Ints:
    """The `splits`, and the merges at any level whose separation is above `least`."""
    clear = np.flatnonzero(hierarchy.separations > least)
    return np.union1d(splits, clear[smaller_sizes(hierarchy, clear) >= min_size])[::-1].copy()


def best_count(hierarchy: Hierarchy, least: int, most: int) -> int:
    """The best rated count in a range; if none of them is rated, the nearest to the best."""
    counts = hierarchy.n_leaves - _best_levels(hierarchy)[: np.isfinite(hierarchy.ratings).sum()]
    inside = counts[(counts >= least) & (counts <= most)]
    return int(inside[0] if len(inside) else np.clip(counts[0], least, max(least, most)))


def weakest_borders(firsts: Ints, seconds: Ints, separations: Floats, n_clusters: int) -> Floats:
    """Each cluster's least separation from the others; infinite if it touches none."""
    weakest = np.full(n_clusters, np.inf)
    np.minimum.at(weakest, np.append(firsts, seconds), np.tile(separations, 2))
    return weakest


def clear_splits(hierarchy: Hierarchy) -> Ints:
    """Every merge over a clear border between two groups that are not strays."""
    real = np.flatnonzero(hierarchy.separations > CLEAR)
    return real[smallness(hierarchy, real, len(real) + 1) == 0]


def ranked_counts(hierarchy: Hierarchy) -> list[int]:
    """Cluster counts from the most promising on.

    The best rated lie next to each other, so the data's other scales come first: the levels at
    which the ratings, or the lifetimes if there are any, have high and sharp peaks.
    """
    curve = hierarchy.ratings
    if LIFETIME in hierarchy.details:
        curve = np.append(0, hierarchy.details[LIFETIME])
    levels = np.flatnonzero(np.isfinite(hierarchy.ratings[:-1]))
    curve = curve[levels] - curve[levels].min(initial=np.inf)
    peaks = curve - 2 * np.diff(np.append(curve[:1], curve), 2, append=0)
    scales = levels[np.argsort(-without_rounding_noise(peaks), kind="stable")[:3]]
    ranked = np.append(scales, _best_levels(hierarchy)[: np.isfinite(hierarchy.ratings).sum()])
    return list(dict.fromkeys((hierarchy.n_leaves - ranked).tolist()))


def _best_levels(hierarchy: Hierarchy) -> Ints:
    """Levels by falling rating; of two alike, the one with fewer clusters first."""
    return np.argsort(without_rounding_noise(hierarchy.ratings), kind="stable")[::-1]


def label_leaves(hierarchy: Hierarchy, splits: Ints) -> Ints:
    """The cluster of each sub-cluster once `splits` are undone.

    The contacts form a tree over the sub-clusters, so any set of merges can be undone, and a
    stray group stays with the cluster that it touches.
    """
    lefts, rights = np.delete(hierarchy.contacts, splits, axis=0).T
    return Graph.from_edges(hierarchy.n_leaves, lefts, rights, np.ones(len(lefts))).components()
