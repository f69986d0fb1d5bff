"""Likely neighbours of sparse rows, from a dense copy with few columns."""

import numpy as np

from graphcluster.neighbors.batch import Batch
from graphcluster.neighbors.dense import dense_method, usual_cell_size
from graphcluster.support.arrays import Floats, Ints, Matrix, inverse, without_rounding_noise

_WIDTH = 128


class Sketch:
    """Deals the columns into a few, and adds them up with random signs.

    That keeps distances on average. The heaviest columns are dealt first, so they share no place.
    """

    def __init__(self, points: Matrix, manhattan: bool) -> None:
        weights = np.bincount(points.indices, points.data**2, points.shape[1])
        self._width = int(np.clip(np.count_nonzero(weights), 1, _WIDTH))
        heaviest_first = np.argsort(-without_rounding_noise(weights / weights.max()), kind="stable")
        self._places = inverse(heaviest_first) % self._width
        self._signs = np.random.default_rng(0).choice([-1, 1], len(weights)) * (weights > 0)
        self.method = dense_method(self._of(points), manhattan, usual_cell_size(points.shape[0]))

    def _of(self, rows: Matrix) -> Floats:
        parts = rows.data * self._signs[rows.indices], self._places[rows.indices], rows.indptr
        return type(rows)(parts, shape=(rows.shape[0], self._width)).toarray()

    def nearest(self, queries: Matrix, k: int, groups: tuple[Ints, Ints]) -> Ints:
        batch = Batch.of(self._of(queries), k, groups)
        self.method.search(batch, batch.rows)
        return batch.found
