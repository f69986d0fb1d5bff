"""What chance alone does in a network: even a random graph has light cuts, if it is sparse."""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Floats, Ints, crossed, sum_by

_TWICE_PARISI = 1.53  # twice the Parisi constant, which governs extreme cuts of random graphs
_LEAST_CLOSENESS = 0.2  # the formula is for large degrees, and reaches 0 too soon
_DENSE = 0.5  # the share of all pairs that are linked
_TRACE = 1e-4  # of an edge that is no heavier than expected; it keeps the graph connected


def chance_closeness(degree: Floats | float, density: Floats | float = 0) -> Floats:
    """The lightest bisection of a random graph of this mean degree, over the average one."""
    spread = np.sqrt((1 - density) / np.maximum(degree, 1))
    return np.maximum(1 - _TWICE_PARISI * spread, _LEAST_CLOSENESS)


def separation(cut: Floats, cut_edges: Floats, inside: Floats, sizes: Floats) -> Floats:
    """Above 0 if two sides, taken alone, are further apart than any halves of a random graph."""
    inner_weights, inner_edges = inside
    a, b = 2 * inner_weights + cut
    chance = chance_closeness(2 * (inner_edges.sum(axis=0) + cut_edges) / sizes.sum(axis=0))
    with np.errstate(all="ignore"):
        return np.where(cut > 0, np.log(chance / (cut / a + cut / b)), np.inf)


def above_baseline(graph: Graph) -> Graph:
    """If the degrees predict most of the weights, as with correlations, only the excess counts."""
    degrees, weights = graph.degrees, graph.weights
    if _density(graph) <= _DENSE:
        return graph
    excess = weights - degrees[graph.tails] * degrees[graph.indices] / degrees.sum()
    if 4 * (excess @ excess) >= weights @ weights:
        return graph
    return graph.with_weights(np.maximum(excess, _TRACE * weights)).normalized()


def share_inside(graph: Graph, labels: Ints) -> tuple[float, float]:
    """The share of the weight inside clusters, and what the degrees in each component predict."""
    total = graph.degrees.sum() or 1.0
    inside = 1 - (graph.degrees - graph.weight_inside(labels)).sum() / total
    expected = (graph.degrees * _shares_of_component(graph, labels, graph.degrees)).sum() / total
    return float(inside), float(expected)


def _shares_of_component(graph: Graph, labels: Ints, amounts: Floats) -> Floats:
    """For each node, how much of its component's total is in its cluster."""
    components = graph.component_labels
    both = crossed(labels, components)
    totals = sum_by(components, amounts)[components]
    return sum_by(both, amounts)[both] / np.maximum(totals, 1e-300)


def compression(graph: Graph, labels: Ints, cautious: bool = False) -> float:
    """The information that the clusters give about the edges, over what their labels cost.

    To be `cautious` is to allow that a few heavy edges may hold all the evidence. In a dense graph
    they always do, as it is no news that an edge is there.
    """
    inside, chance = np.clip(share_inside(graph, labels), 1e-12, 1 - 1e-12)
    if inside <= chance + 1e-9 or not len(weights := graph.weights):
        return 0.0
    gain = inside * np.log(inside / chance) + (1 - inside) * np.log((1 - inside) / (1 - chance))
    density, n_arcs = _density(graph), float(len(weights))
    if cautious or density > _DENSE:
        n_arcs = weights.sum() ** 2 / np.einsum("i,i", weights, weights)
    if weights.min() < weights.max():  # however heavy, an edge inside is one piece of evidence
        n_arcs = min(n_arcs, graph.unweighted().weight_inside(labels).sum() / inside)
    if density <= _DENSE:
        n_arcs /= 1 - density  # a missing edge says something too
    cost = -np.log(_shares_of_component(graph, labels, np.ones(len(labels)))).sum()
    return float(gain * n_arcs / 2 / cost)


def _density(graph: Graph) -> float:
    """The share of pairs that are linked, isolated nodes aside."""
    return len(graph.weights) / (int(np.count_nonzero(graph.degrees)) ** 2 or 1)
