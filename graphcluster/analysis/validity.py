"""Whether clusters are real: how clear their borders are, and whether they survive resampling."""

from dataclasses import replace

import numpy as np

from graphcluster import pipeline
from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.hierarchy.cut import weakest_borders
from graphcluster.chameleon.sites import sites as site_types
from graphcluster.chameleon.sites.sites import NeighborSites, Sites
from graphcluster.graph.csr import Graph
from graphcluster.pipeline import Model
from graphcluster.pipeline.subsets import hot_spots, refit, some_sites
from graphcluster.strategies.default import method_for
from graphcluster.support.arrays import Floats, Ints, Mask, majority, sum_by_pairs

_SHARE = 0.7  # of the rows, or of a graph's edges, in each resample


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
        outside = means(owners, around, np.ones(len(around)))
        rise = means(slots, sites.spacing, sites.masses) - outside
    return 1 - np.exp(np.fmin(sites.dimension * rise, 0))


def stability(clustering: Clustering, n_resamples: int) -> Floats:
    """How well each cluster comes back (after Hennig, 2007). Noise takes no part."""
    model, labels, n_numbers = clustering.model, clustering.site_labels, len(clustering.sizes)
    is_counted = clustering.site_labels_with_noise >= 0
    # Refit with the count from before any join: a refit to fewer would make joins of its own.
    fitted = pipeline.cut(model, None).labels if clustering.start else clustering.unedited_labels
    n_fitted = len(np.unique(fitted[is_counted]))
    rng = np.random.default_rng(abs(model.options.seed))
    n_labels, n_clusters = max(labels.max() + 1, n_numbers), len(np.unique(labels[is_counted]))
    totals, trials = np.zeros((2, n_labels))
    if n_clusters > 1 and model.source.says_nothing:
        return totals[:n_numbers]  # combinations of unrelated values come back, but are no groups
    for trial in range(n_resamples if n_clusters else 0):
        sites, kept = _resample(model, is_counted | model.options.finds_hot_spots, rng)
        if model.options.finds_hot_spots:
            found = _spots_in(model, sites, kept, labels, trial + 1)
        else:
            found = _clusters_in(model, sites, kept, max(n_clusters, n_fitted), trial + 1)
        masses = sites.masses[sites.of_row] / np.bincount(sites.of_row)[sites.of_row]
        own, other, shared = sum_by_pairs(labels[kept], found[sites.of_row], masses)
        sizes, scores = np.bincount(own, shared, n_labels), np.zeros(n_labels)
        jaccard = shared / (sizes[own] + np.bincount(other, shared)[other] - shared)
        np.maximum.at(scores, own, jaccard)
        shares = sizes / sizes.sum()
        if n_clusters > 1:  # a cluster overlaps with all the data by its share, which is chance
            scores = np.maximum(scores - shares, 0) / np.maximum(1 - shares, 1e-9)
        totals += scores
        trials += shares > 0
    return np.minimum(totals / np.maximum(trials, 1), 1)[:n_numbers]


def _clusters_in(model: Model, sites: Sites, kept: Ints, n_clusters: int, seed: int) -> Ints:
    """Refit, then join clusters with no border, as the slices of a long cloud always come back.

    For a single cluster the count is left free, or it could not fail to come back.
    """
    count = min(n_clusters, sites.graph.n_nodes) if n_clusters > 1 else None
    room = int(sites.masses.sum()) // (2 * n_clusters)
    floor = min(int(model.options.min_size * _SHARE), room) or None
    model = replace(model, options=replace(model.options, min_cluster_size=floor))
    again = refit(model, sites, kept, count, seed)
    found = pipeline.cut(again, count).labels
    firsts, seconds, borders = method_for(again.learnt).borders(again.hierarchy, again.parts, found)
    slices = firsts[borders <= 0], seconds[borders <= 0], np.ones(len(firsts))[borders <= 0]
    return Graph.from_edges(found.max() + 1, *slices).components()[found]


def _spots_in(model: Model, sites: Sites, kept: Ints, labels: Ints, seed: int) -> Ints:
    """The hot spots of all the rows drawn. Those that lie mostly in one cluster count as one."""
    again = refit(model, sites, kept, None, seed)
    again = replace(again, options=replace(model.options, min_cluster_size=None))
    spots, is_noise = hot_spots(again, pipeline.cut(again, None), None)
    before = np.empty(len(is_noise), np.int64)
    before[sites.of_row] = labels[kept]
    return np.where(is_noise, labels.max() + 1, majority(spots.labels, before)[spots.labels])


def _resample(model: Model, is_counted: Mask, rng: np.random.Generator) -> tuple[Sites, Ints]:
    """Sites for a share of the rows, or for a graph with a share of its edges."""
    sites = model.sites
    if not isinstance(sites, site_types.PointSites | site_types.MatrixSites):
        kept = np.flatnonzero(is_counted)
        some = some_sites(model, kept)
        tails, heads, weights = some.graph.edges()
        drawn = rng.random(len(tails)) < _SHARE
        graph = Graph.from_edges(len(kept), tails[drawn], heads[drawn], weights[drawn])
        return replace(some, graph=graph), kept
    masses = sites.masses * (rng.random(len(sites.masses)) < _SHARE)
    if not isinstance(sites, site_types.CondensedSites) and sites.masses.dtype.kind == "i":
        masses = rng.binomial(sites.masses, _SHARE)  # identical rows are drawn one by one
    kept = np.flatnonzero(masses * is_counted)
    if not len(kept):
        kept, masses = np.flatnonzero(is_counted), sites.masses
    return some_sites(model, kept, masses[kept]), kept
