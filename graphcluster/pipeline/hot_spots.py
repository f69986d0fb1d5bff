"""The cut when `noise` is a share: only the densest rows are clustered."""

from __future__ import annotations

import numpy as np

from graphcluster.hierarchy.cut import Cut
from graphcluster.pipeline.model import Model
from graphcluster.pipeline.subsets import divide
from graphcluster.sites.sites import NeighborSites
from graphcluster.sites.weights import CLOSEST
from graphcluster.support.arrays import Ints, Mask, compact, without_rounding_noise


def hot_spots(model: Model, whole: Cut, n_clusters: int | None) -> tuple[Cut, Mask]:
    """The clusters of the densest sites, and which sites are noise. `whole` is the usual cut.

    With no count, each connected patch of dense sites is a cluster, unless it is a mere speck.
    """
    sites, labels = model.sites, whole.labels
    if isinstance(sites, NeighborSites):
        sparseness = np.exp(sites.smooth_spacing)
    else:
        sparseness = -sites.graph.weight_inside(labels)
    order = np.argsort(without_rounding_noise(sparseness), kind="stable")
    wanted = (1 - model.options.noise) * sites.masses.sum()
    least = max(model.options.min_size, 1 if n_clusters else min(CLOSEST + 1, wanted))

    def patches(count: int) -> tuple[Ints, Mask]:
        """Among the `count` densest sites."""
        within = np.full(len(labels), -1)
        within[order[:count]] = labels[order[:count]]
        pieces = sites.graph.components(within=within)
        is_large = np.bincount(pieces, sites.masses)[pieces] >= (1 if n_clusters else least)
        return pieces, (within >= 0) & is_large

    low, high = n_clusters or 1, len(order)
    wanted = max(round(wanted), least * (n_clusters or 1))
    while low < high:  # the fewest sites that leave the wanted rows, once specks are dropped
        middle = (low + high) // 2
        is_enough = sites.masses @ patches(middle)[1] >= wanted
        low, high = (low, middle) if is_enough else (middle + 1, high)
    pieces, is_kept = patches(low)
    kept = np.flatnonzero(is_kept)
    found = compact(pieces[kept]) if n_clusters is None else divide(model, kept, n_clusters)
    labels = np.full(len(labels), found.max(initial=-1) + 1)
    labels[kept] = found
    return Cut(whole.splits, labels), ~is_kept
