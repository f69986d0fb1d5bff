"""Counting the triangles on each edge."""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Floats, Ints
from graphcluster.support.runtime import kernel, map_shares, unsigned

_STEPS_PER_EDGE = 100
_SAMPLE_NODES = 5000
_RARE = 0.1  # triangles on the average edge


def triangle_counts(graph: Graph) -> Floats | None:
    """Triangles on each stored edge.

    None if the graph is too dense to count them in near-linear time, or if it is large and its
    first nodes, which come in a scrambled order, show too few to matter.
    """
    n_edges, n_nodes = np.diff(graph.indptr), graph.n_nodes
    # Following edges only towards busier nodes finds each triangle once, and spares the hubs.
    starts, heads = (
        np.zeros(n_nodes + 1, np.int64),
        np.empty(len(graph.indices) // 2 + 1, np.uint32),
    )
    places = np.empty(len(heads), np.int64)
    _orient(
        graph.indptr, graph.indices, n_edges * n_nodes + np.arange(n_nodes), starts, heads, places
    )
    n_upward = np.diff(starts)
    if n_upward @ (n_edges - n_upward) > _STEPS_PER_EDGE * starts[-1]:
        return None
    steps_before = np.append(0, np.cumsum(n_upward**2 + n_upward))

    def count(first: int, last: int) -> np.ndarray:
        counts = np.zeros(starts[-1], np.int32)
        _count(starts, heads, first, last, counts)
        return counts

    if (
        n_nodes > 5 * _SAMPLE_NODES
        and count(0, _SAMPLE_NODES).sum() < _RARE * starts[_SAMPLE_NODES]
    ):
        return None
    counts, places = np.empty(len(graph.indices)), places[: starts[-1]]
    counts[places] = counts[graph.reverse_edges[places]] = sum(map_shares(count, steps_before))
    return counts


@kernel
def _orient(
    indptr: Ints, indices: Ints, rank: Ints, starts: Ints, heads: np.ndarray, places: Ints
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
