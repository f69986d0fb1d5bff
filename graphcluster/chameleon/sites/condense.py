"""Condensing many rows into a few thousand weighted points.

`condense_points` takes the steps in memory; `distributed.condense` takes them chunk by chunk.
A site's (Voronoi) cell is the rows that are nearest to it.
"""

from typing import NamedTuple

import numpy as np

from graphcluster.chameleon.sites.sampling import extra_sites, sample_sites
from graphcluster.chameleon.sites.weights import NEIGHBORS, intrinsic_dimension
from graphcluster.data.inputs.ordering import distinct_rows
from graphcluster.data.inputs.space import Space
from graphcluster.graph.neighbors.search import Index, Neighbors, nearest_others
from graphcluster.support.arrays import Floats, Ints, Matrix
from graphcluster.support.runtime import map_blocks

_OUTLYING = 1.5  # over the root of the dimensions: a log ratio of distances that marks a gap


class Condensed(NamedTuple):
    sites: Floats  # in lexicographic order
    of_row: Ints  # each row's nearest site
    distances: Floats  # from each row to that site
    neighbors: Neighbors | None = None  # of the sites, if already found


def condense_points(rows: Matrix, space: Space, budget: int) -> Condensed:
    """Sites for the rows.

    Sites are an even sample of the rows, so they lie on thin shapes as the rows do. Where the
    sample is too coarse for the rows around it, as for a small far group, more are drawn.
    """
    first = sampled_cells(rows, space, budget)
    unresolved = np.flatnonzero(first.distances > cell_limits(first)[first.of_row])
    if not len(unresolved):
        return first
    extra = extra_sites(rows[unresolved], first.of_row[unresolved], space, budget)
    return _with_sites(first, extra, rows, space)


def sampled_cells(rows: Matrix, space: Space, budget: int) -> Condensed:
    sites = sample_sites(rows, space, budget)
    of_row, distances = nearest_sites(rows, space, site_index(sites, space))
    return Condensed(sites, of_row, distances, nearest_others(sites, NEIGHBORS, space.manhattan))


def site_index(sites: Floats, space: Space) -> Index:
    return Index(sites, space.manhattan, bucket_size(sites))


def bucket_size(sites: Floats) -> int:
    """Any site that is almost the nearest will do for a row, so wide rows meet only some."""
    return int(2 * np.sqrt(len(sites)))


def nearest_sites(rows: Matrix, space: Space, index: Index) -> tuple[Ints, Floats]:
    of_row, distances = np.empty(len(rows), np.int64), np.empty(len(rows))

    def assign(span: slice) -> None:
        found = index.nearest(space.embed(rows[span]), 1)
        of_row[span], distances[span] = found.indices[:, 0], found.distances[:, 0]

    with index.threads_apart():
        map_blocks(assign, len(rows), index.block_rows(rows))
    return of_row, distances


def cell_limits(cells: Condensed) -> Floats:
    """How far a row may be from each site before the sample is too coarse for it.

    A site whose neighbours are all much farther than theirs are stands alone for a small group,
    or for a part of one. Its limit is 0.
    """
    assert cells.neighbors is not None
    if len(cells.sites) <= NEIGHBORS:
        return np.zeros(len(cells.sites))
    reach, farthest = cells.neighbors.distances[:, -1], cells.neighbors.indices[:, -1]
    gap = np.exp(_OUTLYING / np.sqrt(intrinsic_dimension(cells.neighbors.distances)))
    return np.where(reach > gap * reach[farthest], 0, gap * np.minimum(reach, reach[farthest]))


def _with_sites(cells: Condensed, extra: Floats, rows: Matrix, space: Space) -> Condensed:
    sites = np.concatenate((cells.sites, extra))
    firsts, new_number = distinct_rows(sites)
    sites, index = sites[firsts], site_index(sites[firsts], space)
    if not index.is_exact:  # `predict` must find for each row the site that it has here
        return Condensed(sites, *nearest_sites(rows, space, index))
    # By the triangle inequality, only these rows can be nearer to a new site than to their own.
    gaps = Index(extra, space.manhattan).nearest(cells.sites, 1).distances[:, 0]
    affected = np.flatnonzero(cells.distances >= (gaps / 2 * (1 - 1e-9))[cells.of_row])
    of_row, distances = new_number[cells.of_row], cells.distances
    of_row[affected], distances[affected] = nearest_sites(rows[affected], space, index)
    return Condensed(sites, of_row, distances)
