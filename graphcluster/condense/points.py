"""Condensing many rows into a few thousand weighted points.

`condense_points` takes the steps in memory; `distributed.condense` takes them chunk by chunk.
"""

from typing import NamedTuple

import numpy as np

from graphcluster.arrays import Floats, Ints, Matrix, group_by
from graphcluster.inputs.ordering import distinct_rows
from graphcluster.inputs.space import Space, block_rows
from graphcluster.neighbors.exact import TREE_COLUMNS
from graphcluster.neighbors.search import Index, Neighbors, nearest_others
from graphcluster.runtime import kernel, map_blocks

CONDENSE_FROM = 20_000
_WIDE_COLUMNS = 32
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_SITES_PER_CLUSTER = 60
_MISMATCH = 12  # how far a cell's radius may be from the distances between the sites around it
EXTRA_SITES = 24  # enough for a small group to have all its neighbours inside it


def site_budget(shape: tuple[int, int], n_clusters: int = 0) -> int | None:
    """How many sites to condense rows of this shape into, or None to keep them all."""
    n_rows, n_columns = shape
    if n_columns <= TREE_COLUMNS:
        budget, fewest_rows = int(np.clip(n_rows // 25, 5_000, 100_000)), CONDENSE_FROM
    elif n_columns <= _WIDE_COLUMNS:  # from here on, every row is compared with every site
        budget, fewest_rows = 10_000, 2 * CONDENSE_FROM
    else:  # a sample of wide rows loses much, and comparing with it saves little
        budget, fewest_rows = 16_000, 10 * CONDENSE_FROM
    while budget < _SITES_PER_CLUSTER * n_clusters:
        budget *= 2
    return budget if n_rows > max(fewest_rows, 2 * budget) else None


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
    sites = sample_sites(rows, space, budget)
    of_row, distances = nearest_sites(rows, space, Index(sites, space.manhattan))
    neighbors = site_neighbors(sites, space)
    limits = cell_limits(*cell_bounds(neighbors), *cell_totals(of_row, distances, len(sites)))
    unresolved = np.flatnonzero(distances > limits[of_row])
    if len(unresolved):
        extra = extra_sites(rows[unresolved], of_row[unresolved], space, budget)
        return Condensed(*_add_sites(rows, space, sites, of_row, distances, extra))
    return Condensed(sites, of_row, distances, neighbors)


def sample_sites(rows: Matrix, space: Space, budget: int) -> Floats:
    """Up to `budget` distinct rows, spread far more evenly than a random sample would be.

    Rows are sorted into slabs along one line, and within a slab along another; the sites stand at
    even ranks. Ranks ignore row order, units, offset and outliers.
    """
    across, along = _sampling_keys(rows, space)
    order = np.argsort(across)
    is_new = np.append(True, np.diff(across[order]) != 0)
    order = order if is_new.all() else order[is_new]
    count = min(budget, len(order))
    slabs = np.array_split(order, int(count**0.5))

    def sort_slabs(span: slice) -> None:
        for slab in slabs[span]:
            slab[:] = slab[np.argsort(along[slab])]

    map_blocks(sort_slabs, len(slabs), 1 + len(slabs) * 200_000 // len(order))
    # Each slab starts at another phase, or the outermost sites would line up into false shapes.
    turns = np.arange(count)
    phases = turns * len(slabs) // count * _GOLDEN_RATIO % 1 * (1 - count / len(order))
    picks = order[((turns + phases) * len(order) / count + 1e-6).astype(np.int64)]
    return distinct_points(space.embed(rows[picks]))


def _sampling_keys(rows: Matrix, space: Space) -> Floats:
    """Positions along two fixed skew lines at right angles."""
    n_columns = space.embed(rows[:1]).shape[1]
    lines = np.linalg.qr(np.random.default_rng(0).normal(size=(max(2, n_columns), 2)))[0]
    keys = np.empty((2, len(rows)))

    def project(span: slice) -> None:
        _project(space.embed(rows[span]), np.ascontiguousarray(lines), span.start, keys)

    map_blocks(project, len(rows), 8 * block_rows(rows))
    return keys


@kernel
def _project(points: Floats, lines: Floats, first: int, keys: Floats) -> None:
    """Unlike a matrix product, this gives identical rows identical keys."""
    for row in range(len(points)):
        across = along = 0.0
        for column in range(points.shape[1]):
            across += points[row, column] * lines[column, 0]
            along += points[row, column] * lines[column, 1]
        keys[0, first + row], keys[1, first + row] = across, along


def nearest_sites(rows: Matrix, space: Space, index: Index) -> tuple[Ints, Floats]:
    of_row, distances = np.empty(len(rows), np.int64), np.empty(len(rows))

    def assign(span: slice) -> None:
        found = index.nearest(space.embed(rows[span]), 1)
        of_row[span], distances[span] = found.indices[:, 0], found.distances[:, 0]

    map_blocks(assign, len(rows), block_rows(rows))
    return of_row, distances


def distinct_points(points: Floats) -> Floats:
    return points[distinct_rows(points)[0]]


def site_neighbors(sites: Floats, space: Space) -> Neighbors:
    return nearest_others(sites, 10, space.manhattan)


def cell_bounds(neighbors: Neighbors) -> tuple[Floats, Floats]:
    """For each site: how far a row of its cell may be, and the radius of a cell that is an island.

    An island has too few sites for their neighbours to be inside it.
    """
    if (n_sites := len(neighbors.indices)) <= 10:
        return np.zeros(n_sites), np.zeros(n_sites)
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
    order = np.argsort(_sampling_keys(rows, space)[0])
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
