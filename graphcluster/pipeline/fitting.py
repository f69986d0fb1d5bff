"""The first stages, from data to a hierarchy: make sites, partition, merge."""

from __future__ import annotations

import copy

import numpy as np

from graphcluster.chameleon.merging.clusters import Clusters
from graphcluster.chameleon.partitioning.given import given_subclusters
from graphcluster.chameleon.partitioning.subclusters import (
    connected_pieces,
    metis_subclusters,
    subdivide,
)
from graphcluster.chameleon.sites.distances import sites_from_distances
from graphcluster.chameleon.sites.networks import sites_from_network
from graphcluster.chameleon.sites.points import relink, sites_from_points
from graphcluster.chameleon.sites.sites import NeighborSites, PointSites, Sites
from graphcluster.chameleon.sites.weights import CLOSEST, choose_neighbors
from graphcluster.data.inputs.labelled import as_row_counts
from graphcluster.data.inputs.source import MatrixSource, Source
from graphcluster.data.inputs.space import Space
from graphcluster.graph.csr import Graph
from graphcluster.pipeline.merging import build_hierarchy
from graphcluster.pipeline.model import Model
from graphcluster.pipeline.options import Options, make_strategy
from graphcluster.strategies import Strategy
from graphcluster.support import progress
from graphcluster.support.arrays import Ints, compact, majority


def make_sites(
    source: Source, options: Options, space: Space | None, budget: int | None = None
) -> Sites:
    """The weighted graph. With a `budget`, points are condensed into about that many sites."""
    n_neighbors, weights = options.n_neighbors, source.sample_weight
    weights = None if weights is None else as_row_counts(weights)
    if space is not None:
        return sites_from_points(source.located, space, n_neighbors, budget, weights)
    if isinstance(source, MatrixSource) and options.metric == "precomputed":
        return sites_from_distances(source.matrix, source.ids, n_neighbors, weights)
    progress.stage("reading the graph")
    return sites_from_network(source)


def fit(source: Source, options: Options, sites: Sites, n_clusters: int | None = None) -> Model:
    """Partition and merge. `n_clusters` matters only if it needs more sub-clusters."""
    strategy = copy.copy(make_strategy(options.merge))
    learnt, subdivided_for = strategy.learn(sites), None
    # Few distinct rows show no valleys, so the merge works on all of them, jittered.
    merged, owners = learnt, None
    if options.uses_metis and isinstance(learnt, PointSites) and learnt.jittered:
        merged, owners = learnt.jittered
    graph, parts = _partition(source, options, merged, strategy)
    if owners is not None:
        parts = compact(majority(owners, parts))  # identical rows stay together
    if n_clusters is not None and parts.max() + 1 < min(n_clusters, sites.graph.n_nodes):
        fewer, subdivided_for = max(1, sites.graph.n_nodes // n_clusters - 1), n_clusters
        is_few = fewer < min(CLOSEST + 1, choose_neighbors(sites.graph.n_nodes))
        if is_few and options.chooses_neighbors and isinstance(sites, PointSites):
            sites = relink(sites, fewer)  # clusters this small cannot hold the usual neighbours
            learnt = strategy.learn(sites)
            parts = _partition(source, options, learnt, strategy)[1]
        merged, owners, graph = learnt, None, strategy.weigh(learnt)
        parts = subdivide(graph, parts, (1 + options.uses_metis) * n_clusters, options.seed)
    progress.stage("merging")
    clusters = Clusters(merged, graph, parts if owners is None else parts[owners], options.seed)
    in_tiers = options.uses_metis and not isinstance(sites, NeighborSites)
    hierarchy = build_hierarchy(clusters, strategy, sites.graph, parts, in_tiers)
    settings = strategy.refine, strategy.skip_strays, subdivided_for
    return Model(source, options, sites, parts, hierarchy, *settings, learnt)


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
