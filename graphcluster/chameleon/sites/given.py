"""Sites for what the caller has measured already: a graph, or a matrix of distances."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphcluster.chameleon.sites.sites import (
    MatrixSites,
    MeasuredSites,
    NeighborSites,
    Sites,
    extended,
    site_masses,
)
from graphcluster.chameleon.sites.weights import choose_neighbors, sites_from_neighbors
from graphcluster.data.inputs.edges import Edges, check_matrix, matrix_graph
from graphcluster.data.inputs.ordering import node_ranks
from graphcluster.data.inputs.source import DIMENSION_KEY, MatrixSource, NetworkSource, Source
from graphcluster.graph.csr import Graph
from graphcluster.graph.neighbors.search import Neighbors
from graphcluster.support.arrays import (
    Floats,
    Ints,
    Matrix,
    block_rows,
    inverse,
    is_sparse,
    without_rounding_noise,
)
from graphcluster.support.runtime import map_blocks

_LEAST_SHARE = 1e-50  # of the heaviest edge


def sites_from_network(source: Source) -> Sites:
    assert isinstance(source, MatrixSource | NetworkSource)
    if isinstance(source, MatrixSource):
        graph = matrix_graph(source.matrix, source.ids)
        graph = graph.with_weights(_in_range(graph.weights))
    else:
        tails, heads, weights = source.edges()
        graph = Graph.from_edges(len(source.ids), tails, heads, _in_range(weights))
    ranks = node_ranks(graph, source.ids)
    graph = graph.renumbered(ranks)
    graph = graph.unweighted() if (graph.weights == 1).all() else graph
    sites = Sites(graph, np.ones_like(ranks), ranks)
    if isinstance(source, MatrixSource):
        return sites
    if dimension := source.graph.attributes.get(DIMENSION_KEY):
        values = np.array([node.get("spacing", 0) for node in source.graph.nodes.values()], float)
        if (values > 0).all():
            return extended(sites, NeighborSites, np.log(values)[inverse(ranks)], float(dimension))
    return sites


def _in_range(weights: Floats) -> Floats:
    heaviest = weights.max(initial=0)
    if heaviest and not _LEAST_SHARE < heaviest < 1 / _LEAST_SHARE:
        weights, heaviest = weights / heaviest, 1.0  # products of volumes must stay finite
    least = _LEAST_SHARE * heaviest
    return np.maximum(weights, least) if weights.min(initial=least) < least else weights


def sites_from_distances(
    matrix: Matrix, ids: Sequence[Any], n_neighbors: int | None, weights: Floats | None = None
) -> MeasuredSites:
    """Rows at distance 0 share a site. In a sparse matrix, an absent entry is no link."""
    n_rows = matrix.shape[0]
    check_matrix(matrix, "distance", ids)
    if is_sparse(matrix):
        (tails, heads), lengths = matrix.tocoo(copy=False).coords, matrix.data
    else:
        tails, heads, lengths = _near_entries(matrix, n_neighbors or choose_neighbors(n_rows))

    same, apart = lengths <= 0, (lengths > 0) & (tails != heads)
    links = Graph.from_edges(n_rows, tails[apart], heads[apart], lengths[apart], add=False)
    ranks = node_ranks(links, ids)
    twins = Graph.from_edges(n_rows, ranks[tails[same]], ranks[heads[same]], lengths[same])
    of_row = twins.components()[ranks]
    masses = site_masses(of_row, weights)
    if not masses.all():
        raise ValueError("sample_weight cannot be 0 for distances: drop those rows and columns")
    links = Graph.from_edges(
        len(masses), of_row[tails[apart]], of_row[heads[apart]], lengths[apart], add=False
    )
    k = n_neighbors or choose_neighbors(len(masses))
    sites = sites_from_neighbors(_shortest_links(links, k), masses, of_row)
    return sites if is_sparse(matrix) else extended(sites, MatrixSites, matrix)


def _near_entries(matrix: np.ndarray, k: int) -> Edges:
    """For each row, one zero, and the entries up to its k-th nearest distinct row."""
    n_rows = len(matrix)
    block = block_rows(matrix)

    def first_zeros(rows: slice) -> Ints:
        zero = matrix[rows] <= 0
        zero[np.arange(len(zero)), np.arange(rows.start, rows.stop)] = True
        return zero.argmax(axis=1)

    first_twin = np.concatenate(map_blocks(first_zeros, n_rows, block))
    _check_zeros_are_mutual(matrix, first_twin)
    distinct = np.flatnonzero(first_twin == np.arange(n_rows))
    k = min(k, len(distinct) - 1)

    def near(span: slice) -> Edges:
        lengths = matrix[np.ix_(distinct[span], distinct)].astype(np.float64)
        limits = np.partition(lengths, k, axis=1)[:, k, None]
        tails, heads = np.nonzero(lengths <= limits * (1 + 1e-7))
        return Edges(distinct[span][tails], distinct[heads], lengths[tails, heads])

    twins = Edges(np.arange(n_rows), first_twin, np.zeros(n_rows))
    pieces = twins, *map_blocks(near, len(distinct), block)
    return Edges(*(np.concatenate(column) for column in zip(*pieces, strict=True)))


def _check_zeros_are_mutual(matrix: np.ndarray, first_twin: Ints) -> None:
    """Half a matrix, with zeros in the other half, would make all rows identical."""
    rows = np.arange(len(matrix))
    zeros_of_first = np.flatnonzero(matrix[0] <= 0)
    rows, twins = np.append(rows, 0 * zeros_of_first), np.append(first_twin, zeros_of_first)
    one_way = np.flatnonzero((matrix[twins, rows] > 1e-6 * matrix.max()) & (rows != twins))
    if len(one_way):
        row, twin = rows[one_way[0]], twins[one_way[0]]
        raise ValueError(
            f"distances must be symmetric, but row {row}, column {twin} is 0 and row {twin}, "
            f"column {row} is {matrix[twin, row]}: fill in both halves of the matrix"
        )


def _shortest_links(links: Graph, k: int) -> Neighbors:
    relative: Floats = without_rounding_noise(links.weights / links.weights.max(initial=0))
    order = np.lexsort((relative, links.tails))
    place = np.arange(len(order)) - links.indptr[links.tails]
    keep = place < k
    neighbors = Neighbors.none(links.n_nodes, min(k, place.max(initial=0) + 1))
    neighbors.indices[links.tails[keep], place[keep]] = links.indices[order[keep]]
    neighbors.distances[links.tails[keep], place[keep]] = links.weights[order[keep]]
    return neighbors
