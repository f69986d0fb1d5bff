"""Counting the triangles on each edge."""

import numpy as np

from graphcluster.arrays import Floats, Ints, inverse
from graphcluster.graph.csr import Graph
from graphcluster.runtime import kernel

_STEPS_PER_EDGE = 100


def triangle_counts(graph: Graph) -> Floats:
    """Triangles on each stored edge; all 0 for a graph too dense to count in near-linear time."""
    n_edges = np.diff(graph.indptr)
    rank = inverse(np.argsort(n_edges, kind="stable"))
    # Following edges only towards busier nodes finds each triangle once, and spares the hubs.
    is_upward = rank[graph.tails] < rank[graph.indices]
    upward = graph.keep_edges(is_upward)
    n_upward = np.diff(upward.indptr)
    counts = np.zeros(len(graph.indices))
    if n_upward @ (n_edges - n_upward) <= _STEPS_PER_EDGE * len(upward.indices):
        counts[is_upward] = _count(upward.indptr, upward.indices)
        counts += counts[graph.reverse_edges]
    return counts


@kernel
def _count(indptr: Ints, indices: Ints) -> Floats:
    counts = np.zeros(len(indices), np.float64)
    edge_after = np.zeros(len(indptr) - 1, np.int64)  # one past the edge from `node` to each head
    for node in range(len(indptr) - 1):
        for first in range(indptr[node], indptr[node + 1]):
            edge_after[indices[first]] = first + 1
        for first in range(indptr[node], indptr[node + 1]):
            for second in range(indptr[indices[first]], indptr[indices[first] + 1]):
                closing = edge_after[indices[second]] - 1
                if closing >= indptr[node]:
                    counts[first] += 1
                    counts[second] += 1
                    counts[closing] += 1
    return counts
