"""Condensing many rows into a few thousand weighted points.

`condense_points` takes the steps in memory; `distributed.condense` takes them chunk by chunk.
A site's (Voronoi) cell is the rows that are nearest to it.
"""

from typing import NamedTuple

import numpy as np

from graphcluster.inputs.ordering import distinct_rows
from graphcluster.inputs.space import Space
from graphcluster.neighbors.search import Index, Neighbors, nearest_others
from graphcluster.sites.sampling import extra_sites, sample_sites
from graphcluster.support.arrays import Floats, Ints, Matrix
from graphcluster.support.runtime import map_blocks

_MISMATCH = 12  # how far a cell's radius may be from the distances between the sites around it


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
    return Condensed(sites, of_row, distances, nearest_others(sites, 10, space.manhattan))


def site_index(sites: Floats, space: Space) -> Index:
    return Index(sites, space.manhattan, bucket_size(sites))


def bucket_size(sites: Floats) -> int:
    """Any site that is almost the nearest will do for a row, so wide rows meet only some."""
    return max(100, int(len(sites) ** 0.5))


def nearest_sites(rows: Matrix, space: Space, index: Index) -> tuple[Ints, Floats]:
    of_row, distances = np.empty(len(rows), np.int64), np.empty(len(rows))

    def assign(span: slice) -> None:
        found = index.nearest(space.embed(rows[span]), 1)
        of_row[span], distances[span] = found.indices[:, 0], found.distances[:, 0]

    with index.threads_apart():
        map_blocks(assign, len(rows), index.block_rows(rows))
    return of_row, distances


def cell_limits(cells: Condensed) -> Floats:
    """How far a row may be from each site; one that is farther is *unresolved*.

    An island has too few sites for their neighbours to be inside it, so its limits are 0.
    """
    assert cells.neighbors is not None
    if (n_sites := len(cells.sites)) <= 10:
        return np.zeros(n_sites)
    reach, farthest = cells.neighbors.distances[:, -1], cells.neighbors.indices[:, -1]
    reaches_over_a_gap = reach > _MISMATCH / 3 * reach[farthest]
    masses = np.bincount(cells.of_row, minlength=n_sites)
    radii = np.bincount(cells.of_row, cells.distances, n_sites) / masses
    # On a line, a cell's radius is in proportion to its mass; in more dimensions it is larger.
    least_radii = reach / _MISMATCH * np.minimum(masses / masses.mean(), 1)
    is_island = np.where(
        reaches_over_a_gap, radii < least_radii, (radii < least_radii / 10) & (masses > 1)
    )
    return np.where(is_island, 0, reach * _MISMATCH / 4)


def _with_sites(cells: Condensed, extra: Floats, rows: Matrix, space: Space) -> Condensed:
    sites = np.concatenate((cells.sites, extra))
    firsts, new_number = distinct_rows(sites)
    sites, index = sites[firsts], site_index(sites[firsts], space)
    if not index.is_exact:  # `predict` must find for each row the site that it has here
        return Condensed(sites, *nearest_sites(rows, space, index))
    # By the triangle inequality, only these rows can be nearer to a new site than to their own.
    gaps = Index(extra, space.manhattan).nearest(cells.sites, 1).distances[:, 0]
    affected = np.flatnonzero(cells.distances >= (gaps * 0.499)[cells.of_row])
    of_row, distances = new_number[cells.of_row], cells.distances
    for start in range(0, len(affected), 2**20):
        some = affected[start : start + 2**20]
        of_row[some], distances[some] = nearest_sites(rows[some], space, index)
    return Condensed(sites, of_row, distances)
