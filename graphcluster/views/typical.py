"""The members that stand best for each cluster."""

import numpy as np

from graphcluster.sites.sites import NeighborSites, PointSites, Sites
from graphcluster.support.arrays import Floats, Ints, Matrix, block_rows, is_sparse, members


def typical_rows(
    sites: Sites, points: Matrix, rows: Ints, labels: Ints, site_labels: Ints, count: int
) -> list[Ints]:
    """For each label, those of `rows` nearest to its mean, or its best connected nodes."""
    site_of_row = sites.of_row[rows]
    if isinstance(sites, NeighborSites):
        remoteness = sites.spacing[site_of_row]
    else:
        remoteness = -sites.graph.weight_inside(site_labels)[site_of_row]
    found = []
    for own in members(labels + 1)[1:]:
        if isinstance(sites, PointSites) and len(own):
            remoteness[own] = _distances_to_mean(points, rows[own], sites)
        found.append(rows[own[np.lexsort((site_of_row[own], remoteness[own]))[:count]]])
    return found


def _distances_to_mean(points: Matrix, rows: Ints, sites: PointSites) -> Floats:
    """Squared, and for sparse rows less a constant: only their order is used."""
    parts = np.array_split(rows, 1 + len(rows) // block_rows(points))
    blocks = [sites.space.embed(points[part]) for part in parts]
    mean = np.asarray(sum(block.sum(axis=0) for block in blocks)) / len(rows)
    return np.concatenate(
        [
            block.power(2).sum(axis=1) - 2 * (block @ mean)
            if is_sparse(block)
            else ((block - mean) ** 2).sum(axis=1)
            for block in blocks
        ]
    )
