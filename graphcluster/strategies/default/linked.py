"""Coordinates for a graph's nodes, from their features and their links together."""

from collections.abc import Callable

import numpy as np

from graphcluster.chameleon.hierarchy.cut import CERTAIN
from graphcluster.graph.csr import Graph
from graphcluster.strategies.default.metric import (
    DIRECTIONS,
    learnt_metric,
    neighbor_means,
    on_sphere,
)
from graphcluster.strategies.default.points import WIDE
from graphcluster.support.arrays import Floats, Ints, Matrix, compact
from graphcluster.support.runtime import single_threaded_blas

_SAMPLE = 30_000  # nodes that the metric is learnt from
_ROUNDS = 3


def linked_coordinates(
    features: Matrix, nodes: Ints, graph: Graph, find_communities: Callable[[], Ints]
) -> tuple[Floats, float] | None:
    """Each node's place, and the share of it that the links gave.

    `features` has a row for each of `nodes`. Returns None unless linked nodes are alike.
    """
    rng, is_wide = np.random.default_rng(0), features.shape[1] > WIDE
    among = graph if len(nodes) == graph.n_nodes else graph.subgraph(nodes)
    if not len(among.weights):
        return None
    with single_threaded_blas:
        directions, bar = _learn(features, among, rng)
        points = features @ directions
    if _agreement(best := points[:, -1].copy(), among) <= bar:
        return None
    points = _centred(on_sphere(_centred(points)) if is_wide else points)
    points, share = _smoothed(points, nodes, among, graph, rng)
    if graph.n_nodes <= _SAMPLE or not is_wide:  # otherwise it would add too much time
        # If the links' own communities account for the agreement, they are real, and there may be
        # more of them than the features tell apart.
        communities = find_communities()
        own = compact(communities[nodes])
        unexplained = best - (np.bincount(own, best) / np.bincount(own))[own]
        if own.any() and _agreement(unexplained, among) <= _by_luck(among):
            points = np.hstack((points, _votes(points, communities, graph, rng)))
            share = (1 + share) / 2
    return on_sphere(points) if is_wide else points, share


def nearest_rows(graph: Graph, nodes: Ints) -> Ints:
    """For each node, the place in `nodes` of the one that is fewest links away, or else -1."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    ends = graph.indices.astype(np.intc), graph.indptr.astype(np.intc)
    links = csr_array((graph.weights, *ends), shape=(graph.n_nodes, graph.n_nodes))
    nearest = dijkstra(links, True, nodes, True, unweighted=True, min_only=True)[2]
    return np.where(nearest < 0, -1, np.searchsorted(nodes, nearest))


def _learn(features: Matrix, graph: Graph, rng: np.random.Generator) -> tuple[Floats, float]:
    """The directions, and the agreement that the best must exceed, going by shuffled rows."""
    sample = np.arange(graph.n_nodes)
    if len(sample) > _SAMPLE:
        arcs = rng.integers(len(graph.weights), size=_SAMPLE // 2)
        sample = np.union1d(graph.tails[arcs], graph.indices[arcs])
    graph, shuffles = graph.subgraph(sample), (features[rng.permutation(sample)] for _ in range(2))
    chance = max(_agreement(learnt_metric(x, graph)[0][:, -1], graph) for x in shuffles)
    return learnt_metric(features[sample], graph)[1], chance + abs(chance) / 2 + _by_luck(graph)


def _by_luck(graph: Graph) -> float:
    """The agreement that unrelated values seldom reach."""
    return float(CERTAIN / np.sqrt(len(graph.weights) / 2))


def _agreement(values: Floats, graph: Graph) -> float:
    """The correlation between linked nodes' values, squashed so that no outlier decides it."""
    is_linked = graph.degrees > 0
    values = values - values[is_linked].mean()
    values = np.tanh(values / (values.std() or 1))
    values = (values - values[is_linked].mean()) * is_linked
    shared = values @ neighbor_means(graph, values[:, None])[:, 0]
    return float(shared / (values @ values)) if np.ptp(values[is_linked]) else 0.0


def _smoothed(
    points: Floats, nodes: Ints, among: Graph, graph: Graph, rng: np.random.Generator
) -> tuple[Floats, float]:
    """Every node's blend of its own point and its neighbours', and their mean share in it."""
    # Neighbours count as much as the node itself, and more if they are many and reliable.
    n_neighbors = graph.degrees * graph.weights.sum() / (graph.weights @ graph.weights)
    pulls = (n_neighbors > 0) + n_neighbors * _pull(points, among) ** 2
    shares = pulls / (1 + pulls)
    if among is not graph:
        rows = nearest_rows(graph, nodes)
        # A component that has no features at all is given a place of its own.
        apart = rng.normal(0, points.std(), (graph.component_labels.max() + 1, points.shape[1]))
        points = np.where(rows[:, None] < 0, apart[graph.component_labels], points[rows])
        shares[np.isin(np.arange(graph.n_nodes), nodes, invert=True)] = 1
    own = points * (1 - shares[:, None])
    for _ in range(_ROUNDS):
        points = own + shares[:, None] * neighbor_means(graph, points)
    return _centred(points), float(shares.mean())


def _votes(points: Floats, communities: Ints, graph: Graph, rng: np.random.Generator) -> Floats:
    """Coordinates for the communities of each node's neighbours, of the same size as `points`."""
    places = rng.normal(size=(communities.max() + 1, DIRECTIONS))
    votes, is_linked = neighbor_means(graph, places[communities]), graph.degrees > 0
    votes -= votes[is_linked].mean(axis=0)
    with single_threaded_blas:  # a node with no links has those of nodes with features like its own
        slopes = np.linalg.lstsq(points[is_linked], votes[is_linked], rcond=None)[0]
        votes[~is_linked] = points[~is_linked] @ slopes
    return votes * np.linalg.norm(points) / (np.linalg.norm(votes) or 1)


def _pull(points: Floats, graph: Graph) -> float:
    """What one neighbour's features say about a node's true place, if its own count as 1.

    Agreement falls with each link by some factor, and once more for the noise in the features.
    The agreement over one link and over two tells these apart.
    """
    degrees = graph.degrees
    points = points - degrees @ points / degrees.sum()
    means, squares = neighbor_means(graph, points), np.einsum("ij,ij->i", points, points)
    # Walks of two links that return to their start say nothing.
    returning = graph.with_weights(graph.weights**2).neighbor_sums(squares) @ (
        1 / np.where(degrees > 0, degrees, 1)
    )
    total = degrees @ squares
    one = degrees @ np.einsum("ij,ij->i", points, means) / total
    two = (degrees @ np.einsum("ij,ij->i", means, means) - returning) / max(total - returning, 1e-9)
    return float(np.clip(two / max(one, 1e-9), 0, 1) - one) if two > one**2 else 0.0


def _centred(points: Floats) -> Floats:
    return points - points.mean(axis=0)
