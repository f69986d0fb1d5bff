"""The rows as the caller knows them: their kind, their ids and names, and the links among them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.sites.sites import MeasuredSites, NeighborSites, PointSites, Sites
from graphcluster.data.inputs import source as sources
from graphcluster.data.inputs.edges import Edges
from graphcluster.data.inputs.source import NetworkSource, PointSource, Source
from graphcluster.pipeline import Model
from graphcluster.support.arrays import Ints, members
from graphcluster.support.runtime import collector_paused

if TYPE_CHECKING:
    import networkx as nx


FEW_COLUMNS, _MANY_COLUMNS = 20, 100


def is_network(model: Model) -> bool:
    """Whether the edges were the caller's own, not found between neighbouring points."""
    source = model.source
    is_given = isinstance(source, NetworkSource) or source.link_share is not None
    return is_given or not isinstance(model.sites, NeighborSites)


def is_embedding(source: Source) -> bool:
    """Whether the data has many columns that are merely numbered, as in dim0, dim1, ...

    Columns for years or questions are numbered too, but are fewer and rarely negative.
    """
    if not isinstance(source, PointSource) or (width := source.points.shape[1]) <= FEW_COLUMNS:
        return False
    if source.columns is None:
        return True
    stems = {re.sub(r"\d+", "#", str(name)) for name in source.columns}
    is_counted = len(stems) == 1 and re.search(r"(?<!\d)0*[01]\D*$", str(source.columns[0]))
    cells = source.table.cells if isinstance(source, sources.TableSource) else source.points
    is_plain = is_counted and source.points is cells
    return bool(is_plain and (width > _MANY_COLUMNS or source.points[:1000].min() < 0))


def row_noun(model: Model) -> str:
    return "node" if is_network(model) else "row"


def node_names(source: Source) -> Sequence[Any]:
    """The ids, or a `label` or `name` that every node has: graph files often number their nodes."""
    ids, nodes = source.ids, source.graph.nodes if isinstance(source, NetworkSource) else {}
    for key in "label", "name":
        names = [attributes.get(key) for attributes in nodes.values()]
        if all(isinstance(name, str) and name for name in names) and 2 * len(set(names)) > len(ids):
            return names
    return ids


def largest(sizes: Sequence[int], count: int) -> list[int]:
    """The numbers of the `count` largest clusters, in order."""
    return sorted(c for c in sorted(range(len(sizes)), key=lambda c: -sizes[c])[:count] if sizes[c])


def links(result: Clustering, most: int) -> Ints:
    """The graph's edges as pairs of rows: all of them, or a sample of `most`."""
    sites = result.model.linked
    pairs = np.column_stack(sites.graph.edges()[:2])
    if len(pairs) > most:
        pairs = np.random.default_rng(0).choice(pairs, most, replace=False)
    row_at = np.empty(sites.graph.n_nodes, np.int64)
    row_at[sites.of_row] = np.arange(len(sites.of_row))
    return row_at[pairs]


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
        network.graph[sources.DIMENSION_KEY] = sites.dimension

    network.add_nodes_from(ids)
    ends = [ids[tail] for tail in tails.tolist()], [ids[head] for head in heads.tolist()]
    network.add_edges_from(zip(*ends, attributes, strict=True))
    if isinstance(source, NetworkSource):
        network.graph.update((given := source.graph).attributes)
        network.add_nodes_from(given.nodes.items())
        if "Multi" not in given.kind():
            arcs = given.tails.tolist(), given.heads.tolist(), given.edge_records()
            for tail, head, data in zip(*arcs, strict=True):
                if data and (edge := network.get_edge_data(ids[tail], ids[head])):
                    edge.update(data | edge)
    for name, values in node_columns.items():
        nx.set_node_attributes(network, dict(zip(ids, values.tolist(), strict=True)), name)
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
