"""What characterises one cluster: its most typical members, and the columns that set it apart."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster.inputs.labelled import as_row_counts
from graphcluster.inputs.space import Space
from graphcluster.sites.sites import NeighborSites, PointSites
from graphcluster.support.arrays import Floats, Ints, Matrix, block_rows, is_sparse, members
from graphcluster.tables.columns import LATITUDE, LONGITUDE, NUMBER, Column
from graphcluster.tables.table import CodedTable
from graphcluster.views.sites import site_labels
from graphcluster.views.traits import TableProfile, Trait

if TYPE_CHECKING:
    from graphcluster.result import Result

_SHOWN = 3
_LEAST_SHIFT = 0.3  # standard deviations


def cluster_sums(rows: Matrix, labels: Ints, n_clusters: int, weights: Floats | None) -> Floats:
    """For each cluster and column, the sum of the filled cells, and then their number."""
    from scipy.sparse import csr_array

    kept = np.flatnonzero(labels >= 0)
    counts = np.ones(len(kept)) if weights is None else weights[kept]
    holds = csr_array((counts, (labels[kept], kept)), (n_clusters, len(labels)))
    if not is_sparse(rows) and np.isnan(rows.min()):
        return np.array([holds @ np.nan_to_num(rows), holds @ ~np.isnan(rows)])
    sums = (holds @ rows).toarray() if is_sparse(rows) else holds @ rows
    return np.array(np.broadcast_arrays(sums, holds.sum(axis=1)[:, None]))


def _most_telling(traits: Iterable[Trait]) -> list[Trait]:
    """Ties go to the first column."""
    telling = [trait for trait in traits if abs(trait.shift) >= _LEAST_SHIFT]
    return sorted(telling, key=lambda trait: -round(abs(trait.shift), 9))[:_SHOWN]


class Profiler:
    def __init__(self, result: Result) -> None:
        self._result, self._points = result, result.source.points
        self._members = members(result.labels + 1)[1:]
        weights = result.source.sample_weight
        self._weights = None if weights is None else as_row_counts(weights)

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
        if self._has_table:
            return _most_telling(self._table_profile.traits(self._members[cluster]))
        space, names = self._standard_space, self._result.source.columns
        assert space.center is not None and space.scale is not None
        shifts = self._mean(self._members[cluster], space)
        if is_sparse(self._points):  # which `embed` does not centre
            shifts -= space.center / space.scale
        telling = np.argsort(-np.abs(shifts).round(9), kind="stable")[:_SHOWN]
        means = self._mean(self._members[cluster], Space("euclidean", space.prescale))
        return _most_telling(
            Trait(
                column if names is None else names[column],
                float(means[column] / space.prescale),
                float(space.center[column] / space.prescale),
                float(shifts[column]),
            )
            for column in telling.tolist()
        )

    @property
    def _has_table(self) -> bool:
        return (
            self._result.source.table is not None
            or self._result.model.options.metric == "haversine"
        )

    @cached_property
    def _table_profile(self) -> TableProfile:
        """Places in an array are read as a table too, so that longitudes wrap round."""
        source = self._result.source
        if source.table is not None:
            return TableProfile(source.table)
        assert (space := self._result.model.space) is not None
        kinds = LATITUDE, LONGITUDE if space.prescale < 1 else NUMBER
        columns = list(map(Column, source.columns or (0, 1), kinds))
        return TableProfile(CodedTable(columns, np.asarray(source.points), self._weights))

    @cached_property
    def _standard_space(self) -> Space:
        return Space.fit(self._points, "euclidean", standardize=True, weights=self._weights)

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
        assert self._points is not None
        weights = np.ones(len(rows)) if self._weights is None else self._weights[rows]
        shares = np.split(
            weights / weights.sum(), range(0, len(rows), block_rows(self._points))[1:]
        )
        return np.asarray(sum(map(operator.matmul, shares, self._blocks(rows, space))))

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
