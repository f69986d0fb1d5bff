"""What every search method works on."""

from typing import NamedTuple

import numpy as np

from graphcluster.support.arrays import Floats, Ints, Matrix


class Batch(NamedTuple):
    """Queries, each with a list of the nearest points found so far."""

    queries: Matrix
    groups: Ints  # of the points; empty if none is to be passed over
    skip: Ints  # the group that each query passes over
    found: Ints
    costs: Floats  # of those found: squared Euclidean distances, or Manhattan ones

    @classmethod
    def of(cls, queries: Matrix, k: int, groups: tuple[Ints, Ints] | None = None) -> "Batch":
        shape, no_groups = (queries.shape[0], k), (np.empty(0, np.int64),) * 2
        return cls(queries, *(groups or no_groups), np.full(shape, -1), np.full(shape, np.inf))

    @property
    def rows(self) -> Ints:
        return np.arange(len(self.found))
