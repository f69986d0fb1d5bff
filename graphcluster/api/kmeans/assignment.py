"""Each point's nearest centre, kept up to date cheaply as the centres move."""

import numpy as np

from graphcluster.api.kmeans.distances import over_blocks, to_own_centre, two_nearest
from graphcluster.support.runtime import kernel

_UNASSIGNED = -1
# After the coordinate sums, a cluster's totals hold its weight, its number of points and its sum of
# absolute values.
_WEIGHT, _SIZE, _MASS = -3, -2, -1
_TOLERATED_CANCELLATION = 1e4


class Assignment:
    """Labels and cluster sums for centres that move.

    A point whose nearest centre leads the runner-up by some margin keeps its label until its own
    centre and the fastest other one have together travelled that far (Hamerly's bound). Each
    cluster has an odometer for this travel, and each point the reading at which its label
    expires. Only expired points are searched again, and only those that change sides touch the
    sums. The labels are those of a full search.
    """

    _peak_mass: np.ndarray

    def __init__(
        self, points: np.ndarray, centres: np.ndarray, weights: np.ndarray | None = None
    ) -> None:
        self.points = points
        self.weights = np.ones(len(points)) if weights is None else weights
        self.centres = centres.astype(points.dtype, order="C")
        # The bounds are widened by the rounding error of a distance.
        self._rounding = (points.shape[1] + 4) * float(np.finfo(points.dtype).eps)
        self._assign_afresh()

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
            self._odometers += steps + _largest_of_the_others(steps)
            self._odometers *= 1 + self._rounding
            self._update()
            self._peak_mass = np.maximum(self._peak_mass, self._totals[:, _MASS])
            # Subtracting a huge point from a sum leaves its rounding error behind.
            if (self._peak_mass > _TOLERATED_CANCELLATION * self._totals[:, _MASS]).any():
                self._assign_afresh()
        return steps

    def _assign_afresh(self) -> None:
        self.labels = np.full(len(self.points), _UNASSIGNED, np.int32)
        self._expiry = np.full(len(self.points), -np.inf)
        self._odometers = np.zeros(len(self.centres))
        self._totals = np.zeros((len(self.centres), self.points.shape[1] + 3))
        self._update()
        self._peak_mass = self._totals[:, _MASS].copy()

    def _update(self) -> None:
        for change in over_blocks(self._update_block, self.points):
            self._totals += change

    def _update_block(self, block: slice) -> np.ndarray:
        points, labels, expiry = self.points[block], self.labels[block], self._expiry[block]
        rows = _expired_rows(labels, expiry, self._odometers)
        nearest, best, second = two_nearest(points, self.centres, rows)
        _renew(expiry, rows, nearest, best, second, self._odometers, self._rounding)
        change = np.zeros_like(self._totals)
        _relabel(points, self.weights[block], labels, rows, nearest, change)
        return change


def _largest_of_the_others(values: np.ndarray) -> np.ndarray:
    leader = values.argmax()
    largest = np.full(len(values), values[leader])
    largest[leader] = np.delete(values, leader).max(initial=0)
    return largest


@kernel
def _expired_rows(labels: np.ndarray, expiry: np.ndarray, odometers: np.ndarray) -> np.ndarray:
    rows = np.empty(len(labels), np.int64)
    count = 0
    for row in range(len(labels)):
        rows[count] = row  # written regardless, as a branch here would be unpredictable
        count += expiry[row] <= odometers[labels[row]]
    return rows[:count]


@kernel
def _renew(
    expiry: np.ndarray,
    rows: np.ndarray,
    nearest: np.ndarray,
    best: np.ndarray,
    second: np.ndarray,
    odometers: np.ndarray,
    rounding: float,
) -> None:
    for i in range(len(rows)):
        margin = np.sqrt(second[i]) * (1 - rounding) - np.sqrt(best[i]) * (1 + rounding)
        expiry[rows[i]] = odometers[nearest[i]] + margin


@kernel(fastmath={"reassoc"})
def _relabel(
    points: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    nearest: np.ndarray,
    totals: np.ndarray,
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
