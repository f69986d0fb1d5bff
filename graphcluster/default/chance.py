"""What chance alone does in a network: even a random graph has light cuts, if it is sparse."""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Floats, Ints, compact

_TWICE_PARISI = 1.53  # Dembo, Montanari and Sen, "Extremal cuts of sparse random graphs", 2017
_LEAST_CLOSENESS = 0.2  # the formula is for large degrees, and reaches 0 too soon
_LEAST_EXPLANATION = 0.45


def chance_closeness(degree: Floats | float) -> Floats:
    """The lightest bisection of a random graph of this mean degree, over the average one."""
    return np.maximum(1 - _TWICE_PARISI / np.sqrt(np.maximum(degree, 1)), _LEAST_CLOSENESS)


def separation(cut: Floats, inner_weights: Floats, degree: Floats | float) -> Floats:
    """Above 0 if two sides, taken alone, are further apart than any halves of a random graph."""
    a, b = 2 * inner_weights + cut
    with np.errstate(all="ignore"):
        return np.where(cut > 0, np.log(chance_closeness(degree) / (cut / a + cut / b)), np.inf)


def evidence_per_edge(graph: Graph) -> float:
    """How many edges of a sparse graph one edge is worth: more than 1 only in a dense graph.

    The noise in a sparse graph is whether an edge is there. Where most pairs are linked, all that
    is left is the scatter of the weights about what the degrees predict.
    """
    if not len(graph.weights):
        return 1.0
    degrees, total = graph.degrees, graph.degrees.sum()
    squares = degrees**2 / total
    predicted = squares.sum() ** 2 - squares @ squares
    overlap = degrees @ graph.neighbor_sums(degrees) / total
    residual = graph.weights @ graph.weights - overlap**2 / predicted
    sparse = total**2 / len(graph.weights)
    return float(np.round(max(1, sparse / max(residual, 1e-4 * sparse)), 6))


def fits_only_chance(graph: Graph, labels: Ints, worth: float) -> bool:
    """Whether the clusters explain the edges by much less than their labels cost to state."""
    degrees = graph.degrees
    volumes = np.bincount(labels, degrees) / degrees.sum()
    inside = graph.weight_inside(labels).sum() / degrees.sum()
    inside, chance = np.clip([inside, volumes @ volumes], 1e-12, 1 - 1e-12)
    if inside <= chance:
        return True
    gain = inside * np.log(inside / chance) + (1 - inside) * np.log((1 - inside) / (1 - chance))
    sizes = np.bincount(compact(labels[degrees > 0]))
    cost = sizes @ np.log(sizes.sum() / sizes)
    n_edges = worth * len(graph.weights) / 2
    return bool(gain * n_edges <= _LEAST_EXPLANATION * cost)
