"""Ways to choose the first centres. Each takes (points, weights, k, rng) and returns k centres.

Centres may coincide; Lloyd's iteration moves the idle ones.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from graphcluster.api.kmeans.assignment import Assignment
from graphcluster.api.kmeans.distances import to_all_centres
from graphcluster.data.inputs.ordering import distinct_rows
from graphcluster.support.runtime import kernel

_EXACT_WARD_ROWS = 2000
_CELLS = 1000


def distinct_with_weights(
    points: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """What to start from, so that neither the rows' order nor their being repeated matters."""
    firsts, places = distinct_rows(points)
    return points[firsts], np.bincount(places, weights).astype(float)


def random_points(points: np.ndarray, weights: np.ndarray, k: int, rng: Generator) -> np.ndarray:
    keys = rng.exponential(size=len(points)) / weights  # the lowest are a weighted sample
    return points[np.resize(np.argpartition(keys, min(k, len(keys)) - 1)[:k], k)]


def farthest_points(points: np.ndarray, weights: np.ndarray, k: int, rng: Generator) -> np.ndarray:
    """The point farthest from the mean, then always the one farthest from those chosen."""
    mean = np.einsum("i,ij->j", weights / weights.sum(), points)[None]
    first = int(to_all_centres(points, mean).argmax())
    others = farthest_rows(points, to_all_centres(points, points[[first]])[0], k - 1)
    return points[np.resize([first, *others], k)]


def farthest_rows(points: np.ndarray, squares: np.ndarray, count: int) -> list[int]:
    """Up to `count` distinct points, each in turn the farthest from all centres so far.

    `squares` holds each point's squared distance to the centres that exist already.
    """
    rows: list[int] = []
    while len(rows) < count and squares.any():
        rows.append(int(squares.argmax()))
        squares = np.minimum(squares, to_all_centres(points, points[rows[-1:]])[0])
    return rows


def kmeans_plus_plus(points: np.ndarray, weights: np.ndarray, k: int, rng: Generator) -> np.ndarray:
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


def ward_centres(points: np.ndarray, weights: np.ndarray, k: int, rng: Generator) -> np.ndarray:
    """The means of Ward's k clusters. A large input is first condensed into weighted cells."""
    cell_count = max(_CELLS, 4 * k)
    if len(points) <= max(_EXACT_WARD_ROWS, cell_count):
        means, sizes = points.astype(np.float64), weights
    else:
        means, sizes = _condense(points, weights, cell_count, rng)
    labels = ward_labels(means, sizes, min(k, len(means)))
    sums = np.column_stack([np.bincount(labels, column * sizes) for column in means.T])
    return np.resize(sums / np.bincount(labels, sizes)[:, None], (k, points.shape[1]))


def points_nearest_ward_centres(
    points: np.ndarray, weights: np.ndarray, k: int, rng: Generator
) -> np.ndarray:
    centres = ward_centres(points, weights, k, rng)
    return points[[to_all_centres(points, centre[None]).argmin() for centre in centres]]


def _condense(
    points: np.ndarray, weights: np.ndarray, count: int, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Means and sizes of at most `count` cells."""
    seeds = random_points(points, weights, count // 2, rng)
    # A uniform sample misses small, far groups; a second one, by squared distance, finds them.
    remote = _draw(Assignment(points, seeds).squared_distances() * weights, count // 2, rng)
    cells = Assignment(points, np.vstack([seeds, points[remote]]), weights)
    occupied = cells.sizes > 0
    return cells.means()[occupied], cells.cluster_weights[occupied]


def _draw(weights: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """Rows drawn in proportion to `weights`; the first row if all are zero."""
    cumulative = np.cumsum(weights)
    return np.searchsorted(cumulative, rng.random(count) * cumulative[-1])


STARTS: dict[str, Callable[[np.ndarray, np.ndarray, int, Generator], np.ndarray]] = {
    "k-means++": kmeans_plus_plus,
    "random": random_points,
    "farthest": farthest_points,
    "hierarchical": ward_centres,
    "hierarchical-points": points_nearest_ward_centres,
}


def ward_labels(means: np.ndarray, sizes: np.ndarray, k: int) -> np.ndarray:
    """Labels from 0 to k - 1, after merging always the pair that adds least to the inertia."""
    parent, cost = _merge_all(means.copy(), sizes.copy())
    roots = np.argsort(cost, kind="stable")[-k:]
    parent[roots] = roots
    while (parent[parent] != parent).any():
        parent = parent[parent]
    return np.unique(parent, return_inverse=True)[1]


@kernel
def _merge_all(means: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cluster, the one that absorbed it and at what cost (nearest-neighbour chain)."""
    parent = np.arange(len(means))
    cost = np.full(len(means), np.inf)
    chain = [0]  # the lower index survives a merge, so cluster 0 can always restart the chain
    merges = 0
    while merges < len(means) - 1:
        if len(chain) == 0:
            chain.append(0)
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
        chain.pop()
        chain.pop()
        merges += 1
    return parent, cost


@kernel
def _cheapest_partner(
    means: np.ndarray, sizes: np.ndarray, tip: int, previous: int
) -> tuple[int, float]:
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
