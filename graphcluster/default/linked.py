"""Coordinates for a graph's nodes, from their features and their links together."""

import numpy as np

from graphcluster.default.metric import learnt_directions, neighbor_means, on_sphere
from graphcluster.default.points import WIDE
from graphcluster.graph.csr import Graph
from graphcluster.hierarchy.cut import CERTAIN
from graphcluster.support.arrays import Floats, Ints, Matrix
from graphcluster.support.runtime import single_threaded_blas

_SAMPLE = 30_000  # nodes that the metric is learnt from
_ROUNDS = 3


def linked_coordinates(features: Matrix, nodes: Ints, graph: Graph) -> tuple[Floats, float] | None:
    """Each node's place, and the share of it that its neighbours gave.

    `features` has a row for each of `nodes`. Returns None unless linked nodes are alike.
    """
    rng = np.random.default_rng(0)
    among = graph if len(nodes) == graph.n_nodes else graph.subgraph(nodes)
    with single_threaded_blas:
        if (directions := _agreed_directions(features, among, rng)) is None:
            return None
        points = features @ directions
    points -= points.mean(axis=0)
    is_wide = features.shape[1] > WIDE
    if is_wide:
        points = on_sphere(points)
        points -= points.mean(axis=0)
    # Neighbours count as much as the node itself, and more if they are many and reliable. The
    # square allows for their errors being shared.
    n_neighbors = graph.degrees / _typical_weight(graph)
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
    return on_sphere(points - points.mean(axis=0)) if is_wide else points, float(shares.mean())


def nearest_rows(graph: Graph, nodes: Ints) -> Ints:
    """For each node, the place in `nodes` of the one that is fewest links away, or else -1."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    ends = graph.indices.astype(np.intc), graph.indptr.astype(np.intc)
    links = csr_array((graph.weights, *ends), shape=(graph.n_nodes, graph.n_nodes))
    nearest = dijkstra(links, True, nodes, True, unweighted=True, min_only=True)[2]
    return np.where(nearest < 0, -1, np.searchsorted(nodes, nearest))


def _agreed_directions(features: Matrix, graph: Graph, rng: np.random.Generator) -> Floats | None:
    """None unless linked nodes agree on the best twice as well as with the rows shuffled."""
    if not (n_arcs := len(graph.weights)):
        return None
    sample = np.arange(graph.n_nodes)
    if len(sample) > _SAMPLE:
        arcs = rng.integers(n_arcs, size=_SAMPLE // 2)
        sample = np.union1d(graph.tails[arcs], graph.indices[arcs])
    graph = graph.subgraph(sample)
    is_linked = graph.degrees > 0

    def learn(rows: Matrix) -> tuple[Floats, float]:
        directions = learnt_directions(rows, graph)
        best = rows @ directions[:, -1:]
        best = (best - best[is_linked].mean()) * is_linked[:, None]
        shared = np.vdot(best, neighbor_means(graph, best))
        return directions, float(shared / (np.vdot(best, best) or 1))

    directions, agreement = learn(features[sample])
    chance = learn(features[rng.permutation(sample)])[1]
    by_luck = CERTAIN / np.sqrt(len(graph.weights) / 2)
    return directions if agreement > max(2 * chance, by_luck) else None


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


def _typical_weight(graph: Graph) -> float:
    return float(graph.weights @ graph.weights / graph.weights.sum())
