"""How well each cluster comes back when the data is resampled (after Hennig, 2007)."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from graphcluster import pipeline
from graphcluster.chameleon.sites.sites import CondensedSites, MatrixSites, PointSites, Sites
from graphcluster.graph.csr import Graph
from graphcluster.pipeline.hot_spots import hot_spots
from graphcluster.pipeline.subsets import refit, some_sites
from graphcluster.strategies.default import method_for
from graphcluster.support.arrays import Floats, Ints, Mask, majority, sum_by_pairs

_SHARE = 0.7  # of the rows, or of a graph's edges, in each resample


def stability(
    model: pipeline.Model, labels: Ints, is_counted: Mask, n_resamples: int, n_fitted: int
) -> Floats:
    """For each label of the sites. Only those that are counted, and not noise, take part.

    `n_fitted` is the count before any join: a refit to fewer would join clusters of its own choice.
    """
    rng = np.random.default_rng(abs(model.options.seed))
    n_labels, n_clusters = labels.max() + 1, len(np.unique(labels[is_counted]))
    totals, trials = np.zeros((2, n_labels))
    if n_clusters > 1 and model.source.says_nothing:
        return totals  # combinations of unrelated values always come back, and are no groups
    for trial in range(n_resamples if n_clusters else 0):
        sites, kept = _resample(model, is_counted | model.options.finds_hot_spots, rng)
        if model.options.finds_hot_spots:
            found = _spots_in(model, sites, kept, labels, trial + 1)
        else:
            found = _clusters_in(model, sites, kept, max(n_clusters, n_fitted), trial + 1)
        masses = sites.masses[sites.of_row] / np.bincount(sites.of_row)[sites.of_row]
        scores, shares = _best_matches(labels[kept], found[sites.of_row], masses, n_labels)
        if n_clusters > 1:  # a cluster matches the whole by its share, for nothing
            scores = np.maximum(scores - shares, 0) / np.maximum(1 - shares, 1e-9)
        totals += scores
        trials += shares > 0
    return np.minimum(totals / np.maximum(trials, 1), 1)


def _clusters_in(
    model: pipeline.Model, sites: Sites, kept: Ints, n_clusters: int, seed: int
) -> Ints:
    """As many as before, less the slices: those of a long cloud always fall in the same place.

    A single cluster cannot fail to come back if it is asked for, so then no count is.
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


def _spots_in(model: pipeline.Model, sites: Sites, kept: Ints, labels: Ints, seed: int) -> Ints:
    """The hot spots of all the rows drawn. Those that lie mostly in one cluster count as one."""
    again = refit(model, sites, kept, None, seed)
    again = replace(again, options=replace(model.options, min_cluster_size=None))
    spots, is_noise = hot_spots(again, pipeline.cut(again, None), None)
    before = np.empty(len(is_noise), np.int64)
    before[sites.of_row] = labels[kept]
    return np.where(is_noise, labels.max() + 1, majority(spots.labels, before)[spots.labels])


def _resample(
    model: pipeline.Model, is_counted: Mask, rng: np.random.Generator
) -> tuple[Sites, Ints]:
    """Sites for a share of the rows, or for a graph with a share of its edges."""
    sites = model.sites
    if not isinstance(sites, PointSites | MatrixSites):
        kept = np.flatnonzero(is_counted)
        some = some_sites(model, kept)
        tails, heads, weights = some.graph.edges()
        drawn = rng.random(len(tails)) < _SHARE
        graph = Graph.from_edges(len(kept), tails[drawn], heads[drawn], weights[drawn])
        return replace(some, graph=graph), kept
    masses = sites.masses * (rng.random(len(sites.masses)) < _SHARE)
    if not isinstance(sites, CondensedSites) and sites.masses.dtype.kind == "i":
        masses = rng.binomial(sites.masses, _SHARE)  # identical rows are drawn one by one
    kept = np.flatnonzero(masses * is_counted)
    if not len(kept):
        kept, masses = np.flatnonzero(is_counted), sites.masses
    return some_sites(model, kept, masses[kept]), kept


def _best_matches(
    labels: Ints, found: Ints, masses: np.ndarray, n_labels: int
) -> tuple[Floats, Floats]:
    """Each cluster's largest Jaccard index with one that was found, and its share of the rows."""
    own, other, shared = sum_by_pairs(labels, found, masses)
    sizes = np.bincount(labels, masses, n_labels)
    best = np.zeros(n_labels)
    np.maximum.at(best, own, shared / (sizes[own] + np.bincount(found, masses)[other] - shared))
    return best, sizes / sizes.sum()
