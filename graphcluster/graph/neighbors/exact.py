"""Exact nearest neighbours of dense points: a k-d tree, or a scan in many dimensions.

All keep their candidates through `_offer`, so all send distance ties to the lower index.
"""

from functools import partial

import numpy as np

from graphcluster.graph.neighbors.batch import Batch
from graphcluster.support.arrays import Floats, Ints
from graphcluster.support.runtime import kernel, map_blocks, unsigned

TREE_COLUMNS = 4  # up to here, a tree is always the fastest
PRUNING_COLUMNS = 64  # beyond this, a search can seldom pass over any points
_TREE_SHARE = 0.04  # a tree pays about 25 times what a matrix product does for each point
_TREE_VISITS = 300  # a search by buckets costs about as much as measuring this many in a tree
_LEAF_SIZE = 16
_LANES = 128
_SQUARE_ROWS = 1000
_TIE = 1e-7  # closer than this, relatively, two distances differ only by rounding
_ONE = unsigned(1)


class KDTree:
    """A balanced tree in heap order: node i has the children 2i and 2i + 1."""

    def __init__(self, points: Floats, among: Ints, manhattan: bool) -> None:
        self._manhattan = manhattan
        depth = int(np.ceil(np.log2(max(1, len(among) / _LEAF_SIZE))))
        self._tree = _build_tree(points[among], among.copy(), 2**depth)

    def search(self, batch: Batch, rows: Ints) -> int:
        """Improve the lists of the queries at `rows`. Returns the number of points measured."""
        return _search_tree(*self._tree, self._manhattan, rows, *batch)

    def usual_visits(self) -> float:
        """How many points a search measures, from a few trials."""
        points = self._tree[0]
        trials = Batch.of(points[:: 1 + len(points) // 32].copy(), 4)
        return self.search(trials, trials.rows) / len(trials.rows)


class ProductScan:
    """Estimates all distances in single precision, and measures those that could matter."""

    def __init__(self, points: Floats, among: Ints) -> None:
        self._points, self._among = points if len(among) == len(points) else points[among], among
        self._step = int(np.clip(2**18 // len(among), max(32, points.shape[1]), 512))
        self._center = self._points.mean(axis=0)
        self._unit = _unit_of(self._points)
        rows = np.arange(len(among))
        self._extended, self._norms = _extend(self._points, rows, self._center, self._unit)
        self._extended *= -2
        self._extended[:, -1] = self._norms

    def search(self, batch: Batch, rows: Ints) -> None:
        """Improve the lists of the queries at `rows`."""
        for start in range(0, len(rows), self._step):
            some = rows[start : start + self._step]
            extended, norms = _extend(batch.queries, some, self._center, self._unit)
            estimates = extended @ self._extended.T
            _scan(
                estimates, norms, 1 / self._unit**2, False, self._points, self._among, some, *batch
            )

    def search_own(self, batch: Batch) -> None:
        """The same, if the queries are the points: each product then serves both of its points."""
        n_blocks = 2 * -(-len(self._among) // (2 * _SQUARE_ROWS))
        bounds = np.linspace(0, len(self._among), n_blocks + 1).astype(int).tolist()
        blocks = list(map(slice, bounds, bounds[1:]))
        # As in a tournament, no block is in two pairs of a round, so threads share no list.
        rounds, others = [[(block, block) for block in blocks]], blocks[1:]
        for turn in range(len(others)):
            seats = [blocks[0], *others[turn:], *others[:turn]]
            rounds.append(list(zip(seats[: n_blocks // 2], reversed(seats), strict=False)))
        for pairs in rounds:
            map_blocks(partial(self._compare, batch, pairs), len(pairs), 1)

    def _compare(self, batch: Batch, pairs: list[tuple[slice, slice]], turn: slice) -> None:
        first, second = pairs[turn.start]
        products = self._extended[first, :-1] @ self._extended[second, :-1].T
        products *= -0.5
        sides = [(first, second, products), (second, first, products.T)]
        for own, other, estimates in sides[: 1 + (first != second)]:
            _scan(
                np.add(estimates, self._extended[other, -1].copy(), order="C"), self._norms[own],
                1 / self._unit**2, False, self._points[other], self._among[other],
                self._among[own], *batch,
            )  # fmt: skip


class ManhattanScan:
    """As `ProductScan`, with a kernel in the place of the matrix product."""

    def __init__(self, points: Floats, among: Ints) -> None:
        self._points, self._among = points[among], among
        self._center = self._points.mean(axis=0)
        self._unit = _unit_of(self._points)
        rows, self._lengths = self._shrink(self._points)
        self._columns = np.ascontiguousarray(rows.T)

    def search(self, batch: Batch, rows: Ints) -> None:
        """Improve the lists of the queries at `rows`."""
        step = int(np.clip(2**18 // len(self._among), 8, 512))
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            queries, errors = self._shrink(batch.queries[some])
            estimates = _sum_differences(queries, self._columns, -self._lengths.astype(np.float32))
            _scan(estimates, -errors, 1 / self._unit, True, self._points, self._among, some, *batch)

    def _shrink(self, points: Floats) -> tuple[np.ndarray, Floats]:
        """In single precision and a multiple of four columns; and each row's share of the error."""
        shrunk = np.zeros((len(points), -(-points.shape[1] // 4) * 4), np.float32)
        shrunk[:, : points.shape[1]] = ((points - self._center) / self._unit).clip(-1e30, 1e30)
        error = (points.shape[1] + 8) * 2.0**-23
        return shrunk, error * abs(shrunk).sum(axis=1, dtype=float) + 1e-35


def _unit_of(points: Floats) -> float:
    """A length in which the points' offsets fit single precision."""
    return max(float(points.max() - points.min()) or 1.0, 1e-150)


def exact_method(
    points: Floats, among: Ints, manhattan: bool
) -> KDTree | ProductScan | ManhattanScan:
    """The faster search `among` some of the points, whose numbers are in rising order."""
    scan = ManhattanScan if manhattan else ProductScan
    return pruning_tree(points, among, manhattan) or scan(points, among)


def pruning_tree(points: Floats, among: Ints, manhattan: bool) -> KDTree | None:
    """A tree, if the points have few columns or lie near a surface."""
    if points.shape[1] > (PRUNING_COLUMNS if len(among) > 1000 else TREE_COLUMNS):
        return None
    tree, most = KDTree(points, among, manhattan), min(_TREE_SHARE * len(among), _TREE_VISITS)
    return tree if points.shape[1] <= TREE_COLUMNS or tree.usual_visits() < most else None


@kernel(inline="always")
def _offer(found: Ints, costs: Floats, query: int, point: int, cost: float) -> None:
    """Insert a point into a query's sorted list of the nearest so far."""
    last = found.shape[1] - 1
    slot = last + 1
    while slot > 0:
        rival = costs[query, slot - 1]
        if cost > rival * (1 + _TIE) or (
            cost >= rival * (1 - _TIE) and point > found[query, slot - 1]
        ):
            break
        if slot <= last:
            found[query, slot], costs[query, slot] = found[query, slot - 1], rival
        slot -= 1
    if slot <= last:
        found[query, slot], costs[query, slot] = point, cost


@kernel
def _build_tree(
    points: Floats, order: Ints, n_leaves: int
) -> tuple[Floats, Ints, Ints, Ints, Ints, Floats]:
    n_points, n_columns = points.shape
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


@kernel
def _sort_by_leaf(axes: Ints, splits: Floats, queries: Floats, rows: Ints) -> tuple[Ints, Ints]:
    """The rows, and the leaf of each. In this order, a search finds its nodes in the cache."""
    nodes, n_leaves, width = np.ones(len(rows), np.uint64), len(axes), 1
    while width < n_leaves:  # level by level, so that no step waits for the one before
        for turn in range(len(rows)):
            node = nodes[turn]
            goes_right = queries[unsigned(rows[turn]), unsigned(axes[node])] > splits[node]
            nodes[turn] = node + node + unsigned(goes_right)
        width *= 2
    starts = np.zeros(2 * n_leaves + 1, np.int64)
    for node in nodes:
        starts[node + _ONE] += 1
    for node in range(n_leaves, 2 * n_leaves):
        starts[node + 1] += starts[node]
    sorted_rows, leaves = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    for turn in range(len(rows)):
        sorted_rows[starts[nodes[turn]]], leaves[starts[nodes[turn]]] = rows[turn], nodes[turn]
        starts[nodes[turn]] += 1
    return sorted_rows, leaves


@kernel(fastmath={"reassoc", "contract"})
def _search_tree(
    points: Floats,
    order: Ints,
    first: Ints,
    last: Ints,
    axes: Ints,
    splits: Floats,
    manhattan: bool,
    rows: Ints,
    queries: Floats,
    groups: Ints,
    skip: Ints,
    found: Ints,
    costs: Floats,
) -> int:
    """Each query starts in its own leaf, and climbs to the branches that are within its reach."""
    rows, homes = _sort_by_leaf(axes, splits, queries, rows)
    pending, gaps, visited = np.empty(64, np.uint64), np.empty(64, np.float64), 0
    near, near_costs = np.empty(_LEAF_SIZE + 1, np.uint64), np.empty(_LEAF_SIZE + 1, np.float64)
    n_leaves, n_columns = unsigned(len(axes)), unsigned(points.shape[1])
    for turn in range(len(rows)):
        query, depth = unsigned(rows[turn]), unsigned(0)
        node = above = unsigned(homes[turn])
        reach = costs[query, -1] * (1 + _TIE)
        while node:
            count, least = unsigned(0), np.inf
            visited += last[node] - first[node]
            for index in range(unsigned(first[node]), unsigned(last[node])):
                cost = _cost(queries[query, 0] - points[index, 0], manhattan)
                if n_columns > _ONE:  # a loop over so few columns would cost more than they do
                    cost += _cost(queries[query, 1] - points[index, 1], manhattan)
                for column in range(_ONE + _ONE, n_columns):
                    cost += _cost(queries[query, column] - points[index, column], manhattan)
                near[count], near_costs[count], least = index, cost, min(least, cost)
                count += unsigned(cost <= reach)
            if found.shape[1] == 1 and not len(groups):
                reach = min(reach, least * (1 + _TIE))
            for place in range(count):
                point = order[near[place]]
                if near_costs[place] <= reach and not _is_skipped(groups, skip, query, point):
                    _offer(found, costs, query, point, near_costs[place])
                    reach = costs[query, -1] * (1 + _TIE)

            node, gap = unsigned(0), 0.0
            while depth and not node:
                depth -= _ONE
                if gaps[depth] <= reach:
                    node, gap = pending[depth], gaps[depth]
            while above > _ONE and not node:
                sibling, above = above ^ _ONE, above >> _ONE
                gap = _cost(queries[query, unsigned(axes[above])] - splits[above], manhattan)
                if gap <= reach:
                    node = sibling
            while node and node < n_leaves:
                offset = queries[query, unsigned(axes[node])] - splits[node]
                node = node + node + unsigned(offset > 0)
                pending[depth], gaps[depth] = node ^ _ONE, max(gap, _cost(offset, manhattan))
                depth += unsigned(gaps[depth] <= reach)
    return visited


@kernel(inline="always")
def _cost(offset: float, manhattan: bool) -> float:
    return abs(offset) if manhattan else offset * offset


@kernel(inline="always")
def _is_skipped(groups: Ints, skip: Ints, query: int, point: int) -> bool:
    return len(groups) > 0 and groups[point] == skip[query]


@kernel(fastmath={"reassoc", "contract"})
def _extend(points: Floats, rows: Ints, center: Floats, unit: float) -> tuple[np.ndarray, Floats]:
    """Centred points with a last column of ones, and lower bounds on their squared norms."""
    n_columns, scale = points.shape[1], 1 / unit
    error = (n_columns + 8) * 2.0**-23  # bounds a product's rounding, as a share of the two norms
    extended, norms = np.empty((len(rows), n_columns + 1), np.float32), np.empty(len(rows))
    for turn in range(len(rows)):
        point, line, norm = points[rows[turn]], extended[turn], 0.0
        for column in range(n_columns):
            value = (point[column] - center[column]) * scale
            line[column] = value
            norm += value * value
        if norm > 1e30:  # beyond single precision: measure it against every point
            line[:n_columns], norm = 0, -np.inf
        line[n_columns], norms[turn] = 1, norm * (1 - error) - 1e-35
    return extended, norms


@kernel(fastmath=True)
def _sum_differences(queries: np.ndarray, columns: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Manhattan distances from each query to each point, added to the point's start."""
    n_points = columns.shape[1]
    sums = np.empty((len(queries), n_points), np.float32)
    for first in range(0, n_points, 256):  # so many points stay in the nearest cache
        span = slice(first, min(first + 256, n_points))
        for query in range(len(queries)):
            line, start = sums[query, span], starts[span]
            for place in range(len(line)):
                line[place] = start[place]
            for column in range(0, len(columns), 4):
                a, b, c, d = (
                    queries[query, column],
                    queries[query, column + 1],
                    queries[query, column + 2],
                    queries[query, column + 3],
                )
                w, x, y, z = (
                    columns[column, span],
                    columns[column + 1, span],
                    columns[column + 2, span],
                    columns[column + 3, span],
                )
                for place in range(len(line)):  # this runs on vectors
                    line[place] += (
                        abs(a - w[place])
                        + abs(b - x[place])
                        + abs(c - y[place])
                        + abs(d - z[place])
                    )
    return sums


@kernel(fastmath={"reassoc", "contract"})
def _scan(
    estimates: np.ndarray,
    norms: Floats,
    scale: float,
    manhattan: bool,
    points: Floats,
    among: Ints,
    rows: Ints,
    queries: Floats,
    groups: Ints,
    skip: Ints,
    found: Ints,
    costs: Floats,
) -> None:
    least = np.empty(min(_LANES, len(among)), np.float32)
    for row in range(len(rows)):
        query, done = rows[row], np.float32(-np.inf)
        limit = np.float32(costs[query, -1] * scale * (1 + _TIE) - norms[row])
        # Most lanes hold no candidate, and the likeliest few usually rule out all the others.
        _least_of_lanes(estimates[row], least)
        if not _count_up_to(least, limit):
            continue
        ceiling = _ceiling_over(least, found.shape[1], limit)
        while done < limit:
            for lane in range(len(least)):
                if least[lane] > ceiling:
                    continue
                for place in range(lane, len(among), _LANES):
                    if done < estimates[row, place] <= ceiling:
                        if _is_skipped(groups, skip, query, among[place]):
                            continue
                        cost = 0.0
                        for column in range(points.shape[1]):
                            cost += _cost(queries[query, column] - points[place, column], manhattan)
                        _offer(found, costs, query, among[place], cost)
                        limit = np.float32(costs[query, -1] * scale * (1 + _TIE) - norms[row])
                        ceiling = min(ceiling, limit)
            done, ceiling = ceiling, limit


@kernel
def _least_of_lanes(values: np.ndarray, least: np.ndarray) -> None:
    """Deal the values into lanes, and fill in each one's least."""
    for lane in range(len(least)):
        least[lane] = values[lane]
    for start in range(_LANES, len(values), _LANES):
        some = values[start : start + _LANES]
        for lane in range(len(some)):  # this runs on vectors
            least[lane] = some[lane] if some[lane] < least[lane] else least[lane]


@kernel
def _count_up_to(values: np.ndarray, limit: float) -> int:
    count = np.int32(0)
    for place in range(len(values)):
        count = np.int32(count + (values[place] <= limit))
    return int(count)


@kernel
def _ceiling_over(values: np.ndarray, k: int, limit: float) -> float:
    """A level up to `limit` with a few more than k of the values at or below it."""
    if _count_up_to(values, limit) <= k + 3:
        return limit
    low = high = values[0]
    for place in range(len(values)):
        low, high = min(low, values[place]), max(high, values[place])
    high = min(high, limit)
    for _ in range(16):
        middle = np.float32((low + high) / 2)
        count = _count_up_to(values, middle)
        low, high = (middle, high) if count <= k else (low, middle)
        if k < count <= k + 3:
            break
    return high
