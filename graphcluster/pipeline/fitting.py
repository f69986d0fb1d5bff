"""The first stages, from data to a hierarchy: make sites, partition, merge."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphcluster.chameleon.hierarchy.tree import Hierarchy
from graphcluster.chameleon.merging.clusters import Clusters
from graphcluster.chameleon.partitioning.given import given_subclusters
from graphcluster.chameleon.partitioning.subclusters import (
    connected_pieces,
    metis_subclusters,
    subdivide,
)
from graphcluster.chameleon.sites.given import sites_from_distances, sites_from_network
from graphcluster.chameleon.sites.points import relink, sites_from_points
from graphcluster.chameleon.sites.sites import NeighborSites, PointSites, Sites
from graphcluster.chameleon.sites.weights import CLOSEST, choose_neighbors
from graphcluster.data.inputs.arrays import as_row_counts
from graphcluster.data.inputs.source import MatrixSource, Source
from graphcluster.data.inputs.space import Space
from graphcluster.graph.csr import Graph
from graphcluster.pipeline.merging import build_hierarchy
from graphcluster.pipeline.options import Options, make_strategy
from graphcluster.strategies import Strategy
from graphcluster.support import progress
from graphcluster.support.arrays import Ints, compact, majority


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that a fit learns, up to the cut."""

    source: Source
    options: Options
    sites: Sites
    parts: Ints  # each site's sub-cluster
    hierarchy: Hierarchy
    refine: bool
    skip_strays: bool
    subdivided_for: int | None = None  # set if the model was made finer for this one count
    known_learnt: Sites | None = None

    @cached_property
    def learnt(self) -> Sites:
        """The sites as the strategy sees them. A saved result does not hold these."""
        return self.known_learnt or make_strategy(self.options.merge).learn(self.sites)

    @cached_property
    def linked(self) -> Sites:
        """The sites whose graph is shown: for a network with features, the caller's own nodes."""
        return self.sites if self.source.coordinates is None else sites_from_network(self.source)

    @property
    def space(self) -> Space | None:
        return self.sites.space if isinstance(self.sites, PointSites) else None

    def own_modularity(self, n_clusters: int) -> float | None:
        """Q on the strategy's own graph, if it has one and a cut is just a level of the tree."""
        details = self.hierarchy.details
        departs = self.refine or self.skip_strays or self.options.noise or self.options.min_size > 1
        gains = details.get("Q gain", np.empty(0))
        if departs or not len(gains) or self.source.coordinates is not None:
            return None
        n_merges = self.hierarchy.n_leaves - n_clusters
        return float(details["Q"][0] - gains[0] + gains[:n_merges].sum())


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
        parts = metis_subclusters(
            sites, graph, max_size, options.seed, strategy.settle, strategy.bisect_fully
        )
    elif not isinstance(options.partition, str):
        parts = given_subclusters(options.partition, source.ids, sites)
    elif options.partition == "components":
        parts = graph.components()
    else:
        parts = np.arange(graph.n_nodes)
    if strategy.connected_parts:
        parts = connected_pieces(graph, parts, spare_hubs=options.uses_metis)
    return graph, parts
