"""Exact nearest neighbours of dense points: a k-d tree, or matrix products in many dimensions.

Both keep their candidates through `_offer`, so both send distance ties to the lower index.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from graphcluster.support.arrays import Arrays, Floats, Ints, Matrix, group_by
from graphcluster.support.runtime import inner_kernel, kernel, map_blocks, unsigned

TREE_COLUMNS = 4  # up to here, a tree is always the fastest
_PRUNING_COLUMNS = 64  # beyond this, a tree can seldom pass over any points
_TREE_SHARE = 0.3  # a tree pays about three times what a matrix product does for each point
_LEAF_SIZE = 32  # and as many queries search together
_STRIDE = unsigned(_LEAF_SIZE)
_LANES = 128
_SQUARE_ROWS = 1000
TIE = 1e-7  # closer than this, relatively, two distances differ only by rounding


class Batch(NamedTuple):
    """Queries, each with a list of the nearest points found so far."""

    queries: Matrix
    groups: Ints  # of the points; empty if none is to be passed over
    skip: Ints  # the group that each query passes over
    found: Ints
    costs: Floats  # of those found: squared Euclidean distances, or Manhattan ones

    @classmethod
    def of(cls, queries: Matrix, k: int, groups: tuple[Ints, Ints] | None = None) -> "Batch":
        shape, no_groups = (queries.shape[0], k), (np.empty(0, np.int64),) * 2
        return cls(queries, *(groups or no_groups), np.full(shape, -1), np.full(shape, np.inf))

    @property
    def rows(self) -> Ints:
        return np.arange(len(self.found))


class KDTree:
    """In heap order: node i has the children 2i and 2i + 1. Leaves are filled from the left.

    Each node has a box around its points. A leaf stores them by column, to be measured as vectors.
    """

    def __init__(self, points: Floats, among: Ints, manhattan: bool) -> None:
        self._manhattan = manhattan or None  # as None is a type of its own, no loop tests for it
        n_used = -(-len(among) // _LEAF_SIZE)
        n_leaves = 1 << (n_used - 1).bit_length()
        order = np.append(among, np.full(n_leaves * _LEAF_SIZE - len(among), -1))
        axes, splits = np.zeros(n_leaves, np.int64), np.full(n_leaves, np.inf)
        for first in 1 << np.arange(n_leaves.bit_length() - 1):
            cells = order.reshape(first, -1)[: -(-n_used * first // n_leaves)]
            nodes, half = slice(first, first + len(cells)), cells.shape[1] // 2
            sample = cells[:, :: max(half // 8, 4)].T
            sample = points.take(np.where(sample < 0, sample[0], sample), axis=0)
            axes[nodes] = np.ptp(sample, axis=0).argmax(axis=1)
            keys = points.take(cells * points.shape[1] + axes[nodes, None])
            keys[-1, cells[-1] < 0] = np.inf
            places = keys.argpartition(half) + np.arange(0, keys.size, 2 * half)[:, None]
            cells[:], splits[nodes] = cells.take(places), keys.take(places[:, half])
            cells[-1] = cells[-1, np.argsort(cells[-1] < 0, kind="stable")]
        self.order, cells = order[: len(among)], order.reshape(n_leaves, -1)[:n_used]
        # Columns are measured four at a time. Spare places hold a copy that is never offered.
        leaves = np.zeros((_LEAF_SIZE, n_used, -(-points.shape[1] // 4) * 4))
        leaves[..., : points.shape[1]] = points[np.where(cells < 0, cells[:, :1], cells).T]
        lows, highs = boxes = np.full((2, 2 * n_leaves, leaves.shape[2]), np.inf)
        boxes[:, n_leaves : n_leaves + n_used] = leaves.min(axis=0), -leaves.max(axis=0)
        for first in n_leaves >> np.arange(1, n_leaves.bit_length()):
            children = boxes[:, 2 * first : 4 * first]
            boxes[:, first : 2 * first] = np.minimum(children[:, ::2], children[:, 1::2])
        self._width, by_column = leaves.shape[2], leaves.transpose(1, 2, 0).ravel()
        self._tree = axes, splits, lows.ravel(), -highs.ravel(), by_column, cells

    def search(self, batch: Batch, rows: Ints) -> int:
        """Improve the lists of the queries at `rows`. Returns the number of points measured."""
        homes = np.ones(len(rows), np.int64)
        _descend(*self._tree[:2], batch.queries, rows, homes)
        order = group_by(homes)[0]  # queries that lie together then search together
        packet = *np.zeros((2, self._width * _LEAF_SIZE)), *np.zeros((2, _LEAF_SIZE))
        room = *packet, *np.empty((3, 2 * _LEAF_SIZE), np.int64)
        return _search_tree(self._tree, self._manhattan, rows[order], homes[order], room, batch)


class ProductScan:
    """Estimates all distances in single precision, and measures those that could matter."""

    def __init__(self, points: Floats, among: Ints) -> None:
        self._points, self._among = points if len(among) == len(points) else points[among], among
        self._step = int(np.clip(2**18 // len(among), max(32, points.shape[1]), 512))
        self.order, self._center = among, self._points.mean(axis=0)
        self._unit = max(float(np.ptp(self._points)) or 1.0, 1e-150)  # to fit single precision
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
            _scan(estimates, 1 / self._unit**2, (some, norms), (self._among, self._points), batch)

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
        for own, other, block in sides[: 1 + (first != second)]:
            estimates = np.add(block, self._extended[other, -1].copy(), order="C")
            asking = self._among[own], self._norms[own]
            offered = self._among[other], self._points[other]
            _scan(estimates, 1 / self._unit**2, asking, offered, batch)


def exact_method(points: Floats, among: Ints, manhattan: bool) -> KDTree | ProductScan:
    """The faster search `among` some of the points, whose numbers are in rising order."""
    if manhattan:
        return KDTree(points, among, manhattan)
    return pruning_tree(points, among, manhattan) or ProductScan(points, among)


def pruning_tree(points: Floats, among: Ints, manhattan: bool) -> KDTree | None:
    """A tree, if the points have few columns or lie near a surface."""
    if points.shape[1] > (_PRUNING_COLUMNS if len(among) > 1000 else 4 * TREE_COLUMNS):
        return None
    tree = KDTree(points, among, manhattan)
    if points.shape[1] <= TREE_COLUMNS or len(among) <= 1000:
        return tree
    trials = Batch.of(points[tree.order[:: 1 + len(among) // 32]], 4)
    share_measured = tree.search(trials, trials.rows) / len(trials.rows) / len(among)
    return tree if share_measured < _TREE_SHARE else None


@inner_kernel
def _offer(found: Ints, costs: Floats, query: int, point: int, cost: float) -> None:
    """Insert a point into a query's sorted list of the nearest so far."""
    last = found.shape[1] - 1
    slot = last + 1
    while slot > 0:
        rival = costs[query, slot - 1]
        if cost > rival * (1 + TIE) or (
            cost >= rival * (1 - TIE) and point > found[query, slot - 1]
        ):
            break
        if slot <= last:
            found[query, slot], costs[query, slot] = found[query, slot - 1], rival
        slot -= 1
    if slot <= last:
        found[query, slot], costs[query, slot] = point, cost


@kernel
def _descend(axes: Ints, splits: Floats, queries: Floats, rows: Ints, nodes: Ints) -> None:
    """From the root to each query's leaf, level by level, so that no step waits for the last."""
    while len(rows) and nodes[0] < len(axes):
        for turn in range(len(rows)):
            node = unsigned(nodes[turn])
            value = queries[unsigned(rows[turn]), unsigned(axes[node])]
            nodes[turn] += nodes[turn] + (value > splits[node])


@kernel(_nrt=False)
def _search_tree(
    tree: Arrays, manhattan: bool | None, rows: Ints, homes: Ints, room: Arrays, batch: Batch
) -> int:
    """A packet of queries visit their own leaves, and then every box that any of them reaches.

    `by_column` and `by_row` hold the packet. `pending` is a stack of nodes.
    """
    axes, splits, lows, highs, leaves, residents = tree
    by_column, by_row, reach, measured, pending, visitors, near = room
    queries, groups, skip, found, costs = batch
    width, n_leaves, visited = len(by_row) // _LEAF_SIZE, len(axes), 0
    is_single = found.shape[1] == 1 and not len(groups)
    for start in range(0, len(rows), _LEAF_SIZE):
        count = size = min(_LEAF_SIZE, len(rows) - start)
        node, depth, pending[0] = 0, 1, 1
        for turn in range(size):
            visitors[turn], reach[turn] = turn, costs[rows[start + turn], -1] * (1 + TIE)
            for column in range(queries.shape[1]):
                value = queries[rows[start + turn], column]
                by_row[turn * width + column] = by_column[column * _LEAF_SIZE + turn] = value
        while depth or count:
            for visitor in range(count):
                turn = visitors[visitor]
                query, leaf = unsigned(rows[start + turn]), (node or homes[start + turn]) - n_leaves
                _measure(leaves, leaf, by_row, None, turn, width, manhattan, measured)
                limit, n_near = reach[turn], _count_up_to(measured, reach[turn])
                if not n_near:
                    continue
                for place in range(_LEAF_SIZE * (is_single and n_near > 1)):  # only the nearest
                    bound = measured[place] * (1 + TIE)
                    limit = bound if bound < limit else limit
                n_near = 0
                for place in range(_LEAF_SIZE):  # a branch would often be mispredicted
                    near[unsigned(n_near)] = place
                    n_near += measured[place] <= limit
                for each in range(n_near):
                    point = residents[leaf, near[each]]
                    if point >= 0 and not _is_skipped(groups, skip, query, point):
                        _offer(found, costs, query, point, measured[near[each]])
                reach[turn] = costs[query, -1] * (1 + TIE)
            visited, count = visited + count * _LEAF_SIZE, 0
            if depth:
                depth, node = depth - 1, pending[depth - 1]
                _measure(by_column, 0, lows, highs, node, width, manhattan, measured)
                has_points = lows[node * width] < np.inf
                for turn in range(size * has_points):
                    visitors[unsigned(count)] = turn
                    count += (measured[turn] <= reach[turn]) & (homes[start + turn] != node)
            if count and node < n_leaves:  # the nearer child comes off first
                value = by_column[axes[node] * _LEAF_SIZE + visitors[count // 2]]
                pending[depth + 1] = nearer = 2 * node + (value > splits[node])
                pending[depth], depth, count = nearer ^ 1, depth + 2, 0
    return visited


@inner_kernel
def _measure(
    points: Floats,
    leaf: int,
    lows: Floats,
    highs: Floats | None,
    row: int,
    width: int,
    manhattan: bool | None,
    costs: Floats,
) -> None:
    """From a leaf's worth of points, stored by column, to a box; with no `highs`, to a point."""
    start, box = unsigned(leaf * _LEAF_SIZE * width), unsigned(row * width)
    for first in range(unsigned(0), unsigned(width), unsigned(4)):
        for place in range(unsigned(len(costs))):  # this runs on vectors
            total = costs[place] if first else 0.0
            for step in range(unsigned(4)):
                column = first + step
                value, near = points[start + column * _STRIDE + place], lows[box + column]
                if highs is not None:
                    near = value if value > near else near
                    near = near if near < highs[box + column] else highs[box + column]
                total += (value - near) * (value - near) if manhattan is None else abs(value - near)
            costs[place] = total


@inner_kernel
def _is_skipped(groups: Ints, skip: Ints, query: int, point: int) -> bool:
    return len(groups) > 0 and groups[point] == skip[query]


@kernel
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


@kernel
def _scan(
    estimates: np.ndarray, scale: float, asking: Arrays, offered: Arrays, batch: Batch
) -> None:
    """`estimates` has a row for each query that is `asking`, and a column for each point."""
    (rows, norms), (among, points) = asking, offered
    queries, groups, skip, found, costs = batch
    least = np.empty(min(_LANES, len(among)), np.float32)
    for row in range(len(rows)):
        query, done = rows[row], np.float32(-np.inf)
        limit = np.float32(costs[query, -1] * scale * (1 + TIE) - norms[row])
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
                            cost += (queries[query, column] - points[place, column]) ** 2
                        _offer(found, costs, query, among[place], cost)
                        limit = np.float32(costs[query, -1] * scale * (1 + TIE) - norms[row])
                        ceiling = min(ceiling, limit)
            done, ceiling = ceiling, limit


@kernel
def measure_candidates(points: Floats, candidates: Ints, batch: Batch) -> None:
    """Offer each query those in its line of `candidates`, where -1 is none."""
    queries, _, _, found, costs = batch
    for query in range(len(queries)):
        for point in candidates[query]:
            if point >= 0:
                cost = 0.0
                for column in range(points.shape[1]):
                    cost += (queries[query, column] - points[point, column]) ** 2
                _offer(found, costs, query, point, cost)


@inner_kernel
def _least_of_lanes(values: np.ndarray, least: np.ndarray) -> None:
    """Deal the values into lanes, and fill in each one's least."""
    for lane in range(len(least)):
        least[lane] = values[lane]
    for start in range(_LANES, len(values), _LANES):
        some = values[start : start + _LANES]
        for lane in range(len(some)):  # this runs on vectors
            least[lane] = some[lane] if some[lane] < least[lane] else least[lane]


@inner_kernel
def _count_up_to(values: np.ndarray, limit: float) -> int:
    count = np.int32(0)
    for place in range(len(values)):
        count = np.int32(count + (values[place] <= limit))
    return int(count)


@inner_kernel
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
