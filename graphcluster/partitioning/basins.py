"""Condensing a neighbour graph into basins: small groups around local density peaks."""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Floats, Ints, without_rounding_noise
from graphcluster.support.runtime import kernel, unsigned

_WEAKEST_LINK = 0.135  # the weight of an edge 1.6 times as long as its neighbours


def basins(graph: Graph, spacing: Floats, max_size: float) -> Ints:
    """From the densest site on, each joins its closest denser neighbour's basin, if it has room.

    Borders between basins follow density valleys, which a balanced cut alone would straddle.
    """
    order = np.argsort(without_rounding_noise(np.exp(spacing - spacing.max())), kind="stable")
    return _climb(graph.indptr, graph.indices, graph.weights, order, float(max_size))


@kernel
def _climb(indptr: Ints, indices: Ints, weights: Floats, order: Ints, max_size: float) -> Ints:
    basin = np.zeros(len(order), np.int64)  # numbered from 1 until the end
    sizes = np.zeros(len(order) + 1, np.int64)
    count = 0
    for site in order:
        best, best_weight = 0, _WEAKEST_LINK
        for edge in range(unsigned(indptr[site]), unsigned(indptr[site + 1])):
            other = basin[unsigned(indices[edge])]
            if weights[edge] * (other > 0) > best_weight:
                best, best_weight = other, weights[edge]
        if best == 0 or sizes[best] + 1 > max_size:
            count += 1
            best = count
        basin[site] = best
        sizes[best] += 1
    for site in order:
        basin[site] -= 1
    return basin
