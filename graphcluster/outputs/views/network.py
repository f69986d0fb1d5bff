"""Rows and clusters as NetworkX has them: a graph, and sets of the caller's ids."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.sites.sites import MeasuredSites, PointSites, Sites
from graphcluster.data.inputs.edges import Edges
from graphcluster.data.inputs.source import DIMENSION_KEY, NetworkSource, Source
from graphcluster.support.arrays import Ints, members
from graphcluster.support.collector import collector_paused

if TYPE_CHECKING:
    import networkx as nx


@collector_paused()
def to_networkx(source: Source, sites: Sites, **node_columns: np.ndarray) -> nx.Graph:
    """An undirected graph under the caller's ids, with the caller's attributes and a `weight`."""
    import networkx as nx

    ids, network = _unique_ids(source), nx.Graph()
    tails, heads, weights = sites.over_rows(sites.graph.weights, 1.0).edges()
    attributes = [{"weight": weight} for weight in weights.tolist()]
    if isinstance(sites, MeasuredSites):
        lengths = sites.over_rows(sites.lengths * sites.unit, 0.0).edges()[2]
        lengths = sites.space.true_distances(lengths) if isinstance(sites, PointSites) else lengths
        for edge, distance in zip(attributes, lengths.tolist(), strict=True):
            edge["distance"] = distance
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
        nx.set_node_attributes(network, dict(zip(ids, values.tolist(), strict=True)), name)
    if given and "Multi" not in given.kind():
        arcs = given.tails.tolist(), given.heads.tolist(), given.edge_records()
        for tail, head, data in zip(*arcs, strict=True):
            if data and (edge := network.get_edge_data(ids[tail], ids[head])):
                edge.update(data | edge)
    return network


def cluster_links(clustering: Clustering) -> Edges:
    tails, heads, cuts = clustering.row_graph.contract(clustering.labels + 1).edges()
    return Edges(tails - 1, heads - 1, cuts).where(tails > 0)  # noise was node 0


def id_sets(source: Source, labels: Ints) -> list[set[Any]]:
    """The ids of the rows with each label. Noise is in none."""
    ids, groups = _unique_ids(source), members(labels + 1)[1:]
    return [{ids[row] for row in rows.tolist()} for rows in groups if len(rows)]


def _unique_ids(source: Source) -> list[Any]:
    ids = list(source.ids)
    if not isinstance(source.ids, range) and len(set(ids)) < len(ids):
        raise ValueError(
            "the index has repeated values, so it cannot name rows: use `labels`, or first call "
            "reset_index(drop=True) on a DataFrame, or obs_names_make_unique() on an AnnData"
        )
    return ids
