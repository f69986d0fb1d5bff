"""Counting the triangles on each edge."""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Ints
from graphcluster.support.runtime import kernel, map_shares, unsigned

_STEPS_PER_EDGE = 100


def triangle_counts(graph: Graph) -> np.ndarray | None:
    """Triangles on each stored edge, or None if there are too many to count in linear time."""
    n_edges, n_nodes = np.diff(graph.indptr), graph.n_nodes
    # Following edges only towards busier nodes finds each triangle once, and spares the hubs.
    starts, reverse = np.zeros(n_nodes + 1, np.int64), graph.reverse_edges
    heads = np.empty(len(graph.indices) // 2 + 1, np.uint32)
    places = np.empty(len(heads), reverse.dtype)
    ranks = n_edges * n_nodes + np.arange(n_nodes)
    _orient(graph.indptr, graph.indices, ranks, starts, heads, places)
    n_upward = np.diff(starts)
    if n_upward @ (n_edges - n_upward) > _STEPS_PER_EDGE * starts[-1]:
        return None
    steps_before = np.append(0, np.cumsum(n_upward**2 + n_upward))

    def count(first: int, last: int) -> np.ndarray:
        counts = np.zeros(starts[-1], np.int32)
        _count(starts, heads, first, last, counts)
        return counts

    counts, places = np.empty(len(graph.indices), np.int32), places[: starts[-1]]
    counts[places] = counts[reverse[places]] = sum(map_shares(count, steps_before))
    return counts


@kernel
def _orient(
    indptr: Ints, indices: Ints, rank: Ints, starts: Ints, heads: np.ndarray, places: np.ndarray
) -> None:
    used = 0
    for node in range(len(rank)):
        for edge in range(indptr[node], indptr[node + 1]):
            heads[used], places[used] = indices[edge], edge
            used += rank[indices[edge]] > rank[node]
        starts[node + 1] = used


@kernel
def _count(
    starts: Ints, heads: np.ndarray, first_node: int, last_node: int, counts: np.ndarray
) -> None:
    # Counting at the node's neighbours, and not at its edges, takes no branch.
    is_neighbor, closed = np.zeros(len(starts), np.int32), np.zeros(len(starts), np.int32)
    for node in range(first_node, last_node):
        edges = range(unsigned(starts[node]), unsigned(starts[node + 1]))
        for edge in edges:
            is_neighbor[heads[edge]], closed[heads[edge]] = 1, 0
        for first in edges:
            found = 0
            for second in range(unsigned(starts[heads[first]]), unsigned(starts[heads[first] + 1])):
                closes = is_neighbor[heads[second]]
                found += closes
                counts[second] += closes
                closed[heads[second]] += closes
            counts[first] += found
        for edge in edges:
            counts[edge] += closed[heads[edge]]
            is_neighbor[heads[edge]] = 0
