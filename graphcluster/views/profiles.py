"""What characterises one cluster: its most typical members, and the columns that set it apart."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphcluster.inputs.space import Space
from graphcluster.sites.sites import NeighborSites, PointSites
from graphcluster.support.arrays import Floats, Ints, Matrix, block_rows, is_sparse, members
from graphcluster.views.sites import site_labels

if TYPE_CHECKING:
    from graphcluster.result import Result

_SHOWN = 3
_LEAST_SHIFT = 0.3  # standard deviations


class Trait(NamedTuple):
    """A column's mean in a cluster and in all rows; `shift` is their gap in standard deviations."""

    column: Any
    mean: float
    overall: float
    shift: float


class Profiler:
    def __init__(self, result: Result) -> None:
        self._result, self._points = result, result.source.points
        self._members = members(result.labels + 1)[1:]

    def typical(self, cluster: int) -> list[Any]:
        """The ids of the rows nearest the cluster's mean, or of its best connected nodes."""
        rows, sites = self._members[cluster], self._result.model.sites
        if not isinstance(sites, PointSites):
            remoteness = self._site_remoteness[sites.of_row[rows]]
        else:
            remoteness = self._distances_to_mean(rows, sites.space)
        best = rows[np.lexsort((sites.of_row[rows], remoteness))[:_SHOWN]]
        ids = [self._result.source.ids[row] for row in best.tolist()]
        return [name.item() if isinstance(name, np.number) else name for name in ids]

    def traits(self, cluster: int) -> list[Trait]:
        """The columns in which the cluster's mean is farthest from the mean of all rows."""
        if self._points is None:
            return []
        space, names = self._standard_space, self._result.source.columns
        assert space.center is not None and space.scale is not None
        shifts = self._mean(self._members[cluster], space)
        if is_sparse(self._points):  # which `embed` does not centre
            shifts -= space.center / space.scale
        telling = np.flatnonzero(np.abs(shifts) >= _LEAST_SHIFT)
        strengths = np.abs(shifts[telling]).round(9)  # so that ties go to the first column
        telling = telling[np.argsort(-strengths, kind="stable")[:_SHOWN]]
        means = self._mean(self._members[cluster], Space("euclidean", space.prescale))
        return [
            Trait(
                column if names is None else names[column],
                float(means[column] / space.prescale),
                float(space.center[column] / space.prescale),
                float(shifts[column]),
            )
            for column in telling.tolist()
        ]

    @cached_property
    def _standard_space(self) -> Space:
        return Space.fit(self._points, "euclidean", standardize=True)

    @cached_property
    def _site_remoteness(self) -> Floats:
        sites = self._result.model.sites
        if isinstance(sites, NeighborSites):
            return sites.spacing
        return -sites.graph.weight_inside(site_labels(self._result))

    def _blocks(self, rows: Ints, space: Space) -> Iterator[Matrix]:
        assert self._points is not None
        step = block_rows(self._points)
        for start in range(0, len(rows), step):
            yield space.embed(self._points[rows[start : start + step]])

    def _mean(self, rows: Ints, space: Space) -> Floats:
        return np.asarray(sum(block.sum(axis=0) for block in self._blocks(rows, space))) / len(rows)

    def _distances_to_mean(self, rows: Ints, space: Space) -> Floats:
        """Squared, and for sparse rows less a constant: only their order is used."""
        mean = self._mean(rows, space)
        return np.concatenate(
            [
                block.power(2).sum(axis=1) - 2 * (block @ mean)
                if is_sparse(block)
                else ((block - mean) ** 2).sum(axis=1)
                for block in self._blocks(rows, space)
            ]
        )
