"""Clustering only some of a model's sites: one cluster, a resample, or the densest."""

from dataclasses import replace

import numpy as np

from graphcluster.chameleon.hierarchy.cut import Cut
from graphcluster.chameleon.sites.given import sites_from_distances
from graphcluster.chameleon.sites.points import link_points
from graphcluster.chameleon.sites.sites import (
    MatrixSites,
    NeighborSites,
    PointSites,
    Sites,
    extended,
)
from graphcluster.chameleon.sites.weights import CLOSEST, NEIGHBORS
from graphcluster.data.inputs.source import Source
from graphcluster.graph.csr import Graph
from graphcluster.graph.neighbors.search import nearest_others
from graphcluster.pipeline.fitting import Model, cut, fit
from graphcluster.support.arrays import Floats, Ints, Mask, compact, without_rounding_noise

_CROWD = 2 * NEIGHBORS  # rows: the radius that holds this many measures sparseness
_BRIDGE = 2  # times that radius at the threshold: dense points this close are one patch
_ROUNDS = 4


def some_sites(model: Model, kept: Ints, masses: np.ndarray | None = None) -> Sites:
    """Sites whose rows are the `kept` ones, in ascending order. Points find new neighbours."""
    sites, n_neighbors, rows = model.sites, model.options.n_neighbors, np.arange(len(kept))
    masses = sites.masses[kept] if masses is None else masses
    if isinstance(sites, PointSites):
        return link_points(sites.points[kept], sites.space, n_neighbors, masses, rows)
    if isinstance(sites, MatrixSites):
        firsts = np.unique(sites.of_row, return_index=True)[1][kept]
        distances = sites.matrix[np.ix_(firsts, firsts)]
        return sites_from_distances(distances, range(len(kept)), n_neighbors, masses)
    some = Sites(sites.graph.subgraph(kept), masses, rows)
    if isinstance(sites, NeighborSites):
        return extended(some, NeighborSites, sites.spacing[kept], sites.dimension)
    return some


def refit(model: Model, sites: Sites, kept: Ints, n_clusters: int | None, seed: int = 0) -> Model:
    """A model of `sites`, whose rows are the `kept` sites of the given one."""
    options = model.options
    partition = options.partition if isinstance(options.partition, str) else model.parts[kept]
    options = replace(options, partition=partition, noise=False, seed=options.seed + seed)
    return fit(Source(range(len(kept))), options, sites, n_clusters)


def divide(model: Model, kept: Ints, n_clusters: int | None) -> Ints:
    """Labels for the `kept` sites alone: `n_clusters`, or as many as they show and at least two."""
    sites = some_sites(model, kept)
    if n_clusters is None:
        labels = cut(refit(model, sites, kept, None), None).labels
        if labels.any():
            return labels[sites.of_row]
    return cut(refit(model, sites, kept, n_clusters or 2), n_clusters or 2).labels[sites.of_row]


def hot_spots(model: Model, whole: Cut, n_clusters: int | None) -> tuple[Cut, Mask]:
    """The clusters of the densest sites, and which sites are noise. `whole` is the usual cut.

    With no count, each patch of dense sites is a cluster, unless it is a mere speck.
    """
    sites, min_size = model.sites, model.options.min_size
    sparseness = without_rounding_noise(_sparseness(sites, whole.labels))
    order = np.argsort(sparseness, kind="stable")
    rows = np.cumsum(sites.masses[order])
    wanted = max(
        round((1 - model.options.noise) * rows[-1]), min_size * (n_clusters or 1), CLOSEST + 1
    )
    lost = 0.0  # rows in patches too small to keep, which the next round makes up for
    for _ in range(_ROUNDS):
        count = max(int(np.searchsorted(rows, wanted + lost)) + 1, n_clusters or 1)
        kept = np.sort(order[:count])
        if n_clusters is not None:
            found = divide(model, kept, n_clusters)
            break
        found = _links(sites, kept, sparseness[kept].max()).components(within=whole.labels[kept])
        sizes = np.bincount(found, sites.masses[kept])
        is_speck = sizes[found] < max(min_size, min(CLOSEST + 1, sizes.max()))
        lost, earlier = sites.masses[kept[is_speck]].sum(), lost
        kept, found = kept[~is_speck], compact(found[~is_speck])
        if lost == earlier:
            break
    labels = np.full(len(order), found.max(initial=-1) + 1)
    labels[kept] = found
    return Cut(whole.splits, labels), labels > found.max(initial=-1)


def _sparseness(sites: Sites, labels: Ints) -> Floats:
    if not isinstance(sites, NeighborSites):
        return -sites.graph.weight_inside(labels)
    if not isinstance(sites, PointSites) or sites.graph.n_nodes <= 2:
        return np.exp(sites.smooth_spacing)
    # Searched afresh: the usual graph takes a tight heap of points for copies of one.
    near = nearest_others(sites.points, min(_CROWD, len(labels) - 1), sites.space.manhattan)
    crowds = sites.masses[:, None] + np.cumsum(sites.masses[near.indices], axis=1)
    places = np.arange(len(labels)), (crowds < _CROWD).sum(axis=1).clip(1, crowds.shape[1] - 1)
    return near.distances[places] / sites.unit * (_CROWD / crowds[places]) ** (1 / sites.dimension)


def _links(sites: Sites, dense: Ints, radius: float) -> Graph:
    if not isinstance(sites, PointSites) or len(dense) < 2:
        return sites.graph.subgraph(dense)
    near = nearest_others(sites.points[dense], min(_CROWD, len(dense) - 1), sites.space.manhattan)
    tails, ranks = np.nonzero(near.distances <= _BRIDGE * radius * sites.unit)
    return Graph.from_edges(len(dense), tails, near.indices[tails, ranks], np.ones(len(tails)))
