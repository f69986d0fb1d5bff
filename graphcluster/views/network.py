"""The graph of sites, written out over the caller's rows and as a NetworkX graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.inputs.source import DIMENSION_KEY, Source
from graphcluster.sites.sites import MeasuredSites, PointSites, Sites
from graphcluster.support.arrays import Floats
from graphcluster.support.collector import collector_paused

if TYPE_CHECKING:
    import networkx as nx


def row_graph(sites: Sites) -> Graph:
    """The graph over the rows of sites that were not condensed."""
    return _over_rows(sites, sites.graph.weights, 1.0)


def _over_rows(sites: Sites, edge_values: Floats, twin_value: float) -> Graph:
    """The first of identical rows takes their site's edges, and the others hang on it."""
    rows = np.arange(len(sites.of_row))
    first_rows = np.empty(sites.graph.n_nodes, np.int64)
    first_rows[sites.of_row[::-1]] = rows[::-1]
    twins = rows[first_rows[sites.of_row] != rows]
    tails, heads, values = sites.graph.with_weights(edge_values).edges()
    return Graph.from_edges(
        len(rows),
        np.concatenate((first_rows[tails], twins)),
        np.concatenate((first_rows[heads], first_rows[sites.of_row[twins]])),
        np.concatenate((values, np.full(len(twins), twin_value))),
    )


@collector_paused()
def to_networkx(source: Source, sites: Sites, **node_columns: np.ndarray) -> nx.Graph:
    """An undirected graph under the caller's ids, with the caller's attributes and a `weight`."""
    import networkx as nx

    ids, network = unique_ids(source), nx.Graph()
    tails, heads, weights = row_graph(sites).edges()
    attributes: list[dict[str, Any]]
    if not isinstance(sites, MeasuredSites):
        attributes = [{"weight": weight} for weight in weights.tolist()]
    else:
        lengths = _over_rows(sites, sites.lengths * sites.unit, 0.0).edges()[2]
        distances = (
            sites.space.true_distances(lengths) if isinstance(sites, PointSites) else lengths
        )
        pairs = zip(weights.tolist(), distances.tolist(), strict=True)
        attributes = [{"weight": weight, "distance": distance} for weight, distance in pairs]
        node_columns["spacing"] = np.exp(sites.spacing)[sites.of_row]
        network.graph[DIMENSION_KEY] = sites.dimension

    network.add_nodes_from(ids)
    ends = [ids[tail] for tail in tails.tolist()], [ids[head] for head in heads.tolist()]
    if source.network is not None:
        _copy_attributes(source.network, network)
    network.add_edges_from(zip(*ends, attributes, strict=True))
    for name, values in node_columns.items():
        for (_, data), value in zip(network.nodes(data=True), values.tolist(), strict=True):
            data[name] = value
    if source.network is not None and not source.network.is_multigraph():
        for tail, head, data in source.network.edges(data=True):
            if data and network.has_edge(tail, head):
                network[tail][head].update(data | network[tail][head])
    return network


def _copy_attributes(original: nx.Graph, network: nx.Graph) -> None:
    network.graph.update(original.graph)
    for node, data in network.nodes(data=True):
        data.update(original.nodes.get(node, {}))


def unique_ids(source: Source) -> list[Any]:
    ids = list(source.ids)
    if not isinstance(source.ids, range) and len(set(ids)) < len(ids):
        raise ValueError(
            "the DataFrame's index has repeated values, so it cannot name rows: "
            "call reset_index(drop=True) first, or use `labels`"
        )
    return ids
