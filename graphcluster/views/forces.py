"""A graph layout in linear time: neighbours attract, and randomly drawn pairs repel.

The forces follow LargeVis (Tang et al., 2016), under which dense groups become islands.
"""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Floats, Ints, inverse
from graphcluster.support.runtime import kernel

_EFFORT = 20_000  # rounds times the square root of the nodes, within the limits below
_FEWEST_ROUNDS, _MOST_ROUNDS = 60, 2000
_PUSHES_PER_PULL = 4
_START_WIDTH = 16.0
_GRAVITY = 0.0012  # keeps islands near each other, so that they can be drawn large
_ROOMY_NODES = 300
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_CURVE_DEPTH = 12


def force_layout(graph: Graph, order: Ints) -> Floats:
    """Positions for the nodes. Those close together in `order` start close together."""
    graph = graph.renumbered(inverse(order))  # neighbours are then close in memory too
    xy = _START_WIDTH * (_hilbert_curve(graph.n_nodes) - 0.5)
    rounds = int(np.clip(_EFFORT / graph.n_nodes**0.5, _FEWEST_ROUNDS, _MOST_ROUNDS))
    shares = np.cumsum(graph.weights / graph.degrees[graph.tails])
    _settle(graph.indptr, graph.indices, np.append(0.0, shares), xy, rounds)
    return xy[inverse(order)]


def _hilbert_curve(count: int) -> Floats:
    """Evenly spaced stops on a curve that fills the unit square, so any run of them is compact."""
    steps = ((np.arange(count) + 0.5) / count * 4**_CURVE_DEPTH).astype(np.int64)
    x = y = np.full(count, 0.5)
    for depth in range(_CURVE_DEPTH):
        quadrant = (steps >> 2 * depth) & 3
        x, y = (
            np.choose(quadrant, (y, x, 1 + x, 2 - y)),
            np.choose(quadrant, (x, 1 + y, 1 + y, 1 - x)),
        )
        x, y = x / 2, y / 2
    return np.column_stack((x, y))


@kernel
def _settle(indptr: Ints, indices: Ints, shares: Floats, xy: Floats, rounds: int) -> None:
    n_nodes, state = len(xy), 1
    slack = _ROOMY_NODES / (
        _ROOMY_NODES / 2 + n_nodes
    )  # few nodes are drawn large: keep them apart
    for done in range(rounds):
        rate = (1 - done / rounds) ** 2
        for node in range(n_nodes):
            x, y = xy[node, 0] * (1 - _GRAVITY * rate), xy[node, 1] * (1 - _GRAVITY * rate)
            if indptr[node] < indptr[node + 1]:
                draw = ((done + node) * _GOLDEN_RATIO) % 1  # spreads evenly over the rounds
                other = indices[_edge_at(shares, indptr[node], indptr[node + 1] - 1, draw)]
                dx, dy = xy[other, 0] - x, xy[other, 1] - y
                squared = dx * dx + dy * dy
                pull = 0.5 * rate * squared / ((slack + squared) * (1 + squared))
                xy[other, 0] -= pull * dx
                xy[other, 1] -= pull * dy
                x, y = x + pull * dx, y + pull * dy
            for _ in range(_PUSHES_PER_PULL):
                state = (state * 1103515245 + 12345) & 0x7FFFFFFF  # the C standard's generator
                other = (state * n_nodes) >> 31
                if other != node:
                    dx, dy = x - xy[other, 0], y - xy[other, 1]
                    squared = dx * dx + dy * dy
                    push = 0.5 * rate / ((0.01 + squared) * (1 + squared))
                    x, y = x + push * dx, y + push * dy
            xy[node, 0], xy[node, 1] = x, y


@kernel
def _edge_at(shares: Floats, first: int, last: int, draw: float) -> int:
    """The edge from `first` to `last` at which the running share of weight passes `draw`."""
    wanted = shares[first] + draw
    while first < last:
        middle = (first + last) // 2
        if shares[middle + 1] > wanted:
            last = middle
        else:
            first = middle + 1
    return first
