"""The last stages, from a hierarchy to labels: cut, refine, find outliers."""

from __future__ import annotations

import numpy as np

from graphcluster.hierarchy.cut import (
    clear_splits,
    label_leaves,
    splits_for_best_level,
    splits_for_count,
    splits_for_modularity,
)
from graphcluster.pipeline.model import Model
from graphcluster.refine.beliefs import fits_only_chance, refine_by_beliefs
from graphcluster.refine.gaps import split_at_gaps
from graphcluster.refine.gaussian import refine_by_gaussians
from graphcluster.refine.membership import outliers
from graphcluster.refine.sizes import grow_small_clusters
from graphcluster.sites.sites import MANY_DIMENSIONS, Sites
from graphcluster.support import progress
from graphcluster.support.arrays import Ints, Mask, crossed, is_sparse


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
        regions = crossed(labels, groups)
    return outliers(model.sites, labels, regions, model.options.min_size, n_clusters is not None)


def _cut_at_best_level(model: Model) -> Ints:
    hierarchy, min_size, graph = model.hierarchy, model.options.min_size, model.sites.graph
    splits = splits_for_best_level(hierarchy, min_size, skip_strays=model.refine)
    labels = _refined(model, splits, keep_count=min_size > 1)
    if not model.refine:
        return labels
    if model.sites.is_spatial:
        return _with_hidden_groups(model, labels)
    # Fine levels of a sparse graph can fit mere chance; real groups may show at a coarser one.
    n_components = 1 + int(np.isinf(hierarchy.ratings).sum())
    while len(splits) >= n_components and fits_only_chance(graph, labels):
        most = n_components + (len(splits) + 2 - n_components) // 4
        splits = splits_for_best_level(hierarchy, min_size, most, skip_strays=True)
        labels = _refined(model, splits, keep_count=min_size > 1)
    return labels


def _with_hidden_groups(model: Model, labels: Ints) -> Ints:
    """In many dimensions, look for gaps between the finer groups that modularity proposes."""
    sites, hierarchy = model.sites, model.hierarchy
    if sites.dimension <= MANY_DIMENSIONS or sites.points is None or not len(hierarchy):
        return labels
    splits = splits_for_modularity(hierarchy)
    if len(splits) <= labels.max():
        return labels
    finer = refine_by_beliefs(sites.graph, label_leaves(hierarchy, splits)[model.parts], False)
    divided = split_at_gaps(sites, labels, finer, model.options.min_size)
    return _with_better_borders(sites, divided) if divided.max() > labels.max() else labels


def _refined(model: Model, splits: Ints, keep_count: bool) -> Ints:
    sites, labels = model.sites, label_leaves(model.hierarchy, splits)[model.parts]
    if not model.refine or not len(splits):
        return labels
    if not sites.is_spatial:
        return refine_by_beliefs(sites.graph, labels, keep_count)
    return _with_better_borders(sites, labels)


def _with_better_borders(sites: Sites, labels: Ints) -> Ints:
    if sites.dimension > MANY_DIMENSIONS:
        labels = refine_by_beliefs(sites.graph, labels, True)
    if sites.points is not None and not is_sparse(sites.points):
        labels = refine_by_gaussians(sites, labels)
    return labels
