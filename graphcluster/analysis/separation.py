"""Telling a real cluster from a slice, by the same test of a border that chose the count."""

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.hierarchy.cut import weakest_borders
from graphcluster.chameleon.sites.sites import NeighborSites
from graphcluster.strategies.default import method_for
from graphcluster.support.arrays import Floats, Ints


def separations(clustering: Clustering) -> tuple[Floats, list[tuple[int, int]]]:
    """Each cluster's weakest border, from 0 to 1; and the pairs that are slices of one cluster."""
    model, n_clusters = clustering.model, len(clustering.sizes)
    if model.source.says_nothing or clustering.n_clusters < 2 - model.options.finds_hot_spots:
        return np.zeros(n_clusters), []
    if model.options.finds_hot_spots and isinstance(model.sites, NeighborSites):
        return _contrasts(model.sites, clustering.site_labels_with_noise, n_clusters), []
    method, labels = method_for(model.learnt), clustering.site_labels
    firsts, seconds, borders = method.borders(model.hierarchy, model.parts, labels)
    weakest = weakest_borders(firsts, seconds, borders, max(n_clusters, labels.max() + 1))
    is_slice = (borders <= 0) & (np.maximum(firsts, seconds) < n_clusters)
    slices = sorted(zip(firsts[is_slice].tolist(), seconds[is_slice].tolist(), strict=True))
    return (1 + np.tanh(weakest[:n_clusters] / 2)) / 2, slices


def _contrasts(sites: NeighborSites, spots: Ints, n_spots: int) -> Floats:
    """A hot spot ends at a threshold and not in a valley, so ask how far the density falls."""
    graph, slots = sites.graph, spots + 1
    leaves = slots[graph.tails] != slots[graph.indices]
    owners, around = slots[graph.tails[leaves]], sites.spacing[graph.indices[leaves]]

    def means(groups: Ints, values: Floats, weights: Floats) -> Floats:
        totals = np.bincount(groups, weights, n_spots + 1)
        sums = np.bincount(groups, values * weights, n_spots + 1)
        return np.divide(sums, totals, out=np.full(len(sums), np.inf), where=totals > 0)[1:]

    with np.errstate(invalid="ignore"):
        rise = means(slots, sites.spacing, sites.masses) - means(
            owners, around, np.ones(len(around))
        )
    return 1 - np.exp(np.fmin(sites.dimension * rise, 0))
