"""Clustering some of a model's sites afresh, by its own method."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from graphcluster.chameleon.sites.distances import sites_from_distances
from graphcluster.chameleon.sites.points import link_points
from graphcluster.chameleon.sites.sites import (
    MatrixSites,
    NeighborSites,
    PointSites,
    Sites,
    extended,
)
from graphcluster.data.inputs.source import Source
from graphcluster.pipeline.cutting import cut
from graphcluster.pipeline.fitting import fit
from graphcluster.pipeline.model import Model
from graphcluster.support.arrays import Ints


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
