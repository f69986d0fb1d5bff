"""What chance alone does in a network: even a random graph has light cuts, if it is sparse."""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Floats, Ints, compact

_TWICE_PARISI = 1.53  # Dembo, Montanari and Sen, "Extremal cuts of sparse random graphs", 2017
_LEAST_CLOSENESS = 0.2  # the formula is for large degrees, and reaches 0 too soon
_LEAST_EXPLANATION = 0.45  # planted groups measure 0.7 and up, and random graphs under 0.2
_TRACE = 1e-4  # of an edge that is no heavier than expected; it keeps the graph connected


def chance_closeness(degree: Floats | float) -> Floats:
    """The lightest bisection of a random graph of this mean degree, over the average one."""
    return np.maximum(1 - _TWICE_PARISI / np.sqrt(np.maximum(degree, 1)), _LEAST_CLOSENESS)


def separation(cut: Floats, inner_weights: Floats, degree: Floats | float) -> Floats:
    """Above 0 if two sides, taken alone, are further apart than any halves of a random graph."""
    a, b = 2 * inner_weights + cut
    with np.errstate(all="ignore"):
        return np.where(cut > 0, np.log(chance_closeness(degree) / (cut / a + cut / b)), np.inf)


def above_baseline(graph: Graph) -> Graph:
    """If the degrees predict most of the weights, as with correlations, only the excess counts."""
    degrees, weights = graph.degrees, graph.weights
    if 2 * len(weights) <= np.count_nonzero(degrees) ** 2:
        return graph
    excess = weights - degrees[graph.tails] * degrees[graph.indices] / degrees.sum()
    if 4 * (excess @ excess) >= weights @ weights:
        return graph
    return graph.with_weights(np.maximum(excess, _TRACE * weights)).normalized


def share_inside(graph: Graph, labels: Ints) -> tuple[float, float]:
    """The share of the weight that is inside clusters, and what the degrees alone would give."""
    total = graph.degrees.sum() or 1.0
    volumes = np.bincount(labels, graph.degrees) / total
    inside = 1 - (graph.degrees - graph.weight_inside(labels)).sum() / total
    return round(float(inside), 12), round(float(volumes @ volumes), 12)


def fits_only_chance(graph: Graph, labels: Ints) -> bool:
    """Whether the clusters explain the edges by much less than their labels cost to state."""
    inside, chance = np.clip(share_inside(graph, labels), 1e-12, 1 - 1e-12)
    if inside <= chance:
        return True
    gain = inside * np.log(inside / chance) + (1 - inside) * np.log((1 - inside) / (1 - chance))
    sizes = np.bincount(compact(labels[graph.degrees > 0]))
    cost = sizes @ np.log(sizes.sum() / sizes)
    return bool(gain * len(graph.weights) / 2 <= _LEAST_EXPLANATION * cost)
