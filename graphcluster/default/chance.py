"""What chance alone does in a network: even a random graph has light cuts, if it is sparse."""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Floats, Ints, compact

_TWICE_PARISI = 1.53  # Dembo, Montanari and Sen, "Extremal cuts of sparse random graphs", 2017
_LEAST_CLOSENESS = 0.2  # the formula is for large degrees, and reaches 0 too soon
_DENSE = 0.5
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
    if _density(graph) <= _DENSE:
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


def explanation(graph: Graph, labels: Ints, cautious: bool = False) -> float:
    """The information that the clusters give about the edges, over what their labels cost.

    To be `cautious` is to allow that a few heavy edges may hold all the evidence. In a dense graph
    they always do, as it is no news that an edge is there.
    """
    inside, chance = np.clip(share_inside(graph, labels), 1e-12, 1 - 1e-12)
    if inside <= chance or not len(weights := graph.weights):
        return 0.0
    gain = inside * np.log(inside / chance) + (1 - inside) * np.log((1 - inside) / (1 - chance))
    density, n_arcs = _density(graph), float(len(weights))
    if cautious or density > _DENSE:
        n_arcs = weights.sum() ** 2 / (weights @ weights)
    if density <= _DENSE:
        n_arcs /= 1 - density  # a missing edge says something too
    sizes = np.bincount(compact(labels[graph.degrees > 0]))
    return float(gain * n_arcs / 2 / (sizes @ np.log(sizes.sum() / sizes)))


def _density(graph: Graph) -> float:
    """The share of pairs that are linked, isolated nodes aside."""
    return len(graph.weights) / (int(np.count_nonzero(graph.degrees)) ** 2 or 1)
