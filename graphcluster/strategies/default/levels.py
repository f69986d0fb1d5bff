"""Figures for every level of a tree, from which the number of clusters is chosen."""

import numpy as np

from graphcluster.chameleon.merging.pairs import Pairs
from graphcluster.support.arrays import Floats, Ints
from graphcluster.support.runtime import kernel, single_threaded_blas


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


def silhouettes(merges: Pairs, most: int) -> Floats:
    """The mean silhouette of each level, over at most `most` evenly spaced sub-clusters.

    The distance between the rows of two sub-clusters is taken as its root mean square.
    """
    parts, masses = merges.subclusters, merges.sites.masses
    means, sizes = merges.subcluster_means, np.bincount(parts, masses)
    offsets = merges.sites.coordinates - means[parts]
    spreads = np.bincount(parts, masses * (offsets**2).sum(axis=1)) / sizes
    sample = np.arange(0, len(sizes), -(-len(sizes) // most))
    squares = (means**2).sum(axis=1) + spreads
    with single_threaded_blas:
        distances = squares[:, None] + squares[sample] - 2 * means @ means[sample].T
    return _silhouettes(np.sqrt(distances.clip(0)) * sizes[:, None], sizes, sample, merges.ids)


@kernel
def _silhouettes(totals: Floats, sizes: Floats, sample: Ints, children: Ints) -> Floats:
    """`totals[c, i]` is the distance from a row of sub-cluster `sample[i]` to all rows of c."""
    n_leaves = len(sizes)
    slots, is_live = np.arange(2 * n_leaves), np.ones(n_leaves, np.bool_)
    own, weights, found = sample.copy(), np.empty(len(sample)), np.zeros(n_leaves)
    nearest = sample.copy()  # to be searched for again if it is the row's own cluster
    for row in range(len(sample)):
        weights[row] = sizes[sample[row]]
    for level in range(n_leaves - 1):
        kept, gone, total = slots[children[0, level]], slots[children[1, level]], 0.0
        for row in range(len(sample)):
            if nearest[row] == own[row]:
                least = np.inf
                for other in range(n_leaves):
                    if is_live[other] and other != own[row]:
                        mean = totals[other, row] / sizes[other]
                        if mean < least:
                            least, nearest[row] = mean, other
            outside = totals[nearest[row], row] / sizes[nearest[row]]
            if sizes[own[row]] > 1:
                inside = totals[own[row], row] / (sizes[own[row]] - 1)
                found[level] += weights[row] * (outside - inside) / max(outside, inside, 1e-300)
            total += weights[row]
            totals[kept, row] += totals[gone, row]
            own[row] = kept if own[row] == gone else own[row]
            if nearest[row] == kept or nearest[row] == gone:
                nearest[row] = own[row]
        found[level] /= total
        sizes[kept] += sizes[gone]
        slots[n_leaves + level], is_live[gone] = kept, False
    return found
