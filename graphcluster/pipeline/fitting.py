"""The first stages, from data to a hierarchy: make sites, partition, merge."""

from __future__ import annotations

import copy
from typing import TypeGuard

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.inputs.labelled import as_row_counts
from graphcluster.inputs.source import MatrixSource, PointSource, Source
from graphcluster.inputs.space import Space
from graphcluster.merging.clusters import Clusters
from graphcluster.options import Options, make_strategy
from graphcluster.partitioning.given import given_subclusters
from graphcluster.partitioning.subclusters import connected_pieces, metis_subclusters, subdivide
from graphcluster.pipeline.merging import build_hierarchy
from graphcluster.pipeline.model import Model
from graphcluster.sites.blurring import count_copies
from graphcluster.sites.distances import sites_from_distances
from graphcluster.sites.networks import sites_from_network
from graphcluster.sites.points import link_spread, relink, sites_from_points
from graphcluster.sites.sites import NeighborSites, PointSites, Sites
from graphcluster.sites.weights import CLOSEST, choose_neighbors
from graphcluster.strategies import Strategy
from graphcluster.support import progress
from graphcluster.support.arrays import Ints, compact, majority


def make_sites(
    source: Source, options: Options, space: Space | None, budget: int | None = None
) -> Sites:
    """The weighted graph. With a `budget`, points are condensed into about that many sites."""
    n_neighbors, weights = options.n_neighbors, source.sample_weight
    weights = None if weights is None else as_row_counts(weights)
    if space is not None and isinstance(source, PointSource):
        return sites_from_points(source.points, space, n_neighbors, budget, weights)
    if isinstance(source, MatrixSource) and options.metric == "precomputed":
        return sites_from_distances(source.matrix, source.ids, n_neighbors, weights)
    progress.stage("reading the graph")
    return sites_from_network(source)


def fit(source: Source, options: Options, sites: Sites, n_clusters: int | None = None) -> Model:
    """Partition and merge. `n_clusters` matters only if it needs more sub-clusters."""
    strategy = copy.copy(make_strategy(options.merge))
    clusters, subdivided_for = None, None
    if _is_mostly_repeats(sites, options):
        clusters, parts = _partition_spread(source, options, sites, strategy)
    else:
        graph, parts = _partition(source, options, sites, strategy)
    if n_clusters is not None and parts.max() + 1 < min(n_clusters, sites.graph.n_nodes):
        clusters, subdivided_for, graph = None, n_clusters, strategy.weigh(sites)
        fewer = max(1, graph.n_nodes // n_clusters - 1)
        is_few = fewer < min(CLOSEST + 1, choose_neighbors(graph.n_nodes))
        if is_few and options.chooses_neighbors and isinstance(sites, PointSites):
            sites = relink(sites, fewer)  # clusters this small cannot hold the usual neighbours
            graph, parts = _partition(source, options, sites, strategy)
        parts = subdivide(graph, parts, (1 + options.uses_metis) * n_clusters, options.seed)
    progress.stage("merging")
    clusters = clusters or Clusters(sites, graph, parts, options.seed)
    in_tiers = options.uses_metis and not isinstance(sites, NeighborSites)
    hierarchy = build_hierarchy(clusters, strategy, in_tiers)
    return Model(
        source,
        options,
        sites,
        parts,
        hierarchy,
        strategy.refine,
        strategy.skip_strays,
        subdivided_for,
    )


def _is_mostly_repeats(sites: Sites, options: Options) -> TypeGuard[PointSites]:
    """Whether the sites are a table's few combinations of values, with many rows at each."""
    if not (options.chooses_neighbors and isinstance(sites, PointSites)):
        return False
    return sites.space.blur is not None and count_copies(sites.masses).mean() > 2


def _partition_spread(
    source: Source, options: Options, sites: PointSites, strategy: Strategy
) -> tuple[Clusters, Ints]:
    """So few sites show no valleys, so the merge works on their rows, spread out."""
    spread, owners = link_spread(sites.points, sites.space, sites.masses)
    graph, parts = _partition(source, options, spread, strategy)
    parts = compact(majority(owners, parts))  # identical rows stay together
    return Clusters(spread, graph, parts[owners], options.seed), parts


def _partition(
    source: Source, options: Options, sites: Sites, strategy: Strategy
) -> tuple[Graph, Ints]:
    """The strategy's graph, and each site's sub-cluster."""
    progress.stage("partitioning")
    graph = strategy.weigh(sites)
    if options.uses_metis:
        max_size = strategy.max_subcluster_size(sites)
        parts = metis_subclusters(sites, graph, max_size, options.seed, strategy.settle)
    elif not isinstance(options.partition, str):
        parts = given_subclusters(options.partition, source.ids, sites)
    elif options.partition == "components":
        parts = graph.components()
    else:
        parts = np.arange(graph.n_nodes)
    if strategy.connected_parts:
        parts = connected_pieces(graph, parts, spare_hubs=options.uses_metis)
    return graph, parts
