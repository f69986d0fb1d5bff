"""The graph of the rows, and that of the clusters, in NetworkX."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.sites.sites import MeasuredSites, PointSites, Sites
from graphcluster.data.inputs.edges import Edges
from graphcluster.data.inputs.source import (
    DIMENSION_KEY,
    NetworkSource,
    Source,
)
from graphcluster.support.collector import collector_paused

if TYPE_CHECKING:
    import networkx as nx


@collector_paused()
def to_networkx(source: Source, sites: Sites, **node_columns: np.ndarray) -> nx.Graph:
    """An undirected graph under the caller's ids, with the caller's attributes and a `weight`."""
    import networkx as nx

    ids, network = unique_ids(source), nx.Graph()
    tails, heads, weights = sites.over_rows(sites.graph.weights, 1.0).edges()
    attributes: list[dict[str, Any]]
    if not isinstance(sites, MeasuredSites):
        attributes = [{"weight": weight} for weight in weights.tolist()]
    else:
        lengths = sites.over_rows(sites.lengths * sites.unit, 0.0).edges()[2]
        distances = (
            sites.space.true_distances(lengths) if isinstance(sites, PointSites) else lengths
        )
        pairs = zip(weights.tolist(), distances.tolist(), strict=True)
        attributes = [{"weight": weight, "distance": distance} for weight, distance in pairs]
        node_columns["spacing"] = np.exp(sites.spacing)[sites.of_row]
        network.graph[DIMENSION_KEY] = sites.dimension

    network.add_nodes_from(ids)
    ends = [ids[tail] for tail in tails.tolist()], [ids[head] for head in heads.tolist()]
    given = source.graph if isinstance(source, NetworkSource) else None
    if given:
        network.graph.update(given.attributes)
        network.add_nodes_from(given.nodes.items())
    network.add_edges_from(zip(*ends, attributes, strict=True))
    for name, values in node_columns.items():
        for (_, data), value in zip(network.nodes(data=True), values.tolist(), strict=True):
            data[name] = value
    if given and "Multi" not in given.kind():
        arcs = given.tails.tolist(), given.heads.tolist(), given.edge_records()
        for tail, head, data in zip(*arcs, strict=True):
            if data and (edge := network.get_edge_data(ids[tail], ids[head])):
                edge.update(data | edge)
    return network


def cluster_graph(clustering: Clustering) -> nx.Graph:
    """One node for each cluster, with its `size`; an edge's `weight` is the cut between two."""
    import networkx as nx

    network, sizes = nx.Graph(), clustering.sizes.tolist()
    network.add_nodes_from((cluster, {"size": size}) for cluster, size in enumerate(sizes) if size)
    nx.set_node_attributes(network, clustering.names, "name")
    edges = zip(*(column.tolist() for column in cluster_links(clustering)), strict=True)
    network.add_weighted_edges_from(edges)
    return network


def cluster_links(clustering: Clustering) -> Edges:
    tails, heads, cuts = clustering.row_graph.contract(clustering.labels + 1).edges()
    return Edges(tails - 1, heads - 1, cuts).where(tails > 0)  # noise was node 0


def unique_ids(source: Source) -> list[Any]:
    ids = list(source.ids)
    if not isinstance(source.ids, range) and len(set(ids)) < len(ids):
        raise ValueError(
            "the index has repeated values, so it cannot name rows: use `labels`, or first call "
            "reset_index(drop=True) on a DataFrame, or obs_names_make_unique() on an AnnData"
        )
    return ids
