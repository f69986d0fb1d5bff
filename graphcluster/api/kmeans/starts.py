"""Ways to choose the first centres. Each takes (points, weights, k, rng) and returns k centres.

Centres may coincide; Lloyd's iteration moves those that get no points.
"""

import numpy as np
from numpy.random import Generator

from graphcluster.api.kmeans.distances import farthest_rows, to_all_centres
from graphcluster.api.kmeans.lloyd import Assignment
from graphcluster.support.arrays import Floats, Ints, sum_rows_by
from graphcluster.support.runtime import kernel

_EXACT_WARD_ROWS = 2000
_CELLS = 1000


def random_points(points: Floats, weights: Floats, k: int, rng: Generator) -> np.ndarray:
    keys = rng.exponential(size=len(points)) / weights  # the lowest are a weighted sample
    return points[np.resize(np.argpartition(keys, min(k, len(keys)) - 1)[:k], k)]


def farthest_points(points: Floats, weights: Floats, k: int, rng: Generator) -> np.ndarray:
    """The point farthest from the mean, then always the one farthest from those chosen."""
    mean = np.einsum("i,ij->j", weights / weights.sum(), points)[None]
    first = int(to_all_centres(points, mean).argmax())
    others = farthest_rows(points, to_all_centres(points, points[[first]])[0], k - 1)
    return points[np.resize([first, *others], k)]


def kmeans_plus_plus(points: Floats, weights: Floats, k: int, rng: Generator) -> np.ndarray:
    """Draw a few candidates by squared distance, and keep the one that lowers inertia most."""
    rows = list(_draw(weights, 1, rng))
    squares = to_all_centres(points, points[rows])[0]
    for _ in range(k - 1):
        candidates = _draw(squares * weights, 2 + int(np.log(k)), rng)
        outcomes = to_all_centres(points, points[candidates])
        np.minimum(outcomes, squares, out=outcomes)
        winner = np.einsum("ij,j->i", outcomes, weights).argmin()
        rows.append(candidates[winner])
        squares = outcomes[winner]
    return points[rows]


def ward_centres(points: Floats, weights: Floats, k: int, rng: Generator) -> np.ndarray:
    """The means of Ward's k clusters. A large input is first condensed into weighted cells."""
    cell_count = max(_CELLS, 4 * k)
    means, sizes = points, weights
    if len(points) > max(_EXACT_WARD_ROWS, cell_count):
        seeds = random_points(points, weights, cell_count // 2, rng)
        # A uniform sample misses small, far groups; a second one, by squared distance, finds them.
        remote = _draw(Assignment(points, seeds).squared_distances() * weights, len(seeds), rng)
        cells = Assignment(points, np.vstack([seeds, points[remote]]), weights)
        means, sizes = cells.means()[cells.sizes > 0], cells.cluster_weights[cells.sizes > 0]
    labels = ward_labels(means, sizes, min(k, len(means)))
    sums = sum_rows_by(labels, means * sizes[:, None])
    return np.resize(sums / np.bincount(labels, sizes)[:, None], (k, points.shape[1]))


def points_nearest_ward_centres(points: Floats, weights: Floats, k: int, rng: Generator) -> Floats:
    centres = ward_centres(points, weights, k, rng)
    return points[[to_all_centres(points, centre[None]).argmin() for centre in centres]]


def _draw(weights: Floats, count: int, rng: Generator) -> np.ndarray:
    """Rows drawn in proportion to `weights`; the first row if all are zero."""
    cumulative = np.cumsum(weights)
    return np.searchsorted(cumulative, rng.random(count) * cumulative[-1])


STARTS = {
    "k-means++": kmeans_plus_plus,
    "random": random_points,
    "farthest": farthest_points,
    "hierarchical": ward_centres,
    "hierarchical-points": points_nearest_ward_centres,
}


def ward_labels(means: Floats, sizes: Floats, k: int) -> np.ndarray:
    """Labels from 0 to k - 1, after merging always the pair that adds least to the inertia."""
    parent, cost = _merge_all(means.astype(np.float64), sizes.copy())
    roots = np.argsort(cost, kind="stable")[-k:]
    parent[roots] = roots
    while (parent[parent] != parent).any():
        parent = parent[parent]
    return np.unique(parent, return_inverse=True)[1]


@kernel
def _merge_all(means: Floats, sizes: Floats) -> tuple[Ints, Floats]:
    """For each cluster, the one that absorbed it and at what cost (nearest-neighbour chain)."""
    parent = np.arange(len(means))
    cost = np.full(len(means), np.inf)
    chain, merges = [0], 0  # the lower index survives a merge, so 0 can always restart the chain
    while merges < len(means) - 1:
        tip = chain[-1]
        previous = chain[-2] if len(chain) > 1 else -1
        partner, lowest = _cheapest_partner(means, sizes, tip, previous)
        if partner != previous:
            chain.append(partner)
            continue
        kept, gone = min(tip, partner), max(tip, partner)
        sizes[kept] += sizes[gone]
        for column in range(means.shape[1]):
            step = means[gone, column] - means[kept, column]
            means[kept, column] += step * (sizes[gone] / sizes[kept])
        parent[gone], cost[gone], sizes[gone] = kept, lowest, 0
        chain = chain[:-2] if len(chain) > 2 else [0]
        merges += 1
    return parent, cost


@kernel
def _cheapest_partner(means: Floats, sizes: Floats, tip: int, previous: int) -> tuple[int, float]:
    """Ties go to `previous`, or the chain could run in a circle."""
    partner, lowest = -1, np.inf
    for other in range(len(means)):
        if other == tip or sizes[other] == 0:
            continue
        square = 0.0
        for column in range(means.shape[1]):
            square += (means[tip, column] - means[other, column]) ** 2
        cost = square * (sizes[tip] * sizes[other] / (sizes[tip] + sizes[other]))
        if cost < lowest or (cost == lowest and other == previous):
            partner, lowest = other, cost
    return partner, lowest
