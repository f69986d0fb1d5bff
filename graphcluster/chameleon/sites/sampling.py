"""Choosing the rows that become sites."""

from math import isqrt

import numpy as np

from graphcluster.chameleon.sites.weights import NEIGHBORS
from graphcluster.data.inputs.ordering import distinct_rows
from graphcluster.data.inputs.space import Space
from graphcluster.support.arrays import Floats, Ints, Matrix, block_rows, group_by
from graphcluster.support.runtime import kernel, map_blocks, thread_count

EXTRA_SITES = 2 * NEIGHBORS  # in one cell, so that a small group holds all its neighbours
_GOLDEN_RATIO = (np.sqrt(5) - 1) / 2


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
    """More sites, drawn from the unresolved `rows` of these `cells`."""
    order = np.argsort(_sampling_keys(rows, space)[0])
    return space.embed(rows[order[_spread_over_cells(cells[order], budget // 2)]])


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


def _spread_over_cells(cells: Ints, limit: int) -> Ints:
    """Positions of up to `EXTRA_SITES` evenly spaced rows from each cell, `limit` in all."""
    order, starts = group_by(cells)
    counts = np.diff(starts)
    quotas = np.minimum(counts, EXTRA_SITES)
    quotas = np.ceil(quotas * min(1, limit / quotas.sum())).astype(np.int64)
    cell = np.repeat(np.arange(len(counts)), quotas)
    place = np.arange(len(cell)) - (np.cumsum(quotas) - quotas)[cell]
    return order[starts[cell] + place * counts[cell] // quotas[cell]]
