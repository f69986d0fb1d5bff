"""Sites for a given graph: its nodes."""

import numpy as np

from graphcluster.chameleon.sites.sites import NeighborSites, Sites, extended
from graphcluster.data.inputs.ordering import node_ranks
from graphcluster.data.inputs.source import (
    DIMENSION_KEY,
    MatrixSource,
    NetworkSource,
    Source,
)
from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import inverse

_LEAST_SHARE = 1e-50  # of the heaviest edge


def sites_from_network(source: Source) -> Sites:
    assert isinstance(source, MatrixSource | NetworkSource)
    edges, n_nodes = source.edges(), len(source.ids)
    ranks = node_ranks(edges, source.ids)
    weights, heaviest = edges.weights, edges.weights.max(initial=0)
    if heaviest and not _LEAST_SHARE < heaviest < 1 / _LEAST_SHARE:
        weights, heaviest = weights / heaviest, 1.0  # products of volumes must stay finite
    weights = np.maximum(weights, _LEAST_SHARE * heaviest)
    tails, heads = ranks[edges.tails], ranks[edges.heads]
    del edges  # or these would set the peak of memory
    graph = Graph.from_edges(n_nodes, tails, heads, weights)

    sites = Sites(graph, np.ones(n_nodes, np.int64), ranks)
    if isinstance(source, NetworkSource) and (
        dimension := source.graph.attributes.get(DIMENSION_KEY)
    ):
        values = np.array([node.get("spacing", 0) for node in source.graph.nodes.values()], float)
        if (values > 0).all():
            return extended(sites, NeighborSites, np.log(values)[inverse(ranks)], float(dimension))
    return sites
