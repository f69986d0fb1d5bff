"""Condensing many rows into a few thousand weighted points.

`condense_points` takes the steps in memory; `distributed.condense` takes them chunk by chunk.
A site's (Voronoi) cell is the rows that are nearest to it.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np

from graphcluster.chameleon.sites.weights import NEIGHBORS, intrinsic_dimension
from graphcluster.data.inputs.ordering import distinct_rows
from graphcluster.data.inputs.space import Space
from graphcluster.graph.neighbors.exact import TIE
from graphcluster.graph.neighbors.search import Index, Neighbors
from graphcluster.support.arrays import Floats, Ints, Matrix, block_rows, group_by, run_starts
from graphcluster.support.runtime import kernel, map_blocks, thread_count

_OUTLYING = 1.5  # over the root of the dimensions: a log ratio of distances that marks a gap
EXTRA_SITES = 2 * NEIGHBORS  # in one cell, so that a small group holds all its neighbours
_GOLDEN_RATIO = (np.sqrt(5) - 1) / 2


class Condensed(NamedTuple):
    sites: Floats  # in lexicographic order
    of_row: Ints  # each row's nearest site
    distances: Floats  # from each row to that site
    search: Index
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
    index = site_index(sites, space)
    of_row, distances = nearest_sites(rows, space, index)
    return Condensed(sites, of_row, distances, index, index.nearest_others(NEIGHBORS))


def site_index(sites: Floats, space: Space) -> Index:
    return Index(sites, space.manhattan, bucket_size(sites))


def bucket_size(sites: Floats) -> int:
    """Any site that is almost the nearest will do for a row, so wide rows meet only some."""
    return int(2 * np.sqrt(len(sites)))


def nearest_sites(rows: Matrix, space: Space, index: Index) -> tuple[Ints, Floats]:
    of_row, distances = np.empty(rows.shape[0], np.int64), np.empty(rows.shape[0])

    def assign(span: slice) -> None:
        found = index.nearest(space.embed(rows[span]), 1)
        of_row[span], distances[span] = found.indices[:, 0], found.distances[:, 0]

    index.in_blocks(assign, len(of_row))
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
    if not (index.is_exact and cells.search.is_exact):  # `predict` must find the same sites
        return Condensed(sites, *nearest_sites(rows, space, index), index)
    # By the triangle inequality, only these rows can be nearer to a new site than to their own.
    added = Index(sites[numbers := np.unique(new_number[len(cells.sites) :])], space.manhattan)
    gaps = added.nearest(cells.sites, 1).distances[:, 0]
    affected = np.flatnonzero(cells.distances >= (gaps / 2 * (1 - 1e-9))[cells.of_row])
    of_row, distances = new_number[cells.of_row], cells.distances
    rivals, lengths = nearest_sites(rows[affected], space, added)
    margins = np.where(numbers[rivals] < of_row[affected], 1 + TIE / 2, 1 - TIE / 2)
    wins = lengths <= distances[affected] * margins
    of_row[affected[wins]], distances[affected[wins]] = numbers[rivals[wins]], lengths[wins]
    if space.blur is not None:  # the sites will be jittered before their neighbours are found
        return Condensed(sites, of_row, distances, index)
    assert (old := cells.neighbors) is not None
    kept = np.flatnonzero(gaps > old.distances[:, -1] * (1 + TIE))  # no new site is in their lists
    places = new_number[kept]
    neighbors = index.nearest_others(NEIGHBORS, only=np.bincount(places, None, len(sites)) == 0)
    neighbors.indices[places] = new_number[old.indices[kept]]
    neighbors.distances[places] = old.distances[kept]
    return Condensed(sites, of_row, distances, index, neighbors)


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
    slabs = np.array_split(order, isqrt(count))

    def sort_slabs(span: slice) -> None:
        for slab in slabs[span]:
            slab[:] = slab[np.argsort(along[slab])]

    map_blocks(sort_slabs, len(slabs), 1 + len(slabs) // thread_count())
    # Each slab starts at another phase, or the outermost sites would line up into false shapes.
    turns = np.arange(count)
    phases = turns * len(slabs) // count * _GOLDEN_RATIO % 1 * (1 - count / len(order))
    picks = order[((turns + phases) * len(order) / count + 1e-6).astype(np.int64)]
    return distinct_points(space.embed(rows[picks]))


def extra_sites(rows: Matrix, cells: Ints, space: Space, budget: int) -> Floats:
    """Up to `EXTRA_SITES` evenly spaced ones from the unresolved `rows` of each of the `cells`."""
    along_line = np.argsort(_sampling_keys(rows, space)[0])
    by_cell, starts = group_by(cells[along_line])
    counts = np.diff(starts)
    quotas = np.minimum(counts, EXTRA_SITES)
    quotas = np.ceil(quotas * min(1, budget // 2 / quotas.sum())).astype(np.int64)
    cell = np.repeat(np.arange(len(counts)), quotas)
    place = np.arange(len(cell)) - run_starts(quotas)[cell]
    picks = by_cell[starts[cell] + place * counts[cell] // quotas[cell]]
    return space.embed(rows[along_line[picks]])


def distinct_points(points: Floats) -> Floats:
    return points[distinct_rows(points)[0]]


def _sampling_keys(rows: Matrix, space: Space) -> Floats:
    """Positions along two fixed skew lines at right angles."""
    n_columns = space.embed(rows[:1]).shape[1]
    lines = np.linalg.qr(np.random.default_rng(0).normal(size=(max(2, n_columns), 2)))[0]
    keys = np.empty((2, len(rows)))

    def project(span: slice) -> None:
        _project(space.embed(rows[span]), np.ascontiguousarray(lines), span.start, keys)

    map_blocks(project, len(rows), block_rows(rows))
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
