"""Approximate nearest neighbours of wide points, for when comparing all pairs is too slow."""

import numpy as np

from graphcluster.neighbors.batch import Batch
from graphcluster.neighbors.exact import exact_method
from graphcluster.support.arrays import Floats, Ints, members
from graphcluster.support.runtime import map_blocks, single_threaded_blas

_CELLS_PER_QUERY = 8


class Cells:
    """Divides the points into cells, and compares a query only with the cells nearest to it.

    The answer to a query does not depend on the others in its batch.

    Attributes:
        order: the points, cell by cell. Queries in this order visit few cells at a time.
    """

    def __init__(self, points: Floats, cell_size: int, manhattan: bool) -> None:
        self._manhattan = manhattan
        # Cells around means are far more even than cells around single points.
        seeded = self._divide(points, points[::cell_size].copy())
        centers = np.array([points[rows].mean(axis=0) for rows in seeded if len(rows)])
        residents = self._divide(points, centers)
        used = [cell for cell, rows in enumerate(residents) if len(rows)]
        self._centers = exact_method(centers[used], np.arange(len(used)), manhattan)
        self._cells = map_blocks(
            lambda span: exact_method(points, residents[used[span.start]], manhattan), len(used), 1
        )
        self.order = np.concatenate(residents)

    def _divide(self, points: Floats, centers: Floats) -> list[Ints]:
        method = exact_method(centers, np.arange(len(centers)), self._manhattan)
        batch = Batch.of(points, 1)
        rows = batch.rows
        with single_threaded_blas:
            map_blocks(lambda span: method.search(batch, rows[span]), len(rows), 4096)
        return members(batch.found[:, 0])

    def search(self, batch: Batch, rows: Ints) -> None:
        """Improve the lists of the queries at `rows`."""
        cells = Batch.of(batch.queries, min(_CELLS_PER_QUERY, len(self._cells)))
        self._centers.search(cells, rows)
        # What a query finds in its own cell rules out most points of the others.
        for visits in cells.found[rows, :1], cells.found[rows, 1:]:
            for cell, places in zip(self._cells, members(visits.ravel()), strict=False):
                if len(places):
                    cell.search(batch, rows[places // visits.shape[1]])
