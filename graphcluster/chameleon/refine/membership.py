"""How firmly each site belongs to its cluster, and which sites are outliers."""

import numpy as np

from graphcluster.chameleon.sites.sites import NeighborSites, Sites
from graphcluster.support.arrays import Floats, Ints, Mask, run_starts

_EVEN = 0.25  # the median sparseness that chance gives a shape of even density, in steps
_CORE_PIECE = 0.1  # of the cluster's largest dense piece


def strengths(sites: Sites, labels: Ints) -> Floats:
    """From 0 to 1: the share of a site's weight inside its cluster, times its relative density."""
    degrees = sites.graph.degrees
    inside = sites.graph.weight_inside(labels)
    loyalty = np.divide(inside, degrees, out=np.ones(len(labels)), where=degrees > 0)
    loyalty = np.minimum(loyalty, 1)  # two sums may round apart
    if not isinstance(sites, NeighborSites):
        return np.where((degrees == 0) & (np.bincount(labels)[labels] > 1), 0, loyalty)
    return loyalty * np.exp(-np.maximum(_sparseness(sites, labels), 0))


def outliers(sites: Sites, labels: Ints, regions: Ints, min_size: int, keep_count: bool) -> Mask:
    """Points outside the dense core of their region, or nodes in tiny components of a graph.

    The firmest `min_size` rows of a cluster stay in it. A cluster of nothing but outliers
    disappears, unless `keep_count` is set.
    """
    if isinstance(sites, NeighborSites):
        is_outlier = ~_in_core(sites, regions)
    else:
        pieces = sites.graph.components()
        is_outlier = np.bincount(pieces)[pieces] < max(2, min_size)
    order = np.lexsort((-strengths(sites, labels), is_outlier, labels))
    rows_before = np.cumsum(sites.masses[order]) - sites.masses[order]
    rows_before -= rows_before[np.searchsorted(labels[order], labels[order])]
    survives = keep_count | (np.bincount(labels, ~is_outlier) > 0)
    is_outlier[order[(rows_before < min_size) & survives[labels[order]]]] = False
    return is_outlier


def _in_core(sites: NeighborSites, labels: Ints) -> Mask:
    """The large connected pieces of each cluster's dense sites, and the rim around them."""
    graph = sites.graph
    sparseness = _sparseness(sites, labels)
    # A shape of even density ends sharply, and a cloud thins out from its centre on. So the limit
    # follows how much the dense half varies, unless a background is met before it.
    step = 1 / np.sqrt(2 * sites.dimension)
    fence = step * (np.median(sparseness) / step / _EVEN) ** 2
    limits = np.append(step, np.sort(sparseness[sparseness > step]))
    n_beyond = len(limits) - np.searchsorted(limits, limits + step)
    background = limits[(2 * n_beyond >= np.arange(len(limits))[::-1]).argmax()]
    is_dense = sparseness <= np.clip(fence, step, background)
    pieces = graph.components(within=np.where(is_dense, labels, -1))
    piece_sizes = np.bincount(pieces, is_dense)[pieces]
    largest = np.zeros(labels.max() + 1)
    np.maximum.at(largest, labels, piece_sizes)
    is_core = is_dense & (piece_sizes >= _CORE_PIECE * largest[labels])
    usual_weight = np.median(graph.weights) if len(graph.weights) else 0
    return is_core | (graph.neighbor_sums(is_core * 1.0) > 2 * usual_weight)


def _sparseness(sites: NeighborSites, labels: Ints) -> Floats:
    """The log ratio of the spacing around each site to the lower quartile in its cluster."""
    spacing = sites.smooth_spacing
    counts = np.bincount(labels)
    quartiles = run_starts(counts)[:-1] + counts // 4
    return spacing - spacing[np.lexsort((spacing, labels))[quartiles]][labels]
