"""Exact nearest neighbours of dense points: a k-d tree, or matrix products in many dimensions.

Both keep their candidates through `_offer`, so both send distance ties to the lower index.
"""

import numpy as np

from graphcluster.arrays import Floats, Ints
from graphcluster.runtime import kernel

_LEAF_SIZE = 16
_LANES = 128
_TIE = 1e-7  # closer than this, relatively, two distances differ only by rounding


class KDTree:
    """A balanced tree in heap order: node i has the children 2i and 2i + 1."""

    block = 2048

    def __init__(self, points: Floats, manhattan: bool) -> None:
        self._manhattan = manhattan
        depth = int(np.ceil(np.log2(max(1, len(points) / _LEAF_SIZE))))
        self._tree = _build_tree(points.copy(), 2**depth)

    def search(
        self, queries: Floats, groups: Ints, skip: Ints, found: Ints, distances: Floats
    ) -> None:
        """Fill `found` and `distances`, passing over points whose group is the query's `skip`.

        Points beyond the `distances` given are passed over too.
        """
        if not self._manhattan:
            distances **= 2
        _search_tree(*self._tree, self._manhattan, queries, groups, skip, found, distances)
        if not self._manhattan:
            np.sqrt(distances, out=distances)

    def share_visited(self) -> float:
        """The share of the points that a search measures, from a few trials."""
        points, order = self._tree[:2]
        trials = slice(None, None, 1 + len(points) // 32)
        queries, skip = points[trials].copy(), order[trials].copy()
        outputs = np.full((len(skip), 3), -1), np.full((len(skip), 3), np.inf)
        groups = np.arange(len(points))
        visited = _search_tree(*self._tree, self._manhattan, queries, groups, skip, *outputs)
        return float(visited / len(skip) / len(points))


class ProductScan:
    """Estimates all distances in single precision, and measures those that could matter."""

    def __init__(self, points: Floats) -> None:
        self.block = int(np.clip(2**18 // len(points), max(32, points.shape[1]), 1024))
        self._points = points
        self._center = points.mean(axis=0)
        self._unit = np.abs(points - self._center).max() or 1.0
        # Bounds the rounding error of a product, as a share of the two squared norms.
        self._error = (points.shape[1] + 8) * float(np.finfo(np.float32).eps)
        extended, norms = self._extend(points)
        extended *= -2
        extended[:, -1] = norms
        self._extended = extended

    def _extend(self, points: Floats) -> tuple[np.ndarray, Floats]:
        """Centred points with a last column of ones, and lower bounds on their squared norms."""
        centered = (points - self._center) / self._unit
        extended = np.ones((len(points), points.shape[1] + 1), np.float32)
        extended[:, :-1] = np.clip(centered, -1e15, 1e15)
        return extended, np.einsum("ij,ij->i", centered, centered) * (1 - self._error) - 1e-35

    def search(
        self, queries: Floats, groups: Ints, skip: Ints, found: Ints, distances: Floats
    ) -> None:
        """As `KDTree.search`."""
        extended, norms = self._extend(queries)
        estimates = extended @ self._extended.T
        scale = 1 / self._unit**2
        distances **= 2
        _scan(estimates, norms, scale, self._points, queries, groups, skip, found, distances)
        np.sqrt(distances, out=distances)


@kernel(inline="always")
def _offer(found: Ints, distances: Floats, query: int, point: int, distance: float) -> None:
    """Insert a point into a query's sorted list of the nearest so far."""
    last = found.shape[1] - 1
    slot = last + 1
    while slot > 0:
        rival = distances[query, slot - 1]
        if distance > rival * (1 + _TIE) or (
            distance >= rival * (1 - _TIE) and point > found[query, slot - 1]
        ):
            break
        if slot <= last:
            found[query, slot], distances[query, slot] = found[query, slot - 1], rival
        slot -= 1
    if slot <= last:
        found[query, slot], distances[query, slot] = point, distance


@kernel
def offer_all(found: Ints, distances: Floats, queries: Ints, points: Ints, lengths: Floats) -> None:
    """Merge more candidates, one row for each of `queries`, into their lists of the nearest."""
    for row in range(len(queries)):
        for place in range(points.shape[1]):
            if points[row, place] >= 0:
                _offer(found, distances, queries[row], points[row, place], lengths[row, place])


@kernel
def _build_tree(points: Floats, n_leaves: int) -> tuple[Floats, Ints, Ints, Ints, Ints, Floats]:
    n_points, n_columns = points.shape
    order = np.empty(n_points, np.int64)
    for index in range(n_points):
        order[index] = index
    first, last = np.zeros(2 * n_leaves, np.int64), np.zeros(2 * n_leaves, np.int64)
    axes, splits = np.zeros(n_leaves, np.int64), np.empty(n_leaves, np.float64)
    last[1] = n_points
    for node in range(1, n_leaves):
        start, end, axis, widest = first[node], last[node], 0, -1.0
        for column in range(n_columns):
            low, high = np.inf, -np.inf
            for index in range(start, end, 1 + (end - start) // 64):
                low, high = min(low, points[index, column]), max(high, points[index, column])
            if high - low > widest:
                axis, widest = column, high - low

        # Quickselect the median along the widest axis.
        middle, left, right = (start + end) // 2, start, end - 1
        while left < right:
            pivot, up, down = points[middle, axis], left, right
            while up <= down:
                while points[up, axis] < pivot:
                    up += 1
                while points[down, axis] > pivot:
                    down -= 1
                if up <= down:
                    order[up], order[down] = order[down], order[up]
                    for column in range(n_columns):
                        swapped = points[up, column]
                        points[up, column], points[down, column] = points[down, column], swapped
                    up, down = up + 1, down - 1
            if down < middle:
                left = up
            if middle < up:
                right = down
        axes[node], splits[node] = axis, points[middle, axis]
        first[2 * node], last[2 * node] = start, middle
        first[2 * node + 1], last[2 * node + 1] = middle, end
    return points, order, first, last, axes, splits


@kernel(fastmath={"reassoc", "contract"})
def _search_tree(
    points: Floats,
    order: Ints,
    first: Ints,
    last: Ints,
    axes: Ints,
    splits: Floats,
    manhattan: bool,
    queries: Floats,
    groups: Ints,
    skip: Ints,
    found: Ints,
    distances: Floats,
) -> int:
    """Returns the number of points measured."""
    pending, gaps, visited = np.empty(64, np.int64), np.empty(64, np.float64), 0
    for query in range(len(queries)):
        pending[0], gaps[0], depth, reach = 1, 0.0, 1, distances[query, -1]
        while depth:
            depth -= 1
            node, gap = pending[depth], gaps[depth]
            if gap > reach:
                continue
            while node < len(axes):
                offset = queries[query, axes[node]] - splits[node]
                node = 2 * node + (offset > 0)
                pending[depth] = node ^ 1
                gaps[depth] = max(gap, abs(offset) if manhattan else offset * offset)
                depth += 1
            visited += last[node] - first[node]
            for index in range(first[node], last[node]):
                distance = 0.0
                for column in range(points.shape[1]):
                    offset = queries[query, column] - points[index, column]
                    distance += abs(offset) if manhattan else offset * offset
                if distance <= reach and groups[order[index]] != skip[query]:
                    _offer(found, distances, query, order[index], distance)
                    reach = distances[query, -1] * (1 + _TIE)
    return visited


@kernel(fastmath={"reassoc", "contract"})
def _scan(
    estimates: np.ndarray,
    norms: Floats,
    scale: float,
    points: Floats,
    queries: Floats,
    groups: Ints,
    skip: Ints,
    found: Ints,
    distances: Floats,
) -> None:
    least = np.empty(_LANES, np.float32)
    for query in range(len(queries)):
        # Most lanes hold no candidate. Starting with the best tightens the limit at once.
        best = _least_of_lanes(estimates[query], least)
        limit = np.float32(distances[query, -1] * scale - norms[query])
        for turn in range(_LANES):
            lane = (best + turn) % _LANES
            if least[lane] > limit:
                continue
            for point in range(lane, len(points), _LANES):
                if estimates[query, point] <= limit and groups[point] != skip[query]:
                    distance = 0.0
                    for column in range(points.shape[1]):
                        distance += (queries[query, column] - points[point, column]) ** 2
                    _offer(found, distances, query, point, distance)
                    limit = np.float32(distances[query, -1] * scale * (1 + _TIE) - norms[query])


@kernel
def _least_of_lanes(values: np.ndarray, least: np.ndarray) -> int:
    """Deal the values into lanes, fill in each one's least, and return the best lane."""
    for lane in range(_LANES):
        least[lane] = np.inf
    for start in range(0, len(values), _LANES):
        some = values[start : start + _LANES]
        for lane in range(len(some)):  # this runs on vectors
            least[lane] = some[lane] if some[lane] < least[lane] else least[lane]
    best = 0
    for lane in range(_LANES):
        if least[lane] < least[best]:
            best = lane
    return best
