"""The stages, from data to labels: make sites, partition, merge, cut, refine, find outliers."""

import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphcluster.chameleon.hierarchy.cut import Cut, clear_splits, label_leaves, splits_for_count
from graphcluster.chameleon.hierarchy.tree import Hierarchy
from graphcluster.chameleon.merging.clusters import Clusters
from graphcluster.chameleon.partitioning.given import given_subclusters
from graphcluster.chameleon.partitioning.subclusters import (
    connected_pieces,
    metis_subclusters,
    subdivide,
)
from graphcluster.chameleon.refine.membership import outliers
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
from graphcluster.support.arrays import Ints, Mask, compact, crossed, majority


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


def cut(model: Model, n_clusters: int | None) -> Cut:
    progress.stage("refining")
    hierarchy, sites, min_size = model.hierarchy, model.learnt, model.options.min_size
    strategy = make_strategy(model.options.merge)
    if n_clusters is None:
        splits, labels = strategy.choose_cut(hierarchy, sites, model.parts, min_size)
    else:
        if model.skip_strays:
            splits = strategy.choose_splits(hierarchy, sites, n_clusters, min_size)
        else:
            splits = splits_for_count(hierarchy, n_clusters, min_size, skip_strays=False)
        labels = label_leaves(hierarchy, splits)[model.parts]
        if model.refine and len(splits):
            labels = strategy.refine_borders(sites, labels)
    return Cut(splits, grow_small_clusters(sites, labels, min_size) if min_size > 1 else labels)


def find_outliers(model: Model, labels: Ints, n_clusters: int | None) -> Mask | None:
    """The sites that are noise, or None if noise is not wanted."""
    if not model.options.noise:
        return None
    regions = labels
    if n_clusters is None:
        # The level may join a sparse group to a dense one, beside which it looks like noise.
        groups = label_leaves(model.hierarchy, clear_splits(model.hierarchy))[model.parts]
        regions = crossed(labels, groups)
    return outliers(model.sites, labels, regions, model.options.min_size, n_clusters is not None)


def grow_small_clusters(sites: Sites, labels: Ints, min_size: int) -> Ints:
    """Let each cluster under `min_size` take the best connected sites that others can spare."""
    labels, masses, graph = labels.copy(), sites.masses, sites.graph
    sizes = np.bincount(labels, masses)
    for cluster in np.flatnonzero(sizes < min_size):
        while sizes[cluster] < min_size:
            pull = graph.neighbor_sums(labels == cluster) / np.maximum(graph.degrees, 1e-300)
            spare = np.flatnonzero((sizes[labels] - masses >= min_size) & (labels != cluster))
            if not len(spare):
                raise ValueError(
                    f"min_cluster_size={min_size} cannot hold for {len(sizes)} clusters, "
                    "as identical rows stay together: lower one of the two"
                )
            linked = np.count_nonzero(pull[spare])
            for site in spare[np.argsort(-pull[spare], kind="stable")[: max(1, linked // 2)]]:
                if sizes[cluster] < min_size <= sizes[labels[site]] - masses[site]:
                    sizes[labels[site]] -= masses[site]
                    sizes[cluster] += masses[site]
                    labels[site] = cluster
    return labels
