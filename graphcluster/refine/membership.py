"""How firmly each site belongs to its cluster, and which sites are outliers."""

import numpy as np

from graphcluster.arrays import Floats, Ints, Mask
from graphcluster.sites.sites import Sites
from graphcluster.sites.weights import local_mean
from graphcluster.tune import T


def strengths(sites: Sites, labels: Ints) -> Floats:
    """From 0 to 1: the share of a site's weight inside its cluster, times its relative density."""
    degrees = sites.graph.degrees
    inside = sites.graph.weight_inside(labels)
    loyalty = np.divide(inside, degrees, out=np.ones(len(labels)), where=degrees > 0)
    if not sites.is_spatial:
        return np.where((degrees == 0) & (np.bincount(labels)[labels] > 1), 0, loyalty)
    return loyalty * np.exp(-np.maximum(_sparseness(sites, labels), 0))


def outliers(sites: Sites, labels: Ints, min_size: int) -> Mask:
    """Points much sparser than their cluster, or nodes in scraps of a graph.

    The firmest `min_size` rows of a cluster are never outliers, so no cluster disappears.
    """
    if sites.is_spatial:
        is_outlier = _sparseness(sites, labels) > T.nz
    else:
        pieces = sites.graph.components()
        is_outlier = np.bincount(pieces)[pieces] < max(2, min_size)
    order = np.lexsort((-strengths(sites, labels), is_outlier, labels))
    rows_before = np.cumsum(sites.masses[order]) - sites.masses[order]
    rows_before -= rows_before[np.searchsorted(labels[order], labels[order])]
    is_outlier[order[rows_before < min_size]] = False
    return is_outlier


def _sparseness(sites: Sites, labels: Ints) -> Floats:
    """The log ratio of the spacing around each site to the median in its cluster."""
    assert sites.spacing is not None
    spacing = local_mean(sites.graph, sites.spacing) if T.nsm else sites.spacing
    counts = np.bincount(labels)
    middles = np.cumsum(counts) - counts + (counts * T.nq).astype(int)
    return spacing - spacing[np.lexsort((spacing, labels))[middles]][labels]
