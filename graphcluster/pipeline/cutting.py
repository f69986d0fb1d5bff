"""The last stages, from a hierarchy to labels: cut, refine, find outliers."""

from __future__ import annotations

import numpy as np

from graphcluster.chameleon.hierarchy.cut import Cut, clear_splits, label_leaves, splits_for_count
from graphcluster.chameleon.refine.membership import outliers
from graphcluster.chameleon.sites.sites import Sites
from graphcluster.pipeline.fitting import Model
from graphcluster.pipeline.options import make_strategy
from graphcluster.support import progress
from graphcluster.support.arrays import Ints, Mask, crossed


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
            pull = graph.neighbor_sums((labels == cluster) * 1.0) / np.maximum(
                graph.degrees, 1e-300
            )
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
