"""k-means: its starts, and Lloyd's iteration.

Each start takes (points, weights, k, rng) and returns k centres. They may coincide; Lloyd's
iteration moves those that get no points.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from graphcluster.api.kmeans.distances import (
    farthest_rows,
    over_blocks,
    to_all_centres,
    to_own_centre,
    two_nearest,
)
from graphcluster.support.arrays import Floats, Ints, sum_rows_by
from graphcluster.support.runtime import kernel

_UNASSIGNED = -1
# After the coordinate sums, a cluster's totals hold its weight, its number of points and its sum of
# absolute values.
_WEIGHT, _SIZE, _MASS = -3, -2, -1
_TOLERATED_CANCELLATION = 1e4

_EXACT_WARD_ROWS = 2000
_CELLS = 1000


class Assignment:
    """Labels and cluster sums for centres that move.

    If a point's nearest centre is closer than the next by some margin, its label cannot change
    until its own centre and the fastest other one have together moved that far (Hamerly's bound).
    Each cluster's odometer adds up this movement, and each point stores the reading at which its
    label expires. Only expired points are searched again. The labels are those of a full search.
    """

    def __init__(self, points: Floats, centres: Floats, weights: Floats | None = None) -> None:
        self.points = points
        self.weights = np.ones(len(points)) if weights is None else weights
        self.centres = centres.astype(points.dtype, order="C")
        # The bounds are widened by the rounding error of a distance.
        self._rounding = (points.shape[1] + 4) * float(np.finfo(points.dtype).eps)
        self._assign_afresh()

    def _assign_afresh(self) -> None:
        self.labels: np.ndarray = np.full(len(self.points), _UNASSIGNED, np.int32)
        self._expiry = np.full(len(self.points), -np.inf)
        self._odometers = np.zeros(len(self.centres))
        self._totals = np.zeros((len(self.centres), self.points.shape[1] + 3))
        self._peak_mass = np.zeros(len(self.centres))
        self._update()

    @property
    def sizes(self) -> np.ndarray:
        return self._totals[:, _SIZE]

    @property
    def cluster_weights(self) -> np.ndarray:
        return np.where(self.sizes > 0, self._totals[:, _WEIGHT], 0)

    def means(self) -> np.ndarray:
        """The mean of each cluster; an empty one keeps its centre."""
        sizes = self.cluster_weights[:, None]
        sums = self._totals[:, :_WEIGHT]
        return np.divide(sums, sizes, out=self.centres.astype(np.float64), where=sizes > 0)

    def squared_distances(self) -> np.ndarray:
        return to_own_centre(self.points, self.centres, self.labels)

    def move_centres(self, centres: np.ndarray) -> np.ndarray:
        """Move the centres, update the labels, and return how far each centre went."""
        centres = centres.astype(self.points.dtype, order="C")
        steps = np.linalg.norm(centres.astype(np.float64) - self.centres, axis=1)
        self.centres = centres
        if steps.any():
            fastest_other = np.full(len(steps), steps.max())
            fastest_other[steps.argmax()] = np.delete(steps, steps.argmax()).max(initial=0)
            self._odometers += steps + fastest_other
            self._odometers *= 1 + self._rounding
            self._update()
            # Subtracting a huge point from a sum leaves its rounding error behind.
            if (self._peak_mass > _TOLERATED_CANCELLATION * self._totals[:, _MASS]).any():
                self._assign_afresh()
        return steps

    def _update(self) -> None:
        for change in over_blocks(self._update_block, self.points):
            self._totals += change
        self._peak_mass = np.maximum(self._peak_mass, self._totals[:, _MASS])

    def _update_block(self, block: slice) -> np.ndarray:
        points, labels, expiry = self.points[block], self.labels[block], self._expiry[block]
        rows = _expired_rows(labels, expiry, self._odometers)
        found = two_nearest(points, self.centres, rows)
        _renew(expiry, rows, found, self._odometers, self._rounding)
        change = np.zeros_like(self._totals)
        _relabel(points, self.weights[block], labels, rows, found[0], change)
        return change


@kernel
def _expired_rows(labels: np.ndarray, expiry: np.ndarray, odometers: np.ndarray) -> np.ndarray:
    rows = np.empty(len(labels), np.int64)
    count = 0
    for row in range(len(labels)):
        rows[count] = row  # written regardless, as a branch here would be unpredictable
        count += expiry[row] <= odometers[labels[row]]
    return rows[:count]


@kernel
def _renew(expiry: Floats, rows: Ints, found: Any, odometers: Floats, rounding: float) -> None:
    nearest, best, second = found
    for i in range(len(rows)):
        margin = np.sqrt(second[i]) * (1 - rounding) - np.sqrt(best[i]) * (1 + rounding)
        expiry[rows[i]] = odometers[nearest[i]] + margin


@kernel(fastmath={"reassoc"})
def _relabel(
    points: Floats, weights: Floats, labels: Ints, rows: Ints, nearest: Ints, totals: Floats
) -> None:
    for i in range(len(rows)):
        row, old, new = rows[i], labels[rows[i]], nearest[i]
        if old == new:
            continue
        labels[row] = new
        for cluster, sign in ((new, 1.0), (old, -1.0)):
            if cluster != _UNASSIGNED:
                mass, weight = 0.0, sign * weights[row]
                for column in range(points.shape[1]):
                    totals[cluster, column] += weight * points[row, column]
                    mass += abs(points[row, column])
                totals[cluster, _WEIGHT] += weight
                totals[cluster, _SIZE] += sign
                totals[cluster, _MASS] += weight * mass


def lloyd(
    points: Floats, weights: Any, start: Floats, max_iter: int, tol: float, keep_history: bool
) -> tuple[float, np.ndarray, int, list[Floats]]:
    """Move each centre to the mean of its points until the centres come to rest.

    They are at rest when their squared steps add up to at most `tol` times the mean variance of
    the columns. Centres beyond the number of distinct points are dropped. Returns the inertia, the
    labels, the iterations, and the last centres, after all earlier ones if `keep_history` is set.
    """
    assignment = Assignment(points, start, weights)
    _fill_empty_clusters(assignment)
    if not assignment.sizes.all():
        assignment = Assignment(points, assignment.centres[assignment.sizes > 0], weights)
    at_rest = 0.0
    if tol:
        mean = np.average(assignment.means(), 0, assignment.cluster_weights, keepdims=True)
        squares = to_own_centre(points, mean, np.zeros_like(assignment.labels))
        at_rest = tol * np.average(squares, weights=assignment.weights) / points.shape[1]
    history, iterations, moving = [], 0, True
    while moving and iterations < max_iter:
        iterations += 1
        if keep_history:
            history.append(assignment.centres)
        steps = assignment.move_centres(assignment.means())
        moving = _fill_empty_clusters(assignment) or np.square(steps).sum() > at_rest
    inertia = float((assignment.squared_distances() * assignment.weights).sum())
    return inertia, assignment.labels, iterations, [*history, assignment.centres]


def _fill_empty_clusters(assignment: Assignment) -> bool:
    """Move empty clusters to the points farthest from their centres; return whether any moved."""
    repaired = False
    # A moved centre may empty another cluster, but keeps its own point for good.
    for _ in assignment.centres:
        if not len(empty := np.flatnonzero(assignment.sizes == 0)):
            break
        points, labels, centres = assignment.points, assignment.labels, assignment.centres.copy()
        member = np.zeros(len(centres), np.intp)
        member[labels] = np.arange(len(points))
        # Only a cluster that holds two different points can give one up.
        is_divisible = np.bincount(labels, to_own_centre(points, points[member], labels)) > 0
        squares = assignment.squared_distances() * is_divisible[labels]
        if not (rows := farthest_rows(points, squares, len(empty))):
            break
        centres[empty[: len(rows)]] = points[rows]
        assignment.move_centres(centres)
        repaired = True
    return repaired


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
