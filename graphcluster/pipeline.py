"""The stages in order: `fit` goes from data to a hierarchy, and `cut` from there to labels."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphcluster import progress
from graphcluster.arrays import Ints, Mask, is_sparse
from graphcluster.condense.points import site_budget
from graphcluster.graph.csr import Graph
from graphcluster.hierarchy.cut import (
    clear_splits,
    label_leaves,
    splits_for_best_level,
    splits_for_count,
)
from graphcluster.hierarchy.tree import Hierarchy
from graphcluster.inputs.source import Source
from graphcluster.inputs.space import Space
from graphcluster.merging.build import build_hierarchy
from graphcluster.merging.clusters import Clusters
from graphcluster.options import Options, make_strategy
from graphcluster.partitioning.given import given_subclusters
from graphcluster.partitioning.subclusters import connected_pieces, metis_subclusters, subdivide
from graphcluster.refine.beliefs import fits_only_chance, refine_by_beliefs
from graphcluster.refine.gaussian import refine_by_gaussians
from graphcluster.refine.membership import outliers
from graphcluster.refine.sizes import grow_small_clusters
from graphcluster.sites.distances import sites_from_distances
from graphcluster.sites.networks import sites_from_network
from graphcluster.sites.points import relink, sites_from_points
from graphcluster.sites.sites import MANY_DIMENSIONS, Sites
from graphcluster.sites.weights import choose_neighbors
from graphcluster.strategies import Strategy


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that a fit learns, short of the number of clusters."""

    source: Source
    options: Options
    sites: Sites
    parts: Ints  # each site's sub-cluster
    hierarchy: Hierarchy
    refine: bool
    skip_strays: bool
    subdivided_for: int | None = None  # set if the model was made finer for this one count


def make_sites(source: Source, options: Options, budget: int | None = None) -> Sites:
    """The weighted graph. With a `budget`, points are condensed into about that many sites."""
    n_neighbors = options.n_neighbors
    if source.points is not None:
        space = Space.fit(source.points, options.metric, options.standardize, source.columns)
        return sites_from_points(source.points, space, n_neighbors, budget)
    if source.matrix is not None and options.metric == "precomputed":
        return sites_from_distances(source.matrix, source.ids, n_neighbors)
    progress.stage("reading the graph")
    return sites_from_network(source)


def fit(source: Source, options: Options, sites: Sites, n_clusters: int | None = None) -> Model:
    """Partition and merge. `n_clusters` matters only if it needs more sub-clusters."""
    strategy = copy.copy(make_strategy(options.merge))
    graph, parts = _partition(source, options, sites, strategy)
    subdivided_for = None
    if n_clusters is not None and parts.max() + 1 < min(n_clusters, graph.n_nodes):
        subdivided_for = n_clusters
        fewer = max(1, graph.n_nodes // n_clusters - 1)
        if _chooses_neighbors(options, sites) and fewer < 0.7 * choose_neighbors(graph.n_nodes):
            sites = relink(sites, fewer)  # clusters this small cannot hold the usual neighbours
            graph, parts = _partition(source, options, sites, strategy)
        parts = subdivide(graph, parts, (1 + options.uses_metis) * n_clusters, options.seed)
    progress.stage("merging")
    hierarchy = build_hierarchy(Clusters(sites, graph, parts, options.seed), strategy)
    habits = strategy.refine, strategy.skip_strays
    return Model(source, options, sites, parts, hierarchy, *habits, subdivided_for)


def _partition(
    source: Source, options: Options, sites: Sites, strategy: Strategy
) -> tuple[Graph, Ints]:
    """The strategy's graph, and each site's sub-cluster."""
    progress.stage("partitioning")
    graph = strategy.weigh(sites)
    if options.uses_metis:
        parts = metis_subclusters(sites, graph, strategy.max_subcluster_size(sites), options.seed)
    elif not isinstance(options.partition, str):
        parts = given_subclusters(options.partition, source.ids, sites)
    elif options.partition == "components":
        parts = graph.components()
    else:
        parts = np.arange(graph.n_nodes)
    if strategy.connected_parts:
        parts = connected_pieces(graph, parts, spare_hubs=options.uses_metis)
    return graph, parts


def _chooses_neighbors(options: Options, sites: Sites) -> bool:
    return sites.points is not None and options.n_neighbors is None and options.uses_metis


def model_for(
    source: Source,
    options: Options,
    n_clusters: int | None,
    earlier: Model | None = None,
    make_sites: Callable[[Source, Options, int | None], Sites] = make_sites,
) -> Model:
    """The model to cut `n_clusters` from: the `earlier` one, unless it is too coarse for that."""
    if earlier is not None and n_clusters is not None and n_clusters == earlier.subdivided_for:
        return earlier
    budget = _budget(source, options, n_clusters or 0)
    if earlier is not None and earlier.sites.budget == budget:
        sites = earlier.sites
        if earlier.subdivided_for is None:
            if min(n_clusters or 1, sites.graph.n_nodes) <= earlier.hierarchy.n_leaves:
                return earlier
        elif _chooses_neighbors(options, sites):
            sites = relink(sites, None)
        return fit(source, options, sites, n_clusters)

    model = fit(source, options, make_sites(source, options, budget), n_clusters)
    while n_clusters is None and budget is not None:
        # So many clusters may be found that they have too few sites each to be trusted.
        finer = _budget(source, options, len(splits_for_best_level(model.hierarchy)) + 1)
        if finer is not None and finer <= budget:
            break
        budget = finer
        model = fit(source, options, make_sites(source, options, budget))
    return model


def _budget(source: Source, options: Options, n_clusters: int) -> int | None:
    if source.points is None or is_sparse(source.points) or not options.uses_metis:
        return None
    return site_budget(source.points.shape, n_clusters)


def cut(model: Model, n_clusters: int | None) -> Ints:
    """The cluster of each site."""
    progress.stage("refining")
    hierarchy, min_size = model.hierarchy, model.options.min_size
    if n_clusters is None:
        labels = _cut_at_best_level(model)
    else:
        splits = splits_for_count(hierarchy, n_clusters, min_size, model.skip_strays)
        labels = _refined(model, splits, keep_count=True)
    return grow_small_clusters(model.sites, labels, min_size) if min_size > 1 else labels


def find_outliers(model: Model, labels: Ints, n_clusters: int | None) -> Mask | None:
    """The sites that are noise, or None if noise is not wanted."""
    if not model.options.noise:
        return None
    regions = labels
    if n_clusters is None:
        # The level may join a sparse group to a dense one, beside which it looks like noise.
        groups = label_leaves(model.hierarchy, clear_splits(model.hierarchy))[model.parts]
        regions = np.unique(labels * len(groups) + groups, return_inverse=True)[1]
    return outliers(model.sites, labels, regions, model.options.min_size, n_clusters is not None)


def _cut_at_best_level(model: Model) -> Ints:
    hierarchy, min_size, graph = model.hierarchy, model.options.min_size, model.sites.graph
    splits = splits_for_best_level(hierarchy, min_size, skip_strays=model.refine)
    labels = _refined(model, splits, keep_count=min_size > 1)
    if model.sites.is_spatial or not model.refine:
        return labels
    # Fine levels of a sparse graph can fit mere chance; real groups may show at a coarser one.
    n_components = 1 + int(np.isinf(hierarchy.ratings).sum())
    while len(splits) >= n_components and fits_only_chance(graph, labels):
        most = n_components + (len(splits) + 2 - n_components) // 4
        splits = splits_for_best_level(hierarchy, min_size, most, skip_strays=True)
        labels = _refined(model, splits, keep_count=min_size > 1)
    return labels


def _refined(model: Model, splits: Ints, keep_count: bool) -> Ints:
    sites, labels = model.sites, label_leaves(model.hierarchy, splits)[model.parts]
    if not model.refine or not len(splits):
        return labels
    if not sites.is_spatial:
        return refine_by_beliefs(sites.graph, labels, keep_count)
    if sites.dimension > MANY_DIMENSIONS:
        labels = refine_by_beliefs(sites.graph, labels, True)
    if sites.points is not None and not is_sparse(sites.points):
        labels = refine_by_gaussians(sites, labels)
    return labels
