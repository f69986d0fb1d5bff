"""Condensing many rows into a few thousand weighted points.

`condense_points` takes the steps in memory; `distributed.condense` takes them chunk by chunk.
"""

import numpy as np

from graphcluster.arrays import Floats, Ints, Matrix, group_by
from graphcluster.inputs.ordering import distinct_rows
from graphcluster.inputs.space import Space, block_rows
from graphcluster.neighbors.search import TREE_COLUMNS, Index, nearest_others
from graphcluster.runtime import map_blocks

CONDENSE_FROM = 20_000
_SITES_PER_CLUSTER = 60
_MISMATCH = 12  # how far a cell's radius may be from the distances between the sites around it
EXTRA_SITES = 24  # enough for a small group to have all its neighbours inside it


def site_budget(shape: tuple[int, int], n_clusters: int = 0) -> int | None:
    """How many sites to condense rows of this shape into, or None to keep them all."""
    n_rows, n_columns = shape
    if n_columns <= TREE_COLUMNS:
        budget = int(np.clip(n_rows // 25, 5_000, 100_000))
    else:  # every row is compared with every site
        budget = int(np.clip(n_rows // 25, 5_000, 10_000))
    while budget < _SITES_PER_CLUSTER * n_clusters:
        budget *= 2
    return budget if n_rows > max(CONDENSE_FROM, 2 * budget) else None


def condense_points(rows: Matrix, space: Space, budget: int) -> tuple[Floats, Ints, Floats]:
    """Sites in lexicographic order, and each row's nearest site and its distance from it.

    Sites are an even sample of the rows, so they lie on thin shapes as the rows do. Where the
    sample is too coarse for the rows around it, as for a small far group, more are drawn.
    """
    sites = sample_sites(rows, space, budget)
    of_row, distances = nearest_sites(rows, space, Index(sites, space.manhattan))
    bounds = cell_bounds(sites, space)
    limits = cell_limits(*bounds, *cell_totals(of_row, distances, len(sites)))
    unresolved = np.flatnonzero(distances > limits[of_row])
    if len(unresolved):
        extra = extra_sites(rows[unresolved], of_row[unresolved], space, budget)
        sites, of_row, distances = _add_sites(rows, space, sites, of_row, distances, extra)
    return sites, of_row, distances


def sample_sites(rows: Matrix, space: Space, budget: int) -> Floats:
    return distinct_points(space.embed(rows[_even_sample(_sampling_keys(rows, space), budget)]))


def _sampling_keys(rows: Matrix, space: Space) -> Floats:
    """Positions along a fixed skew line: their order ignores row order, units and offset."""
    direction = np.random.default_rng(0).normal(size=space.embed(rows[:1]).shape[1])
    keys = np.empty(len(rows))

    def project(span: slice) -> None:
        np.einsum("ij,j->i", space.embed(rows[span]), direction, out=keys[span])

    map_blocks(project, len(rows), 8 * block_rows(rows))
    return keys


def _even_sample(keys: Floats, count: int) -> Ints:
    """Up to `count` rows at even ranks among the distinct keys."""
    order = np.argsort(keys)
    ranked = keys[order]
    is_new = ranked[1:] != ranked[:-1]
    if not is_new.all():
        order = order[np.append(True, is_new)]
    count = min(count, len(order))
    return order[((np.arange(count) + 0.5) * len(order) / count).astype(np.int64)]


def nearest_sites(rows: Matrix, space: Space, index: Index) -> tuple[Ints, Floats]:
    of_row, distances = np.empty(len(rows), np.int64), np.empty(len(rows))

    def assign(span: slice) -> None:
        found = index.nearest(space.embed(rows[span]), 1)
        of_row[span], distances[span] = found.indices[:, 0], found.distances[:, 0]

    map_blocks(assign, len(rows), block_rows(rows))
    return of_row, distances


def distinct_points(points: Floats) -> Floats:
    return points[distinct_rows(points)[0]]


def cell_bounds(sites: Floats, space: Space) -> tuple[Floats, Floats]:
    """For each site: how far a row of its cell may be, and the radius of a cell that is an island.

    An island has too few sites for their neighbours to be inside it.
    """
    if len(sites) <= 10:
        return np.zeros(len(sites)), np.zeros(len(sites))
    neighbors = nearest_others(sites, 10, space.manhattan)
    reach = neighbors.distances[:, -1]
    reaches_over_a_gap = reach > _MISMATCH / 3 * reach[neighbors.indices[:, -1]]
    return reach * _MISMATCH / 4, reach / _MISMATCH / np.where(reaches_over_a_gap, 1, 10)


def cell_totals(of_row: Ints, distances: Floats, n_sites: int) -> tuple[Ints, Floats]:
    """Each cell's number of rows, and the sum of their distances from its site."""
    sums = np.bincount(of_row, distances, n_sites).astype(np.float64)
    return np.bincount(of_row, minlength=n_sites), sums


def cell_limits(farthest: Floats, island: Floats, masses: Ints, distance_sums: Floats) -> Floats:
    """Rows beyond their cell's limit are unresolved; on an island, all but the site are."""
    # On a line, a cell's radius is in proportion to its mass; in more dimensions it is larger.
    is_island = distance_sums / masses < island * np.minimum(masses / masses.mean(), 1)
    return np.where(is_island, 0, farthest)


def extra_sites(rows: Matrix, cells: Ints, space: Space, budget: int) -> Floats:
    """More sites, drawn from the unresolved `rows` of these `cells`."""
    order = np.argsort(_sampling_keys(rows, space))
    return space.embed(rows[order[_spread_over_cells(cells[order], budget // 2)]])


def _spread_over_cells(cells: Ints, limit: int) -> Ints:
    """Positions of up to `EXTRA_SITES` evenly spaced rows from each cell, `limit` in all."""
    order, starts = group_by(cells)
    counts = np.diff(starts)
    quotas = np.minimum(counts, EXTRA_SITES)
    quotas = np.ceil(quotas * min(1, limit / quotas.sum())).astype(np.int64)
    cell = np.repeat(np.arange(len(counts)), quotas)
    place = np.arange(len(cell)) - (np.cumsum(quotas) - quotas)[cell]
    return order[starts[cell] + place * counts[cell] // quotas[cell]]


def _add_sites(
    rows: Matrix, space: Space, sites: Floats, of_row: Ints, distances: Floats, extra: Floats
) -> tuple[Floats, Ints, Floats]:
    # By the triangle inequality, only these rows can be nearer to a new site than to their own.
    gaps = nearest_sites(sites, Space("euclidean", 1), Index(extra, space.manhattan))[1]
    affected = np.flatnonzero(distances >= (gaps * 0.499)[of_row])
    sites = np.concatenate((sites, extra))
    firsts, new_number = distinct_rows(sites)
    sites, of_row = sites[firsts], new_number[of_row]
    index = Index(sites, space.manhattan)
    for start in range(0, len(affected), 2**20):
        some = affected[start : start + 2**20]
        of_row[some], distances[some] = nearest_sites(rows[some], space, index)
    return sites, of_row, distances
