"""Choosing the number of clusters: the level of the tree whose clusters last longest."""

import numpy as np

from graphcluster.hierarchy.cut import smallness, splits_for_best_level
from graphcluster.hierarchy.tree import Hierarchy
from graphcluster.merging.pairs import Pairs
from graphcluster.support.arrays import Floats, Ints

_DOUBTFUL = -1.0  # a separation below this is typical of a line drawn through one cluster


def undone(values: Floats) -> Floats:
    """For each level, after 0, 1, ... merges, the sum of `values` over the merges left out."""
    return np.append(np.cumsum(values[::-1])[::-1], 0)


def lifetimes(merges: Pairs, outer: Floats, inner: Floats, shares: Floats) -> Floats:
    """For each level, how much clearer its clusters' outer borders are than their inner ones.

    A cluster's outer border is the merge that ends it, and its inner one the merge that made it.
    `outer` has a value for each merge; `inner` and `shares` have one for each of its two sides.
    """
    by_cluster = np.zeros(2 * len(merges) + 1)
    by_cluster[merges.ids] = (outer - inner) * shares
    return undone(by_cluster[merges.ids].sum(axis=0) - by_cluster[len(merges) + 1 :])


def at_birth(merges: Pairs, values: Floats, for_subclusters: Floats | float) -> Floats:
    """For both sides of each merge, the value of the merge that made that side."""
    made_by = merges.ids - len(merges) - 1
    return np.where(made_by < 0, for_subclusters, values[np.maximum(made_by, 0)])


def believable_splits(hierarchy: Hierarchy, min_size: int, most: int | None = None) -> Ints:
    """The best level's splits, less doubtful borders, and those of strays that are not real."""
    splits = splits_for_best_level(hierarchy, min_size, most)
    is_stray = smallness(hierarchy, splits, len(splits) + 1) > 0
    return splits[hierarchy.separations[splits] > np.where(is_stray, 0, _DOUBTFUL)]
