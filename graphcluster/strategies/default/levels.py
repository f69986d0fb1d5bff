"""Figures from which the number of clusters is chosen."""

from itertools import combinations_with_replacement

import numpy as np

from graphcluster.chameleon.merging.pairs import Pairs
from graphcluster.strategies.default.metric import DIRECTIONS
from graphcluster.support.arrays import Arrays, Floats, Ints
from graphcluster.support.runtime import kernel, single_threaded_blas

_MOST_ROWS = 700  # with more, a trifling asymmetry would be significant
_COMPONENTS = 5


def undone(values: Floats) -> Floats:
    """For each level, after 0, 1, ... merges, the sum of `values` over the merges left out."""
    return np.append(np.cumsum(values[::-1])[::-1], 0)


def modularity_steps(children: Ints, volumes: Floats, cuts: np.ndarray) -> tuple[Floats, Floats]:
    """Q after each merge, and its change, from the leaves' `volumes` and the merges' `cuts`."""
    total = volumes.sum() or 1.0
    shares = (volumes / total).tolist()
    for left, right in children.tolist():
        shares.append(shares[left] + shares[right])
    gains = 2 * (cuts / total - np.take(shares, children).prod(axis=1))
    return gains.cumsum() - gains.sum(), gains  # a single cluster has Q = 0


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
    totals, found = np.sqrt(distances.clip(0)) * sizes[:, None], np.zeros(len(sizes))
    rows = sizes[sample] / sizes[sample].sum(), sample, sample.copy()
    _silhouettes((totals, sizes, np.arange(2 * len(sizes))), rows, merges.ids, found)
    return found


@kernel
def _silhouettes(clusters: Arrays, rows: Arrays, children: Ints, found: Floats) -> None:
    """`totals[c, i]` is the distance from sampled row i to all rows of the cluster in slot c."""
    (totals, sizes, slots), (weights, own, nearest) = clusters, rows
    for level in range(len(sizes) - 1):
        kept, gone = slots[children[0, level]], slots[children[1, level]]
        for row in range(len(own)):
            home, other = own[row], nearest[row]
            if other == home:  # it has to be searched for again
                least = np.inf
                for slot in range(len(sizes)):
                    if sizes[slot] and slot != home and totals[slot, row] < least * sizes[slot]:
                        least, other = totals[slot, row] / sizes[slot], slot
            if sizes[home] > 1:
                outside = totals[other, row] / sizes[other]
                inside = totals[home, row] / (sizes[home] - 1)
                larger = outside if outside > inside else inside
                found[level] += weights[row] * (outside - inside) / (larger + 1e-300)
            totals[kept, row] += totals[gone, row]
            own[row] = home = kept if home == gone else home
            nearest[row] = home if (other == kept) | (other == gone) else other
        sizes[kept], sizes[gone], slots[len(sizes) + level] = sizes[kept] + sizes[gone], 0, kept


def skewness(points: Floats, counts: Floats) -> float:
    """Mardia's test on the leading components of the ranks, in standard errors above chance.

    One cloud, however its columns are stretched, correlated or skewed, is symmetric about its
    centre once each is replaced by its ranks. Groups that differ in size or spread are not.
    """
    stride = 1 + len(points) // _MOST_ROWS
    points, counts = points[::stride], np.minimum(counts[::stride], 1)
    columns = points.T[np.argsort(-points.var(axis=0), kind="stable")[:DIRECTIONS]]
    ranks = np.empty(columns.shape)
    for column, rank in zip(columns, ranks, strict=True):
        places = np.unique(column, return_inverse=True)[1]
        sizes = np.bincount(places, counts)
        rank[:] = (np.cumsum(sizes) - sizes / 2 - sizes.sum() / 2)[places]
    with single_threaded_blas:
        variances, axes = np.linalg.eigh(ranks * counts @ ranks.T / (counts.sum() or 1))
        top = np.flatnonzero(variances > 1e-9 * variances.max(initial=0))[-_COMPONENTS:]
        scores = (axes[:, top] / np.sqrt(variances[top])).T @ ranks
    if len(top) < 2:
        return 0.0
    i, j, k = np.array(list(combinations_with_replacement(range(len(top)), 3))).T
    a, b, c = scores.T[:, i], scores.T[:, j], scores.T[:, k]
    # Hermite polynomials, so that the error of the estimated mean drops out.
    terms = (a * b * c - a * (j == k) - b * (i == k) - c * (i == j)) * counts[:, None]
    chi_square = (terms.sum(axis=0) ** 2 / ((terms**2).sum(axis=0) + 1e-9)).sum()
    return float(np.sqrt(2 * chi_square) - np.sqrt(2 * len(i) - 1))  # Fisher's approximation
